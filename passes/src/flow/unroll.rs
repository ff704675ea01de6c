//! Keeps the tiny tensors of a serial kernel in registers, as [scalars](super::scalars).
//!
//! A stage is written out if that takes fewer ops than setting up its vectors would. Any other stays a loop. Where one of
//! those, or an index that is not constant, needs a tensor that stands as scalars, `tensor.from_elements` stores them:
//!
//! ```text
//! %p = flow.map(2) { exp(x[i]) }                       %p0 = exp(x[0]);  %p1 = exp(x[1])
//! %y = flow.map(200) { p[0] * t[i] }           =>      %y = flow.map(200) { %p0 * t[i] }
//! %z = flow.map(200, 2) { p[j] * t[i] }                %p = tensor.from_elements %p0, %p1
//!                                                      %z = flow.map(200, 2) { p[j] * t[i] }
//! ```

use rustc_hash::FxHashMap;
use weir_dialects::views::{ReadOp, ReshapeOp, UpdateOp};
use weir_dialects::{
    Attr, Function, FunctionKind, Key, Mapping, Op, OpKind, Rewrite, Type, Types, Value, Values, rewriter,
};

use super::scalars::{Scalars, scalar_count, scalar_work};
use crate::analysis::stage::{extents, is_reduction, is_stage, static_size, updated_tensors};
use crate::emit::{Control, Emit, Hoisting};

/// Loops and branches carry a tensor of up to this many elements as scalars.
const MOST_CARRIED_ELEMENTS: i64 = 8;
/// So few elements leave a vector nearly empty, whatever the work for each. A select picks among them, too.
const FEW_ELEMENTS: i64 = 4;
/// Bounds on the elements and on the work of any other stage that is written out.
const MOST_ELEMENTS: i64 = 16;
const MOST_WORK: f64 = 128.0;

struct Unroll<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    /// Inside a stage that stays a loop, the memory that it has been given for tensors which stand as scalars.
    stored: Option<FxHashMap<Value, Value>>,
}

rewriter!(Unroll: Emit);

impl<'a> Scalars<'a> for Unroll<'a> {}

/// `None` unless `kernel` is a serial Flow kernel for a CPU, with a stage that is worth writing out.
pub fn unroll_stages(kernel: &Function) -> Option<Function> {
    let is_serial = kernel.kind == FunctionKind::FlowKernel && kernel.attrs.flag(Key::Serial);
    let is_plain = !kernel.attrs.flag(Key::Vulkan) && kernel.attrs.get(Key::Shared).is_none();
    let gains = |op: &Op| is_stage(op) && is_worth_writing_out(kernel, op) || has_few_writes(kernel, op);
    (is_serial && is_plain && kernel.any_op(kernel.body, &gains))
        .then(|| Unroll { out: Emit::like(kernel), mapping: Mapping::new(kernel), stored: None }.rewrite_function())
}

fn is_worth_writing_out(kernel: &Function, stage: &Op) -> bool {
    let Some(size) = static_size(kernel, extents(stage)).filter(|&size| size > 0) else { return false };
    let has_elements = stage.results.iter().all(|result| kernel.ty(result).count() != Some(0));
    if stage.kind == OpKind::MapBlocks && size == 1 {
        return has_elements;
    }
    let is_tiny = |result| scalar_count(kernel.ty(result), MOST_ELEMENTS).is_some();
    let is_cheap = |work: f64| work <= MOST_WORK || size <= FEW_ELEMENTS && work <= FEW_ELEMENTS as f64 * MOST_WORK;
    stage.results.iter().all(is_tiny) && scalar_work(kernel, stage, true).is_some_and(is_cheap)
}

/// Whether `op` is an update that writes so few elements that each is best a plain store.
fn has_few_writes(kernel: &Function, op: &Op) -> bool {
    let mut nested = op.regions.iter().flat_map(|&region| kernel.region_ops(region));
    op.kind == OpKind::Update
        && static_size(kernel, extents(op)).is_some_and(|writes| writes <= FEW_ELEMENTS)
        && nested.all(|op| scalar_work(kernel, op, true).is_some())
}

