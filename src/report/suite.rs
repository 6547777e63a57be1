//! The runs of one command, taken together.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::language::Messages;
use super::{RunResult, Share, Tone, counted};
use crate::engine::journal::Outcome;

#[derive(Default)]
pub struct Suite {
    pub runs: Vec<RunResult>,
    /// Why runs are missing. With any, the suite has not passed.
    pub gaps: Vec<String>,
    pub shard: Option<Share>,
    /// Where it was begun, if it was.
    pub folder: Option<PathBuf>,
}

/// How the rounds of `--repeat` went for one flow and profile.
pub(super) struct Steadiness<'a> {
    pub first: &'a RunResult,
    pub runs: usize,
    pub passed: usize,
}

impl Steadiness<'_> {
    pub fn is_flaky(&self) -> bool {
        (1..self.runs).contains(&self.passed)
    }

    pub fn subject(&self) -> String {
        let header = &self.first.journal.header;
        format!("{} · {}", header.origin.name, header.profile)
    }

    pub fn in_words(&self) -> String {
        format!("{}: {}", self.subject(), self.verdict())
    }

    pub fn verdict(&self) -> String {
        let verdict = match self.passed {
            _ if self.is_flaky() => format!(
                "flaky, {:.0}% did not",
                100.0 * (self.runs - self.passed) as f64 / self.runs as f64
            ),
            0 => "it never passes".into(),
            _ => "steady".into(),
        };
        format!("{} of {} passed; {verdict}", self.passed, counted(self.runs, "run"))
    }
}

impl Suite {
    pub fn of(runs: Vec<RunResult>) -> Self {
        Self { runs, ..Self::default() }
    }

    pub fn outcome(&self) -> Outcome {
        let gap = (!self.gaps.is_empty()).then_some(Outcome::Blocked);
        self.runs.iter().map(RunResult::outcome).chain(gap).max().unwrap_or(Outcome::Blocked)
    }

    pub(super) fn messages(&self) -> Messages {
        Messages::of_all(self.runs.iter().map(|run| &run.journal))
    }

    pub fn regressed(&self) -> bool {
        self.runs.iter().any(RunResult::regressed)
    }

    pub(super) fn is_flaky(&self) -> bool {
        self.runs.iter().any(RunResult::is_flaky)
            || self.steadiness().iter().any(Steadiness::is_flaky)
    }

    pub(super) fn steadiness(&self) -> Vec<Steadiness<'_>> {
        let mut flows = BTreeMap::new();
        for run in self.runs.iter().filter(|run| run.round.is_some() && !run.was_interrupted()) {
            let header = &run.journal.header;
            let flow = flows
                .entry((&header.origin.flow_key, &header.profile))
                .or_insert(Steadiness { first: run, runs: 0, passed: 0 });
            flow.runs += 1;
            flow.passed += usize::from(run.is_good());
        }
        flows.into_values().collect()
    }

    /// That of its worst run.
    pub(super) fn headline(&self) -> (&'static str, Tone) {
        let worst = self.runs.iter().rev().max_by_key(|run| (run.headline().1, run.outcome()));
        match worst.map(RunResult::headline) {
            Some((text, tone)) if self.gaps.is_empty() || tone == Tone::Bad => (text, tone),
            _ => ("BLOCKED", Tone::Warning),
        }
    }

    /// A title, its tone, and a line for each gap and each run that is no good news.
    pub fn in_brief(&self) -> (String, Tone, Vec<String>) {
        let ((headline, tone), t) = (self.headline(), self.messages());
        let gaps = self.gaps.iter().map(|gap| format!("{} · {gap}", t.say("BLOCKED")));
        let mut troubled =
            Vec::from_iter(self.runs.iter().filter(|run| run.headline().1 != Tone::Good));
        troubled.sort_by_key(|run| std::cmp::Reverse(run.headline().1));
        let line = |run: &&RunResult| {
            let parts = [t.say(run.headline().0), run.title(), run.troubles()];
            parts.join(" · ").trim_end_matches([' ', '·']).to_owned()
        };
        let title = format!("qa-agent · {} · {}", t.say(headline), t.say(self.tally()));
        (title, tone, gaps.chain(troubled.iter().map(line)).collect())
    }

    /// Such as `3 runs: 2 passed · 1 flaky`.
    pub(super) fn tally(&self) -> String {
        let kind = |run: &RunResult| match run.outcome() {
            _ if run.regressed() => "regressed",
            _ if run.is_flaky() => "flaky",
            Outcome::Pass => "passed",
            Outcome::Adapted => "adapted",
            Outcome::Fail => "failed",
            Outcome::Blocked => "blocked",
        };
        let parts = ["passed", "flaky", "adapted", "regressed", "failed", "blocked"]
            .into_iter()
            .filter_map(|word| {
                let count = self.runs.iter().filter(|run| kind(run) == word).count();
                (count > 0).then(|| format!("{count} {word}"))
            });
        let parts: Vec<String> =
            parts.chain((!self.gaps.is_empty()).then(|| "incomplete".into())).collect();
        let shard =
            self.shard.as_ref().map(|shard| format!("shard {}/{} · ", shard.index, shard.count));
        format!(
            "{}{}: {}",
            shard.unwrap_or_default(),
            counted(self.runs.len(), "run"),
            parts.join(" · ")
        )
    }
}
