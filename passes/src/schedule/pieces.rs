//! Shares one long sort between threads, if its elements have integer [keys](super::radix).
//!
//! The keys are cut into ranges at *splitters*, which a sample of the row gives. A *piece* is the elements of one range.
//! Its thread counts the keys below the range to learn where the piece belongs, copies the piece there, and sorts it:
//!
//! ```text
//! row: 7 2 9 4 2 8      splitter: 7      copied: 2 4 2 | 7 9 8      sorted: 2 2 4 | 7 8 9
//! ```
//!
//! Every thread finds the same splitters for itself, so none waits for another. Equal keys go to one piece in their order,
//! so the result is that of a stable sort, whatever the count of pieces.

use smallvec::smallvec;
use weir_dialects::{Element, IntPredicate, Op, OpKind, Type, Value, Values};

use super::bufferize::Bufferize;
use super::radix::SortKey;
use super::sort::Rows;
use crate::emit::Control;

/// A shorter piece is sorted before a thread has come to take it.
const FEWEST_PIECE_ELEMENTS: i64 = 8192;
/// Each piece reads the whole row twice, so more would gain little.
const MOST_PIECES: i64 = 16;
/// Sixteen for each of the most pieces, which keeps their sizes within about a half of one another.
const SAMPLES: i64 = 256;

impl<'a> Bufferize<'a> {
    /// The pieces of each of `rows` rows of `length` elements: enough for each part of the dispatch to have one.
    /// `None` if that is sure to be one.
    pub(super) fn piece_count(&mut self, rows: Value, length: Value) -> Option<Value> {
        if self.range(length).high < 2 * FEWEST_PIECE_ELEMENTS || self.range(rows).low >= MOST_PIECES {
            return None;
        }
        let parts = self.region_args(self.body)[1];
        let rows = self.at_least(rows, 1);
        let wanted = self.div(parts, rows);
        let affordable = self.div_by(length, FEWEST_PIECE_ELEMENTS);
        let count = self.min(wanted, affordable);
        let count = self.at_most(count, MOST_PIECES);
        Some(self.at_least(count, 1))
    }

    /// Copies a piece of the row to its place in `rows.sorted`, and returns the bounds of that place.
    pub(super) fn copy_piece(&mut self, rows: &Rows<'a, '_>, key: SortKey, piece: Value, count: Value) -> Values {
        let samples = self.sample(rows, key);
        let next = self.affine(piece, 1, 1);
        let [low, high] = [piece, next].map(|boundary| self.splitter(samples, boundary, count));
        let zero = self.index(0);
        let below = self.reduce_by(&[OpKind::AddI; 2], &[rows.length], &[zero; 2], |this, at| {
            let element = this.load_row(rows, at[0], rows.inputs);
            let own = this.key(rows, key, &element);
            smallvec![this.one_if_below(own, low), this.one_if_below(own, high)]
        });
        let is_last = self.cmpi(IntPredicate::Eq, next, count);
        let end = self.select(is_last, rows.length, below[1]);
        // The splitter after the last piece is zero, so its width wraps round to take in the greatest key.
        let width = self.op(OpKind::SubI, &[high, low]);
        let greatest_offset = self.with_constant(OpKind::AddI, width, -1);
        let has_room = |this: &mut Self, state: &[Value]| this.cmpi(IntPredicate::Slt, state[1], end);
        self.while_loop(&[zero, below[0]], has_room, |this, state| {
            // An element of another piece is overwritten by the next, which spares a branch.
            let element = this.load_row(rows, state[0], rows.inputs);
            this.store_row(rows, state[1], rows.sorted, &element);
            let own = this.key(rows, key, &element);
            let offset = this.op(OpKind::SubI, &[own, low]);
            let belongs = this.cmpi(IntPredicate::Ule, offset, greatest_offset);
            let step = this.resize(belongs, Element::Index, false);
            smallvec![this.affine(state[0], 1, 1), this.add(state[1], step)]
        });
        smallvec![below[0], end]
    }

    fn one_if_below(&mut self, key: Value, bound: Value) -> Value {
        let is_below = self.cmpi(IntPredicate::Ult, key, bound);
        self.resize(is_below, Element::Index, false)
    }

    /// Scratch memory with the keys of evenly spaced elements.
    fn sample(&mut self, rows: &Rows<'a, '_>, key: SortKey) -> Value {
        let samples = self.push(Op::new(OpKind::Alloca, &[]), &[Type::memref(key.element, &[SAMPLES])])[0];
        let spacing = self.div_by(rows.length, SAMPLES);
        let bounds = [0, SAMPLES].map(|bound| self.index(bound));
        self.for_each(bounds, 1, |this, number| {
            let at = this.mul(number, spacing);
            let element = this.load_row(rows, at, rows.inputs);
            let own = this.key(rows, key, &element);
            this.store(own, [samples, number]);
        });
        samples
    }

    /// The least key of the piece after `boundary`, or zero at either end of the row. It is the greatest key that has no
    /// more than the earlier pieces' share of the samples below it, and is found bit by bit from the top.
    fn splitter(&mut self, samples: Value, boundary: Value, count: Value) -> Value {
        let element = self.ty(samples).element();
        let [zero, bits, all] = [0, element.bits().into(), SAMPLES].map(|value| self.index(value));
        let scaled = self.affine(boundary, SAMPLES, 0);
        let share = self.div(scaled, count);
        let no_bits = self.int(element.into(), 0);
        let top_bit = self.constant(element.into(), 1 << (element.bits() - 1));
        let found = self.fold_loop([zero, bits], 1, &[no_bits, top_bit], |this, _, state| {
            let raised = this.op(OpKind::OrI, state);
            let below = this.reduce_by(&[OpKind::AddI], &[all], &[zero], |this, number| {
                let sample = this.load_now([samples, number[0]]);
                smallvec![this.one_if_below(sample, raised)]
            });
            let fits = this.cmpi(IntPredicate::Sle, below[0], share);
            smallvec![this.select(fits, raised, state[0]), this.with_constant(OpKind::ShRUI, state[1], 1)]
        });
        let is_inner = [zero, count].map(|end| self.cmpi(IntPredicate::Ne, boundary, end));
        let is_inner = self.all(&is_inner);
        self.select(is_inner, found[0], no_bits)
    }
}
