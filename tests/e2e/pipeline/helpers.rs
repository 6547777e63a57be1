//! `pipeline key`, and the workflows that use it.

use std::process::Command;

use crate::support::{Finished, Project};

#[test]
fn a_key_comes_from_the_title_then_the_branch_then_the_body() {
    let mut project = Project::new();
    let key = |project: &Project, [title, branch, body]: [&str; 3]| {
        project.text(&["pipeline", "key", "--title", title, "--branch", branch, "--body", body])
    };
    assert_eq!(key(&project, ["TA-1: Fix", "feature/TA-2-fix", "TA-3"]).exits(0).stdout, "TA-1\n");
    assert_eq!(
        key(&project, ["--json as UTF-8", "feature/TA-2-fix", "TA-3"]).exits(0).stdout,
        "TA-2\n"
    );
    assert_eq!(key(&project, ["", "main", "- SHA-256\n- see TA-3"]).exits(0).stdout, "TA-3\n");
    assert_eq!(key(&project, ["UTF-8", "feature/ta-2", "SHA-256"]).exits(1).stdout, "");
    assert!(project.pipeline(&["key"]).exits(1).document()["jira_key"].is_null());
    assert_eq!(
        key(project.set("JIRA_PROJECTS", "PAY, TA"), ["X1-1", "feature/ta-2", ""]).exits(0).stdout,
        "TA-2\n"
    );
}

/// The shell script of each step.
fn scripts_in(workflow: &str) -> Vec<String> {
    let script =
        regex::Regex::new(r"(?m)^        run: (?:\|\n((?:          .*\n)+)|(.*))").unwrap();
    script
        .captures_iter(workflow)
        .map(|found| found.get(1).or(found.get(2)).unwrap().as_str().to_owned())
        .collect()
}

fn written(project: &Project, template: &str) -> String {
    project.read(
        project.pipeline(&["workflow", template]).exits(0).document()["file"].as_str().unwrap(),
    )
}

/// Runs a workflow's last script as GitHub does, with a `gh` that prints its arguments.
fn run_last(project: &Project, template: &str, environment: &[(&str, &str)]) -> Finished {
    let script = format!(
        "gh() {{ printf '%s\\n' \"$@\"; }}\n{}",
        scripts_in(&written(project, template)).pop().unwrap()
    );
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_qa-agent")).parent().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-e", "-c", &script])
        .current_dir(project.path(""))
        .env_clear()
        .envs(environment.iter().copied());
    bash.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
        .output()
        .unwrap()
        .into()
}

#[test]
fn no_text_of_an_event_reaches_a_shell_as_code() {
    let project = Project::new();
    for template in ["pipeline", "trigger", "regression"] {
        let workflow = written(&project, template);
        let scripts = scripts_in(&workflow);
        assert_eq!(scripts.len(), workflow.matches(" run: ").count());
        assert!(scripts.iter().all(|script| !script.contains("${{")), "{template}");
    }
    let hostile = "\"; touch hit; $(touch hit) `touch hit` '\n--help";
    let mut event = vec![
        ("TITLE", hostile),
        ("BRANCH", hostile),
        ("QA_REPO", "acme/qa"),
        ("GITHUB_REPOSITORY", "acme/shop"),
        ("NUMBER", "7"),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ];
    assert_eq!(run_last(&project, "trigger", &event).exits(0).stdout, "");
    assert!(project.read("summary").contains("names no ticket"));
    event.push(("BODY", "$(touch hit) TA-3"));
    run_last(&project, "trigger", &event)
        .exits(0)
        .says("repos/acme/qa/dispatches")
        .says("[jira_key]=TA-3\n")
        .says("[pull_request]=acme/shop#7\n");
    run_last(&project, "pipeline", &[("TICKET", hostile), ("PULL_REQUEST", hostile)])
        .exits(2)
        .says("that is no ticket's key");
    run_last(&project, "regression", &[("TEAMS_WEBHOOK_URL", "")]).exits(2).says("needs a token");
    assert!(!project.path("hit").exists());
}

#[test]
fn an_edited_workflow_is_not_replaced_unasked() {
    let project = Project::new();
    project.write(".github/workflows/test-on-pr.yml", "mine");
    project.pipeline(&["workflow", "regression"]).exits(2).says("--force");
    assert_eq!(project.read(".github/workflows/test-on-pr.yml"), "mine");
    project.pipeline(&["workflow", "regression", "--force"]).exits(0);
    assert!(project.read(".github/workflows/test-on-pr.yml").contains("--shard"));
}
