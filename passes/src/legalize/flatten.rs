//! Turns structured control flow into blocks, for the targets that want them.
//!
//! A counted loop is tested at its bottom. The blocks of a loop are consecutive, and one edge enters them.

use weir_dialects::{
    Attr, BlockId, Function, IntPredicate, Key, Op, OpKind, RegionId, Result, Rewrite, Rewriter, Value, Values,
};

use super::Support;

struct Flattener<'a> {
    rewriter: Rewriter<'a>,
    keeps_switches: bool,
    /// The blocks in the order in which they were filled.
    layout: Vec<BlockId>,
}

/// `function` with `cf` blocks in place of its `scf` ops, whose counters must have types that the target has.
pub fn flatten(function: Function, support: &Support) -> Result<Function> {
    let blocks = &function[function.body].blocks;
    if blocks.iter().all(|&block| function.ops(block).all(|op| op.regions.is_empty())) {
        return Ok(function);
    }
    let mut flattener =
        Flattener { rewriter: Rewriter::new(&function), keeps_switches: support.is_vm(), layout: Vec::new() };
    flattener.run()?;
    let mut flat = flattener.rewriter.finish();
    let body = flat.body;
    flat[body].blocks = flattener.layout.into();
    Ok(flat)
}

impl<'a> Rewrite<'a> for Flattener<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rewriter
    }

    fn op(&mut self, op: &'a Op) -> Result {
        self.enter(self.rewriter.out.block);
        if op.regions.is_empty() {
            return self.copy(op);
        }
        let (operands, exit) = (self.rewriter.get_all(&op.operands), self.block_for(op.results.iter()));
        match op.kind {
            OpKind::For => self.counted_loop(op, &operands, exit)?,
            OpKind::While => self.while_loop(op, &operands, exit)?,
            OpKind::If => self.choice(op, operands[0], exit)?,
            OpKind::IndexSwitch => self.switch(op, operands[0], exit)?,
            kind => return Err(weir_dialects::Diagnostic::new(op.loc, format!("`{}` is not a core op", kind.name()))),
        }
        let results = self.enter(exit);
        self.rewriter.set_all(op.results.iter(), results);
        Ok(())
    }
}

impl<'a> Flattener<'a> {
    /// A new block with arguments like these values of the source.
    fn block_for(&mut self, values: impl IntoIterator<Item = Value>) -> BlockId {
        let (types, body) = (self.rewriter.source.types(values), self.rewriter.out.body);
        self.rewriter.out.add_block(body, &types)
    }

    fn block_for_region(&mut self, region: RegionId) -> BlockId {
        self.block_for(self.rewriter.source.entry(region).args.iter().copied())
    }

    /// Goes on in `block`, and returns its arguments.
    fn enter(&mut self, block: BlockId) -> Values {
        self.rewriter.out.block = block;
        if self.layout.last() == Some(&block) {
            return Values::new();
        }
        self.layout.push(block);
        self.rewriter.out.args()
    }

    /// Fills `block` with `region`, and returns what that yields.
    fn fill(&mut self, block: BlockId, region: RegionId, op: &Op) -> Result<Values> {
        let args = self.enter(block);
        let yielded = self.inline(region, &args)?;
        self.rewriter.out.loc = op.loc;
        Ok(yielded)
    }

    fn jump(&mut self, target: BlockId, args: &[Value]) {
        self.rewriter.out.push(Op::new(OpKind::Br, &[]).with_successor(target, args), &[]);
    }

    fn branch(&mut self, condition: Value, yes: (BlockId, &[Value]), no: (BlockId, &[Value])) {
        let op = Op::new(OpKind::CondBr, &[condition]).with_successor(yes.0, yes.1).with_successor(no.0, no.1);
        self.rewriter.out.push(op, &[]);
    }

    fn counted_loop(&mut self, op: &'a Op, operands: &[Value], exit: BlockId) -> Result {
        let (&[start, end, step], carried) = operands.split_first_chunk().expect("a loop has bounds and a step");
        let is_unsigned = op.attrs.flag(Key::Unsigned);
        let predicate = if is_unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
        let body = self.block_for_region(op.regions[0]);
        let test = |this: &mut Self, counter: Value, carried: &[Value], must_run: bool| {
            let args: Values = [counter].into_iter().chain(carried.iter().copied()).collect();
            if must_run {
                return this.jump(body, &args);
            }
            let proceeds = this.rewriter.out.cmpi(predicate, counter, end);
            this.branch(proceeds, (body, &args), (exit, carried));
        };
        let bounds = self.rewriter.out.constant_int(start).zip(self.rewriter.out.constant_int(end));
        test(self, start, carried, bounds.is_some_and(|(start, end)| start < end && (start >= 0 || !is_unsigned)));
        let yielded = self.fill(body, op.regions[0], op)?;
        let counter = self.rewriter.out[body].args[0];
        let next = self.rewriter.out.op(OpKind::AddI, &[counter, step]);
        test(self, next, &yielded, false);
        Ok(())
    }

    fn while_loop(&mut self, op: &'a Op, operands: &[Value], exit: BlockId) -> Result {
        let [before, after] = [0, 1].map(|region| self.block_for_region(op.regions[region]));
        self.jump(before, operands);
        let decided = self.fill(before, op.regions[0], op)?;
        self.branch(decided[0], (after, &decided[1..]), (exit, &decided[1..]));
        let yielded = self.fill(after, op.regions[1], op)?;
        self.jump(before, &yielded);
        Ok(())
    }

    fn choice(&mut self, op: &'a Op, condition: Value, exit: BlockId) -> Result {
        let source = self.rewriter.source;
        // An arm that only yields needs no block.
        let arms = [0, 1].map(|arm| match op.regions.get(arm).filter(|&&region| !source[region].blocks.is_empty()) {
            Some(&region) if source.entry(region).ops.len() > 1 => (self.block_for([]), Values::new()),
            Some(&region) => (exit, self.rewriter.get_all(source.yielded(region))),
            None => (exit, Values::new()),
        });
        self.branch(condition, (arms[0].0, &arms[0].1), (arms[1].0, &arms[1].1));
        self.arms(op, arms.into_iter().map(|arm| arm.0), exit)
    }

    fn switch(&mut self, op: &'a Op, selector: Value, exit: BlockId) -> Result {
        let blocks: Vec<BlockId> = op.regions.iter().map(|_| self.block_for([])).collect();
        let cases = op.attrs.ints(Key::Cases);
        if self.keeps_switches {
            let switch = Op::new(OpKind::Switch, &[selector]).with(Key::CaseValues, Attr::Ints(cases.into()));
            self.rewriter.out.push(blocks.iter().fold(switch, |switch, &block| switch.with_successor(block, &[])), &[]);
        } else {
            for (&case, &block) in cases.iter().zip(&blocks[1..]) {
                let (next, out) = (self.block_for([]), &mut self.rewriter.out);
                let case = out.int(out.ty(selector), case);
                let matches = out.cmpi(IntPredicate::Eq, selector, case);
                self.branch(matches, (block, &[]), (next, &[]));
                self.enter(next);
            }
            self.jump(blocks[0], &[]);
        }
        self.arms(op, blocks.into_iter(), exit)
    }

    fn arms(&mut self, op: &'a Op, blocks: impl Iterator<Item = BlockId>, exit: BlockId) -> Result {
        for (block, &region) in blocks.zip(&op.regions).filter(|arm| arm.0 != exit) {
            let yielded = self.fill(block, region, op)?;
            self.jump(exit, &yielded);
        }
        Ok(())
    }
}
