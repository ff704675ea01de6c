//! States a Flow kernel as nests of scalar loads and stores at flat positions.
//!
//! ```text
//! flow.kernel(%x: tensor<8x100xf32>) -> tensor<100x8xf32>    { flow.map(100, 8) { x[j, i] } }
//!
//! hal.kernel(%part, %parts, %x: memref<?xf32>, %y: memref<?xf32>) {
//!   hal.parallel(100, 8) { store(load(x, 100 * j + i), y, 8 * i + j) }
//! }
//! ```
//!
//! The kernel takes its part, its scalars, the memory of its tensors, and then memory for each result that is not made in
//! place. [`Storage`] says which tensors share memory, and where one is copied. A tensor that only the kernel reads gets
//! scratch memory, for one row if the stages share outer loops. Loops and branches stay, and carry only their scalars.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use weir_dialects::views::{BinaryOp, DimOp, LoopOp, ReadOp, ReduceOp, ReshapeOp};
use weir_dialects::{
    DYNAMIC, Function, FunctionKind, Key, Mapping, Op, OpKind, RegionId, Rewrite, Signature, Type, Types, Value,
    Values, rewriter,
};

use crate::analysis::flows::is_control;
use crate::analysis::range::Range;
use crate::analysis::stage::{block_dims, extents, is_stage};
use crate::analysis::storage::{Delivery, Move, Storage};
use crate::emit::{Control, Emit, Hoisting};

/// A tensor's parts are its memory and the dimensions that the memory holds: for a tensor that the kernel keeps to
/// itself, only those inside the shared loops.
pub(super) struct Bufferize<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    /// The bindings of each result of the kernel.
    pub outputs: FxHashMap<Value, Values>,
    storage: &'a Storage,
    /// For each slot, its memory, and the dimensions of the latest tensor in it.
    slots: Vec<Values>,
    /// How many leading axes are one loop around all stages.
    shared_axes: usize,
    /// Whether the op at hand is in a stage, during which the memory that it reads does not change.
    is_in_stage: bool,
}

rewriter!(Bufferize: Emit);

/// The most parts that a dispatch is divided into.
const MOST_PARTS: i64 = 1 << 16;

/// The kernel, and the range of each of its values.
pub(super) fn bufferize(kernel: &Function) -> (Function, Vec<Range>) {
    let entry = kernel.entry(kernel.body);
    let (tensors, scalars): (Values, Values) = entry.args.iter().copied().partition(|&arg| kernel.ty(arg).is_tensor());
    let ops: Vec<_> = kernel.region_ops(kernel.body).filter(|op| !op.kind.is_terminator()).collect();
    let deliveries = deliveries(kernel);
    let writable: Values = deliveries.iter().filter_map(|delivery| delivery.tied_to).collect();
    let fresh: Values = deliveries.iter().filter(|it| it.tied_to.is_none()).map(|it| it.tensor).collect();
    // The second half of the results of a sort is only room for it to work in.
    let is_sort = ops.iter().any(|op| op.kind == OpKind::Sort);
    let deliveries = &deliveries[..deliveries.len() >> u32::from(is_sort)];
    let storage = Storage::new(kernel, &ops, &writable, deliveries);

    let bindings = tensors.iter().chain(&fresh).map(|&tensor| Type::memref(kernel.ty(tensor).element(), &[DYNAMIC]));
    let inputs = [Type::INDEX; 2].into_iter().chain(kernel.types(scalars.iter().copied())).chain(bindings).collect();
    let header = Function::new(kernel.name.clone(), FunctionKind::HalKernel, Signature { inputs, outputs: Vec::new() });
    let shared_axes = kernel.attrs.int_or(Key::Shared, 0) as usize;
    let mut pass = Bufferize {
        out: Emit::new(header),
        mapping: Mapping::new(kernel),
        outputs: FxHashMap::default(),
        storage: &storage,
        slots: vec![Values::new(); storage.slots.len()],
        shared_axes,
        is_in_stage: false,
    };

    let args = pass.args();
    pass.assume(args[0], Range { low: 0, high: MOST_PARTS - 1 });
    pass.assume(args[1], Range { low: 1, high: MOST_PARTS });
    pass.set_each(scalars.iter().copied(), &args[2..]);
    let (memories, outputs) = args[2 + scalars.len()..].split_at(tensors.len());
    for (&tensor, &memory) in tensors.iter().zip(memories) {
        if let Some(slot) = storage.slot_of(tensor) {
            pass.slots[slot].push(memory);
            let dims = pass.indices(&kernel.ty(tensor).dims());
            pass.place(tensor, &dims);
        }
    }
    let untied = storage.delivered.iter().zip(deliveries).filter(|(_, delivery)| delivery.tied_to.is_none());
    untied.zip(outputs).for_each(|((&slot, _), &memory)| pass.slots[slot].push(memory));
    pass.allocate_scratch();
    fresh.iter().zip(outputs).for_each(|(&result, &memory)| pass.outputs.entry(result).or_default().push(memory));
    kernel.walk(kernel.body, &mut |op| {
        let sizes = match op.kind {
            OpKind::Reshape => ReshapeOp::new(op).extents(),
            _ => extents(op),
        };
        sizes
            .iter()
            .filter(|size| scalars.contains(size))
            .for_each(|&size| pass.out.assume(pass.get(size), Range::DIMENSION));
    });

    if shared_axes == 0 {
        pass.rewrite_ops(ops);
    } else {
        let (stages, others): (Vec<_>, Vec<_>) = ops.into_iter().partition(|op| is_stage(op));
        pass.rewrite_ops(others);
        pass.is_in_stage = true;
        let outer = pass.get_all(&extents(stages[0])[..shared_axes]);
        stages.iter().for_each(|stage| pass.place_results(stage));
        pass.parallel(&outer, |pass, row| stages.iter().for_each(|stage| pass.map(stage, row)));
    }
    pass.run_moves(&storage.final_moves);
    pass.effect(OpKind::Return, &[]);
    pass.out.finish_with_ranges()
}

