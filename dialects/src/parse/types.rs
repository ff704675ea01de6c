//! Types.

use smallvec::SmallVec;

use super::cursor::is_word_byte;
use super::{Parse, Parser};
use crate::{DYNAMIC, Element, Signature, Type, limits};

pub(super) type Types = SmallVec<[Type; 4]>;

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Parse<Type> {
        let start = self.here();
        if self.peek() == b'!' {
            return self.dialect_type();
        }
        if self.eat("tuple<") {
            let members = self.nested(|parser| parser.types_until(">"))?;
            return Ok(Type::tuple(&members));
        }
        let container = self.word("a type")?;
        if !matches!(container, "tensor" | "memref" | "vector") {
            self.at = start;
            return self.element().map(Type::Scalar);
        }
        self.expect("<")?;
        let dims = self.dimensions()?;
        let element = self.element()?;
        if self.eat(",") {
            // Bounds on dynamic dimensions promise something; they change no value.
            if !self.eat("#stablehlo.bounds") && !self.eat("#stablehlo.type_extensions") {
                return self.error_since(start, "layouts, encodings and memory spaces are not supported");
            }
            self.skip_brackets()?;
        }
        self.expect(">")?;
        let count = dims.iter().filter(|&&dim| dim > 0).fold(1i64, |count, &dim| count.saturating_mul(dim));
        match (container, &dims[..]) {
            ("vector", &[lanes @ 1..=limits::LANES]) => Ok(Type::Vector(element, lanes as u32)),
            ("vector", _) => {
                self.error_since(start, format!("a vector has one dimension, of 1 to {} lanes", limits::LANES))
            }
            _ if count > limits::ELEMENTS => {
                self.error_since(start, format!("this type has more elements than the limit of {}", limits::ELEMENTS))
            }
            ("tensor", _) => Ok(Type::tensor(element, &dims)),
            _ => Ok(Type::memref(element, &dims)),
        }
    }

    fn dimensions(&mut self) -> Parse<SmallVec<[i64; 8]>> {
        let mut dims = SmallVec::new();
        loop {
            let start = self.here();
            dims.push(match self.peek() {
                b'?' => {
                    self.at += 1;
                    DYNAMIC
                }
                b'0'..=b'9' => self.take_while(|byte| byte.is_ascii_digit()).parse().unwrap_or(i64::MAX),
                b'*' => return self.error(start..start + 1, "unranked types are not supported; give each dimension"),
                _ => return Ok(dims),
            });
            if dims.len() > limits::RANK {
                return self
                    .error_since(start, format!("this type has more dimensions than the limit of {}", limits::RANK));
            }
            if self.peek() != b'x' {
                return self.expected("`x`");
            }
            self.at += 1;
        }
    }

    fn element(&mut self) -> Parse<Element> {
        let start = self.here();
        if self.peek() == b'!' {
            return match self.dialect_type()? {
                Type::Scalar(element) => Ok(element),
                other => self.error_since(start, format!("{other} cannot be an element")),
            };
        }
        let name = self.word("an element type")?;
        if name == "complex" {
            self.expect("<")?;
            let part = self.nested(Self::element)?;
            self.expect(">")?;
            return match part {
                Element::F32 => Ok(Element::C64),
                Element::F64 => Ok(Element::C128),
                _ => self.error_since(start, "the parts of a complex number are f32 or f64"),
            };
        }
        match Element::from_name(if name.starts_with("si") { &name[1..] } else { name }) {
            Some(element) => Ok(element),
            None => self.error_since(start, format!("`{name}` is not a type that Weir supports")),
        }
    }

    fn dialect_type(&mut self) -> Parse<Type> {
        let start = self.at;
        self.at += 1;
        self.take_while(is_word_byte);
        match &self.text[start..self.at] {
            "!stablehlo.token" => Ok(Type::Token),
            "!util.buffer" => Ok(Type::Buffer),
            "!spirv.type" => {
                self.expect("<")?;
                let name = self.symbol()?;
                self.expect(">").map(|()| Type::named(name))
            }
            "!spirv.ptr" => {
                self.expect("<")?;
                let pointee = self.nested(Self::ty)?;
                self.expect(",")?;
                let Ok(class) = self.word("a storage class")?.parse() else {
                    return self.error_since(start, "this pointer has no storage class of SPIR-V");
                };
                self.expect(">").map(|()| Type::pointer(class, pointee))
            }
            "!util.list" => {
                self.expect("<")?;
                let member = self.nested(Self::ty)?;
                self.expect(">").map(|()| Type::list(member))
            }
            name if name.starts_with("!quant.") => {
                self.error_since(start, "quantized types are not supported; export integers and their scales instead")
            }
            name if name.contains('.') => self.error_since(start, format!("`{name}` is not a type that Weir supports")),
            name => self.in_definition(name, start..self.at, Self::ty),
        }
    }

    pub(super) fn types_until(&mut self, close: &str) -> Parse<Types> {
        let mut types = Types::new();
        self.list(close, |parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// One type or more, between commas.
    pub(super) fn types(&mut self) -> Parse<Types> {
        let mut types = Types::from_elem(self.ty()?, 1);
        while self.eat(",") {
            types.push(self.ty()?);
        }
        Ok(types)
    }

    /// What follows `->`.
    pub(super) fn result_types(&mut self) -> Parse<Types> {
        if self.eat("(") { self.types_until(")") } else { Ok(Types::from_elem(self.ty()?, 1)) }
    }

    pub(super) fn function_type(&mut self) -> Parse<(Types, Types)> {
        self.expect("(")?;
        let inputs = self.types_until(")")?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    pub(super) fn signature(&mut self) -> Parse<Signature> {
        self.function_type().map(|(inputs, outputs)| Signature { inputs: inputs.to_vec(), outputs: outputs.to_vec() })
    }
}
