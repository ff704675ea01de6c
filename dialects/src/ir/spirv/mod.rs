//! Shaders in the IR.
//!
//! A shader is one `spirv.module`, whose ops declare its types, variables and entry points by name, and some
//! `spirv.func`s of core ops in blocks. [`table`] says which instructions are which ops. Any other is wrapped: its
//! `layout` lists what follows its result, with a `"%"` for each operand of the op.
//!
//! Values are signless. SPIR-V's signed integers show only inside pointers and declarations, as `i32` against `ui32`,
//! and in the `signed` attribute, which counts through the operands and then the results.

pub mod table;

use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;

use internment::Intern;
use rustc_hash::FxHashMap;
pub use spirv::{GlslStd450Op as Glsl, Op as Opcode, StorageClass};

use crate::{Attr, Key, Op, OpKind, Symbol, Type, Value};

/// A type that only shaders have.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SpirvType {
    /// One that the `spirv.module` declares.
    Named(Symbol),
    Pointer(StorageClass, Type),
}

impl Display for SpirvType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            SpirvType::Named(name) => write!(f, "!spirv.type<{}>", super::quoting::SymbolName(name)),
            SpirvType::Pointer(class, pointee) => write!(f, "!spirv.ptr<{pointee}, {class:?}>"),
        }
    }
}

impl Type {
    pub fn named(name: Symbol) -> Type {
        Type::Spirv(Intern::new(SpirvType::Named(name)))
    }

    pub fn pointer(class: StorageClass, pointee: Type) -> Type {
        Type::Spirv(Intern::new(SpirvType::Pointer(class, pointee)))
    }

    /// Where a pointer points, and to what.
    pub fn pointee(self) -> Option<(StorageClass, Type)> {
        let Type::Spirv(ty) = self else { return None };
        if let SpirvType::Pointer(class, pointee) = *ty { Some((class, pointee)) } else { None }
    }

    /// The type of a value that SPIR-V gives this type.
    pub fn signless(self) -> Type {
        self.try_element().map_or(self, |element| self.with_element(element.signless()))
    }
}

/// An instruction of SPIR-V itself, or of `GLSL.std.450`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Core(Opcode),
    Glsl(Glsl),
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Code::Core(opcode) => write!(f, "{opcode:?}"),
            Code::Glsl(opcode) => write!(f, "GL.{opcode:?}"),
        }
    }
}

impl Code {
    pub fn named(name: &str) -> Option<Code> {
        static CODES: LazyLock<FxHashMap<String, Code>> = LazyLock::new(|| {
            let core = (0..=u16::MAX.into()).filter_map(Opcode::from_u32).map(Code::Core);
            let glsl = (0..=u8::MAX.into()).filter_map(Glsl::from_u32).map(Code::Glsl);
            core.chain(glsl).map(|code| (code.to_string(), code)).collect()
        });
        CODES.get(name).copied()
    }

    /// Of a wrapped instruction.
    pub fn of(op: &Op) -> Option<Code> {
        Code::named(op.attrs.text(Key::Opcode)?)
    }

    /// The wrapped form. An empty `layout` stands for the operands alone.
    pub fn wrap(self, operands: &[Value], layout: &[Word]) -> Op {
        let kind = if table::is_pure(self) { OpKind::SpirvPure } else { OpKind::SpirvOp };
        let op = Op::new(kind, operands).with(Key::Opcode, Attr::Text(self.to_string().into()));
        if layout.iter().all(|word| *word == Word::Operand) { op } else { op.with(Key::Layout, Word::list(layout)) }
    }
}

/// One item of a `layout`, or of a decoration.
#[derive(Clone, Debug, PartialEq)]
pub enum Word {
    /// The op's next operand.
    Operand,
    Literal(u32),
    /// A literal by its name, as in `Decoration.Block`.
    Enumerant(Symbol),
    Text(Symbol),
    /// A declaration or a function.
    Symbol(Symbol),
    Type(Type),
}

/// An instruction such as `Decorate` or `Name`, and what follows its target.
pub type Decoration = (Opcode, Vec<Word>);

macro_rules! enumerants {
    ($($kind:ident)*) => {
        /// The value of a [`Word::Enumerant`].
        pub fn enumerant(name: &str) -> Option<u32> {
            match name.split_once('.')? {
                $((stringify!($kind), name) => name.parse::<spirv::$kind>().ok().map(|value| value as u32),)*
                _ => None,
            }
        }
    };
}

enumerants! {
    AddressingModel BuiltIn Capability Decoration Dim ExecutionMode ExecutionModel GroupOperation ImageFormat
    MemoryModel SourceLanguage StorageClass
}

impl Word {
    pub fn named(name: &str) -> Word {
        Word::Enumerant(name.into())
    }

    fn attr(&self) -> Attr {
        match self {
            Word::Operand => Attr::Text("%".into()),
            Word::Literal(word) => Attr::Int((*word).into()),
            Word::Enumerant(name) => Attr::Text(name.clone()),
            Word::Text(text) => Attr::Array([Attr::Text(text.clone())].into()),
            Word::Symbol(name) => Attr::Symbol(name.clone()),
            Word::Type(ty) => Attr::Type((*ty).into()),
        }
    }

    fn read(attr: &Attr) -> Option<Word> {
        Some(match attr {
            Attr::Text(text) if &**text == "%" => Word::Operand,
            Attr::Int(word) => Word::Literal((*word).try_into().ok()?),
            Attr::Text(name) => enumerant(name).map(|_| Word::Enumerant(name.clone()))?,
            Attr::Array(members) if let [Attr::Text(text)] = &members[..] => Word::Text(text.clone()),
            Attr::Symbol(name) => Word::Symbol(name.clone()),
            Attr::Type(ty) => Word::Type(**ty),
            _ => return None,
        })
    }

    fn list(words: &[Word]) -> Attr {
        Attr::Array(words.iter().map(Word::attr).collect())
    }
}

/// What follows the result of a wrapped instruction. `None` if its attribute is malformed.
pub fn layout(op: &Op) -> Option<Vec<Word>> {
    let words: Vec<Word> = match op.attrs.get(Key::Layout) {
        None => vec![Word::Operand; op.operands.len()],
        Some(Attr::Array(words)) => words.iter().map(Word::read).collect::<Option<_>>()?,
        Some(_) => return None,
    };
    (words.iter().filter(|word| **word == Word::Operand).count() == op.operands.len()).then_some(words)
}

/// The attribute `decorations`.
pub fn decorations_attr(decorations: &[Decoration]) -> Attr {
    let one = |(opcode, words): &Decoration| {
        let name = Attr::Text(Code::Core(*opcode).to_string().into());
        Attr::Array([name].into_iter().chain(words.iter().map(Word::attr)).collect())
    };
    Attr::Array(decorations.iter().map(one).collect())
}

/// Those of an op or a function. `None` if the attribute is malformed.
pub fn decorations(attrs: &crate::Attrs) -> Option<Vec<Decoration>> {
    let one = |attr: &Attr| {
        let Attr::Array(members) = attr else { return None };
        let (Attr::Text(name), words) = members.split_first()? else { return None };
        let Code::Core(opcode) = Code::named(name)? else { return None };
        let word = |attr| Word::read(attr).filter(|word| *word != Word::Operand);
        Some((opcode, words.iter().map(word).collect::<Option<_>>()?))
    };
    match attrs.get(Key::Decorations) {
        None => Some(Vec::new()),
        Some(Attr::Array(all)) => all.iter().map(one).collect(),
        Some(_) => None,
    }
}
