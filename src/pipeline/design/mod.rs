//! The second stage: cases for the criteria. One that exists is kept for as long as its criteria read the same.

pub mod in_qase;
mod writing;

use std::collections::{BTreeSet, HashMap};

use in_qase::Suite;

use super::Pipeline;
use super::branch::Branch;
use super::documents::{Agent, Author, Case, Criterion, Designed, Planned, Status, digest};
use super::state::Casebook;
use super::wording::{acts, clauses_of};
use crate::explore::pilot::quotes_in;

/// How alike two titles are, at least, when one case is another's new version.
const SAME_TITLE: f64 = 0.8;

/// Those of `known` that the ticket still asks for.
fn still_wanted(known: &[Case], planned: &Planned, has_a_model: bool) -> Vec<Case> {
    let criteria: HashMap<String, &Criterion> = planned
        .acceptance_criteria
        .iter()
        .map(|criterion| (planned.basis_of(criterion), criterion))
        .collect();
    let is_an_outline = |case: &Case| case.written_by == Author::Rules && !case.automatable;
    let traced = |case: &Case| {
        Some(Case { criteria: vec![criteria.get(&case.basis)?.id.clone()], ..case.clone() })
    };
    known.iter().filter(|case| !(has_a_model && is_an_outline(case))).filter_map(traced).collect()
}

/// What a criterion quotes in its own sentence. One that is only steps names controls, and asks nothing of their names.
fn required_by(criterion: &Criterion) -> Vec<String> {
    let is_a_sentence = clauses_of(&criterion.text).len() == 1 && !acts(&criterion.text);
    quotes_in(&criterion.text).filter(|_| is_a_sentence).map(str::to_owned).collect()
}

/// Gives each of `fresh` the mark of the outdated case that it replaces, or else one of its own.
fn mark(fresh: &mut [Case], kept: &[Case], known: &[Case], key: &str) {
    let mut taken: BTreeSet<String> = kept.iter().map(|case| case.mark.clone()).collect();
    let likeness = |case: &Case, former: &Case| match case.basis == former.basis {
        true => 2.0,
        false => strsim::normalized_levenshtein(&case.title, &former.title),
    };
    // The surest pairs come first, so that a mere look-alike does not take another's place.
    for least in [2.0, 1.0, SAME_TITLE] {
        for case in fresh.iter_mut().filter(|case| case.mark.is_empty()) {
            let former = known.iter().find(|former| {
                former.written_by != Author::Person
                    && !taken.contains(&former.mark)
                    && likeness(case, former) >= least
            });
            case.mark = former.map(|former| former.mark.clone()).unwrap_or_default();
            taken.insert(case.mark.clone());
        }
    }
    taken.extend(known.iter().map(|case| case.mark.clone()));
    for case in fresh.iter_mut().filter(|case| case.mark.is_empty()) {
        let mut marks = (1u32..).map(|number| digest([key, &case.basis, &number.to_string()]));
        case.mark = marks.find(|mark| taken.insert(mark.clone())).unwrap_or_default();
    }
}

fn id_among(known: &[Case], case: &Case) -> Option<u64> {
    known.iter().find(|other| other.mark == case.mark).map(|other| other.id)
}

