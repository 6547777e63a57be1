//! The acceptance criteria and preconditions among a ticket's lines.

use std::sync::LazyLock;

use regex::Regex;

use crate::explore::pilot::{pattern, without_number};
use crate::pipeline::documents::Criterion;
use crate::pipeline::ticket::{Kind, Line, MINOR_HEADING};
use crate::pipeline::wording::{acts, clauses_of, split_outside_quotes};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Criteria,
    Preconditions,
    Steps,
    Expected,
    /// What the ticket does not ask for.
    Aside,
    Other,
}

static SECTIONS: LazyLock<[(Section, Regex); 5]> = LazyLock::new(|| {
    [
        (Section::Criteria, r"acceptance[ -]?(?:criteri(?:a|on)|tests?)(?: \(ACs?\))?|ACs?|criteria|done when|(?:test )?scenarios|requirements|인수 ?(?:조건|기준)|Akzeptanzkriterien"),
        (Section::Preconditions, r"pre-?conditions?|prerequisites?|set-?up|before each|test data"),
        (Section::Steps, r"steps(?: to (?:reproduce|test))?|how to (?:test|reproduce)"),
        (Section::Expected, r"expected(?: (?:results?|behaviou?r))?"),
        (Section::Aside, r"out of scope|non-goals|actual(?: (?:results?|behaviou?r))?|current behaviou?r|open questions"),
    ]
    .map(|(section, names)| (section, pattern(&format!(r"(?i)^[\W\d]*(?:{names})\W*$"))))
});
static SCENARIO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(?:scenario(?: outline)?|example|AC)[ -]?\d*\s*[:.)–—-]\s*"));
static GHERKIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(given|when|then|and|but)\b"));
static DEMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:should|must|shall)\b|^given\b.*\bthen\b"));

#[derive(Default)]
pub struct Reading {
    pub criteria: Vec<Criterion>,
    /// They stand under a heading of their own.
    pub are_listed: bool,
    /// All that its preconditions say, and those of them that are steps.
    pub given: Vec<String>,
    pub preconditions: Vec<String>,
    /// The sentences outside these sections.
    pub prose: Vec<String>,
}

fn section_named(text: &str) -> Option<Section> {
    SECTIONS.iter().find(|(_, names)| names.is_match(text)).map(|(section, _)| *section)
}

/// Whether a heading or a field's name is one that we read.
pub fn is_a_section(text: &str) -> bool {
    section_named(text).is_some()
}

/// Each line but the sections' own headings, with its section. A wrapped line is joined to the one before.
fn by_section(lines: &[Line]) -> Vec<(Section, Line)> {
    let (mut section, mut level, mut all) = (Section::Other, 0, Vec::<(Section, Line)>::new());
    let mut may_join = false;
    for (position, line) in lines.iter().enumerate() {
        let is_prose = line.depth == 0 && !matches!(line.kind, Kind::Heading(_));
        // As in "Acceptance criteria: it works".
        let (name, rest) =
            line.text.split_once(':').filter(|_| is_prose).unwrap_or((&line.text, ""));
        let own_level = if let Kind::Heading(level) = line.kind { level } else { MINOR_HEADING };
        // A criterion may have its own steps and expectations.
        let is_inner = |named: &Section| {
            section == Section::Criteria
                && own_level >= level.max(1)
                && matches!(named, Section::Steps | Section::Expected | Section::Criteria)
                && (own_level > level || level == MINOR_HEADING)
        };
        let is_background =
            section == Section::Criteria && line.text.eq_ignore_ascii_case("background:");
        let named = section_named(name).filter(|named| line.depth == 0 && !is_inner(named));
        let has_content = all.last().is_some_and(|(last, _)| *last == section);
        if let Some(named) = named.or(is_background.then_some(Section::Preconditions)) {
            (section, level, may_join) = (named, own_level, false);
            let rest = Some(rest.trim()).filter(|rest| !rest.is_empty());
            all.extend(
                rest.map(|rest| (section, Line { kind: Kind::Text, depth: 0, text: rest.into() })),
            );
            continue;
        }
        let goes_on = lines.get(position + 1).is_some_and(|next| GHERKIN.is_match(&next.text));
        if SCENARIO.is_match(&line.text)
            && line.depth == 0
            && (section != Section::Aside || goes_on)
        {
            if section != Section::Criteria {
                (section, level) = (Section::Criteria, own_level);
            }
        } else if matches!(line.kind, Kind::Heading(_))
            && own_level <= level
            && (has_content || own_level < MINOR_HEADING)
        {
            section = Section::Other;
        }
        let is_wrapped = line.kind == Kind::More
            && line.text.starts_with(|c: char| c.is_lowercase() || "\"`$(".contains(c))
            && !GHERKIN.captures(&line.text).is_some_and(|word| !matches!(&word[1], "and" | "but"));
        match all.last_mut().filter(|_| is_wrapped && may_join) {
            Some((_, last)) => last.text += &format!(" {}", line.text),
            None => all.push((section, line.clone())),
        }
        may_join = !matches!(line.kind, Kind::Heading(_));
    }
    all
}

