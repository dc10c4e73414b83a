//! Builds the tree of a script's items and statements, going on past lines that it cannot read.

use std::collections::HashMap;
use std::sync::Arc;

use pest::Parser;
use pest::iterators::Pair;

use super::tree::{
    Definition, Experiment, Expr, Form, Function, Item, Name, Parameters, Script, Statement, TemplateKind,
};
use super::{Diagnostic, Span, brackets, mistakes};

pub(super) use grammar::{Grammar, Rule};

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammar/loc.pest"]
    pub struct Grammar;
}

/// The most lines that are skipped before giving up.
const MOST_SKIPPED: usize = 10;

/// The script, less what could not be read, and the mistakes. `None` if nothing could be made of it.
pub fn parse_script(text: &str, source: usize) -> (Option<Script>, Vec<Diagnostic>) {
    if let Err(mistake) = brackets::check(text, source) {
        return (None, vec![mistake]);
    }
    let mut builder = Builder::new(source);
    let (mut readable, mut unread) = (text.to_string(), Vec::new());
    for _ in 0..MOST_SKIPPED {
        let mistake = match Grammar::parse(Rule::script, &readable) {
            Ok(pairs) => return (Some(Script { unread, ..builder.script(pairs) }), builder.mistakes),
            Err(error) => mistakes::explain(&error, &readable, source),
        };
        let line = line_around(&readable, mistake.labels[0].0.start);
        builder.mistakes.push(mistake);
        let words = &readable[line.clone()];
        if words.trim().is_empty() || brackets::check(words, source).is_err() {
            break;
        }
        unread.extend(words.split(|c: char| !c.is_alphanumeric() && c != '_').map(String::from));
        // Spaces keep every other span where it was.
        readable.replace_range(line.clone(), &" ".repeat(line.len()));
    }
    (None, builder.mistakes)
}

/// The line that holds `position`, with those that are piped on to it.
fn line_around(text: &str, position: usize) -> std::ops::Range<usize> {
    let end_after = |from: usize| text[from..].find(['\n', '\r']).map_or(text.len(), |length| from + length);
    let mut end = end_after(position);
    while text[end..].trim_start().starts_with("|>") {
        end = end_after(text.len() - text[end..].trim_start().len());
    }
    text[..position].rfind(['\n', '\r']).map_or(0, |newline| newline + 1)..end
}

/// One expression, as given to `--set`.
pub fn parse_setting(text: &str, source: usize) -> Result<Expr, Diagnostic> {
    brackets::check(text, source)?;
    let mut pairs =
        Grammar::parse(Rule::setting, text).map_err(|error| mistakes::explain(&error, text, source))?;
    let mut builder = Builder::new(source);
    let expression = builder.expression(pairs.next().expect("a setting is an expression"));
    builder.mistakes.into_iter().next().map_or(Ok(expression), Err)
}

pub(super) struct Builder {
    source: usize,
    pub mistakes: Vec<Diagnostic>,
    /// Calls so far in the current definition, by function.
    calls: HashMap<Arc<str>, usize>,
}

/// A rule's parts, without its keywords and punctuation.
pub(super) struct Parts<'a>(std::iter::Peekable<pest::iterators::Pairs<'a, Rule>>);

impl<'a> Parts<'a> {
    pub fn of(pair: Pair<'a, Rule>) -> Self {
        Self(pair.into_inner().peekable())
    }

    fn skip_tokens(&mut self) {
        use Rule::*;
        let token = |pair: &Pair<Rule>| {
            matches!(
                pair.as_rule(),
                ABOUT
                    | ADAPT
                    | AFTER
                    | ASK
                    | COMPARE
                    | HEADLINE
                    | ON
                    | TO
                    | BY
                    | CITE
                    | ELSE
                    | EXPECT
                    | EXPERIMENT
                    | FN
                    | FOR
                    | IF
                    | IN
                    | LET
                    | LISTENER
                    | NOTE
                    | PARAM
                    | PER
                    | PLAY
                    | PLOT
                    | REPEAT
                    | SKIP
                    | TABLE
                    | THEN
                    | USE
                    | VARY
                    | WITH
                    | WITHIN
                    | WORLD
                    | CLOSE
                    | COLON
                    | COMMA
                    | EQUALS
                    | OPEN_CURLY
                    | OPEN_ROUND
            )
        };
        while self.0.next_if(token).is_some() {}
    }

    /// The next part, which the grammar promises.
    pub fn needed(&mut self) -> Pair<'a, Rule> {
        self.next().expect("the grammar requires this part")
    }

    pub fn optional(&mut self, rule: Rule) -> Option<Pair<'a, Rule>> {
        self.skip_tokens();
        self.0.next_if(|pair| pair.as_rule() == rule)
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Pair<'a, Rule>;

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_tokens();
        self.0.next()
    }
}

pub(super) fn unquote(pair: &Pair<Rule>) -> String {
    let quoted = pair.as_str();
    quoted[1..quoted.len() - 1].replace("\\\"", "\"")
}

impl Builder {
    fn new(source: usize) -> Self {
        Self { source, mistakes: Vec::new(), calls: HashMap::new() }
    }

    /// Of a rule that ends in a token. pest runs others on over any spaces and comment that follow.
    pub fn span(&self, pair: &Pair<Rule>) -> Span {
        Span { source: self.source, start: pair.as_span().start(), end: pair.as_span().end() }
    }

    pub fn name(&self, pair: &Pair<Rule>) -> Name {
        Name { text: pair.as_str().into(), span: self.span(pair) }
    }

    pub fn ordinal(&mut self, function: &Arc<str>) -> usize {
        let count = self.calls.entry(function.clone()).or_default();
        *count += 1;
        *count - 1
    }

