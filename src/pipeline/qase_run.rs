//! Runs as results in Qase: each of a case's steps with what was done for it, and the pictures.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};

use super::design::in_qase::footer;
use super::documents::{Case, Subject, digest};
use super::rig::Played;
use super::wording::instruction_in;
use crate::engine::journal::{Journal, Status, StepRecord};
use crate::report::markdown::prose;
use crate::services::Upload;
use crate::services::qase::{Lookup, Qase};
use crate::story::Outcome;

/// The picture of the screen after a step. Steps that share a screen share it.
pub fn picture_of(journal: &Journal, step: usize) -> anyhow::Result<Option<Upload>> {
    let Some(capture) = journal.capture_of(step) else { return Ok(None) };
    let Some(picture) = &capture.picture else { return Ok(None) };
    let name = format!("{}-step-{}.png", journal.header.run_id, capture.steps[0]);
    Ok(Some(Upload { name, bytes: crate::store::read(&journal.folder.join(&picture.file))? }))
}

/// The engine's steps by the numbers of the instructions that they serve. One that a person added goes with the one before.
pub fn by_instruction<'j>(
    journal: &'j Journal,
    case: &Case,
) -> BTreeMap<usize, Vec<&'j StepRecord>> {
    let (mut number, mut all) = (1, BTreeMap::<_, Vec<_>>::new());
    for record in journal
        .steps
        .iter()
        .filter(|record| record.status != Status::NotRun || record.message.is_some())
    {
        number = instruction_in(&record.notes)
            .filter(|own| (1..=case.steps.len()).contains(own))
            .unwrap_or(number);
        all.entry(number).or_default().push(record);
    }
    all
}

async fn steps_of(qase: &Qase, case: &Case, journal: &Journal) -> anyhow::Result<Vec<Value>> {
    let (mut steps, mut hashes) = (Vec::new(), HashMap::<String, String>::new());
    for (position, records) in by_instruction(journal, case) {
        let (mut attachments, mut lines) = (Vec::new(), String::new());
        for record in &records {
            let message = record
                .message
                .as_ref()
                .map(|message| format!(": {}", prose(message)))
                .unwrap_or_default();
            lines += &format!("- {} ({}){message}\n", prose(&record.label), record.status);
            let Some(picture) = picture_of(journal, record.index)? else { continue };
            if !hashes.contains_key(&picture.name) {
                hashes.insert(picture.name.clone(), qase.upload(&picture).await?);
            }
            attachments.push(hashes[&picture.name].clone());
        }
        attachments.dedup();
        let has = |status| records.iter().any(|record| record.status == status);
        let status = match (has(Status::Failed), has(Status::NotRun)) {
            (true, _) if journal.outcome() == crate::engine::journal::Outcome::Fail => "failed",
            (false, false) => "passed",
            _ => "blocked",
        };
        steps.push(json!({ "position": position, "status": status, "comment": lines, "attachments": attachments }));
    }
    let reached = steps.last().and_then(|last| last["position"].as_u64()).unwrap_or(0) as usize;
    let unreached = (reached + 1..=case.steps.len()).filter(|_| !journal.outcome().is_complete());
    steps.extend(unreached.map(
        |position| json!({ "position": position, "status": "blocked", "comment": "Not reached" }),
    ));
    Ok(steps)
}

/// Gives the id of a completed run with these results. In it, `others` stand as untested.
/// One that a stopped command left open is taken up.
pub async fn report(
    qase: &Qase,
    ticket: &Subject,
    purpose: &str,
    all: &[(&Case, Played)],
    others: &[Case],
) -> anyhow::Result<u64> {
    let (title, cases) = (
        format!("{}: {purpose}", ticket.jira_key),
        all.iter()
            .map(|(case, _)| *case)
            .chain(others)
            .map(|case| case.id)
            .collect::<BTreeSet<_>>(),
    );
    let mark = format!(
        "{}-{}",
        ticket.mark("run"),
        digest(cases.iter().map(u64::to_string).chain([purpose.into()]))
    );
    let body = json!({ "title": title, "description": footer(&mark), "cases": cases, "is_autotest": true });
    let run = qase
        .find_or_create(&Lookup { kind: "run", filters: &[("search", title)], mark: &mark }, body)
        .await?;
    for (case, played) in all {
        let status = match played.outcome {
            Outcome::Pass | Outcome::Adapted => "passed",
            Outcome::Fail => "failed",
            _ => "blocked",
        };
        let said = played
            .reason
            .as_ref()
            .map(|reason| format!("{}\n\n", prose(reason)))
            .unwrap_or_default();
        let mut body = json!({ "status": status, "comment": format!("{said}{}", footer(&mark)), "time_ms": 0, "steps": [] });
        if let Some(run) = &played.run {
            (body["time_ms"], body["steps"]) =
                (run.duration_ms().into(), steps_of(qase, case, &run.journal).await?.into());
        }
        qase.report(run, case.id, &mark, body).await?;
    }
    qase.complete(run).await.map(|()| run)
}
