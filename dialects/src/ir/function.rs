//! A function: arenas of ops, values, blocks and regions.

use std::ops::{Index, IndexMut};

use id_arena::Arena;
use petgraph::graph::DiGraph;
use petgraph::visit::{DfsPostOrder, Walker};
use smallvec::SmallVec;

use crate::{Attr, Attrs, BlockId, Key, OpId, OpKind, RegionId, Signature, Symbol, Type, Value, ValueRange};

pub type Values = SmallVec<[Value; 4]>;
pub type Types = SmallVec<[Type; 4]>;

/// Where an op came from: the ordinal of an op in the source text of its function, 0 being the function itself.
///
/// It holds no position, so an edit that only moves text changes no IR. [`Function::inlined`] extends the ordinals
/// to other functions. In a kernel it indexes the `origins` of each dispatch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc(pub u32);

/// The locations from `first` up to the next such range are those of `callee`, inlined at `call`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inlined {
    pub first: Loc,
    pub callee: Symbol,
    pub call: Loc,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Successor {
    pub block: BlockId,
    pub args: Values,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    pub kind: OpKind,
    pub loc: Loc,
    pub operands: Values,
    pub results: ValueRange,
    pub attrs: Attrs,
    pub regions: SmallVec<[RegionId; 2]>,
    pub successors: Vec<Successor>,
}

// Passes move ops all the time, and a larger one is moved by a call of `memcpy`.
const _: () = assert!(size_of::<Op>() <= 128);

impl Op {
    /// An op to hand to [`crate::Builder::push`], which gives it its results and location.
    #[inline]
    pub fn new(kind: OpKind, operands: &[Value]) -> Op {
        Op {
            kind,
            loc: Loc(0),
            operands: operands.into(),
            results: ValueRange::default(),
            attrs: Attrs::new(),
            regions: SmallVec::new(),
            successors: Vec::new(),
        }
    }

    pub fn with(mut self, key: Key, attr: Attr) -> Op {
        self.attrs.set(key, attr);
        self
    }

    pub fn with_attrs(mut self, attrs: Attrs) -> Op {
        self.attrs = attrs;
        self
    }

    pub fn with_regions(mut self, regions: &[RegionId]) -> Op {
        self.regions = regions.into();
        self
    }

    pub fn with_successor(mut self, block: BlockId, args: &[Value]) -> Op {
        self.successors.push(Successor { block, args: args.into() });
        self
    }

    /// For an op that broadcasts, the axes of the result that those of an operand of `rank` stand for.
    pub fn broadcast_axes(&self, rank: usize, result_rank: usize) -> Vec<i64> {
        match self.attrs.ints(Key::BroadcastDimensions) {
            stated if !stated.is_empty() && rank < result_rank => stated.into(),
            _ => (result_rank as i64 - rank as i64..result_rank as i64).collect(),
        }
    }

    /// The first result.
    pub fn result(&self) -> Value {
        self.results.get(0)
    }

    /// The operands, then the arguments passed to each successor.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().chain(self.successors.iter().flat_map(|successor| &successor.args)).copied()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub args: Values,
    /// The last is a terminator.
    pub ops: Vec<OpId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Region {
    /// The first is the entry.
    pub blocks: SmallVec<[BlockId; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    Result(OpId),
    Argument(BlockId),
}

/// What an item of a module is. A global is an item with one output and no body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    Func,
    FlowKernel,
    HalKernel,
    VmFunc,
    VmKernel,
    MemRefGlobal,
    UtilGlobal,
    /// Runs once, before any call.
    Initializer,
    Shader,
    /// The declarations of a shader, as the ops of a body that nothing runs.
    ShaderModule,
}

impl FunctionKind {
    pub const ALL: [FunctionKind; 10] = {
        use FunctionKind::*;
        [Func, FlowKernel, HalKernel, VmFunc, VmKernel, MemRefGlobal, UtilGlobal, Initializer, Shader, ShaderModule]
    };

    pub fn name(self) -> &'static str {
        match self {
            FunctionKind::Func => "func.func",
            FunctionKind::FlowKernel => "flow.kernel",
            FunctionKind::HalKernel => "hal.kernel",
            FunctionKind::VmFunc => "vm.func",
            FunctionKind::VmKernel => "vm.kernel",
            FunctionKind::MemRefGlobal => "memref.global",
            FunctionKind::UtilGlobal => "util.global",
            FunctionKind::Initializer => "util.initializer",
            FunctionKind::Shader => "spirv.func",
            FunctionKind::ShaderModule => "spirv.module",
        }
    }

    pub fn is_kernel(self) -> bool {
        matches!(self, FunctionKind::FlowKernel | FunctionKind::HalKernel | FunctionKind::VmKernel)
    }

