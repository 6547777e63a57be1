//! Results as Markdown, for a pull request or a job's summary.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::failure::Failure;
use super::language::Messages;
use super::terminal::plain;
use super::{RunResult, Suite, Tone, steps_in_words, story_mark};

/// GitHub refuses a comment of over 65,536 characters.
const LONGEST: usize = 60_000;
const MOST_CHANGES: usize = 20;

/// In code, an app's text makes no markup, link or mention.
pub fn code(text: &str) -> String {
    let text = plain(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// The same in a table.
pub fn cell(text: &str) -> String {
    code(text).replace('|', "\\|")
}

/// A text on one line in which nothing makes markup or a link.
pub fn prose(text: &str) -> String {
    let mut escaped = String::new();
    for character in plain(text).trim().chars() {
        let begins_a_block = escaped.is_empty() && "#-+=".contains(character);
        escaped.extend((begins_a_block || "\\`*_[]<>|~&$".contains(character)).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

pub fn link_target(path: &str) -> String {
    const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(path, UNSAFE).to_string()
}

pub fn sign(tone: Tone) -> &'static str {
    match tone {
        Tone::Good | Tone::Quiet => "✅",
        Tone::Warning => "⚠️",
        Tone::Bad => "❌",
    }
}

fn row(result: &RunResult, t: &Messages) -> String {
    let ((headline, tone), header) = (result.headline(), &result.journal.header);
    format!(
        "| {} {} | {} | {} | {} |\n",
        sign(tone),
        t.say(headline),
        cell(&header.origin.name),
        cell(&header.profile),
        t.say(result.tally())
    )
}

fn details(result: &RunResult) -> String {
    let ((headline, tone), t) = (result.headline(), Messages::of(&result.journal));
    let item = |label: &str, text: &str| format!("- **{}:** {}", t.say(label), code(&t.say(text)));
    let mut lines =
        vec![format!("\n### {} {}: {}\n", sign(tone), t.say(headline), code(&result.title()))];
    let failed = result.journal.failed_step();
    lines.extend(failed.map(|step| item(&format!("Step {} failed", step.index), &step.label)));
    lines.extend(result.reason().map(|reason| item("Reason", reason)));
    lines.extend(result.failure().map(|Failure { class, .. }| {
        format!("- **{}:** {}. {}", t.say("Likely cause"), t.say(class), t.say(class.meaning()))
    }));
    lines.extend(result.attempts.iter().map(|attempt| item("Another try", &attempt.in_words())));
    for (story, ended) in result.journal.stories().take(MOST_CHANGES) {
        let (mark, _, word) = story_mark(ended.status);
        lines.push(format!("- {mark} **{}:** {}", t.say(word), code(&story.story)));
    }
    for change in result.changes().iter().take(MOST_CHANGES) {
        let place = t.say(format!("at {}", steps_in_words(change.steps())));
        lines.push(format!(
            "- **{}** {place}: {}",
            t.say(change.kind),
            code(&t.say(change.summary()))
        ));
    }
    let more = result.changes().len().checked_sub(MOST_CHANGES + 1);
    lines.extend(
        more.map(|more| format!("- {}", t.say(format!("and {} more, in the report", more + 1)))),
    );
    for (step, adaptation) in result.adaptations() {
        lines.push(format!(
            "- **{}** {}: {} → {}",
            t.say("adapted"),
            t.say(format!("at step {}", step.index)),
            code(&step.written),
            code(&adaptation.proposed)
        ));
    }
    let commands = [
        ("To make these edits", result.apply_command()),
        (
            "If this is intended, with the run's folder in `.qa-agent/runs/`",
            result.accept_command(None),
        ),
    ];
    for (purpose, command) in commands {
        lines.extend(command.map(|command| format!("\n{}: {}", t.say(purpose), code(&command))));
    }
    lines.join("\n") + "\n"
}

pub fn document(suite: &Suite) -> String {
    let (mut worst_first, t) = (Vec::from_iter(&suite.runs), suite.messages());
    worst_first.sort_by_key(|result| std::cmp::Reverse(result.headline().1));
    let gaps = suite.gaps.iter().map(|gap| format!("**{}:** {}\n\n", t.say("BLOCKED"), code(gap)));
    let rounds = suite.steadiness().into_iter().filter(|flow| flow.is_flaky()).map(|flow| {
        format!("{}\n\n", code(&format!("{}: {}", flow.subject(), t.say(flow.verdict()))))
    });
    let mut text = format!(
        "## {} qa-agent · {}\n\n{}| {} |\n|---|---|---|---|\n",
        sign(suite.headline().1),
        t.say(suite.tally()),
        gaps.chain(rounds).take(MOST_CHANGES).collect::<String>(),
        ["Verdict", "Flow", "Profile", "Steps"].map(|column| t.say(column)).join(" | ")
    );
    let troubled = worst_first.iter().filter(|result| result.headline().1 != Tone::Good);
    let rows = worst_first.iter().map(|result| row(result, &t));
    for part in rows.chain(troubled.map(|result| details(result))) {
        if text.len() + part.len() > LONGEST {
            return format!("{text}\n{}\n", t.say("The rest is in the HTML reports."));
        }
        text += &part;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_ends_its_code_span() {
        assert_eq!(code("a\n<b>@c"), "`a <b>@c`");
        assert_eq!(code("`` [x](y)"), "``` `` [x](y) ```");
    }
}
