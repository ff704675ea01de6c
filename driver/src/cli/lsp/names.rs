//! What a name stands for: definitions, references, renaming, symbols and completion.

use std::ops::Range;

use serde_json::{Value, json};
use weir::Compiler;
use weir_dialects::parse::{self, NameSource, OpSource};
use weir_dialects::print::SymbolName;
use weir_dialects::{Function, OpKind, Symbol};

use super::text::Lines;
use super::tokens::{Kind, Token, is_name_character, tokens};
use super::transport::{REQUEST_FAILED, Refusal};

/// A place in a document, with all that could be read of the item around it.
pub struct Cursor<'a> {
    pub compiler: &'a Compiler,
    offset: usize,
    /// The item's name and span; outside any, no name and the span of the line.
    pub item: (Option<&'a Symbol>, Range<usize>),
    pub function: Function,
    /// These count from the start of the item.
    pub ops: Vec<OpSource>,
    names: Vec<NameSource>,
}

impl<'a> Cursor<'a> {
    pub fn new(compiler: &'a Compiler, offset: usize) -> Cursor<'a> {
        let (text, outline) = (compiler.text(), compiler.outline());
        let line = text[..offset].rfind('\n').map_or(0, |at| at + 1)
            ..text[offset..].find('\n').map_or(text.len(), |at| offset + at);
        let before = outline.items[..outline.items.partition_point(|item| item.span.start <= offset)].last();
        // An item whose end has not been typed yet reaches to the cursor.
        let item = before.filter(|item| text.get(item.span.end..offset).is_none_or(|gap| gap.trim().is_empty()));
        let item = item.map_or((None, line), |item| (Some(&item.name), item.span.clone()));
        let (function, ops, names) = parse::parse_with_names(&text[item.1.clone()], &(text, outline));
        Cursor { compiler, offset, item, function, ops, names }
    }

    pub fn text(&self) -> &'a str {
        self.compiler.text()
    }

