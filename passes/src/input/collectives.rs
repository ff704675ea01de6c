//! Collectives over a mesh of one device. The verifier has refused any that name another process.

use smallvec::smallvec;
use weir_dialects::views::{HloPermuteOp, UnaryOp};
use weir_dialects::{Element, Op, Value, Values};

use super::Lower;

impl Lower<'_> {
    /// The process gets its own operands back. A reduction has nothing to combine, but it may widen them.
    pub(super) fn share(&mut self, op: &Op) -> Values {
        let own_part = |(&operand, result): (&Value, Value)| {
            self.convert_planes(&self.planes(operand), self.element(operand), self.element(result))
        };
        op.operands.iter().zip(op.results.iter()).flat_map(own_part).collect()
    }

    /// A process that is no pair's target gets zeros.
    pub(super) fn permute(&mut self, op: &Op) -> Values {
        let (planes, dims) = self.operand(UnaryOp::new(op).operand());
        if !HloPermuteOp::new(op).pairs().is_empty() {
            return planes;
        }
        let element = self.element(op.result()).part().signless();
        smallvec![self.zeros(&dims, element); planes.len()]
    }

    pub(super) fn process_number(&mut self) -> Values {
        smallvec![self.zeros(&[], Element::I32)]
    }
}
