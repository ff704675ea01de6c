//! Moves a select between a tensor and an update of it into that update, which can then work in place.
//!
//! ```text
//! %u = flow.update(%t) { write x at i }
//! %r = flow.map { c[j] ? u[j] : t[j] }        =>        %r = flow.update(%t) { if c[i], write x at i }
//! ```
//!
//! The two agree at every element: where the condition holds it gets all its writes, and elsewhere none. But the select
//! needs both tensors whole, so in a loop it would copy the tensor in each iteration. JAX writes this for `where`, and for
//! a `cond` or a `while` under `vmap`. There may be several updates, and other such selects, between the two tensors.
//! If both come from a third, that gets the writes of the one where the condition holds, and of the other elsewhere.

use weir_dialects::views::{MapOp, ReadOp, SelectOp, UpdateOp};
use weir_dialects::{Function, Mapping, Op, OpKind, Rewrite, Type, Value, Values, rewriter};

use super::Plans;
use crate::analysis::sizes::EqualSizes;
use crate::analysis::stage::static_size;
use crate::emit::{Control, Emit, Hoisting};

/// The most ops between the two tensors of a select. It bounds the time of the search.
const MOST_STEPS: u32 = 64;

/// A write happens only where `condition`, a value in the body of `map`, equals `wanted`.
#[derive(Clone, Copy)]
struct Guard<'a> {
    map: MapOp<'a>,
    condition: Value,
    wanted: bool,
}

/// An update, and the guards that it gets.
struct Step<'a> {
    update: UpdateOp<'a>,
    guards: Vec<Guard<'a>>,
}

/// How some tensors come from `base`.
struct History<'a> {
    base: Values,
    steps: Vec<Step<'a>>,
}

struct Guards<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    plans: Plans<History<'a>>,
}

rewriter!(Guards: Emit);

/// `None` if `function` has no such select.
pub fn guard_updates(function: &Function) -> Option<Function> {
    function.any_op(function.body, &|op| op.kind == OpKind::Update).then_some(())?;
    let sizes = &EqualSizes::new(function);
    let plan = |function, op| Search { function, sizes, steps_left: MOST_STEPS }.selected(op);
    let plans = Plans::find(function, plan)?;
    Some(Guards { out: Emit::like(function), mapping: Mapping::new(function), plans }.rewrite_function())
}

struct Search<'a, 's> {
    function: &'a Function,
    sizes: &'s EqualSizes,
    steps_left: u32,
}

