//! Where the pipeline stops, and its stages one by one.

use std::process::Stdio;

use serde_json::json;

use super::services::Services;
use super::{ADDING, connected_shop, each, shop};
use crate::support::{Finished, Project};

const MANUAL: &str = "- A receipt arrives by SMS\n";

#[test]
fn a_thin_ticket_stops_at_the_first_gate_with_its_gaps() {
    let services = Services::start();
    let (project, _site) = connected_shop(&services, ADDING);
    services.world().jira.add("SHOP-1", json!({ "summary": "Fix the cart", "description": null }));
    let summary = project
        .all_stages(&["--pr-comment=acme/shop#7"])
        .exits(3)
        .says("below the threshold of 2")
        .document();
    assert_eq!(
        (&summary["pipeline"], &summary["outcome"], &summary["stages_completed"]),
        (&json!("stopped"), &json!("BLOCKED"), &json!(["planner"]))
    );
    assert_eq!(
        (&summary["gate1"]["score"], &summary["gate1"]["result"]),
        (&json!(0.0), &json!("STOP"))
    );
    assert_eq!(
        (project.stage("run")["gate1"]["gaps"].as_array().unwrap().len(), services.counts()),
        (5, [0, 0, 0, 0, 0, 0, 1])
    );
    assert!(
        services.world().github.comments[0]["body"]
            .as_str()
            .unwrap()
            .contains("acceptance_criteria: list what must hold")
    );
    project.pipeline(&["design", "SHOP-1"]).exits(3).says("the pipeline has stopped");
    project.all_stages(&["--threshold=0"]).exits(3).says("no acceptance criterion");
    assert_eq!(services.counts()[..3], [0, 0, 0]);
}

#[test]
fn the_threshold_itself_is_enough() {
    let (project, _site) = shop(ADDING);
    let planned = project.pipeline(&["plan", "SHOP-1.md", "--threshold=3"]).exits(0).document();
    assert_eq!(each(&planned["areas"], "score"), ["1.0", "1.0", "1.0", "0.0", "0.0"]);
    project.pipeline(&["plan", "SHOP-1.md", "--threshold=3.1"]).exits(3);
    project.write("input.json", json!({ "agent": "planner", "jira_key": "SHOP-1", "gap_score": 1.5, "acceptance_criteria": [] }).to_string());
    project.pipeline(&["design", "--input=input.json"]).exits(3).says("below the threshold of 2");
    for wrong in ["6", "-1", "NaN", "two"] {
        project.pipeline(&["plan", "SHOP-1.md", &format!("--threshold={wrong}")]).exits(2);
    }
}

#[test]
fn cases_that_are_all_manual_stop_at_the_second_gate() {
    let services = Services::start();
    let (project, _site) = connected_shop(&services, &format!("{MANUAL}- The cart is handy\n"));
    let summary = project.all_stages(&[]).exits(3).says("no case is automatable").document();
    assert_eq!(
        (&summary["gate2"], services.counts()),
        (&json!({ "automatable_count": 0, "result": "STOP" }), [1, 2, 1, 0, 0, 0, 0])
    );
    assert_eq!(each(&services.in_qase("case"), "isToBeAutomated"), ["false", "false"]);
    project.all_stages(&["--allow-manual"]).exits(3).says("\\\"SMS\\\" cannot be checked");
    project.pipeline(&["automate", "SHOP-1"]).exits(3);
    assert_eq!(project.in_git(&["branch", "--format=%(refname:short)"]), "main");
}

#[test]
fn a_manual_case_keeps_a_ticket_from_passing_unless_that_is_allowed() {
    let (project, _site) = shop(&format!("{ADDING}{MANUAL}"));
    let blocked = project.all_stages(&["--junit=results.xml"]).exits(3);
    assert_eq!(
        (blocked.verdicts(), &blocked.document()["pipeline"]),
        (vec!["PASS".into(), "BLOCKED".into()], &json!("complete"))
    );
    assert!(
        project
            .read(blocked.document()["artifacts"]["report"].as_str().unwrap())
            .contains("it is for a person")
    );
    assert!(project.read("results.xml").contains("errors=\"1\""));
    project.pipeline(&["heal", "SHOP-1"]).exits(3);
    let allowed =
        project.all_stages(&["--allow-manual", "--markdown=summary.md"]).exits(0).document();
    assert_eq!(allowed["stages_completed"].as_array().unwrap().len(), 4);
    assert!(project.read("summary.md").contains("1 passed · 1 not tested"));
}

