//! The connected tests again, behind Prism. Jira's and Qase's descriptions are public data that is kept outside the
//! repository; `QA_AGENT_API_DESCRIPTIONS` names their folder.

use std::io::{Read, Write};

use super::services::{GITHUB_TOKEN, QASE_TOKEN, Services};
use super::{connected, django, publishing};

/// The kinds of request that the others leave out or that only a mishap brings about.
const RARE: [&str; 12] = [
    "GET jira/myself",
    "GET jira/issue/N/comment",
    "POST jira/issue/N/comment",
    "GET qase/attachment",
    "GET qase/plan/N",
    "PATCH qase/plan/N",
    "PATCH qase/case/N",
    "PATCH qase/result/N/N",
    "GET github/user",
    "PATCH github/pulls/N",
    "PATCH github/issues/comments/N",
    "POST jira/search/jql",
];

#[test]
#[ignore = "it reads QA_AGENT_API_DESCRIPTIONS"]
fn the_django_ticket_keeps_to_the_descriptions() {
    let services = Services::described();
    django::with_jira_qase_and_github(&services);

    // Prism does refuse what breaks them.
    let heard = services.world().log.len();
    for (service, path, body) in [
        (0, "rest/api/3/search/jql", r#"{"startAt":1}"#),
        (1, "case/DEMO", "{}"),
        (2, "repos/acme/qa/pulls", "{}"),
    ] {
        let mut socket =
            std::net::TcpStream::connect(services.front(service).trim_start_matches("http://"))
                .unwrap();
        let credentials =
            if service == 0 { "Basic YTpi".into() } else { format!("Bearer {GITHUB_TOKEN}") };
        let head = format!(
            "authorization: {credentials}\r\ntoken: {QASE_TOKEN}\r\ncontent-type: application/json\r\ncontent-length: {}",
            body.len()
        );
        write!(
            socket,
            "POST /{path} HTTP/1.1\r\nhost: prism\r\nconnection: close\r\n{head}\r\n\r\n{body}"
        )
        .unwrap();
        let mut answer = String::new();
        socket.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.1 4"), "{answer}");
    }
    assert_eq!(services.world().log.len(), heard);
}

#[test]
#[ignore = "it reads QA_AGENT_API_DESCRIPTIONS"]
fn every_other_kind_of_request_keeps_to_the_descriptions() {
    let services = Services::described();
    for scenario in
        [connected::lost_answers, connected::stops, connected::edits, publishing::comments]
    {
        scenario(&services);
    }
    let seen = services.kinds_seen();
    assert_eq!(
        Vec::from_iter(
            connected::CREATIONS.iter().chain(&RARE).filter(|kind| !seen.contains(**kind))
        ),
        [&""; 0]
    );
}
