//! Django's admin, with a fresh database and on a port of its own.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Process, repository};

pub struct Django {
    pub address: String,
    _server: Process,
    database: TempDir,
}

impl Django {
    pub const PASSWORD: &str = "correct horse+battery";

    /// `change` names what `tests/apps/django_site.py` does differently, if anything.
    pub fn start(change: &str) -> Self {
        let database = tempfile::tempdir().unwrap();
        let mut command = Command::new(repository("target/test-apps/django/bin/python"));
        command
            .arg(repository("tests/apps/django_site.py"))
            .arg(database.path().join("db"))
            .arg(change)
            .env("PASSWORD", Self::PASSWORD);
        let started = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Process(started.expect("Django is needed; run scripts/test"));
        let address = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next()
            .expect("Django did not start")
            .unwrap();
        Self { address, _server: server, database }
    }

    /// The file whose presence renames a button and breaks the search.
    pub fn release(&self) -> std::path::PathBuf {
        self.database.path().join("db.released")
    }
}
