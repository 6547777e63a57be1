//! Lines up two journeys, so that one insertion does not mark all that follows.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::baseline::JourneyStep;

/// For each of `now`, the position of the same step in `then`.
///
/// Interruptions are paired wherever they stand, since when one appears is a matter of timing.
pub fn align(then: &[JourneyStep], now: &[JourneyStep]) -> Vec<Option<usize>> {
    let positions = |steps: &[JourneyStep], interrupting: bool| -> Vec<usize> {
        (0..steps.len()).filter(|&at| steps[at].interruption.is_some() == interrupting).collect()
    };
    let mut partners = vec![None; now.len()];

    let (old, new) = (positions(then, false), positions(now, false));
    let old_keys: Vec<_> = old.iter().map(|&at| (then[at].phase, &then[at].step)).collect();
    let new_keys: Vec<_> = new.iter().map(|&at| (now[at].phase, &now[at].step)).collect();
    for operation in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys)
        .iter()
        .filter(|operation| operation.tag() == DiffTag::Equal)
    {
        for (from, to) in operation.old_range().zip(operation.new_range()) {
            partners[new[to]] = Some(old[from]);
        }
    }

    let mut unpaired = positions(then, true);
    for at in positions(now, true) {
        let same = unpaired.iter().position(|&old| {
            then[old].step == now[at].step && then[old].interruption == now[at].interruption
        });
        partners[at] = same.map(|found| unpaired.remove(found));
    }
    partners
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is a step, and a capital a step of an interruption.
    fn journey(letters: &str) -> Vec<JourneyStep> {
        let step = |letter: char| JourneyStep {
            step: letter.into(),
            interruption: letter.is_uppercase().then(String::new),
            ..JourneyStep::default()
        };
        letters.chars().map(step).collect()
    }

    #[test]
    fn an_insertion_marks_only_itself() {
        assert_eq!(align(&journey("abc"), &journey("axbc")), [Some(0), None, Some(1), Some(2)]);
    }

    #[test]
    fn an_interruption_may_come_at_another_moment_but_not_more_often() {
        assert_eq!(align(&journey("aXb"), &journey("abXX")), [Some(0), Some(2), Some(1), None]);
    }

    #[test]
    fn partners_are_equal_in_order_and_as_many_as_were_kept() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let then: String = (0..random.usize(..12)).map(|_| random.char('a'..='d')).collect();
            let kept: String = then.chars().filter(|_| random.bool()).collect();
            let now: String = kept
                .chars()
                .flat_map(|letter| random.bool().then_some('z').into_iter().chain([letter]))
                .collect();
            let partners = align(&journey(&then), &journey(&now));
            let pairs: Vec<(usize, usize)> =
                partners.iter().enumerate().filter_map(|(new, old)| Some(((*old)?, new))).collect();
            assert_eq!(pairs.len(), kept.len(), "{then} against {now}");
            assert!(pairs.is_sorted_by(|a, b| a.0 < b.0));
            assert!(pairs.iter().all(|&(old, new)| then.as_bytes()[old] == now.as_bytes()[new]));
        }
    }
}
