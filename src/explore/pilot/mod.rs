//! The pilots: a model, and an explorer that needs none. Each is judged by what the engine saw.

mod checklist;
mod claims;
mod conclusion;
mod instructions;
mod monkey;
mod passwords;
mod prompts;
mod proof;
mod session;
mod trail;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use async_trait::async_trait;
pub use instructions::{Demand, Instruction, addresses_in, pattern, quotes_in, without_number};
pub use monkey::Monkey;
pub use passwords::lift as lift_passwords;
pub use prompts::ROLE;
use qa_agent_core::Screen;
pub use trail::{Bug, Leg, Noise, Symptom};

use crate::engine::Given;
use crate::engine::live::Live;
use crate::engine::pilot::{Errand, Landing, Pilot};
use crate::model::{Lack, Meter, Model};
use crate::suite::Assignment;

/// A password that no account has yet.
pub const NEW_PASSWORD: &str = "NEW_PASSWORD";
pub const USUAL_STEPS: usize = 100;

/// What the words of an `ask` stand for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// One step of a flow.
    #[default]
    Step,
    HappyPath,
    Feature,
    Chaos,
    Draft,
}

/// What a pilot knows besides its errand. It has no `Debug`, since it holds secrets.
#[derive(Clone, Default)]
pub struct Mission {
    pub kind: Kind,
    /// In place of our own first words.
    pub role: Option<String>,
    /// More for the model to read, as a template.
    pub background: String,
    /// The variables that its texts may name, besides the run's own.
    pub values: BTreeMap<String, String>,
    pub most_steps: Option<usize>,
    pub deadline: Option<Instant>,
    pub noise: Arc<Noise>,
    /// The transcript goes to stderr as it grows.
    pub is_verbose: bool,
}

impl Mission {
    fn tell(&self, logbook: &Logbook, entry: String) {
        if self.is_verbose {
            let shown = entry.replace(|c: char| c.is_control() && c != '\n', " ");
            let _ = writeln!(std::io::stderr(), "{shown}\n");
        }
        logbook.open().transcript.push(entry);
    }
}

/// What pilots have found. Its texts hold no secret.
#[derive(Default)]
pub struct Findings {
    pub transcript: Vec<String>,
    pub bugs: Vec<Bug>,
    pub scenarios: Vec<Scenario>,
    pub screens: BTreeSet<String>,
    pub actions: usize,
    /// The policy stopped a step that the story cannot do without.
    pub needs_confirmation: bool,
    pub is_out_of_money: bool,
    /// The passwords that a model made up, by the variables that stand for them.
    pub made_up: BTreeMap<String, String>,
}

pub struct Scenario {
    pub name: String,
    pub steps: Vec<String>,
    /// The texts that it quotes, and that no screen showed.
    pub unseen: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Logbook(Arc<Mutex<Findings>>);

impl Logbook {
    pub fn open(&self) -> MutexGuard<'_, Findings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct ModelPilot {
    pub model: Arc<Result<Model, Lack>>,
    pub meter: Arc<Meter>,
    pub mission: Mission,
    pub logbook: Logbook,
}

/// Gives a flow that has `ask` steps the model of the environment, and a budget of its own.
pub fn serve_asks(assignment: &mut Assignment, given: &Given) {
    if assignment.asks() {
        let model = Model::from_environment(&given.environment, None);
        let (meter, mission, logbook) =
            (Arc::new(Meter::new(&model, None)), Mission::default(), Logbook::default());
        assignment.steer_with(Arc::new(ModelPilot {
            model: Arc::new(model),
            meter,
            mission,
            logbook,
        }));
    }
}

#[async_trait(?Send)]
impl Pilot for ModelPilot {
    fn lack(&self) -> Option<String> {
        self.model.as_ref().as_ref().err().map(Lack::to_string)
    }

    fn mends(&self) -> bool {
        self.mission.kind == Kind::HappyPath
    }

    async fn steer(
        &self,
        live: &mut Live<'_, '_>,
        first: Screen,
        errand: Errand,
    ) -> anyhow::Result<Landing> {
        let model = self.model.as_ref().as_ref().map_err(Lack::clone)?;
        let before = self.meter.spent();
        let (mut session, brief) =
            session::Session::begin(live, first, errand, &self.mission, &self.logbook).await?;
        let stop = model.converse(&brief, &mut session, &self.meter).await.err();
        let landing = session.conclude(stop).await?;
        drop(session);
        live.note(format!("it took {}", self.meter.spent().since(&before).in_words()))?;
        Ok(landing)
    }
}