    /// The token that the cursor is in, or just after.
    pub fn token(&self) -> Option<Token<'a>> {
        let near = tokens(self.text(), self.item.1.clone()).take_while(|token| token.span.start <= self.offset);
        near.filter(|token| self.offset <= token.span.end && token.kind != Kind::Punctuation).last()
    }

    fn name_of(&self, source: &NameSource) -> &'a str {
        &self.text()[self.item.1.clone()][source.span.clone()]
    }

    /// The definition that a mention of a value stands for: itself, the one in scope, or else a later block's.
    pub fn definition_of(&self, token: &Token) -> Option<&NameSource> {
        let at = token.span.start - self.item.1.start;
        let mut candidates = self.names.iter().filter(|source| self.name_of(source) == token.text);
        let own = candidates.clone().find(|source| source.span.start == at);
        own.or_else(|| candidates.clone().find(|source| source.visible.contains(&at)))
            .or_else(|| candidates.find(|source| source.span.start > at))
    }

    /// The span of each mention of what `token` names, and whether that mention defines it.
    pub fn mentions(&self, token: &Token) -> Vec<(Range<usize>, bool)> {
        let (text, items) = (self.text(), &self.compiler.outline().items);
        let same = |span: Range<usize>| {
            tokens(text, span).filter(|other| other.kind == token.kind && bare(other.text) == bare(token.text))
        };
        let is_followed_by =
            |other: &Token, marks: &str| text[other.span.end..].trim_start().starts_with(|it| marks.contains(it));
        match token.kind {
            Kind::Value => {
                let defined =
                    |token: &Token| self.definition_of(token).map(|source| source.span.start + self.item.1.start);
                let wanted = defined(token);
                same(self.item.1.clone())
                    .filter(|other| defined(other) == wanted)
                    .map(|it| (it.span.clone(), Some(it.span.start) == wanted))
                    .collect()
            }
            Kind::Label => {
                let mentions =
                    same(self.item.1.clone()).filter(|other| self.region_start(other) == self.region_start(token));
                let defines = |other: &Token| {
                    let rest = &text[other.span.end..];
                    (if rest.starts_with('(') { rest.split_once(')').map_or("", |it| it.1) } else { rest })
                        .trim_start()
                        .starts_with(':')
                };
                mentions.map(|other| (other.span.clone(), defines(&other))).collect()
            }
            Kind::Symbol => {
                let item = items.iter().find(|item| *item.name == *bare(token.text));
                let own = item.and_then(|item| same(item.span.clone()).next()).map(|it| it.span);
                same(0..text.len()).map(|other| (other.span.clone(), Some(&other.span) == own.as_ref())).collect()
            }
            Kind::Alias => {
                let mentions = same(0..text.len()).filter(|other| other.text == token.text);
                mentions.map(|other| (other.span.clone(), is_followed_by(&other, "="))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Where the innermost brace that is open at `token` is.
    fn region_start(&self, token: &Token) -> Option<usize> {
        let mut open = Vec::new();
        for other in tokens(self.text(), self.item.1.start..token.span.start) {
            match other.text {
                "{" => open.push(other.span.start),
                "}" => drop(open.pop()),
                _ => {}
            }
        }
        open.pop()
    }

    /// The edits that give what `token` names a new name, with or without its sigil.
    pub fn rename(&self, token: &Token, new: &str) -> Result<Vec<(Range<usize>, String)>, Refusal> {
        let (sigil, mentions) = (&token.text[..1], self.mentions(token));
        let name = new.strip_prefix(sigil).unwrap_or(new);
        let spelling = if token.kind == Kind::Symbol { SymbolName(name).to_string() } else { format!("{sigil}{name}") };
        let scope =
            if matches!(token.kind, Kind::Value | Kind::Label) { self.item.1.clone() } else { 0..self.text().len() };
        let is_valid = !name.is_empty() && (token.kind == Kind::Symbol || name.chars().all(is_name_character));
        let cause = match () {
            _ if mentions.is_empty() => "this is not a name".into(),
            _ if !is_valid => format!("`{spelling}` is not a valid name"),
            _ if spelling != token.text && tokens(self.text(), scope).any(|other| other.text == spelling) => {
                format!("`{spelling}` is in use already")
            }
            _ => return Ok(mentions.into_iter().map(|(span, _)| (span, spelling.clone())).collect()),
        };
        Err(Refusal(REQUEST_FAILED, cause))
    }

    pub fn completions(&self, lines: &Lines) -> Value {
        let before = self.text()[..self.offset].trim_end_matches(is_name_character);
        let sigil = before.chars().next_back().filter(|it| "%@^".contains(*it));
        let range = lines.range(&(before.len() - sigil.iter().len()..self.offset));
        let entry = |label: &str, kind: u8, detail: &str| json!({"label": label, "kind": kind, "detail": detail, "textEdit": {"range": range, "newText": label}});
        let at = before.len().saturating_sub(self.item.1.start + sigil.iter().len()).min(self.item.1.len());
        let visible = self.names.iter().filter(|source| source.visible.start <= at && at <= source.visible.end);
        // The op that is being typed cannot use its own results.
        let line_start = before.rfind('\n').unwrap_or(0).saturating_sub(self.item.1.start);
        let visible = visible.filter(|source| !source.values.is_empty() || source.span.start < line_start);
        let values = visible.map(|source| entry(self.name_of(source), 6, &self.types_of(source)));
        let entries: Vec<Value> = match sigil {
            Some('%') => values.collect(),
            Some('@') => self
                .compiler
                .outline()
                .items
                .iter()
                .map(|item| entry(&SymbolName(&item.name).to_string(), 3, ""))
                .collect(),
            Some(_) => {
                let labels = tokens(self.text(), self.item.1.clone())
                    .filter(|it| it.kind == Kind::Label && it.span.end != self.offset);
                labels
                    .map(|label| label.text)
                    .collect::<std::collections::BTreeSet<_>>()
                    .into_iter()
                    .map(|it| entry(it, 18, ""))
                    .collect()
            }
            None => OpKind::all().map(|kind| entry(kind.name(), 14, kind.info().summary)).chain(values).collect(),
        };
        json!({"isIncomplete": false, "items": entries})
    }

    pub fn types_of(&self, source: &NameSource) -> String {
        source.values.iter().map(|value| self.function.ty(value).to_string()).collect::<Vec<_>>().join(", ")
    }
}

/// A name without its sigil and its quotes.
pub fn bare(name: &str) -> &str {
    name.get(1..).unwrap_or("").trim_matches('"')
}

/// The text of an item before its body, on one line.
pub fn header(item: &str) -> String {
    let end = item.find("{\n").or(item.find("{\r")).or(item.find('\n')).unwrap_or(item.len());
    format!("{:.400}", item[..item.floor_char_boundary(end.min(2000))].split_whitespace().collect::<Vec<_>>().join(" "))
}

pub fn document_symbols(compiler: &Compiler, lines: &Lines) -> Value {
    let symbol = |item: &parse::Item| {
        let text = &compiler.text()[item.span.clone()];
        let name = tokens(compiler.text(), item.span.clone()).take(8).find(|token| token.kind == Kind::Symbol);
        let (kind, selection) = (
            if text.contains(".global") && !text.contains('{') { 13 } else { 12 },
            name.map_or(item.span.start..item.span.start, |it| it.span),
        );
        json!({"name": &*item.name, "detail": header(text), "kind": kind, "range": lines.range(&item.span), "selectionRange": lines.range(&selection)})
    };
    compiler.outline().items.iter().filter(|item| !item.name.is_empty()).map(symbol).collect()
}
