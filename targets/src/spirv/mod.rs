//! SPIR-V in both directions. Its ids exist only here.

mod export;
mod import;

pub use export::export;
pub use import::{ImportError, import};

/// Whether `bytes` start as a SPIR-V module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    let magic = rspirv::spirv::MAGIC_NUMBER;
    bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
}

/// The name under which a module imports the instructions of [`weir_dialects::spirv::Glsl`].
const GLSL: &str = "GLSL.std.450";
