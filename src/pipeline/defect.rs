//! A case has one defect at most: a Jira bug or else a local file, and with Qase a defect there.

use serde_json::{Value, json};

use super::Pipeline;
use super::design::in_qase::footer;
use super::documents::{Author, Case, Executed, Failure, Subject, digest};
use super::qase_run::{by_instruction, picture_of};
use crate::engine::journal::{Journal, Status};
use crate::report::markdown::{link_target, prose};
use crate::services::jira::{Jira, NewBug};
use crate::services::qase::{Lookup, Qase};
use crate::services::{Upload, adf, entries, status_of, text, title_of};
use crate::store::{sha256, shown};

pub const LABEL: &str = "qa-agent";
/// "Normal", of Qase's built-in ones.
const SEVERITY: u8 = 4;
const PICTURE: &str = "failure.png";
const FLOW: &str = "flow.yaml";

pub struct Defect<'a> {
    pub executed: &'a Executed,
    pub case: &'a Case,
    pub failure: &'a Failure,
    /// Of the run that confirmed it.
    pub journal: &'a Journal,
    pub flow: &'a str,
}

pub struct Filed {
    /// The bug's key, or the file.
    pub name: String,
    pub is_new: bool,
    pub is_closed: bool,
    pub qase_id: Option<u64>,
}

impl Defect<'_> {
    fn label(&self) -> String {
        format!("{LABEL}-{}", self.case.mark)
    }

    /// The number of the instruction that failed.
    fn position(&self) -> usize {
        let all = by_instruction(self.journal, self.case);
        let failed = all
            .iter()
            .find(|(_, records)| records.iter().any(|record| record.status == Status::Failed));
        failed.map_or(self.case.steps.len(), |(position, _)| *position)
    }

    fn instruction(&self) -> &str {
        self.case.steps.get(self.position().saturating_sub(1)).map_or("", String::as_str)
    }

    fn title(&self) -> String {
        title_of(&format!("{} fails: {}", self.executed.ticket.jira_key, self.case.title), 200)
    }

    /// Headings, and the lines below each. The first are numbered.
    fn sections(&self) -> [(&'static str, Vec<String>); 4] {
        let (Self { executed, case, failure, journal, .. }, ticket) = (self, &self.executed.ticket);
        let actual =
            format!("{}: {}", failure.step.as_deref().unwrap_or("The run failed"), failure.reason);
        let screen = journal
            .failed_step()
            .and_then(|step| journal.capture_of(step.index))
            .map(|capture| &capture.screen);
        let facts = [
            Some(format!(
                "{} ({}), case {}, for {}",
                ticket.jira_key,
                ticket.title,
                case.id,
                case.criteria.join(", ")
            )),
            screen
                .map(|screen| format!("On the screen \"{}\" at {}", screen.title(), screen.route)),
            Some(format!(
                "It failed twice in a row, last in {} with the profile {}",
                journal.header.run_id, journal.header.profile
            )),
            (case.written_by == Author::Model)
                .then(|| "A model wrote the case's steps from the ticket".into()),
            executed.whereabouts.pr_url.as_ref().map(|address| format!("Its flow is in {address}")),
        ];
        [
            (
                "Steps to reproduce",
                case.steps.iter().take(self.position().max(1)).cloned().collect(),
            ),
            ("Expected", vec![self.instruction().to_owned()]),
            (
                "Actual",
                [actual].into_iter().chain(failure.evidence.iter().take(5).cloned()).collect(),
            ),
            ("Found by qa-agent", facts.into_iter().flatten().collect()),
        ]
    }

    fn in_markdown(&self) -> String {
        let section = |(position, (heading, lines)): (usize, &(&str, Vec<String>))| {
            let bullet = if position == 0 { "1." } else { "-" };
            format!(
                "## {heading}\n\n{}\n",
                lines.iter().map(|line| format!("{bullet} {}\n", prose(line))).collect::<String>()
            )
        };
        self.sections().iter().enumerate().map(section).collect()
    }

    fn in_adf(&self, lead: Option<&str>, marks: &str) -> Value {
        let sections =
            self.sections().into_iter().enumerate().filter(|(_, (_, lines))| !lines.is_empty());
        let blocks = sections.flat_map(|(position, (heading, lines))| {
            [adf::heading(heading), adf::list(&lines, position == 0)]
        });
        adf::document(
            lead.map(adf::paragraph)
                .into_iter()
                .chain(blocks)
                .chain([adf::paragraph(&footer(marks))])
                .collect(),
        )
    }

    fn picture(&self) -> anyhow::Result<Option<Upload>> {
        let last = self.journal.failed_step().or(self.journal.steps.last());
        Ok(last.map(|step| picture_of(self.journal, step.index)).transpose()?.flatten())
    }

    /// The picture and the flow, under names that start with `stem`.
    fn evidence(&self, stem: &str) -> anyhow::Result<Vec<Upload>> {
        let picture =
            self.picture()?.map(|picture| Upload { name: format!("{stem}{PICTURE}"), ..picture });
        Ok(picture
            .into_iter()
            .chain([Upload { name: format!("{stem}{FLOW}"), bytes: self.flow.into() }])
            .collect())
    }
}

