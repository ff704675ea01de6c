//! A function of machine instructions, and its builder.
//!
//! The builder shares equal pure instructions, and puts each before the outermost loop in which it is invariant.
//! So selection may emit freely; what nothing reads is dropped afterwards.

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use rustc_hash::FxHashMap;
use weir_dialects::Loc;
use weir_format::SiteKind;
use weir_regalloc::{self as regalloc, Constraint, Operand, Value};

use super::forms::Form;
use super::frame::Needs;
use super::instruction::{Arg, Call, Callee, Condition, Effect, Inst, Opcode, Operation, Output, Reg};
use super::registers::{FIRST_CALLEE_SAVED, GENERAL, MASK, VECTOR, View};
use super::{Role, Site};
use crate::bytecode::{self, Link};

/// The sites that every host function has.
pub const OVERFLOW: u32 = 0;
pub const ENTRY_FUEL: u32 = 1;

/// The bytes of a constant of any class, with zeros past its end.
pub type Constant = [u8; 64];

pub struct Block<'a> {
    pub params: &'a [Value],
    pub insts: BumpVec<'a, Inst>,
    /// The comparison that decides between two edges: the first is taken if the condition holds.
    pub branch: Option<(Inst, Condition)>,
    /// None for a block that returns.
    pub edges: BumpVec<'a, (u32, &'a [Value])>,
    /// The innermost loop around it.
    pub inside: Option<Loop>,
    /// Whether some block jumps back to it.
    pub repeats: bool,
}

/// A loop, as the blocks before and at its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub preheader: u32,
    pub header: u32,
}

#[derive(Clone, Copy)]
struct ValueInfo<'a> {
    block: u32,
    constant: Option<&'a Constant>,
}

pub struct Machine<'a> {
    pub bump: &'a Bump,
    pub role: Role,
    pub needs: Needs,
    pub calls: Vec<Call>,
    /// Without their offsets.
    pub sites: Vec<Site>,
    pub steps: bytecode::Emitter,
    /// In layout order, in which dominators come first.
    pub blocks: BumpVec<'a, Block<'a>>,
    pub current: u32,
    pub loc: Loc,
    /// Holds the values from the start, and the code after [`Machine::finish`].
    pub function: regalloc::Function,
    /// The function's arguments, which the allocator sees as the results of a first instruction.
    arguments: BumpVec<'a, Operand>,
    values: BumpVec<'a, ValueInfo<'a>>,
    constants: FxHashMap<(View, &'a Constant), Value>,
    shared: FxHashMap<(u32, Operation), Value>,
}

