//! The acceptance criteria and preconditions in a ticket. One that is missed would be a false pass, so doubt makes a criterion.

use std::sync::LazyLock;

use regex::Regex;

use super::outline::{self, GHERKIN, Node, Section};
use crate::explore::pilot::{pattern, quotes_in};
use crate::pipeline::documents::Criterion;
use crate::pipeline::ticket::{Line, cells_of};
use crate::pipeline::wording::{
    acts, clauses_of, ends_in_a_check, is_an_instruction, split_outside_quotes,
};

static WISH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:should|needs? to|ha(?:s|ve) to)\b"));
static DEMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:must|shall)\b|^(?:given|when)\b.*\bthen\b"));
/// A title that only announces a list.
static ANNOUNCEMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:following|these|below)\b"));
/// A precondition that no step could bring about.
static FACT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:exists?|has an account|(?:is|are) (?:running|up|deployed|available|installed|seeded))\b|^(?:none|n/a)\b|^[\w ]{1,30}: ",
    )
});

#[derive(Default)]
pub struct Reading {
    pub criteria: Vec<Criterion>,
    /// Some stand under a heading of their own.
    pub are_listed: bool,
    /// The preconditions that are steps, and those that are taken for granted.
    pub preconditions: Vec<String>,
    pub assumptions: Vec<String>,
    /// The sentences outside these sections.
    pub prose: Vec<String>,
    /// The last "Steps to reproduce".
    steps: Vec<String>,
}

fn is_exact(text: &str) -> bool {
    quotes_in(text).next().is_some() || text.contains(|c: char| c.is_ascii_digit())
}

fn demands(text: &str) -> bool {
    DEMAND.is_match(text) || (is_exact(text) && (WISH.is_match(text) || ends_in_a_check(text)))
}

fn first_word(text: &str) -> String {
    GHERKIN.captures(text).map(|word| word[1].to_lowercase()).unwrap_or_default()
}

fn begins(text: &str) -> bool {
    acts(text) || matches!(&first_word(text)[..], "given" | "when")
}

fn checks(text: &str) -> bool {
    clauses_of(text).last().is_some_and(|last| ends_in_a_check(last))
}

/// It says both what to do and what must come of it.
fn is_whole(text: &str) -> bool {
    !first_word(text).is_empty() && begins(text) && checks(text)
}

/// A table's row as a sentence, where its columns say how.
fn words_of(node: &Node) -> String {
    let part = |(head, cell): &(String, String)| match &head.to_lowercase()[..] {
        word @ ("given" | "when" | "then") => Some(format!("{word} {cell}")),
        "step" | "steps" | "action" if cell.contains(char::is_alphabetic) => {
            Some(format!("{}.", cell.trim_end_matches('.')))
        }
        "expected" | "expected result" | "result" => Some(format!("Expected: {cell}")),
        "" | "#" | "id" | "no" | "no." | "step" if !cell.contains(' ') => Some(String::new()),
        _ => None,
    };
    let parts: Option<Vec<String>> = cells_of(&node.text).iter().map(part).collect();
    parts
        .filter(|_| node.is_a_row)
        .map_or_else(|| node.text.clone(), |parts| parts.join(" ").trim().to_owned())
}

fn of_steps(text: String, steps: &[String]) -> Criterion {
    let text = if text.is_empty() { steps.join(" ") } else { text };
    Criterion {
        id: String::new(),
        text,
        steps: steps.iter().flat_map(|step| clauses_of(step)).collect(),
    }
}

fn plain(text: &str) -> Criterion {
    Criterion { text: text.into(), ..Criterion::default() }
}

/// Lines that stand side by side. Actions go with the checks that follow them.
fn in_runs(lines: &[String]) -> Vec<Criterion> {
    let (mut all, mut rest) = (Vec::new(), lines);
    while let [first, later @ ..] = rest {
        let mut length = 1;
        let mut has_checked = false;
        for (line, before) in later.iter().zip(rest).take_while(|_| begins(first)) {
            let opens = || {
                first_word(line) == "given"
                    || is_whole(line)
                    || line.to_lowercase().starts_with("open ")
                    || line.to_lowercase().contains(" i open ")
            };
            has_checked = checks(before) || (has_checked && !begins(before));
            let is_a_step =
                !first_word(line).is_empty() || (is_an_instruction(line) && !is_whole(before));
            if !is_a_step
                || (has_checked
                    && begins(line)
                    && opens()
                    && !matches!(&first_word(line)[..], "and" | "but"))
            {
                break;
            }
            length += 1;
        }
        let is_a_run = length > 1 && rest[..length].iter().any(|line| checks(line));
        let length = if is_a_run { length } else { 1 };
        all.push(if is_a_run { of_steps(String::new(), &rest[..length]) } else { plain(first) });
        rest = &rest[length..];
    }
    all
}

