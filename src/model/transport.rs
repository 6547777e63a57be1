//! One request to a provider, tried again as Anthropic's and OpenAI's own clients do.

use std::time::Duration;

use qa_agent_core::text::{abridge, normalise};
use reqwest::RequestBuilder;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::http::{Broken, asked_pause, exchange};

/// A local model on a laptop's processor is slow.
pub const PATIENCE: Duration = Duration::from_mins(10);
const MOST_TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_mins(2);

pub struct Refusal {
    pub status: Option<u16>,
    pub message: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let message = &self.message;
        match self.status {
            None => write!(f, "{message}"),
            Some(status @ (401 | 403)) => write!(f, "HTTP {status}: {message}; check the API key"),
            Some(404) => write!(f, "HTTP 404: {message}; check the model's name and the base URL"),
            Some(status) => write!(f, "HTTP {status}: {message}"),
        }
    }
}

/// `is_curable` knows the refusals that the caller answers with another request.
pub async fn post(
    request: impl Fn() -> RequestBuilder,
    is_curable: impl Fn(&Refusal) -> bool,
) -> Result<Value, Refusal> {
    let mut tries = 0;
    loop {
        let usual = (FIRST_PAUSE * 2u32.pow(tries)).mul_f64(1.0 - fastrand::f64() / 4.0);
        tries += 1;
        let (mut refusal, pause) = match exchange(request()).await {
            Ok((200..=299, _, body)) => {
                return serde_json::from_slice(&body).map_err(|_| Refusal {
                    status: None,
                    message: "its reply is not JSON; check the base URL".into(),
                });
            }
            Ok((status, headers, body)) => {
                let body = String::from_utf8_lossy(&body);
                let refusal = Refusal { status: Some(status), message: message_in(&body) };
                let may_pass = may_pass(status, &headers, &body) && !is_curable(&refusal);
                (refusal, may_pass.then(|| asked_pause(&headers).unwrap_or(usual)))
            }
            Err(Broken { message, timed_out, is_too_large, .. }) => {
                (Refusal { status: None, message }, (!timed_out && !is_too_large).then_some(usual))
            }
        };
        match pause {
            Some(pause) if pause > LONGEST_PAUSE => {
                refusal.message += &format!(" (it asks for a pause of {}s)", pause.as_secs());
                return Err(refusal);
            }
            Some(pause) if tries < MOST_TRIES => tokio::time::sleep(pause).await,
            _ => return Err(refusal),
        }
    }
}

fn message_in(body: &str) -> String {
    let document: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&document["error"]["message"], &document["error"], &document["message"]];
    abridge(&normalise(places.into_iter().find_map(Value::as_str).unwrap_or(body)), 400)
}

fn may_pass(status: u16, headers: &HeaderMap, body: &str) -> bool {
    match headers.get("x-should-retry") {
        Some(said) => said == "true",
        // An empty account answers 429 too.
        None => matches!(status, 408 | 409 | 429 | 500..) && !body.contains("insufficient_quota"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        let header = |&(name, value): &(&'static str, &str)| {
            (reqwest::header::HeaderName::from_static(name), value.parse().expect(value))
        };
        pairs.iter().map(header).collect()
    }

    #[test]
    fn a_pause_is_read_in_each_of_its_forms() {
        let pause = |pairs| asked_pause(&headers(pairs)).map(|pause| pause.as_millis());
        assert_eq!(pause(&[("retry-after", "2")]), Some(2000));
        assert_eq!(pause(&[("retry-after", "2"), ("retry-after-ms", "250")]), Some(250));
        assert!(pause(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]) > Some(1 << 30));
        assert_eq!(pause(&[("retry-after", "-1")]), None);
        assert_eq!(pause(&[("retry-after", "soon")]), None);
    }

    #[test]
    fn only_what_may_pass_is_tried_again() {
        let none = HeaderMap::new();
        assert!([408, 409, 429, 500, 529].iter().all(|&status| may_pass(status, &none, "")));
        assert!([301, 400, 401, 404, 413].iter().all(|&status| !may_pass(status, &none, "")));
        assert!(!may_pass(429, &none, r#"{"error":{"code":"insufficient_quota"}}"#));
        assert!(!may_pass(500, &headers(&[("x-should-retry", "false")]), ""));
    }
}
