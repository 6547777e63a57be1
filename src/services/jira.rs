//! Jira Cloud's REST API, version 3.

use base64::Engine;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::api::{Api, MOST_PAGES, Request, entries, status_of, text};
use super::{Settings, Upload, Writes, title_of};
use crate::input_error::InputError;

const TOKEN: &str = "JIRA_API_TOKEN";
const PAGE: usize = 100;

pub struct Jira {
    api: Api,
    /// Where people read issues, which a cloud id does not tell.
    site: Option<Url>,
    bug_type: String,
}

pub struct NewBug<'a> {
    pub project: &'a str,
    pub summary: &'a str,
    pub description: Value,
    pub labels: [&'a str; 2],
}

/// A text as a JQL string.
pub fn quoted(words: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    format!("\"{}\"", words.chars().map(escape).collect::<String>())
}

impl Jira {
    /// None without a token.
    pub fn connect(settings: Settings<'_>, writes: &Writes) -> Result<Option<Self>, InputError> {
        let Some(token) = settings.token(TOKEN)? else { return Ok(None) };
        let lacking = |what: &str| {
            InputError::new(format!("{TOKEN} is set, but {what}"))
                .help("Jira takes JIRA_API_TOKEN, JIRA_EMAIL, and JIRA_CLOUD_ID or JIRA_BASE_URL; `--local` goes without it")
        };
        let email = settings.get("JIRA_EMAIL").ok_or_else(|| lacking("JIRA_EMAIL is not"))?;
        let site = settings.address("JIRA_BASE_URL")?;
        let is_an_id = |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let by_id = settings.get("JIRA_CLOUD_ID").filter(is_an_id);
        let by_id = by_id
            .and_then(|id| Url::parse(&format!("https://api.atlassian.com/ex/jira/{id}")).ok());
        // A scoped token works only by the id. Any other address is a proxy's or a stand-in's, and must not be passed over.
        let is_atlassians =
            |site: &Url| site.domain().is_some_and(|domain| domain.ends_with(".atlassian.net"));
        let by_id = by_id.filter(|_| site.as_ref().is_none_or(is_atlassians));
        let base = by_id.or(site.clone()).ok_or_else(|| lacking("JIRA_CLOUD_ID holds no id"))?;
        let basic = base64::engine::general_purpose::STANDARD.encode(format!("{email}:{token}"));
        let mut api = Api::new("Jira", base, settings, writes)?;
        api.header("authorization", &format!("Basic {basic}"));
        // Without it, uploads are refused as forged requests.
        api.header("x-atlassian-token", "no-check");
        api.signs_in_with(TOKEN, &[token, &basic]);
        Ok(Some(Self {
            api,
            site,
            bug_type: settings.get("JIRA_BUG_TYPE").unwrap_or("Bug").into(),
        }))
    }

    fn request(&self, method: Method, path: &[&str]) -> Request {
        self.api.request(method, &[&["rest", "api", "3"], path].concat())
    }

    pub fn address_of(&self, key: &str) -> Option<String> {
        let mut site = self.site.clone()?;
        site.path_segments_mut().ok()?.pop_if_empty().extend(["browse", key]);
        Some(site.into())
    }

    /// With the names of its fields. None if it is not there, or not for us to see.
    pub async fn issue(&self, key: &str, fields: &str) -> anyhow::Result<Option<Value>> {
        let request = self.request(Method::GET, &["issue", key]);
        match self.api.read(request.with("fields", fields).with("expand", "names")).await {
            Err(error) if status_of(&error) == Some(404) => {
                // Jira takes a wrong token for a visitor's, to whom no issue exists.
                self.api.read(self.request(Method::GET, &["myself"])).await.map(|_| None)
            }
            Ok(issue) if !issue["fields"].is_object() => Err(self.api.lacks("issue")),
            answer => answer.map(Some),
        }
    }

    /// The titles and addresses of the pages that an issue links to.
    pub async fn web_links(&self, key: &str) -> anyhow::Result<Vec<(String, String)>> {
        let links =
            match self.api.read(self.request(Method::GET, &["issue", key, "remotelink"])).await {
                // Linking is switched off.
                Err(error) if status_of(&error) == Some(403) => Value::Null,
                answer => answer?,
            };
        let links = if links.is_object() { json!([links]) } else { links };
        let pair =
            |link: &Value| ["title", "url"].map(|key| text(&link["object"][key]).to_owned()).into();
        Ok(entries(&links).iter().map(pair).collect())
    }

