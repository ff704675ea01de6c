//! Modules of each released format version still open and run. The files are never made again: each was compiled once
//! from a file of `programs/checks`, and its functions check their own results.

use weir_runtime::{Context, Loader};

fn every_check_holds(name: &str) {
    let bytes = std::fs::read(format!("{}/modules/{name}.wvm", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let module = weir_tests::load(Loader::default(), &bytes).unwrap_or_else(|error| panic!("{name}: {error}"));
    let mut context = Context::new(&module).unwrap();
    let ran = module
        .functions()
        .map(|(function, _)| context.call(function, &[]).unwrap_or_else(|error| panic!("{name}: {error}")));
    assert!(ran.count() >= 2, "{name}");
}

#[test]
fn version_1_runs() {
    for name in ["core", "core_without_i64", "bytecode_kernels", "library_calls", "native_host", "native_kernels"] {
        every_check_holds(&format!("v1/{name}"));
    }
}

#[test]
#[ignore = "needs Vulkan"]
fn version_1_runs_on_vulkan() {
    every_check_holds("v1/shaders");
}
