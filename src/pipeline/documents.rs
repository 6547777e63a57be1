//! The JSON that passes from stage to stage. These comments are the descriptions in its schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::report::Class;
use crate::store::sha256;
use crate::store::versioned::Format;
use crate::story::Outcome;

#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Agent {
    Planner,
    QaseDesigner,
    Automation,
    Executor,
    Healer,
}

impl Agent {
    pub const ALL: [Self; 5] =
        [Self::Planner, Self::QaseDesigner, Self::Automation, Self::Executor, Self::Healer];

    pub fn command(self) -> &'static str {
        ["plan", "design", "automate", "execute", "heal"][self as usize]
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Complete,
    /// By a gate, or by a fault.
    Stopped,
}

/// What one stage gives the next.
pub trait Document: Format + JsonSchema {
    const AGENT: Agent;
    fn ticket(&self) -> &Subject;
    fn cases(&self) -> &[Case] {
        &[]
    }
}

macro_rules! document {
    ($name:ident, $agent:ident $(, $cases:ident)?) => {
        impl Format for $name {
            const NAME: &str = "stage's result";
            const VERSION: u32 = 1;
            const REPAIR: &str = "compare it with `qa-agent pipeline schema`, or remove it and run its stage again";
        }

        impl Document for $name {
            const AGENT: Agent = Agent::$agent;
            fn ticket(&self) -> &Subject {
                &self.ticket
            }
            $(fn cases(&self) -> &[Case] {
                &self.$cases
            })?
        }
    };
}
document!(Planned, Planner);
document!(Designed, QaseDesigner, test_cases);
document!(Automated, Automation, test_cases);
document!(Executed, Executor, test_cases);
document!(Healed, Healer);

/// The ticket.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    /// A Markdown ticket without a key has its file's name here.
    pub jira_key: String,
    /// The ticket's title.
    #[serde(default)]
    pub title: String,
    /// `jira`, or the Markdown file from the project's root.
    #[serde(default)]
    pub source: String,
    /// A digest of its text.
    #[serde(default)]
    pub revision: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket_url: Option<String>,
    /// The variables that stand for passwords which the ticket spells out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spelled_out: Vec<String>,
}

