//! `pipeline`: all its stages, each by itself, and its helpers.

use std::collections::BTreeMap;

use schemars::schema_for;
use serde_json::{Value, json};

use super::args::ReportFiles;
use super::output::{Exit, Output, Reply};
use super::pipeline_args::{CommonArgs, PipelineCommand, StageArgs, TicketArgs};
use super::report::add_to_job_summary;
use super::signals::interrupt_on_signals;
use crate::engine::journal::Journal;
use crate::explore::BASE_URL;
use crate::input_error::{InputError, InputErrors};
use crate::pipeline::documents::{
    Automated, Designed, Document, Executed, Healed, Planned, Subject,
};
use crate::pipeline::state::{SUMMARY, read_input};
use crate::pipeline::summary::{Progress, Summary, outcome_of, with_manual};
use crate::pipeline::ticket::{Source, key_in, markdown};
use crate::pipeline::words::InWords;
use crate::pipeline::workflows::Workflow;
use crate::pipeline::{self, Branch, Interrupted, Pipeline, Services, key};
use crate::publish::Publisher;
use crate::report::{RunResult, Suite, counted, junit};
use crate::services::{Settings, Write, Writes, teams};
use crate::store::{Store, shown, versioned, write_whole};
use crate::story::project::Project;
use crate::story::{Outcome, Shared, on_a_thread};

