//! Takes a script through the stages: check, evaluate, plan, execute, analyse.

mod booklet;
pub mod bundled;
mod exhibits;
mod forecast;
mod listeners;
mod replay;
mod run;
mod session;
mod tasks;
mod trials;

use std::sync::Arc;

use rayon::prelude::*;

use crate::error::Error;
use crate::exec::{Cache, Progress};
use crate::lang::value::Value;
use crate::lang::{Design, Interpreter, Program, Turn, check};
use crate::listener::Device;
use crate::people::People;
use crate::plan::Subject;
use crate::syntax::Diagnostic;
pub use booklet::Booklet;
pub use exhibits::{Exhibit, Heard};
pub use forecast::Forecast;
pub use listeners::Trained;
pub use run::{Outcome, Participant};
pub use tasks::{Executor, Task};

/// Conditions whose first trial `check` evaluates.
const REHEARSED: usize = 500;

/// Conditions in which it tries the questions on each listener.
const QUESTIONED: usize = 24;

#[derive(Debug, Clone)]
pub struct Options {
    pub seed: u64,
    /// Takes the place of each experiment's first listener.
    pub listener: Option<String>,
    /// A listener from outside the script, who takes that place instead.
    pub program: Option<Subject>,
    /// They sit beside the other listeners.
    pub people: Option<Arc<People>>,
    /// Where training and hearing are done, if not here.
    pub executor: Option<Arc<dyn Executor>>,
    /// Whether a run keeps one trial of each condition, to be seen and heard.
    pub exhibits: bool,
    pub cache: Cache,
    pub device: Device,
    pub progress: Progress,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            listener: None,
            program: None,
            people: None,
            executor: None,
            exhibits: false,
            cache: Cache::usual(),
            device: Device::cpu(),
            progress: Progress::Hidden,
        }
    }
}

/// A script that has passed the checker, with its experiments laid out.
pub struct Study<'p> {
    pub interpreter: Interpreter<'p>,
    pub designs: Vec<Design>,
    pub options: Options,
}

/// Keeps what succeeded, and adds what did not to `mistakes`.
fn gather<T>(results: impl Iterator<Item = Result<T, Diagnostic>>, mistakes: &mut Vec<Diagnostic>) -> Vec<T> {
    let mut note = |mistake: Diagnostic| {
        let cause = |diagnostic: &Diagnostic| {
            (
                diagnostic.labels.first().map(|label| label.0),
                diagnostic.labels.is_empty().then(|| diagnostic.error.clone()),
            )
        };
        if !mistakes.iter().any(|known| cause(known) == cause(&mistake)) {
            mistakes.push(mistake);
        }
    };
    results.filter_map(|result| result.map_err(&mut note).ok()).collect()
}

impl<'p> Study<'p> {
    /// Finds every mistake that can be found without rendering anything.
    pub fn new(program: &'p Program, options: Options) -> Result<Self, Vec<Diagnostic>> {
        let mut interpreter = Interpreter::new(program, check(program)?, options.seed);
        let people =
            options.people.iter().map(|people| Subject::People(people.name.clone(), people.sitters.len()));
        interpreter.guests = people.chain(options.program.clone()).collect();
        let mut study = Self { interpreter, designs: Vec::new(), options };
        let mut mistakes = Vec::new();
        let chosen = study
            .options
            .listener
            .as_deref()
            .map(|name| study.listener(name))
            .transpose()
            .map_err(|mistake| vec![mistake])?;
        let chosen = study.options.program.as_ref().map(|guest| Value::Text(guest.name().into())).or(chosen);
        let definitions = gather(study.interpreter.definitions(), &mut mistakes);
        gather(
            definitions
                .iter()
                .filter(|value| value.is_listener())
                .map(|listener| study.interpreter.subject(listener)),
            &mut mistakes,
        );
        let (designs, faults) = study.interpreter.programme(chosen.as_ref());
        gather(faults.into_iter().map(Err::<(), _>), &mut mistakes);
        study.designs = designs;
        for design in &study.designs {
            mistakes.extend(study.interpreter.missing_levels(design));
            let conditions: Vec<_> = design.first_repeats(1).filter(|_| !design.is_waiting()).collect();
            let most = REHEARSED.div_ceil(study.designs.len());
            let sample = conditions.iter().step_by(conditions.len().div_ceil(most).max(1));
            let rehearsals: Vec<_> = sample
                .collect::<Vec<_>>()
                .into_par_iter()
                .map(|&trial| study.presentation(design, trial.into()))
                .collect();
            gather(rehearsals.into_iter(), &mut mistakes);
            gather(study.interpreter.pauses(design).err().map(Err::<(), _>).into_iter(), &mut mistakes);
            let firsts = (0..design.seats.len()).filter(|&seat| design.asks() && design.seats[seat][1] == 0);
            let trials = design.grid.spread(&design.first_repeats(1).collect::<Vec<_>>(), QUESTIONED);
            let trials = trials
                .into_iter()
                .filter(|&trial| study.interpreter.skips(design, trial).is_ok_and(|skips| !skips));
            let turns =
                trials.flat_map(|trial| firsts.clone().map(move |seat| Turn { seat, ..trial.into() }));
            gather(turns.map(|turn| study.interpreter.admit_questions(design, turn)), &mut mistakes);
        }
        if mistakes.is_empty() { Ok(study) } else { Err(mistakes) }
    }

    /// An error unless the script has an experiment.
    pub fn need_experiment(&self) -> Result<(), Error> {
        let name = &self.interpreter.program.sources[self.interpreter.program.main].name;
        crate::error::ensure!(
            !self.designs.is_empty(),
            "{name} has no experiment",
            hint = "add one, as in `experiment mine { play click() |> at(30 deg) ... }`; a \
                script that only defines listeners is for `locx train`"
        );
        Ok(())
    }
}
