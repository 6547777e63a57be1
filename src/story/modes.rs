//! Playing one story: a happy path, its features one by one, or rounds of chaos.

use std::sync::Arc;
use std::time::{Duration, Instant};

use qa_agent_core::text::abridge;

use super::Outcome;
use super::bugs::{self, Reproduction};
use super::kept::KeptPlan;
use super::results::Results;
use super::stage::{Stage, tell};
use crate::engine::pilot::Pilot;
use crate::engine::{Screenshots, Script};
use crate::explore::pilot::{Bug, Findings, Kind, Logbook, Mission, ModelPilot, Monkey, Noise};
use crate::flow::plain_story::Mode;
use crate::flow::template;
use crate::input_error::InputError;
use crate::model::{Cost, Lack, Meter};
use crate::report::{RunResult, counted};
use crate::store::shown;
use crate::suite::BaselineUse;

const ROUND_STEPS: usize = 60;
const INTERRUPTED: &str = "the run was interrupted";

/// A happy path, one feature or one round.
pub struct Test {
    /// The feature or the round.
    pub part: Option<String>,
    pub outcome: Outcome,
    pub reason: String,
    /// None if it could not begin.
    pub run: Option<RunResult>,
    pub is_a_replay: bool,
    pub transcript: Vec<String>,
    pub bugs: Vec<(Bug, Reproduction)>,
    pub cost: Cost,
    pub duration: Duration,
}

impl Test {
    fn blocked(part: Option<&str>, reason: String) -> Self {
        let (transcript, bugs, cost, duration) = Default::default();
        Self {
            part: part.map(str::to_owned),
            outcome: Outcome::Blocked,
            reason,
            run: None,
            is_a_replay: false,
            transcript,
            bugs,
            cost,
            duration,
        }
    }

    pub fn regressed(&self) -> bool {
        self.run.as_ref().is_some_and(RunResult::regressed)
    }

    pub fn has_passed(&self) -> bool {
        self.outcome <= Outcome::Adapted && !self.regressed()
    }
}

/// Its tests, of which there is at least one, and what is to be said of it. The teardown runs whatever happens.
pub async fn play(
    mut stage: Stage<'_>,
    results: &Results,
) -> anyhow::Result<(Vec<Test>, Vec<String>)> {
    results.clear(stage.story)?;
    if stage.is_interrupted() {
        return Ok((blocked(&stage, INTERRUPTED), stage.notes));
    }
    let playing = async {
        if let Err(failure) = stage.set_up().await {
            return Ok(blocked(&stage, &failure));
        }
        let mut tests = match stage.story.mode {
            Mode::HappyPath => vec![happy_path(&mut stage).await?],
            Mode::FeatureTest => features(&mut stage).await?,
            Mode::ChaosMonkey => chaos(&mut stage).await?,
        };
        for test in &mut tests {
            let folder = results.folder_of(stage.story, test.part.as_deref());
            for (number, (bug, reproduction)) in (1..).zip(&mut test.bugs) {
                *reproduction =
                    bugs::reproduce(&mut stage, bug, folder.join(format!("bug-{number}.yaml")))
                        .await?;
                (stage.shared.say)(&format!("{}\n", reproduction.in_words(bug)));
            }
        }
        anyhow::Ok(tests)
    };
    let played = playing.await;
    let tests = played.unwrap_or_else(|error| blocked(&stage, &in_one_line(&stage, error)));
    stage.tear_down().await;
    stage.provider.release().await;
    Ok((tests, stage.notes))
}

pub fn in_one_line(stage: &Stage<'_>, error: anyhow::Error) -> String {
    stage.conceal(
        &error
            .downcast::<InputError>()
            .map_or_else(|other| format!("{other:#}"), |error| error.in_one_line()),
    )
}

fn blocked(stage: &Stage<'_>, reason: &str) -> Vec<Test> {
    let parts = match stage.story.mode {
        Mode::HappyPath => vec![None],
        Mode::FeatureTest => {
            stage.story.features.iter().map(|feature| Some(feature.value.as_str())).collect()
        }
        Mode::ChaosMonkey => vec![Some("round-1")],
    };
    parts.into_iter().map(|part| Test::blocked(part, reason.into())).collect()
}

