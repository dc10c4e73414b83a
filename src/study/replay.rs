//! Takes people's responses through the trials that they sat, as if they were answering now.

use std::collections::{BTreeMap, HashMap};

use super::Study;
use super::session::Session;
use crate::error::{Error, ensure};
use crate::lang::Turn;
use crate::people::{Interview, People, Response, Sitter};
use crate::plan::Signal;
use crate::syntax::Diagnostic;

const CHANGED: &str = "use the script, `--set` and `--seed` from which the page was made";

fn unknown(response: &Response, what: String) -> Error {
    Error::new(format!("{}: {what}", response.place)).hint(CHANGED)
}

impl Study<'_> {
    /// Refuses responses to an experiment that the script does not ask about.
    pub(super) fn admit_responses(&self, people: &People) -> Result<(), Error> {
        for ((experiment, ..), response) in people.sitters.iter().flat_map(|sitter| &sitter.responses) {
            if !self
                .designs
                .iter()
                .any(|design| design.asks() && design.name.eq_ignore_ascii_case(experiment))
            {
                return Err(unknown(response, format!("the script has no experiment `{experiment}`")));
            }
        }
        Ok(())
    }
}

impl Session<'_> {
    /// Returns how many trials each person sat.
    pub fn replay(&mut self, people: &People) -> Result<Vec<usize>, Diagnostic> {
        let design = self.design;
        let trials = (0..design.grid.size())
            .map(|trial| (design.grid.describe(trial).trim().to_lowercase(), trial))
            .collect();
        let seats = (0..design.seats.len()).filter(|&seat| design.is_person(seat));
        seats.zip(&people.sitters).map(|(seat, sitter)| self.replay_one(seat, sitter, &trials)).collect()
    }

    fn replay_one(
        &mut self,
        seat: usize,
        sitter: &Sitter,
        trials: &HashMap<String, usize>,
    ) -> Result<usize, Diagnostic> {
        let (design, mut sat) = (self.design, BTreeMap::<usize, Vec<&Response>>::new());
        for ((experiment, condition, question), response) in &sitter.responses {
            if design.name.eq_ignore_ascii_case(experiment) {
                let trial = trials.get(&condition.to_lowercase());
                let own = sat
                    .entry(*trial.ok_or_else(|| {
                        unknown(response, format!("the script has no trial with {condition}"))
                    })?)
                    .or_default();
                own.push(response);
                ensure!(
                    own.len() == *question,
                    "{}: this trial lacks an earlier question, or has this one twice",
                    response.place
                );
            }
        }
        let count = sat.len();
        while let Some((&first, responses)) = sat.first_key_value() {
            let Some((staircase, _)) = &design.staircase else {
                self.record(Turn { seat, ..first.into() }, &sat.remove(&first).unwrap_or_default())?;
                continue;
            };
            ensure!(
                first.is_multiple_of(staircase.max_trials),
                "{}: this trial does not follow from the earlier ones of its staircase",
                responses[0].place
            );
            let mut track = staircase.begin();
            for trial in first..first + staircase.max_trials {
                let Some(responses) = (!staircase.is_finished(&track)).then(|| sat.remove(&trial)).flatten()
                else {
                    break;
                };
                let turn = Turn { trial, seat, level: Some(track.level) };
                self.record(turn, &responses)?;
                staircase.answer(&mut track, self.answers.was_right(turn));
            }
            self.unfinished += usize::from(!staircase.is_finished(&track));
            self.tracks += 1;
            self.answers.end_track(Turn { seat, ..first.into() }, track);
        }
        Ok(count)
    }

    fn record(&mut self, turn: Turn, responses: &[&Response]) -> Result<(), Diagnostic> {
        let stimuli = self.study.presentation(self.design, turn)?.map(|presentation| presentation.stimuli);
        let played = Signal::fingerprint(stimuli.iter().flatten().map(|stimulus| &stimulus.signal));
        if let Some(other) = responses.iter().find(|response| response.stimulus != played) {
            return Err(unknown(
                other,
                "this person heard another sound than the script plays in that trial".into(),
            )
            .into());
        }
        let interview = Interview::with(responses.iter().map(|response| response.text.clone()).collect());
        let answers = self.study.interpreter.interview(self.design, turn, &interview);
        self.answers.record(
            turn.trial,
            &[turn.seat],
            answers.map_err(|mistake| mistake.within(&responses[0].place))?,
        );
        self.sat.insert(turn.trial);
        Ok(())
    }
}
