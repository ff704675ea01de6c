//! HAL: the host's tensors become buffers, and its dispatches get bindings.

mod buffers;
mod slab;
mod transfers;

pub use buffers::place_buffers;
pub use transfers::add_transfers;
