//! Writes stages over tiny tensors out element by element, so that each element can stay in a register.
//!
//! ```text
//! %y = flow.map(2) { x[i] * x[1 - i] }        =>        %y0 = %x0 * %x1
//!                                                       %y1 = %x1 * %x0
//! ```
//!
//! The parts of a tensor are then its elements in row-major order. Any other tensor has one part, which is a tensor.
//! Sums keep the order that their ops state, so no result changes.

use weir_dialects::views::{LoopOp, ReadOp, ReduceOp, SumOp, UpdateOp};
use weir_dialects::{Dims, Effect, Function, IntPredicate, Op, OpKind, Rewrite, Type, Value, Values};

use crate::analysis::cost::op_cost;
use crate::analysis::reduction::{SHORT_SUM, combining_ops};
use crate::analysis::stage::{extents, is_stage, static_size};
use crate::emit::Emit;

/// No tensor of more elements is worth writing out.
pub(super) const MOST_ELEMENTS: i64 = 32;

/// How many scalars can stand for a value of this type, if that is no more than `most`.
pub(super) fn scalar_count(ty: Type, most: i64) -> Option<i64> {
    if ty.is_tensor() { ty.count().filter(|count| (1..=most).contains(count)) } else { ty.is_scalar().then_some(1) }
}

/// Of `op` written out as scalar ops. `None` if it cannot be.
pub(super) fn scalar_work(function: &Function, op: &Op, in_stage: bool) -> Option<f64> {
    let repeats = match op.kind {
        OpKind::Constant => return Some(0.0),
        OpKind::Map | OpKind::MapBlocks | OpKind::Update | OpKind::Reduce | OpKind::Contract => {
            static_size(function, extents(op)).filter(|&size| size <= SHORT_SUM)?
        }
        OpKind::If | OpKind::TensorExtract => 1,
        kind if kind.is_terminator() => return Some(0.0),
        // On the host a division may trap; in a stage it has been guarded.
        kind if kind.is_elementwise() && (in_stage || kind.effect() == Effect::Pure) => 1,
        _ => return None,
    };
    let counts = op.results.iter().map(|result| scalar_count(function.ty(result), MOST_ELEMENTS));
    let elements: i64 = counts.sum::<Option<_>>()?;
    let nested = op.regions.iter().flat_map(|&region| function.region_ops(region));
    let nested: f64 =
        nested.map(|nested| scalar_work(function, nested, in_stage || is_stage(op))).sum::<Option<_>>()?;
    // An update compares each position with the one that it writes.
    let own = if op.kind == OpKind::Update { elements as f64 / 4.0 } else { op_cost(op.kind).max(0.1) };
    Some(repeats as f64 * (own + nested))
}

/// For a pass whose tensors may stand as their elements.
pub(super) trait Scalars<'a>: Rewrite<'a, Target = Emit> {
    /// Whether `old` stands as a tensor.
    fn is_in_memory(&self, old: Value) -> bool {
        self.ty(self.get(old)).is_tensor()
    }

    /// The elements of a static tensor, or a scalar itself.
    fn elements(&mut self, old: Value) -> Values {
        if !self.is_in_memory(old) {
            return self.parts(old).into();
        }
        let tensor = self.get(old);
        let dims = self.source().ty(old).dims();
        self.every_index(&dims).iter().map(|index| self.extract(tensor, index)).collect()
    }

    fn dims_of(&mut self, old: Value) -> Values {
        let ty = self.source().ty(old);
        self.indices(&ty.dims())
    }

    /// Each index of the static extents of `op`.
    fn indices_of(&mut self, op: &Op) -> Vec<Values> {
        let size = |&extent: &Value| self.source().constant_int(extent).expect("a static box");
        let sizes: Dims = extents(op).iter().map(size).collect();
        self.every_index(&sizes)
    }

    /// The position that `read` takes among the elements of its tensor.
    fn position(&mut self, read: ReadOp) -> Value {
        let index = self.get_all(read.indices());
        let dims = self.dims_of(read.source());
        self.flatten(&index, &dims)
    }

