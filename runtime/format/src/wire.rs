//! The byte encoding of numbers, strings, lists and records.

use crate::{Class, Element, Extensions};
use std::borrow::Cow;
use std::fmt;

/// Why some bytes are not a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError(pub String);

impl FormatError {
    pub(crate) fn within(self, place: impl fmt::Display) -> FormatError {
        FormatError(format!("{place}: {}", self.0))
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FormatError {}

pub(crate) type Result<T> = std::result::Result<T, FormatError>;

pub(crate) fn fail<T>(cause: impl Into<String>) -> Result<T> {
    Err(FormatError(cause.into()))
}

/// The bytes that have not been read yet.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).map_or_else(|| fail("the data ends too soon"), Ok)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.bytes(N)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    pub fn read<T: Wire<'a>>(&mut self) -> Result<T> {
        T::read(self)
    }

    /// Reads the length of a list. Each item takes a byte at least, so a false length cannot exhaust memory.
    pub fn count(&mut self) -> Result<usize> {
        let count = self.read::<u32>()? as usize;
        if count <= self.0.len() { Ok(count) } else { fail("a list is longer than the data that holds it") }
    }
}

/// A value with a stored form.
pub(crate) trait Wire<'a>: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(reader: &mut Reader<'a>) -> Result<Self>;
}

impl Wire<'_> for u8 {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn read(reader: &mut Reader<'_>) -> Result<u8> {
        Ok(reader.bytes(1)?[0])
    }
}

/// Unsigned LEB128.
impl Wire<'_> for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn read(reader: &mut Reader<'_>) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte: u8 = reader.read()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        fail("a number is longer than 64 bits")
    }
}

/// Stores a type as another, with a conversion back that may refuse.
macro_rules! wire_as {
    ($ty:ty, $stored:ty, $what:literal, $write:expr, $read:expr) => {
        impl $crate::wire::Wire<'_> for $ty {
            fn write(&self, out: &mut Vec<u8>) {
                let write: fn($ty) -> $stored = $write;
                write(*self).write(out);
            }

            fn read(reader: &mut $crate::wire::Reader<'_>) -> $crate::wire::Result<Self> {
                let (read, stored): (fn($stored) -> Option<$ty>, _) = ($read, reader.read()?);
                read(stored).map_or_else(|| $crate::wire::fail(format!("{stored} is not a known {}", $what)), Ok)
            }
        }
    };
}

wire_as!(u32, u64, "32-bit number", u64::from, |it| it.try_into().ok());
wire_as!(bool, u8, "flag", u8::from, |it| (it < 2).then_some(it == 1));
wire_as!(Element, u8, "element type", |it| it as u8, Element::from_code);
wire_as!(Class, u8, "register class", |it| it as u8, |it| Class::ALL.get(usize::from(it)).copied());
wire_as!(Extensions, u32, "set of extensions", |it| it.0, |it| (it <= Extensions::ALL.0).then_some(Extensions(it)));

impl<'a> Wire<'a> for Cow<'a, [u8]> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        out.extend_from_slice(self);
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.count()?;
        reader.bytes(count).map(Cow::Borrowed)
    }
}

impl Wire<'_> for String {
    fn write(&self, out: &mut Vec<u8>) {
        Cow::Borrowed(self.as_bytes()).write(out);
    }

    fn read(reader: &mut Reader<'_>) -> Result<String> {
        String::from_utf8(reader.read::<Cow<[u8]>>()?.into_owned()).or_else(|_| fail("a string is not UTF-8"))
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        (0..reader.count()?).map(|_| reader.read()).collect()
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        reader.read::<bool>()?.then(|| reader.read()).transpose()
    }
}

impl<'a, A: Wire<'a>, B: Wire<'a>> Wire<'a> for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok((reader.read()?, reader.read()?))
    }
}

/// Stores a struct as its fields, in the order given.
macro_rules! wire_record {
    ($name:ident $(<$life:lifetime>)? { $($field:ident),* }) => {
        impl<'a> $crate::wire::Wire<'a> for $name $(<$life>)? {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            fn read(reader: &mut $crate::wire::Reader<'a>) -> $crate::wire::Result<Self> {
                Ok($name { $($field: reader.read()?),* })
            }
        }
    };
}

pub(crate) use {wire_as, wire_record};
