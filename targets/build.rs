//! Writes what `x86/encoding.rs` needs to know of each instruction, from iced's tables. Building those tables when
//! the compiler starts would take a quarter of a small compilation.

use std::path::Path;
use std::{env, fs, io};

use iced_x86::{Code, EncodingKind, MandatoryPrefix, OpCodeInfo, OpCodeOperandKind};

/// The field that holds a register of this kind, as a letter.
fn field(kind: OpCodeOperandKind) -> u8 {
    let name = format!("{kind:?}");
    let fields = [("_reg", b'r'), ("_or_mem", b'm'), ("_rm", b'm'), ("_vvvv", b'v'), ("_opcode", b'o'), ("_is4", b'i')];
    fields.into_iter().find(|(end, _)| name.ends_with(end)).map_or(b'-', |(_, field)| field)
}

/// In the order of the fields of `Template`.
fn template(info: &OpCodeInfo) -> [u8; 12] {
    let (scheme, is_wide) = match (info.encoding(), info.operand_size()) {
        (EncodingKind::VEX, _) => (b'v', info.w() == 1),
        (EncodingKind::EVEX, _) => (b'e', info.w() == 1),
        (_, 16) => (b'w', false),
        (_, size) => (b'l', size == 64 && !info.default_op_size64()),
    };
    let prefixes = [MandatoryPrefix::P66, MandatoryPrefix::PF3, MandatoryPrefix::PF2];
    let prefix = prefixes.iter().position(|&prefix| prefix == info.mandatory_prefix()).map_or(0, |at| at as u8 + 1);
    let tuple = format!("{:?}", info.tuple_type());
    let unit = tuple[1..].split('b').next().and_then(|bytes| bytes.parse().ok()).expect("a name such as N16b4");
    let [a, b, c, d] = [0, 1, 2, 3].map(|operand| field(info.op_kind(operand)));
    let (map, opcode, group) = (info.table() as u8, info.op_code() as u8, info.group_index().max(0) as u8);
    [scheme, map, prefix, opcode, is_wide.into(), info.l() as u8, group, unit, a, b, c, d]
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let templates: Vec<_> = Code::values().map(|code| template(code.op_code())).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("set by Cargo")).join("templates"), templates.as_flattened())
}
