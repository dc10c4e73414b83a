//! The integration tests, in one binary so that it is linked once.

mod analysis;
mod commands;
mod ear;
mod experiments;
mod language;
mod localize;
mod manual;
mod mistakes;
mod properties;
mod randomness;
mod reference;
mod reports;
mod rooms;
mod sounds;
mod support;
mod training;
mod workshop;
