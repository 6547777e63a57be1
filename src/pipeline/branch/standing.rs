//! Which commit has a ticket's flows: its branch's, here or on the remote, or the base's once that was merged.

use anyhow::bail;

use super::Branch;
use super::remote::Remote;
use crate::input_error::InputError;
use crate::pipeline::git::{Git, REMOTE};

impl Branch<'_> {
    async fn base(&self, git: &Git) -> anyhow::Result<Option<String>> {
        let (name, commit) = match (&self.remote, &self.pipeline.options.base_branch) {
            (Some(remote), _) => {
                (&remote.base, git.fetch(&format!("heads/{}", remote.base)).await?)
            }
            (None, Some(base)) => (base, git.commit_of(&format!("refs/heads/{base}")).await),
            (None, None) => return Ok(git.commit_of("HEAD").await),
        };
        let missing = InputError::new(format!("there is no branch `{name}` to start from"))
            .help("push it, or name another with `--base-branch`");
        Ok(Some(commit.ok_or(missing)?))
    }

    /// The newer of our branch's last commit and the remote's.
    async fn tip(&self, git: &Git) -> anyhow::Result<Option<String>> {
        let name = &self.name;
        let theirs = match &self.remote {
            Some(remote) => remote.tip.clone().or(remote.last_proposed.clone()),
            None => git.commit_of(&format!("refs/remotes/{REMOTE}/{name}")).await,
        };
        let was_merged =
            self.remote.as_ref().is_some_and(|remote| remote.tip.is_none() && remote.is_merged());
        Ok(match (self.local.clone(), theirs) {
            (Some(ours), Some(theirs)) if git.is_ancestor(&theirs, &ours).await => Some(ours),
            (Some(ours), Some(theirs)) if !git.is_ancestor(&ours, &theirs).await => {
                if self.remote.is_none() {
                    self.pipeline.warn(&format!(
                        "the branch {name} has gone apart from that of `{REMOTE}`, and yours is run"
                    ));
                    return Ok(Some(ours));
                }
                bail!(
                    "the branch {name} and that of `{REMOTE}` have gone apart; merge them, or set yours aside with `git branch -m {name} {name}-mine`"
                )
            }
            (None, _) if was_merged => None,
            (ours, theirs) => theirs.or(ours),
        })
    }

    pub(super) async fn find_in(&mut self, mut git: Git) -> anyhow::Result<()> {
        let (name, folder) = (self.name.clone(), self.folder.clone());
        if git.has_uncommitted(&folder).await? {
            let error = InputError::new(format!(
                "{folder} has changes that are not committed, and would not be run"
            ));
            return Err(error.help("commit them, or undo them").into());
        }
        self.local = git.commit_of(&format!("refs/heads/{name}")).await;
        if let Some(github) = &self.pipeline.github {
            git.environment.clone_from(&github.for_git);
            self.remote = Some(Remote::open(self.pipeline, github, &git, &name).await?);
        }
        let (base, tip) = (self.base(&git).await?, self.tip(&git).await?);
        let is_contained = match (&tip, &base) {
            (Some(tip), Some(base)) => git.is_ancestor(tip, base).await,
            _ => tip.is_none(),
        };
        let was_squashed = self
            .remote
            .as_ref()
            .is_some_and(|remote| remote.is_merged() && remote.last_proposed == tip);
        self.is_ahead = !is_contained && !was_squashed;
        if let (Some(base), Some(tip), true) = (&base, &tip, self.is_ahead) {
            let versions = git.versions_since(tip, base, &folder).await?;
            self.is_ahead = !versions.contains(&git.version_of(tip, &folder).await);
            // In a shallow clone, the oldest commit seems to change everything.
            let share_history = git.line(&["merge-base", tip, base]).await.is_ok();
            if self.is_ahead && share_history && !versions.is_empty() {
                bail!(
                    "{folder} has changed both on {name} and on its base; merge the base into that branch, or if that was merged, set it aside with `git branch -m {name} {name}-old`"
                );
            }
            if self.is_ahead
                && self
                    .remote
                    .as_ref()
                    .is_some_and(|remote| remote.tip.is_none() && remote.last_proposed.is_none())
                && git.strays(base, tip, &folder).await?
            {
                bail!(
                    "pushing {name} would publish other commits that its base lacks; push those first, or set it aside with `git branch -m {name} {name}-mine`"
                );
            }
        }
        if let Some(remote) = &mut self.remote {
            remote.has_it_all = remote.tip == tip;
        }
        self.parents = base
            .filter(|_| !self.is_ahead)
            .into_iter()
            .chain(tip.filter(|_| !is_contained))
            .collect();
        if let Some(first) = self.parents.first() {
            self.files = git.files(first, &folder).await?;
        }
        self.git = Some(git);
        Ok(())
    }
}