impl<'a> Machine<'a> {
    pub fn new(bump: &'a Bump, role: Role, expected_values: usize) -> Machine<'a> {
        let site = |kind| Site { offset: 0, kind, link: None, number: 0, loc: Loc(0) };
        Machine {
            bump,
            role,
            needs: Needs::default(),
            calls: Vec::new(),
            sites: if role == Role::Function {
                [SiteKind::Overflow, SiteKind::EntryFuel].map(site).into()
            } else {
                Vec::new()
            },
            steps: bytecode::Emitter::default(),
            blocks: BumpVec::new_in(bump),
            current: 0,
            loc: Loc(0),
            function: regalloc::Function::default(),
            arguments: BumpVec::new_in(bump),
            values: BumpVec::with_capacity_in(expected_values, bump),
            constants: FxHashMap::default(),
            shared: FxHashMap::default(),
        }
    }

    pub fn new_value(&mut self, view: View, block: u32) -> Reg {
        self.values.push(ValueInfo { block, constant: None });
        Reg { value: self.function.value(view.class()), view }
    }

    /// An argument that arrives in a register.
    pub fn argument(&mut self, view: View, unit: u8) -> Reg {
        let reg = self.new_value(view, 0);
        self.arguments.push(Operand { value: reg.value, constraint: Constraint::DefFixed(unit) });
        reg
    }

    pub fn constant(&mut self, view: View, mut bytes: Constant) -> Reg {
        let whole = View::of_class(view.class());
        bytes[whole.bytes() as usize..].fill(0);
        if let Some(&value) = self.constants.get(&(whole, &bytes)) {
            return Reg { value, view };
        }
        let (value, bytes) = (self.function.constant(view.class()), &*self.bump.alloc(bytes));
        self.values.push(ValueInfo { block: 0, constant: Some(bytes) });
        self.constants.insert((whole, bytes), value);
        Reg { value, view }
    }

    /// A constant whose lanes, of `width` bytes each, are the low ends of what `lane` gives.
    pub fn lanes(&mut self, view: View, width: u32, lane: impl Fn(u32) -> u64) -> Reg {
        let mut bytes = [0; 64];
        for (chunk, index) in bytes.chunks_mut(width as usize).zip(0..(view.bytes() / width).max(1)) {
            chunk.copy_from_slice(&lane(index).to_le_bytes()[..width as usize]);
        }
        self.constant(view, bytes)
    }

    /// A constant that fills a general or mask register.
    pub fn integer(&mut self, view: View, bits: u64) -> Reg {
        self.lanes(view, view.bytes(), |_| bits)
    }

    pub fn constant_of(&self, value: Value) -> Option<&'a Constant> {
        self.values[value.index()].constant
    }

    pub fn defining_block(&self, value: Value) -> u32 {
        self.values[value.index()].block
    }

    /// Whether `value` is defined before the innermost loop around the current block.
    pub fn is_invariant(&self, value: Value) -> bool {
        self.blocks[self.current as usize].inside.is_some_and(|inside| self.defining_block(value) < inside.header)
    }

    /// Adds an instruction that has a result.
    pub fn define(&mut self, operation: Operation, effect: Effect) -> Reg {
        let is_lea = operation.opcode == Opcode::Form(super::forms::LEA);
        let reads = !is_lea && operation.args.iter().any(|arg| matches!(arg, Arg::Mem(_)));
        self.place(operation, if reads { Effect::Pinned } else { effect })
    }

    /// Adds a read of memory that does not change, which is as good as pure.
    pub fn steady(&mut self, form: Form, view: View, args: &[Arg]) -> Reg {
        self.place(Operation::new(Opcode::Form(form), Output::Named(view), args), Effect::Pure)
    }

    fn place(&mut self, operation: Operation, effect: Effect) -> Reg {
        let (Output::Named(view) | Output::Implicit(view, _)) = operation.output else {
            unreachable!("an instruction with a result")
        };
        let mut block = self.current;
        if effect == Effect::Pure {
            let mut latest = 0;
            operation.uses(|operand| latest = latest.max(self.defining_block(operand.value)));
            while let Some(inside) = self.blocks[block as usize].inside.filter(|inside| latest < inside.header) {
                block = inside.preheader;
            }
            let next = Value(self.values.len() as u32);
            let value = *self.shared.entry((block, operation)).or_insert(next);
            if value != next {
                return Reg { value, view };
            }
        }
        let result = self.new_value(view, block);
        self.blocks[block as usize].insts.push(Inst { operation, result: Some(result.value), effect, loc: self.loc });
        result
    }

    /// Adds an instruction that is pure unless it reads memory.
    pub fn op(&mut self, form: Form, view: View, args: &[Arg]) -> Reg {
        self.define(Operation::new(Opcode::Form(form), Output::Named(view), args), Effect::Pure)
    }

    /// Adds an instruction that stays where it is.
    pub fn pinned(&mut self, form: Form, view: View, args: &[Arg]) -> Reg {
        self.define(Operation::new(Opcode::Form(form), Output::Named(view), args), Effect::Pinned)
    }

