//! A screen's text as one string, in which every element is a range.

use std::ops::Range;

use crate::text::{normalise, phrase_offsets};
use crate::{Element, Join, Screen};

/// The normalised text of a screen, with a line break wherever a reader sees separate texts.
pub(super) struct Reading {
    text: String,
    ranges: Vec<Option<Range<usize>>>,
    /// Where each element with text of its own starts, in order.
    starts: Vec<(usize, usize)>,
}

impl Reading {
    pub fn new(screen: &Screen, text_of: fn(&Element) -> &str) -> Self {
        let mut reading = Self {
            text: String::new(),
            ranges: vec![None; screen.elements.len()],
            starts: Vec::new(),
        };
        for (index, element) in screen.elements.iter().enumerate() {
            let own = normalise(text_of(element));
            if own.is_empty() {
                continue;
            }
            match element.joins {
                Join::Apart => reading.text.push('\n'),
                Join::Spaced => reading.text.push(' '),
                Join::Touching => {}
            }
            let start = reading.text.len();
            reading.text.push_str(&own);
            reading.starts.push((start, index));
            for holder in screen.lineage(index) {
                reading.ranges[holder].get_or_insert(start..start).end = reading.text.len();
            }
        }
        reading
    }

    /// Everything that an element and its descendants say.
    pub fn content(&self, index: usize) -> &str {
        self.ranges[index].clone().map_or("", |range| &self.text[range])
    }

    /// The whole text of which an element's content is a part.
    pub fn line_around(&self, index: usize) -> &str {
        self.line_range(index).map_or("", |range| &self.text[range])
    }

    /// The elements whose own texts make up [`Reading::line_around`].
    pub fn pieces_around(&self, index: usize) -> impl Iterator<Item = usize> {
        let line = self.line_range(index).unwrap_or_default();
        let first = self.starts.partition_point(|&(start, _)| start < line.start);
        self.starts[first..]
            .iter()
            .take_while(move |&&(start, _)| start < line.end)
            .map(|&(_, piece)| piece)
    }

    fn line_range(&self, index: usize) -> Option<Range<usize>> {
        let range = self.ranges[index].as_ref()?;
        let start = self.text[..range.start].rfind('\n').map_or(0, |at| at + 1);
        let end = self.text[range.end..].find('\n').map_or(self.text.len(), |at| range.end + at);
        Some(start..end)
    }

    /// Whether the element's content is not a piece of a longer text.
    pub fn stands_alone(&self, index: usize) -> bool {
        self.line_around(index).len() == self.content(index).len()
    }

    /// The innermost element around each place where `phrase` stands.
    pub fn holders_of(&self, screen: &Screen, phrase: &str) -> Vec<usize> {
        phrase_offsets(&self.text, phrase)
            .filter_map(|start| self.holder(screen, start..start + phrase.len()))
            .collect()
    }

    /// The innermost element around each place where `pattern` is found within one text.
    pub fn holders_of_pattern(&self, screen: &Screen, pattern: &regex::Regex) -> Vec<usize> {
        let mut holders = Vec::new();
        let mut line_start = 0;
        for line in self.text.split('\n') {
            let found = pattern.find_iter(line).filter(|found| !found.is_empty());
            holders.extend(found.filter_map(|found| {
                self.holder(screen, line_start + found.start()..line_start + found.end())
            }));
            line_start += line.len() + 1;
        }
        holders
    }

    fn holder(&self, screen: &Screen, wanted: Range<usize>) -> Option<usize> {
        let after = self.starts.partition_point(|&(start, _)| start <= wanted.start);
        let (_, first) = self.starts[after.checked_sub(1)?];
        screen
            .lineage(first)
            .find(|&index| self.ranges[index].as_ref().is_some_and(|range| range.end >= wanted.end))
    }
}
