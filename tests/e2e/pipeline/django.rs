//! A ticket about an app that others wrote, through all five stages. A release then renames a button and breaks the search.

use serde_json::json;

use super::services::{Services, in_adf, list};
use super::{BRANCH, each};
use crate::support::model::{ScriptedModel, call, does, finishes};
use crate::support::{Django, Finished, Project};

const TICKET: &str = r#"# SHOP-1: Staff manage groups and find users

Support staff set up groups of editors and look up accounts in the admin, without asking a developer.

## Preconditions

- The superuser ada exists.
- Type "ada" into "Username:"
- Type ${ADMIN_PASSWORD} into "Password:" and click "Log in"

## Acceptance criteria

- A group without a name is refused
  - Open /admin/auth/group/add/
  - Click "Save and add another"
  - Verify that "This field is required." is shown
- A group can be added
  - Open /admin/auth/group/add/
  - Type "Editors ${UNIQUE}" into "Name:"
  - Click "Save"
  - Verify that "was added successfully" is shown
- A search for "ada" among the users gives "1 user"
"#;
const SEARCH: &str = r#"  - Open /admin/auth/user/?q=ada
  - Verify that "1 user" is shown
"#;
const OPTIONS: [&str; 3] = ["--secret=ADMIN_PASSWORD", "--timeout=2s", "--playwright"];

fn project_for(app: &Django) -> Project {
    let mut project = Project::new();
    project
        .set("DEFAULT_BASE_URL", &format!("{}/admin/", app.address))
        .set("ADMIN_PASSWORD", Django::PASSWORD);
    project.write("tickets/SHOP-1.md", format!("{TICKET}{SEARCH}"));
    project.init_git();
    project
}

fn stage(project: &Project, name: &str) -> Finished {
    project.pipeline(&[&[name, "SHOP-1"], &OPTIONS[..]].concat())
}

#[track_caller]
fn has_one_of_each(project: &Project, finished: Finished) -> Finished {
    let finished = finished.exits(1);
    let summary = project.stage("run");
    assert_eq!(finished.verdicts(), ["PASS", "ADAPTED", "FAIL"], "{}", finished.stderr);
    assert_eq!(
        summary["stages_completed"],
        json!(["planner", "qase-designer", "automation", "executor", "healer"])
    );
    assert_eq!(
        (&summary["pipeline"], &summary["jira_key"]),
        (&json!("complete"), &json!("SHOP-1"))
    );
    assert_eq!(
        (&summary["gate1"]["result"], &summary["gate2"]),
        (&json!("PROCEED"), &json!({ "automatable_count": 3, "result": "PROCEED" }))
    );
    assert_eq!(
        ["passed", "failed", "pass_rate"].map(|key| summary["test_run"][key].clone()),
        [json!(1), json!(2), json!("33%")]
    );
    assert_eq!(
        ["self_healed", "defects_created"].map(|key| summary["healing"][key].clone()),
        [1, 1]
    );
    assert_eq!(each(&project.stage("execute")["failures"], "class"), ["script", "defect"]);
    assert_eq!(
        each(&project.stage("heal")["actions"], "action"),
        ["SELF_HEALED", "DEFECT_CREATED"]
    );
    assert_eq!(
        (&project.stage("plan")["gap_score"], list(&project.stage("design")["test_cases"]).len()),
        (&json!(5.0), 3)
    );
    assert!(
        project.flow_on_branch(1).contains("Store")
            && !project.flow_on_branch(1).contains("text: Save")
    );
    project.has_kept(&[Django::PASSWORD], &finished);
    finished
}

#[track_caller]
fn duplicates_nothing(project: &Project) {
    let again = stage(project, "run").exits(1);
    assert_eq!(again.verdicts(), ["PASS", "PASS", "FAIL"]);
    assert_eq!(
        ["self_healed", "defects_created", "defects_known"]
            .map(|key| again.document()["healing"][key].clone()),
        [0, 0, 1]
    );
}

#[test]
fn it_works_with_no_account_and_no_model() {
    let app = Django::start("");
    let project = project_for(&app);
    for name in ["plan", "design", "automate"] {
        stage(&project, name).exits(0);
    }
    std::fs::write(app.release(), "").unwrap();
    let summary = has_one_of_each(&project, stage(&project, "run")).document();

    let defect = summary["artifacts"]["local_defects"][0].as_str().unwrap();
    let (page, stored) = (project.read(defect), project.files(".qa-agent/pipeline/SHOP-1/defects"));
    assert!(
        page.contains("1. Open /admin/auth/user/?q=ada")
            && page.contains("nothing visible matches \"1 user\""),
        "{page}"
    );
    assert!(stored.iter().any(|(_, bytes)| bytes.starts_with(b"\x89PNG")));
    assert_eq!(
        (project.in_git(&["status", "--porcelain"]), project.in_git(&["branch", "--show-current"])),
        ("".into(), "main".into())
    );

    let commit = project.in_git(&["rev-parse", BRANCH]);
    duplicates_nothing(&project);
    assert_eq!(
        (
            project.in_git(&["rev-parse", BRANCH]),
            project.files(".qa-agent/pipeline/SHOP-1/defects")
        ),
        (commit, stored)
    );

    // What is on the branch works without the pipeline.
    let script = &project.stage("automate")["scripts"][1];
    project.in_git(&["checkout", "--quiet", BRANCH]);
    let start = format!("--var=BASE_URL={}/admin/", app.address);
    project.json(&["run", script["file"].as_str().unwrap(), &start, "--var=UNIQUE=a"]).exits(0);
    project
        .json(&["replay", script["plan"].as_str().unwrap(), &start, "--var=UNIQUE=b", "--strict"])
        .exits(0);
    let pages = project.read(
        script["playwright"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file.as_str().unwrap())
            .find(|file| file.ends_with(".pages.ts"))
            .unwrap(),
    );
    assert!(pages.contains("export class") && pages.contains("storeButton"), "{pages}");
}

