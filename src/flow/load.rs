//! A flow file and everything that it includes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use qa_agent_core::{Action, Matching, TextUse};

use super::fields::Fields;
use super::grammar::{self, FLOW_VERSION};
use super::limits::{self, LONGEST_TEXT, MOST_REPEATS, MOST_RETRIES};
use super::sources::{Sources, finish};
use super::yaml::{self, Node, Value};
use super::{
    Condition, Conduct, Context, Flow, Group, Interruption, Item, Part, Step, Written, actions,
    inherit, stories, template,
};
use crate::input_error::{InputError, Place};
use crate::store::versioned;

/// For steps that have run already, whose files may have moved since.
pub fn load_unchecked(path: &Path) -> Result<Flow, InputError> {
    finish(Loader::default().file(path)?)
}

/// The flow that a file at `path` with this text would be.
pub fn load_text(path: &Path, text: &str) -> Result<Flow, InputError> {
    finish(Loader { sources: Sources::starting_with(text), matching: None }.file(path)?)
}

#[derive(Default)]
struct Loader {
    sources: Sources,
    /// Of the file that is being read.
    matching: Option<Matching>,
}

impl Loader {
    /// Puts the values that an include gives in place of their variables.
    fn substitute(
        &mut self,
        text: &mut String,
        text_use: TextUse,
        given: &BTreeMap<String, Written<String>>,
        place: &Place,
    ) -> Result<(), InputError> {
        let value_of = |name: &str| Some(given.get(name)?.value.as_str());
        let growth: usize =
            template::names(text).into_iter().filter_map(value_of).map(str::len).sum();
        if growth > LONGEST_TEXT {
            return Err(place.error(limits::too_long_a_text()).help("give shorter `vars`"));
        }
        *text = template::substitute(text, text_use, value_of);
        self.sources.count(growth / limits::BYTES_PER_VALUE, place)
    }

    fn file(&mut self, path: &Path) -> Result<Flow, InputError> {
        let (documents, place) = self.sources.open(path)?;
        let root = yaml::only(documents, &place)?;
        let mut flow = Flow::named_after(path);
        let outer = self.matching.take();
        match &root.value {
            Value::Empty => {}
            Value::List(_) if self.sources.depth() > 1 => {
                flow.steps = self.items(&root, &mut flow)?
            }
            Value::List(_) => {
                return Err(root
                    .place
                    .error("a bare list of steps can be included, but is not a flow")
                    .help("put `url: …` and `steps:` above it"));
            }
            _ => self.read_flow(&root, &mut flow)?,
        }
        self.matching = outer;
        self.sources.close();
        Ok(flow)
    }

    fn read_flow(&mut self, root: &Node, flow: &mut Flow) -> Result<(), InputError> {
        // First, since a newer format would otherwise be refused for its keys.
        if let Some(version) = root.entry("version") {
            versioned::check_version(
                &version.place,
                "flow",
                version.number_in(1..=u32::MAX)?,
                FLOW_VERSION,
            )?;
        }
        let fields = Fields::of(root, grammar::FLOW, "a flow")?;
        flow.id = fields.read("id", Node::text)?;
        if let Some(name) = fields.read("name", Node::text)? {
            flow.name = name;
        }
        flow.tags = fields.read("tags", |node| node.each(Node::text))?.unwrap_or_default();
        let constants = fields.read("constants", Node::variables)?.unwrap_or_default();
        flow.context = Context {
            secrets: fields
                .read("secrets", |node| node.each(Node::variable_name))?
                .into_iter()
                .flatten()
                .collect(),
            constants: constants.keys().cloned().collect(),
            conduct: Conduct::read(&fields)?,
            url: fields.read("url", |node| node.written(Node::template))?,
            app: fields.read("app", app)?.unwrap_or_default(),
            vars: fields.read("vars", Node::variables)?.unwrap_or_default(),
            mask: fields
                .read("mask", |node| node.each(|mask| mask.written(Node::selector)))?
                .unwrap_or_default(),
            interruptions: Vec::new(),
            clock: fields.read("clock", clock)?,
            seed: fields.read("seed", |node| node.number_in(0..=u32::MAX))?,
            site: fields.read("site", Node::text)?,
            language: fields.read("language", |node| node.written(Node::text))?,
            sign_in: fields.read("signIn", Node::text)?,
            stories: fields
                .read("stories", |node| stories::read(node, &mut self.sources))?
                .unwrap_or_default(),
        };
        flow.context.vars.extend(constants);
        self.matching = flow.context.conduct.matching;
        inherit(flow.context.parts(), self.matching);
        let rules =
            fields.read("interruptions", |node| node.each(|rule| self.interruption(rule, flow)))?;
        flow.context.interruptions.extend(rules.unwrap_or_default());
        flow.setup = fields.read("setup", |node| self.items(node, flow))?.unwrap_or_default();
        flow.steps = if flow.context.stories.is_empty() {
            fields.read("steps", |node| self.items(node, flow))?.unwrap_or_default()
        } else {
            self.steps_of_stories(fields.get("steps"), flow)?
        };
        flow.teardown = fields.read("teardown", |node| self.items(node, flow))?.unwrap_or_default();
        if flow.steps.is_empty()
            && let Some(steps) = fields.get("steps")
        {
            return Err(steps
                .place
                .error("the flow is empty: it has no steps")
                .help("add at least one, such as `- assertVisible: Welcome`"));
        }
        Ok(())
    }

