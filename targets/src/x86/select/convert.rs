//! Casts. A float becomes an integer only if it is in range: the legalizer sees to the rest.

use weir_dialects::views::{BinaryOp, UnaryOp};
use weir_dialects::{Element, Op, OpKind, Type, Value};

use super::{Selector, by_width, is_general, lane_bytes, total_bytes};
use crate::machine::RegisterView;
use crate::x86::forms::*;
use crate::x86::instruction::{Arg, Reg};
use crate::x86::registers::View;

/// The longest chain of bitwise ops between two casts that stays in vector registers, which bounds the search for one.
const MOST_BITWISE_DEPTH: u32 = 4;

/// The forms between two lane widths, for 1-2, 1-4, 1-8, 2-4, 2-8 and 4-8 bytes.
type WidthRow = [Form; 6];

const SIGN_EXTEND: WidthRow = [VPMOVSXBW, VPMOVSXBD, VPMOVSXBQ, VPMOVSXWD, VPMOVSXWQ, VPMOVSXDQ];
const ZERO_EXTEND: WidthRow = [VPMOVZXBW, VPMOVZXBD, VPMOVZXBQ, VPMOVZXWD, VPMOVZXWQ, VPMOVZXDQ];
const TRUNCATE: WidthRow = [VPMOVWB, VPMOVDB, VPMOVQB, VPMOVDW, VPMOVQW, VPMOVQD];

fn between(row: WidthRow, narrow: u32, wide: u32) -> Form {
    row[by_width([0, 2, 3, 0], narrow) + wide.ilog2() as usize - 1]
}

