//! The builder of the tensor passes. It shares equal expressions, puts each in the outermost scope that has its
//! operands, and keeps index arithmetic in a normal form. Fusion and scheduling are then plain substitution.

mod control;
mod copy;
mod index;
mod range;
mod simplify;

use std::hash::BuildHasher;
use std::ops::Deref;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use weir_dialects::{
    Attr, BlockId, Builder, Effect, Element, FloatPredicate, Function, IntPredicate, Key, Loc, Op, OpKind, RegionId,
    Type, Value, ValueRange, Values,
};

use crate::analysis::range::Range;
use crate::analysis::reduction::identity;
use crate::dead_code::without_dead_code;
pub(crate) use control::{BoxBody, Control};
use index::Linear;

/// What may move out of a scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hoisting {
    /// Reads, and pure ops: for a loop that is known to run.
    Reads,
    /// Pure ops only: for a branch, or a loop that may not run.
    Pure,
    /// Constants only.
    Constants,
}

/// A tensor of some other function, and a number that tells apart the times that its op is translated.
type Instance = (Value, u32);

/// An element of such a tensor.
type Place = (Instance, Values);

/// Names a scope, even after its end.
#[derive(Clone, Copy)]
pub(crate) struct ScopeId {
    depth: usize,
    number: usize,
}

struct Scope {
    /// How many scopes were entered before it.
    number: usize,
    block: BlockId,
    /// The outermost scopes that a pure op and a read may move to from here.
    pure_floor: usize,
    read_floor: usize,
    /// What to forget at its end: the values in `known`, with their hashes, and the places in `elements`.
    expressions: Vec<(u64, Value)>,
    places: Vec<Place>,
}

#[derive(Clone)]
struct Facts {
    /// The depth of the scope that defines the value.
    level: u32,
    range: Range,
    /// For an index that is a sum of other values, the position of that sum in [`Emit::sums`].
    sum: Option<u32>,
}

pub(crate) struct Emit {
    function: Function,
    /// The location that new ops get.
    pub loc: Loc,
    /// Whether the basic ops on float constants are computed now. That is right if no type is demoted later, and the
    /// function has the usual controls for floats.
    pub evaluates_floats: bool,
    scopes: Vec<Scope>,
    /// The results of the pure ops in the open scopes, each with the hash of its op.
    known: HashTable<(u64, Value)>,
    elements: FxHashMap<Place, Value>,
    /// A quicker way to the part of `known` that is asked for most. Constants never leave it.
    constants: FxHashMap<(Type, u64), Value>,
    facts: Vec<Facts>,
    sums: Vec<Linear>,
    entered_scopes: usize,
}

impl Deref for Emit {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl Emit {
    pub fn new(header: Function) -> Emit {
        let Builder { function, block, loc } = Builder::new(header);
        let outermost =
            Scope { number: 0, block, pure_floor: 0, read_floor: 0, expressions: Vec::new(), places: Vec::new() };
        let mut emit = Emit {
            function,
            loc,
            evaluates_floats: false,
            scopes: vec![outermost],
            known: HashTable::with_capacity(48),
            elements: FxHashMap::default(),
            constants: FxHashMap::default(),
            facts: Vec::new(),
            sums: Vec::new(),
            entered_scopes: 1,
        };
        emit.note_new_values(0);
        emit
    }

    /// Starts a function with the header of `source`, and room for a body a little larger than its own.
    pub fn like(source: &Function) -> Emit {
        Emit::new(source.header().with_room(source.op_count() * 9 / 8))
    }

    pub fn finish(self) -> Function {
        without_dead_code(self.function)
    }

    /// The function, and the range of each of its values.
    pub fn finish_with_ranges(self) -> (Function, Vec<Range>) {
        (without_dead_code(self.function), self.facts.into_iter().map(|facts| facts.range).collect())
    }

    fn note_new_values(&mut self, level: usize) {
        for value in (self.facts.len()..self.function.value_count()).map(Value::from_index) {
            self.facts.push(Facts { level: level as u32, range: Range::of_type(self.function.ty(value)), sum: None });
        }
    }

    fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    pub fn is_outermost(&self) -> bool {
        self.depth() == 0
    }

    pub fn scope(&self) -> ScopeId {
        ScopeId { depth: self.depth(), number: self.scopes[self.depth()].number }
    }

    /// Whether all that was built in `scope` has run before what is built now.
    pub fn is_open(&self, scope: ScopeId) -> bool {
        self.scopes.get(scope.depth).is_some_and(|open| open.number == scope.number)
    }

    /// The arguments of the current block.
    pub fn args(&self) -> Values {
        self.function[self.scopes[self.depth()].block].args.clone()
    }

    pub fn add_block(&mut self, region: RegionId, args: &[Type]) -> BlockId {
        let block = self.function.add_block(region, args);
        self.note_new_values(self.depth() + 1);
        block
    }

    pub fn enter_block(&mut self, block: BlockId, hoisting: Hoisting) {
        let (outer, depth) = (&self.scopes[self.depth()], self.scopes.len());
        let pure_floor = if hoisting == Hoisting::Constants { depth } else { outer.pure_floor };
        let read_floor = if hoisting == Hoisting::Reads { outer.read_floor } else { depth };
        let number = self.entered_scopes;
        self.entered_scopes += 1;
        self.scopes.push(Scope { number, block, pure_floor, read_floor, expressions: Vec::new(), places: Vec::new() });
    }

    /// Starts a scope in the current block. Reads in it are not shared with those before or after.
    pub fn enter_fence(&mut self) {
        self.enter_block(self.scopes[self.depth()].block, Hoisting::Pure);
    }

    /// Starts a scope in the current block, which only constants move out of.
    pub fn enter_closure(&mut self) {
        self.enter_block(self.scopes[self.depth()].block, Hoisting::Constants);
    }

    pub fn leave_block(&mut self) {
        let Scope { expressions, places, .. } = self.scopes.pop().expect("an open scope");
        for entry in expressions {
            _ = self.known.find_entry(entry.0, |&other| other == entry).map(|found| found.remove());
        }
        places.iter().for_each(|place| _ = self.elements.remove(place));
    }

    /// Starts a region of one block, and returns it with its arguments.
    pub fn enter(&mut self, args: &[Type], hoisting: Hoisting) -> (RegionId, Values) {
        let region = self.function.add_region();
        let block = self.add_block(region, args);
        self.enter_block(block, hoisting);
        (region, self.args())
    }

    pub fn leave(&mut self, terminator: OpKind, values: &[Value]) {
        self.effect(terminator, values);
        self.leave_block();
    }

    fn push_at(&mut self, level: usize, op: Op, results: &[Type]) -> ValueRange {
        let block = self.scopes[level].block;
        let is_closed = self.function.ops(block).next_back().is_some_and(|last| last.kind.is_terminator());
        let results = self.function.add_op(block, Op { loc: self.loc, ..op }, results);
        if is_closed {
            let ops = &mut self.function[block].ops;
            let last = ops.len() - 1;
            ops.swap(last - 1, last);
        }
        self.note_new_values(level);
        results
    }

    /// Appends `op` here, as it is.
    pub fn push(&mut self, op: Op, results: &[Type]) -> Values {
        self.push_at(self.depth(), op, results).to_vec()
    }

    pub fn effect(&mut self, kind: OpKind, operands: &[Value]) {
        self.push_at(self.depth(), Op::new(kind, operands), &[]);
    }

    /// An op without regions whose one result depends only on its operands, which for a read includes that the
    /// memory does not change within the nearest fence or guard.
    pub fn pure(&mut self, op: Op, ty: Type) -> Value {
        self.simplify(&op, ty).unwrap_or_else(|| self.shared(op, ty))
    }

    fn level(&self, value: Value) -> usize {
        (self.facts[value.index()].level as usize).min(self.depth())
    }

