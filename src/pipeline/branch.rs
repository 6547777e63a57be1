//! A ticket's flows, on their branch and in its pull request. People's commits there are built upon.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Pipeline;
use super::documents::Case;
use super::git::{Git, REMOTE};
use crate::input_error::InputError;
use crate::services::github::{GitHub, PullRequest, PullRequestId, Repository};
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
    /// A digest of the flow as it was when its plan was made.
    pub planned_as: Option<String>,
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

struct Remote<'a> {
    github: &'a GitHub,
    repository: Repository,
    base: String,
    /// The branch's last commit there, when it was opened.
    tip: Option<String>,
    has_it_all: bool,
    pull: Option<PullRequest>,
}

pub struct Branch<'a> {
    pipeline: &'a Pipeline<'a>,
    /// Without it, the files are in the working folder.
    git: Option<Git>,
    name: String,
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

impl<'a> Remote<'a> {
    async fn open(
        pipeline: &Pipeline<'_>,
        github: &'a GitHub,
        git: &Git,
        branch: &str,
    ) -> anyhow::Result<Self> {
        let address = git
            .line(&["config", "--get", &format!("remote.{REMOTE}.url")])
            .await
            .map_err(|_| {
                InputError::new(format!("a pull request needs the git remote `{REMOTE}`"))
                    .help("add it, or go without GitHub by `--local`")
            })?;
        let named = ["QA_REPO", "GITHUB_REPOSITORY"].map(|name| pipeline.settings().get(name));
        let repository = [Some(&address[..])]
            .into_iter()
            .chain(named)
            .flatten()
            .find_map(Repository::parse)
            .ok_or_else(|| {
                InputError::new(format!(
                    "it is not known which of GitHub's repositories `{REMOTE}` is"
                ))
                .help("set QA_REPO to its owner/name")
            })?;
        let base = match &pipeline.options.base_branch {
            Some(base) => base.clone(),
            None => github.default_branch(&repository).await?,
        };
        let pull = github.pull_request(&repository, branch).await?;
        Ok(Self {
            github,
            repository,
            base,
            tip: git.fetch(branch).await?,
            has_it_all: false,
            pull,
        })
    }
}

