//! Network listeners. This is the only module that uses burn, and it does not know the language.

mod architecture;
mod fused;
mod map;
mod network;
mod optimiser;
mod trainer;
mod weights;

pub use architecture::{Architecture, Layer};
pub use map::Map;
pub use network::{Batch, Network};
pub use trainer::{Schedule, Trainer};
pub use weights::{Label, Provenance, Recipe};
