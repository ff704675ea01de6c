//! The handlers of the `i64` extension.

use crate::interpreter::fuse::{self, Group};
use crate::interpreter::translate::Translator;
use crate::interpreter::scalar;
use weir_format::Instruction;

pub(super) fn translate(translator: &mut Translator, instruction: &Instruction) {
    scalar::translate::<i64>(translator, instruction);
}

pub(super) fn fused_groups() -> &'static [Group] {
    fuse::integer_groups::<i64>()
}
