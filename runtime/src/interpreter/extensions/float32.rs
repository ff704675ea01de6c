//! The handlers of the `f32` extension.

use crate::interpreter::fuse::{self, Group};
use crate::interpreter::translate::Translator;
use crate::interpreter::scalar;
use weir_format::Instruction;

pub(super) fn translate(translator: &mut Translator, instruction: &Instruction) {
    scalar::translate::<f32>(translator, instruction);
}

pub(super) fn fused_groups() -> &'static [Group] {
    fuse::float_groups::<f32>()
}
