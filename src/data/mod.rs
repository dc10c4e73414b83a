//! Public data sets: where they come from, and how they are installed. Only `locx data` comes here,
//! so nothing that a script does can reach the network.

mod catalogue;
mod fetch;
mod install;
mod unpack;

pub use catalogue::{CATALOGUE, DataSet};
pub use install::{Installed, install};