/// The results of `kernel`, each with the argument that it is tied to.
fn deliveries(kernel: &Function) -> Vec<Delivery> {
    let tied = kernel.attrs.ints(Key::Tied);
    let tied_to = |position: usize| kernel.region_args(kernel.body).get(usize::try_from(*tied.get(position)?).ok()?);
    let results = kernel.yielded(kernel.body).iter().enumerate();
    results.map(|(position, &tensor)| Delivery { tensor, tied_to: tied_to(position).copied() }).collect()
}

/// `(x, c)` if `op` is `x / c` or `x % c`. For `(x / a) % b`, which cuts `x` at `a * b` too, that is `c`.
fn division_by_constant(function: &Function, op: &Op) -> Option<(Value, i64)> {
    let division = matches!(op.kind, OpKind::DivUI | OpKind::RemUI).then(|| BinaryOp::new(op))?;
    let divisor = function.constant_int(division.rhs())?;
    match function.defined_by(division.lhs(), OpKind::DivUI).map(BinaryOp::new) {
        Some(inner) => Some((inner.lhs(), divisor.saturating_mul(function.constant_int(inner.rhs())?))),
        None => Some((division.lhs(), divisor)),
    }
}

impl<'a> Rewrite<'a> for Bufferize<'a> {
    fn convert_type(&self, ty: Type) -> Types {
        if ty.is_tensor() { Types::new() } else { smallvec![ty] }
    }

    fn send(&mut self, old: Value) -> Values {
        if self.source().ty(old).is_tensor() { Values::new() } else { self.parts(old).into() }
    }

    fn receive(&mut self, old: Value, parts: &[Value]) {
        let ty = self.source().ty(old);
        match self.storage.slot_of(old) {
            None => self.set_parts(old, parts),
            // A tensor of a dynamic shape is never copied, so its slot knows that shape.
            Some(slot) if ty.count().is_none() => self.set_parts(old, &self.slots[slot].clone()),
            Some(_) => {
                let dims = self.indices(&ty.dims());
                self.place(old, &dims);
            }
        }
    }

    fn rewrite(&mut self, op: &'a Op) {
        if !self.is_in_stage {
            self.run_moves(self.storage.moves_before(op));
        }
        match op.kind {
            OpKind::Reshape => self.place(op.result(), &self.get_all(ReshapeOp::new(op).extents())),
            OpKind::TensorDim => {
                let axis = self.source().constant_int(DimOp::new(op).axis()).expect("a constant axis");
                self.set(op.result(), self.parts(DimOp::new(op).source())[1 + axis as usize]);
            }
            OpKind::TensorExtract => {
                let read = ReadOp::new(op);
                let address = self.address(read.source(), &self.get_all(read.indices()));
                let ty = self.source().ty(op.result());
                let element =
                    if self.is_in_stage { self.typed(OpKind::Load, &address, ty) } else { self.load_now(address) };
                self.set(op.result(), element);
            }
            OpKind::TensorFromElements => {
                self.receive(op.result(), &[]);
                for (position, &element) in (0..).zip(&op.operands) {
                    let address = [self.get(op.result()), self.index(position)];
                    self.store(self.get(element), address);
                }
            }
            // Nothing after this pass reassociates.
            OpKind::Barrier => self.set_each(op.results.iter(), &self.get_all(&op.operands)),
            OpKind::Reduce | OpKind::Contract => self.reduction(op),
            _ if is_stage(op) => self.stage(op),
            // Copies may have to run before a terminator, so no region is spliced here.
            kind if is_control(kind) && !self.is_in_stage => {
                let operands = self.send_all(&op.operands);
                self.rebuild(op, operands, |this, region| this.rewrite_region(region));
            }
            _ => self.copy(op),
        }
    }
}

