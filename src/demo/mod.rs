//! The shop that `qa-agent demo` tests, and its flow.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use tokio::net::TcpListener;

use crate::regression::ChangeKind;

pub const FLOW: &str = include_str!("checkout.yaml");
/// What the second release changes: a dialog appears, a price is wrong and a screen is gone.
pub const CHANGES: [ChangeKind; 3] =
    [ChangeKind::NewStep, ChangeKind::ScreenDiff, ChangeKind::MissingScreen];

const PAGE: &str = include_str!("shop/index.html");

/// The shop, served on loopback until the program ends.
pub struct Shop {
    pub address: String,
    changed: Arc<AtomicBool>,
}

impl Shop {
    /// Port 0 takes a free one.
    pub async fn serve(port: u16) -> anyhow::Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", port)).await.with_context(|| {
            format!("cannot listen on port {port}; choose another with `--port`")
        })?;
        let shop =
            Self { address: format!("http://{}", listener.local_addr()?), changed: Arc::default() };
        let changed = Arc::clone(&shop.changed);
        let headers = |kind| [(CONTENT_TYPE, kind), (CACHE_CONTROL, "no-store")];
        let page = async move || {
            let page = if changed.load(Ordering::Relaxed) {
                PAGE.replace(r#"data-release="1""#, r#"data-release="2""#)
            } else {
                PAGE.to_owned()
            };
            (headers("text/html; charset=utf-8"), page)
        };
        let routes = Router::new()
            .route("/", get(page))
            .route(
                "/shop.css",
                get((headers("text/css; charset=utf-8"), include_str!("shop/shop.css"))),
            )
            .route(
                "/shop.js",
                get((headers("text/javascript; charset=utf-8"), include_str!("shop/shop.js"))),
            );
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(shop)
    }

    /// Serves the second release from now on.
    pub fn change(&self) {
        self.changed.store(true, Ordering::Relaxed);
    }
}
