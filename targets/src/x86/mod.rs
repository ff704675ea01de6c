//! Kernels as x86-64 machine code, for AVX2 (`x86-64-v3`) or AVX-512 (`x86-64-v4`).
//!
//! The input is a kernel that the legalizer has fitted to the level and flattened to blocks. `select` turns its ops
//! into `machine` instructions over virtual registers, the shared allocator places those, and `emit` encodes them.
//!
//! The code is position independent, starts at offset 0, and must be loaded at a multiple of 64. It is called as
//! `extern "sysv64" fn(args: *const u64, part: u64, parts: u64, scratch: *mut u8)`, where `args` has a word for each
//! scalar and then a pointer and a length in bytes for each binding.

mod assembler;
mod emit;
mod encoding;
mod forms;
mod frame;
mod instruction;
mod listing;
mod machine;
mod registers;
mod select;

use weir_dialects::{Diagnostic, Function, Loc, Result};
use weir_format::CpuLevel;

/// A compiled kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Compiled {
    /// The instructions, then their constants.
    pub code: Vec<u8>,
    /// How much memory `scratch` must point to.
    pub scratch_bytes: u32,
    /// How many values live in spill slots.
    pub spills: u32,
    /// Each offset into the code at which the source location changes.
    pub locations: Vec<(u32, Loc)>,
    instruction_bytes: u32,
}

/// Compiles a kernel that has been legalized for `level`.
pub fn compile(kernel: &Function, level: CpuLevel) -> Result<Compiled> {
    let bump = bumpalo::Bump::with_capacity(256 * kernel.value_count());
    let (mut machine, scratch_bytes) = select::select(kernel, level, &bump)?;
    machine.finish();
    let allocation = weir_regalloc::allocate(&machine.function, &registers::file(level))
        .map_err(|error| Diagnostic::new(Loc(0), format!("cannot allocate registers for @{}: {error}", kernel.name)))?;
    let emit::Emitted { bytes, code_bytes, locations } = emit::emit(&machine, &allocation);
    Ok(Compiled { code: bytes, scratch_bytes, spills: allocation.spills(), locations, instruction_bytes: code_bytes })
}
