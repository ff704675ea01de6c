//! The fusion plan: which maps are substituted into their readers, and which get memory.
//!
//! Substituting a map saves a store and a load for each element, but computes the element anew wherever it is read:
//!
//! ```text
//! %e = map(i)    { exp(x[i]) }
//! %a = map(i)    { e[i] + 1 }           // Evaluates each exp once.
//! %b = map(i, j) { e[i] * y[j] }        // Would evaluate each exp once for every j.
//! ```
//!
//! With `%a` as its only reader `%e` is substituted. With `%b` it gets memory.
//!
//! A *stage* is an op that makes tensors: a map, an update, a scan or a sort. One that gets memory is a *root*. A *site* is
//! a place in some root at which a map would be evaluated. The planner takes three steps:
//!
//! 1. It summarizes each stage, in program order, and marks those that must be roots.
//! 2. It adds to each stage's cost that of the producers that would be substituted along with it.
//! 3. It decides the stages from last to first. All readers of a stage are then decided, so all its sites are known,
//!    and with them how often each element would be computed. A root passes one site to each tensor that it reads. A
//!    substituted map passes on all of its own.
//!
//! The plan also names small maps to run before an update of a tensor that they read, so that the update can work in place.
//!
//! Maps are pure, so any plan gives the same results. The plan only decides the speed.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};
use weir_dialects::{Definition, Function, Op, OpId, OpKind, RegionId, Value};

use super::place::first_unsupported_op;
use super::summary::{Summary, Weight, summarize};
use crate::analysis::stage::{extents, is_stage, typical_size, updated_tensors};
use crate::target::Support;

/// Work up to this cost for each element is about as cheap as a store and a load.
const CHEAP_COST: f64 = 4.0;
/// Cheap work that reads memory may be done this many times over. Beyond that, its loads cost more than a stored copy.
const MOST_REDUNDANCY: f64 = 4.0;
/// A map that is moved gets memory. That pays only if it is at most this share of the copy that it saves.
const MOST_MOVED_SHARE: f64 = 0.5;
/// Substitution recurses once for each map in a chain, so chains are cut at this length.
const MOST_DEPTH: u32 = 256;
/// Each site is a copy of the map's code.
const MOST_SITES: usize = 32;
/// What the trip count of a loop on the host is taken to be.
const TYPICAL_TRIP_COUNT: f64 = 100.0;

pub(super) struct Plan<'a> {
    /// For each op, whether it is a map that is substituted. Maps inside a stage always are.
    pub substituted: Vec<bool>,
    /// For the first result of an update, the small maps that come after it and read the tensor that it changes. If they
    /// are moved before it, nothing needs the old tensor afterwards, and the update can work in place.
    pub moved_before: FxHashMap<Value, Vec<&'a Op>>,
}

/// Unless it is to `optimize`, every stage is a root. With a `gpu`, products stay apart from what that cannot run.
pub(super) fn plan(function: &Function, optimize: bool, gpu: Option<Support>) -> Plan<'_> {
    let mut planner = Planner {
        function,
        stages: Vec::new(),
        stage_of_op: vec![None; function.op_count()],
        updated_by: vec![None; function.value_count()],
        plan: Plan { substituted: vec![false; function.op_count()], moved_before: FxHashMap::default() },
    };
    planner.collect_stages(function.body, 1.0);
    if optimize {
        planner.add_chain_costs();
        planner.decide(gpu);
    }
    planner.plan
}

/// A position in [`Planner::stages`], which are in program order.
type StageId = usize;

#[derive(Clone, Copy)]
struct Site {
    root: StageId,
    /// A hash of how its index follows from the root's. Sites of one root with equal paths are one evaluation.
    path: u64,
    /// How often it runs in one call of the function.
    evaluations: f64,
    /// Whether it is inside a contraction, another reduction, or neither.
    within: Weight,
    /// Whether it always runs, at an index that is affine in that of a root which is a map.
    is_affine: bool,
    /// Whether it takes one element again and again along a dynamic axis. Its count of evaluations is then only a guess,
    /// and no bound on how often that element would be computed.
    repeats_without_bound: bool,
    /// How many substitutions lead to it.
    depth: u32,
}

