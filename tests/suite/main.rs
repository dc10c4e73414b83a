//! The integration tests, in one binary so that it is linked once.

mod reference;
mod rooms;
mod support;
