//! A script's listeners: finding them, and training those that have no weights.

use std::time::Instant;

use serde::Serialize;

use super::{Study, Task};
use crate::error::Error;
use crate::exec::{Candidate, Course, Roster, try_map};
use crate::lang::Cast;
use crate::lang::value::Value;
use crate::listener::Label;
use crate::plan::cost::{self, Cost};
use crate::plan::world::Example;
use crate::syntax::Diagnostic;

/// Examples from which the cost of a training is judged.
const SAMPLES: usize = 64;

/// What `train` did for one listener.
#[derive(Debug, Serialize)]
pub struct Trained {
    pub listener: String,
    /// The members that were trained; the others had weights already.
    pub members: Vec<usize>,
    pub loss: Option<f32>,
    pub seconds: f64,
}

impl Study<'_> {
    /// The listener of this name, in the script or the standard library.
    pub fn listener(&self, name: &str) -> Result<Value, Diagnostic> {
        let is_listener = |name: &str| {
            self.interpreter.value(name).is_some_and(|value| value.is_ok_and(|value| value.is_listener()))
        };
        match self.interpreter.value(name).transpose()? {
            Some(listener) if listener.is_listener() => Ok(listener),
            _ => {
                let program = self.interpreter.program;
                let names: std::collections::BTreeSet<_> =
                    program.modules[program.main].names.keys().chain(program.standard_names()).collect();
                Err(Diagnostic::from(Error::new(format!("there is no listener called `{name}`")))
                    .suggest(name, names.into_iter().filter(|name| is_listener(name))))
            }
        }
    }

    /// The chosen listener if it is a network, or else each network that the script defines or its
    /// experiments use.
    pub fn listeners(&self) -> Result<Vec<Cast>, Diagnostic> {
        if let Some(name) = &self.options.listener {
            return Ok(self.interpreter.subject(&self.listener(name)?)?.1.into_iter().collect());
        }
        let defined = self
            .interpreter
            .definitions()
            .flatten()
            .filter(Value::is_listener)
            .filter_map(|listener| self.interpreter.subject(&listener).map(|found| found.1).transpose());
        let mut casts = Vec::<Cast>::new();
        for cast in defined.chain(
            self.designs
                .iter()
                .filter(|design| design.asks())
                .flat_map(|design| design.casts.clone())
                .map(Ok),
        ) {
            let cast = cast?;
            if !casts.iter().any(|known| {
                known.listener.name == cast.listener.name && known.listener.digest() == cast.listener.digest()
            }) {
                casts.push(cast);
            }
        }
        Ok(casts)
    }

    pub fn untrained(&self, cast: &Cast) -> Vec<usize> {
        Roster(&self.options.cache).untrained(&cast.listener)
    }

    /// The cost of training this many members. It draws a few examples, and so finds mistakes in the world.
    pub fn training_cost(&self, cast: &Cast, members: usize) -> Result<Cost, Diagnostic> {
        let apart = (cast.listener.training.schedule.examples / SAMPLES).max(1);
        let samples = try_map(0..SAMPLES, |sample| {
            self.interpreter.example(cast, sample * apart).map(|example| example.audio)
        })?;
        let cost = cost::training(&cast.listener, members, &samples);
        crate::error::ensure!(
            cost.bytes <= cost::MOST_BYTES,
            "training {} would need about {:.0} GB of memory, and the limit is {} GB",
            cast.listener.name,
            cost.bytes / 1e9,
            cost::MOST_BYTES / 1e9,
            hint = "lower `training.batch` or the world's `duration`, or train \
                one member at a time with `--member`"
        );
        Ok(cost)
    }

    /// An error that says why a listener has no weights and what they would cost, unless it has them.
    pub fn need_weights(&self, cast: &Cast) -> Result<(), Diagnostic> {
        let (name, untrained) = (&cast.listener.name, self.untrained(cast).len());
        if untrained == 0 {
            return Ok(());
        }
        let differences = Roster(&self.options.cache).nearest_differences(&cast.listener);
        let reason = match &differences[..] {
            [] => format!("{untrained} of the {} members of `{name}` are not trained", cast.listener.members),
            _ => format!(
                "`{name}` is not trained: it differs from the nearest trained listener in {}",
                differences.join(" and ")
            ),
        };
        let advice = match self.training_cost(cast, untrained) {
            Ok(cost) => format!(
                "training takes {} on this CPU; run `locx train` on the script, or \
                 add `--train` to `locx run`",
                cost::duration(cost.seconds)
            ),
            Err(Diagnostic { error, .. }) => format!(
                "it cannot be trained as it stands, because of {error}{}",
                error.hint.as_ref().map_or(String::new(), |hint| format!("; {hint}"))
            ),
        };
        Err(Diagnostic::new(cast.span, reason).hint(advice))
    }

    /// The time after these words. It is the CPU's, so on a card there is neither.
    fn estimate(&self, words: &str, cost: Cost) -> String {
        if self.options.device.is_cpu() {
            format!("{words}{}", cost::duration(cost.seconds))
        } else {
            String::new()
        }
    }

    /// Trains the members that have no weights, or `only` that one.
    pub fn train(&self, cast: &Cast, only: Option<usize>) -> Result<Trained, Diagnostic> {
        self.train_members(cast, &|member| only.is_none_or(|only| only == member))
    }

    fn train_members(&self, cast: &Cast, wanted: &dyn Fn(usize) -> bool) -> Result<Trained, Diagnostic> {
        let (listener, started) = (&cast.listener, Instant::now());
        let members: Vec<_> = self.untrained(cast).into_iter().filter(|&member| wanted(member)).collect();
        let mut loss = None;
        if !members.is_empty() {
            if let Some(start) = &cast.start {
                self.train_members(start, &|member| members.contains(&member))?;
            }
            let (cost, numbers) = (
                self.training_cost(cast, members.len())?,
                members.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
            );
            self.options.progress.say(format!(
                "training {} (member {numbers}) on {} examples{}",
                listener.name,
                listener.training.schedule.examples,
                self.estimate(": ", cost)
            ));
            let digest = listener.digest().to_string();
            self.delegate(members.iter().map(|&member| Task::Train { listener: digest.clone(), member }))?;
            let left: Vec<_> =
                self.untrained(cast).into_iter().filter(|member| members.contains(member)).collect();
            self.course(cast, &|index| self.interpreter.example(cast, index)).train(&left)?;
            let last = |&member: &usize| {
                Ok(Label::read(&Roster(&self.options.cache).bytes(listener, member)?)?
                    .losses
                    .pop()
                    .unwrap_or(0.0))
            };
            loss = Some(members.iter().map(last).sum::<Result<f32, Error>>()? / members.len() as f32);
        }
        Ok(Trained {
            listener: listener.name.clone(),
            members,
            loss,
            seconds: started.elapsed().as_secs_f64(),
        })
    }

    /// Ranks a listener's members by their error in its validation world, stopping the poor ones early.
    pub fn search(&self, cast: &Cast, keep: usize) -> Result<Vec<Candidate>, Diagnostic> {
        let (listener, judged) = (&cast.listener, self.interpreter.validation(cast)?);
        listener.chart()?;
        cast.start.iter().try_for_each(|start| self.need_weights(start))?;
        self.training_cost(&judged, 1)?;
        let most = self.estimate(": at most ", self.training_cost(cast, listener.members)?);
        self.options.progress.say(format!("searching {} networks{most}", listener.members));
        let [lessons, tests] = [cast, &judged].map(|cast| |index| self.interpreter.example(cast, index));
        let delegate = |members: &[usize], step| {
            self.delegate(members.iter().map(|&member| Task::Judge {
                listener: listener.digest().to_string(),
                member,
                step,
            }))
        };
        self.course(cast, &lessons).search(&self.course(&judged, &tests), keep, delegate)
    }

    pub(super) fn judge(&self, cast: &Cast, member: usize, step: usize) -> Result<(), Diagnostic> {
        let judged = self.interpreter.validation(cast)?;
        let [lessons, tests] = [cast, &judged].map(|cast| |index| self.interpreter.example(cast, index));
        self.course(cast, &lessons).judge(&self.course(&judged, &tests), &[member], step).map(drop)
    }

    fn course<'a>(
        &'a self,
        cast: &'a Cast,
        example: &'a (dyn Fn(usize) -> Result<Example, Diagnostic> + Sync),
    ) -> Course<'a, Diagnostic> {
        let super::Options { cache, device, progress, .. } = &self.options;
        Course { listener: &cast.listener, example, cache, device, progress: *progress }
    }
}
