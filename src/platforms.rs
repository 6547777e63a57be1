//! The one module that names the concrete drivers.

use qa_agent_core::{Platform, Provider};
use qa_agent_web::{WebProfile, WebProvider};
use serde::Serialize;
use url::Url;

pub type WebSettings = WebProfile;

/// What a profile pins, by platform.
#[derive(Clone, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Settings {
    Web(WebSettings),
}

/// How to reach a device, as the command line says.
#[derive(Clone, Default)]
pub struct Connection {
    pub device: Option<String>,
    pub webdriver_url: Option<Url>,
    pub headed: bool,
}

/// The profile that a platform's flows run with by default; `None` if there is no driver for it.
pub fn default_profile(platform: Platform) -> Option<&'static str> {
    (platform == Platform::Web).then_some("chromium")
}

pub fn no_driver(platform: Platform) -> String {
    format!("this version of qa-agent has no {platform} driver")
}

impl Settings {
    pub fn platform(&self) -> Platform {
        match self {
            Self::Web(_) => Platform::Web,
        }
    }

    pub fn summary(&self) -> String {
        match self {
            Self::Web(web) => format!(
                "{}×{} at {}×, {}, {}",
                web.viewport.width, web.viewport.height, web.scale, web.locale, web.time_zone
            ),
        }
    }

    pub fn provider(&self, connection: &Connection) -> Box<dyn Provider> {
        match self {
            Self::Web(profile) => {
                let mut provider = WebProvider::new(profile.clone());
                provider.device.clone_from(&connection.device);
                provider.webdriver_url.clone_from(&connection.webdriver_url);
                provider.headed = connection.headed;
                Box::new(provider)
            }
        }
    }
}

/// A provider for each platform that has a driver, for listing devices.
pub fn all_providers() -> Vec<Box<dyn Provider>> {
    vec![Settings::Web(WebProfile::default()).provider(&Connection::default())]
}