fn criteria_among(lines: &[&Line]) -> Vec<Criterion> {
    let mut all = Vec::<Criterion>::new();
    // The depth of the last criterion's own line, and whether all up to the next title belongs to it.
    let (mut depth, mut is_titled, mut has_ended) = (0, false, false);
    for (position, line) in lines.iter().enumerate() {
        let word =
            GHERKIN.captures(&line.text).map(|word| word[1].to_lowercase()).unwrap_or_default();
        let is_a_label = is_a_section(&line.text) || line.text.starts_with("Feature:");
        let is_a_title = line.depth == 0
            && (matches!(line.kind, Kind::Heading(_)) || SCENARIO.is_match(&line.text));
        let leads_in = line.depth == 0 && line.text.ends_with(':') && !is_a_title;
        let next = lines[position + 1..].iter().find(|next| !is_a_section(&next.text));
        let has_steps = next.is_some_and(|next| acts(&next.text) || GHERKIN.is_match(&next.text));
        if is_a_label || (leads_in && !has_steps && next.is_some_and(|next| next.depth > 0)) {
            continue;
        }
        let starts_anew = word == "given" && has_ended;
        let is_a_step = !is_a_title
            && !leads_in
            && !starts_anew
            && (is_titled
                || line.depth > depth
                || (line.depth > 0 && line.kind != Kind::Item)
                || (matches!(&word[..], "then" | "and" | "but")
                    || (word == "when"
                        && !has_ended
                        && all.last().is_some_and(|last| GHERKIN.is_match(&last.text)))));
        match all.last_mut().filter(|_| is_a_step) {
            Some(last) => last.steps.push(without_number(&line.text).into()),
            // A heading over a list of criteria is none itself.
            None if is_a_title
                && !has_steps
                && next.is_some_and(|next| next.depth > 0)
                && !SCENARIO.is_match(&line.text) =>
            {
                (depth, is_titled) = (usize::MAX, false);
                continue;
            }
            None => {
                (depth, is_titled, has_ended) = (line.depth, is_a_title || leads_in, false);
                let text = SCENARIO.replace(without_number(&line.text), "");
                all.push(Criterion {
                    text: text.trim_end_matches(':').into(),
                    ..Criterion::default()
                });
            }
        }
        has_ended |= clauses_of(&line.text)
            .last()
            .is_some_and(|last| last.to_lowercase().starts_with("then "));
    }
    for criterion in &mut all {
        // Without a title, its first line is a step too.
        if GHERKIN.is_match(&criterion.text)
            || (criterion.text.is_empty() && !criterion.steps.is_empty())
        {
            let first = std::mem::take(&mut criterion.text);
            criterion.steps.splice(..0, Some(first).filter(|first| !first.is_empty()));
            criterion.text = criterion.steps.join(" ");
        }
        criterion.steps = criterion.steps.iter().flat_map(|step| clauses_of(step)).collect();
    }
    all.retain(|criterion| !criterion.text.is_empty());
    all
}

/// With their ids, and each once.
pub fn numbered(mut criteria: Vec<Criterion>) -> Vec<Criterion> {
    let mut seen = std::collections::HashSet::new();
    criteria.retain(|criterion| seen.insert((criterion.text.clone(), criterion.steps.clone())));
    criteria
        .into_iter()
        .zip(1..)
        .map(|(criterion, number)| Criterion { id: format!("AC-{number}"), ..criterion })
        .collect()
}

