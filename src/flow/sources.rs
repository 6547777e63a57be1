//! The files that one flow is made of, in any dialect, kept within the limits.

use std::path::{Path, PathBuf};

use super::Flow;
use super::limits::{self, DEEPEST_INCLUDE, LARGEST_FLOW, MOST_RUN_STEPS, MOST_STEPS, MOST_VALUES};
use super::yaml::{self, Node};
use crate::input_error::{InputError, Place, read_text, read_text_up_to};

#[derive(Default)]
pub struct Sources {
    /// The files being read, outermost first.
    chain: Vec<PathBuf>,
    steps_read: usize,
    values_read: usize,
    /// Stands for the first file's.
    text: Option<String>,
}

/// The documents of a file that stands by itself.
pub fn documents(path: &Path) -> Result<(Vec<Node>, Place), InputError> {
    Sources::default().open(path)
}

impl Sources {
    pub fn starting_with(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Self { text: Some(text), ..Self::default() }
    }

    pub fn open(&mut self, path: &Path) -> Result<(Vec<Node>, Place), InputError> {
        let (text, place) = match self.text.take() {
            Some(text) => (text.clone(), Place::file(path, &text)),
            None => read_text_up_to(path, LARGEST_FLOW)?,
        };
        let (documents, values) = yaml::parse_documents(&text, &place)?;
        // Each step keeps its file's text for messages, comments and all.
        self.count(values.max(text.len() / limits::BYTES_PER_VALUE), &place)?;
        self.chain.push(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        Ok((documents, place))
    }

    pub fn close(&mut self) {
        self.chain.pop();
    }

    pub fn depth(&self) -> usize {
        self.chain.len()
    }

    pub fn count(&mut self, values: usize, place: &Place) -> Result<(), InputError> {
        self.values_read += values;
        if self.values_read > MOST_VALUES { Err(limits::too_many_values(place)) } else { Ok(()) }
    }

    pub fn count_step(&mut self, place: &Place) -> Result<(), InputError> {
        self.steps_read += 1;
        if self.steps_read > MOST_STEPS {
            return Err(place
                .error(format!("with its includes the flow has over {MOST_STEPS} steps"))
                .help("split it into several flows"));
        }
        Ok(())
    }

    /// The canonical path of a file that may be included from here.
    pub fn admit(&self, path: &Path, place: &Place) -> Result<PathBuf, InputError> {
        let identity = path.canonicalize().map_err(|_| {
            let neighbours = path.with_file_name(".").read_dir().into_iter().flatten().flatten();
            let names = neighbours
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .filter(|name| name.ends_with("ml"));
            let error = place
                .error(format!("there is no file {} to include", path.display()))
                .help("the path starts at the including file's folder");
            error.suggest(&path.file_name().unwrap_or_default().to_string_lossy(), names)
        })?;
        if let Some(start) = self.chain.iter().position(|open| *open == identity) {
            let names: Vec<_> = self.chain[start..]
                .iter()
                .chain([&identity])
                .map(|file| file.file_name().unwrap_or_default().to_string_lossy())
                .collect();
            return Err(place
                .error(format!("include cycle: {}", names.join(" → ")))
                .help("remove this include, or move the shared steps into a file of their own"));
        }
        if self.chain.len() > DEEPEST_INCLUDE {
            return Err(place
                .error(format!("includes are nested more than {DEEPEST_INCLUDE} deep"))
                .help("include the files from fewer levels"));
        }
        Ok(identity)
    }
}

/// What every flow goes through once it has been read.
pub fn finish(mut flow: Flow) -> Result<Flow, InputError> {
    if flow.steps.is_empty() {
        let start = read_text(&flow.path)?.1.at(1, 1);
        return Err(start
            .error("the flow is empty: it has no steps")
            .help("add `steps:` with at least one step, such as `- assertVisible: Welcome`"));
    }
    let unrolled =
        [&flow.setup, &flow.steps, &flow.teardown].map(|items| limits::steps_unrolled(items));
    if unrolled.into_iter().fold(0, usize::saturating_add) > MOST_RUN_STEPS {
        return Err(Place::file(&flow.path, "")
            .error(format!("with its loops the flow would take over {MOST_RUN_STEPS} steps"))
            .help("lower the `times` of its loops, or split it into several flows"));
    }
    flow.name_inputs();
    Ok(flow)
}