    fn shared(&mut self, op: Op, ty: Type) -> Value {
        let hash = FxBuildHasher.hash_one((op.kind, &op.operands[..], &op.attrs, ty));
        let is_same = |other: &Op| other.kind == op.kind && other.operands == op.operands && other.attrs == op.attrs;
        let computes_it = |&(other, value): &(u64, Value)| {
            other == hash && self.ty(value) == ty && self.producer(value).is_some_and(is_same)
        };
        if let Some(&(_, value)) = self.known.find(hash, computes_it) {
            return value;
        }
        let scope = &self.scopes[self.depth()];
        let divides_safely =
            op.kind.is_elementwise() && op.operands.last().is_some_and(|&divisor| self.range(divisor).low > 0);
        let floor = match op.kind {
            OpKind::Constant | OpKind::HalConstant | OpKind::TensorDim => 0,
            kind if kind.effect() == Effect::Pure || divides_safely => scope.pure_floor,
            _ => scope.read_floor,
        };
        let level = op.operands.iter().map(|&operand| self.level(operand)).fold(floor, usize::max);
        let range = self.range_of(&op, ty);
        let value = self.push_at(level, op, &[ty]).get(0);
        self.facts[value.index()].range = range;
        self.scopes[level].expressions.push((hash, value));
        self.known.insert_unique(hash, (hash, value), |entry| entry.0);
        value
    }

    /// What [`Emit::remember`] was told is the element at `index` of `tensor`.
    pub fn recall(&self, tensor: Instance, index: &[Value]) -> Option<Value> {
        self.elements.get(&(tensor, index.into())).copied()
    }

    pub fn remember(&mut self, tensor: Instance, index: &[Value], element: Value) {
        let level = index.iter().map(|&value| self.level(value)).fold(self.level(element), usize::max);
        self.scopes[level].places.push((tensor, index.into()));
        self.elements.insert((tensor, index.into()), element);
    }

    pub fn typed(&mut self, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.pure(Op::new(kind, operands), ty)
    }

    /// A pure op whose result has the type of its last operand.
    pub fn op(&mut self, kind: OpKind, operands: &[Value]) -> Value {
        self.typed(kind, operands, self.ty(operands[operands.len() - 1]))
    }

    /// An integer op whose second operand is a constant.
    pub fn with_constant(&mut self, kind: OpKind, value: Value, constant: i64) -> Value {
        let constant = self.int_like(value, constant);
        self.op(kind, &[value, constant])
    }

    /// A cast to other elements; none if it has them.
    pub fn cast(&mut self, kind: OpKind, value: Value, to: Element) -> Value {
        let ty = self.ty(value);
        if ty.element() == to { value } else { self.typed(kind, &[value], ty.with_element(to)) }
    }

    /// Widens or narrows an integer, `index` included.
    pub fn resize(&mut self, value: Value, to: Element, signed: bool) -> Value {
        let from = self.ty(value).element();
        let kind = match (from == Element::Index || to == Element::Index, signed) {
            (true, true) => OpKind::IndexCast,
            (true, false) => OpKind::IndexCastUI,
            _ if to.bits() < from.bits() => OpKind::TruncI,
            (_, true) => OpKind::ExtSI,
            (_, false) => OpKind::ExtUI,
        };
        self.cast(kind, value, to)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if let Some(&known) = self.constants.get(&(ty, bits)) {
            return known;
        }
        let value = self.shared(Op::constant(ty, bits), ty);
        self.constants.insert((ty, bits), value);
        value
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(ty, value as u64)
    }

    /// An integer of the type of `like`.
    pub fn int_like(&mut self, like: Value, value: i64) -> Value {
        self.int(self.ty(like), value)
    }

    pub fn float_like(&mut self, like: Value, value: f64) -> Value {
        self.float(self.ty(like), value)
    }

    pub fn index(&mut self, value: i64) -> Value {
        self.int(Type::INDEX, value)
    }

    pub fn indices(&mut self, values: &[i64]) -> Values {
        values.iter().map(|&value| self.index(value)).collect()
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, ty.element().float_format().expect("a float type").encode(value))
    }

