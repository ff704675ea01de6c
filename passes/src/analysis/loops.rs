//! Recognises a `while` that counts: `for (i = first; i < end; i += 1)`, between constants.
//!
//! The same loop is written with tensors of rank 0 in StableHLO, and with scalars in `scf`.

use weir_dialects::views::{BinaryOp, CmpIOp, ConditionOp, ConstantOp, HloCompareOp, WhileOp};
use weir_dialects::{Attr, Direction, Element, Function, IntPredicate, Op, OpKind, Value};

use super::range::Range;

pub(crate) struct CountedLoop {
    /// The argument of the body that counts.
    pub counter: Value,
    pub first: i64,
    /// Negative if the loop starts past its end.
    pub trip_count: i64,
}

impl CountedLoop {
    pub fn of(function: &Function, op: &Op) -> Option<CountedLoop> {
        let (OpKind::While | OpKind::HloWhile, &[condition, body]) = (op.kind, &op.regions[..]) else { return None };
        let carried = function.region_args(condition);
        let decision = function.terminator(function[condition].blocks[0]);
        if ConditionOp::of(decision).is_some_and(|decision| decision.values() != carried) {
            return None;
        }
        let test = function.producer(decision.operands[0]).filter(|test| is_less_than(test)).map(BinaryOp::new)?;
        let position = carried.iter().position(|&value| value == test.lhs())?;
        let counter = function.region_args(body)[position];
        let first = first_count(function, op, position)?;
        let trip_count = signed_constant(function, test.rhs())?.checked_sub(first)?;
        Some(CountedLoop { counter, first, trip_count })
    }

    /// What the body of `op`, which is this loop, sees of the carried value at `position`, if that counts too and never
    /// wraps. JAX's `fori_loop` has such a second counter.
    pub fn range_of(&self, function: &Function, op: &Op, position: usize) -> Option<Range> {
        let low = first_count(function, op, position)?;
        let range = Range { low, high: low.checked_add(self.trip_count.checked_sub(1)?)? };
        let ty = function.ty(op.results.get(position));
        (self.trip_count > 0 && ty.is_scalar() && range.fits(ty)).then_some(range)
    }
}

/// The constant that the carried value at `position` starts from, if each iteration adds 1 to it.
fn first_count(function: &Function, op: &Op, position: usize) -> Option<i64> {
    let repeat = WhileOp::new(op);
    let step = function.producer(function.yielded(repeat.after())[position])?;
    let step = matches!(step.kind, OpKind::AddI | OpKind::HloAdd).then(|| BinaryOp::new(step))?;
    if step.lhs() != function.region_args(repeat.after())[position] || signed_constant(function, step.rhs())? != 1 {
        return None;
    }
    signed_constant(function, repeat.initial()[position])
}

fn is_less_than(op: &Op) -> bool {
    match op.kind {
        OpKind::CmpI => CmpIOp::new(op).predicate() == IntPredicate::Slt,
        OpKind::HloCompare => HloCompareOp::new(op).direction() == Direction::Lt,
        _ => false,
    }
}

/// A constant integer, or a constant tensor of one signed integer.
fn signed_constant(function: &Function, value: Value) -> Option<i64> {
    let Some(constant) = function.defined_by(value, OpKind::HloConstant) else { return function.constant_int(value) };
    let Attr::Dense(dense) = ConstantOp::new(constant).value() else { return None };
    let element = dense.ty.element();
    matches!(element, Element::I32 | Element::I64).then(|| element.sign_extend(dense.bits(0)))
}
