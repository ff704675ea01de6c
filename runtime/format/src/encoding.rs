//! Instructions to bytes, and back.

use crate::wire::{Reader, Result, Wire, fail};
use crate::{Attribute, Class, Element, Extension, Instruction, List, Opcode, Operand, Register, Type};
use smallvec::SmallVec;

/// The bit of an operand's tag that marks an immediate. The bits below it hold the class.
const IMMEDIATE: u8 = 8;

/// The stored form of a function's instructions, each of which must have passed `Instruction::check`.
pub fn encode(instructions: &[Instruction]) -> Vec<u8> {
    let mut out = Vec::with_capacity(instructions.len() * 8);
    let mut starts = Vec::with_capacity(instructions.len());
    let mut targets = Vec::new();
    for instruction in instructions {
        let (row, ty) = (instruction.opcode.row(), instruction.ty);
        starts.push(out.len() as u32);
        out.extend(ty.class.extension().map(Extension::prefix));
        out.push(instruction.opcode as u8);
        if ty.class.is_vector() {
            ty.lane.write(&mut out);
        }
        write_count(&row.results, instruction.results.len(), &mut out);
        instruction.results.iter().for_each(|&result| Operand::Register(result).write(&mut out));
        write_count(&row.operands, instruction.operands.len(), &mut out);
        instruction.operands.iter().for_each(|operand| operand.write(&mut out));
        write_count(&row.attributes, instruction.attributes.len(), &mut out);
        for (attribute, value) in instruction.described_attributes() {
            if attribute == Attribute::Target {
                targets.push((out.len(), value));
                out.extend([0; 4]);
            } else {
                value.write(&mut out);
            }
        }
    }
    for (position, target) in targets {
        let start = starts.get(target as usize).copied().unwrap_or(u32::MAX);
        out[position..position + 4].copy_from_slice(&start.to_le_bytes());
    }
    out
}

/// The instructions in `code`, each checked against the table. Every target is the start of one of them.
pub fn decode(code: &[u8]) -> Result<Vec<Instruction>> {
    let mut reader = Reader(code);
    let (mut instructions, mut starts) = (Vec::new(), Vec::new());
    while !reader.0.is_empty() {
        starts.push(code.len() - reader.0.len());
        let instruction = read_instruction(&mut reader);
        instructions.push(instruction.map_err(|error| error.within(format!("instruction {}", instructions.len())))?);
    }
    for (index, instruction) in instructions.iter_mut().enumerate() {
        let attributes = instruction.opcode.row().attributes.fixed;
        if let Some(position) = attributes.iter().position(|&attribute| attribute == Attribute::Target) {
            let byte = instruction.attributes[position] as usize;
            let Ok(target) = starts.binary_search(&byte) else {
                let place = if byte < code.len() { "into an instruction" } else { "out of the function" };
                return fail(format!("instruction {index}: jumps {place}, to byte {byte}"));
            };
            instruction.attributes[position] = target as u32;
        }
    }
    Ok(instructions)
}

fn write_count<T>(list: &List<T>, count: usize, out: &mut Vec<u8>) {
    if list.rest.is_some() {
        (count.saturating_sub(list.fixed.len()) as u32).write(out);
    }
}

fn read_list<T: Copy, A: smallvec::Array>(
    list: &List<T>,
    reader: &mut Reader<'_>,
    mut item: impl FnMut(Option<T>, &mut Reader<'_>) -> Result<A::Item>,
) -> Result<SmallVec<A>> {
    let count = list.fixed.len() + if list.rest.is_some() { reader.count()? } else { 0 };
    let mut items = SmallVec::new();
    for index in 0..count {
        items.push(item(list.get(index), reader)?);
    }
    Ok(items)
}

fn read_instruction(reader: &mut Reader<'_>) -> Result<Instruction> {
    let (mut class, mut code) = (Class::I32, reader.read::<u8>()?);
    if code >= Extension::FIRST_PREFIX {
        let Some(extension) = Extension::ALL.into_iter().find(|extension| extension.prefix() == code) else {
            return fail(format!("unknown prefix {code:#04x}"));
        };
        (class, code) = (extension.class(), reader.read()?);
    }
    let Some(opcode) = Opcode::from_code(code) else { return fail(format!("unknown opcode {code:#04x}")) };
    let ty = if class.is_vector() { Type { class, lane: reader.read::<Element>()? } } else { Type::scalar(class) };
    let row = opcode.row();
    let results = read_list(&row.results, reader, |_, reader| reader.read())?;
    let operands = read_list(&row.operands, reader, |_, reader| reader.read())?;
    let attributes = read_list(&row.attributes, reader, |attribute, reader| match attribute {
        Some(Attribute::Target) => reader.array().map(u32::from_le_bytes),
        _ => reader.read(),
    })?;
    let instruction = Instruction { opcode, ty, results, operands, attributes };
    instruction.check().or_else(fail)?;
    Ok(instruction)
}

impl Wire<'_> for Operand {
    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Operand::Register(Register { class, slot }) => (class as u8, slot).write(out),
            Operand::Immediate(class, bits) => (class as u8 | IMMEDIATE, bits).write(out),
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Operand> {
        let tag: u8 = reader.read()?;
        let class = Class::ALL[usize::from(tag % IMMEDIATE)];
        match (tag / IMMEDIATE, class) {
            (0, _) => Ok(Operand::Register(Register { class, slot: reader.read()? })),
            (1, Class::I32 | Class::F32) => Ok(Operand::Immediate(class, reader.read::<u32>()?.into())),
            (1, Class::I64 | Class::F64) => Ok(Operand::Immediate(class, reader.read()?)),
            _ => fail(format!("unknown operand tag {tag:#04x}")),
        }
    }
}

impl Wire<'_> for Register {
    fn write(&self, out: &mut Vec<u8>) {
        Operand::Register(*self).write(out);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Register> {
        reader.read::<Operand>()?.register().map_or_else(|| fail("an immediate stands where a register must"), Ok)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn countdown() -> Vec<Instruction> {
        let counter = Register { class: Class::I64, slot: 2 };
        let operands = [Operand::Register(counter), Operand::Immediate(Class::I64, u64::MAX)];
        vec![
            Instruction::new(Opcode::Add, Type::scalar(Class::I64), &[counter], &operands, &[]),
            Instruction::new(Opcode::Branch, Type::scalar(Class::I64), &[], &operands, &[5, 0]),
            Instruction::new(Opcode::Jump, Type::I32, &[], &[], &[1]),
        ]
    }

    #[test]
    fn instructions_survive_a_round_trip() {
        assert_eq!(decode(&encode(&countdown())), Ok(countdown()));
    }

    #[test]
    fn refuses_a_jump_into_an_instruction() {
        let mut code = encode(&countdown());
        let target = code.len() - 4;
        code[target] += 1;
        assert!(decode(&code).unwrap_err().0.contains("jumps into an instruction"));
    }

    #[test]
    fn refuses_an_unknown_prefix() {
        assert_eq!(decode(&[0xF0, Opcode::Add as u8]).unwrap_err().0, "instruction 0: unknown prefix 0xf0");
    }

    #[test]
    fn no_opcode_is_a_prefix() {
        assert!(Opcode::ALL.iter().all(|&opcode| (opcode as u8) < Extension::FIRST_PREFIX));
    }
}
