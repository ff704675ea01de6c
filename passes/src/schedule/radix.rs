//! A radix sort, for a long row whose comparator only compares an integer *key* of each element.
//!
//! That is so for integers, and for floats in their total order. Each pass deals the elements out by one byte of their
//! keys, from the lowest byte up, and keeps the order of those that are equal in it. So the sort is stable, and it gives
//! what merging would. A pass counts the elements for each digit, sums the counts to find where those of each begin, and
//! then moves every element to its place.

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use weir_dialects::views::{BinaryOp, CmpIOp, SortOp};
use weir_dialects::{Element, Function, IntPredicate, OpKind, Rewrite, Value, Values};

use super::bufferize::Bufferize;
use super::sort::Rows;
use crate::emit::Control;

const DIGIT_BITS: i64 = 8;
pub(super) const DIGITS: i64 = 1 << DIGIT_BITS;

#[derive(Clone, Copy)]
pub(super) struct SortKey {
    /// The value in the comparator that is the key of one of its two elements.
    value: Value,
    /// With these bits flipped, keys rise as unsigned numbers.
    flipped: i64,
    pub element: Element,
    pub bits: i64,
}

impl SortKey {
    pub fn of(function: &Function, sort: SortOp) -> Option<SortKey> {
        let test = function.defined_by(function.yielded(sort.comparator())[0], OpKind::CmpI)?;
        let (lhs, rhs) = (BinaryOp::new(test).lhs(), BinaryOp::new(test).rhs());
        let element = function.ty(lhs).element();
        let bits = i64::from(element.bits());
        let (is_signed, is_less) = match CmpIOp::new(test).predicate() {
            _ if element == Element::Index || bits < DIGIT_BITS => return None,
            IntPredicate::Slt => (true, true),
            IntPredicate::Sgt => (true, false),
            IntPredicate::Ult => (false, true),
            IntPredicate::Ugt => (false, false),
            _ => return None,
        };
        let (first, second) = function.region_args(sort.comparator()).split_at(sort.tensors().len());
        let are_twins = |a, b| Twins { function, first, second, known: FxHashSet::default() }.are(a, b);
        let is_rising = if are_twins(lhs, rhs) { is_less } else { are_twins(rhs, lhs).then_some(!is_less)? };
        let sign = if is_signed { 1 << (bits - 1) } else { 0 };
        Some(SortKey { value: lhs, flipped: if is_rising { sign } else { !sign }, element, bits })
    }
}

/// Tells whether one value is computed from the first element of a comparator as another is from the second.
struct Twins<'a> {
    function: &'a Function,
    first: &'a [Value],
    second: &'a [Value],
    known: FxHashSet<(Value, Value)>,
}

impl Twins<'_> {
    fn are(&mut self, a: Value, b: Value) -> bool {
        let function = self.function;
        let (Some(x), Some(y)) = (function.producer(a), function.producer(b)) else {
            return self.first.iter().zip(self.second).any(|pair| pair == (&a, &b));
        };
        // A pair that is no twins ends the whole search, so any that is met again was one.
        !self.known.insert((a, b))
            || (x.kind, &x.attrs, function.ty(a)) == (y.kind, &y.attrs, function.ty(b))
                && (x.regions.len(), x.results.len(), x.operands.len()) == (0, 1, y.operands.len())
                && x.operands.iter().zip(&y.operands).all(|(&a, &b)| self.are(a, b))
    }
}

impl<'a> Bufferize<'a> {
    /// Sorts the elements of `rows.sorted` within `bounds`.
    pub(super) fn radix_sort(&mut self, rows: &Rows<'a, '_>, key: SortKey, bounds: [Value; 2]) {
        let shifts = [self.index(0), self.index(key.bits)];
        // Passes come in pairs, so that the elements end where they began.
        self.for_each(shifts, 2 * DIGIT_BITS, |this, shift| {
            this.deal(rows, key, bounds, shift, [rows.sorted, rows.spare]);
            if key.bits == DIGIT_BITS {
                return this.copy_row(rows, bounds, rows.spare, rows.sorted);
            }
            let shift = this.affine(shift, 1, DIGIT_BITS);
            this.deal(rows, key, bounds, shift, [rows.spare, rows.sorted]);
        });
    }

    /// The key of `element`, as a number that rises without sign.
    pub(super) fn key(&mut self, rows: &Rows<'a, '_>, key: SortKey, element: &[Value]) -> Value {
        self.apply(rows.sort.comparator(), &element.repeat(2));
        let plain = self.get(key.value);
        self.with_constant(OpKind::XOrI, plain, key.flipped)
    }

    fn digit(&mut self, rows: &Rows<'a, '_>, key: SortKey, element: &[Value], shift: Value) -> Value {
        let rising = self.key(rows, key, element);
        // On a VM an index may be narrower than the key.
        let shift = self.resize(shift, key.element, false);
        let shifted = self.op(OpKind::ShRUI, &[rising, shift]);
        let digits = self.resize(shifted, Element::Index, false);
        self.with_constant(OpKind::AndI, digits, DIGITS - 1)
    }

    /// Adds one to the count of `digit`, and returns what it was.
    fn count(&mut self, counts: Value, digit: Value) -> Value {
        let count = self.load_now([counts, digit]);
        let next = self.affine(count, 1, 1);
        self.store(next, [counts, digit]);
        count
    }

    /// One pass, by the digit at `shift`.
    fn deal(&mut self, rows: &Rows<'a, '_>, key: SortKey, bounds: [Value; 2], shift: Value, [from, to]: [&[Value]; 2]) {
        let counts = rows.counts;
        let [zero, digits] = [0, DIGITS].map(|value| self.index(value));
        self.parallel(&[digits], |this, digit| this.store(zero, [counts, digit[0]]));
        self.for_each(bounds, 1, |this, at| {
            let element = this.load_row(rows, at, from);
            let digit = this.digit(rows, key, &element, shift);
            this.count(counts, digit);
        });
        self.fold_loop([zero, digits], 1, &bounds[..1], |this, digit, start| -> Values {
            let count = this.load_now([counts, digit]);
            this.store(start[0], [counts, digit]);
            smallvec![this.add(start[0], count)]
        });
        self.for_each(bounds, 1, |this, at| {
            let element = this.load_row(rows, at, from);
            let digit = this.digit(rows, key, &element, shift);
            let place = this.count(counts, digit);
            this.store_row(rows, place, to, &element);
        });
    }
}
