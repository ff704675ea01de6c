//! The caller's own memory for a result.

use crate::error::bail;
use crate::{Element, Primitive, Result, Value};

/// Where [`Context::call_into`](crate::Context::call_into) puts one result, in row-major order.
pub struct Output<'a> {
    element: Element,
    pub(crate) bytes: &'a mut [u8],
}

impl<'a> Output<'a> {
    /// Memory for the little-endian bytes of elements of any type. A boolean is a byte.
    pub fn from_bytes(element: Element, bytes: &'a mut [u8]) -> Output<'a> {
        Output { element, bytes }
    }

    pub(crate) fn check(&self, result: &Value) -> Result<()> {
        if !result.has_element(self.element) || result.as_bytes().len() != self.bytes.len() {
            let count = self.bytes.len() / self.element.bytes();
            bail!(Argument, "it is {}, but its output holds {count} of {}", result.type_name(), self.element);
        }
        Ok(())
    }
}

impl<'a, T: Primitive + bytemuck::Pod> From<&'a mut [T]> for Output<'a> {
    fn from(elements: &'a mut [T]) -> Self {
        Output::from_bytes(T::ELEMENT, bytemuck::cast_slice_mut(elements))
    }
}

impl<'a, T: Primitive + bytemuck::Pod> From<&'a mut Vec<T>> for Output<'a> {
    fn from(elements: &'a mut Vec<T>) -> Self {
        elements.as_mut_slice().into()
    }
}

impl<'a, T: Primitive + bytemuck::Pod, const N: usize> From<&'a mut [T; N]> for Output<'a> {
    fn from(elements: &'a mut [T; N]) -> Self {
        elements.as_mut_slice().into()
    }
}
