//! Flows: from a YAML file to steps in the shared vocabulary.

mod actions;
mod conduct;
mod defects;
pub mod dialects;
pub mod discover;
pub mod duration;
pub mod edit;
pub mod export;
mod fields;
mod grammar;
pub mod limits;
mod load;
pub mod lone_step;
pub mod masks;
mod narrowing;
mod parts;
pub mod plain_story;
pub mod schema;
mod selector;
mod sources;
pub mod stories;
pub mod template;
#[cfg(test)]
mod tests;
pub mod whole;
pub mod write;
mod yaml;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

pub use conduct::{Answer, Conduct, Popups};
pub use defects::{defect_of, script_in, unserved};
pub use dialects::load;
pub use load::{load_text, load_unchecked};
use narrowing::{drop_queries, narrow};
use parts::inherit;
pub use parts::{Part, parts_of, steps_of};
use qa_agent_core::{Action, Platform, Selector};
pub use selector::{parse_selector, selector_in_yaml};
use serde::{Deserialize, Serialize};

use crate::input_error::Place;
use crate::store::slug;

/// A flow with its includes expanded and its variables not yet filled in.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub id: Option<String>,
    pub name: String,
    /// The file that it came from. Files to upload are found from there.
    pub path: PathBuf,
    pub tags: Vec<String>,
    pub context: Context,
    pub setup: Vec<Item>,
    pub steps: Vec<Item>,
    pub teardown: Vec<Item>,
    /// Every file that it includes, however deeply.
    pub includes: Vec<PathBuf>,
    pub dialect: dialects::Dialect,
    pub sequence: Option<Sequence>,
}

/// Flows that run one after another, in the order in which they were found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    /// The file that orders them.
    pub file: PathBuf,
    /// After one that does not pass, the rest are not run.
    pub stops_early: bool,
}

/// What a flow says besides its steps. A plan carries it along.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Context {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Written<String>>,
    /// The app's id on each platform.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub app: BTreeMap<String, Written<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub vars: BTreeMap<String, Written<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub interruptions: Vec<Interruption>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mask: Vec<Written<Selector>>,
    /// The time at which a page's clock stands still.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<jiff::Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// The variables that are declared secret. A plan keeps those of `--secret` here, so that no replay forgets them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<String>,
    /// Those of `vars` that `--var` does not beat.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub constants: BTreeSet<String>,
    #[serde(skip_serializing_if = "Conduct::is_usual")]
    pub conduct: Conduct,
    /// Whose stored variables it gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// Of its reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Written<String>>,
    /// The saved sign-in that it starts from.
    #[serde(rename = "signIn", skip_serializing_if = "Option::is_none")]
    pub sign_in: Option<String>,
    /// In the order in which they run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stories: Vec<stories::Story>,
}

/// A value and where the user wrote it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Written<T> {
    pub value: T,
    #[serde(skip)]
    pub place: Place,
}

/// An entry in a list of steps.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Item {
    Step(Box<Step>),
    If {
        condition: Box<Condition>,
        then: Vec<Item>,
        otherwise: Vec<Item>,
    },
    Repeat {
        times: Option<u32>,
        /// A text with variables that will give `times`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        times_from: Option<Written<String>>,
        condition: Option<Box<Condition>>,
        body: Vec<Item>,
    },
    Group(Box<Group>),
}

/// Steps that fail together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    pub body: Vec<Item>,
    /// How often the body starts again after a failure.
    pub retries: u32,
    /// The flow goes on even if the last try fails.
    pub optional: bool,
    /// Runs after each try, however that went.
    pub finally: Vec<Item>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "do")]
    pub action: Action,
    /// It is skipped when its target is not there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    /// A text with variables that will give the timeout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_from: Option<String>,
    /// What reports say beside it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The id of the story that it serves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub story: Option<String>,
    /// The variable that stands for the entered text wherever that text may not be stored.
    #[serde(skip)]
    pub input_name: Option<String>,
    /// Its position in the plan that is being replayed.
    #[serde(skip)]
    pub plan_step: Option<usize>,
    #[serde(skip)]
    pub place: Place,
}

