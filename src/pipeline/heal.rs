//! The fifth stage: each failure gets what its class calls for. Only an edited flow that passes turns one around.

use std::path::Path;

use super::automate::{description, plan_of_run};
use super::branch::{Branch, Manifest};
use super::defect::Defect;
use super::documents::{
    Action, Agent, Case, Edit, Executed, Failure, Healed, Healing, Measure, Script, Status, Verdict,
};
use super::execute::{failure_of, verdict_of};
use super::rig::{Play, Played};
use super::{Pipeline, qase_run};
use crate::engine::journal::Journal;
use crate::engine::plan::Plan;
use crate::flow::edit::retarget;
use crate::flow::{self, Flow, Item, Step, whole};
use crate::input_error::{InputError, Place};
use crate::report::Class;
use crate::report::terminal::plain;
use crate::story::Outcome;

const ENVIRONMENT_LOG: &str = "environment.log";

/// The flow with the selectors that a replay has found, and otherwise as it was typed.
fn retargeted(
    file: &Path,
    text: &str,
    mut plan: Plan,
    replay: &Journal,
) -> Result<(String, Vec<Edit>), InputError> {
    let (place, mut text, mut edits) = (Place::file(file, text), text.to_owned(), Vec::new());
    // The last comes first, so that places hold.
    for (record, adaptation) in
        replay.steps.iter().rev().filter_map(|record| Some((record, record.adaptation.as_ref()?)))
    {
        let former = plan.adopt(record, &replay.header.run_id).zip(record.source.as_ref());
        let (former, source) = former.ok_or_else(|| {
            InputError::new(format!("its plan does not say where {} stands", record.written))
        })?;
        text =
            retarget(&text, &place.at(source.line, source.column), &former, &adaptation.selector)?;
        edits.insert(0, Edit { from: record.written.clone(), to: adaptation.proposed.clone() });
    }
    Ok((text, edits))
}

/// The flow with the steps of a replay that a model has mended.
fn rewritten(flow: Flow, replay: &Journal) -> Result<(String, Vec<Edit>), InputError> {
    let plain_step =
        |item: &Item| if let Item::Step(step) = item { Some(*step.clone()) } else { None };
    let is_flat = flow.setup.is_empty() && flow.teardown.is_empty() && flow.includes.is_empty();
    let former: Option<Vec<Step>> = flow.steps.iter().map(plain_step).collect();
    let former = former.filter(|_| is_flat).ok_or_else(|| {
        InputError::new("a model found a way, but the flow is no plain list of steps")
    })?;
    let (mut steps, mut edits, mut next, mut is_mending) =
        (Vec::<Item>::new(), Vec::<Edit>::new(), 0, false);
    for (record, mut step) in
        replay.steps.iter().filter_map(|record| Some((record, record.replay.clone()?)))
    {
        if record.is_a_mend() {
            let replaced = former.get(next);
            step.note = replaced.and_then(|replaced| replaced.note.clone());
            match edits.last_mut().filter(|_| is_mending) {
                Some(edit) => edit.to += &format!(", {}", record.written),
                None => edits.push(Edit {
                    from: replaced.map(|step| step.action.in_words()).unwrap_or_default(),
                    to: record.written.clone(),
                }),
            }
        } else if let Some(skipped) =
            former[next..].iter().position(|own| own.action.in_words() == record.written)
        {
            (step, next) = (former[next + skipped].clone(), next + skipped + 1);
        }
        if let Some((target, adaptation)) = step.action.target_mut().zip(record.adaptation.as_ref())
        {
            target.clone_from(&adaptation.selector);
            edits.push(Edit { from: record.written.clone(), to: adaptation.proposed.clone() });
        }
        is_mending = record.is_a_mend();
        steps.push(step.into());
    }
    Ok((whole::in_yaml(&Flow { steps, ..flow }), edits))
}

