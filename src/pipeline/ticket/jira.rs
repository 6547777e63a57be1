//! A ticket in Jira, whose texts are in Atlassian Document Format.

use serde_json::Value;

use super::{Kind, Line, Lines, Ticket};
use crate::engine::without_credentials;
use crate::input_error::InputError;
use crate::pipeline::defect::LABEL;
use crate::pipeline::documents::Subject;
use crate::pipeline::key;
use crate::services::jira::{Jira, quoted};
use crate::services::{entries, text};

/// In one query.
const MOST_KEYS: usize = 50;

impl Lines {
    fn add(&mut self, node: &Value) {
        let children =
            |lines: &mut Self| entries(&node["content"]).iter().for_each(|child| lines.add(child));
        let has_mark = |name: &str| entries(&node["marks"]).iter().any(|mark| mark["type"] == name);
        match text(&node["type"]) {
            "text" if has_mark("strike") => {}
            "text" if has_mark("code") => self.write(&format!("`{}`", text(&node["text"])), false),
            "text" => self.write(text(&node["text"]), has_mark("strong")),
            "hardBreak" => self.end_line(),
            "mention" | "status" => self.write(text(&node["attrs"]["text"]), false),
            "inlineCard" => self.write(text(&node["attrs"]["url"]), false),
            "date" => {
                let millis = text(&node["attrs"]["timestamp"]).parse().ok();
                let day = millis.and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok());
                self.write(
                    &day.map(|day| day.strftime("%Y-%m-%d").to_string()).unwrap_or_default(),
                    false,
                );
            }
            "bulletList" | "orderedList" | "taskList" | "decisionList" => {
                self.nest(1);
                children(self);
                self.nest(-1);
            }
            "table" => {
                let words = |cell| {
                    lines_of(cell).into_iter().map(|line| line.text).collect::<Vec<_>>().join("; ")
                };
                let mut heads = Vec::new();
                self.nest(1);
                for cells in entries(&node["content"]).iter().map(|row| entries(&row["content"])) {
                    let texts: Vec<String> = cells.iter().map(words).collect();
                    if cells.iter().all(|cell| cell["type"] == "tableHeader") {
                        heads = texts
                    } else {
                        self.add_row(&heads, &texts)
                    }
                }
                self.nest(-1);
            }
            "expand" | "nestedExpand" => {
                self.begin(Kind::Text);
                self.write(text(&node["attrs"]["title"]), true);
                children(self);
            }
            kind => {
                match kind {
                    "heading" => self.begin(Kind::Heading(
                        node["attrs"]["level"].as_u64().unwrap_or(1) as usize,
                    )),
                    "listItem" | "taskItem" | "decisionItem" => self.begin(Kind::Item),
                    "paragraph" | "codeBlock" => self.begin(Kind::Text),
                    _ => {}
                }
                children(self);
            }
        }
    }
}

/// A field of one line is plain text.
fn lines_of(field: &Value) -> Vec<Line> {
    if let Some(plain) = field.as_str() {
        return super::markdown::parse(plain).lines;
    }
    let mut lines = Lines::default();
    lines.add(field);
    lines.finish()
}

/// How each is related, and its key.
fn relatives(fields: &Value) -> Vec<(String, String)> {
    let linked = entries(&fields["issuelinks"]).iter().flat_map(|link| {
        [("inward", "inwardIssue"), ("outward", "outwardIssue")]
            .map(|(way, side)| (text(&link["type"][way]), &link[side]))
    });
    let subtasks = entries(&fields["subtasks"]).iter().map(|subtask| ("has the subtask", subtask));
    let all = [("is part of", &fields["parent"])].into_iter().chain(linked).chain(subtasks);
    all.filter_map(|(relation, issue)| {
        Some((relation.to_owned(), key::whole(text(&issue["key"]))?))
    })
    .collect()
}

