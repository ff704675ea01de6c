//! Dispatches whose operands are all constant.
//!
//! A small one is run now, by whoever can run bytecode, and becomes a constant. One that is large, that grows, or
//! that reduces floats runs on its own device, once: the first run that reaches it keeps its results in globals.
//! It never moves out of its block, or ahead of an op that may stop the run. Those may be what keeps its accesses in
//! bounds, or its loops finite.
//! One that only fills memory stays, since that is as cheap as reading it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use weir_dialects::views::{DispatchOp, ReshapeOp};
use weir_dialects::{
    Attr, Builder, Dense, Function, FunctionKind, Key, Mapping, Op, OpKind, RegionId, Rewrite, Signature, Symbol, Type,
    Value, Values, rewriter,
};

use crate::analysis::cost::region_cost;
use crate::analysis::stage::is_reduction;
use crate::analysis::storage::unshaped;

use crate::Items;
use crate::dead_code::without_dead_code;

/// The most elements that a small dispatch reads or makes.
const SMALL: i64 = 1 << 12;
/// Results of up to this many elements do not count as growth.
const TINY: i64 = 16;
/// The most work for each element in a kernel that only fills memory.
const FILLING_COST: f64 = 8.0;

/// Runs a function without arguments that dispatches the kernel, and gives the bytes of its results.
pub type Evaluate<'a> = &'a dyn Fn(&Function, &Function) -> Option<Vec<Vec<u8>>>;

struct Plan<'a> {
    source: &'a Function,
    evaluated: FxHashMap<Value, Arc<Dense>>,
    /// The dispatches that run once. Those of a batch share one test of whether they have run, at the first of them.
    batches: Vec<Vec<&'a Op>>,
    /// The batch that makes each of their results.
    batch_of: FxHashMap<Value, usize>,
}

/// `function` without its constant dispatches. `None` if it has none. `items` has its kernels, and gets its globals.
pub fn fold_dispatches(function: &Function, items: &mut Items, evaluate: Evaluate) -> Option<Function> {
    let mut plan =
        Plan { source: function, evaluated: FxHashMap::default(), batches: Vec::new(), batch_of: FxHashMap::default() };
    if !function.is_declaration() {
        plan.region(function.body, items, evaluate);
    }
    if plan.evaluated.is_empty() && plan.batches.is_empty() {
        return None;
    }
    let globals = plan.declare_globals(items);
    let replacer = Replacer { out: Builder::like(function), mapping: Mapping::new(function), plan: &plan, globals };
    Some(without_dead_code(replacer.rewrite_function()))
}

fn may_stop_the_run(op: &Op) -> bool {
    let is_checked_read = matches!(op.kind, OpKind::TensorExtract | OpKind::TensorDim | OpKind::GlobalLoad);
    !op.regions.is_empty() || op.kind.effect() != weir_dialects::Effect::Pure && !is_checked_read
}

/// Whether the order of its float arithmetic is the schedule's choice, which depends on the device.
fn reduces_floats(kernel: &Function) -> bool {
    kernel.any_op(kernel.body, &|op| {
        let combines = is_reduction(op) || op.kind == OpKind::Scan;
        combines && op.results.iter().any(|result| kernel.ty(result).element().is_float())
    })
}

/// Whether it does little for each element, and reads no tensor that is larger than a few elements.
fn only_fills(kernel: &Function) -> bool {
    !kernel.any_op(kernel.body, &|op| !op.regions.is_empty() && op.kind != OpKind::Map)
        && region_cost(kernel, kernel.body) <= FILLING_COST
        && kernel.signature.inputs.iter().all(|ty| ty.count().is_some_and(|count| count <= TINY))
}

impl<'a> Plan<'a> {
    /// The tensor that `value` is a reshape of.
    fn unshaped(&self, value: Value) -> Value {
        unshaped(self.source, value)
    }

