//! The files that a script reads. Each is read once, and noted for the manifest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::digest::Digest;
use crate::error::Result;
use crate::exec::Renderer;
use crate::lang::value::Value;

#[derive(Default)]
pub struct Inputs {
    files: Mutex<BTreeMap<(PathBuf, String), (Digest, Value)>>,
    /// For the sounds that a script measures.
    pub(super) renderer: Renderer,
}

impl Inputs {
    /// What `read` makes of `path`. `purpose` tells apart different readings of one file.
    pub(super) fn read(
        &self,
        path: &Path,
        purpose: &str,
        read: impl FnOnce() -> Result<(Digest, Value)>,
    ) -> Result<Value> {
        let (mut known, key) =
            (self.files.lock().expect("reading does not panic"), (path.into(), purpose.into()));
        if !known.contains_key(&key) {
            known.insert(key.clone(), read()?);
        }
        Ok(known[&key].1.clone())
    }

    /// The bytes of a file that is not kept, with their digest.
    pub fn bytes(&self, path: &Path) -> Result<(Vec<u8>, Digest)> {
        let bytes = crate::files::read(path)?;
        let digest = Digest::of_bytes(&bytes);
        self.read(path, "bytes", || Ok((digest, Value::None)))?;
        Ok((bytes, digest))
    }

    /// Each file or folder that was read, with the digest of its contents.
    pub fn digests(&self) -> BTreeMap<String, String> {
        self.files
            .lock()
            .expect("reading does not panic")
            .iter()
            .map(|((path, _), (digest, _))| (path.display().to_string(), digest.to_string()))
            .collect()
    }
}
