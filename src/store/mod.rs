//! The `.qa-agent/` folder: where things go, and how they get there whole.

mod folder;
pub mod runs;
pub mod versioned;

use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::Context;
pub use folder::Folder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::input_error::InputError;

const STORE: &str = ".qa-agent";
const IGNORED: &str = "# Everything else here is meant to be committed.\n/runs/\n/.latest/\n/.locks/\n/.drive/\n/mcp.json\n/index/\n/demo/\n/baselines/@qa-agent-demo/\n.*.new/\n.*.old/\n.tmp*\n";
/// What may stand unescaped in a file name on every system.
const UNSAFE_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const WRITABLE_FOLDER: &str = "make it writable, or choose a writable folder with `--project`";
const LONGEST_NAME: usize = 100;

/// A project and its store, which is created when something is first written.
#[derive(Clone)]
pub struct Store {
    project: PathBuf,
}

impl Store {
    /// The store in `project`, or else the nearest at or above the working folder, or else a new one in it.
    pub fn find(project: Option<&Path>) -> anyhow::Result<Self> {
        if let Some(project) = project {
            let found = project.canonicalize().ok().filter(|folder| folder.is_dir());
            let missing = || {
                InputError::new(format!("the project folder {} does not exist", project.display()))
                    .help("check `--project`")
            };
            return Ok(Self { project: found.ok_or_else(missing)? });
        }
        let working = working_folder()?;
        let nearest = working.ancestors().find(|folder| folder.join(STORE).is_dir());
        Ok(Self { project: nearest.unwrap_or(&working).to_owned() })
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    /// A place in the store, which need not exist.
    pub fn path(&self, inner: &str) -> PathBuf {
        self.project.join(STORE).join(inner)
    }

    /// A folder in the store, created if need be.
    pub fn create(&self, inner: &str) -> anyhow::Result<PathBuf> {
        let folder = self.path(inner);
        std::fs::create_dir_all(&folder).map_err(|error| unwritable(&folder, &error))?;
        let ignore = self.path(".gitignore");
        if !ignore.exists() {
            write_whole(&ignore, IGNORED.as_bytes())?;
        }
        Ok(folder)
    }

    /// A folder of the user's own for this project, outside it, which need not exist.
    pub fn private_folder(&self) -> Result<PathBuf, InputError> {
        let named =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = named("XDG_STATE_HOME")
            .or_else(|| named("LOCALAPPDATA"))
            .or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        let home = named("QA_AGENT_HOME").or(usual.map(|folder| folder.join("qa-agent")));
        let is_outside = |home: &PathBuf| {
            let real = home.ancestors().find_map(|folder| folder.canonicalize().ok());
            real.is_none_or(|real| !real.starts_with(&self.project))
        };
        let home = home.filter(is_outside).ok_or_else(|| {
            InputError::new("there is no folder outside the project for what only you may read")
                .help("set QA_AGENT_HOME to the whole path of one")
        })?;
        Ok(home.join(self.identity()))
    }

    /// Tells this checkout from the user's other projects.
    pub fn identity(&self) -> String {
        let name = slug(&self.project.file_name().unwrap_or_default().to_string_lossy());
        format!("{name}-{}", &sha256(self.project.as_os_str().as_encoded_bytes())[..12])
    }

    /// A file's path from the project's root, spelled the same on every system.
    pub fn name_of(&self, file: &Path) -> String {
        let file = file
            .canonicalize()
            .or_else(|_| std::path::absolute(file))
            .unwrap_or_else(|_| file.to_owned());
        let relative = pathdiff::diff_paths(&file, &self.project).unwrap_or(file);
        relative
            .components()
            .map(|part| part.as_os_str().to_string_lossy())
            .collect::<Vec<_>>()
            .join("/")
    }
}

fn working_folder() -> anyhow::Result<PathBuf> {
    std::env::current_dir()
        .and_then(|folder| folder.canonicalize())
        .context("the working folder cannot be read")
}

/// A path as it opens from the working folder: relative if it lies below it.
pub fn shown(path: &Path) -> String {
    let relative = working_folder().ok().and_then(|working| pathdiff::diff_paths(path, working));
    let below = relative.filter(|relative| {
        !matches!(relative.components().next(), None | Some(Component::ParentDir))
    });
    below.as_deref().unwrap_or(path).display().to_string()
}

/// Any text as one file name that no other text has and that cannot leave its folder.
pub fn file_name(text: &str) -> String {
    let mut name = utf8_percent_encode(text, UNSAFE_IN_NAMES).to_string();
    if name.starts_with('.') || name.ends_with('.') {
        name = name.replace('.', "%2E");
    }
    if name.len() > LONGEST_NAME || name.is_empty() {
        name.truncate(LONGEST_NAME);
        name = format!("{name}~{}", &sha256(text.as_bytes())[..16]);
    }
    name
}

/// The letters and digits of a text, for a name that people can recognise.
pub fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_lowercase();
    slug.truncate(40);
    slug.trim_end_matches('-').to_owned()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Whether a path that a stored file names leads to somewhere below its folder.
pub fn stays_inside(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Writes a file so that a reader, or a crash, finds the old content or the new and nothing between.
pub fn write_whole(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    write_whole_with(path, |file| file.write_all(bytes))
}

/// The same, for content that is too large to hold at once.
pub fn write_whole_with(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> anyhow::Result<()> {
    let write = || -> std::io::Result<()> {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Opened by hand, since a temporary file is otherwise private to its owner.
        let draft =
            tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file());
        fill(&mut writer)?;
        writer.into_inner()?;
        draft.persist(path)?;
        Ok(())
    };
    write().map_err(|error| unwritable(path, &error))
}

/// Says why something could not be written, and what to do about it.
pub fn unwritable(path: &Path, error: &std::io::Error) -> anyhow::Error {
    let (cause, fix) = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            ("the disk is full".into(), "free some space, such as with `qa-agent runs prune`")
        }
        ErrorKind::ReadOnlyFilesystem => ("the disk is read-only".into(), WRITABLE_FOLDER),
        ErrorKind::PermissionDenied => ("permission is denied".into(), WRITABLE_FOLDER),
        _ => (error.to_string(), WRITABLE_FOLDER),
    };
    anyhow::anyhow!("cannot write {}: {cause}; {fix}", shown(path))
}

pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", shown(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_distinct_and_inside_their_folder() {
        let long = "x".repeat(300);
        let texts = [
            "a.yaml",
            "..",
            ".",
            "",
            "a/b",
            "a%2Fb",
            "a\\b",
            "c:",
            "köp",
            &long,
            &format!("{long}y"),
        ];
        let names: std::collections::HashSet<String> =
            texts.iter().map(|text| file_name(text)).collect();
        assert_eq!(names.len(), texts.len());
        for name in &names {
            assert!(
                matches!(
                    Path::new(name).components().collect::<Vec<_>>()[..],
                    [Component::Normal(_)]
                ),
                "{name}"
            );
            assert!(name.len() < 128);
        }
        assert!(names.contains("a.yaml"));
    }
}
