//! What a check finds, and what is never done to a baseline or a plan.

use serde_json::Value;

use crate::support::Project;

const BASELINE: &str = ".qa-agent/baselines/flow.yaml/web-chromium";

/// An app whose `Next` button walks through the views named, all at one address.
fn wizard(views: &[&str]) -> String {
    format!(
        "<h1 id=view></h1><button onclick=show()>Next</button>
         <script>views = {views:?}; show = () => view.textContent = views.shift() ?? 'Done'; show()</script>"
    )
}

fn with_baseline(page: &str, flow: &str) -> (Project, crate::support::Site, String) {
    let mut project = Project::new();
    let site = project.serve_page(page);
    project.flow(flow);
    let plan = project.update("flow.yaml");
    (project, site, plan)
}

fn edit_json(project: &Project, file: &str, edit: impl FnOnce(&mut Value)) {
    let mut document = serde_json::from_str(&project.read(file)).unwrap();
    edit(&mut document);
    project.write(file, document.to_string());
}

fn renderer_folder(project: &Project) -> String {
    let folder = project
        .path(BASELINE)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.is_dir())
        .unwrap();
    format!("{BASELINE}/{}", folder.file_name().unwrap().to_str().unwrap())
}

#[test]
fn an_added_and_a_removed_step_mark_only_themselves() {
    let (project, _site, _) = with_baseline(
        "<p>A</p><p>B</p><p>C</p><p>X</p>",
        "steps: [{ assertVisible: A }, { assertVisible: B }, { assertVisible: C }]",
    );
    project.flow("steps: [{ assertVisible: A }, { assertVisible: X }, { assertVisible: B }]");
    let checked =
        project.check("flow.yaml").exits(1).says("3 steps (baseline 3) · 1 new · 1 missing");
    assert_eq!(checked.changes(), ["new-step@2", "missing-step@3"]);
    assert_eq!(
        (&checked.document()["outcome"], &checked.document()["regressed"]),
        (&"PASS".into(), &true.into())
    );
}

#[test]
fn a_screen_that_the_app_adds_is_new_and_adds_a_step_to_a_loop() {
    let (mut project, _site, _) = with_baseline(
        &wizard(&["Address", "Payment"]),
        "steps:\n  - repeat: { while: { notVisible: Done }, steps: [{ tap: Next }] }",
    );
    let _changed = project.serve_page(&wizard(&["Address", "Insurance", "Payment"]));
    let checked = project.check("flow.yaml").exits(1).says("screen \"Insurance\"");
    assert_eq!(checked.changes(), ["diverged@1", "new-screen@1", "new-step@3"]);
    assert_eq!(
        (&checked.run()["regression"]["steps"], &checked.run()["regression"]["baselineSteps"]),
        (&3.into(), &2.into())
    );
}

#[test]
fn the_same_screens_in_another_order_are_a_diverged_path() {
    let (mut project, _site, _) = with_baseline(
        &wizard(&["Cart", "Address", "Payment"]),
        "steps: [{ tap: Next }, { tap: Next }, { tap: Next }]",
    );
    let _changed = project.serve_page(&wizard(&["Cart", "Payment", "Address"]));
    assert_eq!(project.check("flow.yaml").exits(1).changes(), ["diverged@1"]);
}

#[test]
fn an_optional_step_that_stops_being_needed_is_missing() {
    let flow =
        "steps: [{ tap: { text: Skip, optional: true, timeout: 200ms } }, { assertVisible: Home }]";
    let (mut project, _site, _) =
        with_baseline("<h1>Home</h1><button onclick=this.remove()>Skip</button>", flow);
    let _changed = project.serve_page("<h1>Home</h1>");
    assert!(project.check("flow.yaml").exits(1).changes().contains(&"missing-step@0".to_owned()));
}

#[test]
fn a_failed_run_never_replaces_a_baseline_and_what_follows_a_failure_is_not_missing() {
    let (mut project, _site, _) = with_baseline(
        &wizard(&["Cart", "Address"]),
        "steps: [{ tap: { text: Next, timeout: 200ms } }, { tap: Next }, { assertVisible: Done }]",
    );
    let before = project.files(".qa-agent/baselines");
    let _broken =
        project.serve_page(&wizard(&["Cart", "Address"]).replace("onclick=show()", "disabled"));
    let failed = project.json(&["run", "flow.yaml", "--update-baseline"]).exits(1).run();
    project
        .json(&["baseline", "accept", failed["runId"].as_str().unwrap()])
        .exits(2)
        .says("only a run that passed");
    assert_eq!(project.check("flow.yaml").exits(1).changes(), ["screen-diff@0", "now-fails@1"]);
    assert_eq!(project.files(".qa-agent/baselines"), before);
}

