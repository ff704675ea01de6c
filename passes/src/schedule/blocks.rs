//! Cuts each long sum of a kernel into blocks, and adds up the sums of those.
//!
//! The error of one running total grows with its length, until small terms no longer change it at all. A sum of block
//! sums stays accurate, and the blocks of a product are also what its register tiles keep in cache. They depend on the
//! extents alone, so they are the same on every CPU:
//!
//! ```text
//! flow.contract(%c3, %c512) { ^(%i, %j): a[%i, %j], b[%i, %j] }
//!
//! flow.reduce(%c3, %c2, %zero) { ^(%i, %block):
//!   flow.contract(%c256) { ^(%k): a[%i, 256 * %block + %k], b[%i, 256 * %block + %k] }
//! } { add }
//! ```

use weir_dialects::views::{LoopOp, ReduceOp, SumOp};
use weir_dialects::{Attr, Function, FunctionKind, Key, Mapping, Op, OpKind, Rewrite, Value, Values, rewriter};

use crate::analysis::reduction::combining_ops;
use crate::analysis::stage::extents;
use crate::emit::{Control, Emit, Hoisting};

/// The most terms that one partial sum of a reduction takes.
const LONGEST_CHAIN: i64 = 1024;
/// The same for a product, in bytes of one operand. A tile's rows of that length fit the first-level cache.
const LONGEST_PRODUCT_BYTES: i64 = 1536;
/// The most terms in a block with lanes that spans several axes. A schedule may have to copy them side by side.
pub(super) const MOST_JOINED_TERMS: i64 = 4096;
/// Blocks of a multiple of this many terms seldom split an axis that a reshape has merged.
const ALIGNMENT: i64 = 64;

/// Where the terms are cut: blocks span `length` indices of `axis`, and the whole of every later axis.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    length: i64,
}

/// The most terms in a block that lies within the last axis, and in one that spans more.
#[derive(Clone, Copy)]
struct Room {
    in_one_axis: i64,
    joined: i64,
}

const CHAIN: Room = Room { in_one_axis: LONGEST_CHAIN, joined: LONGEST_CHAIN };

/// Gives the terms at an index.
type Term<'t, 'a> = dyn FnMut(&mut Blocks<'a>, &[Value]) -> Values + 't;

struct Blocks<'a> {
    out: Emit,
    mapping: Mapping<'a>,
}

rewriter!(Blocks: Emit);

/// `None` unless `kernel` is a Flow kernel for a CPU that has such a sum.
pub fn block_sums(kernel: &Function) -> Option<Function> {
    let mut has_long_sum = false;
    if kernel.kind == FunctionKind::FlowKernel && !kernel.attrs.flag(Key::Vulkan) {
        kernel.walk(kernel.body, &mut |op| has_long_sum |= cut_of(kernel, op).is_some());
    }
    let blocks = || Blocks { out: Emit::like(kernel), mapping: Mapping::new(kernel) };
    has_long_sum.then(|| blocks().rewrite_function())
}

fn cut_of(function: &Function, op: &Op) -> Option<Cut> {
    let room = match (op.kind, SumOp::of(op)?.lanes().unwrap_or(0)) {
        (OpKind::Contract, 0 | 1) => {
            let terms = LONGEST_PRODUCT_BYTES / function.ty(op.result()).element().bytes() as i64;
            Room { in_one_axis: terms, joined: terms }
        }
        (OpKind::Reduce, 1) => CHAIN,
        (OpKind::Reduce | OpKind::Contract, lanes @ 2..) => {
            Room { in_one_axis: lanes * LONGEST_CHAIN, joined: MOST_JOINED_TERMS }
        }
        _ => return None,
    };
    combining_ops(function, op)?;
    let sizes: Vec<_> = extents(op).iter().map(|&extent| function.constant_int(extent)).collect();
    cut(&sizes, room)
}

/// `None` if a box of these sizes, of which some may be dynamic, fits in one block.
fn cut(sizes: &[Option<i64>], room: Room) -> Option<Cut> {
    let mut inner = 1;
    for (axis, &size) in sizes.iter().enumerate().rev().filter(|_| !sizes.contains(&Some(0))) {
        let most = if inner == 1 { room.in_one_axis } else { room.joined / inner };
        match size {
            Some(size) if size <= most.max(1) => inner *= size,
            _ => return Some(Cut { axis, length: block_length(size, most.max(1), inner) }),
        }
    }
    None
}

