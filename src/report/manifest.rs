//! What a run was made of: enough to repeat it, and to know if it cannot be repeated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::digest::NUMERIC_SOURCES;
use crate::error::{Error, Result, ensure};
use crate::lang::Request;
use crate::plan::Subject;
use crate::study::{Outcome, Participant, Study};

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub version: String,
    /// Of the code that turns recipes into numbers.
    pub numeric_sources: String,
    pub device: String,
    pub seed: u64,
    pub settings: Vec<String>,
    pub listener: Option<String>,
    /// The other programs that listened. A manifest never starts them.
    #[serde(default)]
    pub programs: Vec<String>,
    /// What people were called, and where their responses are.
    #[serde(default)]
    pub responses: Option<(String, PathBuf)>,
    script: Script,
    /// The text of each module that is not in the standard library.
    modules: BTreeMap<String, String>,
    /// The digest of each file and folder that the script read.
    inputs: BTreeMap<String, String>,
    participants: Vec<Participant>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Script {
    name: String,
    folder: PathBuf,
    text: String,
}

impl Manifest {
    pub fn of(study: &Study, outcomes: &[Outcome]) -> Self {
        let program = study.interpreter.program;
        let script = &program.sources[program.main];
        let people = study.options.people.as_ref();
        let modules = program.modules.iter().zip(&program.sources).skip(program.main + 1);
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            numeric_sources: NUMERIC_SOURCES.into(),
            device: study.options.device.name().into(),
            seed: study.options.seed,
            settings: program.given.clone(),
            listener: study.options.listener.clone(),
            programs: if let Some(Subject::Model(_, members)) = &study.options.program {
                members.iter().map(|own| own.describe()).collect()
            } else {
                Vec::new()
            },
            responses: people.map(|people| (people.name.clone(), people.path.clone())),
            script: Script {
                name: script.name.clone(),
                folder: script.folder.to_string_lossy().into_owned().into(),
                text: script.text.clone(),
            },
            modules: modules.map(|(module, source)| (module.name.clone(), source.text.clone())).collect(),
            inputs: study
                .interpreter
                .inputs
                .digests()
                .into_iter()
                .chain(people.into_iter().flat_map(|people| people.files.clone()))
                .collect(),
            participants: outcomes.iter().flat_map(|outcome| outcome.participants.clone()).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(Error::at("read", path))?;
        super::versioned(&text, FORMAT)
            .map_err(|error| error.within(format!("{} is not a manifest that can be run", path.display())))
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest has a JSON form") + "\n"
    }

    pub fn request(&self) -> Request {
        let mut request = Request {
            settings: self.settings.clone(),
            modules: self.modules.clone(),
            ..Request::text(&self.script.name, &self.script.text)
        };
        request.script.folder.clone_from(&self.script.folder);
        request
    }

    /// An error if `again` was made from other files or weights than this.
    pub fn confirm(&self, again: &Self) -> Result<()> {
        for (file, digest) in &self.inputs {
            ensure!(
                again.inputs.get(file) == Some(digest),
                "{file} has changed since the manifest was written, so this \
                 would not be the same run"
            );
        }
        if let Some(file) = again.inputs.keys().find(|file| !self.inputs.contains_key(*file)) {
            return Err(Error::new(format!(
                "{file} is new since the manifest was written, so this would not be the same run"
            )));
        }
        for (then, now) in self.participants.iter().zip(&again.participants) {
            ensure!(
                then.weights == now.weights,
                "member {} of {} has other weights than when the manifest \
                 was written, so this would not be the same run",
                then.member,
                then.listener,
                hint = format!("the manifest was written by locx {}", self.version)
            );
        }
        Ok(())
    }
}