struct Stage<'a> {
    id: OpId,
    op: &'a Op,
    summary: Summary<'a>,
    /// How often the host reaches it in one call.
    runs: f64,
    /// It is no map, or something other than a read in a stage uses it.
    must_be_root: bool,
    /// How many stages read it.
    readers: u32,
    /// Its cost for each element, with that of the producers that would be substituted along with it.
    chain_cost: f64,
    /// Whether it or those producers load anything.
    chain_reads_memory: bool,
    sites: SmallVec<[Site; 2]>,
    /// Its own weight, and for a root that of all that has been substituted into it so far.
    fused_weight: Weight,
    /// Whether it, or something that has been substituted into it, is beyond the GPU.
    needs_cpu: bool,
}

struct Planner<'a> {
    function: &'a Function,
    stages: Vec<Stage<'a>>,
    stage_of_op: Vec<Option<StageId>>,
    /// For each tensor, the update that changes it.
    updated_by: Vec<Option<StageId>>,
    plan: Plan<'a>,
}

impl<'a> Planner<'a> {
    fn producer(&self, tensor: Value) -> Option<StageId> {
        if let Definition::Result(op) = self.function.definition(tensor) { self.stage_of_op[op.index()] } else { None }
    }

    /// The stages that `summary` reads, each once.
    fn producers(&self, summary: &Summary) -> SmallVec<[StageId; 4]> {
        let mut producers: SmallVec<_> = summary.reads.iter().filter_map(|read| self.producer(read.tensor)).collect();
        producers.sort_unstable();
        producers.dedup();
        producers
    }

    fn elements(&self, stage: StageId) -> f64 {
        typical_size(self.function, extents(self.stages[stage].op))
    }

    /// Step 1, for a region that the host runs so many times.
    fn collect_stages(&mut self, region: RegionId, runs: f64) {
        let function = self.function;
        for (position, block) in function.block_order(region).into_iter().enumerate() {
            // Any block but the first may be in a loop.
            let runs = if position > 0 { runs * TYPICAL_TRIP_COUNT } else { runs };
            // A map may move up past this stage and later ones. It must not pass an assertion, which may be what keeps
            // its reads in bounds.
            let mut first_after_assertion = self.stages.len();
            for &id in &function[block].ops {
                let op = &function[id];
                // Reads are inside regions, so an operand is a use of the whole tensor.
                for value in op.uses() {
                    if let Some(producer) = self.producer(value) {
                        self.stages[producer].must_be_root = true;
                    }
                }
                if is_stage(op) {
                    let stage = self.add_stage(id, runs);
                    self.move_before_update(stage, first_after_assertion);
                    continue;
                }
                let trip_count = if matches!(op.kind, OpKind::For | OpKind::While) { TYPICAL_TRIP_COUNT } else { 1.0 };
                op.regions.iter().for_each(|&nested| self.collect_stages(nested, runs * trip_count));
                if op.kind == OpKind::Assert || !op.regions.is_empty() {
                    first_after_assertion = self.stages.len();
                }
            }
        }
    }

    fn add_stage(&mut self, id: OpId, runs: f64) -> StageId {
        let function = self.function;
        let op = &function[id];
        let stage = self.stages.len();
        op.regions.iter().for_each(|&region| self.substitute_maps_in(region));
        updated_tensors(op).iter().for_each(|tensor| self.updated_by[tensor.index()] = Some(stage));
        let summary = summarize(function, op);
        for producer in self.producers(&summary) {
            self.stages[producer].readers += 1;
        }
        self.stage_of_op[id.index()] = Some(stage);
        self.stages.push(Stage {
            id,
            op,
            fused_weight: summary.weight,
            summary,
            runs,
            must_be_root: op.kind != OpKind::Map,
            readers: 0,
            chain_cost: 0.0,
            chain_reads_memory: false,
            sites: SmallVec::new(),
            needs_cpu: false,
        });
        stage
    }

