//! Requests to one service: pauses that it asks for are kept, and nothing is made twice.

use std::time::Duration;

use anyhow::{anyhow, bail};
use qa_agent_core::text::abridge;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, multipart};
use serde_json::{Value, json};
use url::Url;

use super::{Settings, Write, Writes};
use crate::engine::Redactor;
use crate::flow::duration;
use crate::http::{self, Broken};
use crate::input_error::InputError;

const PATIENCE: &str = "QA_AGENT_SERVICE_TIMEOUT";
const USUAL_PATIENCE: Duration = Duration::from_secs(60);
const MOST_TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_mins(5);
/// A server may still be at work on a write, and its search may lag behind.
const LOOKS: u32 = 3;
/// More than any list has that we ask for, unless a server pages in circles.
pub const MOST_PAGES: usize = 1000;

#[derive(Clone)]
pub struct Upload {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub struct Request {
    method: Method,
    url: Url,
    body: Body,
}

enum Body {
    None,
    Json(Value),
    /// In the form's field of this name.
    File(&'static str, Upload),
}

pub struct Api {
    name: &'static str,
    /// The variables to check when it turns us away.
    credentials: String,
    base: Url,
    client: reqwest::Client,
    headers: HeaderMap,
    redactor: Redactor,
    first_look: Duration,
    pub writes: Writes,
}

/// An answer that another try would not change.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub status: u16,
    message: String,
}

/// The status with which a service refused, if it did.
pub fn status_of(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.status)
}

enum Mishap {
    Refused(Refusal),
    /// It was not carried out. With the pause that the service asks for.
    Unmade(String, Option<Duration>),
    /// It may have been carried out.
    Doubtful(String, Option<Duration>),
}

impl Request {
    pub fn json(self, body: Value) -> Self {
        Self { body: Body::Json(body), ..self }
    }

    pub fn file(self, field: &'static str, file: Upload) -> Self {
        Self { body: Body::File(field, file), ..self }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }
}

impl Api {
    pub fn new(
        name: &'static str,
        base: Url,
        settings: Settings<'_>,
        writes: &Writes,
    ) -> Result<Self, InputError> {
        let patience = settings.get(PATIENCE).map_or(Ok(USUAL_PATIENCE), |text| {
            duration::parse(text).ok().filter(|patience| !patience.is_zero()).ok_or_else(|| {
                InputError::new(format!("{PATIENCE} is no duration")).help("write one such as 30s")
            })
        })?;
        let client = http::plain_client(&base, patience).map_err(|error| {
            InputError::new(format!("{name} cannot be reached: {}", Broken::from(error).message))
                .help("check the proxy variables and the system's certificates")
        })?;
        let mut api = Self {
            name,
            credentials: String::new(),
            base,
            client,
            headers: HeaderMap::new(),
            redactor: Redactor::default(),
            first_look: patience / 30,
            writes: writes.clone(),
        };
        api.header("accept", "application/json");
        api.header("user-agent", concat!("qa-agent/", env!("CARGO_PKG_VERSION")));
        Ok(api)
    }

    /// `value` is ASCII.
    pub fn header(&mut self, name: &'static str, value: &str) {
        let mut value = HeaderValue::from_str(value).expect("it is ASCII");
        value.set_sensitive(true);
        self.headers.insert(HeaderName::from_static(name), value);
    }

    /// No message will hold any of `spellings`.
    pub fn signs_in_with(&mut self, variable: &str, spellings: &[&str]) {
        variable.clone_into(&mut self.credentials);
        for spelling in spellings {
            self.redactor.add(variable, spelling);
        }
    }

    pub fn conceal(&self, text: &str) -> String {
        self.redactor.text(text).into_owned()
    }

    /// Each part of `path` stays one part, whatever it holds.
    pub fn request(&self, method: Method, path: &[&str]) -> Request {
        let mut url = self.base.clone();
        if let Some(mut parts) = url.path_segments_mut().ok().filter(|_| !path.is_empty()) {
            parts.pop_if_empty().extend(path);
        }
        Request { method, url, body: Body::None }
    }

    /// Without the query, and without a path that is itself the secret.
    fn in_words(&self, request: &Request) -> String {
        let path = if request.url == self.base { "to the webhook" } else { request.url.path() };
        format!("{} {path}", request.method)
    }

    async fn once(&self, request: &Request) -> Result<Value, Mishap> {
        let builder = self.client.request(request.method.clone(), request.url.clone());
        let builder = builder.headers(self.headers.clone());
        let builder = match &request.body {
            Body::None if request.method == Method::GET => builder,
            Body::None => builder.header("content-length", "0"),
            Body::Json(body) => {
                builder.header("content-type", "application/json").body(body.to_string())
            }
            Body::File(field, Upload { name, bytes }) => {
                let kind = if name.ends_with(".png") { "image/png" } else { "text/plain" };
                let part = multipart::Part::bytes(bytes.clone()).file_name(name.clone());
                let form = multipart::Form::new().percent_encode_noop();
                builder.multipart(form.part(*field, part.mime_str(kind).expect("it is valid")))
            }
        };
        let (status, headers, body) =
            http::exchange(builder).await.map_err(|broken| match broken.was_sent {
                true if broken.timed_out => Mishap::Doubtful("no answer came in time".into(), None),
                true => Mishap::Doubtful(self.conceal(&broken.message), None),
                false => Mishap::Unmade(self.conceal(&broken.message), None),
            })?;
        if (200..300).contains(&status) {
            let is_bare = body.is_empty() || request.url == self.base;
            let document = if is_bare { Ok(Value::Null) } else { serde_json::from_slice(&body) };
            return document.map_err(|_| Mishap::Doubtful("its answer is not JSON".into(), None));
        }
        // Concealed first, since a shortened token would not be known.
        let said = abridge(&self.conceal(&message_in(&String::from_utf8_lossy(&body))), 400);
        let said = format!("HTTP {status}{}{said}", if said.is_empty() { "" } else { ": " });
        let pause = http::asked_pause(&headers).or_else(|| pause_until_reset(&headers));
        Err(match status {
            429 => Mishap::Unmade(said, pause),
            403 if pause.is_some() => Mishap::Unmade(said, pause),
            408 | 500.. => Mishap::Doubtful(said, pause),
            _ => {
                let advice = match status {
                    401 | 403 | 404 => format!("; check {} and its rights", self.credentials),
                    300..=399 => "; check the service's address".into(),
                    _ => String::new(),
                };
                let message =
                    format!("{} refused {}: {said}{advice}", self.name, self.in_words(request));
                Mishap::Refused(Refusal { status, message })
            }
        })
    }

