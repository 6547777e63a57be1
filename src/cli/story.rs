//! `story init`, `story run` and `story draft`.

use std::path::PathBuf;

use serde_json::json;

use super::output::{Exit, Output, Reply};
use super::report::{exit_for, vet_publishing, write_files};
use super::signals::interrupt_on_signals;
use super::story_args::{StoryArgs, StoryCommand, StoryRunArgs};
use crate::report::json::without_nulls;
use crate::report::{Suite, counted};
use crate::store::{Store, shown};
use crate::story::draft::Drafted;
use crate::story::project::USUAL_FOLDER;
use crate::story::{self, Options, on_a_thread};

pub fn run(
    StoryArgs { project_dir, command }: StoryArgs,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    match command {
        StoryCommand::Init => init(project_dir),
        StoryCommand::Run(arguments) => {
            on_a_thread(async || run_all(&arguments, project_dir, store, output).await)
        }
        StoryCommand::Draft { start, what, exploring } => {
            let is_an_address = start.contains(':') && !std::path::Path::new(&start).exists();
            let (base_url, app) =
                if is_an_address { (Some(start), None) } else { (None, Some(start)) };
            let options = Options { project_dir, base_url, app, ..exploring.options()? };
            on_a_thread(async || draft(&what, &options, store, output).await)
        }
    }
}

fn init(project_dir: Option<PathBuf>) -> anyhow::Result<Reply> {
    let option = project_dir
        .as_ref()
        .map(|folder| format!(" --project-dir {}", folder.display()))
        .unwrap_or_default();
    let folder = project_dir.unwrap_or_else(|| USUAL_FOLDER.into());
    let files: Vec<String> =
        story::init::scaffold(&folder)?.iter().map(|file| shown(file)).collect();
    let written: String = files.iter().map(|file| format!("Wrote {file}\n")).collect();
    let text = format!(
        "{}Put a model's key, such as ANTHROPIC_API_KEY=…, in {}.\nThen, with the app running: qa-agent story run{option}",
        if files.is_empty() {
            format!("{} has its stories already.\n", folder.display())
        } else {
            written
        },
        folder.join(".env.local").display()
    );
    Ok(Reply::new(Exit::Success, text, json!({ "projectDir": shown(&folder), "files": files })))
}

async fn run_all(
    arguments: &StoryRunArgs,
    project_dir: Option<PathBuf>,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    vet_publishing(&arguments.files)?;
    let options = Options { project_dir, ..arguments.options()? };
    let (summary, suite) =
        story::run_all(&options, store, &interrupt_on_signals(), &|text| output.say(text)).await?;
    let published = write_files(&suite, &arguments.files, output)?;
    let page = match &suite.runs[..] {
        [] => None,
        [only] if suite.gaps.is_empty() => Some(only.report_path()),
        _ => Some(suite.publish(store)?),
    };
    let exit = match summary.outcome {
        _ if summary.interrupted => Exit::Interrupted,
        _ if summary.regressed => Exit::Failure,
        outcome => outcome.into(),
    };
    let (mut lines, mut document) = (summary.in_words(), json!(summary));
    lines.extend(page.iter().map(|page| format!("Report:  {}", shown(page))));
    document["resultsDirectory"] = shown(&summary.folder).into();
    document["published"] = json!(published);
    document["report"] = json!(page.as_deref().map(shown));
    document["runs"] = crate::report::json::suite(&suite)["runs"].take();
    Ok(Reply::new(exit, lines.join("\n"), without_nulls(document)))
}

async fn draft(
    what: &str,
    options: &Options,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    let interrupt = interrupt_on_signals();
    let Drafted { files, run, cost } =
        story::draft::run(what, options, store, &interrupt, &|text| output.say(text)).await?;
    let files: Vec<String> = files.iter().map(|file| shown(file)).collect();
    let mut lines: Vec<String> = files.iter().map(|file| format!("Wrote {file}")).collect();
    lines.push(format!("{} to review · {}", counted(files.len(), "draft"), cost.in_words()));
    lines.extend(
        (!files.is_empty()).then(|| "Move those that you want to keep into stories/.".into()),
    );
    let document = json!({ "outcome": run.outcome(), "reason": run.reason(), "drafts": files, "cost": cost, "report": shown(&run.report_path()) });
    let exit = if interrupt.stop.is_cancelled() {
        Exit::Interrupted
    } else {
        exit_for(&Suite::of(vec![run]))
    };
    Ok(Reply::new(exit, lines.join("\n"), without_nulls(document)))
}
