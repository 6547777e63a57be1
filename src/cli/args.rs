//! The command line's grammar and its help.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::{Args, Parser, Subcommand};
use qa_agent_core::Platform;
use strum::VariantNames;
use url::Url;

use super::explore_args::{DRIVE_EXAMPLES, DriveArgs, RecordArgs};
use super::import_args::{ConvertArgs, ExportArgs, ReadingArgs};
use super::lifecycle::args::{ClaimCommand, LifecycleCommand, RunCommand};
use super::pipeline_args::{PIPELINE_EXAMPLES, PipelineCommand};
use super::story_args::{STORY_EXAMPLES, StoryArgs};
use super::team::args::TeamCommand;
use crate::engine::{Given, Screenshots};
use crate::flow::dialects::variable_for;
use crate::flow::{duration, template};
use crate::input_error::InputError;
use crate::platforms::Connection;
use crate::regression::baseline::Aspect;
use crate::suite::BaselineUse;
use crate::suite::shard::Shard;

const EXAMPLES: &str = "Examples:
  qa-agent demo                                   See the main job on a bundled shop
  qa-agent run checkout.yaml --update-baseline    Store what the journey looks like
  qa-agent run checkout.yaml --check-regression   Say what has changed since
  qa-agent serve                                  Run flows and review changes in a browser
  qa-agent start --request TEXT --module M --task T   Begin a reviewed task

Exit codes:
  0 passed   1 failed or regressed   2 bad input   3 blocked   4 needs confirmation
  130 interrupted";

const RUN_EXAMPLES: &str = "Examples:
  qa-agent run checkout.yaml --var BASE_URL=http://localhost:3000
  qa-agent run flows/ --tag smoke --profile chromium --profile firefox
  qa-agent run flows/ --check-regression --junit results.xml
  qa-agent run flows/ --workers 4 --shard 1/3 --retries 1
  qa-agent run .maestro/ -e USER=ada --check-regression

A flow:
  url: ${BASE_URL}/login
  steps:
    - fill: { label: Email, value: ada@example.com }
    - tap: Continue
    - assertVisible: Check your inbox";

