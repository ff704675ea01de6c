//! Transposes a list of short records, such as points in space, for a stage that would gather their fields many times.
//!
//! In `map(i) { reduce(j) { points[j, 0] - points[i, 0] } }` the vectors run along `j`, and each would be a gather with a
//! stride of three. From a copy `fields[0, j]` it is a plain load. The copy costs one pass over the list.

use smallvec::SmallVec;
use weir_dialects::views::{MapOp, ReadOp};
use weir_dialects::{Definition, Function, Mapping, Op, OpKind, Rewrite, Type, Value, Values, rewriter};

use super::Plans;
use super::summary::{Read, Weight, summarize};
use crate::analysis::reduction::SHORT_SUM;
use crate::analysis::stage::typical_size;
use crate::emit::{Control, Emit};

/// Fewer records do not fill a vector.
const FEWEST_RECORDS: i64 = 16;
/// How often each element must be read to pay for the copy.
const FEWEST_READS: i64 = 16;
/// A record of more fields than this fills enough of a vector by itself.
const MOST_NARROW_FIELDS: i64 = 4;

/// Each is a tensor and the index that it is read at.
type Reads<'a> = SmallVec<[(Value, &'a [Value]); 3]>;

struct Layouts<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    plans: Plans<Reads<'a>>,
    /// The reads of the stage at hand that go to a transposed copy.
    redirected: Reads<'a>,
}

rewriter!(Layouts: Emit);

/// `None` if no stage gains from it.
pub fn transpose_records(function: &Function) -> Option<Function> {
    let plans = Plans::find(function, plan)?;
    let out = Emit::like(function);
    Some(Layouts { out, mapping: Mapping::new(function), plans, redirected: Reads::new() }.rewrite_function())
}

fn is_list_of_records(ty: Type) -> bool {
    matches!(ty.dims()[..], [.., records, 2..=SHORT_SUM] if records >= FEWEST_RECORDS)
}

fn plan<'a>(function: &'a Function, op: &'a Op) -> Option<Reads<'a>> {
    let map = (op.kind == OpKind::Map).then(|| MapOp::new(op))?;
    let reads_list =
        |op: &Op| op.kind == OpKind::TensorExtract && is_list_of_records(function.ty(ReadOp::new(op).source()));
    let summary = function.any_op(map.body(), &reads_list).then(|| summarize(function, op))?;
    let gaining = summary.reads.iter().filter(|read| gains_by_transpose(function, map, read));
    Some(gaining.map(|read| (read.tensor, read.index)).collect()).filter(|reads: &Reads| !reads.is_empty())
}

fn gains_by_transpose(function: &Function, map: MapOp, read: &Read) -> bool {
    let ty = function.ty(read.tensor);
    let (&[.., record, field], Some(elements)) = (read.index, ty.count()) else { return false };
    let counters = function.region_args(map.body());
    // Vectors run along the last axis of the map, or along a reduction.
    let map_runs_across = counters.last() == Some(&record) && !counters.contains(&field);
    let is_reduced = matches!(function.definition(record), Definition::Argument(_)) && !counters.contains(&record);
    let fields_are_narrow = counters.last() == Some(&field) && ty.dim(ty.rank() - 1) <= MOST_NARROW_FIELDS;
    let reduction_runs_across =
        is_reduced && read.within == Weight::Reduces && (fields_are_narrow || function.constant_int(field).is_some());
    let is_reused = typical_size(function, map.extents()) * read.repeats >= (FEWEST_READS * elements) as f64;
    // A product packs its operands itself, unless it has so few terms that it runs as a map.
    let is_packed = read.within == Weight::Contracts && read.repeats > MOST_NARROW_FIELDS as f64;
    is_list_of_records(ty) && (map_runs_across || reduction_runs_across) && is_reused && !is_packed
}

fn with_last_two_swapped(mut values: Values) -> Values {
    let count = values.len();
    values.swap(count - 2, count - 1);
    values
}

impl<'a> Rewrite<'a> for Layouts<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        if let Some(reads) = self.plans.take(op) {
            reads.iter().for_each(|&(tensor, _)| _ = self.transposed(tensor));
            self.redirected = reads;
            self.copy(op);
            self.redirected.clear();
        } else if let Some(read) =
            ReadOp::of(op).filter(|read| self.redirected.contains(&(read.source(), read.indices())))
        {
            let copy = self.transposed(read.source());
            let index = with_last_two_swapped(self.get_all(read.indices()));
            let element = self.extract(copy, &index);
            self.set(op.result(), element);
        } else {
            self.copy(op);
        }
    }
}

impl Layouts<'_> {
    /// The copy of `old` with each field contiguous. Later stages in the same scope share it.
    fn transposed(&mut self, old: Value) -> Value {
        self.recall((old, 0), &[]).unwrap_or_else(|| {
            let tensor = self.get(old);
            let dims = with_last_two_swapped(self.dims(tensor));
            let copy = self.map_of(&dims, |this, index| {
                Values::from_elem(this.extract(tensor, &with_last_two_swapped(index.into())), 1)
            })[0];
            self.remember((old, 0), &[], copy);
            copy
        })
    }
}
