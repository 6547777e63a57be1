//! A ticket, from Jira or from a Markdown file, as lines of plain text.

mod jira;
pub mod markdown;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use qa_agent_core::text::normalise;

use super::documents::{Subject, digest};
use super::key;
use crate::engine::{Redactor, may_be_secret};
use crate::explore::pilot::lift_passwords;
use crate::input_error::InputError;
use crate::services::jira::Jira;
use crate::store::Store;

/// Deeper than any real heading.
pub const MINOR_HEADING: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Of this level.
    Heading(usize),
    /// The first line of a list's entry.
    Item,
    /// A table's, with each cell behind its column's name.
    Row,
    /// The first line of a paragraph.
    Text,
    /// A later line of either.
    More,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub kind: Kind,
    /// In how many lists it stands.
    pub depth: usize,
    pub text: String,
}

/// Gathers lines from the pieces of a document.
#[derive(Default)]
struct Lines {
    all: Vec<Line>,
    kind: Option<Kind>,
    depth: usize,
    text: String,
    /// Some of the line is not bold.
    has_plain_text: bool,
}

pub struct Ticket {
    pub subject: Subject,
    pub lines: Vec<Line>,
    /// Each link in words, and the lines of the ticket behind it.
    pub links: Vec<(String, Vec<Line>)>,
    /// The passwords that it spells out, by the variables that now stand for them.
    pub passwords: BTreeMap<String, String>,
}

pub enum Source {
    Jira(String),
    File(PathBuf),
}

impl Kind {
    pub fn is_an_entry(self) -> bool {
        matches!(self, Self::Item | Self::Row)
    }
}

/// A row's columns and cells.
pub fn cells_of(row: &str) -> Vec<(String, String)> {
    let pair = |cell: &str| {
        cell.split_once(": ")
            .map_or((String::new(), cell.into()), |(head, cell)| (head.into(), cell.into()))
    };
    row.split(" | ").map(pair).collect()
}

impl Lines {
    fn add_row(&mut self, heads: &[String], cells: &[String]) {
        let named = |(position, cell): (usize, &String)| match heads
            .get(position)
            .filter(|head| !head.is_empty())
        {
            // Only in quotes is any word known for a password.
            Some(head)
                if may_be_secret(&head.replace(' ', "_")) && !cell.contains(['"', '`', '$']) =>
            {
                format!("{head}: \"{cell}\"")
            }
            Some(head) => format!("{head}: {cell}"),
            None => cell.clone(),
        };
        let cells = cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        self.begin(Kind::Row);
        self.write(&cells.map(named).collect::<Vec<_>>().join(" | "), false);
        self.end_line();
    }

    fn write(&mut self, text: &str, is_bold: bool) {
        for (position, part) in text.split('\n').enumerate() {
            if position > 0 {
                self.end_line();
            }
            self.has_plain_text |= !is_bold && part.contains(char::is_alphanumeric);
            self.text += part;
        }
    }

    fn end_line(&mut self) {
        let text = normalise(&std::mem::take(&mut self.text).replace(char::is_control, " "));
        let is_bold = !std::mem::take(&mut self.has_plain_text);
        let text = ["[ ] ", "[x] ", "[X] "]
            .iter()
            .find_map(|tick| text.strip_prefix(tick))
            .unwrap_or(&text);
        if !text.contains(char::is_alphanumeric) {
            return;
        }
        let kind = self.kind.replace(Kind::More).unwrap_or(Kind::Text);
        // As a word processor's list is pasted.
        if let Some(entry) = text.strip_prefix(['•', '▪', '◦']).filter(|_| self.depth == 0) {
            return self.all.push(Line { kind: Kind::Item, depth: 1, text: entry.trim().into() });
        }
        let kind = match kind {
            Kind::Text | Kind::More if is_bold && self.depth == 0 => Kind::Heading(MINOR_HEADING),
            kind => kind,
        };
        self.all.push(Line { kind, depth: self.depth, text: text.into() });
    }

    /// An entry's first paragraph is the entry.
    fn begin(&mut self, kind: Kind) {
        self.end_line();
        if self.kind != Some(Kind::Item) || self.depth == 0 {
            self.kind = Some(kind);
        }
    }

    fn nest(&mut self, by: isize) {
        self.end_line();
        (self.depth, self.kind) = (self.depth.saturating_add_signed(by), None);
    }

    fn finish(mut self) -> Vec<Line> {
        self.end_line();
        self.all
    }
}

