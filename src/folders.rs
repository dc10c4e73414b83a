//! Finding files in a folder.

use std::path::PathBuf;

use walkdir::{DirEntry, WalkDir};

/// The files that have one of these extensions in any case, in order of name. Hidden ones are left out.
pub fn files_in(folder: WalkDir, extensions: &[&str]) -> Result<Vec<PathBuf>, walkdir::Error> {
    let visible =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = folder.sort_by_file_name().into_iter().filter_entry(visible);
    let mut files = entries.map(|entry| entry.map(DirEntry::into_path)).collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| {
        file.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
    });
    Ok(files)
}