/// The form that converts vectors between two elements, one of them a float, and the form for scalars.
fn float_conversion(from: Element, to: Element) -> Option<[Form; 2]> {
    use Element::*;
    Some(match (from, to) {
        (I32, F32) => [VCVTDQ2PS, VCVTSI2SS],
        (I32, F64) => [VCVTDQ2PD, VCVTSI2SD],
        (I64 | Index, F32) => [VCVTQQ2PS, VCVTSI2SS],
        (I64 | Index, F64) => [VCVTQQ2PD, VCVTSI2SD],
        (F32, I32) => [VCVTTPS2DQ, VCVTTSS2SI],
        (F64, I32) => [VCVTTPD2DQ, VCVTTSD2SI],
        (F32, I64 | Index) => [VCVTTPS2QQ, VCVTTSS2SI],
        (F64, I64 | Index) => [VCVTTPD2QQ, VCVTTSD2SI],
        (F32, F64) => [VCVTPS2PD, VCVTSS2SD],
        (F64, F32) => [VCVTPD2PS, VCVTSD2SS],
        (F16, F32) => [VCVTPH2PS, NONE],
        (F32, F16) => [VCVTPS2PH, NONE],
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn convert(&mut self, op: &Op) -> Option<Reg> {
        use OpKind::*;
        let operand = UnaryOp::new(op).operand();
        let (from, to) = (self.ty(operand), self.ty(op.result()));
        if super::is_mask(from) {
            return None;
        }
        let source = self.get(operand);
        let is_signed = matches!(op.kind, ExtSI | IndexCast);
        Some(match op.kind {
            Bitcast if is_general(from) && !is_general(to) => self.float_bits(operand, MOST_BITWISE_DEPTH),
            Bitcast | VectorBitcast => self.reinterpret(source, self.view(to)),
            ExtF | TruncF | SIToFP | FPToSI => self.convert_float(source, from, to)?,
            _ if is_general(to) => self.resize_scalar(source, from.element(), to.element(), is_signed),
            _ => self.resize_lanes(source, to.lanes(), lane_bytes(from), lane_bytes(to), is_signed),
        })
    }

    /// The scalar integer `value` in a vector register. Bitwise ops on the bits of a float, such as a change of its sign,
    /// are done there, because a trip through a general register takes several times as long as they do.
    fn float_bits(&mut self, value: Value, depth: u32) -> Reg {
        let Some(op) = self.source.producer(value).filter(|_| self.comes_from_float(value, depth)) else {
            let bits = self.get(value);
            return self.reinterpret(bits, View::Xmm);
        };
        let form = match op.kind {
            OpKind::AndI => VANDPS,
            OpKind::OrI => VORPS,
            OpKind::XOrI => VXORPS,
            _ => return self.get(UnaryOp::new(op).operand()),
        };
        let op = BinaryOp::new(op);
        let [a, b] = [op.lhs(), op.rhs()].map(|operand| match self.source.constant_bits(operand) {
            Some(bits) => self.out.lanes(View::Xmm, 8, |_| bits),
            None => self.float_bits(operand, depth - 1),
        });
        self.out.op(form, View::Xmm, &[a.into(), b.into()])
    }

    /// Whether up to `depth` levels of bitwise ops make `value` from the bits of a float.
    fn comes_from_float(&self, value: Value, depth: u32) -> bool {
        self.source.producer(value).is_some_and(|op| match op.kind {
            OpKind::Bitcast => !is_general(self.ty(UnaryOp::new(op).operand())),
            OpKind::AndI | OpKind::OrI | OpKind::XOrI => {
                depth > 0 && op.operands.iter().any(|&operand| self.comes_from_float(operand, depth - 1))
            }
            _ => false,
        })
    }

    /// The same bits in a register of another kind.
    pub(super) fn reinterpret(&mut self, source: Reg, view: View) -> Reg {
        match (source.view >= View::Xmm, view >= View::Xmm) {
            (false, true) => self.out.op(VMOVD_IN, View::Xmm, &[Arg::Any(source)]),
            (true, false) => self.out.op(VMOVD_OUT, view, &[source.into()]),
            _ => source.view(view),
        }
    }

    fn convert_float(&mut self, source: Reg, from: Type, to: Type) -> Option<Reg> {
        let [packed, scalar] = float_conversion(from.element(), to.element())?;
        let view = self.view(to);
        if to.is_vector() || scalar == NONE {
            let form = self.available(packed)?;
            let source = self.reinterpret(source, source.view.max(View::Xmm));
            let vector = view.max(View::Xmm);
            if form == VCVTPS2PH {
                let halves = self.out.op(form, vector, &[source.into(), Arg::Imm8(0)]);
                return Some(if to.is_vector() { halves } else { self.extract_lane(halves, Element::I16, 0) });
            }
            // The instruction's size is that of the wider side, so only the narrower can be in memory.
            let read = vector.bytes() * lane_bytes(from) / lane_bytes(to);
            let input = if lane_bytes(from) > lane_bytes(to) { source.into() } else { self.any(source, read) };
            return Some(self.out.op(form, vector, &[input]));
        }
        Some(match (is_general(from), is_general(to)) {
            (true, _) => {
                // The upper lanes come from a register that is ready at once.
                let zero = self.out.constant(View::Xmm, [0; 64]);
                self.out.op(scalar, view, &[zero.into(), source.into()])
            }
            (_, true) => self.out.op(scalar, view, &[self.any(source, total_bytes(from))]),
            _ => self.out.op(scalar, view, &[source.into(), source.into()]),
        })
    }

    fn resize_scalar(&mut self, source: Reg, from: Element, to: Element, is_signed: bool) -> Reg {
        let view = self.view(to.into());
        let widened = match from.bits() {
            bits if bits == to.bits() || (bits < to.bits() && !is_signed) => return source.view(view),
            bits if bits > to.bits() => source,
            1 => self.out.op(NEG, view, &[Arg::Tied(source)]),
            bits => {
                let form = by_width([MOVSX_BYTE, MOVSX_WORD, MOVSXD, NONE], bits / 8);
                self.out.op(form, view, &[self.whole(source.view(View::general(bits / 8)))])
            }
        };
        match to.bits() {
            1 => self.out.op(AND_IMM, View::Dword, &[Arg::Tied(widened), Arg::Imm32(1)]),
            8 => self.out.op(MOVZX_BYTE, View::Dword, &[widened.view(View::Byte).into()]),
            16 => self.out.op(MOVZX_WORD, View::Dword, &[widened.view(View::Word).into()]),
            32 if from.bits() > 32 => self.out.op(MOV, View::Dword, &[widened.view(View::Dword).into()]),
            _ => widened,
        }
    }

    /// Extends or truncates each of `lanes` integers from one width in bytes to another.
    pub(super) fn resize_lanes(&mut self, source: Reg, lanes: u32, from: u32, to: u32, is_signed: bool) -> Reg {
        let view = View::vector(lanes * to);
        if from < to {
            let form = between(if is_signed { SIGN_EXTEND } else { ZERO_EXTEND }, from, to);
            self.out.op(form, view, &[self.any(source, view.bytes() * from / to)])
        } else if from == to {
            source
        } else if self.has_avx512 {
            self.out.op(between(TRUNCATE, to, from), view, &[source.into()])
        } else {
            let low_ends: Vec<_> = (0..lanes * to).map(|byte| Some((0, byte / to * from + byte % to))).collect();
            self.permute([source; 2], &low_ends)
        }
    }
}
