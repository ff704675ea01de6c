//! Every core op, at every type and width, on every target that this machine can run, against plain Rust.

mod accuracy;
mod assembly;
mod control;
mod execute;
mod harness;
mod lanewise;
mod reference;
mod vectors;
