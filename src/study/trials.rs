//! Works out which trials an experiment has, and which of them play the same thing.

use std::collections::{BTreeSet, HashMap};

use super::Study;
use crate::digest::Digest;
use crate::exec::try_map;
use crate::lang::{Design, Presentation};
use crate::plan::Stimulus;
use crate::syntax::Diagnostic;

/// Trials evaluated at once. Their recipes are dropped before the next lot.
const LOT: usize = 4096;

#[derive(Default)]
pub(super) struct Trials {
    /// Those that are not skipped.
    pub kept: Vec<usize>,
    /// Each distinct stimulus, in order of first use, with the trials that play it.
    pub stimuli: Vec<(Digest, Vec<usize>)>,
    pub defaults: BTreeSet<String>,
}

/// What happens in a trial.
pub(super) enum Trial {
    Skipped,
    Silent,
    Plays(Presentation),
}

impl Study<'_> {
    pub(super) fn presentation(&self, design: &Design, trial: usize) -> Result<Trial, Diagnostic> {
        if self.interpreter.skips(design, trial)? {
            return Ok(Trial::Skipped);
        }
        let Some(presentation) = self.interpreter.present(design, trial)? else { return Ok(Trial::Silent) };
        for cast in design.listeners.iter().filter(|_| design.asks()) {
            presentation
                .stimulus
                .window(cast.listener.attention)
                .map_err(|error| design.in_trial(trial, error))?;
        }
        Ok(Trial::Plays(presentation))
    }

    /// What a trial plays, if it is not skipped.
    pub fn stimulus(&self, design: &Design, trial: usize) -> Result<Option<Stimulus>, Diagnostic> {
        Ok(if let Trial::Plays(presentation) = self.presentation(design, trial)? {
            Some(presentation.stimulus)
        } else {
            None
        })
    }

    /// Evaluates every trial. `visit` sees each distinct stimulus once.
    pub(super) fn trials(
        &self,
        design: &Design,
        mut visit: impl FnMut(&Stimulus),
    ) -> Result<Trials, Diagnostic> {
        let (mut trials, mut places) = (Trials::default(), HashMap::new());
        for first in (0..design.grid.size()).step_by(LOT) {
            let hashed = |trial: &Trial| {
                if let Trial::Plays(presentation) = trial {
                    presentation.stimulus.signal.digest();
                }
            };
            let lot = try_map(first..design.grid.size().min(first + LOT), |trial| {
                self.presentation(design, trial).inspect(hashed)
            })?;
            for (trial, happening) in
                (first..).zip(lot).filter(|(_, happening)| !matches!(happening, Trial::Skipped))
            {
                trials.kept.push(trial);
                let Trial::Plays(Presentation { stimulus, defaults }) = happening else { continue };
                trials.defaults.extend(defaults);
                let place = *places.entry(stimulus.signal.digest()).or_insert_with(|| {
                    visit(&stimulus);
                    trials.stimuli.push((stimulus.signal.digest(), Vec::new()));
                    trials.stimuli.len() - 1
                });
                trials.stimuli[place].1.push(trial);
            }
        }
        if trials.kept.is_empty() {
            return Err(Diagnostic::new(
                design.experiment.name.span,
                "every trial of this experiment is skipped",
            ));
        }
        Ok(trials)
    }
}
