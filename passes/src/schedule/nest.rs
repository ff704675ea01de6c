//! The general schedule of a nest: vectors along one axis, and plain loops over the others.
//!
//! The iterations of a nest are independent, so any axis can be innermost. The one that is chosen has the least estimated
//! cost for each element. A load or a store with a stride of one along it is a plain vector access, and any other a gather
//! or a scatter. If no axis beats scalars, the body runs on scalars, and a reduction in it may then use vectors itself.
//!
//! A nest that holds other nests gets plain loops, and they get the vectors. That is how several stages run row by row.

use weir_dialects::views::{LoopOp, ReadOp};
use weir_dialects::{Op, OpKind, Rewrite, Value, Values};

use super::lanes::Lanes;
use super::reduce::Order;
use super::strides::{Axis, NARROW_BYTES, Strides, useful_lanes};
use super::{Part, Schedule};
use crate::analysis::cost::op_cost;
use crate::analysis::stage::{extents, is_reduction, typical_size};
use crate::emit::Control;

/// A loop of less work than this, in additions, is not worth the code of unrolling.
const WORTH_UNROLLING: f64 = 4096.0;
/// Bounds on the cost of a body that is unrolled eight times, and of one that is unrolled at all.
const TINY_BODY: f64 = 24.0;
const LARGE_BODY: f64 = 256.0;
/// Of computing and applying the mask of a vector that is never full.
const MASK_COST: f64 = 4.0;
/// Of clearing a partial result in memory, and of combining it with the others at the end.
const PARTIAL_RESULT_COST: f64 = 4.0;
/// With this many unrolled steps, a last one that repeats most of another wastes little.
const MANY_STEPS: i64 = 8;

/// How the innermost loop takes its steps.
#[derive(Clone, Copy)]
pub(super) struct Stepping {
    /// The lanes of one register.
    pub lanes: u32,
    /// The registers that a step of the main loop fills. The legalizer splits such a vector, which unrolls the loop.
    pub unroll: u32,
    /// Whether the last step may go back over elements that are done, and so needs no mask.
    pub may_overlap: bool,
}

impl Stepping {
    pub fn width(self) -> i64 {
        (self.lanes * self.unroll).into()
    }
}

impl<'a> Schedule<'a> {
    pub(super) fn nest(&mut self, nest: &'a Op) {
        let source = self.source();
        let body = LoopOp::new(nest).body();
        let written = super::written_memory(source, body);
        // Such a nest must run each of its iterations exactly once.
        let reads_own_writes =
            source.any_op(body, &|op| op.kind == OpKind::Load && written.contains(&ReadOp::new(op).source()));
        let outer_written = std::mem::replace(&mut self.written, written);
        let part = self.part.take();
        self.enter_fence();
        let strides = Strides::new(source, nest);
        let axes = strides.axes();
        self.zero_counters(nest);
        let is_scheduled = self.product_nest(nest, &strides, &axes, part)
            || !reads_own_writes && self.transposing_nest(nest, &strides, &axes, part)
            || !reads_own_writes && self.interleaving_nest(nest, &strides, &axes, part);
        if !is_scheduled {
            self.general_nest(nest, &strides, axes, part, !reads_own_writes);
        }
        self.leave_block();
        self.written = outer_written;
        self.part = part;
    }

    fn general_nest(
        &mut self,
        nest: &'a Op,
        strides: &Strides,
        mut axes: Vec<Axis>,
        part: Option<Part>,
        may_overlap: bool,
    ) {
        let body = LoopOp::new(nest).body();
        // Where most of the work is narrow, it fills its registers, and the wide ops take two each.
        let is_mostly_narrow = strides.widest > NARROW_BYTES && strides.narrow_cost > 2.0 * strides.wide_cost;
        let lanes = self.register_lanes(strides) << u32::from(is_mostly_narrow);
        let Some((position, cost)) = self.best_axis(nest, strides, &axes, lanes) else {
            return self.share_out(&axes, None, part, |this, _| _ = this.rewrite_inline(body));
        };
        let work = cost * axes.iter().map(|axis| axis.typical_size() as f64).product::<f64>();
        let axis = axes.remove(position);
        let stepping = Stepping { lanes, unroll: self.unroll(nest, &axis, lanes, work), may_overlap };
        self.share_out(&axes, Some((&axis, stepping.width())), part, |this, bounds| {
            this.lane_loop(&axis, bounds, stepping, |this, _| _ = this.rewrite_inline(body));
        });
    }

    /// Sets the counters of `op` to zero. Those of its axes are set again, and the others stay so.
    pub(super) fn zero_counters(&mut self, op: &Op) {
        let zero = self.index(0);
        self.source().region_args(LoopOp::new(op).body()).iter().for_each(|&counter| self.set(counter, zero));
    }

    pub(super) fn register_lanes(&self, strides: &Strides) -> u32 {
        self.processor.vector_bytes / strides.widest.max(NARROW_BYTES)
    }

