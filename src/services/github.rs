//! GitHub's REST API: pull requests and their comments.

use std::sync::LazyLock;

use base64::Engine;
use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};

use super::api::{Api, MOST_PAGES, Request, status_of, text};
use super::{Settings, Writes};
use crate::input_error::InputError;

pub const OWN_TOKEN: &str = "CROSS_REPO_TOKEN";
const PAGE: usize = 100;

pub struct GitHub {
    api: Api,
    /// What git needs in its environment to sign in, which keeps the token out of its arguments and its files.
    pub for_git: Vec<(String, String)>,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Repository {
    owner: String,
    name: String,
}

#[derive(Clone, PartialEq, Debug)]
pub struct PullRequestId {
    pub repository: Repository,
    pub number: u64,
}

pub struct PullRequest {
    pub number: u64,
    pub address: String,
    pub is_open: bool,
    pub is_merged: bool,

    body: String,
}

impl Repository {
    /// From `owner/name`, or a remote's address.
    pub fn parse(written: &str) -> Option<Self> {
        static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:\w+://[^/]+/|[^/:]+:)?([\w-]+)/([\w.-]*?\w[\w.-]*?)(?:\.git)?/?$")
                .expect("the pattern is valid")
        });
        let found = SHAPE.captures(written.trim())?;
        Some(Self { owner: found[1].into(), name: found[2].into() })
    }
}

impl PullRequestId {
    /// `written` is `owner/name#12`, an address or a number. Empty, it stands for the one that a workflow runs for.
    pub fn parse(written: &str, settings: Settings<'_>) -> Result<Self, InputError> {
        let of_the_workflow = || {
            let in_ref =
                settings.get("GITHUB_REF").and_then(|name| name.strip_prefix("refs/pull/"));
            in_ref.and_then(|rest| rest.split('/').next()?.parse().ok()).or_else(|| {
                let event = std::fs::read(settings.get("GITHUB_EVENT_PATH")?).ok()?;
                serde_json::from_slice::<Value>(&event).ok()?["pull_request"]["number"].as_u64()
            })
        };
        let parts = written.split_once("/pull/").or(written.split_once('#'));
        let (repository, number) = parts.unwrap_or(("", written));
        let number = match written {
            "" => of_the_workflow(),
            _ => number.split(['/', '#', '?']).next().and_then(|number| number.parse().ok()),
        };
        let repository = Some(repository).filter(|named| !named.is_empty());
        let repository =
            repository.or(settings.get("GITHUB_REPOSITORY")).and_then(Repository::parse);
        let id = repository.zip(number.filter(|&number| number > 0));
        id.map(|(repository, number)| Self { repository, number }).ok_or_else(|| {
            InputError::new("it is not known which pull request gets the comment")
                .help("name it, as in `--pr-comment=owner/name#12`")
        })
    }
}

impl GitHub {
    /// With the first of these variables that is set.
    pub fn connect(
        settings: Settings<'_>,
        variables: &[&str],
        writes: &Writes,
    ) -> Result<Option<Self>, InputError> {
        let variable = variables.iter().find(|name| settings.get(name).is_some()).unwrap_or(&"");
        let Some(token) = settings.token(variable)? else { return Ok(None) };
        let base = settings.address_or("GITHUB_API_URL", "https://api.github.com")?;
        let server = settings.address_or("GITHUB_SERVER_URL", "https://github.com")?;
        let basic =
            base64::engine::general_purpose::STANDARD.encode(format!("x-access-token:{token}"));
        let mut api = Api::new("GitHub", base, settings, writes)?;
        api.header("authorization", &format!("Bearer {token}"));
        api.header("x-github-api-version", "2022-11-28");
        api.signs_in_with(variable, &[token, &basic]);
        let key = format!("http.{}/.extraheader", server.origin().ascii_serialization());
        let first = settings.get("GIT_CONFIG_COUNT").and_then(|count| count.parse::<u16>().ok());
        let first = usize::from(first.unwrap_or(0));
        // The empty value drops the header that actions/checkout has left, since GitHub refuses two.
        let values = [String::new(), format!("Authorization: Basic {basic}")];
        let pairs = (first..).zip(values).flat_map(|(number, value)| {
            [
                (format!("GIT_CONFIG_KEY_{number}"), key.clone()),
                (format!("GIT_CONFIG_VALUE_{number}"), value),
            ]
        });
        let for_git = pairs.chain([("GIT_CONFIG_COUNT".into(), (first + 2).to_string())]).collect();
        Ok(Some(Self { api, for_git }))
    }

