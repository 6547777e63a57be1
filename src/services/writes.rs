//! What one command changes, or in a dry run would change.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;

/// Far from the ids that a young project has, so that none is taken for real.
const FIRST_STAND_IN: u64 = 900_000_001;

#[derive(Clone, Serialize)]
pub struct Write {
    /// A service, `git` or `file`.
    pub to: &'static str,
    pub what: String,
    /// Such as `POST /v1/case/DEMO`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub body: Value,
}

#[derive(Clone, Default)]
pub struct Writes {
    pub is_dry: bool,
    all: Rc<RefCell<Vec<Write>>>,
    stand_ins: Rc<Cell<u64>>,
}

impl Writes {
    pub fn new(is_dry: bool) -> Self {
        Self { is_dry, ..Self::default() }
    }

    /// Notes a write, and says whether it is to be made.
    #[must_use]
    pub fn admit(&self, write: Write) -> bool {
        // A file that a dry run has not changed is due again.
        let is_repeated = |earlier: &Write| write.to == "file" && earlier.what == write.what;
        if self.is_dry && !self.all.borrow().iter().any(is_repeated) {
            self.all.borrow_mut().push(write);
        }
        !self.is_dry
    }

    /// The same for one that is no request.
    #[must_use]
    pub fn admit_local(&self, to: &'static str, what: String, body: Value) -> bool {
        self.admit(Write { to, what, request: None, body })
    }

    /// An id for something that a dry run has not made.
    pub fn stand_in(&self) -> u64 {
        FIRST_STAND_IN + self.stand_ins.replace(self.stand_ins.get() + 1)
    }

    pub fn is_a_stand_in(&self, id: u64) -> bool {
        self.is_dry && id >= FIRST_STAND_IN
    }

    /// Those of a dry run.
    pub fn withheld(&self) -> Vec<Write> {
        self.all.borrow().clone()
    }
}
