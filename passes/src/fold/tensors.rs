//! Dispatches whose operands are all constant.
//!
//! A small one is run now, by whoever can run bytecode, and becomes a constant. One that is large, that grows, or
//! that reduces floats runs on its own device, once: the first call of the function keeps its results in globals.
//! One that only fills memory stays, since that is as cheap as reading it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use weir_dialects::{
    Attr, Builder, Dense, Function, FunctionKind, Key, Op, OpKind, Result, Rewrite, Rewriter, Signature, Symbol, Type,
    Value, Values,
};

use crate::flow::op_cost;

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
    /// The dispatches that run once, and their results.
    deferred: Vec<&'a Op>,
    is_deferred: FxHashSet<Value>,
}

/// `function` without its constant dispatches. `items` has its kernels, and gets its globals in place of those that
/// are no longer needed.
pub fn fold_tensors(function: Function, items: &mut Vec<Function>, evaluate: Evaluate) -> Function {
    let mut plan = Plan {
        source: &function,
        evaluated: Default::default(),
        deferred: Vec::new(),
        is_deferred: Default::default(),
    };
    function.walk(function.body, &mut |op| plan.consider(op, items, evaluate));
    if plan.evaluated.is_empty() && plan.deferred.is_empty() {
        return function;
    }
    let mut replacer = Replacer { rewriter: Rewriter::new(&function), plan: &plan, globals: FxHashMap::default() };
    replacer.run_once(items);
    replacer.run().expect("copying has no faults");
    let folded = crate::prune::prune(replacer.rewriter.finish());
    let mut dispatched = FxHashSet::default();
    folded.walk(folded.body, &mut |op| dispatched.extend(op.attrs.text(Key::Kernel)));
    items.retain(|item| !item.kind.is_kernel() || dispatched.contains(&item.name));
    folded
}

/// Whether the order of its float arithmetic is the schedule's choice, which depends on the device.
fn reduces_floats(kernel: &Function) -> bool {
    let mut found = false;
    kernel.walk(kernel.body, &mut |op| {
        let combines = matches!(op.kind, OpKind::Reduce | OpKind::Contract | OpKind::Scan);
        found |= combines && op.results.iter().any(|result| kernel.ty(result).element().is_float());
    });
    found
}

/// Whether it does little for each element, and reads no tensor that is larger than a few elements.
fn only_fills(kernel: &Function) -> bool {
    let (mut cost, mut is_plain) = (0.0, true);
    kernel.walk(kernel.body, &mut |op| {
        cost += op_cost(op.kind);
        is_plain &= op.regions.is_empty() || op.kind == OpKind::Map;
    });
    is_plain
        && cost <= FILLING_COST
        && kernel.signature.inputs.iter().all(|ty| ty.count().is_some_and(|count| count <= TINY))
}

impl<'a> Plan<'a> {
    /// The tensor that `value` is a reshape of.
    fn unshaped(&self, value: Value) -> Value {
        let reshaped = |&value: &Value| {
            self.source.producer(value).filter(|op| op.kind == OpKind::Reshape).map(|op| op.operands[0])
        };
        std::iter::successors(Some(value), reshaped).last().unwrap_or(value)
    }

    fn is_known(&self, value: Value) -> bool {
        let value = self.unshaped(value);
        self.evaluated.contains_key(&value) || self.source.producer(value).is_some_and(|op| op.kind == OpKind::Constant)
    }

