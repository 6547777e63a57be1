//! What a case's instructions say, as far as that can be told without a model. The verbs are English.

use std::sync::LazyLock;

use qa_agent_core::ActionKind;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::explore::pilot::{Demand, Instruction, pattern, quotes_in};
use crate::flow::{Step, lone_step};

/// A text in quotes, or a variable.
const VALUE: &str = r#"("[^"]+"|`[^`]+`|\B'[^']+'\B|\$\{\w+\})"#;
const NOTE: &str = "instruction ";

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(VALUE));

/// The parts between the places where the first group of `joint` stands outside quotes.
pub fn split_outside_quotes(text: &str, joint: &Regex) -> Vec<String> {
    let masked = QUOTED.replace_all(text, |found: &Captures<'_>| "_".repeat(found[0].len()));
    let (mut parts, mut start) = (Vec::new(), 0);
    for cut in joint.captures_iter(&masked).filter_map(|found| found.get(1)) {
        parts.push(&text[start..cut.start()]);
        start = cut.end();
    }
    parts.push(&text[start..]);
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

/// The clauses of "Given …, when …, then …". Any other text is one.
pub fn clauses_of(text: &str) -> Vec<String> {
    static LEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:given|when)\b"));
    static JOINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(,? )(?:when|then) "));
    if LEAD.is_match(text) { split_outside_quotes(text, &JOINT) } else { vec![text.to_owned()] }
}

pub fn acts(words: &str) -> bool {
    let is_an_action = |steps: Vec<Step>| steps.iter().any(|step| !step.action.kind().asserts());
    matches!(Instruction::of(words).demands.first(), Some(Demand::Act(_)))
        || steps_of(words).is_some_and(is_an_action)
}

pub fn is_an_instruction(words: &str) -> bool {
    !Instruction::of(words).demands.is_empty() || steps_of(words).is_some()
}

pub fn ends_in_a_check(words: &str) -> bool {
    match steps_of(words) {
        Some(steps) => steps.last().is_some_and(|last| last.action.kind().asserts()),
        None => {
            Instruction::of(words).ends_in_a_check() || words.to_lowercase().starts_with("then ")
        }
    }
}

/// What keeps steps that are taken as they stand from showing anything, since they would pass on the wrong page too.
pub fn weakness_of(instructions: &[String]) -> Option<&'static str> {
    let steps = as_steps(instructions).ok()?;
    let mut last_checks =
        steps.iter().rev().map(|step| step.action.kind()).take_while(|kind| kind.asserts());
    last_checks
        .all(|kind| kind == ActionKind::AssertNotVisible)
        .then_some("it ends by checking only what is absent; check a text that is shown too")
}

/// A quotation or a number of `demand` that none of the steps has.
pub fn dropped_from<'d>(demand: &'d str, steps: &[String]) -> Option<&'d str> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\d+(?:[.,]\d+)*\b"));
    let numbers: Vec<&str> = steps
        .iter()
        .flat_map(|step| NUMBER.find_iter(step))
        .map(|number| number.as_str())
        .collect();
    let quote = quotes_in(demand).find(|quote| !steps.iter().any(|step| step.contains(quote)));
    quote.or_else(|| {
        NUMBER
            .find_iter(demand)
            .map(|number| number.as_str())
            .find(|number| !numbers.contains(number))
    })
}

/// The words that ask for something which no screen of the app shows.
pub fn beyond_the_screen(words: &str) -> Option<String> {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)[(\[@]manual\b[)\]]?|\b(?:captcha|sms|mailbox|printer|printout|phone call|screen reader|by hand|in the (?:database|logs?)",
            r"|e-?mail (?:arrives|is (?:sent|received|delivered))|(?:receives?|gets?) an? (?:\w+ )?e-?mail",
            r"|(?:looks?|feels?) (?:good|right|nice|professional|modern|fast))\b"
        ))
    });
    SIGNS.find(&QUOTED.replace_all(words, "_")).map(|sign| sign.as_str().to_owned())
}

type Writer = fn(&[String]) -> Value;

