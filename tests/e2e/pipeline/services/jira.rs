use std::sync::LazyLock;

use base64::Engine;
use regex::Regex;
use serde_json::{Value, json};

use super::{Answer, JIRA_TOKEN, Request, list, merged};
use crate::support::repository;

#[derive(Default)]
pub struct Jira {
    /// Each with `key`, `fields`, `comments`, and `unindexed` for the number of searches that will still miss it.
    pub issues: Vec<Value>,
    pub files: Vec<(String, Vec<u8>)>,
    /// How many searches miss a new issue.
    pub lag: u64,
    /// It answers as its description says, where Jira itself does not.
    pub is_described: bool,
}

/// By Atlassian's own schema.
fn is_adf(document: &Value) -> bool {
    static SCHEMA: LazyLock<(boon::Schemas, boon::SchemaIndex)> = LazyLock::new(|| {
        let file = repository(
            "target/test-apps/files/@atlaskit/adf-schema/package/json-schema/v1/full.json",
        );
        let mut schemas = boon::Schemas::new();
        let index = boon::Compiler::new()
            .compile(file.to_str().unwrap(), &mut schemas)
            .expect("the schema is needed; run scripts/test");
        (schemas, index)
    });
    SCHEMA.0.validate(document, SCHEMA.1).is_ok() && document.to_string().len() < 32_767
}

/// Lines that start with `## `, `- ` or `  - `, and paragraphs.
pub fn in_adf(text: &str) -> Value {
    let node = |kind: &str, content: Value| json!({ "type": kind, "content": [content] });
    let words = |words: &str| json!({ "type": "text", "text": words });
    let add_item = |blocks: &mut Vec<Value>, line: &str| {
        let item = node("listItem", node("paragraph", words(line)));
        match blocks.last_mut().filter(|last| last["type"] == "bulletList") {
            Some(last) => last["content"].as_array_mut().unwrap().push(item),
            None => blocks.push(node("bulletList", item)),
        }
    };
    let mut blocks: Vec<Value> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        if let Some(heading) = line.strip_prefix("## ") {
            blocks
                .push(merged(node("heading", words(heading)), &json!({ "attrs": { "level": 2 } })));
        } else if let Some(item) = line.strip_prefix("- ") {
            add_item(&mut blocks, item);
        } else if let Some(step) = line.strip_prefix("  - ") {
            let outer =
                blocks.last_mut().unwrap()["content"].as_array_mut().unwrap().last_mut().unwrap();
            add_item(outer["content"].as_array_mut().unwrap(), step);
        } else {
            blocks.push(node("paragraph", words(line)));
        }
    }
    let document = json!({ "type": "doc", "version": 1, "content": blocks });
    assert!(is_adf(&document));
    document
}

fn refusal(status: u16, message: &str) -> Answer {
    (status, json!({ "errorMessages": [message], "errors": {} }))
}

impl Jira {
    pub fn add(&mut self, key: &str, fields: Value) {
        let usual = json!({ "labels": [], "issuelinks": [], "attachment": [], "resolutiondate": null, "status": { "statusCategory": { "key": "new" } } });
        self.issues.retain(|issue| issue["key"] != key);
        self.issues.push(
            json!({ "key": key, "fields": merged(usual, &fields), "comments": [], "unindexed": 0 }),
        );
    }

    pub fn issue(&mut self, key: &str) -> &mut Value {
        self.issues.iter_mut().find(|issue| issue["key"] == key).unwrap()
    }

    pub fn bugs(&self) -> Vec<Value> {
        self.issues
            .iter()
            .filter(|issue| issue["fields"]["issuetype"]["name"] == "Bug")
            .cloned()
            .collect()
    }

    pub fn link(&mut self, inward: &str, outward: &str) {
        let kind = json!({ "name": "Relates", "inward": "relates to", "outward": "relates to" });
        for (own, side, other) in
            [(inward, "outwardIssue", outward), (outward, "inwardIssue", inward)]
        {
            self.issue(own)["fields"]["issuelinks"]
                .as_array_mut()
                .unwrap()
                .push(json!({ "type": kind, side: { "key": other } }));
        }
    }

    fn shown(issue: &Value, wanted: &[String]) -> Value {
        let mut fields = issue["fields"].as_object().unwrap().clone();
        fields.retain(|name, _| wanted.iter().any(|one| one == name || one == "*all"));
        json!({ "id": "10001", "key": issue["key"], "fields": fields })
    }

