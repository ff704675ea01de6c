//! A function's source types, and the registers that they cross a call in.

use crate::wire::{wire_as, wire_record};
use crate::{Class, Element};
use std::fmt;

/// How a source value is built from its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Shape {
    /// One element, in registers.
    Scalar,
    /// A fixed number of elements, in registers.
    Vector,
    /// A buffer that the callee only reads, then each dynamic dimension.
    Tensor,
    /// A buffer that the callee may write, then the dynamic dimensions unless its length implies them.
    MemRef,
    /// A reference that only other functions of the module can pass.
    Opaque,
}

wire_as!(Shape, u8, "kind of value", |it| it as u8, |it| {
    [Shape::Scalar, Shape::Vector, Shape::Tensor, Shape::MemRef, Shape::Opaque].get(usize::from(it)).copied()
});

/// The type of an argument or a result, as the source wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueType {
    /// How the elements are held.
    pub shape: Shape,
    /// The type of each element.
    pub element: Element,
    /// The dimensions; `None` is one that is known only at run time.
    pub dims: Vec<Option<u64>>,
}

wire_record!(ValueType { shape, element, dims });

impl ValueType {
    /// The type of one number.
    pub fn scalar(element: Element) -> ValueType {
        ValueType { shape: Shape::Scalar, element, dims: Vec::new() }
    }

    /// The type of a tensor.
    pub fn tensor(element: Element, dims: impl IntoIterator<Item = Option<u64>>) -> ValueType {
        ValueType { shape: Shape::Tensor, element, dims: dims.into_iter().collect() }
    }

    /// The bytes for each step of a memref's dynamic dimension, if it has just one and the length of the buffer
    /// therefore tells its size. Such a dimension is not passed.
    pub fn implied_dim_stride(element: Element, dims: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
        let (mut stride, mut dynamic) = (element.bytes() as u64, 0);
        for dim in dims {
            dynamic += usize::from(dim.is_none());
            stride = stride.checked_mul(dim.unwrap_or(1))?;
        }
        (dynamic == 1 && stride != 0).then_some(stride)
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.shape {
            Shape::Scalar => return self.element.fmt(f),
            Shape::Opaque => return f.write_str("ref"),
            Shape::Vector => "vector<",
            Shape::Tensor => "tensor<",
            Shape::MemRef => "memref<",
        })?;
        for dim in &self.dims {
            match dim {
                Some(size) => write!(f, "{size}x")?,
                None => f.write_str("?x")?,
            }
        }
        write!(f, "{}>", self.element)
    }
}

/// A function's type, as the source wrote it. No compiler setting changes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The types of the arguments.
    pub parameters: Vec<ValueType>,
    /// The types of the results.
    pub results: Vec<ValueType>,
}

wire_record!(Signature { parameters, results });

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[ValueType]| types.iter().map(ValueType::to_string).collect::<Vec<_>>().join(", ");
        write!(f, "({}) -> ({})", list(&self.parameters), list(&self.results))
    }
}

/// One register of a call. A source value fills pieces lane by lane; a 64-bit integer takes two `i32` lanes, the
/// low one first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    /// The class of the register.
    pub class: Class,
    /// The type of its lanes, which are packed from the lowest bit up.
    pub lane: Element,
    /// How many lanes are in use.
    pub lanes: u8,
}

wire_record!(Piece { class, lane, lanes });

impl Piece {
    /// A reference.
    pub const REF: Piece = Piece { class: Class::Ref, lane: Element::I8, lanes: 1 };

    /// One scalar.
    pub const fn scalar(lane: Element) -> Piece {
        Piece { class: Class::holding(lane), lane, lanes: 1 }
    }
}
