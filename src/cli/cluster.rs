//! `--executor slurm`: writes a study's tasks down, and carries one out on a node.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::arguments::Processor;
use super::script::Opened;
use super::{Refusal, Reply, Setup};
use crate::digest::NUMERIC_SOURCES;
use crate::error::{Error, Result, ensure};
use crate::exec::{Cache, Slurm};
use crate::files::{read, write_atomically};
use crate::report::manifest::Manifest;
use crate::study::{Executor, Study, Task};

const JOB: &str = "job.json";

#[derive(Serialize, Deserialize)]
struct Job {
    manifest: Manifest,
    /// Where relative paths start.
    folder: PathBuf,
    cache: PathBuf,
    processor: Processor,
    tasks: Vec<Task>,
}

#[derive(Debug)]
pub struct Cluster {
    pub slurm: Slurm,
    /// What the nodes compute on.
    pub processor: Processor,
}

impl Executor for Cluster {
    fn carry_out(&self, study: &Study, tasks: &[Task]) -> Result<()> {
        let here = Path::new(".");
        let cache = std::path::absolute(study.options.cache.folder()).map_err(Error::at("find", here))?;
        let jobs = cache.join("jobs");
        let folder = std::fs::create_dir_all(&jobs)
            .and_then(|()| tempfile::Builder::new().prefix("job-").tempdir_in(&jobs));
        let folder = folder.map_err(Error::at("write", &jobs))?.keep();
        let job = Job {
            manifest: Manifest::of(study, &[]),
            folder: std::env::current_dir().map_err(Error::at("find", here))?,
            cache,
            processor: self.processor,
            tasks: tasks.into(),
        };
        write_atomically(&folder.join(JOB), |file| Ok(serde_json::to_writer(file, &job)?))?;
        let locx = std::env::current_exe().map_err(Error::at("find", Path::new("locx")))?;
        self.slurm.run(&folder, &[locx.into(), "work".into(), folder.clone().into()], tasks.len())?;
        // Its logs stay only if it failed.
        let _ = std::fs::remove_dir_all(folder);
        Ok(())
    }
}

pub fn work(folder: &Path, task: usize) -> Result<Reply, Refusal> {
    let path = folder.join(JOB);
    let job: Job = serde_json::from_slice(&read(&path)?).map_err(Error::at("read", &path))?;
    ensure!(
        job.manifest.numeric_sources == NUMERIC_SOURCES,
        "this node has another build of locx than the one that sent the job"
    );
    ensure!(task < job.tasks.len(), "the job has no task {task}");
    std::env::set_current_dir(&job.folder).map_err(Error::at("enter", &job.folder))?;
    let setup =
        Setup { device: job.processor.device()?, cache: Cache::at(job.cache).limited()?, executor: None };
    Opened::repeating(job.manifest, &setup)?.study(|study| study.perform(&job.tasks[task]))?;
    Slurm::finish(folder, task)?;
    Ok(Reply::done(String::new(), json!(null)))
}
