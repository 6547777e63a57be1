//! Whose fault a failure most likely is. It is a reading of the evidence, and changes no verdict.

use std::sync::LazyLock;

use qa_agent_core::SideEffectKind;
use qa_agent_core::text::abridge;
use regex::Regex;
use serde::Serialize;

use super::{RunResult, effect_in_words};
use crate::engine::FAILS_ON;
use crate::engine::journal::{Journal, Outcome, SideEffectRecord, Snag, StepRecord};
use crate::flow::template;
use crate::regression::ChangeKind;

/// How apps turn input down.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = r"already (exists|taken|in use|registered)|invalid|incorrect|not valid|is required|expired|no (results|matches)|out of stock|please (enter|correct|provide)|wrong (password|code)|insufficient";
    Regex::new(&format!(r"(?i)\b({phrases})\b")).expect("the pattern is valid")
});

#[derive(
    Clone, Copy, PartialEq, Eq, Serialize, serde::Deserialize, schemars::JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    Script,
    Data,
    Defect,
    Environment,
}

#[derive(Serialize)]
pub struct Failure {
    pub class: Class,
    pub evidence: Vec<String>,
}

impl Class {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Script => "The flow no longer fits the app, and needs an edit.",
            Self::Data => "The app works, but not with the data that the flow uses.",
            Self::Defect => "The app is at fault.",
            Self::Environment => {
                "Something around the app is missing or down, so this says nothing about the app."
            }
        }
    }
}

fn class_of_effect(effect: &SideEffectRecord) -> Option<Class> {
    match (effect.kind, effect.message.get(..3).unwrap_or_default()) {
        (SideEffectKind::Crash | SideEffectKind::Anr | SideEffectKind::Exception, _) => {
            Some(Class::Defect)
        }
        (SideEffectKind::RequestFailed, _)
        | (SideEffectKind::HttpError, "502" | "503" | "504" | "429") => Some(Class::Environment),
        (SideEffectKind::HttpError, "400" | "401" | "403" | "409" | "422") => Some(Class::Data),
        (SideEffectKind::HttpError, status) if status.starts_with('5') => Some(Class::Defect),
        _ => None,
    }
}

/// A complaint on the screen of the failure that the screen before did not show.
fn complaint(journal: &Journal, failed: &StepRecord) -> Option<String> {
    let position =
        journal.captures.iter().position(|capture| capture.steps.contains(&failed.index))?;
    let texts = |position: usize| {
        journal.captures[position]
            .picture
            .iter()
            .flat_map(|picture| &picture.texts)
            .map(|shown| &shown.text)
    };
    let mut new = texts(position)
        .filter(|&text| position > 0 && !texts(position - 1).any(|earlier| earlier == text));
    new.rfind(|text| COMPLAINT.is_match(text))
        .map(|text| format!("the app says \"{}\"", abridge(text, 160)))
}

/// Whether an earlier step typed what this one looks for, or a variable in it.
fn has_entered_it(journal: &Journal, failed: &StepRecord) -> bool {
    let wanted = template::names(&failed.written);
    let is_sought = |typed: &String| {
        failed.written.contains(&format!("\"{typed}\""))
            || template::names(typed).iter().any(|name| wanted.contains(name))
    };
    journal
        .steps
        .iter()
        .filter_map(|step| step.replay.clone()?.action.entered_text().cloned())
        .any(|typed| is_sought(&typed))
}

