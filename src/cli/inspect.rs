//! `inspect`.

use std::path::Path;

use qa_agent_core::text::abridge;
use qa_agent_core::{Command, Finder, Purpose, Query, Role, Screen, Selector};
use serde_json::json;

use super::args::{DeviceArgs, InspectArgs};
use super::output::{Exit, Reply};
use crate::engine::journal::Tree;
use crate::engine::{self, DEFAULT_TIMEOUT};
use crate::flow::parse_selector;
use crate::input_error::InputError;
use crate::platforms;
use crate::report::terminal::table;
use crate::store::{Store, versioned};

const TEXT_LENGTH: usize = 60;

pub async fn run(arguments: &InspectArgs, store: &Store) -> anyhow::Result<Reply> {
    let selector =
        arguments.select.as_deref().map(|text| parse_selector(text, "--select")).transpose()?;
    let queries = selector.as_ref().map(Selector::queries).unwrap_or_default();
    let screen = match (&arguments.from, &arguments.url) {
        (Some(file), _) => saved(file, &queries)?,
        (None, url) => {
            live(url.as_deref().unwrap_or_default(), &arguments.device, &queries, store).await?
        }
    };
    let finder = Finder::new(&screen);
    let elements: Vec<(usize, String)> = match &selector {
        Some(selector) => finder
            .find(selector, Purpose::See)
            .elements
            .into_iter()
            .map(|index| matched(&finder, index))
            .collect(),
        None => (0..screen.elements.len())
            .filter_map(|index| Some((index, listed_text(&finder, index)?)))
            .collect(),
    };

    let mut rows = vec![["ROLE", "TEXT", "ID", "BOUNDS"].map(String::from)];
    let mut listed = Vec::new();
    for (index, text) in &elements {
        let element = &screen.elements[*index];
        let (id, bounds) = (element.ids.first().cloned().unwrap_or_default(), element.bounds);
        listed.push(json!({ "role": element.role, "text": text, "id": id, "bounds": bounds }));
        rows.push([
            element.role.to_string(),
            abridge(text, TEXT_LENGTH),
            id,
            format!("{:.0}x{:.0} at {:.0},{:.0}", bounds.width, bounds.height, bounds.x, bounds.y),
        ]);
    }
    let (exit, text) = match selector.filter(|_| elements.is_empty()) {
        Some(selector) => {
            let nearest = finder
                .nearest(&selector)
                .into_iter()
                .map(|index| format!("\nnearest: {}", finder.describe(index)));
            (
                Exit::Failure,
                format!("Nothing matches {}.{}", selector.in_words(), nearest.collect::<String>()),
            )
        }
        None => (Exit::Success, table(&rows)),
    };
    Ok(Reply::new(exit, text, json!({ "elements": listed })))
}

/// A match as a person thinks of it: the button, not the run of text on it.
fn matched(finder: &Finder<'_>, index: usize) -> (usize, String) {
    let owner = finder.owner_of(index);
    (owner, finder.name_of(if finder.screen().control_of(index).is_some() { owner } else { index }))
}

/// The text to list an element with, unless it is a bare wrapper or a part of something listed.
fn listed_text(finder: &Finder<'_>, index: usize) -> Option<String> {
    let screen = finder.screen();
    let element = &screen.elements[index];
    let speaks_for_itself = |index: usize| {
        screen.elements[index].role.is_control() || screen.elements[index].role == Role::Heading
    };
    match element.role {
        _ if element.hidden => None,
        Role::Text if element.joins != qa_agent_core::Join::Apart => None,
        Role::Text => {
            let line = finder.text_around(index);
            (!screen
                .lineage(index)
                .any(|outer| speaks_for_itself(outer) && finder.name_of(outer).contains(&line)))
            .then_some(line)
        }
        _ if speaks_for_itself(index) || !element.text.is_empty() => Some(finder.name_of(index)),
        Role::Generic | Role::Paragraph | Role::RowGroup if element.ids.is_empty() => None,
        _ => Some(element.labels.first().unwrap_or(&element.name).clone()),
    }
}

fn saved(file: &Path, queries: &[Query]) -> Result<Screen, InputError> {
    if !queries.is_empty() {
        return Err(InputError::new("`css` and `xpath` need a live page")
            .help("use `--url`, or select by text, id or role"));
    }
    let Tree { screen } = versioned::read(file)?;
    match screen
        .elements
        .iter()
        .enumerate()
        .find(|(index, element)| element.parent.is_some_and(|parent| parent >= *index))
    {
        Some((index, _)) => Err(versioned::damaged::<Tree>(
            file,
            format!("element {index} comes before its parent"),
        )),
        None => Ok(screen),
    }
}

async fn live(
    url: &str,
    device: &DeviceArgs,
    queries: &[Query],
    store: &Store,
) -> anyhow::Result<Screen> {
    let url = engine::address(url, None).map_err(|reason| {
        InputError::new(reason).help("write the whole address, such as http://localhost:3000/")
    })?;
    let (platform, provider) = super::host::provider(device, store)?;
    let mut driver =
        provider.ok_or_else(|| anyhow::anyhow!(platforms::no_driver(platform)))?.open().await?;
    let screen = match driver.act(&Command::Open(url)).await {
        Ok(()) => engine::settled_screen(&mut *driver, queries, DEFAULT_TIMEOUT).await,
        Err(error) => Err(error),
    };
    driver.close().await;
    Ok(screen?)
}
