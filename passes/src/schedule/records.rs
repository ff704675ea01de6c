//! Vectors along a list of short records, such as complex numbers or points in space, without gathers or scatters.
//!
//! A load of one field takes whole vectors of the list, and shuffles that field out of them. A nest that stores all the
//! fields computes a vector of each, and shuffles them together:
//!
//! ```text
//! hal.parallel(n, 2) { store(j == 0 ? re[i] : im[i], y, 2 * i + j) }
//! for i in 0..n, by 4:  vector.store(shuffle(re[i..i + 4], im[i..i + 4]) [0, 4, 1, 5, 2, 6, 3, 7], y, 2 * i)
//! ```

use std::ops::Range;

use weir_dialects::views::{LoopOp, WriteOp};
use weir_dialects::{Attr, Element, IntPredicate, Key, Op, OpKind, Rewrite, Type, Value, Values};

use super::nest::Stepping;
use super::strides::{Axis, NARROW_BYTES, Strides};
use super::{Part, Schedule};
use crate::analysis::cost::region_cost;

/// With more fields than this, the shuffles cost as much as a gather.
const MOST_FIELDS: i64 = 4;
/// There is a copy of the body for each field, so the body must not cost more than this.
const MOST_BODY_COST: f64 = 512.0;

/// Whether elements that are `stride` apart are one field of such records. Narrow ones have no cheap shuffles.
pub(super) fn is_field(element: Element, stride: i64) -> bool {
    (2..=MOST_FIELDS).contains(&stride) && element.bytes() as u32 >= NARROW_BYTES
}

impl<'a> Schedule<'a> {
    fn shuffle(&mut self, a: Value, b: Value, picks: impl Iterator<Item = i64>) -> Value {
        let picks: Vec<i64> = picks.collect();
        let ty = Type::Vector(self.ty(a).element(), picks.len() as u32);
        self.pure(Op::new(OpKind::Shuffle, &[a, b]).with(Key::Mask, Attr::Ints(picks.into())), ty)
    }

    /// For the elements at `offsets` from the first lane's, whether each is the field of a lane that `mask` has.
    fn field_mask(&mut self, mask: Value, stride: i64, offsets: Range<i64>, element: Element) -> Value {
        // Masks have no shuffles of their own, so this one passes through integers as wide as the elements.
        let integer = if element.bytes() == 8 { Element::I64 } else { Element::I32 };
        let wide = self.resize(mask, integer, true);
        let lanes = self.lanes.count;
        let zeros = self.constant(Type::Vector(integer, lanes), 0);
        let first_zero = i64::from(lanes);
        let picks = offsets.map(|at| if at % stride == 0 { at / stride } else { first_zero });
        let spread = self.shuffle(wide, zeros, picks);
        let spread_type = self.ty(spread);
        let zeros = self.constant(spread_type, 0);
        self.cmpi(IntPredicate::Slt, spread, zeros)
    }

    /// The elements of `memory` from `first` on that are `stride` apart. It reads nothing past the last of them, and
    /// under a mask nothing but those of the active lanes.
    pub(super) fn load_field(&mut self, memory: Value, first: Value, stride: i64) -> Value {
        let (element, lanes) = (self.ty(memory).element(), i64::from(self.lanes.count));
        let head_lanes = (stride - 1) * lanes;
        let tail_start = (lanes - 1) * stride + 1 - lanes;
        let [head, tail] = [(0, head_lanes), (tail_start, lanes)].map(|(offset, count)| {
            let position = self.affine(first, 1, offset);
            let ty = Type::Vector(element, count as u32);
            let Some(mask) = self.lanes.mask else { return self.typed(OpKind::VectorLoad, &[memory, position], ty) };
            let mask = self.field_mask(mask, stride, offset..offset + count, element);
            let zeros = self.constant(ty, 0);
            self.typed(OpKind::MaskedLoad, &[memory, position, mask, zeros], ty)
        });
        let offsets = (0..lanes).map(|lane| lane * stride);
        self.shuffle(head, tail, offsets.map(|at| if at < head_lanes { at } else { head_lanes + at - tail_start }))
    }

    /// One vector with the first lane of each of `fields`, then the second of each, and so on.
    fn interleaved(&mut self, fields: &[Value]) -> Value {
        let (lanes, count) = (i64::from(self.lanes.count), fields.len() as i64);
        let (&last, others) = fields.split_last().expect("a field");
        let mut joined = others[0];
        for (before, &field) in (1..).zip(&others[1..]) {
            joined = self.shuffle(joined, field, 0..(before + 1) * lanes);
        }
        self.shuffle(joined, last, (0..count * lanes).map(|at| at % count * lanes + at / count))
    }

    /// Schedules the nest and returns true, if it stores whole records.
    pub(super) fn interleaving_nest(
        &mut self,
        nest: &'a Op,
        strides: &Strides,
        axes: &[Axis],
        part: Option<Part>,
    ) -> bool {
        let source = self.source();
        let body = LoopOp::new(nest).body();
        let [others @ .., records, fields @ Axis { size: Some(count), .. }] = axes else { return false };
        let lanes = self.register_lanes(strides);
        let (stores, computation): (Vec<_>, Vec<_>) =
            source.region_ops(body).filter(|op| !op.kind.is_terminator()).partition(|op| op.kind == OpKind::Store);
        let stores_records = |store: &&Op| {
            let store = WriteOp::new(store);
            let store_strides = [records, fields].map(|axis| strides.stride(store.indices()[0], axis));
            store_strides == [*count, 1] && is_field(source.ty(store.value()).element(), *count)
        };
        let is_suited = strides.can_vectorize
            && records.typical_size() >= lanes.into()
            && !stores.is_empty()
            && stores.iter().all(stores_records)
            // A reduction may do better with vectors along its own terms.
            && !source.any_op(body, &|op| LoopOp::of(op).is_some())
            && region_cost(source, body) <= MOST_BODY_COST;
        if !is_suited {
            return false;
        }
        let stepping = Stepping { lanes, unroll: 1, may_overlap: true };
        self.share_out(others, Some((records, stepping.width())), part, |this, bounds| {
            this.lane_loop(records, bounds, stepping, |this, _| {
                // The first field comes last, so that the positions of the stores are left at the start of the records.
                let mut values: Vec<Values> = vec![Values::new(); stores.len()];
                for field in (0..*count).rev() {
                    let field = this.index(field);
                    this.set(fields.counter, field);
                    this.rewrite_ops(computation.iter().copied());
                    if this.lanes.mask.is_some() {
                        this.rewrite_ops(stores.iter().copied());
                        continue;
                    }
                    for (store, fields) in stores.iter().zip(&mut values) {
                        fields.insert(0, this.vector(WriteOp::new(store).value()));
                    }
                }
                for (store, fields) in stores.iter().zip(values).filter(|(_, fields)| !fields.is_empty()) {
                    let (store, records) = (WriteOp::new(store), this.interleaved(&fields));
                    let place = [this.get(store.target()), this.get(store.indices()[0])];
                    this.effect(OpKind::VectorStore, &[records, place[0], place[1]]);
                }
            });
        });
        true
    }
}
