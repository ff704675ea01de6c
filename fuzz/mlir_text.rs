//! Any text compiles or is refused with its place, and what parses prints as text that parses.

#![no_main]

use weir::{Compiler, Options};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let compiler = Compiler::new("fuzz.mlir", text, &Options::default());
    if let Ok(ir) = compiler.input() {
        let printed = compiler.print(&ir, false, false);
        Compiler::new("printed.mlir", &printed, &Options::default()).input().unwrap_or_else(|error| panic!("{error}"));
    }
    if let Err(error) = compiler.compile() {
        assert!(error.to_string().starts_with("error: fuzz.mlir:") && error.reproducer.is_none(), "{error}");
    }
});
