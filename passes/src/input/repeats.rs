//! Lowers only the first of several equal ops.
//!
//! JAX traces each call of a helper anew, so up to half the ops of a program repeat an earlier one:
//!
//! ```text
//! %a = stablehlo.compare LT, %i, %zero                %a = flow.map { i[] < 0 }
//! %b = stablehlo.compare LT, %i, %zero       =>       // %a stands for %b too.
//! ```
//!
//! The earlier op must be in a scope that is still open. Then it has run, with any assertions that it needs.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use weir_dialects::{Effect, Op, OpKind, Rewrite, Value, Values};

use super::Lower;
use crate::emit::ScopeId;

/// A larger tensor is made anew. Sharing it would keep its memory for longer, and make an update of it copy.
const MOST_SHARED_ELEMENTS: i64 = 256;

/// The latest op that has been lowered for each hash of a meaning.
pub(super) type Repeats<'a> = FxHashMap<u64, Lowered<'a>>;

pub(super) struct Lowered<'a> {
    op: &'a Op,
    scope: ScopeId,
    /// The parts of its operands and of its result at the time. A loop that is unrolled gives an op others later.
    operands: Values,
    result: Values,
}

impl<'a> Lower<'a> {
    /// Sets the result of `op` to that of an equal one, or else calls `lower`.
    pub(super) fn lower_once(&mut self, op: &'a Op, lower: impl FnOnce(&mut Self)) {
        if !self.may_share(op) {
            return lower(self);
        }
        let operands = self.get_all(&op.operands);
        let mut hasher = FxHasher::default();
        (op.kind, &op.attrs, &operands[..], self.source().ty(op.result())).hash(&mut hasher);
        let hash = hasher.finish();
        match self.repeats.get(&hash) {
            Some(earlier)
                if self.is_open(earlier.scope) && earlier.operands == operands && self.is_like(earlier.op, op) =>
            {
                self.mapping.set_parts(op.result(), &earlier.result);
            }
            _ => {
                lower(self);
                let lowered = Lowered { op, scope: self.scope(), operands, result: self.planes(op.result()) };
                self.repeats.insert(hash, lowered);
            }
        }
    }

    fn may_share(&self, op: &Op) -> bool {
        let is_small = |result: Value| {
            let ty = self.source().ty(result);
            ty.is_tensor() && ty.count().is_some_and(|count| count <= MOST_SHARED_ELEMENTS)
        };
        let is_pure = op.kind.effect() == Effect::Pure && op.regions.is_empty();
        let is_opaque =
            self.hidden.is_some() || matches!(op.kind, OpKind::HloOptimizationBarrier | OpKind::HloComposite);
        op.kind.is_stablehlo() && is_pure && !is_opaque && op.results.len() == 1 && is_small(op.result())
    }

    /// Parts have no sign, so the types in the source count too.
    fn is_like(&self, a: &Op, b: &Op) -> bool {
        let types = |op| Op::uses(op).chain([op.result()]).map(|value| self.source().ty(value));
        a.kind == b.kind && a.attrs == b.attrs && types(a).eq(types(b))
    }
}
