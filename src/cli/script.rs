//! Finds the script that a command names, and opens it as a study.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::arguments::Choices;
use super::{Refusal, Setup};
use crate::error::{Error, ensure};
use crate::exec::Progress;
use crate::files::files_in;
use crate::lang::{Program, Request};
use crate::listener;
use crate::plan::Subject;
use crate::report::manifest::Manifest;
use crate::study::{Options, Study, bundled};
use crate::syntax::Diagnostic;

pub struct Opened {
    pub request: Request,
    pub options: Options,
    pub bundled: bool,
    /// The manifest whose run this repeats.
    pub repeats: Option<Manifest>,
}

impl Opened {
    /// No script at all, for the listeners of the standard library.
    pub fn blank(choices: &Choices, setup: &Setup) -> Result<Self, Refusal> {
        Self::of(Request::text("", ""), choices, setup)
    }

    fn of(request: Request, choices: &Choices, setup: &Setup) -> Result<Self, Refusal> {
        let programs = choices
            .programs
            .iter()
            .map(|command| listener::Program::start(command))
            .collect::<Result<Vec<_>, _>>()?;
        ensure!(
            programs.is_empty() || setup.executor.is_none(),
            "another program listens on this computer, and not through Slurm"
        );
        let name = programs.first().map(|first| first.name().to_string());
        let options = Options {
            seed: choices.seed.unwrap_or(0),
            listener: choices.listener.clone(),
            program: name.map(|name| {
                Subject::Model(name, programs.into_iter().map(|own| Arc::new(own) as _).collect())
            }),
            cache: setup.cache.clone(),
            device: setup.device.clone(),
            executor: setup.executor.clone(),
            progress: Progress::Shown,
            ..Options::default()
        };
        Ok(Self {
            request: Request { settings: choices.settings.clone(), ..request },
            options,
            bundled: false,
            repeats: None,
        })
    }

    pub fn repeating(manifest: Manifest, setup: &Setup) -> Result<Self, Refusal> {
        Self::from_manifest(manifest, Vec::new(), setup)
    }

    fn from_manifest(manifest: Manifest, programs: Vec<String>, setup: &Setup) -> Result<Self, Refusal> {
        ensure!(
            programs.len() == manifest.programs.len(),
            "in the manifest's run, the programs that listened were: {}",
            if manifest.programs.is_empty() { "none".into() } else { manifest.programs.join(", ") },
            hint = "a manifest never starts a program, so give the same ones with `--program`"
        );
        let choices = Choices {
            settings: manifest.settings.clone(),
            listener: manifest.listener.clone(),
            seed: Some(manifest.seed),
            programs,
        };
        let opened = Self::of(manifest.request(), &choices, setup)?;
        Ok(Self { repeats: Some(manifest), ..opened })
    }

    pub fn find(path: &Path, choices: &Choices, setup: &Setup) -> Result<Self, Refusal> {
        if path.extension().is_some_and(|extension| extension == "json") {
            ensure!(
                choices.settings.is_empty() && choices.listener.is_none() && choices.seed.is_none(),
                "a manifest is repeated exactly, so it takes no `--set`, `--listener` or `--seed`"
            );
            return Self::from_manifest(Manifest::read(path)?, choices.programs.clone(), setup);
        }
        let file = [path.into(), path.with_added_extension("loc")]
            .into_iter()
            .find(|file: &PathBuf| file.exists() && !file.is_dir());
        match (file, bundled::request(path)) {
            (Some(file), _) => Self::of(bundled::completed(Request::file(&file)?), choices, setup),
            (None, Some(request)) => {
                Progress::Shown.say(format!(
                    "There is no file {}, so this is the bundled script of that name.",
                    path.display()
                ));
                Ok(Self { bundled: true, ..Self::of(request, choices, setup)? })
            }
            (None, None) => {
                let name = path.with_extension("loc");
                let mistake = Diagnostic::from(Error::new(format!(
                    "{} is neither a script file nor a bundled script",
                    path.display()
                )));
                Err(mistake
                    .suggest(&name.to_string_lossy(), bundled::scripts().map(|script| script.0))
                    .into())
            }
        }
    }

    /// The script's file name, without its folder and extension.
    pub fn stem(&self) -> String {
        Path::new(&self.request.script.name).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub fn results_folder(&self) -> PathBuf {
        Path::new("results").join(self.stem())
    }

    /// Checks the script and hands it to `work`. A refusal carries the sources that it points into.
    pub fn study<T>(&self, work: impl FnOnce(&Study) -> Result<T, Diagnostic>) -> Result<T, Refusal> {
        let program = Program::load(&self.request);
        let outcome = Study::new(&program, self.options.clone())
            .and_then(|study| work(&study).map_err(|mistake| vec![mistake]));
        outcome.map_err(|mistakes| Refusal { mistakes, sources: program.sources })
    }
}

/// These scripts, and those in these folders.
pub fn scripts(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let within = |path: &PathBuf| {
        if path.is_dir() {
            files_in(WalkDir::new(path), &["loc"]).map_err(Error::at("read", path))
        } else {
            Ok(vec![path.clone()])
        }
    };
    Ok(paths.iter().map(within).collect::<Result<Vec<_>, _>>()?.concat())
}
