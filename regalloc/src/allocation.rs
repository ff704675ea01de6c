//! The result of allocation.

use std::ops::Range;

use crate::function::span;
use crate::{BankId, Block, Edge, Function, Inst, Value};

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// In a register or slot: the units of `bank` from `unit` on.
    At {
        /// The bank.
        bank: BankId,
        /// The first unit.
        unit: u32,
    },
    /// Nowhere: the value is a constant.
    Constant,
}

impl Location {
    /// The first unit of a register or slot.
    ///
    /// # Panics
    /// On a constant.
    pub fn unit(self) -> u32 {
        match self {
            Location::At { unit, .. } => unit,
            Location::Constant => panic!("a constant has no unit"),
        }
    }
}

/// Where an instruction finds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    /// The place.
    pub location: Location,
    /// For a counted reference: nothing reads the value after this operand. On a result, it is never read.
    pub last: bool,
}

/// A copy that the allocation needs. Both ends may be spill slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The value that is copied, which tells the width.
    pub value: Value,
    /// The source.
    pub from: Location,
    /// The destination, which holds no reference.
    pub to: Location,
    /// For a counted reference: the source is not needed again, so its count passes to the destination.
    pub last: bool,
}

/// A place for every operand, and the moves between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    pub(crate) homes: Vec<Location>,
    pub(crate) reachable: Vec<bool>,
    pub(crate) unused: Vec<bool>,
    pub(crate) operands: Vec<Placed>,
    pub(crate) moves: Vec<Move>,
    pub(crate) before: Vec<Range<u32>>,
    pub(crate) after: Vec<Range<u32>>,
    pub(crate) on_edge: Vec<Range<u32>>,
    pub(crate) released: Vec<Value>,
    pub(crate) releases: Vec<Range<u32>>,
    pub(crate) bank_sizes: Vec<u32>,
    pub(crate) spills: u32,
}

impl Allocation {
    /// Where `value` is for its whole life. A value of an unbounded bank is never anywhere else.
    pub fn home(&self, value: Value) -> Location {
        self.homes[value.index()]
    }

    /// Whether some path leads to `block`. The others have no allocation, and must be left out of the code.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.reachable[block.index()]
    }

    /// Whether nothing reads `value`. No edge writes to an unused parameter.
    pub fn is_unused(&self, value: Value) -> bool {
        self.unused[value.index()]
    }

    /// The places of the operands of `inst`, in their order.
    pub fn operands(&self, function: &Function, inst: Inst) -> &[Placed] {
        &self.operands[span(&function.insts[inst.index()])]
    }

    /// The moves to make, in order, just before `inst`.
    pub fn moves_before(&self, inst: Inst) -> &[Move] {
        &self.moves[span(&self.before[inst.index()])]
    }

    /// The moves to make, in order, just after `inst`.
    pub fn moves_after(&self, inst: Inst) -> &[Move] {
        &self.moves[span(&self.after[inst.index()])]
    }

    /// The counted references that die when `edge` is taken. Release them before the edge's moves.
    pub fn releases_on(&self, edge: Edge) -> &[Value] {
        &self.released[span(&self.releases[edge.index()])]
    }

    /// The moves to make, in order, when `edge` is taken.
    pub fn moves_on(&self, edge: Edge) -> &[Move] {
        &self.moves[span(&self.on_edge[edge.index()])]
    }

    /// One more than the highest unit in use in `bank`.
    pub fn bank_size(&self, bank: BankId) -> u32 {
        self.bank_sizes[usize::from(bank)]
    }

    /// How many values live in spill slots.
    pub fn spills(&self) -> u32 {
        self.spills
    }
}
