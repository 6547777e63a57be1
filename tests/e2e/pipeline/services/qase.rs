use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Answer, QASE_TOKEN, Request, list, merged};

const PAGE: usize = 2;

#[derive(Default)]
pub struct Qase {
    /// By their kinds, and as they were sent. An id is the position, from 1.
    all: BTreeMap<String, Vec<Value>>,
    pub files: Vec<Vec<u8>>,
}

fn refusal(status: u16, message: &str) -> Answer {
    (status, json!({ "status": false, "errorMessage": message }))
}

fn result(result: Value) -> Answer {
    (200, json!({ "status": true, "result": result }))
}

/// Answers have other shapes than requests.
fn shown(kind: &str, sent: &Value) -> Value {
    let mut one = sent.clone();
    one.as_object_mut().unwrap().retain(|key, _| {
        !["attachments", "severity"].contains(&&key[..]) && (key != "steps" || kind == "case")
    });
    if kind == "plan" {
        one["cases"] = list(&sent["cases"]).iter().map(|id| json!({ "case_id": id })).collect();
    }
    one
}

impl Qase {
    pub fn all(&mut self, kind: &str) -> &mut Vec<Value> {
        self.all.entry(kind.into()).or_default()
    }

    pub fn add(&mut self, kind: &str, one: &Value) -> usize {
        let id = self.all(kind).len() + 1;
        self.all(kind).push(merged(json!({ "id": id }), one));
        id
    }

    fn get(&mut self, kind: &str, id: &Value) -> Option<&mut Value> {
        self.all(kind).iter_mut().find(|one| one["id"] == *id)
    }

    fn defect_in(&mut self, kind: &str, body: &Value) -> Option<&'static str> {
        let steps = list(&body["steps"]);
        let hashes: Vec<Value> =
            steps.iter().chain([body]).flat_map(|owner| list(&owner["attachments"])).collect();
        let cases = list(&body["cases"]).into_iter().chain(body.get("case_id").cloned());
        let own_steps =
            self.get("case", &body["case_id"]).map(|case| list(&case["steps"]).len() as u64);
        let faults = [
            (
                body["title"]
                    .as_str()
                    .is_some_and(|title| title.is_empty() || title.chars().count() > 255),
                "The title is invalid.",
            ),
            (
                body.get("suite_id").is_some_and(|id| self.get("suite", id).is_none()),
                "The selected suite id is invalid.",
            ),
            ({ cases }.any(|id| self.get("case", &id).is_none()), "The selected case is invalid."),
            (kind == "plan" && list(&body["cases"]).is_empty(), "The cases field is required."),
            (
                hashes
                    .iter()
                    .any(|hash| !self.all("attachment").iter().any(|file| file["hash"] == *hash)),
                "Attachment not found.",
            ),
            (
                own_steps.is_some_and(|own| {
                    steps
                        .iter()
                        .any(|step| !(1..=own).contains(&step["position"].as_u64().unwrap()))
                }),
                "Step not found.",
            ),
        ];
        faults.iter().find(|(holds, _)| *holds).map(|(_, fault)| *fault)
    }

    fn page(&mut self, kind: &str, request: &Request) -> Answer {
        let fits = |one: &&Value| {
            request.query.iter().all(|(name, wanted)| match &name[..] {
                "search" => one["title"].as_str().unwrap().contains(wanted),
                "run" => one["run_id"] == wanted.parse::<u64>().unwrap(),
                "suite_id" | "case_id" => one[name] == wanted.parse::<u64>().unwrap(),
                _ => true,
            })
        };
        let all = self.all(kind);
        let found: Vec<Value> = all.iter().filter(fits).map(|one| shown(kind, one)).collect();
        let page: Vec<&Value> =
            found.iter().skip(request.number("offset").unwrap_or(0)).take(PAGE).collect();
        result(
            json!({ "total": all.len(), "filtered": found.len(), "count": page.len(), "entities": page }),
        )
    }

    pub fn answer(&mut self, request: &Request) -> Answer {
        let (parts, body) = (request.parts(), &request.body);
        let id = parts.get(2).map_or(Value::Null, |id| id.parse::<u64>().unwrap().into());
        let is_active = self.get("run", &id).is_some_and(|run| run["status"] == 0);
        if request.header("token") != QASE_TOKEN {
            return refusal(401, "API token is invalid");
        }
        if let Some(defect) = self.defect_in(parts[0], body).filter(|_| !body.is_null()) {
            return refusal(422, defect);
        }
        match (&request.method[..], &parts[..]) {
            ("GET", [kind] | [kind, "DEMO"]) => self.page(kind, request),
            (_, [_, project, ..]) if *project != "DEMO" => refusal(404, "Project not found"),
            ("POST", ["attachment", _]) => {
                let Some((name, bytes)) = request.file("file[]") else {
                    return refusal(400, "The file field is required.");
                };
                let hash = format!("a{:039x}", self.files.len());
                self.files.push(bytes);
                self.add("attachment", &json!({ "hash": hash, "file": name }));
                result(json!([{ "hash": hash, "filename": name }]))
            }
            ("POST", ["run", _]) => {
                result(json!({ "id": self.add("run", &merged(json!({ "status": 0 }), body)) }))
            }
            ("POST", [kind, _]) => result(json!({ "id": self.add(kind, body) })),
            (_, ["result", ..] | ["run", _, _, "complete"]) if !is_active => {
                refusal(400, "Test run is not active")
            }
            ("POST", ["run", _, _, "complete"]) => {
                self.get("run", &id).unwrap()["status"] = 1.into();
                (200, json!({ "status": true }))
            }
            ("POST", ["result", _, _]) => {
                let hash = format!("r{:039x}", self.all("result").len());
                self.add("result", &merged(json!({ "run_id": id, "hash": hash }), body));
                result(json!({ "case_id": body["case_id"], "hash": hash }))
            }
            ("PATCH", ["result", _, _, hash]) => {
                let known = self.all("result").iter_mut().find(|one| one["hash"] == *hash).unwrap();
                *known = merged(known.take(), body);
                result(json!({ "hash": hash }))
            }
            (method, [kind, _, _]) => match self.get(kind, &id) {
                None => refusal(404, "Not found"),
                Some(known) if method == "GET" => result(shown(kind, known)),
                Some(known) => {
                    *known = merged(known.take(), body);
                    result(json!({ "id": id }))
                }
            },
            _ => refusal(400, "no such resource"),
        }
    }
}
