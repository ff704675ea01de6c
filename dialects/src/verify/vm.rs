//! The ops of the VM dialect. The opcode table checks their types.

use weir_format::Opcode;

use super::{Check, Verdict, ensure};
use crate::{FunctionKind, Key};

impl Check<'_> {
    pub(super) fn vm(&self, opcode: Opcode) -> Verdict {
        use FunctionKind::{Initializer, VmFunc, VmKernel};
        let (op, kind) = (self.op, self.function.kind);
        ensure!(matches!(kind, VmFunc | VmKernel | Initializer), "it cannot be in a `{}`", kind.name());
        ensure!(kind != VmKernel || opcode.allowed_in_kernels(), "it cannot be in a kernel");
        crate::vm::instruction(self.function, op, opcode, |_| 0)?;

        let successors = usize::from(opcode == Opcode::Jump) + 2 * usize::from(opcode == Opcode::Branch);
        ensure!(op.successors.len() == successors, "expected {successors} successors");
        let slots = op.attrs.ints(Key::Slots);
        ensure!(slots.is_empty() || slots.len() == self.outs.len(), "`slots` must have one slot for each result");
        match opcode {
            Opcode::Return => self.expect_types("it returns", self.ins, &self.function.signature.outputs)?,
            Opcode::Call => {
                let callee = self.symbol(Key::Callee)?;
                // Functions are lowered one at a time, so the callee may be at an earlier level.
                ensure!(matches!(callee.kind, VmFunc | FunctionKind::Func), "@{} is no function", callee.name);
                if callee.kind == VmFunc {
                    self.expect_types("it passes", self.ins, &callee.signature.inputs)?;
                    self.expect_types("it receives", self.outs, &callee.signature.outputs)?;
                }
            }
            Opcode::Dispatch => {
                ensure!(self.symbol(Key::Kernel)?.kind.is_kernel(), "its `kernel` is no kernel");
            }
            Opcode::GlobalGet | Opcode::GlobalSet => {
                ensure!(self.symbol(Key::Global)?.kind.is_global(), "its `global` is no global");
            }
            Opcode::Constant => {
                ensure!(op.attrs.dense(Key::Value).is_some(), "its value must be a tensor");
            }
            _ => {}
        }
        Ok(())
    }
}
