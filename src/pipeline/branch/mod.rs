//! A ticket's flows, on their branch and in its pull request. People's commits there are built upon.

mod remote;
mod standing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use remote::Remote;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Pipeline;
use super::documents::Case;
use super::git::Git;
use crate::input_error::InputError;
use crate::store::versioned::{self, Format};
use crate::store::{shown, slug, stays_inside, unwritable, write_whole};

pub const MANIFEST: &str = "cases.json";

/// What the branch says of its flows.
#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    pub test_cases: Vec<Case>,
    /// By their cases' marks.
    pub scripts: BTreeMap<String, Entry>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    /// Of its files' names.
    pub stem: String,
    /// A digest of the instructions that the flow was made from.
    pub made_from: String,
    /// A digest of the flow as it was when it last ran here, and so when its plan was made.
    pub last_seen: String,
    /// Someone else has changed it.
    pub is_edited: bool,
    pub playwright: Vec<String>,
}

impl Format for Manifest {
    const NAME: &str = "list of flows";
    const VERSION: u32 = 1;
    const REPAIR: &str = "restore it on its branch";
}

impl Entry {
    pub fn flow(&self) -> String {
        format!("{}.yaml", self.stem)
    }

    pub fn plan(&self) -> String {
        format!("{}.plan.json", self.stem)
    }
}

pub struct Branch<'a> {
    pipeline: &'a Pipeline<'a>,
    /// Without it, the files are in the working folder.
    git: Option<Git>,
    name: String,
    /// Its last commit in this repository.
    local: Option<String>,
    /// From the project's root.
    pub folder: String,
    /// Of the next commit. The first has the files.
    parents: Vec<String>,
    /// It has commits that its base lacks.
    is_ahead: bool,
    /// By their paths from the folder. What is changed here is then committed.
    pub files: BTreeMap<String, String>,
    committed: BTreeMap<String, String>,
    remote: Option<Remote<'a>>,
}

fn files_in(folder: &Path) -> BTreeMap<String, String> {
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(folder).ok()?.to_string_lossy().replace('\\', "/");
        Some((name, std::fs::read_to_string(entry.path()).ok()?))
    };
    walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(read).collect()
}

fn name_for(key: &str) -> String {
    format!("feature/automation-{}", slug(key))
}

impl<'a> Branch<'a> {
    pub async fn open(pipeline: &'a Pipeline<'a>, folder: String) -> anyhow::Result<Self> {
        if !stays_inside(&folder) || folder.split('/').any(|part| part.eq_ignore_ascii_case(".git"))
        {
            return Err(InputError::new(format!("`{folder}` is no folder in the project"))
                .help("give `--flows-dir` one such as e2e/flows")
                .into());
        }
        let (project, name) = (pipeline.shared.store.project(), name_for(&pipeline.state.key));
        let (files, committed) = Default::default();
        let mut branch = Self {
            pipeline,
            git: None,
            name,
            folder,
            local: None,
            parents: Vec::new(),
            is_ahead: false,
            files,
            committed,
            remote: None,
        };
        match (Git::around(project).await?, &pipeline.github) {
            (Some(git), _) => branch.find_in(git).await?,
            (None, None) => branch.files = files_in(&project.join(&branch.folder)),
            (None, Some(_)) => {
                let error = InputError::new(
                    "a pull request needs a git repository, and the project is in none",
                );
                return Err(error
                    .help("run this in a clone, or go without GitHub by `--local`")
                    .into());
            }
        }
        branch.committed = branch.files.clone();
        Ok(branch)
    }

    /// None if there is none.
    pub fn name(&self) -> Option<String> {
        self.is_ahead.then(|| self.name.clone())
    }

    /// A file's path from the project's root.
    pub fn name_of(&self, file: &str) -> String {
        format!("{}/{file}", self.folder)
    }

    /// Where a file would be if the branch were checked out.
    pub fn path(&self, file: &str) -> PathBuf {
        shown(&self.pipeline.shared.store.project().join(self.name_of(file))).into()
    }

    pub fn manifest(&self) -> Result<Manifest, InputError> {
        let Some(text) = self.files.get(MANIFEST) else { return Ok(Manifest::default()) };
        let (path, manifest) =
            (self.path(MANIFEST), versioned::parse::<Manifest>(&self.path(MANIFEST), text)?);
        let names = manifest
            .scripts
            .values()
            .flat_map(|entry| entry.playwright.iter().chain([&entry.stem]));
        if let Some(name) = { names }.find(|name| !stays_inside(name)) {
            return Err(versioned::damaged::<Manifest>(
                &path,
                format!("`{name}` leads out of its folder"),
            ));
        }
        super::state::vet_cases(&manifest.test_cases)
            .map_err(|defect| versioned::damaged::<Manifest>(&path, defect))?;
        Ok(manifest)
    }

    /// Commits what has changed among the files, if anything. The message holds no text of the ticket's, which could close an issue.
    pub async fn commit(&mut self, manifest: &Manifest, message: &str) -> anyhow::Result<()> {
        if !manifest.scripts.is_empty() || self.files.contains_key(MANIFEST) {
            self.files.insert(MANIFEST.into(), super::state::in_json(manifest)?);
        }
        let gone = self.committed.keys().filter(|name| !self.files.contains_key(*name));
        let changed = self
            .files
            .iter()
            .filter(|(name, text)| self.committed.get(*name) != Some(text))
            .map(|(name, _)| name);
        let changes: Vec<_> = changed
            .chain(gone)
            .map(|name| (self.name_of(name), self.files.get(name).cloned()))
            .collect();
        // The list of cases alone is not worth a pull request.
        let is_under_review = self.git.is_none() || (self.is_ahead && !self.was_turned_down());
        if changes.iter().all(|(name, _)| !is_under_review && *name == self.name_of(MANIFEST)) {
            return Ok(());
        }
        let (writes, project) = (&self.pipeline.writes, self.pipeline.shared.store.project());
        if let Some(git) = &self.git {
            let files: BTreeMap<_, _> = changes.iter().cloned().collect();
            let message = format!("{}: {message}", self.pipeline.state.key);
            if writes.admit_local(
                "git",
                format!("commit \"{message}\" to {}", self.name),
                json!(files),
            ) {
                let commit = git.commit(&self.parents, &changes, &message).await?;
                git.advance(&self.name, self.local.as_deref(), &commit).await?;
                self.local = Some(commit.clone());
                self.parents = vec![commit];
            } else {
                self.parents.clear();
            }
            self.is_ahead = true;
            self.remote.iter_mut().for_each(|remote| remote.has_it_all = false);
        }
        for (name, text) in changes.iter().filter(|_| self.git.is_none()) {
            let (path, verb) =
                (project.join(name), if text.is_some() { "write" } else { "remove" });
            match text {
                _ if !writes.admit_local(
                    "file",
                    format!("{verb} {}", shown(&path)),
                    json!(text),
                ) => {}
                Some(text) => write_whole(&path, text.as_bytes())?,
                None => std::fs::remove_file(&path).map_err(|error| unwritable(&path, &error))?,
            }
        }
        self.committed = self.files.clone();
        Ok(())
    }
}
