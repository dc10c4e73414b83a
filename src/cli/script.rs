//! Finds the script that a command names, and opens it as a study.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Refusal;
use super::arguments::Choices;
use crate::error::Error;
use crate::exec::Progress;
use crate::folders::files_in;
use crate::lang::{Program, Request};
use crate::listener::Device;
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
    pub fn text(name: &str, text: &str, choices: &Choices, device: &Device) -> Self {
        Self::of(bundled::completed(Request::text(name, text)), choices, device)
    }

    fn of(request: Request, choices: &Choices, device: &Device) -> Self {
        let options = Options {
            seed: choices.seed.unwrap_or(0),
            listener: choices.listener.clone(),
            device: device.clone(),
            progress: Progress::Shown,
            ..Options::default()
        };
        Self {
            request: Request { settings: choices.settings.clone(), ..request },
            options,
            bundled: false,
            repeats: None,
        }
    }

    pub fn find(path: &Path, choices: &Choices, device: &Device) -> Result<Self, Refusal> {
        let blank = Self::text("", "", choices, device);
        if path.extension().is_some_and(|extension| extension == "json") {
            crate::error::ensure!(
                *choices == Choices::default(),
                "a manifest is repeated exactly, so it takes no `--set`, `--listener` or `--seed`"
            );
            let manifest = Manifest::read(path)?;
            let options =
                Options { seed: manifest.seed, listener: manifest.listener.clone(), ..blank.options };
            return Ok(Self {
                request: manifest.request(),
                options,
                bundled: false,
                repeats: Some(manifest),
            });
        }
        let file = [path.into(), path.with_added_extension("loc")]
            .into_iter()
            .find(|file: &PathBuf| file.exists() && !file.is_dir());
        match (file, bundled::request(path)) {
            (Some(file), _) => Ok(Self::of(bundled::completed(Request::file(&file)?), choices, device)),
            (None, Some(request)) => {
                blank.options.progress.say(format!(
                    "There is no file {}, so this is the bundled script of that name.",
                    path.display()
                ));
                Ok(Self { bundled: true, ..Self::of(request, choices, device) })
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
