//! The frame of a pass: read one function, build another.

use smallvec::SmallVec;

use crate::{BlockId, Builder, Function, Op, RegionId, Result, Successor, Type, Value, Values};

/// Maps the values and blocks of `source` to those of the function being built.
pub struct Rewriter<'a> {
    pub source: &'a Function,
    pub out: Builder,
    values: Vec<Option<Value>>,
    blocks: Vec<Option<BlockId>>,
}

impl<'a> Rewriter<'a> {
    /// Starts a function with the header of `source`.
    pub fn new(source: &'a Function) -> Self {
        Rewriter::with_builder(source, Builder::new(source.header().with_room(source.op_count() * 3 / 2)))
    }

    pub fn with_builder(source: &'a Function, out: Builder) -> Self {
        Rewriter { source, out, values: vec![None; source.value_count()], blocks: vec![None; source.block_count()] }
    }

    pub fn try_get(&self, old: Value) -> Option<Value> {
        self.values[old.index()]
    }

    #[track_caller]
    pub fn get(&self, old: Value) -> Value {
        self.try_get(old).expect("a definition precedes its uses")
    }

    pub fn get_all(&self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.get(value)).collect()
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.values[old.index()] = Some(new);
    }

    pub fn set_all(&mut self, old: impl IntoIterator<Item = Value>, new: impl IntoIterator<Item = Value>) {
        old.into_iter().zip(new).for_each(|(old, new)| self.set(old, new));
    }

    /// The block that stands for `old`, which is in a region that is being copied.
    pub fn block(&self, old: BlockId) -> BlockId {
        self.blocks[old.index()].expect("a block of an open region")
    }

    pub fn finish(self) -> Function {
        self.out.function
    }
}

/// A pass that maps each value to one value. It overrides [`Rewrite::op`], and calls [`Rewrite::copy`] for the rest.
pub trait Rewrite<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a>;

    /// Builds what stands for `op`, and maps its results.
    fn op(&mut self, op: &'a Op) -> Result {
        self.copy(op)
    }

    /// The type that stands for `ty` in copied results and block arguments.
    fn convert_type(&self, ty: Type) -> Type {
        ty
    }

    /// Rewrites the whole body.
    fn run(&mut self) -> Result {
        let rewriter = self.rewriter();
        let (old, new) = (rewriter.source.body, rewriter.out.body);
        self.fill_region(old, new)
    }

    /// Copies `op`, and rewrites its regions.
    fn copy(&mut self, op: &'a Op) -> Result {
        let regions = op.regions.iter().map(|&region| self.region(region)).collect::<Result<_>>()?;
        let source = self.rewriter().source;
        let types: SmallVec<[Type; 4]> = op.results.iter().map(|value| self.convert_type(source.ty(value))).collect();
        let rewriter = self.rewriter();
        let successor =
            |old: &Successor| Successor { block: rewriter.block(old.block), args: rewriter.get_all(&old.args) };
        let successors = op.successors.iter().map(successor).collect();
        let copy = Op { operands: rewriter.get_all(&op.operands), attrs: op.attrs.clone(), regions, successors, ..*op };
        rewriter.out.loc = op.loc;
        let results = rewriter.out.push(copy, &types);
        rewriter.set_all(op.results.iter(), results.iter());
        Ok(())
    }

    /// Rewrites `old` into a fresh region.
    fn region(&mut self, old: RegionId) -> Result<RegionId> {
        let new = self.rewriter().out.add_region();
        self.fill_region(old, new).map(|()| new)
    }

    /// Rewrites the reachable blocks of `old` into `new`, whose entry block may exist already.
    fn fill_region(&mut self, old: RegionId, new: RegionId) -> Result {
        let source = self.rewriter().source;
        let order = source.block_order(old);
        for (position, &block) in order.iter().enumerate() {
            let args = &source[block].args;
            let types: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.convert_type(source.ty(arg))).collect();
            let rewriter = self.rewriter();
            let existing = rewriter.out[new].blocks.get(position).copied();
            let copy = existing.unwrap_or_else(|| rewriter.out.add_block(new, &types));
            rewriter.blocks[block.index()] = Some(copy);
            rewriter.set_all(args.iter().copied(), rewriter.out[copy].args.clone());
        }
        let outer = self.rewriter().out.block;
        for block in order {
            let rewriter = self.rewriter();
            rewriter.out.block = rewriter.block(block);
            self.ops(&source[block].ops)?;
        }
        self.rewriter().out.block = outer;
        Ok(())
    }

    /// Rewrites `ops` into the current block.
    fn ops(&mut self, ops: &'a [crate::OpId]) -> Result {
        let source = self.rewriter().source;
        ops.iter().try_for_each(|&op| {
            self.rewriter().out.loc = source[op].loc;
            self.op(&source[op])
        })
    }

    /// Rewrites a region of one block into the current block, with `args` for its arguments. Returns what it yields.
    fn inline(&mut self, region: RegionId, args: &[Value]) -> Result<Values> {
        let source = self.rewriter().source;
        let block = source.entry(region);
        self.rewriter().set_all(block.args.iter().copied(), args.iter().copied());
        self.ops(&block.ops[..block.ops.len() - 1])?;
        Ok(self.rewriter().get_all(source.yielded(region)))
    }
}

/// The pass that changes nothing.
impl<'a> Rewrite<'a> for Rewriter<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        self
    }
}
