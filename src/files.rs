//! Finding, reading and writing files.

use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result, ensure};

/// How the name of a file starts while it is being written.
const DRAFT: &str = ".locx-draft";

/// A draft that is this old was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

pub fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The files that have one of these extensions in any case, in order of name. Hidden ones are left out.
pub fn files_in(folder: WalkDir, extensions: &[&str]) -> Result<Vec<PathBuf>, walkdir::Error> {
    let visible =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = folder.sort_by_file_name().into_iter().filter_entry(visible);
    let mut files = entries.map(|entry| entry.map(DirEntry::into_path)).collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| has_extension(file, extensions));
    Ok(files)
}

/// The bytes of a file that is small enough for locx to read.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path).map_err(Error::at("read", path))?;
    ensure!(metadata.is_file(), "{} is not a file", path.display());
    ensure!(metadata.len() <= 1 << 30, "{} is larger than the limit of 1 GB", path.display());
    std::fs::read(path).map_err(Error::at("read", path))
}

/// UTF-8, or what a byte-order mark says.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!is_malformed, "it is not text in UTF-8", hint = "save it with the UTF-8 encoding");
    Ok(text)
}

/// Writes a file so that a reader, or a run after a crash, finds the old one or the whole new one.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Made as any file is, since a temporary one would be readable by its owner alone.
        let draft = tempfile::Builder::new()
            .prefix(DRAFT)
            .make_in(folder, |draft| std::fs::File::create_new(draft))?;
        let mut writer = BufWriter::new(draft);
        fill(&mut writer)?;
        writer.into_inner()?.persist(path)?;
        Ok(())
    };
    write().map_err(Error::at("write", path))
}

/// Removes what killed runs left half written in a folder.
pub fn sweep_drafts(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(DRAFT) && age().is_some_and(|age| age > ABANDONED)
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
