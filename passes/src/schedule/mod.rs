//! Turns a Flow kernel into loops over vectors and memory, in two steps.
//!
//! [`bufferize`] states each stage as a *nest*: a `hal.parallel` over a box, whose body loads and stores scalars at flat
//! positions. [`Schedule`] then chooses an order for each nest from the [strides] of those positions, and evaluates its
//! body a vector at a time:
//!
//! ```text
//! flow.map(64, 100) { x[i, j] + 1 }
//! hal.parallel(64, 100) { store(load(x, 100 * i + j) + 1, y, 100 * i + j) }
//! for p in this thread's share of 0..6400, by 64:  vector.store(vector.load(x, p) + 1, y, p)
//! ```
//!
//! A nest gets the first schedule that suits it: a [product], a [transpose], a list of [records], or else the general
//! one in [`nest`].

mod blocks;
mod bufferize;
mod gpu;
mod lanes;
mod nest;
mod pieces;
mod product;
mod radix;
mod records;
mod recurrence;
mod reduce;
mod scan;
mod sharing;
mod sort;
mod strides;
mod transpose;
mod update;

use weir_dialects::views::WriteOp;
use weir_dialects::{
    Element, Function, FunctionKind, Key, Mapping, Op, OpKind, RegionId, Rewrite, Type, Value, rewriter,
};

use crate::analysis::range::Range;
use crate::emit::Emit;
pub use blocks::block_sums;
use lanes::Lanes;
pub use recurrence::carry_stores;

/// A scheduled kernel has about this many ops for each of its nests', up to so many of those.
const GROWTH: usize = 16;
const MOST_GROWING_OPS: usize = 64;

/// What the schedules need to know of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Processor {
    pub vector_bytes: u32,
    pub vector_registers: u32,
    /// Whether it runs machine code, for which prefetches pay and floats multiply faster than integers.
    pub is_native: bool,
    pub cache_line_bytes: u32,
    /// Of the second-level cache of one core.
    pub l2_bytes: u32,
}

/// One of the parts that a dispatch is divided into. A kernel gets it as its first two arguments.
#[derive(Clone, Copy)]
struct Part {
    index: Value,
    count: Value,
}

/// Where the epilogue of a product finds the sums for its current lanes.
#[derive(Clone, Copy)]
struct Sums {
    /// The value of the source that they stand for.
    result: Value,
    memory: Value,
    position: Value,
}

struct Schedule<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    /// Of the values of the source.
    ranges: Vec<Range>,
    processor: Processor,
    /// `None` in a serial kernel, and inside a nest that has divided the work already.
    part: Option<Part>,
    lanes: Lanes,
    /// The memory that the nest at hand writes, or between nests the whole kernel. Any other stays as it is meanwhile.
    written: Vec<Value>,
    /// Set while an epilogue is built.
    sums: Option<Sums>,
    /// Whether a load only asks for its element to be brought into the cache.
    is_prefetching: bool,
}

rewriter!(Schedule: Emit);

/// A Flow kernel as the nests that [`schedule`] starts from.
pub fn nests(kernel: &Function) -> Function {
    bufferize::bufferize(kernel).0
}

/// `None` if `kernel` is no Flow kernel.
pub fn schedule(kernel: &Function, processor: Processor) -> Option<Function> {
    if kernel.kind != FunctionKind::FlowKernel {
        return None;
    } else if kernel.attrs.flag(Key::Vulkan) {
        return Some(gpu::schedule_on_grid(kernel));
    }
    let (nests, ranges) = bufferize::bufferize(kernel);
    let mut header = nests.header().with_room(GROWTH * nests.op_count().min(MOST_GROWING_OPS));
    header.attrs = Default::default();
    let mut out = Emit::new(header);
    let args = out.args();
    for (old, &new) in nests.region_args(nests.body).iter().zip(&args) {
        out.assume(new, ranges[old.index()]);
    }
    let schedule = Schedule {
        out,
        mapping: Mapping::new(&nests),
        ranges,
        processor,
        part: (!kernel.attrs.flag(Key::Serial)).then_some(Part { index: args[0], count: args[1] }),
        lanes: Lanes::ONE,
        written: written_memory(&nests, nests.body),
        sums: None,
        is_prefetching: false,
    };
    Some(schedule.rewrite_function())
}

/// The memory that `region` stores into.
fn written_memory(function: &Function, region: RegionId) -> Vec<Value> {
    let mut written = Vec::new();
    function.walk(region, &mut |op| written.extend((op.kind == OpKind::Store).then(|| WriteOp::new(op).target())));
    written.sort_unstable();
    written.dedup();
    written
}

impl<'a> Rewrite<'a> for Schedule<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        match op.kind {
            OpKind::Parallel => self.nest(op),
            OpKind::Reduce | OpKind::Contract => self.reduction(op),
            OpKind::Load => self.load(op),
            OpKind::Store => self.store(op),
            OpKind::If => self.conditional(op),
            OpKind::For if let Some(step) = strides::constant_step(self.source(), op) => self.counted_loop(op, step),
            _ if op.operands.iter().all(|&operand| self.is_uniform(operand)) => self.copy(op),
            _ => self.lanewise(op),
        }
    }
}

impl Schedule<'_> {
    /// Memory for `count` elements, which each thread has to itself.
    fn scratch(&mut self, element: Element, count: i64) -> Value {
        self.push(Op::new(OpKind::Alloca, &[]), &[Type::memref(element, &[count])])[0]
    }

    /// A load from memory that the kernel writes, which is never shared or moved. One lane is a scalar.
    fn load_vector(&mut self, memory: Value, position: Value, lanes: u32) -> Value {
        let element = self.ty(memory).element();
        let (kind, ty) = match lanes {
            1 => (OpKind::Load, element.into()),
            _ => (OpKind::VectorLoad, Type::Vector(element, lanes)),
        };
        self.push(Op::new(kind, &[memory, position]), &[ty])[0]
    }
}
