//! Decides which consecutive stages share a kernel. There are two reasons to.
//!
//! - Each needs only the same row of those before it. Then the leading axes become one loop around them all, and a row
//!   goes from stage to stage while it is in cache. A softmax is three such stages:
//!
//!   ```text
//!   for i:  m = max(x[i, :]);  e[:] = exp(x[i, :] - m);  y[i, :] = e[:] / sum(e[:])
//!   ```
//!
//!   This is right because every read of an earlier member has the loop's own counters as its leading indices.
//! - Each is too [small](super::small) to share between threads. Then they run one after another on one thread, and save
//!   dispatches. The loops and branches around such stages join them, so a simulation of many steps is one dispatch.

use rustc_hash::FxHashSet;
use weir_dialects::views::{LoopOp, UpdateOp};
use weir_dialects::{Function, Op, OpKind, Value};

use super::summary::{Summary, Weight, summarize};
use crate::analysis::stage::{extents, is_stage, static_size, typical_size};

/// The least work, in additions, that is worth handing to another thread.
pub(super) const WORK_PER_PART: f64 = 65536.0;
/// Less work than this would not make two parts.
const SERIAL_WORK: f64 = 2.0 * WORK_PER_PART;
/// A row must have this many elements or terms, to fill vectors and hide the cost of its loops.
const SHORTEST_ROW: f64 = 8.0;
/// Fewer rows are too few to share between threads.
const FEWEST_ROWS: f64 = 4.0;
/// The most elements of the temporaries that a kernel keeps in scratch memory. As `f32` they fit a second-level cache.
pub(super) const MOST_LOCAL_ELEMENTS: f64 = 40_000.0;
/// Long kernels are slow to compile, and seldom equal to one another. A loop or a branch counts as one stage here.
const MOST_STAGES: usize = 12;
/// The cost of writing one element, where reading one costs 1.
const STORE_COST: f64 = 2.0;

/// A stage in a group.
pub(super) struct Member<'a> {
    pub op: &'a Op,
    pub extents: &'a [Value],
    pub summary: Summary<'a>,
}

impl<'a> Member<'a> {
    pub fn new(function: &'a Function, op: &'a Op) -> Self {
        Member { op, extents: extents(op), summary: summarize(function, op) }
    }

    /// The work of one element, divided by the terms of its largest reduction.
    pub fn work_per_term(&self, function: &Function) -> f64 {
        let loads: f64 = self.summary.reads.iter().map(|read| read.repeats).sum();
        let stores = match self.op.kind {
            OpKind::MapBlocks => function.yielded(LoopOp::new(self.op).body()).len(),
            _ => self.op.results.len(),
        };
        let work = self.summary.cost + loads + STORE_COST * stores as f64;
        work / typical_size(function, self.summary.reduced).max(1.0)
    }

    /// Infinite if it is dynamic.
    fn work(&self, function: &Function) -> f64 {
        match (static_size(function, self.extents), static_size(function, self.summary.reduced)) {
            (Some(elements), Some(terms)) => elements as f64 * terms as f64 * self.work_per_term(function),
            _ => f64::INFINITY,
        }
    }

    /// Whether it is too little work to share between threads. The summary of a sort counts each comparator once, and so
    /// understates its work.
    pub fn is_small(&self, function: &Function) -> bool {
        self.op.kind != OpKind::Sort && self.work(function) < SERIAL_WORK
    }

    /// How many leading axes can be loops around the stage without spoiling its own schedule.
    fn outer_axes(&self, function: &Function) -> usize {
        let rank = self.extents.len();
        let terms = typical_size(function, self.summary.reduced);
        let reduced_reads = || self.summary.reads.iter().filter(|read| read.within != Weight::Light);
        let is_unit = |axis: usize| function.constant_int(self.extents[axis]) == Some(1);
        if self.summary.weight == Weight::Contracts {
            // Only a batch axis: along any other, one operand is reused. The last stays inside, for the product's vectors.
            let is_batch = |&axis: &usize| is_unit(axis) || reduced_reads().all(|read| read.depends_on(axis));
            return (0..rank).take_while(is_batch).count().min(rank.saturating_sub(1));
        }
        // Vectors can run along the reduction, so no axis of the stage is needed for them.
        if terms >= SHORTEST_ROW && reduced_reads().all(|read| read.runs_along_reduction) {
            return rank;
        }
        // Otherwise the row is the fewest trailing axes that hold enough work to fill vectors.
        let starts_row =
            |&axis: &usize| !is_unit(axis) && typical_size(function, &self.extents[axis..]) * terms >= SHORTEST_ROW;
        (0..rank).rfind(starts_row).unwrap_or(0)
    }
}