pub async fn read(jira: &Jira, key: &str) -> anyhow::Result<Ticket> {
    let issue = jira.issue(key, "*all,-comment,-worklog").await?.ok_or_else(|| {
        InputError::new(format!("Jira has no issue {key} that this account may see"))
            .help("check the key and JIRA_EMAIL")
    })?;
    let fields = &issue["fields"];
    let mut lines = lines_of(&fields["description"]);
    for (id, name) in issue["names"].as_object().into_iter().flatten() {
        let own = lines_of(&fields[id]);
        if id.starts_with("customfield")
            && crate::pipeline::plan::is_a_section(text(name))
            && !own.is_empty()
        {
            lines.push(Line { kind: Kind::Heading(0), depth: 0, text: text(name).into() });
            lines.extend(own);
        }
    }
    let mut links = Vec::new();
    for some in relatives(fields).chunks(MOST_KEYS) {
        let keys: Vec<String> = some.iter().map(|(_, key)| quoted(key)).collect();
        let found = jira
            .search(&format!("key in ({})", keys.join(", ")), &["summary", "description", "labels"])
            .await?;
        for (relation, key) in some {
            let other =
                found.iter().find(|issue| issue["key"] == **key).map(|issue| &issue["fields"]);
            // Our own bugs would make each run see a changed ticket.
            let other =
                other.filter(|other| !entries(&other["labels"]).iter().any(|label| label == LABEL));
            links.extend(other.map(|other| {
                (
                    format!("{relation} {key}: {}", text(&other["summary"])),
                    lines_of(&other["description"]),
                )
            }));
        }
    }
    let pages = jira.web_links(key).await?.into_iter();
    links.extend(
        pages.map(|(title, url)| (without_credentials(&format!("{title}: {url}")), Vec::new())),
    );
    let subject = Subject {
        jira_key: key.into(),
        title: text(&fields["summary"]).into(),
        source: Subject::JIRA.into(),
        ticket_url: jira.address_of(key),
        ..Subject::default()
    };
    Ok(Ticket { subject, lines, links, passwords: Default::default() })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_document_reads_as_its_markdown_does() {
        let words = |text: &str, mark: &str| json!({ "type": "text", "text": text, "marks": [{ "type": mark }] });
        let node = |kind: &str, content: &[Value]| json!({ "type": kind, "content": content });
        let paragraph = |text: &str| node("paragraph", &[words(text, "em")]);
        let row = |kind: &str| {
            node("tableRow", &[node(kind, &[paragraph("a")]), node(kind, &[paragraph("b")])])
        };
        let steps = node(
            "orderedList",
            &[node(
                "listItem",
                &[node("paragraph", &[words("Click ", "em"), words("Go", "code")])],
            )],
        );
        let document = node(
            "doc",
            &[
                json!({ "type": "heading", "attrs": { "level": 2 }, "content": [words("Why", "em")] }),
                node(
                    "panel",
                    &[node(
                        "paragraph",
                        &[
                            words("one", "em"),
                            json!({ "type": "hardBreak" }),
                            words("two", "em"),
                            words(" old", "strike"),
                        ],
                    )],
                ),
                node("paragraph", &[words("Criteria", "strong")]),
                node("bulletList", &[node("listItem", &[paragraph("It goes"), steps])]),
                node("taskList", &[node("taskItem", &[words("It stops", "em")])]),
                node("table", &[row("tableHeader"), row("tableCell")]),
            ],
        );
        let markdown = "## Why\none\ntwo ~~old~~\n\n**Criteria**\n- It goes\n  1. Click `Go`\n- [ ] It stops\n\n<!-- a\nb -->\n\n|a|b|\n|-|-|\n|a|b|";
        let lines = lines_of(&document);
        assert_eq!(lines, super::super::markdown::parse(markdown).lines);
        assert_eq!(
            lines.iter().map(|line| &line.text[..]).collect::<Vec<_>>(),
            ["Why", "one", "two", "Criteria", "It goes", "Click `Go`", "It stops", "a: a | b: b"]
        );
    }
}
