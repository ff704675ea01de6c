//! Weir's back ends: IR to bytecode and machine code.

pub mod x86;
