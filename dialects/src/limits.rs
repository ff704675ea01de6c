//! The most that source text may ask for. Each is far above what exported programs hold.

/// Of regions, types and attributes, counted together.
pub const NESTING: usize = 200;
pub const RANK: usize = 32;
/// Of a tensor or memref. Its size in bytes then fits an `index` with room to spare.
pub const ELEMENTS: i64 = 1 << 44;
pub const LANES: i64 = 4096;
/// Of one op.
pub const RESULTS: usize = 1 << 20;
/// Of a file of text.
pub const SOURCE_BYTES: u64 = (4 << 30) - 1;
