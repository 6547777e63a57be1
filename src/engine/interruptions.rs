//! What may appear at any moment, and is dealt with wherever it does.

use qa_agent_core::{Command, Finder, Screen, Selector};

use super::Halt;
use super::runner::Runner;
use super::settle::Need;
use super::wait::{Setback, Wait};

impl Runner<'_> {
    /// The interruption whose trigger can be seen, unless one is being handled already.
    pub async fn due_interruption(
        &mut self,
        finder: &Finder<'_>,
        wait: &mut Wait,
    ) -> Result<Option<usize>, Setback> {
        let triggers = if self.interruption.is_none() { &self.job.triggers[..] } else { &[] };
        for (rule, trigger) in triggers.iter().enumerate() {
            if self.can_see(finder, trigger, wait).await? {
                return Ok(Some(rule));
            }
        }
        Ok(None)
    }

    /// Runs an interruption's steps. The screen that is owed to the steps before it is captured
    /// afterwards, so that it compares with a run in which the interruption never came.
    pub async fn handle_interruption(
        &mut self,
        rule: usize,
        interrupted: &Screen,
    ) -> Result<(), Halt> {
        let job = self.job;
        let owed = std::mem::take(&mut self.uncaptured);
        self.interruption = Some(rule);
        self.run_items(&job.flow.context.interruptions[rule].steps).await;
        let gone = if self.halt.is_some() {
            Err(Halt::Earlier)
        } else {
            Box::pin(self.await_departure(&job.triggers[rule])).await
        };
        self.interruption = None;
        // Dismissing it took the focus from a field that the flow may be about to type into.
        if let Some(field) = interrupted
            .elements
            .iter()
            .rfind(|element| element.focused && element.editable && gone.is_ok())
        {
            let _ = self.driver.act(&Command::Focus(field.handle)).await;
        }
        self.uncaptured = if gone.is_ok() { owed } else { Vec::new() };
        gone
    }

    /// Lets what was dismissed fade out, so that it is not dismissed twice.
    async fn await_departure(&mut self, trigger: &Selector) -> Result<(), Halt> {
        let wait = self.wait(self.setting.options.timeout, []);
        let departed = async |runner: &mut Self, finder: &Finder<'_>, wait: &mut Wait| match runner
            .can_see(finder, trigger, wait)
            .await?
        {
            true => runner.require_settled(finder.screen(), Need::Proof, wait),
            false => Ok(()),
        };
        self.poll(wait, departed).await
    }
}
