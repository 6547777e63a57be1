//! The fourth stage: each flow runs as it is on the branch. No verdict is ever taken over from an earlier command.

use std::path::PathBuf;

use super::branch::Branch;
use super::documents::{Agent, Automated, Case, Executed, Failure, Script, Status, Tally, Verdict};
use super::rig::{Play, Played};
use super::{Pipeline, qase_run};
use crate::report::{Class, RunResult, Suite};
use crate::store::shown;
use crate::story::Outcome;

const UNEXPLORED: &str = "the step that failed while it was explored passes now, and the rest has no flow yet; run the pipeline again";

impl Branch<'_> {
    /// Where a script's flow is and its text, or why there is none.
    pub fn flow_of(&self, script: &Script) -> Result<(PathBuf, String), String> {
        match (&script.file, &script.reproduction) {
            (Some(file), _) => {
                let name = file.strip_prefix(&self.name_of("")).unwrap_or(file);
                let text = self
                    .files
                    .get(name)
                    .ok_or(format!("{file} is not on the branch; run `automate` again"))?;
                Ok((self.path(name), text.clone()))
            }
            (None, Some(text)) => {
                Ok((self.path(&format!("case-{}-so-far.yaml", script.case_id)), text.clone()))
            }
            (None, None) => Err(script.reason.clone().unwrap_or("it has no flow".into())),
        }
    }
}

pub fn verdict_of(case: &Case, played: &Played) -> Verdict {
    Verdict {
        case_id: case.id,
        title: case.title.clone(),
        outcome: played.outcome,
        run: played.run.as_ref().map(|run| run.journal.header.run_id.clone()),
        reason: played.reason.clone(),
    }
}

/// None for a pass.
pub fn failure_of(case: &Case, played: &Played) -> Option<Failure> {
    let found = played.run.as_ref().and_then(RunResult::failure);
    let usual = if played.outcome == Outcome::Fail { Class::Script } else { Class::Environment };
    (played.outcome > Outcome::Adapted).then(|| Failure {
        case_id: case.id,
        class: found.as_ref().map_or(usual, |found| found.class),
        step: played.run.as_ref().and_then(|run| Some(run.journal.failed_step()?.label.clone())),
        reason: played.reason.clone().unwrap_or_default(),
        evidence: found.map(|found| found.evidence).unwrap_or_default(),
    })
}

fn tally(results: &[Verdict]) -> Tally {
    let count = |outcome| results.iter().filter(|result| result.outcome == outcome).count();
    let (total, passed, failed) = (results.len(), count(Outcome::Pass), count(Outcome::Fail));
    Tally {
        total,
        passed,
        failed,
        blocked: total - passed - failed,
        pass_rate: format!("{}%", passed * 100 / total.max(1)),
    }
}

impl Pipeline<'_> {
    pub(super) async fn run_script(
        &self,
        case: &Case,
        script: &Script,
        branch: &Branch<'_>,
    ) -> anyhow::Result<Played> {
        let (file, text) = match branch.flow_of(script) {
            Ok(flow) => flow,
            Err(lack) => {
                return Ok(Played {
                    outcome: script.outcome.max(Outcome::NeedsConfirmation),
                    ..Played::blocked(lack)
                });
            }
        };
        let played = self.play(case, &file, Play::Flow(&text)).await?;
        let is_unproven = script.file.is_none() && played.outcome <= Outcome::Adapted;
        Ok(if is_unproven { Played::blocked(UNEXPLORED.into()) } else { played })
    }

    pub async fn execute(
        &self,
        automated: &Automated,
        branch: &Branch<'_>,
    ) -> anyhow::Result<Executed> {
        self.state.forget(Some(Agent::Executor))?;
        let Automated { ticket, whereabouts, scripts, test_cases, .. } = automated.clone();
        let mut all = Vec::new();
        for case in &test_cases {
            if let Some(script) = scripts.iter().find(|script| script.case_id == case.id) {
                all.push((case, self.run_script(case, script, branch).await?));
            }
        }
        let run_id =
            match self.qase_of(whereabouts.project_code.as_ref()).filter(|_| !all.is_empty()) {
                Some(qase) => {
                    Some(qase_run::report(qase, &ticket, "automated run", &all, &test_cases).await?)
                }
                None => None,
            };
        let results: Vec<Verdict> =
            all.iter().map(|(case, played)| verdict_of(case, played)).collect();
        let failures = all.iter().filter_map(|(case, played)| failure_of(case, played)).collect();
        let mut suite = Suite::default();
        for (case, Played { run, reason, outcome, .. }) in all {
            let is_told =
                run.as_ref().is_some_and(|run| outcome == Outcome::Pass || !run.is_good());
            suite.gaps.extend(
                (!is_told).then(|| format!("{}: {}", case.title, reason.unwrap_or_default())),
            );
            suite.runs.extend(run);
        }
        let manual =
            test_cases.iter().filter(|case| !case.automatable && !self.options.allows_manual);
        suite.gaps.extend(manual.map(|case| format!("{}: it is for a person", case.title)));
        let report =
            (!suite.runs.is_empty()).then(|| suite.publish(self.shared.store)).transpose()?;
        let actor = self
            .settings()
            .get("GITHUB_ACTOR")
            .map(|actor| format!(" for {actor}"))
            .unwrap_or_default();
        self.state.keep(Executed {
            agent: Agent::Executor,
            status: Status::Complete,
            ticket,
            whereabouts,
            run_id,
            executed_by: format!("qa-agent {}{actor}", env!("CARGO_PKG_VERSION")),
            summary: tally(&results),
            results,
            failures,
            report: report.as_deref().map(shown),
            scripts,
            test_cases,
        })
    }
}
