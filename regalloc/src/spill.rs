//! Decides where the values of finite banks are in registers.
//!
//! Every value starts in memory, with a register only at the instructions that need one. Then the regions
//! are taken innermost first, and in each the values claim registers, those with the most uses for their
//! length first: a value from outside a loop claims the loop, and a value defined in it claims its whole
//! life. What is left over keeps a value in a register from one use to the next within a block.

use bumpalo::Bump;
use bumpalo::collections::{CollectIn, Vec as BumpVec};

use crate::flow::{Flow, Interval, ROOT};
use crate::liveness::{Liveness, Occurrence, Role};
use crate::ranges::{Hazard, LiveRange, RangeId, Ranges};
use crate::{Bank, Constraint, Error, Function, RegisterFile, Value};

/// What loading a value at a loop's entry costs, on the scale of [`memory_cost`].
const RELOAD_COST: u32 = 2;

/// What an occurrence costs when its value is in memory.
fn memory_cost(occurrence: Occurrence, is_constant: bool) -> u32 {
    match occurrence.role {
        Role::Operand(Constraint::UseTied | Constraint::UseFixed(_)) | Role::EdgeArg if is_constant => 0,
        Role::Operand(Constraint::UseAnywhere) => 1,
        Role::Operand(constraint) if !constraint.is_def() => RELOAD_COST,
        Role::Operand(_) | Role::Param | Role::EdgeArg => 2 * RELOAD_COST,
    }
}

fn needs_register(occurrence: &Occurrence) -> bool {
    use Constraint::*;
    matches!(occurrence.role, Role::Operand(Use | Def | DefReusing | DefEarly | DefTied))
}

struct Spiller<'a, 'f> {
    function: &'f Function,
    file: &'f RegisterFile,
    flow: &'f Flow<'f>,
    liveness: &'f Liveness<'a>,
    bump: &'a Bump,
    /// The registers still free at each point, for each bank.
    free: &'a mut [&'a mut [u8]],
    /// Where each value has a register so far, in order.
    pieces: &'a mut [BumpVec<'a, Interval>],
    /// Whether each value has a register for its whole life.
    whole: &'a mut [bool],
}

pub fn split<'a>(
    function: &Function,
    file: &RegisterFile,
    flow: &Flow,
    liveness: &Liveness<'a>,
    bump: &'a Bump,
) -> Result<Ranges<'a>, Error> {
    let points = flow.regions[ROOT].extent.end as usize;
    let free = bump.alloc_slice_fill_iter(file.banks.iter().map(|bank| match *bank {
        Bank::Finite(count) => bump.alloc_slice_fill_copy(points, count),
        Bank::Alias | Bank::Append => &mut [],
    }));
    let pieces = bump.alloc_slice_fill_with(function.values.len(), |_| BumpVec::new_in(bump));
    let whole = bump.alloc_slice_fill_iter(function.values.iter().map(|value| file.class(value.class).spill.is_none()));
    let mut spiller = Spiller { function, file, flow, liveness, bump, free, pieces, whole };

    let claims = bump.alloc_slice_fill_with(flow.regions.len(), |_| BumpVec::new_in(bump));
    for value in function.all_values() {
        if !spiller.whole[value.index()] {
            spiller.reserve_operands(value)?;
            for &occurrence in liveness.occurrences(value) {
                let cost = memory_cost(occurrence, function.is_constant(value));
                add_claim(&mut claims[flow.region_of[occurrence.block.index()]], value, cost);
            }
        }
    }
    let mut order: BumpVec<usize> = (0..flow.regions.len()).collect_in(bump);
    order.sort_by_key(|&region| std::cmp::Reverse(flow.regions[region].depth));
    for region in order {
        let own = std::mem::replace(&mut claims[region], BumpVec::new_in(bump));
        spiller.serve(region, own, &mut claims[flow.regions[region].parent]);
    }
    Ok(spiller.finish())
}