impl RunResult {
    pub fn failure(&self) -> Option<Failure> {
        let reason = || self.reason().map(str::to_owned).into_iter().collect();
        let signs = match (self.outcome(), self.journal.failed_step()) {
            (Outcome::Blocked, _) if !self.was_interrupted() => {
                return Some(Failure { class: Class::Environment, evidence: reason() });
            }
            (Outcome::Fail, Some(failed)) => self.signs(failed),
            (Outcome::Fail, None) => {
                let effects =
                    self.journal.side_effects.iter().filter_map(|effect| {
                        Some((class_of_effect(effect)?, effect_in_words(effect)))
                    });
                let class = if self.reason().is_some_and(|reason| reason.starts_with(FAILS_ON)) {
                    Class::Defect
                } else {
                    Class::Script
                };
                effects.chain(self.reason().map(|reason| (class, reason.to_owned()))).collect()
            }
            _ => return None,
        };
        let class = signs.first()?.0;
        let mut evidence: Vec<String> =
            signs.into_iter().filter(|sign| sign.0 == class).map(|sign| sign.1).collect();
        evidence.dedup_by(|later, earlier| earlier.ends_with(later.as_str()));
        Some(Failure { class, evidence })
    }

    /// What speaks for each class, the weightiest first.
    fn signs(&self, failed: &StepRecord) -> Vec<(Class, String)> {
        let journal = &self.journal;
        let capture = journal.capture_of(failed.index);
        let since =
            capture.and_then(|capture| capture.steps.first().copied()).unwrap_or(failed.index);
        // What the baseline had too did not stop the flow then.
        let is_news = |effect: &SideEffectRecord| {
            self.regression.as_ref().is_none_or(|regression| regression.baseline_steps.is_none())
                || self.changes().iter().any(|change| {
                    change.kind == ChangeKind::SideEffect
                        && change.steps().any(|step| step == effect.step)
                })
        };
        let recent = journal
            .side_effects
            .iter()
            .filter(|effect| (since..=failed.index).contains(&effect.step) && is_news(effect));
        let mut signs: Vec<(Class, String)> = recent
            .filter_map(|effect| Some((class_of_effect(effect)?, effect_in_words(effect))))
            .collect();
        // A server that is down makes the page throw, and not the other way round.
        signs.sort_by_key(|(class, _)| *class != Class::Environment);
        signs.extend(capture.and_then(|capture| capture.screen.error_status).map(|status| {
            let class = match status {
                502..=504 => Class::Environment,
                400..=499 if status != 404 => Class::Data,
                _ => Class::Defect,
            };
            (class, format!("the page answered with HTTP {status}"))
        }));
        signs.extend(complaint(journal, failed).map(|complaint| (Class::Data, complaint)));
        let diverged = self.changes().iter().filter(|change| change.kind == ChangeKind::Diverged);
        signs.extend(diverged.map(|change| (Class::Defect, change.summary())));

        let nearest = failed
            .candidates
            .first()
            .map(|candidate| format!("; the nearest is {}", candidate.description))
            .unwrap_or_default();
        let message = failed.message.clone().unwrap_or_default();
        signs.push(match failed.snag {
            Some(Snag::MissingData) if failed.action.only_looks() && has_entered_it(journal, failed) => (
                Class::Defect,
                format!("the app took the run's data without a complaint, but does not show it{nearest}"),
            ),
            Some(Snag::MissingData) => (
                Class::Data,
                format!(
                    "the step looks for the run's own data, which is not on the screen{nearest}"
                ),
            ),
            Some(Snag::Missing) if failed.action.only_looks() => (
                Class::Defect,
                format!("every step before it worked, but what it expects never came{nearest}"),
            ),
            Some(Snag::Missing | Snag::LookAlike) => (
                Class::Script,
                format!(
                    "the app reported no error, but no longer has what the step names{nearest}"
                ),
            ),
            Some(Snag::Ambiguous) => (Class::Script, "the selector fits several elements".into()),
            Some(Snag::Covered) => (
                Class::Script,
                "the element is there, under something that the flow does not deal with".into(),
            ),
            Some(Snag::WrongScreen) => {
                (Class::Script, "the nearest element to the recorded one led elsewhere".into())
            }
            Some(Snag::Disabled) => {
                (Class::Defect, "the element is there, but stayed disabled".into())
            }
            None if journal
                .side_effects
                .iter()
                .any(|effect| effect.kind == SideEffectKind::Dialog) =>
            {
                (Class::Script, "a dialog opened that no step answers".into())
            }
            None => (Class::Defect, message),
        });
        signs
    }
}