    pub fn conceal(&self, words: &str) -> String {
        self.api.conceal(words)
    }

    fn request(&self, method: Method, repository: &Repository, path: &[&str]) -> Request {
        self.api.request(method, &[&["repos", &repository.owner, &repository.name], path].concat())
    }

    async fn pages(&self, request: impl Fn() -> Request) -> anyhow::Result<Vec<Value>> {
        let mut all = Vec::new();
        for number in 1..=MOST_PAGES {
            let page = self.api.read(request().with("per_page", PAGE).with("page", number)).await?;
            let page = page.as_array().ok_or_else(|| self.api.lacks("list"))?;
            all.extend_from_slice(page);
            if page.len() < PAGE {
                return Ok(all);
            }
        }
        Err(self.api.lacks("last page"))
    }

    pub async fn default_branch(&self, repository: &Repository) -> anyhow::Result<String> {
        let known = self.api.read(self.request(Method::GET, repository, &[])).await?;
        Ok(known["default_branch"].as_str().ok_or_else(|| self.api.lacks("default branch"))?.into())
    }

    async fn pulls_from(
        &self,
        repository: &Repository,
        branch: &str,
    ) -> anyhow::Result<Vec<Value>> {
        let head = format!("{}:{branch}", repository.owner);
        let request = || {
            self.request(Method::GET, repository, &["pulls"])
                .with("state", "all")
                .with("head", &head)
        };
        self.pages(request).await
    }

    /// A branch's open pull request, or else its latest.
    pub async fn pull_request(
        &self,
        repository: &Repository,
        branch: &str,
    ) -> anyhow::Result<Option<PullRequest>> {
        let all = self.pulls_from(repository, branch).await?;
        let latest =
            all.iter().max_by_key(|pull| (pull["state"] == "open", pull["number"].as_u64()));
        latest.map(|pull| self.read_pull(pull)).transpose()
    }

    fn read_pull(&self, pull: &Value) -> anyhow::Result<PullRequest> {
        Ok(PullRequest {
            number: pull["number"].as_u64().ok_or_else(|| self.api.lacks("number"))?,
            address: text(&pull["html_url"]).into(),
            is_open: pull["state"] == "open",
            is_merged: pull["merged_at"].is_string(),

            body: text(&pull["body"]).into(),
        })
    }

    /// `pull` has the `title`, `body`, `head` and `base`.
    pub async fn open(&self, repository: &Repository, pull: Value) -> anyhow::Result<PullRequest> {
        let branch = text(&pull["head"]).to_owned();
        let look = async || {
            Ok(self
                .pulls_from(repository, &branch)
                .await?
                .into_iter()
                .find(|pull| pull["state"] == "open"))
        };
        let request = self.request(Method::POST, repository, &["pulls"]).json(pull);
        let made = match self
            .api
            .create(&format!("open a pull request from {branch}"), request, look)
            .await
        {
            // Another job was quicker.
            Err(error) if status_of(&error) == Some(422) => Some(look().await?.ok_or(error)?),
            made => made?,
        };
        self.read_pull(
            &made.unwrap_or_else(
                || json!({ "number": self.api.writes.stand_in(), "state": "open" }),
            ),
        )
    }

