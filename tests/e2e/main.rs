//! The real command against real browsers. It is one binary, since that links faster than many.
#![allow(clippy::unwrap_used)]

mod cases;
mod support;