    /// After a doubtful try, `look` gives the answer that it would have had, if it was carried out.
    async fn send(
        &self,
        request: &Request,
        look: impl AsyncFn(&str) -> anyhow::Result<Option<Value>>,
    ) -> anyhow::Result<Value> {
        let mut tries = 0;
        loop {
            let (why, asked, is_doubtful) = match self.once(request).await {
                Ok(answer) => return Ok(answer),
                Err(Mishap::Refused(refusal)) => return Err(refusal.into()),
                Err(Mishap::Unmade(why, asked)) => (why, asked, false),
                Err(Mishap::Doubtful(why, asked)) => (why, asked, true),
            };
            let trouble = format!("{} did not serve {}: {why}", self.name, self.in_words(request));
            let pause = asked.unwrap_or(FIRST_PAUSE * 2u32.pow(tries));
            if pause > LONGEST_PAUSE {
                bail!("{trouble}; it asks for a pause of {}s", pause.as_secs());
            }
            tries += 1;
            if tries < MOST_TRIES || is_doubtful {
                tokio::time::sleep(pause).await;
            }
            if is_doubtful && let Some(answer) = look(&trouble).await? {
                return Ok(answer);
            }
            if tries == MOST_TRIES {
                bail!("{trouble} ({MOST_TRIES} tries)");
            }
        }
    }

    pub async fn read(&self, request: Request) -> anyhow::Result<Value> {
        self.send(&request, async |_| Ok(None)).await
    }

    fn admits(&self, what: &str, request: &Request) -> bool {
        let body = match &request.body {
            Body::None => Value::Null,
            Body::Json(body) => body.clone(),
            Body::File(_, file) => json!({ "file": file.name, "bytes": file.bytes.len() }),
        };
        let request = Some(self.in_words(request));
        self.writes.admit(Write { to: self.name, what: what.into(), request, body })
    }

    /// A write that does no harm when it is made twice.
    pub async fn update(&self, what: &str, request: Request) -> anyhow::Result<()> {
        if self.admits(what, &request) { self.read(request).await.map(drop) } else { Ok(()) }
    }

    /// A write that must be made once. `look` finds its result, in the shape of the service's answer. A dry run gives `None`.
    pub async fn create(
        &self,
        what: &str,
        request: Request,
        look: impl AsyncFn() -> anyhow::Result<Option<Value>>,
    ) -> anyhow::Result<Option<Value>> {
        if !self.admits(what, &request) {
            return Ok(None);
        }
        let patiently = async |trouble: &str| {
            for round in 0..LOOKS {
                tokio::time::sleep(self.first_look * (2u32.pow(round) - 1)).await;
                let unknown =
                    |error| anyhow!("{trouble}, and whether it was made is not known: {error:#}");
                if let Some(answer) = look().await.map_err(unknown)? {
                    return Ok(Some(answer));
                }
            }
            Ok(None)
        };
        self.send(&request, patiently).await.map(Some)
    }

    /// A write whose result cannot be looked up, and which is therefore not repeated when in doubt.
    pub async fn emit(&self, what: &str, request: Request) -> anyhow::Result<()> {
        let give_up =
            async |trouble: &str| bail!("{trouble}; it may have arrived, so it is not sent again");
        if self.admits(what, &request) {
            self.send(&request, give_up).await.map(drop)
        } else {
            Ok(())
        }
    }

    /// Says that an answer is not what the service's description promises.
    pub fn lacks(&self, what: &str) -> anyhow::Error {
        anyhow!("an answer of {} has no {what}; check the service's address", self.name)
    }
}

/// GitHub's way of asking for a pause.
fn pause_until_reset(headers: &HeaderMap) -> Option<Duration> {
    headers.get("x-ratelimit-remaining").filter(|left| *left == "0")?;
    let reset: i64 = headers.get("x-ratelimit-reset")?.to_str().ok()?.parse().ok()?;
    let seconds = reset.saturating_sub(jiff::Timestamp::now().as_second());
    Some(Duration::from_secs(seconds.max(1).unsigned_abs()))
}

fn message_in(body: &str) -> String {
    fn texts(value: &Value) -> Vec<String> {
        match value {
            Value::String(text) => vec![text.clone()],
            Value::Array(values) => values.iter().flat_map(texts).collect(),
            Value::Object(fields) => fields.values().flat_map(texts).collect(),
            _ => Vec::new(),
        }
    }
    let document: Value = serde_json::from_str(body).unwrap_or_default();
    let keys = ["errorMessages", "errorMessage", "message", "error", "errors", "errorFields"];
    let said: Vec<String> = keys.iter().flat_map(|key| texts(&document[key])).collect();
    let said = if said.is_empty() { body.to_owned() } else { said.join("; ") };
    said.replace(char::is_control, " ")
}

/// The entries of a JSON list, or none.
pub fn entries(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A JSON text, or an empty one.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
