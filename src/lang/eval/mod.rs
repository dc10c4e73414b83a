//! The evaluator: one walk of the tree for each trial, training example or analysis.

mod analysis;
mod answers;
mod bootstrap;
mod calls;
mod design;
mod earlier;
mod expression;
mod figures;
mod findings;
mod keyed;
mod listener;
mod programme;
mod recipe;
mod tables;
mod trial;
mod world;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::check::{Checked, DEEPEST};
use super::program::{Global, Program};
use super::scope::{Binding, Callable, Scope};
use super::template::{self, Composite, Template, Walker};
use super::types::Type;
use super::value::Value;
use crate::builtins::{Behaviour, Inputs};
use crate::key::Key;
use crate::listener::Map;
use crate::people::Interview;
use crate::plan::Subject;
use crate::syntax::tree::{Definition, Experiment, Expr, Name, Statement, TemplateKind};
use crate::syntax::{Diagnostic, Span};
pub use answers::Answers;
pub use design::Design;
pub use earlier::Instance;
pub use findings::Findings;
pub use listener::Cast;
pub use programme::USUAL_LISTENER;
pub use trial::{Presentation, Turn};

/// The most expressions that one trial may evaluate.
const MOST_STEPS: usize = 2_000_000;

const ITEMS_PER_STEP: usize = 16;

/// The root of every call path.
const ROOT: Key = Key::new(0);

type Outcome<T = Value> = Result<T, Diagnostic>;

/// Evaluates a program that has passed the checker.
pub struct Interpreter<'p> {
    pub program: &'p Program,
    pub inputs: Inputs,
    /// The listeners that come from the command line. As a value, each is the text of its name.
    pub guests: Vec<Subject>,
    checked: Checked,
    seed: u64,
    globals: Vec<Vec<OnceLock<Value>>>,
}

#[derive(Clone, Copy)]
enum Stage<'a> {
    /// Outside any trial.
    Constant,
    /// One cell of an experiment's design.
    Trial(&'a Design, Turn),
    /// All trials at once, as tables.
    Analysis(&'a analysis::Analysis<'a>),
}

/// One evaluation. A draw's key joins `draws`, which says when it is made, with `path`, which says where.
struct Walk<'a> {
    interpreter: &'a Interpreter<'a>,
    stage: Stage<'a>,
    draws: Key,
    path: Key,
    /// In training, the world's fields that have keys of their own, such as an entry of a pool. The first
    /// counts.
    keyed_fields: &'a [(Key, &'a [Arc<str>])],
    /// The experiment that this is part of.
    instance: Option<&'a Instance>,
    /// While a question is asked, the listener's map of each thing that was played.
    maps: Vec<Map<'a>>,
    /// In place of those, for a person.
    interview: Option<&'a Interview>,
    /// Whether a read-out has failed.
    is_unreadable: bool,
    resample: Option<&'a bootstrap::Resample<'a>>,
    /// The keys of the enclosing `by`.
    by: Option<Vec<keyed::Grouping>>,
    /// The statements evaluated so far.
    known: HashMap<usize, Value>,
    /// The defaults that have applied, if they are being noted.
    defaults: Option<BTreeSet<String>>,
    steps: usize,
    depth: usize,
}

impl<'p> Interpreter<'p> {
    pub fn new(program: &'p Program, checked: Checked, seed: u64) -> Self {
        let globals = program
            .modules
            .iter()
            .map(|module| module.script.items.iter().map(|_| OnceLock::new()).collect())
            .collect();
        Self { program, inputs: Inputs::default(), guests: Vec::new(), checked, seed, globals }
    }

    fn walk<'a>(&'a self, stage: Stage<'a>, draws: Key) -> Walk<'a> {
        Walk {
            interpreter: self,
            stage,
            draws,
            path: ROOT,
            keyed_fields: &[],
            instance: match stage {
                Stage::Constant => None,
                Stage::Trial(design, _) | Stage::Analysis(&analysis::Analysis { design, .. }) => {
                    Some(&design.instance)
                }
            },
            maps: Vec::new(),
            interview: None,
            is_unreadable: false,
            resample: None,
            by: None,
            known: HashMap::new(),
            defaults: None,
            steps: 0,
            depth: 0,
        }
    }

    fn constant(&self) -> Walk<'_> {
        self.walk(Stage::Constant, Key::new(self.seed))
    }

    /// The value of a name in the script, or anywhere in the standard library.
    pub fn value(&self, name: &str) -> Option<Outcome> {
        let global = self.program.modules[self.program.main]
            .names
            .get(name)
            .copied()
            .or_else(|| self.program.standard(name))?;
        Some(self.constant().global(global))
    }

    /// Evaluates everything that the script defines outside its experiments.
    pub fn definitions(&self) -> impl Iterator<Item = Outcome> {
        self.program.globals(self.program.main).map(|global| self.constant().global(global))
    }
}

