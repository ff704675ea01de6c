//! Division by a constant as a multiplication, after Granlund and Montgomery.

use weir_dialects::Element;

/// `x / divisor` is `x * multiplier` without its low `width + shift` bits, for every `x` of some length.
#[derive(Clone, Copy)]
pub struct Reciprocal {
    /// One bit longer than the dividends at most.
    pub multiplier: u128,
    pub shift: u64,
}

impl Reciprocal {
    /// With the least shift, for dividends up to `2^bits` in magnitude and a divisor above 2 that is no power of two.
    pub fn new(divisor: u64, element: Element, bits: u32) -> Reciprocal {
        let (divisor, width) = (u128::from(divisor), element.bits());
        // Each round doubles the power of two, whose quotient and remainder are kept apart so that nothing overflows.
        let (mut quotient, mut remainder, mut shift) = ((1 << width) / divisor, (1 << width) % divisor, 0);
        while divisor - remainder > 1 << (width + shift - bits) {
            (quotient, remainder) = (2 * quotient + 2 * remainder / divisor, 2 * remainder % divisor);
            shift += 1;
        }
        Reciprocal { multiplier: quotient + 1, shift: shift.into() }
    }
}
