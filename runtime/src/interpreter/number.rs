//! What each operation computes, written once for scalars and for the lanes of vectors.

use super::dispatch::Exit;
use weir_format::{Opcode, Predicate};

/// Receives an operation as a constant, so that it can pick a handler that is specialised for it.
pub(super) trait Specialise<T> {
    fn unary<const OP: u8>(self);
    fn binary<const OP: u8>(self);
    fn compare<const PREDICATE: u8>(self);
}

pub(super) trait Number: bytemuck::Pod + Send + Sync {
    const IS_FLOAT: bool;

    /// The bits, with zeros above.
    fn bits(self) -> u64;
    fn from_bits(bits: u64) -> Self;
    /// Converts by value, as `convert_s` and `convert_u` do.
    fn convert<To: Number, const SIGNED: bool>(self) -> To;
    fn from_integer<const SIGNED: bool>(value: i64) -> Self;
    fn from_float<const SIGNED: bool>(value: f64) -> Self;

    fn unary<const OP: u8>(a: Self) -> Self;
    /// Where `trap` has a cause, the result means nothing.
    fn binary<const OP: u8>(a: Self, b: Self) -> Self;
    fn trap<const OP: u8>(a: Self, b: Self) -> Option<Exit>;
    fn compare<const PREDICATE: u8>(a: Self, b: Self) -> bool;
    fn fma(a: Self, b: Self, c: Self) -> Self;

    /// Calls `to` for an operation that the table gives this type; a comparison's predicate is its first attribute.
    fn specialise(opcode: Opcode, attributes: &[u32], to: impl Specialise<Self>);
}

macro_rules! operations {
    ($a:ident, $b:ident; unary { $($unary:ident => $of_one:expr,)* } binary { $($binary:ident => $of_two:expr,)* }
        predicates { $($predicate:literal)* }) => {
        #[inline(always)]
        fn unary<const OP: u8>($a: Self) -> Self {
            $(if const { OP == Opcode::$unary as u8 } { return $of_one; })*
            unreachable!()
        }

        #[inline(always)]
        fn binary<const OP: u8>($a: Self, $b: Self) -> Self {
            $(if const { OP == Opcode::$binary as u8 } { return $of_two; })*
            unreachable!()
        }

        fn specialise(opcode: Opcode, attributes: &[u32], to: impl Specialise<Self>) {
            match (opcode, attributes.first()) {
                $((Opcode::$unary, _) => to.unary::<{ Opcode::$unary as u8 }>(),)*
                $((Opcode::$binary, _) => to.binary::<{ Opcode::$binary as u8 }>(),)*
                $((Opcode::Compare | Opcode::Branch, Some($predicate)) => to.compare::<$predicate>(),)*
                _ => unreachable!("the verifier admits no {opcode:?} of this type"),
            }
        }
    };
}

/// Compares in one machine instruction, by the ordered outcomes of the predicate.
#[inline(always)]
fn ordered<T: PartialOrd>(outcomes: u8, a: T, b: T) -> bool {
    match outcomes & !Predicate::UN {
        0 => false,
        1 => a < b,
        2 => a == b,
        3 => a <= b,
        4 => a > b,
        5 => (a < b) | (a > b),
        6 => a >= b,
        _ => a.partial_cmp(&b).is_some(),
    }
}

