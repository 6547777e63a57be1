//! What a line of a ticket is, by signs in its English words.

use std::sync::LazyLock;

use regex::Regex;

use super::outline::GHERKIN;
use crate::explore::pilot::{pattern, quotes_in};
use crate::pipeline::wording::{acts, as_steps, clauses_of, ends_in_a_check};

pub static WISH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:should|needs? to|ha(?:s|ve) to)\b"));
static DEMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:must|shall)\b|^(?:given|when)\b.*\bthen\b"));
/// A title that only announces a list.
pub static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:all|each) (?:of )?)?(?:the following|these)\b[a-z ]{0,40}$|^(?:it|this)(?: \w+)? is done when$",
    )
});
/// A precondition that no step could bring about.
static FACT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:exists?|has an account|(?:is|are) (?:running|up|deployed|available|installed|seeded))\b|^(?:none|n/a)\b|^(?:user ?(?:name)?|password|account|e-?mail|environment|browser): ",
    )
});

static SIGNED_IN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:logged|signed)[ -]?in\b"));
/// The reasons for a change, in which "must" tells of the old way or of the team's work.
static MOTIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:today|currently|so far|we|as an?|i want|so that|in order to)\b")
});
/// A user story that is spread over three lines.
pub static STORY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)^(?:as an? [\w -]+,?|(?:i want|so that|in order to) [^"]*)$"#));
pub static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\w (?:is|are|can|cannot|has|have|do(?:es)? not|never|should|(?:show|include|contain|get|stay|remain|appear|work)s?)\b",
    )
});

fn is_exact(text: &str) -> bool {
    quotes_in(text).next().is_some() || text.contains(|c: char| c.is_ascii_digit())
}

pub fn demands(text: &str) -> bool {
    (DEMAND.is_match(text) && !MOTIVE.is_match(text))
        || (is_exact(text) && (WISH.is_match(text) || ends_in_a_check(text)))
}

pub fn is_a_fact(text: &str) -> bool {
    FACT.is_match(text) && !SIGNED_IN.is_match(text)
}

/// It is a step itself, and not the title of those below it.
pub fn is_a_step(text: &str) -> bool {
    !first_word(text).is_empty() || as_steps(&[text.to_owned()]).is_ok()
}

pub fn first_word(text: &str) -> String {
    GHERKIN.captures(text).map(|word| word[1].to_lowercase()).unwrap_or_default()
}

pub fn begins(text: &str) -> bool {
    acts(text) || matches!(&first_word(text)[..], "given" | "when")
}

pub fn checks(text: &str) -> bool {
    clauses_of(text).last().is_some_and(|last| ends_in_a_check(last))
}

/// It says both what to do and what must come of it.
pub fn is_whole(text: &str) -> bool {
    !first_word(text).is_empty() && begins(text) && checks(text)
}
