//! Fixes the order in which each sum adds its terms, so that it rounds alike on every CPU and at every `-O`.
//!
//! Float addition is not associative, and the fastest order depends on where the terms lie in memory:
//!
//! - If neighbouring terms are neighbours in memory, as in the sum of a row, a vector holds several of them. Then term
//!   `p` goes to partial sum `p % lanes`, and the partial sums are added at the end: the upper half to the lower, until
//!   one is left.
//! - Otherwise a vector holds one term of several sums, as in a matrix product, and each sum is one chain.
//!
//! This pass chooses between them before fusion, and without a target, and writes the choice into the op:
//!
//! ```text
//! %sum = flow.reduce(%c1000, %zero) {lanes = 64} -> f32 { ... }
//! ```
//!
//! Every CPU schedule then obeys it, whatever its own vector width. A reduction without `lanes` is either exact in any
//! order, or runs in index order. [`crate::schedule::block_sums`] later cuts long sums into blocks, by their extents.

use rustc_hash::{FxHashMap, FxHashSet};
use weir_dialects::views::{LoopOp, ReadOp, ReduceOp, ScanOp};
use weir_dialects::{Attr, Definition, Function, Key, Op, OpKind, RegionId, Value};

use crate::analysis::reduction::{SHORT_SUM, combining_ops, is_order_sensitive};
use crate::analysis::stage::{extents, is_stage, static_size};

/// The fewest bytes of partial sums: one vector of the widest kind.
const VECTOR_BYTES: i64 = 64;
/// Enough vectors of partial sums to hide the latency of an addition.
const MOST_VECTORS: i64 = 4;
/// A product that reuses both operands, and has this many results, is computed in register tiles.
const FEWEST_TILED_RESULTS: i64 = 8;
/// A long running sum starts afresh after this many terms.
const SCAN_BLOCK: i64 = 128;
/// The same for a sum of logarithms' powers. Its rounding error is not carried over, so fewer blocks do better.
const LOG_SCAN_BLOCK: i64 = 1024;

/// A set of axes, a bit each.
type Axes = u64;

struct Orders<'a> {
    function: &'a Function,
    /// For a tensor that a map makes by turning others, the axes along which it is contiguous once that map is fused.
    contiguous: FxHashMap<Value, Axes>,
    /// The first result of each op that gets an attribute, and that attribute.
    chosen: Vec<(Value, Key, i64)>,
}

pub fn order_sums(mut function: Function) -> Function {
    let mut orders = Orders { function: &function, contiguous: FxHashMap::default(), chosen: Vec::new() };
    orders.region(function.body, None);
    for (result, key, value) in orders.chosen {
        let Definition::Result(op) = function.definition(result) else { unreachable!("the result of an op") };
        function[op].attrs.set(key, Attr::Int(value));
    }
    function
}

