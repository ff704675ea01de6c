//! The error function and its complement.

use super::coefficients::{ERF_FAR, ERF_NEAR, ERFC};
use super::exponential::Reduced;
use crate::legalize::term::Term;

pub fn erf(x: Term) -> Term {
    let magnitude = x.abs().at_most(x.by_precision(4.0, 6.0));
    let near = (magnitude * magnitude).polynomial(&ERF_NEAR).fma(magnitude, magnitude);
    let complement = Reduced::normal((magnitude - 1.0).polynomial(&ERF_FAR));
    let far = (-complement.scale_normal()).fma(complement.exp_of_rest(), 1.0);
    magnitude.gt(1.0).select(far, near).flip_sign(x.bits())
}

pub fn erfc(x: Term) -> Term {
    let a = x.abs().at_most(x.by_precision(10.25, 27.5));
    let excess = (a / (a + 2.0)).fma(2.0, -1.0).polynomial(&ERFC);
    // `(1 + excess) / (1 + 2 a)`, and what its rounding left out.
    let twice = a + a;
    let reciprocal = (twice + 1.0).recip();
    let quotient = excess.fma(reciprocal, reciprocal);
    let correction = ((-quotient).fma(twice, x.constant(1.0) - quotient) + excess) * reciprocal;
    let decay = Reduced::extended((-a).exact_product(a));
    let tail = decay.scale(quotient.fma(decay.expm1_of_rest(), correction) + quotient);
    tail.unless(x.lt(0.0), x.constant(2.0) - tail)
}
