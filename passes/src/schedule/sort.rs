//! Sorts each row, stably. There are four ways.
//!
//! - *Merging* serves any row. Each pass merges neighbouring sorted runs into runs of twice the length. Of equal elements
//!   the earlier run's goes first, which keeps the sort stable.
//! - A [radix sort](super::radix) is faster for a long row, if the comparator allows it. Threads then share a very
//!   long row in [pieces](super::pieces).
//! - Where only a few elements of a short row are wanted, *insertion* keeps those in order. Most others lose to the last of
//!   them at once.
//! - In a long row, *filtering* collects the elements that beat that last one, and merges them in when it has as many
//!   again. A row in random order needs a logarithmic count of such merges, and vectors pass over most of it.

use smallvec::smallvec;
use weir_dialects::views::SortOp;
use weir_dialects::{Element, IntPredicate, Op, OpKind, Rewrite, Type, Value, Values};

use super::bufferize::Bufferize;
use super::radix::{DIGITS, SortKey};
use crate::emit::Control;

/// Inserting costs this many moves at worst, which is still about the cost of merging.
const MOST_INSERTED: i64 = 32;
/// Filtering pays if the row is this many times as long as what is wanted of it.
const LEAST_FILTERED_RATIO: i64 = 16;
/// It beats insertion too from this ratio on, where few of the blocks that vectors test hold anything of use.
const MOST_INSERTED_RATIO: i64 = 1024;
const BLOCK: i64 = 32;
/// A radix sort pays from this many elements for each bit of their keys.
const RADIX_ELEMENTS_PER_BIT: i64 = 8;

/// One row of each tensor of a sort. Its element `at` is at `start + at * stride` in each memory.
pub(super) struct Rows<'a, 'm> {
    pub sort: SortOp<'a>,
    start: Value,
    stride: Value,
    pub length: Value,
    pub inputs: &'m [Value],
    pub sorted: &'m [Value],
    pub spare: &'m [Value],
    /// Scratch memory for a radix sort: an index for each digit.
    pub counts: Value,
}

impl<'a> Bufferize<'a> {
    pub(super) fn sort(&mut self, op: &'a Op) {
        let sort = SortOp::new(op);
        let dims = Values::from(&self.parts(sort.tensors()[0])[1..]);
        let axis = sort.axis() as usize;
        let inputs: Values = op.operands.iter().map(|&operand| self.get(operand)).collect();
        let [sorted, spare] =
            [0, 1].map(|copy| op.results.iter().map(|result| self.outputs[&result][copy]).collect::<Values>());
        let (mut others, stride) = (dims.clone(), self.product(&dims[axis + 1..]));
        let length = std::mem::replace(&mut others[axis], self.index(1));
        let ratio = self.range(length).high / sort.wanted().max(1);
        let counts = self.push(Op::new(OpKind::Alloca, &[]), &[Type::memref(Element::Index, &[DIGITS])])[0];
        let row_count = self.product(&others);
        let key = SortKey::of(self.source(), sort).filter(|_| sort.wanted() == 0);
        let division = key.and_then(|key| Some((key, self.piece_count(row_count, length)?)));
        others.extend(division.map(|(_, pieces)| pieces));
        self.parallel(&others, |this, index| {
            let (index, piece) = index.split_at(dims.len());
            let start = this.flatten(index, &dims);
            let rows = Rows { sort, start, stride, length, inputs: &inputs, sorted: &sorted, spare: &spare, counts };
            match sort.wanted() {
                1..=MOST_INSERTED if ratio < MOST_INSERTED_RATIO => this.insert_first(&rows),
                1.. if ratio >= LEAST_FILTERED_RATIO => this.filter_first(&rows),
                _ => {
                    let copy_whole = |this: &mut Self| {
                        let whole = [this.index(0), length];
                        this.copy_row(&rows, whole, rows.inputs, rows.sorted);
                        Values::from(&whole[..])
                    };
                    let bounds = match division {
                        None => copy_whole(this),
                        Some((key, pieces)) => {
                            let one = this.index(1);
                            let is_whole = this.cmpi(IntPredicate::Eq, pieces, one);
                            this.branch(is_whole, copy_whole, |this| this.copy_piece(&rows, key, piece[0], pieces))
                        }
                    };
                    this.sort_within(&rows, [bounds[0], bounds[1]]);
                }
            }
        });
    }

