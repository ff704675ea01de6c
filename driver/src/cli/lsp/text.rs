//! Offsets in bytes, and the protocol's positions, which count lines and UTF-16 units.

use std::ops::Range;

use serde_json::{Value, json};

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Lines<'a> {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        Lines { text, starts: [0].into_iter().chain(ends.map(|at| at + 1)).collect() }
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: &Value) -> Option<usize> {
        let (line, mut units) = (position["line"].as_u64()?, position["character"].as_u64()?);
        let Some(&start) = self.starts.get(line as usize) else { return Some(self.text.len()) };
        let stops = |character: char| {
            let stops = units < character.len_utf16() as u64 || matches!(character, '\n' | '\r');
            units = units.saturating_sub(character.len_utf16() as u64);
            stops
        };
        Some(self.text[start..].find(stops).map_or(self.text.len(), |length| start + length))
    }

    pub fn span(&self, range: &Value) -> Option<Range<usize>> {
        let (start, end) = (self.offset(&range["start"])?, self.offset(&range["end"])?);
        Some(start.min(end)..start.max(end))
    }

    pub fn line_and_character(&self, offset: usize) -> (usize, usize) {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        (line, units(&self.text[self.starts[line]..self.text.floor_char_boundary(offset)]))
    }

    pub fn range(&self, span: &Range<usize>) -> Value {
        let [start, end] = [span.start, span.end].map(|offset| {
            let (line, character) = self.line_and_character(offset);
            json!({"line": line, "character": character})
        });
        json!({"start": start, "end": end})
    }
}

pub fn units(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}