impl Orders<'_> {
    /// `stage` is the innermost stage around `region`.
    fn region(&mut self, region: RegionId, stage: Option<&Op>) {
        let function = self.function;
        for op in function.block_order(region).into_iter().flat_map(|block| function.ops(block)) {
            op.regions.iter().for_each(|&nested| self.region(nested, if is_stage(op) { Some(op) } else { stage }));
            let chosen = match (op.kind, stage) {
                (OpKind::Map, _) => {
                    self.note_layout(op);
                    None
                }
                (OpKind::Reduce, Some(stage)) => self.reduction_lanes(op, stage).map(|lanes| (Key::Lanes, lanes)),
                (OpKind::Contract, Some(stage)) => self.product_lanes(op, stage).map(|lanes| (Key::Lanes, lanes)),
                (OpKind::Scan, _) => self.scan_block(op).map(|block| (Key::Block, block)),
                _ => None,
            };
            self.chosen.extend(chosen.map(|(key, value)| (op.result(), key, value)));
        }
    }

    fn contiguous_axes(&self, tensor: Value) -> Axes {
        let last = self.function.ty(tensor).dims().iter().rposition(|&dim| dim != 1);
        self.contiguous.get(&tensor).copied().unwrap_or(last.map_or(0, |axis| 1 << axis))
    }

    /// The indices of a read along which its tensor is contiguous.
    fn contiguous_indices<'o>(&self, read: &'o Op) -> impl Iterator<Item = Value> + use<'o> {
        let read = ReadOp::new(read);
        let axes = self.contiguous_axes(read.source());
        read.indices().iter().enumerate().filter(move |(axis, _)| axes >> axis & 1 == 1).map(|(_, &index)| index)
    }

    /// Sees through transposes. One that does nothing else is all but sure to be fused; any other map may get memory.
    fn note_layout(&mut self, map: &Op) {
        let function = self.function;
        let body = function.entry(LoopOp::new(map).body());
        let is_whole = |read: &&Op| read.kind == OpKind::TensorExtract && read.operands.len() > body.args.len();
        let reads = body.ops.iter().map(|&op| &function[op]).filter(is_whole);
        let axes = reads.flat_map(|read| self.contiguous_indices(read));
        let inherited = axes.filter_map(|index| body.args.iter().position(|&counter| counter == index));
        let inherited: Axes = inherited.fold(0, |all, axis| all | 1 << axis);
        let own = self.contiguous_axes(map.result());
        if inherited & !own != 0 {
            let only_moves = body.ops.len() == 2;
            self.contiguous
                .extend(map.results.iter().map(|it| (it, if only_moves { inherited } else { inherited | own })));
        }
    }

    /// Whether `value` is one of `counters`, or a sum with one among its terms.
    fn steps_with(&self, value: Value, counters: &[Value]) -> bool {
        let sum = self.function.producer(value).filter(|op| op.kind == OpKind::AddI);
        counters.contains(&value) || sum.is_some_and(|sum| sum.operands.iter().any(|&it| self.steps_with(it, counters)))
    }

    /// Whether no read of `reduction` is contiguous across the results of its stage, but for those that are the same
    /// for all terms.
    fn lies_along_terms(&self, reduction: &Op, stage: &Op) -> bool {
        let [terms, results] = [reduction, stage].map(|op| &self.function.entry(LoopOp::new(op).body()).args);
        // A read that is the same for all terms may stay in the region, if that might not run.
        let varying = self.dependents(&[LoopOp::new(reduction).body()], terms);
        let mut is_along = true;
        self.function.walk(LoopOp::new(reduction).body(), &mut |op| {
            if op.kind == OpKind::TensorExtract && varying.contains(&op.result()) {
                is_along &= self.contiguous_indices(op).any(|index| !self.steps_with(index, results));
            }
        });
        is_along
    }

    /// The values in `regions` that are computed from any of `counters`, and those themselves.
    fn dependents(&self, regions: &[RegionId], counters: &[Value]) -> FxHashSet<Value> {
        let mut found: FxHashSet<Value> = counters.iter().copied().collect();
        for &region in regions {
            self.function.walk(region, &mut |op| {
                if op.operands.iter().any(|operand| found.contains(operand)) {
                    found.extend(op.results.iter());
                }
            });
        }
        found
    }

    /// How many partial sums suit so many terms of `op`, where `None` is a dynamic count.
    fn lanes_for(&self, op: &Op, terms: Option<i64>) -> i64 {
        let widest = op.results.iter().map(|result| self.function.ty(result).element().bytes() as i64).max();
        let in_vector = VECTOR_BYTES / widest.unwrap_or(1).max(4);
        match terms.map_or(2 * MOST_VECTORS, |terms| terms / in_vector) {
            0 => 1,
            vectors => in_vector << (vectors / 2).clamp(1, MOST_VECTORS).ilog2(),
        }
    }

    fn reduction_lanes(&self, op: &Op, stage: &Op) -> Option<i64> {
        let terms = static_size(self.function, extents(op));
        let is_free =
            terms.is_none_or(|terms| terms > SHORT_SUM) && is_order_sensitive(&combining_ops(self.function, op)?);
        is_free.then(|| if self.lies_along_terms(op, stage) { self.lanes_for(op, terms) } else { 1 })
    }

    fn product_lanes(&self, op: &Op, stage: &Op) -> Option<i64> {
        let lanes = self.lanes_for(op, static_size(self.function, extents(op)));
        (lanes > 1 && self.lies_along_terms(op, stage) && !self.is_matrix_product(op, stage)).then_some(lanes)
    }

    /// Whether each factor is reused along some axis of the stage, and there are enough results to gain from that.
    fn is_matrix_product(&self, op: &Op, stage: &Op) -> bool {
        let function = self.function;
        let factors = function.yielded(LoopOp::new(op).body());
        let (mut rows, mut columns) = (1i64, 1i64);
        for (&counter, &extent) in function.entry(LoopOp::new(stage).body()).args.iter().zip(extents(stage)) {
            let varying = self.dependents(&stage.regions, &[counter]);
            let size = function.constant_int(extent).unwrap_or(FEWEST_TILED_RESULTS);
            match [0, 1].map(|side| varying.contains(&factors[side])) {
                [true, false] => rows = rows.saturating_mul(size),
                [false, true] => columns = columns.saturating_mul(size),
                _ => {}
            }
        }
        rows > 1 && columns > 1 && rows.saturating_mul(columns) >= FEWEST_TILED_RESULTS
    }

    /// After how many terms a running sum starts afresh, if `scan` is a long one.
    fn scan_block(&self, scan: &Op) -> Option<i64> {
        let function = self.function;
        let is_sum = combining_ops(function, scan).is_some_and(|kinds| kinds.iter().all(|&it| it == OpKind::AddF));
        let block = if is_sum { SCAN_BLOCK } else { self.is_log_sum(scan).then_some(LOG_SCAN_BLOCK)? };
        let length = extents(scan)[ScanOp::new(scan).axis() as usize];
        function.constant_int(length).is_none_or(|length| length > block).then_some(block)
    }

    /// Whether `scan` combines by `max(a, b) + log1p(exp(...))`, which is how `log(exp(a) + exp(b))` is computed.
    fn is_log_sum(&self, scan: &Op) -> bool {
        let function = self.function;
        let combiner = function.entry(ReduceOp::new(scan).combiner());
        let operand =
            |op: &Op, kind| op.operands.iter().find_map(|&it| function.producer(it).filter(|it| it.kind == kind));
        let is_maximum = |op: &Op| combiner.args.iter().all(|argument| op.operands.contains(argument));
        let is_log_sum = |op: &Op| {
            op.kind == OpKind::AddF
                && operand(op, OpKind::MaximumF).is_some_and(is_maximum)
                && operand(op, OpKind::Log1p).and_then(|logarithm| operand(logarithm, OpKind::Exp)).is_some()
        };
        scan.results.len() == 1 && combiner.ops.iter().any(|&op| is_log_sum(&function[op]))
    }
}
