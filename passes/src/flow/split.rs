//! Splits a long reduction with few results in two: a map of partial results, which threads share, and their total.
//!
//! ```text
//! map() { reduce(k < 6400) { x[k] } }      =>      %partial = map(p < 64) { reduce(k < 100) { x[100 * p + k] } }
//!                                                  map() { reduce(p < 64) { partial[p] } }
//! ```
//!
//! The pieces depend on the shapes alone, so the answer does not depend on the number of threads.

use weir_dialects::views::LoopOp;
use weir_dialects::{Function, Mapping, Op, OpKind, Rewrite, Value, Values, rewriter};

use super::Plans;
use super::groups::WORK_PER_PART;
use super::reducing_map::ReducingMap;
use super::summary::summarize;
use crate::analysis::reduction::{Kinds, combining_ops};
use crate::analysis::stage::{extents, static_size};
use crate::emit::{Control, Emit};

/// Enough pieces to share evenly between a few threads, and the most that are worth a pass over their results.
const FEWEST_PIECES: i64 = 8;
const MOST_PIECES: i64 = 64;
/// Of the terms in a piece, so that the partial results are a small share of the work.
const SHORTEST_PIECE: i64 = 32;
/// More results than this are enough to share between threads.
const FEW_RESULTS: i64 = 7;
/// As [`FEW_RESULTS`], for the sums of columns. Threads that shared the columns would each have to walk every row.
const FEW_COLUMNS: i64 = 2048;
/// Fewer columns do not fill a vector.
const SHORTEST_ROW: i64 = 16;

/// An axis of a reduction, cut into pieces of one length. What is left over joins the total.
struct Cut<'a> {
    whole: ReducingMap<'a>,
    kinds: Kinds,
    axis: usize,
    pieces: i64,
    length: i64,
    left_over: i64,
}

struct Split<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    cuts: Plans<Cut<'a>>,
}

rewriter!(Split: Emit);

/// `None` if no reduction gains from it.
pub fn split_reductions(function: &Function) -> Option<Function> {
    let cuts = Plans::find(function, cut)?;
    Some(Split { out: Emit::like(function), mapping: Mapping::new(function), cuts }.rewrite_function())
}

fn cut<'a>(function: &'a Function, op: &'a Op) -> Option<Cut<'a>> {
    let whole = ReducingMap::of(function, op)?;
    let results = static_size(function, whole.map.extents())?;
    let terms = static_size(function, extents(whole.reduction))?;
    let is_long = (results as f64) * (terms as f64) >= WORK_PER_PART;
    if !is_long || results > FEW_RESULTS && (results > FEW_COLUMNS || !sums_columns(function, whole)) {
        return None;
    }
    let kinds = combining_ops(function, whole.reduction)?;
    extents(whole.reduction).iter().enumerate().find_map(|(axis, &extent)| {
        let size = function.constant_int(extent)?;
        let most = MOST_PIECES.min(size).min(terms / SHORTEST_PIECE);
        let pieces = (FEWEST_PIECES..=most).rev().min_by_key(|pieces| size % pieces)?;
        Some(Cut { whole, kinds: kinds.clone(), axis, pieces, length: size / pieces, left_over: size % pieces })
    })
}

/// Whether successive terms are whole rows apart in memory.
fn sums_columns(function: &Function, whole: ReducingMap) -> bool {
    let columns = whole.map.extents().last().and_then(|&extent| function.constant_int(extent));
    whole.reduction.kind == OpKind::Reduce
        && columns >= Some(SHORTEST_ROW)
        && summarize(function, whole.map.op()).reads.iter().any(|read| !read.runs_along_reduction)
}

impl<'a> Rewrite<'a> for Split<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        match self.cuts.take(op) {
            Some(cut) => self.split(&cut),
            None => self.copy(op),
        }
    }
}

impl<'a> Split<'a> {
    fn split(&mut self, cut: &Cut<'a>) {
        let types = self.source().types(cut.whole.reduction.results.iter());
        let pieces = self.index(cut.pieces);
        let partial_extents = [&[pieces], &self.get_all(cut.whole.map.extents())[..]].concat();
        let partial = self.map_of(&partial_extents, |this, index| {
            cut.whole.prologue(this, &index[1..]);
            let identities = this.identities_of(&cut.kinds, &types);
            let first = this.affine(index[0], cut.length, 0);
            this.add_piece(cut, first, cut.length, &identities)
        });
        cut.whole.replace_reduction(self, |this, index| {
            let start = cut.whole.start_values(this);
            let total = this.reduce_by(&cut.kinds, &[pieces], &start, |this, piece| {
                partial.iter().map(|&tensor| this.extract(tensor, &[piece, index].concat())).collect()
            });
            if cut.left_over == 0 {
                return total;
            }
            let first = this.index(cut.pieces * cut.length);
            this.add_piece(cut, first, cut.left_over, &total)
        });
    }

    /// Combines `start` with the terms at `length` indices from `first` on, along the axis that is cut.
    fn add_piece(&mut self, cut: &Cut<'a>, first: Value, length: i64, start: &[Value]) -> Values {
        let reduction = cut.whole.reduction;
        let mut sizes = self.get_all(extents(reduction));
        sizes[cut.axis] = self.index(length);
        let term = |this: &mut Self, index: &[Value]| {
            let mut index = Values::from(index);
            index[cut.axis] = this.add(first, index[cut.axis]);
            this.apply(LoopOp::new(reduction).body(), &index)
        };
        if reduction.kind == OpKind::Reduce {
            return self.reduce_by(&cut.kinds, &sizes, start, term);
        }
        let sum = self.contract_of(&sizes, term);
        self.combine_each(&cut.kinds, start, &[sum])
    }
}
