//! Attributes and dictionaries of them.

use std::borrow::Cow;

use super::cursor::{integer_value, unescape};
use super::{Parse, Parser};
use crate::syntax::nested_attributes;
use crate::{Attr, AttrKind, AttrSpec, Attrs, Key, OpKind, Type, limits};

pub(super) const ONLY_NEAREST: &str = "the only rounding mode of a single op is `to_nearest_even`";

impl<'a> Parser<'a> {
    /// `name = value` entries up to `close`. `entry` reads each value; `unit` is true where there is none.
    pub(super) fn entries(&mut self, close: &str, mut entry: impl FnMut(&mut Self, &str, bool) -> Parse) -> Parse {
        self.list(close, |parser| {
            let name: Cow<str> = match parser.peek() {
                b'"' => parser.string()?.to_string().into(),
                _ => parser.word("the name of an attribute")?.into(),
            };
            let unit = !parser.eat("=");
            entry(parser, &name, unit)
        })
    }

    /// The entries of an op's dictionary, after its opening brace. As in MLIR, one that the op does not declare
    /// is an annotation; Weir drops it. Returns the type of a constant among them.
    pub(super) fn op_attributes(&mut self, kind: OpKind, attrs: &mut Attrs) -> Parse<Option<Type>> {
        let mut constant_type = None;
        self.entries("}", |parser, name, unit| {
            match kind.info().attribute(name) {
                Some(spec) if unit => {
                    parser.coerce(spec, Attr::Int(1), parser.at).map(|attr| attrs.set(spec.key, attr))?
                }
                Some(spec) if spec.kind == AttrKind::Constant => {
                    let (attr, ty) = parser.constant(None)?;
                    attrs.set(spec.key, attr);
                    constant_type = Some(ty);
                }
                Some(spec) => attrs.set(spec.key, parser.declared(spec)?),
                None if unit => {}
                None if name == "roundingmode" => {
                    let start = parser.here();
                    if parser.attribute()? != Attr::Int(0) {
                        return parser.error_since(start, ONLY_NEAREST.to_owned());
                    }
                }
                None if nested_attributes(kind).is_some_and(|nested| nested.0 == name) => parser.fields(kind, attrs)?,
                None => drop(parser.attribute()?),
            }
            Ok(())
        })?;
        Ok(constant_type)
    }

    /// One of StableHLO's structs, whose fields become attributes of the op.
    fn fields(&mut self, kind: OpKind, attrs: &mut Attrs) -> Parse {
        let start = self.here();
        let name = self.sigil_name(b'#', "dimension numbers")?;
        if !name.contains('.') {
            return self.in_definition(name, start..self.at, |parser| parser.fields(kind, attrs));
        }
        self.expect("<")?;
        if self.peek() == b'[' {
            return self.convolution_layout(attrs).and_then(|()| self.expect(">"));
        }
        self.eat("raw");
        while !self.eat(">") {
            let start = self.here();
            let field = self.word("a field")?;
            let Some(spec) = kind.info().attribute(field) else {
                return self.error_since(start, format!("`{name}` has no field `{field}`"));
            };
            self.expect("=")?;
            attrs.set(spec.key, self.declared(spec)?);
            self.eat(",");
        }
        Ok(())
    }

    /// The value of the attribute `key` of an op.
    pub(super) fn set_attribute(&mut self, kind: OpKind, key: Key, attrs: &mut Attrs) -> Parse {
        let Some(spec) = kind.info().attribute(key.name()) else { return self.expected("the op's type") };
        self.declared(spec).map(|attr| attrs.set(key, attr))
    }

    /// The value of a declared attribute, as it stands in a dictionary.
    pub(super) fn declared(&mut self, spec: &AttrSpec) -> Parse<Attr> {
        let start = self.here();
        let attr = self.attribute()?;
        self.coerce(spec, attr, start)
    }

    /// The value of a declared attribute in a custom form, where a colon after a number is not its type.
    pub(super) fn bare(&mut self, spec: &AttrSpec) -> Parse<Attr> {
        let start = self.here();
        let attr = match spec.kind {
            AttrKind::Int => Attr::Int(self.integer()?),
            AttrKind::Float => self.untyped_number()?,
            AttrKind::Keyword(_) if self.peek() != b'"' => Attr::Text(self.word("a keyword")?.into()),
            AttrKind::Text => Attr::Text(self.string()?),
            _ => self.attribute()?,
        };
        self.coerce(spec, attr, start)
    }

