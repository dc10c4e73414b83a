//! What a run would do and cost, without doing it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Study;
use crate::exec::{Panel, Roster};
use crate::lang::{Cast, Design};
use crate::plan::cost::{self, Cost, Workload};
use crate::plan::{Signal, Stimulus, Subject};
use crate::syntax::Diagnostic;

#[derive(Debug, Serialize)]
pub struct Forecast {
    pub listeners: Vec<TrainingJob>,
    pub experiments: Vec<HearingJob>,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Debug, Serialize)]
pub struct TrainingJob {
    pub name: String,
    pub members: usize,
    pub untrained: Vec<usize>,
    pub weights: usize,
    pub examples: usize,
    pub pooled_responses: usize,
    pub pooled_backgrounds: usize,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Debug, Serialize)]
pub struct HearingJob {
    pub name: String,
    /// Each key, with its number of levels.
    pub factors: Vec<(String, usize)>,
    pub trials: usize,
    pub stimuli: usize,
    pub audio_seconds: f64,
    /// The first stimulus, step by step.
    pub graph: Vec<String>,
    pub steps: BTreeMap<&'static str, usize>,
    pub responses: usize,
    /// One for each stimulus and member.
    pub maps: usize,
    pub cached_maps: usize,
    #[serde(flatten)]
    pub cost: Cost,
}

impl Study<'_> {
    pub fn forecast(&self) -> Result<Forecast, Diagnostic> {
        let listeners =
            self.listeners()?.iter().map(|cast| self.training_job(cast)).collect::<Result<Vec<_>, _>>()?;
        let experiments =
            self.designs.iter().map(|design| self.hearing_job(design)).collect::<Result<Vec<_>, _>>()?;
        let costs = listeners.iter().map(|job| job.cost).chain(experiments.iter().map(|job| job.cost));
        let cost = costs.fold(Cost::default(), |all, job| Cost {
            seconds: all.seconds + job.seconds,
            bytes: all.bytes.max(job.bytes),
        });
        Ok(Forecast { listeners, experiments, cost })
    }

    fn training_job(&self, cast: &Cast) -> Result<TrainingJob, Diagnostic> {
        let (listener, untrained) = (&cast.listener, self.untrained(cast));
        Ok(TrainingJob {
            name: listener.name.clone(),
            members: listener.members,
            weights: listener.weights(),
            examples: listener.training.schedule.examples,
            pooled_responses: listener.training.responses.size,
            pooled_backgrounds: listener.training.backgrounds.size,
            cost: if untrained.is_empty() {
                Cost::default()
            } else {
                self.training_cost(cast, untrained.len())?
            },
            untrained,
        })
    }

    pub(super) fn hearing_job(&self, design: &Design) -> Result<HearingJob, Diagnostic> {
        let (mut workload, mut graph, mut total, mut longest) =
            (Workload::default(), Vec::new(), 0.0, 0.0f64);
        let trials = self.trials(design, 0, |stimulus: &Stimulus| {
            if graph.is_empty() {
                outline(&stimulus.signal, 0, &mut graph);
            }
            workload.add(&stimulus.signal, stimulus.seconds());
            (total, longest) = (total + stimulus.seconds(), longest.max(stimulus.seconds()));
        });
        // A stand-in for an earlier result may make no sense in a stimulus. Then the cost is not known.
        let trials = if design.is_waiting() { trials.unwrap_or_default() } else { trials? };
        let subjects = if design.asks() { &design.subjects[..] } else { &[] };
        let (mut cached_maps, steps) = (0, design.track_length());
        for subject in subjects.iter().filter(|_| !design.is_personal()) {
            let weights = match subject {
                Subject::Model(_, members) => members.iter().filter_map(|own| own.digest()).collect(),
                Subject::People(..) => Vec::new(),
                Subject::Network(listener) => {
                    let (roster, members) = (Roster(&self.options.cache), 1..=listener.members);
                    let untrained = roster.untrained(listener);
                    let trained = members.filter(|member| !untrained.contains(member));
                    trained.map(|member| roster.digest(listener, member)).collect::<Result<_, _>>()?
                }
            };
            for (_, batch) in trials.batches() {
                let is_cached = |weights: &&_| {
                    self.options.cache.has_maps(Panel::entry(**weights, &self.options.device, &batch))
                };
                cached_maps += batch.len() * weights.iter().filter(is_cached).count();
            }
        }
        let members: usize = subjects.iter().filter(|own| !own.is_people()).map(Subject::members).sum();
        let stimuli: usize = trials.batches().map(|batch| batch.1.len()).sum();
        let maps = members * stimuli;
        let size = cost::Trials {
            count: trials.kept.len(),
            steps,
            stimuli,
            sittings: if design.is_personal() { members } else { 1 },
            seconds: total,
            longest,
            fresh: (maps - cached_maps) as f64 / maps.max(1) as f64,
        };
        // A staircase is costed as if every track ran to its last trial.
        let cost = cost::hearing(&workload, subjects, &size);
        Ok(HearingJob {
            name: design.name.clone(),
            factors: design.grid.axes.iter().map(|axis| (axis.name.to_string(), axis.levels.len())).collect(),
            trials: steps * trials.kept.len(),
            stimuli: steps * stimuli,
            audio_seconds: steps as f64 * total,
            graph,
            responses: workload.responses(),
            steps: workload.steps,
            maps: steps * maps,
            cached_maps,
            cost,
        })
    }
}

/// A signal's steps, each indented under the one that it feeds.
fn outline(signal: &Signal, depth: usize, lines: &mut Vec<String>) {
    const MOST_INPUTS: usize = 3;
    lines.push(format!("{}{}", "  ".repeat(depth), signal.step()));
    let inputs = signal.step().inputs();
    inputs.iter().take(MOST_INPUTS).for_each(|input| outline(input, depth + 1, lines));
    if inputs.len() > MOST_INPUTS {
        lines.push(format!("{}and {} more", "  ".repeat(depth + 1), inputs.len() - MOST_INPUTS));
    }
}
