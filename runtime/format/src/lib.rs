//! The layout of a Weir module and its opcode table.

mod element;
mod float;

pub use element::Element;
pub use float::{FloatFormat, Specials};
