//! The third stage: a flow and a plan for each automatable case, on a branch and in a pull request.

use std::collections::BTreeSet;

use serde_json::json;

use super::branch::{Branch, Entry, Manifest};
use super::design::in_qase::is_automated;
use super::documents::{Agent, Automated, Case, Designed, Script, Status, Whereabouts, digest};
use super::rig::{Play, Played};
use super::{Pipeline, state, wording};
use crate::engine::plan::Plan;
use crate::explore::draft::as_a_run_of;
use crate::flow::export::{self, Subject, Tool};
use crate::flow::{self, Step, template};
use crate::input_error::InputError;
use crate::report::markdown::{cell, code};
use crate::report::{Class, RunResult};
use crate::store::slug;
use crate::story::Outcome;

const PLAYWRIGHT: &str = "playwright";
/// GitHub refuses a description of over 65,536 characters.
const MOST_ROWS: usize = 100;

/// What became of a case.
#[derive(Default)]
struct Made {
    flow: Option<String>,
    plan: Option<Plan>,
    reproduction: Option<String>,
}

impl Branch<'_> {
    pub fn plan_of(&self, entry: &Entry) -> anyhow::Result<Option<Plan>> {
        let is_current =
            self.files.get(&entry.flow()).is_some_and(|flow| entry.last_seen == digest([flow]));
        let text = self.files.get(&entry.plan()).filter(|_| is_current);
        Ok(text.map(|text| Plan::parse(&self.path(&entry.plan()), text)).transpose()?)
    }

    fn remove(&mut self, entry: &Entry) {
        for name in [entry.flow(), entry.plan()].iter().chain(&entry.playwright) {
            self.files.remove(name);
        }
    }
}

/// The pull request's. Its first and last lines set it off from what people add.
pub fn description(key: &str, branch: &Branch<'_>, manifest: &Manifest) -> String {
    let row = |case: &Case| {
        let entry = manifest.scripts.get(&case.mark);
        let standing = match entry {
            Some(entry) if branch.files.contains_key(&entry.plan()) => cell(&entry.flow()),
            Some(entry) => format!("{}, which has not passed yet", cell(&entry.flow())),
            None if case.automatable => "None yet".into(),
            None => "For a person".into(),
        };
        format!(
            "| {} | {} | {} | {standing} |\n",
            case.id,
            cell(&case.title),
            cell(&case.criteria.join(", "))
        )
    };
    let flows = manifest.scripts.values().filter_map(|entry| branch.files.get(&entry.flow()));
    let names: BTreeSet<String> = flows.flat_map(|flow| template::names(flow)).map(code).collect();
    format!(
        "<!-- qa-agent flows -->\nFlows for the cases of {}. Edits on this branch are kept until their case changes.\n\n\
         | Case | Title | Criteria | Flow |\n|---|---|---|---|\n{}\nRun them with {}. They need these variables: {}.\n<!-- end of qa-agent flows -->",
        code(key),
        manifest.test_cases.iter().take(MOST_ROWS).map(row).collect::<String>(),
        code(&format!("qa-agent run {}", branch.folder)),
        if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") }
    )
}

pub fn plan_of_run(played: &Played) -> Option<Plan> {
    Plan::of(&played.run.as_ref().filter(|_| played.outcome == Outcome::Pass)?.journal)
}

