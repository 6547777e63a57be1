//! A command's summary as a pull request's comment and as a notice in Teams.

use serde::Serialize;

use crate::input_error::InputError;
use crate::report::{Suite, Tone, markdown};
use crate::services::github::{GitHub, OWN_TOKEN, PullRequestId};
use crate::services::teams::{self, Card, Teams};
use crate::services::{Settings, Writes};

pub struct Notice {
    /// A comment replaces the earlier one of the same name.
    pub name: String,
    pub markdown: String,
    pub card: Card,
}

pub struct Publisher {
    pub comment: Option<(GitHub, PullRequestId)>,
    pub teams: Option<Teams>,
    /// The address of the workflow's run.
    job: Option<String>,
}

#[derive(Default, Serialize, schemars::JsonSchema)]
pub struct Published {
    /// The comment's address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    pub teams: bool,
    /// They change no verdict.
    pub errors: Vec<String>,
}

pub fn colour_of(tone: Tone) -> &'static str {
    match tone {
        Tone::Good | Tone::Quiet => "good",
        Tone::Warning => "warning",
        Tone::Bad => "attention",
    }
}

impl Notice {
    /// Without a `name`, each job and shard has its own, so that one's pass does not replace another's failure.
    pub fn of(suite: &Suite, name: Option<&str>, settings: Settings<'_>) -> Self {
        let job =
            ["GITHUB_WORKFLOW", "GITHUB_JOB"].map(|name| settings.get(name).map(str::to_owned));
        let shard = suite.shard.as_ref().map(|shard| shard.index.to_string());
        let name = name.map_or(job, |name| [Some(name.to_owned()), None]);
        let name: Vec<String> =
            [Some("run".into())].into_iter().chain(name).chain([shard]).flatten().collect();
        let (title, tone, lines) = suite.in_brief();
        let card = Card { title, colour: colour_of(tone), lines, links: Vec::new() };
        Self { name: name.join("-"), markdown: markdown::document(suite), card }
    }
}

impl Publisher {
    /// Refuses what could not be done. `pull` is as `PullRequestId::parse` takes it.
    pub fn new(
        settings: Settings<'_>,
        pull: Option<&str>,
        to_teams: bool,
        writes: &Writes,
    ) -> Result<Self, InputError> {
        let commenter = |pull| {
            let github =
                GitHub::connect(settings, &[OWN_TOKEN, "GITHUB_TOKEN", "GH_TOKEN"], writes)?;
            let github = github.ok_or_else(|| {
                InputError::new("a comment on a pull request needs a token")
                    .help("set GITHUB_TOKEN, or CROSS_REPO_TOKEN for another repository")
            })?;
            Ok::<_, InputError>((github, PullRequestId::parse(pull, settings)?))
        };
        let poster = || {
            Teams::connect(settings, writes)?.ok_or_else(|| {
                InputError::new(format!("a notice in Teams needs {}", teams::WEBHOOK))
                    .help("set it to the address of a workflow that posts cards from a webhook")
            })
        };
        let job = || {
            let [server, repository, run] =
                ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"]
                    .map(|name| settings.get(name));
            url::Url::parse(&format!("{}/{}/actions/runs/{}", server?, repository?, run?)).ok()
        };
        Ok(Self {
            comment: pull.map(commenter).transpose()?,
            teams: to_teams.then(poster).transpose()?,
            job: job().map(String::from),
        })
    }

    pub fn is_idle(&self) -> bool {
        self.comment.is_none() && self.teams.is_none()
    }

    pub async fn publish(&self, mut notice: Notice) -> Published {
        let mut published = Published::default();
        // A job that dies leaves the comment of the one before.
        notice.markdown += &jiff::Timestamp::now().strftime("\nAs of %F %R UTC").to_string();
        if let Some(job) = &self.job {
            notice.markdown += &format!(" · [Logs and reports](<{job}>)");
            notice.card.links.push(("Logs and reports".into(), job.clone()));
        }
        if let Some((github, pull)) = &self.comment {
            match github.comment(pull, &notice.name, &notice.markdown).await {
                Ok(address) => {
                    published.comment = Some(address).filter(|address| !address.is_empty())
                }
                Err(error) => {
                    published.errors.push(format!("the comment was not written: {error:#}"))
                }
            }
        }
        if let Some(teams) = &self.teams {
            match teams.post(&notice.card).await {
                Ok(()) => published.teams = true,
                Err(error) => {
                    published.errors.push(format!("the notice was not posted: {error:#}"))
                }
            }
        }
        published
    }
}