    pub fn cmpi(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        let op = Op::new(OpKind::CmpI, &[lhs, rhs]).with(Key::Predicate, predicate.into());
        self.pure(op, self.ty(lhs).with_element(Element::I1))
    }

    pub fn cmpf(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value {
        let op = Op::new(OpKind::CmpF, &[lhs, rhs]).with(Key::Predicate, predicate.into());
        self.pure(op, self.ty(lhs).with_element(Element::I1))
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(OpKind::Select, &[condition, if_true, if_false])
    }

    /// One step of a contraction.
    pub fn multiply_add(&mut self, a: Value, b: Value, sum: Value) -> Value {
        if self.ty(sum).element().is_float() {
            return self.op(OpKind::Fma, &[a, b, sum]);
        }
        let product = self.op(OpKind::MulI, &[a, b]);
        self.op(OpKind::AddI, &[sum, product])
    }

    /// The identity of each of `kinds`, in the type beside it.
    pub fn identities_of(&mut self, kinds: &[OpKind], types: &[Type]) -> Values {
        kinds.iter().zip(types).map(|(&kind, &ty)| self.constant(ty, identity(kind, ty.element()))).collect()
    }

    /// Combines each of `a` with its partner in `b`, by the op beside them.
    pub fn combine_each(&mut self, kinds: &[OpKind], a: &[Value], b: &[Value]) -> Values {
        kinds.iter().enumerate().map(|(at, &kind)| self.op(kind, &[a[at], b[at]])).collect()
    }

    /// The one of `scalars` at `position`.
    pub fn choose(&mut self, scalars: &[Value], position: Value) -> Value {
        if let Some(&known) = self.constant_int(position).and_then(|position| scalars.get(position as usize)) {
            return known;
        }
        (1..).zip(&scalars[1..]).fold(scalars[0], |chosen, (at, &scalar)| {
            let at = self.index(at);
            let is_here = self.cmpi(IntPredicate::Eq, position, at);
            self.select(is_here, scalar, chosen)
        })
    }

    pub fn all(&mut self, conditions: &[Value]) -> Value {
        let truth = self.int(Type::I1, 1);
        conditions.iter().fold(truth, |all, &condition| self.op(OpKind::AndI, &[all, condition]))
    }

    pub fn not(&mut self, value: Value) -> Value {
        let ones = self.int(self.ty(value), -1);
        self.op(OpKind::XOrI, &[value, ones])
    }

    /// Stops the run with `message` unless `condition` holds.
    pub fn assert(&mut self, condition: Value, message: &str) {
        if self.constant_bits(condition) != Some(1) {
            self.push(Op::new(OpKind::Assert, &[condition]).with(Key::Message, Attr::Text(message.into())), &[]);
        }
    }

    /// The size of each dimension of a tensor.
    pub fn dims(&mut self, tensor: Value) -> Values {
        let axes = 0..self.ty(tensor).rank() as i64;
        let dim = |axis| {
            let size = self.ty(tensor).dim(axis as usize);
            if size != weir_dialects::DYNAMIC {
                return self.index(size);
            }
            let axis = self.index(axis);
            self.op(OpKind::TensorDim, &[tensor, axis])
        };
        axes.map(dim).collect()
    }

    /// The type of a tensor with these extents, static where they are constants.
    pub fn tensor_type(&self, element: Element, extents: &[Value]) -> Type {
        let dim = |&extent: &Value| self.constant_int(extent).filter(|&dim| dim >= 0).unwrap_or(weir_dialects::DYNAMIC);
        Type::tensor(element, &extents.iter().map(dim).collect::<smallvec::SmallVec<[i64; 8]>>())
    }

    /// The element of `tensor` at an index that is in bounds.
    pub fn extract(&mut self, tensor: Value, index: &[Value]) -> Value {
        let mut op = Op::new(OpKind::TensorExtract, &[tensor]);
        op.operands.extend_from_slice(index);
        self.pure(op, self.ty(tensor).element().into())
    }
}
