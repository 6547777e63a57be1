//! Stateful stand-ins for Jira, Qase, GitHub and Teams. They give short pages, and refuse what the real ones refuse.

mod github;
mod jira;
mod prism;
mod qase;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
pub use jira::in_adf;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::{Process, Project, serve};

pub const JIRA_TOKEN: &str = "ATATT3x-only-for-jira";
pub const QASE_TOKEN: &str = "0f1e2d3c4b5a-only-for-qase";
pub const GITHUB_TOKEN: &str = "ghp_onlyForTheseTests123";
pub const SIGNATURE: &str = "Zm9yLXRlYW1zLW9ubHk-sig";
pub const TOKENS: [&str; 4] = [JIRA_TOKEN, QASE_TOKEN, GITHUB_TOKEN, SIGNATURE];

type Answer = (u16, Value);

pub struct Request {
    method: String,
    /// Without the service's own prefix.
    path: Vec<String>,
    query: BTreeMap<String, String>,
    headers: HeaderMap,
    bytes: Bytes,
    body: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    /// 429, with a `Retry-After` of a second.
    Throttled,
    /// It is carried out, and a gateway answers 504.
    AnswerLost,
    /// It is carried out, and no answer comes.
    Silence,
    /// 503, and nothing is done.
    Dropped,
    /// 401, with the credentials quoted.
    Refused,
}

#[derive(Default)]
pub struct World {
    pub jira: jira::Jira,
    pub qase: qase::Qase,
    pub github: github::GitHub,
    pub cards: Vec<Value>,
    /// The kinds of all requests so far, such as `POST jira/issue/N/comment`.
    pub log: Vec<String>,
    /// Each befalls the next request of its kind.
    pub mishaps: Vec<(String, Mishap)>,
    /// What a client must not have done.
    offences: Vec<String>,
    closed_until: Option<Instant>,
}

pub struct Services {
    pub address: String,
    world: Arc<Mutex<World>>,
    /// Where requests go: to Prism, or straight here.
    fronts: [String; 3],
    _prisms: Vec<Process>,
    /// Prism starts anew when a description goes.
    _descriptions: Option<tempfile::TempDir>,
    _runtime: Runtime,
}

impl Request {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    fn number(&self, name: &str) -> Option<usize> {
        self.query.get(name).map(|number| number.parse().unwrap())
    }

    /// The name and the content of the file in this field of a form.
    fn file(&self, field: &str) -> Option<(String, Vec<u8>)> {
        let boundary =
            self.header("content-type").strip_prefix("multipart/form-data; boundary=")?;
        let (field, boundary) = (regex::escape(field), regex::escape(boundary));
        let part = format!(
            r#"(?s-u)name="{field}"; filename="([^"]+)"\r\n.*?\r\n\r\n(.*)\r\n--{boundary}--"#
        );
        let found = regex::bytes::Regex::new(&part).unwrap().captures(&self.bytes)?;
        Some((String::from_utf8(found[1].into()).unwrap(), found[2].into()))
    }

    fn parts(&self) -> Vec<&str> {
        self.path.iter().map(String::as_str).collect()
    }
}

pub fn list(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

fn merged(mut base: Value, more: &Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        base[key] = if base[key].is_object() && value.is_object() {
            merged(base[key].take(), value)
        } else {
            value.clone()
        };
    }
    base
}

impl World {
    fn post_card(&mut self, request: &Request) -> Answer {
        let (attachment, is_signed) = (
            &request.body["attachments"][0],
            request.query.get("sig").is_some_and(|sig| sig == SIGNATURE),
        );
        let is_a_card = request.body["type"] == "message"
            && attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
            && attachment["content"]["type"] == "AdaptiveCard";
        match (is_signed, is_a_card && request.bytes.len() < 28_000) {
            (false, _) => (
                401,
                json!({ "error": { "message": format!("no access for {:?}", request.query) } }),
            ),
            (_, false) => (
                400,
                json!({ "error": { "message": "the body does not match the trigger's schema" } }),
            ),
            _ => {
                self.cards.push(attachment["content"].clone());
                (202, Value::Null)
            }
        }
    }

    /// All that is not a read.
    pub fn writes(&self) -> Vec<String> {
        self.log
            .iter()
            .filter(|kind| {
                !kind.starts_with("GET")
                    && !kind.contains("search")
                    && !kind.contains("upload-pack")
            })
            .cloned()
            .collect()
    }
}

