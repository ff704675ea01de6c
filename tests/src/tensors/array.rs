//! The oracle's tensors, and arithmetic on their indices.

use super::kind::{Kind, Number};

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub kind: Kind,
    pub dims: Vec<usize>,
    /// In row-major order.
    pub values: Vec<Number>,
}

/// Calls `visit` on each index of a box, in row-major order.
pub fn for_each_index(dims: &[usize], mut visit: impl FnMut(&[usize])) {
    let mut index = vec![0; dims.len()];
    for _ in 0..count(dims) {
        visit(&index);
        for (at, &dim) in index.iter_mut().zip(dims).rev() {
            *at = (*at + 1) % dim;
            if *at != 0 {
                break;
            }
        }
    }
}

pub fn count(dims: &[usize]) -> usize {
    dims.iter().product()
}

pub fn pick<T: Copy>(values: &[T], axes: &[usize]) -> Vec<T> {
    axes.iter().map(|&axis| values[axis]).collect()
}

/// The axes below `rank` that are not in `axes`.
pub fn others(rank: usize, axes: &[usize]) -> Vec<usize> {
    (0..rank).filter(|axis| !axes.contains(axis)).collect()
}

/// `values` with the entry for `axis` replaced.
pub fn with<T: Copy>(values: &[T], axis: usize, value: T) -> Vec<T> {
    let mut changed = values.to_vec();
    changed[axis] = value;
    changed
}

impl Array {
    pub fn from_fn(kind: Kind, dims: &[usize], mut element: impl FnMut(&[usize]) -> Number) -> Array {
        let mut values = Vec::with_capacity(count(dims));
        for_each_index(dims, |index| values.push(kind.fit(element(index))));
        Array { kind, dims: dims.into(), values }
    }

    pub fn scalar(kind: Kind, value: Number) -> Array {
        Array::from_fn(kind, &[], |_| value)
    }

    pub fn position(&self, index: impl IntoIterator<Item = usize>) -> usize {
        index.into_iter().zip(&self.dims).fold(0, |position, (at, dim)| position * dim + at)
    }

    pub fn at(&self, index: impl IntoIterator<Item = usize>) -> Number {
        self.values[self.position(index)]
    }

    /// The position of `index` with its entry for `axis` replaced by `at`.
    pub fn position_with(&self, index: &[usize], axis: usize, at: usize) -> usize {
        self.position(index.iter().enumerate().map(|(other, &own)| if other == axis { at } else { own }))
    }

    pub fn at_with(&self, index: &[usize], axis: usize, at: usize) -> Number {
        self.values[self.position_with(index, axis, at)]
    }

    /// The position of each index of `axes`, in row-major order, where the other axes are zero.
    pub fn offsets(&self, axes: &[usize]) -> Vec<usize> {
        let strides: Vec<usize> = axes.iter().map(|&axis| count(&self.dims[axis + 1..])).collect();
        let mut offsets = Vec::new();
        for_each_index(&pick(&self.dims, axes), |index| {
            offsets.push(index.iter().zip(&strides).map(|(at, stride)| at * stride).sum())
        });
        offsets
    }
}

/// As [`count`], with one in place of each empty dimension. A sum along those has this many elements.
pub fn room(dims: &[usize]) -> usize {
    dims.iter().map(|&dim| dim.max(1)).product()
}
