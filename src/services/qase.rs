//! Qase's API, version 1. It shows texts as Markdown, so callers escape them.

use reqwest::Method;
use serde_json::{Value, json};

use super::api::{Api, MOST_PAGES, Request, entries, text};
use super::{Settings, Upload, Writes};
use crate::input_error::InputError;

const TOKEN: &str = "QASE_API_TOKEN";
const PAGE: usize = 100;
const RUN_IN_PROGRESS: u64 = 0;

pub struct Qase {
    api: Api,
    pub project: String,
}

/// Where to look for something that is ours: a list, its filters, and a mark that its text holds.
pub struct Lookup<'a> {
    pub kind: &'a str,
    pub filters: &'a [(&'a str, String)],
    pub mark: &'a str,
}

impl Qase {
    /// None without a token. `project` beats the environment's.
    pub fn connect(
        settings: Settings<'_>,
        project: Option<&str>,
        writes: &Writes,
    ) -> Result<Option<Self>, InputError> {
        let Some(token) = settings.token(TOKEN)? else { return Ok(None) };
        let is_a_code = |code: &&str| {
            (2..=10).contains(&code.len()) && code.chars().all(|c| c.is_ascii_alphanumeric())
        };
        let project =
            project.filter(|code| !code.is_empty()).or(settings.get("DEFAULT_QASE_PROJECT"));
        let project = project.filter(is_a_code).ok_or_else(|| {
            InputError::new(format!(
                "{TOKEN} is set, but no project's code of 2 to 10 letters and digits"
            ))
            .help("set DEFAULT_QASE_PROJECT or give `--qase-project`; `--local` goes without Qase")
        })?;
        let base = settings.address_or("QASE_BASE_URL", "https://api.qase.io/v1")?;
        let mut api = Api::new("Qase", base, settings, writes)?;
        api.header("token", token);
        api.signs_in_with(TOKEN, &[token]);
        Ok(Some(Self { api, project: project.to_uppercase() }))
    }

    fn request(&self, method: Method, kind: &str, rest: &[&str]) -> Request {
        self.api.request(method, &[&[kind, &self.project], rest].concat())
    }

    async fn pages(&self, request: impl Fn() -> Request) -> anyhow::Result<Vec<Value>> {
        let mut all = Vec::new();
        for _ in 0..MOST_PAGES {
            let answer =
                self.api.read(request().with("limit", PAGE).with("offset", all.len())).await?;
            let page =
                answer["result"]["entities"].as_array().ok_or_else(|| self.api.lacks("list"))?;
            all.extend_from_slice(page);
            let total = answer["result"]["filtered"].as_u64();
            if page.is_empty() || total.is_some_and(|total| all.len() as u64 >= total) {
                return Ok(all);
            }
        }
        Err(self.api.lacks("last page"))
    }

    /// Those that have the mark, the oldest first. A run counts only while it is in progress.
    pub async fn all(
        &self,
        Lookup { kind, filters, mark }: &Lookup<'_>,
    ) -> anyhow::Result<Vec<Value>> {
        if filters
            .iter()
            .any(|(_, id)| id.parse().is_ok_and(|id| self.api.writes.is_a_stand_in(id)))
        {
            return Ok(Vec::new());
        }
        let request = || {
            let whole = self.request(Method::GET, kind, &[]);
            filters.iter().fold(whole, |request, (name, value)| request.with(name, value))
        };
        let mut all = self.pages(request).await?;
        all.retain(|one| {
            ["description", "actual_result", "comment"]
                .iter()
                .any(|key| text(&one[key]).contains(mark))
                && (*kind != "run" || one["status"] == RUN_IN_PROGRESS)
        });
        all.sort_by_key(|one| one["id"].as_u64());
        Ok(all)
    }

    pub async fn find(&self, lookup: &Lookup<'_>) -> anyhow::Result<Option<u64>> {
        Ok(self.all(lookup).await?.first().and_then(|one| one["id"].as_u64()))
    }

