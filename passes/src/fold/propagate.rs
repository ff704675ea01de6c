//! Finds the values that are the same along every path that can run, through loops, branches and calls.
//!
//! It is optimistic: a sweep believes that a loop changes nothing until the sweep before has seen otherwise. So it
//! never runs a loop, and ends whether or not the loop does.

use smallvec::SmallVec;
use weir_dialects::views::{CalleeOp, SelectOp, WhileOp};
use weir_dialects::{BlockId, Effect, FloatControls, Function, Op, OpKind, RegionId, Symbol, Value};

use super::Settings;
use super::blocks::taken_successor;
use super::evaluate::basic;
use crate::analysis::flows;

/// A function that has not settled after this many sweeps gives no facts.
const MOST_SWEEPS: usize = 12;
const MOST_CALL_DEPTH: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    /// No path that runs has given it a value yet.
    Unreached,
    Constant(u64),
    /// Always equal to this value, which is itself if nothing more is known.
    Same(Value),
}

impl Known {
    /// Of `target`, which gets both.
    fn meet(self, other: Known, target: Value) -> Known {
        match (self, other) {
            (Known::Unreached, only) | (only, Known::Unreached) => only,
            _ if self == other => self,
            _ => Known::Same(target),
        }
    }

    fn bits(self) -> Option<u64> {
        if let Known::Constant(bits) = self { Some(bits) } else { None }
    }
}

/// What a call comes to.
#[derive(Default)]
pub struct Outcome {
    pub results: Vec<Option<u64>>,
    /// Whether it surely returns, and does nothing else.
    pub is_harmless: bool,
}

pub struct Propagator<'a> {
    settings: &'a Settings<'a>,
    /// How many more ops of callees may be looked at.
    fuel: usize,
    depth: u32,
}

impl<'a> Propagator<'a> {
    pub fn new(settings: &'a Settings<'a>, function: &Function) -> Propagator<'a> {
        Propagator { settings, fuel: 4096 + 4 * function.op_count(), depth: 0 }
    }

    /// What is known of each value; nothing at all if the sweeps do not settle.
    pub fn values(&mut self, function: &Function) -> Vec<Known> {
        self.settle(function, &[]).map_or(Vec::new(), |sweep| sweep.known)
    }

    /// `None` unless the callee is small and the arguments give some hope.
    pub fn call(&mut self, name: &Symbol, arguments: &[Option<u64>]) -> Option<Outcome> {
        let is_promising = arguments.is_empty() || arguments.iter().any(Option::is_some);
        let callee = (is_promising && self.depth < MOST_CALL_DEPTH).then(|| (self.settings.callees)(name))??;
        self.fuel = self.fuel.checked_sub(callee.op_count())?;
        self.depth += 1;
        let outcome = self.settle(&callee, arguments).map(|sweep| Outcome {
            results: sweep.returned.iter().map(|result| result.bits()).collect(),
            is_harmless: sweep.is_harmless,
        });
        self.depth -= 1;
        outcome
    }

    fn settle<'f>(&mut self, function: &'f Function, arguments: &[Option<u64>]) -> Option<Sweep<'f>> {
        let mut sweep = Sweep {
            function,
            known: vec![Known::Unreached; function.value_count()],
            incoming: vec![Known::Unreached; function.value_count()],
            looping: vec![Known::Unreached; function.value_count()],
            is_reached: vec![false; function.block_count()],
            is_visited: Vec::new(),
            returned: Vec::new(),
            has_changed: true,
            is_harmless: true,
        };
        let order = function.block_order(function.body);
        sweep.is_reached[order[0].index()] = true;
        for _ in 0..MOST_SWEEPS {
            sweep.start(arguments);
            order.iter().for_each(|&block| sweep.block(self, block));
            if !sweep.has_changed {
                return Some(sweep);
            }
        }
        None
    }
}

struct Sweep<'f> {
    function: &'f Function,
    known: Vec<Known>,
    /// What this sweep has brought so far to each value at which paths meet.
    incoming: Vec<Known>,
    /// `Same` of itself for each value that some sweep has seen a loop change.
    looping: Vec<Known>,
    is_reached: Vec<bool>,
    is_visited: Vec<bool>,
    returned: Vec<Known>,
    has_changed: bool,
    is_harmless: bool,
}