    /// `steps` maps the stories' ids to their steps, or names a file that does.
    fn steps_of_stories(
        &mut self,
        steps: Option<&Node>,
        flow: &mut Flow,
    ) -> Result<Vec<Item>, InputError> {
        let (mut bindings, mut file) = (steps.cloned(), flow.path.clone());
        if let Some(named @ Node { value: Value::Text(name), .. }) = steps {
            file = flow.file(name);
            flow.includes.push(self.sources.admit(&file, &named.place)?);
            bindings = Some(stories::bindings_in(&file, &mut self.sources)?);
            self.sources.close();
        }
        let all = flow.context.stories.clone();
        let ids: Vec<&str> = all.iter().map(|story| story.id.as_str()).collect();
        let bindings = bindings
            .filter(|bindings| !matches!(bindings.value, Value::Empty))
            .map(|bindings| Fields::of_names(&bindings, &ids, "the steps of each story by its id"))
            .transpose()?;
        let mut items = Vec::new();
        for story in &all {
            let bound = bindings.as_ref().and_then(|bindings| bindings.get(&story.id));
            let own = bound.map(|node| self.items(node, flow)).transpose()?.unwrap_or_default();
            items.extend(story.bind(own, &file.display().to_string()));
        }
        Ok(items)
    }

    fn interruption(&mut self, node: &Node, flow: &mut Flow) -> Result<Interruption, InputError> {
        let fields = Fields::of(node, grammar::INTERRUPTION, "an interruption")?;
        let mut when = fields.need(&["when"])?.written(Node::selector)?;
        when.value.inherit(self.matching);
        Ok(Interruption { when, steps: self.body(fields.need(&["do"])?, flow)? })
    }

    fn items(&mut self, node: &Node, flow: &mut Flow) -> Result<Vec<Item>, InputError> {
        Ok(node.each(|entry| self.item(entry, flow))?.into_iter().flatten().collect())
    }

    fn body(&mut self, node: &Node, flow: &mut Flow) -> Result<Vec<Item>, InputError> {
        let items = self.items(node, flow)?;
        if items.is_empty() {
            Err(node.place.error("there are no steps here").help("indent its steps below it"))
        } else {
            Ok(items)
        }
    }

    fn item(&mut self, node: &Node, flow: &mut Flow) -> Result<Vec<Item>, InputError> {
        self.sources.count_step(&node.place)?;
        let (form, mut fields) = actions::split(node)?;
        let item = match (form.name, form.name.parse()) {
            (_, Ok(kind)) => {
                let mut step = actions::step(kind, &mut fields)?;
                inherit([Part::Step(&mut step)], self.matching);
                step.into()
            }
            ("group", _) => Item::Group(Box::new(Group {
                body: self.body(fields.need(&["steps"])?, flow)?,
                retries: fields
                    .read("retries", |node| node.number_in(0..=MOST_RETRIES))?
                    .unwrap_or(0),
                optional: fields.is_set("optional")?,
                finally: fields.read("finally", |node| self.body(node, flow))?.unwrap_or_default(),
            })),
            ("if", _) => Item::If {
                condition: condition(&fields, self.matching)?,
                then: self.body(fields.need(&["then", "steps", "do"])?, flow)?,
                otherwise: fields.read("else", |node| self.body(node, flow))?.unwrap_or_default(),
            },
            ("repeat", _) => {
                fields.get("while").map_or_else(|| fields.need(&["times"]), Ok)?;
                let count =
                    |node: &Node| node.now_or_later(|node| node.number_in(1..=MOST_REPEATS));
                let (times, later) = fields.read("times", count)?.unwrap_or_default();
                Item::Repeat {
                    times,
                    times_from: later.map(|value| Written { value, place: fields.place.clone() }),
                    condition: fields.read("while", |node| {
                        condition(
                            &Fields::of(node, grammar::CONDITION, "a condition")?,
                            self.matching,
                        )
                    })?,
                    body: self.body(fields.need(&["steps", "do"])?, flow)?,
                }
            }
            _ => return self.include(&fields, flow),
        };
        Ok(vec![item])
    }

