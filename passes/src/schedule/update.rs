//! Updates, which write in place.
//!
//! The extents that must run in order become plain loops around a nest of the others. A scatter of single elements has no
//! others, and so would get no vectors at all. But only its combining needs an order. So it runs in *strips*: vectors
//! compute the places and the values of a strip into scratch memory, and then a plain loop combines those.
//!
//! ```text
//! for i in 0..n:  y[row[i]] += v[i] * x[column[i]]
//!
//! for each strip:
//!   parallel j:  places[j], values[j] = row[i + j], v[i + j] * x[column[i + j]]
//!   for j:       y[places[j]] += values[j]
//! ```

use weir_dialects::views::UpdateOp;
use weir_dialects::{Element, IntPredicate, Key, Op, OpKind, Rewrite, Type, Value, Values};

use super::bufferize::Bufferize;
use crate::analysis::cost::region_cost;
use crate::analysis::stage::{static_size, typical_size};
use crate::emit::Control;

/// The writes of a strip. Its scratch memory stays in the first-level cache.
const STRIP: i64 = 256;
/// With fewer writes, or less work for each, the detour through memory costs more than vectors save.
const FEWEST_STRIPPED_WRITES: f64 = 64.0;
const LEAST_STRIPPED_COST: f64 = 6.0;
/// A window of so few elements is written out. As a masked vector, its store would stall the next load near it.
const MOST_SCALAR_WRITES: i64 = 3;

/// Whether to write, the position in the memory of the targets, and a value for each.
struct Write {
    is_made: Value,
    position: Value,
    values: Values,
}

impl<'a> Bufferize<'a> {
    pub(super) fn update(&mut self, op: &'a Op) {
        let source = self.source();
        let update = UpdateOp::new(op);
        let (in_order, any_order) = update.extents().split_at(update.serial() as usize);
        let last_in_order = &in_order[in_order.len().saturating_sub(1)..];
        let runs_in_strips = !source.attrs.flag(Key::Vulkan)
            && static_size(source, any_order) == Some(1)
            && typical_size(source, last_in_order) >= FEWEST_STRIPPED_WRITES
            && region_cost(source, update.writes()) >= LEAST_STRIPPED_COST;
        let writes_scalars = !source.attrs.flag(Key::Vulkan)
            && !in_order.is_empty()
            && static_size(source, any_order).is_some_and(|count| count <= MOST_SCALAR_WRITES);
        let [in_order, any_order] = [in_order, any_order].map(|extents| self.get_all(extents));
        if runs_in_strips {
            return self.update_in_strips(update, &in_order);
        }
        self.for_box(&in_order, &[], |this, outer| {
            let write = |this: &mut Self, inner: &[Value]| {
                let write = this.write_at(update, &[outer, inner].concat());
                this.combine_write(update, &write);
            };
            if writes_scalars {
                let window: Vec<_> = any_order.iter().filter_map(|&extent| this.constant_int(extent)).collect();
                this.every_index(&window).iter().for_each(|inner| write(this, inner));
            } else {
                this.parallel(&any_order, write);
            }
        });
    }

    fn write_at(&mut self, update: UpdateOp<'a>, index: &[Value]) -> Write {
        let yielded = self.apply(update.writes(), index);
        let (index, values) = yielded[1..].split_at(yielded.len() - 1 - update.results.len());
        Write { is_made: yielded[0], position: self.address(update.result(), index)[1], values: values.into() }
    }

    fn combine_write(&mut self, update: UpdateOp<'a>, write: &Write) {
        self.when(write.is_made, |this| {
            let addresses: Vec<_> = update.results.iter().map(|result| [this.get(result), write.position]).collect();
            let old: Values = addresses.iter().map(|&address| this.load_now(address)).collect();
            let combined = this.apply(update.combiner(), &[&old[..], &write.values].concat());
            addresses.into_iter().zip(combined).for_each(|(address, value)| this.store(value, address));
        });
    }

    fn update_in_strips(&mut self, update: UpdateOp<'a>, in_order: &[Value]) {
        let source = self.source();
        let (&length, outer) = in_order.split_last().expect("an extent that runs in order");
        let is_narrow = source.ty(update.result()).count().is_some_and(|count| count <= i32::MAX.into());
        let place_element = if is_narrow { Element::I32 } else { Element::Index };
        let mut strip = |element| self.push(Op::new(OpKind::Alloca, &[]), &[Type::memref(element, &[STRIP])])[0];
        let places = strip(place_element);
        let values: Values = update.results.iter().map(|result| strip(source.ty(result).element())).collect();
        let zero = self.index(0);
        // A write that is not made has this place.
        let nowhere = self.int(place_element.into(), -1);
        self.for_box(outer, &[], |this, outer| {
            this.for_each([zero, length], STRIP, |this, first| {
                let left = this.sub(length, first);
                let count = this.at_most(left, STRIP);
                this.parallel(&[count], |this, offset| {
                    let mut index = Values::from(outer);
                    index.push(this.add(first, offset[0]));
                    index.resize(update.extents().len(), zero);
                    let write = this.write_at(update, &index);
                    let place = this.resize(write.position, place_element, true);
                    let place = this.select(write.is_made, place, nowhere);
                    this.store(place, [places, offset[0]]);
                    values.iter().zip(write.values).for_each(|(&memory, value)| this.store(value, [memory, offset[0]]));
                });
                this.for_each([zero, count], 1, |this, offset| {
                    let place = this.load_now([places, offset]);
                    let write = Write {
                        is_made: this.cmpi(IntPredicate::Ne, place, nowhere),
                        position: this.resize(place, Element::Index, true),
                        values: values.iter().map(|&memory| this.load_now([memory, offset])).collect(),
                    };
                    this.combine_write(update, &write);
                });
            });
        });
    }
}
