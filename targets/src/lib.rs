//! Weir's back ends: IR to bytecode and machine code.

pub mod bytecode;
pub mod link;
pub mod spirv;
pub mod x86;
