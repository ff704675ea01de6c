//! Snapshot, end-to-end and property tests of Weir.

pub mod random;
pub mod tensors;
