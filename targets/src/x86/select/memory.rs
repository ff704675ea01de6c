//! Arguments, addresses, loads and stores.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use weir_dialects::{Diagnostic, Element, Loc, Op, OpKind, Result, Type, Value};

use super::{Loaded, Selector, by_width, is_general, is_mask, lane_bytes, total_bytes};
use crate::x86::forms::*;
use crate::x86::instruction::{Address, Arg, Effect, Reg};
use crate::x86::registers::{RCX, RDI, RDX, RSI, View};

pub const MASKED_MOVE: [Form; 4] = [VMOVDQU8, VMOVDQU16, VMOVDQU32, VMOVDQU64];
const MASKED_STORE: [Form; 4] = [VMOVDQU8_STORE, VMOVDQU16_STORE, VMOVDQU32_STORE, VMOVDQU64_STORE];

const SCRATCH_ALIGNMENT: u32 = 64;

/// How many terms of an index are looked at, which keeps long chains linear.
const MOST_TERMS: usize = 8;

#[derive(Default)]
pub struct Memory {
    pub scratch_bytes: u32,
    scratch: Option<Reg>,
    /// Where each alloca is.
    allocas: FxHashMap<Value, Address>,
    /// Where the length of each binding is.
    lengths: FxHashMap<Value, Address>,
}

/// An index as a constant and a sum of values, each with a factor.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[(Reg, i64); MOST_TERMS]>,
    constant: i64,
    budget: usize,
}

