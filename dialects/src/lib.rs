//! Weir's IR: its dialects, parser, printer and verifier.

mod diagnostic;
mod ir;
mod ops;

pub use diagnostic::{Diagnostic, Result};
pub use ir::*;
pub use ops::*;
pub use weir_format::Element;
