//! The `math` dialect in basic ops, written once for `f32` and `f64`, scalars and vectors.
//!
//! Only correctly rounded ops are used, so every target gives the same bits. Each function is within 3 ULP, and
//! follows C at zeros, infinities and NaNs.

mod coefficients;
mod error_function;
mod exponential;
mod inverse_trigonometric;
mod logarithm;
mod trigonometric;

use weir_dialects::{Element, OpKind};

use super::term::{Operand, Term};

/// Constants for each precision.
pub struct Table {
    single: &'static [f64],
    double: &'static [f64],
}

impl Table {
    fn at(&self, x: Term) -> &'static [f64] {
        x.by_precision(self.single, self.double)
    }
}

/// `y` is the second operand, if there is one.
pub fn expand<'e>(kind: OpKind, x: Term<'e>, y: Term<'e>) -> Term<'e> {
    use OpKind::*;
    match kind {
        Rsqrt => x.sqrt().recip(),
        Exp => exponential::exp(x),
        Exp2 => exponential::exp2(x),
        ExpM1 => exponential::expm1(x),
        Sinh => exponential::sinh(x),
        Cosh => exponential::cosh(x),
        Tanh => exponential::tanh(x),
        Log => logarithm::log(x),
        Log2 => logarithm::log2(x),
        Log10 => logarithm::log10(x),
        Log1p => logarithm::log1p(x),
        Asinh => logarithm::asinh(x),
        Acosh => logarithm::acosh(x),
        Atanh => logarithm::atanh(x),
        Cbrt => logarithm::cbrt(x),
        PowF => logarithm::pow(x, y),
        Sin => trigonometric::sin(x),
        Cos => trigonometric::cos(x),
        Tan => trigonometric::tan(x),
        Asin => inverse_trigonometric::asin(x),
        Acos => inverse_trigonometric::acos(x),
        Atan => inverse_trigonometric::atan(x),
        Atan2 => inverse_trigonometric::atan2(x, y),
        Erf => error_function::erf(x),
        Erfc => error_function::erfc(x),
        _ => unreachable!("{} is native, or has another expansion", kind.name()),
    }
}

/// A number with twice the precision: a sum whose second term is far smaller than its first.
#[derive(Clone, Copy)]
struct Extended<'e> {
    high: Term<'e>,
    low: Term<'e>,
}

impl<'e> Term<'e> {
    fn by_precision<T>(self, single: T, double: T) -> T {
        if self.element() == Element::F32 { single } else { double }
    }

    fn mantissa_bits(self) -> u64 {
        self.format().mantissa_bits.into()
    }

    /// Adding this rounds a small float to an integer, and leaves that in the low bits of the sum.
    fn rounder(self) -> f64 {
        (3u64 << (self.mantissa_bits() - 1)) as f64
    }

    fn recip(self) -> Term<'e> {
        self.constant(1.0) / self
    }

    fn polynomial(self, table: &Table) -> Term<'e> {
        let (&highest, rest) = table.at(self).split_last().expect("a polynomial has terms");
        rest.iter().rfold(self.constant(highest), |sum, &coefficient| sum.multiply_add(self, coefficient))
    }

    /// `x + x^3 P(x^2)`.
    fn odd_polynomial(self, table: &Table) -> Term<'e> {
        let square = self * self;
        (square.polynomial(table) * square).fma(self, self)
    }

    /// This with its sign flipped where the top bit of the integer `bits` is set.
    fn flip_sign(self, bits: Term<'e>) -> Term<'e> {
        (self.bits() ^ (bits & self.sign_bit())).bitcast(self.element())
    }

    fn exact_product(self, other: impl Operand<'e>) -> Extended<'e> {
        let high = self * other;
        Extended { high, low: self.fma(other, -high) }
    }

    /// `smaller` has no greater exponent than this, unless this is zero.
    fn exact_sum(self, smaller: Term<'e>) -> Extended<'e> {
        let high = self + smaller;
        Extended { high, low: (self - high) + smaller }
    }
}
