//! From a journal and its changes to what people and programs read.

mod failure;
pub mod html;
mod journey;
pub mod json;
pub mod junit;
pub mod language;
pub mod markdown;
pub mod progress;
mod stored;
mod suite;
mod summary;
pub mod terminal;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use failure::Class;
use serde::{Deserialize, Serialize};
pub use stored::{RESULT_FILE, SUITE_FILE, Share, StoredSuite};
pub use suite::Suite;
pub use summary::Summary;

use crate::engine::journal::{
    Adaptation, Journal, Outcome, SideEffectRecord, Status, StepRecord, StoryStatus,
};
use crate::flow::masks::LearnedMask;
use crate::regression::baseline::Aspect;
use crate::regression::side_effects::SincePrevious;
use crate::regression::{Change, ChangeKind, Regression, Verdict, accept_command};

pub const REPORT_FILE: &str = "report.html";

/// One run and the verdict on it.
pub struct RunResult {
    pub journal: Journal,
    /// Only where a baseline was checked or stored.
    pub regression: Option<Regression>,
    pub plan: Option<PathBuf>,
    /// The side effects that the project's rules have taken out of the journal.
    pub ignored: Vec<SideEffectRecord>,
    pub since_previous: Option<SincePrevious>,
    /// The learned masks that applied, and the file that holds them.
    pub learned: Option<(Vec<LearnedMask>, PathBuf)>,
    /// The other tries of the same flow, none of which passed.
    pub attempts: Vec<Attempt>,
    /// Which of the runs of `--repeat` it is, from 1.
    pub round: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub run_id: String,
    pub outcome: Outcome,
    pub regressed: bool,
    pub reason: String,
}

impl Attempt {
    fn in_words(&self) -> String {
        format!(
            "{}: {}",
            if self.regressed { "REGRESSED".into() } else { self.outcome.to_string() },
            self.reason
        )
    }
}

impl RunResult {
    pub fn new(journal: Journal) -> Self {
        Self {
            journal,
            regression: None,
            plan: None,
            ignored: Vec::new(),
            since_previous: None,
            learned: None,
            attempts: Vec::new(),
            round: None,
        }
    }

    /// Whether it came to its end, and no check spoke against it.
    pub fn is_good(&self) -> bool {
        self.outcome().is_complete() && !self.regressed()
    }

    /// Whether it is good only since it was tried again.
    pub fn is_flaky(&self) -> bool {
        self.is_good() && !self.attempts.is_empty()
    }

    pub fn as_attempt(&self) -> Attempt {
        Attempt {
            run_id: self.journal.header.run_id.clone(),
            outcome: self.outcome(),
            regressed: self.regressed(),
            reason: self.troubles(),
        }
    }

    /// The reason and every change, in one line.
    pub fn troubles(&self) -> String {
        let changes = self.changes().iter().map(Change::summary);
        self.reason().map(str::to_owned).into_iter().chain(changes).collect::<Vec<_>>().join("; ")
    }

    fn report_of(&self, attempt: &Attempt) -> PathBuf {
        self.journal.folder.with_file_name(&attempt.run_id).join(REPORT_FILE)
    }

    fn adaptations(&self) -> Vec<(&StepRecord, &Adaptation)> {
        self.journal
            .steps
            .iter()
            .filter_map(|step| Some((step, step.adaptation.as_ref()?)))
            .collect()
    }

    /// The command that makes the edits which a replay proposes. One that then failed vouches for none.
    fn apply_command(&self) -> Option<String> {
        (self.journal.outcome() == Outcome::Adapted)
            .then(|| format!("qa-agent apply {}", self.journal.header.run_id))
    }

    /// The command that makes a change, or else the whole run, part of the baseline.
    fn accept_command(&self, change: Option<&Change>) -> Option<String> {
        let steps = change.map(|change| {
            let only = match self.aspect_to_accept(change) {
                None => "",
                Some(Aspect::SideEffects) => " --only side-effects",
                Some(Aspect::Screens) => " --only screens",
            };
            format!(
                " --step {}{only}",
                change.steps().map(|step| step.to_string()).collect::<Vec<_>>().join(",")
            )
        });
        (self.journal.outcome() == Outcome::Pass && self.regressed())
            .then(|| accept_command(&self.journal) + &steps.unwrap_or_default())
    }