impl Walk<'_> {
    fn global(&mut self, global: Global) -> Outcome {
        let (program, slot) =
            (self.interpreter.program, &self.interpreter.globals[global.module][global.item]);
        if let Some(value) = slot.get() {
            return Ok(value.clone());
        }
        let (item, scope) = (program.item(global), Scope::of_module(global.module));
        // What the standard library draws is the same in every run, since listeners grew up with it.
        let draws = Key::new(if program.sources[global.module].standard { 0 } else { self.interpreter.seed });
        let mut walk = self.interpreter.walk(Stage::Constant, draws);
        (walk.path, walk.depth) = (ROOT.child(&*item.name.text), self.depth);
        let value = match &item.definition {
            Definition::Let(value) => named(walk.expression(value, &scope)?, &item.name.text),
            Definition::Param(default) => match self.interpreter.checked.settings.get(&global) {
                Some(given) => walk.expression(given, &Scope::of_module(program.main))?,
                None => walk.expression(default, &scope)?,
            },
            Definition::Function(function) => {
                Value::Function(Arc::new(Callable::Script(function.clone(), scope)))
            }
            Definition::Template(kind, fields) => {
                Value::Template(Arc::new(Template::new(*kind, &item.name, fields, &scope)?))
            }
            Definition::Experiment(experiment) if experiment.parameters.is_empty() => {
                Instance::value(&self.interpreter.checked.experiments[&item.name.span], Vec::new())
            }
            Definition::Experiment(experiment) => {
                Value::Function(Arc::new(Callable::Experiment(experiment.clone())))
            }
        };
        Ok(slot.get_or_init(|| value).clone())
    }

    fn resolve(&self, name: &Name, scope: &Scope<Value>, calling: bool) -> Outcome<Binding<Value>> {
        let is_function = |index: usize| match (self.instance, &scope.experiment) {
            (Some(instance), _) => matches!(instance.layout.statements[index].kind, Type::Function(_)),
            (None, place) => {
                place.iter().any(|(own, _)| matches!(own.statements[index], Statement::Function(_)))
            }
        };
        scope
            .resolve(self.interpreter.program, &name.text, calling, is_function)
            .ok_or_else(|| Diagnostic::new(name.span, format!("nothing is called `{name}`")))
    }

    fn name(&mut self, name: &Name, scope: &Scope<Value>, calling: bool) -> Outcome {
        match self.resolve(name, scope, calling)? {
            Binding::Local(value) => Ok(value),
            Binding::Statement(experiment, index) => self.statement(&experiment, index),
            Binding::Counter(counter) => self.key(counter, name.span),
            Binding::Sibling(template, index) => self.field(&template, index),
            Binding::Global(global) => self.global(global).and_then(|value| self.adopted(value, scope)),
            Binding::Builtin(builtin) => Ok(match builtin.behaviour {
                Behaviour::Constant(make) => make()?,
                _ => Value::Function(Arc::new(Callable::Builtin(builtin))),
            }),
        }
    }

    /// The current level of a key, or in an analysis all its levels.
    fn key(&self, name: &str, span: Span) -> Outcome {
        let found = match self.stage {
            Stage::Trial(design, turn) => design.level(name, turn.trial),
            Stage::Analysis(analysis) => analysis.levels(name),
            Stage::Constant => None,
        };
        found.ok_or_else(|| Diagnostic::new(span, format!("`{name}` has no value outside a trial")))
    }

    /// Evaluates a definition of its own: its draws are named after it, whoever asks for it.
    fn apart<T>(&mut self, path: Key, draws: Key, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (
            std::mem::replace(&mut self.path, path),
            std::mem::replace(&mut self.draws, draws),
            self.by.take(),
        );
        let result = work(self);
        (self.path, self.draws, self.by) = outer;
        result
    }

    fn statement(&mut self, experiment: &Arc<Experiment>, index: usize) -> Outcome {
        if let Some(value) = self.known.get(&index) {
            return Ok(value.clone());
        }
        let (statement, scope) = (&experiment.statements[index], Scope::of_statement(experiment, index));
        let outside =
            |name: &Name| Diagnostic::new(name.span, format!("`{name}` has no value outside a trial"));
        let value = match (statement, self.stage) {
            (_, Stage::Analysis(analysis)) if let Some(drawn) = self.resampled(analysis, index)? => drawn,
            (Statement::Parameter(name), _) => {
                self.instance.ok_or_else(|| outside(name))?.arguments[index].clone()
            }
            (Statement::Vary(name, _), _) => self.key(&name.text, name.span)?,
            (Statement::Function(function), _) => {
                Value::Function(Arc::new(Callable::Script(function.clone(), scope)))
            }
            (Statement::Play(..), _) => {
                Value::Interval(experiment.plays().filter(|&play| play < index).count())
            }
            (_, Stage::Analysis(analysis)) => analysis.statement(self, index, &scope)?,
            (Statement::Adapt { name, .. }, Stage::Trial(design, turn)) => {
                design.adapted(turn).ok_or_else(|| outside(name))?
            }
            (_, Stage::Trial(design, turn)) => {
                self.defined(statement, &scope, design.key(turn.trial, |_| true))?
            }
            (_, Stage::Constant) => self.defined(statement, &scope, Key::new(self.interpreter.seed))?,
        };
        self.known.insert(index, value.clone());
        Ok(value)
    }

    /// The value of a statement's own expression.
    fn defined(&mut self, statement: &Statement, scope: &Scope<Value>, draws: Key) -> Outcome {
        let Some(expression) = statement.expression() else { return Ok(Value::None) };
        let unnamed = if let Statement::Play(..) = statement { " play" } else { " skip" };
        let name = statement.name().map_or(unnamed, |name| &name.text);
        let value = self.apart(ROOT.child(name), draws, |walk| walk.expression(expression, scope))?;
        Ok(if let Statement::Let(..) = statement { named(value, name) } else { value })
    }

    /// A field's draws are named after the field alone, so that variants of a world share them.
    fn field(&mut self, template: &Arc<Template<Value>>, index: usize) -> Outcome {
        let name = &*template.fields[index].0;
        let own = self.keyed_fields.iter().find(|(_, fields)| fields.contains(&template.fields[index].0));
        let draws = own.map_or(self.draws, |(key, _)| *key);
        self.apart(ROOT.child(" field").child(name), draws, |walk| template::field(walk, template, index))
    }

    fn named_field<T: super::value::FromValue>(
        &mut self,
        template: &Arc<Template<Value>>,
        name: &str,
    ) -> Outcome<Option<T>> {
        let value = template.position(name).map_or(Ok(Value::None), |index| self.field(template, index))?;
        Ok(value.get()?)
    }

    fn required_field<T: super::value::FromValue>(
        &mut self,
        template: &Arc<Template<Value>>,
        name: &str,
    ) -> Outcome<T> {
        self.named_field(template, name)?.ok_or_else(|| {
            Diagnostic::new(template.span, format!("{} needs the field `{name}`", template.kind.describe()))
        })
    }

    fn expression(&mut self, expression: &Expr, scope: &Scope<Value>) -> Outcome {
        match (self.entire(expression, scope)?, self.stage) {
            (Value::Keyed(table), Stage::Trial(design, turn)) => {
                design.row(&table.table, turn).map_err(|error| self.located(error.into(), expression.span))
            }
            (value, _) => Ok(value),
        }
    }

    /// The same, but in a trial a table from outside the experiment keeps all its rows.
    fn entire(&mut self, expression: &Expr, scope: &Scope<Value>) -> Outcome {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            return Err(Diagnostic::new(
                expression.span,
                format!(
                    "this takes too much work: the limit is {MOST_STEPS} steps \
                     in a trial, nested at most {DEEPEST} deep"
                ),
            ));
        }
        self.depth += 1;
        let result = self.form(expression, scope);
        self.depth -= 1;
        // Built-ins go through lists without taking steps, so a long list is paid for here.
        self.steps += result.as_ref().map_or(0, Value::length) / ITEMS_PER_STEP;
        result.map_err(|mistake| self.located(mistake, expression.span))
    }

    /// Notes for the report that a default has applied.
    fn note_default(&mut self, owner: &str, name: &str, value: impl std::fmt::Display) {
        if let Some(defaults) = &mut self.defaults {
            defaults.insert(format!("{owner}({name}: {value})"));
        }
    }

    /// Points at `span`, unless the mistake already points at something that the user wrote.
    fn located(&self, mistake: Diagnostic, span: Span) -> Diagnostic {
        let standard = |span: Span| self.interpreter.program.sources[span.source].standard;
        if !standard(span) && mistake.labels.iter().all(|label| standard(label.0)) {
            mistake.also(span, "")
        } else {
            mistake.at(span)
        }
    }
}

/// A listener, or an experiment with arguments, is known by the name that it is given.
fn named(value: Value, name: &str) -> Value {
    match value {
        Value::Template(template) if template.kind == TemplateKind::Listener => {
            Value::Template(Arc::new(Template { name: name.into(), ..(*template).clone() }))
        }
        Value::Experiment(instance) => Value::Experiment(instance.labelled(name)),
        other => other,
    }
}

impl Walker for Walk<'_> {
    type Value = Value;

    fn evaluate(&mut self, expression: &Expr, scope: &Scope<Value>) -> Outcome {
        self.expression(expression, scope)
    }

    fn open(value: &Value) -> Option<Composite<Value>> {
        match value {
            Value::Record(fields) => Some(Composite::Record(fields.to_vec())),
            Value::Template(template) => Some(Composite::Templates(vec![template.clone()])),
            _ => None,
        }
    }

    fn close(&mut self, composite: Composite<Value>) -> Outcome {
        Ok(match composite {
            Composite::Record(fields) => Value::Record(Arc::new(fields)),
            Composite::Templates(mut templates) => Value::Template(templates.remove(0)),
        })
    }
}
