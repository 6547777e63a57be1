//! `record URL`, with real input events in a real window.

use serde_json::json;

use super::{assert_no_file_holds, check_journey, steps_of};
use crate::support::{Desktop, Django, Finished, Process, Project, eventually, repository, signal};

/// It ends with the test.
struct Recorder(Option<std::process::Child>);

impl Recorder {
    fn start(project: &mut Project, address: &str, file: &str) -> (Desktop, Self) {
        let desktop = Desktop::start(project);
        let recorder = Self(Some(project.start(&["record", address, "--out", file])));
        desktop.watch("http");
        (desktop, recorder)
    }

    /// Gives the path of the plan.
    fn finish(mut self) -> String {
        let finished = Finished::of(self.0.take().unwrap()).exits(0);
        assert!(!finished.stderr.contains("not recorded"), "{}", finished.stderr);
        finished.document()["operationPlan"].as_str().unwrap().to_owned()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        drop(self.0.take().map(Process));
    }
}

#[test]
fn the_django_journey_becomes_the_flow_that_a_person_would_write() {
    let (mut project, django) = (Project::new(), Django::start(""));
    let (person, recorder) =
        Recorder::start(&mut project, &format!("{}/admin/", django.address), "groups.yaml");
    person.click("#id_username");
    person.write("adx");
    person.press("BackSpace");
    person.write("a\t");
    person.write(Django::PASSWORD);
    person.click("[type=submit]");
    person.click("=Groups");
    person.click(".object-tools .addlink");
    person.click("#id_name");
    person.write("Editors");
    person.click("[name=_save]");
    // The panel would lie over Delete on the next page.
    person.click("#move");
    person.click("#result_list tbody a");
    person.click(".deletelink");
    person.click(".delete-confirmation #content [type=submit]");
    person.locate(".change-list .success");
    person.click("#assert");
    person.click(".success");
    person.until_panel_says("11 steps");
    person.click("#save");
    let plan = recorder.finish();
    check_journey(&mut project, &plan);
}

#[test]
fn rows_double_clicks_and_hovering_survive_ctrl_c() {
    let mut project = Project::new();
    let site = project.serve(&repository("target/test-apps/todomvc/node_modules/todomvc"));
    let (person, recorder) = Recorder::start(
        &mut project,
        &format!("{}/examples/vanillajs/", site.address),
        "flow.yaml",
    );
    person.click("#new-todo");
    person.write("Milk\nEggs\n");
    person.click("li:nth-child(2) .toggle");
    person.double_click("=Milk");
    person.locate(".editing .edit");
    person.write(" now\n");
    person.hover("=Eggs");
    person.click("li:nth-child(2) .destroy");
    person.until("document.querySelectorAll('#todo-list li').length === 1");
    signal("INT", recorder.0.as_ref().unwrap().id());
    recorder.finish();
    assert_eq!(
        steps_of(&project, "flow.yaml"),
        [
            r#"fill: { placeholder: "What needs to be done?", value: Milk }"#,
            "press: Enter",
            r#"fill: { placeholder: "What needs to be done?", value: Eggs }"#,
            "press: Enter",
            "check: { role: checkbox, within: { role: listitem, text: Eggs } }",
            "doubleTap: Milk",
            "fill: { role: textbox, within: { id: todo-list }, value: Milk now }",
            "press: Enter",
            "hover: Eggs",
            "tap: { role: button, within: { role: listitem, text: Eggs } }",
        ]
    );
    project.json(&["run", "flow.yaml"]).exits(0);
}

