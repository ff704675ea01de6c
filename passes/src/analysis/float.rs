//! The basic float ops on constants, in software, so that no result depends on the machine that compiles.

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use weir_dialects::views::CmpFOp;
use weir_dialects::{Denormals, Element, FloatControls, Op, OpKind, Rounding, SpecialValues};

/// The result of an op that takes or gives `f32` or `f64`. `None` if it is no basic op, or `controls` leave it open.
pub fn evaluate(op: &Op, from: Element, to: Element, operands: &[u64], controls: FloatControls) -> Option<u64> {
    if op.kind == OpKind::Bitcast {
        return Some(operands[0]);
    }
    let round = if controls.rounding == Rounding::TowardZero { Round::TowardZero } else { Round::NearestTiesToEven };
    let mut settled = [0; 3];
    for (settled, &bits) in settled.iter_mut().zip(operands) {
        *settled = settle(bits, from, controls)?;
    }
    let StatusAnd { status, value } = match (from, to) {
        (Element::F32, Element::F64) => convert::<Single, Double>(op, settled[0], round),
        (Element::F64, Element::F32) => convert::<Double, Single>(op, settled[0], round),
        (Element::F32, _) => of_floats::<Single>(op, to, settled, round),
        (Element::F64, _) => of_floats::<Double>(op, to, settled, round),
        (_, Element::F32) if from.is_integer() => of_integer::<Single>(op, from, settled[0], round),
        (_, Element::F64) if from.is_integer() => of_integer::<Double>(op, from, settled[0], round),
        _ => None,
    }?;
    let is_exact = !status.contains(Status::INEXACT);
    settle(value, to, controls).filter(|_| is_exact || controls.rounding != Rounding::Any)
}

/// An operand or a result as the controls have it, if they decide.
fn settle(bits: u64, element: Element, controls: FloatControls) -> Option<u64> {
    let Some(format) = element.float_format() else { return Some(bits) };
    let sign = bits & format.sign_bit();
    let is_denormal = (1..1 << format.mantissa_bits).contains(&(bits ^ sign));
    let bits = match controls.denormals {
        Denormals::Flush if is_denormal => sign,
        Denormals::Any if is_denormal => return None,
        _ => bits,
    };
    let is_special = bits == format.sign_bit() || bits ^ sign > format.largest();
    (!is_special || controls.special_values == SpecialValues::Preserve).then_some(bits)
}

fn bits_of<F: Float>(result: StatusAnd<F>) -> StatusAnd<u64> {
    result.map(|value| value.to_bits() as u64)
}

fn convert<F: FloatConvert<T>, T: Float>(op: &Op, bits: u64, round: Round) -> Option<StatusAnd<u64>> {
    matches!(op.kind, OpKind::ExtF | OpKind::TruncF)
        .then(|| bits_of(F::from_bits(bits.into()).convert_r(round, &mut false)))
}

fn of_integer<F: Float>(op: &Op, from: Element, bits: u64, round: Round) -> Option<StatusAnd<u64>> {
    match op.kind {
        OpKind::SIToFP => Some(bits_of(F::from_i128_r(from.sign_extend(bits).into(), round))),
        OpKind::UIToFP => Some(bits_of(F::from_u128_r(bits.into(), round))),
        _ => None,
    }
}

fn of_floats<F: Float>(op: &Op, to: Element, operands: [u64; 3], round: Round) -> Option<StatusAnd<u64>> {
    use OpKind::*;
    let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
    let exact = |value: F| Status::OK.and(value);
    let whole = |round| exact(a.round_to_integral(round).value);
    Some(bits_of(match op.kind {
        AddF => a.add_r(b, round),
        SubF => a.sub_r(b, round),
        MulF => a.mul_r(b, round),
        DivF => a.div_r(b, round),
        RemF => a.c_fmod(b),
        Fma => a.mul_add_r(b, c, round),
        NegF => exact(-a),
        AbsF => exact(a.abs()),
        CopySign => exact(a.copy_sign(b)),
        MinNumF | MaxNumF if a.is_nan() || b.is_nan() => exact(if a.is_nan() { b } else { a }),
        MinimumF | MinNumF => exact(a.minimum(b)),
        MaximumF | MaxNumF => exact(a.maximum(b)),
        Floor => whole(rustc_apfloat::Round::TowardNegative),
        Ceil => whole(rustc_apfloat::Round::TowardPositive),
        Trunc => whole(rustc_apfloat::Round::TowardZero),
        Round => whole(rustc_apfloat::Round::NearestTiesToAway),
        RoundEven => whole(rustc_apfloat::Round::NearestTiesToEven),
        Sqrt => {
            // IEEE 754 fixes this root, and rounding it again to `f32` changes nothing.
            let format = to.float_format()?;
            let root = F::from_bits(format.encode(format.decode(operands[0]).sqrt()).into());
            let is_exact =
                !root.is_finite() || root.mul_add(root, -a).value.is_zero() && (root * root).status == Status::OK;
            (is_exact || round == rustc_apfloat::Round::NearestTiesToEven).then_some(())?;
            if is_exact { Status::OK } else { Status::INEXACT }.and(root)
        }
        CmpF => return Some(Status::OK.and(CmpFOp::new(op).predicate().holds(a.partial_cmp(&b)).into())),
        FPToSI | FPToUI => {
            let lowest = if op.kind == FPToSI { -(1 << (to.bits() - 1)) } else { 0 };
            let saturated = a.to_i128(128).value.clamp(lowest, lowest + (1 << to.bits()) - 1);
            return Some(Status::OK.and(to.truncate(saturated as u64)));
        }
        _ => return None,
    }))
}
