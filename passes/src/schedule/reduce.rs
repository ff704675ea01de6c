//! Reductions, and contractions that reuse nothing.
//!
//! Under vectors, each lane runs its own reduction. Under scalars, the lanes run along the reduction, and are
//! combined at the end. Neither order depends on the number of threads.

use weir_dialects::{Attr, FastMath, Key, Op, OpKind, Type, Value, Values};

use super::Schedule;
use super::lanes::Lanes;
use super::strides::{Axis, Strides, useful_lanes};
use crate::SHORT_SUM;
use crate::emit::{Control, Translate};
use crate::flow::combiner::{COMMUTATIVE, Kinds, combining_ops, identity};

/// A float sum starts afresh after this many steps, which keeps its error small at any length.
const BLOCK: i64 = 1024;
/// Of combining the lanes of a vector, in simple arithmetic ops.
const HORIZONTAL_COST: f64 = 12.0;

impl<'a> Schedule<'a> {
    /// Under scalars: which of its axes the lanes of a reduction run along, if any, and its cost.
    pub(super) fn reduction_plan(&self, op: &Op, strides: &Strides) -> (Option<usize>, f64) {
        let (axes, lanes) = (strides.axes(), self.register_lanes(strides));
        let terms: f64 = axes.iter().map(|axis| axis.typical_size() as f64).product();
        let cost = |along: Option<(&Axis, u32)>| terms * (1.0 + strides.cost(op.regions[0], along, &|_| 1.0));
        let rounds = |kinds: &Kinds| {
            op.kind == OpKind::Reduce && kinds.iter().any(|kind| matches!(kind, OpKind::AddF | OpKind::MulF))
        };
        let may_reorder = combining_ops(self.source(), op)
            .is_some_and(|kinds| terms > SHORT_SUM as f64 || !rounds(&kinds) && terms >= lanes.into());
        let horizontal = axes.iter().enumerate().rev().filter(|_| may_reorder && strides.can_vectorize);
        let horizontal = horizontal
            .map(|(at, axis)| (Some(at), cost(Some((axis, lanes))) / useful_lanes(axis, lanes) + HORIZONTAL_COST));
        // A scalar reduction waits for each step.
        horizontal
            .chain([(None, cost(None).max(4.0 * terms))])
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .expect("the scalar plan")
    }

    pub(super) fn reduction(&mut self, op: &'a Op) {
        let source = self.source();
        let types = source.types(op.results.iter());
        if let Some(address) = self.sums.filter(|_| op.kind == OpKind::Contract) {
            let ty = Type::Vector(types[0].element(), self.lanes.count);
            let sums = self.push(Op::new(OpKind::VectorLoad, &address), &[ty]);
            return self.set(op.result(), &sums);
        }
        let strides = Strides::new(source, op);
        let mut axes = strides.axes();
        self.zero_counters(op);
        let initial = match op.kind {
            OpKind::Contract => self.identities(op, true),
            _ => self.vectors(&op.operands[op.operands.len() - types.len()..]),
        };
        let results = match self.reduction_plan(op, &strides).0.filter(|_| self.lanes.count == 1) {
            Some(at) => {
                let along = axes.remove(at);
                self.horizontal(op, &axes, &along, self.register_lanes(&strides), &initial)
            }
            None => self.accumulate(op, &axes, 1, &initial, &mut |this, so_far| this.add_term(op, so_far)),
        };
        self.set_each(op.results.iter(), &results);
    }

    /// In every lane. A contraction starts from a positive zero, and a block within a sum from a negative one.
    pub(super) fn identities(&mut self, op: &Op, is_start: bool) -> Values {
        let (source, kinds) = (self.source(), combining_ops(self.source(), op).unwrap_or_default());
        let one = |(result, kind): (Value, OpKind)| {
            let ty = source.ty(result);
            let scalar = self.constant(ty, if is_start { 0 } else { identity(kind, ty.element()) });
            self.splat(scalar)
        };
        op.results.iter().zip(kinds).map(one).collect()
    }

    /// Combines `so_far` with the term at the counters as they are set.
    pub(super) fn add_term(&mut self, op: &'a Op, so_far: &[Value]) -> Values {
        let (source, yielded) = (self.source(), self.translate_inline(op.regions[0]));
        let term = self.vectors(yielded);
        let Some(&combiner) = op.regions.get(1) else {
            return Values::from_elem(self.multiply_add(term[0], term[1], so_far[0]), 1);
        };
        self.set_each(source.entry(combiner).args.iter().copied(), &[so_far, &term].concat());
        let combined = self.translate_inline(combiner);
        self.vectors(combined)
    }

    /// Whether `op` is a float sum that may run for `steps`, which is too long to keep one running total.
    fn needs_blocks(&self, op: &Op, steps: Option<i64>) -> bool {
        steps.is_none_or(|steps| steps > 2 * BLOCK)
            && combining_ops(self.source(), op).is_some_and(|kinds| kinds.iter().all(|&kind| kind == OpKind::AddF))
    }