/// A length of at most `most`, and not far below it, that divides `size` if there is one.
fn block_length(size: Option<i64>, most: i64, inner: i64) -> i64 {
    let Some(size) = size else { return most };
    let divisors = || (most / 2..=most).rev().filter(|&length| length > 0 && size % length == 0);
    let aligned = divisors().find(|length| length * inner % ALIGNMENT == 0);
    aligned.or_else(|| divisors().next()).unwrap_or(most)
}

impl<'a> Rewrite<'a> for Blocks<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        let source = self.source();
        let Some(cut) = cut_of(source, op) else { return self.copy(op) };
        let kinds = combining_ops(source, op).expect("a sum");
        let lanes = SumOp::new(op).lanes().unwrap_or(1);
        let sizes = self.get_all(extents(op));
        let initial = match op.kind {
            OpKind::Contract => Values::from_elem(self.constant(source.ty(op.result()), 0), 1),
            _ => self.get_all(ReduceOp::new(op).initial()),
        };
        let identities = self.identities_of(&kinds, &source.types(op.results.iter()));
        let block_sum = &mut |this: &mut Self, index: &[Value]| {
            this.block(
                &sizes,
                cut,
                index,
                &mut |this, index| this.apply(LoopOp::new(op).body(), index),
                |this, sizes, term| {
                    if op.kind == OpKind::Reduce {
                        return this.chain(&kinds, sizes, &identities, lanes, term);
                    }
                    let (factors, types) = this.over(sizes, Hoisting::Pure, term);
                    this.push(
                        Op::new(op.kind, sizes).with_attrs(op.attrs.clone()).with_regions(&[factors]),
                        &types[..1],
                    )
                },
            )
        };
        let blocks = self.block_counts(&sizes, cut);
        // The blocks of a tiled product stay one loop nest. A dynamic count of blocks is taken to be small.
        let is_tiled = op.kind == OpKind::Contract && lanes <= 1;
        let mut counts: Vec<_> = blocks.iter().map(|&count| self.constant_int(count)).collect();
        if cut.length > 1 {
            counts[cut.axis].get_or_insert(1);
        }
        let totals = match self::cut(&counts, CHAIN).filter(|_| !is_tiled) {
            None => self.chain(&kinds, &blocks, &initial, 1, block_sum),
            Some(outer) => {
                let groups = self.block_counts(&blocks, outer);
                self.chain(&kinds, &groups, &initial, 1, &mut |this, index| {
                    this.block(&blocks, outer, index, block_sum, |this, sizes, term| {
                        this.chain(&kinds, sizes, &identities, 1, term)
                    })
                })
            }
        };
        self.set_each(op.results.iter(), &totals);
    }
}

impl<'a> Blocks<'a> {
    /// The extents of the loops over the blocks of a box.
    fn block_counts(&mut self, sizes: &[Value], cut: Cut) -> Values {
        let mut counts = Values::from(&sizes[..cut.axis]);
        counts.push(self.div_ceil_by(sizes[cut.axis], cut.length));
        counts
    }

    /// The sum of the block at `index`, which `sum` builds from its extents and its terms.
    fn block(
        &mut self,
        sizes: &[Value],
        cut: Cut,
        index: &[Value],
        term: &mut Term<'_, 'a>,
        sum: impl FnOnce(&mut Self, &[Value], &mut Term<'_, 'a>) -> Values,
    ) -> Values {
        let first = self.affine(index[cut.axis], cut.length, 0);
        let mut own = Values::from(&sizes[cut.axis..]);
        let left = self.sub(own[0], first);
        let left = self.at_least(left, 1);
        own[0] = self.at_most(left, cut.length);
        sum(self, &own, &mut |this, within| {
            let along = this.add(first, within[0]);
            term(this, &[&index[..cut.axis], &[along], &within[1..]].concat())
        })
    }

    fn chain(
        &mut self,
        kinds: &[OpKind],
        sizes: &[Value],
        initial: &[Value],
        lanes: i64,
        term: &mut Term<'_, 'a>,
    ) -> Values {
        let (terms, types) = self.over(sizes, Hoisting::Pure, term);
        let combiner = self.pairwise(&types, |this, a, b| this.combine_each(kinds, a, b));
        let reduction = Op::new(OpKind::Reduce, &[sizes, initial].concat()).with_regions(&[terms, combiner]);
        self.push(reduction.with(Key::Lanes, Attr::Int(lanes)), &types)
    }
}
