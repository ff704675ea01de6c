//! Attributes and dictionaries of them.

use std::borrow::Cow;

use super::cursor::{integer_value, unescape_bytes};
use super::op::Draft;
use super::{Parse, Parser};
use crate::syntax::nested_attributes;
use crate::{Attr, AttrKind, AttrSpec, Attrs, Element, Hint, Key, OpKind, Type, is_annotation, limits};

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

    /// The entries of an op's dictionary, after its opening brace.
    pub(super) fn op_attributes(&mut self, draft: &mut Draft<'a>) -> Parse {
        self.entries("}", |parser, name, unit| parser.op_attribute(draft, name, unit))
    }

    /// An attribute is one that the op declares, a hint, an annotation, or an error.
    fn op_attribute(&mut self, draft: &mut Draft<'a>, name: &str, unit: bool) -> Parse {
        let (kind, start) = (draft.op.kind, self.here());
        let value = |parser: &mut Self| if unit { Ok(Attr::Int(1)) } else { parser.attribute() };
        match kind.info().attribute(name) {
            Some(spec) if unit && !matches!(spec.kind, AttrKind::Flag | AttrKind::Any) => {
                self.error_since(start, format!("`{name}` needs a value"))
            }
            Some(spec) if spec.kind == AttrKind::Constant => self.value_attribute(draft).map(drop),
            Some(spec) => {
                let attr = value(self)?;
                let attr = self.coerce(spec, attr, start)?;
                self.set_once(&mut draft.op.attrs, spec.key, attr, start)
            }
            None if nested_attributes(kind).is_some_and(|nested| nested.0 == name) => {
                self.fields(kind, &mut draft.op.attrs)
            }
            // Only the target knows which of these matter.
            None if matches!(kind, OpKind::HloCustomCall | OpKind::Custom) => {
                let attr = value(self)?;
                draft.undeclared.push((name.into(), attr));
                Ok(())
            }
            None if is_annotation(name) => value(self).map(drop),
            None => {
                let attr = value(self)?;
                self.hint(kind, name, &attr, start)
            }
        }
    }

    /// Checks that `attr`, which began at `start`, is a value of a hint and so may be dropped.
    pub(super) fn hint(&mut self, kind: OpKind, name: &str, attr: &Attr, start: usize) -> Parse {
        let Some(hint) = Hint::find(kind, name) else {
            let advice = format!("an annotation needs a dialect's prefix, as in `my.{name}`");
            return self.error_since(start, format!("`{}` has no attribute `{name}`; {advice}", kind.name()));
        };
        match hint.only.as_ref().filter(|only| !(only.allows)(attr)) {
            Some(only) => self.error_since(start, format!("`{name}` must be {}", only.wanted)),
            None => Ok(()),
        }
    }

    /// The constant that is an op's `value`. Returns its type, which the draft keeps to check against the op's.
    pub(super) fn value_attribute(&mut self, draft: &mut Draft<'a>) -> Parse<Type> {
        let start = self.here();
        let (attr, ty) = self.constant(None)?;
        draft.value_type = Some(ty).filter(|ty| !ty.is_tensor());
        self.set_once(&mut draft.op.attrs, Key::Value, attr, start).map(|()| ty)
    }

    pub(super) fn set_once(&mut self, attrs: &mut Attrs, key: Key, attr: Attr, start: usize) -> Parse {
        if attrs.get(key).is_some() {
            return self.error_since(start, format!("`{}` is given twice", key.name()));
        }
        attrs.set(key, attr);
        Ok(())
    }

    /// One of StableHLO's structs, whose fields become attributes of the op.
    fn fields(&mut self, kind: OpKind, attrs: &mut Attrs) -> Parse {
        let start = self.here();
        let name = self.sigil_name(b'#', "dimension numbers")?;
        if !name.contains('.') {
            return self.in_definition(name, start..self.at, |parser| parser.fields(kind, attrs));
        }
        self.expect("<")?;
        let keys = nested_attributes(kind).map_or(&[][..], |nested| nested.2);
        if self.peek() == b'[' && keys.contains(&Key::InputBatch) {
            return self.convolution_layout(attrs).and_then(|()| self.expect(">"));
        }
        self.eat("raw");
        while !self.eat(">") {
            let start = self.here();
            let field = self.word("a field")?;
            let Some(spec) = kind.info().attribute(field).filter(|spec| keys.contains(&spec.key)) else {
                return self.error_since(start, format!("`{name}` has no field `{field}`"));
            };
            self.expect("=")?;
            let attr = if spec.kind == AttrKind::Float { self.bare(spec) } else { self.declared(spec) }?;
            self.set_once(attrs, spec.key, attr, start)?;
            self.eat(",");
        }
        Ok(())
    }

    /// The value of the attribute `key` of an op.
    pub(super) fn set_attribute(&mut self, kind: OpKind, key: Key, attrs: &mut Attrs) -> Parse {
        let Some(spec) = kind.info().attribute(key.name()) else { return self.expected("the op's type") };
        let start = self.here();
        self.declared(spec).and_then(|attr| self.set_once(attrs, key, attr, start))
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
            AttrKind::Unsigned => self.number_of(Element::U64)?,
            AttrKind::Float => self.number_of(Element::F64)?,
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
            | (AttrKind::Int | AttrKind::Unsigned, attr @ Attr::Int(_))
            | (AttrKind::Flag, attr @ Attr::Int(0 | 1))
            | (AttrKind::Float, attr @ Attr::Float(_))
            | (AttrKind::Text, attr @ Attr::Text(_)) => Some(attr),
            (AttrKind::Float, Attr::Int(value)) => Some(Attr::Float((value as f64).to_bits())),
            (AttrKind::Symbol, Attr::Symbol(name) | Attr::Text(name)) => Some(Attr::Symbol(name)),
            (AttrKind::Ints, attr) => integer_rows(&attr, &[]).map(|values| Attr::Ints(values.into())),
            (AttrKind::Pairs, attr) => integer_rows(&attr, &[2]).map(|values| Attr::Ints(values.into())),
            // Elsewhere MLIR's numbers for the keywords are not Weir's.
            (AttrKind::Keyword(set), Attr::Int(value)) if set.generic_prefix.is_none() => {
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
            AttrKind::Int | AttrKind::Unsigned => "an integer".into(),
            AttrKind::Flag => "true or false".into(),
            AttrKind::Float => "a number".into(),
            AttrKind::Ints => "a list of integers".into(),
            AttrKind::Pairs => "a list of pairs of integers".into(),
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

    /// A number of a known type. In hexadecimal, a float is its bits.
    fn number_of(&mut self, element: Element) -> Parse<Attr> {
        let bits = self.scalar(element)?;
        Ok(match element.float_format() {
            Some(format) => Attr::Float(format.decode(bits).to_bits()),
            None => Attr::Int(integer_of(element, bits)),
        })
    }

    /// A number, and the type that may follow it.
    fn typed_number(&mut self) -> Parse<Attr> {
        let start = self.here();
        let untyped = self.untyped_number()?;
        if !self.eat(":") {
            return Ok(untyped);
        }
        let element = self.number_type()?;
        let end = std::mem::replace(&mut self.at, start);
        let number = self.number_of(element);
        self.at = end;
        number
    }

    fn number_type(&mut self) -> Parse<Element> {
        let start = self.here();
        match self.ty()? {
            Type::Scalar(element) if !element.is_complex() => Ok(element),
            other => self.error_since(start, format!("a number cannot have the type {other}")),
        }
    }

    /// Any attribute. One of a dialect, or a type, is kept as its text. A string that is not UTF-8 is its bytes.
    pub(super) fn attribute(&mut self) -> Parse<Attr> {
        self.nested(|parser| match parser.peek() {
            b'"' => {
                let raw = parser.raw_string()?;
                Ok(match String::from_utf8(unescape_bytes(raw).unwrap_or_else(|| raw.into())) {
                    Ok(text) => Attr::Text(text.into()),
                    Err(other) => {
                        let ty = Type::tensor(Element::U8, &[other.as_bytes().len() as i64]);
                        Attr::Dense(crate::Dense::new(ty, other.into_bytes()).into())
                    }
                })
            }
            b'@' => parser.symbol().map(Attr::Symbol),
            b'-' | b'0'..=b'9' => parser.typed_number(),
            b'[' => {
                parser.at += 1;
                parser.members("]", Self::attribute)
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
                "type" if parser.eat("<") => {
                    parser.ty().and_then(|ty| parser.expect(">").map(|()| Attr::Type(ty.into())))
                }
                "array" => {
                    parser.expect("<")?;
                    let element = parser.number_type()?;
                    parser.eat(":");
                    parser.members(">", |parser| parser.number_of(element))
                }
                word => parser.opaque(word),
            },
        })
    }

    fn members(&mut self, close: &str, member: impl Fn(&mut Self) -> Parse<Attr>) -> Parse<Attr> {
        let mut members = Vec::new();
        self.list(close, |parser| member(parser).map(|attr| members.push(attr)))?;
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

/// The value of an integer's bits. A boolean is 0 or 1.
fn integer_of(element: Element, bits: u64) -> i64 {
    if element.is_unsigned() || element == Element::I1 { bits as i64 } else { element.sign_extend(bits) }
}

/// The integers of a list whose members each have the shape `row`, in order.
fn integer_rows(attr: &Attr, row: &[i64]) -> Option<Vec<i64>> {
    match attr {
        Attr::Array(members) => {
            let mut values = Vec::new();
            for member in members.iter() {
                match (member, row) {
                    (Attr::Int(value), []) => values.push(*value),
                    (Attr::Array(entries), [length, inner @ ..]) if entries.len() as i64 == *length => {
                        values.extend(integer_rows(member, inner)?);
                    }
                    _ => return None,
                }
            }
            Some(values)
        }
        Attr::Dense(dense) => {
            let (element, count) = (dense.ty.element(), dense.ty.count()?);
            let dims = dense.ty.literal_dims();
            let own_row = dims.get(1..)?;
            let fits = element.is_integer() && count <= limits::RESULTS as i64 && own_row == row;
            fits.then(|| dense.iter().map(|bits| integer_of(element, bits)).collect())
        }
        _ => None,
    }
}