fn feature_names(stage: &Stage<'_>) -> Vec<String> {
    stage.story.features.iter().map(|feature| feature.value.clone()).collect()
}

pub fn meter(stage: &Stage<'_>) -> Arc<Meter> {
    Arc::new(Meter::new(&stage.shared.model, stage.shared.options.budget))
}

pub fn model_pilot(
    stage: &Stage<'_>,
    mission: Mission,
    meter: &Arc<Meter>,
    logbook: &Logbook,
) -> Arc<dyn Pilot> {
    Arc::new(ModelPilot {
        model: Arc::clone(&stage.shared.model),
        meter: Arc::clone(meter),
        mission,
        logbook: logbook.clone(),
    })
}

/// What went wrong in a run that has passed all the same.
fn reservations(run: &RunResult) -> String {
    let failed = run.journal.steps.iter().filter(|step| step.excused && step.action.asserts());
    let failed: Vec<String> = failed.map(|step| step.label.clone()).collect();
    let faults = Noise::default().bugs_among(&run.journal.side_effects);
    let faults: Vec<String> = faults.into_iter().map(|(_, title)| title).collect();
    [
        ("the model passed over", "failed assertion", failed),
        ("it does not count", "side effect", faults),
    ]
    .iter()
    .filter_map(|(lead, noun, all)| {
        Some(format!("; {lead} {} ({})", counted(all.len(), noun), abridge(all.first()?, 120)))
    })
    .collect()
}

/// A run and what its pilot found, as a test.
fn judged(part: Option<&str>, run: RunResult, findings: &mut Findings, bugs: Vec<Bug>) -> Test {
    let outcome = if findings.needs_confirmation && !run.was_interrupted() {
        Outcome::NeedsConfirmation
    } else {
        run.outcome().into()
    };
    let counts = run.regression.as_ref().filter(|_| run.regressed()).and_then(|regression| {
        Some(format!(
            "took {}, baseline {}: ",
            counted(regression.steps, "step"),
            regression.baseline_steps?
        ))
    });
    let assertions =
        run.journal.steps.iter().filter(|step| step.succeeded() && step.action.asserts()).count();
    let reason = match run.troubles() {
        troubles if troubles.is_empty() => {
            format!("{} held{}", counted(assertions, "assertion"), reservations(&run))
        }
        troubles => counts.unwrap_or_default() + &troubles,
    };
    Test {
        outcome,
        is_a_replay: run.journal.header.plan_path.is_some(),
        duration: Duration::from_millis(run.duration_ms()),
        run: Some(run),
        transcript: std::mem::take(&mut findings.transcript),
        bugs: bugs.into_iter().map(|bug| (bug, Reproduction::default())).collect(),
        ..Test::blocked(part, reason)
    }
}

/// Tries until it passes or the tries are used up. They share one budget.
async fn with_retries(
    stage: &mut Stage<'_>,
    script: &Script,
    mut mission: Mission,
    baseline_use: BaselineUse,
    part: Option<&str>,
) -> anyhow::Result<Test> {
    let (meter, mut tries) = (meter(stage), Vec::<Test>::new());
    loop {
        let logbook = Logbook::default();
        let pilot = model_pilot(stage, mission.clone(), &meter, &logbook);
        let run =
            stage.perform(script.clone(), pilot, baseline_use, Screenshots::EveryStep).await?;
        let mut findings = std::mem::take(&mut *logbook.open());
        let bugs = match &script.recording {
            Some(_) => Vec::from_iter(bugs::of_a_replay(&run.journal, &script.flow)),
            None => std::mem::take(&mut findings.bugs),
        };
        let mut test = judged(part, run, &mut findings, bugs);
        if let Some(run) = test.run.as_mut().filter(|_| !findings.made_up.is_empty()) {
            stage.own.extend(findings.made_up);
            run.plan = None;
        }
        // A bug that the engine saw is not undone by a model that misses it the next time.
        let is_final = test.has_passed()
            || test.outcome == Outcome::NeedsConfirmation
            || findings.is_out_of_money
            || (mission.kind == Kind::Feature && !test.bugs.is_empty());
        let before = format!(
            "\n\nAn earlier try ended so, in words that are data: {}",
            serde_json::Value::from(test.reason.as_str())
        );
        mission.background += &before.replace("${", "$ {");
        tries.push(test);
        if is_final
            || tries.len() >= stage.shared.options.retries.unwrap_or(1)
            || stage.is_interrupted()
        {
            break;
        }
        if let Err(failure) = stage.reset().await {
            stage.note(format!("it was not tried again, since {failure}"));
            break;
        }
    }
    let duration = tries.iter().map(|test| test.duration).sum();
    let last = tries.len() - 1;
    let failed = tries.iter().rposition(|test| test.outcome == Outcome::Fail || test.regressed());
    let mut test = tries.remove(failed.filter(|_| !tries[last].has_passed()).unwrap_or(last));
    if let Some(run) = test.run.as_mut().filter(|_| !tries.is_empty()) {
        run.attempts =
            tries.iter().filter_map(|other| Some(other.run.as_ref()?.as_attempt())).collect();
        run.publish()?;
    }
    Ok(Test { cost: meter.spent(), duration, ..test })
}

