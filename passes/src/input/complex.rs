//! Complex arithmetic, in real ops. Beyond sums and products it is done in f64, and rounded once.
//!
//! The inverse functions, `tanh` and `sqrt` follow Kahan's "Branch Cuts for Complex Elementary Functions".

use std::ops::{Add, Div, Mul, Neg, Sub};

use smallvec::smallvec;
use weir_dialects::{Direction, Element, Key, Op, OpKind, Values};

use super::formula::{Formulas, Real};
use crate::emit::Emit;

#[derive(Clone, Copy)]
struct Complex<'f, 'e>(Real<'f, 'e>, Real<'f, 'e>);

/// `None` if there is no such op on complex numbers.
pub(super) fn complex_op(emit: &mut Emit, op: &Op, part: Element, numbers: &[Values]) -> Option<Values> {
    use OpKind::*;
    let is_plain = matches!(
        op.kind,
        HloAdd | HloSubtract | HloMultiply | HloSquare | HloNegate | HloConj | HloCompare | HloMaximum | HloMinimum
    );
    let (formulas, working) = (Formulas::new(emit), if is_plain { part } else { Element::F64 });
    let [z, w] = [0, numbers.len() - 1]
        .map(|at| Complex(formulas.real(numbers[at][0], working), formulas.real(numbers[at][1], working)));
    let result = match op.kind {
        HloAbs => return Some(smallvec![z.abs().finish(part)]),
        HloCompare => return Some(smallvec![z.compare(op.attrs.keyword(Key::Direction), w).value]),
        HloAdd => z + w,
        HloSubtract => z - w,
        HloMultiply | HloSquare => z * w,
        HloDivide => z / w,
        HloNegate => -z,
        HloConj => Complex(z.0, -z.1),
        HloMaximum => w.unless(z.compare(Direction::Ge, w) | z.0.unordered(z.1), z),
        HloMinimum => w.unless(z.compare(Direction::Le, w) | z.0.unordered(z.1), z),
        HloSign => z.scaled(1.0 / z.abs()).unless(z.is_zero(), z),
        HloSqrt => z.sqrt(),
        HloRsqrt => z.real(1.0) / z.sqrt(),
        HloCbrt => Complex::polar(z.abs().cbrt(), z.arg() / 3.0),
        HloExponential => z.exp(),
        HloExponentialMinusOne => {
            let half = (z.1 * 0.5).sin();
            Complex(z.0.expm1() * z.1.cos() - 2.0 * half * half, z.exp().1)
        }
        HloLog => z.log(),
        HloLogPlusOne => z.log1p(),
        HloLogistic => z.real(1.0) / (z.real(1.0) + (-z).exp()),
        HloPower => (w * z.log())
            .exp()
            .unless(z.is_zero() & w.0.gt(0.0) & w.1.eq(0.0), z.real(0.0))
            .unless(w.is_zero() | z.0.eq(1.0) & z.1.eq(0.0), z.real(1.0)),
        HloAtan2 => -((w + z.times_i()) / (w * w + z * z).sqrt()).log().times_i(),
        HloSinh => z.sinh(),
        HloCosh => z.cosh(),
        HloTanh => z.tanh(),
        HloSine => -z.times_i().sinh().times_i(),
        HloCosine => z.times_i().cosh(),
        HloTan | HloChloTan => -z.times_i().tanh().times_i(),
        HloAsin => z.asin(),
        HloAsinh => -z.times_i().asin().times_i(),
        HloAtanh => z.atanh(),
        HloAtan => -z.times_i().atanh().times_i(),
        HloAcos => {
            let (below, above) = z.roots_about_one();
            Complex(2.0 * below.0.atan2(above.0), (above.0 * below.1 - above.1 * below.0).asinh())
        }
        HloAcosh => {
            let (below, above) = (Complex(z.0 - 1.0, z.1).sqrt(), z.roots_about_one().1);
            Complex((below.0 * above.0 + below.1 * above.1).asinh(), 2.0 * below.1.atan2(above.0))
        }
        _ => return None,
    };
    Some(smallvec![result.0.finish(part), result.1.finish(part)])
}

impl<'f, 'e> Complex<'f, 'e> {
    fn real(self, constant: f64) -> Self {
        Complex(self.0.of(constant), self.0.of(0.0))
    }

    /// A zero angle gives a real number even if the radius is infinite.
    fn polar(radius: Real<'f, 'e>, angle: Real<'f, 'e>) -> Self {
        Complex(radius * angle.cos(), (radius * angle.sin()).unless(angle.eq(0.0), angle))
    }

    fn unless(self, condition: Real<'f, 'e>, special: Self) -> Self {
        Complex(self.0.unless(condition, special.0), self.1.unless(condition, special.1))
    }

    fn is_zero(self) -> Real<'f, 'e> {
        self.0.eq(0.0) & self.1.eq(0.0)
    }

    fn scaled(self, factor: Real<'f, 'e>) -> Self {
        Complex(self.0 * factor, self.1 * factor)
    }

    fn times_i(self) -> Self {
        Complex(-self.1, self.0)
    }

