//! What is kept between runs: listeners' maps, checkpoints and trained weights.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::plan::Listener;

#[derive(Debug, Clone)]
pub struct Cache {
    folder: PathBuf,
}

/// Writes a file so that a reader, or a run after a crash, finds the old one or the whole new one.
pub fn write_atomically(path: &Path, fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Made as any file is, since a temporary one would be readable by its owner alone.
        let draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft))?;
        let mut writer = BufWriter::new(draft);
        fill(&mut writer)?;
        writer.into_inner()?.persist(path)?;
        Ok(())
    };
    write().map_err(Error::at("write", path))
}

impl Cache {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// In `LOCX_CACHE`, or else the user's cache folder.
    pub fn usual() -> Self {
        let chosen = std::env::var_os("LOCX_CACHE").filter(|folder| !folder.is_empty());
        Self::at(chosen.map_or_else(|| dirs::cache_dir().unwrap_or_default().join("locx"), PathBuf::from))
    }

    fn maps_path(&self, key: Digest) -> PathBuf {
        self.folder.join("maps").join(key.to_string())
    }

    pub fn has_maps(&self, key: Digest) -> bool {
        self.maps_path(key).exists()
    }

    /// An entry is the digest of its numbers, then the numbers. A damaged one counts as absent.
    pub fn maps(&self, key: Digest) -> Option<Vec<f32>> {
        let bytes = std::fs::read(self.maps_path(key)).ok()?;
        let (digest, numbers) = bytes.split_first_chunk()?;
        (Digest::of_bytes(numbers).bytes() == digest)
            .then(|| numbers.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number)).collect())
    }

    pub fn keep_maps(&self, key: Digest, maps: &[f32]) {
        let numbers: Vec<u8> = maps.iter().flat_map(|number| number.to_le_bytes()).collect();
        // Maps can be computed again, so a cache that cannot be written costs only time.
        let _ = write_atomically(&self.maps_path(key), |file| {
            file.write_all(&[Digest::of_bytes(&numbers).bytes(), &numbers[..]].concat())
        });
    }

    /// For a copy of a built-in module, which an editor can open.
    pub fn module_path(&self, name: &str) -> PathBuf {
        self.folder.join("modules").join(format!("{name}.loc"))
    }

    pub fn weights_folder(&self) -> PathBuf {
        self.folder.join("listeners")
    }

    pub fn weights_path(&self, listener: &Listener, member: usize) -> PathBuf {
        self.weights_folder().join(format!("{}-{member}.safetensors", listener.member_digest(member)))
    }

    pub fn checkpoint_path(&self, listener: &Listener, member: usize) -> PathBuf {
        self.folder
            .join("checkpoints")
            .join(format!("{}-{member}.safetensors", listener.member_digest(member)))
    }
}