/// Runs UI flows, replays them, and says what regressed against a stored baseline.
#[derive(Parser)]
#[command(name = "qa-agent", bin_name = "qa-agent", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    /// The project's folder [default: the nearest with a .qa-agent/, or else this one]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Everywhere")]
    pub project: Option<PathBuf>,
    /// Print exactly one JSON document on stdout, errors included
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run flow files, or every flow under a folder: ours, Maestro's, AppClaw's or browser-qa's
    #[command(after_help = RUN_EXAMPLES, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
    #[command(disable_help_subcommand = true, subcommand_help_heading = "For a task's open run")]
    Run {
        #[command(subcommand)]
        recording: Option<Box<RunCommand>>,
        /// Flow files and folders
        #[arg(value_name = "PATH", required_unless_present_any = ["flow", "all"])]
        paths: Vec<PathBuf>,
        /// Every flow of the project
        #[arg(long, conflicts_with_all = ["paths", "flow"])]
        all: bool,
        /// A flow file; `qa-agent --flow FILE` needs no `run`
        #[arg(long, value_name = "FILE")]
        flow: Vec<PathBuf>,
        #[command(flatten)]
        options: RunArgs,
        #[command(flatten)]
        reading: ReadingArgs,
    },
    /// Replay the OperationPlan that a passing run left
    #[command(
        after_help = "Example:\n  qa-agent replay .qa-agent/runs/RUN/plan.json --check-regression"
    )]
    Replay {
        /// A plan.json
        plan: PathBuf,
        #[command(flatten)]
        options: RunArgs,
    },
    /// Make a flow by using the app: in a browser's window, or on a page that shows a phone
    #[command(
        after_help = "Examples:\n  qa-agent record http://localhost:3000/ --out checkout.yaml\n  qa-agent record --app com.example.shop"
    )]
    Record(RecordArgs),
    /// Make a flow one step at a time, for coding agents
    #[command(after_help = DRIVE_EXAMPLES)]
    Drive(DriveArgs),
    /// Serve driving and running to a coding agent, over the Model Context Protocol on stdio
    #[command(
        after_help = "In a client's configuration:\n  { \"mcpServers\": { \"qa-agent\": { \"command\": \"qa-agent\", \"args\": [\"mcp\"] } } }"
    )]
    Mcp,
    /// Stories in plain words: a model explores once, and the result replays without one
    #[command(after_help = STORY_EXAMPLES)]
    Story(StoryArgs),
    /// From a ticket to cases, flows, a run and defects: locally, or with Jira, Qase and GitHub
    #[command(subcommand, after_help = PIPELINE_EXAMPLES)]
    Pipeline(Box<PipelineCommand>),
    #[command(flatten)]
    Team(Box<TeamCommand>),
    /// Validate flows and stories, without a device or any variable's value
    #[command(after_help = "Example:\n  qa-agent check flows/")]
    Check {
        /// Flow files and folders
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        reading: ReadingArgs,
    },
    /// Write Maestro, AppClaw or browser-qa flows as qa-agent's own
    #[command(
        after_help = "Examples:\n  qa-agent convert .maestro/login.yaml\n  qa-agent convert .maestro/ --out flows/"
    )]
    Convert(ConvertArgs),
    /// Write a flow or a plan for Playwright or Maestro
    #[command(
        after_help = "Examples:\n  qa-agent export checkout.yaml --to playwright --out e2e/\n  qa-agent export .qa-agent/runs/RUN/plan.json --to maestro"
    )]
    Export(ExportArgs),
    /// Make the edits that an ADAPTED replay proposes, in its flow and in its plan
    #[command(after_help = "Example:\n  qa-agent apply run-20300131090000-1a2b3c4d")]
    Apply {
        /// A run's id or folder
        run: PathBuf,
    },
    /// List, show, accept and remove baselines
    #[command(subcommand)]
    Baseline(BaselineCommand),
    /// Report a stored run again, or join the results of shards
    #[command(subcommand)]
    Report(ReportCommand),
    /// List the stored runs, or remove old ones
    #[command(subcommand)]
    Runs(RunsCommand),
    /// Compare two pictures: exit 0 if they are the same, 1 if not
    #[command(after_help = "Example:\n  qa-agent diff before.png after.png --out diff.png")]
    Diff {
        /// The first picture, PNG or JPEG
        a: PathBuf,
        /// The second picture
        b: PathBuf,
        /// Where to write a PNG with the differences marked
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Print a screen's elements, or those that a selector matches
    #[command(
        after_help = "Examples:\n  qa-agent inspect --url http://localhost:3000\n  qa-agent inspect --url http://localhost:3000 --select '{ role: button, text: Save }'\n  qa-agent inspect --platform android\n  qa-agent inspect --from window_dump.xml"
    )]
    Inspect(InspectArgs),
    /// Probe this machine, and note the tools that a coding agent has
    #[command(subcommand)]
    Host(HostCommand),
    /// List the browsers, phones, emulators and simulators that can be driven
    Devices,
    /// List the profiles, built-in and the project's own
    Profiles,
    /// See the main job on a bundled shop, with nothing to set up
    #[command(
        after_help = "Examples:\n  qa-agent demo\n  qa-agent demo --serve --changed    Only serve the shop, for flows of your own"
    )]
    Demo(DemoArgs),
    /// Print the JSON Schema of flow files, for editors
    #[command(after_help = "Example:\n  qa-agent schema > flow.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(qa-agent completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the version
    Version,
    #[command(flatten)]
    Lifecycle(Box<LifecycleCommand>),
}

#[derive(Subcommand)]
pub enum BaselineCommand {
    /// List the stored baselines
    List,
    /// Print the steps and screens of a flow's baselines
    Show(BaselineChoice),
    /// Make a run that passed the baseline of its flow, without running again
    Accept {
        /// A run's id or folder, such as one downloaded from CI
        run: PathBuf,
        /// Only the changes at these steps; 0 is the first screen
        #[arg(long, value_name = "N", value_delimiter = ',')]
        step: Vec<usize>,
        /// Only this of those steps
        #[arg(long, value_name = "WHAT", requires = "step")]
        only: Option<Aspect>,
    },
    /// Remove a flow's baselines
    Remove(BaselineChoice),
}

#[derive(Subcommand)]
pub enum ReportCommand {
    /// Print a stored run and write its report, also of one that was killed; exit as the run would
    Show {
        /// A run's id or folder
        run: PathBuf,
        #[command(flatten)]
        files: ReportFiles,
    },
    /// Print the messages of reports, to translate into another language
    #[command(after_help = "Example:\n  qa-agent report messages > .qa-agent/languages/de.toml")]
    Messages,
    /// Join the results of shards into one report; exit as one run of them all would
    #[command(after_help = "Example:\n  qa-agent report merge downloads/ --junit results.xml")]
    Merge {
        /// Each shard's .qa-agent/runs folder, or a folder that holds them
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        files: ReportFiles,
    },
}