    /// What to take of a change's steps, where they have changes of the other kind too.
    pub fn aspect_to_accept(&self, change: &Change) -> Option<Aspect> {
        let has_both = self.changes().iter().any(|other| {
            is_a_side_effect(other) != is_a_side_effect(change)
                && self.share_a_picture(change, other)
        });
        has_both.then_some(if is_a_side_effect(change) {
            Aspect::SideEffects
        } else {
            Aspect::Screens
        })
    }

    /// The first of the steps that share each picture on which a change shows.
    pub fn pictures_of(&self, change: &Change) -> BTreeSet<usize> {
        let first =
            |step: usize| self.journal.capture_of(step).map_or(step, |capture| capture.steps[0]);
        change.steps().map(first).collect()
    }

    fn share_a_picture(&self, a: &Change, b: &Change) -> bool {
        !self.pictures_of(a).is_disjoint(&self.pictures_of(b))
    }

    /// Whether accepting `change` cannot help accepting `other`, wholly or at some steps.
    pub fn takes_along(&self, change: &Change, other: &Change) -> bool {
        !std::ptr::eq(other, change)
            && is_a_side_effect(other) == is_a_side_effect(change)
            && self.share_a_picture(change, other)
    }

    fn also_accepted(&self, change: &Change) -> Vec<String> {
        let taken = self.changes().iter().filter(|other| self.takes_along(change, other));
        taken.map(Change::summary).collect()
    }

    /// Steps that passed are not enough when the check that was asked for could not be made.
    pub fn outcome(&self) -> Outcome {
        let unchecked =
            self.regression.as_ref().is_some_and(|regression| regression.blocked.is_some());
        self.journal.outcome().max(if unchecked { Outcome::Blocked } else { Outcome::Pass })
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.regression.as_ref().map(|regression| regression.verdict)
    }

    pub fn regressed(&self) -> bool {
        self.verdict() == Some(Verdict::Regressed)
    }

    pub fn changes(&self) -> &[Change] {
        self.regression.as_ref().map_or(&[], |regression| &regression.changes)
    }

    pub fn was_interrupted(&self) -> bool {
        self.journal.ending.as_ref().is_some_and(|ending| ending.interrupted)
    }

    /// Why it did not pass.
    pub fn reason(&self) -> Option<&str> {
        let own = self.journal.ending.as_ref().and_then(|ending| ending.reason.as_deref());
        own.or_else(|| self.regression.as_ref()?.blocked.as_deref())
    }

    /// The reason, unless a failed step gives it already.
    fn reason_outside_steps(&self) -> Option<&str> {
        self.reason().filter(|&reason| {
            !self.journal.steps.iter().any(|step| {
                step.status == Status::Failed && step.message.as_deref() == Some(reason)
            })
        })
    }

    /// What was not pinned, answered with an error, or was left out of the comparison.
    pub fn notes(&self) -> Vec<String> {
        let unpinned = self.journal.device.iter().flat_map(|device| &device.shortcomings);
        let screens = self.journal.captures.iter().map(|capture| &capture.screen);
        let errors: BTreeSet<String> = screens
            .filter_map(|screen| {
                Some(format!("{} answered with HTTP {}", screen.route, screen.error_status?))
            })
            .collect();
        unpinned
            .chain(&self.journal.notes)
            .chain(&errors)
            .chain(self.regression.iter().flat_map(|regression| &regression.notes))
            .cloned()
            .collect()
    }

    pub fn duration_ms(&self) -> u64 {
        self.journal.ending.as_ref().map_or(0, |ending| ending.duration_ms)
    }

    pub fn report_path(&self) -> PathBuf {
        self.journal.folder.join(REPORT_FILE)
    }

    /// Such as `Checkout · web · chromium`.
    fn title(&self) -> String {
        let header = &self.journal.header;
        format!(
            "{} · {} · {}{}",
            header.origin.name,
            header.platform,
            header.profile,
            self.round_in_words()
        )
    }

    fn round_in_words(&self) -> String {
        self.round.map(|round| format!(" · round {round}")).unwrap_or_default()
    }