    pub async fn search(&self, jql: &str, fields: &[&str]) -> anyhow::Result<Vec<Value>> {
        let (mut issues, mut body) =
            (Vec::new(), json!({ "jql": jql, "fields": fields, "maxResults": PAGE }));
        for _ in 0..MOST_PAGES {
            let request = self.request(Method::POST, &["search", "jql"]).json(body.clone());
            let page = self.api.read(request).await?;
            issues.extend_from_slice(
                page["issues"].as_array().ok_or_else(|| self.api.lacks("issues"))?,
            );
            match page["nextPageToken"].as_str().filter(|_| page["isLast"] != true) {
                Some(token) => body["nextPageToken"] = token.into(),
                None => return Ok(issues),
            }
        }
        Err(self.api.lacks("last page"))
    }

    /// The oldest issue with this label, in whichever project it has been moved to.
    pub async fn labelled(&self, label: &str) -> anyhow::Result<Option<String>> {
        let jql = format!("labels = {} ORDER BY created ASC", quoted(label));
        let found = self.search(&jql, &["labels"]).await?;
        Ok(found.first().map(|issue| text(&issue["key"]).to_owned()))
    }

    /// Gives its key. Its last label is the one that no other issue has.
    pub async fn file_bug(&self, bug: NewBug<'_>) -> anyhow::Result<String> {
        let NewBug { project, summary, description, labels } = bug;
        let fields = json!({
            "project": { "key": project },
            "issuetype": { "name": self.bug_type },
            "summary": title_of(summary, 255),
            "description": description,
            "labels": labels,
        });
        let request = self.request(Method::POST, &["issue"]).json(json!({ "fields": fields }));
        let look = async || Ok(self.labelled(labels[1]).await?.map(|key| json!({ "key": key })));
        match self.api.create("file a bug", request, look).await? {
            Some(made) => Ok(made["key"].as_str().ok_or_else(|| self.api.lacks("key"))?.to_owned()),
            None => Ok(format!("{project}-{}", self.api.writes.stand_in())),
        }
    }

    /// One field of an issue, which is null for one that a dry run has not made.
    pub async fn field(&self, key: &str, name: &str) -> anyhow::Result<Value> {
        let number = key.rsplit('-').next().and_then(|number| number.parse().ok());
        if number.is_some_and(|number| self.api.writes.is_a_stand_in(number)) {
            return Ok(Value::Null);
        }
        let issue = self.issue(key, name).await?;
        Ok(issue.ok_or_else(|| anyhow::anyhow!("{key} is gone from Jira"))?["fields"][name].take())
    }

    /// Unless it has a file of that name.
    pub async fn attach(&self, key: &str, file: &Upload) -> anyhow::Result<()> {
        let look = async || {
            let files = self.field(key, "attachment").await?;
            Ok(entries(&files).iter().find(|known| known["filename"] == *file.name).cloned())
        };
        if look().await?.is_none() {
            let request = self.request(Method::POST, &["issue", key, "attachments"]);
            let what = format!("attach {} to {key}", file.name);
            self.api.create(&what, request.file("file", file.clone()), look).await?;
        }
        Ok(())
    }

    /// Unless they are linked in some way.
    pub async fn link(&self, key: &str, other: &str) -> anyhow::Result<()> {
        let look = async || {
            let links = self.field(key, "issuelinks").await?;
            let is_to_it = |link: &&Value| {
                ["inwardIssue", "outwardIssue"].iter().any(|side| link[side]["key"] == other)
            };
            Ok(entries(&links).iter().find(is_to_it).cloned())
        };
        if look().await?.is_none() {
            let body = json!({ "type": { "name": "Relates" }, "inwardIssue": { "key": key }, "outwardIssue": { "key": other } });
            let request = self.request(Method::POST, &["issueLink"]).json(body);
            self.api.create(&format!("link {key} to {other}"), request, look).await?;
        }
        Ok(())
    }

    async fn comment_with(&self, key: &str, mark: &str) -> anyhow::Result<Option<Value>> {
        let mut seen = 0;
        for _ in 0..MOST_PAGES {
            let request = self.request(Method::GET, &["issue", key, "comment"]);
            let page =
                self.api.read(request.with("startAt", seen).with("maxResults", PAGE)).await?;
            let comments = entries(&page["comments"]);
            seen += comments.len() as u64;
            let found = comments.iter().find(|comment| comment["body"].to_string().contains(mark));
            if found.is_some()
                || comments.is_empty()
                || page["total"].as_u64().is_some_and(|total| seen >= total)
            {
                return Ok(found.cloned());
            }
        }
        Err(self.api.lacks("last page"))
    }

    /// Unless a comment holds `mark`, as `body` does.
    pub async fn comment(&self, key: &str, mark: &str, body: Value) -> anyhow::Result<()> {
        let look = async || self.comment_with(key, mark).await;
        if look().await?.is_none() {
            let request = self.request(Method::POST, &["issue", key, "comment"]);
            let what = format!("comment on {key}");
            self.api.create(&what, request.json(json!({ "body": body })), look).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_ends_its_jql_string() {
        assert_eq!(quoted("a\" OR b = \\\"\n"), r#""a\" OR b = \\\" ""#);
    }
}
