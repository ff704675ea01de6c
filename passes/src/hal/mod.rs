//! HAL: the host's tensors become buffers, and its dispatches get bindings.

mod buffers;
mod slab;

pub use buffers::place_buffers;
