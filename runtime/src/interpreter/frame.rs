//! The value registers of one call.

use bytemuck::Pod;
use weir_format::{Operand, Register};

/// The start of a frame. Offsets and registers given to it must come from the translation of its function.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Frame(pub(super) *mut u8);

/// Where a register starts in its frame.
pub(super) fn offset(register: Register) -> u32 {
    register.slot * 4
}

impl Frame {
    #[inline(always)]
    pub(super) fn read<T: Pod>(self, offset: u32) -> T {
        // SAFETY: the offset is that of a register in the frame, the stack is initialised, and any bits are a `T`.
        unsafe { self.0.add(offset as usize).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub(super) fn write<T: Pod>(self, offset: u32, value: T) {
        // SAFETY: the offset is that of a register in the frame.
        unsafe { self.0.add(offset as usize).cast::<T>().write_unaligned(value) }
    }

    /// The contents of a scalar register, with zeros above.
    #[inline(always)]
    pub fn bits(self, register: Register) -> u64 {
        if register.class.slots() == 1 {
            self.read::<u32>(offset(register)).into()
        } else {
            self.read(offset(register))
        }
    }

    /// Fills a scalar register with the low end of `bits`.
    #[inline(always)]
    pub fn set_bits(self, register: Register, bits: u64) {
        if register.class.slots() == 1 {
            self.write(offset(register), bits as u32)
        } else {
            self.write(offset(register), bits)
        }
    }

    /// The value of a scalar operand, with zeros above.
    #[inline(always)]
    pub(super) fn scalar(self, operand: Operand) -> u64 {
        match operand {
            Operand::Register(register) => self.bits(register),
            Operand::Immediate(_, bits) => bits,
        }
    }
}
