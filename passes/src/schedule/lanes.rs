//! Evaluates scalar ops for several values of one counter at once.
//!
//! What stands for a value is one scalar if it is the same in every lane; a scalar and a constant stride if it is an
//! index that rises evenly from lane to lane, which is a *ramp*; and otherwise a vector. So with lanes along `j`,
//!
//! ```text
//! load(x, 100 * i + j)     has a ramp of stride 1, and is a vector load
//! load(x, 100 * j + i)     has a ramp of stride 100, and is a gather
//! load(x, i)               is one scalar load, broadcast where it is used
//! ```
//!
//! A branch whose condition differs between lanes runs both its arms, each under a mask, and selects between their results.

use smallvec::smallvec;
use weir_dialects::views::{BinaryOp, ForOp, IfOp, ReadOp, WriteOp};
use weir_dialects::{Attr, CombiningKind, Dense, Element, Key, Op, OpKind, Rewrite, Type, Value, Values};

use super::Schedule;
use super::records::is_field;
use crate::analysis::cost::region_cost;
use crate::emit::Control;

/// An arm of this much work, in simple arithmetic ops, is worth skipping, even if some of it is the same on each pass.
const COSTLY_ARM: f64 = 96.0;

#[derive(Clone, Copy)]
pub(super) struct Lanes {
    pub count: u32,
    /// The lanes that are active, unless all are. At least one is.
    pub mask: Option<Value>,
}

impl Lanes {
    pub const ONE: Lanes = Lanes { count: 1, mask: None };

    pub fn all(count: u32) -> Lanes {
        Lanes { count, mask: None }
    }
}

impl<'a> Schedule<'a> {
    /// Runs `body` with `counter` rising by one from `first` across `lanes`.
    pub(super) fn across<T>(
        &mut self,
        counter: Value,
        first: Value,
        lanes: Lanes,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let parts = [first, self.index(1)];
        self.set_parts(counter, &parts[..if lanes.count > 1 { 2 } else { 1 }]);
        let outer = std::mem::replace(&mut self.lanes, lanes);
        let built = body(self);
        self.lanes = outer;
        built
    }

    /// `count` lanes, of which those from `first` up to `end` are active.
    pub(super) fn lanes_until(&mut self, count: u32, first: Value, end: Value) -> Lanes {
        let remaining = self.sub(end, first);
        let is_full = self.range(remaining).low >= count.into();
        Lanes {
            count,
            mask: (!is_full).then(|| self.typed(OpKind::CreateMask, &[remaining], Type::Vector(Element::I1, count))),
        }
    }

    pub(super) fn is_uniform(&self, old: Value) -> bool {
        matches!(self.parts(old), &[value] if !self.ty(value).is_vector())
    }

    /// The first lane of an index and its stride, unless it is a vector.
    fn ramp(&self, old: Value) -> Option<(Value, i64)> {
        match *self.parts(old) {
            [first, stride] => Some((first, self.constant_int(stride)?)),
            _ => self.is_uniform(old).then(|| (self.get(old), 0)),
        }
    }

    /// The elements of the vector that stands for `old`. Indices are kept in 32 bits where they fit.
    fn lane_element(&self, old: Value) -> Element {
        let element = self.source().ty(old).element();
        if element == Element::Index && self.ranges[old.index()].fits(Type::I32) { Element::I32 } else { element }
    }

    pub(super) fn splat(&mut self, scalar: Value) -> Value {
        let ty = Type::Vector(self.ty(scalar).element(), self.lanes.count);
        if self.lanes.count == 1 { scalar } else { self.typed(OpKind::Broadcast, &[scalar], ty) }
    }

    fn steps(&mut self, element: Element, stride: i64) -> Value {
        let ty = Type::Vector(element, self.lanes.count);
        let lanes = (0..self.lanes.count.into()).map(|lane: i64| element.truncate(lane.wrapping_mul(stride) as u64));
        self.pure(Op::new(OpKind::Constant, &[]).with(Key::Value, Attr::Dense(Dense::from_bits(ty, lanes).into())), ty)
    }

    fn vector_as(&mut self, old: Value, element: Element) -> Value {
        let first = self.get(old);
        let first = if self.ty(first).element() == element { first } else { self.resize(first, element, true) };
        match self.ramp(old) {
            None => first,
            Some((_, 0)) => self.splat(first),
            Some((_, stride)) => {
                let terms = [self.splat(first), self.steps(element, stride)];
                self.op(OpKind::AddI, &terms)
            }
        }
    }

