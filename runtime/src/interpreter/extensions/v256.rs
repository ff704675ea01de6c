//! The handlers of the `v256` extension.

use crate::interpreter::fuse::Group;
use crate::interpreter::translate::Translator;
use crate::interpreter::vector;
use weir_format::Instruction;

pub(super) fn translate(translator: &mut Translator, instruction: &Instruction) {
    vector::translate::<32, 16, 8, 4>(translator, instruction);
}

pub(super) fn fused_groups() -> &'static [Group] {
    &[]
}
