//! A ticket's lines as a tree, and what its headings and labels stand for.

use std::sync::LazyLock;

use regex::Regex;

use crate::explore::pilot::{pattern, without_number};
use crate::pipeline::ticket::{Kind, Line, MINOR_HEADING};

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Criteria,
    Preconditions,
    Data,
    Steps,
    Expected,
    Examples,
    /// What the ticket does not ask for.
    Aside,
    /// For the team, and so a criterion only where it is exact.
    Notes,
    Other,
}

pub struct Node {
    pub text: String,
    pub is_a_row: bool,
    /// A heading, a scenario's name, or a line that ends in a colon.
    pub is_a_title: bool,
    pub is_an_outline: bool,
    /// The one that it names. Its text is then no content.
    pub section: Option<Section>,
    pub children: Vec<Node>,
    /// It holds what follows, up to a line of no higher rank.
    rank: usize,
}

const SCENARIO_RANK: usize = MINOR_HEADING + 1;
const LABEL_RANK: usize = SCENARIO_RANK + 1;
const TEXT_RANK: usize = LABEL_RANK + 1;

static SECTIONS: LazyLock<[(Section, Regex); 9]> = LazyLock::new(|| {
    [
        (
            Section::Criteria,
            r"(?:[\w-]+ ){0,2}(?:acceptance[ -]?(?:criteri(?:a|on)|tests?)|requirements)(?: ?(?:[(–—-]|(?:for|on|of) ).{0,30})?|error handling|(?:business|validation) rules|ACs?|criteria|done when|(?:test )?scenarios|(?:test|edge|error) cases|인수 ?(?:조건|기준)|Akzeptanzkriterien",
        ),
        (Section::Preconditions, r"pre-?conditions?|prerequisites?|set-?up|before each"),
        (Section::Data, r"test (?:data|accounts?|users?)"),
        (Section::Steps, r"steps(?: to (?:reproduce|test))?|how to (?:test|reproduce)"),
        (Section::Expected, r"expected(?: (?:results?|behaviou?r|outcomes?))?"),
        (Section::Examples, r"examples"),
        (Section::Aside, r"out of scope|non-goals|actual(?: (?:results?|behaviou?r|outcomes?))?|current behaviou?r|open questions"),
        (Section::Notes, r"(?:\w+ )?notes?|links|references|designs?|definition of done|feature"),
        (Section::Other, r"description|context|summary|goal|user story"),
    ]
    .map(|(section, names)| (section, pattern(&format!(r"(?i)^(?:h\d\. )?[\W\d]*(?:{names})[\W\d]*$"))))
});
static SCENARIO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:AC|TC)[ -]?\d+\b[:.)–— -]*|(?:scenario( outline| template)?|example|test case)[ -]?\d*\s*[:.)–—-]\s*)",
    )
});
static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:notes?|out of scope)$"));
/// Gherkin's comments and story, and what people put below a list.
static CHATTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)^(?:# |(?:thanks|thank you|cc)\b|see (?:the|also) [^"]*$)"#));
static TAGS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:@[\w-]+ ?)+$"));
static NUMBERING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d+(?:\.\d+)+\.? "));
pub static GHERKIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(given|when|then|and|but)\b"));

fn section_named(text: &str) -> Option<Section> {
    SECTIONS.iter().find(|(_, names)| names.is_match(text)).map(|(section, _)| *section)
}

/// Whether a heading or a field's name is one that we read.
pub fn is_a_section(text: &str) -> bool {
    section_named(text).is_some_and(|section| !matches!(section, Section::Notes | Section::Other))
}

impl Node {
    fn new(text: &str, rank: usize) -> Self {
        let (is_a_row, is_a_title, is_an_outline, section, children) = Default::default();
        Self {
            text: without_number(text.trim()).into(),
            is_a_row,
            is_a_title,
            is_an_outline,
            section,
            children,
            rank,
        }
    }

    pub fn is_an_entry(&self) -> bool {
        self.rank > TEXT_RANK && self.rank != usize::MAX && !self.is_a_row
    }

    pub fn is_a_scenario(&self) -> bool {
        self.rank == SCENARIO_RANK && self.section.is_none()
    }

    /// A bold line or a label, which has no level to say where its section ends.
    pub fn is_minor(&self) -> bool {
        self.rank >= MINOR_HEADING
    }

