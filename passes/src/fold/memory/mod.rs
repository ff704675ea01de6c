//! Memory: which accesses may touch the same bytes, which stores may feed a load, and what follows from that.

mod alias;
mod forward;
mod overwritten;
mod pointers;
mod promote;
mod state;

use weir_dialects::OpKind;

pub use alias::written_local;
pub use forward::Forwarding;
pub use overwritten::overwritten;
pub use promote::promote;
pub use state::annotate_memory_state;

/// Whether the walk has something to say about this kind of op.
pub fn is_access(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, Load | Store | VectorLoad | VectorStore | GlobalLoad | GlobalStore | Alloc | Alloca | Dealloc)
        || matches!(kind, SpirvLoad | SpirvStore | SpirvVariable)
}
