//! Throwaway projects, served folders, and the browsers and phones to run them on.

#[cfg(target_os = "linux")]
mod desktop;
mod django;
mod mac;
pub mod model;
mod phone;
mod site;
mod stand_in;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

#[cfg(target_os = "linux")]
pub use desktop::Desktop;
pub use django::Django;
pub use mac::{Mac, appium, shared_appium};
pub use phone::Phone;
use serde_json::Value;
pub use site::{Site, serve};
pub use stand_in::StandIn;
use tempfile::TempDir;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Waits for something that must come about, however slow the machine.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// `target` is a process that the test or its command started, or with a `-` its group.
pub fn signal(name: &str, target: impl std::fmt::Display) -> bool {
    Command::new("sh")
        .args(["-c", &format!("kill -s {name} -- {target}")])
        .stderr(Stdio::null())
        .status()
        .unwrap()
        .success()
}

/// A process that ends with the test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A browser or a phone, and the way to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Through DevTools.
    Chromium,
    /// Through `--webdriver-url` and classic WebDriver commands.
    RemoteChromium,
    ChromiumPhone,
    Firefox,
    /// Read by `uiautomator dump`.
    AndroidDump,
    /// Read by the UiAutomator2 server.
    AndroidServer,
    /// Through simctl and an Appium that the run starts.
    IosLocal,
    /// Through `--webdriver-url` alone.
    IosRemote,
}

/// Declares a module of tests for each target, in which each name calls `$check(target, name)`.
macro_rules! for_targets {
    ($check:path: [$($module:ident = $target:ident),+] $names:tt) => {
        $(crate::support::for_targets!(@module $check, $module, $target, $names);)+
    };
    (@module $check:path, $module:ident, $target:ident, [$($name:ident),+ $(,)?]) => {
        mod $module {
            use super::*;
            $(#[test]
            fn $name() {
                $check(crate::support::Target::$target, &stringify!($name).replace('_', "-"));
            })+
        }
    };
}
pub(crate) use for_targets;