/// An outline once for each of its examples.
fn expanded(criterion: &Criterion, examples: &Node) -> Vec<Criterion> {
    let split = |row: &Node| {
        row.text.trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect::<Vec<_>>()
    };
    let (rows, piped): (Vec<&Node>, Vec<&Node>) =
        examples.children.iter().partition(|row| row.is_a_row);
    let piped = piped.split_first().into_iter().flat_map(|(head, rows)| {
        rows.iter().map(|row| split(head).into_iter().zip(split(row)).collect())
    });
    let example = |pairs: Vec<(String, String)>| {
        let fill = |text: &String| {
            pairs
                .iter()
                .fold(text.clone(), |text, (name, value)| text.replace(&format!("<{name}>"), value))
        };
        let values: Vec<&str> = pairs.iter().map(|(_, value)| &value[..]).collect();
        let text = format!("{} ({})", fill(&criterion.text), values.join(", "));
        Criterion { id: String::new(), text, steps: criterion.steps.iter().map(fill).collect() }
    };
    rows.iter().map(|row| cells_of(&row.text)).chain(piped).map(example).collect()
}

/// The lines below a criterion, without its notes.
fn steps_below(node: &Node) -> Vec<String> {
    let steps = |child: &Node| match child.section {
        Some(Section::Expected) => {
            steps_below(child).iter().map(|check| format!("Expected: {check}")).collect()
        }
        Some(Section::Preconditions) => {
            steps_below(child).into_iter().filter(|step| !FACT.is_match(step)).collect()
        }
        Some(Section::Steps | Section::Criteria) => steps_below(child),
        Some(Section::Aside | Section::Examples) => Vec::new(),
        Some(Section::Data | Section::Other) => steps_below(child)
            .into_iter()
            .filter(|line| demands(line) || is_an_instruction(line))
            .collect(),
        None => [words_of(child)].into_iter().chain(steps_below(child)).collect(),
    };
    node.children.iter().flat_map(steps).collect()
}

impl Reading {
    /// A line among the criteria that has others below it. They are its steps, or criteria in their own right.
    fn read_titled(&mut self, node: &Node) {
        let mut steps = steps_below(node);
        let has_titles = node.children.iter().any(|child| {
            child.section.is_none() && !child.children.is_empty() && !begins(&child.text)
        });
        let has_no_action =
            node.is_a_title && !node.is_a_scenario() && !steps.iter().any(|step| begins(step));
        let is_announced = ANNOUNCEMENT.is_match(&node.text) && !is_exact(&node.text);
        if has_titles
            || has_no_action
            || is_announced
            || steps.iter().filter(|step| is_whole(step)).count() > 1
        {
            let first = self.criteria.len();
            self.read(&node.children, Section::Criteria);
            // Without its title, a bare check would be made on any page.
            for bare in self.criteria[first..]
                .iter_mut()
                .filter(|one| one.steps.is_empty() && !begins(&one.text) && !is_announced)
            {
                bare.text = format!("{}: {}", node.text, bare.text);
            }
            let is_covered =
                self.criteria[first..].iter().any(|one| one.text.starts_with(&node.text));
            self.criteria.extend(
                (!is_announced && !is_covered && (demands(&node.text) || !node.is_a_title))
                    .then(|| plain(&node.text)),
            );
            return;
        }
        let is_a_step = !first_word(&node.text).is_empty();
        steps.splice(..0, is_a_step.then(|| node.text.clone()));
        let criterion = of_steps(if is_a_step { String::new() } else { node.text.clone() }, &steps);
        let examples =
            node.children.iter().filter(|child| child.section == Some(Section::Examples));
        let all: Vec<Criterion> =
            examples.flat_map(|examples| expanded(&criterion, examples)).collect();
        // Without its examples, an outline's steps would check their placeholders.
        let unfilled = || plain(&format!("{}: {}", criterion.text, steps.join(" ")));
        self.criteria.extend(if !all.is_empty() {
            all
        } else if node.is_an_outline {
            vec![unfilled()]
        } else {
            vec![criterion.clone()]
        });
    }

    fn read_section(&mut self, node: &Node, named: Section) {
        let lines = steps_below(node);
        match named {
            Section::Preconditions | Section::Data => {
                let is_a_step = |line: &String| {
                    is_an_instruction(line) && (acts(line) || !FACT.is_match(line))
                        || (named == Section::Preconditions && !FACT.is_match(line))
                };
                let (steps, facts): (Vec<_>, Vec<_>) = lines.into_iter().partition(is_a_step);
                self.preconditions.extend(steps);
                self.assumptions.extend(facts);
            }
            Section::Steps if lines.last().is_some_and(|last| checks(last)) => {
                self.criteria.push(of_steps(String::new(), &lines));
                self.steps = lines;
            }
            Section::Steps => self.steps = lines,
            Section::Expected => {
                let steps: Vec<String> = self
                    .steps
                    .iter()
                    .cloned()
                    .chain(lines.iter().map(|check| format!("Expected: {check}")))
                    .collect();
                self.criteria
                    .extend((!lines.is_empty()).then(|| of_steps(lines.join(" "), &steps)));
                self.are_listed |= !lines.is_empty();
            }
            Section::Aside => node
                .children
                .iter()
                .filter(|child| child.section.is_some())
                .for_each(|child| self.read(std::slice::from_ref(child), Section::Other)),
            Section::Examples => self.read(&node.children, Section::Other),
            Section::Criteria | Section::Other => self.read(&node.children, named),
        }
    }

