//! From a place in a room to the pressure at two ears. Nothing here knows the language.

mod direction;
mod ears;
mod echoes;
mod head_response;
mod images;
mod measured;
mod microphones;
mod neighbours;
mod response;
mod room;
mod sofa;
mod sum;
mod table;

pub use direction::{Direction, Place, fold, wrap};
pub use ears::Ears;
pub use echoes::Echo;
pub use measured::MeasuredRoom;
pub use response::Placement;
pub use room::{BANDS, Material, Room, Shoebox};

/// In m/s, as in the simulator of Shinn-Cunningham, Desloge & Kopco (2001).
pub const SPEED_OF_SOUND: f64 = 344.5;

/// The distance in metres at which KEMAR was measured. A source there has its stated level.
pub const REFERENCE_DISTANCE: f64 = 1.4;

/// Nearer than this many metres, far-field head responses no longer hold.
pub const NEAREST_SOURCE: f64 = 1.0;
