//! The journal: an append-only record of a run, from which its plan, verdict and reports derive.

mod recorder;
mod seen;
mod trace;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use qa_agent_core::{ActionKind, Platform, Rect, Renderer, Selector, SideEffectKind};
pub(super) use recorder::Recorder;
pub use seen::{Capture, Mask, Picture, ShownElement, ShownText, ShownVariable, Tree};
use serde::{Deserialize, Serialize};
pub use trace::Trace;

use super::Screenshots;
use super::adapt::Fingerprint;
use super::policy::Risk;
use crate::flow::stories::Story;
use crate::flow::{Context, Flow, Phase, Step};
use crate::input_error::{InputError, read_text};
use crate::store::versioned::{self, Format};
use crate::store::{Store, stays_inside};

pub const FILE: &str = "journal.jsonl";
pub const TRACE_FILE: &str = "trace.json";
pub const VIDEO_FILE: &str = "video.mp4";
/// Stands for the opening of the flow's address or app, where a step's index is expected.
pub const START: usize = 0;

/// The events of one run, gathered by kind.
#[derive(Clone)]
pub struct Journal {
    pub folder: PathBuf,
    pub header: Header,
    pub device: Option<DeviceRecord>,
    pub steps: Vec<StepRecord>,
    pub captures: Vec<Capture>,
    pub side_effects: Vec<SideEffectRecord>,
    /// What a reader should know of the run as a whole.
    pub notes: Vec<String>,
    /// The steps that were taken back while a flow was being made.
    pub retracted: Vec<usize>,
    /// Of the stories that the run came to.
    pub story_results: Vec<StoryResult>,
    /// Missing if the process died.
    pub ending: Option<Ending>,
}

/// The first line.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub run_id: String,
    pub origin: Origin,
    pub platform: Platform,
    pub profile: String,
    pub screenshots: Screenshots,
    /// The flow's masks, in words.
    pub mask_rules: Vec<String>,
    /// Parts of the messages of side effects that the flow calls noise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore_effects: Vec<String>,
    /// The plan that is replayed, from the project's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_path: Option<String>,
    pub started_at: jiff::Timestamp,
    /// Of its reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stories: Vec<Story>,
}

impl Format for Header {
    const NAME: &str = "journal";
    const VERSION: u32 = 1;
    const REPAIR: &str = "run the flow again";
}

/// The flow that a run or a plan came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    /// What its baseline belongs to: `@` and its id, or else its path.
    pub flow_key: String,
    /// From the project's root.
    pub flow_path: String,
    pub name: String,
}

impl Origin {
    pub fn of(flow: &Flow, store: &Store) -> Self {
        let flow_path = store.name_of(&flow.path);
        // `./` keeps a file named `@x` apart from the id `x`.
        let by_path =
            if flow_path.starts_with('@') { format!("./{flow_path}") } else { flow_path.clone() };
        Self {
            flow_key: flow.id.as_ref().map_or(by_path, |id| format!("@{id}")),
            flow_path,
            name: flow.name.clone(),
        }
    }
}

