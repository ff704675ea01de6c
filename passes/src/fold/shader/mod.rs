//! What folding does only for shaders.

mod composites;
mod members;
mod private;

pub use members::whole_accesses;
pub use private::private_to_local;
