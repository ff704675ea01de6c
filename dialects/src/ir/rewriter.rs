//! The frame of every pass: it reads one function, and builds another.
//!
//! A pass is a struct with a builder, `out`, and a [`Mapping`] from the values of the source to those that stand for
//! them. It implements [`Rewrite::rewrite`] for the ops that it changes, and copies the others:
//!
//! ```
//! use weir_dialects::views::BinaryOp;
//! use weir_dialects::{Builder, Function, Mapping, Op, OpKind, Rewrite, rewriter};
//!
//! /// Turns `x - x` into zero.
//! struct Cancel<'a> {
//!     out: Builder,
//!     mapping: Mapping<'a>,
//! }
//!
//! rewriter!(Cancel: Builder);
//!
//! impl<'a> Rewrite<'a> for Cancel<'a> {
//!     fn rewrite(&mut self, op: &'a Op) {
//!         match BinaryOp::of(op) {
//!             Some(sub) if op.kind == OpKind::SubI && sub.lhs() == sub.rhs() => {
//!                 let zero = self.out.int(self.mapping.source.ty(op.result()), 0);
//!                 self.set(op.result(), zero);
//!             }
//!             _ => self.copy(op),
//!         }
//!     }
//! }
//!
//! fn cancel(function: &Function) -> Function {
//!     Cancel { out: Builder::like(function), mapping: Mapping::new(function) }.rewrite_function()
//! }
//! ```
//!
//! One value may become several *parts*, as a complex tensor becomes two real ones. Such a pass overrides
//! [`Rewrite::convert_type`], and the frame then passes all the parts wherever the value crossed between blocks.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::{BlockId, Builder, Function, Loc, Op, RegionId, Successor, Type, Types, Value, Values};

/// What stands for each value and block of `source`.
#[derive(Clone)]
pub struct Mapping<'a> {
    pub source: &'a Function,
    values: Vec<Values>,
    blocks: Vec<Option<BlockId>>,
}

impl<'a> Mapping<'a> {
    pub fn new(source: &'a Function) -> Self {
        Mapping { source, values: vec![Values::new(); source.value_count()], blocks: vec![None; source.block_count()] }
    }

    /// Empty until `old` is set.
    #[inline]
    pub fn parts(&self, old: Value) -> &[Value] {
        &self.values[old.index()]
    }

    #[inline]
    pub fn try_get(&self, old: Value) -> Option<Value> {
        self.parts(old).first().copied()
    }

    /// The first part of `old`, which is usually its only one.
    #[inline]
    #[track_caller]
    pub fn get(&self, old: Value) -> Value {
        self.try_get(old).expect("a definition precedes its uses")
    }

    /// The parts of all of `old`, end to end.
    pub fn get_all(&self, old: &[Value]) -> Values {
        let mut all = Values::new();
        old.iter().for_each(|&value| push_each(&mut all, self.parts(value)));
        all
    }

    #[inline]
    pub fn set(&mut self, old: Value, new: Value) {
        self.values[old.index()] = Values::from_elem(new, 1);
    }

    pub fn set_parts(&mut self, old: Value, parts: &[Value]) {
        let own = &mut self.values[old.index()];
        own.clear();
        push_each(own, parts);
    }

    pub fn set_all(&mut self, old: impl IntoIterator<Item = Value>, new: impl IntoIterator<Item = Value>) {
        old.into_iter().zip(new).for_each(|(old, new)| self.set(old, new));
    }

    pub fn try_block(&self, old: BlockId) -> Option<BlockId> {
        self.blocks[old.index()]
    }

    /// The block that stands for `old`, which is in a region that is being rewritten.
    pub fn block(&self, old: BlockId) -> BlockId {
        self.try_block(old).expect("a reachable block of an open region")
    }

    pub fn set_block(&mut self, old: BlockId, new: BlockId) {
        self.blocks[old.index()] = Some(new);
    }
}

/// There is nearly always one of `items`, for which this is much quicker than `memcpy` or a chain of iterators.
#[inline]
fn push_each<T: Copy>(list: &mut SmallVec<[T; 4]>, items: &[T]) {
    items.iter().for_each(|&item| list.push(item));
}

/// What the frame needs of a builder. [`Builder`] is the plain one; another may share and simplify what it builds.
pub trait Build: Deref<Target = Function> + Sized {
    /// Gives `header` an entry block, and starts in that.
    fn start(header: Function) -> Self;

    fn into_function(self) -> Function;

    /// The location that new ops get.
    fn loc_mut(&mut self) -> &mut Loc;

    fn current_block(&self) -> BlockId;

    fn new_region(&mut self) -> RegionId;

    fn new_block(&mut self, region: RegionId, args: &[Type]) -> BlockId;

    /// Goes on in `block`, until [`Build::close_block`].
    fn open_block(&mut self, block: BlockId);