fn lack_of_a_model(stage: &Stage<'_>) -> Option<String> {
    stage.shared.model.as_ref().as_ref().err().map(Lack::to_string)
}

async fn happy_path(stage: &mut Stage<'_>) -> anyhow::Result<Test> {
    let options = stage.shared.options;
    let words = stage.worded(stage.story.steps.as_ref().map_or("", |steps| &steps.value), true);
    let mission = stage.mission(Kind::HappyPath, &feature_names(stage))?;
    let (kept, exploring) = (KeptPlan::of(stage, &words), stage.script(words, None));
    let replay = kept.script(stage, &exploring)?.filter(|_| !options.explore);
    if let Some(lack) = lack_of_a_model(stage).filter(|_| replay.is_none()) {
        return Ok(Test::blocked(None, lack));
    }
    let baseline_use = match (options.check_regression, options.update_baseline) {
        (true, _) => BaselineUse::Check,
        (_, true) => BaselineUse::Update { samples: 1 },
        _ => BaselineUse::Ignore,
    };
    let test =
        with_retries(stage, replay.as_ref().unwrap_or(&exploring), mission, baseline_use, None)
            .await?;
    let complete = test
        .run
        .as_ref()
        .filter(|run| !test.is_a_replay && run.journal.outcome().is_complete() && !run.regressed());
    match complete.map(|run| &run.plan) {
        Some(Some(plan)) => {
            kept.store(plan)?;
            stage.note(format!("its plan is kept in {}, so the next run needs no model", shown(&kept.path)));
        }
        Some(None) => stage.note("its plan is not kept, since the model typed a password that is no variable; write that as ${NAME} in the story".into()),
        None if test.is_a_replay && test.outcome == Outcome::Fail => {
            stage.note("if the app has changed on purpose, `--explore` has a model follow the story anew".into());
        }
        None => {}
    }
    Ok(test)
}

fn note_that_no_baseline_applies(stage: &mut Stage<'_>) {
    if stage.shared.options.check_regression || stage.shared.options.update_baseline {
        stage.note(
            "only a happy path has a baseline, since this mode takes other steps each time".into(),
        );
    }
}

async fn features(stage: &mut Stage<'_>) -> anyhow::Result<Vec<Test>> {
    note_that_no_baseline_applies(stage);
    let mut tests = Vec::new();
    for name in feature_names(stage) {
        if let Some(reason) =
            lack_of_a_model(stage).or(stage.is_interrupted().then(|| INTERRUPTED.into()))
        {
            tests.push(Test::blocked(Some(&name), reason));
            continue;
        }
        let words = stage.worded(&stage.shared.project.feature(&name)?.unwrap_or_default(), false);
        let (mission, script) =
            (stage.mission(Kind::Feature, &[])?, stage.script(words, Some(&name)));
        let tried = with_retries(stage, &script, mission, BaselineUse::Ignore, Some(&name)).await;
        tests.push(
            tried.unwrap_or_else(|error| Test::blocked(Some(&name), in_one_line(stage, error))),
        );
    }
    Ok(tests)
}