    /// A vector with the elements of `old`; a scalar if there is one lane.
    pub(super) fn vector(&mut self, old: Value) -> Value {
        self.vector_as(old, self.source().ty(old).element())
    }

    pub(super) fn vectors(&mut self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.vector(value)).collect()
    }

    pub(super) fn lanewise(&mut self, op: &Op) {
        let source = self.source();
        let result = op.result();
        let is_index = |&value: &Value| source.ty(value) == Type::INDEX;
        if is_index(&result) && self.keep_ramp(op).is_some() {
            return;
        }
        // The op computes in 32 bits if all its indices fit.
        let mut indices = op.operands.iter().chain([&result]).filter(|value| is_index(value));
        let index =
            if indices.all(|&value| self.lane_element(value) == Element::I32) { Element::I32 } else { Element::Index };
        let element = |value: Value| if is_index(&value) { index } else { source.ty(value).element() };
        let operands: Values = op.operands.iter().map(|&operand| self.vector_as(operand, element(operand))).collect();
        let ty = Type::Vector(element(result), self.lanes.count);
        let value = match op.kind {
            OpKind::IndexCast | OpKind::IndexCastUI => {
                self.resize(operands[0], ty.element(), op.kind == OpKind::IndexCast)
            }
            kind if op.results.len() > 1 => {
                let types: Vec<_> =
                    op.results.iter().map(|result| ty.with_element(source.ty(result).element())).collect();
                let results = self.push(Op::new(kind, &operands), &types);
                return self.set_each(op.results.iter(), &results);
            }
            kind => self.pure(Op::new(kind, &operands).with_attrs(op.attrs.clone()), ty),
        };
        self.set(result, value);
    }

    /// Sets the result of `op` to a ramp, if it is a sum of ramps, or a ramp times a constant.
    fn keep_ramp(&mut self, op: &Op) -> Option<()> {
        let binary = matches!(op.kind, OpKind::AddI | OpKind::MulI).then(|| BinaryOp::new(op))?;
        let (lhs, lhs_stride) = self.ramp(binary.lhs())?;
        let (rhs, rhs_stride) = self.ramp(binary.rhs())?;
        let stride = match op.kind {
            OpKind::AddI => lhs_stride + rhs_stride,
            _ => lhs_stride * self.constant_int(rhs).filter(|_| rhs_stride == 0)?,
        };
        let parts = [self.op(op.kind, &[lhs, rhs]), self.index(stride)];
        self.set_parts(op.result(), &parts[..if stride == 0 { 1 } else { 2 }]);
        Some(())
    }

    fn active(&mut self) -> Value {
        let ty = Type::Vector(Element::I1, self.lanes.count);
        self.lanes.mask.unwrap_or_else(|| self.int(ty, 1))
    }

    /// For a gather or a scatter: a position, and the offset of each lane from it.
    fn offsets(&mut self, position: Value) -> [Value; 2] {
        match self.ramp(position) {
            Some((first, stride)) => {
                let fits = i32::try_from(stride.saturating_mul(self.lanes.count.into())).is_ok();
                [first, self.steps(if fits { Element::I32 } else { Element::Index }, stride)]
            }
            None => [self.index(0), self.vector_as(position, self.lane_element(position))],
        }
    }

    pub(super) fn load(&mut self, op: &Op) {
        let read = ReadOp::new(op);
        let memory = self.get(read.source());
        let position = read.indices()[0];
        let scalar = self.source().ty(op.result());
        if self.is_prefetching {
            let position = self.get(position);
            let unknown = self.constant(scalar, 0);
            self.effect(OpKind::Prefetch, &[memory, position]);
            return self.set(op.result(), unknown);
        }
        let ty = Type::Vector(scalar.element(), self.lanes.count);
        let (kind, operands, ty): (_, Values, _) = match (self.ramp(position), self.lanes.mask) {
            (Some((first, 0)), _) => (OpKind::Load, smallvec![memory, first], scalar),
            (Some((first, 1)), None) => (OpKind::VectorLoad, smallvec![memory, first], ty),
            (Some((first, 1)), Some(mask)) => {
                (OpKind::MaskedLoad, smallvec![memory, first, mask, self.constant(ty, 0)], ty)
            }
            (Some((first, stride)), _) if is_field(ty.element(), stride) && !self.written.contains(&read.source()) => {
                let field = self.load_field(memory, first, stride);
                return self.set(op.result(), field);
            }
            _ => {
                let [first, offsets] = self.offsets(position);
                (OpKind::Gather, smallvec![memory, first, offsets, self.active(), self.constant(ty, 0)], ty)
            }
        };
        let load = Op::new(kind, &operands);
        let value = if self.written.contains(&read.source()) { self.push(load, &[ty])[0] } else { self.pure(load, ty) };
        self.set(op.result(), value);
    }

    pub(super) fn store(&mut self, op: &Op) {
        let write = WriteOp::new(op);
        let value = self.vector(write.value());
        let memory = self.get(write.target());
        let position = write.indices()[0];
        match (self.ramp(position), self.lanes.mask) {
            (Some((first, _)), _) if self.lanes.count == 1 => self.effect(OpKind::Store, &[value, memory, first]),
            (Some((first, 1)), None) => self.effect(OpKind::VectorStore, &[value, memory, first]),
            (Some((first, 1)), Some(mask)) => self.effect(OpKind::MaskedStore, &[memory, first, mask, value]),
            _ => {
                let ([first, offsets], mask) = (self.offsets(position), self.active());
                self.effect(OpKind::Scatter, &[memory, first, offsets, mask, value]);
            }
        }
    }

    fn arm(&mut self, op: &'a Op, which: usize) -> Values {
        let cost = region_cost(self.source(), op.regions[which]);
        // Pure ops would move out of the branch, and be run whether or not it is taken.
        let is_kept_inside = op.kind == OpKind::If && cost >= COSTLY_ARM;
        if is_kept_inside {
            self.enter_closure();
        }
        let yielded = self.rewrite_inline(op.regions[which]);
        let values = self.vectors(yielded);
        if is_kept_inside {
            self.leave_block();
        }
        values
    }

    pub(super) fn conditional(&mut self, op: &'a Op) {
        let old_condition = IfOp::new(op).condition();
        let condition = self.get(old_condition);
        let results = if self.is_uniform(old_condition) {
            self.branch(condition, |this| this.arm(op, 0), |this| this.arm(op, 1))
        } else {
            let opposite = self.not(condition);
            let then = self.masked_arm(op, 0, condition);
            let otherwise = self.masked_arm(op, 1, opposite);
            then.into_iter().zip(otherwise).map(|(then, otherwise)| self.select(condition, then, otherwise)).collect()
        };
        self.set_each(op.results.iter(), &results);
    }

    /// An arm in the lanes for which `taken` holds. It runs only if there is such a lane, so a load in it that is the same
    /// for all lanes is safe.
    fn masked_arm(&mut self, op: &'a Op, which: usize, taken: Value) -> Values {
        let source = self.source();
        let only_yields = source.region_ops(op.regions[which]).len() == 1;
        if only_yields {
            return self.arm(op, which);
        }
        let outer = self.lanes;
        let active = self.active();
        let mask = self.op(OpKind::AndI, &[active, taken]);
        let any = self.pure(Op::new(OpKind::Reduction, &[mask]).with(Key::Kind, CombiningKind::Or.into()), Type::I1);
        let zero = |result| self.constant(Type::Vector(source.ty(result).element(), outer.count), 0);
        let zeros = op.results.iter().map(zero).collect();
        self.lanes.mask = Some(mask);
        let values = self.branch(any, |this| this.arm(op, which), |_| zeros);
        self.lanes = outer;
        values
    }

    /// An `scf.for` whose bounds and `step` are the same in every lane.
    pub(super) fn counted_loop(&mut self, op: &'a Op, step: i64) {
        let counted = ForOp::new(op);
        let bounds = [self.get(counted.lower()), self.get(counted.upper())];
        let initial = self.vectors(counted.initial());
        let results = self.fold_loop(bounds, step, &initial, |this, counter, carried| {
            this.set_each(this.source().region_args(counted.body()).iter().copied(), &[&[counter], carried].concat());
            this.arm(op, 0)
        });
        self.set_each(op.results.iter(), &results);
    }
}
