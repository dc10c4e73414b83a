//! Runs a script's experiments, each after those that it reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::session::Session;
use super::tasks::Shard;
use super::trials::Trials;
use super::{Exhibit, Study};
use crate::analysis::{Grid, Staircase};
use crate::exec::{Panel, Renderer};
use crate::lang::{Design, Findings, Readout};
use crate::listener::Provenance;
use crate::plan::{Inventory, Stimulus, Subject};
use crate::quantity::Dimension;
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
    pub inventory: Inventory,
    /// Its factors, each with its levels, and its repeats.
    pub factors: Grid,
    pub repeats: usize,
    pub staircase: Option<(Arc<Staircase>, Dimension)>,
    pub subjects: Vec<Subject>,
    pub readouts: Vec<Readout>,
    /// Each person's code, and how many trials they sat.
    pub sitters: Vec<(String, usize)>,
    pub exhibits: Vec<Exhibit>,
    /// How many conditions those show, and of how many.
    pub exhibited: (usize, usize),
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
    /// The digest of its weights file or its method. Another program has none.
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
        self.options.people.iter().try_for_each(|people| self.admit_responses(people))?;
        // Whatever can go wrong without samples does so before anything is trained or rendered.
        let early =
            |design: &Design| (!design.is_waiting()).then(|| self.trials(design, 0, |_| {})).transpose();
        let trials = designs.iter().map(early).collect::<Result<Vec<_>, _>>()?;
        for cast in designs.iter().filter(|design| design.asks()).flat_map(|design| &design.casts) {
            if train { self.train(cast, None).map(drop) } else { self.need_weights(cast) }?;
        }
        self.delegate_hearing(
            trials.iter().enumerate().filter_map(|(index, trials)| Some((index, trials.as_ref()?))),
        )?;
        let renderer = Renderer::default();
        let conduct = |(index, trials): (usize, Option<Trials>)| {
            let late = || {
                let trials = self.trials(&designs[index], 0, |_| {})?;
                self.delegate_hearing([(index, &trials)]).map(|()| trials)
            };
            self.conduct(&designs[index], trials.map_or_else(late, Ok)?, &renderer)
        };
        trials.into_iter().enumerate().map(conduct).collect()
    }

    /// Puts the maps of part of an experiment in the cache.
    pub(super) fn hear_shard(&self, index: usize, shard: Shard) -> Result<(), Diagnostic> {
        let design = &self.designs[index];
        if design.is_waiting() {
            self.run_first(index, false)?;
        }
        let panel = Panel::load(&design.subjects, &self.options.cache, &self.options.device)?;
        Session::new(self, design, &panel, &Renderer::default())?.sit(&self.trials(design, 0, |_| {})?, shard)
    }

    fn conduct(&self, design: &Design, trials: Trials, renderer: &Renderer) -> Result<Outcome, Diagnostic> {
        let subjects = if design.asks() { &design.subjects[..] } else { &[] };
        let panel = Panel::load(subjects, &self.options.cache, &self.options.device)?;
        let mut session = Session::new(self, design, &panel, renderer)?;
        session.sit(&trials, Shard::WHOLE)?;
        let mut sitters = Vec::new();
        if let Some(people) = self.options.people.as_ref().filter(|_| design.asks()) {
            sitters
                .extend(people.sitters.iter().map(|sitter| sitter.code.clone()).zip(session.replay(people)?));
        }
        let is_shown = self.options.exhibits && !design.is_borrowed && !trials.played.is_empty();
        let (exhibits, exhibited) =
            if is_shown { session.exhibits(&trials.kept)? } else { Default::default() };
        let Session { answers, sat, stimuli, tracks, unfinished, bar, .. } = session;
        drop(bar);

        let names = subjects
            .iter()
            .flat_map(|subject| (1..=subject.members()).map(|member| (subject.name().to_string(), member)));
        let participants = names.zip(&panel.members).map(|((listener, member), loaded)| Participant {
            listener,
            member,
            weights: loaded.digest.map_or(String::new(), |digest| digest.to_string()),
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
            inventory: trials.inventory,
            factors: design.grid.keeping(|key| !design.counts(key)),
            repeats: design.repeats(),
            staircase: design.staircase.clone(),
            subjects: subjects.into(),
            readouts: design.readouts().into(),
            sitters,
            exhibits,
            exhibited,
            unfinished: (unfinished, tracks),
            participants: participants.collect(),
            defaults: trials.defaults.into_iter().chain(windows).collect(),
            findings: self.interpreter.analyse(design, &Vec::from_iter(sat), answers)?,
        })
    }
}
