//! The grammar of `pipeline`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::args::ReportFiles;
use super::story_args::ExploringArgs;
use crate::pipeline::workflows::Workflow;

pub const PIPELINE_EXAMPLES: &str = "Examples:
  qa-agent pipeline run ticket.md --base-url http://localhost:3000
  qa-agent pipeline run PROJ-123 --secret ADMIN_PASSWORD --dry-run
  qa-agent pipeline plan PROJ-123 --json | qa-agent pipeline design --input -

Without these variables, all stays on this machine:
  Jira     JIRA_API_TOKEN, JIRA_EMAIL, and JIRA_CLOUD_ID or JIRA_BASE_URL
  Qase     QASE_API_TOKEN and DEFAULT_QASE_PROJECT
  GitHub   CROSS_REPO_TOKEN
  Teams    TEAMS_WEBHOOK_URL";

#[derive(Subcommand)]
pub enum PipelineCommand {
    /// Run all five stages. It takes up what an earlier command left, and makes nothing twice
    #[command(after_help = PIPELINE_EXAMPLES)]
    Run {
        #[command(flatten)]
        ticket: TicketArgs,
        #[command(flatten)]
        files: ReportFiles,
    },
    /// Read a ticket, find its acceptance criteria and score it
    Plan(TicketArgs),
    /// Write test cases for the criteria
    Design(StageArgs),
    /// Make a flow and a plan of each case, on a branch and in a pull request
    Automate(StageArgs),
    /// Run the flows, and report each step
    Execute(StageArgs),
    /// Edit outdated flows, and file defects
    Heal(StageArgs),
    /// Print the first ticket key in a title, a branch or a body; exit 1 if there is none
    #[command(
        after_help = "Example:\n  qa-agent pipeline key --title \"$TITLE\" --branch \"$BRANCH\" --body \"$BODY\""
    )]
    Key {
        /// A pull request's title
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        title: Option<OsString>,
        /// Its branch
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        branch: Option<OsString>,
        /// Its description
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        body: Option<OsString>,
        /// Only keys of these Jira projects, and in any case [default: JIRA_PROJECTS]
        #[arg(long, value_name = "A,B")]
        projects: Option<String>,
    },
    /// Print the JSON Schema of what a stage gives
    Schema {
        /// The stage, or `run` for the summary
        #[arg(default_value = "run", value_parser = ["run", "plan", "design", "automate", "execute", "heal"])]
        stage: String,
    },
    /// Write a workflow for GitHub Actions into .github/workflows/
    Workflow {
        /// Which
        template: Workflow,
        /// Replace a file that is there
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct TicketArgs {
    /// A Jira key, or a Markdown file
    pub ticket: String,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct StageArgs {
    /// The Jira key or the Markdown file that the stage before was run for
    #[arg(required_unless_present = "input", conflicts_with = "input")]
    pub ticket: Option<String>,
    /// The JSON of the stage before, or - for stdin
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    #[command(flatten)]
    pub common: CommonArgs,
}

/// Every stage takes them all, so that a script can give each the same.
#[derive(Args)]
pub struct CommonArgs {
    /// The app's address [default: DEFAULT_BASE_URL, or BASE_URL]
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// A phone's app, by its id or its build; on Android unless told otherwise
    #[arg(long, value_name = "ID", conflicts_with = "base_url")]
    pub app: Option<String>,
    /// Show every write to a service, to git and to the ticket's store, and make none
    #[arg(long)]
    pub dry_run: bool,
    /// Use no service, whatever the environment says
    #[arg(long)]
    pub local: bool,
    /// Stop at a ticket that scores less, of 5 [default: 2]
    #[arg(long, value_name = "SCORE", value_parser = threshold)]
    pub threshold: Option<f64>,
    /// Let a ticket pass although some of its cases are for a person
    #[arg(long)]
    pub allow_manual: bool,
    /// The code of Qase's project [default: DEFAULT_QASE_PROJECT]
    #[arg(long, value_name = "CODE")]
    pub qase_project: Option<String>,
    /// The folder that gets a folder of flows for each ticket
    #[arg(long, value_name = "DIR", default_value = "flows")]
    pub flows_dir: String,
    /// The branch to start from [default: GitHub's default one, or else what is checked out]
    #[arg(long, value_name = "NAME")]
    pub base_branch: Option<String>,
    /// Also commit Playwright tests with page objects
    #[arg(long)]
    pub playwright: bool,
    /// Run this hook before each run of a case
    #[arg(long, value_name = "HOOK")]
    pub setup: Vec<String>,
    /// Run this hook after each
    #[arg(long, value_name = "HOOK")]
    pub teardown: Vec<String>,
    /// The folder with hooks/ and .env.local [default: ./qagent, or else this one]
    #[arg(long, value_name = "DIR")]
    pub project_dir: Option<PathBuf>,
    /// Use no model: only take the ticket's own steps
    #[arg(long)]
    pub no_model: bool,
    #[command(flatten)]
    pub exploring: ExploringArgs,
}

fn threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|score| (0.0..=5.0).contains(score)).ok_or("write a score from 0 to 5")
}
