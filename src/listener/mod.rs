//! Listeners: networks, and classical methods. This is the only module that uses burn, and it does
//! not know the language.

mod architecture;
mod batch;
mod cancellation;
#[cfg(feature = "graphics")]
mod card;
mod classical;
mod contrast;
mod device;
mod frozen;
mod fused;
mod gradient;
mod head;
mod import;
mod map;
mod mixture;
mod model;
mod network;
mod optimiser;
mod pass;
mod program;
mod stage;
#[cfg(any(test, feature = "graphics"))]
mod stock;
mod trainer;
mod weights;

pub use architecture::{Architecture, Attention, Layer, Size};
pub use batch::Batch;
pub use cancellation::Cancellation;
pub use classical::{ALGORITHMS, Classical, Covariances, Microphones};
pub use device::Device;
pub use frozen::Frozen;
pub use head::{Output, Teacher, Truth};
pub use map::{Chart, Map, Meaning, Source};
pub use model::{Method, Model};
pub use network::Network;
pub use program::Program;
pub use stage::{Role, Slot};
pub use trainer::{Learning, Schedule, Trainer};
pub use weights::{Label, Provenance, Recipe};
