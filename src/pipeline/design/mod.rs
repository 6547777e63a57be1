//! The second stage: cases for the criteria. One that exists is kept for as long as its criteria read the same.

pub mod in_qase;
mod writing;

use std::collections::BTreeSet;

use in_qase::Suite;

use super::Pipeline;
use super::branch::Branch;
use super::documents::{Agent, Author, Case, Criterion, Designed, Planned, Status, digest};
use super::state::Casebook;

/// How alike two titles are, at least, when one case is another's new version.
const SAME_TITLE: f64 = 0.8;

/// Those of `known` that the ticket still asks for, and that test something which none of `others` does.
fn still_wanted(
    known: &[Case],
    others: &[Case],
    planned: &Planned,
    has_a_model: bool,
) -> Vec<Case> {
    let id_of = |basis: &String| {
        let criterion = planned
            .acceptance_criteria
            .iter()
            .find(|criterion| planned.basis_of(criterion) == *basis);
        criterion.map(|criterion| criterion.id.clone())
    };
    let is_an_outline = |case: &Case| case.written_by == Author::Rules && !case.automatable;
    let known = known
        .iter()
        .filter(|case| !(case.basis.is_empty() || (has_a_model && is_an_outline(case))));
    let known = known.filter(|case| !others.iter().any(|other| other.mark == case.mark));
    known
        .filter_map(|case| {
            Some(Case {
                criteria: case.basis.iter().map(id_of).collect::<Option<_>>()?,
                ..case.clone()
            })
        })
        .collect()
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
            let former = known
                .iter()
                .find(|former| !taken.contains(&former.mark) && likeness(case, former) >= least);
            case.mark = former.map(|former| former.mark.clone()).unwrap_or_default();
            taken.insert(case.mark.clone());
        }
    }
    taken.extend(known.iter().map(|case| case.mark.clone()));
    for case in fresh.iter_mut().filter(|case| case.mark.is_empty()) {
        let mut marks =
            (1u32..).map(|number| digest([key, &case.basis.join(" "), &number.to_string()]));
        case.mark = marks.find(|mark| taken.insert(mark.clone())).unwrap_or_default();
    }
}

impl Pipeline<'_> {
    pub async fn design(&self, planned: &Planned) -> anyhow::Result<Designed> {
        let has_a_model = self.model()?.is_some();
        let mut suite = match &self.qase {
            Some(qase) => Some(Suite::find(qase, planned).await?),
            None => None,
        };
        let in_qase = match &suite {
            Some(suite) => suite.cases().await?,
            None => Vec::new(),
        };
        let mut local = self.state.casebook()?.test_cases;
        if local.is_empty() && in_qase.is_empty() {
            // A fresh checkout, in which a model would word the same cases otherwise.
            local = Branch::open(self, self.folder()).await?.manifest()?.test_cases;
        }
        let mut cases = still_wanted(&in_qase, &[], planned, has_a_model);
        let stored = cases.len();
        cases.extend(still_wanted(&local, &cases, planned, has_a_model));
        let is_uncovered = |criterion: &&Criterion| {
            !cases.iter().any(|case| case.criteria.contains(&criterion.id))
        };
        let uncovered: Vec<&Criterion> =
            planned.acceptance_criteria.iter().filter(is_uncovered).collect();
        let mut fresh = self.write_cases(planned, &uncovered).await?;
        mark(&mut fresh, &cases, &[&in_qase[..], &local].concat(), &planned.ticket.jira_key);
        cases.extend(fresh);

        let mut last_id = local.iter().map(|case| case.id).max().unwrap_or(0);
        let id_among = |known: &[Case], case: &Case| {
            known.iter().find(|other| other.mark == case.mark).map(|other| other.id)
        };
        for case in cases.iter_mut().filter(|case| case.id == 0) {
            case.id = id_among(&local, case).unwrap_or_else(|| {
                last_id = last_id.saturating_add(1);
                last_id
            });
        }
        let mut plan_id = None;
        if let Some(suite) = suite.as_mut().filter(|_| !cases.is_empty()) {
            // First, so that a stop among the requests loses nothing that a model wrote.
            if cases.iter().any(|case| id_among(&local, case).is_none()) {
                self.state.keep_cases(&Casebook { test_cases: cases.clone() })?;
            }
            for case in &mut cases[stored..] {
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
        cases.sort_by_key(|case| (place_of(case), case.id));
        self.state.keep_cases(&Casebook { test_cases: cases.clone() })?;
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
