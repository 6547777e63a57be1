//! `sign-in save`, `list` and `remove`.

use std::path::PathBuf;

use serde_json::json;

use super::args::SignInCommand;
use super::done;
use crate::cli::args::ReportFiles;
use crate::cli::explore_args::OpeningArgs;
use crate::cli::on_runtime;
use crate::cli::output::{Exit, Output, Reply};
use crate::cli::report::conclude;
use crate::cli::run::{self, Session};
use crate::cli::signals::interrupt_on_signals;
use crate::engine::sign_in::{self, SignIn};
use crate::engine::{DEFAULT_TIMEOUT, Options};
use crate::explore::sign_in::by_hand;
use crate::input_error::InputError;
use crate::report::terminal::{plain, table};
use crate::store::Store;
use crate::suite::{BaselineUse, Targets};

pub fn run(command: SignInCommand, store: &Store, output: Output) -> anyhow::Result<Reply> {
    match command {
        SignInCommand::Save { name, flow: Some(flow), site, opening, .. } => {
            on_runtime(by_flow(&name, flow, site, &opening, store, output))
        }
        SignInCommand::Save { name, url, opening, .. } => {
            on_runtime(by_person(&name, url, &opening, store, output))
        }
        SignInCommand::List => {
            let (mut rows, mut listed) =
                (vec![["NAME", "PLATFORM", "FOR", "SAVED"].map(String::from)], Vec::new());
            for sign_in::Saved { name, platform, place, saved_at, .. } in sign_in::all(store)? {
                listed.push(json!({ "name": name, "platform": platform, "for": place, "savedAt": saved_at }));
                rows.push([
                    name,
                    platform.to_string(),
                    place,
                    saved_at.strftime("%Y-%m-%d %H:%M UTC").to_string(),
                ]);
            }
            let text = if listed.is_empty() {
                "No sign-ins yet. Save one with `qa-agent sign-in save`.".into()
            } else {
                table(&rows)
            };
            done(text, json!({ "signIns": listed }))
        }
        SignInCommand::Remove { name } => match SignIn::named(&name, store)?.remove()? {
            0 => Err(InputError::new(format!("there is no sign-in `{name}`"))
                .help("`qa-agent sign-in list` shows them")
                .into()),
            _ => done(plain(&format!("Removed {name}")), json!({ "removed": name })),
        },
    }
}

fn saved(name: &str) -> String {
    plain(&format!("Saved outside the project. A flow with `signIn: {name}` starts from it."))
}

async fn by_flow(
    name: &str,
    flow: PathBuf,
    site: Option<String>,
    opening: &OpeningArgs,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    let mut flows =
        run::on_site(run::load(&[flow], &Default::default(), store)?, site.as_ref(), store)?;
    let [only] = &mut flows[..] else {
        return Err(InputError::new("`--flow` names several flows")
            .help("name the one that signs in")
            .into());
    };
    only.flow.context.sign_in = opening.sign_in.clone().or(only.flow.context.sign_in.take());
    let OpeningArgs { variables, device, timeout, .. } = opening;
    let session = Session {
        store,
        output,
        given: variables.given()?,
        targets: Targets {
            profiles: Vec::from_iter(device.profile.clone()),
            platform: device.connection.platform,
        },
        connection: device.connection.connection()?,
        options: Options {
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
            timeout_is_given: timeout.is_some(),
            ..Options::default()
        },
        pace: Default::default(),
        shard: None,
        saves_sign_in: Some(SignIn::named(name, store)?),
        interrupt: interrupt_on_signals(),
    };
    let _live = store.go_live();
    let suite = session.run(flows, BaselineUse::Ignore).await?;
    let said =
        if suite.outcome().is_complete() { saved(name) } else { "Nothing was saved.".into() };
    let mut reply = conclude(suite, vec![said], &ReportFiles::default(), store, output)?;
    if session.interrupt.stop.is_cancelled() {
        reply.exit = Exit::Interrupted;
    }
    Ok(reply)
}

async fn by_person(
    name: &str,
    url: Option<String>,
    opening: &OpeningArgs,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    let (mut opening, interrupt) = (opening.opening(url)?, interrupt_on_signals());
    opening.connection.headed |= opening.url.is_some();
    let person = async || {
        output.say("Sign in, then press Enter here. Ctrl-C saves nothing.");
        let (sender, answer) = tokio::sync::oneshot::channel();
        // A thread of its own, since nothing can end a read of stdin.
        std::thread::spawn(move || {
            sender
                .send(std::io::stdin().read_line(&mut String::new()).is_ok_and(|length| length > 0))
        });
        answer.await.unwrap_or_default()
    };
    match by_hand(&opening, SignIn::named(name, store)?, store, &interrupt, person).await? {
        true => done(saved(name), json!({ "saved": name })),
        false if interrupt.stop.is_cancelled() => {
            Ok(Reply::new(Exit::Interrupted, "Nothing was saved.".into(), json!({})))
        }
        false => {
            anyhow::bail!("nobody pressed Enter, so nothing was saved; in a script, use `--flow`")
        }
    }
}
