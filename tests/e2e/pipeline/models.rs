//! What a model adds to the stages, and what it is not allowed to.

use serde_json::{Value, json};

use super::services::Services;
use super::{ADDING, GOAL, PAGE, each, shop};
use crate::support::model::{ScriptedModel, Turn, call, does, finishes};

const LOOSE: &str = "- A mug can be added\n  - Add a mug\n  - Verify that \"Added to the cart\" is shown\n  - Verify that \"1 mug\" is shown\n";

fn judges(score: f64, lines: &[usize], criteria: &[usize]) -> Turn {
    let areas = ["goal", "acceptance_criteria", "expected_results", "test_data", "edge_cases"];
    let areas =
        areas.map(|area| json!({ "area": area, "score": score, "lines": lines, "gap": "more" }));
    call("finish", json!({ "areas": areas, "criteria": criteria }))
}

fn writes(criterion: &str, steps: &[&str]) -> Turn {
    call(
        "finish",
        json!({ "cases": [{ "title": "Adding", "criterion": criterion, "steps": steps, "automatable": true }] }),
    )
}

#[test]
fn a_model_invents_no_criterion_no_score_and_no_expectation() {
    let (mut project, _site) = shop("");
    project.write(
        "SHOP-1.md",
        format!("# A cart\n\n{GOAL} Adding a mug gives \"Added to the cart\".\n"),
    );
    project.pipeline(&["plan", "SHOP-1"]).exits(3);
    let model = ScriptedModel::serve(&mut project, "openai");
    model.will([
        judges(1.0, &[], &[2]),
        judges(2.0, &[1], &[2]),
        judges(0.6, &[1], &[9]),
        judges(0.6, &[1], &[2]),
    ]);
    let planned = project.pipeline(&["plan", "SHOP-1"]).exits(0).document();
    assert_eq!(
        (&planned["gap_score"], each(&planned["acceptance_criteria"], "text")),
        (&json!(3.0), vec!["Adding a mug gives \"Added to the cart\".".into()])
    );
    assert_eq!(planned["cost"]["calls"], 4);

    // Without a model, it is an outline for a person, which a model later takes over.
    let outline =
        project.pipeline(&["design", "SHOP-1", "--no-model"]).exits(3).document()["test_cases"][0]
            .take();
    let good = ["Add a mug", "Verify that \"Added to the cart\" is shown"];
    let refused = [
        (writes("AC-2", &good), "the id of a criterion"),
        (
            writes("AC-1", &[good[0], good[1], "Verify \"Thanks\" is shown"]),
            "which the ticket does not give",
        ),
        (writes("AC-1", &[good[0], "Verify the page is there"]), "no step for AC-1 has its text"),
        (writes("AC-1", &[good[1], good[0]]), "must end with a step"),
        (writes("AC-1", &["Type ${HOME} into the search", good[1]]), "uses the variable HOME"),
        (call("finish", json!({ "cases": [] })), "AC-1 has no case"),
    ];
    for (turn, why) in refused {
        model.will(vec![turn; 4]);
        project.pipeline(&["design", "SHOP-1"]).exits(3).says(why);
    }
    model.will([writes("AC-1", &good)]);
    let case: Value =
        project.pipeline(&["design", "SHOP-1"]).exits(0).document()["test_cases"][0].take();
    assert_eq!(
        (&case["id"], &case["mark"], &case["written_by"]),
        (&outline["id"], &outline["mark"], &json!("model"))
    );

    model.will([]);
    project.all_stages(&["--no-model"]).exits(3).says("`Add a mug` is not worded like");
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_failure_while_exploring_is_filed_and_its_half_flow_never_passes() {
    let (mut project, _site) = shop(LOOSE);
    let model = ScriptedModel::serve(&mut project, "anthropic");
    project.deploy(&PAGE.replace("Added to the cart", "Oops"));
    model.will([
        judges(1.0, &[1], &[]),
        does(1, "tap: Add"),
        does(2, "assertVisible: Added to the cart"),
        finishes(false),
    ]);
    let failed = project.all_stages(&[]).exits(1).document();
    let page = project.read(failed["artifacts"]["local_defects"][0].as_str().unwrap());
    assert!(page.contains("## Expected\n\n- Verify that \"Added to the cart\" is shown"), "{page}");
    assert!(failed["artifacts"]["branch"].is_null());

    project.deploy(PAGE);
    project.pipeline(&["execute", "SHOP-1"]).exits(3).says("the rest has no flow yet");

    // A claim without evidence makes no flow either.
    model.will([
        does(1, "tap: Add"),
        does(2, "assertVisible: Added to the cart"),
        finishes(true),
        finishes(true),
    ]);
    assert_eq!(
        project.all_stages(&[]).exits(1).says("claimed success").document()["healing"]["unresolved"],
        1
    );
}

#[test]
fn a_model_fills_in_a_step_that_the_ticket_leaves_out_and_mends_what_adapting_cannot() {
    let (mut project, _site) = shop(ADDING);
    let model = ScriptedModel::serve(&mut project, "anthropic");
    let folded = format!("<details><summary>Mugs</summary>{PAGE}</details>");
    project.deploy(&folded);
    model.will([
        judges(1.0, &[1], &[]),
        does(1, "tap: Mugs"),
        does(1, "tap: Add"),
        does(2, "assertVisible: Added to the cart"),
        finishes(true),
    ]);
    project.all_stages(&[]).exits(0);

    let cover = "<div style='position: fixed; inset: 0; background: white'><button onclick='parentNode.remove()'>Go on</button></div>";
    project.deploy(&format!("{folded}{cover}"));
    model.will([does(1, "tap: Go on"), does(1, "tap: Mugs"), finishes(true)]);
    assert_eq!(project.all_stages(&[]).exits(0).verdicts(), ["ADAPTED"]);
    let flow = project.flow_on_branch(0);
    assert_eq!(
        (flow.matches("instruction 1").count(), flow.matches("instruction 2").count()),
        (3, 1),
        "{flow}"
    );
    model.will([]);
    assert_eq!(project.all_stages(&[]).exits(0).verdicts(), ["PASS"]);
}

#[test]
fn a_criterions_cases_are_completed_after_a_stop_on_another_machine() {
    let services = Services::start();
    let (mut project, _site) = super::connected_shop(&services, "- Mugs can be added\n");
    project.pipeline(&["plan", "SHOP-1"]).exits(0);
    let model = ScriptedModel::serve(&mut project, "anthropic");
    let case = |title| json!({ "title": title, "criterion": "AC-1", "steps": ["Add a mug", "Verify it is there"], "automatable": true });
    let both = call("finish", json!({ "cases": [case("One"), case("Two")] }));
    model.will([both.clone(), both]);
    project.pipeline(&["design", "SHOP-1"]).exits(0);
    {
        let qase = &mut services.world().qase;
        qase.all("case").pop();
        qase.all("plan").clear();
    }
    for _ in 0..2 {
        std::fs::remove_file(project.path(".qa-agent/pipeline/SHOP-1/cases.json")).unwrap();
        project.pipeline(&["design", "SHOP-1"]).exits(0);
        assert_eq!(each(&services.in_qase("case"), "title"), ["One", "Two"]);
    }
}
