//! Greedy colouring in dominance order, widest ranges first.
//!
//! Why this cannot fail: of two SSA ranges that overlap, one is live where the other is defined. So when a range's turn
//! comes, its coloured neighbours are all live at its definition. The spiller has left a register at every point, so they
//! cannot hold them all. In an unbounded bank the widest go first, so that narrow ranges fill the gaps between them.
//!
//! The first range of a group to be coloured reserves that colour for the others. An unbounded bank always
//! honours reservations. A finite bank breaks one only where no other register is free, at the cost of a move.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use petgraph::visit::IntoNeighbors;

use crate::coalesce::Groups;
use crate::flow::{Flow, Point, ROOT};
use crate::interference::Interference;
use crate::ranges::{RangeId, Ranges};
use crate::{Bank, BankId, RegisterFile};

/// For a unit that is not chosen yet, and for the end of a group.
const NONE: u32 = u32::MAX;

/// How many ranges of a group a finite bank considers at once, which keeps long chains linear.
const LOOKAHEAD: usize = 48;

/// The most neighbours that an unbounded bank looks at for one group. All of them would take quadratic time.
const MOST_NEIGHBOURS: usize = 256;

pub struct Colouring {
    /// The first unit of each range.
    pub units: Vec<u32>,
    pub bank_sizes: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Node {
    /// The first unit that the range has, or that its group has reserved for it.
    unit: u32,
    width: u8,
    is_final: bool,
    /// The next range of the group, in colouring order.
    next: RangeId,
}

pub fn colour(file: &RegisterFile, flow: &Flow, ranges: &Ranges, groups: &Groups) -> Colouring {
    let class = |range: RangeId| file.class(ranges.all[range as usize].class);
    let order = colouring_order(file, flow, ranges);
    // The ranges of each group are linked in that order.
    let mut nodes = vec![Node { unit: NONE, width: 0, is_final: false, next: NONE }; ranges.all.len()];
    let mut first_of_group = vec![NONE; ranges.all.len()];
    for &range in order.iter().rev() {
        let next = std::mem::replace(&mut first_of_group[groups.leader[range as usize] as usize], range);
        nodes[range as usize] = Node { unit: NONE, width: class(range).width, is_final: false, next };
    }

    let mut bank_sizes = vec![0; file.banks.len()];
    let together = |&a: &RangeId, &b: &RangeId| {
        let (a, b) = (class(a), class(b));
        a.bank == b.bank && (a.width == b.width || file.banks[usize::from(a.bank)] != Bank::Append)
    };
    for members in order.chunk_by(together) {
        let bank = class(members[0]).bank;
        let graph = Interference::new(&ranges.all, members, flow.regions[ROOT].extent.end);
        let size = &mut bank_sizes[usize::from(bank)];
        match file.banks[usize::from(bank)] {
            Bank::Finite(count) => colour_registers(&graph, members, &mut nodes, (bank, count), ranges, groups),
            Bank::Alias | Bank::Append => colour_slots(&graph, members, &mut nodes, ranges),
        }
        // In a bank that appends its widths, these come after those that are done.
        let base = *size;
        for &range in members {
            let node = &mut nodes[range as usize];
            node.unit += base;
            *size = (*size).max(node.unit + u32::from(node.width));
        }
    }
    Colouring { units: nodes.iter().map(|node| node.unit).collect(), bank_sizes }
}

/// By bank, then from wide to narrow, and then with each definition after those that dominate it.
fn colouring_order(file: &RegisterFile, flow: &Flow, ranges: &Ranges) -> Vec<RangeId> {
    let live = ranges.all.iter().zip(0..).filter(|(range, _)| !range.intervals.is_empty());
    let keyed = live.map(|(range, id): (_, RangeId)| {
        let class = file.class(range.class);
        let block_rank = flow.rank[flow.block_at(range.origin).index()];
        (class.bank, Reverse(class.width), block_rank, range.origin, id)
    });
    let mut keyed: Vec<_> = keyed.collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(.., id)| id).collect()
}

/// `first` and the ranges of its group that are coloured after it.
fn rest_of_group(nodes: &[Node], first: RangeId) -> impl Iterator<Item = RangeId> {
    std::iter::successors(Some(first), |&range| Some(nodes[range as usize].next).filter(|&next| next != NONE))
}

/// Gives `unit` to `range`, and reserves it for the next of its group, up to `limit` ranges in all.
fn reserve(nodes: &mut [Node], mut range: RangeId, unit: u32, limit: usize) {
    for _ in 0..limit {
        let Some(node) = nodes.get_mut(range as usize) else { break };
        node.unit = unit;
        range = node.next;
    }
}

/// Finds a run of units that nothing needs from some point on, as linear scan does.
#[derive(Default)]
struct Vacancies {
    /// For each unit, where the last range that has it ends.
    ends: Vec<Point>,
    /// The runs of `width` units below `listed`, earliest end first. An end that is out of date is too early.
    queue: BinaryHeap<Reverse<(Point, usize)>>,
    width: usize,
    listed: usize,
}

