//! The steps that a ticket gives for a criterion: below it, beside it, in a table's row or with examples.

use std::sync::LazyLock;

use regex::Regex;

use super::outline::{Node, Section};
use super::signs::{begins, checks, demands, first_word, is_a_fact, is_whole};
use crate::explore::pilot::{pattern, quotes_in, without_number};
use crate::pipeline::documents::Criterion;
use crate::pipeline::ticket::cells_of;
use crate::pipeline::wording::{clauses_of, is_an_instruction, split_outside_quotes};

static CELL_BREAK: LazyLock<Regex> = LazyLock::new(|| pattern("(; )"));

/// A table's row as its title and its steps, where its columns say how.
pub fn row_of(node: &Node) -> Option<(String, Vec<String>)> {
    let (mut title, mut steps) = (String::new(), Vec::new());
    for (head, cell) in cells_of(&node.text) {
        let parts = split_outside_quotes(&cell, &CELL_BREAK)
            .into_iter()
            .map(|part| without_number(&part).to_owned());
        match &head.to_lowercase()[..] {
            "" | "#" | "id" | "no" | "no." | "step" if !cell.contains(' ') => {}
            "scenario" | "title" | "name" | "case" | "test case" | "criterion" => title = cell,
            word @ ("given" | "when" | "then") => {
                steps.extend(parts.map(|part| format!("{word} {part}")))
            }
            "step" | "steps" | "action" => steps.extend(parts),
            "expected" | "expected result" | "result" => {
                steps.extend(parts.map(|part| format!("Expected: {part}")))
            }
            _ => return None,
        }
    }
    Some((title, steps)).filter(|(_, steps)| node.is_a_row && !steps.is_empty())
}

pub fn words_of(node: &Node) -> Vec<String> {
    row_of(node)
        .filter(|(title, _)| title.is_empty())
        .map_or_else(|| vec![node.text.clone()], |(_, steps)| steps)
}

pub fn of_steps(text: String, steps: &[String]) -> Criterion {
    let text = if text.is_empty() { steps.join(" ") } else { text };
    Criterion {
        id: String::new(),
        text,
        steps: steps.iter().flat_map(|step| clauses_of(step)).collect(),
    }
}

pub fn plain(text: &str) -> Criterion {
    Criterion { text: text.into(), ..Criterion::default() }
}

/// Lines that stand side by side. Actions go with the checks that follow them.
pub fn in_runs(lines: &[String]) -> Vec<Criterion> {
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
        let run = &rest[..length];
        if length > 1 && run.iter().any(|line| checks(line)) {
            all.push(of_steps(String::new(), run));
        } else {
            all.extend(run.iter().map(|line| plain(line)));
        }
        rest = &rest[length..];
    }
    all
}

/// An outline once for each of its examples.
pub fn expanded(criterion: &Criterion, examples: &Node) -> Vec<Criterion> {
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
pub fn steps_below(node: &Node) -> Vec<String> {
    let steps = |child: &Node| match child.section {
        Some(Section::Expected) => {
            steps_below(child).iter().map(|check| format!("Expected: {check}")).collect()
        }
        Some(Section::Preconditions) => {
            steps_below(child).into_iter().filter(|step| !is_a_fact(step)).collect()
        }
        Some(Section::Steps | Section::Criteria) => steps_below(child),
        Some(Section::Aside | Section::Examples) => Vec::new(),
        Some(Section::Data | Section::Notes | Section::Other) => steps_below(child)
            .into_iter()
            .filter(|line| {
                demands(line)
                    || is_an_instruction(line)
                    || (child.section != Some(Section::Data) && quotes_in(line).next().is_some())
            })
            .collect(),
        None => words_of(child).into_iter().chain(steps_below(child)).collect(),
    };
    node.children.iter().flat_map(steps).collect()
}