    async fn first_as_answer(&self, lookup: &Lookup<'_>) -> anyhow::Result<Option<Value>> {
        Ok(self.all(lookup).await?.first().map(|one| json!({ "result": one })))
    }

    /// Makes what `lookup` does not find yet, and gives its id. `body` holds the mark.
    pub async fn create(&self, lookup: &Lookup<'_>, body: Value) -> anyhow::Result<u64> {
        let what = format!("create the {} {}", lookup.kind, body["title"]);
        let request = self.request(Method::POST, lookup.kind, &[]).json(body);
        match self.api.create(&what, request, async || self.first_as_answer(lookup).await).await? {
            Some(made) => made["result"]["id"].as_u64().ok_or_else(|| self.api.lacks("id")),
            None => Ok(self.api.writes.stand_in()),
        }
    }

    pub async fn find_or_create(&self, lookup: &Lookup<'_>, body: Value) -> anyhow::Result<u64> {
        match self.find(lookup).await? {
            Some(id) => Ok(id),
            None => self.create(lookup, body).await,
        }
    }

    /// Null for one that a dry run has not made.
    pub async fn get(&self, kind: &str, id: u64) -> anyhow::Result<Value> {
        if self.api.writes.is_a_stand_in(id) {
            return Ok(Value::Null);
        }
        Ok(self.api.read(self.request(Method::GET, kind, &[&id.to_string()])).await?["result"]
            .take())
    }

    pub async fn change(&self, kind: &str, id: u64, body: Value) -> anyhow::Result<()> {
        let request = self.request(Method::PATCH, kind, &[&id.to_string()]).json(body);
        self.api.update(&format!("update the {kind} {id}"), request).await
    }

    /// Gives its hash. No other file has its name.
    pub async fn upload(&self, file: &Upload) -> anyhow::Result<String> {
        let look = async || {
            let all = self.pages(|| self.api.request(Method::GET, &["attachment"])).await?;
            let found = all.into_iter().find(|known| known["file"] == *file.name);
            Ok(found.map(|known| json!({ "result": [known] })))
        };
        let request = self.request(Method::POST, "attachment", &[]).file("file[]", file.clone());
        let Some(made) = self.api.create(&format!("upload {}", file.name), request, look).await?
        else {
            return Ok(format!("hash-of-{}", file.name));
        };
        let hash = entries(&made["result"]).first().and_then(|one| one["hash"].as_str());
        Ok(hash.ok_or_else(|| self.api.lacks("hash"))?.to_owned())
    }

    /// Gives a case its result in a run, in place of one with `mark` that a stopped command left.
    pub async fn report(
        &self,
        run: u64,
        case: u64,
        mark: &str,
        mut body: Value,
    ) -> anyhow::Result<()> {
        let filters = [("run", run.to_string()), ("case_id", case.to_string())];
        let lookup = Lookup { kind: "result", filters: &filters, mark };
        let what = format!("report case {case} as {}", text(&body["status"]));
        if let Some(earlier) = self.all(&lookup).await?.last() {
            let path = [&filters[0].1[..], text(&earlier["hash"])];
            return self
                .api
                .update(&what, self.request(Method::PATCH, "result", &path).json(body))
                .await;
        }
        body["case_id"] = case.into();
        let request = self.request(Method::POST, "result", &[&filters[0].1]).json(body);
        self.api
            .create(&what, request, async || self.first_as_answer(&lookup).await)
            .await
            .map(drop)
    }

    /// Unless the project has completed it by itself.
    pub async fn complete(&self, run: u64) -> anyhow::Result<()> {
        let look = async || {
            let known = self.get("run", run).await?;
            Ok(Some(known).filter(|known| !known.is_null() && known["status"] != RUN_IN_PROGRESS))
        };
        if look().await?.is_none() {
            let request = self.request(Method::POST, "run", &[&run.to_string(), "complete"]);
            self.api.create(&format!("complete the run {run}"), request, look).await?;
        }
        Ok(())
    }
}
