//! How every command ends: one reply or error, as text or as JSON, and an exit code.

use std::io::Write;

use console::Style;
use serde_json::{Value, json};

use crate::explore::drive::Standing;
use crate::input_error::{InputError, InputErrors};
use crate::report::json::without_nulls;
use crate::story::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It passed, and nothing regressed.
    Success = 0,
    /// A step failed, or something regressed or differs.
    Failure = 1,
    /// Bad usage or input. Nothing ran.
    BadInput = 2,
    /// Something that was needed is missing or was lost, so nothing is known about the app.
    Blocked = 3,
    /// A person must agree first.
    Unconfirmed = 4,
    Interrupted = 130,
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl From<Standing> for Exit {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Done => Self::Success,
            Standing::Failed => Self::Failure,
            Standing::Blocked => Self::Blocked,
            Standing::Unconfirmed => Self::Unconfirmed,
        }
    }
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass | Outcome::Adapted => Self::Success,
            Outcome::NeedsConfirmation => Self::Unconfirmed,
            Outcome::Blocked => Self::Blocked,
            Outcome::Fail => Self::Failure,
        }
    }
}

pub struct Reply {
    pub exit: Exit,
    text: String,
    json: Value,
}

impl Reply {
    pub fn new(exit: Exit, text: String, json: Value) -> Self {
        Self { exit, text, json }
    }
}

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

/// A reader that has gone, such as `head`, is no reason to panic.
fn print(mut stream: impl Write, text: &str) {
    let _ = writeln!(stream, "{text}");
}

pub fn warn(text: &str) {
    print(
        std::io::stderr(),
        &format!("{} {text}", Style::new().for_stderr().yellow().bold().apply_to("warning:")),
    );
}

impl Output {
    /// Text for people that comes before the reply. With `--json` it goes to stderr.
    pub fn say(self, text: &str) {
        if self.json {
            print(std::io::stderr(), &console::strip_ansi_codes(text))
        } else {
            print(std::io::stdout(), text)
        }
    }

    pub fn finish(self, reply: anyhow::Result<Reply>) -> Exit {
        let error = match reply {
            Ok(Reply { exit, text, json }) => {
                if self.json {
                    print(std::io::stdout(), &format!("{json:#}"));
                } else if !text.is_empty() {
                    print(std::io::stdout(), &text);
                }
                return exit;
            }
            Err(error) => error,
        };
        match InputErrors::of(error) {
            Ok(InputErrors(errors)) => self.fail(Exit::BadInput, &errors),
            Err(other) => self.fail(Exit::Blocked, &[InputError::new(format!("{other:#}"))]),
        }
    }

    fn fail(self, exit: Exit, errors: &[InputError]) -> Exit {
        for error in errors {
            let text = error.to_string().replace(|c: char| c.is_control() && c != '\n', " ");
            print(
                std::io::stderr(),
                &format!("{} {text}", Style::new().for_stderr().red().bold().apply_to("error:")),
            );
        }
        self.print_errors(exit, errors)
    }

    fn print_errors(self, exit: Exit, errors: &[InputError]) -> Exit {
        let described: Vec<Value> = errors.iter().map(describe).collect();
        if self.json {
            let outcome = (exit == Exit::Blocked).then_some("BLOCKED");
            print(
                std::io::stdout(),
                &format!(
                    "{:#}",
                    without_nulls(
                        json!({ "outcome": outcome, "error": described.first(), "errors": described })
                    )
                ),
            );
        }
        exit
    }

    /// Ends with clap's own message, which is help or a version when it is no error.
    pub fn usage(self, error: &clap::Error) -> Exit {
        let text = error.to_string();
        if self.json && !error.use_stderr() {
            return self.finish(Ok(Reply::new(
                Exit::Success,
                String::new(),
                json!({ "text": text }),
            )));
        }
        let _ = error.print();
        if !error.use_stderr() {
            return Exit::Success;
        }
        let (message, help) = text.split_once("\n\n").unwrap_or((&text, ""));
        self.print_errors(
            Exit::BadInput,
            &[InputError::new(message.trim_start_matches("error: ")).help(help.trim())],
        )
    }
}

fn describe(error: &InputError) -> Value {
    let line = error.place.as_ref().filter(|place| place.line > 0);
    without_nulls(json!({
        "message": error.message,
        "file": error.place.as_ref().map(|place| place.path().display().to_string()),
        "line": line.map(|place| place.line),
        "column": line.map(|place| place.column),
        "snippet": error.snippet(),
        "help": error.help,
    }))
}
