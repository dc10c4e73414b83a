//! Runs a script's experiments, each after those that it reads.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Study;
use super::session::Session;
use super::trials::Trials;
use crate::exec::{Panel, Renderer};
use crate::lang::{Answers, Design, Findings};
use crate::listener::Provenance;
use crate::plan::Stimulus;
use crate::syntax::Diagnostic;
use crate::syntax::tree::Statement;

/// One experiment that has run.
pub struct Outcome {
    pub name: String,
    /// Whether it is from a module, and ran only for another's sake.
    pub is_borrowed: bool,
    pub about: Vec<String>,
    pub citations: Vec<String>,
    pub notes: Vec<String>,
    pub trials: usize,
    /// The distinct ones.
    pub stimuli: usize,
    /// The corpora, ears and measured rooms that the stimuli came from.
    pub sources: Vec<String>,
    /// How many staircases ran out of trials, and of how many.
    pub unfinished: (usize, usize),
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
        self.run_first(self.designs.len(), train)
    }

    /// Runs the experiments that others' stimuli wait for.
    pub fn calibrate(&self) -> Result<(), Diagnostic> {
        self.run_first(self.designs.iter().rposition(Design::is_waiting).unwrap_or(0), false).map(drop)
    }

    fn run_first(&self, count: usize, train: bool) -> Result<Vec<Outcome>, Diagnostic> {
        let designs = &self.designs[..count];
        // Whatever can go wrong without samples does so before anything is trained or rendered.
        let early =
            |design: &Design| (!design.is_waiting()).then(|| self.trials(design, 0, |_| {})).transpose();
        let trials = designs.iter().map(early).collect::<Result<Vec<_>, _>>()?;
        for cast in designs.iter().filter(|design| design.asks()).flat_map(|design| &design.casts) {
            if train { self.train(cast, None).map(drop) } else { self.need_weights(cast) }?;
        }
        let renderer = Renderer::default();
        let conduct = |(design, trials): (&Design, Option<Trials>)| {
            self.conduct(design, trials.map_or_else(|| self.trials(design, 0, |_| {}), Ok)?, &renderer)
        };
        designs.iter().zip(trials).map(conduct).collect()
    }

    fn conduct(&self, design: &Design, trials: Trials, renderer: &Renderer) -> Result<Outcome, Diagnostic> {
        let subjects = if design.asks() { &design.subjects[..] } else { &[] };
        let panel = Panel::load(subjects, &self.options.cache, &self.options.device)?;
        let mut session = Session {
            study: self,
            design,
            panel: &panel,
            renderer,
            bar: self.options.progress.bar(&design.name, trials.kept.len()),
            answers: Answers::new(design)?,
            sat: BTreeSet::new(),
            stimuli: 0,
            unfinished: 0,
        };
        session.sit(&trials)?;
        let Session { answers, sat, stimuli, unfinished, bar, .. } = session;
        drop(bar);

        let names = subjects
            .iter()
            .flat_map(|subject| (1..=subject.members()).map(|member| (subject.name().to_string(), member)));
        let participants = names.zip(&panel.members).map(|((listener, member), loaded)| Participant {
            listener,
            member,
            weights: loaded.digest.to_string(),
            provenance: loaded.provenance.clone(),
        });
        let windows: BTreeSet<_> = subjects
            .iter()
            .map(|subject| format!("window: {}", Stimulus::window_in_words(subject.attention())))
            .collect();
        let texts = |pick: fn(&Statement) -> Option<&String>| -> Vec<_> {
            design.experiment.statements.iter().filter_map(pick).cloned().collect()
        };
        Ok(Outcome {
            name: design.name.clone(),
            is_borrowed: design.is_borrowed,
            about: texts(|statement| if let Statement::About(text) = statement { Some(text) } else { None }),
            citations: texts(
                |statement| if let Statement::Cite(text) = statement { Some(text) } else { None },
            ),
            notes: texts(|statement| if let Statement::Note(text) = statement { Some(text) } else { None }),
            trials: if subjects.is_empty() && stimuli == 0 { 0 } else { sat.len() },
            stimuli,
            sources: trials.sources.into_iter().collect(),
            unfinished: (unfinished, trials.kept.len() * design.seats.len()),
            participants: participants.collect(),
            defaults: trials.defaults.into_iter().chain(windows).collect(),
            findings: self.interpreter.analyse(design, &Vec::from_iter(sat), answers)?,
        })
    }
}