#[test]
fn host_port_ids_masks_and_variables_do_not_move_a_baseline() {
    let page = "<h1>Orders</h1><p id=clock></p><p id=host></p><input aria-label=Name oninput=\"hello.textContent = `Hello ${value}, welcome`\"><p id=hello></p>
        <script>clock.textContent = Math.random(); host.textContent = `Served by ${location.host}`; history.replaceState(null, '', `/orders/${Date.now()}?t=${Math.random()}`)</script>";
    let (mut project, _site, plan) = with_baseline(
        page,
        "vars: { NAME: Ada }\nmask: [{ id: clock }]\nsteps: [{ fill: { label: Name, value: '${NAME}' } }, { assertVisible: 'Hello ${NAME}, welcome' }]",
    );
    let _elsewhere = project.serve_page(page);
    project
        .json(&["replay", &plan, "--check-regression", "--var", "NAME=Bartholomew"])
        .checks_clean()
        .says("masked where NAME is shown");
    // With the same value nothing is masked, so a change beside it is found.
    let _changed =
        project.serve_page(&page.replace("<p id=hello>", "<p id=hello style='color: red'>"));
    assert_eq!(project.check("flow.yaml").exits(1).changes(), ["screen-diff@1"]);
}

#[test]
fn changes_that_no_compared_pixel_shows_are_still_found() {
    for (page, flow) in [
        (
            "<button onclick=\"confirm('Charge $10?')\">Pay</button>",
            "steps: [{ tap: Pay }, { dialog: accept }]",
        ),
        ("<p style='margin-top: 2000px'>Total $10</p>", "steps: [{ assertVisible: Total }]"),
        (
            "<p>Your test plan costs $10</p>",
            "vars: { PASSWORD: test }\nsteps: [{ assertVisible: 'Your ${PASSWORD} plan' }]",
        ),
    ] {
        let (mut project, _site, _) = with_baseline(page, flow);
        let _changed = project.serve_page(&page.replace("$10", "$99"));
        assert_eq!(project.check("flow.yaml").exits(1).says("$99").changes(), ["screen-diff@1"]);
    }
}

#[test]
fn a_mask_ends_with_its_rule_and_does_not_swell_over_the_page() {
    let page = "<h1>Shop</h1><progress></progress><div id=ad style='width: 50px; height: 50px; background: teal'></div>";
    let (mut project, _site, _) =
        with_baseline(page, "mask: [{ id: ad }]\nsteps: [{ assertVisible: Shop }]");
    let _swollen = project.serve_page(&page.replace("50px", "600px"));
    assert_eq!(project.check("flow.yaml").exits(1).changes(), ["screen-diff@1"]);
    let _recoloured = project.serve_page(&page.replace("teal", "red"));
    project.check("flow.yaml").checks_clean();
    project.flow("steps: [{ assertVisible: Shop }]");
    assert_eq!(project.check("flow.yaml").exits(1).changes(), ["screen-diff@1"]);
}

#[test]
fn a_copied_id_does_not_take_over_a_baseline() {
    let (project, _site, _) =
        with_baseline("<h1>Home</h1>", "id: home\nsteps: [{ assertVisible: Home }]");
    project.write("copy.yaml", project.read("flow.yaml"));
    project.json(&["run", "copy.yaml", "--update-baseline"]).exits(2).says("the same id");
}

#[test]
fn storing_an_unchanged_app_again_changes_no_file() {
    let (mut project, _site, _) = with_baseline(&wizard(&["Cart"]), "steps: [{ tap: Next }]");
    let before = project.files(".qa-agent/baselines");
    let _elsewhere = project.serve_page(&wizard(&["Cart"]));
    project.update("flow.yaml");
    assert_eq!(project.files(".qa-agent/baselines"), before);
}

#[test]
fn without_a_baseline_a_check_is_blocked_until_the_run_is_accepted() {
    let mut project = Project::new();
    let _site = project.serve_page("<h1>Home</h1>");
    project.flow("id: home\nsteps: [{ assertVisible: Home }]");
    let run = project.check("flow.yaml").exits(3).says("--update-baseline").run();
    assert_eq!(
        (&run["outcome"], &run["regression"]["verdict"]),
        (&"BLOCKED".into(), &"no-baseline".into())
    );
    assert!(project.files(".qa-agent/baselines").is_empty());

    std::fs::rename(
        project.path(run["runDirectory"].as_str().unwrap()),
        project.path("downloaded"),
    )
    .unwrap();
    project.json(&["baseline", "accept", "downloaded"]).exits(0);
    std::fs::rename(project.path("flow.yaml"), project.path("moved.yaml")).unwrap();
    project.check("moved.yaml").checks_clean();

    assert_eq!(project.json(&["baseline", "list"]).exits(0).document()["baselines"][0]["steps"], 1);
    project.text(&["baseline", "show", "moved.yaml"]).exits(0).says("assertVisible \"Home\"");
    project.text(&["baseline", "remove", "home", "--profile", "firefox"]).exits(2);
    project.text(&["baseline", "remove", "home"]).exits(0);
    assert!(project.files(".qa-agent/baselines").is_empty());
}

