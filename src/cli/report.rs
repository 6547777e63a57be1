//! `report show` and `report merge`, and how every command that has results ends.

use std::fs::File;
use std::io::Write;

use serde_json::json;

use super::args::{ReportCommand, ReportFiles};
use super::baseline::read_run;
use super::output::{Exit, Output, Reply, warn};
use crate::engine::Given;
use crate::engine::journal::Outcome;
use crate::input_error::InputError;
use crate::publish::{Notice, Published, Publisher};
use crate::report::{
    self, RESULT_FILE, RunResult, Suite, counted, html, junit, markdown, terminal,
};
use crate::services::{Settings, Writes};
use crate::store::{Store, shown, write_whole};
use crate::story::on_a_thread;
use crate::suite::durations::Durations;
use crate::suite::merge::merge;

pub fn run(command: ReportCommand, store: &Store, output: Output) -> anyhow::Result<Reply> {
    match command {
        ReportCommand::Show { run, files } => {
            vet_publishing(&files)?;
            let result = RunResult::of_stored(read_run(&run, store)?)?;
            if !result.report_path().exists() || result.journal.attachment(RESULT_FILE).is_none() {
                html::write(&result)?;
            }
            let text = vec![terminal::run(&result)];
            conclude(Suite::of(vec![result]), text, &files, store, output)
        }
        ReportCommand::Messages => {
            let text = report::language::built_in("ko").unwrap_or_default().trim_end();
            Ok(Reply::new(Exit::Success, text.into(), json!({ "messages": text })))
        }
        ReportCommand::Merge { paths, files } => {
            vet_publishing(&files)?;
            let _live = store.go_live();
            let (suite, left_out) = merge(&paths, store)?;
            if left_out > 0 {
                warn(&format!(
                    "left out, as older than the shards beside them: {}",
                    counted(left_out, "run")
                ));
            }
            let text = terminal::troubles(&suite);
            conclude(suite, text, &files, store, output)
        }
    }
}

pub fn exit_for(suite: &Suite) -> Exit {
    match suite.outcome() {
        _ if suite.regressed() => Exit::Failure,
        Outcome::Pass | Outcome::Adapted => Exit::Success,
        Outcome::Fail => Exit::Failure,
        Outcome::Blocked => Exit::Blocked,
    }
}

/// Writes what was asked for, and replies with `lines` and the summary.
pub fn conclude(
    mut suite: Suite,
    mut lines: Vec<String>,
    files: &ReportFiles,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    let page = match &suite.runs[..] {
        [only] if suite.folder.is_none() && suite.gaps.is_empty() => Some(only.report_path()),
        _ => {
            // The runs' verdicts are still worth printing.
            let page =
                suite.publish(store).map_err(|error| suite.gaps.push(format!("{error:#}"))).ok();
            lines.push(terminal::summary(&suite));
            lines.extend(page.iter().map(|page| format!("Report: {}", shown(page))));
            page
        }
    };
    if let Err(error) = Durations::learn(&suite, store) {
        warn(&format!("the durations were not updated: {error:#}"));
    }
    let published = write_files(&suite, files, output)?;
    let mut document = if output.json { report::json::suite(&suite) } else { json!({}) };
    if let Some(published) = published {
        document["published"] = json!(published);
    }
    if let Some(page) = page {
        document["report"] = shown(&page).into();
    }
    Ok(Reply::new(exit_for(&suite), lines.join("\n"), document))
}

fn publisher(files: &ReportFiles, settings: Settings<'_>) -> Result<Publisher, InputError> {
    Publisher::new(settings, files.pr_comment.as_deref(), files.teams, &Writes::default())
}

/// Refuses a comment or a notice that lacks its settings, before anything runs.
pub fn vet_publishing(files: &ReportFiles) -> Result<(), InputError> {
    publisher(files, Settings(&Given::from_environment().environment)).map(drop)
}

fn publish(suite: &Suite, files: &ReportFiles) -> anyhow::Result<Published> {
    let environment = Given::from_environment().environment;
    let notice = Notice::of(suite, files.comment_name.as_deref(), Settings(&environment));
    let published =
        on_a_thread(async || Ok(publisher(files, Settings(&environment))?.publish(notice).await))?;
    published.errors.iter().for_each(|error| warn(error));
    Ok(published)
}

/// Also publishes, where that was asked for.
pub fn write_files(
    suite: &Suite,
    files: &ReportFiles,
    output: Output,
) -> anyhow::Result<Option<Published>> {
    if let Some(path) = &files.junit {
        write_whole(path, junit::document(suite)?.as_bytes())?;
    }
    if let Some(path) = &files.markdown {
        write_whole(path, markdown::document(suite).as_bytes())?;
    }
    add_to_job_summary(&markdown::document(suite), output);
    (files.pr_comment.is_some() || files.teams).then(|| publish(suite, files)).transpose()
}

/// GitHub Actions names a file whose Markdown it shows with the job. Other steps write to it too.
pub fn add_to_job_summary(markdown: &str, output: Output) {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return;
    };
    let file = File::options().create(true).append(true).open(&path);
    if let Err(error) = file.and_then(|mut file| writeln!(file, "{markdown}")) {
        output
            .say(&format!("note: the job's summary {} cannot be written: {error}", path.display()));
    }
}
