//! Constant folding and rewrites of pure scalar code.

pub(crate) mod integer;
