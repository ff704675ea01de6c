//! Flow: fuses tensor primitives, and forms dispatches from them.

mod fuse;
mod groups;
mod outline;
mod plan;
mod summary;

pub use fuse::fuse;
pub(crate) use outline::is_only_written;
pub use outline::outline;
pub(crate) use summary::{extents, op_cost};

use weir_dialects::Function;

fn has_stages(function: &Function) -> bool {
    let mut found = false;
    function.walk(function.body, &mut |op| found |= crate::prune::is_stage(op));
    found && !function.kind.is_kernel()
}