/// All parts that are given must hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Condition {
    pub visible: Option<Selector>,
    pub not_visible: Option<Selector>,
    pub platforms: Vec<Platform>,
    /// A text that must not be blank, false, null, undefined or zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holds: Option<String>,
    /// How long to wait for it to hold; by default, the settled screen decides.
    pub timeout_ms: Option<u64>,
    #[serde(skip)]
    pub place: Place,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interruption {
    pub when: Written<Selector>,
    pub steps: Vec<Item>,
}

/// The part of a flow that a step belongs to.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Setup,
    #[default]
    Steps,
    Teardown,
}

impl Step {
    pub fn new(action: Action, place: Place) -> Self {
        Self {
            action,
            optional: false,
            timeout_ms: None,
            timeout_from: None,
            note: None,
            story: None,
            input_name: None,
            plan_step: None,
            place,
        }
    }
}

impl From<Step> for Item {
    fn from(step: Step) -> Self {
        Self::Step(Box::new(step))
    }
}

impl Condition {
    pub fn allows(&self, platform: Platform) -> bool {
        self.platforms.is_empty() || self.platforms.contains(&platform)
    }

    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        self.visible.iter().chain(&self.not_visible)
    }

    /// Whether more than the platform decides it.
    fn is_open(&self) -> bool {
        self.holds.is_some() || self.selectors().next().is_some()
    }

    fn parts(&mut self) -> impl Iterator<Item = Part<'_>> {
        let selectors = self.visible.iter_mut().chain(&mut self.not_visible);
        let truth = self.holds.iter_mut().map(|text| Part::Number(text, &self.place));
        truth.chain(selectors.map(|selector| Part::Selector(selector, &self.place)))
    }
}

impl Context {
    /// The parts of its masks and interruptions.
    pub fn parts(&mut self) -> Vec<Part<'_>> {
        let mut parts: Vec<Part<'_>> =
            self.mask.iter_mut().map(|mask| Part::Selector(&mut mask.value, &mask.place)).collect();
        for rule in &mut self.interruptions {
            parts.push(Part::Selector(&mut rule.when.value, &rule.when.place));
            parts.extend(parts_of(&mut rule.steps));
        }
        parts
    }

    /// What is opened first on `platform`: an address or an app's id.
    pub fn start(&self, platform: Platform) -> Option<&Written<String>> {
        if platform == Platform::Web {
            self.url.as_ref()
        } else {
            self.app.get(&platform.to_string())
        }
    }
}

impl Flow {
    fn named_after(path: &std::path::Path) -> Self {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self { path: path.to_owned(), name, ..Self::default() }
    }

    /// Drops the secret values that another tool's store or environment gave it, and gives their names.
    pub fn withhold_outside_secrets(&mut self) -> Vec<String> {
        let Context { vars, secrets, .. } = &mut self.context;
        let is_from_outside = |name: &String, written: &mut Written<String>| {
            let is_secret = secrets.contains(name) || crate::engine::may_be_secret(name);
            let stands_elsewhere = self.dialect == dialects::Dialect::BrowserQa
                || (self.dialect == dialects::Dialect::Appclaw
                    && written.place.path() != self.path);
            is_secret && stands_elsewhere && template::is_literal(&written.value)
        };
        let withheld: Vec<String> =
            vars.extract_if(.., is_from_outside).map(|(name, _)| name).collect();
        secrets.extend(withheld.iter().cloned());
        withheld
    }

    /// Has the files that its steps read lie in `folder`, as seen from where the steps now stand.
    pub fn prefix_files(&mut self, folder: &std::path::Path) {
        for part in self.parts() {
            let Part::Step(step) = part else { continue };
            for file in step.action.files_mut().iter_mut().filter(|file| !file.starts_with("${")) {
                *file = folder.join(&*file).to_string_lossy().into_owned();
            }
        }
    }

