//! What a session has done so far, and the flow and plan that it is saved as. It needs only the
//! journal on disk, so it outlives the browser and the process.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use qa_agent_core::{Action, Platform};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::opening::{BASE_URL, Prepared};
use crate::engine::journal::{Ending, Journal, Origin, Outcome, Source};
use crate::engine::live::Live;
use crate::engine::plan::{self, Plan};
use crate::flow::{self, Flow, Part, Phase, Step, template, write};
use crate::input_error::InputError;
use crate::platforms;
use crate::report::counted;
use crate::report::json::without_nulls;
use crate::store::{Store, shown, stays_inside, versioned, write_whole};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub run_id: String,
    /// The flow's `url` or `app`.
    pub start: String,
    /// Without credentials.
    pub base_url: Option<String>,
    /// The variables that were declared secret.
    #[serde(default)]
    pub secrets: BTreeSet<String>,
    #[serde(default)]
    pub sign_in: Option<String>,
}

pub struct Saved {
    pub flow: PathBuf,
    pub plan: PathBuf,
    pub steps: usize,
    /// Those that a run has to give, besides `BASE_URL`.
    variables: BTreeSet<String>,
    checks_anything: bool,
    run_options: String,
}

impl Draft {
    pub fn of(live: &Live<'_, '_>, prepared: &Prepared) -> Self {
        Self {
            run_id: live.journal().header.run_id.clone(),
            start: prepared.start.clone(),
            secrets: prepared.given.secrets.clone(),
            sign_in: prepared.sign_in.clone(),
            base_url: prepared
                .given
                .vars
                .get(BASE_URL)
                .filter(|_| prepared.address.is_some())
                .map(|base| live.conceal(base)),
        }
    }

    pub fn journal(&self, store: &Store) -> Result<Journal, InputError> {
        if !stays_inside(&self.run_id) {
            return Err(InputError::new("the session names no run").help("start it again"));
        }
        Journal::read(&store.path("runs").join(&self.run_id))
    }

    /// Writes the flow to `file`, in place of what is there, and its plan into the run's folder.
    pub fn save(&self, journal: &Journal, file: &Path, store: &Store) -> anyhow::Result<Saved> {
        self.save_with_teardown(journal, file, None, store)
    }

    /// The same, with the steps from the index `teardown` on as the flow's teardown.
    pub fn save_with_teardown(
        &self,
        journal: &Journal,
        file: &Path,
        teardown: Option<usize>,
        store: &Store,
    ) -> anyhow::Result<Saved> {
        let phase_of = |index| {
            if teardown.is_some_and(|first| index >= first) {
                Phase::Teardown
            } else {
                Phase::Steps
            }
        };
        let mut steps: Vec<Step> =
            journal.kept_steps().filter_map(|record| record.replay.clone()).collect();
        if steps.is_empty() {
            return Err(InputError::new("no step has passed yet, so there is nothing to save")
                .help("do a step first")
                .into());
        }
        let folder = whole(file)?.parent().map(Path::to_owned).unwrap_or_default();
        let from_flow = |name: &mut String| {
            let near = pathdiff::diff_paths(&*name, &folder)
                .filter(|_| Path::new(name).starts_with(store.project()));
            near.into_iter().for_each(|near| *name = near.to_string_lossy().replace('\\', "/"));
        };
        steps.iter_mut().flat_map(|step| files_of(&mut step.action)).for_each(from_flow);
        let mut start = self.start.clone();
        if Path::new(&start).is_absolute() {
            from_flow(&mut start);
        }
        let header = &journal.header;
        let key = match header.platform {
            Platform::Web => "url",
            Platform::Ios => "ios",
            _ => "app",
        };
        let own = journal.kept_steps().filter(|record| phase_of(record.index) == Phase::Steps);
        let (own, cleanup) = steps.split_at(own.count());
        let text = write::flow(&title_of(file), (key, &start), self.sign_in.as_deref(), own)
            + &write::list("teardown", cleanup);
        write_whole(file, text.as_bytes())?;

        let mut flow = flow::load_unchecked(file)?;
        flow.context.secrets.clone_from(&self.secrets);
        let plan = journal.folder.join(plan::FILE);
        let mut run = as_a_run_of(&mut flow, journal, store);
        run.steps.iter_mut().for_each(|record| record.phase = phase_of(record.index));
        if let Some(content) = Plan::of(&run) {
            versioned::write(&plan, &content)?;
        }
        let (mut variables, mut read) = (BTreeSet::new(), BTreeSet::from([BASE_URL.to_owned()]));
        for step in &mut steps {
            step.action.visit_texts(&mut |text, _| {
                variables.extend(
                    template::names(text)
                        .into_iter()
                        .filter(|&name| !read.contains(name))
                        .map(str::to_owned),
                )
            });
            read.extend(step.action.read_into().cloned());
        }
        let base = self
            .base_url
            .iter()
            .map(|base| format!(" --var {}", quoted(&format!("{BASE_URL}={base}"))));
        let profile = (header.profile != platforms::default_profile(header.platform))
            .then(|| format!(" --profile {}", quoted(&header.profile)));
        Ok(Saved {
            flow: file.to_owned(),
            plan,
            steps: steps.len(),
            variables,
            checks_anything: steps.iter().any(|step| step.action.kind().asserts()),
            run_options: base
                .chain(profile)
                .chain(self.secrets.iter().map(|name| format!(" --secret {name}")))
                .collect(),
        })
    }
}

