//! The passes of the Flow level: they restructure tensor primitives, fuse them, and form kernels and dispatches.

mod constants;
mod fuse;
mod groups;
mod guards;
mod hoist;
mod idioms;
mod interface;
mod invariance;
mod kernel;
mod layouts;
mod loops;
mod order;
mod outline;
mod place;
mod plan;
mod reducing_map;
mod scalars;
mod small;
mod split;
mod summary;
mod unroll;

pub use constants::fold_dispatches;
pub use fuse::fuse;
pub use guards::guard_updates;
pub use hoist::hoist_products;
pub use idioms::{separate_searches, split_joined_products};
pub use layouts::transpose_records;
pub use loops::fuse_loops;
pub use order::order_sums;
pub use outline::outline;
pub use place::{Devices, place_dispatches};
pub use split::split_reductions;
pub use unroll::unroll_stages;

use rustc_hash::FxHashMap;
use weir_dialects::{Function, Op, RegionId, Value};

use crate::analysis::stage::is_stage;

/// Whether `function` is host code with tensor work that is not yet in kernels.
pub fn has_stages(function: &Function) -> bool {
    !function.kind.is_kernel() && function.any_op(function.body, &is_stage)
}

/// What a pass means to do about some of the ops that the host runs.
struct Plans<T>(FxHashMap<Value, T>);

impl<T> Plans<T> {
    /// Asks `plan` about each such op that has results. `None` if it has a plan for none.
    fn find<'a>(function: &'a Function, plan: impl Fn(&'a Function, &'a Op) -> Option<T>) -> Option<Plans<T>> {
        let mut pending: Vec<RegionId> = (!function.kind.is_kernel()).then_some(function.body).into_iter().collect();
        let mut found = FxHashMap::default();
        while let Some(region) = pending.pop() {
            for op in function[region].blocks.iter().flat_map(|&block| function.ops(block)) {
                found.extend(op.results.iter().next().and_then(|first| Some((first, plan(function, op)?))));
                pending.extend(op.regions.iter().filter(|_| !is_stage(op)));
            }
        }
        (!found.is_empty()).then_some(Plans(found))
    }

    fn take(&mut self, op: &Op) -> Option<T> {
        self.0.remove(&op.results.iter().next()?)
    }
}
