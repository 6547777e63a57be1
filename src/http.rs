//! What our own HTTP clients and loopback servers share.

use std::time::Duration;

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};

const LARGEST_ANSWER: usize = 8 << 20;

pub fn client() -> reqwest::ClientBuilder {
    #[allow(deprecated, reason = "ring builds in seconds and needs no CMake, unlike aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
}

/// One that follows no redirect, and asks no proxy for what is on this machine.
pub fn plain_client(address: &url::Url, patience: Duration) -> reqwest::Result<reqwest::Client> {
    let client = client().timeout(patience).redirect(reqwest::redirect::Policy::none());
    if is_local(address) { client.no_proxy() } else { client }.build()
}

/// Why a request has no whole answer. It does not name the address, which may hold a key.
#[derive(Default)]
pub struct Broken {
    pub message: String,
    /// The server may have got it.
    pub was_sent: bool,
    pub timed_out: bool,
    pub is_too_large: bool,
}

impl From<reqwest::Error> for Broken {
    fn from(error: reqwest::Error) -> Self {
        let (was_sent, timed_out) = (!error.is_connect(), error.is_timeout());
        let message = anyhow::Error::from(error.without_url()).root_cause().to_string();
        Self { message, was_sent, timed_out, is_too_large: false }
    }
}

/// The answer's status, headers and body.
pub async fn exchange(
    request: reqwest::RequestBuilder,
) -> Result<(u16, HeaderMap, Vec<u8>), Broken> {
    let (mut response, mut body) = (request.send().await?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        if body.len() > LARGEST_ANSWER {
            let message = "its reply is over 8 MB".into();
            return Err(Broken {
                message,
                was_sent: true,
                is_too_large: true,
                ..Broken::default()
            });
        }
    }
    Ok((response.status().as_u16(), response.headers().clone(), body))
}

/// What `Retry-After` says.
pub fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds =
        |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
    let until = |date: &str| {
        let moment = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?;
        moment.duration_since(jiff::Timestamp::now()).try_into().ok()
    };
    let in_millis = header("retry-after-ms").and_then(|text| seconds(text, 0.001));
    in_millis.or_else(|| {
        header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text)))
    })
}

pub fn is_local(address: &url::Url) -> bool {
    matches!(address.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"))
}

/// Other users of the machine, and other pages in the browser, can reach a loopback port.
pub fn new_token() -> anyhow::Result<String> {
    let mut token = [0; 16];
    getrandom::fill(&mut token).map_err(|error| anyhow::anyhow!("no random numbers: {error}"))?;
    Ok(hex::encode(token))
}

/// Whether a request names this server, as one by a rebound DNS name does not, and comes from no other site.
pub fn is_from_own_page(headers: &HeaderMap, port: u16) -> bool {
    let names = ["127.0.0.1", "localhost"];
    // A browser leaves the usual port out.
    let hosts = names.map(|name| if port == 80 { name.into() } else { format!("{name}:{port}") });
    let Some(host) = hosts.iter().find(|&own| headers.get(HOST).is_some_and(|asked| asked == own))
    else {
        return false;
    };
    headers.get_all(ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
}