struct Ward<'a, 'p> {
    pipeline: &'a Pipeline<'p>,
    executed: &'a Executed,
    branch: &'a mut Branch<'p>,
    manifest: Manifest,
    /// The runs of the edited flows.
    healed: Vec<(&'a Case, Played)>,
}

fn action(failure: &Failure, action: Measure, detail: impl Into<String>) -> Action {
    let (edits, defect, qase_defect_id) = Default::default();
    Action {
        case_id: failure.case_id,
        class: failure.class,
        action,
        detail: detail.into(),
        edits,
        defect,
        qase_defect_id,
    }
}

impl<'a> Ward<'a, '_> {
    async fn treat(
        &mut self,
        case: &'a Case,
        script: &Script,
        failure: &Failure,
    ) -> anyhow::Result<Action> {
        let said = || failure.evidence.first().unwrap_or(&failure.reason).clone();
        match failure.class {
            Class::Data => Ok(action(failure, Measure::DataCorrectionNeeded, said())),
            Class::Environment => {
                let state = &self.pipeline.state;
                let log = std::fs::read_to_string(state.path(ENVIRONMENT_LOG)).unwrap_or_default();
                let line =
                    format!("{:.0} case {}: {}\n", jiff::Timestamp::now(), case.id, plain(&said()));
                state.write(ENVIRONMENT_LOG, (log + &line).as_bytes())?;
                Ok(action(failure, Measure::EnvironmentIssue, said()))
            }
            Class::Script => self.mend(case, script, failure).await,
            Class::Defect => self.confirm(case, script, failure).await,
        }
    }

    /// Files the defect if a second run shows it too.
    async fn confirm(
        &self,
        case: &Case,
        script: &Script,
        failure: &Failure,
    ) -> anyhow::Result<Action> {
        let again = self.pipeline.run_script(case, script, self.branch).await?;
        let second = failure_of(case, &again).filter(|second| second.class == Class::Defect);
        let (Some(second), Some(run), Ok((_, flow))) =
            (second, &again.run, self.branch.flow_of(script))
        else {
            let otherwise =
                again.reason.map_or("passed".into(), |reason| format!("ended otherwise: {reason}"));
            return Ok(action(
                failure,
                Measure::NotReproduced,
                format!("no defect was filed, since a second run {otherwise}"),
            ));
        };
        let defect = Defect {
            executed: self.executed,
            case,
            failure: &second,
            journal: &run.journal,
            flow: &flow,
        };
        let filed = self.pipeline.file(&defect).await?;
        let measure = if filed.is_new { Measure::DefectCreated } else { Measure::DefectKnown };
        let detail = second.reason.clone()
            + if filed.is_closed { "; its bug is closed, and has a comment" } else { "" };
        Ok(Action {
            defect: Some(filed.name),
            qase_defect_id: filed.qase_id,
            ..action(&second, measure, detail)
        })
    }

