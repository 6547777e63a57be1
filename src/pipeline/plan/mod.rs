//! The first stage: a ticket's criteria, and whether it says enough to test it.

mod criteria;
mod outline;
mod scoring;
mod signs;
mod steps;

use criteria::Reading;
pub use outline::is_a_section;
use schemars::JsonSchema;
use serde::Deserialize;
use strum::IntoEnumIterator;

use super::Pipeline;
use super::documents::{
    Agent, Area, Author, Criterion, Planned, Score, Status, Subject, usual_threshold,
};
use super::ticket::Ticket;
use crate::input_error::InputError;
use crate::services::title_of;

const TASK: &str = "Judge whether this ticket says enough to test it. Its lines are numbered. Score each of five areas from 0 to 1: \
`goal` (what changes, for whom and why), `acceptance_criteria` (all that must hold is listed), `expected_results` (each has a result that can be seen, \
with exact texts or numbers), `test_data` (accounts, data and the state to start from) and `edge_cases` (errors, limits and empty input).";
const CHOOSING: &str = "It lists no acceptance criteria, so give as `criteria` the numbers of the lines that say what must hold, if any do.";

#[derive(Deserialize, JsonSchema)]
struct Judgement {
    areas: Vec<JudgedArea>,
    #[serde(default)]
    criteria: Vec<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct JudgedArea {
    area: Area,
    score: f64,
    /// The numbers of the lines that earn it its score.
    #[serde(default)]
    lines: Vec<usize>,
    /// What the ticket lacks for a score of 1.
    #[serde(default)]
    gap: String,
}

/// A model can only point at the ticket's lines, so it invents no criterion, and no score is without evidence.
fn vetted(
    judgement: Judgement,
    reading: &Reading,
    lines: usize,
) -> Result<(Vec<Score>, Vec<Criterion>), String> {
    let score_of = |area| {
        let judged = judgement
            .areas
            .iter()
            .find(|judged| judged.area == area)
            .ok_or(format!("`{area}` has no score"))?;
        let has_evidence =
            !judged.lines.is_empty() && judged.lines.iter().all(|line| (1..=lines).contains(line));
        let gap =
            Some(title_of(&judged.gap, 300)).filter(|gap| !gap.is_empty() && judged.score < 1.0);
        match judged.score {
            score if !(0.0..=1.0).contains(&score) => {
                Err(format!("the score of `{area}` is not from 0 to 1"))
            }
            score if score > 0.0 && !has_evidence => {
                Err(format!("`{area}` names no line of the ticket that earns its score"))
            }
            score if score < 1.0 && gap.is_none() => Err(format!("`{area}` has no `gap`")),
            score => Ok(Score { area, score, gap }),
        }
    };
    let scores = Area::iter().map(score_of).collect::<Result<_, _>>()?;
    if reading.are_listed {
        return Ok((scores, reading.criteria.clone()));
    }
    let chosen: std::collections::BTreeSet<usize> = judgement.criteria.into_iter().collect();
    if chosen.iter().any(|line| !(1..=reading.prose.len()).contains(line)) {
        return Err(format!("only the first {} lines can be criteria", reading.prose.len()));
    }
    // What says "must" is a criterion, whatever a model thinks.
    let is_one = |(text, line): &(&String, usize)| {
        chosen.contains(line) && !reading.criteria.iter().any(|found| found.text == **text)
    };
    let criteria = reading
        .prose
        .iter()
        .zip(1..)
        .filter(is_one)
        .map(|(text, _)| Criterion { text: text.clone(), ..Criterion::default() });
    Ok((scores, criteria::numbered(reading.criteria.iter().cloned().chain(criteria).collect())))
}

impl Pipeline<'_> {
    pub async fn plan(&self, ticket: &Ticket) -> anyhow::Result<Planned> {
        let (mut reading, context) = (criteria::read(&ticket.lines), ticket.context());
        let earlier = self.state.stored::<Planned>()?;
        let is_anothers = |source: &&String| {
            *source != &ticket.subject.source
                && ticket.subject.source != Subject::JIRA
                && self.shared.store.project().join(source).is_file()
        };
        if let Some(other) =
            earlier.as_ref().map(|earlier| &earlier.ticket.source).filter(is_anothers)
        {
            let error = InputError::new(format!(
                "{other} is the ticket {} already, and would lose its cases",
                self.state.key
            ));
            return Err(error.help("give this file another key, or remove that one").into());
        }
        let earlier = earlier.filter(|earlier| {
            earlier.scored_by == Author::Model
                && earlier.context == context
                && earlier.ticket.title == ticket.subject.title
        });
        let (scored_by, (areas, criteria)) = match (earlier, self.model()?) {
            (Some(earlier), _) => (Author::Model, (earlier.areas, earlier.acceptance_criteria)),
            (None, None) => {
                (Author::Rules, (scoring::score(&reading, &context), reading.criteria.clone()))
            }
            (None, Some(model)) => {
                let sentences = if reading.are_listed { &[][..] } else { &reading.prose };
                let title = format!("Title: {}", ticket.subject.title);
                let rest = context.iter().filter(|line| !sentences.contains(line));
                let lines = sentences.iter().chain([&title]).chain(rest);
                let lines: Vec<String> =
                    lines.zip(1..).map(|(line, number)| format!("{number}: {line}")).collect();
                let task =
                    if reading.are_listed { TASK.to_owned() } else { format!("{TASK} {CHOOSING}") };
                (
                    Author::Model,
                    self.ask(model, &task, &lines, |judgement| {
                        vetted(judgement, &reading, lines.len())
                    })
                    .await?,
                )
            }
        };
        let gap_score = (areas.iter().map(|area| area.score).sum::<f64>() * 100.0).round() / 100.0;
        let threshold = self.options.threshold.unwrap_or_else(usual_threshold);
        reading
            .passed_over
            .retain(|line| !criteria.iter().any(|criterion| line.contains(&criterion.text)));
        let planned = Planned {
            agent: Agent::Planner,
            status: if gap_score >= threshold { Status::Complete } else { Status::Stopped },
            ticket: ticket.subject.clone(),
            summary: ticket.subject.title.clone(),
            gap_score,
            threshold,
            gaps: areas
                .iter()
                .filter_map(|area| Some(format!("{}: {}", area.area, area.gap.as_ref()?)))
                .collect(),
            areas,
            scored_by,
            acceptance_criteria: criteria,
            preconditions: reading.preconditions,
            assumptions: reading.assumptions,
            passed_over: reading.passed_over,
            links: ticket.links.iter().map(|(words, _)| words.clone()).collect(),
            context,
        };
        self.state.keep(planned)
    }
}
