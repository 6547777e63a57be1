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

static SECTIONS: LazyLock<[(Section, Regex); 8]> = LazyLock::new(|| {
    [
        (
            Section::Criteria,
            r"(?:[\w-]+ ){0,2}(?:acceptance[ -]?(?:criteri(?:a|on)|tests?)|requirements)(?: ?[(–—-].{0,30})?|ACs?|criteria|done when|(?:test )?scenarios|(?:test|edge|error) cases|인수 ?(?:조건|기준)|Akzeptanzkriterien",
        ),
        (Section::Preconditions, r"pre-?conditions?|prerequisites?|set-?up|before each"),
        (Section::Data, r"test (?:data|accounts?|users?)"),
        (Section::Steps, r"steps(?: to (?:reproduce|test))?|how to (?:test|reproduce)"),
        (Section::Expected, r"expected(?: (?:results?|behaviou?r))?"),
        (Section::Examples, r"examples"),
        (Section::Aside, r"out of scope|non-goals|actual(?: (?:results?|behaviou?r))?|current behaviou?r|open questions"),
        (Section::Other, r"(?:\w+ )?notes?|description|context|summary|goal|user story|links|references|designs?|definition of done|feature"),
    ]
    .map(|(section, names)| (section, pattern(&format!(r"(?i)^(?:h\d\. )?[\W\d]*(?:{names})[\W\d]*$"))))
});
static SCENARIO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:scenario( outline| template)?|example|AC)[ -]?\d*\s*[:.)–—-]\s*")
});
pub static GHERKIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(given|when|then|and|but)\b"));

fn section_named(text: &str) -> Option<Section> {
    SECTIONS.iter().find(|(_, names)| names.is_match(text)).map(|(section, _)| *section)
}

/// Whether a heading or a field's name is one that we read.
pub fn is_a_section(text: &str) -> bool {
    section_named(text).is_some_and(|section| section != Section::Other)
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

    pub fn is_a_scenario(&self) -> bool {
        self.rank == SCENARIO_RANK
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
            ..Self::new(&line.text, own_rank)
        };
        let at_the_top = |rank: usize| if line.depth == 0 { own_rank.min(rank) } else { own_rank };
        let (name, rest) =
            node.text.split_once(':').filter(|_| !node.is_a_row).unwrap_or((&node.text, ""));
        let is_a_background = name.eq_ignore_ascii_case("background")
            && next.is_some_and(|next| GHERKIN.is_match(&next.text));
        let section = section_named(name).or(is_a_background.then_some(Section::Preconditions));
        let scenario = SCENARIO.captures(&node.text).filter(|_| section != Some(Section::Criteria));
        match (scenario, section, rest.trim()) {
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
                let rank = if is_inner || named == Section::Preconditions {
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
            LABEL_RANK if has_a_list => other.rank > TEXT_RANK,
            // A sentence is no title of the list after it.
            TEXT_RANK => false,
            rank => rank < other.rank,
        }
    }
}

/// With each wrapped line joined to the one before.
fn unwrapped(lines: &[Line]) -> Vec<Line> {
    let mut all = Vec::<Line>::new();
    for line in lines {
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
