//! Hoists out of a counted loop the products that depend on nothing but its counter.
//!
//! A recurrent network multiplies each step's input by the same weights. For all steps at once that is one matrix
//! product, which reads the weights once and runs on all threads:
//!
//! ```text
//!                                                 %all = map(t, j) { contract(k) { xs[t, k], w[k, j] } }
//! for t:                                  =>      for t:
//!   %p = map(j) { contract(k) { xs[t, k], w[k, j] } }     %p = map(j) { all[t, j] }
//! ```
//!
//! Each map that the product needs gets the iteration as a first axis, and the scalars that it needs are computed inside
//! it. The loop is known to run, and none of these ops has an effect, so running them early changes nothing else.

use rustc_hash::{FxHashMap, FxHashSet};
use weir_dialects::views::{MapOp, ReadOp};
use weir_dialects::{Element, Function, Mapping, Op, OpKind, Rewrite, Value, Values, rewriter};

use super::Plans;
use super::invariance::{Invariance, Variation};
use super::summary::{Weight, summarize};
use crate::analysis::stage::typical_size;
use crate::emit::{Control, Emit};

/// The work of one iteration's product below which it is too cheap to matter.
const LEAST_WORK: f64 = 1024.0;

struct Plan<'a> {
    invariance: Invariance<'a>,
    products: Vec<Value>,
}

/// A product that has been computed for all iterations.
struct Hoisted {
    all_iterations: Value,
    /// Of its loop: the counter in the source, and its first value.
    counter: Value,
    first: i64,
}

struct Hoist<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    plans: Plans<Plan<'a>>,
    /// While a map is built for all iterations, the number of the iteration.
    iteration: Option<Value>,
    /// The tensors of the source that stand for all iterations meanwhile.
    batched: FxHashSet<Value>,
    hoisted: FxHashMap<Value, Hoisted>,
}

rewriter!(Hoist: Emit);

/// `None` if `function` has no such product.
pub fn hoist_products(function: &Function) -> Option<Function> {
    let hoist = Hoist {
        plans: Plans::find(function, plan)?,
        out: Emit::like(function),
        mapping: Mapping::new(function),
        iteration: None,
        batched: FxHashSet::default(),
        hoisted: FxHashMap::default(),
    };
    Some(hoist.rewrite_function())
}

fn plan<'a>(function: &'a Function, op: &'a Op) -> Option<Plan<'a>> {
    let invariance = Invariance::of(function, op)?;
    let is_large_product = |map: &Op| {
        let summary = summarize(function, map);
        summary.weight == Weight::Contracts && summary.cost * typical_size(function, &map.operands) >= LEAST_WORK
    };
    let maps = invariance.movable.iter().filter(|op| op.kind == OpKind::Map && op.results.len() == 1);
    let varying = maps.filter(|map| invariance.variation(map.result()) == Variation::WithCounter);
    let products: Vec<_> = varying.filter(|map| is_large_product(map)).map(|map| map.result()).collect();
    (!products.is_empty()).then_some(Plan { invariance, products })
}

impl<'a> Rewrite<'a> for Hoist<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        if let Some(plan) = self.plans.take(op) {
            self.compute_all_iterations(&plan);
        }
        match (op.kind, self.iteration) {
            (OpKind::Map, _) if let Some(hoisted) = self.hoisted.remove(&op.result()) => {
                self.take_own_iteration(MapOp::new(op), &hoisted);
            }
            (OpKind::TensorExtract, Some(iteration)) if self.batched.contains(&ReadOp::new(op).source()) => {
                let read = ReadOp::new(op);
                let tensor = self.get(read.source());
                let index = [&[iteration], &self.get_all(read.indices())[..]].concat();
                let element = self.extract(tensor, &index);
                self.set(op.result(), element);
            }
            _ => self.copy(op),
        }
    }
}

impl<'a> Hoist<'a> {
    /// Builds all the movable ops. Those that no product needs are dead, and go when the function is finished.
    fn compute_all_iterations(&mut self, Plan { invariance, products }: &Plan<'a>) {
        let mut scalars = Vec::new();
        for &op in &invariance.movable {
            match MapOp::of(op) {
                _ if invariance.variation(op.result()) == Variation::Invariant => self.rewrite_ops([op]),
                Some(map) => self.batch_map(map, invariance, &scalars),
                None => scalars.push(op),
            }
        }
        self.batched.clear();
        let counted = &invariance.counted;
        for &product in products {
            let hoisted = Hoisted { all_iterations: self.get(product), counter: counted.counter, first: counted.first };
            self.hoisted.insert(product, hoisted);
        }
    }

    /// `scalars` are the ops before `map` that compute scalars from the counter.
    fn batch_map(&mut self, map: MapOp<'a>, invariance: &Invariance, scalars: &[&'a Op]) {
        let counted = &invariance.counted;
        let counter_element = self.source().ty(counted.counter).element();
        let extents = [&[self.index(counted.trip_count)], &self.get_all(map.extents())[..]].concat();
        let outer_loc = std::mem::replace(&mut self.loc, map.loc);
        let batched = self.map_of(&extents, |this, index| {
            let counter = this.affine(index[0], 1, counted.first);
            let counter = this.resize(counter, counter_element, true);
            this.set(counted.counter, counter);
            this.iteration = Some(index[0]);
            this.rewrite_ops(scalars.iter().copied());
            this.apply(map.body(), &index[1..])
        });
        self.iteration = None;
        self.loc = outer_loc;
        self.set_each(map.results.iter(), &batched);
        self.batched.extend(map.results.iter());
    }

    fn take_own_iteration(&mut self, product: MapOp, hoisted: &Hoisted) {
        let counter = self.get(hoisted.counter);
        let slice = self.map_of(&self.get_all(product.extents()), |this, index| {
            let counter = this.resize(counter, Element::Index, true);
            let iteration = this.affine(counter, 1, hoisted.first.wrapping_neg());
            Values::from_elem(this.extract(hoisted.all_iterations, &[&[iteration], index].concat()), 1)
        });
        self.set(product.result(), slice[0]);
    }
}
