//! Operands and results.

use std::borrow::Cow;

use faer::{Mat, MatMut, MatRef, c64};
use weir_format::Element;

use crate::Number;

/// A row-major tensor of `i32`, `f32`, `f64` or complex numbers. An element of any other type reads as zero.
pub struct Array<'a> {
    /// The type of its elements.
    pub element: Element,
    /// Its dimensions.
    pub shape: &'a [usize],
    /// Its elements.
    pub bytes: &'a [u8],
}

impl<'a> Array<'a> {
    fn get(&self, position: usize) -> c64 {
        let part = |offset: usize| {
            let bytes = &self.bytes[position * self.element.bytes() + offset..];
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

    /// Its elements as numbers of type `T`. They are copied only if they have another type, or are not aligned.
    pub(crate) fn numbers<T: Number>(&self) -> Cow<'a, [T]> {
        match bytemuck::try_cast_slice(self.bytes) {
            Ok(numbers) if self.element == T::ELEMENT => Cow::Borrowed(numbers),
            _ => (0..self.bytes.len() / self.element.bytes()).map(|at| T::from_complex(self.get(at))).collect(),
        }
    }
}

/// The real numbers of a result: one for each element, or two if it is complex.
pub enum Parts {
    /// Of `f32` or its complex type.
    Single(Vec<f32>),
    /// Of `f64` or its complex type.
    Double(Vec<f64>),
    /// Of `i32`.
    Integers(Vec<i32>),
}

impl Parts {
    fn bytes(&self) -> &[u8] {
        match self {
            Parts::Single(parts) => bytemuck::cast_slice(parts),
            Parts::Double(parts) => bytemuck::cast_slice(parts),
            Parts::Integers(parts) => bytemuck::cast_slice(parts),
        }
    }
}

/// A row-major result.
pub struct Numbers {
    /// Its dimensions.
    pub shape: Vec<usize>,
    element: Element,
    parts: Parts,
}

impl Numbers {
    pub(crate) fn new<T: Number>(shape: Vec<usize>, numbers: Vec<T>) -> Numbers {
        Numbers { shape, element: T::ELEMENT, parts: T::parts(numbers) }
    }

    pub(crate) fn matrix<T: Number>(matrix: &Mat<T>) -> Numbers {
        RowMajor::copy_of(matrix.as_ref()).into()
    }

    pub(crate) fn vector<T: Number>(numbers: impl IntoIterator<Item = T>) -> Numbers {
        let numbers: Vec<_> = numbers.into_iter().collect();
        Numbers::new(vec![numbers.len()], numbers)
    }

    /// Positions as LAPACK gives them, from one.
    pub(crate) fn positions(positions: &[usize]) -> Numbers {
        let parts = Parts::Integers(positions.iter().map(|&position| position as i32 + 1).collect());
        Numbers { shape: vec![positions.len()], element: Element::I32, parts }
    }

    /// A matrix that was not asked for.
    pub(crate) fn blank(shape: [usize; 2]) -> Numbers {
        Numbers::new::<f64>(shape.into(), Vec::new())
    }

    /// LAPACK's `info`: zero for success.
    pub(crate) fn status(info: usize) -> Numbers {
        Numbers { shape: Vec::new(), element: Element::I32, parts: Parts::Integers(vec![info as i32]) }
    }

    /// Adds the elements of the same result for a later member of the batch.
    pub(crate) fn append(&mut self, later: Numbers) {
        match (&mut self.parts, later.parts) {
            (Parts::Single(parts), Parts::Single(later)) => parts.extend(later),
            (Parts::Double(parts), Parts::Double(later)) => parts.extend(later),
            (Parts::Integers(parts), Parts::Integers(later)) => parts.extend(later),
            _ => unreachable!("a routine gives each member the same types"),
        }
    }

    /// Whether it has no elements, or is a result that was not asked for and may have any shape.
    pub fn is_blank(&self) -> bool {
        self.shape.contains(&0) || self.parts.bytes().is_empty()
    }

    /// The nearest elements of a type that [`Array`] reads. A real type takes the real parts.
    pub fn into_parts(self, element: Element) -> Parts {
        let own = Array { element: self.element, shape: &self.shape, bytes: self.parts.bytes() };
        match element {
            _ if element == self.element => self.parts,
            Element::F32 => f32::parts(own.numbers().into_owned()),
            Element::F64 => f64::parts(own.numbers().into_owned()),
            Element::C64 => faer::c32::parts(own.numbers().into_owned()),
            Element::C128 => c64::parts(own.numbers().into_owned()),
            _ => Parts::Integers(own.numbers::<f64>().iter().map(|&number| number as i32).collect()),
        }
    }
}

/// A matrix that is worked on in the memory of the result that it becomes.
pub(crate) struct RowMajor<T> {
    entries: Vec<T>,
    rows: usize,
    columns: usize,
}

impl<T: Number> RowMajor<T> {
    pub fn copy_of(matrix: MatRef<T>) -> RowMajor<T> {
        let (rows, columns) = matrix.shape();
        let mut entries = Vec::with_capacity(rows * columns);
        for row in matrix.row_iter() {
            match row.try_as_row_major() {
                Some(row) => entries.extend_from_slice(row.as_slice()),
                None => entries.extend(row.iter()),
            }
        }
        RowMajor { entries, rows, columns }
    }

    pub fn as_mut(&mut self) -> MatMut<'_, T> {
        MatMut::from_row_major_slice_mut(&mut self.entries, self.rows, self.columns)
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        self.entries.chunks_exact_mut(self.columns.max(1))
    }
}

impl<T: Number> From<RowMajor<T>> for Numbers {
    fn from(matrix: RowMajor<T>) -> Numbers {
        Numbers::new(vec![matrix.rows, matrix.columns], matrix.entries)
    }
}
