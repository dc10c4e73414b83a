//! `locx new` and `locx fmt`: the commands that write scripts.

use std::io::Write;
use std::path::Path;

use serde_json::json;

use super::arguments::{Format, New};
use super::script::scripts;
use super::{Refusal, Reply, Status};
use crate::error::{Error, ensure};
use crate::files::write_atomically;
use crate::lang::Request;
use crate::study::bundled;
use crate::syntax::{Diagnostic, format};

pub fn new(New { file, template }: &New) -> Result<Reply, Refusal> {
    let own = bundled::templates().find(|own| own.0 == template);
    let (_, text) = own.or_else(|| bundled::script(Path::new(template))).ok_or_else(|| {
        let names = bundled::templates().map(|own| own.0).collect::<Vec<_>>().join(", ");
        let hint = format!("the templates are {names}, and all that `locx list scripts` shows");
        let known = bundled::templates().chain(bundled::scripts()).map(|own| own.0.trim_end_matches(".loc"));
        Diagnostic::from(Error::new(format!("there is no template called `{template}`")).hint(hint))
            .suggest(template, known)
    })?;
    let has_extension = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("loc"));
    let path = if has_extension { file.clone() } else { file.with_added_extension("loc") };
    ensure!(
        path.symlink_metadata().is_err(),
        "{} is there already",
        path.display(),
        hint = "choose another name"
    );
    let write = || {
        path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
        std::fs::File::create_new(&path)?.write_all(text.as_bytes())
    };
    write().map_err(Error::at("write", &path))?;
    let file = path.to_string_lossy();
    Ok(Reply::done(format!("Wrote {file}. Try `locx run {file}`."), json!({ "file": file })))
}

pub fn fmt(Format { paths, check }: &Format) -> Result<Reply, Refusal> {
    let (mut changed, mut errors) = (Vec::new(), Vec::new());
    for path in scripts(paths)? {
        match tidy(&path, *check) {
            Ok(differs) => changed.extend(differs.then(|| path.display().to_string())),
            Err(refusal) => errors.extend(refusal.show()),
        }
    }
    let line =
        |file: &String| if *check { format!("{file} is not formatted") } else { format!("Formatted {file}") };
    let status = match (errors.is_empty(), *check && !changed.is_empty()) {
        (false, _) => Status::Wrong,
        (true, true) => Status::Failed,
        (true, false) => Status::Done,
    };
    let text = changed.iter().map(line).collect::<Vec<_>>().join("\n");
    Ok(Reply { text, json: json!({ "changed": changed, "errors": errors }), status })
}

/// Whether the file was not in the standard layout.
fn tidy(path: &Path, only_check: bool) -> Result<bool, Refusal> {
    let source = Request::file(path)?.script;
    let tidied =
        format(&source.text).map_err(|mistakes| Refusal { mistakes, sources: vec![source.clone()] })?;
    // A checkout on Windows changes the line ends of every file.
    let tidied = if source.text.contains("\r\n") { tidied.replace('\n', "\r\n") } else { tidied };
    let differs = tidied != source.text;
    if differs && !only_check {
        let target = path.canonicalize().map_err(Error::at("write", path))?;
        let permissions = target.metadata().map_err(Error::at("write", path))?.permissions();
        ensure!(!permissions.readonly(), "{} is read-only", path.display());
        write_atomically(&target, |file| file.write_all(tidied.as_bytes()))?;
        std::fs::set_permissions(&target, permissions).map_err(Error::at("write", path))?;
    }
    Ok(differs)
}