    /// Sorts the elements of `rows.sorted` within `bounds`, in the way that suits their count.
    fn sort_within(&mut self, rows: &Rows<'a, '_>, bounds: [Value; 2]) {
        let Some(key) = SortKey::of(self.source(), rows.sort) else { return self.merge_sort(rows, bounds) };
        let (length, fewest) = (self.sub(bounds[1], bounds[0]), self.index(RADIX_ELEMENTS_PER_BIT * key.bits));
        let is_long = self.cmpi(IntPredicate::Sge, length, fewest);
        self.when(is_long, |this| this.radix_sort(rows, key, bounds));
        let is_short = self.not(is_long);
        self.when(is_short, |this| this.merge_sort(rows, bounds));
    }

    fn merge_sort(&mut self, rows: &Rows<'a, '_>, [begin, end]: [Value; 2]) {
        let (one, length) = (self.index(1), self.sub(end, begin));
        let is_below = |bound: Value| move |this: &mut Self, at: &[Value]| this.cmpi(IntPredicate::Slt, at[0], bound);
        self.while_loop(&[one], is_below(length), |this, width| {
            this.while_loop(&[begin], is_below(end), |this, low| {
                let [middle, high] = [1, 2].map(|runs| {
                    let run_end = this.add_scaled(low[0], width[0], runs);
                    this.min(run_end, end)
                });
                this.merge(rows, [low[0], middle, high]);
                smallvec![high]
            });
            this.copy_row(rows, [begin, end], rows.spare, rows.sorted);
            smallvec![this.affine(width[0], 2, 0)]
        });
    }

    fn precedes(&mut self, rows: &Rows<'a, '_>, a: &[Value], b: &[Value]) -> Value {
        self.apply(rows.sort.comparator(), &[a, b].concat())[0]
    }

    fn insert_first(&mut self, rows: &Rows<'a, '_>) {
        let [zero, last] = [0, rows.sort.wanted() - 1].map(|value| self.index(value));
        self.for_each([zero, rows.length], 1, |this, at| {
            let candidate = this.load_row(rows, at, rows.inputs);
            let precedes = |this: &mut Self, place: Value| -> Values {
                let kept = this.load_row(rows, place, rows.sorted);
                smallvec![this.precedes(rows, &candidate, &kept)]
            };
            let (has_room, yes, no) = (this.cmpi(IntPredicate::Sle, at, last), this.all(&[]), this.int(Type::I1, 0));
            let enters = this.branch(has_room, |_| smallvec![yes], |this| precedes(this, last))[0];
            this.when(enters, |this| {
                let rises = |this: &mut Self, place: &[Value]| {
                    let (has_before, before) =
                        (this.cmpi(IntPredicate::Sgt, place[0], zero), this.affine(place[0], 1, -1));
                    this.branch(has_before, |this| precedes(this, before), |_| smallvec![no])[0]
                };
                let end = this.min(at, last);
                let place = this.while_loop(&[end], rises, |this, place| {
                    let before = this.affine(place[0], 1, -1);
                    let kept = this.load_row(rows, before, rows.sorted);
                    this.store_row(rows, place[0], rows.sorted, &kept);
                    smallvec![before]
                });
                this.store_row(rows, place[0], rows.sorted, &candidate);
            });
        });
    }

    /// Each round begins with the `kept` best of the elements before `next`, in order. At least one is kept.
    fn filter_first(&mut self, rows: &Rows<'a, '_>) {
        let wanted = rows.sort.wanted();
        let (zero, one) = (self.index(0), self.at_most(rows.length, 1));
        self.copy_row(rows, [zero, one], rows.inputs, rows.sorted);
        let has_more = |this: &mut Self, state: &[Value]| this.cmpi(IntPredicate::Slt, state[0], rows.length);
        self.while_loop(&[one, one], has_more, |this, state| {
            let (next, kept) = (state[0], state[1]);
            let filled = this.collect_candidates(rows, next, kept);
            // This tells the ranges that few wanted elements need no radix sort.
            let found = this.sub(filled[1], kept);
            let found = this.at_most(found, wanted);
            let end = this.add(kept, found);
            this.sort_within(rows, [kept, end]);
            this.merge(rows, [zero, kept, filled[1]]);
            let kept = this.at_most(filled[1], wanted);
            this.copy_row(rows, [zero, kept], rows.spare, rows.sorted);
            smallvec![filled[0], kept]
        });
    }

