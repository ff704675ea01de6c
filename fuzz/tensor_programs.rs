//! A random tensor program gives the oracle's results, whatever it is compiled for.

#![no_main]

use weir::{Compiler, Device, Options};
use weir_runtime::Context;

libfuzzer_sys::fuzz_target!(|choices: (u64, [bool; 3], u8)| {
    let (seed, [dynamic, on_vm, optimize], threads) = choices;
    let program = weir_tests::tensors::program(seed, dynamic);
    let options = Options { optimize, ..Options::default() };
    let options = if on_vm { Options { device: Device::Vm, ..options } } else { options };
    let bytes = Compiler::new("fuzz.mlir", &program.text, &options).compile().unwrap_or_else(|error| panic!("{error}"));
    let module = weir_tests::load(Default::default(), &bytes).unwrap();
    let threads = usize::from(1 + threads % 3).try_into().ok();
    let mut context = Context::with_options(&module, weir_runtime::Options { threads, ..Default::default() }).unwrap();
    assert!(program.agrees(&mut context), "{}", program.text);
});
