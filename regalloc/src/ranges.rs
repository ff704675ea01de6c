//! The live ranges that get colours: each value's home, and the pieces of a spilled value that are in registers.

use bumpalo::collections::Vec as BumpVec;

use crate::flow::{Interval, Point};
use crate::{BankId, ClassId, Inst, Value};

/// An index into [`Ranges::all`].
pub type RangeId = u32;

#[derive(Clone, Copy)]
pub struct LiveRange<'a> {
    pub value: Value,
    pub class: ClassId,
    /// The point that dominates all the others.
    pub origin: Point,
    pub intervals: &'a [Interval],
}

/// The registers that one instruction destroys, or needs for its fixed operands.
#[derive(Clone, Copy)]
pub struct Hazard {
    pub inst: Inst,
    pub early: Point,
    pub bank: BankId,
    pub units: u64,
}

pub struct Ranges<'a> {
    /// Range `n` is the home of value `n`, with no intervals for a constant. The pieces follow.
    pub all: BumpVec<'a, LiveRange<'a>>,
    /// The first piece of each value, and the end of the last. A piece is one interval.
    pub first_piece: &'a [RangeId],
    /// In layout order.
    pub hazards: BumpVec<'a, Hazard>,
}

impl Ranges<'_> {
    pub fn pieces(&self, value: Value) -> std::ops::Range<RangeId> {
        self.first_piece[value.index()]..self.first_piece[value.index() + 1]
    }

    /// The range that holds `value` at `point`: a piece if there is one, or else its home.
    pub fn at(&self, value: Value, point: Point) -> RangeId {
        let ids = self.pieces(value);
        let pieces = &self.all[ids.start as usize..ids.end as usize];
        let index = pieces.partition_point(|piece| piece.intervals[0].end <= point);
        let found = pieces.get(index).is_some_and(|piece| piece.origin <= point);
        if found { ids.start + index as RangeId } else { value.0 }
    }

    /// The hazards of `bank` that `range` must survive.
    pub fn crossed(&self, range: RangeId, bank: BankId) -> impl Iterator<Item = &Hazard> {
        self.all[range as usize].intervals.iter().flat_map(move |interval| {
            let first = self.hazards.partition_point(|hazard| hazard.early < interval.start);
            let inside = self.hazards[first..].iter().take_while(|hazard| hazard.early + 1 < interval.end);
            inside.filter(move |hazard| hazard.bank == bank)
        })
    }
}
