//! `run`, `replay` and `check`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::RunArgs;
use super::import_args::ReadingArgs;
use super::output::{Exit, Output, Reply, warn};
use super::report::{conclude, vet_publishing};
use super::signals::interrupt_on_signals;
use crate::engine::journal::Origin;
use crate::engine::plan::Plan;
use crate::engine::sign_in::SignIn;
use crate::engine::{DEFAULT_TIMEOUT, Given, Interrupt, Options, Script};
use crate::explore;
use crate::flow::dialects::{Dialect, Reading};
use crate::flow::plain_story::PlainStory;
use crate::flow::{Flow, discover, unserved};
use crate::input_error::{InputError, InputErrors};
use crate::platforms::Connection;
use crate::report::terminal::plain;
use crate::report::{RunResult, StoredSuite, Suite, counted, terminal};
use crate::sites::{self, Sites};
use crate::store::{Store, shown};
use crate::suite::shard::Shard;
use crate::suite::workers::{Crew, Pace};
use crate::suite::{self, BaselineUse, Targets};

/// The flows at these paths. What was passed over is said at once.
pub fn find(paths: &[PathBuf], reading: &Reading) -> Result<Vec<Flow>, InputErrors> {
    let found = search(paths, reading)?;
    if let Some(file) = found.stories.first() {
        let advice = "run it with `qa-agent story run`";
        let what = format!("{} holds a story in plain words, and no flow", file.display());
        if found.flows.is_empty() || found.stories.iter().any(|file| paths.contains(file)) {
            return Err(InputErrors(vec![InputError::new(what).help(advice)]));
        }
        warn(&format!(
            "{} of stories in plain words left out; they run with `qa-agent story run`",
            counted(found.stories.len(), "file")
        ));
    }
    Ok(found.flows)
}

fn search(paths: &[PathBuf], reading: &Reading) -> Result<discover::Found, InputErrors> {
    let found = discover::flows(paths, reading).map_err(InputErrors)?;
    if reading.environment.is_some()
        && found.flows.iter().all(|flow| flow.dialect != Dialect::Appclaw)
    {
        let error = InputError::new(
            "an `--env` is not of the form KEY=VALUE, and no flow is AppClaw's, whose environment it could name",
        );
        return Err(InputErrors(vec![error.help("write it as `-e USER=ada`")]));
    }
    found.notes.iter().for_each(|note| warn(note));
    Ok(found)
}

pub fn load(
    paths: &[PathBuf],
    reading: &Reading,
    store: &Store,
) -> Result<Vec<Script>, InputErrors> {
    Ok(scripts_of(find(paths, reading)?, store))
}

fn scripts_of(flows: Vec<Flow>, store: &Store) -> Vec<Script> {
    let script = |flow| Script { origin: Origin::of(&flow, store), flow, recording: None };
    flows.into_iter().map(script).collect()
}

/// The folders that hold all of a project's flows, as they open from here.
pub fn whole_project(store: &Store) -> Vec<PathBuf> {
    let from_here =
        |root: PathBuf| match std::env::current_dir().and_then(|here| here.canonicalize()) {
            Ok(here) if here == root => ".".into(),
            _ => shown(&root).into(),
        };
    discover::roots_of(store.project()).into_iter().map(from_here).collect()
}

/// Leaves the flows that name `site` or none, and makes it theirs.
pub fn on_site(
    mut flows: Vec<Script>,
    site: Option<&String>,
    store: &Store,
) -> Result<Vec<Script>, InputError> {
    let Some(site) = site else { return Ok(flows) };
    let mut known: BTreeSet<String> = Sites::read(store)?.sites.into_keys().collect();
    known.extend(flows.iter().filter_map(|script| script.flow.context.site.clone()));
    if !known.contains(site) {
        return Err(sites::unknown_site(site, &known));
    }
    // A plan has the site that it happened to be recorded on.
    let is_for_another = |Script { flow, recording, .. }: &mut Script| {
        recording.is_none() && flow.context.site.as_ref().is_some_and(|own| own != site)
    };
    for Script { origin, flow, .. } in flows.extract_if(.., is_for_another) {
        let own = flow.context.site.unwrap_or_default();
        warn(&plain(&format!("{} is left out, since its site is `{own}`", origin.flow_path)));
    }
    if flows.is_empty() {
        return Err(InputError::new(format!("every flow names another site than `{site}`"))
            .help("a flow without `site:` runs on any"));
    }
    flows.iter_mut().for_each(|script| script.flow.context.site = Some(site.clone()));
    Ok(flows)
}

pub fn load_plan(path: &Path, store: &Store) -> Result<(Script, String), InputError> {
    let plan = Plan::read(path)?;
    Ok((plan.to_script(path, store), plan.execution_snapshot.profile))
}

