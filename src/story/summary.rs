//! `summary.json`, which has qagent's fields and a few more.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::modes::Test;
use super::results::{FORMAT_VERSION, Results, SUMMARY_FILE};
use crate::engine::journal;
use crate::flow::plain_story::{Mode, PlainStory};
use crate::model::Cost;
use crate::report::counted;
use crate::report::terminal::plain;
use crate::store::{shown, write_whole};

/// How a story ended, from the best to the worst.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Outcome {
    /// The engine checked what the story asks for.
    Pass,
    /// It did, but a step of the story's plan had to be done in another way.
    Adapted,
    /// The safety policy stopped a step.
    NeedsConfirmation,
    /// Nothing is known about the app.
    Blocked,
    /// A step failed, a bug was found, or a model claimed what it had not shown.
    Fail,
}

impl From<journal::Outcome> for Outcome {
    fn from(outcome: journal::Outcome) -> Self {
        match outcome {
            journal::Outcome::Pass => Self::Pass,
            journal::Outcome::Adapted => Self::Adapted,
            journal::Outcome::Blocked => Self::Blocked,
            journal::Outcome::Fail => Self::Fail,
        }
    }
}

/// All the stories of one call. It serializes as `summary.json`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Summary {
    format_version: u32,
    pub run_id: String,
    /// The worst of the stories'.
    pub outcome: Outcome,
    pub regressed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) interrupted: bool,
    started_at: Timestamp,
    finished_at: Timestamp,
    pub total_duration_sec: f64,
    pub total_stories: usize,
    pub passed_stories: usize,
    /// Those that did not pass, for whatever reason.
    pub failed_stories: usize,
    total_features: usize,
    passed_features: usize,
    failed_features: usize,
    pub total_cost_usd: f64,
    pub model_calls: u64,
    pub results: Vec<StoryResult>,
    /// Where the results are.
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    cost: Cost,
}

/// One story in a [`Summary`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct StoryResult {
    pub story_id: String,
    pub story_name: String,
    mode: Mode,
    /// Its outcome is PASS or ADAPTED, and nothing regressed.
    pub passed: bool,
    pub outcome: Outcome,
    pub regressed: bool,
    pub reason: String,
    pub duration_sec: f64,
    pub cost_usd: f64,
    pub model_calls: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    features: Vec<FeatureResult>,
    /// The flows that reproduce its bugs.
    pub bug_flows: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct FeatureResult {
    feature: String,
    passed: bool,
    outcome: Outcome,
    report_path: String,
}

fn rounded(number: f64, places: i32) -> f64 {
    (number * 10f64.powi(places)).round() / 10f64.powi(places)
}

impl Summary {
    pub(super) fn begin(results: &Results) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            run_id: results.id.clone(),
            outcome: Outcome::Pass,
            regressed: false,
            interrupted: false,
            started_at: Timestamp::now(),
            finished_at: Timestamp::now(),
            total_duration_sec: 0.0,
            total_stories: 0,
            passed_stories: 0,
            failed_stories: 0,
            total_features: 0,
            passed_features: 0,
            failed_features: 0,
            total_cost_usd: 0.0,
            model_calls: 0,
            results: Vec::new(),
            folder: results.folder.clone(),
            cost: Cost::default(),
        }
    }

    /// `reports` are the paths of the tests' reports.
    pub(super) fn add(
        &mut self,
        story: &PlainStory,
        tests: &[Test],
        reports: &[String],
        notes: Vec<String>,
    ) {
        let mut cost = Cost::default();
        tests.iter().for_each(|test| cost.add(&test.cost));
        let all = tests.iter().zip(reports);
        let Some((worst, report)) =
            all.clone().rev().max_by_key(|(test, _)| (test.outcome, test.regressed()))
        else {
            return;
        };
        let feature = |(test, report): (&Test, &String)| FeatureResult {
            feature: test.part.clone().unwrap_or_default(),
            passed: test.has_passed(),
            outcome: test.outcome,
            report_path: report.clone(),
        };
        let has_features = story.mode == Mode::FeatureTest;
        let result = StoryResult {
            story_id: story.id.clone(),
            story_name: story.name.clone(),
            mode: story.mode,
            passed: tests.iter().all(Test::has_passed),
            outcome: worst.outcome,
            regressed: tests.iter().any(Test::regressed),
            reason: worst.reason.clone(),
            duration_sec: rounded(tests.iter().map(|test| test.duration.as_secs_f64()).sum(), 2),
            cost_usd: rounded(cost.total_cost_usd, 6),
            model_calls: cost.calls,
            report_path: (!has_features).then(|| report.clone()),
            features: all.filter(|_| has_features).map(feature).collect(),
            bug_flows: tests
                .iter()
                .flat_map(|test| &test.bugs)
                .map(|(_, reproduction)| reproduction.flow.clone())
                .collect(),
            notes,
        };
        (self.outcome, self.regressed) =
            (self.outcome.max(result.outcome), self.regressed || result.regressed);
        self.total_features += tests.len();
        self.passed_features += tests.iter().filter(|test| test.has_passed()).count();
        self.cost.add(&cost);
        self.results.push(result);
    }

    /// Adds up, and writes the file.
    pub(super) fn finish(&mut self, interrupted: bool) -> anyhow::Result<()> {
        (self.interrupted, self.finished_at) = (interrupted, Timestamp::now());
        self.total_duration_sec =
            rounded(self.finished_at.duration_since(self.started_at).as_secs_f64(), 2);
        (self.total_stories, self.passed_stories) =
            (self.results.len(), self.results.iter().filter(|story| story.passed).count());
        (self.failed_stories, self.failed_features) =
            (self.total_stories - self.passed_stories, self.total_features - self.passed_features);
        (self.total_cost_usd, self.model_calls) =
            (rounded(self.cost.total_cost_usd, 6), self.cost.calls);
        write_whole(
            &self.folder.join(SUMMARY_FILE),
            format!("{:#}\n", serde_json::json!(self)).as_bytes(),
        )
    }

    pub(crate) fn in_words(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for story in &self.results {
            let verdict =
                if story.regressed { "REGRESSED".into() } else { story.outcome.to_string() };
            lines.push(plain(&format!(
                "{verdict} {}: {}",
                story.story_id,
                qa_agent_core::text::abridge(&story.reason, 400)
            )));
            lines.extend(story.bug_flows.iter().map(|flow| format!("  bug: {flow}")));
            lines.extend(story.notes.iter().map(|note| format!("  note: {}", plain(note))));
        }
        let stories = counted(self.total_stories, "story");
        lines.push(format!(
            "{} of {stories} passed · {}",
            self.passed_stories,
            self.cost.in_words()
        ));
        lines.push(format!("Results: {}", shown(&self.folder.join(SUMMARY_FILE))));
        lines
    }
}