#[test]
fn each_stage_takes_what_the_one_before_printed_on_another_machine() {
    let (project, _site) = shop(ADDING);
    let mut printed = project.pipeline(&["plan", "SHOP-1.md"]).exits(0).stdout;
    for stage in ["design", "automate", "execute", "heal"] {
        std::fs::remove_dir_all(project.path(".qa-agent/pipeline")).unwrap();
        project.write("input.json", &printed);
        let mut command = project.command(&["pipeline", stage, "--input=-", "--json"]);
        printed = Finished::from(
            command
                .stdin(Stdio::from(std::fs::File::open(project.path("input.json")).unwrap()))
                .output()
                .unwrap(),
        )
        .exits(0)
        .stdout;
        project.stage(stage);
    }
    assert!(printed.contains("\"outcome\": \"PASS\""));
}

#[test]
fn input_that_is_wrong_or_outdated_is_refused() {
    let (project, _site) = shop(ADDING);
    project.pipeline(&["design", "SHOP-1"]).exits(2).says("`plan` has not run");
    project.pipeline(&["run", "SHOP-2"]).exits(2).says("no SHOP-2.md");
    project.pipeline(&["run", "notes"]).exits(2).says("there is no file `notes`");
    let case = json!({ "id": 1, "title": "a", "steps": ["Click \"Add\""], "automatable": true });
    let designed = json!({ "agent": "qase-designer", "jira_key": "SHOP-1", "test_cases": [case], "automatable_case_ids": [1] });
    for (key, value, said) in [
        ("agent", json!("planner"), "its `agent` is not `qase-designer`"),
        ("formatVersion", json!(2), "newer than version 1"),
        ("jira_key", json!("../x"), "no ticket's key"),
        ("test_cases", json!([case, case]), "of another"),
        ("test_cases", json!([{ "id": "one" }]), "input.json:1"),
        ("automatable_case_ids", json!([1, 2]), "no case has the id 2"),
    ] {
        let mut input = designed.clone();
        input[key] = value;
        project.write("input.json", input.to_string());
        project.pipeline(&["automate", "--input=input.json"]).exits(2).says(said);
    }
    project.write("input.json", designed.to_string());
    project.pipeline(&["automate", "--input=input.json"]).exits(3).says("asserts nothing");

    project.all_stages(&[]).exits(0);
    project.write("SHOP-1.md", super::ticket(&ADDING.replace("Added", "Put")));
    project.pipeline(&["execute", "SHOP-1"]).exits(2).says("has changed since `plan` read it");
    project.write("SHOP-1-again.md", super::ticket(ADDING));
    project.pipeline(&["plan", "SHOP-1-again.md"]).exits(2).says("would lose its cases");
    project.pipeline(&["plan", "SHOP-1"]).exits(0);
    project.pipeline(&["execute", "SHOP-1"]).exits(2).says("`automate` has not run");
    assert!(!project.path(".qa-agent/pipeline/SHOP-1/summary.json").exists());

    project.write(".qa-agent/pipeline/SHOP-1/heal.json", r#"{ "formatVersion": 2 }"#);
    let stored = project.files(".qa-agent/pipeline");
    project.all_stages(&[]).exits(2).says("left untouched");
    assert_eq!(project.files(".qa-agent/pipeline"), stored);
}

#[test]
fn the_example_ticket_passes_on_the_demo_shop_outside_any_repository() {
    let mut project = Project::new();
    let _site = project.serve(&crate::support::repository("src/demo/shop"));
    let example = crate::support::repository("examples/SHOP-1.md");
    let passed = project.pipeline(&["run", example.to_str().unwrap()]).exits(0);
    assert!(passed.document()["artifacts"]["branch"].is_null());
    project.json(&["run", "flows"]).exits(0);
}

#[test]
fn steps_that_could_pass_without_their_criterion_are_left_to_a_person() {
    let criteria = [
        ("- The total is 99\n  - Open /\n  - I see \"Total 990\"\n", "has its \"99\""),
        ("- It says \"Thanks\"\n  - Open /\n  - I see \"Shop\"\n", "has its \"Thanks\""),
        ("- When I open /gone, then \"Error\" is not shown\n", "only what is absent"),
        ("- The cart has a title\n  - I see \"Shop\"\n", "do not say where"),
    ];
    let (project, _site) = shop(&criteria.map(|(criterion, _)| criterion).concat());
    project.pipeline(&["plan", "SHOP-1"]).exits(0);
    let reasons =
        each(&project.pipeline(&["design", "SHOP-1"]).exits(3).document()["test_cases"], "reason");
    assert!(
        reasons.len() == 4
            && reasons
                .iter()
                .zip(criteria)
                .all(|(reason, (_, expected))| reason.contains(expected)),
        "{reasons:#?}"
    );
}
