//! Drops the ops, block arguments and carried values that no effect depends on.

use smallvec::SmallVec;
use weir_dialects::{
    BlockId, Definition, Effect, Function, Op, OpId, OpKind, RegionId, Rewriter, Successor, Value, Values,
};

use super::flows::{self, is_control, steering_operands};
use super::memory;

#[derive(Clone, Copy)]
enum Item {
    Op(OpId),
    Value(Value),
}

/// What is live, found by marking from the effects.
struct Liveness<'a> {
    function: &'a Function,
    ops: Vec<bool>,
    values: Vec<bool>,
    /// The op whose region holds each op.
    parents: Vec<Option<OpId>>,
    /// What becomes live with each value, besides its op: what is carried into it, or the stores into it.
    needs: Vec<SmallVec<[Item; 1]>>,
    pending: Vec<Item>,
    /// How many ops and targets of flows there are, less those that are live.
    unmarked: usize,
}

/// `None` if all is live. `harmless` tells of each op whether it is known to end and not to trap.
pub fn sweep(function: &Function, harmless: Vec<bool>) -> Option<Function> {
    let mut liveness = Liveness {
        function,
        ops: vec![false; function.op_count()],
        values: vec![false; function.value_count()],
        parents: vec![None; function.op_count()],
        needs: vec![SmallVec::new(); function.value_count()],
        pending: Vec::new(),
        unmarked: 0,
    };
    let mut targets = Vec::new();
    liveness.survey(function.body, None, &harmless, &memory::overwritten(function, &harmless), &mut targets);
    liveness.mark();
    let mut sweeper = Sweeper {
        rewriter: Rewriter::new(function),
        liveness,
        blocks: vec![None; function.block_count()],
        has_threaded: false,
    };
    let is_all_live =
        sweeper.liveness.unmarked == 0 && targets.iter().all(|target| sweeper.liveness.values[target.index()]);
    if is_all_live && function[function.body].blocks.len() == 1 {
        return None;
    }
    sweeper.body();
    (!is_all_live || sweeper.has_threaded).then(|| sweeper.rewriter.finish())
}

impl Liveness<'_> {
    fn survey(
        &mut self,
        region: RegionId,
        parent: Option<OpId>,
        harmless: &[bool],
        overwritten: &[bool],
        targets: &mut Vec<Value>,
    ) {
        let function = self.function;
        let in_kernel = function.kind.is_kernel() || function.kind.is_shader();
        for &id in function.block_order(region).iter().flat_map(|&block| &function[block].ops) {
            let (op, is_harmless) = (&function[id], harmless[id.index()]);
            self.parents[id.index()] = parent;
            self.unmarked += 1;
            flows::for_each(function, op, |_, from, to| {
                self.needs[to.index()].push(Item::Value(from));
                targets.push(to);
            });
            op.regions.iter().for_each(|&nested| self.survey(nested, Some(id), harmless, overwritten, targets));
            let is_root = match op.kind.effect() {
                Effect::Terminates => parent.is_none(),
                Effect::Pure => !(in_kernel || is_harmless) && matches!(op.kind, OpKind::For | OpKind::While),
                Effect::Traps | Effect::Reads | Effect::Allocates => {
                    !is_harmless && (!in_kernel || op.results.is_empty())
                }
                Effect::Writes if overwritten[id.index()] => false,
                Effect::Writes => {
                    let local = memory::written_local(function, op).filter(|_| is_harmless);
                    local.inspect(|local| self.needs[local.index()].push(Item::Op(id))).is_none()
                }
                Effect::Unknown => !is_harmless,
            };
            self.pending.extend(is_root.then_some(Item::Op(id)));
        }
    }

    fn mark(&mut self) {
        let function = self.function;
        while let Some(item) = self.pending.pop() {
            match item {
                Item::Value(value) if !std::mem::replace(&mut self.values[value.index()], true) => {
                    self.pending.extend(&self.needs[value.index()]);
                    if let Definition::Result(op) = function.definition(value) {
                        self.pending.push(Item::Op(op));
                    }
                }
                Item::Op(id) if !std::mem::replace(&mut self.ops[id.index()], true) => {
                    let (op, parent) = (&function[id], self.parents[id.index()]);
                    let passes_on = is_control(op.kind)
                        || (op.kind.is_terminator() && parent.is_some_and(|parent| is_control(function[parent].kind)));
                    let read = if passes_on { &op.operands[..steering_operands(op.kind)] } else { &op.operands };
                    self.pending.extend(read.iter().map(|&operand| Item::Value(operand)).chain(parent.map(Item::Op)));
                    let blocks = op.regions.iter().flat_map(|&region| &function[region].blocks);
                    self.pending
                        .extend(blocks.filter_map(|&block| function[block].ops.last()).map(|&last| Item::Op(last)));
                    self.unmarked -= 1;
                }
                _ => {}
            }
        }
    }
}