impl<'a> Bufferize<'a> {
    fn allocate_scratch(&mut self) {
        let storage = self.storage;
        for (id, owner) in storage.shared_memory().into_iter().enumerate().filter(|&(id, _)| storage.is_scratch(id)) {
            let ty = storage.slots[id].ty;
            let row = Type::tensor(ty.element(), &ty.dims()[self.shared_axes..]);
            let ty = Type::memref(ty.element(), &[row.count().expect("a kernel keeps only static tensors to itself")]);
            let memory =
                if owner == id { self.push(Op::new(OpKind::Alloca, &[]), &[ty])[0] } else { self.slots[owner][0] };
            self.slots[id].push(memory);
        }
    }

    /// Sets the parts of `tensor`, which has these dimensions.
    fn place(&mut self, tensor: Value, dims: &[Value]) {
        let slot = self.storage.slot_of(tensor).expect("a tensor of the kernel");
        let held = if self.storage.is_scratch(slot) { &dims[self.shared_axes..] } else { dims };
        self.slots[slot].truncate(1);
        self.slots[slot].extend_from_slice(held);
        self.mapping.set_parts(tensor, &self.slots[slot]);
    }

    fn place_results(&mut self, stage: &Op) {
        for (position, result) in stage.results.iter().enumerate() {
            let dims: Values = match stage.kind {
                OpKind::Update | OpKind::Sort => self.parts(stage.operands[position])[1..].into(),
                _ => {
                    let block = block_dims(self.source(), stage, result);
                    self.indices(&block).into_iter().chain(self.get_all(extents(stage))).collect()
                }
            };
            self.place(result, &dims);
        }
    }

    fn run_moves(&mut self, moves: &[Move]) {
        for &Move { from, to } in moves {
            let count = self.storage.slots[from].ty.count().expect("a kernel copies only static tensors");
            let count = self.index(count);
            self.parallel(&[count], |this, index| {
                let element = this.load_now([this.slots[from][0], index[0]]);
                this.store(element, [this.slots[to][0], index[0]]);
            });
        }
    }

    fn stage(&mut self, op: &'a Op) {
        self.place_results(op);
        self.is_in_stage = true;
        match op.kind {
            OpKind::Update => self.update(op),
            OpKind::Scan => self.scan(op),
            OpKind::Sort if self.source().attrs.flag(Key::Vulkan) => self.sort_in_rounds(op),
            OpKind::Sort => self.sort(op),
            _ => self.map(op, &[]),
        }
        self.is_in_stage = false;
    }

    /// The memory of `tensor`, and the position in it of the element at `index`.
    pub(super) fn address(&mut self, tensor: Value, index: &[Value]) -> [Value; 2] {
        let parts = Values::from(self.parts(tensor));
        [parts[0], self.flatten(&index[index.len() + 1 - parts.len()..], &parts[1..])]
    }