impl<'a> Rewrite<'a> for Unroll<'a> {
    fn convert_type(&self, ty: Type) -> Types {
        match scalar_count(ty, MOST_CARRIED_ELEMENTS).filter(|_| self.stored.is_none()) {
            Some(count) => Types::from_elem(ty.element().into(), count as usize),
            None => Types::from_elem(ty, 1),
        }
    }

    fn send(&mut self, old: Value) -> Values {
        match self.convert_type(self.source().ty(old))[0] {
            Type::Tensor(..) => Values::from_elem(self.in_memory(old), 1),
            _ => self.elements(old),
        }
    }

    fn rewrite(&mut self, op: &'a Op) {
        let source = self.source();
        match op.kind {
            OpKind::TensorExtract => self.read(ReadOp::new(op)),
            _ if self.stored.is_some() => self.copy(op),
            OpKind::TensorFromElements if !op.operands.is_empty() => {
                self.set_parts(op.result(), &self.get_all(&op.operands));
            }
            OpKind::Reshape if !self.is_in_memory(ReshapeOp::new(op).tensor()) => {
                self.set_parts(op.result(), &self.get_all(&[ReshapeOp::new(op).tensor()]));
            }
            _ if is_stage(op) && is_worth_writing_out(source, op) => self.write_out(op),
            _ if has_few_writes(source, op) => self.store_each(UpdateOp::new(op)),
            _ if is_reduction(op) && scalar_work(source, op, true).is_some() => self.write_out(op),
            _ if is_stage(op) || is_reduction(op) => self.keep(op),
            OpKind::Return | OpKind::Reshape | OpKind::TensorDim => self.keep(op),
            _ => self.copy(op),
        }
    }
}

impl<'a> Unroll<'a> {
    /// The tensor that `old` is, which is stored here if it stands as scalars.
    fn in_memory(&mut self, old: Value) -> Value {
        if self.is_in_memory(old) {
            return self.get(old);
        }
        let known = self.stored.as_ref().and_then(|stored| stored.get(&old).copied());
        let elements = self.get_all(&[old]);
        let ty = self.source().ty(old);
        known.unwrap_or_else(|| self.typed(OpKind::TensorFromElements, &elements, ty))
    }

    fn read(&mut self, read: ReadOp<'a>) {
        let tensor = read.source();
        if !self.is_in_memory(tensor) {
            let position = self.position(read);
            let is_stored = self.stored.as_ref().is_some_and(|stored| stored.contains_key(&tensor));
            let is_few = self.parts(tensor).len() as i64 <= FEW_ELEMENTS;
            if self.constant_int(position).is_some() || is_few && !is_stored {
                return self.write_out(read.op());
            }
        }
        let memory = self.in_memory(tensor);
        let index = self.get_all(read.indices());
        let element = self.extract(memory, &index);
        self.set(read.result(), element);
    }

    /// Copies `op`, after storing the tensors that it needs in memory.
    fn keep(&mut self, op: &'a Op) {
        let source = self.source();
        let mut needed: Vec<_> = op.operands.iter().copied().filter(|&it| source.ty(it).is_tensor()).collect();
        source.walk_op(op, &mut |op| {
            let varies = |read: &ReadOp| read.indices().iter().any(|&index| source.constant_int(index).is_none());
            needed.extend(ReadOp::of(op).filter(varies).map(ReadOp::source));
        });
        let stored = needed.into_iter().map(|tensor| (tensor, self.in_memory(tensor))).collect();
        self.stored = Some(stored);
        self.copy(op);
        self.stored = None;
    }

    /// Builds an update of one element for each write. All are computed first, since they may read the old tensors.
    fn store_each(&mut self, update: UpdateOp<'a>) {
        let writes: Vec<_> = self.indices_of(&update).iter().map(|index| self.apply(update.writes(), index)).collect();
        let mut tensors: Values = updated_tensors(&update).iter().map(|&target| self.in_memory(target)).collect();
        let types = self.types(tensors.iter().copied());
        let scalars: Types = types.iter().map(|ty| ty.element().into()).collect();
        for write in writes {
            let place = self.over(&[], Hoisting::Constants, |_, _| write).0;
            let combiner =
                self.pairwise(&scalars, |this, old, new| this.apply(update.combiner(), &[old, new].concat()));
            let single = Op::new(OpKind::Update, &tensors).with_regions(&[place, combiner]);
            tensors = self.push(single.with(Key::Serial, Attr::Int(0)), &types);
        }
        self.set_each(update.results.iter(), &tensors);
    }
}
