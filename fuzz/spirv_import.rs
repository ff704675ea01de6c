//! Any bytes are imported as a shader or refused, and what is imported is folded and exported, or refused.

#![no_main]

use weir::pipeline::Pass;
use weir::{Compiler, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = weir::import_spirv(bytes) else { return };
    let (compiler, fold) = (Compiler::new("fuzz.spv", text, &Options::default()), Pass::named("fold").unwrap());
    let exported = compiler.input().and_then(|ir| compiler.export_spirv(&compiler.run_pass(fold, &ir)?));
    assert!(exported.as_ref().err().is_none_or(|error| error.reproducer.is_none()), "{exported:?}");
});