    fn is_known(&self, value: Value) -> bool {
        let value = self.unshaped(value);
        self.evaluated.contains_key(&value) || self.source.producer(value).is_some_and(|op| op.kind == OpKind::Constant)
    }

    fn region(&mut self, region: RegionId, kernels: &Items, evaluate: Evaluate) {
        let source = self.source;
        for block in source.block_order(region) {
            let mut open_batch = None;
            for op in source.ops(block) {
                op.regions.iter().for_each(|&nested| self.region(nested, kernels, evaluate));
                if may_stop_the_run(op) {
                    open_batch = None;
                } else if self.runs_once(op, kernels, evaluate) {
                    let batch = *open_batch.get_or_insert_with(|| {
                        self.batches.push(Vec::new());
                        self.batches.len() - 1
                    });
                    self.batches[batch].push(op);
                    self.batch_of.extend(op.results.iter().map(|result| (result, batch)));
                }
            }
        }
    }

    /// Whether `op` is a constant dispatch that is left to the first run. One that is small is evaluated here.
    fn runs_once(&mut self, op: &'a Op, kernels: &Items, evaluate: Evaluate) -> bool {
        let source = self.source;
        let is_constant = |&value: &Value| self.is_known(value) || self.batch_of.contains_key(&self.unshaped(value));
        if op.kind != OpKind::FlowDispatch || !op.operands.iter().all(is_constant) {
            return false;
        }
        let elements = |values: Values| values.iter().map(|&value| source.ty(value).count()).sum::<Option<i64>>();
        let kernel = kernels.get(DispatchOp::new(op).kernel());
        let (Some(read), Some(made), Some(kernel)) =
            (elements(op.operands.clone()), elements(op.results.to_vec()), kernel)
        else {
            return false;
        };
        let is_small = read <= SMALL && made <= read.max(TINY) && !reduces_floats(kernel);
        if is_small
            && op.operands.iter().all(|&operand| self.is_known(operand))
            && let Some(results) = evaluate(&self.alone(op), kernel)
        {
            let dense = |(result, bytes)| (result, Arc::new(Dense::new(source.ty(result), bytes)));
            self.evaluated.extend(op.results.iter().zip(results).map(dense));
            return false;
        }
        source.kind == FunctionKind::Func && !only_fills(kernel)
    }

    /// Adds to `items` a flag for each batch, and a global for each result that something outside its batch reads.
    fn declare_globals(&self, items: &mut Items) -> Globals {
        let source = self.source;
        let mut declare = |suffix: String, ty: Type| {
            let name: Symbol = format!("{}.once.{suffix}", source.name).into();
            let signature = Signature { inputs: Vec::new(), outputs: vec![ty] };
            let mut global = Function::new(name.clone(), FunctionKind::UtilGlobal, signature);
            global.attrs.set(Key::Mutable, Attr::Int(1));
            items.add(global);
            name
        };
        let flags = (0..self.batches.len()).map(|batch| declare(format!("ready{batch}"), Type::I1)).collect();
        let mut results = FxHashMap::default();
        source.walk(source.body, &mut |op| {
            let own_batch = op.results.iter().next().and_then(|first| self.batch_of.get(&first));
            for value in op.uses().filter(|_| op.kind != OpKind::Reshape).map(|value| self.unshaped(value)) {
                if self.batch_of.get(&value).is_some_and(|batch| Some(batch) != own_batch) {
                    let number = results.len();
                    results.entry(value).or_insert_with(|| declare(number.to_string(), source.ty(value)));
                }
            }
        });
        Globals { flags, results }
    }

    /// A function that returns the results of `dispatch`.
    fn alone(&self, dispatch: &Op) -> Function {
        let signature = Signature { inputs: Vec::new(), outputs: self.source.types(dispatch.results.iter()).to_vec() };
        let mut out = Builder::new(Function::new("main".into(), FunctionKind::Func, signature));
        out.public = true;
        let results = self.copy(&mut out, dispatch, &FxHashMap::default());
        out.effect(OpKind::Return, &results);
        out.function
    }