    fn script(&mut self, pairs: pest::iterators::Pairs<Rule>) -> Script {
        let mut script = Script::default();
        for pair in pairs {
            match pair.as_rule() {
                Rule::EOI => {}
                Rule::import => script.imports.push(Parts::of(pair).map(|part| self.name(&part)).collect()),
                _ => self.item(pair, &mut script.items),
            }
        }
        script
    }

    fn item(&mut self, pair: Pair<Rule>, items: &mut Vec<Item>) {
        self.calls.clear();
        let rule = pair.as_rule();
        let mut parts = Parts::of(pair);
        let name = self.name(&parts.needed());
        let definition = match rule {
            Rule::param => Definition::Param(self.expression(parts.needed())),
            Rule::binding => Definition::Let(self.expression(parts.needed())),
            Rule::function => Definition::Function(self.function(name.clone(), parts)),
            Rule::world | Rule::listener => {
                let kind = if rule == Rule::world { TemplateKind::World } else { TemplateKind::Listener };
                Definition::Template(kind, self.fields(parts.needed(), true))
            }
            _ => {
                let parameters =
                    parts.optional(Rule::parameters).map_or(Vec::new(), |all| self.parameters(all));
                let mut statements: Vec<_> =
                    parameters.iter().map(|(name, _)| Statement::Parameter(name.clone())).collect();
                for part in parts {
                    // A `param` belongs to the whole script, wherever it is written.
                    if part.as_rule() == Rule::param {
                        self.item(part, items)
                    } else {
                        statements.extend(self.for_people(&part).into_iter().chain([self.statement(part)]))
                    }
                }
                Definition::Experiment(Arc::new(Experiment { name: name.clone(), parameters, statements }))
            }
        };
        items.push(Item { name, definition });
    }

    /// An expression whose draws are named apart from those of its neighbours.
    pub fn definition(&mut self, pair: Pair<Rule>) -> Expr {
        let outer = std::mem::take(&mut self.calls);
        let expression = self.expression(pair);
        self.calls = outer;
        expression
    }

    fn binding(&mut self, parts: &mut Parts) -> (Name, Expr) {
        (self.name(&parts.needed()), self.definition(parts.needed()))
    }

    fn parameters(&mut self, all: Pair<Rule>) -> Parameters {
        let parameter = |pair| {
            let mut parts = Parts::of(pair);
            (self.name(&parts.needed()), parts.next().map(|default| self.definition(default)))
        };
        Parts::of(all).map(parameter).collect()
    }

    fn function(&mut self, name: Name, mut parts: Parts) -> Arc<Function> {
        let parameters = self.parameters(parts.needed());
        let body = parts.needed();
        let body = if body.as_rule() == Rule::block {
            let (span, mut lines, mut bindings) = (self.span(&body), Parts::of(body), Vec::new());
            while let Some(line) = lines.optional(Rule::binding) {
                bindings.push(self.binding(&mut Parts::of(line)));
            }
            let result = self.definition(lines.needed());
            self.node(Form::Block(bindings, result), span)
        } else {
            self.definition(body)
        };
        Arc::new(Function { name, parameters, body })
    }

    /// What a `play` or an `ask` ends with for people's sake. It becomes a statement of its own, just before.
    fn for_people(&mut self, statement: &Pair<Rule>) -> Option<Statement> {
        let last = statement.clone().into_inner().next_back()?;
        match (statement.as_rule(), last.as_rule()) {
            (Rule::play, Rule::pause) => Some(Statement::Pause(self.definition(Parts::of(last).needed()))),
            (Rule::ask, Rule::text) => Some(Statement::Prompt(unquote(&last))),
            _ => None,
        }
    }

    fn statement(&mut self, pair: Pair<Rule>) -> Statement {
        let (rule, start) = (pair.as_rule(), self.span(&pair));
        let mut parts = Parts::of(pair);
        match rule {
            Rule::about => Statement::About(unquote(&parts.needed())),
            Rule::cite => Statement::Cite(unquote(&parts.needed())),
            Rule::note => Statement::Note(unquote(&parts.needed())),
            Rule::repeat => Statement::Repeat(self.definition(parts.needed())),
            Rule::skip => Statement::Skip(self.definition(parts.needed())),
            Rule::play => Statement::Play(
                parts.optional(Rule::name).map(|name| self.name(&name)),
                self.definition(parts.needed()),
            ),
            Rule::adapt => {
                let name = self.name(&parts.needed());
                let (verdict, rule) = self.binding(&mut parts);
                Statement::Adapt { name, verdict, rule }
            }
            Rule::compare => Statement::Compare {
                name: Name {
                    text: "score".into(),
                    span: Span { end: start.start + "compare".len(), ..start },
                },
                model: self.definition(parts.needed()),
                human: self.definition(parts.needed()),
            },
            Rule::headline => Statement::Headline(unquote(&parts.needed()), self.definition(parts.needed())),
            Rule::plot => Statement::Plot(self.definition(parts.needed())),
            Rule::function => Statement::Function(self.function(self.name(&parts.needed()), parts)),
            Rule::expect => Statement::Expect {
                name: unquote(&parts.needed()),
                known_miss: parts.optional(Rule::known_miss).is_some(),
                test: self.definition(parts.needed()),
            },
            _ => {
                let (name, value) = self.binding(&mut parts);
                match rule {
                    Rule::vary => Statement::Vary(name, value),
                    Rule::ask => Statement::Ask(name, value),
                    Rule::table => Statement::Table {
                        name,
                        value,
                        tolerance: parts.next().map(|part| self.definition(part)),
                    },
                    _ => Statement::Let(name, value),
                }
            }
        }
    }
}
