//! From a ticket to a verdict in five stages: plan, design, automate, execute and heal.
//!
//! Each stage looks at what is there before it writes, in a service as on the branch. That is all that resuming takes,
//! and it works from a fresh checkout too.

mod asking;
mod automate;
mod branch;
mod defect;
mod design;
pub mod documents;
mod execute;
mod git;
mod heal;
pub mod key;
mod plan;
mod qase_run;
mod rig;
pub mod state;
pub mod summary;
pub mod ticket;
mod wording;
pub mod words;
pub mod workflows;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

pub use branch::Branch;
use documents::Subject;
use state::State;
use summary::Progress;
use ticket::{Source, Ticket};
use words::InWords;

use crate::engine::{Redactor, without_credentials};
use crate::input_error::InputError;
use crate::model::{Cost, Lack, Model};
use crate::report::terminal::plain;
use crate::services::github::{GitHub, OWN_TOKEN, PullRequestId};
use crate::services::jira::Jira;
use crate::services::qase::Qase;
use crate::services::{CREDENTIALS, Settings, Writes};
use crate::story::Shared;

/// A shorter value stands in a ticket's other words by chance.
const TELLING_SECRET: usize = 8;

pub struct Options {
    /// In place of the usual one, or of that which a stage's input has.
    pub threshold: Option<f64>,
    pub qase_project: Option<String>,
    pub flows_folder: String,
    pub base_branch: Option<String>,
    pub playwright: bool,
    pub allows_manual: bool,
    /// The names of hooks.
    pub setup: Vec<String>,
    pub teardown: Vec<String>,
    /// No service is used, whatever the environment says.
    pub is_local: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("it was interrupted")]
pub struct Interrupted;

/// The services that the environment switches on.
pub struct Services {
    pub jira: Option<Jira>,
    qase: Option<Qase>,
    github: Option<GitHub>,
    /// Knows their credentials, and the secrets that were given.
    pub secrets: Redactor,
    pub writes: Writes,
}

pub struct Pipeline<'a> {
    options: &'a Options,
    shared: Shared<'a>,
    jira: Option<Jira>,
    qase: Option<Qase>,
    pub github: Option<GitHub>,
    secrets: Redactor,
    pub writes: Writes,
    pub state: State<'a>,
    /// Those that the ticket spells out.
    passwords: BTreeMap<String, String>,
    pub cost: RefCell<Cost>,
    opened_pull: RefCell<Option<PullRequestId>>,
    is_on_a_device: Cell<bool>,
}

impl Services {
    pub fn connect(
        options: &Options,
        shared: &Shared<'_>,
        writes: Writes,
    ) -> Result<Self, InputError> {
        let (all, none) = (Settings(&shared.project.environment.all), BTreeMap::new());
        let (given, mut secrets) = (&shared.options.more.secrets, Redactor::default());
        for name in CREDENTIALS.into_iter().chain(given.iter().map(String::as_str)) {
            secrets.add(
                name,
                all.get(name).filter(|value| value.len() >= TELLING_SECRET).unwrap_or_default(),
            );
        }
        let settings = if options.is_local { Settings(&none) } else { all };
        // On a laptop, GITHUB_TOKEN is often set for other tools, and must not open a pull request.
        let tokens = if settings.get("GITHUB_ACTIONS").is_some() {
            &[OWN_TOKEN, "GITHUB_TOKEN"][..]
        } else {
            &[OWN_TOKEN]
        };
        Ok(Self {
            jira: Jira::connect(settings, &writes)?,
            qase: Qase::connect(settings, options.qase_project.as_deref(), &writes)?,
            github: GitHub::connect(settings, tokens, &writes)?,
            secrets,
            writes,
        })
    }
}

impl<'a> Pipeline<'a> {
    pub fn open(
        key: &str,
        options: &'a Options,
        shared: Shared<'a>,
        services: Services,
    ) -> anyhow::Result<Self> {
        let Services { jira, qase, github, secrets, writes } = services;
        let (state, (passwords, cost, opened_pull, is_on_a_device)) =
            (State::open(shared.store, key, &writes)?, Default::default());
        let pipeline = Self {
            options,
            shared,
            jira,
            qase,
            github,
            secrets,
            writes,
            state,
            passwords,
            cost,
            opened_pull,
            is_on_a_device,
        };
        pipeline.model()?;
        Ok(pipeline)
    }

