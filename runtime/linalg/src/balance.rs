//! Balancing, as LAPACK's `gebal` does it: a similarity that rounds nothing and makes eigenvalues easier to find.
//!
//! A permutation first moves to the ends each eigenvalue that zeros lay bare, and those stay exact. Each remaining row
//! and its column are then scaled until their norms are near, which may shrink the matrix's norm, and with it the
//! error of every eigenvalue, by many orders. The norms include the diagonal, so that a matrix which is nearly
//! triangular is not scaled at the cost of its eigenvectors (James, Langou and Lowery).

use std::ops::Range;

use faer::{ColRef, Mat, c64};

use crate::scale::{Scale, exponent_of};
use crate::{Double, Number};

/// A step must shrink the sum of a row's and a column's norms to this share, so that the steps come to an end.
const LEAST_GAIN: f64 = 0.95;

/// No entry and no scale is taken past this power of two, which leaves room for sums of them.
const MOST_EXPONENT: i32 = 960;

/// The balanced matrix holds `a[order[i], order[j]] * 2^(exponents[j] - exponents[i])`, all times a scale.
pub(crate) struct Balance {
    order: Vec<usize>,
    exponents: Vec<i32>,
    /// Takes an eigenvalue of the balanced matrix back to one of `a`.
    pub undo: Scale,
}

impl Balance {
    /// Balances a finite square matrix, and leaves its largest entry near one.
    pub fn new<T: Double>(a: &mut Mat<T>) -> Balance {
        let (order, block) = isolate(a);
        *a = Mat::from_fn(a.nrows(), a.ncols(), |row, column| a[(order[row], order[column])]);
        // Scaling down any further could lose small entries that balancing will raise.
        let largest = exponent_of(a.norm_max());
        let first = Scale(largest.clamp(0, MOST_EXPONENT) - largest);
        first.apply_to(a.as_mut());
        let exponents = equalize(a, block);
        let undo = Scale(Scale::normalize(a.as_mut()).0 - first.0);
        Balance { order, exponents, undo }
    }

    /// Whether some rows were scaled against others.
    pub fn is_uneven(&self) -> bool {
        self.exponents.iter().any(|&exponent| exponent != 0)
    }

    /// The eigenvectors of the matrix as it was, from those of the balanced one, which have length one.
    pub fn vectors(&self, balanced: &Mat<c64>, is_left: bool) -> Mat<c64> {
        let mut vectors = Mat::zeros(balanced.nrows(), balanced.ncols());
        for column in 0..balanced.ncols() {
            for (row, (&place, &exponent)) in self.order.iter().zip(&self.exponents).enumerate() {
                vectors[(place, column)] =
                    Scale(if is_left { -exponent } else { exponent }).of(balanced[(row, column)]);
            }
        }
        vectors
    }
}

/// An order of the rows and columns in which `a` is upper triangular outside one block on its diagonal, and that block.
pub(crate) fn isolate<T: Number>(a: &Mat<T>) -> (Vec<usize>, Range<usize>) {
    let size = a.nrows();
    let is_linked = |row: usize, column: usize| usize::from(row != column && !a[(row, column)].is_zero());
    // The entries off the diagonal, within the block, of each row and each column.
    let mut in_row: Vec<usize> = (0..size).map(|row| (0..size).map(|column| is_linked(row, column)).sum()).collect();
    let mut in_column: Vec<usize> = (0..size).map(|column| (0..size).map(|row| is_linked(row, column)).sum()).collect();
    let (mut order, mut block): (Vec<_>, _) = ((0..size).collect(), 0..size);
    loop {
        let taken = if let Some(at) = block.clone().rev().find(|&at| in_row[order[at]] == 0) {
            block.end -= 1;
            order.swap(at, block.end);
            order[block.end]
        } else if let Some(at) = block.clone().find(|&at| in_column[order[at]] == 0) {
            order.swap(at, block.start);
            block.start += 1;
            order[block.start - 1]
        } else {
            return (order, block);
        };
        for &other in &order[block.clone()] {
            in_row[other] -= is_linked(other, taken);
            in_column[other] -= is_linked(taken, other);
        }
    }
}

/// faer's own norm overflows on entries that are not next to each other in memory.
fn length<T: Double>(vector: ColRef<T>) -> f64 {
    let scale = Scale::to_unit(vector.norm_max());
    scale.inverse().of(vector.iter().map(|&entry| scale.of(entry).complex().norm_sqr()).sum::<f64>().sqrt())
}

/// Scales the rows and columns of `block`, and returns the exponent of each column's scale.
fn equalize<T: Double>(a: &mut Mat<T>, block: Range<usize>) -> Vec<i32> {
    let mut exponents = vec![0; a.nrows()];
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for at in block.clone() {
            let (column, row) = (length(a.get(block.clone(), at)), length(a.get(at, block.clone()).transpose()));
            let even = ((row.log2() - column.log2()) / 2.0).round() as i32;
            if even == 0 || column == 0.0 || row == 0.0 {
                continue;
            }
            let room_to_grow = MOST_EXPONENT - exponents[at].max(exponent_of(a.col(at).norm_max()));
            let room_to_shrink = MOST_EXPONENT - (-exponents[at]).max(exponent_of(a.row(at).norm_max()));
            let scale = Scale(even.clamp(-room_to_shrink.max(0), room_to_grow.max(0)));
            if scale.of(column) + scale.inverse().of(row) < LEAST_GAIN * (column + row) {
                let diagonal = a[(at, at)];
                scale.apply_to(a.get_mut(.., at..at + 1));
                scale.inverse().apply_to(a.get_mut(at..at + 1, ..));
                a[(at, at)] = diagonal;
                exponents[at] += scale.0;
                is_settled = false;
            }
        }
    }
    exponents
}
