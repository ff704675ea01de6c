//! Blocks, terminators, branches and dominance.

use petgraph::algo::dominators::simple_fast;

use super::list;
use crate::{Attr, Diagnostic, Function, FunctionKind, Key, Loc, Op, OpKind, RegionId, Type};

struct Walk<'a> {
    function: &'a Function,
    /// Whether each value's definition dominates the op being visited.
    visible: Vec<bool>,
    errors: Vec<Diagnostic>,
}

pub(super) fn verify(function: &Function) -> Vec<Diagnostic> {
    let mut walk = Walk { function, visible: vec![false; function.value_count()], errors: Vec::new() };
    if let Err(message) = header(function) {
        walk.errors.push(Diagnostic::new(Loc(0), message));
    }
    if !function.is_declaration() {
        walk.region(function.body, Loc(0));
    }
    walk.errors
}

fn header(function: &Function) -> super::Verdict {
    use super::ensure;
    let signature = &function.signature;
    if function.kind.is_global() {
        let [ty] = signature.outputs[..] else { return Err("a global has one type".into()) };
        let is_memref = function.kind == FunctionKind::MemRefGlobal;
        ensure!(!is_memref || ty.is_memref() && ty.count().is_some(), "a `memref.global` is a memref of static shape");
        let fits = match function.attrs.get(Key::InitialValue) {
            Some(Attr::Dense(dense)) if is_memref => (dense.ty.element(), dense.ty.dims()) == (ty.element(), ty.dims()),
            Some(Attr::Dense(dense)) => dense.ty == function.abi().outputs[0],
            Some(_) => ty.is_scalar() || ty.is_vector(),
            None => true,
        };
        ensure!(fits, "the initial value is no {ty}");
        ensure!(ty.is_tensor() || function.attrs.get(Key::Parameter).is_none(), "a parameter must be a tensor");
    } else if !function.is_declaration() {
        let args = function.types(function.entry(function.body).args.iter().copied());
        ensure!(args[..] == signature.inputs, "the entry block takes {}, but the function is {signature}", list(&args));
    }
    ensure!(!function.kind.is_kernel() || !function.is_declaration(), "a kernel needs a body");
    ensure!(matches!(function.attrs.get(Key::Abi), None | Some(Attr::Signature(_))), "`abi` must be a function type");
    if function.has_names() { function.names().map(drop) } else { Ok(()) }
}

/// The number of regions that `op` must have.
fn region_count(op: &Op) -> usize {
    use OpKind::*;
    match op.kind {
        For | Map | MapBlocks | Contract | Sort | Parallel | Launch | HloMap | HloReduce | HloReduceWindow
        | HloScatter | HloSort | HloScan | HloAllReduce | HloReduceScatter => 1,
        While | If | Reduce | Update | Scan | HloWhile | HloIf | HloSelectAndScatter => 2,
        IndexSwitch => op.attrs.ints(Key::Cases).len() + 1,
        HloCase => op.regions.len().max(1),
        _ => 0,
    }
}

impl Walk<'_> {
    fn fault(&mut self, op: &Op, message: impl std::fmt::Display) {
        self.errors.push(Diagnostic::new(op.loc, format!("`{}`: {message}", op.kind.name())));
    }

    fn region(&mut self, region: RegionId, owner: Loc) {
        let function = self.function;
        let blocks = &function[region].blocks;
        let mut children = vec![Vec::new(); blocks.len()];
        if blocks.len() > 1 {
            let mut targets = blocks.iter().flat_map(|&block| function.ops(block)).flat_map(|op| &op.successors);
            let members: rustc_hash::FxHashSet<_> = blocks[1..].iter().collect();
            if !targets.all(|successor| members.contains(&successor.block)) {
                return self
                    .errors
                    .push(Diagnostic::new(owner, "a branch goes to the entry block, or out of its region"));
            }
            let graph = function.control_flow(region);
            let dominators = simple_fast(&graph, 0.into());
            for node in graph.node_indices() {
                if let Some(parent) = dominators.immediate_dominator(node) {
                    children[parent.index()].push(node.index());
                }
            }
        }
        // Blocks that cannot be reached are never compiled, so they are not visited.
        let mut stack = vec![(0, true)];
        while let Some((position, entering)) = stack.pop() {
            let block = blocks[position];
            function[block].args.iter().for_each(|arg| self.visible[arg.index()] = entering);
            if entering {
                self.block(region, block, owner);
                stack.push((position, false));
                stack.extend(children[position].iter().map(|&child| (child, true)));
            } else {
                function
                    .ops(block)
                    .flat_map(|op| op.results.iter())
                    .for_each(|value| self.visible[value.index()] = false);
            }
        }
    }

    fn block(&mut self, region: RegionId, block: crate::BlockId, owner: Loc) {
        let function = self.function;
        let count = function[block].ops.len();
        if !function.ops(block).next_back().is_some_and(|op| op.kind.is_terminator()) {
            let loc = function.ops(block).next_back().map_or(owner, |op| op.loc);
            self.errors.push(Diagnostic::new(loc, "this block does not end in a terminator such as `return`"));
        }
        for (position, op) in function.ops(block).enumerate() {
            if op.uses().any(|value| !self.visible[value.index()]) {
                self.fault(op, "an operand's definition does not dominate this use");
            }
            if op.kind.is_terminator() && position + 1 != count {
                self.fault(op, "this must be the last op of its block");
            }
            let ends_region =
                matches!(op.kind, OpKind::Yield | OpKind::Condition | OpKind::FlowYield | OpKind::HloReturn);
            if op.kind.is_terminator() && (!op.results.is_empty() || ends_region == (region == function.body)) {
                self.fault(op, "this cannot end this region");
            }
            self.successors(op, function[region].blocks.len());
            if op.regions.len() != region_count(op)
                || op.regions.iter().any(|&nested| function[nested].blocks.len() != 1)
            {
                self.fault(op, format_args!("expected {} regions of one block each", region_count(op)));
            } else {
                op.regions.iter().for_each(|&nested| self.region(nested, op.loc));
            }
            op.results.iter().for_each(|value| self.visible[value.index()] = true);
        }
    }

    fn successors(&mut self, op: &Op, blocks: usize) {
        if !op.successors.is_empty() && (blocks == 1 || !op.kind.is_terminator()) {
            return self.fault(op, "this cannot branch to that block");
        }
        for successor in &op.successors {
            let types = |values: &[crate::Value]| -> Vec<Type> {
                values.iter().map(|&value| self.function.ty(value)).collect()
            };
            let (passed, taken) = (types(&successor.args), types(&self.function[successor.block].args));
            if passed != taken {
                self.fault(
                    op,
                    format_args!("type mismatch: it passes {} to a block that takes {}", list(&passed), list(&taken)),
                );
            }
        }
    }
}
