//! locx is a language and interpreter for spatial-hearing experiments.
//!
//! Data flows one way: [`syntax`], [`lang`], [`plan`], [`exec`], [`analysis`], [`report`].
//! [`study`] takes a script through them, and docs/architecture.md has the map.

pub mod acoustics;
pub mod analysis;
pub mod builtins;
pub mod cli;
mod compute;
pub mod digest;
pub mod ear;
mod editor;
pub mod error;
pub mod exec;
mod folders;
pub mod key;
pub mod lang;
pub mod listener;
pub mod manual;
pub mod people;
pub mod plan;
pub mod quantity;
pub mod report;
mod sheet;
pub mod signal;
pub mod study;
pub mod syntax;
pub mod texture;
