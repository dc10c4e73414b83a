//! What is kept between runs: listeners' maps, checkpoints and trained weights.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::files::{sweep_drafts, write_atomically};
use crate::plan::Listener;

/// The variable that sets the most megabytes of maps, and its default.
const LIMIT: (&str, u64) = ("LOCX_CACHE_MB", 2000);

#[derive(Debug, Clone)]
pub struct Cache {
    folder: PathBuf,
    /// The most bytes of maps. Weights and checkpoints are never removed.
    pub limit: u64,
    /// Bytes of maps that this process has added.
    added: Arc<AtomicU64>,
}

/// One of the cache's folders.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shelf {
    Maps,
    Checkpoints,
    Weights,
}

impl Cache {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), limit: LIMIT.1 * 1_000_000, added: Arc::default() }
    }

    /// In `LOCX_CACHE`, or else the user's cache folder.
    pub fn usual() -> Self {
        let chosen = std::env::var_os("LOCX_CACHE").filter(|folder| !folder.is_empty());
        Self::at(chosen.map_or_else(|| dirs::cache_dir().unwrap_or_default().join("locx"), PathBuf::from))
    }

    /// With the limit that the environment sets, if it sets one.
    pub fn limited(self) -> Result<Self> {
        let Some(given) = std::env::var_os(LIMIT.0).filter(|given| !given.is_empty()) else {
            return Ok(self);
        };
        let megabytes = given.to_string_lossy().trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
        let wrong = || {
            Error::new(format!("{} must be a number of megabytes, and it is `{}`", LIMIT.0, given.display()))
        };
        Ok(Self { limit: (1e6 * megabytes.ok_or_else(wrong)?) as u64, ..self })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn shelf(&self, shelf: Shelf) -> PathBuf {
        self.folder.join(match shelf {
            Shelf::Maps => "maps",
            Shelf::Checkpoints => "checkpoints",
            Shelf::Weights => "listeners",
        })
    }

    fn maps_path(&self, key: Digest) -> PathBuf {
        self.shelf(Shelf::Maps).join(key.to_string())
    }

    pub fn has_maps(&self, key: Digest) -> bool {
        self.maps_path(key).exists()
    }

    /// An entry is a checksum of its key and its numbers, then the numbers. A damaged one counts as absent.
    pub fn maps(&self, key: Digest) -> Option<Vec<f32>> {
        let bytes = std::fs::read(self.maps_path(key)).ok()?;
        let (_, numbers) =
            bytes.split_first_chunk().filter(|(sum, numbers)| *sum == checksum(key, numbers).bytes())?;
        // Those that were used last are the last to go.
        let _ = File::options()
            .append(true)
            .open(self.maps_path(key))
            .and_then(|file| file.set_modified(SystemTime::now()));
        Some(numbers.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number)).collect())
    }

    /// Maps can be computed again, so a cache that is full or cannot be written costs only time.
    pub fn keep_maps(&self, key: Digest, maps: &[f32]) {
        let numbers: Vec<u8> = maps.iter().flat_map(|number| number.to_le_bytes()).collect();
        if self.added.fetch_add(numbers.len() as u64, Ordering::Relaxed) < self.limit {
            let entry = [checksum(key, &numbers).bytes(), &numbers[..]].concat();
            let _ = write_atomically(&self.maps_path(key), |file| file.write_all(&entry));
        }
    }

    /// The files that locx keeps on a shelf, with their sizes, from the one used longest ago.
    pub fn entries(&self, shelf: Shelf) -> Vec<(PathBuf, u64)> {
        let entry = |entry: std::fs::DirEntry| {
            let is_ours = entry.file_name().as_encoded_bytes().get(..32)?.iter().all(u8::is_ascii_hexdigit);
            let metadata = entry.metadata().ok().filter(|_| is_ours)?;
            Some((metadata.modified().ok()?, entry.path(), metadata.len()))
        };
        let mut entries: Vec<_> =
            std::fs::read_dir(self.shelf(shelf)).into_iter().flatten().flatten().filter_map(entry).collect();
        entries.sort();
        entries.into_iter().map(|(_, path, size)| (path, size)).collect()
    }

    /// Removes the maps that were used longest ago, until at most `limit` bytes are left.
    pub fn shrink_to(&self, limit: u64) {
        let mut total = 0;
        for (path, size) in self.entries(Shelf::Maps).into_iter().rev() {
            total += size;
            if total > limit {
                // Another run may have removed it first.
                let _ = std::fs::remove_file(path);
            }
        }
        [Shelf::Maps, Shelf::Checkpoints, Shelf::Weights]
            .into_iter()
            .for_each(|shelf| sweep_drafts(&self.shelf(shelf)));
    }

    /// Brings the cache back within its limit, if it may have grown.
    pub fn tidy(&self, has_grown: bool) {
        if self.added.swap(0, Ordering::Relaxed) > 0 || has_grown {
            self.shrink_to(self.limit);
        }
    }

    /// For a copy of a built-in module, which an editor can open.
    pub fn module_path(&self, name: &str) -> PathBuf {
        self.folder.join("modules").join(format!("{name}.loc"))
    }

    pub fn weights_path(&self, listener: &Listener, member: usize) -> PathBuf {
        self.member_path(Shelf::Weights, listener, member)
    }

    pub fn checkpoint_path(&self, listener: &Listener, member: usize) -> PathBuf {
        self.member_path(Shelf::Checkpoints, listener, member)
    }

    fn member_path(&self, shelf: Shelf, listener: &Listener, member: usize) -> PathBuf {
        self.shelf(shelf).join(format!("{}-{member}.safetensors", listener.member_digest(member)))
    }
}

fn checksum(key: Digest, numbers: &[u8]) -> Digest {
    Digest::of(&(key, Digest::of_bytes(numbers)))
}
