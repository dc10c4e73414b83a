//! One trial: whether it takes place, what it plays, and what is read from the answers.

use std::collections::BTreeSet;

use super::{Design, Interpreter, Outcome, Stage, Walk};
use crate::acoustics::Room;
use crate::key::Key;
use crate::lang::scope::Scope;
use crate::lang::value::Value;
use crate::listener::Map;
use crate::people::Interview;
use crate::plan::{Signal, Step, Stimulus};
use crate::syntax::Diagnostic;
use crate::syntax::tree::Statement;

/// How many tokens of each noise a person's staircase takes in turn. A page must hold every
/// trial at every level that it may reach.
const TOKENS: usize = 4;

/// A trial, as one member meets it.
#[derive(Debug, Clone, Copy)]
pub struct Turn {
    pub trial: usize,
    /// Among the design's seats. It matters only if the design is personal.
    pub seat: usize,
    /// A staircase's level, if it has left its start.
    pub level: Option<f64>,
}

impl From<usize> for Turn {
    fn from(trial: usize) -> Self {
        Self { trial, seat: 0, level: None }
    }
}

/// What one trial plays.
pub struct Presentation {
    /// One for each `play`.
    pub stimuli: Vec<Stimulus>,
    /// Such as `at(distance: 1.4 m)`. Noted on first repeats only.
    pub defaults: BTreeSet<String>,
}

impl Design {
    pub(super) fn adapted(&self, turn: Turn) -> Option<Value> {
        self.staircase
            .as_ref()
            .map(|(staircase, unit)| Value::number(turn.level.unwrap_or(staircase.start), *unit))
    }

    /// The statements whose value is kept for each member: the questions, then a staircase's level and
    /// verdict.
    pub(super) fn recorded(&self) -> Vec<usize> {
        let mut recorded: Vec<_> = self.experiment.questions().collect();
        if let Some(index) = self.experiment.adaptation()
            && let Statement::Adapt { verdict, .. } = &self.experiment.statements[index]
        {
            recorded.extend([index].into_iter().chain(self.experiment.position(&verdict.text)));
        }
        recorded
    }
}

