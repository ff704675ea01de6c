//! How control flow carries values from one place to another.

use weir_dialects::views::{ForOp, WhileOp};
use weir_dialects::{Function, Op, OpKind, RegionId, Value};

pub fn is_control(kind: OpKind) -> bool {
    matches!(kind, OpKind::For | OpKind::While | OpKind::If | OpKind::IndexSwitch)
}

/// How many of the first operands of an `scf` op, or of a terminator in one, steer it. It passes the others on.
pub fn steering_operands(kind: OpKind) -> usize {
    match kind {
        OpKind::For => 3,
        OpKind::If | OpKind::IndexSwitch | OpKind::Condition => 1,
        _ => 0,
    }
}

/// The values that receive the operands which `op` passes on.
pub fn entry_targets<'a>(function: &'a Function, op: &Op) -> &'a [Value] {
    match op.kind {
        OpKind::For => &function.entry(ForOp::new(op).body()).args[1..],
        OpKind::While => &function.entry(WhileOp::new(op).before()).args,
        _ => &[],
    }
}

/// The values that receive what region `position` of an `scf` op yields.
pub fn yield_targets(function: &Function, op: &Op, position: usize) -> weir_dialects::Values {
    match (op.kind, position) {
        (OpKind::For, _) | (OpKind::While, 1) => entry_targets(function, op).into(),
        _ => op.results.to_vec(),
    }
}

/// The values that the terminator of `region` passes on.
pub fn passed_on(function: &Function, region: RegionId) -> &[Value] {
    let Some(&block) = function[region].blocks.first() else { return &[] };
    let terminator = function.terminator(block);
    &terminator.operands[steering_operands(terminator.kind)..]
}

/// Calls `visit` with the source and the target of each value that `op` carries.
///
/// Where two lists always hold the same values, as the last arguments of a loop's body and its results do, one is
/// carried into the other. So each position has one target that tells whether anything needs it.
pub fn for_each(function: &Function, op: &Op, mut visit: impl FnMut(Value, Value)) {
    let mut carry = |from: &[Value], to: &[Value]| from.iter().zip(to).for_each(|(&from, &to)| visit(from, to));
    for successor in &op.successors {
        carry(&successor.args, &function[successor.block].args);
    }
    if !is_control(op.kind) {
        return;
    }
    carry(&op.operands[steering_operands(op.kind)..], entry_targets(function, op));
    for (position, &region) in op.regions.iter().enumerate() {
        carry(passed_on(function, region), &yield_targets(function, op, position));
    }
    match op.kind {
        OpKind::For => carry(entry_targets(function, op), &op.results.to_vec()),
        OpKind::While => carry(&op.results.to_vec(), &function.entry(WhileOp::new(op).after()).args),
        _ => {}
    }
}