impl<'a> Branch<'a> {
    pub async fn open(pipeline: &'a Pipeline<'a>, folder: String) -> anyhow::Result<Self> {
        if !stays_inside(&folder) || folder.split('/').any(|part| part.eq_ignore_ascii_case(".git"))
        {
            return Err(InputError::new(format!("`{folder}` is no folder in the project"))
                .help("give `--flows-dir` one such as e2e/flows")
                .into());
        }
        let (project, name) = (
            pipeline.shared.store.project(),
            format!("feature/automation-{}", slug(&pipeline.state.key)),
        );
        let (files, committed) = Default::default();
        let mut branch = Self {
            pipeline,
            git: None,
            name,
            folder,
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

    async fn find_in(&mut self, mut git: Git) -> anyhow::Result<()> {
        let (name, options) = (&self.name, self.pipeline.options);
        let mut tip = git.commit_of(&format!("refs/heads/{name}")).await;
        let no_such = |base: &str| {
            InputError::new(format!("there is no branch `{base}` to start from"))
                .help("push it, or name another with `--base-branch`")
        };
        let base = match (&self.pipeline.github, &options.base_branch) {
            (Some(github), _) => {
                git.environment.clone_from(&github.for_git);
                let remote =
                    self.remote.insert(Remote::open(self.pipeline, github, &git, name).await?);
                Some(git.fetch(&remote.base).await?.ok_or_else(|| no_such(&remote.base))?)
            }
            (None, Some(base)) => Some(
                git.commit_of(&format!("refs/heads/{base}")).await.ok_or_else(|| no_such(base))?,
            ),
            (None, None) => git.commit_of("HEAD").await,
        };
        // A clone has the branch only as its remote's.
        let theirs = match &self.remote {
            Some(remote) => remote.tip.clone(),
            None if tip.is_none() => git.commit_of(&format!("refs/remotes/{REMOTE}/{name}")).await,
            None => None,
        };
        tip = match (tip, theirs) {
            (Some(ours), Some(theirs)) if git.is_ancestor(&theirs, &ours).await => Some(ours),
            (Some(ours), Some(theirs)) if !git.is_ancestor(&ours, &theirs).await => {
                bail!(
                    "the branch {name} and that of `{REMOTE}` have gone apart; merge them, or remove yours with `git branch -D {name}`"
                )
            }
            (ours, theirs) => theirs.or(ours),
        };
        let is_contained = match (&tip, &base) {
            (Some(tip), Some(base)) => git.is_ancestor(tip, base).await,
            _ => tip.is_none(),
        };
        let pull = self.remote.as_ref().and_then(|remote| remote.pull.as_ref());
        let was_squashed =
            pull.is_some_and(|pull| pull.is_merged && Some(&pull.head) == tip.as_ref());
        if let Some(remote) = &mut self.remote {
            remote.has_it_all = remote.tip == tip;
        }
        self.is_ahead = !is_contained && !was_squashed;
        if let (Some(Remote { tip: None, base: base_name, .. }), Some(base), Some(tip)) =
            (&self.remote, &base, &tip)
            && self.is_ahead
            && git.strays(base, tip, &self.folder).await?
        {
            bail!(
                "pushing {name} would publish other commits that `{base_name}` lacks; push those first, or remove it with `git branch -D {name}`"
            );
        }
        self.parents = base
            .filter(|_| !self.is_ahead)
            .into_iter()
            .chain(tip.filter(|_| !is_contained))
            .collect();
        if let Some(first) = self.parents.first() {
            self.files = git.files(first, &self.folder).await?;
        }
        self.git = Some(git);
        Ok(())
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
        if changes.is_empty() {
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
                git.advance(&self.name, &commit).await?;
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

    /// Pushes the branch, and sees to it that it has a pull request with this `description`.
    pub async fn propose(&mut self, description: &str) -> anyhow::Result<()> {
        let (Some(git), Some(remote), true) = (&self.git, &mut self.remote, self.is_ahead) else {
            return Ok(());
        };
        let (tip, name) = (self.parents.first(), &self.name);

        // Whoever closed it has seen all that it has.
        if remote.pull.as_ref().is_some_and(|pull| !pull.is_open && Some(&pull.head) == tip) {
            self.pipeline
                .warn("the pull request was closed, and no other is opened until a flow changes");
            return Ok(());
        }
        if !std::mem::replace(&mut remote.has_it_all, true)
            && self.pipeline.writes.admit_local(
                "git",
                format!("push {name} to {REMOTE}"),
                json!(null),
            )
        {
            let refspec = format!("refs/heads/{name}:refs/heads/{name}");
            let pushed = git.line(&["push", "--quiet", "--no-follow-tags", REMOTE, &refspec]).await;
            pushed.map_err(|error| anyhow!(remote.github.conceal(&format!("{error:#}"))))?;
        }
        match remote.pull.as_ref().filter(|pull| pull.is_open) {
            Some(pull) => remote.github.describe(&remote.repository, pull, description).await,
            None => {
                let title = format!("{}: automated tests", self.pipeline.state.key);
                let pull = json!({ "title": title, "head": name, "base": remote.base, "body": description });
                remote.pull = Some(remote.github.open(&remote.repository, pull).await?);
                Ok(())
            }
        }
    }

    /// Its address, and while it is open its id.
    pub fn pull_request(&self) -> (Option<String>, Option<PullRequestId>) {
        let Some(Remote { pull: Some(pull), repository, .. }) = &self.remote else {
            return (None, None);
        };
        let id = pull
            .is_open
            .then(|| PullRequestId { repository: repository.clone(), number: pull.number });
        (Some(pull.address.clone()).filter(|address| !address.is_empty()), id)
    }
}
