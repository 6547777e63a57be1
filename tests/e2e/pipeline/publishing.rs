//! The comment and the notice of an ordinary run.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use super::services::{GITHUB_TOKEN, Mishap, Services};
use super::{PAGE, connected_shop, shop};
use crate::support::{Project, repository};

pub const HOSTILE: &str =
    "@team #1 | **b** <img src=x> [a](https://a.example) {{DATE(2030-01-31T09:00:00Z)}}";

/// Outside code, nothing of `HOSTILE` may stand, since GitHub makes mentions and links of plain text too.
#[track_caller]
pub fn keeps_it_as_text(markdown: &str) {
    let mut has_it = false;
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Code(code) => has_it |= code.contains(HOSTILE),
            Event::Text(text)
            | Event::InlineHtml(text)
            | Event::Html(text)
            | Event::Start(Tag::Link { dest_url: text, .. }) => {
                assert!(
                    !["@team", "#1", "<img", "a.example"].iter().any(|part| text.contains(part)),
                    "{text} in {markdown}"
                );
            }
            _ => {}
        }
    }
    assert!(has_it, "{markdown}");
}

pub fn comments(services: &Services) {
    let (mut project, _site) = connected_shop(services, "");
    project
        .set("CROSS_REPO_TOKEN", "")
        .set("GITHUB_TOKEN", GITHUB_TOKEN)
        .set("GITHUB_JOB", "check");
    project.set("GITHUB_REPOSITORY", "acme/shop").set("GITHUB_REF", "refs/pull/7/merge");
    project.flow(&format!(
        "name: {}\nsteps: [tap: Add, assertVisible: Added to the cart]",
        json!(HOSTILE)
    ));
    {
        let github = &mut services.world().github;
        github.is_a_bot = true;
        (0..100)
            .for_each(|_| drop(github.add_comment(7, "ada", "<!-- qa-agent run-check -->\nMine")));
    }
    let run = |options: &[&str]| {
        project.json(&[&["run", "flow.yaml", "--timeout=300ms"], options].concat())
    };
    run(&[]).exits(0);
    assert!(services.world().cards.is_empty());

    let published = run(&["--pr-comment", "--teams"]).exits(0).document()["published"].take();
    assert_eq!(
        published,
        json!({ "comment": "https://github.example/acme/qa/pull/7#issuecomment-101", "teams": true, "errors": [] })
    );
    project.deploy(&PAGE.replace("Added", "Lost"));
    run(&["--pr-comment"]).exits(1);
    run(&["--pr-comment=acme/shop#7", "--comment-name=phone"]).exits(1);
    let comments = services.world().github.comments.clone();
    assert!(
        comments.len() == 102
            && comments[..100]
                .iter()
                .all(|comment| comment["body"].as_str().unwrap().ends_with("Mine"))
    );
    assert!(comments[100]["body"].as_str().unwrap().contains("1 failed"));
    keeps_it_as_text(comments[100]["body"].as_str().unwrap());

    services.world().mishaps = ["GET github/issues/N/comments", "POST teams/workflows"]
        .map(|kind| (kind.into(), Mishap::Refused))
        .into();
    let refused = run(&["--pr-comment", "--teams"])
        .exits(1)
        .says("the comment was not written")
        .says("the notice was not posted");
    project.has_kept(&[], &refused);
    services.assert_no_offence();
}

#[test]
fn a_comment_is_updated_in_place_and_no_other_is_touched() {
    comments(&Services::start());
}

#[test]
fn what_could_not_be_published_is_refused_before_anything_runs() {
    let (mut project, _site) = shop("");
    project.flow("steps: [tap: Add]");
    project.json(&["run", "flow.yaml", "--teams"]).exits(2).says("needs TEAMS_WEBHOOK_URL");
    project.json(&["run", "flow.yaml", "--pr-comment=acme/shop#7"]).exits(2).says("needs a token");
    project
        .set("GH_TOKEN", GITHUB_TOKEN)
        .json(&["run", "flow.yaml", "--pr-comment"])
        .exits(2)
        .says("which pull request");
    assert!(!project.path(".qa-agent/runs").exists());
}

#[test]
fn microsofts_renderer_shows_a_cards_text_as_it_is() {
    let services = Services::start();
    let (project, _site) = connected_shop(&services, "");
    project.flow(&format!(
        "name: {}\nsteps: [assertVisible: {{ text: Gone, timeout: 10ms }}]",
        json!(HOSTILE)
    ));
    project.json(&["run", "flow.yaml", "--teams"]).exits(1);

    let mut viewer = Project::new();
    let renderer =
        repository("target/test-apps/files/adaptivecards/package/dist/adaptivecards.min.js");
    viewer.write("site/cards.js", std::fs::read(renderer).expect("it is needed; run scripts/test"));
    viewer.write("site/card.js", format!("const sent = {}", services.world().cards[0]));
    let _site = viewer.serve_page(
        "<body><script src=cards.js></script><script src=card.js></script><script>
        AdaptiveCards.AdaptiveCard.onProcessMarkdown = (text, result) => Object.assign(result, { outputHtml: 'Markdown', didProcess: true });
        const card = new AdaptiveCards.AdaptiveCard(), context = new AdaptiveCards.SerializationContext();
        card.parse(sent, context);
        document.body.append(card.render(), `${context.eventCount + card.validateProperties().validationEvents.length} faults`);
        </script>",
    );
    viewer.flow(&format!("steps: [assertVisible: 0 faults, assertVisible: '1 run: 1 failed', assertNotVisible: Markdown, assertVisible: {}]", json!(HOSTILE)));
    viewer.json(&["run", "flow.yaml"]).exits(0);
}
