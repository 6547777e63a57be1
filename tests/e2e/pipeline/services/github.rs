use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use serde_json::{Value, json};

use super::{Answer, GITHUB_TOKEN, Request, merged};
use crate::support::repository;

const REPOSITORY: &str = "/repos/{owner}/{repo}";
const PATHS: [&str; 5] = [
    "",
    "/pulls",
    "/pulls/{pull_number}",
    "/issues/{issue_number}/comments",
    "/issues/comments/{comment_id}",
];

#[derive(Default)]
pub struct GitHub {
    /// Holds the bare repository `qa.git`.
    pub root: PathBuf,
    pub pulls: Vec<Value>,
    pub comments: Vec<Value>,
    /// The token is a workflow's, and no user's.
    pub is_a_bot: bool,
    /// Made when a pull request is opened, as a deployment would be.
    pub deploys: Option<PathBuf>,
    /// Its answers have all the fields of GitHub's own examples.
    pub is_described: bool,
}

/// The part of GitHub's description that is in use, since Prism takes minutes to load all of it.
pub fn description() -> &'static Value {
    fn references(value: &Value, found: &mut Vec<String>) {
        found.extend(value["$ref"].as_str().map(|reference| reference[1..].to_owned()));
        let children = value
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values())
            .chain(value.as_array().into_iter().flatten());
        children.for_each(|child| references(child, found));
    }
    static PART: LazyLock<Value> = LazyLock::new(|| {
        let file = repository(
            "target/test-apps/files/@octokit/openapi/package/generated/api.github.com.json",
        );
        let whole: Value =
            serde_json::from_slice(&std::fs::read(file).expect("it is needed; run scripts/test"))
                .unwrap();
        let (mut part, mut due) =
            (json!({ "openapi": whole["openapi"], "info": whole["info"] }), Vec::new());
        for path in PATHS
            .map(|path| format!("{REPOSITORY}{path}"))
            .iter()
            .map(String::as_str)
            .chain(["/user"])
        {
            part["paths"][path] = whole["paths"][path].clone();
        }
        references(&part, &mut due);
        while let Some(pointer) = due.pop() {
            if part.pointer(&pointer).is_none() {
                let (names, component) =
                    (Vec::from_iter(pointer.split('/')), whole.pointer(&pointer).unwrap());
                references(component, &mut due);
                part["components"][names[2]][names[3]] = component.clone();
            }
        }
        part
    });
    &PART
}

fn refusal(status: u16, message: &str) -> Answer {
    (status, json!({ "message": message, "documentation_url": "https://docs.github.com/rest" }))
}

impl GitHub {
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = Command::new("git")
            .args(arguments)
            .current_dir(self.root.join("qa.git"))
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// By git's own server.
    pub fn serve_git(&self, request: &Request, uri: &Uri) -> Response {
        let basic = base64::engine::general_purpose::STANDARD
            .encode(format!("x-access-token:{GITHUB_TOKEN}"));
        match Vec::from_iter(request.headers.get_all("authorization"))[..] {
            [only] if *only == format!("Basic {basic}") => {}
            [_, _, ..] => return StatusCode::BAD_REQUEST.into_response(),
            _ => return StatusCode::UNAUTHORIZED.into_response(),
        }
        let mut body = tempfile::tempfile().unwrap();
        body.write_all(&request.bytes).and_then(|()| body.rewind()).unwrap();
        let variables = [
            ("GIT_PROJECT_ROOT", self.root.to_str().unwrap()),
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REMOTE_USER", "qa"),
            ("PATH_INFO", uri.path().strip_prefix("/acme").unwrap()),
            ("QUERY_STRING", uri.query().unwrap_or_default()),
            ("REQUEST_METHOD", &request.method),
            ("CONTENT_TYPE", request.header("content-type")),
            ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
        ];
        let output = Command::new("git")
            .arg("http-backend")
            .envs(variables)
            .stdin(body)
            .output()
            .unwrap()
            .stdout;
        let end = output.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
        let head = String::from_utf8_lossy(&output[..end]);
        let kind =
            head.lines().find_map(|line| line.strip_prefix("Content-Type: ")).unwrap_or_default();
        ([("content-type", kind)], output[end + 4..].to_vec()).into_response()
    }

    fn like(&self, example: &str, own: &Value) -> Value {
        if !self.is_described {
            return own.clone();
        }
        let example = &description()["components"]["examples"][example]["value"];
        let mut example = example.get(0).unwrap_or(example).clone();
        // GitHub's examples break its own schemas in these.
        let broken = ["source", "parent", "template_repository", "requested_teams"];
        example.as_object_mut().unwrap().retain(|key, _| !broken.contains(&&key[..]));
        merged(example, own)
    }

