//! Plays one case on a device, as a story: with its hooks, under the safety policy, and with only the variables that were given.

use std::path::Path;

use qa_agent_core::Platform;
use url::Url;

use super::documents::Case;
use super::{Interrupted, Pipeline};
use crate::engine::journal::{Origin, Status};
use crate::engine::plan::Plan;
use crate::engine::policy::{Guard, Policy};
use crate::engine::{Screenshots, Script, sounds_secret};
use crate::explore::BASE_URL;
use crate::explore::pilot::{Findings, Kind, Logbook, NEW_PASSWORD, addresses_in};
use crate::flow::plain_story::{Mode, PlainStory};
use crate::flow::{self, Flow, Step, Written, template, whole};
use crate::input_error::{InputError, Place};
use crate::report::RunResult;
use crate::story::Outcome;
use crate::story::modes::{in_one_line, meter, model_pilot};
use crate::story::stage::Stage;
use crate::suite::BaselineUse;

/// A word that is new in each run.
const UNIQUE: &str = "UNIQUE";
/// Stands for a build, whose path is another on each machine.
const APP: &str = "APP";
pub const OWN_VARIABLES: [&str; 3] = [BASE_URL, UNIQUE, NEW_PASSWORD];

#[derive(Clone, Copy)]
pub enum Play<'a> {
    /// A model follows the case's instructions.
    Explore,
    /// The flow of this text.
    Flow(&'a str),
    /// The same flow by this plan of it, which may be adapted.
    Replay(&'a str, &'a Plan),
}

pub struct Played {
    pub outcome: Outcome,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// None if it could not begin.
    pub run: Option<RunResult>,
    pub findings: Findings,
}

impl Played {
    pub fn blocked(reason: String) -> Self {
        Self {
            outcome: Outcome::Blocked,
            reason: Some(reason),
            run: None,
            findings: Findings::default(),
        }
    }

    fn of(run: RunResult, findings: Findings) -> Self {
        let steps = &run.journal.steps;
        let was_stopped =
            steps.iter().any(|step| step.status == Status::NotRun && step.message.is_some());
        let has_checked = steps.iter().any(|step| step.succeeded() && step.action.asserts());
        let (outcome, reason) = match Outcome::from(run.outcome()) {
            Outcome::Blocked if findings.needs_confirmation || was_stopped => {
                (Outcome::NeedsConfirmation, run.reason())
            }
            Outcome::Pass | Outcome::Adapted if !has_checked => {
                (Outcome::Blocked, Some("the flow asserts nothing"))
            }
            outcome => (outcome, run.reason()),
        };
        Self { outcome, reason: reason.map(str::to_owned), run: Some(run), findings }
    }
}

