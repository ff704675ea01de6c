//! The scalar types, shared by the IR, module signatures and tensors at run time.

use crate::{FloatFormat, Specials};

#[derive(Clone, Copy)]
enum Class {
    Signless,
    Unsigned,
    Float(FloatFormat),
    Complex,
}

const fn float(exponent_bits: u32, mantissa_bits: u32, bias: i32, specials: Specials) -> Class {
    Class::Float(FloatFormat { exponent_bits, mantissa_bits, bias, specials })
}

macro_rules! elements {
    ($($variant:ident = $code:literal, $name:literal, $bits:literal, $class:expr;)*) => {
        /// A scalar type. The discriminants are stored in modules and never change.
        ///
        /// In memory an element takes whole bytes, little-endian. One narrower than a byte sits in the
        /// low bits, with zeros above it. A complex number is its real part, then its imaginary part.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Element {
            $(#[doc = concat!("`", $name, "`")] $variant = $code,)*
        }

        impl Element {
            /// Every element type.
            pub const ALL: &[Element] = &[$(Element::$variant),*];

            /// MLIR's spelling.
            pub const fn name(self) -> &'static str {
                match self { $(Element::$variant => $name,)* }
            }

            /// The type that MLIR spells `name`.
            pub fn from_name(name: &str) -> Option<Element> {
                match name { $($name => Some(Element::$variant),)* _ => None }
            }

            /// The type whose discriminant is `code`.
            pub const fn from_code(code: u8) -> Option<Element> {
                match code { $($code => Some(Element::$variant),)* _ => None }
            }

            /// The width of a value.
            pub const fn bits(self) -> u32 {
                match self { $(Element::$variant => $bits,)* }
            }

            const fn class(self) -> Class {
                match self { $(Element::$variant => $class,)* }
            }
        }
    };
}

elements! {
    I1 = 0, "i1", 1, Class::Signless;
    I2 = 1, "i2", 2, Class::Signless;
    I4 = 2, "i4", 4, Class::Signless;
    I8 = 3, "i8", 8, Class::Signless;
    I16 = 4, "i16", 16, Class::Signless;
    I32 = 5, "i32", 32, Class::Signless;
    I64 = 6, "i64", 64, Class::Signless;
    Index = 7, "index", 64, Class::Signless;
    U2 = 8, "ui2", 2, Class::Unsigned;
    U4 = 9, "ui4", 4, Class::Unsigned;
    U8 = 10, "ui8", 8, Class::Unsigned;
    U16 = 11, "ui16", 16, Class::Unsigned;
    U32 = 12, "ui32", 32, Class::Unsigned;
    U64 = 13, "ui64", 64, Class::Unsigned;
    F16 = 14, "f16", 16, float(5, 10, 15, Specials::Ieee);
    BF16 = 15, "bf16", 16, float(8, 7, 127, Specials::Ieee);
    F32 = 16, "f32", 32, float(8, 23, 127, Specials::Ieee);
    F64 = 17, "f64", 64, float(11, 52, 1023, Specials::Ieee);
    C64 = 18, "complex<f32>", 64, Class::Complex;
    C128 = 19, "complex<f64>", 128, Class::Complex;
    F8E3M4 = 20, "f8E3M4", 8, float(3, 4, 3, Specials::Ieee);
    F8E4M3 = 21, "f8E4M3", 8, float(4, 3, 7, Specials::Ieee);
    F8E4M3FN = 22, "f8E4M3FN", 8, float(4, 3, 7, Specials::NanIsAllOnes);
    F8E4M3FNUZ = 23, "f8E4M3FNUZ", 8, float(4, 3, 8, Specials::NanIsNegativeZero);
    F8E4M3B11FNUZ = 24, "f8E4M3B11FNUZ", 8, float(4, 3, 11, Specials::NanIsNegativeZero);
    F8E5M2 = 25, "f8E5M2", 8, float(5, 2, 15, Specials::Ieee);
    F8E5M2FNUZ = 26, "f8E5M2FNUZ", 8, float(5, 2, 16, Specials::NanIsNegativeZero);
    F8E8M0FNU = 27, "f8E8M0FNU", 8, float(8, 0, 127, Specials::PowersOfTwo);
}

impl Element {
    /// The size in memory.
    pub const fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// Whether this is an integer of any sign, `i1` and `index` included.
    pub const fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signless | Class::Unsigned)
    }

    /// Whether this is one of the `ui` types.
    pub const fn is_unsigned(self) -> bool {
        matches!(self.class(), Class::Unsigned)
    }

    /// Whether this is a real floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self.class(), Class::Float(_))
    }

    /// Whether this is a complex type.
    pub const fn is_complex(self) -> bool {
        matches!(self.class(), Class::Complex)
    }

    /// The encoding of a real floating-point type.
    pub const fn float_format(self) -> Option<FloatFormat> {
        match self.class() {
            Class::Float(format) => Some(format),
            _ => None,
        }
    }

    /// The type of each half of a complex number; any other type is its own part.
    pub const fn part(self) -> Element {
        match self {
            Element::C64 => Element::F32,
            Element::C128 => Element::F64,
            other => other,
        }
    }

    /// The signless integer of this width, if there is one.
    pub const fn integer(bits: u32) -> Option<Element> {
        Some(match bits {
            1 => Element::I1,
            2 => Element::I2,
            4 => Element::I4,
            8 => Element::I8,
            16 => Element::I16,
            32 => Element::I32,
            64 => Element::I64,
            _ => return None,
        })
    }

    /// An unsigned type without its sign; any other type unchanged.
    pub const fn signless(self) -> Element {
        match Element::integer(self.bits()) {
            Some(signless) if self.is_unsigned() => signless,
            _ => self,
        }
    }

    /// The low `bits()` of `value`.
    pub const fn truncate(self, value: u64) -> u64 {
        value & (u64::MAX >> 64u32.saturating_sub(self.bits()))
    }

    /// The low `bits()` of `value`, read as a signed number.
    pub const fn sign_extend(self, value: u64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits());
        ((value << unused) as i64) >> unused
    }
}

impl std::fmt::Display for Element {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
