//! Cases for criteria: from the ticket's own steps, by a model, or as outlines for a person.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::explore::pilot::{quotes_in, without_number};
use crate::flow::template;
use crate::pipeline::Pipeline;
use crate::pipeline::documents::{Author, Case, Criterion, Planned};
use crate::pipeline::wording::{self, beyond_the_screen, clauses_of, ends_in_a_check};
use crate::services::title_of;

/// With room for the escapes of Markdown in Qase's 255.
const LONGEST_TITLE: usize = 120;
const LONGEST_STEP: usize = 1000;
const MOST_CASES: usize = 60;
const MOST_STEPS: usize = 60;
const TASK: &str = "Write test cases for the criteria at the top of this ticket, as few as cover each one. A case starts on the app's first screen, \
after the preconditions, which you leave out. It has one instruction in each step, such as `Click \"Save\"`, `Type \"Ada\" into \"Name\"` or, where the \
ticket names no label, `Add a group`. Its last step starts with \"Verify\". Keep each text that a criterion quotes, and quote no label or message that the \
ticket does not give. `${UNIQUE}` is a word that is new in each run: put it into names that must not exist yet. A case is automatable if the app's own \
screens are enough to do and to check it; otherwise give the reason.";

#[derive(Deserialize, JsonSchema)]
struct Proposal {
    cases: Vec<Proposed>,
}

#[derive(Deserialize, JsonSchema)]
struct Proposed {
    title: String,
    /// The ids of those that it tests.
    criteria: Vec<String>,
    steps: Vec<String>,
    automatable: bool,
    /// Why a person has to test it.
    #[serde(default)]
    reason: String,
}

/// `reason` is why it is not automatable, if that is known already.
fn case_of(
    planned: &Planned,
    criteria: &[&Criterion],
    title: &str,
    steps: Vec<String>,
    written_by: Author,
    reason: Option<String>,
) -> Case {
    let texts = criteria.iter().map(|criterion| &criterion.text).chain(&steps);
    let reason = reason.or_else(|| {
        let sign = { texts }.find_map(|text| beyond_the_screen(text))?;
        Some(format!("\"{sign}\" cannot be checked on the app's screens"))
    });
    Case {
        id: 0,
        title: title_of(title, LONGEST_TITLE),
        criteria: criteria.iter().map(|criterion| criterion.id.clone()).collect(),
        steps: planned.preconditions.iter().cloned().chain(steps).collect(),
        automatable: reason.is_none(),
        reason,
        written_by,
        basis: criteria.iter().map(|criterion| planned.basis_of(criterion)).collect(),
        mark: String::new(),
    }
}

/// The criterion's own case, if the ticket says how to test it, and else an outline.
fn of_the_ticket(planned: &Planned, criterion: &Criterion) -> Case {
    let steps = if criterion.steps.is_empty() {
        clauses_of(&criterion.text)
    } else {
        criterion.steps.clone()
    };
    let is_spelled_out =
        !criterion.steps.is_empty() || steps.len() > 1 || wording::as_steps(&steps).is_ok();
    // What only its title quotes would go unchecked.
    let dropped =
        quotes_in(&criterion.text).find(|quote| !steps.iter().any(|step| step.contains(quote)));
    let lack = match dropped {
        _ if !is_spelled_out || !steps.last().is_some_and(|last| ends_in_a_check(last)) => Some(
            "it has no steps that end in a check; write them below it, or set a model".to_owned(),
        ),
        Some(quote) => Some(format!("none of its steps has \"{quote}\"; add one, or set a model")),
        None => None,
    };
    let case = case_of(planned, &[criterion], &criterion.text, steps, Author::Ticket, None);
    match lack.filter(|_| case.automatable) {
        Some(lack) => {
            Case { automatable: false, reason: Some(lack), written_by: Author::Rules, ..case }
        }
        None => case,
    }
}

