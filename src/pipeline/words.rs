//! What each stage has given, in lines for a terminal.

use super::documents::{Automated, Case, Designed, Executed, Healed, Planned, Verdict};
use crate::report::counted;

pub trait InWords {
    fn in_words(&self) -> Vec<String>;
}

impl Verdict {
    pub fn in_words(&self) -> String {
        let reason =
            self.reason.as_ref().map(|reason| format!("\n           {reason}")).unwrap_or_default();
        format!("  {:8} {}  {}{reason}", self.outcome.to_string(), self.case_id, self.title)
    }
}

impl InWords for Planned {
    fn in_words(&self) -> Vec<String> {
        let count = match self.acceptance_criteria.len() {
            1 => "1 criterion".into(),
            count => format!("{count} criteria"),
        };
        let head = format!(
            "Plan · {} · {count} · scored {} of 5 by the {}",
            self.ticket.jira_key, self.gap_score, self.scored_by
        );
        let criteria = self
            .acceptance_criteria
            .iter()
            .map(|criterion| format!("  {}  {}", criterion.id, criterion.text));
        let gaps = self.gaps.iter().map(|gap| format!("  Gap in {gap}"));
        let passwords = self.ticket.spelled_out.iter().map(|name| {
            format!("  It spells out a password, for which flows will have ${{{name}}}")
        });
        let assumed = self.assumptions.iter().map(|fact| format!("  Taken for granted: {fact}"));
        [head]
            .into_iter()
            .chain(criteria)
            .chain(assumed)
            .chain(
                self.passed_over.iter().map(|line| format!("  Not taken for a criterion: {line}")),
            )
            .chain(gaps)
            .chain(passwords)
            .collect()
    }
}

impl InWords for Designed {
    fn in_words(&self) -> Vec<String> {
        let place = self
            .project_code
            .as_ref()
            .map(|code| format!(" · in Qase's {code}"))
            .unwrap_or_default();
        let head = format!(
            "Design · {} · {} automatable{place}",
            counted(self.test_cases.len(), "case"),
            self.automatable_case_ids.len()
        );
        let line = |case: &Case| {
            let reason = case
                .reason
                .as_ref()
                .map(|reason| format!("\n     for a person: {reason}"))
                .unwrap_or_default();
            format!("  {}  {} ({}){reason}", case.id, case.title, case.criteria.join(", "))
        };
        [head].into_iter().chain(self.test_cases.iter().map(line)).collect()
    }
}

impl InWords for Automated {
    fn in_words(&self) -> Vec<String> {
        let at = &self.whereabouts;
        let places = at
            .branch
            .iter()
            .map(|branch| format!(" · on the branch {branch}"))
            .chain(at.pr_url.iter().map(|url| format!(" · {url}")));
        let head = format!(
            "Automate · {}{}",
            counted(self.total_scripts, "flow"),
            places.collect::<String>()
        );
        let scripts = self.scripts.iter().map(|script| {
            let reason = script
                .reason
                .as_ref()
                .map(|reason| format!("\n     {}: {reason}", script.outcome))
                .unwrap_or_default();
            format!("  {}  {}{reason}", script.case_id, script.file.as_deref().unwrap_or("no flow"))
        });
        [head].into_iter().chain(scripts).collect()
    }
}

impl InWords for Executed {
    fn in_words(&self) -> Vec<String> {
        let (tally, run) = (
            &self.summary,
            self.run_id.map(|id| format!(" · Qase's run {id}")).unwrap_or_default(),
        );
        let head = format!(
            "Execute · {} passed · {} failed · {} blocked{run}",
            tally.passed, tally.failed, tally.blocked
        );
        let failures = self
            .failures
            .iter()
            .map(|failure| format!("  {}  {}: {}", failure.case_id, failure.class, failure.reason));
        [head].into_iter().chain(failures).collect()
    }
}

impl InWords for Healed {
    fn in_words(&self) -> Vec<String> {
        let head = format!(
            "Heal · {} healed · {}",
            counted(self.summary.self_healed, "flow"),
            counted(self.summary.defects_created, "new defect")
        );
        let actions = self.actions.iter().map(|action| {
            format!(
                "  {}  {}: {}",
                action.case_id,
                action.action,
                action.defect.as_ref().unwrap_or(&action.detail)
            )
        });
        [head].into_iter().chain(actions).collect()
    }
}