#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Author {
    #[default]
    Ticket,
    Model,
    /// qa-agent, without a model.
    Rules,
    /// Someone who has added a case in Qase.
    Person,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    /// Such as `AC-1`.
    pub id: String,
    /// In the ticket's own words.
    pub text: String,
    /// Those that the ticket gives for it.
    #[serde(default)]
    pub steps: Vec<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Area {
    Goal,
    AcceptanceCriteria,
    ExpectedResults,
    TestData,
    EdgeCases,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    pub area: Area,
    #[schemars(range(min = 0, max = 1))]
    pub score: f64,
    /// What the ticket lacks for a score of 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Planned {
    pub agent: Agent,
    #[serde(default)]
    pub status: Status,
    #[serde(flatten)]
    pub ticket: Subject,
    /// The ticket in one line.
    #[serde(default)]
    pub summary: String,
    /// The sum of the areas' scores. Higher is better.
    #[schemars(range(min = 0, max = 5))]
    pub gap_score: f64,
    #[serde(default = "usual_threshold")]
    pub threshold: f64,
    #[serde(default)]
    pub areas: Vec<Score>,
    #[serde(default)]
    pub gaps: Vec<String>,
    #[serde(default)]
    pub scored_by: Author,
    pub acceptance_criteria: Vec<Criterion>,
    /// The steps that come before each case's own.
    #[serde(default)]
    pub preconditions: Vec<String>,
    /// What it says of data and accounts, which is taken for granted.
    #[serde(default)]
    pub assumptions: Vec<String>,
    /// Titles and entries of lists that were not taken for criteria.
    #[serde(default)]
    pub passed_over: Vec<String>,
    /// The tickets and pages that it links to.
    #[serde(default)]
    pub links: Vec<String>,
    /// The lines of the ticket, and of the tickets that it links to.
    #[serde(default)]
    pub context: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Case {
    /// Qase's, or else the local store's.
    pub id: u64,
    pub title: String,
    /// The ids of the criteria that it tests.
    #[serde(default)]
    pub criteria: Vec<String>,
    /// Instructions in plain words.
    pub steps: Vec<String>,
    pub automatable: bool,
    /// Why a person has to test it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default)]
    pub written_by: Author,
    /// The texts that its criterion asks for, and that no healing may replace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub required_texts: Vec<String>,
    /// A digest of its criterion and the preconditions, which tells whether the ticket still asks for it.
    #[serde(default)]
    pub basis: String,
    /// How many cases were written for that criterion.
    #[serde(default)]
    pub one_of: usize,
    /// Hexadecimal digits by which the case, its flow and its defect are found again.
    #[serde(default)]
    pub mark: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Designed {
    pub agent: Agent,
    #[serde(default)]
    pub status: Status,
    #[serde(flatten)]
    pub ticket: Subject,
    /// Null without Qase, as are the suite's and the plan's ids.
    pub project_code: Option<String>,
    pub suite_id: Option<u64>,
    pub plan_id: Option<u64>,
    pub test_cases: Vec<Case>,
    pub automatable_case_ids: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Script {
    pub case_id: u64,
    /// The flow's path on the branch, from the project's root.
    pub file: Option<String>,
    /// The same for its OperationPlan, once the flow has passed.
    pub plan: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub playwright: Vec<String>,
    /// A flow of the steps up to a failure that a model ran into. It is not committed, and cannot pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduction: Option<String>,
    /// Of the run that made it.
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Where the flows are.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Whereabouts {
    /// Null outside a git repository.
    pub branch: Option<String>,
    /// From the project's root.
    pub folder: String,
    pub pr_url: Option<String>,
    /// The Qase project that the cases' ids are from.
    pub project_code: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Automated {
    pub agent: Agent,
    #[serde(default)]
    pub status: Status,
    #[serde(flatten)]
    pub ticket: Subject,
    #[serde(flatten)]
    pub whereabouts: Whereabouts,
    /// One for each automatable case.
    pub scripts: Vec<Script>,
    /// How many of them have a flow.
    #[serde(default)]
    pub total_scripts: usize,
    pub test_cases: Vec<Case>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub case_id: u64,
    pub title: String,
    pub outcome: Outcome,
    /// Its run in `.qa-agent/runs/`.
    pub run: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub case_id: u64,
    pub class: Class,
    /// The step that failed, in words.
    pub step: Option<String>,
    pub reason: String,
    #[serde(default)]
    pub evidence: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub blocked: usize,
    /// Such as `75%`, rounded down.
    pub pass_rate: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Executed {
    pub agent: Agent,
    #[serde(default)]
    pub status: Status,
    #[serde(flatten)]
    pub ticket: Subject,
    #[serde(flatten)]
    pub whereabouts: Whereabouts,
    /// Qase's, or else null.
    pub run_id: Option<u64>,
    pub executed_by: String,
    pub summary: Tally,
    /// One for each script.
    pub results: Vec<Verdict>,
    pub failures: Vec<Failure>,
    /// The HTML report of all the runs.
    pub report: Option<String>,
    pub scripts: Vec<Script>,
    pub test_cases: Vec<Case>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Measure {
    SelfHealed,
    DefectCreated,
    /// The case has its defect already.
    DefectKnown,
    DataCorrectionNeeded,
    EnvironmentIssue,
    /// It passed when it was run again unchanged.
    NotReproduced,
    NeedsReview,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    pub case_id: u64,
    pub class: Class,
    pub action: Measure,
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// The Jira bug's key, or else the defect's file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defect: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qase_defect_id: Option<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Healing {
    pub self_healed: usize,
    pub defects_created: usize,
    pub defects_known: usize,
    pub data_corrections_needed: usize,
    pub environment_issues: usize,
    /// Those that were not reproduced, or need a review.
    pub unresolved: usize,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Healed {
    pub agent: Agent,
    #[serde(default)]
    pub status: Status,
    #[serde(flatten)]
    pub ticket: Subject,
    /// One for each failure.
    pub actions: Vec<Action>,
    pub summary: Healing,
    /// The executor's, with the healed ones as ADAPTED.
    pub results: Vec<Verdict>,
    /// The Qase run of the healed scripts.
    pub run_id: Option<u64>,
    pub pr_url: Option<String>,
}

pub fn usual_threshold() -> f64 {
    2.0
}

/// Twelve hexadecimal digits.
pub fn digest<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> String {
    let lines: String = parts.into_iter().map(|part| format!("{}\n", part.as_ref())).collect();
    sha256(lines.as_bytes())[..12].to_owned()
}

impl Subject {
    pub const JIRA: &str = "jira";

    /// What tells this ticket's `kind` of thing from all others in a service.
    pub fn mark(&self, kind: &str) -> String {
        format!("qa-agent-{kind}-{}", digest([&self.jira_key]))
    }
}

impl Case {
    pub fn instructions(&self) -> String {
        self.steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}\n")).collect()
    }
}

impl Planned {
    /// A criterion's digest.
    pub fn basis_of(&self, criterion: &Criterion) -> String {
        let lines = self.preconditions.iter().chain([&criterion.text]).chain(&criterion.steps);
        digest(lines.map(|line| line.trim_end_matches('.')))
    }
}
