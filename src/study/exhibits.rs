//! One trial of each condition, kept so that a reader can see and hear it.

use super::session::Session;
use crate::acoustics::{Direction, Placement};
use crate::ear::Cochlea;
use crate::exec::try_map;
use crate::lang::Turn;
use crate::signal::Audio;
use crate::syntax::Diagnostic;

/// The most conditions of an experiment, and seconds of sound in a whole run.
const MOST_CONDITIONS: usize = 60;
const MOST_SECONDS: f64 = 60.0;

/// One thing that a trial played.
pub struct Exhibit {
    /// Its trial's levels, and the name of its `play`.
    pub title: String,
    pub audio: Audio,
    pub ear: Cochlea,
    pub placements: Vec<Placement>,
    pub heard: Vec<Heard>,
}

/// A listener's map, averaged over its members.
pub struct Heard {
    pub listener: String,
    pub map: Vec<(Direction, f32)>,
}

impl Session<'_> {
    /// `kept` are the trials that take place. It also returns how many conditions are shown, and of how many.
    pub fn exhibits(&self, kept: &[usize]) -> Result<(Vec<Exhibit>, (usize, usize)), Diagnostic> {
        let Self { study, design, panel, renderer, .. } = *self;
        let each = design.repeats() * design.track_length();
        let firsts: Vec<_> = kept.chunk_by(|a, b| a / each == b / each).map(|trials| trials[0]).collect();
        let present = |&trial: &usize| {
            study.interpreter.present(design, Turn::from(trial)).map(|own| (trial, own.stimuli))
        };
        let sample = try_map(&design.grid.spread(&firsts, MOST_CONDITIONS), present)?;
        let seconds: f64 = sample.iter().flat_map(|own| &own.1).map(|stimulus| stimulus.seconds()).sum();
        let share = MOST_SECONDS / study.designs.iter().filter(|own| !own.is_borrowed).count() as f64;
        let count = ((sample.len() as f64 * share / seconds) as usize).clamp(1, sample.len());
        let shown = design.grid.spread(&sample.iter().map(|own| own.0).collect::<Vec<_>>(), count);

        let levels = design.grid.keeping(|key| {
            design.grid.axis(key).is_some_and(|axis| axis.levels.len() > 1) && !design.counts(key)
        });
        let (projection, mut titles, mut stimuli) = (design.grid.project(&levels)?, Vec::new(), Vec::new());
        for (trial, own) in sample.into_iter().filter(|own| shown.contains(&own.0)) {
            let condition =
                projection.cell(trial).map(|cell| levels.describe(cell)).filter(|words| !words.is_empty());
            for (play, stimulus) in design.experiment.plays().zip(own) {
                let name = design.experiment.statements[play].name().map(|name| format!(" ({name})"));
                titles.push((
                    trial,
                    format!(
                        "{}{}",
                        condition.as_deref().unwrap_or("The first trial"),
                        name.unwrap_or_default()
                    ),
                ));
                stimuli.push(stimulus);
            }
        }
        let seats: Vec<_> = (0..panel.members.len()).collect();
        let maps = panel.hear(&seats, &stimuli, renderer, &study.options.cache, |_| {});
        let maps = maps.map_err(|(index, error)| design.in_trial(titles[index].0, error))?;
        let exhibit = |index: usize| {
            let heard = seats.chunk_by(|&a, &b| design.seats[a][0] == design.seats[b][0]).map(|members| {
                let own: Vec<_> = members.iter().map(|&seat| panel.map(&maps, seat, index)).collect();
                let mean =
                    |place: usize| own.iter().map(|map| map.values[place]).sum::<f32>() / own.len() as f32;
                Heard {
                    listener: design.subjects[design.seats[members[0]][0]].name().into(),
                    map: own[0]
                        .chart
                        .directions
                        .iter()
                        .enumerate()
                        .map(|(place, &direction)| (direction, mean(place)))
                        .collect(),
                }
            });
            let (stimulus, (trial, title)) = (&stimuli[index], &titles[index]);
            Ok::<_, Diagnostic>(Exhibit {
                title: title.clone(),
                audio: renderer
                    .audio(&stimulus.signal, stimulus.sounding())
                    .map_err(|error| design.in_trial(*trial, error))?,
                ear: design.ear(),
                placements: stimulus.signal.placements().into_iter().cloned().collect(),
                heard: heard.collect(),
            })
        };
        Ok((try_map(0..stimuli.len(), exhibit)?, (shown.len(), firsts.len())))
    }
}
