//! Fusion: substitutes the body of a map for each read of it, where the [plan](super::plan) says so.
//!
//! ```text
//! %t = map(i, j) { x[j, i] }
//! %y = map(i)    { reduce(j) { t[i, j] } }       =>       %y = map(i) { reduce(j) { x[j, i] } }
//! ```
//!
//! The builder shares equal expressions and simplifies indices as it goes, so a chain of reshapes and transposes that
//! cancel leaves nothing. A map that is left copying a whole tensor in order becomes a `flow.reshape`, which is free.

use weir_dialects::views::{BinaryOp, MapOp, ReadOp};
use weir_dialects::{Definition, Effect, Function, Mapping, Op, OpKind, Rewrite, Value, Values, rewriter};

use super::plan::{Plan, plan};
use crate::emit::{Control, Emit, Hoisting};
use crate::target::Support;

/// The longest chain of scalar ops that moves before an update along with a map.
const MOST_MOVED_OPS: usize = 12;

struct Fuse<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    plan: Plan<'a>,
    /// How often each substituted map has been reached, by its first result. A map inside a region reads values that
    /// differ from one application of that region to the next, so its elements are shared only within one.
    applications: Vec<u32>,
}

rewriter!(Fuse: Emit);

/// `None` if `function` has no tensor work. Unless it is to `optimize`, only maps inside other stages are substituted.
/// With a `gpu`, a product that it can do stays apart from work that it cannot.
pub fn fuse(function: &Function, optimize: bool, gpu: Option<Support>) -> Option<Function> {
    super::has_stages(function).then(|| {
        let fuse = Fuse {
            out: Emit::like(function),
            mapping: Mapping::new(function),
            plan: plan(function, optimize, gpu),
            applications: vec![0; function.value_count()],
        };
        fuse.rewrite_function()
    })
}

impl<'a> Rewrite<'a> for Fuse<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        match op.kind {
            OpKind::Map if self.substituted_map(op.result()).is_some() => self.applications[op.result().index()] += 1,
            // It has been moved before an update.
            OpKind::Map if self.is_built(op.result()) => {}
            OpKind::Map => self.materialize(MapOp::new(op)),
            OpKind::Update => {
                for map in self.plan.moved_before.remove(&op.result()).unwrap_or_default() {
                    self.build_early(map, MOST_MOVED_OPS);
                }
                self.copy(op);
            }
            OpKind::TensorExtract if let Some(map) = self.substituted_map(ReadOp::new(op).source()) => {
                let read = ReadOp::new(op);
                let element = self.element(map, read.source(), &self.get_all(read.indices()));
                self.set(op.result(), element);
            }
            _ => self.copy(op),
        }
    }
}

impl<'a> Fuse<'a> {
    fn is_built(&self, value: Value) -> bool {
        !self.parts(value).is_empty()
    }

    fn substituted_map(&self, tensor: Value) -> Option<MapOp<'a>> {
        match self.source().definition(tensor) {
            Definition::Result(op) if self.plan.substituted[op.index()] => Some(MapOp::new(&self.source()[op])),
            _ => None,
        }
    }

    /// Builds `op` here, although it comes later, with the scalars that it needs. False if one of those cannot move.
    fn build_early(&mut self, op: &'a Op, depth: usize) -> bool {
        let source = self.source();
        for value in source.captures(op) {
            let Some(producer) = source.producer(value).filter(|_| !self.is_built(value)) else { continue };
            let can_move = self.substituted_map(value).is_some() || is_speculatable(source, producer);
            if !(can_move && depth > 0 && self.build_early(producer, depth - 1)) {
                return false;
            }
        }
        self.rewrite_ops([op]);
        true
    }

    /// The element at `index` of `tensor`, which is a result of `map`.
    fn element(&mut self, map: MapOp<'a>, tensor: Value, index: &[Value]) -> Value {
        let application = self.applications[map.result().index()];
        self.recall((tensor, application), index).unwrap_or_else(|| {
            let elements = self.apply(map.body(), index);
            for (result, &element) in map.results.iter().zip(&elements) {
                self.remember((result, application), index, element);
            }
            elements[map.results.position(tensor).expect("a result of the map")]
        })
    }

    fn materialize(&mut self, map: MapOp<'a>) {
        let extents = self.get_all(map.extents());
        let types = self.source().types(map.results.iter());
        let mut copied = None;
        let (body, _) = self.over(&extents, Hoisting::Constants, |this, index| {
            let elements = this.apply(map.body(), index);
            copied = this.tensor_copied_in_order(&elements, index, &extents);
            elements
        });
        let results: Values = match copied {
            Some(tensor) if self.ty(tensor) == types[0] && self.dims(tensor) == extents => [tensor][..].into(),
            Some(tensor) => self.push(Op::new(OpKind::Reshape, &[&[tensor], &extents[..]].concat()), &types),
            None => self.push(Op::new(OpKind::Map, &extents).with_regions(&[body]), &types),
        };
        self.set_each(map.results.iter(), &results);
    }

    /// The tensor with the same bytes as a map over `extents` that has `elements` at `index`, if it only reads one.
    fn tensor_copied_in_order(&mut self, elements: &[Value], index: &[Value], extents: &[Value]) -> Option<Value> {
        let &[element] = elements else { return None };
        let read = ReadOp::new(self.defined_by(element, OpKind::TensorExtract)?);
        let (tensor, read_at) = (read.source(), Values::from_slice(read.indices()));
        let dims = self.dims(tensor);
        let is_same = self.product(&dims) == self.product(extents)
            && self.flatten(&read_at, &dims) == self.flatten(index, extents);
        is_same.then_some(tensor)
    }
}

/// Whether `op` is a constant or scalar arithmetic that cannot trap.
fn is_speculatable(function: &Function, op: &Op) -> bool {
    match op.kind {
        OpKind::Constant => true,
        kind if kind.is_division() => function.constant_int(BinaryOp::new(op).rhs()).is_some_and(|divisor| divisor > 0),
        kind => kind.is_elementwise() && kind.effect() == Effect::Pure,
    }
}
