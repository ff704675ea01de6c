//! Splits a file into items without parsing them.

use std::ops::Range;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::cursor::{is_word_byte, line_end, string_end};
use super::items::item_kind;
use super::{Parse, Parser, SyntaxError};
use crate::{FunctionKind, Symbol};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Empty if the text gives none. Initializers are numbered in order, under names that no symbol can spell bare.
    pub name: Symbol,
    pub span: Range<usize>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub items: Vec<Item>,
    /// Aliases and resources: see [`super::Definitions`].
    pub definitions: FxHashMap<Box<str>, Range<usize>>,
    /// Faults outside any item.
    pub errors: Vec<SyntaxError>,
}

pub fn outline(text: &str) -> Outline {
    let scratch = Bump::new();
    let mut parser = Parser::new(text, &(), &scratch);
    parser.names.op_start = text.len();
    parser.eat("\u{feff}");
    let (mut outline, mut open_modules, mut initializers) = (Outline::default(), Vec::new(), 0);
    while parser.here() < text.len() && parser.errors.len() < MOST_ERRORS {
        let start = parser.at;
        if let Some(kind) = item_keyword(text, start) {
            let end = item_end(text, start, !open_modules.is_empty());
            let name = if kind == FunctionKind::Initializer {
                initializers += 1;
                format!("initializer {initializers}").into()
            } else {
                item_name(&text[start..end], &mut parser)
            };
            outline.items.push(Item { name, span: start..end });
            parser.at = end;
        } else if parser.between_items(&mut outline, &mut open_modules).is_err() {
            parser.at = item_end(text, start, false);
            open_modules.clear();
        }
    }
    if let (Some(&(start, _)), true) = (open_modules.last(), parser.errors.is_empty()) {
        let _: Parse = parser.error(start..start + 1, "a `}` is missing: this module never closes");
    }
    Outline { errors: parser.errors, ..outline }
}

/// Text that is no MLIR at all would give an error a line.
const MOST_ERRORS: usize = 20;

impl Parser<'_> {
    /// `open_modules` holds where each begins, and whether it has the generic form.
    fn between_items(&mut self, outline: &mut Outline, open_modules: &mut Vec<(usize, bool)>) -> Parse {
        let start = self.at;
        if self.eat("module") || self.eat("builtin.module") {
            if self.peek() == b'@' {
                self.symbol()?;
            }
            if self.eat("attributes") {
                self.skip_brackets()?;
            }
            self.expect("{").map(|()| open_modules.push((start, false)))
        } else if self.eat("\"builtin.module\"") {
            self.expect_all("( )")?;
            if self.sees("<") {
                self.skip_brackets()?;
            }
            self.expect_all("( {").map(|()| open_modules.push((start, true)))
        } else if self.eat("{-#") {
            self.resources(outline)
        } else if matches!(self.peek(), b'#' | b'!') {
            let sigil = self.peek();
            let name = self.sigil_name(sigil, "an alias")?;
            self.expect("=")?;
            let value = self.here();
            self.at = statement_end(self.text, value);
            outline.definitions.insert(name.into(), value..self.at);
            Ok(())
        } else if self.eat("sdy.mesh") || self.eat("\"sdy.mesh\"") {
            self.at = statement_end(self.text, self.at);
            Ok(())
        } else if self.sees("}") && (!open_modules.is_empty() || !self.errors.is_empty()) {
            // After an error it is not known what a brace closes.
            self.at += 1;
            if open_modules.pop().is_some_and(|(_, generic)| generic) {
                self.expect(")")?;
                if self.sees("{") {
                    self.skip_brackets()?;
                }
                self.expect_all(": ( ) -> ( )")?;
            }
            self.location().map(drop)
        } else {
            self.expected("a function, a global or a module")
        }
    }

    /// `dialect_resources: { builtin: { name: "0x..." } } #-}`
    fn resources(&mut self, outline: &mut Outline) -> Parse {
        while !self.eat("#-}") {
            if self.eat("}") || self.eat(",") {
                continue;
            }
            let name = if self.peek() == b'"' { self.raw_string()? } else { self.word("a resource or `#-}`")? };
            self.expect(":")?;
            let value = self.here();
            if !self.eat("{") && !self.eat("true") && !self.eat("false") {
                self.raw_string()?;
                outline.definitions.insert(name.into(), value..self.at);
            }
        }
        Ok(())
    }
}