    fn of(line: &Line, next: Option<&Line>) -> Self {
        let heading = if let Kind::Heading(level) = line.kind { Some(level) } else { None };
        let own_rank = heading.unwrap_or(
            TEXT_RANK + 2 * line.depth + usize::from(line.depth > 0 && !line.kind.is_an_entry()),
        );
        let mut node = Self {
            is_a_row: line.kind == Kind::Row,
            is_a_title: heading.is_some(),
            ..Self::new(
                &NUMBERING.replace(&line.text, if heading.is_some() { "" } else { "$0" }),
                own_rank,
            )
        };
        let at_the_top = |rank: usize| if line.depth == 0 { own_rank.min(rank) } else { own_rank };
        let (name, rest) =
            node.text.split_once(':').filter(|_| !node.is_a_row).unwrap_or((&node.text, ""));
        let is_a_background = name.eq_ignore_ascii_case("background")
            && next.is_some_and(|next| GHERKIN.is_match(&next.text));
        // In a list, "Description: at most 200 letters" is about a field.
        let is_a_label = |section: &Section| {
            line.depth == 0
                || !matches!(section, Section::Aside | Section::Notes | Section::Other)
                || ASIDE.is_match(name)
        };
        let section = section_named(name)
            .filter(is_a_label)
            .or(is_a_background.then_some(Section::Preconditions));
        let rest = if section == Some(Section::Examples)
            && next.is_some_and(|next| next.kind == Kind::Row || next.text.starts_with('|'))
        {
            ""
        } else {
            rest.trim()
        };
        match (SCENARIO.captures(&node.text), section, rest) {
            (Some(found), ..) => Self {
                is_a_title: true,
                is_an_outline: found.get(1).is_some(),
                ..Self::new(&node.text[found.get_match().end()..], at_the_top(SCENARIO_RANK))
            },
            (_, Some(named), "") => {
                let is_inner = matches!(
                    named,
                    Section::Steps | Section::Expected | Section::Examples | Section::Data
                );
                let rank = if is_a_background {
                    SCENARIO_RANK
                } else if is_inner || named == Section::Preconditions {
                    LABEL_RANK
                } else {
                    MINOR_HEADING
                };
                Self { section, is_a_title: true, rank: at_the_top(rank), ..node }
            }
            // A label with its content on the same line holds only that, unless it opens the criteria.
            (_, Some(named), rest) => {
                let rank =
                    if named == Section::Criteria { at_the_top(MINOR_HEADING) } else { own_rank };
                let children = vec![Self::new(rest, usize::MAX)];
                Self { section, is_a_title: true, rank, children, ..node }
            }
            _ => {
                if node.text.ends_with(':') {
                    (node.is_a_title, node.rank) = (true, at_the_top(LABEL_RANK));
                    node.text.pop();
                }
                node
            }
        }
    }

    fn holds(&self, other: &Self) -> bool {
        let has_a_list = self.children.last().is_some_and(|last| last.rank > TEXT_RANK);
        match self.rank {
            MINOR_HEADING if matches!(self.section, Some(Section::Aside | Section::Notes)) => {
                other.rank >= TEXT_RANK + usize::from(has_a_list)
            }
            LABEL_RANK if has_a_list => other.rank > TEXT_RANK,
            // A sentence is no title of the list after it.
            TEXT_RANK => false,
            rank => rank < other.rank,
        }
    }
}

/// Without chatter, and with each wrapped line joined to the one before.
fn unwrapped(lines: &[Line]) -> Vec<Line> {
    let (mut all, mut is_manual) = (Vec::<Line>::new(), false);
    for line in lines.iter().filter(|line| line.depth > 0 || !CHATTER.is_match(&line.text)) {
        if TAGS.is_match(&line.text) {
            is_manual |= line.text.split(' ').any(|tag| tag.eq_ignore_ascii_case("@manual"));
            continue;
        }
        if std::mem::take(&mut is_manual) {
            all.push(Line { text: format!("{} (manual)", line.text), ..line.clone() });
            continue;
        }
        let is_wrapped = line.kind == Kind::More
            && line.text.starts_with(|c: char| c.is_lowercase() || "\"`$(".contains(c))
            && GHERKIN.captures(&line.text).is_none_or(|word| matches!(&word[1], "and" | "but"));
        match all.last_mut().filter(|last| {
            is_wrapped && !matches!(last.kind, Kind::Heading(_)) && !last.text.ends_with(':')
        }) {
            Some(last) => last.text += &format!(" {}", line.text),
            None => all.push(line.clone()),
        }
    }
    all
}

pub fn tree(lines: &[Line]) -> Vec<Node> {
    /// Deeper lists stand beside their parents, which bounds all recursion.
    const DEEPEST: usize = 32;
    let (lines, mut top) = (unwrapped(lines), Vec::<Node>::new());
    for (position, line) in lines.iter().enumerate() {
        let (node, mut siblings) = (Node::of(line, lines.get(position + 1)), &mut top);
        for _ in 0..DEEPEST {
            if !siblings.last().is_some_and(|last| last.holds(&node)) {
                break;
            }
            let last = siblings.len() - 1;
            siblings = &mut siblings[last].children;
        }
        siblings.push(node);
    }
    top
}
