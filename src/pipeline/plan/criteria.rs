//! The acceptance criteria and preconditions in a ticket. One that is missed would be a false pass, so doubt makes a criterion.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::outline::{self, Node, Section};
use super::signs::{
    ANNOUNCEMENT, STATEMENT, STORY, WISH, begins, checks, demands, is_a_fact, is_a_step, is_whole,
};
use super::steps::{expanded, in_runs, of_steps, plain, row_of, steps_below, words_of};
use crate::explore::pilot::{pattern, quotes_in};
use crate::pipeline::documents::Criterion;
use crate::pipeline::ticket::Line;
use crate::pipeline::wording::{acts, clauses_of, is_an_instruction, split_outside_quotes};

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
    /// The titles and entries that might have been meant as criteria, and were not taken for any.
    pub passed_over: Vec<String>,
    /// The last "Steps to reproduce".
    steps: Vec<String>,
    /// How many criteria came before `preconditions`, and whether those had others.
    preconditions_from: usize,
    has_several_backgrounds: bool,
}

/// Whether the lines below a title are criteria in their own right, and not its steps.
fn is_a_group(node: &Node, steps: &[String]) -> bool {
    let is_a_title = |child: &Node| {
        child.is_a_scenario()
            || (child.section.is_none()
                && !is_an_instruction(&child.text)
                && child.children.iter().any(|inner| inner.section.is_none()))
    };
    let has_no_action = node.is_a_title && !steps.iter().any(|step| begins(step));
    let are_whole = steps.first().is_some_and(|first| is_whole(first))
        && steps[1..].iter().any(|step| is_whole(step));
    let has_titles = node.children.iter().any(|child| {
        is_a_title(child) || row_of(child).is_some_and(|(title, _)| !title.is_empty())
    });
    !is_a_step(&node.text)
        && (has_titles
            || (!node.is_a_scenario()
                && (has_no_action || are_whole || ANNOUNCEMENT.is_match(&node.text))))
}

impl Reading {
    /// Makes the preconditions that were read last the first steps of the criteria after them.
    fn confine_preconditions(&mut self) {
        let preconditions = std::mem::take(&mut self.preconditions);
        for criterion in self.criteria[self.preconditions_from..]
            .iter_mut()
            .filter(|_| !preconditions.is_empty())
        {
            let own = if criterion.steps.is_empty() {
                clauses_of(&criterion.text)
            } else {
                criterion.steps.clone()
            };
            criterion.steps = [preconditions.clone(), own].concat();
        }
        self.preconditions_from = self.criteria.len();
    }

    fn read_group(&mut self, node: &Node) {
        let (mut inner, is_announced) = (Self::default(), ANNOUNCEMENT.is_match(&node.text));
        inner.read(&node.children, Section::Criteria);
        // Without its title, a bare check would be made on any page.
        let mut is_covered = is_announced;
        for bare in inner
            .criteria
            .iter_mut()
            .filter(|one| one.steps.is_empty() && !begins(&one.text) && !is_announced)
        {
            (bare.text, is_covered) = (format!("{}: {}", node.text, bare.text), true);
        }
        inner.preconditions_from *= usize::from(inner.has_several_backgrounds);
        inner.confine_preconditions();
        self.criteria.extend(inner.criteria);
        self.assumptions.extend(inner.assumptions);
        self.passed_over.extend(inner.passed_over);
        match is_covered {
            true => {}
            false if demands(&node.text) || STATEMENT.is_match(&node.text) || !node.is_a_title => {
                self.criteria.push(plain(&node.text))
            }
            false => self
                .passed_over
                .extend((node.text.split(' ').count() > 2).then(|| node.text.clone())),
        }
    }

    /// A line among the criteria that has others below it.
    fn read_titled(&mut self, node: &Node) {
        let mut steps = steps_below(node);
        if is_a_group(node, &steps) {
            return self.read_group(node);
        }
        let title = if is_a_step(&node.text) { "" } else { &node.text };
        steps.splice(
            ..0,
            title.is_empty().then(|| node.text.clone()).filter(|step| !step.is_empty()),
        );
        let criterion = of_steps(title.into(), &steps);
        let examples: Vec<&Node> =
            node.children.iter().filter(|child| child.section == Some(Section::Examples)).collect();
        if !node.is_an_outline
            && (examples.is_empty() || !steps.iter().any(|step| step.contains('<')))
        {
            self.criteria.push(criterion);
            return examples
                .iter()
                .for_each(|examples| self.read(&examples.children, Section::Criteria));
        }
        let all: Vec<Criterion> =
            examples.iter().flat_map(|examples| expanded(&criterion, examples)).collect();
        // Without its examples, an outline's steps would check their placeholders.
        self.criteria.extend(
            all.is_empty().then(|| plain(&format!("{}: {}", criterion.text, steps.join(" ")))),
        );
        self.criteria.extend(all);
    }

