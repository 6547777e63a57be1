//! What goes wrong between us and the services, and what people change in them.

use serde_json::json;

use super::services::{Mishap, Services, in_adf, list};
use super::{ADDING, BRANCH, COUNTING, PAGE, connected_shop, each, ticket};
use crate::support::{Finished, eventually, signal};

pub const CREATIONS: [&str; 13] = [
    "POST qase/suite",
    "POST qase/case",
    "POST qase/plan",
    "POST github/pulls",
    "POST qase/run",
    "POST qase/attachment",
    "POST qase/result/N",
    "POST qase/run/N/complete",
    "POST jira/issue",
    "POST jira/issueLink",
    "POST jira/issue/N/attachments",
    "POST qase/defect",
    "POST github/issues/N/comments",
];

fn befall(services: &Services, mishap: Mishap, kinds: &[&str]) {
    services.world().mishaps.extend(kinds.iter().map(|kind| (kind.to_string(), mishap)));
}

#[track_caller]
fn has_each_once(services: &Services) {
    assert_eq!(services.counts(), [1, 1, 1, 1, 1, 1, 1]);
    let world = &mut *services.world();
    let bug = &world.jira.bugs()[0];
    assert_eq!(
        [
            world.qase.all("run").len(),
            world.qase.all("result").len(),
            world.jira.files.len(),
            list(&bug["fields"]["issuelinks"]).len()
        ],
        [1, 1, 2, 1]
    );
    assert!(world.mishaps.is_empty() && list(&bug["comments"]).is_empty());
}

pub fn lost_answers(services: &Services) {
    let (mut project, _site) = connected_shop(services, COUNTING);
    project.set("QA_AGENT_SERVICE_TIMEOUT", "15s");
    befall(services, Mishap::AnswerLost, &CREATIONS);
    befall(services, Mishap::AnswerLost, &["POST teams/workflows"]);
    services.world().jira.lag = 2;
    project.all_stages(&[]).exits(1).says("so it is not sent again");
    has_each_once(services);
    assert_eq!(
        (services.in_qase("attachment").as_array().unwrap().len(), services.world().cards.len()),
        (2, 1)
    );
    services.assert_no_offence();
}

#[test]
fn a_write_whose_answer_is_lost_is_looked_up_and_not_repeated() {
    lost_answers(&Services::start());
}

#[test]
fn pauses_are_kept_and_a_write_that_timed_out_is_repeated_only_if_it_was_not_made() {
    let services = Services::start();
    let (mut project, _site) = connected_shop(&services, COUNTING);
    project.set("QA_AGENT_SERVICE_TIMEOUT", "4s");
    befall(
        &services,
        Mishap::Throttled,
        &["GET jira/issue/N", "POST qase/case", "POST teams/workflows"],
    );
    befall(&services, Mishap::Dropped, &["POST github/pulls", "GET qase/plan"]);
    befall(&services, Mishap::Silence, &["POST jira/issue"]);
    project.all_stages(&[]).exits(1);
    has_each_once(&services);
    assert_eq!(services.world().cards.len(), 1);
    services.assert_no_offence();
}

pub fn stops(services: &Services) {
    let (project, _site) = connected_shop(services, COUNTING);
    for (kind, stages) in
        [("POST qase/plan", 1), ("POST github/pulls", 2), ("POST qase/run/N/complete", 3)]
    {
        befall(services, Mishap::Refused, &[kind]);
        let stopped = project.all_stages(&[]).exits(3).says("has expired");
        assert_eq!(
            (&stopped.document()["pipeline"], list(&stopped.document()["stages_completed"]).len()),
            (&json!("stopped"), stages)
        );
        project.has_kept(&[], &stopped);
    }
    assert!(services.world().github.comments[0]["body"].as_str().unwrap().contains("is BLOCKED"));
    project.all_stages(&[]).exits(1);
    has_each_once(services);
    services.assert_no_offence();
}

#[test]
fn a_pipeline_that_a_service_has_stopped_resumes() {
    stops(&Services::start());
}

#[test]
fn a_pipeline_that_is_killed_or_interrupted_in_a_write_resumes() {
    let services = Services::start();
    let (project, _site) = connected_shop(&services, COUNTING);
    // Its search never shows the bug, which is then found by its link or its note.
    for (kind, name, code) in
        [("POST qase/case", "INT", Some(130)), ("POST jira/issue/N/attachments", "KILL", None)]
    {
        befall(&services, Mishap::Silence, &[kind]);
        services.world().jira.lag = 1000;
        let child = project.start(&["pipeline", "run", "SHOP-1", "--timeout=1s"]);
        eventually("the write has come", || services.world().mishaps.is_empty());
        project.all_stages(&[]).exits(3).says("another command is at work on SHOP-1");
        signal(name, child.id());
        assert_eq!(Finished::of(child).code, code);
    }
    project.forget_everything();
    project.all_stages(&[]).exits(1);
    assert_eq!((services.counts(), services.world().jira.files.len()), ([1, 1, 1, 1, 1, 1, 1], 2));
}

