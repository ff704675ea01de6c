//! Kernels and host functions as x86-64 machine code, for AVX2 (`x86-64-v3`) or AVX-512 (`x86-64-v4`).
//!
//! The input has been fitted to the level by the legalizer and flattened to blocks. `select` turns its ops into
//! `machine` instructions over virtual registers, the shared allocator places those, and `emit` encodes them.
//!
//! The code is position independent, starts at offset 0, and must be loaded at a multiple of 64. A kernel is called as
//! `extern "sysv64" fn(args: *const u64, part: u64, parts: u64, scratch: *mut u8)`, where `args` has a word for each
//! scalar and then a pointer and a length in bytes for each binding. For host code, see `select/calls.rs`.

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
use weir_format::{CpuLevel, FrameShape, SiteKind};

use crate::bytecode::{self, Link};

/// What a function is compiled as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Kernel,
    /// A host function, which counts against the limits on fuel and on depth.
    Function,
    /// Host code that only passes a call on.
    Border,
}

/// A [`weir_format::Site`] that has yet to be linked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub offset: u32,
    pub kind: SiteKind,
    pub link: Option<Link>,
    /// Which step it is, or the stride of an access.
    pub number: u32,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub level: CpuLevel,
    /// The instructions, then their constants.
    pub code: Vec<u8>,
    /// How much memory a kernel's `scratch` must point to.
    pub scratch_bytes: u32,
    /// How many values live in spill slots.
    pub spills: u32,
    /// Each offset into the code at which the source location changes.
    pub locations: Vec<(u32, Loc)>,
    pub frame: FrameShape,
    pub sites: Vec<Site>,
    /// The instructions that the runtime runs for it, if there are any.
    pub steps: Option<Box<bytecode::Compiled>>,
    instruction_bytes: u32,
}

/// Compiles a kernel that has been legalized for `level`.
pub fn compile(kernel: &Function, level: CpuLevel) -> Result<Compiled> {
    compile_as(Role::Kernel, kernel, level)
}

pub fn compile_as(role: Role, function: &Function, level: CpuLevel) -> Result<Compiled> {
    let bump = bumpalo::Bump::with_capacity(256 * function.value_count());
    let (mut machine, scratch_bytes) = select::select(function, role, level, &bump)?;
    machine.finish();
    let allocation = weir_regalloc::allocate(&machine.function, &registers::file(role, level)).map_err(|error| {
        Diagnostic::new(Loc(0), format!("cannot allocate registers for @{}: {error}", function.name))
    })?;
    let emit::Emitted { bytes, code_bytes, locations, frame, sites } = emit::emit(&machine, &allocation);
    let (spills, steps) = (allocation.spills(), machine.steps.into_steps(&function.name).map(Box::new));
    Ok(Compiled {
        level,
        code: bytes,
        scratch_bytes,
        spills,
        locations,
        frame,
        sites,
        steps,
        instruction_bytes: code_bytes,
    })
}