/// Each takes a whole clause, so that no word of it goes unheeded. `¤` is a value.
static FORMS: LazyLock<Vec<(Regex, Writer)>> = LazyLock::new(|| {
    let check = "(?:(?:verify|check|ensure|assert|expect|make sure)(?: that)? |expected: )?";
    let thing = "(?:(?:the|an?) )?(?:(?:text|message|error|error message|heading|title|notice) )?¤";
    let (seen, field) = ("(?:shown|visible|displayed)", "(?:the )?¤(?: field| box| input)?");
    let forms: [(String, Writer); 14] = [
        (r#"(?:opens?|go(?:es)? to|visits?|navigates? to|am on|is on) ["`]?((?:/|https?://)[^\s"`]*?)["`]?"#.into(), |v| json!({ "open": v[0] })),
        ("press(?:es)? \"?(Enter|Tab|Escape)\"?".into(), |v| json!({ "press": v[0] })),
        ("(?:click|tap|press)(?:s|es)?(?: on)? (?:the )?¤".into(), |v| json!({ "tap": { "text": v[0] } })),
        ("(?:click|tap|press)(?:s|es)?(?: on)? the ¤ (button|link|tab)".into(), |v| json!({ "tap": { "text": v[0], "role": v[1].to_lowercase() } })),
        (format!("(?:type|enter)s? ¤ (?:in|into) {field}"), |v| json!({ "fill": { "text": v[1], "value": v[0] } })),
        (format!("fills?(?: in)? {field} with ¤"), |v| json!({ "fill": { "text": v[0], "value": v[1] } })),
        (format!("clears? {field}"), |v| json!({ "clear": { "text": v[0] } })),
        ("(?:select|choose)s? ¤ (?:from|in) (?:the )?¤(?: list| drop-?down)?".into(), |v| json!({ "select": { "text": v[1], "option": v[0] } })),
        ("(?:ticks? (?:the )?¤(?: (?:check ?)?box)?|checks? the ¤ (?:check ?)?box)".into(), |v| json!({ "check": { "text": v[0] } })),
        ("un(?:tick|check)s? (?:the )?¤(?: (?:check ?)?box)?".into(), |v| json!({ "uncheck": { "text": v[0] } })),
        (
            format!("{check}(?:{thing} (?:(?:is|should be|must be) {seen}|appears|should appear)|(?:should )?sees? {thing}|the (?:page|screen) (?:shows|says|should show) {thing})"),
            |v| json!({ "assertVisible": { "text": v[0] } }),
        ),
        (
            format!("{check}(?:{thing} (?:(?:is not|is no longer|should not be|must not be) {seen}|is gone|disappears)|(?:do|does|should)(?: not|n't) see {thing})"),
            |v| json!({ "assertNotVisible": { "text": v[0] } }),
        ),
        (format!("{check}(?:should )?sees? the ¤ (button|link|tab|heading)"), |v| json!({ "assertVisible": { "text": v[0], "role": v[1].to_lowercase() } })),
(format!("{check}the (?:address|url) contains ¤"), |v| json!({ "assertUrl": { "contains": v[0] } })),
    ];
    let lead = "(?:(?:given|when|then|and|but) )*(?:(?:i|we|you|the user) )?";
    let whole = |form: &str| pattern(&format!(r"(?i)^{lead}{}\.?$", form.replace('¤', VALUE)));
    forms.into_iter().map(|(form, writer)| (whole(&form), writer)).collect()
});

fn step_of(clause: &str) -> Option<Step> {
    let (found, writer) =
        FORMS.iter().find_map(|(form, writer)| Some((form.captures(clause)?, writer)))?;
    let bare = |value: &str| match value.starts_with(['"', '`', '\'']) {
        true => value[1..value.len() - 1].to_owned(),
        false => value.to_owned(),
    };
    let values: Vec<String> =
        found.iter().skip(1).flatten().map(|value| bare(value.as_str())).collect();
    let step = lone_step::parse(&writer(&values).to_string()).ok()?;
    // `@3` would be taken for a reference to an element.
    Some(step).filter(|step| !step.action.selectors().any(lone_step::holds_reference))
}

/// The steps of an instruction that says exactly what to do, and nothing besides.
fn steps_of(words: &str) -> Option<Vec<Step>> {
    static JOINT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(,? (?:and then|and|then) |[,;.] )"));
    let steps: Option<Vec<Step>> =
        split_outside_quotes(words, &JOINT).iter().map(|clause| step_of(clause)).collect();
    steps.filter(|steps| !steps.is_empty())
}

/// The steps of all these instructions, or else the first that takes a model.
pub fn as_steps(instructions: &[String]) -> Result<Vec<Step>, &String> {
    let mut all = Vec::new();
    for (words, number) in instructions.iter().zip(1..) {
        let noted = |step| Step { note: Some(note_for(number)), ..step };
        all.extend(steps_of(words).ok_or(words)?.into_iter().map(noted));
    }
    Ok(all)
}

pub fn note_for(instruction: usize) -> String {
    format!("{NOTE}{instruction}")
}

/// The number of the instruction that a step with these notes serves.
pub fn instruction_in(notes: &[String]) -> Option<usize> {
    notes.iter().find_map(|note| note.strip_prefix(NOTE)?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flow::write;

    #[test]
    fn only_what_is_said_exactly_becomes_steps() {
        let cases = r#"
            Open /admin/. → open: /admin/
            When I go to "/a?b=1" → open: /a?b=1
            Click "Save and go on" → tap: Save and go on
            The user taps on the `Go` button → tap: { role: button, text: Go }
            Press "Enter" → press: Enter
            Type ${PASSWORD} into the "Password" field and press Enter → fill: { text: Password, value: "${PASSWORD}" }; press: Enter
            Fill in 'Name' with "007" → fill: { text: Name, value: "007" }
            Select "Large" from "Size" → select: { text: Size, option: Large }
            Check the "Terms" box, then untick "News" → check: Terms; uncheck: News
            Verify that the message "Saved." is shown. → assertVisible: Saved.
            Then I should see "A" and "B" is gone → assertVisible: A; assertNotVisible: B
            I don't see "A" and I see the "B" link → assertNotVisible: A; assertVisible: { role: link, text: B }
            Expected: "Error" is not shown → assertNotVisible: Error
            Check that the URL contains "/done" → assertUrl: { contains: "/done" }
            Verify "Saved" is shown in red →
            Verify "A" and "B" are shown →
            Verify "A" or "B" is shown →
            If "A" is shown, click "B" →
            Do not click "Save" →
            Click "Delete" next to "Mug" →
            Check "Terms" →
            Click "@3" →
            Log in as "ada" →"#;
        for (words, expected) in cases.lines().filter_map(|case| case.split_once('→')) {
            let steps: Vec<String> =
                steps_of(words.trim()).iter().flatten().map(write::step).collect();
            assert_eq!(steps.join("; "), expected.trim(), "{words}");
        }
    }

    #[test]
    fn an_apps_text_makes_no_case_manual() {
        assert_eq!(
            beyond_the_screen("Ada receives a welcome email").as_deref(),
            Some("receives a welcome email")
        );
        assert_eq!(beyond_the_screen("Verify \"The email is sent\" is shown"), None);
    }
}
