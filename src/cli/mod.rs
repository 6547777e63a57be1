//! The command line: it parses, calls and prints.

mod apply;
mod args;
mod baseline;
mod demo;
mod diff;
mod drive;
mod explore_args;
mod host;
mod import_args;
mod inspect;
mod lifecycle;
mod output;
mod pipeline;
mod pipeline_args;
mod record;
mod report;
mod run;
mod runs;
mod signals;
mod story;
mod story_args;
mod team;
mod translate;

use std::ffi::OsString;
use std::process::ExitCode;

use args::{Cli, Command, HostCommand};
use clap::{CommandFactory, Parser};
use output::{Exit, Output, Reply};
use serde_json::json;

use crate::store::Store;

/// Runs `qa-agent` with these arguments, the first of which is the program's name.
pub fn run_command_line(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let mut arguments = with_implied_run(arguments.into_iter().collect());
    if let [_, only] = &mut arguments[..]
        && only == "-v"
    {
        *only = "version".into();
    }
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => {
            return Output { json: arguments.iter().any(|argument| argument == "--json") }
                .usage(&error)
                .into();
        }
    };
    let output = Output { json: cli.json };
    let reply = dispatch(cli, output);
    output.finish(reply).into()
}

/// Reads `qa-agent --flow FILE …` as `qa-agent run --flow FILE …`.
fn with_implied_run(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let names_flow = arguments
        .iter()
        .filter_map(|argument| argument.to_str())
        .any(|argument| argument == "--flow" || argument.starts_with("--flow="));
    let has_command = || {
        Cli::command()
            .ignore_errors(true)
            .try_get_matches_from(&arguments)
            .is_ok_and(|matches| matches.subcommand().is_some())
    };
    if names_flow && !has_command() {
        arguments.insert(1, "run".into());
    }
    arguments
}

/// Only commands that reach a device start the runtime, which takes as long as some others do in all.
fn on_runtime(command: impl Future<Output = anyhow::Result<Reply>>) -> anyhow::Result<Reply> {
    tokio::runtime::Runtime::new()?.block_on(command)
}

fn dispatch(cli: Cli, output: Output) -> anyhow::Result<Reply> {
    // `init` makes a project here, even inside another.
    let is_init = matches!(&cli.command, Command::Lifecycle(command) if command.is_init());
    let store = Store::find(cli.project.as_deref().or(is_init.then_some(".".as_ref())))?;
    match cli.command {
        Command::Lifecycle(command) => lifecycle::run(*command, &store),
        Command::Run { recording: Some(command), .. } => lifecycle::record(*command, &store),
        Command::Host(HostCommand::Claims(command)) => lifecycle::claim(command, &store),
        Command::Version => {
            let version = env!("CARGO_PKG_VERSION");
            Ok(Reply::new(Exit::Success, version.into(), json!({ "version": version })))
        }
        Command::Run { paths, all, flow, options, reading, .. } => {
            let paths = if all { run::whole_project(&store) } else { [paths, flow].concat() };
            on_runtime(run::flows(&paths, options, &reading, &store, output))
        }
        Command::Team(command) => team::run(*command, &store, output),
        Command::Story(arguments) => story::run(arguments, &store, output),
        Command::Pipeline(command) => pipeline::run(*command, &store, output),
        Command::Replay { plan, options } => on_runtime(run::plan(&plan, &options, &store, output)),
        Command::Record(arguments) => on_runtime(record::run(arguments, &store, output)),
        Command::Drive(arguments) => drive::run(arguments, &store),
        Command::Mcp => {
            let runtime = tokio::runtime::Runtime::new()?;
            let served = runtime.block_on(async {
                crate::mcp::serve(store, signals::interrupt_on_signals().stop).await
            });
            // After a signal, a thread is still reading stdin.
            runtime.shutdown_background();
            served.map(|()| Reply::new(Exit::Success, String::new(), json!({})))
        }
        Command::Check { paths, reading } => run::check(&paths, &reading, &store),
        Command::Convert(arguments) => translate::convert(&arguments),
        Command::Export(arguments) => translate::export(&arguments, &store),
        Command::Apply { run } => apply::run(&run, &store),
        Command::Baseline(command) => baseline::run(command, &store),
        Command::Report(command) => report::run(command, &store, output),
        Command::Runs(command) => runs::run(command, &store),
        Command::Diff { a, b, out } => diff::run(&a, &b, out.as_deref()),
        Command::Inspect(arguments) => on_runtime(inspect::run(&arguments, &store)),
        Command::Host(HostCommand::Doctor { app, device }) => {
            on_runtime(host::doctor(&device, app, &store))
        }
        Command::Host(HostCommand::Install(helper)) => on_runtime(host::install(helper)),
        Command::Devices => on_runtime(async { Ok(host::devices().await) }),
        Command::Profiles => host::profiles(&store),
        Command::Demo(arguments) => on_runtime(demo::run(&arguments, &store, output)),
        Command::Schema => {
            let schema = crate::flow::schema::schema();
            Ok(Reply::new(Exit::Success, format!("{schema:#}"), schema))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "qa-agent", &mut script);
            let script = String::from_utf8(script)?;
            Ok(Reply::new(Exit::Success, script.clone(), json!({ "script": script })))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_well_formed() {
        Cli::command().debug_assert();
    }
}
