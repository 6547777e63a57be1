//! Stories in plain words: a model explores once, and the result replays without one.
//!
//! ```no_run
//! let mut options = qa_agent::story::Options::default();
//! options.project_dir = Some("e2e".into());
//! options.base_url = Some("http://localhost:3000".into());
//! let summary = qa_agent::story::run(&options)?;
//! println!("{} of {} stories passed", summary.passed_stories, summary.total_stories);
//! # Ok::<(), qa_agent::story::Error>(())
//! ```

mod bugs;
pub(crate) mod draft;
pub(crate) mod environment;
pub(crate) mod hooks;
pub(crate) mod init;
mod kept;
pub(crate) mod modes;
pub(crate) mod project;
mod results;
mod shrink;
pub(crate) mod stage;
mod summary;
mod upload;
pub(crate) mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use project::Project;
use qa_agent_core::Platform;
use results::Results;
use stage::Stage;
pub use summary::{Outcome, StoryResult, Summary};

use crate::engine::Interrupt;
use crate::input_error::{InputError, InputErrors};
use crate::model::{Lack, Model};
use crate::platforms::Connection;
use crate::report::Suite;
use crate::store::Store;

/// Steps nest in a model's step, and each is a large future.
const STACK_BYTES: usize = 32 << 20;

/// What to run, and how. Each field is the option of `qa-agent story run` of the same name.
#[derive(Clone, Default)]
#[allow(missing_docs)]
pub struct Options {
    pub project_dir: Option<PathBuf>,
    /// The folder whose `.qa-agent/` keeps the runs, plans and baselines.
    pub project: Option<PathBuf>,
    pub filter: Option<String>,
    pub base_url: Option<String>,
    pub app: Option<String>,
    pub profile: Option<String>,
    pub model: Option<String>,
    pub budget: Option<f64>,
    pub max_steps: Option<usize>,
    /// How often a test is tried in all.
    pub retries: Option<usize>,
    pub verbose: bool,
    pub record: bool,
    pub append: bool,
    pub upload: bool,
    pub explore: bool,
    pub check_regression: bool,
    pub update_baseline: bool,
    pub vars: BTreeMap<String, String>,
    /// Variables that count as part of the environment, and beat it.
    pub env: BTreeMap<String, String>,
    pub(crate) more: MoreOptions,
}

/// Those that only the command line has.
#[derive(Clone, Default)]
pub(crate) struct MoreOptions {
    pub secrets: BTreeSet<String>,
    pub platform: Option<Platform>,
    pub connection: Connection,
    pub sign_in: Option<String>,
    pub timeout: Option<Duration>,
    pub strict: bool,
    pub no_model: bool,
    pub seed: Option<u64>,
    pub rounds: Option<usize>,
    pub replays: Option<usize>,
}

/// Why there is no summary.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The project or an option is wrong, and nothing ran.
    #[error("{0}")]
    BadInput(String),
    /// The results could not be recorded.
    #[error("{0}")]
    Blocked(String),
}

/// Runs a project's stories and writes their results. It blocks until they have ended, prints its progress on stderr, and
/// handles no signal.
pub fn run(options: &Options) -> Result<Summary, Error> {
    let ran = on_a_thread(async || {
        let store = Store::find(options.project.as_deref())?;
        let say = |text: &str| stage::tell(text);
        Ok(run_all(options, &store, &Interrupt::default(), &say).await?.0)
    });
    ran.map_err(|error| match InputErrors::of(error) {
        Ok(InputErrors(errors)) => {
            Error::BadInput(errors.iter().map(InputError::to_string).collect::<Vec<_>>().join("\n"))
        }
        Err(other) => Error::Blocked(format!("{other:#}")),
    })
}

/// With a runtime of its own, so that the caller may have one too.
pub(crate) fn on_a_thread<T: Send>(
    work: impl AsyncFnOnce() -> anyhow::Result<T> + Send,
) -> anyhow::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread =
            thread.spawn_scoped(scope, || tokio::runtime::Runtime::new()?.block_on(work()))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// What the stories of one command share.
pub(crate) struct Shared<'a> {
    pub options: &'a Options,
    pub project: &'a Project,
    pub store: &'a Store,
    pub interrupt: &'a Interrupt,
    pub model: Arc<Result<Model, Lack>>,
    pub say: &'a dyn Fn(&str),
}

impl<'a> Shared<'a> {
    pub fn new(
        options: &'a Options,
        project: &'a Project,
        store: &'a Store,
        interrupt: &'a Interrupt,
        say: &'a dyn Fn(&str),
    ) -> Self {
        let model = match options.more.no_model {
            true => Err(Lack::Declined),
            false => Model::from_environment(&project.environment.all, options.model.as_deref()),
        };
        Self { options, project, store, interrupt, model: Arc::new(model), say }
    }
}

/// Gives the runs too, for the reports that any command can write.
pub(crate) async fn run_all(
    options: &Options,
    store: &Store,
    interrupt: &Interrupt,
    say: &dyn Fn(&str),
) -> anyhow::Result<(Summary, Suite)> {
    if options.check_regression && options.update_baseline {
        return Err(InputError::new("a baseline cannot be checked and stored at once")
            .help("choose one")
            .into());
    }
    let project = Project::open(options.project_dir.as_deref(), &options.env)?;
    let (stories, notes) = project.stories(options.filter.as_deref())?;
    notes.iter().for_each(|note| stage::tell(&format!("warning: {note}")));
    let shared = Shared::new(options, &project, store, interrupt, say);
    let stages: Vec<Stage<'_>> =
        stories.iter().map(|story| Stage::new(&shared, story)).collect::<Result<_, _>>()?;
    let _live = store.go_live();
    let results = Results::begin(&project, options.append)?;
    let (mut summary, mut suite) = (Summary::begin(&results), Suite::default());
    for stage in stages {
        let story = stage.story;
        let (tests, notes) = modes::play(stage, &results).await?;
        let reports = tests
            .iter()
            .map(|test| results.write(story, test, &notes))
            .collect::<anyhow::Result<Vec<_>>>()?;
        summary.add(story, &tests, &reports, notes);
        for test in tests {
            suite.gaps.extend(test.run.is_none().then(|| format!("{}: {}", story.id, test.reason)));
            suite.runs.extend(test.run);
        }
    }
    summary.finish(interrupt.stop.is_cancelled())?;
    if options.upload
        && let Err(error) = upload::to_github(&results, &project.environment.all).await
    {
        stage::tell(&format!("warning: the results were not uploaded: {error:#}"));
    }
    Ok((summary, suite))
}