macro_rules! integers {
    ($($signed:ty, $unsigned:ty, $wide:ty, $wide_unsigned:ty;)*) => {$(
        impl Number for $signed {
            const IS_FLOAT: bool = false;

            #[inline(always)]
            fn bits(self) -> u64 {
                self as $unsigned as u64
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn convert<To: Number, const SIGNED: bool>(self) -> To {
                To::from_integer::<SIGNED>(if SIGNED { self as i64 } else { self.bits() as i64 })
            }

            #[inline(always)]
            fn from_integer<const SIGNED: bool>(value: i64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn from_float<const SIGNED: bool>(value: f64) -> Self {
                if SIGNED { value as Self } else { value as $unsigned as Self }
            }

            #[inline(always)]
            fn trap<const OP: u8>(a: Self, b: Self) -> Option<Exit> {
                use Opcode::{Div, DivU, Rem, RemU};
                if const { matches!(Opcode::from_code(OP), Some(Div | DivU | Rem | RemU)) } && b == 0 {
                    return Some(Exit::DivisionByZero);
                }
                (OP == Div as u8 && a == Self::MIN && b == -1).then_some(Exit::DivisionOverflow)
            }

            #[inline(always)]
            fn compare<const PREDICATE: u8>(a: Self, b: Self) -> bool {
                if PREDICATE < Predicate::UN { ordered(PREDICATE, a, b) } else { ordered(PREDICATE, a as $unsigned, b as $unsigned) }
            }

            #[inline(always)]
            fn fma(a: Self, b: Self, c: Self) -> Self {
                a.wrapping_mul(b).wrapping_add(c)
            }

            operations! {
                a, b;
                unary {
                    Abs => a.wrapping_abs(),
                    Clz => a.leading_zeros() as Self,
                    Ctz => a.trailing_zeros() as Self,
                    Popcount => a.count_ones() as Self,
                }
                binary {
                    Add => a.wrapping_add(b),
                    Sub => a.wrapping_sub(b),
                    Mul => a.wrapping_mul(b),
                    Div => a.checked_div(b).unwrap_or(0),
                    Rem => a.checked_rem(b).unwrap_or(0),
                    DivU => (a as $unsigned).checked_div(b as $unsigned).unwrap_or(0) as Self,
                    RemU => (a as $unsigned).checked_rem(b as $unsigned).unwrap_or(0) as Self,
                    Min => a.min(b),
                    Max => a.max(b),
                    MinU => (a as $unsigned).min(b as $unsigned) as Self,
                    MaxU => (a as $unsigned).max(b as $unsigned) as Self,
                    And => a & b,
                    Or => a | b,
                    Xor => a ^ b,
                    Shl => a.wrapping_shl(b as u32),
                    ShrS => a.wrapping_shr(b as u32),
                    ShrU => (a as $unsigned).wrapping_shr(b as u32) as Self,
                    MulHighS => ((a as $wide * b as $wide) >> Self::BITS) as Self,
                    MulHighU => ((a.bits() as $wide_unsigned * b.bits() as $wide_unsigned) >> Self::BITS) as Self,
                }
                predicates { 1 2 3 4 5 6 9 11 12 14 }
            }
        }
    )*};
}

integers! {
    i8, u8, i16, u16;
    i16, u16, i32, u32;
    i32, u32, i64, u64;
    i64, u64, i128, u128;
}

macro_rules! floats {
    ($($float:ty, $bits:ty;)*) => {$(
        impl Number for $float {
            const IS_FLOAT: bool = true;

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                <$float>::from_bits(bits as $bits)
            }

            #[inline(always)]
            fn convert<To: Number, const SIGNED: bool>(self) -> To {
                To::from_float::<SIGNED>(self.into())
            }

            #[inline(always)]
            fn from_integer<const SIGNED: bool>(value: i64) -> Self {
                if SIGNED { value as Self } else { value as u64 as Self }
            }

            #[inline(always)]
            fn from_float<const SIGNED: bool>(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn trap<const OP: u8>(_: Self, _: Self) -> Option<Exit> {
                None
            }

            #[inline(always)]
            fn compare<const PREDICATE: u8>(a: Self, b: Self) -> bool {
                if PREDICATE < Predicate::UN { ordered(PREDICATE, a, b) } else { !ordered(!PREDICATE & 7, a, b) }
            }

            #[inline(always)]
            fn fma(a: Self, b: Self, c: Self) -> Self {
                a.mul_add(b, c)
            }

            // Equal operands differ at most in the sign of a zero, which joining their bits settles.
            operations! {
                a, b;
                unary {
                    Abs => a.abs(),
                    Neg => -a,
                    Sqrt => a.sqrt(),
                    Floor => a.floor(),
                    Ceil => a.ceil(),
                    Trunc => a.trunc(),
                    Round => a.round(),
                    RoundEven => a.round_ties_even(),
                }
                binary {
                    Add => a + b,
                    Sub => a - b,
                    Mul => a * b,
                    Div => a / b,
                    Rem => a % b,
                    Min => pick(a == b, <$float>::from_bits(a.to_bits() | b.to_bits()), pick((a < b) | a.is_nan(), a, b)),
                    Max => pick(a == b, <$float>::from_bits(a.to_bits() & b.to_bits()), pick((a > b) | a.is_nan(), a, b)),
                    MinNum => pick(a == b, <$float>::from_bits(a.to_bits() | b.to_bits()), pick((a < b) | b.is_nan(), a, b)),
                    MaxNum => pick(a == b, <$float>::from_bits(a.to_bits() & b.to_bits()), pick((a > b) | b.is_nan(), a, b)),
                    CopySign => a.copysign(b),
                }
                predicates { 1 2 3 4 5 6 7 8 9 10 11 12 13 14 }
            }
        }
    )*};
}

floats! {
    f32, u32;
    f64, u64;
}

/// A choice without a branch.
#[inline(always)]
pub(super) fn pick<T>(condition: bool, then: T, otherwise: T) -> T {
    std::hint::select_unpredictable(condition, then, otherwise)
}
