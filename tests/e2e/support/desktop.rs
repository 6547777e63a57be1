//! A person at a screen of Xvfb. All input is real X events; DevTools only says where things are.

use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tungstenite::WebSocket;

use super::{Process, Project, eventually};

/// Finds by CSS, or by a text after `=`, through frames of the same site and shadow roots.
const LOCATE: &str = "(wanted) => {
  const search = (root, left, top) => {
    for (const element of root.querySelectorAll('*')) {
      const box = element.getBoundingClientRect();
      const fits = wanted[0] === '=' ? !element.childElementCount && element.textContent.trim() === wanted.slice(1) : element.matches(wanted);
      if (fits && box.width) return [left + box.left + box.width / 2, top + box.top + box.height / 2];
      const found = (element.shadowRoot && search(element.shadowRoot, left, top)) ?? (element.contentDocument && search(element.contentDocument, left + box.left + element.clientLeft, top + box.top + element.clientTop));
      if (found) return found;
    }
  };
  return document.readyState === 'complete' && document.querySelector('qa-agent-panel') ? search(document, 0, 0) : undefined;
}";

pub struct Desktop {
    display: String,
    scratch: TempDir,
    browser: RefCell<Option<WebSocket<TcpStream>>>,
    session: RefCell<Value>,
    /// Where the page's corner lies on the screen.
    corner: Cell<(f64, f64)>,
    _processes: [Process; 2],
}

