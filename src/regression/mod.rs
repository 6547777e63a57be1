//! From a journal and a baseline to what changed.

mod align;
pub mod baseline;
mod compare;
mod masks;
pub mod pixels;
pub mod words;

use std::path::PathBuf;

pub use compare::compare;
use serde::Serialize;

use crate::engine::journal::Journal;

/// What a run has to do with its baseline.
pub struct Regression {
    pub verdict: Verdict,
    /// How many steps were executed.
    pub steps: usize,
    pub baseline_steps: Option<usize>,
    pub changes: Vec<Change>,
    /// What was left out of the comparison, and why.
    pub notes: Vec<String>,
    /// Why the check could not be completed, and how to make it possible.
    pub blocked: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Clean,
    Regressed,
    NoBaseline,
    Updated,
}

pub struct Change {
    pub kind: ChangeKind,
    /// The step that it concerns, or for something missing the step that it used to follow.
    pub step: usize,
    /// What changed: a step or a screen.
    pub subject: String,
    /// How it changed.
    pub detail: String,
    /// Pictures in the run's folder: what the baseline shows, and an overlay of the differences.
    pub baseline_picture: Option<PathBuf>,
    pub overlay: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    NewStep,
    MissingStep,
    NowFails,
    Diverged,
    NewScreen,
    MissingScreen,
    ScreenDiff,
}

impl Regression {
    fn of(journal: &Journal, verdict: Verdict) -> Self {
        let steps = journal.steps.iter().filter(|step| step.was_executed()).count();
        Self {
            verdict,
            steps,
            baseline_steps: None,
            changes: Vec::new(),
            notes: Vec::new(),
            blocked: None,
        }
    }

    pub fn updated(journal: &Journal) -> Self {
        let updated = Self::of(journal, Verdict::Updated);
        Self { baseline_steps: Some(updated.steps), ..updated }
    }

    pub fn without_baseline(journal: &Journal) -> Self {
        let advice = format!(
            "this flow has no baseline for {}; store one with `--update-baseline`, or with `{}`",
            journal.header.profile,
            accept_command(journal)
        );
        Self { blocked: Some(advice), ..Self::of(journal, Verdict::NoBaseline) }
    }
}

pub fn accept_command(journal: &Journal) -> String {
    format!("qa-agent baseline accept {}", journal.header.run_id)
}

impl Change {
    fn new(kind: ChangeKind, step: usize, subject: String, detail: String) -> Self {
        Self { kind, step, subject, detail, baseline_picture: None, overlay: None }
    }

    pub fn summary(&self) -> String {
        format!("{}: {}", self.subject, self.detail)
    }
}