    async fn mend(
        &mut self,
        case: &'a Case,
        script: &Script,
        failure: &Failure,
    ) -> anyhow::Result<Action> {
        let (pipeline, review) =
            (self.pipeline, |why: String| Ok(action(failure, Measure::NeedsReview, why)));
        let entry =
            self.manifest.scripts.get(&case.mark).cloned().filter(|_| script.file.is_some());
        let plan = entry.as_ref().map(|entry| self.branch.plan_of(entry)).transpose()?.flatten();
        let (Some(mut entry), Some(plan), Ok((file, text))) =
            (entry, plan, self.branch.flow_of(script))
        else {
            return review(format!(
                "it has never passed as it is, so there is nothing to adapt from: {}",
                failure.reason
            ));
        };
        let replay = pipeline.play(case, &file, Play::Replay(&text, &plan)).await?;
        let journal = match (&replay.run, replay.outcome) {
            (Some(run), Outcome::Adapted) => &run.journal,
            (_, Outcome::Pass) => {
                return Ok(action(
                    failure,
                    Measure::NotReproduced,
                    "a second run passed without any edit",
                ));
            }
            // What fails after a guess at the element may be the guess's fault, so it is no defect.
            _ => {
                return review(format!(
                    "adapting did not get it to pass: {}",
                    replay.reason.unwrap_or_default()
                ));
            }
        };
        let edited = match journal.steps.iter().any(|step| step.is_a_mend()) {
            true => flow::load_text(&file, &text).and_then(|flow| rewritten(flow, journal)),
            false => retargeted(&file, &text, plan, journal),
        };
        let (text, edits) = match edited {
            Ok(edited) => edited,
            Err(error) => return review(error.in_one_line()),
        };
        let is_lost = |name: &&String| {
            edits.iter().any(|edit| {
                edit.from.contains(&format!("\"{name}\""))
                    && !edit.to.contains(&format!("\"{name}\""))
            })
        };
        if let Some(name) = case.required_texts.iter().find(is_lost) {
            let why = format!("it would pass without \"{name}\", which its criterion asks for");
            return Ok(Action { edits, ..action(failure, Measure::NeedsReview, why) });
        }
        let again = pipeline.play(case, &file, Play::Flow(&text)).await?;
        let Some(plan) = plan_of_run(&again) else {
            let why = format!("the edited flow did not pass: {}", again.reason.unwrap_or_default());
            return Ok(Action { edits, ..action(failure, Measure::NeedsReview, why) });
        };
        pipeline.shelve(self.branch, &mut entry, text, Some(plan))?;
        self.manifest.scripts.insert(case.mark.clone(), entry);
        self.branch.commit(&self.manifest, &format!("heal the flow of case {}", case.id)).await?;
        let detail = edits
            .iter()
            .map(|Edit { from, to }| format!("{from} is now {to}"))
            .collect::<Vec<_>>()
            .join("; ");
        self.healed.push((
            case,
            Played { outcome: Outcome::Adapted, reason: Some(detail.clone()), ..again },
        ));
        Ok(Action { edits, ..action(failure, Measure::SelfHealed, detail) })
    }
}

impl Pipeline<'_> {
    pub async fn heal<'p>(
        &'p self,
        executed: &Executed,
        branch: &mut Branch<'p>,
    ) -> anyhow::Result<Healed> {
        self.state.forget(Some(Agent::Healer))?;

        let mut ward = Ward {
            pipeline: self,
            executed,
            manifest: branch.manifest()?,
            branch,
            healed: Vec::new(),
        };
        let mut actions = Vec::new();
        for failure in &executed.failures {
            let case = executed.test_cases.iter().find(|case| case.id == failure.case_id);
            let script = executed.scripts.iter().find(|script| script.case_id == failure.case_id);
            let (case, script) = case.zip(script).ok_or_else(|| {
                InputError::new(format!(
                    "a failure names the case {}, which has no script",
                    failure.case_id
                ))
                .help("run `execute` again")
            })?;
            actions.push(ward.treat(case, script, failure).await?);
        }
        let pr_url =
            ward.branch.propose(&description(&self.state.key, ward.branch, &ward.manifest)).await?;
        // A completed run takes no more results, and should go on showing the failure.
        let run_id = match self
            .qase_of(executed.whereabouts.project_code.as_ref())
            .filter(|_| !ward.healed.is_empty())
        {
            Some(qase) => Some(
                qase_run::report(qase, &executed.ticket, "healed flows", &ward.healed, &[]).await?,
            ),
            None => None,
        };
        let latest = |result: &Verdict| {
            let healed = ward.healed.iter().find(|(case, _)| case.id == result.case_id);
            healed.map_or_else(|| result.clone(), |(case, played)| verdict_of(case, played))
        };
        let count = |measure| actions.iter().filter(|action| action.action == measure).count();
        let summary = Healing {
            self_healed: count(Measure::SelfHealed),
            defects_created: count(Measure::DefectCreated),
            defects_known: count(Measure::DefectKnown),
            data_corrections_needed: count(Measure::DataCorrectionNeeded),
            environment_issues: count(Measure::EnvironmentIssue),
            unresolved: count(Measure::NotReproduced) + count(Measure::NeedsReview),
        };
        let (ticket, results) =
            (executed.ticket.clone(), executed.results.iter().map(latest).collect());
        self.state.keep(Healed {
            agent: Agent::Healer,
            status: Status::Complete,
            ticket,
            actions,
            summary,
            results,
            run_id,
            pr_url,
        })
    }
}
