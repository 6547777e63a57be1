//! The pipeline, with real browsers and real git repositories.

mod branch;
mod captures;
mod connected;
mod django;
mod gates;
mod healing;
mod helpers;
mod models;
mod publishing;
mod safety;
mod services;

use std::process::Command;

use serde_json::{Value, json};
use services::{Services, TOKENS, in_adf, list};

use crate::support::{Finished, Project, Site};

const BRANCH: &str = "feature/automation-shop-1";
const PAGE: &str = r#"<h1>Shop</h1><button id=add onclick="out.textContent = 'Added to the cart'">Add</button><p id=out></p>"#;
const GOAL: &str =
    "Shoppers want to collect mugs in a cart, so that they can pay for all of them at once.";
const ADDING: &str =
    "- A mug can be added\n  - Click \"Add\"\n  - Verify that \"Added to the cart\" is shown\n";
const COUNTING: &str = "- The cart counts\n  - Click \"Add\"\n  - Verify that \"1 mug\" is shown\n  - Verify that \"Shop\" is shown\n";

fn ticket(criteria: &str) -> String {
    format!("# SHOP-1: A cart\n\n{GOAL}\n\n## Acceptance criteria\n\n{criteria}")
}

/// A repository with a ticket of these criteria, and a page.
fn shop(criteria: &str) -> (Project, Site) {
    let mut project = Project::new();
    let site = project.serve_page(PAGE);
    project.write("SHOP-1.md", ticket(criteria));
    project.init_git();
    (project, site)
}

/// The same with the ticket in Jira, and a remote on GitHub.
fn connected_shop(services: &Services, criteria: &str) -> (Project, Site) {
    let (mut project, site) = shop("");
    project.connect(services, &ticket(criteria));
    (project, site)
}

impl Project {
    fn pipeline(&self, arguments: &[&str]) -> Finished {
        self.json(&[&["pipeline"], arguments].concat())
    }

    /// All the stages for `SHOP-1`, with little patience for a step.
    fn all_stages(&self, options: &[&str]) -> Finished {
        self.pipeline(&[&["run", "SHOP-1", "--timeout=1s"], options].concat())
    }

    /// Puts another page at the same address.
    fn deploy(&self, page: &str) {
        self.write(
            "site/index.html",
            format!("<!doctype html><meta charset=utf-8><link rel=icon href=data:,>{page}"),
        );
    }

    #[track_caller]
    fn in_git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=QA",
            "-c",
            "user.email=qa@example.com",
            "-c",
            "commit.gpgsign=false",
        ])
        .args(arguments);
        Finished::from(git.current_dir(self.path("")).output().unwrap())
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    }

    fn init_git(&mut self) {
        self.set("GIT_CONFIG_GLOBAL", "/dev/null");
        self.write(".gitignore", "/site/\n/hub/\n/.qa-agent/\n");
        self.in_git(&["init", "--quiet", "--initial-branch=main"]);
        self.in_git(&["add", "."]);
        self.in_git(&["commit", "--quiet", "--message=Begin"]);
    }

    fn connect(&mut self, services: &Services, ticket: &str) {
        services.connect(self);
        self.in_git(&["clone", "--quiet", "--bare", ".", "hub/qa.git"]);
        self.in_git(&["remote", "add", "origin", &format!("{}/acme/qa.git", services.address)]);
        let world = &mut *services.world();
        world.github.root = self.path("hub");
        let title = ticket.lines().next().unwrap().split_once(": ").unwrap().1;
        world.jira.add("SHOP-1", json!({ "summary": title, "description": in_adf(ticket) }));
    }

    /// Leaves only what a new checkout has.
    fn forget_everything(&self) {
        std::fs::remove_dir_all(self.path(".qa-agent/pipeline")).unwrap();
        self.in_git(&["update-ref", "-d", &format!("refs/heads/{BRANCH}")]);
    }

    /// What a stage has stored, which must fit its schema.
    #[track_caller]
    fn stage(&self, stage: &str) -> Value {
        let file = format!(
            ".qa-agent/pipeline/SHOP-1/{}.json",
            if stage == "run" { "summary" } else { stage }
        );
        let document: Value = serde_json::from_str(&self.read(file)).unwrap();
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        compiler.add_resource("urn:stage", self.pipeline(&["schema", stage]).document()).unwrap();
        let schema = compiler.compile("urn:stage", &mut schemas).unwrap();
        schemas.validate(&document, schema).unwrap_or_else(|error| panic!("{error:#}"));
        assert!(schemas.validate(&json!({ "jira_key": "SHOP-1" }), schema).is_err());
        document
    }

    fn flow_on_branch(&self, case: usize) -> String {
        self.in_git(&[
            "show",
            &format!(
                "{BRANCH}:{}",
                self.stage("automate")["scripts"][case]["file"].as_str().unwrap()
            ),
        ])
    }

    /// Neither printed, nor in a file or a commit.
    #[track_caller]
    fn has_kept(&self, secrets: &[&str], finished: &Finished) {
        let files = [".qa-agent", ".git"].into_iter().flat_map(|folder| self.files(folder));
        let files = files.map(|(file, bytes)| {
            (file.display().to_string(), String::from_utf8_lossy(&bytes).into_owned())
        });
        let commits = self.in_git(&["log", "--patch", "--all", "--not", "main"]);
        for (place, text) in files.chain([
            ("the output".into(), finished.stdout.clone() + &finished.stderr),
            ("a commit".into(), commits),
        ]) {
            secrets
                .iter()
                .chain(&TOKENS)
                .for_each(|secret| assert!(!text.contains(secret), "{secret} is in {place}"));
        }
    }
}

/// A field of each entry, as text.
fn each(entries: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list(entries).iter().map(|entry| text(&entry[field])).collect()
}

impl Finished {
    fn verdicts(&self) -> Vec<String> {
        each(&self.document()["results"], "outcome")
    }
}

impl Services {
    /// How many suites, cases, plans and defects Qase has, and then the bugs, pull requests and comments.
    fn counts(&self) -> [usize; 7] {
        let world = &mut *self.world();
        let [suites, cases, plans, defects] =
            ["suite", "case", "plan", "defect"].map(|kind| world.qase.all(kind).len());
        [
            suites,
            cases,
            plans,
            defects,
            world.jira.bugs().len(),
            world.github.pulls.len(),
            world.github.comments.len(),
        ]
    }

    fn in_qase(&self, kind: &str) -> Value {
        json!(self.world().qase.all(kind))
    }
}
