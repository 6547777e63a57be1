//! Writes Atlassian Document Format, in which a text node is never markup.

use serde_json::{Value, json};

use super::title_of;

/// Jira refuses a description of over 32,767 characters.
const LONGEST_TEXT: usize = 600;
const MOST_ENTRIES: usize = 25;

fn text(words: &str) -> Vec<Value> {
    let words = Some(title_of(words, LONGEST_TEXT)).filter(|words| !words.is_empty());
    Vec::from_iter(words.map(|words| json!({ "type": "text", "text": words })))
}

pub fn document(blocks: Vec<Value>) -> Value {
    json!({ "type": "doc", "version": 1, "content": blocks })
}

pub fn heading(words: &str) -> Value {
    json!({ "type": "heading", "attrs": { "level": 3 }, "content": text(words) })
}

pub fn paragraph(words: &str) -> Value {
    json!({ "type": "paragraph", "content": text(words) })
}

/// `lines` is not empty.
pub fn list(lines: &[String], is_numbered: bool) -> Value {
    let more =
        (lines.len() > MOST_ENTRIES).then(|| format!("and {} more", lines.len() - MOST_ENTRIES));
    let items = lines.iter().take(MOST_ENTRIES).chain(&more);
    let items = items.map(|line| json!({ "type": "listItem", "content": [paragraph(line)] }));
    let kind = if is_numbered { "orderedList" } else { "bulletList" };
    json!({ "type": kind, "content": items.collect::<Vec<_>>() })
}
