//! Works out which trials an experiment has, and which of them play the same thing.

use std::collections::{BTreeSet, HashMap};

use super::Study;
use crate::digest::Digest;
use crate::error::Error;
use crate::exec::{BATCH, try_map};
use crate::lang::{Design, Presentation, Turn};
use crate::plan::{Inventory, Stimulus};
use crate::syntax::Diagnostic;

/// Trials evaluated at once. Their recipes are dropped before the next lot.
const LOT: usize = 4096;

/// What some trials play: a digest for each `play`, and the trials.
pub(super) type Shared = (Box<[Digest]>, Vec<usize>);

#[derive(Default)]
pub(super) struct Trials {
    /// Those that are not skipped.
    pub kept: Vec<usize>,
    /// Each distinct presentation, in order of first use.
    pub played: Vec<Shared>,
    pub defaults: BTreeSet<String>,
    pub inventory: Inventory,
}

impl Trials {
    /// Presentations that are heard together, with the distinct stimuli in them.
    pub fn batches(&self) -> impl Iterator<Item = (&[Shared], Vec<Digest>)> {
        self.played.chunks(BATCH).map(|batch| {
            let mut seen = BTreeSet::new();
            (
                batch,
                batch
                    .iter()
                    .flat_map(|shared| &shared.0)
                    .copied()
                    .filter(|&digest| seen.insert(digest))
                    .collect(),
            )
        })
    }
}

impl Study<'_> {
    /// What a trial plays, unless it is skipped.
    pub fn presentation(&self, design: &Design, turn: Turn) -> Result<Option<Presentation>, Diagnostic> {
        if self.interpreter.skips(design, turn.trial)? {
            return Ok(None);
        }
        let presentation = self.interpreter.present(design, turn)?;
        let reads_height = design
            .readouts()
            .iter()
            .any(|own| !own.is_forced && ["elevation", "direction"].contains(&own.name));
        for stimulus in &presentation.stimuli {
            stimulus.signal.digest();
            let placements = if reads_height { stimulus.signal.placements() } else { Vec::new() };
            let heights: Vec<_> = placements.iter().map(|own| own.place().direction.elevation).collect();
            for (subject, chart) in design.subjects.iter().zip(&design.charts) {
                let refuse =
                    |error: Error| design.in_trial(turn.trial, error.within(format!("`{}`", subject.name())));
                chart.iter().try_for_each(|chart| chart.admit_elevations(&heights)).map_err(refuse)?;
            }
            for subject in design.subjects.iter().filter(|_| design.asks()) {
                stimulus.window(subject.attention()).map_err(|error| design.in_trial(turn.trial, error))?;
            }
        }
        Ok(Some(presentation))
    }

    /// Every trial as one seat meets it, or the first of each staircase.
    pub(super) fn trials(
        &self,
        design: &Design,
        seat: usize,
        visit: impl FnMut(&Stimulus),
    ) -> Result<Trials, Diagnostic> {
        let turns = design.first_repeats(usize::MAX).map(|trial| Turn { seat, ..trial.into() });
        let trials = self.survey(design, turns, visit)?;
        if trials.kept.is_empty() {
            return Err(Diagnostic::new(
                design.experiment.name.span,
                "every trial of this experiment is skipped",
            ));
        }
        Ok(trials)
    }

    /// Evaluates some trials. `visit` sees the stimuli of each distinct presentation.
    pub(super) fn survey(
        &self,
        design: &Design,
        mut turns: impl Iterator<Item = Turn>,
        mut visit: impl FnMut(&Stimulus),
    ) -> Result<Trials, Diagnostic> {
        let (mut trials, mut places) = (Trials::default(), HashMap::new());
        while let lot @ [_, ..] = &turns.by_ref().take(LOT).collect::<Vec<_>>()[..] {
            let presentations = try_map(lot, |&turn| self.presentation(design, turn))?;
            for (turn, presentation) in lot.iter().zip(presentations) {
                let Some(Presentation { stimuli, defaults }) = presentation else { continue };
                trials.kept.push(turn.trial);
                trials.defaults.extend(defaults);
                let digests: Box<[_]> = stimuli.iter().map(|stimulus| stimulus.signal.digest()).collect();
                if !digests.is_empty() {
                    let place = *places.entry(Digest::of(&digests)).or_insert_with(|| {
                        stimuli.iter().for_each(&mut visit);
                        stimuli.iter().for_each(|stimulus| trials.inventory.add(&stimulus.signal));
                        trials.played.push((digests, Vec::new()));
                        trials.played.len() - 1
                    });
                    trials.played[place].1.push(turn.trial);
                }
            }
        }
        Ok(trials)
    }
}