    /// Replaces what stands between the first and the last line of `part`, and leaves what people have added.
    pub async fn describe(
        &self,
        repository: &Repository,
        pull: &PullRequest,
        part: &str,
    ) -> anyhow::Result<()> {
        let old = pull.body.replace("\r\n", "\n");
        let (first, last) =
            (part.lines().next().unwrap_or_default(), part.lines().last().unwrap_or_default());
        let around = old
            .split_once(first)
            .and_then(|(before, rest)| Some((before, rest.rsplit_once(last)?.1)));
        let Some(body) =
            around.map(|(before, after)| [before, part, after].concat()).filter(|new| *new != old)
        else {
            return Ok(());
        };
        let request = self.request(Method::PATCH, repository, &["pulls", &pull.number.to_string()]);
        self.api
            .update("update the pull request's description", request.json(json!({ "body": body })))
            .await
    }

    /// Anyone can write our mark, and whoever wrote a comment can change it later.
    async fn own_comment(&self, pull: &PullRequestId, mark: &str) -> anyhow::Result<Option<Value>> {
        if self.api.writes.is_a_stand_in(pull.number) {
            return Ok(None);
        }
        let path = ["issues", &pull.number.to_string(), "comments"];
        let mut marked = self.pages(|| self.request(Method::GET, &pull.repository, &path)).await?;
        marked.retain(|comment| text(&comment["body"]).starts_with(mark));
        if marked.is_empty() {
            return Ok(None);
        }
        let (key, own) = match self.api.read(self.api.request(Method::GET, &["user"])).await {
            // A workflow's token is no user's.
            Err(error) if status_of(&error) == Some(403) => ("type", "Bot".into()),
            user => ("login", user?["login"].take()),
        };
        Ok(marked.into_iter().find(|comment| comment["user"][key] == own))
    }

    /// Puts `markdown` in the place of our earlier comment of this `name`, and gives the comment's address.
    pub async fn comment(
        &self,
        pull: &PullRequestId,
        name: &str,
        markdown: &str,
    ) -> anyhow::Result<String> {
        let mark = format!("<!-- qa-agent {} -->", crate::store::file_name(name));
        let body = json!({ "body": format!("{mark}\n{markdown}") });
        let look = async || self.own_comment(pull, &mark).await;
        let comment = match look().await? {
            Some(earlier) => {
                let id = earlier["id"].as_u64().ok_or_else(|| self.api.lacks("id"))?.to_string();
                let request =
                    self.request(Method::PATCH, &pull.repository, &["issues", "comments", &id]);
                self.api.update("update the comment", request.json(body)).await?;
                earlier
            }
            None => {
                let path = ["issues", &pull.number.to_string(), "comments"];
                let request = self.request(Method::POST, &pull.repository, &path).json(body);
                self.api
                    .create("comment on the pull request", request, look)
                    .await?
                    .unwrap_or_default()
            }
        };
        Ok(text(&comment["html_url"]).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_read_from_each_kind_of_remote() {
        let own = Some(Repository { owner: "acme".into(), name: "qa.tests".into() });
        for written in [
            "acme/qa.tests",
            "https://github.com/acme/qa.tests.git",
            "https://ada:pw@github.com/acme/qa.tests/",
            "git@github.com:acme/qa.tests.git",
            "ssh://git@github.com:22/acme/qa.tests",
        ] {
            assert_eq!(Repository::parse(written), own, "{written}");
        }
        for written in ["/srv/acme/qa.git", "acme/..", "acme", "a/b/c", "acme/q a"] {
            assert_eq!(Repository::parse(written), None, "{written}");
        }
    }

    #[test]
    fn a_pull_request_is_named_or_is_the_workflows() {
        let environment = [("GITHUB_REPOSITORY", "acme/shop"), ("GITHUB_REF", "refs/pull/7/merge")];
        let environment = environment.map(|(name, value)| (name.into(), value.into())).into();
        let read = |written| {
            let id = PullRequestId::parse(written, Settings(&environment)).ok()?;
            Some(format!("{}#{}", id.repository.name, id.number))
        };
        for (written, expected) in [
            ("", Some("shop#7")),
            ("12", Some("shop#12")),
            ("#12", Some("shop#12")),
            ("acme/qa#12", Some("qa#12")),
            ("https://github.com/acme/qa/pull/12/files#diff", Some("qa#12")),
            ("acme/qa", None),
            ("0", None),
        ] {
            assert_eq!(read(written).as_deref(), expected, "{written}");
        }
    }
}
