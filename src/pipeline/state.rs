//! `.qa-agent/pipeline/KEY/`: what each stage gave, and the local store of cases and defects.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::documents::{Agent, Case, Document, Planned, digest};
use crate::input_error::{InputError, Place, read_text};
use crate::services::Writes;
use crate::store::versioned::{self, Format};
use crate::store::{Store, shown, unwritable, write_whole};

const CASES: &str = "cases.json";
pub const SUMMARY: &str = "summary.json";

pub struct State<'a> {
    store: &'a Store,
    pub key: String,
    writes: Writes,
    _claim: Option<File>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Casebook {
    pub test_cases: Vec<Case>,
    /// As they were when the ticket stopped asking for them, with any edits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_cases: Vec<Case>,
}

impl Format for Casebook {
    const NAME: &str = "list of cases";
    const VERSION: u32 = 1;
    const REPAIR: &str = "restore it, or remove it to have the cases written again";
}

fn file_of(agent: Agent) -> String {
    format!("{}.json", agent.command())
}

pub fn in_json<T: Format>(content: &T) -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(&versioned::stamped(content))? + "\n")
}

/// A stage's input from a file, or for `-` from stdin. Other tools may have written it, so it needs no version.
pub fn read_input<T: Document>(path: &Path) -> Result<T, InputError> {
    let (text, place) = if path == Path::new("-") {
        let mut text = String::new();
        std::io::stdin()
            .read_to_string(&mut text)
            .map_err(|error| InputError::new(format!("stdin cannot be read: {error}")))?;
        (text.clone(), Place::file(Path::new("stdin"), &text))
    } else {
        read_text(path)?
    };
    let wanted = T::AGENT.command();
    let unfit = |error: serde_json::Error| {
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        let error = place
            .at(error.line(), error.column())
            .error(format!("this is not what `{wanted}` gives: {cause}"));
        error.help(format!("compare it with `qa-agent pipeline schema {wanted}`"))
    };
    let whole: Value = serde_json::from_str(&text).map_err(unfit)?;
    let version =
        whole["formatVersion"].as_u64().map_or(1, |version| version.try_into().unwrap_or(u32::MAX));
    versioned::check_version(&place, T::NAME, version, T::VERSION)?;
    if whole["agent"] != T::AGENT.to_string() {
        let error = place.error(format!("its `agent` is not `{}`", T::AGENT));
        return Err(error.help(format!("give what `qa-agent pipeline {wanted} --json` prints")));
    }
    let mut whole =
        serde_json::to_value(serde_json::from_str::<T>(&text).map_err(unfit)?).map_err(unfit)?;
    let key = whole["jira_key"].clone();
    for case in whole
        .get_mut("test_cases")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter(|case| case["mark"] == "")
    {
        case["mark"] = digest([key.to_string(), case["id"].to_string()]).into();
    }
    let document: T = serde_json::from_value(whole).map_err(unfit)?;
    vet_cases(document.cases()).map_err(|defect| {
        place.error(defect).help("correct that, or run the stage before again")
    })?;
    Ok(document)
}

/// Marks go into labels, queries and files' names.
pub fn vet_cases(cases: &[Case]) -> Result<(), String> {
    for (position, case) in cases.iter().enumerate() {
        if case.mark.len() != 12 || !case.mark.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(format!("the `mark` of case {} is not twelve hexadecimal digits", case.id));
        }
        if cases[..position].iter().any(|other| other.id == case.id || other.mark == case.mark) {
            return Err(format!("case {} has the `id` or the `mark` of another", case.id));
        }
        if case.steps.iter().any(|step| step.trim().is_empty() || step.contains('\n'))
            && case.automatable
        {
            return Err(format!("a step of case {} is empty or has several lines", case.id));
        }
    }
    Ok(())
}

impl<'a> State<'a> {
    /// Refuses a second command for the same ticket, and what a newer qa-agent has stored.
    pub fn open(store: &'a Store, key: &str, writes: &Writes) -> anyhow::Result<Self> {
        let is_a_name = key.len() <= 64
            && key.starts_with(|c: char| c.is_ascii_alphanumeric())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_a_name {
            return Err(InputError::new(format!("`{key}` is no ticket's key"))
                .help("write one such as PROJ-123")
                .into());
        }
        let claim = store.try_claim(&format!("pipeline {key}"))?;
        if claim.is_none() {
            anyhow::bail!("another command is at work on {key}; wait until it has ended");
        }
        let state = Self { store, key: key.into(), writes: writes.clone(), _claim: claim };
        for name in Agent::ALL.map(file_of).iter().map(String::as_str).chain([SUMMARY]) {
            let path = state.path(name);
            versioned::refuse_newer::<Planned>(
                &path,
                &std::fs::read_to_string(&path).unwrap_or_default(),
            )?;
        }
        Ok(state)
    }

    pub fn path(&self, inner: &str) -> PathBuf {
        self.store.path("pipeline").join(&self.key).join(inner)
    }

    /// Says whether the file is another now.
    pub fn write(&self, inner: &str, bytes: &[u8]) -> anyhow::Result<bool> {
        let path = self.path(inner);
        let is_news = !std::fs::read(&path).is_ok_and(|old| old == bytes);
        if is_news
            && self.writes.admit_local("file", format!("write {}", shown(&path)), Value::Null)
        {
            write_whole(&path, bytes)?;
        }
        Ok(is_news)
    }

    /// Removes what this stage and those after it gave, so that no old verdict outlives a command that is stopped.
    pub fn forget(&self, first: Option<Agent>) -> anyhow::Result<()> {
        let later = Agent::ALL
            .into_iter()
            .filter(|agent| first.is_some_and(|first| *agent >= first))
            .map(file_of);
        for path in
            later.chain([SUMMARY.into()]).map(|name| self.path(&name)).filter(|path| path.exists())
        {
            if self.writes.admit_local("file", format!("remove {}", shown(&path)), Value::Null) {
                std::fs::remove_file(&path).map_err(|error| unwritable(&path, &error))?;
            }
        }
        Ok(())
    }

    pub fn keep<T: Document>(&self, document: T) -> anyhow::Result<T> {
        let (name, text) = (file_of(T::AGENT), in_json(&document)?);
        if !std::fs::read_to_string(self.path(&name)).is_ok_and(|old| old == text) {
            self.forget(Some(T::AGENT))?;
            self.write(&name, text.as_bytes())?;
        }
        Ok(document)
    }

    pub fn stored<T: Document>(&self) -> Result<Option<T>, InputError> {
        let path = self.path(&file_of(T::AGENT));
        path.exists().then(|| read_input(Path::new(&shown(&path)))).transpose()
    }

    pub fn casebook(&self) -> Result<Casebook, InputError> {
        let path = self.path(CASES);
        let book: Casebook =
            if path.exists() { versioned::read(&path)? } else { Casebook::default() };
        let mut marked = book.test_cases.clone();
        // A stop while they went to Qase leaves its ids beside local ones.
        marked.iter_mut().zip(1..).for_each(|(case, id)| case.id = id);
        vet_cases(&marked).map_err(|defect| versioned::damaged::<Casebook>(&path, defect))?;
        Ok(book)
    }

    pub fn keep_cases(&self, book: &Casebook) -> anyhow::Result<()> {
        self.write(CASES, in_json(book)?.as_bytes()).map(drop)
    }
}