    /// The steps of another file. Its masks and interruptions become the including flow's own.
    fn include(&mut self, fields: &Fields, flow: &mut Flow) -> Result<Vec<Item>, InputError> {
        let named = fields.need(&["file"])?;
        let name = PathBuf::from(named.text()?);
        let path = flow.file(&name.to_string_lossy());
        let identity = self.sources.admit(&path, &named.place)?;
        let mut included = self.file(&path)?;
        if included.steps.is_empty() || !included.teardown.is_empty() {
            let problem = if included.steps.is_empty() {
                "is empty"
            } else {
                "has a `teardown`, which could not be sure to run"
            };
            return Err(named.place.error(format!("the included file {} {problem}", path.display())).help("an included file has `steps`; a `teardown` belongs to the flow that includes it"));
        }
        if let Some(Written { value: url, place }) = included.context.url.take() {
            included.setup.insert(0, Item::Step(Box::new(Step::new(Action::Open { url }, place))));
        }

        let conduct = Conduct { matching: None, ..included.context.conduct.clone() };
        if !conduct.is_usual()
            && conduct != (Conduct { matching: None, ..flow.context.conduct.clone() })
        {
            return Err(named.place.error(format!("the included file {} says how a whole flow is run", path.display())).help("move keys such as `timeout`, `dialogs` and `failOn` to the flow that includes it"));
        }
        if included.context.sign_in.is_some() && included.context.sign_in != flow.context.sign_in {
            return Err(named
                .place
                .error(format!(
                    "the included file {} starts from a sign-in that this flow does not",
                    path.display()
                ))
                .help("give the flow that includes it the same `signIn`"));
        }
        let mut given = fields.read("vars", Node::variables)?.unwrap_or_default();
        if !given.is_empty() && included.uses_javascript() {
            return Err(named
                .place
                .error("the `vars` of an include do not reach its JavaScript")
                .help("give the values with a `set` step before the include"));
        }
        if let Some(name) = included.context.secrets.iter().find(|&name| given.contains_key(name)) {
            return Err(named.place.error(format!("{name} is one of the included file's `secrets`, which its `vars` would give away")).help("leave it out here, and put it in the environment"));
        }
        included.context.vars.retain(|name, _| !given.contains_key(name));
        // A default that is made of given values belongs to this one include, like them.
        while let Some((name, mut default)) = included
            .context
            .vars
            .extract_if(.., |_, default| {
                template::names(&default.value).iter().any(|&name| given.contains_key(name))
            })
            .next()
        {
            self.substitute(&mut default.value, TextUse::Literal, &given, &named.place)?;
            given.insert(name, default);
        }
        for mut part in included.parts() {
            let mut refusal = None;
            part.visit_texts(&mut |text, text_use| {
                refusal = refusal
                    .take()
                    .or_else(|| self.substitute(text, text_use, &given, &named.place).err());
            });
            refusal.map_or(Ok(()), Err)?;
        }
        included.prefix_files(&name.with_file_name(""));
        flow.context.secrets.append(&mut included.context.secrets);
        flow.context.constants.append(&mut included.context.constants);
        for (name, default) in included.context.vars {
            let known = flow.context.vars.entry(name.clone()).or_insert_with(|| default.clone());
            if known.value != default.value && known.place.path() != flow.path {
                let message =
                    format!("{name} has another default in {}, which is included too", known.place);
                return Err(default
                    .place
                    .error(message)
                    .help("rename one of them, or give the value in the including flow"));
            }
        }
        flow.context.clock = flow.context.clock.or(included.context.clock);
        flow.context.seed = flow.context.seed.or(included.context.seed);
        flow.context.mask.append(&mut included.context.mask);
        flow.context.interruptions.append(&mut included.context.interruptions);
        flow.includes.extend(included.includes.into_iter().chain([identity]));
        Ok(included.setup.into_iter().chain(included.steps).collect())
    }
}

/// A time without an offset is in UTC.
fn clock(node: &Node) -> Result<jiff::Timestamp, InputError> {
    let text = node.text()?;
    let in_utc = |_| jiff::tz::TimeZone::UTC.to_timestamp(text.trim().parse()?);
    text.trim().parse().or_else(in_utc).map_err(|_| {
        node.place
            .error(format!("`{text}` is not a date and time"))
            .help("write one such as 2030-01-31T09:00:00Z")
    })
}

pub(super) fn app(node: &Node) -> Result<BTreeMap<String, Written<String>>, InputError> {
    let fields = if let Value::Map(_) = node.value {
        Some(Fields::of(node, grammar::APP, "`app`")?)
    } else {
        None
    };
    let ids = grammar::APP.iter().filter_map(|&(platform, ..)| {
        Some((platform, fields.as_ref().map_or(Some(node), |fields| fields.get(platform))?))
    });
    ids.map(|(platform, id)| Ok((platform.to_owned(), id.written(Node::template)?))).collect()
}

fn condition(fields: &Fields, matching: Option<Matching>) -> Result<Box<Condition>, InputError> {
    let mut condition = Condition {
        holds: fields.read("holds", Node::template)?,
        visible: fields.read("visible", Node::selector)?,
        not_visible: fields.read("notVisible", Node::selector)?,
        platforms: fields
            .read("platform", |node| {
                node.each(|platform| platform.word("platform", grammar::PLATFORMS))
            })?
            .unwrap_or_default(),
        timeout_ms: fields.read("timeout", Node::millis)?,
        place: fields.place.clone(),
    };
    inherit(condition.parts(), matching);
    if !condition.is_open() && condition.platforms.is_empty() {
        return Err(fields
            .place
            .error("there is no condition here")
            .help("give `visible`, `notVisible`, `platform` or `holds`"));
    }
    Ok(Box::new(condition))
}
