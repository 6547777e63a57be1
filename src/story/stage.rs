//! Where one story plays: its device, its hooks and its variables.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use qa_agent_core::{Action, Platform, Provider, Question};
use url::Url;

use super::Shared;
use super::hooks::{self, Hooks};
use super::wording::{as_template, known_messages};
use crate::engine::journal::Origin;
use crate::engine::pilot::Pilot;
use crate::engine::policy::Policy;
use crate::engine::{
    self, DEFAULT_TIMEOUT, Given, Redactor, Screenshots, Script, Setting, without_credentials,
};
use crate::explore::BASE_URL;
use crate::explore::pilot::{Kind, Mission, NEW_PASSWORD, Noise, addresses_in, lift_passwords};
use crate::flow::dialects::variable_for;
use crate::flow::plain_story::PlainStory;
use crate::flow::{Flow, Step, Written, template};
use crate::input_error::InputError;
use crate::regression::side_effects::Rules;
use crate::report::progress::Board;
use crate::report::terminal::plain;
use crate::report::{RunResult, terminal};
use crate::suite::{self, Assignment, BaselineUse, Targets};
use crate::{platforms, profiles, sites};

const USUAL_ADDRESS: &str = "http://localhost:3000";
/// A shorter value that no story names would be found all over a screen.
const TELLING_SECRET: usize = 8;

pub struct Stage<'a> {
    pub shared: &'a Shared<'a>,
    pub story: &'a PlainStory,
    pub profile: String,
    pub platform: Platform,
    pub provider: Box<dyn Provider>,
    /// What its reports say.
    pub notes: Vec<String>,
    /// The address or the app, as a template.
    start: Written<String>,
    hooks: Hooks<'a>,
    /// The values that we have given names to.
    pub own: BTreeMap<String, String>,
    /// The variables that the project's texts name.
    named: Vec<String>,
    noise: Arc<Noise>,
}

