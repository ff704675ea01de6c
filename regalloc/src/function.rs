//! The allocator's view of a function: blocks of instructions that use and define values.

use std::ops::Range;

use crate::{BankId, ClassId};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The number, for indexing a side table.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An SSA value, numbered in order of creation.
    Value;
    /// A block, numbered in layout order. Block 0 is the entry.
    Block;
    /// An instruction, numbered in layout order.
    Inst;
    /// A jump from one block to another, numbered in layout order.
    Edge;
}

/// Where an instruction needs an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// Read from a register.
    Use,
    /// Read from a register, a spill slot or the constant pool.
    UseAnywhere,
    /// Read from the register of the instruction's [`Constraint::DefTied`] operand.
    UseTied,
    /// Read from this unit of a finite bank, which the instruction may overwrite.
    UseFixed(u8),
    /// Written to a register after all uses are read, so it may overlap a use that ends here.
    Def,
    /// As `Def`, and cheaper in the register of one of the uses; the first is the best.
    DefReusing,
    /// Written to a register that overlaps no use.
    DefEarly,
    /// Written over the instruction's [`Constraint::UseTied`] operand.
    DefTied,
    /// Written to this unit of a finite bank.
    DefFixed(u8),
}

impl Constraint {
    /// Whether the operand is written.
    pub const fn is_def(self) -> bool {
        use Constraint::*;
        matches!(self, Def | DefReusing | DefEarly | DefTied | DefFixed(_))
    }

    pub(crate) const fn fixed_unit(self) -> Option<u8> {
        match self {
            Constraint::UseFixed(unit) | Constraint::DefFixed(unit) => Some(unit),
            _ => None,
        }
    }
}

/// One value that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The value.
    pub value: Value,
    /// Where it must be.
    pub constraint: Constraint,
}

impl Operand {
    /// A value read from a register.
    pub const fn read(value: Value) -> Operand {
        Operand { value, constraint: Constraint::Use }
    }

    /// A value written to a register.
    pub const fn write(value: Value) -> Operand {
        Operand { value, constraint: Constraint::Def }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueData {
    pub class: ClassId,
    pub is_constant: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct BlockData {
    pub params: Range<u32>,
    pub insts: Range<u32>,
    pub edges: Range<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct EdgeData {
    pub from: Block,
    pub to: Block,
    pub args: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Clobber {
    pub inst: Inst,
    pub bank: BankId,
    pub units: u64,
}

pub(crate) fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// A function in SSA form, built in layout order. Any control flow is allowed.
///
/// An instruction that clobbers a bank, or has a fixed operand in it, has only fixed operands in that bank.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub(crate) values: Vec<ValueData>,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) edges: Vec<EdgeData>,
    pub(crate) insts: Vec<Range<u32>>,
    pub(crate) operands: Vec<Operand>,
    pub(crate) clobbers: Vec<Clobber>,
    lists: Vec<Value>,
}

impl Function {
    /// Makes a value, to be defined once by an instruction or as a block's parameter.
    pub fn value(&mut self, class: ClassId) -> Value {
        self.values.push(ValueData { class, is_constant: false });
        Value(self.values.len() as u32 - 1)
    }

    /// Makes a value of a finite bank that has no definition: a move makes it wherever it is needed.
    pub fn constant(&mut self, class: ClassId) -> Value {
        self.values.push(ValueData { class, is_constant: true });
        Value(self.values.len() as u32 - 1)
    }

    /// Starts the next block.
    pub fn block(&mut self, params: impl IntoIterator<Item = Value>) -> Block {
        let (inst, edge) = (self.insts.len() as u32, self.edges.len() as u32);
        let params = self.list(params);
        self.blocks.push(BlockData { params, insts: inst..inst, edges: edge..edge });
        Block(self.blocks.len() as u32 - 1)
    }

    /// Appends an instruction to the last block.
    pub fn inst(&mut self, operands: impl IntoIterator<Item = Operand>) -> Inst {
        let start = self.operands.len() as u32;
        self.operands.extend(operands);
        self.insts.push(start..self.operands.len() as u32);
        self.last_block().insts.end += 1;
        Inst(self.insts.len() as u32 - 1)
    }

    /// Declares that the last instruction destroys these units, one for each bit, of a finite bank.
    pub fn clobber(&mut self, bank: BankId, units: u64) {
        self.clobbers.push(Clobber { inst: Inst(self.insts.len() as u32 - 1), bank, units });
    }

    /// Adds a successor, which may not exist yet, to the last block.
    pub fn edge(&mut self, to: Block, args: impl IntoIterator<Item = Value>) -> Edge {
        let args = self.list(args);
        self.last_block().edges.end += 1;
        self.edges.push(EdgeData { from: Block(self.blocks.len() as u32 - 1), to, args });
        Edge(self.edges.len() as u32 - 1)
    }

    /// The class of `value`.
    pub fn class(&self, value: Value) -> ClassId {
        self.values[value.index()].class
    }

    /// Every block, in layout order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// The parameters of `block`.
    pub fn params(&self, block: Block) -> &[Value] {
        &self.lists[span(&self.blocks[block.index()].params)]
    }

    /// The instructions of `block`.
    pub fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> + use<> {
        self.blocks[block.index()].insts.clone().map(Inst)
    }

    /// The edges that leave `block`.
    pub fn edges(&self, block: Block) -> impl DoubleEndedIterator<Item = Edge> + use<> {
        self.blocks[block.index()].edges.clone().map(Edge)
    }

    /// The block that `edge` enters.
    pub fn target(&self, edge: Edge) -> Block {
        self.edges[edge.index()].to
    }

    /// The values that `edge` passes to its target's parameters.
    pub fn args(&self, edge: Edge) -> &[Value] {
        &self.lists[span(&self.edges[edge.index()].args)]
    }

    /// The operands of `inst`.
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[span(&self.insts[inst.index()])]
    }

    pub(crate) fn all_values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.values.len() as u32).map(Value)
    }

    pub(crate) fn is_constant(&self, value: Value) -> bool {
        self.values[value.index()].is_constant
    }

    /// Each argument of `edge`, with the parameter that receives it.
    pub(crate) fn bindings(&self, edge: Edge) -> impl Iterator<Item = (Value, Value)> {
        self.args(edge).iter().copied().zip(self.params(self.target(edge)).iter().copied())
    }

    fn list(&mut self, values: impl IntoIterator<Item = Value>) -> Range<u32> {
        let start = self.lists.len() as u32;
        self.lists.extend(values);
        start..self.lists.len() as u32
    }

    fn last_block(&mut self) -> &mut BlockData {
        self.blocks.last_mut().expect("a block is started first")
    }
}