    /// A tensor that is made inside a stage has nowhere to be stored.
    fn substitute_maps_in(&mut self, region: RegionId) {
        let function = self.function;
        for &id in &function.entry(region).ops {
            self.plan.substituted[id.index()] = function[id].kind == OpKind::Map;
            function[id].regions.iter().for_each(|&nested| self.substitute_maps_in(nested));
        }
    }

    /// If `stage` is a map that reads a tensor after an update of it, and costs less than a copy of that would, makes it
    /// a root that runs before the update.
    fn move_before_update(&mut self, stage: StageId, first_after_assertion: StageId) {
        let Stage { op, ref summary, .. } = self.stages[stage];
        let update_to_pass = |tensor: Value| {
            let whole = self.function.ty(tensor).count().map_or(f64::INFINITY, |count| count as f64);
            let is_small = self.elements(stage) <= whole * MOST_MOVED_SHARE;
            self.updated_by[tensor.index()].filter(|&update| update >= first_after_assertion && is_small)
        };
        let earliest = summary.reads.iter().filter_map(|read| update_to_pass(read.tensor)).min();
        if let Some(update) = earliest.filter(|_| op.kind == OpKind::Map) {
            self.stages[stage].must_be_root = true;
            self.plan.moved_before.entry(self.stages[update].op.result()).or_default().push(op);
        }
    }

    /// Step 2. A producer is expected to come along if it has the same size, and is cheap or has no other reader.
    fn add_chain_costs(&mut self) {
        for stage in 0..self.stages.len() {
            let summary = &self.stages[stage].summary;
            let mut cost = summary.cost;
            let mut reads_memory = summary.reads.iter().any(|read| self.producer(read.tensor).is_none());
            for id in self.producers(summary) {
                let producer = &self.stages[id];
                let comes_along = !producer.must_be_root
                    && self.elements(id) == self.elements(stage)
                    && (producer.readers == 1 || producer.chain_cost <= CHEAP_COST);
                if comes_along {
                    cost += producer.chain_cost;
                }
                reads_memory |= producer.chain_reads_memory || producer.must_be_root;
            }
            self.stages[stage].chain_cost = cost;
            self.stages[stage].chain_reads_memory = reads_memory;
        }
    }

    /// Step 3.
    fn decide(&mut self, gpu: Option<Support>) {
        for stage in &mut self.stages {
            stage.needs_cpu =
                gpu.is_some_and(|gpu| first_unsupported_op(self.function, &stage.op.regions, &gpu).is_some());
        }
        for stage in (0..self.stages.len()).rev() {
            let mut sites = std::mem::take(&mut self.stages[stage].sites);
            if self.may_substitute(stage, &sites) && self.gains_by_substitution(stage, &sites) {
                self.substitute(stage, &sites);
            } else {
                sites = smallvec![self.own_site(stage)];
            }
            for read in 0..self.stages[stage].summary.reads.len() {
                sites.iter().for_each(|site| self.pass_site_to_producer(stage, read, site));
            }
        }
    }

    fn substitute(&mut self, stage: StageId, sites: &[Site]) {
        let Stage { id, needs_cpu, summary: Summary { weight, .. }, .. } = self.stages[stage];
        self.plan.substituted[id.index()] = true;
        for site in sites {
            let root = &mut self.stages[site.root];
            root.needs_cpu |= needs_cpu;
            root.fused_weight = root.fused_weight.max(weight);
        }
    }

    /// The one place at which a root is evaluated.
    fn own_site(&self, root: StageId) -> Site {
        let evaluations = self.elements(root) * self.stages[root].runs;
        let is_affine = self.stages[root].op.kind == OpKind::Map;
        Site { root, path: 0, evaluations, within: Weight::Light, is_affine, repeats_without_bound: false, depth: 0 }
    }