    /// Lines that have none below them.
    fn read_leaves(&mut self, leaves: &mut Vec<String>, section: Section) {
        static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?]( )\p{Lu}"));
        for criterion in in_runs(&std::mem::take(leaves)) {
            if section == Section::Criteria || !criterion.steps.is_empty() {
                self.are_listed |= section == Section::Criteria;
                self.criteria.push(criterion);
                continue;
            }
            let sentences = split_outside_quotes(&criterion.text, &SENTENCE_END);
            self.criteria.extend(
                sentences
                    .iter()
                    .filter(|sentence| demands(sentence))
                    .map(|sentence| plain(sentence)),
            );
            self.prose.extend(sentences);
        }
    }

    fn read(&mut self, nodes: &[Node], outer: Section) {
        let (mut leaves, mut section) = (Vec::new(), outer);
        for node in nodes {
            if node.section.is_none()
                && node.children.is_empty()
                && !node.is_a_scenario()
                && (!node.is_a_title || section == Section::Criteria)
            {
                leaves.push(words_of(node));
                continue;
            }
            self.read_leaves(&mut leaves, section);
            // What follows a bold "Acceptance criteria" belongs to it, up to a title that is known to be another's.
            let is_of_one_line =
                node.text.split_once(':').is_some_and(|(_, rest)| !rest.trim().is_empty());
            section = match node.section {
                Some(Section::Criteria) if node.is_minor() => Section::Criteria,
                Some(Section::Other | Section::Aside) if !is_of_one_line => outer,
                _ if node.is_minor() => section,
                _ => outer,
            };
            match node.section {
                Some(named) => self.read_section(node, named),
                None if section == Section::Criteria
                    || node.is_a_scenario()
                    || (demands(&node.text) && !node.children.is_empty()) =>
                {
                    self.are_listed |= section == Section::Criteria || node.is_a_scenario();
                    self.read_titled(node);
                }
                None => {
                    self.read_leaves(
                        &mut Vec::from_iter(
                            (!node.is_a_title || demands(&node.text)).then(|| node.text.clone()),
                        ),
                        section,
                    );
                    self.read(&node.children, section);
                }
            }
        }
        self.read_leaves(&mut leaves, section);
    }
}

/// With their ids, and each once.
pub fn numbered(mut criteria: Vec<Criterion>) -> Vec<Criterion> {
    let mut seen = std::collections::HashSet::new();
    criteria.retain(|criterion| {
        !criterion.text.is_empty() && seen.insert((criterion.text.clone(), criterion.steps.clone()))
    });
    criteria
        .into_iter()
        .zip(1..)
        .map(|(criterion, number)| Criterion { id: format!("AC-{number}"), ..criterion })
        .collect()
}

pub fn read(lines: &[Line]) -> Reading {
    let mut reading = Reading::default();
    reading.read(&outline::tree(lines), Section::Other);
    // Beside a list, a loose "should" is only the ticket's goal.
    let wishes =
        reading.prose.iter().filter(|sentence| !reading.are_listed && WISH.is_match(sentence));
    reading.criteria.extend(wishes.map(|sentence| plain(sentence)));
    Reading { criteria: numbered(reading.criteria), ..reading }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::ticket::markdown;

    fn in_brief(text: &str) -> String {
        let reading = read(&markdown::parse(text).lines);
        let criteria = reading
            .criteria
            .iter()
            .map(|one| format!("{} [{}]", one.text, one.steps.join("; ")).replace(" []", ""));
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
        let cases = include_str!("layouts.txt")
            .split("\n====\n")
            .map(|case| case.split_once("\n→").expect(case));
        let read = cases.map(|(text, expected)| (text, in_brief(text), expected.trim()));
        let wrong: Vec<_> = read.filter(|(_, found, expected)| found != expected).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn no_text_makes_it_panic() {
        let pieces: Vec<&str> = "\n|\n\n|- |  |## |AC|:|Given |then |, |\"|é|**|~~|Scenario: |Click |. A|`|<!--|-->|1. |Examples:|Expected|Steps".split('|').collect();
        let mut random = fastrand::Rng::with_seed(12);
        for _ in 0..1000 {
            let text: String = (0..25).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(
                read(&markdown::parse(&text).lines).criteria.iter().all(|one| !one.text.is_empty())
            );
        }
    }
}