    /// A load of memory that the nest also writes.
    pub(super) fn load_now(&mut self, address: [Value; 2]) -> Value {
        let ty = self.ty(address[0]).element().into();
        self.push(Op::new(OpKind::Load, &address), &[ty])[0]
    }

    pub(super) fn store(&mut self, value: Value, [memory, position]: [Value; 2]) {
        self.effect(OpKind::Store, &[value, memory, position]);
    }

    /// Stores what `op` yields at `index`: an element of each result, or a block of each.
    pub(super) fn store_results(&mut self, op: &Op, index: &[Value], values: &[Value]) {
        let mut values = values.iter();
        for result in op.results.iter() {
            let dims = self.source().ty(result).dims();
            for (in_block, &value) in self.every_index(&dims[..dims.len() - index.len()]).iter().zip(&mut values) {
                let address = self.address(result, &[in_block, index].concat());
                self.store(value, address);
            }
        }
    }

    pub(super) fn parallel(&mut self, extents: &[Value], body: impl FnOnce(&mut Self, &[Value])) {
        if extents.iter().all(|&extent| self.constant_int(extent) != Some(0)) {
            let (region, _) = self.over(extents, Hoisting::Pure, |this, index| {
                body(this, index);
                Values::new()
            });
            self.push(Op::new(OpKind::Parallel, extents).with_regions(&[region]), &[]);
        }
    }

    /// For each counter of `region` from `first` on, its extent as factors. Where the body divides a counter by a
    /// constant, as after a reshape, it becomes two counters, and its indices are linear again.
    fn factors(&mut self, region: RegionId, first: usize, extents: &[Value]) -> Vec<Values> {
        let source = self.source();
        let mut divisors = vec![Vec::new(); extents.len()];
        source.walk(region, &mut |op| {
            if let Some((dividend, divisor)) = division_by_constant(source, op)
                && let Some(axis) = source.region_args(region)[first..].iter().position(|&counter| counter == dividend)
            {
                divisors[axis].push(divisor);
            }
        });
        let split = |(&extent, mut divisors): (&Value, Vec<i64>)| {
            let Some(mut rest) = self.constant_int(extent) else { return smallvec![extent] };
            divisors.sort_unstable_by(|a, b| b.cmp(a));
            let mut factors = Values::new();
            for divisor in divisors {
                if 1 < divisor && divisor < rest && rest % divisor == 0 {
                    factors.push(self.index(rest / divisor));
                    rest = divisor;
                }
            }
            factors.push(self.index(rest));
            factors
        };
        extents.iter().zip(divisors).map(split).collect()
    }

    /// The counters that `factors` divided, from their pieces.
    fn rejoin(&mut self, factors: &[Values], mut pieces: &[Value]) -> Values {
        let join = |extents: &Values| {
            let own = pieces.split_off(..extents.len()).expect("a piece for each factor");
            self.flatten(own, extents)
        };
        factors.iter().map(join).collect()
    }

    fn map(&mut self, op: &'a Op, row: &[Value]) {
        self.loc = op.loc;
        let factors = self.factors(LoopOp::new(op).body(), row.len(), &self.get_all(&op.operands[row.len()..]));
        self.parallel(&factors.concat(), |this, pieces| {
            let index = [row, &this.rejoin(&factors, pieces)].concat();
            let values = this.apply(LoopOp::new(op).body(), &index);
            this.store_results(op, &index, &values);
        });
    }

    fn reduction(&mut self, op: &'a Op) {
        let extents = self.get_all(extents(op));
        let factors = self.factors(LoopOp::new(op).body(), 0, &extents);
        let initial = self.get_all(ReduceOp::of(op).map_or(&[], ReduceOp::initial));
        let mut copy = Op::new(op.kind, &[factors.concat(), initial.to_vec()].concat()).with_attrs(op.attrs.clone());
        let (terms, types) = self.over(&factors.concat(), Hoisting::Pure, |this, pieces| {
            let index = this.rejoin(&factors, pieces);
            this.apply(LoopOp::new(op).body(), &index)
        });
        copy.regions.push(terms);
        if let Some(&combiner) = op.regions.get(1) {
            copy.regions.push(self.pairwise(&types, |this, a, b| this.apply(combiner, &[a, b].concat())));
        }
        let results = self.push(copy, &types[..op.results.len()]);
        self.set_each(op.results.iter(), &results);
    }
}