    fn consider(&mut self, op: &'a Op, kernels: &[Function], evaluate: Evaluate) {
        let source = self.source;
        let is_constant = |&value: &Value| self.is_known(value) || self.is_deferred.contains(&self.unshaped(value));
        if op.kind != OpKind::FlowDispatch || !op.operands.iter().all(is_constant) {
            return;
        }
        let elements = |values: Values| values.iter().map(|&value| source.ty(value).count()).sum::<Option<i64>>();
        let kernel = kernels.iter().find(|kernel| kernel.name == *op.attrs.symbol(Key::Kernel));
        let (Some(read), Some(made), Some(kernel)) =
            (elements(op.operands.clone()), elements(op.results.to_vec()), kernel)
        else {
            return;
        };
        let is_small = read <= SMALL && made <= read.max(TINY) && !reduces_floats(kernel);
        if is_small
            && op.operands.iter().all(|&operand| self.is_known(operand))
            && let Some(results) = evaluate(&self.alone(op), kernel)
        {
            let dense = |(result, bytes)| (result, Arc::new(Dense { ty: source.ty(result), bytes }));
            self.evaluated.extend(op.results.iter().zip(results).map(dense));
        } else if source.kind == FunctionKind::Func && !only_fills(kernel) {
            self.deferred.push(op);
            self.is_deferred.extend(op.results.iter());
        }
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

    /// Builds a constant op and the constants that it needs. `made` has the deferred ones.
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

struct Replacer<'a> {
    rewriter: Rewriter<'a>,
    plan: &'a Plan<'a>,
    /// For each deferred result that the rest of the function reads.
    globals: FxHashMap<Value, Symbol>,
}

impl Replacer<'_> {
    fn run_once(&mut self, items: &mut Vec<Function>) {
        let (plan, out) = (self.plan, &mut self.rewriter.out);
        let (source, mut read) = (plan.source, FxHashSet::default());
        source.walk(source.body, &mut |op| {
            if op.kind != OpKind::Reshape && !op.results.iter().any(|result| plan.is_deferred.contains(&result)) {
                read.extend(op.uses().map(|value| plan.unshaped(value)));
            }
        });
        let mut declare = |suffix: String, ty: Type| {
            let name: Symbol = format!("{}.once.{suffix}", source.name).into();
            let signature = Signature { inputs: Vec::new(), outputs: vec![ty] };
            items.push(Function::new(name.clone(), FunctionKind::UtilGlobal, signature));
            items.last_mut().expect("the global").attrs.set(Key::Mutable, Attr::Int(1));
            name
        };
        if plan.deferred.is_empty() {
            return;
        }
        let ready = declare("ready".into(), Type::I1);
        let is_ready = out.value(access(OpKind::GlobalLoad, &ready, &[]), Type::I1);
        let later = out.region(&[], OpKind::Yield, |_, _| Values::new());
        let first = out.region(&[], OpKind::Yield, |out, _| {
            let mut made = FxHashMap::default();
            for dispatch in &plan.deferred {
                for (old, new) in dispatch.results.iter().zip(plan.copy(out, dispatch, &made)) {
                    made.insert(old, new);
                    if read.contains(&old) {
                        let global = declare(self.globals.len().to_string(), source.ty(old));
                        out.push(access(OpKind::GlobalStore, &global, &[new]), &[]);
                        self.globals.insert(old, global);
                    }
                }
            }
            let truth = out.constant(Type::I1, 1);
            out.push(access(OpKind::GlobalStore, &ready, &[truth]), &[]);
            Values::new()
        });
        out.push(Op::new(OpKind::If, &[is_ready]).with_regions(&[later, first]), &[]);
    }
}

impl<'a> Rewrite<'a> for Replacer<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rewriter
    }

    fn op(&mut self, op: &'a Op) -> Result {
        let plan = self.plan;
        let Some(first) = op.results.iter().next() else { return self.copy(op) };
        if op.kind == OpKind::Reshape && self.rewriter.try_get(op.operands[0]).is_none() {
            return Ok(());
        } else if !plan.evaluated.contains_key(&first) && !plan.is_deferred.contains(&first) {
            return self.copy(op);
        }
        for result in op.results.iter() {
            let load = || self.globals.get(&result).map(|global| access(OpKind::GlobalLoad, global, &[]));
            if let Some(op) = plan.evaluated.get(&result).map(constant).or_else(load) {
                let value = self.rewriter.out.value(op, plan.source.ty(result));
                self.rewriter.set(result, value);
            }
        }
        Ok(())
    }
}
