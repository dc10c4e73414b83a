//! Which experiments a script runs, for whom, and in what order.

use std::sync::Arc;

use super::design::{Audience, Newcomers};
use super::earlier::Results;
use super::{Design, Instance, Interpreter, Outcome};
use crate::error::ensure;
use crate::lang::check::Reference;
use crate::lang::scope::Scope;
use crate::lang::value::Value;
use crate::syntax::Diagnostic;
use crate::syntax::tree::Definition;

/// Who listens when an experiment does not say.
pub const USUAL_LISTENER: &str = "natural";

/// The most experiments in one run, counting each call.
const MOST_DESIGNS: usize = 1000;

struct Programme<'a> {
    interpreter: &'a Interpreter<'a>,
    newcomers: Newcomers<'a>,
    /// Each after those that it reads, with whether another reads it.
    designs: Vec<(Design, bool)>,
}

fn gather(value: &Value, found: &mut Vec<Arc<Instance>>) {
    match value {
        Value::Experiment(instance) if !found.iter().any(|known| known.is(&instance.layout)) => {
            found.push(instance.clone())
        }
        Value::List(items) => items.iter().for_each(|item| gather(item, found)),
        Value::Record(fields) => fields.iter().for_each(|field| gather(&field.1, found)),
        _ => {}
    }
}

impl Programme<'_> {
    /// Adds an experiment unless it is there, and gives the place of its results.
    fn add(&mut self, instance: &Arc<Instance>, usual: &Audience, is_read: bool) -> Outcome<Option<Results>> {
        let Some(mut design) = self.interpreter.design(instance, usual, self.newcomers)? else {
            return Ok(None);
        };
        let listeners = |design: &Design| {
            (
                design.audience.listeners.axis.levels.clone(),
                design.subjects.iter().map(|subject| subject.digest()).collect::<Vec<_>>(),
            )
        };
        let same =
            |known: &Design| known.instance.is(&instance.layout) && listeners(known) == listeners(&design);
        if let Some((known, read)) = self.designs.iter_mut().find(|(known, _)| same(known)) {
            *read |= is_read;
            return Ok(Some(known.results.clone()));
        }
        ensure!(self.designs.len() < MOST_DESIGNS, "a script may run at most {MOST_DESIGNS} experiments");
        for earlier in self.named_in(&design)? {
            let results = self.add(&earlier, &design.audience, true)?;
            design.reads.extend(results.map(|results| (earlier.layout.clone(), results)));
        }
        let results = design.results.clone();
        self.designs.push((design, is_read));
        Ok(Some(results))
    }

    fn named_in(&self, Design { instance, factors, experiment, .. }: &Design) -> Outcome<Vec<Arc<Instance>>> {
        let (mut found, mut walk) = (Vec::new(), self.interpreter.before(instance));
        // Levels come first, because they have labels.
        let levels = factors.iter().flat_map(|factor| &factor.values);
        levels.chain(&instance.arguments).for_each(|value| gather(value, &mut found));
        for reference in &instance.layout.references {
            let value = match reference {
                Reference::Global(global) => walk.global(*global),
                Reference::Call(call, statement) => {
                    walk.expression(call, &Scope::of_statement(experiment, *statement))
                }
            };
            gather(&value?, &mut found);
        }
        Ok(found)
    }
}

impl Interpreter<'_> {
    /// Lays out the script's experiments, and those that they read. `chosen` takes the place of
    /// each one's first listener.
    pub fn programme(&self, chosen: Option<&Value>) -> (Vec<Design>, Vec<Diagnostic>) {
        let people =
            self.guests.iter().find(|guest| guest.is_people()).map(|guest| Value::Text(guest.name().into()));
        let newcomers = Newcomers { chosen, people: people.as_ref() };
        let mut programme = Programme { interpreter: self, newcomers, designs: Vec::new() };
        let add = |global| match &self.program.item(global).definition {
            Definition::Experiment(experiment) if experiment.parameters.is_empty() => {
                let usual = Audience::only(
                    self.value(USUAL_LISTENER).expect("the standard library has it")?,
                    newcomers,
                );
                programme.add(&self.constant().global(global)?.get()?, &usual, false).map(drop)
            }
            _ => Ok(()),
        };
        let mistakes = self.program.globals(self.program.main).map(add).filter_map(Result::err).collect();
        // An experiment that another reads is run only for that one's listeners.
        let read: Vec<_> =
            programme.designs.iter().filter(|entry| entry.1).map(|entry| entry.0.instance.clone()).collect();
        programme.designs.retain(|(design, is_read)| {
            *is_read || !read.iter().any(|other| other.is(&design.instance.layout))
        });
        let mut designs = Vec::<Design>::new();
        for (mut design, _) in programme.designs {
            let names =
                (1..).map(
                    |count| if count == 1 { design.name.clone() } else { format!("{}-{count}", design.name) },
                );
            design.name = { names }
                .find(|name| designs.iter().all(|other| other.name != *name))
                .expect("there is no end of names");
            designs.push(design);
        }
        (designs, mistakes)
    }
}
