//! The reference manual of the bytecode, written from the opcode table.

use crate::{Extension, List, Opcode};
use std::fmt::Debug;

const INTRODUCTION: &str = "\
# Bytecode

This page is generated from `runtime/format/src/opcode.rs`. `UPDATE_DOCS=1 cargo test -p weir-format` rewrites it.
[module-format.md](module-format.md) describes the file around the code.

## Registers

A frame has a bank of 32-bit slots and a bank of counted references. A value takes 1, 2, 4, 8 or 16 slots, at a
multiple of that count, and registers of different classes may overlap. Disassembly names a register by its class and
its first slot: `i` i32, `l` i64, `f` f32, `d` f64, `x` v128, `y` v256, `z` v512, `r` reference.

Writing a reference releases the one that was there. An instruction that *takes* a reference leaves null behind.
Every access to a buffer is checked, and a lane outside the mask never traps.

## Extensions

The core has `i32` and references. An instruction with no prefix works on `i32`; a prefix selects another type.
A module lists every extension whose registers or types it uses.

";

const ENCODING: &str = "
## Encoding

An instruction is its prefix if it has one, its opcode, a lane type if the prefix is a vector's, then its results,
operands and attributes. Numbers are unsigned LEB128. A list that ends in `...` starts with the count of repeats.

| Part | Bytes |
| --- | --- |
| Lane type | 3 `i8`, 4 `i16`, 5 `i32`, 6 `i64`, 16 `f32`, 17 `f64` |
| Register | The class (0 `i32`, then the extensions in order, 7 reference), then the slot |
| Immediate | 8 plus a scalar class, then the bits. Any scalar operand may be one |
| `Target` | The offset of an instruction from the start of the function, as four little-endian bytes |
| `Predicate` | The sum of the outcomes that hold: 1 less, 2 equal, 4 greater, 8 unordered. For integers 8 means unsigned |
| `From` | The class plus 8 times the lane type. Where lane counts differ, the low lanes that both types have are used |
| `Function`, `Kernel`, `Global`, `Constant`, `Message` | A place in the function's links, which gives the item |

| Result or operand | Class |
| --- | --- |
| `Same`, `Source` | That of the instruction's type; that of its `From` attribute |
| `Lane` | The scalar that holds one lane. `i8` and `i16` lanes are `i32`, with zeros above |
| `Mask` | A bit for each lane, in an `i32` or an `i64`; `compare` gives an `i64` only for 64 lanes. For a scalar type, zero is false |
| `Word`, `Size` | `i32`; an unsigned `i32` or `i64` |
| `Bits` | Any class as wide as the instruction's type |
| `Ref`, `Any` | A reference; a reference or a scalar, and in `call` and `return` a vector too |

## Operations

The operands are called `a`, `b`, `c` and so on. `Integers` and `Floats` include their vectors, lane by lane.

| Code | Name | Types | Results | Operands | Attributes | Meaning |
| --- | --- | --- | --- | --- | --- | --- |
";

fn list<T: Debug>(list: List<T>) -> String {
    let fixed = list.fixed.iter().map(|item| format!("{item:?}"));
    fixed.chain(list.rest.map(|item| format!("{item:?}..."))).collect::<Vec<_>>().join(" ")
}

/// The text of `docs/bytecode.md`.
pub fn bytecode_manual() -> String {
    let mut text = format!("{INTRODUCTION}| Extension | Prefix | Feature bit | Slots |\n| --- | --- | --- | --- |\n");
    for extension in Extension::ALL {
        let (name, prefix, slots) = (extension.name(), extension.prefix(), extension.class().slots());
        text += &format!("| `{name}` | `{prefix:02X}` | {} | {slots} |\n", extension as u8);
    }
    text += ENCODING;
    for &opcode in Opcode::ALL {
        let row = opcode.row();
        let lists = [list(row.results), list(row.operands), list(row.attributes)].join(" | ");
        text += &format!("| `{:02X}` | `{}` | {:?} | {lists} | {} |\n", opcode as u8, row.name, row.types, row.summary);
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/bytecode.md");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, super::bytecode_manual()).unwrap();
        }
        let written = std::fs::read_to_string(path).unwrap();
        assert!(written == super::bytecode_manual(), "docs/bytecode.md is stale: run this test with UPDATE_DOCS=1");
    }
}