    /// Returns to `outer`, which was the current block before the last [`Build::open_block`].
    fn close_block(&mut self, outer: BlockId);

    /// Appends `op` to the current block, as it is.
    fn append(&mut self, op: Op, results: &[Type]) -> Values;

    /// What [`Rewrite::copy`] does for a pass with this builder.
    fn copy<'a>(pass: &mut impl Rewrite<'a, Target = Self>, op: &'a Op) {
        let operands = pass.send_all(&op.operands);
        pass.rebuild(op, operands, |pass, region| pass.rewrite_region(region));
    }
}

impl Build for Builder {
    fn start(header: Function) -> Builder {
        Builder::new(header)
    }

    fn into_function(self) -> Function {
        self.function
    }

    fn loc_mut(&mut self) -> &mut Loc {
        &mut self.loc
    }

    fn current_block(&self) -> BlockId {
        self.block
    }

    fn new_region(&mut self) -> RegionId {
        self.add_region()
    }

    fn new_block(&mut self, region: RegionId, args: &[Type]) -> BlockId {
        self.add_block(region, args)
    }

    fn open_block(&mut self, block: BlockId) {
        self.block = block;
    }

    fn close_block(&mut self, outer: BlockId) {
        self.block = outer;
    }

    fn append(&mut self, op: Op, results: &[Type]) -> Values {
        self.push(op, results).to_vec()
    }
}

/// How [`Rewrite`] reaches the mapping of a pass. [`rewriter!`](crate::rewriter) implements it.
pub trait HasMapping<'a> {
    fn mapping(&self) -> &Mapping<'a>;

    fn mapping_mut(&mut self) -> &mut Mapping<'a>;
}

/// Declares that a struct with one lifetime is a pass. It dereferences to its field `out`, a builder of the given type.
/// Its mapping is the field `mapping`, unless a second argument says where else it is.
#[macro_export]
macro_rules! rewriter {
    ($pass:ident: $builder:ty) => {
        $crate::rewriter!($pass: $builder, pass => pass.mapping);
    };
    ($pass:ident: $builder:ty, $this:ident => $mapping:expr) => {
        impl<'a> $crate::HasMapping<'a> for $pass<'a> {
            fn mapping(&self) -> &$crate::Mapping<'a> {
                let $this = self;
                &$mapping
            }

            fn mapping_mut(&mut self) -> &mut $crate::Mapping<'a> {
                let $this = self;
                &mut $mapping
            }
        }

        impl std::ops::Deref for $pass<'_> {
            type Target = $builder;

            fn deref(&self) -> &$builder {
                &self.out
            }
        }

        impl std::ops::DerefMut for $pass<'_> {
            fn deref_mut(&mut self) -> &mut $builder {
                &mut self.out
            }
        }
    };
}

/// A pass. Only [`Rewrite::rewrite`] has to be written.
pub trait Rewrite<'a>: DerefMut<Target: Build> + HasMapping<'a> + Sized {
    /// Builds what stands for `op`, and sets its results.
    fn rewrite(&mut self, op: &'a Op);

    /// The types of the parts of a value of type `ty`, where it crosses between blocks or functions.
    fn convert_type(&self, ty: Type) -> Types {
        Types::from_elem(ty, 1)
    }

    /// The values that `old` crosses as.
    fn send(&mut self, old: Value) -> Values {
        self.get_all(&[old])
    }

    /// Sets `old` from the values that it crossed as.
    fn receive(&mut self, old: Value, parts: &[Value]) {
        self.set_parts(old, parts);
    }

    fn source(&self) -> &'a Function {
        self.mapping().source
    }

