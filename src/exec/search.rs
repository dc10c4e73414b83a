//! Architecture search: a listener's members compete, and the poor ones stop early.

use super::{Course, Renderer};
use crate::digest::{Digest, NUMERIC_SOURCES};
use crate::error::Error;
use crate::listener::{Batch, Chart, Frozen, Map, Meaning};

/// The shares of the training after which the candidates are judged.
const ROUNDS: [f64; 3] = [0.25, 0.5, 1.0];

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub member: usize,
    /// How many it had heard when it was last judged.
    pub examples: usize,
    /// Its mean great-circle error then, in degrees.
    pub error: f32,
}

impl<E: From<Error> + Send> Course<'_, E> {
    /// All the members, from the best down. Each round keeps the same share of them, so that `keep` are
    /// left after the last. They are judged on the examples of `validation`.
    /// `delegate` may first have some members judged at a step elsewhere.
    pub fn search(
        &self,
        validation: &Self,
        keep: usize,
        delegate: impl Fn(&[usize], usize) -> Result<(), Error>,
    ) -> Result<Vec<Candidate>, E> {
        let (listener, schedule) = (self.listener, self.listener.training.schedule);
        let share = (keep as f64 / listener.members as f64).powf(1.0 / ROUNDS.len() as f64);
        let mut ranking: Vec<_> =
            (1..=listener.members).map(|member| Candidate { member, examples: 0, error: 0.0 }).collect();
        for (progress, round) in ROUNDS.into_iter().zip(0..) {
            let rivals = &mut ranking[..(listener.members as f64 * share.powi(round)).round() as usize];
            let step = (progress * schedule.steps() as f64).ceil() as usize;
            let mut members: Vec<_> = rivals.iter().map(|rival| rival.member).collect();
            members.retain(|&member| self.known_error(validation, member, step).is_none());
            if !members.is_empty() {
                self.progress.say(format!("round {}: {} candidates", round + 1, rivals.len()));
                delegate(&members, step)?;
            }
            let members: Vec<_> = rivals.iter().map(|rival| rival.member).collect();
            for (rival, error) in rivals.iter_mut().zip(self.judge(validation, &members, step)?) {
                (rival.examples, rival.error) = (step * schedule.batch, error);
            }
            rivals.sort_by(|a, b| a.error.total_cmp(&b.error));
        }
        ranking.iter().for_each(|candidate| self.forget(candidate.member));
        Ok(ranking)
    }

    fn entry(&self, validation: &Self, member: usize, step: usize) -> Digest {
        let [lessons, scenes] = [self, validation].map(|course| course.listener.member_digest(member));
        Digest::of(&(NUMERIC_SOURCES, self.device.name(), lessons, member, step, scenes))
    }

    fn known_error(&self, validation: &Self, member: usize, step: usize) -> Option<f32> {
        self.cache.maps(self.entry(validation, member, step))?.pop()
    }

    /// The error of each of these members, once it has been trained up to a step.
    pub fn judge(&self, validation: &Self, members: &[usize], step: usize) -> Result<Vec<f32>, E> {
        let mut errors: Vec<_> =
            members.iter().map(|&member| self.known_error(validation, member, step)).collect();
        let unknown: Vec<_> =
            members.iter().zip(&errors).filter(|own| own.1.is_none()).map(|own| *own.0).collect();
        if !unknown.is_empty() {
            let trainers = self.advance(&unknown, step)?.into_iter();
            let networks: Vec<_> =
                self.device.attempt(|| trainers.map(|own| own.network.freeze()).collect())?;
            let slots = errors.iter_mut().filter(|error| error.is_none());
            for ((slot, &member), error) in slots.zip(&unknown).zip(validation.errors(&networks)?) {
                self.cache.keep_maps(self.entry(validation, member, step), &[error]);
                *slot = Some(error);
            }
        }
        Ok(errors.into_iter().flatten().collect())
    }

    /// For each network, the mean angle from the peak of its map to the nearest source.
    fn errors(&self, networks: &[Frozen]) -> Result<Vec<f32>, E> {
        let (schedule, renderer) =
            (self.listener.training.schedule, Renderer::for_training(&self.listener.training));
        let (chart, mut totals) =
            (Chart::new(&self.listener.architecture(1).head, Meaning::Score), vec![0.0; networks.len()]);
        for first in (0..schedule.examples).step_by(schedule.batch) {
            let (sounds, truths) =
                self.render(&renderer, first..(first + schedule.batch).min(schedule.examples))?;
            let maps: Vec<_> = self.device.attempt(|| {
                let batch = Batch::new(&sounds, self.device);
                self.device.each(networks.iter().collect(), |network| network.hear(&batch))
            })?;
            for (total, maps) in totals.iter_mut().zip(maps) {
                for (values, truth) in maps.chunks(chart.directions.len()).zip(&truths) {
                    let peak = Map { chart: &chart, values }.peak(None)?;
                    *total +=
                        truth.sources().iter().map(|source| source.angle_to(peak)).fold(180.0, f64::min);
                }
            }
        }
        Ok(totals.iter().map(|total| (total / schedule.examples as f64) as f32).collect())
    }
}