/// An empty folder in which the command is run.
pub struct Project {
    folder: TempDir,
    /// What chooses the browser.
    target_arguments: Vec<String>,
    environment: Vec<(String, String)>,
    _driver: Option<(Process, TempDir)>,
    phone: Option<Phone>,
    mac: Option<Mac>,
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        // Otherwise a store in a folder above would be found.
        std::fs::create_dir(folder.path().join(".qa-agent")).unwrap();
        let environment = phone::out_of_reach(&folder.path().join(".qa-agent/sdk"));
        Self {
            folder,
            target_arguments: Vec::new(),
            environment,
            _driver: None,
            phone: None,
            mac: None,
        }
    }

    pub fn on(target: Target) -> Self {
        let with = |option: &str, value: &str| Self {
            target_arguments: vec![option.into(), value.into()],
            ..Self::new()
        };
        match target {
            Target::Chromium => Self::new(),
            Target::ChromiumPhone => with("--profile", "chromium-phone"),
            Target::Firefox => with("--profile", "firefox"),
            Target::AndroidDump | Target::AndroidServer => {
                let phone = Phone::start();
                phone.set("server_installed", target == Target::AndroidServer);
                Self {
                    environment: phone.environment(),
                    phone: Some(phone),
                    ..with("--platform", "android")
                }
            }
            Target::IosLocal => with("--platform", "ios").with_mac(Mac::start(None), true),
            Target::IosRemote => {
                let mut project =
                    with("--webdriver-url", shared_appium()).with_mac(Mac::start(None), false);
                project.target_arguments.extend(["--platform".into(), "ios".into()]);
                project
            }
            Target::RemoteChromium => {
                let scratch = tempfile::tempdir().unwrap();
                let (driver, address) = start_chromedriver(scratch.path());
                Self { _driver: Some((driver, scratch)), ..with("--webdriver-url", &address) }
            }
        }
    }

    /// Makes the profile `ios` lead to this Mac's WebDriverAgent.
    pub fn with_mac(mut self, mac: Mac, is_local: bool) -> Self {
        self.environment.extend(if is_local { mac.environment() } else { Vec::new() });
        self.mac = Some(mac);
        self.ios_profile(if is_local { "model = 'iPhone SE'" } else { "" }, "");
        self
    }

    pub fn ios_profile(&self, pins: &str, capabilities: &str) {
        self.write(".qa-agent/profiles/ios.toml", self.mac().profile(pins, capabilities));
    }

    pub fn mac(&self) -> &Mac {
        self.mac.as_ref().unwrap()
    }

    /// Writes `flow.yaml`. `steps` are the entries of its list.
    pub fn app_flow(&self, app: &str, steps: &str) {
        self.write("flow.yaml", format!("app: {app}\nsteps: [{steps}]\n"));
    }

    pub fn run_steps(&self, app: &str, steps: &str) -> Finished {
        self.app_flow(app, steps);
        self.json(&["run", "flow.yaml"])
    }

    pub fn phone(&self) -> &Phone {
        self.phone.as_ref().unwrap()
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Serves a folder, and makes its address `BASE_URL`.
    pub fn serve(&mut self, folder: &Path) -> Site {
        let site = Site::serve(folder);
        self.set("BASE_URL", &site.address);
        site
    }

    /// Serves `body` as the site's only page, in place of the one before and on another port.
    pub fn serve_page(&mut self, body: &str) -> Site {
        self.write(
            "site/index.html",
            format!("<!doctype html><meta charset=utf-8><link rel=icon href=data:,>{body}"),
        );
        self.serve(&self.path("site"))
    }

    /// Writes `flow.yaml`: the site's address, then `rest`.
    pub fn flow(&self, rest: &str) {
        self.write("flow.yaml", format!("url: ${{BASE_URL}}/\n{rest}\n"));
    }

    pub fn path(&self, inner: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(inner)
    }

    pub fn write(&self, inner: &str, content: impl AsRef<[u8]>) {
        let path = self.path(inner);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, inner: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(inner)).unwrap()
    }

    /// Every file under a folder, with its content.
    pub fn files(&self, inner: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let entries =
            walkdir::WalkDir::new(self.path(inner)).sort_by_file_name().into_iter().flatten();
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).unwrap()))
            .collect()
    }

    /// The command, on the project's target if it runs flows.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command_as_written(arguments);
        if matches!(
            arguments,
            ["run" | "replay" | "record", ..] | ["drive", "start", ..] | ["sign-in", "save", ..]
        ) {
            command.args(&self.target_arguments);
        }
        command
    }

    pub fn command_as_written(&self, arguments: &[&str]) -> Command {
        let program = env!("CARGO_BIN_EXE_qa-agent");
        let mut command = self
            .phone
            .as_ref()
            .map_or_else(|| Command::new(program), |phone| phone.beside(program));
        // No test may reach the developer's model or services, or the job that it runs in.
        let ambient = "LLM_ ANTHROPIC_ OPENAI_ CLAUDE GITHUB_ GH_ ACTIONS_ JIRA_ QASE_ TEAMS_ CROSS_REPO_ QA_REPO DEFAULT_";
        for (name, _) in std::env::vars_os() {
            if ambient.split(' ').any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(self.folder.path())
            .args(arguments)
            .env_remove("BASE_URL")
            .envs(self.environment.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs the command as a person would, for its text.
    pub fn text(&self, arguments: &[&str]) -> Finished {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs the command with `--json`.
    pub fn json(&self, arguments: &[&str]) -> Finished {
        self.command(arguments).arg("--json").output().unwrap().into()
    }

    /// Starts the command with `--json`.
    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(arguments).arg("--json").spawn().unwrap()
    }

    /// Runs the command with `--json` as the last words of a shell script, which sets the stage for it.
    pub fn json_after(&self, shell: &[&str], script: &str, arguments: &[&str]) -> Finished {
        let inner = self.command(arguments);
        let mut command = Command::new(shell[0]);
        command
            .args(&shell[1..])
            .args(["-c", script, "sh"])
            .arg(inner.get_program())
            .args(inner.get_args())
            .arg("--json");
        command
            .current_dir(self.path(""))
            .envs(self.environment.iter().cloned())
            .env_remove("GITHUB_STEP_SUMMARY");
        command.output().unwrap().into()
    }

    /// How many steps have passed in all the stored runs so far.
    pub fn steps_passed(&self) -> usize {
        let runs = self.path(".qa-agent/runs").read_dir().into_iter().flatten().flatten();
        let journals =
            runs.filter_map(|run| std::fs::read_to_string(run.path().join("journal.jsonl")).ok());
        journals.map(|journal| journal.matches(r#""status":"passed""#).count()).sum()
    }

    /// Stores the baseline of `flow`, and gives the path of its plan.
    pub fn update(&self, flow: &str) -> String {
        let stored = self.json(&["run", flow, "--update-baseline"]).exits(0).run();
        assert_eq!(stored["regression"]["verdict"], "updated");
        stored["operationPlan"].as_str().unwrap().to_owned()
    }

    pub fn check(&self, flow: &str) -> Finished {
        self.json(&["run", flow, "--check-regression"])
    }
}

fn start_chromedriver(scratch: &Path) -> (Process, String) {
    // It gives up when the port that it picked for IPv6 is taken for IPv4.
    for _ in 0..5 {
        let started = Command::new("chromedriver")
            .arg("--port=0")
            .env("TMPDIR", scratch)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut driver = Process(started.expect("chromedriver is needed; run scripts/test"));
        let mut lines =
            BufReader::new(driver.0.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
        });
        if let Some(port) = port {
            return (driver, format!("http://127.0.0.1:{port}"));
        }
    }
    panic!("chromedriver did not start");
}

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Finished {
    pub fn of(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    /// A field of each run.
    pub fn runs(&self, field: &str) -> Vec<String> {
        let document = self.document();
        document["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|run| run[field].as_str().unwrap_or_default().to_owned())
            .collect()
    }

    /// What a failed assertion shows: everything but the bulk of the JSON.
    pub fn account(&self) -> String {
        if self.stdout.starts_with('{') && !self.stderr.is_empty() {
            self.stderr.clone()
        } else {
            format!("{}\n{}", self.stdout, self.stderr)
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.account());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "nothing says {text:?} in:\n{}",
            self.account()
        );
        self
    }

    /// All of stdout, which must be exactly one JSON document.
    #[track_caller]
    pub fn document(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}\n{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn run(&self) -> Value {
        self.document()["runs"][0].take()
    }

    /// A field of each step.
    pub fn steps(&self, field: &str) -> Vec<String> {
        self.run()["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| step[field].as_str().unwrap_or_default().to_owned())
            .collect()
    }

    /// Each change as `kind@step`.
    pub fn changes(&self) -> Vec<String> {
        let run = self.run();
        run["regression"]["changes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|change| format!("{}@{}", change["kind"].as_str().unwrap(), change["step"]))
            .collect()
    }

    #[track_caller]
    pub fn checks_clean(self) -> Self {
        let finished = self.exits(0);
        assert_eq!(finished.run()["regression"]["verdict"], "clean");
        finished
    }

    /// Asserts that the last step, and no other, failed.
    #[track_caller]
    pub fn fails_at_the_end(self) -> Self {
        let finished = self.exits(1);
        let statuses = finished.steps("status");
        assert_eq!(
            statuses.iter().position(|status| status == "failed"),
            Some(statuses.len() - 1),
            "{}",
            finished.account()
        );
        finished
    }
}
