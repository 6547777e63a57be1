//! The OperationPlan: a journal made replayable.
//!
//! It is a superset of the `qa-agent/v2` plan. That format's fields describe each step for people
//! and agents; `perform` holds what the engine executes.

mod locator;
mod sightings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use locator::Locator;
use qa_agent_core::{Action, ActionKind, Platform};
use serde::{Deserialize, Serialize};

use super::adapt::{Fingerprint, Recorded, Recording};
use super::identity::ScreenIdentity;
use super::journal::{Journal, Origin, Outcome, Recorder, Source, StepRecord};
use super::{Job, Screenshots, Script};
use crate::flow::{self, Context, Flow, Item, Part, Phase, Step, Written, template};
use crate::input_error::{InputError, Place, read_text};
use crate::store::versioned::{self, Format};
use crate::store::{Store, shown, slug};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    api_version: String,
    kind: String,
    id: String,
    version: u32,
    status: String,
    /// A task's plan changes only through a review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    pub origin: Origin,
    pub execution_snapshot: ExecutionSnapshot,
    context: Context,
    steps: Vec<PlanStep>,
    checkpoints: Vec<Checkpoint>,
    preconditions: Vec<String>,
    cleanup: Vec<String>,
    capabilities: Vec<String>,
    source_run_id: String,
    successful_runs: u32,
    adaptation_history: Vec<serde_json::Value>,
    created_at: jiff::Timestamp,
}

impl Format for Plan {
    const NAME: &str = "plan";
    const VERSION: u32 = 1;
    const REPAIR: &str = "restore it, or run its flow again for a new plan.json";
}

