//! Cases for criteria: from the ticket's own steps, by a model, or as outlines for a person.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::explore::pilot::{quotes_in, without_number};
use crate::flow::template;
use crate::pipeline::Pipeline;
use crate::pipeline::documents::{Author, Case, Criterion, Planned};
use crate::pipeline::wording::{
    self, acts, beyond_the_screen, clauses_of, dropped_from, ends_in_a_check, weakness_of,
};
use crate::services::title_of;

/// With room for the escapes of Markdown in Qase's 255.
const LONGEST_TITLE: usize = 120;
const LONGEST_STEP: usize = 1000;
const MOST_CASES: usize = 60;
const MOST_STEPS: usize = 60;
const TASK: &str = "Write test cases for the criteria at the top of this ticket, as few as cover each one. A case starts on the app's first screen, \
after the preconditions, which you leave out. It has one instruction in each step, such as `Click \"Save\"`, `Type \"Ada\" into \"Name\"` or, where the \
ticket names no label, `Add a group`. Its last step starts with \"Verify\". Keep each quotation and number of a criterion, and quote no label or message that the \
ticket does not give. `${UNIQUE}` is a word that is new in each run: put it into names that must not exist yet. A case is automatable if the app's own \
screens are enough to do and to check it; otherwise give the reason.";

#[derive(Deserialize, JsonSchema)]
struct Proposal {
    cases: Vec<Proposed>,
}

#[derive(Deserialize, JsonSchema)]
struct Proposed {
    title: String,
    /// The id of the one that it tests.
    criterion: String,
    steps: Vec<String>,
    automatable: bool,
    /// Why a person has to test it.
    #[serde(default)]
    reason: String,
}

/// `reason` is why it is not automatable, if that is known already.
fn case_of(
    planned: &Planned,
    criterion: &Criterion,
    title: &str,
    steps: Vec<String>,
    written_by: Author,
    reason: Option<String>,
) -> Case {
    let texts = [&criterion.text].into_iter().chain(&steps);
    let reason = reason.or_else(|| {
        let sign = { texts }.find_map(|text| beyond_the_screen(text))?;
        Some(format!("\"{sign}\" cannot be checked on the app's screens"))
    });
    Case {
        title: title_of(title, LONGEST_TITLE),
        criteria: vec![criterion.id.clone()],
        steps: planned.preconditions.iter().cloned().chain(steps).collect(),
        automatable: reason.is_none(),
        reason,
        written_by,
        basis: planned.basis_of(criterion),
        ..Case::default()
    }
}

/// The criterion's own case, if the ticket says how to test it, and else an outline.
fn of_the_ticket(planned: &Planned, criterion: &Criterion) -> Case {
    let has_steps = !criterion.steps.is_empty();
    let steps = if has_steps { criterion.steps.clone() } else { clauses_of(&criterion.text) };
    let is_spelled_out = has_steps || steps.len() > 1 || wording::as_steps(&steps).is_ok();
    // Its title may say where to look, which its checks alone do not.
    let is_adrift = has_steps
        && !planned
            .preconditions
            .iter()
            .chain(&steps)
            .any(|step| acts(step) || !ends_in_a_check(step));
    let lack = match dropped_from(&criterion.text, &steps) {
        _ if !is_spelled_out || !steps.last().is_some_and(|last| ends_in_a_check(last)) => {
            Some("it has no steps that end in a check; write them below it".to_owned())
        }
        Some(text) => Some(format!("none of its steps has its \"{text}\"; add one")),
        None if is_adrift => {
            Some("its steps do not say where to check; begin with one such as `Open /`".into())
        }
        None => weakness_of(&steps).map(str::to_owned),
    };
    let case = case_of(planned, criterion, &criterion.text, steps, Author::Ticket, None);
    match lack.filter(|_| case.automatable) {
        Some(lack) => Case {
            automatable: false,
            reason: Some(format!("{lack}, or set a model")),
            written_by: Author::Rules,
            ..case
        },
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
    for Proposed { title, criterion, steps, automatable, reason } in cases {
        let refuse = |why: String| Err(format!("the case {title:?} {why}"));
        let steps: Vec<String> = steps
            .iter()
            .map(|step| title_of(without_number(step.trim()), LONGEST_STEP))
            .filter(|step| !step.is_empty())
            .collect();
        let is_whole = !title.trim().is_empty() && (1..=MOST_STEPS).contains(&steps.len());
        let Some(traced) = wanted.iter().find(|wanted| wanted.id == criterion).filter(|_| is_whole)
        else {
            return refuse(format!(
                "needs a title, the id of a criterion at the top, and 1 to {MOST_STEPS} steps"
            ));
        };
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
            None if let Some(weakness) = weakness_of(&steps) => {
                return refuse(format!("is too weak: {weakness}"));
            }
            _ => written.push(case_of(planned, traced, &title, steps, Author::Model, reason)),
        }
    }
    for criterion in wanted {
        let own = written.iter().filter(|case| case.criteria.contains(&criterion.id));
        let steps: Vec<String> = own.flat_map(|case| case.steps.clone()).collect();
        if steps.is_empty() {
            return Err(format!("{} has no case", criterion.id));
        }
        if let Some(text) = [&criterion.text]
            .into_iter()
            .chain(&criterion.steps)
            .find_map(|demand| dropped_from(demand, &steps))
        {
            return Err(format!("no step for {} has its text {text:?}", criterion.id));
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
