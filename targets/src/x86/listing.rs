//! Assembly text, decoded from the finished bytes.

use std::collections::BTreeSet;
use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind};
use weir_dialects::Loc;

use super::Compiled;
use crate::bytecode::Link;

impl Compiled {
    /// The code in Intel's syntax, with labels named by their offsets, and then the constant pool.
    ///
    /// Where the source location changes and `describe` has text for it, that text is a comment.
    pub fn listing(&self, describe: &dyn Fn(Loc) -> Option<String>) -> String {
        let (code, _) = self.code.split_at(self.instruction_bytes as usize);
        let instructions: Vec<Instruction> = Decoder::with_ip(64, code, 0, DecoderOptions::NONE).into_iter().collect();
        let is_jump = |instruction: &&Instruction| {
            instruction.op0_kind() == OpKind::NearBranch64 && instruction.mnemonic() != Mnemonic::Call
        };
        let targets: BTreeSet<u64> = instructions.iter().filter(is_jump).map(Instruction::near_branch64).collect();
        let pooled = instructions.iter().filter(|instruction| instruction.is_ip_rel_memory_operand());
        let entries: BTreeSet<usize> = pooled.map(|instruction| instruction.ip_rel_memory_address() as usize).collect();

        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_space_after_operand_separator(true);

        let (mut text, mut comment) = (String::new(), None);
        let mut locations = self.locations.iter().peekable();
        let mut sites = self.sites.iter().peekable();
        for instruction in &instructions {
            if targets.contains(&instruction.ip()) {
                _ = writeln!(text, "{:#x}:", instruction.ip());
            }
            while let Some(&(_, loc)) = locations.next_if(|location| u64::from(location.0) <= instruction.ip()) {
                if let Some(new) = describe(loc).filter(|new| Some(new) != comment.as_ref()) {
                    _ = writeln!(text, "    ; {}", comment.insert(new));
                }
            }
            text.push_str("    ");
            formatter.format(instruction, &mut text);
            if let Some(site) = sites.next_if(|site| u64::from(site.offset) < instruction.next_ip()) {
                _ = match &site.link {
                    Some(Link::Function(name) | Link::Global(name)) => write!(text, "  ; @{name}"),
                    _ => write!(text, "  ; {:?}", site.kind),
                };
            }
            text.push('\n');
        }
        let ends = entries.iter().copied().skip(1).chain([self.code.len()]);
        for (&start, end) in entries.iter().zip(ends) {
            let word =
                |bytes: &[u8]| format!("{:#x}", bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
            let words: Vec<String> = self.code[start..end].chunks(4).map(word).collect();
            _ = match words.iter().all(|word| *word == words[0]) {
                true => writeln!(text, "{start:#x}: times {} dd {}", words.len(), words[0]),
                false => writeln!(text, "{start:#x}: dd {}", words.join(", ")),
            };
        }
        text
    }
}
