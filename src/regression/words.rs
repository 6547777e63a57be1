//! A difference between two pictures, in words.

use qa_agent_core::text::abridge;

use super::pixels::Difference;
use crate::engine::journal::ShownText;

const QUOTED_LENGTH: usize = 60;
const MOST_TEXTS: usize = 3;

/// The texts that changed where pixels did, or else the colours or the size of the change.
pub fn describe(difference: &Difference, before: &[ShownText], after: &[ShownText]) -> String {
    let touched =
        |shown: &&ShownText| difference.regions.iter().any(|region| region.overlaps(&shown.area));
    let mut vanished: Vec<&ShownText> = before.iter().filter(touched).collect();
    let mut appeared: Vec<&ShownText> = after.iter().filter(touched).collect();
    // A text that is on both sides has only moved or been restyled; the one in place pairs first.
    for in_place in [true, false] {
        appeared.retain(|new| {
            let same = vanished
                .iter()
                .position(|old| old.text == new.text && (!in_place || old.area == new.area));
            same.map(|position| vanished.remove(position)).is_none()
        });
    }

    let quote = |shown: &ShownText| format!("\"{}\"", abridge(&shown.text, QUOTED_LENGTH));
    let mut sentences: Vec<String> = Vec::new();
    for old in vanished {
        sentences.push(match appeared.iter().position(|new| new.area.overlaps(&old.area)) {
            Some(position) => {
                format!("text {} became {}", quote(old), quote(appeared.remove(position)))
            }
            None => format!("text {} vanished", quote(old)),
        });
    }
    sentences.extend(appeared.into_iter().map(|new| format!("text {} appeared", quote(new))));
    if sentences.len() > MOST_TEXTS {
        let more = sentences.split_off(MOST_TEXTS).len();
        sentences.push(format!("and {more} more"));
    }
    if sentences.is_empty() { without_texts(difference) } else { sentences.join("; ") }
}

/// Each text that another stands in place of, for texts that no picture shows.
pub fn replacements(before: &[String], after: &[String]) -> Vec<String> {
    let vanished = before.iter().filter(|text| !after.contains(text));
    let appeared = after.iter().filter(|text| !before.contains(text));
    vanished.zip(appeared).map(|(old, new)| format!("text \"{old}\" became \"{new}\"")).collect()
}

pub fn without_texts(difference: &Difference) -> String {
    let place = match &difference.regions[..] {
        [region] => format!("in {region}"),
        regions => format!("in {} regions", regions.len()),
    };
    match difference.recoloured {
        Some((old, new)) => {
            format!("colour #{} became #{} {place}", hex::encode(old), hex::encode(new))
        }
        None => format!("{} pixels changed {place}", difference.pixels),
    }
}
