//! Stages, and the boxes of indices that they run over.
//!
//! A *stage* is a Flow op that makes tensors: a map of elements or of blocks, an update, a scan or a sort. A kernel is one
//! or more stages.

use weir_dialects::views::{ContractOp, MapOp, ReduceOp, UpdateOp};
use weir_dialects::{Dims, Function, Op, OpKind, Value};

/// What a dynamic extent counts as when costs are compared.
pub(crate) const TYPICAL_EXTENT: i64 = 1000;

pub(crate) fn is_stage(op: &Op) -> bool {
    matches!(op.kind, OpKind::Map | OpKind::MapBlocks | OpKind::Update | OpKind::Sort | OpKind::Scan)
}

/// Whether `op` combines scalars over a box, inside a stage.
pub(crate) fn is_reduction(op: &Op) -> bool {
    matches!(op.kind, OpKind::Reduce | OpKind::Contract)
}

/// The box over which the first region of `op` runs. It is empty for an op that has none, such as a sort.
pub(crate) fn extents(op: &Op) -> &[Value] {
    match op.kind {
        OpKind::Map | OpKind::MapBlocks | OpKind::Parallel => MapOp::new(op).extents(),
        OpKind::Reduce | OpKind::Scan => ReduceOp::new(op).extents(),
        OpKind::Contract => ContractOp::new(op).extents(),
        OpKind::Update => UpdateOp::new(op).extents(),
        _ => &[],
    }
}

/// The leading dimensions of a `result` of a map or a scan, which its extents do not give. Only a map of blocks has any.
pub(crate) fn block_dims(function: &Function, stage: &Op, result: Value) -> Dims {
    let mut dims = function.ty(result).dims();
    dims.truncate(dims.len() - extents(stage).len());
    dims
}

/// The tensors that `op` changes, if it is an update.
pub(crate) fn updated_tensors(op: &Op) -> &[Value] {
    UpdateOp::of(op).map_or(&[], UpdateOp::targets)
}

/// The number of indices in a box, with each dynamic extent taken as typical.
pub(crate) fn typical_size(function: &Function, extents: &[Value]) -> f64 {
    extents.iter().map(|&extent| function.constant_int(extent).unwrap_or(TYPICAL_EXTENT) as f64).product()
}

/// The number of indices in a box, unless an extent is dynamic.
pub(crate) fn static_size(function: &Function, extents: &[Value]) -> Option<i64> {
    extents.iter().try_fold(1i64, |size, &extent| Some(size.saturating_mul(function.constant_int(extent)?)))
}
