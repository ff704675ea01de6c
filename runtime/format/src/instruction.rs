//! One decoded instruction, and its check against the opcode table.

use crate::{Attribute, Class, Extensions, Kind, Opcode, Type};
use smallvec::SmallVec;

/// A place in a function's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// What it holds.
    pub class: Class,
    /// Its first slot, in the bank of references or in that of values.
    pub slot: u32,
}

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The contents of a register.
    Register(Register),
    /// The bits of a scalar, with zeros above them.
    Immediate(Class, u64),
}

impl Operand {
    /// The class of the value.
    pub const fn class(self) -> Class {
        match self {
            Operand::Register(Register { class, .. }) | Operand::Immediate(class, _) => class,
        }
    }

    /// The register, unless this is an immediate.
    pub const fn register(self) -> Option<Register> {
        match self {
            Operand::Register(register) => Some(register),
            Operand::Immediate(..) => None,
        }
    }
}

/// A comparison, as the set of outcomes for which it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate(pub u8);

impl Predicate {
    /// Holds if `a < b`.
    pub const LESS: u8 = 1;
    /// Holds if `a == b`.
    pub const EQUAL: u8 = 2;
    /// Holds if `a > b`.
    pub const GREATER: u8 = 4;
    /// Floats: holds if either is NaN. Integers: compares without signs.
    pub const UN: u8 = 8;

    /// The spelling of each predicate, indexed by its bits.
    pub const NAMES: [&str; 16] =
        ["never", "lt", "eq", "le", "gt", "ne", "ge", "ord", "uno", "ult", "ueq", "ule", "ugt", "une", "uge", "always"];

    /// The comparison that holds when this one does not.
    pub const fn negated(self, ty: Type) -> Predicate {
        Predicate(self.0 ^ if ty.lane.is_float() { 15 } else { 7 })
    }

    /// The same comparison with its operands exchanged.
    pub const fn swapped(self) -> Predicate {
        Predicate(self.0 & (Self::EQUAL | Self::UN) | (self.0 & Self::LESS) << 2 | (self.0 & Self::GREATER) >> 2)
    }

    /// Whether `ty` has this comparison. None is constant, and integer equality has one spelling.
    pub const fn applies_to(self, ty: Type) -> bool {
        if ty.lane.is_float() { matches!(self.0, 1..=14) } else { matches!(self.0, 1..=6 | 9 | 11 | 12 | 14) }
    }
}

/// An operation with its type, registers and attributes. A `Target` attribute is the index of an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The operation.
    pub opcode: Opcode,
    /// The type that it works on.
    pub ty: Type,
    /// The registers that it writes.
    pub results: SmallVec<[Register; 2]>,
    /// What it reads. Every operand is read before any result is written.
    pub operands: SmallVec<[Operand; 3]>,
    /// The numbers that it carries.
    pub attributes: SmallVec<[u32; 4]>,
}

impl Instruction {
    /// Collects an instruction from its parts.
    pub fn new(opcode: Opcode, ty: Type, results: &[Register], operands: &[Operand], attributes: &[u32]) -> Self {
        Instruction { opcode, ty, results: results.into(), operands: operands.into(), attributes: attributes.into() }
    }

    /// Each attribute with its meaning.
    pub fn described_attributes(&self) -> impl Iterator<Item = (Attribute, u32)> {
        let list = self.opcode.row().attributes;
        self.attributes.iter().enumerate().filter_map(move |(index, &value)| Some((list.get(index)?, value)))
    }

    /// The first attribute that has the meaning `wanted`.
    pub fn attribute(&self, wanted: Attribute) -> Option<u32> {
        self.described_attributes().find(|&(attribute, _)| attribute == wanted).map(|(_, value)| value)
    }

    /// The type of the `Source` operands.
    pub fn source_type(&self) -> Option<Type> {
        Type::from_code(self.attribute(Attribute::From)?)
    }

