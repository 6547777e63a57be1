//! Runs UI flows, replays them, and says what regressed against a stored baseline.
//!
//! Data runs one way: flow → engine → journal → regression → report. The stable interfaces are the
//! command line with its JSON output, and [`story::run`]; drivers are written against `qa-agent-core`.

mod admin;
mod cli;
mod demo;
mod desk;
mod engine;
mod explore;
mod flow;
mod http;
mod input_error;
mod lifecycle;
mod mcp;
mod model;
mod picture;
mod pipeline;
mod platforms;
mod profiles;
mod publish;
mod regression;
mod report;
mod schedule;
mod script;
mod services;
mod sites;
mod store;
pub mod story;
mod suite;
mod tui;

pub use cli::run_command_line;
