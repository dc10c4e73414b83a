//! The scripts that come with locx.

use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::lang::Request;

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

pub fn is_lesson(name: &str) -> bool {
    EXAMPLES.contains(name)
}

/// What `locx new` starts from: each template's name and text.
pub fn templates() -> impl Iterator<Item = (&'static str, &'static str)> {
    let files = EXAMPLES.get_dir("templates").into_iter().flat_map(Dir::files);
    files.filter_map(|file| file.path().file_stem()?.to_str().zip(file.contents_utf8()))
}

/// A request that can `use` each bundled script for which its own folder has no file.
pub fn completed(request: Request) -> Request {
    let wanted = scripts().filter(|(file, _)| !request.script.folder.join(file).exists());
    let modules = wanted.map(|(file, text)| (file.trim_end_matches(".loc").into(), text.into())).collect();
    Request { modules, ..request }
}

/// The script of this name as a request. Its modules are bundled too, whatever files there are.
pub fn request(name: &Path) -> Option<Request> {
    let modules = scripts().map(|(file, text)| (file.trim_end_matches(".loc").into(), text.into())).collect();
    script(name).map(|(name, text)| Request { modules, ..Request::text(name, text) })
}

/// The script of this name, with or without its `.loc`.
pub fn script(name: &Path) -> Option<(&'static str, &'static str)> {
    scripts().find(|(file, _)| [*file, file.trim_end_matches(".loc")].contains(&&*name.to_string_lossy()))
}

/// A bundled file, such as a snapshot, by its path from the scripts' folder.
pub fn file(path: &Path) -> Option<&'static str> {
    EXPERIMENTS.get_file(path).or_else(|| EXAMPLES.get_file(path))?.contents_utf8()
}