#[test]
fn another_renderer_is_blocked_until_its_pictures_are_added() {
    let (project, _site, _) = with_baseline("<h1>Home</h1>", "steps: [{ assertVisible: Home }]");
    let ours = renderer_folder(&project);
    edit_json(&project, &format!("{ours}/pictures.json"), |set| {
        set["renderer"]["name"] = "other-browser".into()
    });
    std::fs::rename(project.path(&ours), project.path(format!("{BASELINE}/other-browser")))
        .unwrap();

    let run = project.check("flow.yaml").exits(3).says("qa-agent baseline accept run-").run();
    project.json(&["baseline", "accept", run["runId"].as_str().unwrap()]).exits(0);
    project.check("flow.yaml").checks_clean();
    assert!(project.path(format!("{BASELINE}/other-browser/start.png")).is_file());
}

#[test]
fn fewer_pictures_are_said_and_missing_ones_block() {
    let (project, _site, _) = with_baseline(
        &wizard(&["Cart"]),
        "steps: [{ tap: Next }, { screenshot: done }, { tap: Next }]",
    );
    let sparse = project
        .json(&["run", "flow.yaml", "--check-regression", "--screenshots", "checkpoints"])
        .checks_clean()
        .says("2 of the baseline's pictures were not compared");
    assert_eq!(
        sparse.steps("screenshot").iter().map(String::is_empty).collect::<Vec<_>>(),
        [false, false, true]
    );
    project
        .json(&["run", "flow.yaml", "--update-baseline", "--screenshots", "on-failure"])
        .exits(0);
    project.check("flow.yaml").exits(3).says("--screenshots on-failure");
}

#[test]
fn a_damaged_or_newer_baseline_is_named_and_left_alone() {
    let (project, _site, _) = with_baseline("<h1>Home</h1>", "steps: [{ assertVisible: Home }]");
    let journey = format!("{BASELINE}/baseline.json");
    let newer = project.read(&journey).replace("\"formatVersion\": 1", "\"formatVersion\": 2");
    let renderer = renderer_folder(&project);
    for (file, content, words) in [
        (journey.clone(), "<<<<<<< HEAD", "baseline.json is damaged"),
        (journey.clone(), &newer, "newer"),
        (format!("{renderer}/pictures.json"), "{}", "pictures.json is damaged"),
        (format!("{renderer}/start.png"), "not a picture", "start.png is not the picture"),
    ] {
        let whole = std::fs::read(project.path(&file)).unwrap();
        project.write(&file, content);
        let damaged = project.files(".qa-agent/baselines");
        project.check("flow.yaml").exits(2).says(words);
        project.json(&["run", "flow.yaml", "--update-baseline"]).exits(2).says(words);
        project.text(&["baseline", "list"]).says(words);
        assert_eq!(project.files(".qa-agent/baselines"), damaged);
        project.write(&file, whole);
    }
    project.write(&journey, newer);
    project.text(&["baseline", "remove", "flow.yaml"]).exits(2).says("newer");
    project.write(&journey, "{");
    project.text(&["baseline", "remove", "flow.yaml"]).exits(0);
}

#[test]
fn a_plan_describes_its_steps_and_replays_without_its_flow() {
    let (project, _site, plan) =
        with_baseline(&wizard(&["Cart"]), "steps: [{ tap: Next }, { assertVisible: Done }]");
    let document: Value = serde_json::from_str(&project.read(&plan)).unwrap();
    let tap = &document["steps"][0];
    assert_eq!(
        (&document["kind"], &document["context"]["url"]),
        (&"OperationPlan".into(), &"${BASE_URL}/".into())
    );
    assert_eq!(
        (&tap["action"], &tap["locator"]["value"], &tap["fingerprint"]["role"]),
        (&"click".into(), &"Next".into(), &"button".into())
    );
    assert_eq!(
        (&tap["expectedScreen"]["headings"][0], &tap["assertionRefs"][0]),
        (&"Done".into(), &"op-step-2".into())
    );
    assert_eq!(tap["fallbackLocators"][0]["strategy"], "role");
    std::fs::remove_file(project.path("flow.yaml")).unwrap();
    project.json(&["replay", &plan, "--check-regression"]).checks_clean();
}

#[test]
fn a_damaged_or_newer_plan_is_named_and_left_alone() {
    let (project, _site, plan) = with_baseline(&wizard(&["Cart"]), "steps: [{ tap: Next }]");
    type Edit = fn(&mut Value);
    let edits: [(Edit, &str); 5] = [
        (|plan| plan["formatVersion"] = 2.into(), "newer"),
        (|plan| plan["steps"] = Value::Array(Vec::new()), "no steps"),
        (|plan| plan["steps"][0]["locator"]["value"] = "Other".into(), "`locator` of op-step-1"),
        (|plan| plan["steps"][0]["perform"]["do"]["action"] = "fly".into(), "fly"),
        (|plan| *plan = "nothing".into(), "damaged"),
    ];
    for (edit, words) in edits {
        project.write("edited.json", project.read(&plan));
        edit_json(&project, "edited.json", edit);
        let edited = project.read("edited.json");
        project.json(&["replay", "edited.json"]).exits(2).says("edited.json").says(words);
        assert_eq!(project.read("edited.json"), edited);
    }
}
