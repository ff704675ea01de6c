//! Which ops of a host function can move into a kernel that runs on one thread.
//!
//! That is right for work that is too small to share between threads, and for the loops, branches and scalar arithmetic
//! around it. A kernel neither traps nor calls, so any op that may do so stays with the host.

use weir_dialects::views::{BinaryOp, CmpIOp, DimOp, ForOp, ReshapeOp, SelectOp};
use weir_dialects::{Effect, Function, IntPredicate, Op, OpKind, Type, Value};

use super::groups::Member;
use crate::analysis::flows::is_control;
use crate::analysis::stage::is_stage;

/// How many stages `op` is or holds, if it can move.
pub(super) fn small_stages(function: &Function, op: &Op) -> Option<usize> {
    if is_stage(op) {
        return Member::new(function, op).is_small(function).then_some(1);
    }
    let is_number = |value: Value| matches!(function.ty(value), Type::Scalar(_) | Type::Tensor(..));
    if !op.uses().chain(op.results.iter()).all(is_number) || !cannot_fail(function, op) {
        return None;
    }
    let nested = op.regions.iter().flat_map(|&region| function.region_ops(region));
    nested.map(|op| small_stages(function, op)).sum()
}

fn cannot_fail(function: &Function, op: &Op) -> bool {
    let gives_scalars = op.results.iter().all(|result| function.ty(result).is_scalar());
    match op.kind {
        OpKind::For => function.constant_int(ForOp::new(op).step()).is_some_and(|step| step > 0),
        OpKind::Yield | OpKind::Condition | OpKind::TensorExtract => true,
        OpKind::TensorDim => function.constant_int(DimOp::new(op).axis()).is_some(),
        OpKind::Constant => gives_scalars,
        OpKind::Reshape => {
            let [from, to] = [ReshapeOp::new(op).tensor(), op.result()].map(|tensor| function.ty(tensor));
            from.count().is_some() && to.count().is_some() && from.element() == to.element()
        }
        kind if kind.is_division() => gives_scalars && is_safe_divisor(function, BinaryOp::new(op).rhs()),
        kind => is_control(kind) || kind.is_elementwise() && kind.effect() == Effect::Pure && gives_scalars,
    }
}

/// Whether `divisor` is neither 0 nor -1: a constant, or `b + 1 <= 1 ? 1 : b` without sign, as StableHLO's are lowered.
fn is_safe_divisor(function: &Function, divisor: Value) -> bool {
    let is_one = |value: Value| function.constant_int(value) == Some(1);
    let is_guarded = || {
        let choice = SelectOp::new(function.defined_by(divisor, OpKind::Select)?);
        let test = function.defined_by(choice.condition(), OpKind::CmpI)?;
        let raised = BinaryOp::new(function.defined_by(BinaryOp::new(test).lhs(), OpKind::AddI)?);
        let ones = [choice.if_true(), BinaryOp::new(test).rhs(), raised.rhs()];
        let is_at_most = CmpIOp::new(test).predicate() == IntPredicate::Ule;
        Some(is_at_most && ones.into_iter().all(is_one) && raised.lhs() == choice.if_false())
    };
    function.constant_int(divisor).map_or_else(|| is_guarded() == Some(true), |constant| !matches!(constant, 0 | -1))
}
