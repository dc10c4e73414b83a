//! What a Rust program needs to run scripts and listeners.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::acoustics::Direction;
use crate::analysis::{Claim, Score};
use crate::error::{Error, Result, ensure};
use crate::exec::{Cache, Panel};
use crate::lang::{Program, Request, USUAL_LISTENER};
use crate::listener::Map;
use crate::report::{self, manifest::Manifest};
use crate::signal::{Audio, Frame, file};
use crate::study::{Options, Outcome, Study, bundled};
use crate::syntax::Diagnostic;

/// A script, with the choices that the command line would give it.
#[derive(Debug, Clone)]
pub struct Script {
    request: Request,
    options: Options,
}

/// What a run found.
pub struct Results {
    outcomes: Vec<Outcome>,
    manifest: Manifest,
}

/// One row of a table, averaged over members.
#[derive(Debug, Clone)]
pub struct Row {
    /// The level of each key as a script would write it, such as `5 ms`.
    pub levels: BTreeMap<String, String>,
    /// In seconds, hertz, degrees, metres, octaves or decibels.
    pub mean: f64,
    /// The standard error, if there is one.
    pub error: Option<f64>,
}

impl Script {
    fn of(request: Request) -> Self {
        Self { request, options: Options { exhibits: true, ..Options::default() } }
    }

    /// Reads a `.loc` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Request::file(path.as_ref()).map(bundled::completed).map(Self::of)
    }

    /// One of the scripts that come with locx, such as `precedence`.
    pub fn bundled(name: &str) -> Result<Self> {
        bundled::request(name.as_ref())
            .map(Self::of)
            .ok_or_else(|| Error::new(format!("there is no bundled script {name}")))
    }

    /// A script that is not in a file. Its relative paths start from the current folder.
    pub fn new(text: &str) -> Self {
        Self::of(bundled::completed(Request::text("script.loc", text)))
    }

    /// Gives a `param` a value, written as in a script.
    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.request.settings.push(format!("{name}={value}"));
        self
    }

    /// Sets the seed of the trials.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// Has this listener take the place of the first.
    pub fn listener(mut self, name: &str) -> Self {
        self.options.listener = Some(name.into());
        self
    }

    /// Keeps maps and weights in this folder, and not in the usual cache.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.cache = Cache::at(folder);
        self
    }

    /// The error has a line for each mistake, with its place.
    fn study<T>(&self, work: impl FnOnce(&Study) -> Result<T, Diagnostic>) -> Result<T> {
        let program = Program::load(&self.request);
        let options = Options { cache: self.options.cache.clone().limited()?, ..self.options.clone() };
        let outcome = Study::new(&program, options).and_then(|study| {
            let outcome = work(&study);
            study.options.cache.tidy(false);
            outcome.map_err(|mistake| vec![mistake])
        });
        let line = |mistake: &Diagnostic| match mistake.location(&program.sources) {
            Some((source, line, column)) => format!("{}:{line}:{column}: {}", source.name, mistake.error),
            None => mistake.error.to_string(),
        };
        outcome.map_err(|mistakes| Error {
            message: mistakes.iter().map(line).collect::<Vec<_>>().join("\n"),
            hint: mistakes[0].error.hint.clone(),
        })
    }

    /// Finds its mistakes without running it.
    pub fn check(&self) -> Result<()> {
        self.study(|_| Ok(()))
    }

    /// Trains those of its listeners that have no weights.
    pub fn train(&self) -> Result<()> {
        self.study(|study| study.listeners()?.iter().try_for_each(|cast| study.train(cast, None).map(drop)))
    }

    /// Runs its experiments. A claim that fails is a result, and not an error.
    pub fn run(&self) -> Result<Results> {
        self.study(|study| {
            study.run(false).map(|outcomes| Results { manifest: Manifest::of(study, &outcomes), outcomes })
        })
    }

    /// Where the chosen listener, or else `natural`, hears a recording made at two ears.
    pub fn localize(&self, left: &[f32], right: &[f32], rate: u32) -> Result<Direction> {
        file::admit_rate(rate)?;
        ensure!(left.len() == right.len(), "the ears have {} and {} samples", left.len(), right.len());
        let audio = Audio {
            rate,
            frames: left.iter().zip(right).map(|(left, right)| Frame::new(*left, *right)).collect(),
        };
        ensure!(
            audio.peak() > 0.0 && audio.frames.iter().all(|frame| frame.is_finite()),
            "the recording is silent, or not finite"
        );
        self.study(|study| {
            let listener = study.listener(self.options.listener.as_deref().unwrap_or(USUAL_LISTENER))?;
            let (subject, cast) = study.interpreter.subject(&listener)?;
            cast.iter().try_for_each(|cast| study.need_weights(cast))?;
            let panel = Panel::load(&[subject], &study.options.cache, &study.options.device)?;
            Ok(Map { chart: &panel.members[0].chart, values: &panel.localize(audio)? }.peak(None)?)
        })
    }
}

impl Results {
    /// The rows of one experiment's table, if there is such a table.
    pub fn table(&self, experiment: &str, name: &str) -> Option<Vec<Row>> {
        let outcome = self.outcomes.iter().find(|outcome| outcome.name == experiment)?;
        let table = outcome.findings.tables.iter().find(|table| table.name == name)?;
        let row = |row: &crate::analysis::Row| Row {
            levels: table
                .grid
                .axes
                .iter()
                .zip(&row.levels)
                .map(|(key, level)| (key.name.to_string(), level.to_string()))
                .collect(),
            mean: row.mean,
            error: row.error,
        };
        Some(table.rows.iter().map(row).collect())
    }

    /// Every `expect`, in order.
    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.outcomes.iter().flat_map(|outcome| &outcome.findings.claims)
    }

    /// Every `compare`, with the name of its experiment.
    pub fn scores(&self) -> impl Iterator<Item = (&str, &Score)> {
        self.outcomes
            .iter()
            .flat_map(|outcome| outcome.findings.scores.iter().map(|score| (&*outcome.name, score)))
    }

    /// Writes what `locx run` writes, and returns the files' names.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<Vec<String>> {
        report::write(folder.as_ref(), &self.outcomes, &self.manifest)
    }
}