    fn search(&mut self, body: &Value) -> Answer {
        static JQL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^(?:key in \(("[A-Z]+-\d+"(?:, "[A-Z]+-\d+")*)\)|labels = ("[^"\\ ]+") ORDER BY created ASC)$"#).unwrap()
        });
        let Some(query) = JQL.captures(body["jql"].as_str().unwrap()) else {
            return refusal(400, "Error in the JQL Query");
        };
        let fits = |issue: &&Value| match query.get(1) {
            Some(keys) => keys.as_str().contains(&issue["key"].to_string()),
            None => issue["fields"]["labels"].to_string().contains(&query[2]),
        };
        let fields: Vec<String> =
            serde_json::from_value(body["fields"].clone()).unwrap_or_default();
        let found: Vec<Value> = self
            .issues
            .iter()
            .filter(|issue| issue["unindexed"] == 0)
            .filter(fits)
            .map(|issue| Self::shown(issue, &fields))
            .collect();
        for issue in &mut self.issues {
            issue["unindexed"] = issue["unindexed"].as_u64().unwrap().saturating_sub(1).into();
        }
        let start: usize = body["nextPageToken"]
            .as_str()
            .map_or(0, |token| token.strip_prefix("page=").unwrap().parse().unwrap());
        let mut page = json!({ "issues": Vec::from_iter(found.get(start)), "isLast": start + 1 >= found.len() });
        if start + 1 < found.len() {
            page["nextPageToken"] = format!("page={}", start + 1).into();
        }
        (200, page)
    }

    fn create(&mut self, fields: &Value) -> Answer {
        let summary = fields["summary"].as_str().unwrap_or_default();
        let faults = [
            (fields["project"]["key"] != "SHOP", "valid project is required"),
            (fields["issuetype"]["name"] != "Bug", "Specify a valid issue type"),
            (
                summary.is_empty()
                    || summary.encode_utf16().count() > 255
                    || summary.contains('\n'),
                "The summary is invalid",
            ),
            (!is_adf(&fields["description"]), "Operation value must be an Atlassian Document"),
            (fields["labels"].to_string().contains(' '), "Labels can't contain spaces"),
        ];
        if let Some((_, fault)) = faults.iter().find(|(holds, _)| *holds) {
            return refusal(400, fault);
        }
        let key = format!("SHOP-{}", 500 + self.bugs().len());
        self.add(&key, fields.clone());
        self.issue(&key)["unindexed"] = self.lag.into();
        (201, json!({ "id": "10002", "key": key, "self": "https://example.com/10002" }))
    }

    pub fn answer(&mut self, request: &Request) -> Answer {
        let basic = base64::engine::general_purpose::STANDARD
            .encode(format!("qa@example.com:{JIRA_TOKEN}"));
        let is_known = request.header("authorization") == format!("Basic {basic}");
        let (parts, body) = (request.parts(), &request.body);
        let exists = |key: &str| is_known && self.issues.iter().any(|issue| issue["key"] == key);
        match (&request.method[..], &parts[..]) {
            (_, ["issue", key, ..]) if !exists(key) => {
                refusal(404, "Issue does not exist or you do not have permission to see it.")
            }
            _ if !is_known => refusal(401, "Client must be authenticated to access this resource."),
            ("GET", ["myself"]) => (200, json!({ "accountId": "5b10a2844c20165700ede21g" })),
            ("POST", ["search", "jql"]) => self.search(body),
            ("POST", ["issue"]) => self.create(&body["fields"]),
            ("GET", ["issue", key]) => {
                let fields: Vec<String> =
                    request.query["fields"].split(',').map(str::to_owned).collect();
                (
                    200,
                    merged(
                        Self::shown(self.issue(key), &fields),
                        &json!({ "names": { "customfield_10042": "Acceptance Criteria" } }),
                    ),
                )
            }
            ("GET", ["issue", _, "remotelink"]) => {
                let link =
                    json!({ "object": { "title": "Design", "url": "https://example.com/design" } });
                (200, if self.is_described { link } else { json!([link]) })
            }
            ("GET", ["issue", key, "comment"]) => {
                let (all, start) =
                    (list(&self.issue(key)["comments"]), request.number("startAt").unwrap_or(0));
                (
                    200,
                    json!({ "comments": Vec::from_iter(all.get(start)), "startAt": start, "maxResults": 1, "total": all.len() }),
                )
            }
            ("POST", ["issue", _, "comment"]) if !is_adf(&body["body"]) => {
                refusal(400, "Comment body is not valid")
            }
            ("POST", ["issue", key, "comment"]) => {
                self.issue(key)["comments"].as_array_mut().unwrap().push(body.clone());
                (201, json!({ "id": "1" }))
            }
            ("POST", ["issue", _, "attachments"])
                if request.header("x-atlassian-token") != "no-check" =>
            {
                refusal(403, "XSRF check failed")
            }
            ("POST", ["issue", key, "attachments"]) => {
                let Some((name, bytes)) = request.file("file") else {
                    return refusal(400, "no part is named file");
                };
                let file = json!({ "id": "1", "filename": name });
                self.issue(key)["fields"]["attachment"].as_array_mut().unwrap().push(file.clone());
                self.files.push((name, bytes));
                (200, json!([file]))
            }
            ("POST", ["issueLink"]) if body["type"]["name"] == "Relates" => {
                self.link(
                    body["inwardIssue"]["key"].as_str().unwrap(),
                    body["outwardIssue"]["key"].as_str().unwrap(),
                );
                (201, if self.is_described { json!({}) } else { Value::Null })
            }
            (_, ["search"]) => refusal(410, "The requested API has been removed."),
            _ => refusal(400, "no such resource"),
        }
    }
}