    /// Its steps and conditions in order, then the parts of its context.
    pub fn parts(&mut self) -> Vec<Part<'_>> {
        let phases = [&mut self.setup, &mut self.steps, &mut self.teardown];
        phases.into_iter().flat_map(|items| parts_of(items)).chain(self.context.parts()).collect()
    }

    /// The platform that it runs on unless told otherwise.
    pub fn natural_platform(&self) -> Platform {
        let named = self.context.app.keys().find_map(|platform| platform.parse().ok());
        self.context
            .conduct
            .runs_on
            .or(named.filter(|_| self.context.url.is_none()))
            .unwrap_or(Platform::Web)
    }

    /// Whether the first of its steps that needs a screen opens one.
    pub fn starts_its_app(&self) -> bool {
        let opens = |part: Part<'_>| match part {
            Part::Step(step) if !step.action.kind().prepares() => Some(matches!(
                step.action,
                Action::Launch { .. } | Action::Restart { .. } | Action::Open { .. }
            )),
            Part::Selector(..) => Some(false),
            _ => None,
        };
        self.clone().parts().into_iter().find_map(opens).unwrap_or(true)
    }

    /// Whether any of its texts names a variable, or a script might.
    pub fn may_use(&self, variable: &str) -> bool {
        let Context { url, app, vars, secrets, .. } = &self.context;
        let header = url.iter().chain(app.values()).chain(vars.values());
        let mut texts: Vec<String> =
            self.clone().parts().iter_mut().flat_map(Part::texts).collect();
        texts.extend(header.map(|written| written.value.clone()));
        secrets.contains(variable)
            || texts.iter().any(|text| template::names(text).contains(&variable))
            || self.uses_javascript()
    }

    /// The steps that it leaves to a model.
    pub fn asks(&self) -> Vec<Step> {
        let ask = |part: Part<'_>| match part {
            Part::Step(step) if matches!(step.action, Action::Ask { .. }) => Some(step.clone()),
            _ => None,
        };
        self.clone().parts().into_iter().filter_map(ask).collect()
    }

    pub fn uses_javascript(&self) -> bool {
        self.clone().parts().iter_mut().any(Part::uses_javascript)
    }

    pub fn narrowed_to(mut self, platform: Platform) -> Self {
        let rules = self.context.interruptions.iter_mut().map(|rule| &mut rule.steps);
        for items in [&mut self.setup, &mut self.steps, &mut self.teardown].into_iter().chain(rules)
        {
            narrow(items, platform);
        }
        if platform != Platform::Web {
            self.parts().iter_mut().flat_map(Part::selectors).for_each(drop_queries);
        }
        self
    }

    /// Names each entered text after its field, so that a plan can refer to it without holding it.
    pub fn name_inputs(&mut self) {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for part in self.parts() {
            let Part::Step(step) = part else { continue };
            let Some(text) = step.action.entered_text().cloned() else { continue };
            let field = step.action.target().and_then(|target| {
                target
                    .label
                    .as_ref()
                    .or(target.text.as_ref())
                    .or(target.placeholder.as_ref())
                    .or(target.id.as_ref())
            });
            let words = field
                .map(|words| slug(words))
                .filter(|words| !words.is_empty())
                .unwrap_or_else(|| "text".into());
            let name = format!("INPUT_{}", words.replace('-', "_").to_uppercase());
            let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            step.input_name = Some(match (template::sole_name(&text), *count) {
                (Some(variable), _) => variable.to_owned(),
                (None, 1) => name,
                (None, count) => format!("{name}__{count}"),
            });
        }
    }

    /// Gives everything in it one place, for a flow that was not read from YAML.
    pub fn locate_in(&mut self, place: &Place) {
        let context = &mut self.context;
        for written in context
            .url
            .iter_mut()
            .chain(&mut context.language)
            .chain(context.app.values_mut())
            .chain(context.vars.values_mut())
        {
            written.place = place.clone();
        }
        for written in context
            .mask
            .iter_mut()
            .chain(context.interruptions.iter_mut().map(|rule| &mut rule.when))
        {
            written.place = place.clone();
        }
        for part in self.parts() {
            if let Part::Step(step) = part {
                step.place = place.clone();
            }
        }
    }

    /// What a driver calls the app that the flow names: its id, or the whole path of its build.
    pub fn app(&self, written: &str) -> Result<String, String> {
        let (file, name) = (self.file(written), written.to_lowercase());
        // `com.example.app` is an id, unless there is a bundle of that name.
        let is_a_bundle = name.contains('/') || (name.ends_with(".app") && file.is_dir());
        if !(is_a_bundle || name.ends_with(".apk") || name.ends_with(".ipa")) {
            return Ok(written.trim().to_owned());
        }
        let found = file.canonicalize().map(|found| found.display().to_string());
        found.map_err(|_| format!("there is no file {}", file.display()))
    }

    /// A file that a step names, which is relative to the flow's own folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.path.parent().map_or_else(|| name.into(), |folder| folder.join(name))
    }
}
