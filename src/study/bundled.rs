//! The scripts that come with locx.

use std::collections::BTreeMap;
use std::path::Path;

use include_dir::{Dir, include_dir};

static EXPERIMENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/experiments");
static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples");

/// Each script's file name and text.
pub fn scripts() -> impl Iterator<Item = (&'static str, &'static str)> {
    let files = EXPERIMENTS
        .files()
        .chain(EXAMPLES.files())
        .filter(|file| file.path().extension().is_some_and(|extension| extension == "loc"));
    files.filter_map(|file| file.path().to_str().zip(file.contents_utf8()))
}

/// The scripts whose file names are `wanted`, by the names that `use` gives them.
pub fn modules(wanted: impl Fn(&str) -> bool) -> BTreeMap<String, String> {
    scripts()
        .filter(|script| wanted(script.0))
        .map(|(file, text)| (file.trim_end_matches(".loc").into(), text.into()))
        .collect()
}

/// The script of this name, with or without its `.loc`.
pub fn script(name: &Path) -> Option<(&'static str, &'static str)> {
    scripts().find(|(file, _)| [*file, file.trim_end_matches(".loc")].contains(&&*name.to_string_lossy()))
}

/// A bundled file, such as a snapshot, by its path from the scripts' folder.
pub fn file(path: &Path) -> Option<&'static str> {
    EXPERIMENTS.get_file(path).or_else(|| EXAMPLES.get_file(path))?.contents_utf8()
}
