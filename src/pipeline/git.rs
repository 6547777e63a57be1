//! Commits that are made beside the working folder, and leave it and its index alone.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, anyhow};
use qa_agent_core::text::abridge;

use crate::engine::without_credentials;

pub const REMOTE: &str = "origin";

pub struct Git {
    top: PathBuf,
    /// From the repository's top to the project, with a slash at its end unless it is empty.
    prefix: String,
    pub environment: Vec<(String, String)>,
}

impl Git {
    /// None outside a repository.
    pub async fn around(project: &Path) -> anyhow::Result<Option<Self>> {
        if !project.ancestors().any(|folder| folder.join(".git").exists()) {
            return Ok(None);
        }
        let here = Self { top: project.into(), prefix: String::new(), environment: Vec::new() };
        let prefix = here.line(&["rev-parse", "--show-prefix"]).await?;
        Ok(Some(Self {
            top: here.line(&["rev-parse", "--show-toplevel"]).await?.into(),
            prefix,
            ..here
        }))
    }

    async fn run(
        &self,
        arguments: &[&str],
        input: &str,
        more: &[(&str, &std::ffi::OsStr)],
    ) -> anyhow::Result<String> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes()).and_then(|()| file.rewind())?;
        let mut command = tokio::process::Command::new("git");
        command.args(arguments).current_dir(&self.top).stdin(Stdio::from(file)).kill_on_drop(true);
        command
            .env("GIT_TERMINAL_PROMPT", "0")
            .envs(self.environment.clone())
            .envs(more.iter().copied());
        let output = command.output().await.context("git cannot be started; install it")?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let complaint =
            abridge(&without_credentials(&String::from_utf8_lossy(&output.stderr)), 600);
        Err(anyhow!("`git {}` failed: {complaint}", arguments[0]))
    }

    pub async fn line(&self, arguments: &[&str]) -> anyhow::Result<String> {
        Ok(self.run(arguments, "", &[]).await?.trim_end_matches(['\r', '\n']).to_owned())
    }

    pub async fn commit_of(&self, name: &str) -> Option<String> {
        self.line(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).await.ok()
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.line(&["merge-base", "--is-ancestor", older, newer]).await.is_ok()
    }

    /// The commit of a ref of the remote's, such as `heads/main`. It moves no ref here.
    pub async fn fetch(&self, name: &str) -> anyhow::Result<Option<String>> {
        let name = format!("refs/{name}");
        let listed = self.line(&["ls-remote", REMOTE, &name]).await?;
        let commit = listed
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .find(|(_, listed)| *listed == name);
        let Some((commit, _)) = commit else { return Ok(None) };
        if self.commit_of(commit).await.is_none() {
            self.line(&[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--refmap=",
                REMOTE,
                &name,
            ])
            .await?;
        }
        Ok(Some(commit.to_owned()))
    }

    /// The texts in one of the project's folders, by their paths from it.
    pub async fn files(
        &self,
        commit: &str,
        folder: &str,
    ) -> anyhow::Result<BTreeMap<String, String>> {
        let folder = format!("{}{folder}/", self.prefix);
        let (listed, mut files) =
            (self.line(&["ls-tree", "-r", "-z", commit, "--", &folder]).await?, BTreeMap::new());
        for (about, path) in listed.split('\0').filter_map(|entry| entry.split_once('\t')) {
            if let ([_, "blob", id], Some(name)) =
                (&about.split(' ').collect::<Vec<_>>()[..], path.strip_prefix(&folder))
            {
                files.insert(name.to_owned(), self.run(&["cat-file", "blob", id], "", &[]).await?);
            }
        }
        Ok(files)
    }

    pub async fn has_uncommitted(&self, folder: &str) -> anyhow::Result<bool> {
        let folder = format!(":(literal){}{folder}", self.prefix);
        Ok(!self
            .line(&["--no-optional-locks", "status", "--porcelain", "--", &folder])
            .await?
            .is_empty())
    }

    /// The id of a folder's tree, if the commit has it.
    pub async fn version_of(&self, commit: &str, folder: &str) -> Option<String> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            &format!("{commit}:{}{folder}", self.prefix),
        ])
        .await
        .ok()
    }

    /// Those that `base` has had since `tip` left it.
    pub async fn versions_since(
        &self,
        tip: &str,
        base: &str,
        folder: &str,
    ) -> anyhow::Result<Vec<Option<String>>> {
        let (range, path) =
            (format!("{tip}..{base}"), format!(":(literal){}{folder}", self.prefix));
        let mut versions = Vec::new();
        for commit in self.line(&["rev-list", &range, "--", &path]).await?.lines() {
            versions.push(self.version_of(commit, folder).await);
        }
        Ok(versions)
    }

    /// Whether a commit that `tip` has and `base` lacks changes anything outside `folder`.
    pub async fn strays(&self, base: &str, tip: &str, folder: &str) -> anyhow::Result<bool> {
        let (range, others) =
            (format!("{base}..{tip}"), format!(":(exclude,literal){}{folder}", self.prefix));
        Ok(!self
            .line(&[
                "rev-list",
                "--max-count=1",
                "--no-merges",
                "--full-history",
                &range,
                "--",
                ".",
                &others,
            ])
            .await?
            .is_empty())
    }

    /// A commit with the files of its first parent, but for `changes`, whose paths are from the project's root.
    pub async fn commit(
        &self,
        parents: &[String],
        changes: &[(String, Option<String>)],
        message: &str,
    ) -> anyhow::Result<String> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        let mut more = vec![("GIT_INDEX_FILE", index.as_os_str())];
        self.run(&["read-tree", parents.first().map_or("--empty", String::as_str)], "", &more)
            .await?;
        for (path, text) in changes {
            let path = format!("{}{path}", self.prefix);
            match text {
                Some(text) => {
                    let id = self.run(&["hash-object", "-w", "--stdin"], text, &[]).await?;
                    self.run(
                        &["update-index", "--add", "--cacheinfo", "100644", id.trim(), &path],
                        "",
                        &more,
                    )
                    .await?
                }
                None => {
                    self.run(&["update-index", "--force-remove", "--", &path], "", &more).await?
                }
            };
        }
        let tree = self.run(&["write-tree"], "", &more).await?;
        // A job's checkout has no identity.
        if self.line(&["var", "GIT_COMMITTER_IDENT"]).await.is_err()
            || self.line(&["var", "GIT_AUTHOR_IDENT"]).await.is_err()
        {
            more.extend(
                ["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "qa-agent".as_ref())),
            );
            more.extend(
                ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"]
                    .map(|name| (name, "qa-agent@localhost".as_ref())),
            );
        }
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        let arguments: Vec<&str> =
            ["commit-tree", tree.trim()].into_iter().chain(parents).collect();
        Ok(self.run(&arguments, message, &more).await?.trim().to_owned())
    }

    /// Moves a branch from `former` to a descendant, unless someone has moved it since. If it is checked out, the working folder follows.
    pub async fn advance(
        &self,
        branch: &str,
        former: Option<&str>,
        commit: &str,
    ) -> anyhow::Result<()> {
        let name = format!("refs/heads/{branch}");
        for state in ["rebase-merge/head-name", "rebase-apply/head-name"] {
            let file = self.top.join(self.line(&["rev-parse", "--git-path", state]).await?);
            if std::fs::read_to_string(file).is_ok_and(|rebased| rebased.trim() == name) {
                anyhow::bail!("{branch} is being rebased; finish that, and run this again");
            }
        }
        let moved = if self.line(&["branch", "--show-current"]).await? == branch {
            self.line(&["merge", "--ff-only", "--quiet", commit]).await
        } else if self
            .line(&["worktree", "list", "--porcelain"])
            .await?
            .lines()
            .any(|line| line == format!("branch {name}"))
        {
            anyhow::bail!(
                "{branch} is checked out in another worktree; run this there, or leave the branch there"
            );
        } else {
            self.line(&["update-ref", &name, commit, former.unwrap_or_default()]).await
        };
        moved.map(drop).map_err(|error| {
            anyhow!("{branch} cannot take a commit: {error}; clear that up, and run this again")
        })
    }
}