impl Selector<'_> {
    pub(super) fn receive_arguments(&mut self) -> Result {
        let args = &self.source.entry(self.source.body).args;
        let is_valid =
            |&arg: &Value| self.ty(arg).is_scalar() || (self.ty(arg).is_memref() && self.ty(arg).rank() == 1);
        if args.len() < 2
            || !args.iter().all(is_valid)
            || self.source.types(args[..2].iter().copied())[..] != [Type::INDEX; 2]
        {
            return Err(Diagnostic::new(Loc(0), "a kernel takes two indices, then scalars and memrefs of rank 1"));
        }
        let [table, part, parts, scratch] = [RDI, RSI, RDX, RCX].map(|unit| self.m.argument(unit));
        self.memory.scratch = Some(scratch);
        self.set(args[0], part);
        self.set(args[1], parts);
        let mut offset = 0;
        for &arg in &args[2..] {
            let ty = self.ty(arg);
            let mut reg = self.read(if ty.is_memref() { Type::INDEX } else { ty }, Address::at(table, offset));
            if ty == Type::I1 {
                reg = self.m.op(AND_IMM, View::Dword, &[Arg::Tied(reg), Arg::Imm32(1)]);
            }
            self.set(arg, reg);
            offset += 8;
            if ty.is_memref() {
                self.memory.lengths.insert(arg, Address::at(table, offset));
                offset += 8;
            }
        }
        Ok(())
    }

    pub(super) fn alloca(&mut self, op: &Op) -> Option<()> {
        let ty = self.ty(op.result());
        let bytes = u32::try_from(ty.count().filter(|_| ty.rank() <= 1)?.checked_mul(lane_bytes(ty).into())?).ok()?;
        let start = self.memory.scratch_bytes;
        let end = start.checked_add(bytes)?.checked_next_multiple_of(SCRATCH_ALIGNMENT)?;
        self.memory.scratch_bytes = i32::try_from(end).ok()? as u32;
        self.memory.allocas.insert(op.result(), Address::at(self.memory.scratch?, start as i32));
        Some(())
    }

    pub(super) fn alloca_address(&mut self, alloca: Value) -> Reg {
        self.m.op(LEA, View::Qword, &[Arg::Mem(self.memory.allocas[&alloca])])
    }

    pub(super) fn dimension(&mut self, op: &Op) -> Option<Reg> {
        let ty = self.ty(op.operands[0]);
        if let Some(count) = ty.count() {
            return Some(self.m.integer(View::Qword, count as u64));
        }
        let bytes = self.read(Type::INDEX, *self.memory.lengths.get(&op.operands[0])?);
        Some(self.m.op(SHR_IMM, View::Qword, &[Arg::Tied(bytes), Arg::Imm8(lane_bytes(ty).ilog2() as u8)]))
    }

    fn add_terms(&mut self, sum: &mut Sum, value: Value, factor: i64) {
        if let Some(constant) = self.source.constant_int(value) {
            sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let reg = self.get(value);
        if let Some(op) = self.source.producer(value).filter(|_| sum.budget > 0) {
            let last = op.operands.get(1).and_then(|&last| self.source.constant_int(last));
            // A sum is taken apart only if that frees a constant, or something to compute before the loop.
            let splits = |this: &mut Self| {
                let [a, b] = [0, 1].map(|position| this.get(op.operands[position]));
                !this.m.is_invariant(reg.value)
                    && (this.m.is_invariant(a.value)
                        || this.m.is_invariant(b.value)
                        || this.made_by(op.operands[0], OpKind::AddI).is_some())
            };
            sum.budget -= 1;
            match (op.kind, last) {
                (OpKind::AddI, _) if last.is_some() || splits(self) => {
                    return op.operands.iter().for_each(|&operand| self.add_terms(sum, operand, factor));
                }
                (OpKind::SubI, Some(constant)) => {
                    sum.constant = sum.constant.wrapping_sub(constant.wrapping_mul(factor));
                    return self.add_terms(sum, op.operands[0], factor);
                }
                (OpKind::MulI, Some(constant)) => {
                    return self.add_terms(sum, op.operands[0], factor.wrapping_mul(constant));
                }
                (OpKind::ShLI, Some(count)) => {
                    return self.add_terms(sum, op.operands[0], factor.wrapping_shl(count as u32));
                }
                _ => {}
            }
        }
        sum.terms.push((reg, factor));
    }

    /// `address` with no index, at the cost of an instruction if it has one.
    fn without_index(&mut self, address: Address) -> Address {
        if address.index.is_none() {
            return address;
        }
        let base = self.m.op(LEA, View::Qword, &[Arg::Mem(Address { offset: 0, ..address })]);
        Address::at(base, address.offset)
    }

    /// The address of an element. The terms that do not change in the loop go into the base, outside it.
    fn address(&mut self, operands: &[Value]) -> Option<Address> {
        let (memref, width) = (operands[0], i64::from(lane_bytes(self.ty(operands[0]))));
        let mut address = match self.memory.allocas.get(&memref) {
            Some(&address) => address,
            None => Address::at(self.get(memref), 0),
        };
        let mut sum = Sum { constant: address.offset.into(), budget: MOST_TERMS, ..Sum::default() };
        match self.ty(memref).rank() {
            0 => {}
            1 => self.add_terms(&mut sum, operands[1], width),
            _ => return None,
        }
        address.offset = i32::try_from(sum.constant).unwrap_or_else(|_| {
            sum.terms.push((self.m.integer(View::Qword, sum.constant as u64), 1));
            0
        });
        sum.terms.sort_by_key(|term| self.m.defining_block(term.0.value));
        for (mut term, factor) in sum.terms {
            let scale = 1 << factor.trailing_zeros().min(3);
            if factor != scale {
                let rest = self.m.integer(View::Qword, (factor / scale) as u64);
                term = self.multiply(term, rest);
            }
            address = self.without_index(address).indexed(term, scale as u8);
        }
        Some(address)
    }

    fn read(&mut self, ty: Type, address: Address) -> Reg {
        let form = match total_bytes(ty) {
            bytes if is_general(ty) => by_width([MOVZX_BYTE, MOVZX_WORD, MOV, MOV], bytes),
            bytes @ ..=8 => by_width([VPBROADCASTB, VPBROADCASTW, VMOVSS, VMOVSD], bytes),
            _ => VMOVUPS,
        };
        self.m.op(form, self.view(ty), &[Arg::Mem(address)])
    }

    pub(super) fn load(&mut self, op: &Op) -> Option<Reg> {
        let (ty, address) = (self.ty(op.result()), self.address(&op.operands)?);
        if matches!(op.kind, OpKind::Load | OpKind::VectorLoad) {
            let (reg, is_used_once) = (self.read(ty, address), self.use_counts[op.result().index()] == 1);
            self.loaded.insert(reg.value, Loaded { address, bytes: total_bytes(ty), is_used_once });
            return Some(reg);
        }
        let &[.., indices, mask, otherwise] = &op.operands[..] else { return None };
        let (width, view) = (lane_bytes(ty), self.view(ty));
        let otherwise = self.get(otherwise);
        if op.kind == OpKind::Gather {
            return self.gather(ty, address, indices, mask, otherwise);
        }
        let mask = self.exact_mask(mask, width);
        let active = match self.has_avx512 {
            true => self.m.op(by_width(MASKED_MOVE, width), view, &[Arg::Mem(address), Arg::Guard(mask.value, true)]),
            false => {
                let form = self.available(by_width([NONE, NONE, VMASKMOVPS, VMASKMOVPD], width))?;
                self.m.op(form, view, &[mask.into(), Arg::Mem(address)])
            }
        };
        Some(if self.is_filled_with(otherwise, 0) { active } else { self.blend(mask, active, otherwise, width) })
    }

    fn gather(&mut self, ty: Type, start: Address, indices: Value, mask: Value, otherwise: Reg) -> Option<Reg> {
        let width = lane_bytes(ty);
        let row = match self.ty(indices).element() {
            Element::I32 => [NONE, NONE, VGATHERDPS, VGATHERDPD],
            Element::I64 | Element::Index => [NONE, NONE, VGATHERQPS, VGATHERQPD],
            _ => return None,
        };
        let (form, indices) = (self.available(by_width(row, width))?, self.get(indices));
        let address = Arg::Mem(self.without_index(start).indexed(indices, width as u8));
        // The instruction clears its mask, so it gets a copy that nothing else reads.
        let mask = self.exact_mask(mask, width);
        let mask = self.m.copy(mask.view, mask, Effect::Pinned);
        let guard = if self.has_avx512 { Arg::Guard(mask.value, false) } else { mask.into() };
        Some(self.m.op(form, otherwise.view, &[Arg::Tied(otherwise), address, guard]))
    }

    pub(super) fn prefetch(&mut self, op: &Op) -> Option<()> {
        let address = Arg::Mem(self.address(&op.operands)?);
        self.m.push(self.m.statement(PREFETCH, &[address], Effect::Writes));
        Some(())
    }

    pub(super) fn store(&mut self, op: &Op) -> Option<()> {
        let (value, place) = match op.kind {
            OpKind::MaskedStore => (*op.operands.last()?, &op.operands[..]),
            _ => (op.operands[0], &op.operands[1..]),
        };
        let ty = Some(self.ty(value)).filter(|&ty| !is_mask(ty))?;
        let (address, reg, width) = (Arg::Mem(self.address(place)?), self.get(value), lane_bytes(ty));
        let (form, args) = match total_bytes(ty) {
            _ if op.kind == OpKind::MaskedStore => {
                let mask = self.exact_mask(op.operands[op.operands.len() - 2], width);
                match self.has_avx512 {
                    true => (by_width(MASKED_STORE, width), [address, reg.into(), Arg::Guard(mask.value, false)]),
                    false => {
                        let row = [NONE, NONE, VMASKMOVPS_STORE, VMASKMOVPD_STORE];
                        (self.available(by_width(row, width))?, [address, mask.into(), reg.into()])
                    }
                }
            }
            bytes if is_general(ty) || bytes < 4 => {
                let (form, reg) =
                    (by_width([STORE_BYTE, STORE_WORD, STORE, STORE], bytes), self.reinterpret(reg, View::Dword));
                (form, [address, reg.view(View::general(bytes)).into(), Arg::None])
            }
            4 => (VMOVSS_STORE, [address, reg.into(), Arg::None]),
            8 => (VMOVSD_STORE, [address, reg.into(), Arg::None]),
            _ => (VMOVUPS_STORE, [address, reg.into(), Arg::None]),
        };
        self.m.push(self.m.statement(form, &args, Effect::Writes));
        self.loaded.clear();
        Some(())
    }
}
