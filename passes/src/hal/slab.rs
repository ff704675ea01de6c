//! Places a function's temporary tensors in one slab, by lifetime.

use rustc_hash::FxHashMap;
use weir_dialects::{Function, Key, Op, OpKind, RegionId, Value};

struct Temporary {
    bytes: i64,
    /// The op that makes it and the last that needs it, in the order of the text.
    first: usize,
    last: usize,
    /// The number of blocks around its definition, and which of them all is the innermost.
    depth: usize,
    block: usize,
    /// Whether it may outlive its block or be changed in place, and so needs a counted buffer of its own.
    escapes: bool,
}

#[derive(Default)]
struct Lifetimes {
    temporaries: Vec<(Value, Temporary)>,
    /// For each tensor that shares a temporary's bytes, its place in `temporaries`.
    storage: FxHashMap<Value, usize>,
    /// For each open block, its number and the temporaries of it that the op being walked uses.
    open: Vec<(usize, Vec<usize>)>,
    position: usize,
    alignment: i64,
}

#[derive(Default)]
pub(super) struct Slab {
    pub bytes: i64,
    pub offsets: FxHashMap<Value, i64>,
}

pub(super) fn plan(function: &Function, alignment: i64) -> Slab {
    let mut lifetimes = Lifetimes { alignment, ..Lifetimes::default() };
    lifetimes.region(function, function.body);
    let mut slab = Slab::default();
    // What is live, by offset: where it starts, where it ends, and its last use.
    let mut live: Vec<(i64, i64, usize)> = Vec::new();
    for (value, temporary) in lifetimes.temporaries.iter().filter(|(_, temporary)| !temporary.escapes) {
        live.retain(|&(_, _, last)| last >= temporary.first);
        let gap_start = |at: usize| at.checked_sub(1).map_or(0, |before| live[before].1);
        let at = (0..live.len()).find(|&at| gap_start(at) + temporary.bytes <= live[at].0).unwrap_or(live.len());
        let offset = gap_start(at);
        live.insert(at, (offset, offset + temporary.bytes, temporary.last));
        slab.offsets.insert(*value, offset);
        slab.bytes = slab.bytes.max(offset + temporary.bytes);
    }
    slab
}

impl Lifetimes {
    fn region(&mut self, function: &Function, region: RegionId) {
        for block in function.block_order(region) {
            self.open.push((block.index(), Vec::new()));
            function.ops(block).for_each(|op| self.op(function, op));
            self.open.pop();
        }
    }

    fn op(&mut self, function: &Function, op: &Op) {
        self.position += 1;
        let tied = op.attrs.ints(Key::Tied);
        for (position, value) in op.uses().enumerate() {
            let Some(&at) = self.storage.get(&value) else { continue };
            let temporary = &mut self.temporaries[at].1;
            let only_reads =
                matches!(op.kind, OpKind::FlowDispatch | OpKind::Reshape | OpKind::TensorExtract | OpKind::TensorDim);
            match self.open.get_mut(temporary.depth) {
                Some((block, used))
                    if *block == temporary.block && only_reads && !tied.contains(&(position as i64 - 1)) =>
                {
                    used.push(at)
                }
                _ => temporary.escapes = true,
            }
            if op.kind == OpKind::Reshape {
                self.storage.insert(op.result(), at);
            }
        }
        op.regions.iter().for_each(|&region| self.region(function, region));
        // A use inside a loop lasts until the loop ends.
        let depth = self.open.len() - 1;
        for at in self.open[depth].1.drain(..) {
            self.temporaries[at].1.last = self.position;
        }
        for (result, _) in op.results.iter().zip(tied).filter(|(_, tie)| **tie < 0) {
            let ty = function.ty(result);
            let Some(count) = ty.count() else { continue };
            let bytes = (count * ty.element().bytes() as i64 + self.alignment - 1) / self.alignment * self.alignment;
            let (first, block) = (self.position, self.open[depth].0);
            self.storage.insert(result, self.temporaries.len());
            self.temporaries.push((result, Temporary { bytes, first, last: first, depth, block, escapes: false }));
        }
    }
}