    pub(super) fn coerce(&mut self, spec: &AttrSpec, attr: Attr, start: usize) -> Parse<Attr> {
        let ordinal = |names: &[&str], word: &str| names.iter().position(|name| *name == word);
        let coerced = match (spec.kind, attr) {
            (AttrKind::Any, attr)
            | (AttrKind::Int, attr @ Attr::Int(_))
            | (AttrKind::Flag, attr @ Attr::Int(0 | 1))
            | (AttrKind::Float, attr @ Attr::Float(_))
            | (AttrKind::Text, attr @ Attr::Text(_)) => Some(attr),
            (AttrKind::Float, Attr::Int(value)) => Some(Attr::Float((value as f64).to_bits())),
            (AttrKind::Symbol, Attr::Symbol(name) | Attr::Text(name)) => Some(Attr::Symbol(name)),
            (AttrKind::Ints, attr) => {
                let mut values = Vec::new();
                flatten(&attr, &mut values).map(|()| Attr::Ints(values.into()))
            }
            (AttrKind::Keyword(set), Attr::Int(value)) => {
                (0..set.names.len() as i64).contains(&value).then_some(Attr::Int(value))
            }
            (AttrKind::Keyword(set), Attr::Text(text)) => {
                text.split_whitespace().last().and_then(|word| ordinal(set.names, word)).map(|at| Attr::Int(at as i64))
            }
            (AttrKind::Keywords(set), Attr::Text(text)) => text
                .split(',')
                .try_fold(0, |bits, word| match word.trim() {
                    "none" => Some(bits),
                    "fast" => Some((1 << set.names.len()) - 1),
                    word => Some(bits | 1 << ordinal(set.names, word)?),
                })
                .map(Attr::Int),
            _ => None,
        };
        let wanted = || match spec.kind {
            AttrKind::Keyword(set) | AttrKind::Keywords(set) => format!("one of {}", set.names.join(", ")),
            AttrKind::Int => "an integer".into(),
            AttrKind::Flag => "true or false".into(),
            AttrKind::Float => "a number".into(),
            AttrKind::Ints => "a list of integers".into(),
            AttrKind::Symbol => "a symbol".into(),
            AttrKind::Text => "a string".into(),
            AttrKind::Constant | AttrKind::Any => "a constant".into(),
        };
        coerced.map_or_else(|| self.error_since(start, format!("`{}` must be {}", spec.key.name(), wanted())), Ok)
    }

    fn untyped_number(&mut self) -> Parse<Attr> {
        let start = self.here();
        let text = self.number()?;
        let float = || text.parse::<f64>().ok().map(|value| Attr::Float(value.to_bits()));
        let integer = integer_value(text).filter(|value| (i64::MIN.into()..=u64::MAX.into()).contains(value));
        match integer.map(|value| Attr::Int(value as i64)).or_else(float) {
            Some(attr) => Ok(attr),
            None => self.error_since(start, format!("`{text}` is not a number")),
        }
    }

    /// Any attribute. One of a dialect, or a type, is kept as its text.
    pub(super) fn attribute(&mut self) -> Parse<Attr> {
        self.nested(|parser| match parser.peek() {
            b'"' => {
                let raw = parser.raw_string()?;
                Ok(Attr::Text(unescape(raw).as_deref().unwrap_or(raw).into()))
            }
            b'@' => parser.symbol().map(Attr::Symbol),
            b'-' | b'0'..=b'9' => {
                let number = parser.untyped_number()?;
                if parser.eat(":") {
                    parser.ty()?;
                }
                Ok(number)
            }
            b'[' => {
                parser.at += 1;
                parser.members("]")
            }
            b'{' => {
                parser.at += 1;
                let mut entries = Vec::new();
                parser.entries("}", |parser, name, unit| {
                    entries.push((name.into(), if unit { Attr::Int(1) } else { parser.attribute()? }));
                    Ok(())
                })?;
                Ok(Attr::Dict(entries.into()))
            }
            b'(' => Ok(Attr::Signature(parser.signature()?.into())),
            b'#' | b'!' => {
                let (start, sigil) = (parser.at, parser.peek());
                let name = parser.sigil_name(sigil, "an attribute")?;
                if parser.sees("<") || name.contains('.') {
                    return parser.opaque(name);
                }
                parser.in_definition(name, start..parser.at, Self::attribute)
            }
            _ if parser.sees("dense") || parser.sees("dense_resource") => match parser.constant(None)? {
                (Attr::Bits(bits), ty) => Ok(Attr::Dense(crate::Dense::from_bits(ty, [bits]).into())),
                (attr, _) => Ok(attr),
            },
            _ => match parser.word("an attribute")? {
                "true" | "unit" => Ok(Attr::Int(1)),
                "false" => Ok(Attr::Int(0)),
                "type" if parser.eat("<") => parser.ty().and_then(|ty| parser.expect(">").map(|()| Attr::Type(ty))),
                "array" => {
                    parser.expect("<")?;
                    parser.ty()?;
                    parser.eat(":");
                    parser.members(">")
                }
                word => parser.opaque(word),
            },
        })
    }

    fn members(&mut self, close: &str) -> Parse<Attr> {
        let mut members = Vec::new();
        self.list(close, |parser| parser.attribute().map(|attr| members.push(attr)))?;
        Ok(Attr::Array(members.into()))
    }

    /// What the brackets after `name` hold, or `name` if none follow.
    fn opaque(&mut self, name: &str) -> Parse<Attr> {
        if !matches!(self.text.as_bytes().get(self.at), Some(b'<' | b'(')) {
            return Ok(Attr::Text(name.into()));
        }
        self.skip_brackets().map(|inside| Attr::Text(self.text[inside].into()))
    }
}

fn flatten(attr: &Attr, values: &mut Vec<i64>) -> Option<()> {
    match attr {
        Attr::Int(value) => values.push(*value),
        Attr::Array(members) => members.iter().try_for_each(|member| flatten(member, values))?,
        Attr::Dense(dense) if dense.ty.element().is_integer() && dense.ty.count()? <= limits::RESULTS as i64 => {
            let element = dense.ty.element();
            values.extend(
                dense.iter().map(|bits| if element.bits() == 1 { bits as i64 } else { element.sign_extend(bits) }),
            );
        }
        _ => return None,
    }
    Some(())
}