impl Pipeline<'_> {
    /// The ticket's cases: first those of `in_qase` that stay as they are, and how many these are.
    async fn cases_for(
        &self,
        planned: &Planned,
        in_qase: &[Case],
        local: &[Case],
    ) -> anyhow::Result<(Vec<Case>, usize)> {
        let has_a_model = self.model()?.is_some();
        let (mut cases, mut others) = (
            still_wanted(in_qase, planned, has_a_model),
            still_wanted(local, planned, has_a_model),
        );
        others.retain(|case| id_among(&cases, case).is_none());
        // A command that was stopped on another machine has left only some of a criterion's cases.
        let all = [&cases[..], &others].concat();
        let is_partial = |case: &Case| {
            let peers = all.iter().filter(|other| other.basis == case.basis);
            peers.clone().all(|peer| peer.one_of > peers.clone().count())
        };
        cases.retain(|case| id_among(local, case).is_some() || !is_partial(case));
        cases.extend(in_qase.iter().filter(|case| case.written_by == Author::Person).cloned());
        let settled = cases.len();
        cases.extend(others);
        let is_uncovered = |criterion: &&Criterion| {
            !cases.iter().any(|case| case.criteria.contains(&criterion.id))
        };
        let uncovered: Vec<&Criterion> =
            planned.acceptance_criteria.iter().filter(is_uncovered).collect();
        let (mut fresh, known) =
            (self.write_cases(planned, &uncovered).await?, [in_qase, local].concat());
        mark(&mut fresh, &cases, &known, &planned.ticket.jira_key);
        let mut last_id = local.iter().map(|case| case.id).max().unwrap_or(0);
        for case in &fresh {
            if let Some(former) =
                known.iter().find(|former| former.mark == case.mark && former.basis != case.basis)
            {
                self.warn(&format!("case {} is written anew, since its criterion or the preconditions have changed", former.id));
            }
            let id = id_among(local, case).unwrap_or_else(|| {
                last_id = last_id.saturating_add(1);
                last_id
            });
            cases.push(Case {
                id,
                one_of: fresh.iter().filter(|other| other.basis == case.basis).count(),
                ..case.clone()
            });
        }
        for case in &mut cases {
            let own = planned
                .acceptance_criteria
                .iter()
                .filter(|criterion| case.criteria.contains(&criterion.id));
            case.required_texts = own.flat_map(required_by).collect();
        }
        Ok((cases, settled))
    }

    pub async fn design(&self, planned: &Planned) -> anyhow::Result<Designed> {
        let mut suite = match &self.qase {
            Some(qase) => Some(Suite::read(qase, planned).await?),
            None => None,
        };
        let in_qase = suite.as_ref().map(|suite| suite.cases.clone()).unwrap_or_default();
        let Casebook { test_cases: mut local, mut former_cases } = self.state.casebook()?;
        if local.is_empty() && in_qase.is_empty() {
            // A fresh checkout, in which a model would word the same cases otherwise.
            local = Branch::open(self, self.folder()).await?.manifest()?.test_cases;
        }
        let (mut cases, settled) = self.cases_for(planned, &in_qase, &local).await?;
        let is_gone = |former: &&Case| {
            !cases.iter().any(|case| (&case.mark, &case.basis) == (&former.mark, &former.basis))
        };
        let latest =
            in_qase.iter().chain(local.iter().filter(|case| id_among(&in_qase, case).is_none()));
        let gone: Vec<Case> =
            latest.filter(is_gone).filter(|case| !former_cases.contains(case)).cloned().collect();
        former_cases.extend(gone);
        let keep = |cases: &[Case]| {
            self.state.keep_cases(&Casebook {
                test_cases: cases.into(),
                former_cases: former_cases.clone(),
            })
        };
        let mut plan_id = None;
        if let Some(suite) = suite.as_mut().filter(|_| !cases.is_empty()) {
            // First, so that a stop among the requests loses nothing that a model wrote.
            if cases.len() > settled {
                keep(&cases)?;
            }
            for case in &mut cases[settled..] {
                case.id = suite.put(case, id_among(&in_qase, case)).await?;
            }
            plan_id = Some(suite.plan(cases.iter().map(|case| case.id).collect()).await?);
        }
        let place_of = |case: &Case| {
            planned
                .acceptance_criteria
                .iter()
                .position(|criterion| case.criteria.contains(&criterion.id))
        };
        cases.sort_by_cached_key(|case| (place_of(case).unwrap_or(usize::MAX), case.id));
        keep(&cases)?;
        let automatable: Vec<u64> =
            cases.iter().filter(|case| case.automatable).map(|case| case.id).collect();
        self.state.keep(Designed {
            agent: Agent::QaseDesigner,
            status: if automatable.is_empty() { Status::Stopped } else { Status::Complete },
            ticket: planned.ticket.clone(),
            project_code: self.qase.as_ref().map(|qase| qase.project.clone()),
            suite_id: suite.and_then(|suite| suite.id),
            plan_id,
            test_cases: cases,
            automatable_case_ids: automatable,
        })
    }
}
