//! Any bytes with good checksums are refused by a plain load, or run without harm.

#![no_main]

use weir_runtime::{Context, Module, Options, Value, ValueType};

fn number(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(bytes.get(at..at + length)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Follows the container's layout in docs/module-format.md.
fn repair_checksums(bytes: &mut [u8]) -> Option<()> {
    let table_end = 16 + 24 * number(bytes, 12, 4)?;
    for entry in (16..table_end).step_by(24) {
        let (offset, length) = (number(bytes, entry + 8, 8)?, number(bytes, entry + 16, 8)?);
        let checksum = crc32fast::hash(bytes.get(offset..)?.get(..length)?);
        bytes[entry + 4..][..4].copy_from_slice(&checksum.to_le_bytes());
    }
    let checksum = crc32fast::hash(bytes.get(..table_end)?);
    bytes.get_mut(table_end..table_end + 4)?.copy_from_slice(&checksum.to_le_bytes());
    Some(())
}

fn ones(ty: &ValueType) -> Option<Value<'static>> {
    let shape: Vec<usize> = ty.dims.iter().map(|dim| dim.unwrap_or(3) as usize).collect();
    let bytes = shape.iter().try_fold(ty.element.bytes(), |bytes, &dim| bytes.checked_mul(dim))?;
    Value::from_bytes(ty.element, &shape, [1; 1 << 16].get(..bytes)?).ok()?.into_owned().ok()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    repair_checksums(&mut bytes);
    let _listing = weir_format::Image::read(&bytes).map(|image| image.to_string());
    let Ok(module) = Module::load(&bytes) else { return };
    let (fuel, max_memory, threads) = (Some(3000), Some(1 << 22), 1.try_into().ok());
    let options = Options { fuel, max_memory, threads, max_depth: 1000, max_stack: 1 << 20, ..Options::default() };
    let Ok(mut context) = Context::with_options(&module, options) else { return };
    for (name, signature) in module.functions() {
        context.set_fuel(fuel);
        let _outcome =
            context.call(name, signature.parameters.iter().filter_map(ones)).map_err(|error| error.to_string());
    }
});