struct Sweeper<'a> {
    rewriter: Rewriter<'a>,
    liveness: Liveness<'a>,
    blocks: Vec<Option<BlockId>>,
    has_threaded: bool,
}

impl<'a> Sweeper<'a> {
    /// Those of `values` whose partners in `targets` are live. The first `fixed` have no partner, and stay.
    fn kept(&self, values: &[Value], fixed: usize, targets: &[Value]) -> Values {
        let live = values[fixed..].iter().zip(targets).filter(|pair| self.liveness.values[pair.1.index()]);
        values[..fixed].iter().chain(live.map(|pair| pair.0)).copied().collect()
    }

    fn add_block(&mut self, region: RegionId, args: &[Value]) -> BlockId {
        let block = self.rewriter.out.add_block(region, &self.rewriter.source.types(args.iter().copied()));
        self.rewriter.set_all(args.iter().copied(), self.rewriter.out[block].args.clone());
        block
    }

    fn body(&mut self) {
        let (source, body) = (self.rewriter.source, self.rewriter.out.body);
        let order = source.block_order(source.body);
        self.rewriter.set_all(source[order[0]].args.iter().copied(), self.rewriter.out.args());
        self.blocks[order[0].index()] = Some(self.rewriter.out.block);
        for &block in &order[1..] {
            let args = self.kept(&source[block].args, 0, &source[block].args);
            // Edges skip a block that only jumps on, so nothing reaches it.
            if self.forwarded(block).is_none() {
                self.blocks[block.index()] = Some(self.add_block(body, &args));
            }
        }
        for block in order {
            if let Some(copy) = self.blocks[block.index()] {
                self.rewriter.out.block = copy;
                self.ops(block, None);
            }
        }
    }

    /// Where a block without live arguments goes if all that it does is jump, to a block that does more.
    fn forwarded(&self, block: BlockId) -> Option<&'a Successor> {
        let source = self.rewriter.source;
        let only_jumps = |block: BlockId| {
            let is_idle = source[block].ops.iter().rev().skip(1).all(|op| !self.liveness.ops[op.index()]);
            source.terminator(block).kind == OpKind::Br
                && is_idle
                && source[block].args.iter().all(|arg| !self.liveness.values[arg.index()])
        };
        source.terminator(block).successors.first().filter(|next| only_jumps(block) && !only_jumps(next.block))
    }

    fn successor(&mut self, successor: &Successor) -> Successor {
        let forwarded = self.forwarded(successor.block);
        self.has_threaded |= forwarded.is_some();
        let Successor { block, args } = forwarded.unwrap_or(successor);
        let args = self.kept(args, 0, &self.rewriter.source[*block].args);
        Successor {
            block: self.blocks[block.index()].expect("a block that is kept"),
            args: self.rewriter.get_all(&args),
        }
    }

    /// `yielded_to` is what receives the values that the block's terminator passes on.
    fn ops(&mut self, block: BlockId, yielded_to: Option<&[Value]>) {
        let source = self.rewriter.source;
        for &id in &source[block].ops {
            if !self.liveness.ops[id.index()] {
                continue;
            }
            let op = &source[id];
            let (carried, mut results) = (flows::entry_targets(source, op), op.results.to_vec());
            let operands = match yielded_to {
                Some(targets) if op.kind.is_terminator() => {
                    self.kept(&op.operands, steering_operands(op.kind), targets)
                }
                _ if is_control(op.kind) => self.kept(&op.operands, steering_operands(op.kind), carried),
                _ => op.operands.clone(),
            };
            let mut copy = Op::new(op.kind, &self.rewriter.get_all(&operands)).with_attrs(op.attrs.clone());
            copy.regions = (0..op.regions.len()).map(|position| self.region(op, position)).collect();
            copy.successors = op.successors.iter().map(|successor| self.successor(successor)).collect();
            if is_control(op.kind) {
                results = self.kept(&results, 0, if op.kind == OpKind::For { carried } else { &results });
            }
            self.rewriter.out.loc = op.loc;
            let new = self.rewriter.out.push(copy, &source.types(results.iter().copied()));
            self.rewriter.set_all(results, new.iter());
        }
    }

    fn region(&mut self, op: &Op, position: usize) -> RegionId {
        let (source, region) = (self.rewriter.source, self.rewriter.out.add_region());
        let Some(&old) = source[op.regions[position]].blocks.first() else { return region };
        let (args, targets) =
            (&source[old].args, is_control(op.kind).then(|| flows::yield_targets(source, op, position)));
        let args = match (op.kind, position) {
            (OpKind::For, _) => self.kept(args, 1, &args[1..]),
            (OpKind::While, 0) => self.kept(args, 0, args),
            (OpKind::While, _) => self.kept(args, 0, &op.results.to_vec()),
            _ => args.clone(),
        };
        let block = self.add_block(region, &args);
        let outer = std::mem::replace(&mut self.rewriter.out.block, block);
        self.ops(old, targets.as_deref());
        self.rewriter.out.block = outer;
        region
    }
}