/// The ops of one kernel.
#[derive(Default)]
pub(super) struct Group<'a> {
    pub ops: Vec<&'a Op>,
    /// The stages among them.
    pub members: Vec<Member<'a>>,
    /// The number of leading axes that are one loop around all members.
    pub shared_axes: usize,
    /// If it is all small work, how many stages it holds at any depth.
    pub small_stages: Option<usize>,
    defined: FxHashSet<Value>,
}

impl<'a> Group<'a> {
    /// An empty group for small work.
    pub fn small() -> Self {
        Group { small_stages: Some(0), ..Group::default() }
    }

    /// The group of one stage that is not small.
    pub fn of(function: &'a Function, stage: &'a Op) -> Self {
        let mut group = Group::default();
        group.push(function, stage);
        group
    }

    pub fn is_small(&self) -> bool {
        self.small_stages.is_some()
    }

    pub fn defines(&self, value: Value) -> bool {
        self.defined.contains(&value)
    }

    /// Whether it runs on one thread.
    pub fn is_serial(&self, function: &Function) -> bool {
        // Such an update may write one element twice, so its order matters.
        let updates_in_order = UpdateOp::of(self.ops[0]).is_some_and(|update| update.serial() > 0);
        let is_little_work = || {
            let work: f64 = self.members.iter().map(|member| member.work(function)).sum();
            work < SERIAL_WORK && self.ops[0].kind != OpKind::Sort
        };
        self.is_small() || updates_in_order || is_little_work()
    }

    fn push(&mut self, function: &'a Function, op: &'a Op) {
        self.ops.push(op);
        self.members.extend(is_stage(op).then(|| Member::new(function, op)));
        self.defined.extend(op.results.iter());
    }

    fn is_full(&self) -> bool {
        self.ops.iter().filter(|op| !op.regions.is_empty()).count() >= MOST_STAGES
    }

    /// Adds `op`, which is small work of so many `stages`, and tells whether it could. `gains` judges the new group.
    pub fn add_small(
        &mut self,
        function: &'a Function,
        op: &'a Op,
        stages: usize,
        gains: impl FnOnce(&Group, usize) -> bool,
    ) -> bool {
        let Some(before) = self.small_stages.filter(|_| stages == 0 || !self.is_full()) else { return false };
        self.push(function, op);
        if gains(self, before + stages) {
            self.small_stages = Some(before + stages);
            return true;
        }
        self.ops.pop();
        self.members.pop_if(|member| std::ptr::eq(member.op, op));
        op.results.iter().for_each(|result| _ = self.defined.remove(&result));
        false
    }

    /// Adds the stage `op` if it gains by running row by row with the group, and tells whether it does.
    pub fn add_rows(&mut self, function: &'a Function, op: &'a Op) -> bool {
        if self.ops.iter().chain([&op]).any(|op| op.kind != OpKind::Map) || self.is_full() {
            return false;
        }
        let Some(shared_axes) = self.axes_shared_with(function, &Member::new(function, op)) else { return false };
        self.push(function, op);
        self.shared_axes = shared_axes;
        self.small_stages = None;
        true
    }

    /// `None` unless `next` reads a member, and gains by running row by row with the group.
    fn axes_shared_with(&self, function: &Function, next: &Member) -> Option<usize> {
        let first = &self.members[0];
        let so_far = if self.members.len() == 1 { first.outer_axes(function) } else { self.shared_axes };
        let counters = function.region_args(LoopOp::new(next.op).body());
        let reads_of_members = || next.summary.reads.iter().filter(|read| self.defines(read.tensor));
        reads_of_members().next()?;
        let is_shared = |&axis: &usize| {
            let is_unit = function.constant_int(next.extents[axis]) == Some(1);
            let stays_in_row = reads_of_members().all(|read| read.index.get(axis) == Some(&counters[axis]));
            first.extents[axis] == next.extents[axis] && (is_unit || stays_in_row)
        };
        let shared = (0..so_far.min(next.outer_axes(function))).take_while(is_shared).count();
        let rows = typical_size(function, &next.extents[..shared]);
        let row_elements: f64 = self.members.iter().map(|it| typical_size(function, &it.extents[shared..])).sum();
        // Not every member's row is kept to the end, so they may add up to more than the cache holds.
        (rows >= FEWEST_ROWS && row_elements <= 2.0 * MOST_LOCAL_ELEMENTS).then_some(shared)
    }
}
