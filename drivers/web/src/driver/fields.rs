//! Text, choices and files.

use std::path::PathBuf;

use qa_agent_core::{Chord, DriverError, Gesture, Handle, Key, Obstacle, Target};
use serde::Deserialize;
use serde_json::{Value, json};

use super::WebDriver;
use super::touch::Watch;
use crate::input;
use crate::transport::sent;

/// The answer to `beginFill` in `page/main.js`.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum FieldState {
    /// It has a picker in place of keys.
    Picked,
    Empty,
    Selected,
}

impl WebDriver {
    /// Makes sure that a person could get at a field, and gives the path to its document.
    async fn approach(&mut self, field: Handle) -> Result<Vec<Handle>, DriverError> {
        self.aim(Target::Element(field, None), Watch::Nothing).await?;
        self.layout.frame_of(field)
    }

    pub(super) async fn fill(&mut self, field: Handle, text: &str) -> Result<(), DriverError> {
        let frame = self.approach(field).await?;
        let keys = match self.call(&frame, "beginFill", json!({ "handle": field })).await? {
            FieldState::Picked => {
                return sent(
                    self.call(&frame, "pick", json!({ "handle": field, "value": text })).await,
                );
            }
            FieldState::Selected if text.is_empty() => vec![Key::Backspace.into()],
            FieldState::Empty | FieldState::Selected => input::typing(text),
        };
        sent(self.transport.press(&frame, &keys).await)
    }

    /// The frame that keys go to, and whether an element in it has the focus.
    pub(super) async fn find_focus(&mut self) -> Result<(Vec<Handle>, bool), DriverError> {
        #[derive(Deserialize)]
        struct Focus {
            held: bool,
            frame: Option<Handle>,
        }
        let mut frame = Vec::new();
        loop {
            match self.call(&frame, "findFocus", Value::Null).await? {
                Focus { frame: Some(inner), .. } => frame.push(inner),
                Focus { held, .. } => return Ok((frame, held)),
            }
        }
    }

    pub(super) async fn type_text(&mut self, text: &str) -> Result<(), DriverError> {
        match self.find_focus().await? {
            (frame, true) => sent(self.transport.press(&frame, &input::typing(text)).await),
            _ => Err(Obstacle::Other(
                "nothing has the focus; tap a field first, or use `fill`".into(),
            )
            .into()),
        }
    }

    pub(super) async fn select(&mut self, list: Handle, index: usize) -> Result<(), DriverError> {
        let frame = self.approach(list).await?;
        match self
            .call::<Option<String>>(
                &frame,
                "beginChoice",
                json!({ "handle": list, "index": index }),
            )
            .await
        {
            Ok(Some(arrow)) => {
                let arrow: Chord = arrow.parse().map_err(DriverError::Failed)?;
                sent(self.transport.press(&frame, &[arrow]).await)
            }
            other => sent(other.map(drop)),
        }
    }

    pub(super) async fn upload(
        &mut self,
        target: Handle,
        files: &[PathBuf],
    ) -> Result<(), DriverError> {
        #[derive(Deserialize)]
        struct FileField {
            handle: Handle,
            multiple: bool,
        }
        let frame = self.layout.frame_of(target)?;
        let caught = !self.layout.locate(target)?.takes_files;
        if caught {
            self.touch(Gesture::Tap, Target::Element(target, None), true).await?;
        }
        let given = async {
            let field: FileField = self
                .call(&frame, "fileField", json!({ "handle": target, "caught": caught }))
                .await?;
            if files.len() > 1 && !field.multiple {
                return Err(DriverError::Failed(format!(
                    "the field takes one file, not {}",
                    files.len()
                )));
            }
            sent(self.transport.set_files(&frame, field.handle, files).await)
        };
        match given.await {
            Err(DriverError::NotReady(obstacle)) if caught => {
                Err(DriverError::Failed(format!("after the tap, {obstacle}")))
            }
            other => other,
        }
    }
}
