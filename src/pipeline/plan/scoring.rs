//! The five areas' scores without a model: each is 0, a half or 1, by signs in the ticket's words.

use std::sync::LazyLock;

use regex::Regex;

use super::criteria::Reading;
use crate::explore::pilot::{pattern, quotes_in};
use crate::pipeline::documents::{Area, Criterion, Score};

/// In letters: about a sentence of fifteen words, and one of five.
const FULL_GOAL: usize = 60;
const BARE_GOAL: usize = 20;

static DATA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)\$\{\w+\}|\b(?:(?:log|sign)(?:ged|ed)? ?in as|given|(?:type|enter|select)s? ["`'])"#,
    )
});
static EDGES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:errors?|invalid|empty|blank|wrong|fails?|refused?|reject(?:s|ed)?|denied|cannot|required|duplicate|already|limits?|too (?:long|short|many|large)|at (?:most|least)|edge cases?)\b",
    )
});

fn lines_of(criterion: &Criterion) -> impl Iterator<Item = &String> {
    [&criterion.text].into_iter().chain(&criterion.steps)
}

/// `context` is all of the ticket and its links.
pub fn score(reading: &Reading, context: &[String]) -> Vec<Score> {
    let Reading { criteria, prose, .. } = reading;
    let letters =
        prose.iter().flat_map(|sentence| sentence.chars()).filter(|c| c.is_alphanumeric()).count();
    let is_vague = |criterion: &&Criterion| {
        let result = criterion.steps.last().unwrap_or(&criterion.text);
        quotes_in(result).next().is_none() && !result.contains(|c: char| c.is_ascii_digit())
    };
    let vague: Vec<&str> =
        criteria.iter().filter(is_vague).map(|criterion| &criterion.id[..]).collect();
    let whose = if vague.is_empty() { "each criterion".into() } else { vague.join(", ") };
    let anywhere = |signs: &Regex| context.iter().any(|line| signs.is_match(line));
    [
        (
            Area::Goal,
            letters >= FULL_GOAL,
            letters >= BARE_GOAL,
            "say in a sentence or two what changes, for whom and why".into(),
        ),
        (
            Area::AcceptanceCriteria,
            reading.are_listed,
            !criteria.is_empty(),
            "list what must hold under the heading \"Acceptance criteria\"".into(),
        ),
        (
            Area::ExpectedResults,
            !criteria.is_empty() && vague.is_empty(),
            vague.len() < criteria.len(),
            format!("quote the text or give the number that shows the result of {whose}"),
        ),
        (
            Area::TestData,
            !reading.preconditions.is_empty() || !reading.assumptions.is_empty(),
            anywhere(&DATA),
            "name the accounts, data and first steps under the heading \"Preconditions\"".into(),
        ),
        (
            Area::EdgeCases,
            criteria.iter().flat_map(lines_of).any(|line| EDGES.is_match(line)),
            anywhere(&EDGES),
            "add a criterion for wrong or empty input, or for a limit".into(),
        ),
    ]
    .into_iter()
    .map(|(area, is_whole, is_begun, gap): (_, _, _, String)| match (is_whole, is_begun) {
        (true, _) => Score { area, score: 1.0, gap: None },
        (false, _) => Score { area, score: if is_begun { 0.5 } else { 0.0 }, gap: Some(gap) },
    })
    .collect()
}
