//! A ticket in a Markdown file.

use std::path::Path;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{Kind, Line, Lines, Ticket};
use crate::engine::without_credentials;
use crate::explore::pilot::pattern;
use crate::input_error::{InputError, read_text_up_to};
use crate::pipeline::documents::{Subject, digest};
use crate::pipeline::key;
use crate::store::{Store, slug, stays_inside};

/// In megabytes.
const LARGEST: u64 = 1;
const MOST_LINKS: usize = 50;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?--> ?"));
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"</?[a-zA-Z][^<>]*>"));

#[derive(Default)]
pub struct Parsed {
    pub lines: Vec<Line>,
    links: Vec<String>,
}

/// What is struck out or commented out is no part of it.
pub fn parse(text: &str) -> Parsed {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let (mut parsed, mut lines) = (Parsed::default(), Lines::default());
    let (mut bold, mut hidden) = (0, 0);
    // Pasted text has other spaces, after which a `#` or a `-` would mean nothing.
    let text = &COMMENT.replace_all(&console::strip_ansi_codes(text), "").replace('\u{a0}', " ");
    let (mut heads, mut cells) = (Vec::new(), Vec::new());
    for event in Parser::new_ext(text, options) {
        match event {
            Event::Start(Tag::Strikethrough | Tag::Image { .. }) => hidden += 1,
            Event::End(TagEnd::Strikethrough | TagEnd::Image) => hidden -= 1,
            _ if hidden > 0 => {}
            Event::Start(Tag::Heading { level, .. }) => lines.begin(Kind::Heading(level as usize)),
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_) | Tag::HtmlBlock) => {
                lines.begin(Kind::Text)
            }
            Event::Start(Tag::Item) => lines.begin(Kind::Item),
            Event::Start(Tag::List(_) | Tag::Table(_)) => lines.nest(1),
            Event::End(TagEnd::List(_) | TagEnd::Table) => lines.nest(-1),
            Event::End(TagEnd::TableCell) => {
                cells.push(std::mem::take(&mut lines.text).trim().to_owned())
            }
            Event::End(TagEnd::TableHead) => heads = std::mem::take(&mut cells),
            Event::End(TagEnd::TableRow) => lines.add_row(&heads, &std::mem::take(&mut cells)),
            Event::Start(Tag::Strong) => bold += 1,
            Event::End(TagEnd::Strong) => bold -= 1,
            Event::Start(Tag::Link { dest_url, .. }) => parsed.links.push(dest_url.into_string()),
            Event::InlineHtml(html) if html.starts_with("<br") => lines.write("; ", false),
            Event::Html(html) => {
                lines.write(&TAG.replace_all(&html, ""), html.contains("<summary"))
            }
            Event::Text(text) | Event::InlineHtml(text) => lines.write(&text, bold > 0),
            Event::Code(code) => lines.write(&format!("`{code}`"), bold > 0),
            Event::SoftBreak | Event::HardBreak => lines.end_line(),
            _ => {}
        }
    }
    Parsed { lines: lines.finish(), ..parsed }
}

/// The parser's own option would also swallow text between two rules further down.
fn split_front_matter(text: &str) -> (&str, &str) {
    let parts = text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"));
    parts.filter(|(fields, _)| !fields.starts_with(['\n', '#'])).unwrap_or(("", text))
}

fn is_markdown(file: &Path) -> bool {
    file.extension().is_some_and(|ending| {
        ["md", "markdown", "txt"].iter().any(|own| ending.eq_ignore_ascii_case(own))
    })
}

pub fn read(file: &Path, store: &Store) -> Result<Ticket, InputError> {
    let (text, place) = read_text_up_to(file, LARGEST)?;
    if !is_markdown(file) {
        return Err(place
            .error("a ticket's file has to be Markdown")
            .help("give one that ends in .md; a stage's JSON goes to `--input`"));
    }
    let (front_matter, body) = split_front_matter(&text);
    let Parsed { mut lines, mut links } = parse(body);
    let field = |name: &str| {
        let value =
            front_matter.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned()).filter(|value| !value.is_empty())
    };
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let has_a_title = lines.first().is_some_and(|line| {
        matches!(line.kind, Kind::Heading(_)) && !crate::pipeline::plan::is_a_section(&line.text)
    });
    let heading = has_a_title.then(|| lines.remove(0).text);
    let title = field("title").or(heading).unwrap_or_else(|| stem.to_string());
    let leading = |text: &str| {
        key::find(text, &[]).filter(|key| text.trim_start_matches('[').starts_with(key))
    };
    let key = field("key")
        .and_then(|key| key::whole(&key))
        .or_else(|| leading(&stem))
        .or_else(|| leading(&title));
    let source = store.name_of(file);
    let path = source
        .rsplit_once('.')
        .map(|(path, _)| path)
        .filter(|path| stays_inside(path))
        .unwrap_or(&stem);
    let key = key.or_else(|| key::whole(&stem)).unwrap_or_else(|| match slug(path) {
        // Other files' names would come to the same.
        name if !path.is_ascii() || name.is_empty() || path.len() > 40 => {
            format!("ticket-{}", digest([path]))
        }
        name => name,
    });
    let bare = title
        .trim_start_matches('[')
        .strip_prefix(&key)
        .map(|rest| rest.trim_start_matches([']', ':', '-', '–', '—', ' ']));
    let title = bare.filter(|bare| !bare.is_empty()).unwrap_or(&title).to_owned();
    let mut seen = std::collections::HashSet::new();
    links.retain(|link| !link.starts_with('#') && seen.insert(link.clone()));
    let links = links
        .iter()
        .take(MOST_LINKS)
        .map(|link| (without_credentials(link), behind(link, file, store)))
        .collect();
    let subject = Subject { jira_key: key, title, source, ..Subject::default() };
    Ok(Ticket { subject, lines, links, passwords: Default::default() })
}

/// The lines of a linked Markdown file in the project or beside the ticket. Nothing else is opened.
fn behind(link: &str, ticket: &Path, store: &Store) -> Vec<Line> {
    let read = || {
        let (ticket, name) = (
            ticket.canonicalize().ok()?,
            percent_decode_str(link.split('#').next()?).decode_utf8().ok()?,
        );
        let file = ticket.parent()?.join(&*name).canonicalize().ok()?;
        let is_near = file.starts_with(store.project()) || file.parent() == ticket.parent();
        let is_a_ticket = file.extension().is_some_and(|ending| ending == "md") && file != ticket;
        (is_near && is_a_ticket).then(|| read_text_up_to(&file, LARGEST).ok())?
    };
    read().map(|(text, _)| parse(split_front_matter(&text).1).lines).unwrap_or_default()
}