/// The files on this machine that an action names.
pub fn files_of(action: &mut Action) -> Vec<&mut String> {
    match action {
        Action::Upload { files, .. } => files.iter_mut().collect(),
        Action::Push { from, .. } => vec![from],
        _ => Vec::new(),
    }
}

/// Where a file that need not exist yet really lies, past any link.
pub fn whole(file: &Path) -> std::io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(file)?.components() {
        match part {
            std::path::Component::ParentDir => drop(real.pop()),
            other => real.push(other),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Ok(real)
}

pub fn refuse_other_than_yaml(file: &Path) -> Result<(), InputError> {
    if file.extension().is_some_and(|ending| ending == "yaml" || ending == "yml") && !file.is_dir()
    {
        return Ok(());
    }
    Err(InputError::new(format!("{} is not a name for a flow", shown(file)))
        .help("give a file that ends in .yaml"))
}

/// `add-group.yaml` is called "Add group".
fn title_of(file: &Path) -> String {
    let words = file.file_stem().unwrap_or_default().to_string_lossy().replace(['-', '_'], " ");
    let mut letters = words.trim().chars();
    letters.next().map_or("Recording".into(), |first| first.to_uppercase().chain(letters).collect())
}

/// The journal as if the saved flow had made it, from which its plan derives like any other.
pub fn as_a_run_of(flow: &mut Flow, journal: &Journal, store: &Store) -> Journal {
    let kept: BTreeSet<usize> = journal.kept_steps().map(|record| record.index).collect();
    let mut run = journal.clone();
    run.header.origin = Origin::of(flow, store);
    run.ending = Some(Ending {
        outcome: Outcome::Pass,
        reason: None,
        interrupted: false,
        duration_ms: 0,
        context: Some(flow.context.clone()),
    });
    let mut written = flow
        .parts()
        .into_iter()
        .filter_map(|part| if let Part::Step(step) = part { Some(step) } else { None });
    for record in &mut run.steps {
        record.replay = kept.contains(&record.index).then(|| written.next().cloned()).flatten();
        if let Some(step) = &record.replay {
            record.written = step.action.in_words();
            record.source = Some(Source {
                file: run.header.origin.flow_path.clone(),
                line: step.place.line,
                column: step.place.column,
            });
        }
    }
    for capture in &mut run.captures {
        capture.steps.retain(|step| kept.contains(step));
    }
    run
}

/// One word of a shell command.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "=:/._-".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

impl Saved {
    fn command(&self) -> String {
        format!("qa-agent run {}{}", quoted(&shown(&self.flow)), self.run_options)
    }

    pub fn in_words(&self) -> String {
        let mut lines = vec![
            format!("Saved {} to {}", counted(self.steps, "step"), shown(&self.flow)),
            format!("Plan: {}", shown(&self.plan)),
            format!("Run it: {}", self.command()),
        ];
        if !self.variables.is_empty() {
            lines.push(format!(
                "It needs in the environment: {}",
                self.variables.iter().cloned().collect::<Vec<_>>().join(", ")
            ));
        }
        if !self.checks_anything {
            lines.push("note: it asserts nothing, so without a baseline it checks only that its steps can be done".into());
        }
        lines.join("\n")
    }

    pub fn in_json(&self) -> Value {
        without_nulls(json!({
            "flow": shown(&self.flow),
            "operationPlan": shown(&self.plan),
            "steps": self.steps,
            "variables": self.variables,
            "runCommand": self.command(),
        }))
    }
}