fn vetted(
    Proposal { cases }: Proposal,
    planned: &Planned,
    wanted: &[&Criterion],
) -> Result<Vec<Case>, String> {
    let own =
        wanted.iter().flat_map(|criterion| [&criterion.text].into_iter().chain(&criterion.steps));
    let ticket = planned
        .context
        .iter()
        .chain(own)
        .chain([&planned.ticket.title])
        .cloned()
        .collect::<Vec<_>>()
        .join("\n");
    if cases.len() > MOST_CASES {
        return Err(format!("there are more than {MOST_CASES} cases"));
    }
    let mut written = Vec::new();
    for Proposed { title, criteria, steps, automatable, reason } in cases {
        let refuse = |why: String| Err(format!("the case {title:?} {why}"));
        let steps: Vec<String> = steps
            .iter()
            .map(|step| title_of(without_number(step.trim()), LONGEST_STEP))
            .filter(|step| !step.is_empty())
            .collect();
        let traced: Vec<&Criterion> =
            wanted.iter().copied().filter(|criterion| criteria.contains(&criterion.id)).collect();
        if traced.is_empty() || title.trim().is_empty() || !(1..=MOST_STEPS).contains(&steps.len())
        {
            return refuse(format!(
                "needs a title, the id of a criterion at the top, and 1 to {MOST_STEPS} steps"
            ));
        }
        let (checks, actions): (Vec<&String>, Vec<&String>) =
            steps.iter().partition(|step| ends_in_a_check(step));
        // A message that a model made up would fail in a sound app, and be filed as a defect.
        let is_founded = |quote: &&str| {
            ticket.contains(quote) || actions.iter().any(|action| action.contains(quote))
        };
        if let Some(quote) =
            checks.iter().flat_map(|check| quotes_in(check)).find(|quote| !is_founded(quote))
        {
            return refuse(format!(
                "expects {quote:?}, which the ticket does not give; say it without quotes"
            ));
        }
        let is_known = |name: &&str| {
            super::super::rig::OWN_VARIABLES.contains(name)
                || ticket.contains(&template::reference(name))
        };
        if let Some(name) =
            steps.iter().flat_map(|step| template::names(step)).find(|name| !is_known(name))
        {
            return refuse(format!("uses the variable {name}, which the ticket does not name"));
        }
        let reason = Some(title_of(&reason, 300)).filter(|_| !automatable);
        match &reason {
            Some(reason) if reason.is_empty() => return refuse("needs a `reason`".into()),
            None if !steps.last().is_some_and(|last| ends_in_a_check(last)) => {
                return refuse("must end with a step that starts with \"Verify\"".into());
            }
            _ => written.push(case_of(planned, &traced, &title, steps, Author::Model, reason)),
        }
    }
    for criterion in wanted {
        let steps: Vec<&String> = written
            .iter()
            .filter(|case| case.criteria.contains(&criterion.id))
            .flat_map(|case| &case.steps)
            .collect();
        let mut quotes =
            [&criterion.text].into_iter().chain(&criterion.steps).flat_map(|text| quotes_in(text));
        if steps.is_empty() {
            return Err(format!("{} has no case", criterion.id));
        }
        if let Some(quote) = quotes.find(|quote| !steps.iter().any(|step| step.contains(quote))) {
            return Err(format!("no step for {} has its text {quote:?}", criterion.id));
        }
    }
    Ok(written)
}

impl Pipeline<'_> {
    /// At least one for each of `criteria`, without ids or marks.
    pub(super) async fn write_cases(
        &self,
        planned: &Planned,
        criteria: &[&Criterion],
    ) -> anyhow::Result<Vec<Case>> {
        let mut cases: Vec<Case> =
            criteria.iter().map(|criterion| of_the_ticket(planned, criterion)).collect();
        let outlined =
            criteria.iter().zip(&cases).filter(|(_, case)| case.written_by == Author::Rules);
        let wanted: Vec<&Criterion> = outlined.map(|(criterion, _)| *criterion).collect();
        let Some(model) = self.model()?.filter(|_| !wanted.is_empty()) else { return Ok(cases) };
        let listed = wanted.iter().map(|criterion| {
            format!("{}: {} {}", criterion.id, criterion.text, criterion.steps.join("; "))
        });
        let preconditions =
            planned.preconditions.iter().map(|step| format!("Precondition: {step}"));
        let title = [format!("\nTitle: {}", planned.ticket.title)];
        let lines: Vec<String> = listed
            .chain(preconditions)
            .chain(title)
            .chain(planned.context.iter().cloned())
            .collect();
        cases.retain(|case| case.written_by != Author::Rules);
        cases.extend(
            self.ask(model, TASK, &lines, |proposal| vetted(proposal, planned, &wanted)).await?,
        );
        Ok(cases)
    }
}
