//! What the stages come to, for programs, for a terminal, for a pull request and for Teams.

use schemars::JsonSchema;
use serde::Serialize;

use super::documents::{
    Agent, Automated, Case, Designed, Executed, Healed, Healing, Planned, Status, Subject, Tally,
    Verdict,
};
use crate::publish::{Notice, colour_of};
use crate::report::markdown::{cell, code, sign};
use crate::report::{Tone, counted};
use crate::services::teams::Card;
use crate::services::title_of;
use crate::story::Outcome;

/// GitHub refuses a comment of over 65,536 characters.
const LONGEST: usize = 55_000;

/// What the stages have given so far.
#[derive(Default)]
pub struct Progress {
    pub planned: Option<Planned>,
    pub designed: Option<Designed>,
    pub automated: Option<Automated>,
    pub executed: Option<Executed>,
    pub healed: Option<Healed>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Passage {
    Proceed,
    Stop,
}

#[derive(Serialize, JsonSchema)]
struct FirstGate {
    score: f64,
    threshold: f64,
    result: Passage,
    gaps: Vec<String>,
    /// Lines of the ticket that were not taken for criteria.
    passed_over: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct SecondGate {
    automatable_count: usize,
    result: Passage,
}

/// As it was before any healing.
#[derive(Serialize, JsonSchema)]
struct TestRun {
    run_id: Option<u64>,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Serialize, JsonSchema)]
struct Artifacts {
    qase_plan_id: Option<u64>,
    qase_run_id: Option<u64>,
    github_pr_url: Option<String>,
    /// New and known ones alike.
    jira_defects: Vec<String>,
    qase_defects: Vec<u64>,
    local_defects: Vec<String>,
    branch: Option<String>,
    report: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Summary {
    #[serde(rename = "formatVersion")]
    format_version: u32,
    pipeline: Status,
    /// The worst of the cases'. It is BLOCKED where the pipeline has stopped.
    pub outcome: Outcome,
    /// Why it has stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    ticket: Subject,
    /// The address or the id of what was tested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    stages_completed: Vec<Agent>,
    gate1: Option<FirstGate>,
    gate2: Option<SecondGate>,
    test_run: Option<TestRun>,
    healing: Healing,
    /// One for each case. A manual one is BLOCKED.
    pub results: Vec<Verdict>,
    artifacts: Artifacts,
}

fn passage(status: Status) -> Passage {
    if status == Status::Complete { Passage::Proceed } else { Passage::Stop }
}

/// A verdict for each case, the manual ones too.
pub fn with_manual(results: &[Verdict], cases: &[Case]) -> Vec<Verdict> {
    let untested = |case: &Case| Verdict {
        case_id: case.id,
        title: case.title.clone(),
        outcome: Outcome::Blocked,
        run: None,
        reason: Some(
            case.reason
                .as_ref()
                .map_or("it has not run".into(), |reason| format!("for a person: {reason}")),
        ),
    };
    let of = |case: &Case| {
        results
            .iter()
            .find(|result| result.case_id == case.id)
            .cloned()
            .unwrap_or_else(|| untested(case))
    };
    cases.iter().map(of).collect()
}

/// With `allows_manual`, a case that is for a person does not block.
pub fn outcome_of(results: &[Verdict], cases: &[Case], allows_manual: bool) -> Outcome {
    let is_excused = |case: &&Case| {
        allows_manual
            && !case.automatable
            && !results.iter().any(|result| result.case_id == case.id)
    };
    let counted: Vec<Case> = cases.iter().filter(|case| !is_excused(case)).cloned().collect();
    with_manual(results, &counted)
        .iter()
        .map(|result| result.outcome)
        .max()
        .unwrap_or(Outcome::Blocked)
}

impl Planned {
    /// `threshold` beats its own.
    pub fn stop(&self, threshold: Option<f64>) -> Option<String> {
        let (score, threshold) = (self.gap_score, threshold.unwrap_or(self.threshold));
        (score < threshold)
            .then(|| format!("the ticket scores {score} of 5, below the threshold of {threshold}"))
    }
}

impl Designed {
    pub fn stop(&self) -> Option<String> {
        match self.test_cases.len() {
            0 => Some("the ticket has no acceptance criterion, and so no case".into()),
            _ if self.status == Status::Stopped || self.automatable_case_ids.is_empty() => {
                Some("no case is automatable".into())
            }
            _ => None,
        }
    }
}

impl Summary {
    /// `fault` is what has stopped it, unless a gate has.
    pub fn of(
        ticket: Subject,
        progress: &Progress,
        fault: Option<String>,
        allows_manual: bool,
    ) -> Self {
        let Progress { planned, designed, automated, executed, healed } = progress;
        let done = [
            planned.is_some(),
            designed.is_some(),
            automated.is_some(),
            executed.is_some(),
            healed.is_some(),
        ];
        let reason =
            fault.or_else(|| planned.as_ref()?.stop(None)).or_else(|| designed.as_ref()?.stop());
        let cases = designed.as_ref().map_or(&[][..], |designed| &designed.test_cases);
        let results = healed
            .as_ref()
            .map(|healed| &healed.results)
            .or(executed.as_ref().map(|executed| &executed.results));
        let mut results = results.cloned().unwrap_or_default();
        let outcome = outcome_of(&results, cases, allows_manual).max(if reason.is_some() {
            Outcome::Blocked
        } else {
            Outcome::Pass
        });
        let actions = healed.as_ref().map_or(&[][..], |healed| &healed.actions);
        for result in &mut results {
            if let Some(action) = actions.iter().find(|action| action.case_id == result.case_id) {
                let defect =
                    action.defect.as_ref().map(|defect| format!(" {defect}")).unwrap_or_default();
                result.reason = Some(format!("{}{defect}: {}", action.action, action.detail));
            }
        }
        let defects = actions.iter().filter_map(|action| action.defect.clone());
        let (jira_defects, local_defects) =
            defects.partition(|name| super::key::whole(name).is_some());
        let whereabouts = automated.as_ref().map(|automated| &automated.whereabouts);
        Self {
            format_version: 1,
            pipeline: if reason.is_some() { Status::Stopped } else { Status::Complete },
            outcome,
            reason,
            ticket,
            app: None,
            stages_completed: Agent::ALL
                .into_iter()
                .zip(done)
                .filter_map(|(agent, is_done)| is_done.then_some(agent))
                .collect(),
            gate1: planned.as_ref().map(|planned| FirstGate {
                score: planned.gap_score,
                threshold: planned.threshold,
                result: passage(planned.status),
                gaps: planned.gaps.clone(),
                passed_over: planned.passed_over.clone(),
            }),
            gate2: designed.as_ref().map(|designed| SecondGate {
                automatable_count: designed.automatable_case_ids.len(),
                result: passage(designed.status),
            }),
            test_run: executed.as_ref().map(|executed| TestRun {
                run_id: executed.run_id,
                tally: executed.summary.clone(),
            }),
            healing: healed.as_ref().map(|healed| healed.summary.clone()).unwrap_or_default(),
            results: with_manual(&results, cases),
            artifacts: Artifacts {
                qase_plan_id: designed.as_ref().and_then(|designed| designed.plan_id),
                qase_run_id: executed.as_ref().and_then(|executed| executed.run_id),
                github_pr_url: healed
                    .as_ref()
                    .and_then(|healed| healed.pr_url.clone())
                    .or(whereabouts.and_then(|at| at.pr_url.clone())),
                jira_defects,
                qase_defects: actions.iter().filter_map(|action| action.qase_defect_id).collect(),
                local_defects,
                branch: whereabouts.and_then(|at| at.branch.clone()),
                report: executed.as_ref().and_then(|executed| executed.report.clone()),
            },
        }
    }

