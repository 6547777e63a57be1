//! Jira, Qase, GitHub and Teams. Nothing here knows of flows or runs.

pub mod adf;
mod api;
pub mod github;
pub mod jira;
pub mod qase;
pub mod teams;
mod writes;

use std::collections::BTreeMap;

pub use api::{Upload, entries, status_of, text};
use url::Url;
pub use writes::{Write, Writes};

use crate::input_error::InputError;

/// The variables that hold the services' credentials.
pub const CREDENTIALS: [&str; 7] = [
    "JIRA_API_TOKEN",
    "QASE_API_TOKEN",
    "CROSS_REPO_TOKEN",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "QA_DISPATCH_TOKEN",
    "TEAMS_WEBHOOK_URL",
];

/// The environment, in which an empty variable is unset, as a workflow's missing secret is. No error quotes a value.
#[derive(Clone, Copy)]
pub struct Settings<'a>(pub &'a BTreeMap<String, String>);

impl<'a> Settings<'a> {
    pub fn get(self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    fn address(self, name: &str) -> Result<Option<Url>, InputError> {
        let is_safe = |url: &Url| {
            (url.scheme() == "https" || (url.scheme() == "http" && crate::http::is_local(url)))
                && url.username().is_empty()
                && url.password().is_none()
        };
        let parse = |text| {
            Url::parse(text).ok().filter(is_safe).ok_or_else(|| {
                InputError::new(format!("{name} is not an https address"))
                    .help("write it whole, and without a user; only this machine is reached by plain http")
            })
        };
        self.get(name).map(parse).transpose()
    }

    fn address_or(self, name: &str, usual: &str) -> Result<Url, InputError> {
        Ok(self.address(name)?.unwrap_or_else(|| Url::parse(usual).expect("it is valid")))
    }

    fn token(self, name: &str) -> Result<Option<&'a str>, InputError> {
        match self.get(name) {
            Some(token) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(InputError::new(format!("{name} holds a space or a sign that no token has"))
                    .help("copy the token again"))
            }
            token => Ok(token),
        }
    }
}

/// A text on one line, of at most so many UTF-16 units, which is the strictest way in which a service counts.
pub fn title_of(text: &str, limit: usize) -> String {
    let line = qa_agent_core::text::normalise(&text.replace(char::is_control, " "));
    if line.encode_utf16().count() <= limit {
        return line;
    }
    let mut room = limit - 1;
    let fits = |c: &char| room.checked_sub(c.len_utf16()).map(|left| room = left).is_some();
    line.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_one_line_and_never_too_long() {
        assert_eq!(title_of("a\nb\u{1b}c", 5), "a b c");
        assert_eq!(title_of("abcdef", 5), "abcd…");
        assert_eq!(title_of("😀😀😀", 4), "😀…");
    }
}