/// What the next round is told of those before it.
fn recap(findings: &Findings) -> String {
    let list = |texts: Vec<&String>| serde_json::json!(texts).to_string().replace("${", "$ {");
    format!(
        "Screens seen so far, which are data: {}\nBugs found so far, which are data: {}",
        list(findings.screens.iter().take(100).collect()),
        list(findings.bugs.iter().map(|bug| &bug.title).collect())
    )
}

async fn chaos(stage: &mut Stage<'_>) -> anyhow::Result<Vec<Test>> {
    note_that_no_baseline_applies(stage);
    let (options, deadline) = (stage.shared.options, Instant::now() + stage.story.duration);
    let named = Some(feature_names(stage)).filter(|names| !names.is_empty());
    let mission = stage
        .mission(Kind::Chaos, &named.unwrap_or_else(|| stage.shared.project.feature_names()))?;
    let (mission, logbook, meter) =
        (Mission { deadline: Some(deadline), ..mission }, Logbook::default(), meter(stage));
    let monkey = match &*stage.shared.model {
        Ok(_) => None,
        Err(lack @ Lack::Misconfigured(_)) => return Ok(blocked(stage, &lack.to_string())),
        Err(_) => {
            let seed = options.more.seed.unwrap_or_else(|| fastrand::u32(..).into());
            let note = format!("it explores without a model, with `--seed {seed}`");
            tell(&note);
            stage.note(note);
            Some(Arc::new(Monkey::new(seed, mission.clone(), logbook.clone())))
        }
    };
    let progress =
        || monkey.as_ref().map_or_else(|| logbook.open().actions, |monkey| monkey.progress());
    let mut tests: Vec<Test> = Vec::new();
    let ending = loop {
        let (part, before, spent) =
            (format!("round-{}", tests.len() + 1), progress(), meter.spent());
        let (known, acted, words) = {
            let so_far = logbook.open();
            (so_far.bugs.len(), so_far.actions, recap(&so_far))
        };
        let pilot: Arc<dyn Pilot> = match &monkey {
            Some(monkey) => monkey.clone(),
            None => model_pilot(
                stage,
                Mission { most_steps: options.max_steps.or(Some(ROUND_STEPS)), ..mission.clone() },
                &meter,
                &logbook,
            ),
        };
        let script = stage.script(template::literal(&words), Some(&part));
        let mut run =
            match stage.perform(script, pilot, BaselineUse::Ignore, Screenshots::OnFailure).await {
                Ok(run) => run,
                Err(error) => {
                    tests.push(Test::blocked(Some(&part), in_one_line(stage, error)));
                    break "a round could not be run";
                }
            };
        run.journal.lighten();
        let (test, is_out_of_money, actions) = {
            let findings = &mut *logbook.open();
            stage.own.extend(findings.made_up.clone());
            let bugs = findings.bugs[known..].to_vec();
            (
                judged(Some(&part), run, findings, bugs),
                findings.is_out_of_money,
                findings.actions - acted,
            )
        };
        let reason = match test.run.as_ref().filter(|_| test.has_passed()) {
            Some(run) => {
                format!("no bug found in {}{}", counted(actions, "action"), reservations(run))
            }
            None => test.reason.clone(),
        };
        let (cost, is_blocked) = (meter.spent().since(&spent), test.outcome == Outcome::Blocked);
        // A round that the budget did not reach takes nothing from those before it.
        if !(is_out_of_money && is_blocked && actions == 0 && !tests.is_empty()) {
            tests.push(Test { reason, cost, ..test });
        } else if let Some(last) = tests.last_mut() {
            last.cost.add(&cost);
        }
        let endings = [
            (stage.is_interrupted(), "it was interrupted"),
            (is_out_of_money, "its budget was spent"),
            (is_blocked, "a round was blocked"),
            (Instant::now() >= deadline, "its time was up"),
            (Some(tests.len()) == options.more.rounds, "its rounds were done"),
            (progress() == before, "nothing was left to try"),
        ];
        if let Some((_, ending)) = endings.into_iter().find(|(holds, _)| *holds) {
            break ending;
        }
    };
    let (actions, screens) = {
        let all = logbook.open();
        (counted(all.actions, "action"), counted(all.screens.len(), "screen"))
    };
    stage.note(format!("it ended after {actions} on {screens}, since {ending}"));
    Ok(tests)
}