impl Interpreter<'_> {
    pub(super) fn trial<'a>(&'a self, design: &'a Design, turn: Turn) -> Walk<'a> {
        self.walk(Stage::Trial(design, turn), design.key(turn.trial, |_| true))
    }

    /// A staircase is skipped whole, if its first trial is.
    pub fn skips(&self, design: &Design, trial: usize) -> Outcome<bool> {
        let first = trial - trial % design.track_length();
        for index in design.experiment.find(|statement| matches!(statement, Statement::Skip(_))) {
            let test = self.trial(design, first.into()).statement(&design.experiment, index);
            if test.map_err(|mistake| design.in_trial(trial, mistake))?.get()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn present(&self, design: &Design, turn: Turn) -> Outcome<Presentation> {
        let mut walk = self.trial(design, turn);
        walk.defaults =
            turn.trial.is_multiple_of(design.repeats() * design.track_length()).then(BTreeSet::new);
        let stimuli = design.experiment.plays().map(|play| walk.stimulus(design, turn, play));
        let stimuli: Vec<_> =
            stimuli.collect::<Outcome<_>>().map_err(|mistake| design.in_trial(turn.trial, mistake))?;
        let mut defaults = walk.defaults.unwrap_or_default();
        // A measured room brings the ears that it was measured with.
        let mut has_ears = defaults.is_empty();
        for stimulus in stimuli.iter().filter(|_| !defaults.is_empty()) {
            stimulus.signal.walk(&mut |part| {
                if let Step::Spatialise(_, place) = part.step() {
                    has_ears |= !matches!(place.room(), Room::Measured(_));
                }
            });
        }
        defaults.retain(|default| has_ears || !default.starts_with("render(ears"));
        Ok(Presentation { stimuli, defaults })
    }

    /// For each seat in turn, given its map of each thing that was played, what is recorded of it.
    pub fn ask<'a>(
        &'a self,
        design: &'a Design,
        turn: Turn,
        seats: impl Iterator<Item = (usize, Vec<Map<'a>>)>,
    ) -> Outcome<Vec<Value>> {
        let (mut walk, mut answers, recorded) = (self.trial(design, turn), Vec::new(), design.recorded());
        for (seat, maps) in seats {
            (walk.stage, walk.maps) = (Stage::Trial(design, Turn { seat, ..turn }), maps);
            walk.known.retain(|&index, _| !design.instance.layout.statements[index].is_personal());
            for &index in &recorded {
                let answer = walk.statement(&design.experiment, index);
                answers.push(answer.map_err(|mistake| design.in_trial(turn.trial, mistake))?);
            }
        }
        Ok(answers)
    }

    /// What is recorded of a person, who gives the responses of this interview.
    pub fn interview(&self, design: &Design, turn: Turn, interview: &Interview) -> Outcome<Vec<Value>> {
        let mut walk = Walk { interview: Some(interview), ..self.trial(design, turn) };
        design.recorded().into_iter().map(|index| walk.statement(&design.experiment, index)).collect()
    }

    /// Refuses a question that the member in this turn's seat could not answer, whatever it heard.
    pub fn admit_questions(&self, design: &Design, turn: Turn) -> Outcome<()> {
        let ([listener, _], interview) = (design.seats[turn.seat], Interview::default());
        let flat;
        let mut walk = self.trial(design, turn);
        match &design.charts[listener] {
            Some(chart) => {
                flat = vec![1.0; chart.directions.len()];
                walk.maps = design.experiment.plays().map(|_| Map { chart, values: &flat }).collect();
            }
            None => walk.interview = Some(&interview),
        }
        // Any other failure may be due to the stand-in for an answer.
        let failures = design
            .experiment
            .questions()
            .find_map(|index| walk.statement(&design.experiment, index).err().filter(|_| walk.is_unreadable));
        failures
            .map_or(Ok(()), |mistake| Err(mistake.within(format!("`{}`", design.subjects[listener].name()))))
    }

    /// For each `play`, the seconds of silence that the script asks for before it.
    pub fn pauses(&self, design: &Design) -> Outcome<Vec<Option<f64>>> {
        let Design { experiment, instance, .. } = design;
        let pause = |play: usize| match play.checked_sub(1).map(|before| &experiment.statements[before]) {
            Some(Statement::Pause(time)) => {
                let seconds =
                    self.before(instance).expression(time, &Scope::of_statement(experiment, play))?.get()?;
                let wrong = || Diagnostic::new(time.span, "`after` takes a time from 0 to 10 s");
                (0.0..=10.0).contains(&seconds).then_some(Some(seconds)).ok_or_else(wrong)
            }
            _ => Ok(None),
        };
        experiment.plays().map(pause).collect()
    }
}

impl Walk<'_> {
    /// When a token of noise is drawn.
    pub(super) fn token_draws(&self) -> Key {
        match self.stage {
            Stage::Trial(design, Turn { trial, seat, .. })
                if design.is_person(seat) && self.draws == design.key(trial, |_| true) =>
            {
                let step = trial % design.track_length();
                design.key(trial - step + step % TOKENS, |_| true)
            }
            _ => self.draws,
        }
    }

    fn stimulus(&mut self, design: &Design, turn: Turn, play: usize) -> Outcome<Stimulus> {
        let (statement, scope) =
            (&design.experiment.statements[play], Scope::of_statement(&design.experiment, play));
        let signal = match self.defined(statement, &scope, design.key(turn.trial, |_| true))? {
            Value::Template(world) => self.scene(&world)?,
            other => other.get::<Signal>()?,
        };
        if signal.places().is_empty() {
            return Ok(Stimulus::new(signal)?);
        }
        let (room, ears) = self.room_and_ears(None, None);
        Ok(Stimulus::new(signal.heard_in(&room, &ears)?)?)
    }
}