async fn answer(
    State(world): State<Arc<Mutex<World>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response {
    let path = uri.path().replace("/rest/api/3", "");
    let (service, path) = path[1..].split_once('/').unwrap();
    let query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
        .into_owned()
        .collect();
    let body = serde_json::from_slice(&bytes).unwrap_or_default();
    let request = Request {
        method: method.to_string(),
        path: path.split('/').map(str::to_owned).collect(),
        query,
        headers,
        bytes,
        body,
    };
    let parts = request
        .parts()
        .into_iter()
        .map(|part| if part.contains(|c: char| c.is_ascii_digit()) { "N" } else { part });
    let parts: Vec<&str> =
        parts.filter(|part| !["repos", "acme", "qa", "shop", "DEMO"].contains(part)).collect();
    let kind = format!("{method} {service}/{}", parts.join("/"));
    let (mishap, (status, body)) = {
        let world = &mut *world.lock().unwrap();
        world.log.push(kind.clone());
        if service == "acme" {
            return world.github.serve_git(&request, &uri);
        }
        if world.closed_until.take().is_some_and(|end| Instant::now() < end) {
            world.offences.push(format!("{kind} came before the pause was over"));
        }
        let mishap = world
            .mishaps
            .iter()
            .position(|(due, _)| *due == kind)
            .map(|at| world.mishaps.remove(at).1);
        let credentials =
            ["authorization", "token"].map(|name| request.header(name)).concat() + &uri.to_string();
        let answer = match (mishap, service) {
            (Some(Mishap::Throttled), _) => {
                world.closed_until = Some(Instant::now() + Duration::from_secs(1));
                return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")]).into_response();
            }
            (Some(Mishap::Dropped), _) => {
                return (StatusCode::SERVICE_UNAVAILABLE, [("retry-after", "0")]).into_response();
            }
            (Some(Mishap::Refused), _) => {
                (401, json!({ "message": format!("{credentials} has expired") }))
            }
            (_, "jira") => world.jira.answer(&request),
            (_, "qase") => world.qase.answer(&request),
            (_, "github") => world.github.answer(&request),
            _ => world.post_card(&request),
        };
        if matches!(answer.0, 400 | 422) {
            world.offences.push(format!("{kind}: {}", answer.1));
        }
        (mishap, answer)
    };
    let status = StatusCode::from_u16(status).unwrap();
    match mishap {
        Some(Mishap::Silence) => std::future::pending().await,
        Some(Mishap::AnswerLost) => {
            (StatusCode::GATEWAY_TIMEOUT, [("retry-after", "0")]).into_response()
        }
        _ if body.is_null() => status.into_response(),
        _ => (status, [("content-type", "application/json")], body.to_string()).into_response(),
    }
}

impl Drop for Services {
    /// They tell why a test has failed.
    fn drop(&mut self) {
        self.world
            .lock()
            .iter()
            .flat_map(|world| &world.offences)
            .for_each(|offence| eprintln!("offence: {offence}"));
    }
}

impl Services {
    pub fn start() -> Self {
        let world = Arc::new(Mutex::new(World::default()));
        let routes =
            axum::Router::new().fallback(answer).layer(axum::extract::DefaultBodyLimit::disable());
        let (address, runtime) = serve(routes.with_state(Arc::clone(&world)));
        let fronts = ["jira", "qase", "github"].map(|name| format!("{address}/{name}"));
        Self { address, world, fronts, _prisms: Vec::new(), _descriptions: None, _runtime: runtime }
    }

    /// With Prism in front of each, which refuses a request or an answer that breaks the service's published description.
    pub fn described() -> Self {
        let folder = PathBuf::from(
            std::env::var_os("QA_AGENT_API_DESCRIPTIONS")
                .expect("QA_AGENT_API_DESCRIPTIONS must name the folder"),
        );
        let (mut services, scratch) = (Self::start(), tempfile::tempdir().unwrap());
        let descriptions = [
            prism::with_one_file(
                &folder.join("jira-cloud-v3.openapi.json"),
                "/rest/api/3/issue/{issueIdOrKey}/attachments",
                "file",
            ),
            prism::with_one_file(
                &folder.join("qase-v1.openapi.json"),
                "/attachment/{code}",
                "file[]",
            ),
            github::description().clone(),
        ];
        let mut prisms = [0, 1, 2].map(|at| {
            let file = scratch.path().join(format!("{at}.json"));
            std::fs::write(&file, descriptions[at].to_string()).unwrap();
            prism::start(&file, &services.fronts[at])
        });
        let fronts =
            [0, 1, 2].map(|at| prism::address_of(&mut prisms[at], Arc::clone(&services.world)));
        (services.fronts, services._prisms) = (fronts, prisms.into());
        services._descriptions = Some(scratch);
        services
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub fn front(&self, service: usize) -> &str {
        &self.fronts[service]
    }

    /// Empties them, and gives the project their addresses and tokens.
    pub fn connect(&self, project: &mut Project) {
        self.assert_no_offence();
        let world = &mut *self.world();
        *world = World { log: std::mem::take(&mut world.log), ..World::default() };
        (world.jira.is_described, world.github.is_described) = [!self._prisms.is_empty(); 2].into();
        let webhook = format!("{}/teams/workflows?api-version=1&sig={SIGNATURE}", self.address);
        for (name, value) in [
            ("JIRA_BASE_URL", &self.fronts[0][..]),
            ("JIRA_EMAIL", "qa@example.com"),
            ("JIRA_API_TOKEN", JIRA_TOKEN),
            ("QASE_BASE_URL", &self.fronts[1]),
            ("QASE_API_TOKEN", QASE_TOKEN),
            ("DEFAULT_QASE_PROJECT", "DEMO"),
            ("GITHUB_API_URL", &self.fronts[2]),
            ("GITHUB_SERVER_URL", &self.address),
            ("CROSS_REPO_TOKEN", GITHUB_TOKEN),
            ("TEAMS_WEBHOOK_URL", &webhook),
        ] {
            project.set(name, value);
        }
    }

    pub fn kinds_seen(&self) -> BTreeSet<String> {
        self.world().log.iter().cloned().collect()
    }

    #[track_caller]
    pub fn assert_no_offence(&self) {
        let offences = self.world().offences.clone();
        assert_eq!(offences, [""; 0]);
    }
}
