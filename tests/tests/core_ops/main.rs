//! Every core op, at every type and width, in the folder and on every target that this machine can run, against plain Rust.

mod accuracy;
mod assembly;
mod control;
mod execute;
mod folder;
mod harness;
mod lanewise;
mod reference;
mod vectors;
