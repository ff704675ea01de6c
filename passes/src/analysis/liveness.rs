//! Finds the ops and values that some effect depends on.
//!
//! Marking starts from the ops that must run, and follows operands backwards. A live op also makes the op around it
//! live, and the terminators of its own regions. Since only marked code survives, a cycle of values that feed nothing
//! but each other, such as an unused counter of a loop, is dead too.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use weir_dialects::{Definition, Function, Op, OpId, RegionId, Value};

use super::flows::{self, is_control, steering_operands};
use super::stage::is_stage;

/// When an op has to run.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    Always,
    /// If one of its results is live.
    ForResults,
    /// If this value is live, as a store to local memory is needed only if that memory is.
    For(Value),
}

/// How the values that loops and branches carry are treated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Carried {
    /// A live loop or branch needs them all, so it can stay as it is.
    Together,
    /// Each is live only if what receives it is.
    Apart,
}

#[derive(Clone, Copy)]
enum Item {
    Op(OpId),
    Value(Value),
}

pub(crate) struct Liveness {
    ops: Vec<bool>,
    values: Vec<bool>,
    /// Whether a loop or a branch carries a value that is dead.
    pub has_dead_carried_value: bool,
}

impl Liveness {
    /// `need` is asked about each op but the terminators, and is told whether the op is in a kernel or a stage.
    pub fn new(function: &Function, carried: Carried, need: &impl Fn(OpId, bool) -> Need) -> Liveness {
        let live = Liveness {
            ops: vec![false; function.op_count()],
            values: vec![false; function.value_count()],
            has_dead_carried_value: false,
        };
        let parents = vec![None; function.op_count()];
        let mut marker = Marker { function, carried, live, parents, needs: FxHashMap::default(), pending: Vec::new() };
        marker.survey(function.body, None, function.kind.is_kernel(), need);
        marker.mark();
        let Marker { mut live, needs, .. } = marker;
        let is_carried = |items: &[Item]| items.iter().any(|item| matches!(item, Item::Value(_)));
        live.has_dead_carried_value = needs.iter().any(|(&value, items)| !live.has_value(value) && is_carried(items));
        live
    }

    pub fn has_op(&self, op: OpId) -> bool {
        self.ops[op.index()]
    }

    pub fn has_value(&self, value: Value) -> bool {
        self.values[value.index()]
    }
}

struct Marker<'a> {
    function: &'a Function,
    carried: Carried,
    live: Liveness,
    /// The op whose region holds each op.
    parents: Vec<Option<OpId>>,
    /// What becomes live with a value, besides its op: what is carried into it, or the stores into it.
    needs: FxHashMap<Value, SmallVec<[Item; 2]>>,
    pending: Vec<Item>,
}

impl Marker<'_> {
    /// Notes what depends on what in `region`, and which of its ops must run.
    fn survey(&mut self, region: RegionId, parent: Option<OpId>, in_kernel: bool, need: &impl Fn(OpId, bool) -> Need) {
        let function = self.function;
        for &id in function.block_order(region).iter().flat_map(|&block| &function[block].ops) {
            let op = &function[id];
            self.parents[id.index()] = parent;
            if self.carried == Carried::Apart {
                flows::for_each(function, op, |from, to| self.needs.entry(to).or_default().push(Item::Value(from)));
            }
            op.regions.iter().for_each(|&nested| self.survey(nested, Some(id), in_kernel || is_stage(op), need));
            let need = match parent {
                _ if !op.kind.is_terminator() => need(id, in_kernel),
                None => Need::Always,
                Some(_) => Need::ForResults,
            };
            match need {
                Need::Always => self.pending.push(Item::Op(id)),
                Need::For(value) => self.needs.entry(value).or_default().push(Item::Op(id)),
                Need::ForResults => {}
            }
        }
    }

    fn mark(&mut self) {
        let function = self.function;
        while let Some(item) = self.pending.pop() {
            match item {
                Item::Value(value) if !std::mem::replace(&mut self.live.values[value.index()], true) => {
                    self.pending.extend(self.needs.get(&value).into_iter().flatten());
                    if let Definition::Result(op) = function.definition(value) {
                        self.pending.push(Item::Op(op));
                    }
                }
                Item::Op(id) if !std::mem::replace(&mut self.live.ops[id.index()], true) => {
                    let op = &function[id];
                    let parent = self.parents[id.index()];
                    self.need_operands(op, parent);
                    self.pending.extend(parent.map(Item::Op));
                    let blocks = op.regions.iter().flat_map(|&region| &function[region].blocks);
                    let terminators = blocks.filter_map(|&block| function[block].ops.last());
                    self.pending.extend(terminators.map(|&terminator| Item::Op(terminator)));
                }
                _ => {}
            }
        }
    }

    /// Marks what `op` itself reads. What it only passes on is marked along with the value that receives it.
    fn need_operands(&mut self, op: &Op, parent: Option<OpId>) {
        if self.carried == Carried::Together {
            let live = &self.live.values;
            return op
                .uses()
                .filter(|value| !live[value.index()])
                .for_each(|value| self.pending.push(Item::Value(value)));
        }
        let ends_control = op.kind.is_terminator() && parent.is_some_and(|it| is_control(self.function[it].kind));
        let count = if is_control(op.kind) || ends_control { steering_operands(op.kind) } else { op.operands.len() };
        self.pending.extend(op.operands[..count].iter().copied().map(Item::Value));
    }
}