#[test]
fn lists_files_frames_dialogs_tabs_and_the_address_bar_survive_closing_the_window() {
    let mut project = Project::new();
    // The address bar would send what is typed to a search engine.
    project.write(
        ".qa-agent/profiles/chromium.toml",
        "[web]\nargs = ['host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1']",
    );
    project.write("me.txt", "me");
    project.write("site/frame.html", "<label>Code <input id=code></label><button>Go</button>");
    project.write("site/help.html", "<title>Help</title><button id=fine>Fine</button>");
    project.write("site/next.html", "<h1>Next</h1><button onclick=history.back()>Return</button>");
    let site = project.serve_page(
        r#"<input id=name aria-label=Name><select aria-label=Size><option>Small<option>Large</select><label>Photo <input type=file id=photo></label>
        <button onclick="this.textContent = prompt('Who?')" id=ask>Ask</button><a href=help.html target=_blank>Help</a>
        <a href=next.html>Onward</a><p><button>Go</button><iframe id=box src=frame.html></iframe>"#,
    );
    let (person, recorder) = Recorder::start(&mut project, &site.address, "flow.yaml");
    person.click("body");
    person.click("#name");
    person.write("Ada");
    person.click("select");
    person.until("document.querySelector('select:open')");
    person.write("L\n");
    person.until_panel_says("Large");
    person.call("Page.enable", json!({}));
    person.call("Page.setInterceptFileChooserDialog", json!({ "enabled": true }));
    person.click("#photo");
    person.until_panel_says("Photo");
    let field =
        person.call("Runtime.evaluate", json!({ "expression": "photo" }))["result"]["objectId"]
            .take();
    person.call(
        "DOM.setFileInputFiles",
        json!({ "objectId": field, "files": [project.path("me.txt").canonicalize().unwrap()] }),
    );
    person.click("#code");
    person.write("42\t\n");
    person.until_panel_says("tap: { text: Go");
    person.click("#name");
    person.write("m");
    person.click("#code");
    person.click("#name");
    person.write("s");
    person.click("#ask");
    // A dialog's buttons are in no document, and ignore input at first.
    eventually("the dialog is answered", || {
        person
            .call("Page.handleJavaScriptDialog", json!({ "accept": true, "promptText": "Ada" }))
            .is_object()
    });
    person.click("=Help");
    person.watch("help.html");
    person.click("#fine");
    person.until_panel_says("Fine");
    person.close_tab();
    person.watch(&site.address);
    person.click("=Onward");
    person.click("=Return");
    person.locate("#ask");
    person.click_address_bar();
    person.write(&format!("{}/help.html?typed\n", site.address));
    person.locate("#fine");
    person.press("alt+Left");
    person.locate("#ask");
    person.press("F5");
    person.until_panel_says("refresh");
    person.press("ctrl+shift+w");
    recorder.finish();
    assert_eq!(
        steps_of(&project, "flow.yaml"),
        [
            "fill: { label: Name, value: Ada }",
            "select: { label: Size, option: Large }",
            r#"upload: { text: Photo, file: "me.txt" }"#,
            r#"fill: { label: Code, value: "42" }"#,
            "tap: { text: Go, within: { id: box } }",
            "fill: { label: Name, value: Adam }",
            "tap: { label: Code }",
            "fill: { label: Name, value: Adams }",
            "tap: Ask",
            "dialog: { answer: accept, value: Ada }",
            "tap: Help",
            "tap: Fine",
            "switchTab: 0",
            "tap: Onward",
            "tap: Return",
            "open: /help.html?typed",
            "back",
            "refresh",
        ]
    );
    project.json(&["run", "flow.yaml"]).exits(0);
}

#[test]
fn the_panel_pauses_asserts_and_undoes_unseen_by_the_app_and_by_pictures() {
    let mut project = Project::new();
    let site = project.serve_page(
        r#"<meta http-equiv=Content-Security-Policy content="style-src 'none'"><p id=count>0</p>
        <script>addEventListener('click', () => count.textContent++)</script>
        <input aria-label=Coupon><a href=#two>Onward</a><button>One</button><button>Two</button><input type=password id=pin aria-label=PIN><button onclick="pin.type = 'text'">Show</button>
        <button onclick=box.showModal()>Pause</button><dialog id=box><button>Undo</button></dialog>"#,
    );
    let (person, recorder) = Recorder::start(&mut project, &site.address, "flow.yaml");
    person.click("#picture");
    person.until_panel_says("picture-1");
    person.click("=One");
    person.click("#pause");
    person.until_panel_says("Paused");
    person.click("=Onward");
    person.click("#assert");
    person.click("input");
    person.until_panel_says("Coupon");
    person.click("=Two");
    person.click("#pause");
    person.click("=Show");
    person.click("#pin");
    person.write("swordfish");
    person.click("=Pause");
    person.click("dialog button");
    person.until_panel_says("8 steps");
    person.click("#undo");
    person.click("#assert");
    person.click("dialog button");
    person.until_panel_says("assertVisible");
    assert_eq!(person.evaluate("count.textContent"), "7");
    person.click("#save");
    let plan = recorder.finish();
    assert_eq!(
        steps_of(&project, "flow.yaml"),
        [
            "screenshot: picture-1",
            "tap: One",
            r#"open: "/#two""#,
            r#"assertText: { label: Coupon, equals: "" }"#,
            "tap: Show",
            r#"fill: { label: PIN, value: "${PASSWORD}" }"#,
            "tap: Pause",
            "assertVisible: { text: Undo, exact: true }"
        ]
    );
    assert_no_file_holds(&project, "swordf");
    let screens = project.path(&plan).with_file_name("screens");
    let picture = image::open(screens.join("000.png")).unwrap().into_rgb8();
    assert!(picture.enumerate_pixels().all(|(_, y, pixel)| y < 200 || pixel.0 == [255; 3]));
    assert!(!project.read(screens.join("000.json")).contains("Recording"));
}