pub fn edits(services: &Services) {
    let (project, _site) = connected_shop(services, &format!("{ADDING}{COUNTING}"));
    for _ in 0..3 {
        services.world().qase.add("suite", &json!({ "title": "Another team's" }));
    }
    project.all_stages(&[]).exits(1);

    // The ticket's criteria move to their own field, where one changes and one is new. The bug is closed.
    let manual = "- A receipt arrives by SMS\n";
    let criteria =
        in_adf(&format!("{manual}{}{COUNTING}", ADDING.replace("Added to the cart", "Added")));
    {
        let world = &mut *services.world();
        let fields = &mut world.jira.issue("SHOP-1")["fields"];
        (fields["description"], fields["customfield_10042"]) = (in_adf(super::GOAL), criteria);
        let bug = world.jira.issue("SHOP-500");
        bug["fields"]["status"]["statusCategory"]["key"] = "done".into();
        bug["comments"] = json!([{ "body": in_adf("Fixed") }, { "body": in_adf("Thanks") }]);
        let described = world.github.pulls[0]["body"].as_str().unwrap().to_owned();
        world.github.pulls[0]["body"] = format!("Please look.\r\n{described}").into();
    }
    assert_eq!(
        project.all_stages(&[]).exits(1).says("its bug is closed").verdicts(),
        ["BLOCKED", "PASS", "FAIL"]
    );
    assert_eq!(
        (services.counts(), &services.in_qase("plan")[0]["cases"]),
        ([4, 3, 1, 1, 1, 1, 1], &json!([1, 2, 3]))
    );
    assert_eq!(services.in_qase("case")[0]["steps"][1]["action"], "Verify that \"Added\" is shown");
    assert!(project.flow_on_branch(0).contains("text: Added,"));
    let described = services.world().github.pulls[0]["body"].to_string();
    assert!(
        described.starts_with("\"Please look.") && described.contains("For a person"),
        "{described}"
    );

    // What a person adds in Qase is checked too.
    services.world().qase.all("case")[0]["steps"][0]["expected_result"] =
        "&quot;Shop&quot; is not shown".into();
    assert_eq!(project.all_stages(&[]).exits(1).verdicts(), ["BLOCKED", "FAIL", "FAIL"]);
    assert_eq!(list(&services.world().jira.issue("SHOP-500")["comments"]).len(), 3);

    project.pipeline(&["plan", "SHOP-404"]).exits(2).says("Jira has no issue SHOP-404");
    services.assert_no_offence();
}

#[test]
fn edits_in_jira_and_qase_change_cases_in_place() {
    edits(&Services::start());
}

#[test]
fn cases_that_people_clone_move_or_add_in_qase_are_run_as_they_are_there() {
    let services = Services::start();
    let (project, _site) = connected_shop(&services, ADDING);
    project.all_stages(&[]).exits(0);
    {
        let qase = &mut services.world().qase;
        let mut clone = qase.all("case")[0].clone();
        clone["id"] = 2.into();
        qase.add("case", &clone);
        qase.add("case", &json!({ "title": "It looks right", "suite_id": 1, "isManual": true }));
        let moved = &mut qase.all("case")[0];
        (moved["suite_id"], moved["title"], moved["steps"][1]["action"]) =
            (9.into(), "Moved".into(), "I see \"Nope\"".into());
    }
    assert_eq!(project.all_stages(&[]).exits(1).verdicts(), ["FAIL", "PASS", "BLOCKED"]);
    assert_eq!(
        (
            services.counts()[1],
            &services.in_qase("plan")[0]["cases"],
            &services.in_qase("run")[1]["cases"]
        ),
        (3, &json!([1, 2, 3]), &json!([1, 2, 3]))
    );
}

#[test]
fn a_dry_run_shows_just_the_writes_that_a_real_one_makes() {
    let services = Services::start();
    let (project, _site) = connected_shop(&services, &format!("{ADDING}{COUNTING}"));
    let git = project.files(".git");
    let writes = project.all_stages(&["--dry-run"]).exits(1).document()["writes"].take();
    assert_eq!(services.world().writes(), [""; 0]);
    assert!(project.files(".git") == git && !project.path(".qa-agent/pipeline").exists());

    project.all_stages(&[]).exits(1);
    let to = |places: &[&str]| {
        Vec::from_iter(
            list(&writes)
                .into_iter()
                .filter(|write| places.iter().any(|place| write["to"] == *place)),
        )
    };
    let made = Vec::from_iter(
        services.world().writes().into_iter().filter(|kind| !kind.contains("acme/")),
    );
    let shown = to(&["Jira", "Qase", "GitHub", "Teams"]);
    assert_eq!(shown.len(), made.len(), "{:#?} {made:#?}", each(&json!(shown), "what"));
    for (write, kind) in shown.iter().zip(made) {
        assert_eq!(write["request"].as_str().unwrap().split(' ').next(), kind.split(' ').next());
        assert!(kind.contains(&write["to"].as_str().unwrap().to_lowercase()), "{write} {kind}");
    }
    assert_eq!(
        to(&["git"]).len(),
        project.in_git(&["rev-list", &format!("main..{BRANCH}")]).lines().count() + 1
    );
    assert_eq!(to(&["file"]).len(), project.files(".qa-agent/pipeline").len());
    project.text(&["pipeline", "design", "SHOP-1", "--dry-run"]).exits(0).says("left out 0 writes");
}

