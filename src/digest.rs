//! Content hashes, which name recipes, files and cache entries.

use std::fmt;

use serde::{Serialize, Serializer};

/// The first 128 bits of a BLAKE3 hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest([u8; 16]);

/// The digest, taken at build time, of the sources that turn a recipe into numbers.
pub const NUMERIC_SOURCES: &str = env!("LOCX_NUMERIC_SOURCES");

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let hash = blake3::hash(bytes);
        Self(std::array::from_fn(|i| hash.as_bytes()[i]))
    }

    /// Hashes the JSON form of `value`, which is the same on every platform.
    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(&serde_json::to_vec(value).expect("recipes have a JSON form"))
    }

    pub fn bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
