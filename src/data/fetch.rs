//! Downloads that carry on from where they stopped.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::exec::Progress;

/// Tries in a row that bring nothing new.
const ATTEMPTS: usize = 3;
const PATIENCE: Duration = Duration::from_secs(30);

/// A connection that has lasted this long is made again, in case it has stalled.
const LONGEST_CONNECTION: Duration = Duration::from_secs(600);

type Failure = Box<dyn std::error::Error>;

/// `path` exists only once the download is whole.
pub(super) fn fetch(address: &str, path: &Path, progress: Progress) -> Result<()> {
    let part = path.with_added_extension("part");
    let size = || part.metadata().map_or(0, |own| own.len());
    let (mut failures, mut furthest) = (0, size());
    while !path.exists() {
        let Err(cause) =
            resume(address, &part, size(), progress).and_then(|()| Ok(std::fs::rename(&part, path)?))
        else {
            break;
        };
        failures = if size() > furthest { 0 } else { failures + 1 };
        furthest = furthest.max(size());
        if failures == ATTEMPTS {
            return Err(Error::new(format!("cannot download {address}: {cause}")).hint(
                "the same command carries on from here; or download it yourself, and give it with `--from`",
            ));
        }
    }
    Ok(())
}

fn resume(address: &str, part: &Path, have: u64, progress: Progress) -> Result<(), Failure> {
    // The server sends the rest only if its file is still the one that was begun.
    let stamp = part.with_added_extension("version");
    let mut request = ureq::get(address);
    if let Some(version) = std::fs::read_to_string(&stamp).ok().filter(|_| have > 0) {
        request = request.header("Range", format!("bytes={have}-"));
        request = if version.is_empty() { request } else { request.header("If-Range", version) };
    }
    let settings =
        request.config().timeout_connect(Some(PATIENCE)).timeout_recv_body(Some(LONGEST_CONNECTION));
    let response = settings.build().call().inspect_err(|cause| {
        if matches!(cause, ureq::Error::StatusCode(416)) {
            let _ = std::fs::remove_file(&stamp);
        }
    })?;
    let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
    let is_rest = response.status() == 206;
    if is_rest && !header("Content-Range").is_some_and(|range| range.starts_with(&format!("bytes {have}-"))) {
        std::fs::remove_file(&stamp)?;
        return Err("the server sent another part of the file than was asked for".into());
    }
    let mut file = if is_rest { File::options().append(true).open(part) } else { File::create(part) }?;
    if is_rest {
        progress.say(format!("resuming after {have} bytes"));
    } else {
        let tag = header("ETag").filter(|tag| !tag.starts_with("W/"));
        std::fs::write(&stamp, tag.or(header("Last-Modified")).unwrap_or_default())?;
    }
    let start = if is_rest { have } else { 0 };
    let bar = progress.bytes("downloading", start, response.body().content_length().map(|rest| start + rest));
    std::io::copy(&mut bar.wrap_read(response.into_body().into_reader()), &mut file)?;
    Ok(())
}