    pub fn settings(&self) -> Settings<'a> {
        Settings(&self.shared.project.environment.all)
    }

    /// None if none is set or wanted.
    fn model(&self) -> Result<Option<&Model>, InputError> {
        match &*self.shared.model {
            Err(Lack::Misconfigured(why)) => {
                Err(InputError::new(why).help("correct that, or go on with `--no-model`"))
            }
            model => Ok(model.as_ref().ok()),
        }
    }

    /// Qase, if the cases' ids are from its project. Other ids would name other people's cases.
    fn qase_of(&self, project: Option<&String>) -> Option<&Qase> {
        self.qase.as_ref().filter(|qase| Some(&qase.project) == project)
    }

    /// Refuses a stage's input whose cases are not those of the connected Qase project.
    pub fn vet_project(&self, project: Option<&String>) -> Result<(), InputError> {
        match (&self.qase, self.qase_of(project), project) {
            (Some(qase), None, _) => Err(InputError::new(format!(
                "these cases are not in Qase's project {}",
                qase.project
            ))
            .help("run `qa-agent pipeline design` again, or go without Qase by `--local`")),
            (None, _, Some(_)) if !self.options.is_local => {
                self.warn("Qase is not connected, so it gets no results");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Of the ticket's flows, from the project's root.
    pub fn folder(&self) -> String {
        format!(
            "{}/{}",
            self.options.flows_folder.trim_start_matches("./").trim_end_matches('/'),
            self.state.key
        )
    }

    /// Its lines without secrets, and without what would act on a terminal.
    pub fn conceal(&self, text: &str) -> String {
        self.secrets.text(text).lines().map(plain).collect::<Vec<_>>().join("\n")
    }

    pub fn warn(&self, text: &str) {
        crate::story::stage::tell(&format!("warning: {}", self.conceal(text)));
    }

    fn tell<T: InWords>(&self, given: T) -> T {
        (self.shared.say)(&format!("{}\n", self.conceal(&given.in_words().join("\n"))));
        given
    }

    pub async fn read(&mut self, source: &Source) -> anyhow::Result<Ticket> {
        let reading = source.read(self.jira.as_ref(), self.shared.store, &self.secrets);
        let ticket = self.until_interrupted(reading).await?;
        self.passwords.clone_from(&ticket.passwords);
        Ok(ticket)
    }

    /// A stage that runs alone reads the ticket again: to see that it is the same, and for the passwords that no file has.
    pub async fn recall(&mut self, known: &Subject) -> anyhow::Result<()> {
        let source = Source::of_stored(known, self.shared.store);
        let is_at_hand = match &source {
            Source::Jira(_) => self.jira.is_some(),
            Source::File(file) => file.is_file(),
        };
        if is_at_hand && self.read(&source).await?.subject.revision != known.revision {
            let error =
                InputError::new(format!("{} has changed since `plan` read it", known.jira_key));
            return Err(error
                .help("run the stages again from `plan`, or `qa-agent pipeline run`")
                .into());
        }
        Ok(())
    }

    /// Where the app is, without credentials.
    pub fn app(&self) -> Option<String> {
        let options = self.shared.options;
        options
            .base_url
            .as_ref()
            .or(options.app.as_ref())
            .map(|app| self.conceal(&without_credentials(app)))
    }

    /// A signal ends `work` at once, unless it is on a device, where the run and the teardown end in order.
    pub async fn until_interrupted<T>(
        &self,
        work: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let interrupted = async {
            self.shared.interrupt.stop.cancelled().await;
            while self.is_on_a_device.get() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        tokio::select! {
            biased;
            done = work => done,
            () = interrupted => Err(Interrupted.into()),
        }
    }

    /// All the stages, as far as the gates let it go. `progress` has what was done before an error.
    pub async fn run(&self, ticket: &Ticket, progress: &mut Progress) -> anyhow::Result<()> {
        let planned = progress.planned.insert(self.tell(self.plan(ticket).await?));
        if planned.stop(None).is_some() {
            return Ok(());
        }
        let designed = progress.designed.insert(self.tell(self.design(planned).await?));
        if designed.stop().is_some() {
            return Ok(());
        }
        self.vet_device()?;
        let branch = &mut Branch::open(self, self.folder()).await?;
        let automated =
            progress.automated.insert(self.tell(self.automate(designed, branch).await?));
        let executed = progress.executed.insert(self.tell(self.execute(automated, branch).await?));
        if !executed.failures.is_empty() {
            progress.healed = Some(self.tell(self.heal(executed, branch).await?));
        }
        Ok(())
    }
}