impl Sweep<'_> {
    fn start(&mut self, arguments: &[Option<u64>]) {
        self.incoming.clone_from(&self.looping);
        self.known.fill(Known::Unreached);
        self.is_visited = vec![false; self.function.block_count()];
        (self.returned, self.has_changed, self.is_harmless) = (Vec::new(), false, true);
        for (position, &arg) in self.function.entry(self.function.body).args.iter().enumerate() {
            self.incoming[arg.index()] =
                arguments.get(position).copied().flatten().map_or(Known::Same(arg), Known::Constant);
        }
    }

    fn carry(&mut self, from: Value, to: Value) {
        let (brought, settled) = (self.known[from.index()], self.known[to.index()]);
        if settled == Known::Unreached {
            self.incoming[to.index()] = self.incoming[to.index()].meet(brought, to);
        } else if settled.meet(brought, to) != settled {
            self.looping[to.index()] = Known::Same(to);
            self.has_changed = true;
        }
    }

    fn carry_all(&mut self, from: &[Value], to: &[Value]) {
        from.iter().zip(to).for_each(|(&from, &to)| self.carry(from, to));
    }

    /// Sweeps region `position` of an `scf` op, and carries what it yields.
    fn run_region(&mut self, calls: &mut Propagator, op: &Op, position: usize) {
        let (function, region) = (self.function, op.regions[position]);
        self.region(calls, region);
        self.carry_all(flows::passed_on(function, region), &flows::yield_targets(function, op, position));
    }

    fn arrive(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            let incoming = self.incoming[value.index()];
            self.known[value.index()] = if incoming == Known::Unreached { Known::Same(value) } else { incoming };
        }
    }

    fn block(&mut self, calls: &mut Propagator, block: BlockId) {
        self.is_visited[block.index()] = true;
        if self.is_reached[block.index()] {
            let function = self.function;
            self.arrive(function[block].args.iter().copied());
            function.ops(block).for_each(|op| self.op(calls, op));
        }
    }

    fn region(&mut self, calls: &mut Propagator, region: RegionId) {
        if let Some(&block) = self.function[region].blocks.first() {
            self.is_reached[block.index()] = true;
            self.block(calls, block);
        }
    }

    fn op(&mut self, calls: &mut Propagator, op: &Op) {
        let function = self.function;
        let operands: SmallVec<[Option<u64>; 4]> =
            op.operands.iter().map(|operand| self.known[operand.index()].bits()).collect();
        let taken = || operands.first().copied().flatten().map(|bits| taken_successor(op, function, bits));
        match op.kind {
            OpKind::For | OpKind::While => self.repeat(calls, op),
            OpKind::If | OpKind::IndexSwitch => {
                let taken = taken();
                for arm in (0..op.regions.len()).filter(|&arm| taken.is_none_or(|taken| taken == arm)) {
                    self.run_region(calls, op, arm);
                }
            }
            _ if !op.successors.is_empty() => {
                let taken = taken();
                for (_, successor) in
                    op.successors.iter().enumerate().filter(|edge| taken.is_none_or(|taken| taken == edge.0))
                {
                    self.carry_all(&successor.args, &function[successor.block].args);
                    let (block, was_reached) = (successor.block.index(), self.is_reached[successor.block.index()]);
                    self.is_reached[block] = true;
                    self.is_harmless &= !self.is_visited[block];
                    if self.is_visited[block] && !was_reached {
                        function[successor.block]
                            .args
                            .iter()
                            .for_each(|&arg| self.looping[arg.index()] = Known::Same(arg));
                        self.has_changed = true;
                    }
                }
            }
            OpKind::Return => {
                self.returned.resize(op.operands.len(), Known::Unreached);
                for (returned, &operand) in self.returned.iter_mut().zip(&op.operands) {
                    *returned = returned.meet(self.known[operand.index()], operand);
                }
            }
            OpKind::Call => {
                // A function's own calls are left to the walk, which sees more constants.
                let outcome = (calls.depth > 0)
                    .then(|| calls.call(CalleeOp::new(op).callee(), &operands))
                    .flatten()
                    .unwrap_or_default();
                self.is_harmless &= outcome.is_harmless;
                for (result, bits) in op.results.iter().zip(outcome.results) {
                    self.incoming[result.index()] = bits.map_or(Known::Unreached, Known::Constant);
                }
            }
            _ => {
                op.regions.iter().for_each(|&region| self.region(calls, region));
                let known = self.value_of(op, &operands, calls.settings);
                known.inspect(|&known| self.incoming[op.result().index()] = known);
                let passes = op.kind == OpKind::Assert && operands[0] == Some(1);
                self.is_harmless &=
                    known.is_some() || passes || matches!(op.kind.effect(), Effect::Pure | Effect::Terminates);
            }
        }
        if op.kind != OpKind::While {
            self.arrive(op.results.iter());
        }
    }

    fn repeat(&mut self, calls: &mut Propagator, op: &Op) {
        let function = self.function;
        let carried = flows::entry_targets(function, op);
        let results = op.results.to_vec();
        self.carry_all(&op.operands[flows::steering_operands(op.kind)..], carried);
        self.run_region(calls, op, 0);
        if op.kind == OpKind::For {
            self.is_harmless = false;
            // A carried value that is only known to be itself is what an iteration starts with, not what it yields.
            for (&argument, &result) in carried.iter().zip(&results) {
                if self.known[argument.index()] != Known::Same(argument) {
                    self.carry(argument, result);
                }
            }
            return;
        }
        self.arrive(results.iter().copied());
        let regions = WhileOp::new(op);
        if self.known[function.yielded(regions.before())[0].index()] != Known::Constant(0) {
            self.is_harmless = false;
            self.carry_all(&results, &function.entry(regions.after()).args);
            self.run_region(calls, op, 1);
        }
    }

    fn value_of(&self, op: &Op, operands: &[Option<u64>], settings: &Settings) -> Option<Known> {
        let function = self.function;
        let ty = Some(function.ty(op.results.iter().next()?)).filter(|ty| ty.is_scalar() && op.results.len() == 1)?;
        let is_exact = |value| settings.support.working_type(function.ty(value)) == function.ty(value);
        op.operands.iter().copied().chain(op.results.iter()).all(is_exact).then_some(())?;
        match (op.kind, operands) {
            (OpKind::Constant, _) => function.constant_bits(op.result()).map(Known::Constant),
            (OpKind::Select, &[Some(0), ..]) => Some(self.known[SelectOp::new(op).if_false().index()]),
            (OpKind::Select, &[Some(_), ..]) => Some(self.known[SelectOp::new(op).if_true().index()]),
            (OpKind::MulI | OpKind::AndI, [Some(0), _] | [_, Some(0)]) => Some(Known::Constant(0)),
            (kind, _) if kind.is_elementwise() => {
                let bits: SmallVec<[u64; 3]> = operands.iter().copied().collect::<Option<_>>()?;
                basic(
                    op,
                    function.ty(*op.operands.first()?).element(),
                    ty.element(),
                    &bits,
                    FloatControls::of(function),
                )
                .map(Known::Constant)
            }
            _ => None,
        }
    }
}