fn item_keyword(text: &str, at: usize) -> Option<FunctionKind> {
    let rest = &text[at..];
    let rest = rest.strip_prefix('"').unwrap_or(rest);
    let length = rest.bytes().take_while(|&byte| is_word_byte(byte)).count();
    item_kind(&rest[..length])
}

fn item_name<'a>(item: &'a str, parser: &mut Parser<'a>) -> Symbol {
    let generic = item.starts_with('"');
    let found = if generic { item.find("sym_name").map(|at| at + "sym_name".len()) } else { item.find('@') };
    let (outer, errors) = (std::mem::replace(&mut parser.text, item), parser.errors.len());
    parser.at = found.unwrap_or(item.len());
    let name = if parser.eat("=") { parser.string() } else { parser.symbol() };
    parser.text = outer;
    parser.errors.truncate(errors);
    name.unwrap_or_else(|_| "".into())
}

/// Calls `stops` with each offset outside strings and comments that starts a line or follows or holds a brace,
/// and the depth of braces before it. Returns the first that it accepts.
fn scan(text: &str, start: usize, mut stops: impl FnMut(usize, i32) -> bool) -> usize {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (start, 0);
    while let Some(offset) =
        bytes[at..].iter().position(|&byte| matches!(byte, b'"' | b'/' | b'{' | b'}' | b'\n' | b'\r'))
    {
        at += offset;
        match bytes[at] {
            b'"' => at = string_end(bytes, at).unwrap_or_else(|end| end),
            b'/' if bytes.get(at + 1) == Some(&b'/') => at = line_end(bytes, at),
            b'/' => at += 1,
            byte => {
                if matches!(byte, b'{' | b'}') && stops(at, depth) {
                    return at;
                }
                depth += i32::from(byte == b'{') - i32::from(byte == b'}');
                at += 1;
                at += bytes[at..].iter().take_while(|&&byte| matches!(byte, b' ' | b'\t')).count();
                if at < bytes.len() && !matches!(bytes[at], b'{' | b'}') && stops(at, depth) {
                    return at;
                }
            }
        }
    }
    bytes.len()
}

/// Items never nest, so the next one ends this one even if its braces do not balance.
fn item_end(text: &str, start: usize, in_module: bool) -> usize {
    let bytes = text.as_bytes();
    let end = scan(text, start, |at, depth| {
        let rest = &bytes[at..];
        at > start
            && match rest[0] {
                b'%' => false,
                b'}' => depth == 0 && in_module,
                b'{' => rest.starts_with(b"{-#"),
                b'#' | b'!' => depth <= 0 && matches!(bytes[at - 1], b'\n' | b'\r'),
                _ => {
                    item_keyword(text, at).is_some()
                        || depth <= 0
                            && [&b"module"[..], b"sdy.mesh", b"\"sdy.mesh"].iter().any(|word| rest.starts_with(word))
                }
            }
    });
    start + text[start..end].trim_end().len().max(text[start..].chars().next().map_or(0, char::len_utf8))
}

/// The end of the line, or of a later one if brackets stay open.
fn statement_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (start, 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at).unwrap_or_else(|end| end) - 1,
            b'/' if bytes.get(at + 1) == Some(&b'/') => at = line_end(bytes, at) - 1,
            b'-' if bytes.get(at + 1) == Some(&b'>') => at += 1,
            b'>' if bytes.get(at + 1) == Some(&b'=') => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            b'\n' | b'\r' if depth <= 0 => break,
            _ => {}
        }
        at += 1;
    }
    at
}
