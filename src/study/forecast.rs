//! What a run would do and cost, without doing it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Study;
use crate::exec::{BATCH, Panel, Roster};
use crate::lang::{Cast, Design};
use crate::plan::cost::{self, Cost, Workload};
use crate::plan::{Signal, Stimulus};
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
            weights: listener.architecture.weights(),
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

    fn hearing_job(&self, design: &Design) -> Result<HearingJob, Diagnostic> {
        let (mut workload, mut graph, mut total, mut longest) =
            (Workload::default(), Vec::new(), 0.0, 0.0f64);
        let trials = self.trials(design, |stimulus: &Stimulus| {
            if graph.is_empty() {
                outline(&stimulus.signal, 0, &mut graph);
            }
            workload.add(&stimulus.signal, stimulus.seconds());
            (total, longest) = (total + stimulus.seconds(), longest.max(stimulus.seconds()));
        })?;
        let casts: Vec<_> = design.listeners.iter().filter(|_| design.asks()).collect();
        let mut cached_maps = 0;
        for cast in &casts {
            let untrained = self.untrained(cast);
            for member in (1..=cast.listener.members).filter(|member| !untrained.contains(member)) {
                let weights = Roster(&self.options.cache).digest(&cast.listener, member)?;
                let batches = trials
                    .stimuli
                    .chunks(BATCH)
                    .map(|batch| batch.iter().map(|stimulus| stimulus.0).collect::<Vec<_>>());
                cached_maps += batches
                    .filter(|batch| {
                        self.options.cache.has_maps(Panel::entry(weights, &self.options.device, batch))
                    })
                    .map(|batch| batch.len())
                    .sum::<usize>();
            }
        }
        let members: usize = casts.iter().map(|cast| cast.listener.members).sum();
        let maps = members * trials.stimuli.len();
        let size = cost::Trials {
            count: trials.kept.len(),
            stimuli: trials.stimuli.len(),
            seconds: total,
            longest,
            fresh: (maps - cached_maps) as f64 / maps.max(1) as f64,
        };
        let cost =
            cost::hearing(&workload, &casts.iter().map(|cast| &cast.listener).collect::<Vec<_>>(), &size);
        Ok(HearingJob {
            name: design.name().into(),
            factors: design.grid.axes.iter().map(|axis| (axis.name.to_string(), axis.levels.len())).collect(),
            trials: trials.kept.len(),
            stimuli: trials.stimuli.len(),
            audio_seconds: total,
            graph,
            responses: workload.responses(),
            steps: workload.steps,
            maps,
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
