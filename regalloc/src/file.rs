//! Register files: banks of units, and classes of aligned runs of those units.

use crate::Function;

/// An index into [`RegisterFile::banks`].
pub type BankId = u8;
/// An index into [`RegisterFile::classes`].
pub type ClassId = u8;

/// A row of units, numbered from zero. Lower units are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// This many registers, 64 at most. Each of its classes is one unit wide and has a spill class.
    Finite(u8),
    /// As many units as it takes, shared by classes of all widths.
    Alias,
    /// As many units as it takes. Each width is coloured apart, and they lie end to end, widest first.
    Append,
}

/// The places where a kind of value can live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    /// The bank that holds it.
    pub bank: BankId,
    /// How many units it takes, and their alignment: a power of two, 64 at most.
    pub width: u8,
    /// The class, in an unbounded bank, of its spill slots.
    pub spill: Option<ClassId>,
    /// Whether it holds counted references, whose ends the allocation reports. Its bank is unbounded.
    pub counted: bool,
}

impl Class {
    /// A class of an unbounded bank.
    pub const fn slots(bank: BankId, width: u8) -> Class {
        Class { bank, width, spill: None, counted: false }
    }

    /// A class of counted references in an unbounded bank.
    pub const fn references(bank: BankId) -> Class {
        Class { bank, width: 1, spill: None, counted: true }
    }

    /// A class of a finite bank.
    pub const fn registers(bank: BankId, spill: ClassId) -> Class {
        Class { bank, width: 1, spill: Some(spill), counted: false }
    }
}

/// Everything that the allocator knows about a target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterFile {
    /// The banks.
    pub banks: Vec<Bank>,
    /// The classes.
    pub classes: Vec<Class>,
}

impl RegisterFile {
    pub(crate) fn class(&self, class: ClassId) -> Class {
        self.classes[usize::from(class)]
    }

    pub(crate) fn bank_of(&self, class: ClassId) -> Bank {
        self.banks[usize::from(self.class(class).bank)]
    }

    /// The class in which a value of `class` can always be put aside.
    pub(crate) fn memory_class(&self, class: ClassId) -> ClassId {
        self.class(class).spill.unwrap_or(class)
    }

    /// How many units of `bank`, its own or that of its spill slots, a value of `class` takes.
    pub(crate) fn width_in(&self, class: ClassId, bank: BankId) -> u32 {
        let own = self.class(class);
        if own.bank == bank { own.width } else { self.class(self.memory_class(class)).width }.into()
    }

    /// This file with its widths laid end to end, if `function` mixes widths in an aliased bank.
    pub(crate) fn appended_alternative(&self, function: &Function) -> Option<RegisterFile> {
        let aliased = function.values.iter().filter(|value| self.bank_of(value.class) == Bank::Alias);
        let widths = aliased.fold(0, |widths, value| widths | self.class(value.class).width);
        let append = |&bank: &Bank| if bank == Bank::Alias { Bank::Append } else { bank };
        (widths.count_ones() > 1)
            .then(|| RegisterFile { banks: self.banks.iter().map(append).collect(), classes: self.classes.clone() })
    }
}
