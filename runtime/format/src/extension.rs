//! The VM's extensions, and the register classes and instruction types that they add.

use crate::Element;
use std::fmt;

/// An optional part of the instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Extension {
    /// 64-bit integers.
    I64,
    /// Single-precision floats.
    F32,
    /// Double-precision floats.
    F64,
    /// 128-bit vectors.
    V128,
    /// 256-bit vectors.
    V256,
    /// 512-bit vectors.
    V512,
}

impl Extension {
    /// Every extension, in the order of the feature bits.
    pub const ALL: [Extension; 6] = [Self::I64, Self::F32, Self::F64, Self::V128, Self::V256, Self::V512];

    /// Bytes from this one up are prefixes, never opcodes.
    pub const FIRST_PREFIX: u8 = 0xE0;

    /// The byte before each instruction of this extension.
    pub const fn prefix(self) -> u8 {
        Self::FIRST_PREFIX + self as u8
    }

    /// The register class that this extension adds.
    pub const fn class(self) -> Class {
        Class::ALL[self as usize + 1]
    }

    /// The spelling on the command line.
    pub const fn name(self) -> &'static str {
        self.class().name()
    }
}

/// A set of extensions. Its text is `all`, `none` or a list such as `i64,f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Extensions(pub(crate) u32);

impl Extensions {
    /// The core alone.
    pub const NONE: Extensions = Extensions(0);
    /// Every extension.
    pub const ALL: Extensions = Extensions((1 << Extension::ALL.len()) - 1);

    /// Whether `extension` is in the set.
    pub const fn contains(self, extension: Extension) -> bool {
        self.0 >> extension as u8 & 1 == 1
    }

    /// This set and `extension`.
    pub const fn with(self, extension: Extension) -> Extensions {
        Extensions(self.0 | 1 << extension as u8)
    }

    /// The extensions in either set.
    pub const fn union(self, other: Extensions) -> Extensions {
        Extensions(self.0 | other.0)
    }

    /// The extensions that are here and not in `other`.
    pub const fn without(self, other: Extensions) -> Extensions {
        Extensions(self.0 & !other.0)
    }

    /// The members, in the order of their bits.
    pub fn iter(self) -> impl Iterator<Item = Extension> {
        Extension::ALL.into_iter().filter(move |&extension| self.contains(extension))
    }

    /// The narrowest vector class in the set that holds `bytes`.
    pub fn vector_class(self, bytes: u32) -> Option<Class> {
        self.iter().map(Extension::class).find(|class| class.is_vector() && class.bytes() >= bytes)
    }

    /// The widest vector that a compiler may use, or 0. A mask of 64 lanes needs an `i64` register, so without
    /// those only half of a `v512` is used.
    pub fn vector_bits(self) -> u32 {
        let widest = [512, 256, 128].into_iter().find(|bits| self.vector_class(bits / 8).is_some()).unwrap_or(0);
        if self.contains(Extension::I64) { widest } else { widest.min(256) }
    }
}

impl FromIterator<Extension> for Extensions {
    fn from_iter<I: IntoIterator<Item = Extension>>(extensions: I) -> Self {
        extensions.into_iter().fold(Extensions::NONE, Extensions::with)
    }
}

impl std::str::FromStr for Extensions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = |name: &str| {
            let found = Extension::ALL.into_iter().find(|extension| extension.name() == name.trim());
            found.ok_or_else(|| format!("unknown extension `{name}`: use all, none or a list of {}", Extensions::ALL))
        };
        match text {
            "all" => Ok(Extensions::ALL),
            "none" | "" => Ok(Extensions::NONE),
            list => list.split(',').map(named).collect(),
        }
    }
}

impl fmt::Display for Extensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Extension::name).collect();
        if names.is_empty() { f.write_str("none") } else { f.write_str(&names.join(",")) }
    }
}

/// What a register holds. References have a bank of their own; every other class is a run of 32-bit slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Class {
    /// One slot, as an integer.
    I32,
    /// Two slots, as an integer.
    I64,
    /// One slot, as a float.
    F32,
    /// Two slots, as a float.
    F64,
    /// Four slots.
    V128,
    /// Eight slots.
    V256,
    /// Sixteen slots.
    V512,
    /// A counted reference to a buffer or a list, or null.
    Ref,
}

impl Class {
    /// Every class, indexed by its discriminant.
    pub const ALL: [Class; 8] =
        [Self::I32, Self::I64, Self::F32, Self::F64, Self::V128, Self::V256, Self::V512, Self::Ref];

    /// The spelling in disassembly.
    pub const fn name(self) -> &'static str {
        ["i32", "i64", "f32", "f64", "v128", "v256", "v512", "ref"][self as usize]
    }

    /// How many slots of its bank a register takes, which is also its alignment.
    pub const fn slots(self) -> u32 {
        [1, 2, 1, 2, 4, 8, 16, 1][self as usize]
    }

    /// The size of a register that is not a reference.
    pub const fn bytes(self) -> u32 {
        self.slots() * 4
    }

    /// Whether this is one of the three vector classes.
    pub const fn is_vector(self) -> bool {
        matches!(self, Class::V128 | Class::V256 | Class::V512)
    }

    /// Whether this holds one number.
    pub const fn is_scalar(self) -> bool {
        matches!(self, Class::I32 | Class::I64 | Class::F32 | Class::F64)
    }

    /// The extension that adds this class, unless the core has it.
    pub fn extension(self) -> Option<Extension> {
        Extension::ALL.into_iter().find(|extension| extension.class() == self)
    }

    /// The class of a scalar. A narrow one is held as its bits, with zeros above.
    pub const fn holding(element: Element) -> Class {
        match element {
            Element::F32 => Class::F32,
            Element::F64 => Class::F64,
            _ if element.bits() > 32 => Class::I64,
            _ => Class::I32,
        }
    }
}

/// What an instruction computes on: a scalar, or a vector of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The class of the registers.
    pub class: Class,
    /// The type of each lane; a scalar is one lane.
    pub lane: Element,
}

impl Type {
    /// The core's type, which is also that of instructions that have none.
    pub const I32: Type = Type::scalar(Class::I32);

    /// The types that a vector's lanes can have.
    pub const LANES: [Element; 6] = [Element::I8, Element::I16, Element::I32, Element::I64, Element::F32, Element::F64];

    /// The type of a scalar class; a vector class gets `i32` lanes.
    pub const fn scalar(class: Class) -> Type {
        let lane = match class {
            Class::I64 => Element::I64,
            Class::F32 => Element::F32,
            Class::F64 => Element::F64,
            _ => Element::I32,
        };
        Type { class, lane }
    }

    /// How many lanes a register holds.
    pub const fn lanes(self) -> u32 {
        self.class.bytes() / self.lane.bytes() as u32
    }

    /// The type as an attribute of an instruction.
    pub const fn code(self) -> u32 {
        self.class as u32 | (self.lane as u32) << 3
    }

    /// The type whose `code` this is.
    pub fn from_code(code: u32) -> Option<Type> {
        let ty =
            Type { class: Class::ALL[code as usize % 8], lane: Element::from_code(u8::try_from(code >> 3).ok()?)? };
        let scalar = ty.class.is_scalar() && ty == Type::scalar(ty.class);
        (scalar || ty.class.is_vector() && Type::LANES.contains(&ty.lane)).then_some(ty)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.class.is_vector() { write!(f, "{}x{}", self.lane, self.lanes()) } else { self.lane.fmt(f) }
    }
}
