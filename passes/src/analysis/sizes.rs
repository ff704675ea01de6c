//! Whether a map runs over the whole of a dynamic axis of a tensor.
//!
//! Lowering takes the extent of an elementwise op from one operand, and asserts just before the map that the others agree.

use rustc_hash::FxHashMap;
use weir_dialects::views::{AssertOp, BinaryOp, CmpIOp, DimOp, MapOp, UpdateOp};
use weir_dialects::{Function, IntPredicate, Op, OpKind, RegionId, Value};

use super::stage::is_stage;

/// For the first result of a stage, the pairs that have been asserted to be equal since the stage before it in its block.
pub(crate) struct EqualSizes(FxHashMap<Value, Vec<[Value; 2]>>);

impl EqualSizes {
    pub fn new(function: &Function) -> EqualSizes {
        let mut sizes = EqualSizes(FxHashMap::default());
        sizes.collect(function, function.body);
        sizes
    }

    fn collect(&mut self, function: &Function, region: RegionId) {
        for &block in &function[region].blocks {
            let mut pairs = Vec::new();
            for op in function.ops(block) {
                pairs.extend(asserted_pair(function, op));
                if !is_stage(op) {
                    op.regions.iter().for_each(|&nested| self.collect(function, nested));
                } else if !pairs.is_empty() && !op.results.is_empty() {
                    self.0.insert(op.result(), std::mem::take(&mut pairs));
                }
            }
        }
    }

    /// Whether the extent of `map` along `axis` is sure to be the size of `tensor` along it.
    pub fn spans(&self, function: &Function, map: MapOp, tensor: Value, axis: usize) -> bool {
        let extent = map.extents()[axis];
        let pairs = self.0.get(&map.result()).into_iter().flatten().filter(|pair| pair.contains(&extent));
        pairs.flatten().chain([&extent]).any(|&size| is_size_of(function, size, tensor, axis))
    }
}

fn asserted_pair(function: &Function, op: &Op) -> Option<[Value; 2]> {
    let assertion = (op.kind == OpKind::Assert).then(|| AssertOp::new(op))?;
    let test = function.defined_by(assertion.condition(), OpKind::CmpI)?;
    (CmpIOp::new(test).predicate() == IntPredicate::Eq).then(|| [BinaryOp::new(test).lhs(), BinaryOp::new(test).rhs()])
}

fn is_size_of(function: &Function, size: Value, mut tensor: Value, axis: usize) -> bool {
    while let Some(update) = function.defined_by(tensor, OpKind::Update) {
        tensor = UpdateOp::new(update).targets()[0];
    }
    if let Some(map) = function.defined_by(tensor, OpKind::Map) {
        return MapOp::new(map).extents()[axis] == size;
    }
    let asked = function.defined_by(size, OpKind::TensorDim).map(DimOp::new);
    asked.is_some_and(|dim| dim.source() == tensor && function.constant_int(dim.axis()) == Some(axis as i64))
}