impl Desktop {
    pub fn start(project: &mut Project) -> Self {
        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1400x1000x24",
            "-nolisten",
            "tcp",
            "-terminate",
        ]);
        let mut server = Process(
            server
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .expect("Xvfb is needed; run scripts/test"),
        );
        let display = format!(
            ":{}",
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap()
        );
        let mut manager = Command::new("openbox");
        manager
            .args(["--startup", "echo ready"])
            .env("DISPLAY", &display)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut manager = Process(manager.spawn().expect("Openbox is needed; run scripts/test"));
        BufReader::new(manager.0.stdout.as_mut().unwrap()).lines().next();
        let scratch = tempfile::tempdir().unwrap();
        project.set("DISPLAY", &display).set("TMPDIR", scratch.path().to_str().unwrap());
        Self {
            display,
            scratch,
            browser: None.into(),
            session: Value::Null.into(),
            corner: (0.0, 0.0).into(),
            _processes: [manager, server],
        }
    }

    fn xdotool(&self, arguments: &[&str]) {
        assert!(
            Command::new("xdotool")
                .args(arguments)
                .env("DISPLAY", &self.display)
                .status()
                .unwrap()
                .success()
        );
    }

    fn connect(&self) -> Option<WebSocket<TcpStream>> {
        let mut files =
            walkdir::WalkDir::new(self.scratch.path()).max_depth(3).into_iter().flatten();
        let text = std::fs::read_to_string(
            files.find(|file| file.file_name() == "DevToolsActivePort")?.path(),
        )
        .ok()?;
        let (port, path) = text.split_once('\n')?;
        let stream = TcpStream::connect(format!("127.0.0.1:{port}")).ok()?;
        Some(tungstenite::client(format!("ws://127.0.0.1:{port}{path}"), stream).ok()?.0)
    }

    /// `None` once the browser has gone.
    fn ask(&self, session: &Value, method: &str, params: Value) -> Option<Value> {
        let mut browser = self.browser.borrow_mut();
        eventually("the browser has started", || {
            *browser = browser.take().or_else(|| self.connect());
            browser.is_some()
        });
        let (browser, mut call) =
            (browser.as_mut()?, json!({ "id": 1, "method": method, "params": params }));
        if session.is_string() {
            call["sessionId"] = session.clone();
        }
        browser.send(call.to_string().into()).ok()?;
        loop {
            let mut answer: Value =
                serde_json::from_slice(&browser.read().ok()?.into_data()).ok()?;
            if answer["id"] == 1 {
                return Some(answer["result"].take());
            }
        }
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        self.ask(&self.session.borrow(), method, params).unwrap_or_default()
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }))["result"]["value"].take()
    }

    pub fn until(&self, condition: &str) {
        eventually(condition, || self.evaluate(&format!("!!({condition})")) == true);
    }

    /// Turns to the tab with this in its address, which must be in front.
    pub fn watch(&self, address: &str) {
        let mut tab = None;
        eventually("the tab is there", || {
            let targets = self.ask(&Value::Null, "Target.getTargets", json!({})).unwrap();
            let is_it = |target: &&Value| {
                target["type"] == "page" && target["url"].as_str().unwrap().contains(address)
            };
            tab = targets["targetInfos"]
                .as_array()
                .unwrap()
                .iter()
                .find(is_it)
                .map(|target| target["targetId"].clone());
            tab.is_some()
        });
        let attached = self.ask(
            &Value::Null,
            "Target.attachToTarget",
            json!({ "targetId": tab, "flatten": true }),
        );
        self.session.replace(attached.unwrap()["sessionId"].take());
        self.locate("html");
        self.evaluate("addEventListener('mousemove', (event) => { window.pointer = [event.clientX, event.clientY] }, true)");
        let feel = |x: f64, y: f64| {
            self.xdotool(&["mousemove", &x.to_string(), &y.to_string()]);
            self.await_drawing();
            let felt = self.evaluate("window.pointer");
            Some((x - felt[0].as_f64()?, y - felt[1].as_f64()?))
        };
        // A reading may be of an earlier move, so two have to agree.
        eventually("the page has felt the pointer", || {
            let (first, second) = (feel(900.0, 500.0), feel(907.0, 520.0));
            first.filter(|_| first == second).map(|corner| self.corner.set(corner)).is_some()
        });
    }

    pub fn locate(&self, wanted: &str) -> [String; 2] {
        let mut found = Value::Null;
        eventually(&format!("{wanted} shows"), || {
            found = self.evaluate(&format!("({LOCATE})({})", json!(wanted)));
            found.is_array()
        });
        let (left, top) = self.corner.get();
        [left + found[0].as_f64().unwrap(), top + found[1].as_f64().unwrap()]
            .map(|pixels| format!("{pixels:.0}"))
    }

    pub fn hover(&self, wanted: &str) {
        let [x, y] = self.locate(wanted);
        self.xdotool(&["mousemove", &x, &y]);
    }

    /// Chromium drops input until a new page has been drawn.
    fn aim(&self, wanted: &str) {
        self.hover(wanted);
        self.await_drawing();
    }

    fn await_drawing(&self) {
        let frames =
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";
        self.call("Runtime.evaluate", json!({ "expression": frames, "awaitPromise": true }));
    }

    pub fn click(&self, wanted: &str) {
        self.aim(wanted);
        self.xdotool(&["click", "1"]);
    }

    pub fn double_click(&self, wanted: &str) {
        self.aim(wanted);
        self.xdotool(&["click", "--repeat", "2", "--delay", "30", "1"]);
    }

    /// Ctrl+L goes to the page first, and on a busy machine so do the keys that follow it.
    pub fn click_address_bar(&self) {
        let place = self.evaluate("[screenX + outerWidth / 2, screenY + 62].map(Math.round)");
        self.xdotool(&["mousemove", &place[0].to_string(), &place[1].to_string(), "click", "1"]);
    }

    /// Waits until it is gone, or `watch` could turn to it again.
    pub fn close_tab(&self) {
        let id = self.call("Target.getTargetInfo", json!({}))["targetInfo"]["targetId"].take();
        self.press("ctrl+w");
        eventually("the tab has closed", || {
            let targets = self.ask(&Value::Null, "Target.getTargets", json!({})).unwrap();
            !targets["targetInfos"].to_string().contains(id.as_str().unwrap())
        });
    }

    pub fn write(&self, text: &str) {
        self.xdotool(&["type", "--delay", "15", "--", text]);
    }

    pub fn press(&self, keys: &str) {
        self.xdotool(&["key", keys]);
    }

    pub fn until_panel_says(&self, text: &str) {
        self.until(&format!(
            "document.querySelector('qa-agent-panel')?.shadowRoot.textContent.includes({})",
            json!(text)
        ));
    }
}