    fn read_section(&mut self, node: &Node, named: Section, outer: Section) {
        let mut lines = steps_below(node);
        match named {
            Section::Preconditions | Section::Data => {
                let is_to_do = |line: &String| {
                    acts(line)
                        || (!is_a_fact(line)
                            && (named == Section::Preconditions || is_an_instruction(line)))
                };
                let (steps, facts): (Vec<_>, Vec<_>) = lines.into_iter().partition(is_to_do);
                if !steps.is_empty()
                    && !self.preconditions.is_empty()
                    && self.criteria.len() > self.preconditions_from
                {
                    self.has_several_backgrounds = true;
                    self.confine_preconditions();
                } else if self.preconditions.is_empty() {
                    self.preconditions_from = self.criteria.len();
                }
                self.preconditions.extend(steps);
                self.assumptions.extend(facts);
            }
            Section::Steps if node.text.to_lowercase().contains("reproduce") => {
                // What they end by seeing is the bug.
                while lines.pop_if(|last| checks(last) && !begins(last)).is_some() {}
                self.steps = lines;
            }
            Section::Steps => {
                let ends_in_a_check = lines.last().is_some_and(|last| checks(last));
                self.criteria.extend(ends_in_a_check.then(|| of_steps(String::new(), &lines)));
                self.steps = lines;
            }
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
            Section::Aside => {
                let others = node.children.iter().filter(|child| child.section.is_some());
                others.for_each(|child| self.read(std::slice::from_ref(child), Section::Other));
            }
            Section::Other if outer == Section::Criteria && !node.is_minor() => {
                self.read_titled(node)
            }
            Section::Examples => self.read(&node.children, outer),
            Section::Criteria | Section::Notes | Section::Other => self.read(&node.children, named),
        }
    }

    /// Lines that have none below them.
    fn read_leaves(&mut self, leaves: &mut Vec<(String, bool)>, section: Section) {
        static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?]( )\p{Lu}"));
        let entries: HashSet<String> = leaves
            .iter()
            .filter(|(_, is_an_entry)| *is_an_entry)
            .map(|(text, _)| text.clone())
            .collect();
        for criterion in in_runs(&leaves.drain(..).map(|(text, _)| text).collect::<Vec<_>>()) {
            let is_an_entry = section == Section::Other && entries.contains(&criterion.text);
            if section == Section::Criteria
                || !criterion.steps.is_empty()
                || (is_an_entry && quotes_in(&criterion.text).next().is_some())
            {
                self.are_listed |= section == Section::Criteria;
                self.criteria.extend(
                    (!criterion.steps.is_empty() || !STORY.is_match(&criterion.text))
                        .then_some(criterion),
                );
                continue;
            }
            let sentences = split_outside_quotes(&criterion.text, &SENTENCE_END);
            let counts = |sentence: &&String| {
                demands(sentence)
                    && (section != Section::Notes
                        || quotes_in(sentence).next().is_some()
                        || is_whole(sentence))
            };
            let found: Vec<Criterion> =
                sentences.iter().filter(counts).map(|sentence| plain(sentence)).collect();
            self.passed_over.extend((is_an_entry && found.is_empty()).then_some(criterion.text));
            self.criteria.extend(found);
            self.prose.extend(sentences);
        }
    }

    fn read(&mut self, nodes: &[Node], outer: Section) {
        let (mut leaves, mut section) = (Vec::new(), outer);
        for node in nodes {
            let titled_row = row_of(node).filter(|(title, _)| !title.is_empty());
            let is_plain = node.section.is_none() && !node.is_a_scenario() && titled_row.is_none();
            let is_a_leaf =
                node.children.is_empty() && (!node.is_a_title || section == Section::Criteria);
            // As in a list of actions, each with what to expect below it.
            let is_a_stretch = || {
                is_a_step(&node.text)
                    && node.children.iter().all(|child| child.section == Some(Section::Expected))
            };
            if is_plain && (is_a_leaf || is_a_stretch()) {
                leaves.extend(
                    words_of(node)
                        .into_iter()
                        .chain(steps_below(node))
                        .map(|text| (text, node.is_an_entry())),
                );
                continue;
            }
            self.read_leaves(&mut leaves, section);
            // What follows a bold "Acceptance criteria" belongs to it, up to a title that is known to be another's.
            let is_of_one_line =
                node.text.split_once(':').is_some_and(|(_, rest)| !rest.trim().is_empty());
            section = match node.section {
                Some(Section::Criteria) if node.is_minor() => Section::Criteria,
                Some(Section::Notes | Section::Other) if !is_of_one_line => outer,
                _ if node.is_minor() => section,
                _ => outer,
            };
            let is_listed = section == Section::Criteria || node.is_a_scenario();
            self.are_listed |= is_listed && node.section.is_none();
            match (node.section, titled_row) {
                (Some(named), _) => self.read_section(node, named, section),
                (_, Some((title, steps))) => self.criteria.push(of_steps(title, &steps)),
                _ if is_listed
                    || (!node.children.is_empty()
                        && (demands(&node.text) || is_a_step(&node.text))) =>
                {
                    self.read_titled(node)
                }
                _ => {
                    let own = (!node.is_a_title || demands(&node.text))
                        .then(|| (node.text.clone(), node.is_an_entry()));
                    self.read_leaves(&mut Vec::from_iter(own), section);
                    self.read(&node.children, section);
                }
            }
        }
        self.read_leaves(&mut leaves, section);
    }
}

/// With their ids, and each once.
pub fn numbered(mut criteria: Vec<Criterion>) -> Vec<Criterion> {
    let mut seen = HashSet::new();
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
    if reading.has_several_backgrounds {
        reading.confine_preconditions();
    }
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
            .chain(reading.passed_over.iter().map(|line| format!("?{line}")))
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
