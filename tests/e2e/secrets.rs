//! Whatever went into a password field, or is named like a secret, is in no file and no output.

use crate::support::{Finished, Project, Target, for_targets};

/// It shows the password back in a text, in the address, in the console and in the field itself.
const LEAKY: &str = "<h1>Sign in</h1><input aria-label=Hint><input id=pw type=password aria-label=Code>
    <button onclick=\"pw.type = 'text'; out.textContent = `Got ${pw.value}`; console.error(pw.value); history.pushState(null, '', `/${encodeURIComponent(pw.value)}?p=${pw.value}`)\">Go</button><p id=out></p>";
const SECRET: &str = "tr0ub4dor &3";

#[track_caller]
fn assert_nowhere(project: &Project, finished: &Finished) {
    let stored = project
        .files(".qa-agent")
        .into_iter()
        .chain(project.files("junit.xml"))
        .map(|(path, content)| (path, String::from_utf8_lossy(&content).into_owned()));
    for (place, text) in stored.chain([
        ("stdout".into(), finished.stdout.clone()),
        ("stderr".into(), finished.stderr.clone()),
    ]) {
        assert!(!text.contains("tr0ub4dor"), "the secret is in {}", place.display());
    }
}

fn check_entry(target: Target, how: &str) {
    let entry = match how {
        "written-in-the-flow" => format!("steps:\n  - fill: {{ label: Code, value: '{SECRET}' }}"),
        "in-a-variable-with-a-plain-name" => format!(
            "vars: {{ WORD: '{SECRET}' }}\nsteps:\n  - fill: {{ label: Code, value: '${{WORD}}' }}"
        ),
        "typed-into-the-focus" => format!("steps:\n  - tap: Code\n  - type: '{SECRET}'"),
        "first-entered-in-the-open" => format!(
            "steps:\n  - fill: {{ label: Hint, value: '{SECRET}' }}\n  - tap: Sign in\n  - fill: {{ label: Code, value: '{SECRET}' }}"
        ),
        other => panic!("no entry {other}"),
    };
    let mut project = Project::on(target);
    let _site = project.serve_page(LEAKY);
    project.flow(&format!("{entry}\n  - tap: Go\n  - assertVisible: 'Got {SECRET}'"));
    let stored =
        project.json(&["run", "flow.yaml", "--update-baseline", "--junit", "junit.xml"]).exits(0);
    assert_nowhere(&project, &stored);
    // The plan holds no password, and finds it in the flow.
    let replayed = project
        .json(&["replay", stored.run()["operationPlan"].as_str().unwrap(), "--check-regression"])
        .checks_clean();
    assert_nowhere(&project, &replayed);
}

for_targets!(check_entry: [chromium = Chromium] [
    written_in_the_flow, in_a_variable_with_a_plain_name, typed_into_the_focus, first_entered_in_the_open,
]);
for_targets!(check_entry: [firefox = Firefox] [written_in_the_flow]);

#[test]
fn text_that_never_reached_its_field_is_not_stored_either() {
    let mut project = Project::new();
    let _site = project.serve_page(LEAKY);
    for optional in [true, false] {
        project.flow(&format!("steps:\n  - fill: {{ label: Gone, value: '{SECRET}', optional: {optional}, timeout: 50ms }}"));
        assert_nowhere(&project, &project.json(&["run", "flow.yaml"]).exits(i32::from(!optional)));
    }
}

#[test]
fn a_secret_on_screen_is_painted_over_and_a_failure_does_not_quote_it() {
    let mut project = Project::new();
    let _site = project.set("PIN", SECRET).serve_page(LEAKY);
    project.flow("steps:\n  - fill: { label: Hint, value: '${PIN}' }\n  - assertText: { label: Hint, equals: other, timeout: 50ms }");
    let failed = project
        .json(&["run", "flow.yaml", "--secret", "PIN"])
        .fails_at_the_end()
        .says("the text is \"${PIN}\"");
    assert_nowhere(&project, &failed);

    let screenshot = failed.steps("screenshot").remove(0);
    let field = &project
        .json(&["inspect", "--from", &screenshot.replace(".png", ".json"), "--select", "Hint"])
        .exits(0)
        .document()["elements"][0]["bounds"];
    let [x, y, width, height] =
        ["x", "y", "width", "height"].map(|key| field[key].as_f64().unwrap() as u32);
    let shown =
        image::open(project.path(screenshot)).unwrap().crop_imm(x, y, width, height).into_rgb8();
    assert!(shown.pixels().all(|pixel| pixel == shown.get_pixel(0, 0)));
}

#[test]
fn a_password_that_is_also_a_word_of_ours_or_of_the_address_breaks_nothing() {
    for password in ["pass", "web", "index", "a"] {
        let mut project = Project::new();
        let _site = project.serve_page(LEAKY);
        project.write("flow.yaml", format!("url: ${{BASE_URL}}/index.html\nsteps:\n  - fill: {{ label: Code, value: {password} }}\n  - tap: {{ text: Go, rightOf: Hint }}\n"));
        let plan = project.update("flow.yaml");
        project.json(&["replay", &plan, "--check-regression"]).checks_clean();
    }
}

#[test]
fn a_replay_with_another_password_goes_where_the_flow_went() {
    let mut project = Project::new();
    let _site = project.set("PASSWORD", "index").serve_page(LEAKY);
    project.flow("steps: [{ open: /index.html }, { fill: { label: Code, value: '${PASSWORD}' } }]");
    let plan = project.update("flow.yaml");
    project.set("PASSWORD", SECRET).json(&["replay", &plan, "--check-regression"]).checks_clean();
}

#[test]
fn a_password_in_an_address_or_in_a_field_that_turns_secret_is_not_stored() {
    let mut project = Project::new();
    let site = project.serve_page("<input aria-label=Code onfocus=\"type = 'password'\">");
    let address = site.address.replace("//", "//ada:tr0ub4dor1@");
    project.flow(&format!(
        "steps: [{{ fill: {{ label: Code, value: '{SECRET}' }} }}, {{ open: '{address}' }}]"
    ));
    assert_nowhere(&project, &project.json(&["run", "flow.yaml", "--update-baseline"]).exits(0));
}

#[test]
fn a_declared_secret_that_is_not_set_blocks_the_run() {
    let project = Project::new();
    project.write("flow.yaml", "url: http://127.0.0.1:9/\nsteps:\n  - type: ${NO_SUCH_PIN}\n");
    project
        .json(&["run", "flow.yaml", "--secret", "NO_SUCH_PIN"])
        .exits(3)
        .says("the secret NO_SUCH_PIN is not set");
}