    /// The position of the axis along which vectors cost least, and the cost of the body on one full vector. `None` if
    /// scalars cost less. Of equals it takes the innermost.
    pub(super) fn best_axis(&self, op: &Op, strides: &Strides, axes: &[Axis], lanes: u32) -> Option<(usize, f64)> {
        if !strides.can_vectorize {
            return None;
        }
        let cost_per_element = |axis: &Axis| {
            let masking = if axis.typical_size() < lanes.into() { MASK_COST } else { 0.0 };
            (self.vector_cost(op, strides, axis, lanes) + masking) / useful_lanes(axis, lanes)
        };
        let (best, cost) = axes.iter().map(cost_per_element).enumerate().rev().min_by(|a, b| a.1.total_cmp(&b.1))?;
        (cost < self.scalar_cost(op, strides)).then(|| (best, cost * f64::from(lanes)))
    }

    /// Of one run of the first region of `op` on scalars, where each reduction in it follows its own plan.
    pub(super) fn scalar_cost(&self, op: &Op, strides: &Strides) -> f64 {
        let planned = |reduction: &Op| self.reduction_plan(reduction, &Strides::new(self.source(), reduction)).cost;
        strides.cost(LoopOp::new(op).body(), None, &planned)
    }

    /// Of one run of the first region of `op` on vectors along `axis`.
    pub(super) fn vector_cost(&self, op: &Op, strides: &Strides, axis: &Axis, lanes: u32) -> f64 {
        strides.cost(LoopOp::new(op).body(), Some((axis, lanes)), &|reduction| {
            let terms = typical_size(self.source(), extents(reduction));
            // Partial results that are in memory are loaded and stored for each term.
            let in_memory = match self.order(reduction) {
                Order::Interleaved(partial_results) => terms + PARTIAL_RESULT_COST * f64::from(partial_results),
                Order::Free | Order::Chain => 0.0,
            };
            terms * (1.0 + self.vector_cost(reduction, strides, axis, lanes)) + in_memory
        })
    }

    /// Enough registers at once to hide the latency of each op, and no more code than that takes.
    fn unroll(&self, nest: &Op, axis: &Axis, lanes: u32, work: f64) -> u32 {
        let mut body_cost = 0.0;
        // The values that inner loops carry. Each needs a register in every copy of the body.
        let mut carried = 0;
        self.source().walk(LoopOp::new(nest).body(), &mut |op| {
            body_cost += op_cost(op.kind);
            // The total of a sum in blocks changes too seldom to need one.
            if (is_reduction(op) || op.kind == OpKind::For) && self.block_sum(op).is_none() {
                carried += op.results.len();
            }
        });
        let most = match carried {
            _ if work < WORTH_UNROLLING => 1,
            // Each step of an inner loop waits for the last, so these need several chains whatever their size.
            1 if body_cost < TINY_BODY => 8,
            1 | 2 => 4,
            _ if body_cost >= LARGE_BODY => 1,
            0 => 4,
            _ => 2,
        };
        let registers = (axis.typical_size() / i64::from(lanes)).clamp(1, most) as u32;
        1 << registers.ilog2()
    }

    pub(super) fn extent(&mut self, axis: &Axis) -> Value {
        let factors = self.get_all(&axis.factors);
        self.product(&factors)
    }

    pub(super) fn extents(&mut self, axes: &[Axis]) -> Values {
        axes.iter().map(|axis| self.extent(axis)).collect()
    }

    pub(super) fn set_counters(&mut self, axes: &[Axis], index: &[Value]) {
        self.set_each(axes.iter().map(|axis| axis.counter), index);
    }

    /// Runs `body` on vectors from `begin` to `end` of `axis`, and gives it the index of the first lane. Each bound is a
    /// multiple of the width of a step, or the end of the axis.
    pub(super) fn lane_loop(
        &mut self,
        axis: &Axis,
        [begin, end]: [Value; 2],
        stepping: Stepping,
        mut body: impl FnMut(&mut Self, Value),
    ) {
        // A loop of steps of `count` lanes. Unless they fit exactly, the last one moves back, or else all have masks.
        let mut steps = |this: &mut Self, bounds: [Value; 2], count: u32, fit_exactly: bool| {
            let last_start =
                axis.size.map(|size| size - i64::from(count)).filter(|&last| last >= 0 && stepping.may_overlap);
            this.for_each(bounds, count.into(), |this, first| {
                let (first, lanes) = match last_start {
                    _ if fit_exactly => (first, Lanes::all(count)),
                    Some(last_start) => (this.at_most(first, last_start), Lanes::all(count)),
                    None => (first, this.lanes_until(count, first, end)),
                };
                this.across(axis.counter, first, lanes, |this| body(this, first));
            });
        };
        let width = stepping.width();
        let divides_axis = |count: i64| axis.size.is_some_and(|size| size % count == 0);
        let overlaps_little =
            stepping.may_overlap && axis.size.is_some_and(|size| size >= MANY_STEPS * width || stepping.unroll == 1);
        if divides_axis(width) || overlaps_little {
            return steps(self, [begin, end], width as u32, divides_axis(width));
        }
        // Unrolled steps go as far as they fit, and single registers finish.
        let middle = self.round_down(end, width);
        let middle = self.max(middle, begin);
        steps(self, [begin, middle], width as u32, true);
        steps(self, [middle, end], stepping.lanes, divides_axis(stepping.lanes.into()));
    }
}