impl Pipeline<'_> {
    fn story(&self, case: &Case, file: &Path) -> PlainStory {
        let place = Place::file(file, "");
        let hooks = |names: &[String]| {
            names.iter().map(|name| Written { value: name.clone(), place: place.clone() }).collect()
        };
        PlainStory {
            name: format!("{}: {}", self.state.key, case.title),
            setup: hooks(&self.options.setup),
            teardown: hooks(&self.options.teardown),
            ..PlainStory::new(
                &format!("{}-{}", self.state.key, case.mark),
                Mode::HappyPath,
                place.clone(),
            )
        }
    }

    /// Refuses what would keep every case from running.
    pub fn vet_device(&self) -> Result<(), InputError> {
        let options = self.shared.options;
        if options.base_url.is_none() && options.app.is_none() {
            return Err(InputError::new("it is not known where the app is")
                .help("give `--base-url` or set DEFAULT_BASE_URL; for a phone, give `--app`"));
        }
        let mut hooks = self.options.setup.iter().chain(&self.options.teardown);
        if let Some(name) = hooks
            .find(|name| crate::story::hooks::find(&self.shared.project.folder, name).is_none())
        {
            let folder = self.shared.project.folder.join("hooks");
            return Err(InputError::new(format!(
                "there is no hook `{name}` in {}",
                folder.display()
            ))
            .help("write it there, or check `--project-dir`"));
        }
        Stage::new(&self.shared, &PlainStory::new("", Mode::HappyPath, Place::default())).map(drop)
    }

    /// The case's instructions as templates.
    pub(super) fn instructions(&self, case: &Case) -> Vec<String> {
        case.steps.iter().map(|step| crate::story::wording::as_template(step, |_| true)).collect()
    }

    /// The text of a flow at `file` that takes these steps for the case.
    pub(super) fn flow_of(
        &self,
        case: &Case,
        file: &Path,
        steps: Vec<Step>,
    ) -> Result<String, InputError> {
        let story = self.story(case, file);
        let mut flow =
            Stage::new(&self.shared, &story)?.empty_flow(file.into(), story.name.clone());
        flow.steps = steps.into_iter().map(Into::into).collect();
        for app in flow.context.app.values_mut().filter(|app| Path::new(&app.value).exists()) {
            app.value = template::reference(APP);
        }
        let (named, secrets) = (case.instructions(), &self.shared.options.more.secrets);
        let is_declared = |name: &&str| secrets.contains(*name) && !sounds_secret(name);
        flow.context.secrets =
            template::names(&named).into_iter().filter(is_declared).map(str::to_owned).collect();
        Ok(whole::in_yaml(&flow))
    }

    fn script(
        &self,
        stage: &Stage<'_>,
        words: String,
        file: &Path,
        play: Play<'_>,
    ) -> Result<Script, InputError> {
        let store = self.shared.store;
        let of_flow =
            |flow: Flow| Script { origin: Origin::of(&flow, store), flow, recording: None };
        Ok(match play {
            Play::Explore => stage.script(words, None),
            Play::Flow(text) => of_flow(flow::load_text(file, text)?),
            Play::Replay(text, plan) => {
                let (own, mut replay) = (
                    of_flow(flow::load_text(file, text)?),
                    plan.to_script(&file.with_extension("plan.json"), store),
                );
                (replay.origin, replay.flow.context) = (own.origin, own.flow.context);
                replay
            }
        })
    }

    async fn perform(
        &self,
        stage: &mut Stage<'_>,
        case: &Case,
        file: &Path,
        play: Play<'_>,
    ) -> anyhow::Result<Played> {
        stage.set_up().await.map_err(anyhow::Error::msg)?;
        let words = stage.worded(&case.instructions(), true);
        // Whoever can edit a ticket must not get at the job's other secrets, nor send these elsewhere.
        if let Some(name) = template::names(&words).into_iter().find(|name| !stage.is_given(name)) {
            anyhow::bail!(
                "the case uses ${{{name}}}, which was not given; pass `--secret {name}` or `--var {name}=…`"
            );
        }
        let (policy, given) = (Policy::load(self.shared.store)?, stage.given());
        let guard = match given.vars.get(BASE_URL).filter(|_| stage.platform == Platform::Web) {
            Some(start) => {
                Guard { policy, home: Url::parse(start).into_iter().collect(), ..Guard::default() }
            }
            None => Guard::of_written_steps(policy, |_| false),
        };
        if let Some(objection) =
            addresses_in(&words).find_map(|address| guard.objection_to_address(address.as_str()))
            && matches!(play, Play::Explore)
        {
            return Ok(Played {
                outcome: Outcome::NeedsConfirmation,
                ..Played::blocked(objection.to_string())
            });
        }
        let (meter, logbook, mission) =
            (meter(stage), Logbook::default(), stage.mission(Kind::HappyPath, &[])?);
        let mut assignment = stage
            .assign(self.script(stage, words, file, play)?, BaselineUse::Ignore)?
            .guarded(guard);
        assignment.steer_with(model_pilot(stage, mission, &meter, &logbook));
        let run = stage.run(&assignment, BaselineUse::Ignore, Screenshots::EveryStep).await;
        self.cost.borrow_mut().add(&meter.spent());
        let findings = std::mem::take(&mut *logbook.open());
        Ok(Played::of(run?, findings))
    }

    /// `file` is where its flow is or will be. Whatever keeps it from running blocks only this case.
    pub(super) async fn play(
        &self,
        case: &Case,
        file: &Path,
        play: Play<'_>,
    ) -> anyhow::Result<Played> {
        let story = self.story(case, file);
        let mut stage = Stage::new(&self.shared, &story)?;
        let word: String = std::iter::repeat_with(fastrand::lowercase).take(8).collect();
        let build =
            self.shared.options.app.as_ref().and_then(|app| Path::new(app).canonicalize().ok());
        stage.own.insert(UNIQUE.into(), word);
        stage.own.extend(build.map(|build| (APP.to_owned(), build.display().to_string())));
        stage.own.extend(self.passwords.clone());
        self.is_on_a_device.set(true);
        let played = self.perform(&mut stage, case, file, play).await;
        let played = played.unwrap_or_else(|error| Played::blocked(in_one_line(&stage, error)));
        stage.tear_down().await;
        stage.provider.release().await;
        self.is_on_a_device.set(false);
        if stage.is_interrupted() { Err(Interrupted.into()) } else { Ok(played) }
    }
}
