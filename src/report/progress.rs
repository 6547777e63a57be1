//! A run as it goes, on stderr: one live line on a terminal, and a plain line a step elsewhere.

use std::cell::RefCell;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal::plain;
use crate::engine::Progress;
use crate::engine::journal::{Header, Status, StepRecord};
use crate::flow::duration;

pub struct StderrProgress {
    live: bool,
    spinner: RefCell<Option<ProgressBar>>,
}

impl StderrProgress {
    pub fn new() -> Self {
        Self {
            live: std::io::stderr().is_terminal() && std::env::var_os("CI").is_none(),
            spinner: RefCell::new(None),
        }
    }

    /// Clears the live line, so that the result can take its place.
    pub fn run_ended(&self) {
        self.spinner.take().inspect(|spinner| spinner.finish_and_clear());
    }

    fn log(&self, line: &str) {
        if !self.live {
            // A closed pipe is no reason to stop testing.
            let _ = writeln!(std::io::stderr(), "{}", plain(line));
        }
    }
}

impl Progress for StderrProgress {
    fn run_started(&self, header: &Header) {
        let name = format!("{} · {}", header.origin.name, header.profile);
        self.log(&format!("running {name}"));
        if self.live {
            let style = ProgressStyle::with_template(
                "{spinner:.cyan} {prefix:.bold} {elapsed:.dim}  {wide_msg}",
            )
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner = ProgressBar::new_spinner()
                .with_style(style)
                .with_prefix(plain(&name))
                .with_message("starting");
            spinner.enable_steady_tick(Duration::from_millis(80));
            self.spinner.replace(Some(spinner));
        }
    }

    fn step_started(&self, label: &str) {
        self.spinner.borrow().iter().for_each(|spinner| spinner.set_message(plain(label)));
    }

    fn step_ended(&self, step: &StepRecord) {
        if step.status != Status::NotRun {
            self.log(&format!(
                "  step {} {}: {} in {}",
                step.index,
                step.label,
                step.status,
                duration::in_words(step.duration_ms)
            ));
        }
    }
}
