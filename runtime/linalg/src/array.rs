//! Tensors as bytes, and as double-precision numbers.

use faer::c64;
use weir_format::Element;

/// A row-major tensor of `i32`, `f32`, `f64` or complex numbers. An element of any other type reads as zero.
pub struct Array<'a> {
    /// The type of its elements.
    pub element: Element,
    /// Its dimensions.
    pub shape: &'a [usize],
    /// Its elements.
    pub bytes: &'a [u8],
}

impl Array<'_> {
    /// Zero past the end.
    pub(crate) fn get(&self, position: usize) -> c64 {
        let part = |offset: usize| {
            let bytes = self.bytes.get(position * self.element.bytes() + offset..).unwrap_or_default();
            match self.element.part() {
                Element::F64 => bytes.first_chunk().map(|&bytes| f64::from_le_bytes(bytes)),
                Element::F32 => bytes.first_chunk().map(|&bytes| f32::from_le_bytes(bytes).into()),
                Element::I32 => bytes.first_chunk().map(|&bytes| i32::from_le_bytes(bytes).into()),
                _ => None,
            }
            .unwrap_or(0.0)
        };
        c64::new(part(0), if self.element.is_complex() { part(self.element.part().bytes()) } else { 0.0 })
    }
}

/// A row-major result.
pub struct Numbers {
    /// Its dimensions.
    pub shape: Vec<usize>,
    pub(crate) values: Vec<c64>,
}

impl Numbers {
    /// Whether it has no elements, or is a result that was not asked for and may have any shape.
    pub fn is_blank(&self) -> bool {
        self.values.is_empty()
    }

    /// The bytes of the nearest elements of a type that [`Array`] reads. A real type takes the real parts.
    pub fn to_bytes(&self, element: Element) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.values.len() * element.bytes());
        for part in self
            .values
            .iter()
            .flat_map(|value| [value.re, value.im].into_iter().take(1 + usize::from(element.is_complex())))
        {
            match element.part() {
                Element::F64 => bytes.extend(part.to_le_bytes()),
                Element::F32 => bytes.extend((part as f32).to_le_bytes()),
                _ => bytes.extend((part as i32).to_le_bytes()),
            }
        }
        bytes
    }
}
