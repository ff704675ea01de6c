//! The types that routines compute in.

use std::ops::Neg;

use bytemuck::Pod;
use faer::traits::ComplexField;
use faer::{Mat, MatRef, c32, c64};
use rustfft::num_traits::NumAssign;
use weir_format::Element;

use crate::{Parts, eigen};

/// A real or a complex number of either precision.
pub(crate) trait Number: ComplexField<Canonical = Self> + Pod + NumAssign + Neg<Output = Self> {
    /// The same kind of number in double precision.
    type Wide: Double;

    const ELEMENT: Element;
    /// The distance from one to the next real number.
    const EPSILON: f64 =
        if matches!(Self::ELEMENT, Element::F32 | Element::C64) { f32::EPSILON as f64 } else { f64::EPSILON };

    /// The least normal number.
    const LEAST: f64 =
        if matches!(Self::ELEMENT, Element::F32 | Element::C64) { f32::MIN_POSITIVE as f64 } else { f64::MIN_POSITIVE };

    /// The nearest number. A real type takes the real part.
    fn from_complex(number: c64) -> Self;

    fn complex(self) -> c64;

    /// A norm, as faer gives it for these numbers.
    fn widened(real: Self::Real) -> f64;

    fn parts(numbers: Vec<Self>) -> Parts;

    /// What faer makes of a square matrix, unchecked.
    fn eigen(matrix: MatRef<Self>, wants_left: bool) -> Option<eigen::Eigen>;

    fn of(real: f64) -> Self {
        Self::from_complex(real.into())
    }

    fn times(self, real: f64) -> Self {
        Self::from_complex(self.complex() * real)
    }

    fn conjugated(self) -> Self {
        Self::from_complex(self.complex().conj())
    }
}

macro_rules! numbers {
    ($($ty:ident $element:ident $parts:ident $double:ident $eigen:ident: |$wide:ident| $narrow:expr, |$own:ident| $widen:expr;)*) => {$(
        impl Number for $ty {
            type Wide = $double;

            const ELEMENT: Element = Element::$element;

            fn from_complex($wide: c64) -> $ty {
                $narrow
            }

            fn complex(self) -> c64 {
                let $own = self;
                $widen
            }

            fn widened(real: Self::Real) -> f64 {
                real.into()
            }

            fn parts(numbers: Vec<$ty>) -> Parts {
                Parts::$parts(bytemuck::cast_vec(numbers))
            }

            fn eigen(matrix: MatRef<$ty>, wants_left: bool) -> Option<eigen::Eigen> {
                eigen::$eigen(matrix, wants_left)
            }
        }
    )*};
}

numbers! {
    f32 F32 Single f64 of_real: |wide| wide.re as f32, |own| f64::from(own).into();
    f64 F64 Double f64 of_real: |wide| wide.re, |own| own.into();
    c32 C64 Single c64 of_complex: |wide| c32::new(wide.re as f32, wide.im as f32), |own| c64::new(own.re.into(), own.im.into());
    c64 C128 Double c64 of_complex: |wide| wide, |own| own;
}

/// A number of double precision, in which a general matrix is balanced and its eigenvectors are checked.
pub(crate) trait Double: Number<Real = f64> {
    fn times_complex(left: MatRef<Self>, right: MatRef<c64>) -> Mat<c64>;
}

impl Double for f64 {
    fn times_complex(left: MatRef<f64>, right: MatRef<c64>) -> Mat<c64> {
        let (real, imaginary) = (left * right.map(|entry| entry.re), left * right.map(|entry| entry.im));
        faer::zip!(&real, &imaginary).map(|faer::unzip!(&re, &im)| c64::new(re, im))
    }
}

impl Double for c64 {
    fn times_complex(left: MatRef<c64>, right: MatRef<c64>) -> Mat<c64> {
        left * right
    }
}