/// Progress and warnings.
pub fn tell(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

fn platform_of(story: &PlainStory, shared: &Shared<'_>) -> Platform {
    let options = shared.options;
    let named = story.app.keys().find_map(|platform| platform.parse().ok());
    let of_the_app = named.or(options.app.as_ref().map(|_| Platform::Android));
    of_the_app.filter(|_| story.base_url.is_none()).unwrap_or(Platform::Web)
}

fn start_of(
    story: &PlainStory,
    shared: &Shared<'_>,
    platform: Platform,
) -> Result<Written<String>, InputError> {
    let given =
        |value: &str| Written { value: template::literal(value), place: story.place.clone() };
    if platform != Platform::Web {
        let app = shared
            .options
            .app
            .as_deref()
            .map(given)
            .or_else(|| story.app.get(&platform.to_string()).cloned());
        return app.ok_or_else(|| {
            story
                .place
                .error(format!("the story names no app for {platform}"))
                .help("add `app: …` to it, or give `--app`")
        });
    }
    let first = story
        .steps
        .as_ref()
        .and_then(|steps| addresses_in(&steps.value).next())
        .filter(|url| !url.as_str().contains("%7B"));
    let usual = shared.options.vars.get(BASE_URL).or(shared.project.environment.all.get(BASE_URL));
    let address = shared
        .options
        .base_url
        .as_deref()
        .or(usual.map(String::as_str))
        .or(first.as_ref().map(Url::as_str));
    let start = story.base_url.clone().unwrap_or_else(|| given(address.unwrap_or(USUAL_ADDRESS)));
    match engine::address(&start.value, None) {
        Err(defect) if template::is_literal(&start.value) => {
            let error = InputError::new(without_credentials(&defect))
                .help("write the whole address, such as http://localhost:3000");
            Err(InputError { place: story.base_url.as_ref().map(|url| url.place.clone()), ..error })
        }
        _ => Ok(start),
    }
}

impl<'a> Stage<'a> {
    /// Refuses what could never work, and starts nothing.
    pub fn new(shared: &'a Shared<'a>, story: &'a PlainStory) -> Result<Self, InputError> {
        let (options, store) = (shared.options, shared.store);
        let asked = options.more.platform.or(story.platform.filter(|_| options.profile.is_none()));
        let usual =
            || platforms::default_profile(asked.unwrap_or_else(|| platform_of(story, shared)));
        let profile = options.profile.clone().unwrap_or_else(usual);
        let settings = profiles::load_for(store, &profile, asked)?.settings;
        let platform = settings.platform();
        if platform == Platform::Android {
            options.more.connection.refuse_server_for_android()?;
        }
        Policy::load(store)?;
        shared.project.role()?;
        let known = shared.project.ignored()?.map(|text| known_messages(&text)).unwrap_or_default();
        let password = format!(
            "Qa7-{}",
            std::iter::repeat_with(fastrand::alphanumeric).take(16).collect::<String>()
        );
        Ok(Self {
            shared,
            story,
            profile,
            platform,
            provider: settings.provider(&options.more.connection),
            notes: Vec::new(),
            start: start_of(story, shared, platform)?,
            hooks: Hooks::new(shared.project),
            own: [(NEW_PASSWORD.to_owned(), password)].into(),
            named: Vec::new(),
            noise: Arc::new(Noise { rules: Rules::load(store)?, known }),
        })
    }

    pub fn is_interrupted(&self) -> bool {
        self.shared.interrupt.stop.is_cancelled()
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn base_url(&self) -> String {
        let fill = |name: &str| {
            self.shared
                .options
                .vars
                .get(name)
                .or(self.shared.project.environment.all.get(name))
                .cloned()
                .ok_or(())
        };
        let own = template::fill(&self.start.value, qa_agent_core::TextUse::Literal, fill)
            .ok()
            .filter(|_| self.platform == Platform::Web);
        self.hooks.store.get("baseUrl").cloned().or(own).unwrap_or_default()
    }

    /// Whether an option, a hook or we ourselves gave the variable, and not just the environment.
    pub fn is_given(&self, name: &str) -> bool {
        let options = self.shared.options;
        name == BASE_URL
            || self.own.contains_key(name)
            || options.vars.contains_key(name)
            || options.more.secrets.contains(name)
            || self.hooks.store.keys().any(|key| variable_for(key) == name)
    }

    /// The variables as the hooks have left them.
    pub fn given(&self) -> Given {
        let (options, environment) = (self.shared.options, &self.shared.project.environment);
        let stored = self.hooks.store.iter().map(|(key, value)| (variable_for(key), value.clone()));
        let mut given = Given {
            environment: environment.all.clone(),
            secrets: options.more.secrets.clone(),
            ..Given::default()
        };
        given.vars.extend(self.own.clone().into_iter().chain(stored).chain(options.vars.clone()));
        given.vars.extend(
            Some((BASE_URL.to_owned(), self.base_url())).filter(|(_, address)| !address.is_empty()),
        );
        let of_the_file = environment
            .own
            .iter()
            .filter_map(|name| Some((name.clone(), environment.all.get(name)?.clone())));
        let of_the_texts = self
            .named
            .iter()
            .filter_map(|name| Some((name.clone(), environment.all.get(name)?.clone())));
        let all: BTreeMap<String, String> =
            of_the_file.chain(of_the_texts).chain(given.vars.clone()).collect();
        for (name, value) in all.into_iter().filter(|(name, value)| {
            name != BASE_URL && !value.is_empty() && sites::is_secret(name, value)
        }) {
            if self.named.contains(&name) {
                given.secrets.insert(name);
            } else if value.len() >= TELLING_SECRET {
                // The engine hides a value of such a name even where no step uses it.
                given.vars.insert(
                    if engine::sounds_secret(&name) { name } else { format!("{name}_SECRET") },
                    value,
                );
            }
        }
        given
    }

    /// A text of a hook's or of the project's, without the secrets that are known.
    pub fn conceal(&self, text: &str) -> String {
        let (given, mut redactor) = (self.given(), Redactor::default());
        for (name, value) in given.environment.iter().chain(&given.vars) {
            let is_telling = engine::sounds_secret(name)
                && (value.len() >= TELLING_SECRET || given.vars.contains_key(name));
            if is_telling || given.secrets.contains(name) {
                redactor.add(name, value);
            }
        }
        without_credentials(&redactor.text(&plain(text)))
    }

    /// A text of the project's as a template. In one that `is_an_order`, every reference needs a value.
    pub fn worded(&mut self, text: &str, is_an_order: bool) -> String {
        let given = self.given();
        let written = as_template(text, |name| {
            is_an_order || given.vars.contains_key(name) || given.environment.contains_key(name)
        });
        // Its names must not depend on the environment, since a plan keeps them.
        let (mut written, lifted) =
            lift_passwords(&written, |name| self.named.iter().any(|named| named == name));
        for (name, value) in lifted {
            match self.own.iter().find(|(_, known)| **known == value) {
                Some((known, _)) => {
                    written =
                        written.replace(&template::reference(&name), &template::reference(known))
                }
                None => drop(self.own.insert(name, value)),
            }
        }
        self.named.extend(template::names(&written).into_iter().map(str::to_owned));
        written
    }

    /// `features` are given as a reference.
    pub fn mission(&mut self, kind: Kind, features: &[String]) -> Result<Mission, InputError> {
        let (project, mut parts) = (self.shared.project, Vec::new());
        for name in features {
            parts.extend(
                project
                    .feature(name)?
                    .map(|text| format!("For reference, the feature \"{name}\":\n{text}")),
            );
        }
        parts.extend(
            project
                .ignored()?
                .filter(|_| kind != Kind::HappyPath)
                .map(|text| format!("These are known, and no bugs:\n{text}")),
        );
        let role = project.role()?.map(|text| self.worded(&text, false));
        let background = self.worded(&parts.join("\n\n"), false);
        let Given { vars, environment, .. } = self.given();
        let value_of =
            |name: &String| Some((name.clone(), vars.get(name).or(environment.get(name))?.clone()));
        Ok(Mission {
            kind,
            role,
            background,
            values: self.named.iter().filter_map(value_of).collect(),
            most_steps: self.shared.options.max_steps,
            deadline: None,
            noise: Arc::clone(&self.noise),
            is_verbose: self.shared.options.verbose,
        })
    }

    async fn run_hook(&mut self, name: &str, is_setup: bool) -> Result<(), String> {
        let Some(file) = hooks::find(&self.shared.project.folder, name) else {
            self.note(hooks::absence(name));
            return Ok(());
        };
        let (interrupt, base_url) = (self.shared.interrupt, self.base_url());
        let (phase, signal) =
            if is_setup { ("setup", &interrupt.stop) } else { ("teardown", &interrupt.abort) };
        tell(&format!("{phase} {}", plain(name)));
        let ran = signal.run_until_cancelled(self.hooks.run(&file, &base_url)).await;
        for line in std::mem::take(&mut self.hooks.said) {
            tell(&format!("  {}", self.conceal(&line)));
        }
        let ran = ran.unwrap_or_else(|| Err(anyhow::anyhow!("it was interrupted")));
        ran.map_err(|error| self.conceal(&format!("the {phase} hook `{name}` failed: {error:#}")))
    }

    /// Stops at the first hook that fails, and says why.
    pub async fn set_up(&mut self) -> Result<(), String> {
        for hook in &self.story.setup {
            self.run_hook(&hook.value, true).await?;
        }
        if self.hooks.store.contains_key("mcpConfigPath") {
            self.note(
                "`mcpConfigPath` has no effect, since a model gets only the engine's tools".into(),
            );
        }
        Ok(())
    }

    /// Each hook runs, whatever became of the one before.
    pub async fn tear_down(&mut self) {
        for hook in &self.story.teardown {
            if let Err(failure) = self.run_hook(&hook.value, false).await {
                tell(&format!("warning: {failure}"));
                self.note(failure);
            }
        }
        self.hooks.stop().await;
    }

    /// Puts the app's data back, as far as the hooks do that.
    pub async fn reset(&mut self) -> Result<(), String> {
        self.tear_down().await;
        self.set_up().await
    }

    /// The story's start, with no steps yet.
    pub fn empty_flow(&self, path: PathBuf, name: String) -> Flow {
        let mut flow = Flow { path, name, ..Flow::default() };
        flow.context.sign_in =
            self.shared.options.more.sign_in.clone().or(self.story.sign_in.clone());
        let mut start = self.start.clone();
        if self.platform == Platform::Web {
            flow.context.url = Some(Written { value: template::reference(BASE_URL), ..start });
        } else {
            // A build's path starts at the story's folder, or for `--app` at the working one.
            let from = if self.shared.options.app.is_some() {
                PathBuf::from("here")
            } else {
                self.story.place.path().to_owned()
            };
            let found = Flow { path: from, ..Flow::default() }
                .app(&start.value)
                .ok()
                .filter(|_| template::is_literal(&start.value));
            start.value = found.unwrap_or(start.value);
            flow.context.app.insert(self.platform.to_string(), start);
            flow.context.conduct.runs_on = Some(self.platform);
        }
        flow
    }

    /// A flow of one step, which leaves `words` to a pilot. `part` is a feature or a round.
    pub fn script(&self, words: String, part: Option<&str>) -> Script {
        let (story, store) = (self.story, self.shared.store);
        let name =
            part.map_or_else(|| story.name.clone(), |part| format!("{} · {part}", story.name));
        let mut flow = self.empty_flow(story.place.path().to_owned(), name.clone());
        let place = story.steps.as_ref().map_or(&story.place, |steps| &steps.place).clone();
        flow.steps = vec![
            Step::new(Action::Ask { question: Question::To, words, into: None }, place).into(),
        ];
        let key = [&self.key()[..]].into_iter().chain(part).collect::<Vec<_>>().join("/");
        Script {
            origin: Origin {
                flow_key: format!("@{key}"),
                flow_path: store.name_of(&flow.path),
                name,
            },
            flow,
            recording: None,
        }
    }

    /// Tells the story from all others in the store.
    pub fn key(&self) -> String {
        let folder = self.shared.store.name_of(&self.shared.project.folder);
        format!(
            "{}.{}",
            if folder.is_empty() { "story" } else { &folder }.replace('/', "."),
            self.story.id
        )
        .trim_start_matches('.')
        .to_owned()
    }

    pub fn assign(&self, script: Script, baseline_use: BaselineUse) -> anyhow::Result<Assignment> {
        let targets = Targets { profiles: vec![self.profile.clone()], platform: None };
        let assigned =
            suite::assign(vec![script], &targets, &self.given(), baseline_use, self.shared.store)?;
        assigned.into_iter().next().ok_or_else(|| anyhow::anyhow!("the story has no profile"))
    }

    pub fn options(&self, screenshots: Screenshots) -> engine::Options {
        let options = self.shared.options;
        engine::Options {
            timeout: options.more.timeout.unwrap_or(DEFAULT_TIMEOUT),
            timeout_is_given: options.more.timeout.is_some(),
            screenshots,
            strict: options.more.strict,
            video: options.record,
        }
    }

    /// Runs it in view of the user.
    pub async fn perform(
        &self,
        script: Script,
        pilot: Arc<dyn Pilot>,
        baseline_use: BaselineUse,
        screenshots: Screenshots,
    ) -> anyhow::Result<RunResult> {
        let mut assignment = self.assign(script, baseline_use)?;
        assignment.steer_with(pilot);
        self.run(&assignment, baseline_use, screenshots).await
    }

    pub async fn run(
        &self,
        assignment: &Assignment,
        baseline_use: BaselineUse,
        screenshots: Screenshots,
    ) -> anyhow::Result<RunResult> {
        let board = Board::new(1);
        let progress = board.worker();
        let Shared { store, interrupt, say, .. } = *self.shared;
        let setting =
            Setting { store, options: self.options(screenshots), interrupt, progress: &progress };
        let result = assignment.run(&*self.provider, baseline_use, setting).await;
        progress.run_ended();
        result.inspect(|result| say(&format!("{}\n", terminal::run(result))))
    }
}
