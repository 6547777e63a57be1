//! Input as DevTools calls.

use qa_agent_core::{Chord, Key, Modifier, Point};
use serde_json::{Value, json};

use crate::emulation::Call;
use crate::input::{KeyNames, PointerStep};

/// Where the mouse or finger is, and whether it is down.
#[derive(Default)]
pub struct Pointer {
    at: Point,
    down: bool,
}

impl Pointer {
    /// The call for one step, if it needs one.
    pub fn call(&mut self, step: PointerStep, finger: bool) -> Option<Call> {
        let (mouse, touch, clicks) = match step {
            PointerStep::Move(to) => {
                self.at = to;
                ("mouseMoved", self.down.then_some("touchMove"), 0)
            }
            PointerStep::Down(clicks) => {
                self.down = true;
                ("mousePressed", Some("touchStart"), clicks)
            }
            PointerStep::Up(clicks) => {
                self.down = false;
                ("mouseReleased", Some("touchEnd"), clicks)
            }
            PointerStep::Pause(_) => return None,
        };
        if finger {
            let fingers = if self.down { vec![self.at] } else { Vec::new() };
            return Some((
                "Input.dispatchTouchEvent",
                json!({ "type": touch?, "touchPoints": fingers }),
            ));
        }
        let button = if self.down || clicks > 0 { "left" } else { "none" };
        let event = json!({ "type": mouse, "x": self.at.x, "y": self.at.y, "button": button, "buttons": u8::from(self.down), "clickCount": clicks });
        Some(("Input.dispatchMouseEvent", event))
    }
}

/// The calls that press and release one chord.
pub fn chord_calls(chord: &Chord, names: &KeyNames) -> Vec<Call> {
    let bit = |modifier: &Modifier| match modifier {
        Modifier::Alt => 1,
        Modifier::Control => 2,
        Modifier::Meta => 4,
        Modifier::Shift => 8,
    };
    let held = chord.modifiers.iter().map(bit).fold(0, |all, bit| all | bit);
    let event = |kind: &str, names: &KeyNames, held: u8| json!({ "type": kind, "key": names.key, "code": names.code, "windowsVirtualKeyCode": names.key_code, "modifiers": held });
    let types = chord.modifiers.iter().all(|&modifier| modifier == Modifier::Shift);
    let mut press = event("keyDown", names, held);
    match chord.key {
        // As a key, a tab would move the focus, and some characters would arrive in halves.
        Key::Character(character) if character == '\t' || character.len_utf16() > 1 => {
            return vec![("Input.insertText", json!({ "text": character }))];
        }
        Key::Character(character) if types => press["text"] = json!(character),
        Key::Enter if types => press["text"] = json!("\r"),
        // On macOS these shortcuts belong to the menu bar, which synthesised keys never reach.
        Key::Character(character)
            if cfg!(target_os = "macos") && chord.modifiers == [Modifier::Meta] =>
        {
            let commands =
                [('a', "selectAll"), ('c', "copy"), ('v', "paste"), ('x', "cut"), ('z', "undo")];
            press["commands"] = commands
                .iter()
                .filter(|(key, _)| *key == character)
                .map(|(_, command)| Value::from(*command))
                .collect();
        }
        _ => {}
    }
    let modifiers = || chord.modifiers.iter().map(|&modifier| KeyNames::of_modifier(modifier));
    let downs = modifiers().map(|names| event("keyDown", &names, held));
    let ups = modifiers().rev().map(|names| event("keyUp", &names, 0));
    downs
        .chain([press, event("keyUp", names, held)])
        .chain(ups)
        .map(|event| ("Input.dispatchKeyEvent", event))
        .collect()
}
