//! Compiles the simulation that `orbit.rs` steps.

fn main() {
    weir::build::compile("orbit.mlir");
}
