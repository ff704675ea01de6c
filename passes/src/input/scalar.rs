//! What StableHLO's elementwise ops mean on one real element, in core ops.

use smallvec::smallvec;
use weir_dialects::views::{HloCompareOp, HloReducePrecisionOp};
use weir_dialects::{CompareType, Direction, Element, FloatPredicate, IntPredicate, Op, OpKind, Type, Value, Values};

use super::Lower;
use super::complex::complex_op;
use super::special::special_op;

impl Lower<'_> {
    /// `None` if there is no such op on these elements. Each of `numbers` is a scalar, or two for a complex one.
    pub(super) fn scalar_op(&mut self, op: &Op, from: Element, to: Element, numbers: &[Values]) -> Option<Values> {
        use OpKind::*;
        let a = numbers[0][0];
        Some(match op.kind {
            HloConvert => self.convert(&numbers[0], from, to),
            HloComplex => smallvec![a, numbers[1][0]],
            HloReal => smallvec![a],
            HloImag => smallvec![numbers[0].get(1).copied().unwrap_or_else(|| self.float(to.into(), 0.0))],
            HloSelect => numbers[1].iter().zip(&numbers[2]).map(|(&x, &y)| self.select(a, x, y)).collect(),
            HloClamp => {
                let raised = self.arithmetic(HloMaximum, from, &numbers[1], &numbers[0]);
                self.arithmetic(HloMinimum, from, &raised, &numbers[2])
            }
            _ if from.is_complex() => complex_op(self, op, from.part(), numbers)?,
            HloSquare => self.arithmetic(HloMultiply, from, &numbers[0], &numbers[0]),

            HloCompare => {
                let is_total = HloCompareOp::new(op).compare_type() == CompareType::TotalOrder;
                smallvec![self.compare(HloCompareOp::new(op).direction(), is_total, from, a, numbers[1][0])]
            }
            HloReducePrecision => {
                smallvec![self.reduce_precision(
                    a,
                    HloReducePrecisionOp::new(op).exponent_bits(),
                    HloReducePrecisionOp::new(op).mantissa_bits()
                )]
            }
            HloNextAfter => smallvec![self.next_after(a, numbers[1][0])],
            kind => smallvec![self.real_op(kind, from, &numbers.concat())?],
        })
    }

    /// One of the binary ops that every type has.
    pub(super) fn arithmetic(&mut self, kind: OpKind, element: Element, a: &[Value], b: &[Value]) -> Values {
        self.scalar_op(&Op::new(kind, &[]), element, element, &[a.into(), b.into()]).unwrap_or_else(|| a.into())
    }

    fn real_op(&mut self, kind: OpKind, element: Element, operands: &[Value]) -> Option<Value> {
        if element.is_integer() {
            return self.integer_op(kind, element, operands);
        }
        if let Some(result) = special_op(self, kind, operands) {
            return Some(result);
        }
        // A small float is computed in f32 and rounded once.
        let wide = if element.bits() < 32 { Element::F32 } else { element };
        let operands: Values = operands.iter().map(|&operand| self.cast(OpKind::ExtF, operand, wide)).collect();
        let result = self.float_op(kind, &operands)?;
        Some(if self.ty(result) == Type::I1 { result } else { self.cast(OpKind::TruncF, result, element) })
    }

    pub(super) fn float_op(&mut self, kind: OpKind, operands: &[Value]) -> Option<Value> {
        use OpKind::*;
        let (x, ty) = (operands[0], self.ty(operands[0]));
        let core = match kind {
            HloAdd => AddF,
            HloSubtract => SubF,
            HloMultiply => MulF,
            HloDivide => DivF,
            HloRemainder => RemF,
            HloMaximum => MaximumF,
            HloMinimum => MinimumF,
            HloPower => PowF,
            HloAtan2 => Atan2,
            HloNegate => NegF,
            HloAbs => AbsF,
            HloCeil => Ceil,
            HloFloor => Floor,
            HloRoundNearestAfz => Round,
            HloRoundNearestEven => RoundEven,
            HloSqrt => Sqrt,
            HloRsqrt => Rsqrt,
            HloCbrt => Cbrt,
            HloExponential => Exp,
            HloExponentialMinusOne => ExpM1,
            HloLog => Log,
            HloLogPlusOne => Log1p,
            HloSine => Sin,
            HloCosine => Cos,
            HloTan | HloChloTan => Tan,
            HloTanh => Tanh,
            HloAcos => Acos,
            HloAcosh => Acosh,
            HloAsin => Asin,
            HloAsinh => Asinh,
            HloAtan => Atan,
            HloAtanh => Atanh,
            HloCosh => Cosh,
            HloSinh => Sinh,
            HloErf => Erf,
            HloErfc => Erfc,
            HloConj => return Some(x),
            HloIsFinite | HloIsInf | HloIsPosInf | HloIsNegInf => {
                let infinity = self.float(ty, if kind == HloIsNegInf { f64::NEG_INFINITY } else { f64::INFINITY });
                let x = if matches!(kind, HloIsFinite | HloIsInf) { self.op(AbsF, &[x]) } else { x };
                return Some(self.cmpf(
                    if kind == HloIsFinite { FloatPredicate::Olt } else { FloatPredicate::Oeq },
                    x,
                    infinity,
                ));
            }
            HloSign => {
                let (zero, one) = (self.float(ty, 0.0), self.float(ty, 1.0));
                let (is_own, unit) = (self.cmpf(FloatPredicate::Ueq, x, zero), self.op(CopySign, &[one, x]));
                return Some(self.select(is_own, x, unit));
            }
            HloLogistic => {
                // With e = exp(-|x|) nothing overflows: 1 / (1 + e) above zero, and e / (1 + e) below.
                let (zero, one, minus) = (self.float(ty, 0.0), self.float(ty, 1.0), self.float(ty, -1.0));
                let negative = self.op(CopySign, &[x, minus]);
                let (e, is_above) = (self.op(Exp, &[negative]), self.cmpf(FloatPredicate::Oge, x, zero));
                let fraction = [self.select(is_above, one, e), self.op(AddF, &[e, one])];
                return Some(self.op(DivF, &fraction));
            }
            _ => return None,
        };
        Some(self.op(core, operands))
    }

    /// Where StableHLO leaves a result open, this gives XLA's.
    fn integer_op(&mut self, kind: OpKind, element: Element, operands: &[Value]) -> Option<Value> {
        use OpKind::*;
        let (a, b, ty) = (operands[0], operands[operands.len() - 1], self.ty(operands[0]));
        let signed = !element.is_unsigned() && element != Element::I1;
        let by_sign = |if_signed, otherwise| if signed { if_signed } else { otherwise };
        let core = match kind {
            HloAdd if element == Element::I1 => OrI,
            HloMultiply if element == Element::I1 => AndI,
            HloAdd => AddI,
            HloSubtract => SubI,
            HloMultiply => MulI,
            HloAnd => AndI,
            HloOr => OrI,
            HloXor => XOrI,
            HloMaximum => by_sign(MaxSI, MaxUI),
            HloMinimum => by_sign(MinSI, MinUI),
            HloPopcnt => Ctpop,
            HloCountLeadingZeros => Ctlz,
            HloAbs if signed => AbsI,
            HloAbs => return Some(a),
            HloNot => return Some(self.not(a)),
            HloNegate => {
                let zero = self.int(ty, 0);
                return Some(self.op(SubI, &[zero, a]));
            }
            HloSign => {
                let (one, lowest) = (self.int(ty, 1), self.int(ty, if signed { -1 } else { 0 }));
                let capped = self.op(by_sign(MinSI, MinUI), &[a, one]);
                return Some(self.op(by_sign(MaxSI, MaxUI), &[capped, lowest]));
            }
            HloShiftLeft | HloShiftRightLogical => {
                let (width, zero) = (self.int(ty, element.bits().into()), self.int(ty, 0));
                let shifted = self.op(if kind == HloShiftLeft { ShLI } else { ShRUI }, operands);
                let in_range = self.cmpi(IntPredicate::Ult, b, width);
                return Some(self.select(in_range, shifted, zero));
            }
            HloShiftRightArithmetic => {
                let most = self.int(ty, i64::from(element.bits()) - 1);
                let count = self.op(MinUI, &[b, most]);
                return Some(self.op(ShRSI, &[a, count]));
            }
            HloMulhi => {
                let halves = self.push(Op::new(by_sign(MulSIExtended, MulUIExtended), operands), &[ty; 2]);
                return Some(halves[1]);
            }
            HloDivide | HloRemainder => return Some(self.divide(kind == HloDivide, signed, a, b)),
            HloPower => return Some(self.integer_power(signed, a, b)),
            _ => return None,
        };
        Some(self.op(core, operands))
    }

    /// By zero the quotient is all ones and the remainder is the dividend. An overflow gives the dividend and zero.
    fn divide(&mut self, wants_quotient: bool, signed: bool, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let [zero, one, ones] = [0, 1, -1].map(|value| self.int(ty, value));
        // The hardware sees neither 0 nor -1 as a divisor. `flow/small.rs` knows by this form that it cannot trap.
        let raised = self.op(OpKind::AddI, &[b, one]);
        let is_special = self.cmpi(IntPredicate::Ule, raised, one);
        let divisor = self.select(is_special, one, b);
        let kinds = if wants_quotient { [OpKind::DivUI, OpKind::DivSI] } else { [OpKind::RemUI, OpKind::RemSI] };
        let plain = self.op(kinds[usize::from(signed)], &[a, divisor]);
        // Without a sign, all ones is the greatest number, which goes into no other.
        let is_greatest = self.cmpi(IntPredicate::Eq, a, ones);
        let by_ones = match (wants_quotient, signed) {
            (true, true) => self.op(OpKind::SubI, &[zero, a]),
            (true, false) => self.select(is_greatest, one, zero),
            (false, true) => zero,
            (false, false) => self.select(is_greatest, zero, a),
        };
        let is_zero = self.cmpi(IntPredicate::Eq, b, zero);
        let special = self.select(is_zero, if wants_quotient { ones } else { a }, by_ones);
        self.select(is_special, special, plain)
    }

    fn integer_power(&mut self, signed: bool, base: Value, exponent: Value) -> Value {
        let ty = self.ty(base);
        let [zero, one] = [0, 1].map(|value| self.int(ty, value));
        let (mut power, mut square) = (one, base);
        for bit in 0..ty.element().bits() {
            let mask = self.constant(ty, 1 << bit);
            let masked = self.op(OpKind::AndI, &[exponent, mask]);
            let (is_set, product) =
                (self.cmpi(IntPredicate::Ne, masked, zero), self.op(OpKind::MulI, &[power, square]));
            (power, square) = (self.select(is_set, product, power), self.op(OpKind::MulI, &[square, square]));
        }
        // Only 1 and -1 have whole negative powers, which the parity of the exponent has already given.
        let magnitude = self.op(OpKind::AbsI, &[base]);
        let vanishes = [
            self.cmpi(IntPredicate::Slt, exponent, zero),
            self.cmpi(IntPredicate::Ne, magnitude, one),
            self.int(Type::I1, signed.into()),
        ];
        let vanishes = self.all(&vanishes);
        self.select(vanishes, zero, power)
    }

    pub(super) fn compare(
        &mut self,
        direction: Direction,
        is_total: bool,
        element: Element,
        a: Value,
        b: Value,
    ) -> Value {
        use {FloatPredicate as F, IntPredicate as I};
        let (float, signed, unsigned) = match direction {
            Direction::Eq => (F::Oeq, I::Eq, I::Eq),
            Direction::Ne => (F::Une, I::Ne, I::Ne),
            Direction::Ge => (F::Oge, I::Sge, I::Uge),
            Direction::Gt => (F::Ogt, I::Sgt, I::Ugt),
            Direction::Le => (F::Ole, I::Sle, I::Ule),
            Direction::Lt => (F::Olt, I::Slt, I::Ult),
        };
        if element.is_integer() {
            return self.cmpi(if element.is_unsigned() || element == Element::I1 { unsigned } else { signed }, a, b);
        }
        if !is_total {
            return self.cmpf(float, a, b);
        }
        let [a, b] = [a, b].map(|x| self.order_key(x));
        self.cmpi(signed, a, b)
    }

    /// `number` as an element of type `to`. A complex number loses its imaginary part.
    pub(super) fn convert(&mut self, number: &[Value], from: Element, to: Element) -> Values {
        let mut parts: Values = number.iter().map(|&part| self.convert_real(part, from.part(), to.part())).collect();
        match (to.is_complex(), parts.len()) {
            (true, 1) => parts.push(self.float(to.part().into(), 0.0)),

            (false, 2) => parts.truncate(1),
            _ => {}
        }
        parts
    }

    fn convert_real(&mut self, x: Value, from: Element, to: Element) -> Value {
        let signed = !from.is_unsigned() && from != Element::I1;
        let kind = match (from.is_float(), to.is_float()) {
            _ if from == to => return x,
            // It has no zero.
            _ if to == Element::I1 && from == Element::F8E8M0FNU => return self.all(&[]),
            _ if to == Element::I1 => {
                let zero = self.int_like(x, 0);
                return self.compare(Direction::Ne, false, from, x, zero);
            }
            (false, false) => return self.resize(x, to.signless(), signed),
            (false, true) => [OpKind::UIToFP, OpKind::SIToFP][usize::from(signed)],
            (true, false) => [OpKind::FPToSI, OpKind::FPToUI][usize::from(to.is_unsigned())],
            (true, true) => {
                let widest = if from.bits() == 64 || to.bits() == 64 { Element::F64 } else { Element::F32 };
                let wide = self.cast(OpKind::ExtF, x, widest);
                return self.cast(OpKind::TruncF, wide, to);
            }
        };
        self.cast(kind, x, to.signless())
    }
}