pub fn run(command: PipelineCommand, store: &Store, output: Output) -> anyhow::Result<Reply> {
    let call = |common| Call { common, store, output };
    match &command {
        PipelineCommand::Key { title, branch, body, projects } => {
            let projects =
                projects.clone().or(std::env::var("JIRA_PROJECTS").ok()).unwrap_or_default();
            let projects: Vec<String> = projects
                .split([',', ' '])
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect();
            let found = [title, branch, body]
                .into_iter()
                .flatten()
                .find_map(|text| key::find(&text.to_string_lossy(), &projects));
            let exit = if found.is_some() { Exit::Success } else { Exit::Failure };
            Ok(Reply::new(exit, found.clone().unwrap_or_default(), json!({ "jira_key": found })))
        }
        PipelineCommand::Schema { stage } => Ok(schema(stage)),
        PipelineCommand::Workflow { template, force } => workflow(*template, *force, store),
        PipelineCommand::Run { ticket, files } => call(&ticket.common)
            .with(Named::Ticket(&ticket.ticket), async |pipeline, source| {
                whole(pipeline, source, ticket, files, store, output).await
            }),
        PipelineCommand::Plan(TicketArgs { ticket, common }) => {
            call(common).with(Named::Ticket(ticket), async |pipeline, source| {
                let ticket = pipeline.read(&source.expect("a ticket has one")).await?;
                let planned = pipeline.until_interrupted(pipeline.plan(&ticket)).await?;
                Ok(reply(pipeline, &planned, planned.stop(None), Outcome::Pass))
            })
        }
        PipelineCommand::Design(stage) => {
            call(&stage.common).after(stage, async |pipeline, planned: Planned| {
                refuse_past_a_gate(planned.stop(stage.common.threshold))?;
                let designed = pipeline.until_interrupted(pipeline.design(&planned)).await?;
                Ok(reply(pipeline, &designed, designed.stop(), Outcome::Pass))
            })
        }
        PipelineCommand::Automate(stage) => {
            call(&stage.common).after(stage, async |pipeline, designed: Designed| {
                refuse_past_a_gate(designed.stop())?;
                get_ready(pipeline, designed.project_code.as_ref())?;
                let automated = on_branch(pipeline, pipeline.folder(), async |branch| {
                    pipeline.automate(&designed, branch).await
                })
                .await?;
                let worst = automated.scripts.iter().map(|script| script.outcome).max();
                Ok(reply(pipeline, &automated, None, worst.unwrap_or(Outcome::Blocked)))
            })
        }
        PipelineCommand::Execute(stage) => {
            call(&stage.common).after(stage, async |pipeline, automated: Automated| {
                get_ready(pipeline, automated.whereabouts.project_code.as_ref())?;
                let folder = automated.whereabouts.folder.clone();
                let executed = on_branch(pipeline, folder, async |branch| {
                    pipeline.execute(&automated, branch).await
                })
                .await?;
                Ok(verdict(pipeline, &executed, &executed.results, &executed, &stage.common))
            })
        }
        PipelineCommand::Heal(stage) => {
            call(&stage.common).after(stage, async |pipeline, executed: Executed| {
                if !executed.failures.is_empty() {
                    get_ready(pipeline, executed.whereabouts.project_code.as_ref())?;
                }
                let (pipeline, folder) = (&*pipeline, executed.whereabouts.folder.clone());
                let healed = on_branch(pipeline, folder, async |branch| {
                    pipeline.heal(&executed, branch).await
                })
                .await?;
                Ok(verdict(pipeline, &healed, &healed.results, &executed, &stage.common))
            })
        }
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    common: &'a CommonArgs,
    store: &'a Store,
    output: Output,
}

#[derive(Clone, Copy)]
enum Named<'a> {
    /// One that will be read.
    Ticket(&'a str),
    Key(&'a str),
}

impl Call<'_> {
    fn with(
        self,
        named: Named<'_>,
        work: impl AsyncFnOnce(&mut Pipeline<'_>, Option<Source>) -> anyhow::Result<Reply> + Send,
    ) -> anyhow::Result<Reply> {
        let Self { common, store, output } = self;
        let ended = on_a_thread(async || {
            let project = Project::open(common.project_dir.as_deref(), &BTreeMap::new())?;
            let (settings, mut of_stories) =
                (Settings(&project.environment.all), common.exploring.options()?);
            let usual = of_stories
                .vars
                .get(BASE_URL)
                .map(String::as_str)
                .or(settings.get("DEFAULT_BASE_URL"))
                .or(settings.get(BASE_URL));
            of_stories.base_url = common
                .base_url
                .clone()
                .or(usual.map(str::to_owned))
                .filter(|_| common.app.is_none());
            (of_stories.app, of_stories.more.no_model) = (common.app.clone(), common.no_model);
            let options = pipeline::Options {
                threshold: common.threshold,
                qase_project: common.qase_project.clone(),
                flows_folder: common.flows_dir.clone(),
                base_branch: common.base_branch.clone(),
                playwright: common.playwright,
                allows_manual: common.allow_manual,
                setup: common.setup.clone(),
                teardown: common.teardown.clone(),
                is_local: common.local,
            };
            let (interrupt, say) = (interrupt_on_signals(), |text: &str| output.say(text));
            let shared = Shared::new(&of_stories, &project, store, &interrupt, &say);
            let services = Services::connect(&options, &shared, Writes::new(common.dry_run))?;
            let (key, source) = match named {
                Named::Key(key) => (key.to_owned(), None),
                Named::Ticket(ticket) => {
                    match Source::of(ticket, services.jira.is_some(), store)? {
                        Source::Jira(key) => (key.clone(), Some(Source::Jira(key))),
                        Source::File(file) => (
                            markdown::read(&file, store)?.subject.jira_key,
                            Some(Source::File(file)),
                        ),
                    }
                }
            };
            let _live = store.go_live();
            work(&mut Pipeline::open(&key, &options, shared, services)?, source).await
        });
        match ended {
            Err(error) if error.is::<Interrupted>() => Ok(Reply::new(
                Exit::Interrupted,
                "It was interrupted.".into(),
                json!({ "status": "stopped", "reason": error.to_string() }),
            )),
            ended => ended,
        }
    }

    /// Gives `work` what the stage before gave.
    fn after<T: Document + Send>(
        self,
        stage: &StageArgs,
        work: impl AsyncFnOnce(&mut Pipeline<'_>, T) -> anyhow::Result<Reply> + Send,
    ) -> anyhow::Result<Reply> {
        let (given, named) = (
            stage.input.as_deref().map(read_input::<T>).transpose()?,
            stage.ticket.as_deref().unwrap_or_default(),
        );
        let key = match &given {
            Some(given) => given.ticket().jira_key.clone(),
            None if std::path::Path::new(named).is_file() => {
                markdown::read(named.as_ref(), self.store)?.subject.jira_key
            }
            None => key_in(named).unwrap_or_else(|| named.to_owned()),
        };
        self.with(Named::Key(&key), async |pipeline, _| {
            let before = T::AGENT.command();
            let missing = || {
                InputError::new(format!("`{before}` has not run for {key} as it is now")).help(
                    format!(
                        "run `qa-agent pipeline {before}` first, or give its JSON with `--input`"
                    ),
                )
            };
            let input = match given {
                Some(given) => given,
                None => pipeline.state.stored()?.ok_or_else(missing)?,
            };
            pipeline.recall(input.ticket()).await?;
            work(pipeline, input).await
        })
    }
}

fn refuse_past_a_gate(stop: Option<String>) -> anyhow::Result<()> {
    stop.map_or(Ok(()), |stop| Err(anyhow::anyhow!("the pipeline has stopped, since {stop}")))
}

fn get_ready(pipeline: &Pipeline<'_>, project: Option<&String>) -> Result<(), InputError> {
    pipeline.vet_device().and_then(|()| pipeline.vet_project(project))
}

async fn on_branch<'p, T>(
    pipeline: &'p Pipeline<'p>,
    folder: String,
    stage: impl AsyncFnOnce(&mut Branch<'p>) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    pipeline
        .until_interrupted(async { stage(&mut Branch::open(pipeline, folder).await?).await })
        .await
}

/// Adds what a model cost, and what a dry run has not written.
fn conclude(
    pipeline: &Pipeline<'_>,
    exit: Exit,
    mut lines: Vec<String>,
    mut document: Value,
) -> Reply {
    let cost = pipeline.cost.borrow();
    if cost.calls > 0 {
        lines.push(format!("It took {}", cost.in_words()));
        document["cost"] = json!(*cost);
    }
    if pipeline.writes.is_dry {
        let writes = pipeline.writes.withheld();
        let line = |Write { to, what, request, body }: &Write| {
            let files = body
                .as_object()
                .filter(|_| *to == "git")
                .into_iter()
                .flatten()
                .map(|(name, _)| format!("\n            {name}"));
            format!(
                "  {to:7} {what}{}{}",
                request.as_ref().map(|request| format!(" ({request})")).unwrap_or_default(),
                files.collect::<String>()
            )
        };
        lines.push(format!(
            "\nThis dry run left out {}; `--json` has their content:",
            counted(writes.len(), "write")
        ));
        lines.extend(writes.iter().map(line));
        (document["dry_run"], document["writes"]) = (true.into(), json!(writes));
    }
    Reply::new(exit, pipeline.conceal(&lines.join("\n")), document)
}

fn reply<T: Document + InWords>(
    pipeline: &Pipeline<'_>,
    document: &T,
    stop: Option<String>,
    outcome: Outcome,
) -> Reply {
    let exit = if stop.is_some() { Exit::Blocked } else { outcome.into() };
    let lines = document
        .in_words()
        .into_iter()
        .chain(stop.map(|stop| format!("Stopped: {stop}")))
        .collect();
    conclude(pipeline, exit, lines, json!(versioned::stamped(document)))
}

/// The same for a stage that ends with a verdict on the ticket.
fn verdict<T: Document + InWords>(
    pipeline: &Pipeline<'_>,
    document: &T,
    results: &[pipeline::documents::Verdict],
    executed: &Executed,
    common: &CommonArgs,
) -> Reply {
    let outcome = outcome_of(results, &executed.test_cases, common.allow_manual);
    let head = format!("\n{} is {outcome}", executed.ticket.jira_key);
    let all = with_manual(results, &executed.test_cases);
    let lines = document
        .in_words()
        .into_iter()
        .chain([head])
        .chain(all.iter().map(|result| result.in_words()))
        .collect();
    let mut document = json!(versioned::stamped(document));
    document["outcome"] = json!(outcome);
    conclude(pipeline, outcome.into(), lines, document)
}

/// Each case's last run.
fn suite_of(summary: &Summary, store: &Store) -> anyhow::Result<Suite> {
    let mut suite = Suite { gaps: summary.reason.iter().cloned().collect(), ..Suite::default() };
    for result in &summary.results {
        let run = result
            .run
            .as_ref()
            .map(|id| RunResult::of_stored(Journal::read(&store.path("runs").join(id))?))
            .transpose()?;
        let is_told =
            run.as_ref().is_some_and(|run| result.outcome <= Outcome::Adapted || !run.is_good());
        let counts = summary.outcome > Outcome::Adapted;
        suite.gaps.extend((!is_told && counts).then(|| {
            format!("{}: {}", result.title, result.reason.as_deref().unwrap_or_default())
        }));
        suite.runs.extend(run);
    }
    Ok(suite)
}

async fn whole(
    pipeline: &mut Pipeline<'_>,
    source: Option<Source>,
    TicketArgs { common, .. }: &TicketArgs,
    files: &ReportFiles,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    let settings = pipeline.settings();
    let to_teams = files.teams || (!common.local && settings.get(teams::WEBHOOK).is_some());
    let mut publisher =
        Publisher::new(settings, files.pr_comment.as_deref(), to_teams, &pipeline.writes)?;
    pipeline.state.forget(None)?;
    let mut progress = Progress::default();
    let (subject, ended) = match pipeline.read(&source.expect("a ticket has one")).await {
        Ok(ticket) => (
            ticket.subject.clone(),
            pipeline.until_interrupted(pipeline.run(&ticket, &mut progress)).await,
        ),
        Err(error) => {
            (Subject { jira_key: pipeline.state.key.clone(), ..Subject::default() }, Err(error))
        }
    };
    let was_interrupted = ended.as_ref().is_err_and(|error| error.is::<Interrupted>());
    let ended = ended.map_err(InputErrors::of);
    let fault = ended.as_ref().err().map(|error| match error {
        Ok(InputErrors(errors)) => {
            errors.iter().map(InputError::in_one_line).collect::<Vec<_>>().join("; ")
        }
        Err(other) => format!("{other:#}"),
    });
    let mut summary = Summary::of(
        subject,
        &progress,
        fault.map(|fault| pipeline.conceal(&fault)),
        common.allow_manual,
    );
    summary.app = pipeline.app();
    let (mut notice, mut document, mut lines) =
        (summary.notice(), json!(summary), summary.in_words());
    notice.name = files.comment_name.clone().unwrap_or(notice.name);
    if progress.planned.is_some() {
        pipeline.state.write(SUMMARY, format!("{document:#}\n").as_bytes())?;
    }
    if let Some(path) = &files.junit {
        write_whole(path, junit::document(&suite_of(&summary, store)?)?.as_bytes())?;
    }
    if let Some(path) = &files.markdown {
        write_whole(path, notice.markdown.as_bytes())?;
    }
    add_to_job_summary(&notice.markdown, output);
    // Also after a stop, since an earlier comment may say that all is well.
    if publisher.comment.is_none() && !was_interrupted {
        let own = pipeline.until_interrupted(pipeline.own_pull()).await;
        let own =
            own.inspect_err(|error| pipeline.warn(&format!("no comment was written: {error:#}")));
        publisher.comment = pipeline.github.take().zip(own.ok().flatten());
    }
    if !publisher.is_idle() && !was_interrupted {
        let published =
            pipeline.until_interrupted(async { Ok(publisher.publish(notice).await) }).await?;
        published.errors.iter().for_each(|error| pipeline.warn(error));
        lines.extend(published.comment.iter().map(|address| format!("Comment: {address}")));
        document["published"] =
            json!(published).as_object().filter(|_| !common.dry_run).cloned().into();
    }
    if output.json {
        output.say(&pipeline.conceal(&lines.join("\n")));
    }
    match ended {
        Err(Ok(errors)) => Err(errors.into()),
        _ => Ok(conclude(
            pipeline,
            if was_interrupted { Exit::Interrupted } else { summary.outcome.into() },
            lines,
            document,
        )),
    }
}

fn schema(stage: &str) -> Reply {
    let mut schema = match stage {
        "plan" => schema_for!(Planned),
        "design" => schema_for!(Designed),
        "automate" => schema_for!(Automated),
        "execute" => schema_for!(Executed),
        "heal" => schema_for!(Healed),
        _ => schema_for!(Summary),
    }
    .to_value();
    schema["properties"]["formatVersion"] =
        json!({ "type": "integer", "minimum": 1, "maximum": 1 });
    Reply::new(Exit::Success, format!("{schema:#}"), schema)
}

fn workflow(workflow: Workflow, force: bool, store: &Store) -> anyhow::Result<Reply> {
    let (name, text) = workflow.template();
    let top = store
        .project()
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(store.project());
    let path = top.join(".github/workflows").join(name);
    if !force && std::fs::read(&path).is_ok_and(|there| there != text.as_bytes()) {
        return Err(InputError::new(format!("{} is there already", shown(&path)))
            .help("replace it with `--force`")
            .into());
    }
    write_whole(&path, text.as_bytes())?;
    let said = format!(
        "Wrote {}. Its first lines name the variables and secrets that it needs.",
        shown(&path)
    );
    Ok(Reply::new(Exit::Success, said, json!({ "file": shown(&path) })))
}
