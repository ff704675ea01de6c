//! The items of a module: functions, kernels and globals.

use bumpalo::collections::Vec as Scratch;

use super::names::Operand;
use super::signature_names::stated_name;
use super::{OpSource, Parse, Parser};
use crate::{Attr, AttrKind, AttrSpec, Denormals, FunctionKind, Key, Keyword, OpKind, Rounding, SpecialValues, Type};

/// The attributes of items that Weir keeps.
pub(crate) const ATTRIBUTES: [(Key, AttrKind); 28] = [
    (Key::Scope, AttrKind::Text),
    (Key::Lanes, AttrKind::Int),
    (Key::ArgumentNames, AttrKind::Any),
    (Key::ArgumentDims, AttrKind::Any),
    (Key::ResultNames, AttrKind::Any),
    (Key::ResultDims, AttrKind::Any),
    (Key::Name, AttrKind::Text),
    (Key::BackendConfig, AttrKind::Any),
    (Key::PassesResultDims, AttrKind::Flag),
    (Key::Rounding, AttrKind::Keyword(Rounding::SET)),
    (Key::Denormals, AttrKind::Keyword(Denormals::SET)),
    (Key::SpecialValues, AttrKind::Keyword(SpecialValues::SET)),
    (Key::Pieces, AttrKind::Any),
    (Key::Slots, AttrKind::Ints),
    (Key::Abi, AttrKind::Any),
    (Key::Donated, AttrKind::Ints),
    (Key::NoInline, AttrKind::Flag),
    (Key::Interpreted, AttrKind::Flag),
    (Key::Shared, AttrKind::Int),
    (Key::Serial, AttrKind::Flag),
    (Key::Tied, AttrKind::Ints),
    (Key::Vulkan, AttrKind::Flag),
    (Key::ByAddress, AttrKind::Flag),
    (Key::Overwritten, AttrKind::Int),
    (Key::Signed, AttrKind::Ints),
    (Key::Decorations, AttrKind::Any),
    (Key::Control, AttrKind::Int),
    (Key::Version, AttrKind::Ints),
];

pub(super) fn item_kind(keyword: &str) -> Option<FunctionKind> {
    let keyword = if keyword == "util.func" { FunctionKind::Func.name() } else { keyword };
    FunctionKind::ALL.into_iter().find(|kind| kind.name() == keyword)
}

impl<'a> Parser<'a> {
    /// Reads the item, and says whether its header was whole.
    pub(super) fn item(&mut self) -> bool {
        let (start, generic) = (self.here(), self.peek() == b'"');
        let keyword = if generic { self.raw_string() } else { self.word("a function") };
        let Some(kind) = keyword.ok().and_then(item_kind) else { return false };
        self.sources.push(OpSource { span: start..self.at, location: 0..0 });
        self.out.function = crate::Function::new("".into(), kind, Default::default());
        self.out.public =
            matches!(kind, FunctionKind::Func | FunctionKind::VmFunc) || kind.is_global() || kind.is_shader();
        let mut args = Scratch::new_in(self.scratch);
        let header = match kind {
            _ if generic => self.generic_item(),
            FunctionKind::MemRefGlobal | FunctionKind::UtilGlobal => self.global(),
            FunctionKind::Initializer => self.item_attributes(),
            _ => self.function_header(&mut args),
        };
        if header.is_ok() {
            let _ = self.body(&args);
        }
        self.keep_signature_names();
        self.finish_branches();
        self.finish_names();
        header.is_ok()
    }

