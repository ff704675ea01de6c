//! What StableHLO's elementwise ops mean on one real element, in core ops.

use smallvec::smallvec;
use weir_dialects::{
    CompareType, Direction, Element, FloatPredicate, IntPredicate, Key, Op, OpKind, Type, Value, Values,
};

use weir_format::Specials;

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
                let is_total = op.attrs.keyword::<CompareType>(Key::CompareType) == CompareType::TotalOrder;
                smallvec![self.compare(op.attrs.keyword(Key::Direction), is_total, from, a, numbers[1][0])]
            }
            HloReducePrecision => {
                smallvec![self.reduce_precision(a, op.attrs.int(Key::ExponentBits), op.attrs.int(Key::MantissaBits))]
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
            _ => return special_op(self, kind, operands),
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
        let [zero, one, ones, lowest] = [0, 1, -1, 1 << (ty.element().bits() - 1)].map(|value| self.int(ty, value));
        let by_zero = self.cmpi(IntPredicate::Eq, b, zero);
        let overflow = [
            self.cmpi(IntPredicate::Eq, a, lowest),
            self.cmpi(IntPredicate::Eq, b, ones),
            self.int(Type::I1, signed.into()),
        ];
        let overflow = self.all(&overflow);
        let is_unsafe = self.op(OpKind::OrI, &[by_zero, overflow]);
        let divisor = self.select(is_unsafe, one, b);
        let kinds = if wants_quotient { [OpKind::DivUI, OpKind::DivSI] } else { [OpKind::RemUI, OpKind::RemSI] };
        let result = self.op(kinds[usize::from(signed)], &[a, divisor]);
        self.select(by_zero, if wants_quotient { ones } else { a }, result)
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

    /// An integer whose signed order is the total order of a float.
    pub(super) fn order_key(&mut self, x: Value) -> Value {
        let bits = self.bits_of(x);
        let ty = self.ty(bits);
        let (top, one) = (self.int(ty, i64::from(ty.element().bits()) - 1), self.int(ty, 1));
        let sign = self.op(OpKind::ShRSI, &[bits, top]);
        let flip = self.op(OpKind::ShRUI, &[sign, one]);
        self.op(OpKind::XOrI, &[bits, flip])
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
        self.cmpi(if element == Element::F8E8M0FNU { unsigned } else { signed }, a, b)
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

    fn reduce_precision(&mut self, x: Value, exponent_bits: i64, mantissa_bits: i64) -> Value {
        use OpKind::*;
        let element = self.ty(x).element();
        let format = element.float_format().expect("a float");
        if format.specials != Specials::Ieee {
            let wide = self.cast(ExtF, x, Element::F32);
            let reduced = self.reduce_precision(wide, exponent_bits, mantissa_bits);
            return self.cast(TruncF, reduced, element);
        }
        let mut bits = self.bits_of(x);
        let (ty, mantissa) = (self.ty(bits), i64::from(format.mantissa_bits));

        if mantissa_bits < mantissa {
            // Adding just under half a unit, and the last bit that is kept, rounds ties to even.
            let dropped = mantissa - mantissa_bits;
            let kept = self.with_constant(ShRUI, bits, dropped);
            let last = self.with_constant(AndI, kept, 1);
            let bias = self.with_constant(AddI, last, (1 << (dropped - 1)) - 1);
            let sum = self.op(AddI, &[bits, bias]);
            bits = self.with_constant(AndI, sum, -1 << dropped);
        }
        if exponent_bits < format.exponent_bits.into() {
            let (reach, infinity) = ((1 << (exponent_bits - 1)) - 1, format.largest() as i64 + 1);
            let (exponent, sign) =
                (self.with_constant(AndI, bits, infinity), self.with_constant(AndI, bits, format.sign_bit() as i64));
            let [lowest, highest] =
                [-reach, reach].map(|offset| self.int(ty, (i64::from(format.bias) + offset) << mantissa));
            let (overflows, underflows) =
                (self.cmpi(IntPredicate::Ugt, exponent, highest), self.cmpi(IntPredicate::Ule, exponent, lowest));
            let infinite = self.with_constant(OrI, sign, infinity);
            bits = self.select(overflows, infinite, bits);
            bits = self.select(underflows, sign, bits);
        }
        let (reduced, is_nan) = (self.cast(Bitcast, bits, element), self.cmpf(FloatPredicate::Uno, x, x));
        // Without a mantissa there is no NaN.
        let nan = if mantissa_bits == 0 { self.float_like(x, f64::INFINITY) } else { x };
        self.select(is_nan, nan, reduced)
    }

    fn next_after(&mut self, x: Value, toward: Value) -> Value {
        let (element, bits, target) = (self.ty(x).element(), self.bits_of(x), self.bits_of(toward));
        let (ty, format) = (self.ty(bits), element.float_format().expect("a float"));
        let [up, down, sign, nan] = [1, u64::MAX, format.sign_bit(), format.nan()].map(|bits| self.constant(ty, bits));
        let zero = self.float(element.into(), 0.0);
        let sides = [self.cmpf(FloatPredicate::Ogt, toward, x), self.cmpf(FloatPredicate::Ogt, x, zero)];
        let grows = self.cmpi(IntPredicate::Eq, sides[0], sides[1]);
        let step = self.select(grows, up, down);
        let target_sign = self.op(OpKind::AndI, &[target, sign]);
        let (mut next, smallest) = (self.op(OpKind::AddI, &[bits, step]), self.op(OpKind::OrI, &[target_sign, up]));
        for (predicate, other, special) in [
            (FloatPredicate::Oeq, zero, smallest),
            (FloatPredicate::Oeq, toward, target),
            (FloatPredicate::Uno, toward, nan),
        ] {
            let applies = self.cmpf(predicate, x, other);
            next = self.select(applies, special, next);
        }
        self.cast(OpKind::Bitcast, next, element)
    }
}
