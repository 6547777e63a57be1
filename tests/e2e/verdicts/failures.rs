//! The class of a failure, and the evidence that a run keeps.

use serde_json::Value;

use super::{App, each};
use crate::support::Target;

#[test]
fn each_failure_gets_its_class_with_evidence() {
    let page = |script: &str| {
        format!(
            "<h1>Join</h1><input aria-label=Name><button onclick=\"{script}\">Send</button><button>Twin</button><button>Twin</button><p id=out></p>"
        )
    };
    let mut app = App::new("", "");
    for (script, last, class, evidence) in [
        ("", "tap: Sent", "script", r#"button "Send""#),
        ("", "tap: Twin", "script", "several elements"),
        ("", "tap: Ada", "data", "the run's own data"),
        ("", "assertVisible: { text: Ada, role: paragraph }", "defect", "does not show it"),
        (
            "out.textContent = 'That name already exists'",
            "assertVisible: Welcome",
            "data",
            "already exists",
        ),
        ("fetch('/?status=409')", "assertVisible: Welcome", "data", "409"),
        ("submit()", "tap: Next", "defect", "submit is not defined"),
        ("fetch('/?status=500')", "assertVisible: Welcome", "defect", "500"),
        ("", "assertVisible: Welcome", "defect", "never came"),
        (
            "fetch('/?status=503').then(() => broken())",
            "assertVisible: Welcome",
            "environment",
            "503",
        ),
    ] {
        app.flow(&format!("steps: [fill: {{ label: Name, value: Ada }}, tap: Send, {last}]"));
        let failure = app
            .release(&page(script))
            .run(&["--timeout", "400ms"])
            .fails_at_the_end()
            .run()["failure"]
            .take();
        assert_eq!(failure["class"], class, "{script} {last}: {failure}");
        assert!(failure["evidence"][0].as_str().unwrap().contains(evidence), "{failure}");
    }
    app.flow("steps: [fill: { label: Name, value: '${API_TOKEN}' }]");
    assert_eq!(
        app.run(&["--secret", "API_TOKEN"]).exits(3).run()["failure"]["class"],
        "environment"
    );
}

const SIGN_IN: &str = "<input type=password aria-label=Code id=pw><p id=out></p><button onclick=\"
    const encoded = [btoa('ada:' + pw.value), JSON.stringify(pw.value), encodeURIComponent(encodeURIComponent(pw.value))];
    console.log('sending', ...encoded, 'session_id=0a1b2c3d4e');
    fetch('/login/' + encoded[2] + '?sig=9z8y7x&status=401', { method: 'POST', body: pw.value, headers: { Authorization: 'Basic ' + encoded[0] } });
    out.textContent = SHOWN\">Go</button>";
const STEPS: &str = "steps: [fill: { label: Code, value: '${PASSWORD}' }, tap: Go, assertVisible: { text: Welcome, timeout: 300ms }]";

fn signing_in(target: Target, shown: &str) -> App {
    let mut app = App::on(target, &SIGN_IN.replace("SHOWN", shown), STEPS);
    app.project.set("PASSWORD", "tr0ub4dor \"&3");
    app
}

#[test]
fn a_failed_run_keeps_a_trace_without_credentials_in_any_encoding() {
    let app = signing_in(Target::Chromium, "'Sent ' + encoded[0]");
    let finished = app
        .run(&["--video", "--markdown", ".qa-agent/pr.md"])
        .exits(1)
        .says("the screen showed the secret PASSWORD");
    let run = finished.run();
    let trace: Value = serde_json::from_str(&app.read(run["trace"].as_str().unwrap())).unwrap();
    assert_eq!(
        each(&trace["console"], "text"),
        [r#"sending ${PASSWORD} "${PASSWORD}" ${PASSWORD} session_id=…"#]
    );
    assert_eq!(each(&trace["requests"], "result"), ["200", "401"]);
    assert_eq!(trace["trees"].as_array().unwrap().len(), 3);
    let texts = app
        .files(".qa-agent")
        .into_iter()
        .map(|(_, content)| String::from_utf8_lossy(&content).into_owned());
    for text in texts.chain([finished.stdout.clone(), finished.stderr.clone()]) {
        assert!(
            ["tr0ub4dor", "YWRhOnRyMHViNGRvc", "9z8y7x", "0a1b2c3d4e"]
                .iter()
                .all(|secret| !text.contains(secret)),
            "{text}"
        );
    }
    let picture =
        image::open(app.path(run["steps"][2]["screenshot"].as_str().unwrap())).unwrap().into_rgb8();
    assert!(
        picture.pixels().filter(|pixel| pixel.0 == [96; 3]).count() > 2000,
        "the encoded secret is painted over"
    );
}

#[test]
fn a_secret_that_styling_splits_is_in_no_tree() {
    let mut app = App::new(
        "<p>Key: sk_live_<b>0123456789</b>abcdef</p>",
        "steps: [assertVisible: { text: 'Key: ${API_KEY}' }]",
    );
    app.project.set("API_KEY", "sk_live_0123456789abcdef");
    app.run(&[]).exits(0);
    assert!(
        app.files(".qa-agent")
            .iter()
            .all(|(_, content)| !String::from_utf8_lossy(content).contains("0123456789"))
    );
}

#[test]
fn a_video_plays_in_the_report() {
    let app = signing_in(Target::Chromium, "'Sent'");
    let run = app.run(&["--video"]).exits(1).run();
    assert!(app.path(run["video"].as_str().unwrap()).is_file());
    let script = "<script>document.querySelector('video').onloadedmetadata = ({ target }) => document.body.prepend(`Plays ${target.videoWidth}x${target.videoHeight}`)</script>";
    let report = app.read(run["report"].as_str().unwrap());
    let video = &report[report.find("<video").unwrap()..report.find("</video>").unwrap()];
    App::new(
        &format!("{video}</video>{script}"),
        "steps: [assertVisible: { text: Plays 1280x720, timeout: 30s }]",
    )
    .run(&[])
    .exits(0);
}
