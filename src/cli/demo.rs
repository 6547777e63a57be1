//! `demo`: run, store a baseline, replay, and find what a new release broke.

use console::Style;

use super::args::DemoArgs;
use super::output::{Exit, Output, Reply};
use super::report::exit_for;
use super::run::{Session, load, load_plan};
use super::signals::interrupt_on_signals;
use crate::demo::{CHANGES, FLOW, Shop};
use crate::engine::journal::Outcome;
use crate::engine::{Given, Options};
use crate::regression::Verdict;
use crate::report::Suite;
use crate::report::{self, RunResult};
use crate::store::{Store, shown, write_whole};
use crate::suite::workers::Pace;
use crate::suite::{BaselineUse, Targets};

pub async fn run(arguments: &DemoArgs, store: &Store, output: Output) -> anyhow::Result<Reply> {
    let interrupt = interrupt_on_signals();
    let shop = Shop::serve(if arguments.serve { arguments.port } else { 0 }).await?;
    if arguments.serve {
        if arguments.changed {
            shop.change();
        }
        output.say(&format!("The shop is at {} until Ctrl-C.", shop.address));
        interrupt.stop.cancelled().await;
        return Ok(Reply::new(
            Exit::Success,
            String::new(),
            serde_json::json!({ "url": shop.address }),
        ));
    }

    let device = &arguments.device;
    let session = Session {
        store,
        output,
        given: Given {
            vars: [("BASE_URL".to_owned(), shop.address.clone())].into(),
            ..Given::default()
        },
        targets: Targets {
            profiles: device.profile.iter().cloned().collect(),
            platform: device.connection.platform,
        },
        connection: device.connection.connection()?,
        options: Options::default(),
        pace: Pace::default(),
        shard: None,
        saves_sign_in: None,
        interrupt,
    };
    let flow_file = store.create("demo")?.join("checkout.yaml");
    write_whole(&flow_file, FLOW.as_bytes())?;
    let flow_file = shown(&flow_file);
    let suite = Suite::of(tour(&session, &shop, &flow_file).await?);
    let exit =
        if session.interrupt.stop.is_cancelled() { Exit::Interrupted } else { exit_for(&suite) };

    let found = suite.runs.get(2).filter(|result| {
        CHANGES.iter().all(|&kind| result.changes().iter().any(|change| change.kind == kind))
    });
    let (exit, text) = match (found, exit) {
        (Some(result), _) => {
            let report = shown(&result.report_path());
            (
                Exit::Success,
                format!(
                    "All three changes were found. See them side by side in\n  {report}\nThe flow is {flow_file}."
                ),
            )
        }
        (None, Exit::Success | Exit::Failure) => (
            Exit::Failure,
            "The demo did not go as it should; `qa-agent host doctor --platform web` may say why."
                .into(),
        ),
        (None, exit) => (exit, String::new()),
    };
    Ok(Reply::new(exit, text, report::json::suite(&suite)))
}

/// The three runs, as far as each goes as it should.
async fn tour(
    session: &Session<'_>,
    shop: &Shop,
    flow_file: &str,
) -> anyhow::Result<Vec<RunResult>> {
    let announce = |title: &str, command: &str| {
        session.output.say(&format!(
            "{}\n{}\n",
            Style::new().bold().apply_to(title),
            Style::new().cyan().apply_to(format!("$ qa-agent {command}"))
        ));
    };
    let flow = || load(&[flow_file.into()], &Default::default(), session.store);

    announce(
        "1. Run the shop's checkout and store it as the baseline",
        &format!("run {flow_file} --update-baseline"),
    );
    let mut results = session.run(flow()?, BaselineUse::Update { samples: 1 }).await?.runs;
    let Some(plan) = results.last().and_then(|result| result.plan.clone()) else {
        return Ok(results);
    };

    announce(
        "2. Replay the run's plan: nothing has changed",
        &format!("replay {} --check-regression", shown(&plan)),
    );
    results.extend(
        session.run(vec![load_plan(&plan, session.store)?.0], BaselineUse::Check).await?.runs,
    );
    if !results.last().is_some_and(|result| {
        result.outcome() == Outcome::Pass && result.verdict() == Some(Verdict::Clean)
    }) {
        return Ok(results);
    }

    shop.change();
    announce(
        "3. Check a new release, which adds a dialog, misprints a price and drops a screen",
        &format!("run {flow_file} --check-regression"),
    );
    results.extend(session.run(flow()?, BaselineUse::Check).await?.runs);
    Ok(results)
}