    /// A loop that accumulates, in blocks if it needs them. Each of its steps stands for `inner` more.
    fn blocked_loop(
        &mut self,
        op: &Op,
        [begin, end]: [Value; 2],
        step: i64,
        inner: i64,
        initial: &[Value],
        mut body: impl FnMut(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let length = self.sub(end, begin);
        if !self.needs_blocks(op, self.constant_int(length).map(|length| length / step * inner)) {
            return self.fold_loop([begin, end], step, initial, body);
        }
        let span = (BLOCK / inner).max(1) * step;
        self.fold_loop([begin, end], span, initial, |this, first, totals| {
            let fresh: Values = totals.iter().map(|&total| this.float_like(total, -0.0)).collect();
            let last = this.affine(first, 1, span);
            let last = if span == step { last } else { this.min(last, end) };
            let sums = this.fold_loop([first, last], step, &fresh, &mut body);
            totals.iter().zip(sums).map(|(&total, sum)| this.op(OpKind::AddF, &[total, sum])).collect()
        })
    }

    /// Loops over `axes` around `body`, which takes `inner` steps.
    fn accumulate(
        &mut self,
        op: &Op,
        axes: &[Axis],
        inner: i64,
        initial: &[Value],
        body: &mut dyn FnMut(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let Some((axis, rest)) = axes.split_first() else { return body(self, initial) };
        let (bounds, steps) =
            ([self.index(0), self.extent(axis)], rest.iter().map(Axis::typical_size).fold(inner, i64::saturating_mul));
        self.blocked_loop(op, bounds, 1, steps.clamp(1, 4 * BLOCK), initial, |this, at, so_far| {
            this.set(axis.counter, &[at]);
            this.accumulate(op, rest, inner, so_far, body)
        })
    }

    fn horizontal(&mut self, op: &'a Op, outer: &[Axis], along: &Axis, lanes: u32, initial: &[Value]) -> Values {
        let kinds = combining_ops(self.source(), op).expect("an order that may change");
        let registers = 1 << (along.typical_size() / i64::from(lanes) / 2).clamp(1, 4).ilog2();
        let (width, zero, end) = (i64::from(lanes * registers), self.index(0), self.extent(along));
        let whole = self.div_by(end, width);
        let whole = self.affine(whole, width, 0);
        // The wide totals of the main loop, then the narrow ones of the tail.
        let start: Values = [width as u32, lanes]
            .into_iter()
            .flat_map(|count| self.across(along.counter, zero, Lanes::all(count), |this| this.identities(op, false)))
            .collect();
        let is_exact = along.size.is_some_and(|size| size % i64::from(lanes) == 0);
        let totals = self.accumulate(op, outer, along.typical_size() / width, &start, &mut |this, so_far| {
            let (wide, narrow) = so_far.split_at(kinds.len());
            let wide = this.blocked_loop(op, [zero, whole], width, 1, wide, |this, first, so_far| {
                this.across(along.counter, first, Lanes::all(width as u32), |this| this.add_term(op, so_far))
            });
            let narrow = this.fold_loop([whole, end], lanes.into(), narrow, |this, first, so_far| {
                let active = if is_exact { Lanes::all(lanes) } else { this.lanes_until(lanes, first, end) };
                let next = this.across(along.counter, first, active, |this| this.add_term(op, so_far));
                next.into_iter()
                    .zip(so_far)
                    .map(|(next, &old)| active.mask.map_or(next, |mask| this.select(mask, next, old)))
                    .collect()
            });
            wide.into_iter().chain(narrow).collect()
        });
        let finish = |(at, &kind): (usize, &OpKind)| {
            let (wide, narrow) = (totals[at], totals[kinds.len() + at]);
            let mut pieces: Values = (0..registers).map(|register| self.piece(wide, register * lanes, lanes)).collect();
            pieces.extend((narrow != start[kinds.len() + at]).then_some(narrow));
            while pieces.len() > 1 {
                pieces =
                    pieces.chunks(2).map(|pair| if pair.len() == 2 { self.op(kind, pair) } else { pair[0] }).collect();
            }
            let combining = COMMUTATIVE.iter().find(|known| known.0 == kind).expect("a known op").1;
            let reduction = Op::new(OpKind::Reduction, &pieces).with(Key::Kind, combining.into());
            let ty = self.ty(initial[at]);
            let total = self.pure(reduction.with(Key::FastMath, Attr::Int(1 << FastMath::Reassociate as i64)), ty);
            if self.constant_bits(initial[at]) == Some(ty.element().truncate(identity(kind, ty.element()))) {
                total
            } else {
                self.op(kind, &[initial[at], total])
            }
        };
        kinds.iter().enumerate().map(finish).collect()
    }

    fn piece(&mut self, vector: Value, first: u32, lanes: u32) -> Value {
        let ty = Type::Vector(self.ty(vector).element(), lanes);
        let list = |value: u32| Attr::Ints([value.into()].into());
        let slice = Op::new(OpKind::ExtractSlice, &[vector])
            .with(Key::Offsets, list(first))
            .with(Key::Sizes, list(lanes))
            .with(Key::Strides, list(1));
        if self.ty(vector) == ty { vector } else { self.pure(slice, ty) }
    }
}