pub fn read(lines: &[Line]) -> Reading {
    static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?]( )\p{Lu}"));
    let lines = by_section(lines);
    let of =
        |wanted| lines.iter().filter(move |(section, _)| *section == wanted).map(|(_, line)| line);
    let texts = |wanted| {
        of(wanted)
            .filter(|line| !matches!(line.kind, Kind::Heading(_)))
            .map(|line| without_number(&line.text).to_owned())
    };
    let mut criteria = criteria_among(&of(Section::Criteria).collect::<Vec<_>>());
    let expected: Vec<String> = texts(Section::Expected).collect();
    if !expected.is_empty() {
        let checks = expected.iter().map(|text| format!("Expected: {text}"));
        criteria.push(Criterion {
            id: String::new(),
            text: expected.join(" "),
            steps: texts(Section::Steps).chain(checks).collect(),
        });
    }
    let prose: Vec<String> =
        texts(Section::Other).flat_map(|text| split_outside_quotes(&text, &SENTENCE_END)).collect();
    let are_listed = !criteria.is_empty();
    if !are_listed {
        let demands = prose.iter().filter(|sentence| DEMAND.is_match(sentence));
        criteria =
            demands.map(|text| Criterion { text: text.clone(), ..Criterion::default() }).collect();
    }
    let given: Vec<String> = texts(Section::Preconditions).collect();
    let preconditions = given
        .iter()
        .filter(|text| crate::pipeline::wording::is_an_instruction(text))
        .cloned()
        .collect();
    Reading { criteria: numbered(criteria), are_listed, given, preconditions, prose }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::ticket::markdown;

    fn in_brief(text: &str) -> String {
        let reading = read(&markdown::parse(text).lines);
        let criteria =
            reading.criteria.iter().map(|one| format!("{} [{}]", one.text, one.steps.join("; ")));
        reading
            .preconditions
            .iter()
            .map(|step| format!("^{step}"))
            .chain(criteria)
            .collect::<Vec<_>>()
            .join(" / ")
    }

    #[test]
    fn criteria_are_found_however_they_are_laid_out() {
        for (text, expected) in [
            (
                "## Acceptance criteria\n- One\n  and more\n- [ ] Two\n## Notes\n- No",
                "One and more [] / Two []",
            ),
            (
                "**Acceptance Criteria:**\n1. One\n   1. Click A\n   2. Verify B\n2. ~~Gone~~\n\n**Notes**\n\nNo",
                "One [Click A; Verify B]",
            ),
            ("Why.\nAC: One works", "One works []"),
            ("## ✅ Acceptance Criteria\nAll of these hold:\n- One\n- One", "One []"),
            (
                "## AC\n### One\n1. Click A\n2. Verify B\n### Two\nSteps:\n- Click C\n## Else\nNo",
                "One [Click A; Verify B] / Two [Click C]",
            ),
            ("## AC\n### Sign-in\n- One\n- Two\n### Cart\n- Three", "One [] / Two [] / Three []"),
            ("## AC\nAC1: One\nAC2: Two", "One [] / Two []"),
            (
                "## AC\nGiven a\nWhen b\nThen c\n\nGiven d\nThen e",
                "Given a When b Then c [Given a; When b; Then c] / Given d Then e [Given d; Then e]",
            ),
            (
                "## AC\n- When a, then b\n- When c, then d",
                "When a, then b [When a; then b] / When c, then d [When c; then d]",
            ),
            (
                "```gherkin\nScenario: One\n  When I click A\n  Then b\nScenario: Two\n  Then c\n```",
                "One [When I click A; Then b] / Two [Then c]",
            ),
            (
                "## Steps to reproduce\n1. Click A\n## Expected\n\"B\" is shown\n## Actual\nIt should not",
                "\"B\" is shown [Click A; Expected: \"B\" is shown]",
            ),
            (
                "It is old. It must say \"No. Go\". Fine.\n## Out of scope\nIt should fly",
                "It must say \"No. Go\". []",
            ),
            (
                "## Preconditions\n- Ada has an account\n- Log in as \"ada\"\n## AC\n- One",
                "^Log in as \"ada\" / One []",
            ),
            ("Make it better", ""),
        ] {
            assert_eq!(in_brief(text), expected, "{text}");
        }
    }

    #[test]
    fn no_text_makes_it_panic() {
        let pieces: Vec<&str> = "\n|\n\n|- |  |## |AC|:|Given |then |, |\"|é|**|~~|Scenario: |Click |. A|`|<!--|-->|1. ".split('|').collect();
        let mut random = fastrand::Rng::with_seed(12);
        for _ in 0..1000 {
            let text: String = (0..25).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(
                read(&markdown::parse(&text).lines).criteria.iter().all(|one| !one.text.is_empty())
            );
        }
    }
}
