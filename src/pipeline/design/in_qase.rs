//! A ticket's suite, cases and plan in Qase. Each is found again by a mark in its description.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::explore::pilot::pattern;
use crate::pipeline::documents::{Author, Case, Planned, Subject, digest};
use crate::pipeline::ticket::markdown;
use crate::pipeline::wording::{ends_in_a_check, is_an_instruction};
use crate::report::markdown::prose;
use crate::services::qase::{Lookup, Qase};
use crate::services::{entries, status_of, text, title_of};

const CASE: &str = "qa-agent-case-";
const REASON: &str = "To be tested by a person: ";

pub struct Suite<'a> {
    qase: &'a Qase,
    planned: &'a Planned,
    pub id: Option<u64>,
    /// The plan's id and those of its cases.
    plan: Option<(u64, BTreeSet<u64>)>,
    /// Those in the suite or in the plan, as they are now.
    pub cases: Vec<Case>,
}

pub fn title(ticket: &Subject) -> String {
    title_of(&format!("{}: {}", ticket.jira_key, ticket.title), 200)
}

/// The last paragraph of a description.
pub fn footer(marks: &str) -> String {
    format!("qa-agent finds this again by: {marks}")
}

fn unmarked(markdown: &Value) -> String {
    markdown::parse(text(markdown))
        .lines
        .into_iter()
        .map(|line| line.text)
        .collect::<Vec<_>>()
        .join(" ")
}

/// With all that a person may have added to it.
fn words_of(step: &Value) -> String {
    let fields = [("", "action"), ("Data: ", "data"), ("Expected: ", "expected_result")];
    let own = fields
        .iter()
        .map(|(label, key)| (label, unmarked(&step[key])))
        .filter(|(_, words)| !words.is_empty());
    let parts = own
        .map(|(label, words)| format!("{label}{words}"))
        .chain(entries(&step["steps"]).iter().map(words_of));
    parts.reduce(|all, part| format!("{}. {part}", all.trim_end_matches('.'))).unwrap_or_default()
}

pub fn is_automated(case: &Value) -> bool {
    case["isManual"].as_bool().map_or(case["automation"] == 2, |is_manual| !is_manual)
}

/// One without our mark, or with that of an `earlier` one that it was cloned from, is a person's.
fn read(known: &Value, earlier: &[Case], ticket: &Subject) -> Option<Case> {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"{CASE}([0-9a-f]{{12}}) by-(\w+) for-([0-9a-f]+) of-([0-9]+)"))
    });
    let description = text(&known["description"]);
    let marks = MARKS
        .captures_iter(description)
        .last()
        .filter(|marks| !earlier.iter().any(|case| case.mark == marks[1]));
    let id = known["id"].as_u64()?;
    let mut steps = entries(&known["steps"]).to_vec();
    steps.sort_by_key(|step| step["position"].as_u64());
    let steps: Vec<String> = steps.iter().map(words_of).collect();
    let is_wanted =
        is_automated(known) || known["isToBeAutomated"] == true || known["automation"] == 1;
    let said = description
        .lines()
        .find_map(|line| line.strip_prefix(REASON))
        .map(|reason| unmarked(&reason.into()));
    let reason = match is_wanted {
        false => said.or(Some("it is a manual case in Qase".into())),
        true if is_an_instruction(&unmarked(&known["preconditions"])) => {
            Some("its preconditions in Qase are instructions; make them its first steps".into())
        }
        true if steps.iter().any(String::is_empty) => {
            Some("one of its steps in Qase has no action".into())
        }
        true if !steps.last().is_some_and(|last| ends_in_a_check(last)) => {
            Some("its steps in Qase do not end in a check".into())
        }
        true => None,
    };
    let title = title_of(text(&known["title"]), 255);
    let case = Case { id, title, steps, automatable: reason.is_none(), reason, ..Case::default() };
    Some(match marks {
        Some(marks) => Case {
            mark: marks[1].into(),
            written_by: marks[2].parse().unwrap_or_default(),
            basis: marks[3].into(),
            one_of: marks[4].parse().unwrap_or_default(),
            ..case
        },
        None => Case {
            mark: digest([&ticket.jira_key, &id.to_string()]),
            written_by: Author::Person,
            ..case
        },
    })
}

