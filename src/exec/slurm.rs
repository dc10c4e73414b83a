//! Runs numbered tasks as Slurm job arrays. Slurm does all the scheduling.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Progress;
use crate::error::{Error, Result, ensure};
use crate::files::write_atomically;

const ATTEMPTS: usize = 3;

/// Slurm's usual limit on an array's indices.
const LONGEST_ARRAY: usize = 1000;

/// It holds nothing of the user's: the command and the first task's number come as arguments.
const SCRIPT: &str = "#!/bin/sh\nfirst=$1\nshift\nexec \"$@\" \"$((first + SLURM_ARRAY_TASK_ID))\"\n";

#[derive(Debug, Clone)]
pub struct Slurm {
    /// More options for `sbatch`.
    pub options: Vec<String>,
    pub progress: Progress,
}

fn mark(folder: &Path, task: usize) -> PathBuf {
    folder.join(format!("{task}.done"))
}

impl Slurm {
    /// What a task does last.
    pub fn finish(folder: &Path, task: usize) -> Result<()> {
        write_atomically(&mark(folder, task), |_| Ok(()))
    }

    /// Runs `command` with the number of each of `count` tasks, and again for those that did not finish.
    /// `folder` takes their marks and logs, and every node must see it.
    pub fn run(&self, folder: &Path, command: &[OsString], count: usize) -> Result<()> {
        write_atomically(&folder.join("task.sh"), |file| file.write_all(SCRIPT.as_bytes()))?;
        let mut left: Vec<_> = (0..count).collect();
        for attempt in 1..=ATTEMPTS {
            let again = if attempt > 1 { " again" } else { "" };
            self.progress.say(format!(
                "Sending {} of {count} tasks to Slurm{again}; their logs are in {}.",
                left.len(),
                folder.display()
            ));
            for tasks in left.chunk_by(|a, b| a / LONGEST_ARRAY == b / LONGEST_ARRAY) {
                self.submit(folder, command, tasks)?;
            }
            left.retain(|&task| !mark(folder, task).exists());
            if left.is_empty() {
                return Ok(());
            }
        }
        let log = folder.join(format!("{}-{}.log", left[0] / LONGEST_ARRAY, left[0] % LONGEST_ARRAY));
        let text = std::fs::read_to_string(&log).unwrap_or_default();
        let lines: Vec<_> = text.trim().lines().collect();
        let ending = lines[lines.len().saturating_sub(12)..].join("\n");
        Err(Error::new(format!(
            "{} of {count} tasks failed {ATTEMPTS} times. {} ends:\n{ending}",
            left.len(),
            log.display()
        ))
        .hint("what has finished is in the cache, so the same command carries on from here"))
    }

    fn submit(&self, folder: &Path, command: &[OsString], tasks: &[usize]) -> Result<()> {
        let (array, indices) =
            (tasks[0] / LONGEST_ARRAY, tasks.iter().map(|task| (task % LONGEST_ARRAY).to_string()));
        let mut sbatch = Command::new("sbatch");
        sbatch.current_dir(folder).args(["--job-name=locx", "--open-mode=append"]).args(&self.options);
        sbatch
            .arg(format!("--array={}", indices.collect::<Vec<_>>().join(",")))
            .arg(format!("--output={array}-%a.log"));
        sbatch.args(["--wait", "task.sh", &(array * LONGEST_ARRAY).to_string()]).args(command);
        let output = sbatch.stdin(Stdio::null()).output().map_err(|cause| {
            Error::new(format!("`sbatch` could not be started: {cause}"))
                .hint("run locx on a node from which jobs can be submitted")
        })?;
        // It names the job once it has been accepted. Its status also tells of tasks that failed.
        ensure!(
            !output.stdout.is_empty() || output.status.success(),
            "Slurm refused the job: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(())
    }
}