#[derive(Serialize, Deserialize)]
pub struct ExecutionSnapshot {
    pub platform: Platform,
    pub profile: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PlanStep {
    id: String,
    /// One of the `qa-agent/v2` actions.
    action: String,
    intent: String,
    phase: Phase,
    perform: Step,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<Source>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    locator: Option<Locator>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fallback_locators: Vec<Locator>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<Fingerprint>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    input_refs: BTreeMap<String, String>,
    expected_state: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expected_screen: Option<ScreenIdentity>,
    preconditions: Vec<String>,
    /// The ids of the assertions that follow it.
    assertion_refs: Vec<String>,
    screenshot_policy: String,
    visual_inspection_policy: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    safety_action: Option<String>,
    checkpoint: bool,
    execution_mode: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Checkpoint {
    id: String,
    description: String,
    screenshot_required: bool,
    report_visible: bool,
}

pub const FILE: &str = "plan.json";

fn step_id(index: usize) -> String {
    format!("op-step-{index}")
}

impl Plan {
    /// The plan of a run, if it passed. Interruptions stay rules, since they may not come again.
    pub fn of(journal: &Journal) -> Option<Self> {
        let context = journal
            .ending
            .as_ref()
            .filter(|ending| ending.outcome == Outcome::Pass)?
            .context
            .clone()?;
        let header = &journal.header;
        let steps: Vec<PlanStep> =
            journal.steps.iter().filter_map(|record| PlanStep::of(record, journal)).collect();
        let checkpoints = steps.iter().filter(|step| step.checkpoint);
        let intents = |phase: Phase| {
            steps
                .iter()
                .filter(|step| step.phase == phase)
                .map(|step| step.intent.clone())
                .collect()
        };
        let run_suffix = header.run_id.rsplit('-').next().unwrap_or_default();
        Some(Self {
            api_version: "qa-agent/v2".into(),
            kind: "OperationPlan".into(),
            id: format!("{}-op-v1-{run_suffix}", slug(&header.origin.flow_key))
                .trim_start_matches('-')
                .to_owned(),
            version: 1,
            status: "candidate".into(),
            task_id: None,
            origin: header.origin.clone(),
            execution_snapshot: ExecutionSnapshot {
                platform: header.platform,
                profile: header.profile.clone(),
            },
            context,
            checkpoints: checkpoints
                .map(|step| Checkpoint {
                    id: step.id.clone(),
                    description: step.perform.action.subject(),
                    screenshot_required: true,
                    report_visible: true,
                })
                .collect(),
            preconditions: intents(Phase::Setup),
            cleanup: intents(Phase::Teardown),
            steps,
            capabilities: header
                .platform
                .required_capabilities()
                .iter()
                .map(|&name| name.to_owned())
                .collect(),
            source_run_id: header.run_id.clone(),
            successful_runs: 0,
            adaptation_history: Vec::new(),
            created_at: header.started_at,
        })
    }

    /// The plan of a replay that a model has mended, with whatever else was adapted on the way.
    pub fn of_mended(journal: &Journal) -> Option<Self> {
        let mut run = journal.steps.iter().any(StepRecord::is_a_mend).then(|| journal.clone())?;
        run.ending.as_mut().filter(|ending| ending.outcome == Outcome::Adapted)?.outcome =
            Outcome::Pass;
        for record in &mut run.steps {
            let target = record.replay.as_mut().and_then(|step| step.action.target_mut());
            if let Some((target, adaptation)) = target.zip(record.adaptation.as_ref()) {
                target.clone_from(&adaptation.selector);
                record.written.clone_from(&adaptation.proposed);
            }
        }
        Self::of(&run)
    }

    pub fn read(path: &Path) -> Result<Self, InputError> {
        if path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
            return Err(InputError::new(format!("{} is a flow, not a plan", path.display()))
                .help("use `qa-agent run` for it; a run that passes prints the path of its plan"));
        }
        Self::parse(path, &read_text(Path::new(&shown(path)))?.0)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, InputError> {
        let plan: Self = versioned::parse(path, text).map_err(|error| {
            if !text.contains("\"taskId\"") || text.contains("\"perform\"") {
                return error;
            }
            InputError::new(format!("{} is a plan that only a host can follow", path.display()))
                .help("hand it to one with `qa-agent operation replay`")
        })?;
        if !plan.steps.iter().any(|step| step.phase == Phase::Steps) {
            return Err(versioned::damaged::<Self>(path, "it has no steps"));
        }
        match plan
            .steps
            .iter()
            .find(|step| step.locator != step.perform.action.target().map(Locator::of))
        {
            Some(step) => Err(versioned::damaged::<Self>(
                path,
                format!("the `locator` of {} is not the target in its `perform`", step.id),
            )),
            None => Ok(plan),
        }
    }

    /// What replays this plan, which was read from `path`.
    pub fn to_script(&self, path: &Path, store: &Store) -> Script {
        let route_after = |position: usize| {
            self.steps[position].expected_screen.as_ref().map(|screen| &screen.route)
        };
        let recorded = |(position, step): (usize, &PlanStep)| Recorded {
            stays: position > 0 && route_after(position - 1) == route_after(position),
            fingerprint: step.fingerprint.clone(),
            fallbacks: step.fallback_locators.iter().filter_map(Locator::selector).collect(),
            expected_screen: step.expected_screen.clone(),
            source: step.source.clone(),
        };
        let recording = Recording {
            path: store.name_of(path),
            steps: self.steps.iter().enumerate().map(recorded).collect(),
        };
        Script {
            origin: self.origin.clone(),
            flow: self.to_flow(path, store),
            recording: Some(recording),
        }
    }

    /// Takes over what a replay of it adapted, and gives the action as it was. `None` if the step has changed since.
    pub fn adopt(&mut self, record: &StepRecord, run_id: &str) -> Option<Action> {
        let adaptation = record.adaptation.as_ref()?;
        let step = self
            .steps
            .get_mut(adaptation.plan_step)
            .filter(|step| step.perform.action.in_words() == record.written)?;
        let former = step.perform.action.clone();
        step.perform.action.target_mut()?.clone_from(&adaptation.selector);
        (step.locator, step.intent) =
            (Some(Locator::of(&adaptation.selector)), adaptation.proposed.clone());
        (step.fallback_locators, step.fingerprint) =
            (fallbacks(record, step.locator.as_ref()), record.element.clone());
        self.adaptation_history.push(serde_json::json!({ "runId": run_id, "stepId": step.id, "from": record.written, "to": adaptation.proposed, "reason": adaptation.reason }));
        Some(former)
    }

    fn to_flow(&self, path: &Path, store: &Store) -> Flow {
        let source = store.project().join(&self.origin.flow_path);
        let items = |phase: Phase| {
            let steps = self.steps.iter().enumerate().filter(|(_, step)| step.phase == phase);
            steps
                .map(|(position, step)| {
                    Item::Step(Box::new(Step { plan_step: Some(position), ..step.perform.clone() }))
                })
                .collect()
        };
        let mut flow = Flow {
            name: self.origin.name.clone(),
            context: self.context.clone(),
            setup: items(Phase::Setup),
            steps: items(Phase::Steps),
            teardown: items(Phase::Teardown),
            path: source,
            ..Flow::default()
        };
        let place = Place::file(Path::new(&shown(path)), "");
        flow.locate_in(&place);
        flow.name_inputs();
        // What the plan may not hold is taken from the flow, if that is still there.
        for (name, value) in
            flow::load(Path::new(&shown(&flow.path))).map(values_written_in).unwrap_or_default()
        {
            flow.context.vars.entry(name).or_insert(value);
        }
        flow
    }
}

/// A flow's variables, and each text that it enters under the name that stands for it.
fn values_written_in(mut flow: Flow) -> BTreeMap<String, Written<String>> {
    let mut values = flow.context.vars.clone();
    for part in flow.parts() {
        if let Part::Step(Step {
            action: Action::Set { vars } | Action::Script { vars, .. },
            place,
            ..
        }) = &part
        {
            for (name, value) in vars.iter().filter(|(_, value)| template::is_literal(value)) {
                values
                    .entry(name.clone())
                    .or_insert_with(|| Written { value: value.clone(), place: place.clone() });
            }
        }
        if let Part::Step(step) = part
            && let (Some(name), Some(text)) = (&step.input_name, step.action.entered_text())
            && template::sole_name(text).is_none()
            && template::expressions(text).is_empty()
        {
            values.insert(name.clone(), Written { value: text.clone(), place: step.place.clone() });
        }
    }
    values
}

/// Puts a reference in place of the text that a step enters, and gives the variables behind that text.
pub(super) fn withhold_entered_text(step: &mut Step, job: &Job) -> Vec<String> {
    match (&step.input_name, step.action.entered_text()) {
        // What a script gives is not in the step, and no variable could stand for it.
        (Some(name), Some(text)) if !text.is_empty() && template::expressions(text).is_empty() => {
            job.variables_behind(&std::mem::replace(text, template::reference(name)))
        }
        _ => Vec::new(),
    }
}

/// The flow's context without any value that is, or may turn out to be, a password.
pub(super) fn context_for_replay(
    job: &Job,
    recorder: &Recorder,
    mut withheld: BTreeSet<String>,
) -> Context {
    let mut context =
        Context { secrets: job.variables.declared_only(), ..job.flow.context.clone() };
    for part in context.parts() {
        if let Part::Step(step) = part {
            withheld.extend(withhold_entered_text(step, job));
        }
    }
    let mut used: BTreeSet<String> = context
        .start(job.platform)
        .into_iter()
        .chain(context.url.iter().filter(|_| job.site.is_some()))
        .flat_map(|start| job.variables_behind(&start.value))
        .collect();
    let mut replayed: Vec<Step> =
        recorder.journal().steps.iter().filter_map(|record| record.replay.clone()).collect();
    for mut part in replayed.iter_mut().map(Part::Step).chain(context.parts()) {
        part.visit_texts(&mut |text, _| used.extend(job.variables_behind(text)));
    }
    let has_scripts = job.flow.uses_javascript();
    context.vars.retain(|name, _| {
        (has_scripts || used.contains(name))
            && !withheld.contains(name)
            && !job.variables.is_secret(name)
            && !recorder.redactor().is_secret(name)
    });
    context
}

fn fallbacks(record: &StepRecord, primary: Option<&Locator>) -> Vec<Locator> {
    record
        .element
        .iter()
        .flat_map(Locator::of_element)
        .filter(|fallback| Some(fallback) != primary)
        .collect()
}

impl PlanStep {
    fn of(record: &StepRecord, journal: &Journal) -> Option<Self> {
        let mut perform = record.replay.clone()?;
        let capture = journal.capture_of(record.index);
        let later = capture
            .into_iter()
            .flat_map(|capture| &capture.steps)
            .filter(|&&index| index > record.index && !record.action.only_looks());
        let assertions = later.filter(|&&index| {
            journal.step(index).is_some_and(|step| v2_action(step.action) == "assert")
        });
        let locator = perform.action.target().map(Locator::of);
        let mut input_refs = BTreeMap::new();
        perform.action.visit_texts(&mut |text, _| {
            input_refs.extend(
                template::names(text)
                    .into_iter()
                    .map(|name| (name.to_owned(), format!("env:{name}"))),
            )
        });
        let checkpoint = record.action == ActionKind::Screenshot;
        let pictured = checkpoint || journal.header.screenshots == Screenshots::EveryStep;
        Some(Self {
            id: step_id(record.index),
            action: v2_action(record.action).into(),
            intent: record.written.clone(),
            phase: record.phase,
            source: record.source.clone(),
            fallback_locators: fallbacks(record, locator.as_ref()),
            locator,
            fingerprint: record.element.clone(),
            input_refs,
            expected_state: capture
                .map(|capture| format!("The screen \"{}\" is shown", capture.screen.title()))
                .unwrap_or_default(),
            expected_screen: capture.map(|capture| capture.screen.clone()),
            preconditions: Vec::new(),
            assertion_refs: assertions.map(|&index| step_id(index)).collect(),
            screenshot_policy: if pictured { "after-action" } else { "on-failure" }.into(),
            visual_inspection_policy: if checkpoint { "required" } else { "adaptive" }.into(),
            safety_action: record.risk.map(|risk| risk.to_string()),
            checkpoint,
            execution_mode: "host-automated".into(),
            perform,
        })
    }
}

/// The nearest of the twelve actions that `qa-agent/v2` knows.
pub fn v2_action(action: ActionKind) -> &'static str {
    use ActionKind::*;
    match action {
        Launch => "launch",
        Open | Home | Refresh | SwitchTab | CloseTab | FollowTab => "navigate",
        Tap | DoubleTap | LongPress | Hover | Check | Uncheck | Dialog => "click",
        Fill | Clear => "fill",
        Swipe | Slide | Drag | Scroll | ScrollTo => "swipe",
        Back => "back",
        Wait | Settle | Set | Unset | Script | Ask | Unsupported => "wait",
        _ if action.asserts() || action == Read => "assert",
        Screenshot => "screenshot",
        ClearState | ClearKeychain | Stop | Kill => "reset",
        Restart => "restart-app",
        _ => "input",
    }
}