    pub fn headline_text(&self) -> &'static str {
        self.headline().0
    }

    /// The verdict in a word or two, and whether it is good news.
    fn headline(&self) -> (&'static str, Tone) {
        match (self.outcome(), self.verdict()) {
            _ if self.was_interrupted() => ("INTERRUPTED", Tone::Warning),
            (_, Some(Verdict::Regressed)) => ("REGRESSED", Tone::Bad),
            (Outcome::Fail, _) => ("FAIL", Tone::Bad),
            (Outcome::Blocked, _) => ("BLOCKED", Tone::Warning),
            (_, Some(Verdict::Updated)) if self.is_flaky() => {
                ("FLAKY · BASELINE STORED", Tone::Warning)
            }
            _ if self.is_flaky() => ("FLAKY", Tone::Warning),
            (Outcome::Adapted, _) => ("ADAPTED", Tone::Warning),
            (Outcome::Pass, Some(Verdict::Updated)) => ("PASS · BASELINE STORED", Tone::Good),
            (Outcome::Pass, Some(Verdict::Clean)) => ("PASS · CLEAN", Tone::Good),
            (Outcome::Pass, _) => ("PASS", Tone::Good),
        }
    }

    /// Such as `5 steps (baseline 4) · 1 new · 1 missing · 1 screen changed`.
    fn tally(&self) -> String {
        use ChangeKind::*;
        let executed = self.journal.steps.iter().filter(|step| step.was_executed()).count();
        let baseline = self
            .regression
            .as_ref()
            .filter(|regression| regression.verdict != Verdict::Updated)
            .and_then(|regression| regression.baseline_steps);
        let mut parts = vec![
            counted(executed, "step")
                + &baseline.map(|steps| format!(" (baseline {steps})")).unwrap_or_default(),
        ];
        let count = |kinds: &[ChangeKind]| {
            Some(self.changes().iter().filter(|change| kinds.contains(&change.kind)).count())
                .filter(|&count| count > 0)
        };
        parts.extend(count(&[NewStep, NewScreen]).map(|count| format!("{count} new")));
        parts.extend(count(&[MissingStep, MissingScreen]).map(|count| format!("{count} missing")));
        let looks = self.changes().iter().filter(|change| change.kind == ScreenDiff);
        let screens = looks.flat_map(Change::steps).collect::<BTreeSet<_>>().len();
        parts.extend((screens > 0).then(|| format!("{} changed", counted(screens, "screen"))));
        parts.extend(count(&[SideEffect]).map(|count| counted(count, "new side effect")));
        parts.extend(
            Some(self.adaptations().len())
                .filter(|&count| count > 0)
                .map(|count| format!("{count} adapted")),
        );
        parts.extend(count(&[NowFails]).map(|count| format!("{count} now failing")));
        parts.extend(count(&[Diverged]).map(|_| "path diverged".to_owned()));
        parts.push(crate::flow::duration::in_words(self.duration_ms()));
        parts.join(" · ")
    }
}

fn is_a_side_effect(change: &Change) -> bool {
    change.kind == ChangeKind::SideEffect
}

/// From the best news to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Good,
    Quiet,
    Warning,
    Bad,
}

fn story_mark(status: StoryStatus) -> (char, Tone, &'static str) {
    match status {
        StoryStatus::Passed => ('✓', Tone::Good, "passed"),
        StoryStatus::Adapted => ('≈', Tone::Warning, "adapted"),
        StoryStatus::Failed => ('✗', Tone::Bad, "failed"),
        StoryStatus::Blocked => ('!', Tone::Warning, "blocked"),
        StoryStatus::NotRun => ('·', Tone::Quiet, "not run"),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "story") => format!("{count} stories"),
        _ => format!("{count} {noun}s"),
    }
}

/// Such as `step 3`, `steps 0–4, 7` or `the start`.
pub fn steps_in_words(steps: impl Iterator<Item = usize>) -> String {
    let steps: Vec<usize> = steps.collect();
    let stretch = |stretch: &[usize]| match stretch {
        [first, _, .., last] => format!("{first}–{last}"),
        few => few.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
    };
    match steps[..] {
        [0] => "the start".into(),
        [only] => format!("step {only}"),
        _ => format!(
            "steps {}",
            steps.chunk_by(|a, b| a + 1 == *b).map(stretch).collect::<Vec<_>>().join(", ")
        ),
    }
}

/// Such as `uncaught exception × 3: TypeError: …`.
fn effect_in_words(effect: &SideEffectRecord) -> String {
    let times = if effect.count > 1 { format!(" × {}", effect.count) } else { String::new() };
    format!(
        "{}{times}: {}",
        crate::regression::side_effects::kind_in_words(effect.kind),
        effect.message
    )
}