#[derive(Subcommand)]
pub enum RunsCommand {
    /// List the latest runs
    List {
        /// How many
        #[arg(long, value_name = "N", default_value_t = 20)]
        last: usize,
    },
    /// Remove old runs, but none that is running or that something refers to
    #[command(after_help = "Example:\n  qa-agent runs prune --keep 3 --older-than 7d")]
    Prune {
        /// Keep so many of each flow and profile, and so many suites
        #[arg(long, value_name = "N", default_value_t = 10)]
        keep: usize,
        /// Also keep all that are younger, such as 12h or 7d
        #[arg(long, value_name = "AGE", value_parser = age)]
        older_than: Option<Duration>,
        /// Only say what would go
        #[arg(long)]
        dry_run: bool,
    },
}

fn age(text: &str) -> Result<Duration, &'static str> {
    let span = text
        .parse::<jiff::Span>()
        .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    span.ok().and_then(|age| age.try_into().ok()).ok_or("write an age such as 90m, 12h, 7d or 2w")
}

#[derive(Args, Default)]
pub struct ReportFiles {
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write the results as Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Keep a comment with the results on a pull request: =OWNER/NAME#12, or else the workflow's own
    #[arg(long, value_name = "PR", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub pr_comment: Option<String>,
    /// Tells that comment from others [default: the workflow and its job, or the ticket]
    #[arg(long, value_name = "NAME")]
    pub comment_name: Option<String>,
    /// Post the results to TEAMS_WEBHOOK_URL
    #[arg(long)]
    pub teams: bool,
}

#[derive(Args)]
pub struct BaselineChoice {
    /// The flow's path, id or name
    pub flow: String,
    /// Only this profile's
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
}

#[derive(Subcommand)]
pub enum HostCommand {
    /// Try a browser or a device for real, and say how to fix what fails
    #[command(
        after_help = "Examples:\n  qa-agent host doctor --platform web --profile firefox\n  qa-agent host doctor --platform android --app com.example.shop\n  qa-agent host doctor --platform ios --webdriver-url http://mac.local:4723"
    )]
    Doctor {
        /// Also look for this app, by its id or its build
        #[arg(long, value_name = "ID")]
        app: Option<String>,
        #[command(flatten)]
        device: DeviceArgs,
    },
    /// Install a helper on a device
    #[command(subcommand)]
    Install(Helper),
    #[command(flatten)]
    Claims(ClaimCommand),
}

#[derive(Subcommand)]
pub enum Helper {
    /// The UiAutomator2 server, which reads Android's screen faster and types any script
    #[command(after_help = "Example:\n  qa-agent host install uiautomator2 --device emulator-5554")]
    Uiautomator2 {
        /// One of the ids that `qa-agent devices` lists
        #[arg(long, value_name = "ID")]
        device: Option<String>,
        /// Its npm package as a .tgz file, in place of a download
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct BaselineArgs {
    /// Compare with the stored baseline
    #[arg(long, conflicts_with = "update_baseline")]
    check_regression: bool,
    /// The same, but only run a flow that has no baseline
    #[arg(long, conflicts_with_all = ["check_regression", "update_baseline"])]
    check_if_stored: bool,
    /// Store the run as the baseline, if it passes
    #[arg(long)]
    update_baseline: bool,
    /// Run so many times, and mask what varies by itself
    #[arg(long, value_name = "N", requires = "update_baseline", value_parser = clap::value_parser!(u8).range(1..=50))]
    samples: Option<u8>,
}

impl BaselineArgs {
    pub fn wanted(&self) -> BaselineUse {
        match (self.check_regression, self.update_baseline) {
            (true, _) => BaselineUse::Check,
            (_, true) => BaselineUse::Update { samples: self.samples.map_or(1, usize::from) },
            _ if self.check_if_stored => BaselineUse::CheckIfStored,
            _ => BaselineUse::Ignore,
        }
    }
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub baseline: BaselineArgs,
    /// Fail a replay's step where it would be adapted
    #[arg(long)]
    pub strict: bool,
    /// Record the screen, where the platform can
    #[arg(long)]
    pub video: bool,
    /// Run with this profile; repeat for several [default: chromium, android or ios, by platform]
    #[arg(long, value_name = "NAME")]
    pub profile: Vec<String>,
    #[command(flatten)]
    pub variables: VariableArgs,
    /// Use this site's stored variables, and run no flow that names another site
    #[arg(long, value_name = "NAME")]
    pub site: Option<String>,
    /// Start from this saved sign-in
    #[arg(long, value_name = "NAME")]
    pub sign_in: Option<String>,
    /// Wait for any other command that runs the same flow with this option, as schedules do
    #[arg(long)]
    pub alone: bool,
    /// When to take pictures
    #[arg(long, value_name = "WHEN", default_value_t = Screenshots::EveryStep)]
    pub screenshots: Screenshots,
    /// How long a step waits for its target [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub timeout: Option<Duration>,
    /// Only flows with this tag; repeat for any of several
    #[arg(long)]
    pub tag: Vec<String>,
    /// The same, with commas between the tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    pub include_tags: Vec<String>,
    /// No flows with any of these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    pub exclude_tags: Vec<String>,
    /// Only flows whose name, id or path holds this text
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Run so many flows at once; a phone still takes one at a time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub workers: u16,
    /// Run only part I of N, for `report merge` to join
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Try a flow that did not pass so many more times; one that then passes is FLAKY
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u8).range(0..=20))]
    pub retries: u8,
    /// Run each flow so many times, and say how often it passed
    #[arg(long, value_name = "N", conflicts_with_all = ["retries", "update_baseline"], value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub repeat: Option<u16>,
    #[command(flatten)]
    pub files: ReportFiles,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