    /// `reader` is evaluated at `outer`. So the tensor that this read of its takes is needed there too.
    fn pass_site_to_producer(&mut self, reader: StageId, read_number: usize, outer: &Site) {
        let read = &self.stages[reader].summary.reads[read_number];
        let Some(producer) = self.producer(read.tensor) else { return };
        let ignores_dynamic_axis = (extents(self.stages[reader].op).iter().enumerate())
            .any(|(axis, &extent)| self.function.constant_int(extent).is_none() && !read.depends_on(axis));
        let site = Site {
            root: outer.root,
            // The last field keeps the hash of zeros from being zero, which is the path of the root.
            path: read.pattern.map_or(outer.path, |pattern| FxBuildHasher.hash_one((outer.path, pattern, 1u8))),
            evaluations: outer.evaluations * read.repeats,
            within: outer.within.max(read.within),
            is_affine: outer.is_affine && read.is_affine,
            repeats_without_bound: outer.repeats_without_bound || ignores_dynamic_axis,
            depth: outer.depth + 1,
        };
        let sites = &mut self.stages[producer].sites;
        let has_room = sites.len() <= MOST_SITES;
        match sites.iter_mut().find(|other| (other.root, other.path) == (site.root, site.path)) {
            Some(same) => same.depth = same.depth.max(site.depth),
            None if has_room => sites.push(site),
            // One site past the limit is enough to make the producer a root.
            None => {}
        }
    }

    /// The reasons against substitution that no saving outweighs.
    fn may_substitute(&self, id: StageId, sites: &[Site]) -> bool {
        let stage = &self.stages[id];
        let takes_product_off_gpu = |site: &Site| {
            let root = &self.stages[site.root];
            // A kernel runs on one device, so the side that the GPU could run would be dragged to the CPU.
            let dragged = if stage.needs_cpu { root } else { stage };
            stage.needs_cpu != root.needs_cpu && dragged.fused_weight == Weight::Contracts
        };
        if stage.must_be_root || sites.iter().any(takes_product_off_gpu) {
            return false;
        }
        let is_constant_or_index = stage.summary.reads.is_empty() && stage.summary.cost == 0.0;
        let is_too_much_code = sites.len() > MOST_SITES || sites.iter().any(|site| site.depth > MOST_DEPTH);
        // A read that moves past an update of its tensor keeps the old tensor alive, and so forces a copy.
        let would_pass = |update: StageId| id < update && sites.iter().any(|site| site.root >= update);
        let forces_copy =
            stage.summary.reads.iter().any(|read| self.updated_by[read.tensor.index()].is_some_and(would_pass));
        is_constant_or_index || !is_too_much_code && !forces_copy
    }

    fn gains_by_substitution(&self, id: StageId, sites: &[Site]) -> bool {
        let stage = &self.stages[id];
        let evaluations: f64 = sites.iter().map(|site| site.evaluations).sum();
        // How many times each element would be computed.
        let redundancy = evaluations / (self.elements(id) * stage.runs).max(1.0);
        let repeats_no_work = redundancy <= 1.0;
        match (stage.summary.weight, sites) {
            (Weight::Light, _) => {
                let gathers = stage.summary.reads.iter().any(|read| self.is_data_dependent(read.index));
                let only_moves_data = stage.summary.cost == 0.0 && !gathers;
                let is_cheap =
                    stage.chain_cost <= CHEAP_COST && (redundancy <= MOST_REDUNDANCY || !stage.chain_reads_memory);
                // The inner loop of a product has no time to spare for even cheap work.
                let feeds_product = sites.iter().any(|site| site.within == Weight::Contracts);
                repeats_no_work || only_moves_data || is_cheap && !feeds_product
            }
            // The reader becomes the epilogue of the reduction. Plain reductions may share a root, but a contraction with none.
            (weight, [site]) => {
                let root_weight = self.stages[site.root].fused_weight;
                let can_share_root = root_weight == Weight::Light || weight.max(root_weight) == Weight::Reduces;
                let runs_once = repeats_no_work && !site.repeats_without_bound;
                runs_once && site.is_affine && site.within == Weight::Light && can_share_root
            }
            _ => false,
        }
    }

    /// Whether an index comes from data, as in a gather. Lowering casts such an index and clamps it, so one of those ops gives it.
    fn is_data_dependent(&self, index: &[Value]) -> bool {
        let mut producers = index.iter().filter_map(|&value| self.function.producer(value));
        producers.any(|op| matches!(op.kind, OpKind::MaxSI | OpKind::IndexCast))
    }
}
