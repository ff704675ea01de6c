//! Encodes instructions, resolves jumps, and lays the constant pool out after the code.

use iced_x86::{Code, Encoder, Instruction, OpKind, Register};
use rustc_hash::FxHashMap;

use super::forms::{Form, Sizing, nth_after};
use super::instruction::Condition;

/// An operand with its registers chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    Memory {
        base: Register,
        index: Register,
        scale: u8,
        offset: i32,
    },
    /// An entry of the constant pool.
    Pool(u32),
    Guard(Register, bool),
    Imm8(u8),
    Imm32(i32),
    Imm64(u64),
}

impl Place {
    pub fn stack(offset: u32) -> Place {
        Place::Memory { base: Register::RSP, index: Register::None, scale: 1, offset: offset as i32 }
    }
}

/// A place in the code that jumps can name before it is known.
#[derive(Clone, Copy)]
pub struct Label(u32);

/// A 32-bit field that ends up holding the distance from the end of its instruction to some target.
struct Fixup<T> {
    field: u32,
    end: u32,
    target: T,
}

/// The recommended encodings of one instruction that does nothing, by length.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0x00, 0, 0, 0, 0],
];

pub struct Assembler<'a> {
    encoder: Encoder,
    position: u32,
    labels: Vec<Option<u32>>,
    jumps: Vec<Fixup<Label>>,
    pool: Vec<&'a [u8]>,
    pooled: FxHashMap<&'a [u8], u32>,
    pool_uses: Vec<Fixup<u32>>,
}

impl<'a> Assembler<'a> {
    pub fn new(expected_bytes: usize) -> Assembler<'a> {
        let encoder = Encoder::try_with_capacity(64, expected_bytes).expect("64 is a valid bitness");
        let (labels, jumps, pool, pooled, pool_uses) = Default::default();
        Assembler { encoder, position: 0, labels, jumps, pool, pooled, pool_uses }
    }

    pub fn position(&self) -> u32 {
        self.position
    }

    /// The pool entry that holds `bytes`, aligned to their length, which is a power of two.
    pub fn pool(&mut self, bytes: &'a [u8]) -> Place {
        Place::Pool(*self.pooled.entry(bytes).or_insert_with(|| {
            self.pool.push(bytes);
            self.pool.len() as u32 - 1
        }))
    }

    pub fn emit(&mut self, form: Form, size: u8, places: &[Place]) {
        let mut instruction = Instruction::default();
        let mut needs_evex = matches!((form.sizing, size), (Sizing::Packed, 2) | (Sizing::Wide, 1));
        let (mut operand, mut pooled, mut immediate_bytes) = (0, None, 0);
        for &place in places {
            let kind = match place {
                Place::Register(register) => {
                    needs_evex |= is_evex_only(register)
                        || ((Register::K0..=Register::K7).contains(&register) && form.evex != Code::INVALID);
                    instruction.set_op_register(operand, register);
                    OpKind::Register
                }
                Place::Memory { base, index, scale, offset } => {
                    needs_evex |= is_evex_only(index);
                    instruction.set_memory_base(base);
                    instruction.set_memory_index(index);
                    instruction.set_memory_index_scale(scale.into());
                    instruction.set_memory_displacement64(i64::from(offset) as u64);
                    instruction.set_memory_displ_size(if base == Register::None { 8 } else { (offset != 0).into() });
                    OpKind::Memory
                }
                Place::Pool(entry) => {
                    pooled = Some(entry);
                    instruction.set_memory_base(Register::RIP);
                    instruction.set_memory_displ_size(8);
                    OpKind::Memory
                }
                Place::Guard(mask, zeroing) => {
                    needs_evex = true;
                    instruction.set_op_mask(mask);
                    instruction.set_zeroing_masking(zeroing);
                    continue;
                }
                Place::Imm8(value) => {
                    immediate_bytes = 1;
                    instruction.set_immediate8(value);
                    OpKind::Immediate8
                }
                Place::Imm32(value) => {
                    immediate_bytes = 4;
                    instruction.set_immediate32(value as u32);
                    if size == 1 { OpKind::Immediate32to64 } else { OpKind::Immediate32 }
                }
                Place::Imm64(value) => {
                    instruction.set_immediate64(value);
                    OpKind::Immediate64
                }
            };
            instruction.set_op_kind(operand, kind);
            operand += 1;
        }
        instruction.set_code(form.code(size, needs_evex));
        self.encode(&instruction);
        if let Some(target) = pooled {
            // A fourth register is encoded in a trailing byte.
            let trailing = immediate_bytes.max(u32::from(operand == 4));
            self.pool_uses.push(Fixup { field: self.position - trailing - 4, end: self.position, target });
        }
    }

    pub fn plain(&mut self, code: Code, places: &[Place]) {
        self.emit(Form::fixed(code), 0, places);
    }

    fn encode(&mut self, instruction: &Instruction) {
        match self.encoder.encode(instruction, self.position.into()) {
            Ok(length) => self.position += length as u32,
            Err(error) => unreachable!("{:?} was selected with the wrong operands: {error}", instruction.code()),
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.position);
    }

    pub fn jump(&mut self, condition: Option<Condition>, label: Label) {
        let known = self.labels[label.0 as usize];
        let is_short = known.is_some_and(|target| self.position + 2 - target <= 128);
        // Each condition has a code for each of three operand sizes.
        let code = match (condition, is_short) {
            (None, true) => Code::Jmp_rel8_64,
            (None, false) => Code::Jmp_rel32_64,
            (Some(condition), true) => nth_after(Code::Jo_rel8_64, 3 * condition.0),
            (Some(condition), false) => nth_after(Code::Jo_rel32_64, 3 * condition.0),
        };
        let target = known.unwrap_or(self.position);
        self.encode(&Instruction::with_branch(code, target.into()).expect("a branch code"));
        if known.is_none() {
            self.jumps.push(Fixup { field: self.position - 4, end: self.position, target: label });
        }
    }

    pub fn align(&mut self, alignment: u32) {
        while !self.position.is_multiple_of(alignment) {
            let missing = self.position.next_multiple_of(alignment) - self.position;
            let nop = NOPS[NOPS.len().min(missing as usize) - 1];
            nop.iter().for_each(|&byte| self.encoder.write_u8(byte));
            self.position += nop.len() as u32;
        }
    }

    /// The code, followed by the pool.
    pub fn finish(mut self) -> Vec<u8> {
        let mut bytes = self.encoder.take_buffer();
        let mut widest_first: Vec<usize> = (0..self.pool.len()).collect();
        widest_first.sort_by_key(|&entry| std::cmp::Reverse(self.pool[entry].len()));
        let mut offsets = vec![0; self.pool.len()];
        for entry in widest_first {
            const BREAKPOINT: u8 = 0xcc;
            bytes.resize(bytes.len().next_multiple_of(self.pool[entry].len()), BREAKPOINT);
            offsets[entry] = bytes.len() as u32;
            bytes.extend_from_slice(self.pool[entry]);
        }
        let mut patch = |field: u32, end: u32, target: u32| {
            bytes[field as usize..][..4].copy_from_slice(&target.wrapping_sub(end).to_le_bytes());
        };
        for jump in &self.jumps {
            patch(jump.field, jump.end, self.labels[jump.target.0 as usize].expect("every label is bound"));
        }
        self.pool_uses.iter().for_each(|used| patch(used.field, used.end, offsets[used.target as usize]));
        bytes
    }
}

fn is_evex_only(register: Register) -> bool {
    (Register::XMM16..=Register::XMM31).contains(&register) || (Register::YMM16..=Register::ZMM31).contains(&register)
}