#[test]
fn a_merged_or_closed_pull_request_is_followed_by_another_only_for_a_new_edit() {
    let services = Services::start();
    let (project, _site) = connected_shop(&services, ADDING);
    // As actions/checkout leaves it.
    project.in_git(&[
        "config",
        &format!("http.{}/.extraheader", services.address),
        "Authorization: Basic b3RoZXI=",
    ]);
    project.in_git(&["commit", "--quiet", "--allow-empty", "--message=Not for others yet"]);
    project.all_stages(&[]).exits(0);
    assert!(!services.world().github.git(&["log", BRANCH]).contains("Not for others"));

    // A stop must not leave the pass standing.
    project.all_stages(&["--threshold=5"]).exits(3);
    assert!(services.world().github.comments[0]["body"].as_str().unwrap().contains("is BLOCKED"));

    services.world().github.pulls[0]["state"] = "closed".into();
    project.in_git(&["-C", "hub/qa.git", "branch", "-D", BRANCH]);
    project.forget_everything();
    project.all_stages(&[]).exits(0).says("the pull request was closed");

    let squashed = project.in_git(&[
        "-C",
        "hub/qa.git",
        "commit-tree",
        "refs/pull/40/head^{tree}",
        "-p",
        "main",
        "-m",
        "Squashed",
    ]);
    project.in_git(&["-C", "hub/qa.git", "update-ref", "refs/heads/main", &squashed]);
    services.world().github.pulls[0]["merged_at"] = "2030-01-31T09:00:00Z".into();
    services.world().jira.issue("SHOP-1")["fields"]["description"] =
        in_adf(&ticket(&format!("{ADDING}- It is handy\n")));
    project.all_stages(&["--allow-manual"]).exits(0);
    assert_eq!(services.world().github.pulls.len(), 1);

    project.deploy(&PAGE.replace(">Add<", ">Put in<"));
    assert_eq!(project.all_stages(&["--allow-manual"]).exits(0).verdicts(), ["ADAPTED", "BLOCKED"]);
    let world = services.world();
    assert_eq!(
        (world.github.pulls.len(), world.github.git(&["merge-base", "main", BRANCH])),
        (2, squashed)
    );
}

#[test]
fn going_from_local_to_connected_keeps_the_cases_and_publishes_no_other_commit() {
    let services = Services::start();
    let (project, _site) = connected_shop(&services, ADDING);
    project.write("SHOP-1.md", ticket(ADDING));
    project.in_git(&["commit", "--quiet", "--all", "--message=Not for others yet"]);
    project.all_stages(&["--local"]).exits(0);
    assert_eq!(services.world().log, [""; 0]);
    project.pipeline(&["execute", "SHOP-1"]).exits(2).says("not in Qase's project DEMO");
    project.all_stages(&[]).exits(3).says("would publish other commits");
    project.in_git(&["push", "--quiet", "hub/qa.git", "main"]);
    project.all_stages(&[]).exits(0);
    assert_eq!(services.counts(), [1, 1, 1, 0, 0, 1, 1]);
}

#[test]
fn settings_that_are_incomplete_or_wrong_are_named_and_never_quoted() {
    let services = Services::start();
    for (name, value, code, advice) in [
        ("JIRA_EMAIL", "", 2, "JIRA_EMAIL is not"),
        ("JIRA_BASE_URL", "", 2, "JIRA_CLOUD_ID"),
        ("JIRA_BASE_URL", "http://jira.invalid", 2, "JIRA_BASE_URL is not an https address"),
        ("DEFAULT_QASE_PROJECT", "../x", 2, "DEFAULT_QASE_PROJECT"),
        ("QASE_API_TOKEN", "two words", 2, "holds a space"),
        ("JIRA_API_TOKEN", "a-wrong-token", 3, "check JIRA_API_TOKEN"),
    ] {
        let (mut project, _site) = connected_shop(&services, ADDING);
        let refused =
            project.set(name, value).pipeline(&["plan", "SHOP-1"]).exits(code).says(advice);
        project.has_kept(&["two words", "a-wrong-token"], &refused);
    }
}