    /// Such as `3 cases: 1 passed · 1 healed · 1 failed`.
    fn tally(&self) -> String {
        let words = [
            (Outcome::Pass, "passed"),
            (Outcome::Adapted, "healed"),
            (Outcome::Fail, "failed"),
            (Outcome::Blocked, "not tested"),
            (Outcome::NeedsConfirmation, "waiting for a person"),
        ];
        let counts = words.iter().filter_map(|(outcome, word)| {
            let count = self.results.iter().filter(|result| result.outcome == *outcome).count();
            (count > 0).then(|| format!("{count} {word}"))
        });
        match self.results.len() {
            0 => "no case".into(),
            all => format!("{}: {}", counted(all, "case"), counts.collect::<Vec<_>>().join(" · ")),
        }
    }

    pub fn headline(&self) -> String {
        format!("{} is {} · {}", self.ticket.jira_key, self.outcome, self.tally())
    }

    /// Why it has stopped, at the first gate what the ticket lacks, and what was not read of it.
    fn remarks(&self) -> Vec<String> {
        let gaps = self
            .gate1
            .iter()
            .filter(|gate| matches!(gate.result, Passage::Stop))
            .flat_map(|gate| gate.gaps.clone());
        let passed_over = self.gate1.iter().filter(|gate| !gate.passed_over.is_empty());
        let passed_over = passed_over
            .map(|gate| format!("Not taken for criteria: {}", gate.passed_over.join(" · ")));
        self.reason
            .iter()
            .map(|reason| format!("Stopped: {reason}"))
            .chain(gaps)
            .chain(passed_over)
            .collect()
    }