impl<'a> Suite<'a> {
    pub async fn read(qase: &'a Qase, planned: &'a Planned) -> anyhow::Result<Self> {
        let find = async |kind| {
            qase.find(&Lookup { kind, filters: &[], mark: &planned.ticket.mark(kind) }).await
        };
        let (id, mut plan, mut all) = (find("suite").await?, None, Vec::new());
        if let Some(id) = id {
            all = qase
                .all(&Lookup { kind: "case", filters: &[("suite_id", id.to_string())], mark: "" })
                .await?;
        }
        if let Some(id) = find("plan").await? {
            let known = qase.get("plan", id).await?;
            let ids: BTreeSet<u64> = entries(&known["cases"])
                .iter()
                .filter_map(|case| case["case_id"].as_u64())
                .collect();
            let moved: Vec<u64> = ids
                .iter()
                .copied()
                .filter(|id| !all.iter().any(|case| case["id"] == *id))
                .collect();
            for id in moved {
                match qase.get("case", id).await {
                    Err(error) if status_of(&error) == Some(404) => {}
                    case => all.push(case?),
                }
            }
            plan = Some((id, ids));
        }
        all.sort_by_key(|case| case["id"].as_u64());
        let mut cases = Vec::new();
        for known in &all {
            cases.extend(read(known, &cases, &planned.ticket));
        }
        Ok(Self { qase, planned, id, plan, cases })
    }

    fn description(&self, kind: &str) -> String {
        let ticket = &self.planned.ticket;
        let address =
            ticket.ticket_url.as_ref().map(|url| format!(": <{url}>")).unwrap_or_default();
        format!(
            "For the ticket {}{address}\n\n{}",
            prose(&ticket.jira_key),
            footer(&ticket.mark(kind))
        )
    }

    fn body(&self, case: &Case) -> Value {
        let criteria = self
            .planned
            .acceptance_criteria
            .iter()
            .filter(|criterion| case.criteria.contains(&criterion.id));
        let criteria: String = criteria
            .map(|criterion| format!("- {}: {}\n", prose(&criterion.id), prose(&criterion.text)))
            .collect();
        let reason = case
            .reason
            .as_ref()
            .map(|reason| format!("{REASON}{}\n\n", prose(reason)))
            .unwrap_or_default();
        let marks = format!(
            "{CASE}{} by-{} for-{} of-{}",
            case.mark, case.written_by, case.basis, case.one_of
        );
        let steps = case
            .steps
            .iter()
            .zip(1..)
            .map(|(step, position)| json!({ "action": prose(step), "position": position }));
        json!({
            "title": case.title,
            "description": format!("Tests these criteria of {}:\n\n{criteria}\n{reason}{}", prose(&self.planned.ticket.jira_key), footer(&marks)),
            "isManual": true,
            "isToBeAutomated": case.automatable,
            "steps_type": "classic",
            "steps": steps.collect::<Vec<_>>(),
        })
    }

    /// Puts a case in the place of the one with the id `former`, or adds it. Gives its id.
    pub async fn put(&mut self, case: &Case, former: Option<u64>) -> anyhow::Result<u64> {
        let (mut body, mark) = (self.body(case), format!("{CASE}{}", case.mark));
        if let Some(id) = former {
            return self.qase.change("case", id, body).await.map(|()| id);
        }
        let suite = match self.id {
            Some(id) => id,
            None => {
                let body = json!({ "title": title(&self.planned.ticket), "description": self.description("suite") });
                let lookup = Lookup {
                    kind: "suite",
                    filters: &[],
                    mark: &self.planned.ticket.mark("suite"),
                };
                *self.id.insert(self.qase.create(&lookup, body).await?)
            }
        };
        body["suite_id"] = suite.into();
        self.qase
            .create(
                &Lookup { kind: "case", filters: &[("suite_id", suite.to_string())], mark: &mark },
                body,
            )
            .await
    }

    /// Makes the ticket's plan hold just these cases, and gives its id.
    pub async fn plan(&self, cases: BTreeSet<u64>) -> anyhow::Result<u64> {
        let lookup = Lookup { kind: "plan", filters: &[], mark: &self.planned.ticket.mark("plan") };
        match &self.plan {
            Some((id, known)) if *known == cases => Ok(*id),
            Some((id, _)) => {
                self.qase.change("plan", *id, json!({ "cases": cases })).await.map(|()| *id)
            }
            None => {
                let body = json!({ "title": title(&self.planned.ticket), "description": self.description("plan"), "cases": cases });
                self.qase.create(&lookup, body).await
            }
        }
    }
}