impl<'a> Search<'a, '_> {
    /// The tensor of the same type and shape as `result` that `element` is read from, if that is at the index of `map`.
    fn read_whole(&self, map: MapOp, element: Value, result: Value) -> Option<Value> {
        let function = self.function;
        let read = ReadOp::new(function.defined_by(element, OpKind::TensorExtract)?);
        let ty = function.ty(result);
        let is_own = |((&index, &counter), size): ((&Value, &Value), i64)| {
            index == counter || size == 1 && function.constant_int(index) == Some(0)
        };
        let is_in_place = read.indices().iter().zip(function.region_args(map.body())).zip(ty.dims()).all(is_own);
        let is_whole = || ty.dynamic_dims().all(|axis| self.sizes.spans(function, map, read.source(), axis));
        (function.ty(read.source()) == ty && is_in_place && is_whole()).then_some(read.source())
    }

    /// The tensors from which `map` takes the elements that `pick` finds in what it yields.
    fn sources(&self, map: MapOp, pick: impl Fn(Value) -> Option<Value>) -> Option<Values> {
        let yielded = self.function.yielded(map.body()).iter().zip(map.results.iter());
        let tensors = yielded.map(|(&element, result)| self.read_whole(map, pick(element)?, result));
        Some(self.originals(tensors.collect::<Option<_>>()?))
    }

    /// The op whose results are exactly `tensors`.
    fn producer(&self, tensors: &[Value]) -> Option<&'a Op> {
        self.function.producer(tensors[0]).filter(|op| op.results.iter().eq(tensors.iter().copied()))
    }

    /// What `tensors` are plain copies of, or else themselves.
    fn originals(&self, tensors: Values) -> Values {
        let map = self.producer(&tensors).filter(|op| op.kind == OpKind::Map).map(MapOp::new);
        map.and_then(|map| self.sources(map, Some)).unwrap_or(tensors)
    }

    /// The history of the results of `op`, if it selects between some tensors and later states of them.
    fn selected(&mut self, op: &'a Op) -> Option<History<'a>> {
        let function = self.function;
        let map = (op.kind == OpKind::Map).then(|| MapOp::new(op))?;
        let select = |element| function.defined_by(element, OpKind::Select).map(SelectOp::new);
        let condition = select(*function.yielded(map.body()).first()?)?.condition();
        let on_condition = |element| select(element).filter(|select| select.condition() == condition);
        let if_true = self.sources(map, |element| Some(on_condition(element)?.if_true()))?;
        let if_false = self.sources(map, |element| Some(on_condition(element)?.if_false()))?;
        let guarded_from = |this: &mut Self, base: Values| {
            let mut steps = Vec::new();
            for (side, wanted) in [(&if_true, true), (&if_false, false)] {
                let mut own = this.steps_between(&base, side.clone())?;
                own.iter_mut().for_each(|step| step.guards.push(Guard { map, condition, wanted }));
                steps.extend(own);
            }
            Some(History { base, steps })
        };
        if let Some(history) = [&if_false, &if_true].into_iter().find_map(|side| guarded_from(self, side.clone())) {
            return Some(history);
        }
        let mut base = if_false.clone();
        loop {
            base = self.last_steps(&base)?.base;
            if let Some(history) = guarded_from(self, base.clone()) {
                return Some(history);
            }
        }
    }

    /// How `tensors` come from their last state before.
    fn last_steps(&mut self, tensors: &Values) -> Option<History<'a>> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let op = self.producer(tensors)?;
        let Some(update) = UpdateOp::of(op) else { return self.selected(op) };
        // A guard is computed for each write, which does not pay for a scatter into a few bins.
        let writes = static_size(self.function, update.extents())?;
        self.function.ty(tensors[0]).count().is_none_or(|count| writes <= count).then_some(())?;
        Some(History {
            base: self.originals(update.targets().into()),
            steps: vec![Step { update, guards: Vec::new() }],
        })
    }

    /// The updates that make `new` from `old`, in order.
    fn steps_between(&mut self, old: &Values, new: Values) -> Option<Vec<Step<'a>>> {
        if new == *old {
            return Some(Vec::new());
        }
        let last = self.last_steps(&new)?;
        let mut steps = self.steps_between(old, last.base)?;
        steps.extend(last.steps);
        Some(steps)
    }
}

impl<'a> Rewrite<'a> for Guards<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        // The updates as they were have been copied too. They are dead unless something else reads them.
        let Some(History { base, steps }) = self.plans.take(op) else { return self.copy(op) };
        let tensors = steps.iter().fold(self.get_all(&base), |tensors, step| self.guarded(step, &tensors));
        self.set_each(op.results.iter(), &tensors);
    }
}

impl<'a> Guards<'a> {
    fn guarded(&mut self, &Step { update, ref guards }: &Step<'a>, tensors: &[Value]) -> Values {
        let extents = self.get_all(update.extents());
        let rank = self.ty(tensors[0]).rank();
        let outer_loc = std::mem::replace(&mut self.loc, update.loc);
        let (writes, _) = self.over(&extents, Hoisting::Constants, |this, index| {
            let mut write = this.apply(update.writes(), index);
            let target = Values::from(&write[1..=rank]);
            for guard in guards {
                // The index may be out of bounds where nothing is written.
                let no = this.int(Type::I1, 0);
                write[0] = this.branch(write[0], |this| this.passes(guard, &target), |_| Values::from_elem(no, 1))[0];
            }
            write
        });
        let combiner = self.rewrite_region(update.combiner());
        let guarded = Op::new(OpKind::Update, &[tensors, &extents].concat()).with_attrs(update.attrs.clone());
        let types = self.types(tensors.iter().copied());
        let results = self.push(guarded.with_regions(&[writes, combiner]), &types);
        self.loc = outer_loc;
        results
    }

    fn passes(&mut self, guard: &Guard<'a>, index: &[Value]) -> Values {
        self.apply(guard.map.body(), index);
        let holds = self.get(guard.condition);
        Values::from_elem(if guard.wanted { holds } else { self.not(holds) }, 1)
    }
}