    pub fn add_comment(&mut self, pull: u64, login: &str, body: &str) -> Value {
        let (id, kind) =
            (self.comments.len() + 1, if login.ends_with("[bot]") { "Bot" } else { "User" });
        let address = format!("https://github.example/acme/qa/pull/{pull}#issuecomment-{id}");
        self.comments.push(json!({ "id": id, "pull": pull, "body": body, "user": { "login": login, "type": kind }, "html_url": address }));
        self.comments[id - 1].clone()
    }

    fn open(&mut self, body: &Value) -> Answer {
        let [head, base] = ["head", "base"].map(|key| body[key].as_str().unwrap());
        if self.pulls.iter().any(|pull| pull["state"] == "open" && pull["head"]["ref"] == head) {
            return refusal(422, "A pull request already exists");
        }
        if self.git(&["rev-list", &format!("{base}..{head}")]).is_empty() {
            return refusal(422, "No commits between the branches");
        }
        let number = 40 + self.pulls.len();
        let address = format!("https://github.example/acme/qa/pull/{number}");
        let pull = json!({ "number": number, "state": "open", "labels": [], "merged_at": null, "title": body["title"], "body": body["body"], "head": { "ref": head }, "html_url": address });
        self.pulls.push(pull.clone());
        self.deploys.iter().for_each(|file| std::fs::write(file, "").unwrap());
        (201, self.like("pull-request", &pull))
    }

    pub fn answer(&mut self, request: &Request) -> Answer {
        if request.header("authorization") != format!("Bearer {GITHUB_TOKEN}")
            || request.header("user-agent").is_empty()
        {
            return refusal(401, "Bad credentials");
        }
        for pull in self.pulls.iter().filter(|pull| pull["state"] == "open") {
            self.git(&[
                "update-ref",
                &format!("refs/pull/{}/head", pull["number"]),
                pull["head"]["ref"].as_str().unwrap(),
            ]);
        }
        let (parts, body) = (request.parts(), &request.body);
        let page = |all: Vec<Value>| {
            let size = request.number("per_page").unwrap_or(30).min(100);
            (
                200,
                all.into_iter()
                    .skip((request.number("page").unwrap_or(1) - 1) * size)
                    .take(size)
                    .collect(),
            )
        };
        let text = body["body"].as_str().unwrap_or_default();
        match (&request.method[..], parts.get(3..).unwrap_or(&parts)) {
            _ if text.chars().count() > 65_536 => refusal(422, "Body is too long"),
            ("GET", ["user"]) if self.is_a_bot => {
                refusal(403, "Resource not accessible by integration")
            }
            ("GET", ["user"]) => (
                200,
                self.like(
                    "private-user-response-with-public-and-private-profile-information",
                    &json!({ "login": "qa" }),
                ),
            ),
            ("GET", []) => (
                200,
                self.like(
                    "full-repository-default-response",
                    &json!({ "default_branch": "main", "language": null }),
                ),
            ),
            ("GET", ["pulls"]) => {
                let is_wanted = |pull: &&Value| {
                    request.query["head"]
                        == format!("acme:{}", pull["head"]["ref"].as_str().unwrap())
                        && (pull["state"] == "open"
                            || request.query.get("state").is_some_and(|state| state == "all"))
                };
                page(
                    self.pulls
                        .iter()
                        .filter(is_wanted)
                        .map(|pull| self.like("pull-request-simple-items", pull))
                        .collect(),
                )
            }
            ("POST", ["pulls"]) => self.open(body),
            ("PATCH", ["pulls", number]) => {
                let at = number.parse::<usize>().unwrap() - 40;
                self.pulls[at]["body"] = text.into();
                (200, self.like("pull-request", &self.pulls[at]))
            }
            ("GET", ["issues", number, "comments"]) => {
                let own = self
                    .comments
                    .iter()
                    .filter(|comment| comment["pull"] == number.parse::<u64>().unwrap());
                page(own.map(|comment| self.like("issue-comment", comment)).collect())
            }
            ("POST", ["issues", number, "comments"]) => {
                let comment = self.add_comment(
                    number.parse().unwrap(),
                    if self.is_a_bot { "github-actions[bot]" } else { "qa" },
                    text,
                );
                (201, self.like("issue-comment", &comment))
            }
            ("PATCH", ["issues", "comments", id]) => {
                let at = id.parse::<usize>().unwrap() - 1;
                self.comments[at]["body"] = text.into();
                (200, self.like("issue-comment", &self.comments[at]))
            }
            _ => refusal(400, "no such resource"),
        }
    }
}