impl Source {
    /// `named` is a file, a key, or an issue's address.
    pub fn of(named: &str, has_jira: bool, store: &Store) -> Result<Self, InputError> {
        if Path::new(named).is_file() {
            return Ok(Self::File(named.into()));
        }
        let Some(key) = key_in(named) else {
            return Err(InputError::new(format!(
                "there is no file `{named}`, and that is no ticket's key"
            ))
            .help("give a Markdown file, or a key such as PROJ-123"));
        };
        if has_jira {
            return Ok(Self::Jira(key));
        }
        let folders = [
            Path::new(""),
            Path::new("tickets"),
            store.project(),
            &store.project().join("tickets"),
        ];
        let mut files = folders
            .iter()
            .flat_map(|folder| [named, &key].map(|stem| folder.join(format!("{stem}.md"))));
        files.find(|file| file.is_file()).map(Self::File).ok_or_else(|| {
            InputError::new(format!(
                "Jira is not connected, and there is no {key}.md here or in tickets/"
            ))
            .help("write that file, or set JIRA_API_TOKEN, JIRA_EMAIL and JIRA_CLOUD_ID")
        })
    }

    pub fn of_stored(subject: &Subject, store: &Store) -> Self {
        match &subject.source[..] {
            Subject::JIRA => Self::Jira(subject.jira_key.clone()),
            file => Self::File(store.project().join(file)),
        }
    }

    /// `secrets` are taken out of it.
    pub async fn read(
        &self,
        jira: Option<&Jira>,
        store: &Store,
        secrets: &Redactor,
    ) -> anyhow::Result<Ticket> {
        let ticket = match (self, jira) {
            (Self::File(file), _) => markdown::read(file, store)?,
            (Self::Jira(key), Some(jira)) => jira::read(jira, key).await?,
            (Self::Jira(key), None) => {
                let error = InputError::new(format!(
                    "{key} has to be read again, and Jira is not connected"
                ));
                return Err(error.help("set JIRA_API_TOKEN, JIRA_EMAIL and JIRA_CLOUD_ID").into());
            }
        };
        Ok(ticket.without_secrets(secrets))
    }
}

/// The key that `named` is, or that an issue's address ends in.
pub fn key_in(named: &str) -> Option<String> {
    let in_address =
        named.split_once("/browse/").and_then(|(_, rest)| rest.split(['?', '#', '/']).next());
    key::whole(in_address.unwrap_or(named).trim())
}

impl Ticket {
    fn without_secrets(mut self, secrets: &Redactor) -> Self {
        let linked = self.links.iter_mut().flat_map(|(words, lines)| {
            [words].into_iter().chain(lines.iter_mut().map(|line| &mut line.text))
        });
        let own = self.lines.iter_mut().map(|line| &mut line.text).chain([&mut self.subject.title]);
        let mut texts: Vec<&mut String> = own.chain(linked).collect();
        let lines: Vec<String> = texts
            .iter()
            .map(|text| normalise(&secrets.text(text).replace(char::is_control, " ")))
            .collect();
        // Together, so that a password has one name throughout.
        let (whole, passwords) = lift_passwords(&lines.join("\n"), |_| false);
        let mut elsewhere = Redactor::default();
        for (name, value) in
            passwords.iter().filter(|(_, value)| value.len() >= super::TELLING_SECRET)
        {
            elsewhere.add(name, value);
        }
        for (text, line) in texts.iter_mut().zip(whole.split('\n')) {
            **text = elsewhere.text(line).into_owned();
        }
        self.passwords = passwords.into_iter().collect();
        self.subject.spelled_out = self.passwords.keys().cloned().collect();
        self.subject.revision = digest(self.context().iter().chain([&self.subject.title]));
        self
    }

    /// All its text and that of its links, with the marks of Markdown's headings and lists.
    pub fn context(&self) -> Vec<String> {
        let marked = |line: &Line| match line.kind {
            Kind::Heading(_) => format!("# {}", line.text),
            Kind::Item | Kind::Row => {
                format!("{}- {}", "  ".repeat(line.depth.saturating_sub(1)), line.text)
            }
            Kind::Text | Kind::More => format!("{}{}", "  ".repeat(line.depth), line.text),
        };
        let linked = self.links.iter().flat_map(|(words, lines)| {
            [format!("# Linked: {words}")].into_iter().chain(lines.iter().map(marked))
        });
        self.lines.iter().map(marked).chain(linked).collect()
    }
}
