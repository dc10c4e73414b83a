//! Keyed randomness: a draw depends on its name, never on the draws made before it.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Serialize;

/// The name of one random draw.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Key(u64);

pub type Generator = Xoshiro256PlusPlus;

impl Key {
    pub const fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The key of the part of this draw that is called `name`.
    pub fn child(self, name: impl AsRef<[u8]>) -> Self {
        let hash = blake3::Hasher::new().update(&self.0.to_le_bytes()).update(name.as_ref()).finalize();
        Self(u64::from_le_bytes(std::array::from_fn(|i| hash.as_bytes()[i])))
    }

    /// The key of one of several like parts.
    pub fn nth(self, index: usize) -> Self {
        self.join(Self(index as u64))
    }

    pub fn join(self, other: Self) -> Self {
        self.child(other.0.to_le_bytes())
    }

    pub fn generator(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }
}
