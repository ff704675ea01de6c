//! Errors about IR, as values.

use crate::Loc;

/// A fault at an op. The driver turns `loc` into a place in the source text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub loc: Loc,
    pub message: String,
}

impl Diagnostic {
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Diagnostic { loc, message: message.into() }
    }
}

pub type Result<T = (), E = Diagnostic> = std::result::Result<T, E>;
