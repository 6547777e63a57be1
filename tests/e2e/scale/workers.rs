//! `--workers`, and the browsers that runs share.

use std::os::unix::fs::PermissionsExt;

use super::write_flow;
use crate::support::{Project, Target, for_targets};

fn check_workers(target: Target, _: &str) {
    let mut project = Project::on(target);
    let _site = project.serve_page(
        "<script>fetch('/?meet').then(() => document.body.append('Met'))</script><p>Waiting</p>",
    );
    write_flow(&project, "a", "assertVisible: { text: Met, timeout: 90s }, wait: 200ms");
    write_flow(&project, "b", "assertVisible: { text: Met, timeout: 90s }");
    let finished = project.json(&["run", "flows", "--workers", "2"]).exits(0).says("[b · ");
    assert_eq!(finished.runs("name"), ["a", "b"]);
}

for_targets!(check_workers: [chromium = Chromium, firefox = Firefox] [runs_two_flows_at_once]);

#[test]
fn runs_share_a_browser_and_nothing_in_it() {
    let mut project = Project::new();
    let _site = project.serve_page(
        "<button id=go>Leave traces</button><p id=out></p><script type=module>
         // In one popup in a hundred, Chromium never answers this, under Playwright too.
         const permission = opener ? {} : await navigator.permissions.query({ name: 'geolocation' });
         const found = [document.cookie, localStorage.length, sessionStorage.length, (await indexedDB.databases()).length,
           (await caches.keys()).length, window.name, permission.state === 'granted', innerWidth < innerHeight];
         out.textContent = found.some(Boolean) ? `Used ${found}` : 'Fresh';
         go.onclick = async () => {
           document.cookie = 'a=1; max-age=999'; localStorage.a = sessionStorage.a = window.name = 1;
           await new Promise((done) => (indexedDB.open('a').onsuccess = done));
           await caches.open('a');
           open('/');
         };</script>",
    );
    project.flow("steps: [{ assertVisible: Fresh }, { permission: location }, { orientation: portrait }, { tap: Leave traces }, { assertVisible: { regex: ^Used } }]");
    let browser = project.json(&["host", "doctor"]).document()["checks"][0]["detail"].take();
    let program = browser.as_str().unwrap().rsplit_once(' ').unwrap().0;
    project.write(
        "counted-headless",
        format!(
            "#!/bin/sh\necho >> '{}'\nexec '{program}' \"$@\"",
            project.path("starts").display()
        ),
    );
    std::fs::set_permissions(
        project.path("counted-headless"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    project.write(".qa-agent/profiles/chromium.toml", "[web]\nbinary = './counted-headless'");
    project.json(&["run", "flow.yaml", "--repeat", "6", "--workers", "2"]).exits(0);
    assert!(project.read("starts").len() <= 2);
}

#[test]
fn a_baseline_holds_whether_or_not_chromium_starts_through_its_driver() {
    let mut project = Project::new();
    let _site = project.serve_page("<h1>Home</h1><button onclick=\"this.after('+')\">Go</button>");
    project.flow("steps: [{ tap: Go }]");
    project.update("flow.yaml");
    project.write(".qa-agent/profiles/chromium.toml", "[web]\ndriver = 'chromedriver'");
    project.check("flow.yaml").checks_clean();
}

#[test]
fn no_run_pastes_what_an_earlier_one_copied() {
    let mut project = Project::new();
    let _site = project.serve_page("<label>Note <input></label>");
    let paste = |expected: &str| {
        format!(
            "fill: {{ label: Note, value: '>' }}, press: Control+V, assertText: {{ label: Note, equals: '>{expected}' }}"
        )
    };
    write_flow(
        &project,
        "a",
        &format!(
            "fill: {{ label: Note, value: mine }}, press: Control+A, press: Control+C, {}",
            paste("mine")
        ),
    );
    write_flow(&project, "b", &paste(""));
    project.json(&["run", "flows"]).exits(0);
}

#[test]
fn android_refuses_a_servers_address() {
    let project = Project::new();
    project.app_flow("com.example", "back");
    for command in [&["run", "flow.yaml"][..], &["host", "doctor", "--platform", "android"]] {
        project
            .json(&[command, &["--webdriver-url", "http://127.0.0.1:9"]].concat())
            .exits(2)
            .says("adb connect");
    }
}
