//! What folding does only for shaders.

mod composites;
mod members;

pub use members::whole_accesses;
