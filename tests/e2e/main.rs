//! The real command against real browsers, real adb and real Appium. It is one binary, since that links faster than many.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod android;
mod apps;
mod bad_input;
mod baselines;
mod captures;
mod cases;
mod conformance;
mod explore;
#[cfg(target_os = "linux")]
mod faults;
mod flows;
mod imports;
mod ios;
mod lifecycle;
mod machine;
mod outputs;
mod pipeline;
mod scale;
mod secrets;
mod stories;
mod support;
mod team;
mod verdicts;