impl Pipeline<'_> {
    /// Jira's search takes a while to show a new issue, which the ticket's own links do at once.
    async fn known_bug(&self, jira: &Jira, label: &str) -> anyhow::Result<Option<String>> {
        if let Some(key) = jira.labelled(label).await? {
            return Ok(Some(key));
        }
        let noted = std::fs::read_to_string(self.state.path(&format!("defects/{label}.txt")))
            .unwrap_or_default();
        let links = jira.field(&self.state.key, "issuelinks").await?;
        let linked = entries(&links)
            .iter()
            .flat_map(|link| ["inwardIssue", "outwardIssue"].map(|side| text(&link[side]["key"])));
        for key in linked.chain([noted.trim()]).filter_map(super::key::whole) {
            let issue = jira.issue(&key, "labels").await?.unwrap_or_default();
            if entries(&issue["fields"]["labels"]).iter().any(|own| own == label) {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    async fn file_in_jira(&self, jira: &Jira, defect: &Defect<'_>) -> anyhow::Result<Filed> {
        let (ticket, label) = (&self.state.key, defect.label());
        let symptom = format!("{label}-{}", &digest([defect.instruction()])[..6]);
        let known = self.known_bug(jira, &label).await?;
        let (is_new, mut is_closed) = (known.is_none(), false);
        let key = match known {
            Some(key) => {
                let issue = jira
                    .issue(&key, "description,status,resolutiondate")
                    .await?
                    .unwrap_or_default();
                let fields = &issue["fields"];
                is_closed = fields["status"]["statusCategory"]["key"] == "done";
                let (lead, mark) = match is_closed {
                    true => (
                        "This is closed, but the case still fails.",
                        format!(
                            "{symptom}-{}",
                            &sha256(fields["resolutiondate"].to_string().as_bytes())[..6]
                        ),
                    ),
                    false => ("The case now fails at another step.", symptom.clone()),
                };
                if !fields["description"].to_string().contains(&mark) {
                    jira.comment(&key, &mark, defect.in_adf(Some(lead), &mark)).await?;
                }
                key
            }
            None => {
                let project = ticket.rsplit_once('-').map_or(&ticket[..], |(project, _)| project);
                let bug = NewBug {
                    project,
                    summary: &defect.title(),
                    description: defect.in_adf(None, &symptom),
                    labels: [LABEL, &label],
                };
                jira.file_bug(bug).await?
            }
        };
        self.state.write(&format!("defects/{label}.txt"), format!("{key}\n").as_bytes())?;
        // A project may have links or attachments switched off. The bug is there all the same.
        let tolerate = |error: anyhow::Error| match status_of(&error) {
            Some(_) => {
                self.warn(&format!("{error:#}"));
                Ok(())
            }
            None => Err(error),
        };
        jira.link(&key, ticket).await.or_else(tolerate)?;
        for file in defect.evidence(&format!("{symptom}-"))? {
            jira.attach(&key, &file).await.or_else(tolerate)?;
        }
        Ok(Filed { name: key, is_new, is_closed, qase_id: None })
    }

    /// What a person has added to the file stays.
    fn file_here(&self, defect: &Defect<'_>) -> anyhow::Result<Filed> {
        let inner = |name: &str| format!("defects/{}/{name}", defect.case.mark);
        let file = self.state.path(&inner("defect.md"));
        let known = std::fs::read_to_string(&file).ok();
        let symptom = &digest([defect.instruction()])[..6];
        if known.as_ref().is_none_or(|known| !known.contains(&format!("{symptom}-{FLOW}"))) {
            let mut page = known.clone().map_or_else(
                || format!("# {}\n\n", prose(&defect.title())),
                |known| known + "\n# It now fails at another step\n\n",
            );
            page += &defect.in_markdown();
            for Upload { name, bytes } in defect.evidence(&format!("{symptom}-"))? {
                self.state.write(&inner(&name), &bytes)?;
                let label = if name.ends_with(PICTURE) {
                    "![The screen of the failure]"
                } else {
                    "[The flow that fails]"
                };
                page += &format!("{label}({})\n\n", link_target(&name));
            }
            self.state.write(&inner("defect.md"), page.as_bytes())?;
        }
        Ok(Filed { name: shown(&file), is_new: known.is_none(), is_closed: false, qase_id: None })
    }

    /// Gives its id, and whether it is new.
    async fn file_in_qase(
        qase: &Qase,
        defect: &Defect<'_>,
        bug: Option<&str>,
    ) -> anyhow::Result<(u64, bool)> {
        let lookup = Lookup { kind: "defect", filters: &[], mark: &defect.label() };
        if let Some(id) = qase.find(&lookup).await? {
            return Ok((id, false));
        }
        let mut attachments = Vec::new();
        if let Some(picture) = defect.picture()? {
            attachments.push(qase.upload(&picture).await?);
        }
        let bug = bug.map(|key| format!("In Jira: {}\n\n", prose(key))).unwrap_or_default();
        let text = format!("{}{bug}{}", defect.in_markdown(), footer(lookup.mark));
        let body = json!({ "title": defect.title(), "actual_result": text, "severity": SEVERITY, "attachments": attachments });
        Ok((qase.create(&lookup, body).await?, true))
    }

    pub(super) async fn file(&self, defect: &Defect<'_>) -> anyhow::Result<Filed> {
        let jira = self.jira.as_ref().filter(|_| defect.executed.ticket.source == Subject::JIRA);
        let mut filed = match jira {
            Some(jira) => self.file_in_jira(jira, defect).await?,
            None => self.file_here(defect)?,
        };
        if let Some(qase) = self.qase_of(defect.executed.whereabouts.project_code.as_ref()) {
            let (id, is_new) =
                Self::file_in_qase(qase, defect, jira.map(|_| &filed.name[..])).await?;
            // A fresh checkout has no local file of a defect that Qase knows.
            (filed.qase_id, filed.is_new) = (Some(id), filed.is_new && (is_new || jira.is_some()));
        }
        Ok(filed)
    }
}
