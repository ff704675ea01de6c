//! Scaling by powers of two, which rounds nothing and keeps squares and products of entries in range.

use faer::MatMut;

use crate::Number;

/// The exponent of the greatest power of two that is at most `size`; 0 for a size that is zero or not finite.
pub(crate) fn exponent_of(size: f64) -> i32 {
    /// Makes any denormal normal.
    const LIFT: i32 = 64;
    match size {
        _ if size.is_normal() => (size.to_bits() >> 52) as i32 - 1023,
        _ if size.is_subnormal() => exponent_of(size * power_of_two(LIFT)) - LIFT,
        _ => 0,
    }
}

/// For an exponent of a normal number.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A power of two, which may itself be out of range.
#[derive(Clone, Copy)]
pub(crate) struct Scale(pub i32);

impl Scale {
    /// The one that brings `size` to between one and two.
    pub fn to_unit(size: f64) -> Scale {
        Scale(-exponent_of(size))
    }

    /// Brings the largest part of any entry to between one and two, and returns the scale that undoes that.
    pub fn normalize<T: Number>(matrix: MatMut<T>) -> Scale {
        let scale = Scale::to_unit(T::widened(matrix.as_ref().norm_max()));
        scale.apply_to(matrix);
        scale.inverse()
    }

    pub fn inverse(self) -> Scale {
        Scale(-self.0)
    }

    pub fn of<T: Number>(self, number: T) -> T {
        let half = self.0 / 2;
        number.times(power_of_two(half)).times(power_of_two(self.0 - half))
    }

    pub fn apply_to<T: Number>(self, matrix: MatMut<T>) {
        if self.0 != 0 {
            faer::zip!(matrix).for_each(|faer::unzip!(entry)| *entry = self.of(*entry));
        }
    }
}

/// Division by `divisor`. That of complex numbers squares the divisor, so both sides are scaled first.
pub(crate) fn over<T: Number>(divisor: T) -> impl Fn(T) -> T {
    let parts = divisor.complex();
    let scale = Scale::to_unit(parts.re.abs().max(parts.im.abs()));
    move |dividend| if T::IS_REAL { dividend / divisor } else { scale.of(dividend) / scale.of(divisor) }
}