    fn links(&self) -> Vec<(String, String)> {
        let all = [("Ticket", &self.ticket.ticket_url), ("Flows", &self.artifacts.github_pr_url)];
        all.into_iter()
            .filter_map(|(title, url)| {
                Some((title.into(), url::Url::parse(url.as_ref()?).ok()?.into()))
            })
            .collect()
    }

    pub fn in_words(&self) -> Vec<String> {
        let places = [
            ("Flows: ", self.artifacts.github_pr_url.as_ref().or(self.artifacts.branch.as_ref())),
            ("Report:", self.artifacts.report.as_ref()),
        ];
        let places =
            places.into_iter().filter_map(|(label, place)| Some(format!("{label} {}", place?)));
        let stop = self.reason.iter().map(|reason| format!("Stopped: {reason}"));
        [self.headline()]
            .into_iter()
            .chain(self.results.iter().map(Verdict::in_words))
            .chain(stop)
            .chain(places)
            .collect()
    }

    pub fn notice(&self) -> Notice {
        let mut worst_first = Vec::from_iter(&self.results);
        worst_first.sort_by_key(|result| std::cmp::Reverse(result.outcome));
        let links: Vec<String> =
            self.links().iter().map(|(title, url)| format!("[{title}](<{url}>)")).collect();
        let mut markdown = format!(
            "## {} qa-agent · {} is {}\n\n{} · {}\n\n{}",
            sign(tone_of(self.outcome)),
            code(&self.ticket.jira_key),
            self.outcome,
            code(&title_of(&self.ticket.title, 200)),
            [self.tally()]
                .into_iter()
                .chain(self.app.iter().map(|app| format!("on {}", code(app))))
                .chain(links)
                .collect::<Vec<_>>()
                .join(" · "),
            self.remarks()
                .iter()
                .map(|remark| format!("- {}\n", code(&title_of(remark, 1000))))
                .collect::<String>()
        );
        markdown += if worst_first.is_empty() {
            ""
        } else {
            "\n| Verdict | Case | What happened |\n|---|---|---|\n"
        };
        for result in &worst_first {
            if markdown.len() > LONGEST {
                markdown += "\nThe rest is in the job's log.\n";
                break;
            }
            let said = result
                .reason
                .as_ref()
                .map(|reason| cell(&title_of(reason, 400)))
                .unwrap_or_default();
            markdown += &format!(
                "| {} {} | {} | {said} |\n",
                sign(tone_of(result.outcome)),
                result.outcome,
                cell(&result.title)
            );
        }
        let cases = worst_first.iter().map(|result| {
            format!(
                "{} · {}{}",
                result.outcome,
                result.title,
                result.reason.as_ref().map(|reason| format!(" · {reason}")).unwrap_or_default()
            )
        });
        let lines = [self.ticket.title.clone()]
            .into_iter()
            .chain(self.remarks())
            .chain(cases)
            .filter(|line| !line.is_empty())
            .collect();
        let card = Card {
            title: self.headline(),
            colour: colour_of(tone_of(self.outcome)),
            lines,
            links: self.links(),
        };
        Notice { name: format!("pipeline-{}", self.ticket.jira_key), markdown, card }
    }
}

fn tone_of(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Pass => Tone::Good,
        Outcome::Fail => Tone::Bad,
        _ => Tone::Warning,
    }
}
