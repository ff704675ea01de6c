//! Tensors of whole numbers, with each op written as its definition. It shares no code with Weir.

#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub dims: Vec<usize>,
    pub values: Vec<i64>,
}

/// Calls `visit` on each index of a box, in row-major order.
pub fn for_each_index(dims: &[usize], mut visit: impl FnMut(&[usize])) {
    let mut index = vec![0; dims.len()];
    for _ in 0..dims.iter().product() {
        visit(&index);
        for (at, &dim) in index.iter_mut().zip(dims).rev() {
            *at = (*at + 1) % dim;
            if *at != 0 {
                break;
            }
        }
    }
}

pub fn pick(values: &[usize], axes: &[usize]) -> Vec<usize> {
    axes.iter().map(|&axis| values[axis]).collect()
}

pub fn others(rank: usize, axes: &[usize]) -> Vec<usize> {
    (0..rank).filter(|axis| !axes.contains(axis)).collect()
}

/// `values` with the entry for `axis` replaced.
pub fn with(values: &[usize], axis: usize, value: usize) -> Vec<usize> {
    let mut changed = values.to_vec();
    changed[axis] = value;
    changed
}

impl Tensor {
    pub fn from_fn(dims: &[usize], mut element: impl FnMut(&[usize]) -> i64) -> Tensor {
        let mut values = Vec::new();
        for_each_index(dims, |index| values.push(element(index)));
        Tensor { dims: dims.into(), values }
    }

    pub fn position(&self, index: &[usize]) -> usize {
        index.iter().zip(&self.dims).fold(0, |position, (at, dim)| position * dim + at)
    }

    pub fn at(&self, index: &[usize]) -> i64 {
        self.values[self.position(index)]
    }

    /// The distance between neighbours along each of `axes`.
    fn strides(&self, axes: &[usize]) -> Vec<usize> {
        axes.iter().map(|&axis| self.dims[axis + 1..].iter().product()).collect()
    }

    /// The position of each index of `axes`, the other axes being zero.
    pub fn offsets(&self, axes: &[usize]) -> Vec<usize> {
        let (strides, mut offsets) = (self.strides(axes), Vec::new());
        for_each_index(&pick(&self.dims, axes), |index| {
            offsets.push(index.iter().zip(&strides).map(|(at, stride)| at * stride).sum())
        });
        offsets
    }

    pub fn reduce(&self, axes: &[usize], initial: i64, combine: fn(i64, i64) -> i64) -> Tensor {
        let (kept, inner) = (others(self.dims.len(), axes), self.offsets(axes));
        let fold =
            |start: usize| inner.iter().fold(initial, |so_far, offset| combine(so_far, self.values[start + offset]));
        Tensor { dims: pick(&self.dims, &kept), values: self.offsets(&kept).into_iter().map(fold).collect() }
    }

    /// Each of `batching` and `contracting` lists the axes of both operands.
    pub fn dot(&self, other: &Tensor, batching: [&[usize]; 2], contracting: [&[usize]; 2]) -> Tensor {
        let sides = [self, other];
        let free = [0, 1].map(|side| others(sides[side].dims.len(), &[batching[side], contracting[side]].concat()));
        let [batch, rows, terms] = [batching, [&free[0], &free[1]], contracting]
            .map(|axes| [0, 1].map(|side| sides[side].offsets(axes[side])));
        let mut values = Vec::new();
        for (left, right) in batch[0].iter().zip(&batch[1]) {
            for (row, column) in
                rows[0].iter().flat_map(|row| rows[1].iter().map(move |column| (left + row, right + column)))
            {
                values.push(
                    terms[0].iter().zip(&terms[1]).map(|(a, b)| self.values[row + a] * other.values[column + b]).sum(),
                );
            }
        }
        Tensor {
            dims: [pick(&self.dims, batching[0]), pick(&self.dims, &free[0]), pick(&other.dims, &free[1])].concat(),
            values,
        }
    }
}