impl Pipeline<'_> {
    async fn explore(&self, case: &Case, file: &std::path::Path) -> anyhow::Result<(Played, Made)> {
        let mut played = self.play(case, file, Play::Explore).await?;
        if !played.findings.made_up.is_empty() && played.outcome == Outcome::Pass {
            played = Played::blocked(
                "the model typed a password that is no variable; write that as ${NAME} in the case"
                    .into(),
            );
        }
        let made = match (&played.run, played.outcome, played.findings.bugs.last()) {
            (Some(RunResult { journal, .. }), Outcome::Pass, _) => {
                let flow = self.flow_of(
                    case,
                    file,
                    journal.kept_steps().filter_map(|record| record.replay.clone()).collect(),
                )?;
                let plan = Plan::of(&as_a_run_of(
                    &mut flow::load_text(file, &flow)?,
                    journal,
                    self.shared.store,
                ));
                Made { flow: Some(flow), plan, reproduction: None }
            }
            (Some(RunResult { journal, .. }), Outcome::Fail, Some(bug)) => {
                let mut records = journal.steps.iter();
                let noted = |step: &Step| {
                    let record = records.find(|record| record.written == step.action.in_words());
                    let number = record.and_then(|record| wording::instruction_in(&record.notes));
                    Step { note: number.map(wording::note_for), ..step.clone() }
                };
                let steps = bug.legs.iter().map(|leg| &leg.step).map(noted).collect();
                Made { reproduction: Some(self.flow_of(case, file, steps)?), ..Made::default() }
            }
            _ => Made::default(),
        };
        Ok((played, made))
    }

    /// `known` is its flow on the branch, which has no plan.
    async fn make(
        &self,
        case: &Case,
        file: &std::path::Path,
        known: Option<String>,
    ) -> anyhow::Result<(Played, Made)> {
        let (instructions, has_a_model) = (self.instructions(case), self.model()?.is_some());
        let literal = wording::as_steps(&instructions).map(|steps| self.flow_of(case, file, steps));
        let (flow, is_literal) = match (known, literal) {
            (Some(known), Ok(literal)) => (known.clone(), known == literal?),
            (Some(known), Err(_)) => (known, false),
            (None, Ok(literal)) => (literal?, true),
            (None, Err(_)) if has_a_model => return self.explore(case, file).await,
            (None, Err(words)) => {
                let lack = self
                    .shared
                    .model
                    .as_ref()
                    .as_ref()
                    .err()
                    .map(ToString::to_string)
                    .unwrap_or_default();
                return Ok((
                    Played::blocked(format!(
                        "`{words}` is not worded like `Open /path`, `Click \"X\"`, `Type \"V\" into \"X\"` or `Verify that \"X\" is shown`, so {lack}"
                    )),
                    Made::default(),
                ));
            }
        };
        let played = self.play(case, file, Play::Flow(&flow)).await?;
        let class = played.run.as_ref().and_then(RunResult::failure).map(|failure| failure.class);
        // The ticket may have left out a step that any person would take.
        if is_literal && has_a_model && class == Some(Class::Script) {
            let (explored, made) = self.explore(case, file).await?;
            if made.flow.is_some() {
                return Ok((explored, made));
            }
        }
        let made = Made { flow: Some(flow), plan: plan_of_run(&played), reproduction: None };
        Ok((played, made))
    }

    /// Puts a flow, its plan and if wanted its Playwright test among the branch's files.
    pub(super) fn shelve(
        &self,
        branch: &mut Branch<'_>,
        entry: &mut Entry,
        flow: String,
        plan: Option<Plan>,
    ) -> anyhow::Result<()> {
        let is_exported = self.options.playwright || !entry.playwright.is_empty();
        branch.remove(entry);
        entry.last_seen = digest([&flow]);
        if let Some(plan) = &plan {
            branch.files.insert(entry.plan(), state::in_json(plan)?);
        }
        let loaded = flow::load_text(&branch.path(&entry.flow()), &flow);
        branch.files.insert(entry.flow(), flow);
        entry.playwright.clear();
        let Some(flow) = loaded.ok().filter(|_| is_exported) else { return Ok(()) };
        let sighting_of = plan.map_or_else(
            || Box::new(|_: &_| Default::default()) as Box<_>,
            |plan| plan.into_sightings(self.shared.store),
        );
        match export::export(&Subject { flow, sighting_of }, Tool::Playwright) {
            Ok(exported) => {
                for (file, text) in exported.files {
                    let name = format!("{PLAYWRIGHT}/{}", file.display());
                    // The helpers' file is shared.
                    entry.playwright.extend(name.contains(&entry.stem).then(|| name.clone()));
                    branch.files.insert(name, text);
                }
            }
            Err(refusals) => refusals.iter().for_each(|refusal| {
                self.warn(&format!("{} has no Playwright test: {}", entry.flow(), refusal.message))
            }),
        }
        Ok(())
    }

    /// Removes a flow that its case has outgrown. One that someone has edited stays, under a name that does not run.
    fn retire(&self, branch: &mut Branch<'_>, entry: &Entry) {
        let flow = branch
            .files
            .get(&entry.flow())
            .filter(|flow| entry.is_edited || entry.last_seen != digest([flow]));
        if let Some(flow) = flow.cloned() {
            let name = format!("{}.{}.former", entry.flow(), &digest([&flow])[..6]);
            self.warn(&format!("the case of {} has changed or gone, so its edits no longer run; they are in {name}", branch.name_of(&entry.flow())));
            branch.files.insert(name, flow);
        }
        branch.remove(entry);
    }

    async fn script_for(
        &self,
        case: &Case,
        branch: &mut Branch<'_>,
        manifest: &mut Manifest,
    ) -> anyhow::Result<Script> {
        // Other words for the same steps change no flow.
        let literal = wording::as_steps(&self.instructions(case)).ok();
        let made_from = literal.map_or_else(
            || digest(&case.steps),
            |steps| digest(steps.iter().map(flow::write::step)),
        );
        let stem =
            format!("{}-{}", slug(&case.title), &case.mark[..6]).trim_start_matches('-').to_owned();
        let mut entry =
            manifest.scripts.remove(&case.mark).unwrap_or(Entry { stem, ..Entry::default() });
        if entry.made_from != made_from {
            self.retire(branch, &entry);
            (entry.made_from, entry.is_edited) = (made_from, false);
        }
        entry.is_edited = branch
            .files
            .get(&entry.flow())
            .is_some_and(|flow| entry.is_edited || entry.last_seen != digest([flow]));
        let (file, known) = (branch.path(&entry.flow()), branch.files.get(&entry.flow()).cloned());
        let (outcome, reason, made) = match branch.plan_of(&entry)? {
            Some(plan) => {
                let flow = known.filter(|_| self.options.playwright && entry.playwright.is_empty());
                (Outcome::Pass, None, Made { flow, plan: Some(plan), reproduction: None })
            }
            None => self
                .make(case, &file, known)
                .await
                .map(|(played, made)| (played.outcome, played.reason, made))?,
        };
        if let Some(flow) = made.flow {
            self.shelve(branch, &mut entry, flow, made.plan)?;
        }
        let if_there =
            |name: String| branch.files.contains_key(&name).then(|| branch.name_of(&name));
        let script = Script {
            case_id: case.id,
            file: if_there(entry.flow()),
            plan: if_there(entry.plan()),
            playwright: entry.playwright.iter().cloned().filter_map(if_there).collect(),
            reproduction: made.reproduction,
            outcome,
            reason,
        };
        manifest.scripts.extend(script.file.is_some().then(|| (case.mark.clone(), entry)));
        Ok(script)
    }

    pub async fn automate(
        &self,
        designed: &Designed,
        branch: &mut Branch<'_>,
    ) -> anyhow::Result<Automated> {
        let mut manifest =
            Manifest { test_cases: designed.test_cases.clone(), ..branch.manifest()? };
        let is_unknown = |id: &&u64| !designed.test_cases.iter().any(|case| case.id == **id);
        if let Some(id) = designed.automatable_case_ids.iter().find(is_unknown) {
            return Err(InputError::new(format!("no case has the id {id}"))
                .help("take it out of `automatable_case_ids`")
                .into());
        }
        let is_wanted = |case: &&Case| designed.automatable_case_ids.contains(&case.id);
        let wanted: Vec<&Case> = designed.test_cases.iter().filter(is_wanted).collect();
        for (_, outdated) in
            manifest.scripts.extract_if(.., |mark, _| !wanted.iter().any(|case| case.mark == *mark))
        {
            self.retire(branch, &outdated);
        }
        let mut scripts = Vec::new();
        for case in wanted {
            let script = self.script_for(case, branch, &mut manifest).await?;
            // At once, so that a stop loses no exploration.
            branch.commit(&manifest, &format!("automate case {}", case.id)).await?;
            if let Some(qase) =
                self.qase_of(designed.project_code.as_ref()).filter(|_| script.plan.is_some())
                && !is_automated(&qase.get("case", case.id).await?)
            {
                qase.change("case", case.id, json!({ "isManual": false })).await?;
            }
            scripts.push(script);
        }
        let pr_url = branch.propose(&description(&self.state.key, branch, &manifest)).await?;
        self.state.keep(Automated {
            agent: Agent::Automation,
            status: Status::Complete,
            ticket: designed.ticket.clone(),
            whereabouts: Whereabouts {
                branch: branch.name(),
                folder: branch.folder.clone(),
                pr_url,
                project_code: designed.project_code.clone(),
            },
            total_scripts: scripts.iter().filter(|script| script.file.is_some()).count(),
            scripts,
            test_cases: designed.test_cases.clone(),
        })
    }
}
