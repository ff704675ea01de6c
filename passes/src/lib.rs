//! Weir's IR-to-IR steps, from StableHLO to allocated VM code.

pub mod legalize;
pub mod vm;