/// What will not mean quite what it did, or will be skipped.
pub fn caveats(flow: &Flow) -> Vec<String> {
    let skipped = unserved(flow).into_iter().map(|(refusal, is_optional)| {
        let fate = if is_optional {
            "it is optional, and will be skipped"
        } else {
            "it will block the run"
        };
        format!("{}; {fate} ({})", refusal.message, refusal.place.unwrap_or_default())
    });
    let asks = flow.asks().into_iter().map(|step| {
        let fate = if step.optional { "be skipped" } else { "block the run" };
        format!("a step needs a model, and without one will {fate} ({})", step.place)
    });
    flow.context
        .conduct
        .notes
        .iter()
        .map(|note| format!("{note} ({})", flow.path.display()))
        .chain(skipped)
        .chain(asks)
        .collect()
}

pub fn check(paths: &[PathBuf], reading: &ReadingArgs, store: &Store) -> anyhow::Result<Reply> {
    let reading = Reading { refuses_unserved: true, ..reading.with(&Default::default())?.0 };
    let found = search(paths, &reading)?;
    let (stories, notes) = crate::story::project::read(&found.stories)?;
    notes.iter().for_each(|note| warn(&plain(note)));
    let flows = scripts_of(found.flows, store);
    suite::refuse_shared_ids(flows.iter().map(|script| &script.origin))?;
    flows.iter().try_for_each(|script| suite::require_language(&script.flow, store))?;
    let describe = |Script { origin, flow, .. }: &Script| {
        let notes = caveats(flow);
        notes.iter().for_each(|note| warn(note));
        json!({ "flow": origin.flow_path, "name": origin.name, "dialect": flow.dialect.to_string(), "notes": notes })
    };
    let listed: Vec<_> = flows.iter().map(describe).collect();
    let mut document = json!({ "valid": true, "flows": listed });
    let mut counts = Vec::from_iter((!flows.is_empty()).then(|| counted(flows.len(), "flow")));
    if !stories.is_empty() {
        let story = |story: &PlainStory| json!({ "id": story.id, "name": story.name, "mode": story.mode, "file": store.name_of(story.place.path()) });
        (document["stories"], document["notes"]) =
            (stories.iter().map(story).collect(), json!(notes));
        counts.push(counted(stories.len(), "story"));
    }
    Ok(Reply::new(Exit::Success, format!("{}, no problems", counts.join(" and ")), document))
}

pub async fn flows(
    paths: &[PathBuf],
    arguments: RunArgs,
    reading: &ReadingArgs,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    let (reading, variables) = reading.with(&arguments.variables)?;
    let arguments = RunArgs { variables, ..arguments };
    let flows = load(paths, &Reading { tags: wanted_tags(&arguments), ..reading }, store)?;
    let is_for_another = |flow: &&Flow| {
        flow.context.site.is_some()
            && arguments.site.is_some()
            && flow.context.site != arguments.site
    };
    if let Some(named) = flows
        .iter()
        .map(|script| &script.flow)
        .filter(is_for_another)
        .find(|flow| paths.contains(&flow.path))
    {
        return Err(InputError::new(format!(
            "{} names another site than `--site` does",
            named.path.display()
        ))
        .help("run it without `--site`, or take `site:` out of it")
        .into());
    }
    run_all(flows, &|_| Vec::new(), arguments.profile.clone(), &arguments, store, output).await
}

fn wanted_tags(arguments: &RunArgs) -> Vec<String> {
    [&arguments.tag[..], &arguments.include_tags].concat()
}

pub async fn plan(
    path: &Path,
    arguments: &RunArgs,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    let (flow, recorded_with) = load_plan(path, store)?;
    let is_redirected = !arguments.profile.is_empty() || arguments.connection.platform.is_some();
    run_all(
        vec![flow],
        &|_| Vec::new(),
        if is_redirected { arguments.profile.clone() } else { vec![recorded_with] },
        arguments,
        store,
        output,
    )
    .await
}