/// Every later line.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    Device(DeviceRecord),
    Step(Box<StepRecord>),
    Capture(Box<Capture>),
    SideEffect(SideEffectRecord),
    Note(String),
    Retracted(usize),
    Story(StoryResult),
    Ending(Box<Ending>),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeviceRecord {
    pub renderer: Renderer,
    pub shortcomings: Vec<String>,
    pub observes_side_effects: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepRecord {
    /// From 1, in the order in which steps ended.
    pub index: usize,
    pub phase: Phase,
    /// The trigger of the interruption that it handled.
    pub interruption: Option<String>,
    pub action: ActionKind,
    pub target: String,
    /// The step in words, with the values that its variables had.
    pub label: String,
    /// The step in words as it is written, which is the same from run to run.
    pub written: String,
    pub place: String,
    pub source: Option<Source>,
    pub status: Status,
    pub duration_ms: u64,
    /// Why it failed or was skipped.
    pub message: Option<String>,
    /// It counts as skipped although it failed, since its group is optional or was tried again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub excused: bool,
    /// What a reader should know although it passed.
    pub notes: Vec<String>,
    pub element: Option<Fingerprint>,
    /// What stood in the way of a step that failed, where its target did.
    pub snag: Option<Snag>,
    /// The elements that such a step came closest to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Candidate>,
    pub adaptation: Option<Adaptation>,
    /// What the safety policy took it for, where an agent chose it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risk: Option<Risk>,
    /// How to do it again.
    pub replay: Option<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoryResult {
    /// Among the header's stories.
    pub position: usize,
    pub status: StoryStatus,
    pub reason: Option<String>,
    /// The indexes of its steps.
    pub steps: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum StoryStatus {
    Passed,
    Adapted,
    Failed,
    Blocked,
    NotRun,
}

/// Where a step stands in its flow, which a plan outlives.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// From the project's root.
    pub file: String,
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Snag {
    Missing,
    /// Nothing matches a selector that is made of the run's own data.
    MissingData,
    Ambiguous,
    Covered,
    Disabled,
    /// What stands in the recorded element's place may mean something else.
    LookAlike,
    /// An adapted step did not lead to the recorded screen.
    WrongScreen,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub description: String,
    pub bounds: Rect,
}

/// How a replay found an element that its locator no longer finds.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Adaptation {
    /// The position of the step in the plan.
    pub plan_step: usize,
    /// The selector that is proposed in its place.
    pub selector: Selector,
    /// The whole step in words, with that selector.
    pub proposed: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Passed,
    Adapted,
    Failed,
    Skipped,
    NotRun,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SideEffectRecord {
    pub kind: SideEffectKind,
    pub step: usize,
    pub message: String,
    /// The message without what differs from run to run.
    pub signature: String,
    pub count: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub interrupted: bool,
    pub duration_ms: u64,
    /// What a plan needs besides the steps. It comes last, when all secrets are known.
    pub context: Option<Context>,
}

/// From best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Outcome {
    Pass,
    /// Every step did its work, but some only on another element than their locator named.
    Adapted,
    Blocked,
    Fail,
}

impl Journal {
    fn new(folder: PathBuf, header: Header) -> Self {
        Self {
            folder,
            header,
            device: None,
            steps: Vec::new(),
            captures: Vec::new(),
            side_effects: Vec::new(),
            notes: Vec::new(),
            retracted: Vec::new(),
            story_results: Vec::new(),
            ending: None,
        }
    }

    /// The journal in a run's folder. A last line that a crash cut short is left out.
    pub fn read(folder: &Path) -> Result<Self, InputError> {
        let path = folder.join(FILE);
        let (text, _) = read_text(&path)?;
        let mut lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let mut journal = Self::new(
            folder.to_owned(),
            versioned::parse(&path, lines.next().unwrap_or_default())?,
        );
        for line in lines {
            journal.apply(
                serde_json::from_str(line)
                    .map_err(|error| versioned::damaged::<Header>(&path, error))?,
            );
        }
        // It may have been downloaded, and what it names is read and written.
        let pictures =
            journal.captures.iter().filter_map(|capture| Some(&capture.picture.as_ref()?.file));
        if let Some(name) =
            pictures.chain([&journal.header.run_id]).find(|name| !stays_inside(name))
        {
            return Err(versioned::damaged::<Header>(
                &path,
                format!("`{name}` leads out of its folder"),
            ));
        }
        Ok(journal)
    }

    /// Only the first line, which is quick.
    pub fn read_header(folder: &Path) -> Result<Header, InputError> {
        let (path, mut line) = (folder.join(FILE), String::new());
        File::open(&path)
            .and_then(|file| BufReader::new(file).read_line(&mut line))
            .map_err(|error| versioned::damaged::<Header>(&path, error))?;
        versioned::parse(&path, &line)
    }

    /// Drops what only plans and comparisons need, so that a long suite's results stay small.
    pub fn lighten(&mut self) {
        // A failure's class is read from its steps and texts.
        let has_failed = self.failed_step().is_some();
        for step in &mut self.steps {
            step.element = None;
            step.replay.take_if(|_| !has_failed);
        }
        for picture in self.captures.iter_mut().filter_map(|capture| capture.picture.as_mut()) {
            picture.elements = Vec::new();
            if !has_failed {
                picture.texts = Vec::new();
            }
        }
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Device(device) => self.device = Some(device),
            Event::Step(step) => self.steps.push(*step),
            Event::Capture(capture) => self.captures.push(*capture),
            Event::SideEffect(effect) => {
                let mut of_its_step = self
                    .side_effects
                    .iter_mut()
                    .rev()
                    .take_while(|known| known.step == effect.step);
                match of_its_step.find(|known| known.is_like(&effect)) {
                    Some(known) => known.count += effect.count,
                    None => self.side_effects.push(effect),
                }
            }
            Event::Note(note) => self.notes.push(note),
            Event::Retracted(step) => self.retracted.push(step),
            Event::Story(result) => self.story_results.push(result),
            Event::Ending(ending) => self.ending = Some(*ending),
        }
    }

    /// A run that never ended has proved nothing.
    pub fn outcome(&self) -> Outcome {
        self.ending.as_ref().map_or(Outcome::Blocked, |ending| ending.outcome)
    }

    pub fn step(&self, index: usize) -> Option<&StepRecord> {
        self.steps.get(index.checked_sub(1)?)
    }

    /// The steps that belong in a flow which is made from this run.
    pub fn kept_steps(&self) -> impl DoubleEndedIterator<Item = &StepRecord> {
        self.steps.iter().filter(|step| {
            step.succeeded() && step.replay.is_some() && !self.retracted.contains(&step.index)
        })
    }

    /// Each story and how it went.
    pub fn stories(&self) -> impl Iterator<Item = (&Story, StoryResult)> {
        self.header.stories.iter().enumerate().map(|(position, story)| {
            let unreached =
                StoryResult { position, status: StoryStatus::NotRun, reason: None, steps: 0..0 };
            (story, self.story_results.get(position).cloned().unwrap_or(unreached))
        })
    }

    pub fn failed_step(&self) -> Option<&StepRecord> {
        self.steps.iter().find(|step| step.status == Status::Failed)
    }

    pub fn observed_side_effects(&self) -> bool {
        self.device.as_ref().is_some_and(|device| device.observes_side_effects)
    }

    /// A file that only some runs leave, if this one did.
    pub fn attachment(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.join(name)).filter(|path| path.is_file())
    }

    pub fn capture_of(&self, step: usize) -> Option<&Capture> {
        self.captures.iter().find(|capture| capture.steps.contains(&step))
    }
}

impl StepRecord {
    /// Whether it was really attempted.
    pub fn was_executed(&self) -> bool {
        self.succeeded() || self.status == Status::Failed
    }

    /// Whether it was left out for what it is, and not for what the app showed.
    pub fn was_unserved(&self) -> bool {
        matches!(self.action, ActionKind::Unsupported | ActionKind::Ask)
            && self.status == Status::Skipped
    }

    /// Whether a model chose it in place of a plan's step.
    pub fn is_a_mend(&self) -> bool {
        self.status == Status::Adapted && self.adaptation.is_none()
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.status, Status::Passed | Status::Adapted)
    }
}

impl SideEffectRecord {
    pub fn is_like(&self, other: &Self) -> bool {
        (self.kind, &self.signature) == (other.kind, &other.signature)
    }
}

impl Outcome {
    /// Whether the flow came to its end.
    pub fn is_complete(self) -> bool {
        self <= Self::Adapted
    }
}
