//! The branch on GitHub, and its pull request.

use anyhow::anyhow;
use serde_json::json;

use super::{Branch, name_for};
use crate::input_error::InputError;
use crate::pipeline::Pipeline;
use crate::pipeline::git::{Git, REMOTE};
use crate::services::github::{GitHub, PullRequest, PullRequestId, Repository};
use crate::services::status_of;

pub struct Remote<'a> {
    github: &'a GitHub,
    repository: Repository,
    pub base: String,
    /// The branch's last commit there, when it was opened.
    pub tip: Option<String>,
    /// That of a pull request that is merged or closed, whose branch may be gone.
    pub last_proposed: Option<String>,
    pub has_it_all: bool,
    pull: Option<PullRequest>,
}

impl Pipeline<'_> {
    async fn repository(&self, git: &Git) -> Result<Repository, InputError> {
        let address = git
            .line(&["config", "--get", &format!("remote.{REMOTE}.url")])
            .await
            .map_err(|_| {
                InputError::new(format!("a pull request needs the git remote `{REMOTE}`"))
                    .help("add it, or go without GitHub by `--local`")
            })?;
        let named = ["QA_REPO", "GITHUB_REPOSITORY"].map(|name| self.settings().get(name));
        [Some(&address[..])]
            .into_iter()
            .chain(named)
            .flatten()
            .find_map(Repository::parse)
            .ok_or_else(|| {
                InputError::new(format!(
                    "it is not known which of GitHub's repositories `{REMOTE}` is"
                ))
                .help("set QA_REPO to its owner/name")
            })
    }

    /// The open pull request of the ticket's flows, also where this command has not come as far as the branch.
    pub async fn own_pull(&self) -> anyhow::Result<Option<PullRequestId>> {
        let (Some(github), None) = (&self.github, self.opened_pull.borrow().clone()) else {
            return Ok(self.opened_pull.take());
        };
        let Some(git) = Git::around(self.shared.store.project()).await? else { return Ok(None) };
        let repository = self.repository(&git).await?;
        let pull = github.pull_request(&repository, &name_for(&self.state.key)).await?;
        Ok(pull
            .filter(|pull| pull.is_open)
            .map(|pull| PullRequestId { repository, number: pull.number }))
    }
}

impl<'a> Remote<'a> {
    pub async fn open(
        pipeline: &Pipeline<'_>,
        github: &'a GitHub,
        git: &Git,
        branch: &str,
    ) -> anyhow::Result<Self> {
        let repository = pipeline.repository(git).await?;
        let base = match &pipeline.options.base_branch {
            Some(base) => base.clone(),
            None => github.default_branch(&repository).await?,
        };
        let (pull, tip) = (
            github.pull_request(&repository, branch).await?,
            git.fetch(&format!("heads/{branch}")).await?,
        );
        let last_proposed = match pull.as_ref().filter(|pull| !pull.is_open) {
            Some(pull) => git.fetch(&format!("pull/{}/head", pull.number)).await?,
            None => None,
        };
        Ok(Self { github, repository, base, tip, last_proposed, has_it_all: false, pull })
    }

    pub fn is_merged(&self) -> bool {
        self.pull.as_ref().is_some_and(|pull| pull.is_merged)
    }
}

impl Branch<'_> {
    /// Whether it is as it was when its pull request was closed.
    pub(super) fn was_turned_down(&self) -> bool {
        let last = self.remote.as_ref().and_then(|remote| remote.last_proposed.as_ref());
        last.is_some() && last == self.parents.first()
    }

    /// Pushes the branch, and sees to it that it has a pull request with this `description`. Gives that one's address.
    pub async fn propose(&mut self, description: &str) -> anyhow::Result<Option<String>> {
        let (was_turned_down, pipeline, name) = (self.was_turned_down(), self.pipeline, &self.name);
        let (Some(git), Some(remote)) = (&self.git, &mut self.remote) else { return Ok(None) };
        if self.is_ahead && was_turned_down {
            pipeline
                .warn("the pull request was closed, and no other is opened until a flow changes");
        } else if self.is_ahead {
            let what = format!("push {name} to {REMOTE}");
            if !std::mem::replace(&mut remote.has_it_all, true)
                && pipeline.writes.admit_local("git", what, json!(null))
            {
                let refspec = format!("refs/heads/{name}:refs/heads/{name}");
                let pushed =
                    git.line(&["push", "--quiet", "--no-follow-tags", REMOTE, &refspec]).await;
                pushed.map_err(|error| anyhow!(remote.github.conceal(&format!("{error:#}"))))?;
            }
            let title = format!("{}: automated tests", pipeline.state.key);
            let new =
                json!({ "title": title, "head": name, "base": remote.base, "body": description });
            match remote.pull.as_ref().filter(|pull| pull.is_open) {
                Some(pull) => remote.github.describe(&remote.repository, pull, description).await?,
                None => match remote.github.open(&remote.repository, new).await {
                    // A repository may forbid it to its workflows, and the verdict does not depend on it.
                    Err(error) if status_of(&error) == Some(403) => pipeline
                        .warn(&format!("{name} is pushed, but has no pull request: {error:#}")),
                    opened => remote.pull = Some(opened?),
                },
            }
        }
        let open = remote.pull.as_ref().filter(|pull| pull.is_open);
        pipeline.opened_pull.replace(open.map(|pull| PullRequestId {
            repository: remote.repository.clone(),
            number: pull.number,
        }));
        Ok(remote
            .pull
            .as_ref()
            .map(|pull| pull.address.clone())
            .filter(|address| !address.is_empty()))
    }
}
