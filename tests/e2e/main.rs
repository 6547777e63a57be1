//! The real command against real browsers. It is one binary, since that links faster than many.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod apps;
mod bad_input;
mod baselines;
mod cases;
mod conformance;
mod flows;
mod machine;
mod outputs;
mod secrets;
mod support;
