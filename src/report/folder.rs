//! An output folder, in which locx replaces only what it wrote itself.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Result, ensure};
use crate::files::write_atomically;

/// Lists the files that locx has written in a folder, one to a line.
const LEDGER: &str = ".locx-files";

pub struct Folder(PathBuf);

impl Folder {
    /// Reserves these names, unless someone else's file has one of them.
    pub fn claim(path: &Path, names: &[String]) -> Result<Self> {
        let ledger = std::fs::read_to_string(path.join(LEDGER)).unwrap_or_default();
        let mut ours: BTreeSet<&str> = ledger.lines().collect();
        for name in names {
            let file = path.join(name);
            ensure!(
                !ours.insert(name) || file.symlink_metadata().is_err(),
                "{} is there already, and locx did not write it",
                file.display(),
                hint = "move it, or choose another folder with `--out`"
            );
        }
        let folder = Self(path.into());
        crate::files::sweep_drafts(path);
        folder.stream(LEDGER, |file| ours.iter().try_for_each(|name| writeln!(file, "{name}")))?;
        Ok(folder)
    }

    pub fn stream(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        write_atomically(&self.0.join(name), fill)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.stream(name, |file| file.write_all(contents.as_ref()))
    }
}