/// A value, and what a register for it would save.
type Claim = (Value, u32);

fn add_claim(claims: &mut BumpVec<Claim>, value: Value, saving: u32) {
    match claims.last_mut() {
        Some(last) if last.0 == value => last.1 += saving,
        _ if saving > 0 => claims.push((value, saving)),
        _ => {}
    }
}

/// The parts of `wanted` that `held` leaves out. Each interval of `held` is inside `wanted` or outside it.
fn gaps(wanted: Interval, held: &[Interval]) -> impl Iterator<Item = Interval> {
    let inside = &held[overlapping(wanted, held)];
    let starts = std::iter::once(wanted.start).chain(inside.iter().map(|piece| piece.end));
    let ends = inside.iter().map(|piece| piece.start).chain([wanted.end]);
    starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| Interval { start, end })
}

fn overlapping(wanted: Interval, held: &[Interval]) -> std::ops::Range<usize> {
    held.partition_point(|piece| piece.end <= wanted.start)..held.partition_point(|piece| piece.start < wanted.end)
}

impl<'a> Spiller<'a, '_> {
    fn bank(&self, value: Value) -> usize {
        self.file.class(self.function.class(value)).bank.into()
    }

    fn reserve_operands(&mut self, value: Value) -> Result<(), Error> {
        let bank = self.bank(value);
        let occurrences = self.liveness.occurrences(value);
        let pieces = &mut self.pieces[value.index()];
        pieces.reserve_exact(occurrences.len());
        for occurrence in occurrences.iter().filter(|occurrence| needs_register(occurrence)) {
            if pieces.last() != Some(&occurrence.extent) {
                pieces.push(occurrence.extent);
                for free in &mut self.free[bank][occurrence.extent.points()] {
                    *free = free.checked_sub(1).ok_or(Error::TooManyOperands(bank as u8))?;
                }
            }
        }
        Ok(())
    }

    /// Takes a register for `value` wherever in `wanted` it has none, if there is one at every such point.
    fn take(&mut self, value: Value, wanted: &[Interval]) -> bool {
        let bank = self.bank(value);
        let (free, held) = (&mut *self.free[bank], &self.pieces[value.index()]);
        let fits = wanted.iter().all(|&part| gaps(part, held).all(|gap| !free[gap.points()].contains(&0)));
        if fits {
            for &part in wanted {
                gaps(part, held).for_each(|gap| free[gap.points()].iter_mut().for_each(|free| *free -= 1));
            }
        }
        fits
    }

    /// Makes one piece of `wanted` and of the pieces that it overlaps, if there is room.
    fn take_piece(&mut self, value: Value, mut wanted: Interval) -> bool {
        let pieces = &self.pieces[value.index()];
        let joined = overlapping(wanted, pieces);
        if let Some((first, last)) = pieces[joined.clone()].first().zip(pieces[joined.clone()].last()) {
            wanted = Interval { start: wanted.start.min(first.start), end: wanted.end.max(last.end) };
        }
        let fits = self.take(value, &[wanted]);
        if fits {
            self.pieces[value.index()].splice(joined, [wanted]);
        }
        fits
    }

    fn serve(&mut self, region: usize, mut claims: BumpVec<'a, Claim>, parent_claims: &mut BumpVec<'a, Claim>) {
        let (extent, liveness) = (self.flow.regions[region].extent, self.liveness);
        claims.retain(|claim| !self.whole[claim.0.index()]);
        claims.sort_unstable();
        claims.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        let is_local = |value| liveness.definition(value).is_some_and(|def| extent.contains(def.extent.start));
        let mut queue: BumpVec<(u32, Value)> = BumpVec::with_capacity_in(claims.len(), self.bump);
        queue.extend(claims.iter().map(|&(value, saving)| {
            let wanted = if is_local(value) { liveness.intervals(value) } else { std::slice::from_ref(&extent) };
            let length: u32 = wanted.iter().map(|part| part.end - part.start).sum();
            // Floats that are not negative sort as their bits do.
            ((length as f32 / saving as f32).to_bits(), value)
        }));
        queue.sort_unstable();

        let mut bridges = BumpVec::new_in(self.bump);
        for (_, value) in queue {
            if is_local(value) && self.take(value, liveness.intervals(value)) {
                self.whole[value.index()] = true;
            } else if !is_local(value) && region != ROOT && self.take_piece(value, extent) {
                add_claim(parent_claims, value, RELOAD_COST);
            } else {
                bridges.extend(self.bridges(value, region).map(|bridge| (bridge.end - bridge.start, value, bridge)));
            }
        }
        bridges.sort_unstable();
        for (_, value, bridge) in bridges {
            self.take_piece(value, bridge);
        }
    }

    /// The stretches from each occurrence of `value` to the next, in the blocks directly in `region`.
    fn bridges(&self, value: Value, region: usize) -> impl Iterator<Item = Interval> {
        let extent = self.flow.regions[region].extent;
        let all = self.liveness.occurrences(value);
        let inside = &all[all.partition_point(|occurrence| occurrence.extent.start < extent.start)..];
        let pairs = inside.windows(2).take_while(move |pair| pair[1].extent.end <= extent.end);
        pairs.filter_map(move |pair| {
            let (from, to) = (pair[0], pair[1]);
            let local = from.block == to.block && self.flow.region_of[from.block.index()] == region;
            let saves = memory_cost(to, self.function.is_constant(value)) > 0 && from.extent.end < to.extent.end;
            let bridge = Interval { start: from.extent.start, end: to.extent.end };
            let can_start = needs_register(&from) || from.role == Role::Operand(Constraint::UseAnywhere);
            (local && saves && can_start).then_some(bridge)
        })
    }

    fn finish(self) -> Ranges<'a> {
        let Spiller { function, file, liveness, bump, whole, .. } = self;
        let hazards = hazards(function, file, self.flow, bump);
        let pieces: &'a [BumpVec<Interval>] = self.pieces;
        let mut all = BumpVec::with_capacity_in(2 * function.values.len(), bump);
        all.extend(function.all_values().map(|value| {
            let class = function.class(value);
            LiveRange {
                value,
                class: if whole[value.index()] { class } else { file.memory_class(class) },
                origin: liveness.definition(value).map_or(0, |def| def.extent.start),
                intervals: liveness.intervals(value),
            }
        }));
        let first_piece = bump.alloc_slice_fill_copy(function.values.len() + 1, all.len() as RangeId);
        for value in function.all_values() {
            if !whole[value.index()] {
                all.extend(pieces[value.index()].iter().map(|piece| LiveRange {
                    value,
                    class: function.class(value),
                    origin: piece.start,
                    intervals: std::slice::from_ref(piece),
                }));
            }
            first_piece[value.index() + 1] = all.len() as RangeId;
        }
        Ranges { all, first_piece, hazards }
    }
}

fn hazards<'a>(function: &Function, file: &RegisterFile, flow: &Flow, bump: &'a Bump) -> BumpVec<'a, Hazard> {
    let mut hazards = BumpVec::new_in(bump);
    let mut add = |inst, bank, units| hazards.push(Hazard { inst, early: flow.early(inst), bank, units });
    for clobber in &function.clobbers {
        add(clobber.inst, clobber.bank, clobber.units);
    }
    for inst in function.blocks().flat_map(|block| function.insts(block)) {
        for operand in function.operands(inst) {
            if let Some(unit) = operand.constraint.fixed_unit() {
                add(inst, file.class(function.class(operand.value)).bank, 1 << unit);
            }
        }
    }
    hazards.sort_unstable_by_key(|hazard| (hazard.inst, hazard.bank));
    hazards.dedup_by(|next, kept| {
        ((next.inst, next.bank) == (kept.inst, kept.bank)).then(|| kept.units |= next.units).is_some()
    });
    hazards
}