/// A model scores the ticket, and writes and explores the case for which it gives no steps.
pub fn with_jira_qase_and_github(services: &Services) {
    let app = Django::start("");
    let mut project = project_for(&app);
    let model = ScriptedModel::serve(&mut project, "anthropic");
    project.connect(services, TICKET);
    {
        let world = &mut *services.world();
        world.github.deploys = Some(app.release());
        for (key, text) in
            [("SHOP-2", "Names have at most 150 letters."), ("SHOP-3", "The search ignores case.")]
        {
            world.jira.add(key, json!({ "summary": "More", "description": in_adf(text) }));
            world.jira.link("SHOP-1", key);
        }
    }
    let areas = ["goal", "acceptance_criteria", "expected_results", "test_data", "edge_cases"];
    let scores = call(
        "finish",
        json!({ "areas": areas.map(|area| json!({ "area": area, "score": 1, "lines": [2] })) }),
    );
    let steps = ["Search the users for \"ada\"", "Verify that \"1 user\" is shown"];
    let case = json!({ "title": "A user is found", "criterion": "AC-3", "steps": steps, "automatable": true });
    model.will([
        scores.clone(),
        call("finish", json!({ "cases": [case] })),
        does(1, r#"fill: { label: "Username:", value: ada }"#),
        does(2, r#"fill: { label: "Password:", value: "${ADMIN_PASSWORD}" }"#),
        does(2, "tap: Log in"),
        does(3, "tap: Users"),
        does(3, "fill: { id: searchbar, value: ada }"),
        does(3, "press: Enter"),
        does(4, "assertVisible: 1 user"),
        finishes(true),
    ]);
    let summary = has_one_of_each(&project, stage(&project, "run")).document();
    assert!(
        model.heard().contains("at most 150 letters")
            && model.heard().contains("ignores case")
            && !model.heard().contains(Django::PASSWORD)
    );
    assert_eq!(project.stage("plan")["links"][2], "Design: https://example.com/design");
    let artifacts = ["qase_plan_id", "qase_run_id", "github_pr_url", "jira_defects"]
        .map(|key| summary["artifacts"][key].clone());
    assert_eq!(
        artifacts,
        [json!(1), json!(1), json!("https://github.example/acme/qa/pull/40"), json!(["SHOP-500"])]
    );
    assert_eq!(services.counts(), [1, 3, 1, 1, 1, 1, 1]);
    assert_eq!(
        (each(&services.in_qase("case"), "isManual"), each(&services.in_qase("run"), "status")),
        (vec!["false".into(); 3], vec!["1".into(); 2])
    );

    let results = services.in_qase("result");
    assert_eq!(each(&results, "status"), ["passed", "failed", "failed", "passed"]);
    assert_eq!(
        each(&results[1]["steps"], "status"),
        ["passed", "passed", "passed", "passed", "failed", "blocked"]
    );
    assert_eq!(each(&results[2]["steps"], "status"), ["passed", "passed", "passed", "failed"]);
    for step in list(&results)
        .iter()
        .flat_map(|result| list(&result["steps"]))
        .filter(|step| step["status"] != "blocked")
    {
        assert!(!list(&step["attachments"]).is_empty(), "{step}");
    }
    {
        let world = &mut *services.world();
        let bug = &world.jira.bugs()[0]["fields"];
        assert!(
            bug["description"].to_string().contains("1 user")
                && bug["issuelinks"][0]["outwardIssue"]["key"] == "SHOP-1",
            "{bug}"
        );
        assert!(
            matches!(&world.jira.files[..], [(picture, _), (_, flow)] if picture.ends_with(".png") && flow.ends_with(b"\n"))
        );
        assert_eq!(
            world.github.git(&["rev-parse", BRANCH]),
            project.in_git(&["rev-parse", BRANCH])
        );
        let comment = world.github.comments[0]["body"].as_str().unwrap();
        assert!(
            comment.contains("1 passed · 1 healed · 1 failed") && comment.contains("SHOP-500"),
            "{comment}"
        );
        assert!(world.cards[0].to_string().contains("SHOP-1 is FAIL"));
    }

    // Another machine, on which the model is asked only for the scores.
    project.forget_everything();
    model.will([scores]);
    let before = services.world().writes().len();
    duplicates_nothing(&project);
    assert_eq!(services.counts(), [1, 3, 1, 1, 1, 1, 1]);
    let writes = services.world().writes().split_off(before);
    let is_of_the_new_run = |kind: &&String| {
        ["qase/run", "qase/result", "qase/attachment", "teams"].iter().any(|own| kind.contains(own))
    };
    assert_eq!(
        Vec::from_iter(writes.iter().filter(|kind| !is_of_the_new_run(kind))),
        ["PATCH github/issues/comments/N"]
    );
    assert!(
        services.world().github.comments[0]["body"]
            .as_str()
            .unwrap()
            .contains("2 passed · 1 failed")
    );
    services.assert_no_offence();
}

#[test]
fn it_works_connected_and_uploads_whole_pictures() {
    let services = Services::start();
    with_jira_qase_and_github(&services);
    let world = services.world();
    for picture in world.qase.files.iter().chain([&world.jira.files[0].1]) {
        image::load_from_memory(picture).unwrap();
    }
}