    /// A new register of class `view` that holds as much of `source` as both have.
    pub fn copy(&mut self, view: View, source: Reg, effect: Effect) -> Reg {
        self.define(Operation::new(Opcode::Copy, Output::Named(view), &[Arg::Reg(source.view(view))]), effect)
    }

    /// An instruction without a result, not yet added.
    pub fn statement(&self, form: Form, args: &[Arg], effect: Effect) -> Inst {
        Inst { operation: Operation::new(Opcode::Form(form), Output::None, args), result: None, effect, loc: self.loc }
    }

    pub fn push(&mut self, inst: Inst) {
        self.blocks[self.current as usize].insts.push(inst);
    }

    /// Adds an instruction that has no result and is always kept.
    pub fn effect(&mut self, opcode: Opcode, args: &[Arg]) {
        let operation = Operation::new(opcode, Output::None, args);
        self.push(Inst { operation, result: None, effect: Effect::Writes, loc: self.loc });
    }

    pub fn call(&mut self, call: Call) {
        self.effect(Opcode::Call(self.calls.len() as u32), &[]);
        self.calls.push(call);
    }

    pub fn site(&mut self, kind: SiteKind, link: Option<Link>, number: u32) -> u32 {
        self.sites.push(Site { offset: 0, kind, link, number, loc: self.loc });
        self.sites.len() as u32 - 1
    }

    /// Drops what nothing needs, and describes the rest to the allocator.
    pub fn finish(&mut self) {
        let needed = self.bump.alloc_slice_fill_copy(self.values.len(), false);
        self.calls.iter().flat_map(|call| &call.uses).for_each(|used| needed[used.0.value.index()] = true);
        for block in self.blocks.iter_mut().rev() {
            block.insts.extend(block.branch.map(|(test, _)| Inst { effect: Effect::Writes, ..test }));
            block.edges.iter().flat_map(|edge| edge.1).for_each(|arg| needed[arg.index()] = true);
            let (mut kept, mut next_is_kept) = (block.insts.len(), false);
            for index in (0..block.insts.len()).rev() {
                let inst = block.insts[index];
                next_is_kept = match inst.effect {
                    Effect::Writes => true,
                    Effect::Test => next_is_kept,
                    Effect::Pure | Effect::Pinned => inst.result.is_some_and(|result| needed[result.index()]),
                };
                if next_is_kept {
                    inst.operation.uses(|operand| needed[operand.value.index()] = true);
                    kept -= 1;
                    block.insts[kept] = inst;
                }
            }
            block.insts.drain(..kept);
        }
        let mut operands = BumpVec::new_in(self.bump);
        for block in &self.blocks {
            if self.function.block(block.params.iter().copied()) == regalloc::Block(0) {
                self.function.inst(self.arguments.iter().copied());
            }
            for inst in &block.insts {
                if let Opcode::Call(call) = inst.operation.opcode {
                    describe_call(&mut self.function, &self.calls[call as usize]);
                    continue;
                }
                operands
                    .extend(inst.result.map(|value| Operand { value, constraint: inst.operation.result_constraint() }));
                inst.operation.uses(|operand| operands.push(operand));
                self.function.inst(operands.drain(..));
            }
            for &(target, args) in &block.edges {
                self.function.edge(regalloc::Block(target), args.iter().copied());
            }
        }
    }
}

fn describe_call(function: &mut regalloc::Function, Call { callee, uses, results }: &Call) {
    let results =
        results.iter().map(|&(reg, unit)| Operand { value: reg.value, constraint: Constraint::DefFixed(unit) });
    let uses = uses.iter().map(|&(reg, unit)| Operand { value: reg.value, constraint: Constraint::UseFixed(unit) });
    function.inst(results.chain(uses));
    if *callee != Callee::Caller {
        for (bank, units) in [(GENERAL, (1 << FIRST_CALLEE_SAVED) - 1), (VECTOR, u64::MAX), (MASK, u64::MAX)] {
            function.clobber(bank, units);
        }
    }
}
