//! Runs a loop over tiny tensors on a GPU, in batches of iterations.
//!
//! A launch costs as much as thousands of scalar ops, so a loop of tiny stages is nearly all overhead. A shader must not
//! loop without a bound, as a kernel for a CPU may. So here the loop's state becomes [scalars](super::scalars), and one
//! iteration becomes the combiner of a scan:
//!
//! ```text
//! while (condition(state)) { state = body(state) }
//!
//! while (runs) {
//!   %trace = scan(128) { runs, state = condition(state) ? (true, body(state)) : (false, state) }
//!   runs, state = trace[127]
//! }
//! ```
//!
//! The host still loops over these batches, so fuel and cancellation are polled. Once the condition has failed the state
//! stays as it is, so the rest of a batch changes nothing.
//!
//! A large tensor that the loop only writes, as `lax.scan` does its results, is a *record*. The scan keeps the scalars
//! that each iteration would have written from, and one update replays them in order after the batch.

use rustc_hash::FxHashSet;
use weir_dialects::views::{UpdateOp, WhileOp};
use weir_dialects::{
    Attr, Function, Key, Mapping, Op, OpKind, RegionId, Rewrite, Type, Types, Value, Values, rewriter,
};

use super::Plans;
use super::scalars::{self, MOST_ELEMENTS, Scalars, scalar_work};
use crate::analysis::stage::{extents, is_stage, static_size, updated_tensors};
use crate::emit::{Control, Emit, Hoisting};

/// Enough iterations to make a dispatch cheap. A short loop pays for all of them.
const ITERATIONS_PER_BATCH: i64 = 128;
/// Of the scalars that an iteration carries or records.
const MOST_SCALARS: i64 = 48;
/// Past this many simple ops an iteration, vectors gain more than dispatches cost.
const MOST_WORK: f64 = 1500.0;

struct Plan<'a> {
    /// The positions of the values that are carried as scalars.
    carried: Vec<usize>,
    /// The position of each other value, and the one update that changes it.
    records: Vec<(usize, &'a Op)>,
    /// The values of an iteration that those updates use.
    recorded: Values,
}

struct Loops<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    plans: Plans<Plan<'a>>,
    /// Whether a tiny tensor stands as its elements.
    as_scalars: bool,
}

rewriter!(Loops: Emit);

impl<'a> Scalars<'a> for Loops<'a> {}

/// `None` if `function` has no such loop.
pub fn fuse_loops(function: &Function) -> Option<Function> {
    let plans = Plans::find(function, plan)?;
    let out = Emit::new(function.header());
    let mapping = Mapping::new(function);
    Some(Loops { out, mapping, plans, as_scalars: false }.rewrite_function())
}

fn scalar_count(ty: Type) -> Option<i64> {
    scalars::scalar_count(ty, MOST_ELEMENTS)
}

fn plan<'a>(function: &'a Function, op: &'a Op) -> Option<Plan<'a>> {
    let (OpKind::While, &[before, body]) = (op.kind, &op.regions[..]) else { return None };
    let (args, next) = (&function.entry(body).args, function.yielded(body));
    if function.yielded(before)[1..] != function.entry(before).args[..] {
        return None;
    }
    let ops = || function.ops(function[body].blocks[0]);
    let (carried, large): (Vec<_>, Vec<_>) =
        (0..args.len()).partition(|&at| scalar_count(function.ty(args[at])).is_some());
    let uses = |value: Value| {
        let mut uses = 0;
        op.regions.iter().for_each(|&region| {
            function.walk(region, &mut |op| uses += op.uses().filter(|&used| used == value).count())
        });
        uses
    };
    let record = |at: usize| {
        let update = function.producer(next[at]).filter(|op| op.kind == OpKind::Update && op.results.len() == 1)?;
        let is_small = static_size(function, extents(update))? <= MOST_ELEMENTS;
        let is_only_written = [function.entry(before).args[at], args[at], next[at]].map(uses) == [1; 3];
        (is_small && is_only_written && updated_tensors(update) == [args[at]]).then_some((at, update))
    };
    let records: Vec<_> = large.into_iter().map(record).collect::<Option<_>>()?;
    let is_record = |op: &Op| records.iter().any(|record| std::ptr::eq(record.1, op));
    let iteration = function.ops(function[before].blocks[0]).chain(ops().filter(|op| !is_record(op)));
    let work: f64 = iteration.map(|op| scalar_work(function, op, false)).sum::<Option<_>>()?;

    let mut own: FxHashSet<_> = args.iter().copied().chain(ops().flat_map(|op| op.results.iter())).collect();
    let mut recorded = Values::new();
    for &region in records.iter().flat_map(|record| &record.1.regions) {
        function.walk(region, &mut |op| recorded.extend(op.uses().filter(|value| own.remove(value))));
    }
    let scalars = carried.iter().map(|&at| args[at]).chain(recorded.iter().copied());
    let scalars: i64 = scalars.map(|value| scalar_count(function.ty(value))).sum::<Option<_>>()?;
    (ops().any(is_stage) && work <= MOST_WORK && scalars <= MOST_SCALARS).then_some(Plan { carried, records, recorded })
}

impl<'a> Rewrite<'a> for Loops<'a> {
    fn convert_type(&self, ty: Type) -> Types {
        match scalar_count(ty).filter(|_| self.as_scalars) {
            Some(count) => Types::from_elem(ty.element().into(), count as usize),
            None => Types::from_elem(ty, 1),
        }
    }

    fn send(&mut self, old: Value) -> Values {
        if self.as_scalars { self.elements(old) } else { self.parts(old).into() }
    }

    fn rewrite(&mut self, op: &'a Op) {
        match op.kind {
            _ if !self.as_scalars => match self.plans.take(op) {
                Some(plan) => self.batches(op, &plan),
                None => self.copy(op),
            },
            OpKind::Constant => {
                let ty = self.source().ty(op.result());
                let constant = self.pure(Op::new(op.kind, &[]).with_attrs(op.attrs.clone()), ty);
                self.set(op.result(), constant);
            }
            _ => self.write_out(op),
        }
    }
}

