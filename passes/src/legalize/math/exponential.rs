//! Exponentials, and the hyperbolic functions.

use super::Extended;
use super::coefficients::{EXP, LN_2, LOG2_E, SINH};
use crate::legalize::term::Term;

/// `x` as `k ln(2) + rest`, where `|rest| <= ln(2) / 2`.
#[derive(Clone, Copy)]
pub struct Reduced<'e> {
    /// A float whose low bits hold `k` and an offset.
    marked: Term<'e>,
    rest: Term<'e>,
}

impl<'e> Reduced<'e> {
    fn new(x: Term<'e>, offset: i32) -> Reduced<'e> {
        let rounder = x.rounder() + f64::from(offset);
        let marked = x.fma(LOG2_E.at(x)[0], rounder);
        let k = marked - rounder;
        Reduced { marked, rest: LN_2.at(x).iter().fold(x, |rest, part| k.fma(-part, rest)) }
    }

    /// For [`Reduced::scale_normal`].
    pub fn normal(x: Term<'e>) -> Reduced<'e> {
        Reduced::new(x, x.format().bias)
    }

    /// For [`Reduced::scale`], which then multiplies by `2^shift` too.
    fn any(x: Term<'e>, shift: i32) -> Reduced<'e> {
        let (lowest, highest) = x.by_precision((-105.0, 90.0), (-747.0, 711.0));
        Reduced::new(x.at_least(lowest).at_most(highest), 2 * x.format().bias + shift)
    }

    /// For [`Reduced::scale`].
    pub(super) fn extended(x: Extended<'e>) -> Reduced<'e> {
        let Reduced { marked, rest } = Reduced::any(x.high, 0);
        // Far out of range the low part may be large, or NaN.
        Reduced { marked, rest: rest + x.high.abs().lt(1000.0).select(x.low, 0.0) }
    }

    pub fn expm1_of_rest(self) -> Term<'e> {
        self.rest.polynomial(&EXP).fma(self.rest * self.rest, self.rest)
    }

    pub fn exp_of_rest(self) -> Term<'e> {
        self.rest.polynomial(&EXP).fma(self.rest, 1.0).fma(self.rest, 1.0)
    }

    fn power_of_two(self, exponent_field: Term<'e>) -> Term<'e> {
        (exponent_field << self.rest.mantissa_bits()).bitcast(self.rest.element())
    }

    /// `2^k`, if that is a normal float.
    pub fn scale_normal(self) -> Term<'e> {
        self.power_of_two(self.marked.bits())
    }

    /// `value 2^k`, in two factors so that it may overflow or be denormal.
    pub fn scale(self, value: Term<'e>) -> Term<'e> {
        let both = self.marked.bits();
        let first = both >> 1;
        value * self.power_of_two(first) * self.power_of_two(both - first)
    }

    pub fn exp(self) -> Term<'e> {
        self.scale(self.exp_of_rest())
    }
}

pub fn exp(x: Term) -> Term {
    Reduced::any(x, 0).exp()
}

pub fn exp2(x: Term) -> Term {
    let (lowest, highest) = x.by_precision((-152.0, 129.0), (-1077.0, 1025.0));
    let (x, rounder) = (x.at_least(lowest).at_most(highest), x.rounder() + f64::from(2 * x.format().bias));
    let marked = x + rounder;
    Reduced { marked, rest: (x - (marked - rounder)) * LN_2.at(x)[0] }.exp()
}

pub fn expm1(x: Term) -> Term {
    // Half of the result first, since `2^k` itself may overflow.
    let reduced = Reduced::new(x.at_least(-40.0).at_most(x.by_precision(89.0, 710.0)), x.format().bias - 1);
    let scale = reduced.scale_normal();
    let half = scale.fma(reduced.expm1_of_rest(), scale - 0.5);
    (half + half).unless(x.abs().lt(1e-20), x)
}

pub fn tanh(x: Term) -> Term {
    let magnitude = x.abs().at_most(x.by_precision(10.0, 20.0));
    let reduced = Reduced::normal(magnitude + magnitude);
    let scale = reduced.scale_normal();
    let grown = scale.fma(reduced.expm1_of_rest(), scale - 1.0);
    (grown / (grown + 2.0)).flip_sign(x.bits())
}

/// `e^|x| / 2` and `e^-|x| / 2`.
fn half_exponentials(x: Term) -> [Term; 2] {
    let large = Reduced::any(x.abs(), -1).exp();
    [large, x.constant(0.25) / large]
}

pub fn sinh(x: Term) -> Term {
    let [large, small] = half_exponentials(x);
    x.abs().lt(1.0).select(x.odd_polynomial(&SINH), large - small).copysign(x)
}

pub fn cosh(x: Term) -> Term {
    let [large, small] = half_exponentials(x);
    large + small
}