    fn body(&mut self, args: &[Operand<'a>]) -> Parse {
        if self.sees("{") {
            if args.len() != self.out.signature.inputs.len() {
                return self.error(self.sources[0].span.clone(), "a function with a body names its arguments");
            }
            let implicit = (self.out.kind == FunctionKind::Initializer).then_some(OpKind::Return);
            self.fill_region(self.out.body, args, implicit)?;
            if self.out.is_declaration() {
                return self.error(self.at - 1..self.at, "this function's body is empty; it needs a `return`");
            }
        }
        self.sources[0].location = self.location()?;
        self.names.op_start = self.text.len();
        if self.here() == self.text.len() { Ok(()) } else { self.expected("a function or a global") }
    }

    fn visibility(&mut self) {
        for (word, public) in [("public", true), ("private", false), ("nested", false)] {
            if self.eat(word) || self.peek() == b'"' && self.eat(&format!("\"{word}\"")) {
                self.out.public = public;
            }
        }
    }

    fn function_header(&mut self, args: &mut Scratch<Operand<'a>>) -> Parse {
        self.visibility();
        self.out.name = self.symbol()?;
        self.expect("(")?;
        let mut donated = Vec::new();
        self.list(")", |parser| {
            let name = if parser.peek() == b'%' { Some(parser.operand()?) } else { None };
            if name.is_some() {
                parser.expect(":")?;
            }
            let ty = parser.ty()?;
            let attributes = parser.sees("{").then(|| parser.attribute()).transpose()?;
            if attributes.as_ref().is_some_and(is_donated) {
                donated.push(parser.out.signature.inputs.len() as i64);
            }
            parser.out.signature.inputs.push(ty);
            let location = parser.location()?;
            parser.name_argument(name.as_ref().map(|name| name.name), attributes.as_ref(), location);
            args.extend(name.map(|name| Operand { ty: Some(ty), ..name }));
            Ok(())
        })?;
        self.set_donated(donated);
        if self.eat("->") {
            let parenthesised = self.eat("(");
            let output = |parser: &mut Self| {
                let ty = parser.ty()?;
                parser.out.signature.outputs.push(ty);
                let attributes = (parenthesised && parser.sees("{")).then(|| parser.attribute()).transpose()?;
                parser.signature_names.results.push(stated_name(attributes.as_ref()));
                Ok(())
            };
            if parenthesised { self.list(")", output) } else { output(self) }?;
        }
        self.item_attributes()
    }

    fn set_donated(&mut self, donated: Vec<i64>) {
        if !donated.is_empty() {
            self.out.attrs.set(Key::Donated, Attr::Ints(donated.into()));
        }
    }

    fn item_attributes(&mut self) -> Parse {
        if self.eat("attributes") { self.expect("{").and_then(|()| self.item_dictionary()) } else { Ok(()) }
    }

    /// After the opening brace. The generic form gives the whole header this way.
    fn item_dictionary(&mut self) -> Parse {
        self.entries("}", |parser, name, unit| {
            let start = parser.here();
            if name == "type" && parser.out.kind.is_global() {
                return parser.ty().map(|ty| parser.out.signature.outputs = vec![ty]);
            }
            if name == Key::InitialValue.name() && !unit {
                return parser.constant(None).map(|(value, _)| parser.out.attrs.set(Key::InitialValue, value));
            }
            match (name, if unit { Attr::Int(1) } else { parser.attribute()? }) {
                ("sym_name", Attr::Text(name)) => parser.out.name = name,
                ("sym_visibility", Attr::Text(visibility)) => parser.out.public = &*visibility == "public",
                ("function_type", Attr::Signature(signature)) => parser.out.signature = (*signature).clone(),
                ("res_attrs", Attr::Array(all)) => {
                    parser.signature_names.results = all.iter().map(Some).map(stated_name).collect();
                }
                ("arg_attrs", Attr::Array(all)) => {
                    parser.signature_names.parameters = all.iter().map(Some).map(stated_name).collect();
                    parser
                        .set_donated((0..).zip(all.iter()).filter(|arg| is_donated(arg.1)).map(|arg| arg.0).collect());
                }
                ("alignment", bytes) if !crate::is_alignment_met(&bytes) => {
                    return parser.error_since(start, "`alignment` must be at most 64");
                }
                ("constant", _) => parser.out.attrs.remove(Key::Mutable),
                ("is_mutable", _) => parser.out.attrs.set(Key::Mutable, Attr::Int(1)),
                (_, attr) if let Some(&(key, kind)) = ATTRIBUTES.iter().find(|(key, _)| key.name() == name) => {
                    let attr = parser.coerce(&AttrSpec { key, kind, required: false }, attr, start)?;
                    parser.out.attrs.set(key, attr);
                }
                _ if crate::is_annotation(name) || HINTS.contains(&name) => {}
                _ => {
                    let advice = format!("an annotation needs a dialect's prefix, as in `my.{name}`");
                    return parser.error_since(
                        start,
                        format!("`{}` has no attribute `{name}`; {advice}", parser.out.kind.name()),
                    );
                }
            }
            Ok(())
        })
    }

    fn generic_item(&mut self) -> Parse {
        if self.out.kind == FunctionKind::MemRefGlobal {
            self.out.attrs.set(Key::Mutable, Attr::Int(1));
        }
        self.expect_all("( )")?;
        if self.eat("<{") {
            self.item_dictionary()?;
            self.expect(">")?;
        }
        if self.eat("(") {
            self.fill_region(self.out.body, &[], None)?;
            self.expect(")")?;
        }
        if self.eat("{") {
            self.item_dictionary()?;
        }
        self.expect_all(": ( ) -> ( )")
    }

    /// `memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>`, or
    /// `util.global private mutable @b = 5 : i32`.
    fn global(&mut self) -> Parse {
        self.visibility();
        let is_memref = self.out.kind == FunctionKind::MemRefGlobal;
        if if is_memref { !self.eat("constant") } else { self.eat("mutable") } {
            self.out.attrs.set(Key::Mutable, Attr::Int(1));
        }
        self.out.name = self.symbol()?;
        if self.eat("{") {
            self.item_dictionary()?;
        }
        let mut ty = if self.eat(":") { Some(self.ty()?) } else { None };
        let has_value = self.eat("=") && !self.eat("uninitialized");
        if has_value && !is_memref && (self.eat("#flow.parameter.named") || self.eat("#stream.parameter.named")) {
            // This is IREE's spelling, where a scope before the name picks one of several files.
            self.expect("<")?;
            let mut name = self.string()?;
            if self.eat("::") {
                let scope = std::mem::replace(&mut name, self.string()?);
                self.out.attrs.set(Key::Scope, Attr::Text(scope));
            }
            self.out.attrs.set(Key::Parameter, Attr::Text(name));
            self.expect_all("> :")?;
            ty = Some(self.ty()?);
        } else if has_value {
            let known =
                if let Some(Type::MemRef(element, shape)) = ty { Some(Type::Tensor(element, shape)) } else { None };
            let start = self.here();
            let (value, written) = self.constant(known)?;
            if let Some(stated) =
                self.out.abi().outputs.first().copied().or(ty).filter(|&stated| !is_memref && stated != written)
            {
                return self.error_since(start, format!("type mismatch: this value is no {stated}"));
            }
            self.out.attrs.set(Key::InitialValue, value);
            ty = ty.or(Some(written));
        }
        let Some(ty) = ty else { return self.expected("`:` and a type") };
        self.out.signature.outputs.push(ty);
        if self.eat("{") { self.item_dictionary() } else { Ok(()) }
    }
}

/// Attributes of an item that ask for no more than Weir gives, or that only steer another compiler's choices.
const HINTS: [&str; 6] =
    ["alignment", "initial_value", "inlining_policy", "noinline", "nosideeffects", "execution_thread"];

fn is_donated(attributes: &Attr) -> bool {
    let donates = |(name, value): &(crate::Symbol, Attr)| {
        &**name == "tf.aliasing_output" || &**name == "jax.buffer_donor" && *value == Attr::Int(1)
    };
    matches!(attributes, Attr::Dict(entries) if entries.iter().any(donates))
}