impl<'a> Loops<'a> {
    fn batches(&mut self, op: &'a Op, plan: &Plan<'a>) {
        self.as_scalars = true;
        let pick = |values: &[Value]| -> Values { plan.carried.iter().map(|&at| values[at]).collect() };
        let (state, runs) = (self.send_all(&pick(&op.operands)), self.all(&[]));
        let records = plan.records.iter().map(|record| self.get(WhileOp::new(op).initial()[record.0]));
        let initial: Values = [runs].into_iter().chain(state.iter().copied()).chain(records).collect();
        let (iterations, last) = (self.index(ITERATIONS_PER_BATCH), self.index(ITERATIONS_PER_BATCH - 1));
        let finals = self.while_loop(
            &initial,
            |_, values| values[0],
            |this, values| {
                let (carried, records) = values.split_at(1 + state.len());
                let blanks: Values =
                    this.convert_types(plan.recorded.iter().copied()).iter().map(|&ty| this.constant(ty, 0)).collect();
                let start = [carried, &blanks].concat();
                let (terms, types) = this.over(&[iterations], Hoisting::Constants, |_, _| start[..].into());
                let iteration = this
                    .pairwise(&types, |this, so_far, _| this.iteration(op, plan, &so_far[1..carried.len()], &blanks));
                let scan =
                    Op::new(OpKind::Scan, &[&[iterations], &start[..]].concat()).with_regions(&[terms, iteration]);
                let types: Types = types.iter().map(|ty| this.tensor_type(ty.element(), &[iterations])).collect();
                let trace = this.push(scan.with(Key::Dimension, Attr::Int(0)), &types);
                let mut next: Values =
                    trace[..carried.len()].iter().map(|&tensor| this.extract(tensor, &[last])).collect();
                for (&(_, update), &target) in plan.records.iter().zip(records) {
                    next.push(this.replay(update, target, plan, trace[0], &trace[carried.len()..]));
                }
                next
            },
        );
        let results = pick(&op.results.to_vec());
        self.receive_all(results.iter().copied(), &finals[1..]);
        self.as_scalars = false;
        let source = self.source();
        for result in results.into_iter().filter(|&result| source.ty(result).is_tensor()) {
            let (dims, scalars) = (self.dims_of(result), Values::from(self.parts(result)));
            let tensor = self.tensor_from(&scalars, &dims, source.ty(result).element());
            self.set(result, tensor);
        }
        self.set_each(plan.records.iter().map(|record| op.results.get(record.0)), &finals[1 + state.len()..]);
    }

    /// Whether the iteration runs, the next state, and what it records. Once the loop has ended, nothing changes.
    fn iteration(&mut self, op: &'a Op, plan: &Plan<'a>, state: &[Value], blanks: &[Value]) -> Values {
        let source = self.source();
        let (before, body) = (WhileOp::new(op).before(), WhileOp::new(op).after());
        let enter = |this: &mut Self, region: RegionId| {
            this.receive_all(plan.carried.iter().map(|&at| source.entry(region).args[at]), state)
        };
        enter(self, before);
        let runs = self.rewrite_inline(before)[0];
        let runs = self.get(runs);
        let step = |this: &mut Self| {
            enter(this, body);
            let is_record = |op: &Op| plan.records.iter().any(|record| std::ptr::eq(record.1, op));
            this.rewrite_ops(
                source.ops(source[body].blocks[0]).filter(|op| !op.kind.is_terminator() && !is_record(op)),
            );
            let next = plan.carried.iter().map(|&at| source.yielded(body)[at]);
            this.send_all(&next.chain(plan.recorded.iter().copied()).collect::<Values>())
        };
        [runs].into_iter().chain(self.branch(runs, step, |_| [state, blanks].concat().into())).collect()
    }

    /// Applies `update` to `target` for each iteration of a batch that `ran`, in order.
    fn replay(&mut self, update: &'a Op, target: Value, plan: &Plan<'a>, ran: Value, trace: &[Value]) -> Value {
        let (source, ty) = (self.source(), self.ty(target));
        let sizes = [&[self.index(ITERATIONS_PER_BATCH)], &self.get_all(extents(update))[..]].concat();
        let (writes, _) = self.over(&sizes, Hoisting::Constants, |this, index| {
            let scalars: Values = trace.iter().map(|&tensor| this.extract(tensor, &index[..1])).collect();
            this.receive_all(plan.recorded.iter().copied(), &scalars);
            let nothing = source.types(source.yielded(UpdateOp::new(update).writes()).iter().copied());
            let (ran, nothing) =
                (this.extract(ran, &index[..1]), nothing.iter().map(|&ty| this.constant(ty, 0)).collect());
            this.branch(ran, |this| this.apply(UpdateOp::new(update).writes(), &index[1..]), |_| nothing)
        });
        let combine = self.pairwise(&[ty.element().into()], |this, old, new| {
            this.apply(UpdateOp::new(update).combiner(), &[old[0], new[0]])
        });
        let replay = Op::new(OpKind::Update, &[&[target], &sizes[..]].concat()).with_regions(&[writes, combine]);
        self.push(replay.with(Key::Serial, Attr::Int(sizes.len() as i64)), &[ty])[0]
    }
}