    pub fn is_shader(self) -> bool {
        matches!(self, FunctionKind::Shader | FunctionKind::ShaderModule)
    }

    pub fn is_global(self) -> bool {
        matches!(self, FunctionKind::MemRefGlobal | FunctionKind::UtilGlobal)
    }
}

/// One item of a module. Index it with an id to get the op, block or region.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: Symbol,
    pub kind: FunctionKind,
    pub public: bool,
    pub signature: Signature,
    pub attrs: Attrs,
    /// Ordered by `first`.
    pub inlined: Vec<Inlined>,
    /// Without blocks if the function is only declared.
    pub body: RegionId,
    ops: Arena<Op, OpId>,
    values: Arena<(Type, Definition), Value>,
    blocks: Arena<Block, BlockId>,
    regions: Arena<Region, RegionId>,
}

impl Function {
    /// A private function without a body.
    pub fn new(name: Symbol, kind: FunctionKind, signature: Signature) -> Function {
        let mut regions = Arena::new();
        let body = regions.alloc(Region::default());
        let (ops, values, blocks) = (Arena::new(), Arena::new(), Arena::new());
        let (attrs, inlined) = (Attrs::new(), Vec::new());
        Function { name, kind, public: false, signature, attrs, inlined, body, ops, values, blocks, regions }
    }

    /// Everything but the body.
    pub fn header(&self) -> Function {
        let empty = Function::new(self.name.clone(), self.kind, self.signature.clone());
        Function { public: self.public, attrs: self.attrs.clone(), inlined: self.inlined.clone(), ..empty }
    }

    /// This header, with room for a body of so many ops before anything is moved.
    pub fn with_room(self, ops: usize) -> Function {
        Function { ops: Arena::with_capacity(ops), values: Arena::with_capacity(ops), ..self }
    }

    /// The signature in the source text, which callers outside the module see.
    pub fn abi(&self) -> &Signature {
        if let Some(Attr::Signature(abi)) = self.attrs.get(Key::Abi) { abi } else { &self.signature }
    }

    /// Changes the signature, and keeps the source's as the `abi`.
    pub fn set_signature(&mut self, signature: Signature) {
        if signature != self.signature {
            self.attrs.set(Key::Abi, Attr::Signature(self.abi().clone().into()));
            self.signature = signature;
        }
    }

    pub fn is_declaration(&self) -> bool {
        self[self.body].blocks.is_empty()
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    pub fn types(&self, values: impl IntoIterator<Item = Value>) -> Types {
        values.into_iter().map(|value| self.ty(value)).collect()
    }

    pub fn definition(&self, value: Value) -> Definition {
        self.values[value].1
    }

    /// The op whose result `value` is.
    #[inline]
    pub fn producer(&self, value: Value) -> Option<&Op> {
        if let Definition::Result(op) = self.definition(value) { Some(&self[op]) } else { None }
    }

    /// The op whose result `value` is, if it is of this kind.
    #[inline]
    pub fn defined_by(&self, value: Value, kind: OpKind) -> Option<&Op> {
        self.producer(value).filter(|op| op.kind == kind)
    }

    /// The bits of a scalar constant, or of each lane of a uniform vector constant.
    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        let op = self.producer(value).filter(|op| op.kind == OpKind::Constant)?;
        if let Some(Attr::Bits(bits)) = op.attrs.get(Key::Value) { Some(*bits) } else { None }
    }

    /// As [`Function::constant_bits`], for an integer read as signed.
    #[inline]
    pub fn constant_int(&self, value: Value) -> Option<i64> {
        let bits = self.constant_bits(value)?;
        let element = self.ty(value).element();
        element.is_integer().then(|| element.sign_extend(bits))
    }

    pub fn entry(&self, region: RegionId) -> &Block {
        &self[self[region].blocks[0]]
    }

    /// The ops directly in `block`.
    pub fn ops(&self, block: BlockId) -> impl DoubleEndedIterator<Item = &Op> + ExactSizeIterator {
        self[block].ops.iter().map(|&op| &self[op])
    }

    /// The ops of a region of one block.
    pub fn region_ops(&self, region: RegionId) -> impl DoubleEndedIterator<Item = &Op> + ExactSizeIterator {
        self.ops(self[region].blocks[0])
    }

    /// The arguments of the entry block of `region`.
    pub fn region_args(&self, region: RegionId) -> &[Value] {
        &self.entry(region).args
    }

    pub fn terminator(&self, block: BlockId) -> &Op {
        self.ops(block).next_back().expect("a block ends in a terminator")
    }

    /// The operands of the terminator of a region of one block.
    pub fn yielded(&self, region: RegionId) -> &[Value] {
        &self.terminator(self[region].blocks[0]).operands
    }

