//! Steps that set a control, each of which checks afterwards that the control took it.

use qa_agent_core::text::{abridge, normalise, same_but_for_case};
use qa_agent_core::{Choice, Command, Element, Finder, Gesture, Purpose, Role, Selector, Target};

use super::Halt;
use super::runner::Runner;
use super::settle::Need;
use super::wait::{Setback, Wait};
use crate::flow::Step;

impl Runner<'_> {
    /// Makes text a secret before it goes into a password field. `field` is `None` if unknown.
    pub(super) fn entering(
        &mut self,
        text: &str,
        field: Option<&Element>,
        step: &Step,
    ) -> anyhow::Result<()> {
        self.evidence.entered_in_the_open = field.is_some_and(|field| !field.password);
        let Some(name) =
            step.input_name.as_ref().filter(|_| field.is_some_and(|field| field.password))
        else {
            return Ok(());
        };
        self.recorder.add_secret(name, text)?;
        let written = step.action.clone().entered_text().cloned().unwrap_or_default();
        for variable in self.job.variables_behind(&written) {
            self.recorder
                .add_secret(&variable, self.variables.get(&variable).unwrap_or_default())?;
        }
        Ok(())
    }

    pub(super) async fn fill(
        &mut self,
        target: &Selector,
        text: &str,
        step: &Step,
        wait: Wait,
    ) -> Result<(), Halt> {
        let enter = async |runner: &mut Self, finder: &Finder<'_>, wait: &mut Wait| {
            let index = runner.ready(finder, target, Purpose::Edit, wait).await?;
            let field = &finder.screen().elements[index];
            runner.entering(text, Some(field), step)?;
            runner.send(&Command::Fill(field.handle, text.to_owned()), finder, wait).await?;
            Ok((field.handle, finder.text_of(index)))
        };
        let (handle, before) = self.poll(wait, enter).await?;
        // Enter may have sent the form, and emptied the field with it.
        if text.ends_with('\n') {
            return Ok(());
        }
        let read_back = async |_: &mut Self, finder: &Finder<'_>, _: &mut Wait| {
            // A field that is gone has been acted on by the app, as a code field is when it is full.
            let Some(index) = finder.screen().index_of(handle) else { return Ok(()) };
            let (field, held) = (&finder.screen().elements[index], finder.text_of(index));
            let took = if field.password {
                held.chars().count() == text.chars().count()
            } else {
                holds_entered_text(&held, text, &before)
            };
            took.then_some(()).ok_or_else(|| {
                Setback::NotYet(format!("the field holds \"{}\", not what was entered; if the app is meant to change it, use `tap` and `type`", abridge(&held, 200)))
            })
        };
        self.poll(self.wait(self.timeout_of(step), []), read_back).await
    }

    pub(super) async fn set_checked(
        &mut self,
        target: &Selector,
        wanted: bool,
        step: &Step,
        wait: Wait,
    ) -> Result<(), Halt> {
        let toggle = async |runner: &mut Self, finder: &Finder<'_>, wait: &mut Wait| {
            let screen = finder.screen();
            let index = runner.single(finder, target, Purpose::Toggle, wait).await?;
            if screen.elements[index].checked == Some(wanted) && !screen.is_busy(index) {
                runner.capture_before_action(finder, wait).await?;
                return Ok(None);
            }
            let handle =
                screen.elements[runner.ready(finder, target, Purpose::Toggle, wait).await?].handle;
            runner
                .send(&Command::Touch(Gesture::Tap, Target::Element(handle, None)), finder, wait)
                .await?;
            Ok(Some(handle))
        };
        let Some(handle) = self.poll(wait, toggle).await? else {
            return Ok(());
        };
        // The selector may have asked for the state that has just been changed.
        let mut redrawn = target.clone();
        redrawn.checked = None;
        let verify = async |runner: &mut Self, finder: &Finder<'_>, wait: &mut Wait| {
            let screen = finder.screen();
            // The confirmation that the tap opened is for the next step to answer.
            if screen.system_dialog {
                runner.note("a dialog opened, so the result could not be verified".into());
                return Ok(());
            }
            runner.require_settled(screen, Need::Picture, wait)?;
            let same = screen.index_of(handle);
            let again = Some(finder.find(&redrawn, Purpose::Toggle).elements)
                .filter(|found| found.len() == 1 && redrawn.index.is_none())
                .map(|found| found[0]);
            match same.filter(|&index| !screen.elements[index].hidden).or(again).or(same).map(|index| screen.elements[index].checked) {
                Some(state) if state == Some(wanted) => Ok(()),
                Some(_) => Err(Setback::NotYet(format!("{} was tapped but is still {}", target.in_words(), if wanted { "unticked" } else { "ticked" }))),
                None => Err(Setback::NotYet("it was tapped and then left the screen, so its state cannot be verified; use `tap`".into())),
            }
        };
        self.poll(self.wait(self.timeout_of(step), [target]), verify).await
    }

    pub(super) async fn select(
        &mut self,
        target: &Selector,
        option: &str,
        step: &Step,
        wait: Wait,
    ) -> Result<(), Halt> {
        let choose = async |runner: &mut Self, finder: &Finder<'_>, wait: &mut Wait| {
            let list = &finder.screen().elements
                [runner.ready(finder, target, Purpose::Choose, wait).await?];
            if !list.choices.is_empty() {
                let position = choice_named(&list.choices, option)?;
                if list.choices[position].selected {
                    runner.capture_before_action(finder, wait).await?;
                } else {
                    runner.send(&Command::Select(list.handle, position), finder, wait).await?;
                }
                return Ok(Some(list.handle));
            }
            // A list that the app draws itself is opened, unless it always is.
            if list.role != Role::Listbox {
                runner
                    .send(
                        &Command::Touch(Gesture::Tap, Target::Element(list.handle, None)),
                        finder,
                        wait,
                    )
                    .await?;
            }
            Ok(None)
        };
        let native = self.poll(wait, choose).await?;
        let mut entry = Selector::text(option);
        entry.role = Some(Role::Option);
        let finish = async |runner: &mut Self, finder: &Finder<'_>, wait: &mut Wait| {
            let Some(handle) = native else {
                let entry = runner.touch_target(finder, &entry, wait).await?;
                return runner.send(&Command::Touch(Gesture::Tap, entry), finder, wait).await;
            };
            let choices = finder
                .screen()
                .index_of(handle)
                .map(|index| &finder.screen().elements[index].choices);
            match choices {
                Some(choices) if !choices[choice_named(choices, option)?].selected => {
                    Err(Setback::NotYet(format!("\"{option}\" was chosen but did not stay so")))
                }
                _ => Ok(()),
            }
        };
        // The list itself was found, so an optional step has no excuse for a missing entry.
        self.poll(self.wait(self.timeout_of(step), []), finish).await.map_err(|halt| {
            if let Halt::Absent(reason) = halt { Halt::Failed(reason) } else { halt }
        })
    }
}