impl Vacancies {
    fn occupy(&mut self, run: std::ops::Range<usize>, end: Point) {
        self.ends.resize(self.ends.len().max(run.end), 0);
        self.ends[run].iter_mut().for_each(|last| *last = end.max(*last));
    }

    fn find(&mut self, start: Point, width: usize) -> Option<usize> {
        if self.width != width {
            self.queue.clear();
            (self.width, self.listed) = (width, 0);
        }
        self.queue.extend((self.listed..self.ends.len()).step_by(width).map(|unit| Reverse((self.ends[unit], unit))));
        self.listed = self.ends.len();
        loop {
            let mut earliest = self.queue.peek_mut()?;
            let Reverse((end, unit)) = *earliest;
            if end == self.ends[unit] {
                return (end <= start).then_some(unit);
            }
            *earliest = Reverse((self.ends[unit], unit));
        }
    }
}

/// Gives each whole group the lowest run of units that no neighbour of any of its ranges has. A group with very many
/// neighbours takes a vacant run instead, and so leaves unused only the gaps between ranges that are already coloured.
fn colour_slots(graph: impl IntoNeighbors<NodeId = RangeId>, order: &[RangeId], nodes: &mut [Node], ranges: &Ranges) {
    // For each unit, the last range that found it taken, so that nothing needs clearing.
    let mut taken_for: Vec<RangeId> = Vec::new();
    let mut vacancies = Vacancies::default();
    for &range in order {
        if nodes[range as usize].unit != NONE {
            continue;
        }
        let intervals = rest_of_group(nodes, range).flat_map(|member| ranges.all[member as usize].intervals);
        let (start, end) = intervals.fold((Point::MAX, 0), |(start, end), it| (start.min(it.start), end.max(it.end)));
        let mut neighbours = rest_of_group(nodes, range).flat_map(|member| graph.neighbors(member));
        for neighbour in neighbours.by_ref().take(MOST_NEIGHBOURS) {
            match nodes[neighbour as usize] {
                Node { unit: NONE, .. } => {}
                Node { unit, width: 1, .. } => taken_for[unit as usize] = range,
                Node { unit, width, .. } => taken_for[unit as usize..][..width.into()].fill(range),
            }
        }
        let is_crowded = neighbours.next().is_some();
        drop(neighbours);
        // No neighbour is narrower, so the first unit of a run speaks for all of it.
        let width = usize::from(nodes[range as usize].width);
        let free = match is_crowded {
            true => vacancies.find(start, width),
            false => taken_for.iter().step_by(width).position(|&by| by != range).map(|run| run * width),
        };
        let unit = free.unwrap_or(taken_for.len());
        taken_for.resize(taken_for.len().max(unit + width), NONE);
        vacancies.occupy(unit..unit + width, end);
        reserve(nodes, range, unit as u32, usize::MAX);
    }
}

/// Gives each range the register that its group has reserved, if no neighbour holds that. Otherwise it narrows the free
/// registers by one preference after another, as long as some are left, and takes the lowest. A set is a bit for each unit.
fn colour_registers(
    graph: impl IntoNeighbors<NodeId = RangeId>,
    order: &[RangeId],
    nodes: &mut [Node],
    (bank, count): (BankId, u8),
    ranges: &Ranges,
    groups: &Groups,
) {
    let bit = |unit: u32| 1u64.checked_shl(unit).unwrap_or(0);
    // The registers that neighbours hold, and those that they have reserved.
    let neighbours_units = |nodes: &[Node], range| {
        graph.neighbors(range).map(|neighbour| nodes[neighbour as usize]).fold((0, 0), |(held, reserved), node| {
            (held | if node.is_final { bit(node.unit) } else { 0 }, reserved | bit(node.unit))
        })
    };
    let clobbered = |range| ranges.crossed(range, bank).fold(0, |units, hazard| units | hazard.units);
    for &range in order {
        let (held, reserved) = neighbours_units(nodes, range);
        let mut choice = u64::MAX >> (64 - count) & !held;
        if choice & bit(nodes[range as usize].unit) == 0 {
            let mut prefer = |wanted: u64| {
                if choice & wanted != 0 {
                    choice &= wanted;
                }
            };
            prefer(!reserved);
            prefer(!clobbered(range));
            for member in rest_of_group(nodes, range).take(LOOKAHEAD).skip(1) {
                prefer(!neighbours_units(nodes, member).1);
                prefer(!clobbered(member));
            }
            prefer(groups.wish[groups.leader[range as usize] as usize].map_or(0, |unit| 1 << unit));
            debug_assert_ne!(choice, 0, "spilling leaves a register at every point");
            reserve(nodes, range, choice.trailing_zeros(), LOOKAHEAD);
        } else if let Some(next) = nodes.get(nodes[range as usize].next as usize)
            && next.unit == NONE
        {
            // The reservation ends here, and the group goes on.
            reserve(nodes, range, nodes[range as usize].unit, LOOKAHEAD);
        }
        nodes[range as usize].is_final = true;
    }
}