    fn parts<'s>(&'s self, old: Value) -> &'s [Value]
    where
        'a: 's,
    {
        self.mapping().parts(old)
    }

    #[track_caller]
    fn get(&self, old: Value) -> Value {
        self.mapping().get(old)
    }

    fn get_all(&self, old: &[Value]) -> Values {
        self.mapping().get_all(old)
    }

    fn set(&mut self, old: Value, new: Value) {
        self.mapping_mut().set(old, new);
    }

    fn set_parts(&mut self, old: Value, parts: &[Value]) {
        self.mapping_mut().set_parts(old, parts);
    }

    /// Sets each of `old` to one value.
    fn set_each(&mut self, old: impl IntoIterator<Item = Value>, new: &[Value]) {
        self.mapping_mut().set_all(old, new.iter().copied());
    }

    fn convert_types(&self, old: impl IntoIterator<Item = Value>) -> Types {
        let mut all = Types::new();
        old.into_iter().for_each(|value| push_each(&mut all, &self.convert_type(self.source().ty(value))));
        all
    }

    fn send_all(&mut self, old: &[Value]) -> Values {
        let mut all = Values::new();
        old.iter().for_each(|&value| push_each(&mut all, &self.send(value)));
        all
    }

    fn receive_all(&mut self, old: impl IntoIterator<Item = Value>, mut new: &[Value]) {
        for value in old {
            let (parts, rest) = new.split_at(self.convert_type(self.source().ty(value)).len());
            self.receive(value, parts);
            new = rest;
        }
    }

    /// Builds the same op, and rewrites its regions.
    fn copy(&mut self, op: &'a Op) {
        Self::Target::copy(self, op);
    }

    /// Builds an op like `op`, with these operands, and with what `region` makes of each of its regions.
    fn rebuild(&mut self, op: &Op, operands: Values, mut region: impl FnMut(&mut Self, RegionId) -> RegionId) {
        let mut copy = Op { operands, ..Op::new(op.kind, &[]).with_attrs(op.attrs.clone()) };
        copy.regions = op.regions.iter().map(|&old| region(self, old)).collect();
        for Successor { block, args } in &op.successors {
            copy.successors.push(Successor { block: self.mapping().block(*block), args: self.send_all(args) });
        }
        let types = self.convert_types(op.results.iter());
        let results = self.append(copy, &types);
        self.receive_all(op.results.iter(), &results);
    }

    /// Rewrites `ops` into the current block. What is built for an op has its location.
    fn rewrite_ops(&mut self, ops: impl IntoIterator<Item = &'a Op>) {
        let outer = *self.loc_mut();
        for op in ops {
            *self.loc_mut() = op.loc;
            self.rewrite(op);
        }
        *self.loc_mut() = outer;
    }

    /// Rewrites a region of one block into the current block, but for its terminator. Returns the operands of that,
    /// which are values of the source.
    fn rewrite_inline(&mut self, region: RegionId) -> &'a [Value] {
        let source = self.source();
        let ops = source.region_ops(region);
        let count = ops.len() - 1;
        self.rewrite_ops(ops.take(count));
        source.yielded(region)
    }

    /// What `region` yields for `args`, computed in the current block.
    fn apply(&mut self, region: RegionId, args: &[Value]) -> Values {
        self.set_each(self.source().region_args(region).iter().copied(), args);
        let yielded = self.rewrite_inline(region);
        self.get_all(yielded)
    }

    /// Rewrites `old` into a new region.
    fn rewrite_region(&mut self, old: RegionId) -> RegionId {
        let source = self.source();
        let new = self.new_region();
        if let Some(&entry) = source[old].blocks.first() {
            declare_block(self, entry, new);
            in_block(self, entry, |pass| rewrite_blocks(pass, old, new));
        }
        new
    }

    /// Rewrites the body, once the arguments of the function are set.
    fn rewrite_body(&mut self) {
        rewrite_blocks(self, self.source().body, self.body);
    }

    /// Lets each argument of the source stand for that of the new function.
    fn receive_arguments(&mut self) {
        let source = self.source();
        let args = Values::from_slice(self.region_args(self.body));
        self.set_each(source.region_args(source.body).iter().copied(), &args);
    }

    /// Runs the whole pass, for one that keeps the function's arguments.
    fn rewrite_function(mut self) -> Function {
        self.receive_arguments();
        self.rewrite_body();
        let idle = Self::Target::start(self.source().header());
        std::mem::replace(&mut *self, idle).into_function()
    }
}

/// Adds to `region` the block that will stand for `old`.
fn declare_block<'a>(pass: &mut impl Rewrite<'a>, old: BlockId, region: RegionId) {
    let types = pass.convert_types(pass.source()[old].args.iter().copied());
    let new = pass.new_block(region, &types);
    pass.mapping_mut().set_block(old, new);
}

/// Runs `fill` in the block that stands for `old`, with its arguments set.
fn in_block<'a, P: Rewrite<'a>>(pass: &mut P, old: BlockId, fill: impl FnOnce(&mut P)) {
    let outer = pass.current_block();
    let new = pass.mapping().block(old);
    pass.open_block(new);
    let args = pass[new].args.clone();
    pass.receive_all(pass.source()[old].args.iter().copied(), &args);
    fill(pass);
    pass.close_block(outer);
}

/// Rewrites the entry block of `old` into the current block, and its other reachable blocks into new ones of `new`.
fn rewrite_blocks<'a>(pass: &mut impl Rewrite<'a>, old: RegionId, new: RegionId) {
    let source = pass.source();
    let order = source.block_order(old);
    // A branch may name a block that comes later.
    order[1..].iter().for_each(|&block| declare_block(pass, block, new));
    pass.rewrite_ops(source.ops(order[0]));
    for &block in &order[1..] {
        in_block(pass, block, |pass| pass.rewrite_ops(source.ops(block)));
    }
}

/// The pass that changes nothing, for copying parts of a function.
pub struct Copier<'a> {
    pub out: Builder,
    pub mapping: Mapping<'a>,
}

rewriter!(Copier: Builder);

impl<'a> Rewrite<'a> for Copier<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        self.copy(op);
    }
}