/// The entry with this text, in this case or another, or else with this value.
fn choice_named(choices: &[Choice], wanted: &str) -> Result<usize, Setback> {
    let wanted = normalise(wanted);
    let tests: [&dyn Fn(&Choice) -> bool; 3] = [
        &|choice| normalise(&choice.label) == wanted,
        &|choice| same_but_for_case(&normalise(&choice.label), &wanted),
        &|choice| choice.value == wanted,
    ];
    let named = |test: &&dyn Fn(&Choice) -> bool| {
        choices
            .iter()
            .position(|choice| test(choice) && !choice.disabled)
            .or_else(|| choices.iter().position(test))
    };
    match tests.iter().find_map(named) {
        Some(position) if choices[position].disabled => {
            Err(Setback::NotYet(format!("the entry \"{wanted}\" is disabled")))
        }
        Some(position) => Ok(position),
        None => {
            let labels: Vec<String> =
                choices.iter().map(|choice| format!("\"{}\"", choice.label)).collect();
            Err(Setback::NotYet(format!(
                "the list has no entry \"{wanted}\"; it has {}",
                abridge(&labels.join(", "), 300)
            )))
        }
    }
}

/// Whether a field took `entered`. It may format and complete it, but not lose any of it or keep
/// what it held `before`.
fn holds_entered_text(held: &str, entered: &str, before: &str) -> bool {
    let gist = |text: &str| {
        normalise(text)
            .chars()
            .filter(|c| c.is_alphanumeric() || !c.is_ascii())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    let (held, entered, before) = (gist(held), gist(entered), gist(before));
    let kept_old = !before.is_empty()
        && [format!("{before}{entered}"), format!("{entered}{before}")].contains(&held);
    held == entered || (!kept_old && (held.starts_with(&entered) || held.ends_with(&entered)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_may_format_text_but_not_lose_it() {
        assert!(holds_entered_text("(555) 010-0199", "5550100199", ""));
        assert!(holds_entered_text("$5.00", "5", "$3.00"));
        assert!(holds_entered_text("", "", "old"));
        assert!(!holds_entered_text("1234", "123456", ""));
        assert!(!holds_entered_text("oldnew", "new", "old"));
        assert!(!holds_entered_text("old", "", "old"));
        assert!(!holds_entered_text("", "🚀", ""));
    }
}
