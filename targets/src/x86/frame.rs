//! The stack frame. It is aligned beyond 16 bytes only if something in it is wider than that.

use iced_x86::{Code, Register};
use weir_format::FrameShape;
use weir_regalloc::{Allocation, Function, Location};

use super::assembler::{Assembler, Place};
use super::forms::{ADD_IMM, AND_IMM, LEA, MOV, STORE, SUB_IMM, TEST};
use super::registers::{FIRST_CALLEE_SAVED, GENERAL, SLOT_BYTES, STACK, View};

/// Half a page, so that neither a push nor an alignment can step over one.
pub const PROBE_BYTES: u32 = 2048;
pub const STACK_POINTER: Place = Place::Register(Register::RSP);
/// Free on entry.
pub const TEMPORARY: Place = Place::Register(Register::RAX);

/// What selection asks of the frame.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    outgoing_bytes: u32,
    local_bytes: u32,
    alignment: u32,
}

impl Needs {
    /// Room for the values of a call.
    pub fn pass(&mut self, bytes: u32, alignment: u32) {
        (self.outgoing_bytes, self.alignment) = (self.outgoing_bytes.max(bytes), self.alignment.max(alignment));
    }

    /// The offset of a new local among the others, unless the frame would pass a gigabyte.
    pub fn local(&mut self, bytes: u32, alignment: u32) -> Option<u32> {
        let start = self.local_bytes.next_multiple_of(alignment);
        (self.local_bytes, self.alignment) = (start.checked_add(bytes)?, self.alignment.max(alignment));
        (self.local_bytes < 1 << 30).then_some(start)
    }
}

/// From the stack pointer up: the values of calls, the spill slots, the locals, room to lend one register, and if it
/// is aligned the stack pointer from before.
pub struct Frame {
    slots: u32,
    pub locals: u32,
    lending: u32,
    alignment: u32,
    pub shape: FrameShape,
    /// The widest register that the function uses.
    pub widest: View,
}

/// The widest value that is ever in a spill slot.
fn widest_spill(function: &Function, allocation: &Allocation) -> Option<View> {
    let insts = || function.blocks().flat_map(|block| function.insts(block));
    let around = insts().flat_map(|inst| [allocation.moves_before(inst), allocation.moves_after(inst)]);
    let edges = function.blocks().flat_map(|block| function.edges(block)).map(|edge| allocation.moves_on(edge));
    let spills = around.chain(edges).flatten().filter(|step| matches!(step.to, Location::At { bank: STACK, .. }));
    spills.map(|step| View::of_class(function.class(step.value))).max()
}

impl Frame {
    pub fn new(function: &Function, allocation: &Allocation, needs: Needs, widest: View) -> Frame {
        let slot_bytes = allocation.bank_size(STACK) * SLOT_BYTES;
        let spilled = (slot_bytes > 0).then(|| widest_spill(function, allocation)).flatten();
        let alignment = needs.alignment.max(spilled.map_or(SLOT_BYTES, View::bytes));
        let slots = needs.outgoing_bytes.next_multiple_of(alignment);
        let locals = (slots + slot_bytes).next_multiple_of(if needs.local_bytes > 0 { alignment } else { 1 });
        let lending = (locals + needs.local_bytes).next_multiple_of(SLOT_BYTES);
        let end = lending + spilled.map_or(0, |view| if view >= View::Xmm { widest.bytes() } else { SLOT_BYTES });
        let (saved, is_linked) = (allocation.bank_size(GENERAL).saturating_sub(FIRST_CALLEE_SAVED), alignment > 16);
        // A call finds the stack at a multiple of 16, and leaves its return address there.
        let above = SLOT_BYTES * (1 + saved);
        let bytes = if is_linked { end } else { (end + above).next_multiple_of(alignment) - above };
        Frame { slots, locals, lending, alignment, shape: FrameShape { bytes, is_linked, saved }, widest }
    }

    pub fn slot(&self, unit: u32) -> Place {
        Place::stack(self.slots + unit * SLOT_BYTES)
    }

    /// Where a register waits while it carries a value from one slot to another.
    pub fn lending_slot(&self) -> Place {
        Place::stack(self.lending)
    }

    fn saved(&self) -> impl DoubleEndedIterator<Item = Place> {
        (0..self.shape.saved).map(|number| Place::Register(View::Qword.register(FIRST_CALLEE_SAVED + number)))
    }

    pub fn enter(&self, assembler: &mut Assembler) {
        self.saved().for_each(|register| assembler.plain(Code::Push_r64, &[register]));
        let FrameShape { bytes, is_linked, .. } = self.shape;
        let mut left = bytes;
        if is_linked {
            assembler.emit(MOV, 1, &[TEMPORARY, STACK_POINTER]);
            left += SLOT_BYTES;
        }
        // Touching each page in turn keeps a large frame from stepping over the stack's guard.
        while left >= PROBE_BYTES {
            assembler.emit(SUB_IMM, 1, &[STACK_POINTER, Place::Imm32(PROBE_BYTES as i32)]);
            assembler.emit(TEST, 1, &[Place::stack(0), TEMPORARY]);
            left -= PROBE_BYTES;
        }
        if left > 0 {
            assembler.emit(SUB_IMM, 1, &[STACK_POINTER, Place::Imm32(left as i32)]);
        }
        if is_linked {
            assembler.emit(AND_IMM, 1, &[STACK_POINTER, Place::Imm32(-(self.alignment as i32))]);
            assembler.emit(STORE, 1, &[Place::stack(bytes), TEMPORARY]);
        }
    }

    /// Puts in `register` the address of the values that the caller has on its stack. It leaves the flags alone.
    pub fn incoming(&self, assembler: &mut Assembler, register: Register) {
        let (FrameShape { bytes, is_linked, saved }, result) = (self.shape, Place::Register(register));
        let above = SLOT_BYTES * (1 + saved);
        if is_linked {
            assembler.emit(MOV, 1, &[result, Place::stack(bytes)]);
        }
        let address = if is_linked { Place::at(register, above as i32) } else { Place::stack(bytes + above) };
        assembler.emit(LEA, 1, &[result, address]);
    }

    /// The upper halves are cleared unless a result is in one.
    pub fn leave(&self, assembler: &mut Assembler, returns_wide: bool) {
        match self.shape {
            FrameShape { is_linked: true, bytes, .. } => assembler.emit(MOV, 1, &[STACK_POINTER, Place::stack(bytes)]),
            FrameShape { bytes: 0, .. } => {}
            FrameShape { bytes, .. } => assembler.emit(ADD_IMM, 1, &[STACK_POINTER, Place::Imm32(bytes as i32)]),
        }
        self.saved().rev().for_each(|register| assembler.plain(Code::Pop_r64, &[register]));
        if self.widest > View::Xmm && !returns_wide {
            assembler.plain(Code::VEX_Vzeroupper, &[]);
        }
        assembler.plain(Code::Retnq, &[]);
    }
}
