//! `locx run --watch`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Refusal, Reply, conclude};
use crate::error::ensure;
use crate::exec::Progress;

const INTERVAL: Duration = Duration::from_millis(150);

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Runs again whenever a file changes. `run` adds the files that it reads, beside the script, to a list.
pub fn watch(
    script: &Path,
    json: bool,
    run: impl Fn(&mut Vec<PathBuf>) -> Result<Reply, Refusal>,
) -> Result<Reply, Refusal> {
    let mut files = vec![script.into(), script.with_added_extension("loc")];
    ensure!(
        files.iter().any(|file| file.is_file()),
        "there is no file {} to watch",
        script.display(),
        hint = "copy a bundled script with `locx new mine --template NAME`"
    );
    loop {
        // Taken before the run, so that a change during it is not missed.
        let mut stamps: BTreeMap<_, _> = files.drain(..).map(|file| (file.clone(), stamp(&file))).collect();
        _ = conclude(run(&mut files), json);
        files.drain(..).for_each(|file| _ = stamps.entry(file).or_insert_with_key(|file| stamp(file)));
        Progress::Shown.say("\nWatching for changes; Ctrl-C stops.\n");
        while stamps.iter().all(|(file, then)| stamp(file) == *then) {
            std::thread::sleep(INTERVAL);
        }
        // An editor may save in several steps.
        std::thread::sleep(INTERVAL);
        files.extend(stamps.into_keys());
    }
}
