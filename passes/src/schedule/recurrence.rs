//! Keeps in a register what one iteration of a kernel's loop stores and the next loads.
//!
//! In `x[t + 1] = f(x[t])`, each load waits for the store before it, and that trip through memory takes longer than a
//! short `f`. Indices are wrapped and clamped, so it is hard to prove that the two places are one. The loop tests it:
//!
//! ```text
//! while (%t) {                       while (%t, %place = -1, %stored = 0) {
//!   %v = load x[p(%t)]        =>       %v = if p(%t) == %place { %stored } else { load x[p(%t)] }
//!   store f(%v), x[q(%t)]              store f(%v), x[q(%t)];  yield ..., q(%t), f(%v)
//! }                                  }
//! ```
//!
//! That is right because nothing else in the loop writes `x`. It pays because neither place depends on what is loaded,
//! so the processor predicts the branch.

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use weir_dialects::views::{IfOp, ReadOp, WhileOp, WriteOp};
use weir_dialects::{
    Effect, Function, FunctionKind, IntPredicate, Key, Mapping, Op, OpKind, RegionId, Rewrite, Value, Values, rewriter,
};

use crate::emit::{Control, Emit};

/// A longer body hides the wait behind its other work.
const MOST_BODY_OPS: usize = 128;

struct Recurrence<'a> {
    load: ReadOp<'a>,
    store: WriteOp<'a>,
    /// That of the `scf.if` around the store.
    condition: Option<Value>,
}

struct Carry<'a> {
    out: Emit,
    mapping: Mapping<'a>,
}

rewriter!(Carry: Emit);

/// `None` unless `kernel` has been scheduled for a CPU, and has such a loop.
pub fn carry_stores(kernel: &Function) -> Option<Function> {
    let is_scheduled = kernel.kind == FunctionKind::HalKernel && !kernel.attrs.flag(Key::Vulkan);
    (is_scheduled && kernel.any_op(kernel.body, &|op| recurrence(kernel, op).is_some()))
        .then(|| Carry { out: Emit::like(kernel), mapping: Mapping::new(kernel) }.rewrite_function())
}

fn recurrence<'a>(kernel: &'a Function, op: &'a Op) -> Option<Recurrence<'a>> {
    let repeat = WhileOp::of(op).filter(|_| op.kind == OpKind::While)?;
    let body = repeat.after();
    let passes_arguments_on = kernel.yielded(repeat.before())[1..] == *kernel.region_args(repeat.before());
    (passes_arguments_on && kernel.region_ops(body).len() <= MOST_BODY_OPS).then_some(())?;
    let is_load = |op: &Op| op.kind == OpKind::Load;
    kernel.region_ops(body).find_map(|op| {
        let (store, condition) = lone_store(kernel, op)?;
        let (memory, &[place]) = (store.target(), store.indices()) else { return None };
        let mut writes = 0;
        kernel.walk_op(repeat.op(), &mut |op| {
            writes += usize::from(op.operands.contains(&memory) && op.kind.effect() != Effect::Reads);
        });
        let loaded = dependents(kernel, body, &|op| op.kind.effect() != Effect::Pure || !op.regions.is_empty());
        let is_predictable = |value: &Value| !loaded.contains(value);
        (writes == 1 && condition.iter().chain([&place]).all(is_predictable)).then_some(())?;
        let feeds_store = |load: &ReadOp| {
            load.source() == memory
                && load.indices().iter().all(|&index| index != place && is_predictable(&index))
                && dependents(kernel, body, &|op| std::ptr::eq(op, load.op())).contains(&store.value())
        };
        let load = kernel.region_ops(body).filter(|op| is_load(op)).map(ReadOp::new).find(feeds_store)?;
        Some(Recurrence { load, store, condition })
    })
}

/// `op` if it is a scalar store, or the store and the condition of an `scf.if` that does nothing else.
fn lone_store<'a>(kernel: &'a Function, op: &'a Op) -> Option<(WriteOp<'a>, Option<Value>)> {
    if op.kind != OpKind::If {
        return (op.kind == OpKind::Store).then(|| (WriteOp::new(op), None));
    }
    let choice = IfOp::new(op);
    let mut ops = kernel.region_ops(choice.then());
    let store = (ops.len() == 2).then(|| ops.next())?.filter(|op| op.kind == OpKind::Store)?;
    Some((WriteOp::new(store), Some(choice.condition())))
}

/// The results of the ops of `body` that `is_origin` holds for, and all that its other ops compute from those.
fn dependents(kernel: &Function, body: RegionId, is_origin: &dyn Fn(&Op) -> bool) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for op in kernel.region_ops(body) {
        if is_origin(op) || op.operands.iter().any(|operand| found.contains(operand)) {
            found.extend(op.results.iter());
        }
    }
    found
}

impl<'a> Rewrite<'a> for Carry<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        match recurrence(self.source(), op) {
            Some(recurrence) => self.carry(WhileOp::new(op), &recurrence),
            None => self.copy(op),
        }
    }
}

impl<'a> Carry<'a> {
    fn carry(&mut self, repeat: WhileOp<'a>, &Recurrence { load, store, condition }: &Recurrence<'a>) {
        let source = self.source();
        let nowhere = self.index(-1);
        let mut initial = self.get_all(repeat.initial());
        initial.extend([nowhere, self.constant(source.ty(store.value()), 0)]);
        let goes_on = |this: &mut Self, args: &[Value]| this.apply(repeat.before(), args)[0];
        let results = self.while_loop(&initial, goes_on, |this, args| {
            let &[.., last_place, last_stored] = args else { unreachable!("the two that were added") };
            this.set_each(source.region_args(repeat.after()).iter().copied(), args);
            for op in source.region_ops(repeat.after()).filter(|op| !op.kind.is_terminator()) {
                if !std::ptr::eq(op, load.op()) {
                    this.rewrite_ops([op]);
                    continue;
                }
                let place = this.get(load.indices()[0]);
                let is_at_hand = this.cmpi(IntPredicate::Eq, place, last_place);
                let from_memory = |this: &mut Self| -> Values {
                    this.rewrite_ops([op]);
                    smallvec![this.get(op.result())]
                };
                let element = this.branch(is_at_hand, |_| smallvec![last_stored], from_memory)[0];
                this.set(op.result(), element);
            }
            let mut place = this.get(store.indices()[0]);
            if let Some(is_made) = condition.map(|condition| this.get(condition)) {
                place = this.select(is_made, place, nowhere);
            }
            let mut carried = this.get_all(source.yielded(repeat.after()));
            carried.extend([place, this.get(store.value())]);
            carried
        });
        self.set_each(repeat.results.iter(), &results);
    }
}