    /// Puts after the `kept` elements those from `next` on that may be wanted, until there are twice as many as are wanted.
    /// Returns the next element to look at, and how many there are.
    fn collect_candidates(&mut self, rows: &Rows<'a, '_>, next: Value, kept: Value) -> Values {
        let [wanted, room] = [1, 2].map(|times| self.index(times * rows.sort.wanted()));
        let last = self.affine(kept, 1, -1);
        let worst = self.load_row(rows, last, rows.sorted);
        let takes_all = self.cmpi(IntPredicate::Slt, kept, wanted);
        // The first round takes no more than are wanted, so that the others have a bar to clear.
        let room = self.select(takes_all, wanted, room);
        let goes_on_to = |end: Value| {
            move |this: &mut Self, state: &[Value]| {
                let conditions = [(state[0], end), (state[1], room)].map(|(a, b)| this.cmpi(IntPredicate::Slt, a, b));
                this.all(&conditions)
            }
        };
        let enters = |this: &mut Self, candidate: &[Value]| {
            let is_better = this.precedes(rows, candidate, &worst);
            this.op(OpKind::OrI, &[is_better, takes_all])
        };
        self.while_loop(&[next, kept], goes_on_to(rows.length), |this, state| {
            let first = this.skip_blocks(rows, state[0], &enters);
            let [_, end] = this.span(first, BLOCK, rows.length);
            this.while_loop(&[first, state[1]], goes_on_to(end), |this, state| {
                // A candidate that loses is overwritten by the next, which spares a branch.
                let candidate = this.load_row(rows, state[0], rows.inputs);
                this.store_row(rows, state[1], rows.sorted, &candidate);
                let has_entered = enters(this, &candidate);
                let step = this.resize(has_entered, Element::Index, false);
                smallvec![this.affine(state[0], 1, 1), this.add(state[1], step)]
            })
        })
    }

    /// Passes the whole blocks of the input, from `first` on, in which no element `enters`. Returns where they end.
    fn skip_blocks(&mut self, rows: &Rows, first: Value, enters: &impl Fn(&mut Self, &[Value]) -> Value) -> Value {
        let (block, no) = (self.index(BLOCK), self.int(Type::I1, 0));
        let is_useless = |this: &mut Self, at: &[Value]| {
            let end = this.add(at[0], block);
            let is_whole = this.cmpi(IntPredicate::Sle, end, rows.length);
            let none_enters = |this: &mut Self| {
                let any = this.reduce_by(&[OpKind::OrI], &[block], &[no], |this, offset| {
                    let place = this.add(at[0], offset[0]);
                    let candidate = this.load_row(rows, place, rows.inputs);
                    smallvec![enters(this, &candidate)]
                });
                smallvec![this.not(any[0])]
            };
            this.branch(is_whole, none_enters, |_| smallvec![no])[0]
        };
        self.while_loop(&[first], is_useless, |this, at| smallvec![this.add(at[0], block)])[0]
    }

    fn position(&mut self, rows: &Rows, at: Value) -> Value {
        let offset = self.mul(at, rows.stride);
        self.add(rows.start, offset)
    }

    pub(super) fn load_row(&mut self, rows: &Rows, at: Value, memories: &[Value]) -> Values {
        let position = self.position(rows, at);
        memories.iter().map(|&memory| self.load_now([memory, position])).collect()
    }

    pub(super) fn store_row(&mut self, rows: &Rows, at: Value, memories: &[Value], values: &[Value]) {
        let position = self.position(rows, at);
        memories.iter().zip(values).for_each(|(&memory, &value)| self.store(value, [memory, position]));
    }

    pub(super) fn copy_row(&mut self, rows: &Rows, [begin, end]: [Value; 2], from: &[Value], to: &[Value]) {
        let length = self.sub(end, begin);
        self.parallel(&[length], |this, offset| {
            let at = this.add(begin, offset[0]);
            let values = this.load_row(rows, at, from);
            this.store_row(rows, at, to, &values);
        });
    }

    /// Merges two runs of `rows.sorted`, of which the first is not empty, into `rows.spare`. It does not branch on the
    /// data: a run that is used up reads its last element again, and loses.
    fn merge(&mut self, rows: &Rows<'a, '_>, [low, middle, high]: [Value; 3]) {
        self.fold_loop([low, high], 1, &[low, middle], |this, at, next| {
            let [left, right] = [(next[0], middle), (next[1], high)].map(|(at, end)| {
                let last = this.affine(end, 1, -1);
                let at = this.min(at, last);
                this.load_row(rows, at, rows.sorted)
            });
            let precedes = this.precedes(rows, &right, &left);
            let (left_is_spent, right_remains) =
                (this.cmpi(IntPredicate::Sge, next[0], middle), this.cmpi(IntPredicate::Slt, next[1], high));
            let wins = this.op(OpKind::OrI, &[precedes, left_is_spent]);
            let takes_right = this.all(&[wins, right_remains]);
            let chosen: Values =
                left.iter().zip(&right).map(|(&left, &right)| this.select(takes_right, right, left)).collect();
            this.store_row(rows, at, rows.spare, &chosen);
            let step = this.resize(takes_right, Element::Index, false);
            let advanced = this.affine(next[0], 1, 1);
            smallvec![this.sub(advanced, step), this.add(next[1], step)]
        });
    }
}