#[derive(Args, Clone, Default)]
pub struct VariableArgs {
    /// Give a variable its value
    #[arg(long, value_name = "KEY=VALUE")]
    pub var: Vec<String>,
    /// Treat a variable as secret; its value comes from the environment
    #[arg(long, value_name = "KEY")]
    pub secret: Vec<String>,
}

impl VariableArgs {
    /// No message here quotes an argument, which may hold a password.
    pub fn given(&self) -> Result<Given, InputError> {
        let mut given = Given::from_environment();
        for assignment in &self.var {
            let pair = assignment
                .split_once('=')
                .map(|(name, value)| (variable_for(name), value))
                .filter(|(name, _)| template::is_name(name));
            let (name, value) = pair.ok_or_else(|| {
                InputError::new("a `--var` is not of the form KEY=VALUE")
                    .help("write it as `--var BASE_URL=http://localhost:3000`")
            })?;
            given.vars.insert(name, value.to_owned());
        }
        for name in &self.secret {
            if !template::is_name(name) {
                return Err(InputError::new("`--secret` takes only a variable's name")
                    .help("put the value in the environment, where other users cannot see it"));
            }
            given.secrets.insert(name.clone());
        }
        Ok(given)
    }
}

#[derive(Args)]
pub struct ConnectionArgs {
    /// The platform [default: the profile's or the flow's, else web]
    #[arg(long, value_parser = clap::builder::PossibleValuesParser::new(Platform::VARIANTS).try_map(|name| name.parse::<Platform>()))]
    pub platform: Option<Platform>,
    /// One of the ids that `qa-agent devices` lists
    #[arg(long, value_name = "ID")]
    pub device: Option<String>,
    /// Use this WebDriver server, grid or Appium instead of starting one
    #[arg(long, value_name = "URL")]
    pub webdriver_url: Option<String>,
    /// Show the window of the browser, emulator or simulator
    #[arg(long)]
    pub headed: bool,
}

impl ConnectionArgs {
    /// The address is checked here and not by clap, whose message would quote its credentials.
    pub fn connection(&self) -> Result<Connection, InputError> {
        let parse = |text: &String| {
            Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
        };
        let wrong = || {
            InputError::new("`--webdriver-url` is not an http or https address")
                .help("write one such as http://localhost:4444")
        };
        let webdriver_url =
            self.webdriver_url.as_ref().map(|text| parse(text).ok_or_else(wrong)).transpose()?;
        let connection = Connection {
            device: self.device.clone(),
            webdriver_url,
            headed: self.headed,
            app: None,
        };
        if self.platform == Some(Platform::Android) {
            connection.refuse_server_for_android()?;
        }
        Ok(connection)
    }
}

/// One browser or device, for commands that run no flow.
#[derive(Args)]
pub struct DeviceArgs {
    /// The profile to use [default: chromium, android or ios, by platform]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

#[derive(Args)]
pub struct InspectArgs {
    /// The page to open; a phone is read as it is
    #[arg(long, conflicts_with = "from")]
    pub url: Option<String>,
    /// A saved Android or iOS hierarchy, or a .json file in a run's screens/ folder
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// Only what this selector matches, in YAML as in a flow; exit 1 if nothing does
    #[arg(long, value_name = "SELECTOR")]
    pub select: Option<String>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(Args)]
pub struct DemoArgs {
    /// Only serve the shop, until Ctrl-C
    #[arg(long)]
    pub serve: bool,
    /// Serve the release that has the regressions
    #[arg(long, requires = "serve")]
    pub changed: bool,
    /// The port to serve on; 0 takes a free one
    #[arg(long, requires = "serve", default_value_t = 8750)]
    pub port: u16,
    #[command(flatten)]
    pub device: DeviceArgs,
}