    /// Builds `op` from scalars. It is a read, or else an op for which there is a [`scalar_work`].
    fn write_out(&mut self, op: &'a Op) {
        match op.kind {
            OpKind::TensorExtract if !self.is_in_memory(ReadOp::new(op).source()) => {
                let elements = Values::from(self.parts(ReadOp::new(op).source()));
                let position = self.position(ReadOp::new(op));
                let element = self.choose(&elements, position);
                self.set(op.result(), element);
            }
            OpKind::Map | OpKind::MapBlocks => map(self, op),
            OpKind::Update => update(self, op),
            OpKind::Reduce | OpKind::Contract => reduction(self, op),
            OpKind::TensorExtract => {
                let read = ReadOp::new(op);
                let (tensor, index) = (self.get(read.source()), self.get_all(read.indices()));
                let element = self.extract(tensor, &index);
                self.set(op.result(), element);
            }
            _ => self.copy(op),
        }
    }
}

fn map<'a>(pass: &mut impl Scalars<'a>, op: &'a Op) {
    let yields: Vec<_> = pass.indices_of(op).iter().map(|index| pass.apply(LoopOp::new(op).body(), index)).collect();
    let mut first = 0;
    for result in op.results.iter() {
        let block = pass.source().ty(result).count().expect("a static tensor") as usize / yields.len();
        let elements: Values = (first..first + block).flat_map(|at| yields.iter().map(move |all| all[at])).collect();
        pass.set_parts(result, &elements);
        first += block;
    }
}

fn update<'a>(pass: &mut impl Scalars<'a>, op: &'a Op) {
    let update = UpdateOp::new(op);
    let dims = pass.dims_of(op.result());
    let mut tensors: Vec<_> = update.targets().iter().map(|&target| pass.elements(target)).collect();
    for index in pass.indices_of(op) {
        let yielded = pass.apply(update.writes(), &index);
        let (index, new) = yielded[1..].split_at(dims.len());
        let position = pass.flatten(index, &dims);
        let old: Values = tensors.iter().map(|elements| pass.choose(elements, position)).collect();
        for (elements, combined) in tensors.iter_mut().zip(pass.apply(update.combiner(), &[&old[..], new].concat())) {
            for (at, element) in (0..).zip(elements) {
                let at = pass.index(at);
                let conditions = [yielded[0], pass.cmpi(IntPredicate::Eq, position, at)];
                let is_written = pass.all(&conditions);
                *element = pass.select(is_written, combined, *element);
            }
        }
    }
    op.results.iter().zip(&tensors).for_each(|(result, elements)| pass.set_parts(result, elements));
}

/// Only a product is given lanes when it is this short.
fn product_in_lanes<'a>(pass: &mut impl Scalars<'a>, op: &'a Op, kind: OpKind, lanes: usize) -> Value {
    let ty = pass.source().ty(op.result());
    let mut partial = vec![pass.identities_of(&[kind], &[ty])[0]; lanes];
    for (position, index) in pass.indices_of(op).iter().enumerate() {
        let factors = pass.apply(LoopOp::new(op).body(), index);
        partial[position % lanes] = pass.multiply_add(factors[0], factors[1], partial[position % lanes]);
    }
    while partial.len() > 1 {
        let upper = partial.split_off(partial.len() / 2);
        partial.iter_mut().zip(upper).for_each(|(lower, upper)| *lower = pass.op(kind, &[*lower, upper]));
    }
    partial[0]
}

fn reduction<'a>(pass: &mut impl Scalars<'a>, op: &'a Op) {
    let mut so_far = pass.get_all(ReduceOp::of(op).map_or(&[], ReduceOp::initial));
    if op.kind == OpKind::Contract {
        let ty = pass.source().ty(op.result());
        so_far.push(pass.constant(ty, 0));
    }
    if let Some(lanes @ 2..) = SumOp::new(op).lanes() {
        let kind = combining_ops(pass.source(), op).expect("a sum")[0];
        let sum = product_in_lanes(pass, op, kind, lanes as usize);
        let total = pass.op(kind, &[so_far[0], sum]);
        return pass.set(op.result(), total);
    }
    for index in pass.indices_of(op) {
        let term = pass.apply(LoopOp::new(op).body(), &index);
        so_far = match ReduceOp::of(op) {
            Some(reduce) => pass.apply(reduce.combiner(), &[&so_far[..], &term].concat()),
            None => Values::from_elem(pass.multiply_add(term[0], term[1], so_far[0]), 1),
        };
    }
    pass.set_each(op.results.iter(), &so_far);
}
