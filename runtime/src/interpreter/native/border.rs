//! Between the registers of the current frame and a record, the form in which machine code takes and gives values.

use super::references::{address, shared};
use crate::interpreter::Machine;
use crate::marshal::Registers;
use crate::memory::Ref;
use crate::{Result, Shape, ValueType};
use smallvec::SmallVec;
use weir_format::{Piece, Register, record_offsets};

impl Machine {
    /// Fills `record` from registers. Returns the references that are only lent.
    pub(super) fn export(
        &mut self,
        registers: &[Register],
        pieces: &[Piece],
        fields: &[ValueType],
        record: &mut [u64],
    ) -> Result<SmallVec<[Ref; 4]>> {
        let mut references = SmallVec::<[_; 4]>::new();
        let mut registers = Registers::new(self, self.state.frame, registers, pieces);
        for (field, offset) in fields.iter().zip(record_offsets(fields)) {
            match field.number_bytes() {
                Some(bytes) => registers.take_bytes(field, &mut bytemuck::cast_slice_mut(record)[offset..][..bytes])?,
                None => references.push((field.shape, offset / 8, registers.next_reference()?.take())),
            }
        }
        let mut lent = SmallVec::new();
        for (shape, word, reference) in references {
            record[word] = address(reference.as_ref()) as u64;
            if shape == Shape::MemRef { lent.extend(reference) } else { _ = self.held().give(reference) }
        }
        Ok(lent)
    }

    /// Fills registers from a record that machine code has written.
    pub(super) fn import(
        &mut self,
        registers: &[Register],
        pieces: &[Piece],
        fields: &[ValueType],
        record: &[u64],
    ) -> Result<()> {
        let fields = fields.iter().zip(record_offsets(fields));
        let reference = |(field, offset): (&ValueType, usize)| match field.shape {
            // SAFETY: the code lends only what is alive.
            Shape::MemRef => Some(unsafe { shared(record[offset / 8] as usize) }),
            Shape::Opaque => Some(self.held().take(record[offset / 8] as usize)),
            _ => None,
        };
        let mut references = fields.clone().filter_map(reference).collect::<SmallVec<[_; 4]>>().into_iter();
        let mut registers = Registers::new(self, self.state.frame, registers, pieces);
        for (field, offset) in fields {
            match field.number_bytes() {
                Some(bytes) => registers.put_bytes(field, &bytemuck::cast_slice(record)[offset..][..bytes])?,
                None => *registers.next_reference()? = references.next().flatten(),
            }
        }
        Ok(())
    }
}
