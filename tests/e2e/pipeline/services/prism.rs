//! Prism as a proxy that checks requests and answers against an API's description.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::World;
use crate::support::{Process, repository};

/// Prism reads each part of a form as one text, and so refuses every upload that is described as a list.
pub fn with_one_file(description: &Path, path: &str, field: &str) -> Value {
    let mut whole: Value = serde_json::from_slice(&std::fs::read(description).unwrap()).unwrap();
    let form = &mut whole["paths"][path]["post"]["requestBody"]["content"]["multipart/form-data"];
    assert!(form.is_object());
    form["schema"] = json!({ "type": "object", "required": [field], "properties": { field: { "type": "string" } } });
    whole
}

pub fn start(description: &Path, upstream: &str) -> Process {
    let mut command = Command::new(repository("target/test-apps/prism/node_modules/.bin/prism"));
    command.arg("proxy").arg(description).args([
        upstream,
        "--errors",
        "--host=127.0.0.1",
        "--port=0",
        "--multiprocess=false",
    ]);
    Process(
        command
            .env("NO_COLOR", "1")
            .stdout(Stdio::piped())
            .spawn()
            .expect("Prism is needed; run scripts/test"),
    )
}

/// Waits until it listens. From then on, what it objects to is an offence.
pub fn address_of(prism: &mut Process, world: Arc<Mutex<World>>) -> String {
    let mut lines = BufReader::new(prism.0.stdout.take().unwrap()).lines().map_while(Result::ok);
    let address =
        lines.find_map(|line| Some(line.split_once("listening on ")?.1.trim().to_owned()));
    std::thread::spawn(move || {
        for line in lines.filter(|line| line.contains(" error ")) {
            world.lock().unwrap().offences.push(line);
        }
    });
    address.expect("Prism did not start")
}