/// `gaps_of` says what the flows that are selected leave untested.
pub async fn run_all(
    flows: Vec<Script>,
    gaps_of: &dyn Fn(&[Script]) -> Vec<String>,
    profiles: Vec<String>,
    arguments: &RunArgs,
    store: &Store,
    output: Output,
) -> anyhow::Result<Reply> {
    vet_publishing(&arguments.files)?;
    let session = Session {
        store,
        output,
        given: arguments.variables.given()?,
        targets: Targets { profiles, platform: arguments.connection.platform },
        connection: arguments.connection.connection()?,
        options: Options {
            timeout: arguments.timeout.unwrap_or(DEFAULT_TIMEOUT),
            timeout_is_given: arguments.timeout.is_some(),
            screenshots: arguments.screenshots,
            strict: arguments.strict,
            video: arguments.video,
        },
        pace: Pace {
            workers: arguments.workers.into(),
            retries: arguments.retries.into(),
            repeat: arguments.repeat.map(usize::from),
            alone: arguments.alone,
        },
        shard: arguments.shard,
        saves_sign_in: None,
        interrupt: interrupt_on_signals(),
    };
    let _live = store.go_live();
    let mut flows = select(on_site(flows, arguments.site.as_ref(), store)?, arguments)?;
    for Script { flow, .. } in flows.iter_mut().filter(|_| arguments.sign_in.is_some()) {
        flow.context.sign_in.clone_from(&arguments.sign_in);
    }
    let sites = Sites::read(store)?;
    for Script { flow, .. } in &mut flows {
        flow.context
            .conduct
            .notes
            .extend(flow.context.site.as_deref().and_then(|site| sites.doubt_about(site)));
    }
    let gaps = gaps_of(&flows);
    let mut suite = session.run(flows, arguments.baseline.wanted()).await?;
    suite.gaps.extend(gaps);
    let mut reply = conclude(suite, Vec::new(), &arguments.files, store, output)?;
    if session.interrupt.stop.is_cancelled() {
        reply.exit = Exit::Interrupted;
    }
    Ok(reply)
}

/// What the runs of one command share.
pub struct Session<'a> {
    pub store: &'a Store,
    pub output: Output,
    pub given: Given,
    pub targets: Targets,
    pub connection: Connection,
    pub options: Options,
    pub pace: Pace,
    pub shard: Option<Shard>,
    pub saves_sign_in: Option<SignIn>,
    pub interrupt: Interrupt,
}

impl Session<'_> {
    /// Runs flows, and prints each result as it comes.
    pub async fn run(
        &self,
        flows: Vec<Script>,
        baseline_use: BaselineUse,
    ) -> anyhow::Result<Suite> {
        let Self { store, output, options, pace, .. } = *self;
        let unattended = if pace.alone { flows.clone() } else { Vec::new() };
        let mut assignments = suite::assign(flows, &self.targets, &self.given, baseline_use, store)
            .inspect_err(|_| {
                drop(suite::record_refusals(unattended, &self.targets, &self.given, store))
            })?;
        suite::refuse_unused_server(&assignments, &self.connection)?;
        for assignment in &mut assignments {
            assignment.save_to(self.saves_sign_in.clone());
            explore::pilot::serve_asks(assignment, &self.given);
        }
        let checks = format!(
            "{baseline_use:?} {} {} {:?}",
            options.screenshots, options.strict, pace.repeat
        );
        let shard =
            self.shard.map(|shard| shard.take(&mut assignments, &checks, store)).transpose()?;
        let folder =
            shard.as_ref().map(|shard| StoredSuite::begin(store, Some(shard), &[])).transpose()?;
        let announce =
            &move |result: &RunResult| output.say(&format!("{}\n", terminal::run(result)));
        let crew = Crew {
            store,
            connection: &self.connection,
            options,
            interrupt: &self.interrupt,
            pace,
            baseline_use,
            announce,
        };
        Ok(Suite { shard, folder, ..crew.run(&assignments).await? })
    }
}

fn select(mut flows: Vec<Script>, arguments: &RunArgs) -> Result<Vec<Script>, InputError> {
    let known_tags: BTreeSet<String> =
        flows.iter().flat_map(|Script { flow, .. }| flow.tags.clone()).collect();
    let wanted = wanted_tags(arguments);
    flows.retain(|Script { flow, .. }| {
        wanted.is_empty() || flow.tags.iter().any(|tag| wanted.contains(tag))
    });
    if flows.is_empty() {
        let error = InputError::new(format!("no flow has the tag `{}`", wanted.join("` or `")))
            .help("add `tags: [...]` to a flow");
        return Err(error.suggest(&wanted.concat(), known_tags));
    }
    flows.retain(|Script { flow, .. }| {
        !flow.tags.iter().any(|tag| arguments.exclude_tags.contains(tag))
    });
    if flows.is_empty() {
        return Err(InputError::new("every flow has one of the tags that are excluded")
            .help("loosen `--exclude-tags`"));
    }
    let filter = arguments.filter.as_deref().unwrap_or_default();
    flows.retain(|Script { origin, .. }| {
        [&origin.name, &origin.flow_key, &origin.flow_path]
            .iter()
            .any(|text| text.to_lowercase().contains(&filter.to_lowercase()))
    });
    if flows.is_empty() {
        return Err(InputError::new(format!("no flow has `{filter}` in its name, id or path"))
            .help("loosen `--filter`"));
    }
    Ok(flows)
}