    /// By the real parts, then the imaginary ones.
    fn compare(self, direction: Direction, other: Self) -> Real<'f, 'e> {
        let (low, high) =
            if matches!(direction, Direction::Gt | Direction::Ge) { (other, self) } else { (self, other) };
        match direction {
            Direction::Eq => low.0.eq(high.0) & low.1.eq(high.1),
            Direction::Ne => low.0.ne(high.0) | low.1.ne(high.1),
            Direction::Lt | Direction::Gt => low.0.lt(high.0) | low.0.eq(high.0) & low.1.lt(high.1),
            Direction::Le | Direction::Ge => low.0.lt(high.0) | low.0.eq(high.0) & low.1.le(high.1),
        }
    }

    /// The sizes of the parts, the larger first, and the square of their ratio.
    fn sizes(self) -> [Real<'f, 'e>; 3] {
        let (large, small) = (self.0.abs().max(self.1.abs()), self.0.abs().min(self.1.abs()));
        let ratio = (small / large).unless(small.eq(large), 1.0);
        [large, small, ratio * ratio]
    }

    fn abs(self) -> Real<'f, 'e> {
        let [large, _, ratio] = self.sizes();
        (large * (1.0 + ratio).sqrt()).unless(self.0.is_infinite() | self.1.is_infinite(), f64::INFINITY)
    }

    fn arg(self) -> Real<'f, 'e> {
        self.1.atan2(self.0)
    }

    fn exp(self) -> Self {
        Complex::polar(self.0.exp(), self.1)
    }

    fn log(self) -> Self {
        let [large, small, ratio] = self.sizes();
        let near_one = large.gt(0.5) & large.lt(2.0);
        let excess = ratio.unless(near_one, (large - 1.0) * (large + 1.0) + small * small);
        let size = large.unless(near_one, 1.0).log() + 0.5 * excess.log1p();
        Complex(size.unless(self.0.is_infinite() | self.1.is_infinite(), f64::INFINITY), self.arg())
    }

    fn log1p(self) -> Self {
        let whole = Complex(self.0 + 1.0, self.1).log();
        let near_zero = 0.5 * (self.0 * (2.0 + self.0) + self.1 * self.1).log1p();
        Complex(whole.0.unless(self.sizes()[0].lt(0.5), near_zero), whole.1)
    }

    fn sqrt(self) -> Self {
        let large = (0.5 * self.0.abs() + self.scaled(self.0.of(0.5)).abs()).sqrt();
        let small = (0.5 * self.1.abs() / large).unless(large.eq(0.0), 0.0).unless(self.1.is_infinite(), f64::INFINITY);
        let root = Complex(large, small).unless(self.0.lt(0.0), Complex(small, large));
        Complex(root.0, root.1.copysign(self.1))
    }

    fn sinh(self) -> Self {
        Complex((self.0.sinh() * self.1.cos()).unless(self.0.eq(0.0), self.0), Complex::polar(self.0.cosh(), self.1).1)
    }

    fn cosh(self) -> Self {
        Complex(self.0.cosh() * self.1.cos(), Complex::polar(self.0.sinh(), self.1).1)
    }

    fn tanh(self) -> Self {
        let (tangent, sine) = (self.1.tan(), self.0.sinh());
        let secant_squared = 1.0 + tangent * tangent;
        let divisor = 1.0 + secant_squared * sine * sine;
        let real = secant_squared * (1.0 + sine * sine).sqrt() * sine / divisor;
        Complex(real.unless(self.0.abs().gt(22.0), self.0.of(1.0).copysign(self.0)), tangent / divisor)
    }

    /// `sqrt(1 - z)` and `sqrt(1 + z)`
    fn roots_about_one(self) -> (Self, Self) {
        (Complex(1.0 - self.0, -self.1).sqrt(), Complex(1.0 + self.0, self.1).sqrt())
    }

    fn asin(self) -> Self {
        let (below, above) = self.roots_about_one();
        Complex(self.0.atan2((below * above).0), (below.0 * above.1 - below.1 * above.0).asinh())
    }

    fn atanh(self) -> Self {
        let Complex(x, y) = self;
        let (size, gap) = (x.abs(), 1.0 - x.abs());
        let distance = Complex(gap, y).abs();
        let real = (0.25 * (4.0 * (size / distance) / distance).log1p()).unless(distance.is_infinite(), 0.0);
        Complex(real.copysign(x), 0.5 * (2.0 * y).atan2(gap * (1.0 + size) - y * y))
    }
}

impl Add for Complex<'_, '_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Complex(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Complex<'_, '_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Complex(self.0 - other.0, self.1 - other.1)
    }
}

impl Neg for Complex<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        Complex(-self.0, -self.1)
    }
}

impl Mul for Complex<'_, '_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Complex(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }
}

/// Smith's method, which divides by the larger part first so that nothing overflows needlessly.
impl Div for Complex<'_, '_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let turns = other.1.abs().gt(other.0.abs());
        let (top, bottom) = (self.unless(turns, self.times_i()), other.unless(turns, other.times_i()));
        let ratio = (bottom.1 / bottom.0).unless(bottom.0.is_infinite(), 0.0);
        let divisor = bottom.0 + (bottom.1 * ratio).unless(bottom.0.is_infinite(), 0.0);
        let quotient = Complex((top.0 + top.1 * ratio) / divisor, (top.1 - top.0 * ratio) / divisor);
        quotient.unless(other.is_zero(), Complex(self.0 / other.0, self.1 / other.0))
    }
}