    /// Builds a constant op and the constants that it needs. `made` has the results of dispatches that run once.
    fn copy(&self, out: &mut Builder, op: &Op, made: &FxHashMap<Value, Value>) -> Values {
        let operand = |operand: &Value| match (made.get(operand), self.evaluated.get(operand)) {
            (Some(&value), _) => value,
            (_, Some(dense)) => out.value(constant(dense), dense.ty),
            _ => self.copy(out, self.source.producer(*operand).expect("a constant or a reshape"), made)[0],
        };
        let operands = op.operands.iter().map(operand).collect();
        out.loc = op.loc;
        out.push(Op { operands, ..op.clone() }, &self.source.types(op.results.iter())).to_vec()
    }
}

fn constant(dense: &Arc<Dense>) -> Op {
    Op::new(OpKind::Constant, &[]).with(Key::Value, Attr::Dense(dense.clone()))
}

fn access(kind: OpKind, global: &Symbol, operands: &[Value]) -> Op {
    Op::new(kind, operands).with(Key::Global, Attr::Symbol(global.clone()))
}

struct Globals {
    /// Whether each batch has run.
    flags: Vec<Symbol>,
    results: FxHashMap<Value, Symbol>,
}

struct Replacer<'a> {
    out: Builder,
    mapping: Mapping<'a>,
    plan: &'a Plan<'a>,
    globals: Globals,
}

impl Replacer<'_> {
    /// Builds `if !flag { the dispatches; stores of their results; flag = true }`.
    fn run_once(&mut self, batch: usize) {
        let (plan, globals) = (self.plan, &self.globals);
        let mut made = FxHashMap::default();
        for operand in plan.batches[batch].iter().flat_map(|dispatch| &dispatch.operands) {
            let earlier = plan.unshaped(*operand);
            if plan.batch_of.get(&earlier).is_some_and(|&other| other != batch) {
                made.insert(earlier, self.mapping.get(earlier));
            }
        }
        let (out, flag) = (&mut self.out, &globals.flags[batch]);
        let has_run = out.value(access(OpKind::GlobalLoad, flag, &[]), Type::I1);
        let later = out.region(&[], OpKind::Yield, |_, _| Values::new());
        let first = out.region(&[], OpKind::Yield, |out, _| {
            for dispatch in &plan.batches[batch] {
                for (old, new) in dispatch.results.iter().zip(plan.copy(out, dispatch, &made)) {
                    made.insert(old, new);
                    if let Some(global) = globals.results.get(&old) {
                        out.push(access(OpKind::GlobalStore, global, &[new]), &[]);
                    }
                }
            }
            let truth = out.constant(Type::I1, 1);
            out.push(access(OpKind::GlobalStore, flag, &[truth]), &[]);
            Values::new()
        });
        out.push(Op::new(OpKind::If, &[has_run]).with_regions(&[later, first]), &[]);
    }
}

rewriter!(Replacer: Builder);

impl<'a> Rewrite<'a> for Replacer<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        let plan = self.plan;
        let Some(first) = op.results.iter().next() else { return self.copy(op) };
        if op.kind == OpKind::Reshape && self.mapping.try_get(ReshapeOp::new(op).tensor()).is_none() {
            return;
        } else if !plan.evaluated.contains_key(&first) && !plan.batch_of.contains_key(&first) {
            return self.copy(op);
        }
        if let Some(&batch) = plan.batch_of.get(&first).filter(|&&batch| std::ptr::eq(plan.batches[batch][0], op)) {
            self.run_once(batch);
        }
        for result in op.results.iter() {
            let load = || self.globals.results.get(&result).map(|global| access(OpKind::GlobalLoad, global, &[]));
            if let Some(op) = plan.evaluated.get(&result).map(constant).or_else(load) {
                let value = self.out.value(op, plan.source.ty(result));
                self.mapping.set(result, value);
            }
        }
    }
}
