//! Tensor programs from text to result, and the IR on the way.

mod diagnostics;
mod embedding;
mod idioms;
mod levels;
mod manual;
mod programs;
mod records;
mod released;
mod restructured;
mod serial;
mod sums;
mod vulkan;
mod weights;

use weir::pipeline::{Level, PASSES};
use weir::{Compiler, Options};
use weir_runtime::{Context, Module};

/// The text of `source` at `level`. The IR is verified after each pass up to HAL.
fn text_at(level: Level, source: &str, options: &Options) -> String {
    let compiler = Compiler::new("test.mlir", source, options);
    let mut ir = compiler.input().unwrap_or_else(|error| panic!("{error}\n{source}"));
    for pass in PASSES.iter().filter(|pass| pass.level <= level) {
        ir = compiler.run_pass(pass, &ir).unwrap_or_else(|error| panic!("{error}\n{source}"));
        compiler.verify(&ir).unwrap_or_else(|error| panic!("after {}: {error}\n{source}", pass.name));
    }
    compiler.print(&ir, false, false)
}

fn compile(source: &str, options: &Options) -> Vec<u8> {
    Compiler::new("test.mlir", source, options).compile().unwrap_or_else(|error| panic!("{error}\n{source}"))
}

#[allow(unsafe_code)]
fn context(source: &str, options: &Options, threads: usize) -> Context {
    // SAFETY: the compiler under test has just made these bytes.
    let module = unsafe { Module::load_trusted(&compile(source, options)) }.unwrap();
    Context::with_options(
        &module,
        weir_runtime::Options { threads: std::num::NonZero::new(threads), ..Default::default() },
    )
    .unwrap()
}
