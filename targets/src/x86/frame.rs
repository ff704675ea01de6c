//! The stack frame: saved registers, and spill slots aligned to their width.

use iced_x86::{Code, Register};
use weir_regalloc::Allocation;

use super::assembler::{Assembler, Place};
use super::forms::{AND_IMM, MOV, STORE, SUB_IMM, TEST};
use super::registers::{FIRST_CALLEE_SAVED, GENERAL, SLOT_BYTES, STACK, View};

const PAGE_BYTES: u32 = 4096;
const STACK_POINTER: Place = Place::Register(Register::RSP);
/// Free on entry.
const TEMPORARY: Place = Place::Register(Register::RAX);

/// From the stack pointer up: the spill slots, room to lend one register, and the caller's stack pointer.
pub struct Frame {
    saved: std::ops::Range<u32>,
    slot_bytes: u32,
    /// The widest register that the function uses.
    pub widest: View,
}

impl Frame {
    pub fn new(allocation: &Allocation, widest: View) -> Frame {
        let slot_bytes = (allocation.bank_size(STACK) * SLOT_BYTES).next_multiple_of(widest.bytes());
        Frame { saved: FIRST_CALLEE_SAVED..allocation.bank_size(GENERAL), slot_bytes, widest }
    }

    /// Where a register waits while it carries a value from one slot to another.
    pub fn lending_slot(&self) -> Place {
        Place::stack(self.slot_bytes)
    }

    fn link_offset(&self) -> u32 {
        self.slot_bytes + self.widest.bytes()
    }

    pub fn enter(&self, assembler: &mut Assembler) {
        for unit in self.saved.clone() {
            assembler.plain(Code::Push_r64, &[Place::Register(View::Qword.register(unit))]);
        }
        if self.slot_bytes == 0 {
            return;
        }
        assembler.emit(MOV, 1, &[TEMPORARY, STACK_POINTER]);
        // Touching each page in turn keeps a large frame from stepping over the stack's guard.
        let mut left = self.link_offset() + SLOT_BYTES;
        while left >= PAGE_BYTES / 2 {
            assembler.emit(SUB_IMM, 1, &[STACK_POINTER, Place::Imm32(PAGE_BYTES as i32 / 2)]);
            assembler.emit(TEST, 1, &[Place::stack(0), TEMPORARY]);
            left -= PAGE_BYTES / 2;
        }
        assembler.emit(SUB_IMM, 1, &[STACK_POINTER, Place::Imm32(left as i32)]);
        assembler.emit(AND_IMM, 1, &[STACK_POINTER, Place::Imm32(-(self.widest.bytes() as i32))]);
        assembler.emit(STORE, 1, &[Place::stack(self.link_offset()), TEMPORARY]);
    }

    pub fn leave(&self, assembler: &mut Assembler) {
        if self.slot_bytes > 0 {
            assembler.emit(MOV, 1, &[STACK_POINTER, Place::stack(self.link_offset())]);
        }
        for unit in self.saved.clone().rev() {
            assembler.plain(Code::Pop_r64, &[Place::Register(View::Qword.register(unit))]);
        }
        if self.widest > View::Xmm {
            assembler.plain(Code::VEX_Vzeroupper, &[]);
        }
        assembler.plain(Code::Retnq, &[]);
    }
}