    /// Every register that this reads or writes.
    pub fn registers(&self) -> impl Iterator<Item = Register> {
        self.results.iter().copied().chain(self.operands.iter().filter_map(|operand| operand.register()))
    }

    /// The extensions that a runtime needs for this instruction.
    pub fn extensions(&self) -> Extensions {
        let results = self.results.iter().map(|result| result.class);
        let classes = results.chain(self.operands.iter().map(|operand| operand.class())).chain([self.ty.class]);
        classes.filter_map(Class::extension).collect()
    }

    /// Checks the type, counts, classes and attributes against the table.
    pub fn check(&self) -> Result<(), String> {
        let row = self.opcode.row();
        if !row.types.contains(self.ty) {
            return Err(format!("`{}` does not have the type {}", row.name, self.ty));
        }
        if !row.results.admits(self.results.len())
            || !row.operands.admits(self.operands.len())
            || !row.attributes.admits(self.attributes.len())
        {
            return Err(format!("`{}` has the wrong number of results, operands or attributes", row.name));
        }
        if !self.attributes_are_valid() {
            return Err(format!("an attribute of `{}` does not suit the type {}", row.name, self.ty));
        }
        let results = self.results.iter().enumerate().map(|(i, it)| ("result", i, row.results.get(i), it.class));
        let operands = self.operands.iter().enumerate().map(|(i, it)| ("operand", i, row.operands.get(i), it.class()));
        for (role, index, kind, class) in results.chain(operands) {
            if kind == Some(Kind::Ref) && class != Class::Ref {
                return Err(format!("{role} {index} of `{}` uses a value as a reference", row.name));
            }
            if !kind.is_some_and(|kind| self.admits(kind, class)) {
                return Err(format!("{role} {index} of `{}.{}` cannot be {}", row.name, self.ty, class.name()));
            }
        }
        Ok(())
    }

    fn admits(&self, kind: Kind, class: Class) -> bool {
        match kind {
            Kind::Same => class == self.ty.class,
            Kind::Source => self.source_type().is_some_and(|source| source.class == class),
            Kind::Lane => class == Class::holding(self.ty.lane),
            Kind::Word => class == Class::I32,
            Kind::Mask if self.opcode == Opcode::Compare && self.ty.lanes() <= 32 => class == Class::I32,
            Kind::Mask | Kind::Size => matches!(class, Class::I32 | Class::I64),
            Kind::Bits => class != Class::Ref && class.slots() == self.ty.class.slots(),
            Kind::Ref => class == Class::Ref,
            Kind::Any => !class.is_vector() || matches!(self.opcode, Opcode::Call | Opcode::Return),
        }
    }

    fn attributes_are_valid(&self) -> bool {
        let (ty, numbers) = (self.ty, &self.attributes);
        let source = self.source_type().filter(|source| source.class.is_vector() == ty.class.is_vector());
        match self.opcode {
            Opcode::Branch | Opcode::Compare => u8::try_from(numbers[0]).is_ok_and(|it| Predicate(it).applies_to(ty)),
            Opcode::ConvertS | Opcode::ConvertU => source.is_some_and(|source| converts(source, ty)),
            Opcode::Gather | Opcode::Scatter => source.is_some_and(|it| it.lane.is_integer() && it.lane.bits() >= 32),
            Opcode::Literal => numbers.len() <= ty.class.slots() as usize,
            Opcode::Shuffle => source.is_some_and(|source| {
                let in_range = numbers[1..].iter().all(|&lane| lane < 2 * source.lanes());
                source.lane == ty.lane && numbers.len() - 1 <= ty.lanes() as usize && in_range
            }),
            _ => true,
        }
    }
}

/// Lanes convert between any two types, except that a float meets no integer below 32 bits.
fn converts(from: Type, to: Type) -> bool {
    let same_family = from.lane.is_float() == to.lane.is_float();
    from.lane != to.lane && (same_family || from.lane.bits().min(to.lane.bits()) >= 32)
}
