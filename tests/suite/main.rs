//! The integration tests, in one binary so that it is linked once.

mod analysis;
#[cfg(feature = "gpu")]
mod card;
mod commands;
mod ear;
mod experiments;
mod figures;
mod heads;
mod language;
mod learning;
mod localize;
mod losses;
mod manual;
mod measurements;
mod mistakes;
mod peers;
mod people;
mod procedures;
mod properties;
mod published;
mod randomness;
mod reference;
mod reports;
mod rooms;
mod shared_weights;
mod sounds;
mod support;
mod textures;
mod training;
mod workshop;
