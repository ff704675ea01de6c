//! The words of MLIR text, whatever errors it has, and their colours.

use std::ops::Range;

use serde_json::{Value, json};
use weir_dialects::{Element, FunctionKind, OpKind};

use super::text::{Lines, units};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Value,
    Symbol,
    Label,
    Alias,
    Op,
    Type,
    Number,
    String,
    Comment,
    Word,
    Punctuation,
}

/// The protocol's name for each kind that has a colour, in the order of [`Kind`].
pub const LEGEND: [&str; 9] =
    ["variable", "function", "namespace", "macro", "keyword", "type", "number", "string", "comment"];

#[derive(Clone)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Range<usize>,
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.$-".contains(character)
}

/// A string that is not closed ends with its line.
fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let closes = |character| {
        let closes = character == '\n' || character == '\r' || character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        closes
    };
    text.find(closes).map_or(text.len(), |end| end + usize::from(text[end..].starts_with('"')))
}

fn word_kind(word: &str) -> Kind {
    let shapeless = word.trim_start_matches(|it: char| it.is_ascii_digit() || it == 'x');
    let is_item = word == "module" || FunctionKind::ALL.iter().any(|kind| kind.name() == word);
    match word {
        _ if is_item || OpKind::from_name(word).is_some() => Kind::Op,
        "tensor" | "memref" | "vector" | "complex" | "tuple" => Kind::Type,
        _ if Element::from_name(shapeless).is_some() => Kind::Type,
        _ if word.starts_with(|it: char| it.is_ascii_digit()) || word == "true" || word == "false" => Kind::Number,
        _ => Kind::Word,
    }
}

/// The tokens within `span`, which starts outside any.
pub fn tokens(text: &str, span: Range<usize>) -> impl Iterator<Item = Token<'_>> {
    let mut rest = &text[span.clone()];
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let (first, start) = (rest.chars().next()?, span.end - rest.len());
        let name = || rest[1..].find(|it| !is_name_character(it)).map_or(rest.len(), |end| end + 1);
        let (kind, length) = match first {
            '/' if rest.starts_with("//") => (Kind::Comment, rest.find(['\n', '\r']).unwrap_or(rest.len())),
            '"' => (Kind::String, string_length(rest)),
            '@' if rest.starts_with("@\"") => (Kind::Symbol, 1 + string_length(&rest[1..])),
            '@' => (Kind::Symbol, name()),
            '%' => (Kind::Value, name()),
            '^' => (Kind::Label, name()),
            '#' | '!' if rest[1..].starts_with(|it: char| it.is_ascii_alphabetic() || it == '_') => {
                (Kind::Alias, name())
            }
            _ if first.is_ascii_alphanumeric() || first == '_' => {
                let length = name() - usize::from(rest[..name()].ends_with('-'));
                (word_kind(&rest[..length]), length)
            }
            _ => (Kind::Punctuation, first.len_utf8()),
        };
        let text;
        (text, rest) = rest.split_at(length);
        Some(Token { kind, text, span: start..start + length })
    })
}

/// The coloured tokens that begin within `span`, each placed relative to the one before.
pub fn semantic_tokens(text: &str, span: Range<usize>) -> Value {
    let (lines, line_start) = (Lines::new(text), text[..span.start].rfind('\n').map_or(0, |at| at + 1));
    let (mut data, mut previous) = (Vec::new(), (0, 0, 0));
    let coloured = tokens(text, line_start..text.len()).filter(|token| (token.kind as usize) < LEGEND.len());
    for token in coloured.take_while(|token| token.span.start < span.end) {
        let (offset, line, character) = previous;
        let gap = &text[offset..token.span.start];
        let place = if gap.contains(['\n', '\r']) {
            lines.line_and_character(token.span.start)
        } else {
            (line, character + units(gap))
        };
        data.extend([
            place.0 - line,
            if place.0 == line { place.1 - character } else { place.1 },
            units(token.text),
            token.kind as usize,
            0,
        ]);
        previous = (token.span.start, place.0, place.1);
    }
    json!({"data": data})
}
