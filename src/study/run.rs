//! Runs experiments: stimuli stream through the listeners, and only the answers are kept.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Study;
use super::trials::Trials;
use crate::exec::{BATCH, Panel, Renderer, try_map};
use crate::lang::{Answers, Design, Findings};
use crate::listener::Provenance;
use crate::plan::Stimulus;
use crate::syntax::Diagnostic;
use crate::syntax::tree::Statement;

/// One experiment that has run.
pub struct Outcome {
    pub name: String,
    pub about: Vec<String>,
    pub citations: Vec<String>,
    pub notes: Vec<String>,
    pub trials: usize,
    /// The distinct ones.
    pub stimuli: usize,
    pub participants: Vec<Participant>,
    /// The defaults that applied to the stimuli.
    pub defaults: Vec<String>,
    pub findings: Findings,
}

/// One member of a listener, as a manifest records it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Participant {
    pub listener: String,
    pub member: usize,
    /// The digest of its weights file.
    pub weights: String,
    pub provenance: Provenance,
}

impl Study<'_> {
    /// Runs each experiment in turn. Untrained listeners are an error, unless `train` is set.
    pub fn run(&self, train: bool) -> Result<Vec<Outcome>, Diagnostic> {
        self.need_experiment()?;
        // Whatever can go wrong without samples does so before anything is trained or rendered.
        let trials =
            self.designs.iter().map(|design| self.trials(design, |_| {})).collect::<Result<Vec<_>, _>>()?;
        for cast in self.designs.iter().filter(|design| design.asks()).flat_map(|design| &design.listeners) {
            if train { self.train(cast, None).map(drop) } else { self.need_weights(cast) }?;
        }
        let renderer = Renderer::default();
        self.designs
            .iter()
            .zip(trials)
            .map(|(design, trials)| self.conduct(design, trials, &renderer))
            .collect()
    }

    fn conduct(&self, design: &Design, trials: Trials, renderer: &Renderer) -> Result<Outcome, Diagnostic> {
        let listeners: Vec<_> =
            design.listeners.iter().filter(|_| design.asks()).map(|cast| &cast.listener).collect();
        let (panel, mut answers) =
            (Panel::load(&listeners, &self.options.cache, &self.options.device)?, Answers::new(design)?);
        let bar = self.options.progress.bar(design.name(), trials.kept.len());
        for batch in trials.stimuli.chunks(BATCH).filter(|_| design.asks()) {
            let stimuli: Vec<Stimulus> = try_map(batch, |(_, trials)| self.stimulus(design, trials[0]))?
                .into_iter()
                .flatten()
                .collect();
            let heard = panel
                .hear(&stimuli, renderer, &self.options.cache, |index| bar.inc(batch[index].1.len() as u64));
            let maps = heard.map_err(|(index, error)| design.in_trial(batch[index].1[0], error))?;
            let asked: Vec<_> = batch
                .iter()
                .enumerate()
                .flat_map(|(index, (_, trials))| trials.iter().map(move |&trial| (trial, index)))
                .collect();
            for lot in asked.chunks(32 * BATCH) {
                let replies = try_map(lot, |&(trial, index)| {
                    self.interpreter.ask(design, trial, panel.maps(&maps, index))
                })?;
                lot.iter().zip(replies).for_each(|(&(trial, _), reply)| answers.record(trial, reply));
            }
        }
        drop(bar);

        let names = listeners
            .iter()
            .flat_map(|listener| (1..=listener.members).map(|member| (listener.name.clone(), member)));
        let participants = names.zip(&panel.members).map(|((listener, member), loaded)| Participant {
            listener,
            member,
            weights: loaded.digest.to_string(),
            provenance: loaded.provenance.clone(),
        });
        let windows: BTreeSet<_> = listeners
            .iter()
            .map(|listener| format!("window: {}", Stimulus::window_in_words(listener.attention)))
            .collect();
        let texts = |pick: fn(&Statement) -> Option<&String>| {
            design.experiment.statements.iter().filter_map(pick).cloned().collect()
        };
        Ok(Outcome {
            name: design.name().into(),
            about: texts(|statement| if let Statement::About(text) = statement { Some(text) } else { None }),
            citations: texts(
                |statement| if let Statement::Cite(text) = statement { Some(text) } else { None },
            ),
            notes: texts(|statement| if let Statement::Note(text) = statement { Some(text) } else { None }),
            trials: trials.kept.len(),
            stimuli: trials.stimuli.len(),
            participants: participants.collect(),
            defaults: trials.defaults.into_iter().chain(windows).collect(),
            findings: self.interpreter.analyse(design, &trials.kept, answers)?,
        })
    }
}