    /// Calls `visit` on every op in `region`, each before those nested in it.
    pub fn walk<'a>(&'a self, region: RegionId, visit: &mut impl FnMut(&'a Op)) {
        for op in self[region].blocks.iter().flat_map(|&block| self.ops(block)) {
            visit(op);
            op.regions.iter().for_each(|&nested| self.walk(nested, visit));
        }
    }

    /// Calls `visit` on `op`, and then on every op nested in it.
    pub fn walk_op<'a>(&'a self, op: &'a Op, visit: &mut impl FnMut(&'a Op)) {
        visit(op);
        op.regions.iter().for_each(|&nested| self.walk(nested, visit));
    }

    /// Whether `test` holds for some op in `region`, at any depth.
    pub fn any_op<'a>(&'a self, region: RegionId, test: &impl Fn(&'a Op) -> bool) -> bool {
        let mut ops = self[region].blocks.iter().flat_map(|&block| self.ops(block));
        ops.any(|op| test(op) || op.regions.iter().any(|&nested| self.any_op(nested, test)))
    }

    /// How often each value is used, by its index.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.value_count()];
        self.walk(self.body, &mut |op| op.uses().for_each(|value| counts[value.index()] += 1));
        counts
    }

    /// The values from outside `op` that it or its regions use, in the order of their uses and as often.
    pub fn captures(&self, op: &Op) -> Vec<Value> {
        if op.regions.is_empty() {
            return op.uses().collect();
        }
        // The values of one op have neighbouring numbers, so a short table can mark them.
        let (mut own, mut used) = (Vec::new(), Vec::new());
        self.walk_op(op, &mut |op| {
            used.extend(op.uses());
            own.extend(op.results.iter());
            for &region in &op.regions {
                self[region].blocks.iter().for_each(|&block| own.extend(&self[block].args));
            }
        });
        let first = own.iter().min().map_or(0, |value| value.index());
        let mut is_own = vec![false; own.iter().max().map_or(0, |value| value.index() + 1 - first)];
        own.iter().for_each(|value| is_own[value.index() - first] = true);
        used.retain(|value| is_own.get(value.index().wrapping_sub(first)) != Some(&true));
        used
    }

    /// The branches within `region`. Node `n` is its `n`th block.
    pub fn control_flow(&self, region: RegionId) -> DiGraph<BlockId, ()> {
        let mut graph = DiGraph::new();
        let nodes: rustc_hash::FxHashMap<_, _> =
            self[region].blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
        for block in &self[region].blocks {
            for successor in self.ops(*block).next_back().iter().flat_map(|op| &op.successors) {
                graph.add_edge(nodes[block], nodes[&successor.block], ());
            }
        }
        graph
    }

    /// The reachable blocks of `region` in reverse postorder, in which each definition precedes its uses.
    pub fn block_order(&self, region: RegionId) -> SmallVec<[BlockId; 2]> {
        if self[region].blocks.len() < 2 {
            return self[region].blocks.clone();
        }
        let graph = self.control_flow(region);
        let mut order: SmallVec<_> = DfsPostOrder::new(&graph, 0.into()).iter(&graph).map(|node| graph[node]).collect();
        order.reverse();
        order
    }

    pub fn add_region(&mut self) -> RegionId {
        self.regions.alloc(Region::default())
    }

    pub fn add_block(&mut self, region: RegionId, args: &[Type]) -> BlockId {
        let block = self.blocks.alloc(Block::default());
        self[region].blocks.push(block);
        for &ty in args {
            self.add_argument(block, ty);
        }
        block
    }

    pub fn add_argument(&mut self, block: BlockId, ty: Type) -> Value {
        let value = self.values.alloc((ty, Definition::Argument(block)));
        self[block].args.push(value);
        value
    }

    /// Appends `op` to `block`, with fresh results.
    #[inline]
    pub fn add_op(&mut self, block: BlockId, mut op: Op, results: &[Type]) -> ValueRange {
        let id = self.ops.next_id();
        let range = ValueRange::new(self.values.len(), results.len());
        for &ty in results {
            self.values.alloc((ty, Definition::Result(id)));
        }
        op.results = range;
        self.ops.alloc(op);
        self[block].ops.push(id);
        range
    }
}

impl std::hash::Hash for Function {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.name, self.kind).hash(state);
        self.ops.iter().for_each(|(_, op)| op.hash(state));
    }
}

macro_rules! index {
    ($($id:ty => $field:ident: $output:ty;)*) => {$(
        impl Index<$id> for Function {
            type Output = $output;

            fn index(&self, id: $id) -> &$output {
                &self.$field[id]
            }
        }

        impl IndexMut<$id> for Function {
            fn index_mut(&mut self, id: $id) -> &mut $output {
                &mut self.$field[id]
            }
        }
    )*};
}

index! {
    OpId => ops: Op;
    BlockId => blocks: Block;
    RegionId => regions: Region;
}
