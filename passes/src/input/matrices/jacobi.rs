//! Eigenvalues of symmetric matrices, and singular values, by Jacobi's rotations.
//!
//! A *sweep* rotates each pair of columns in turn, so that their entry off the diagonal becomes zero. What is left off the
//! diagonal soon shrinks quadratically, so a fixed count of sweeps will do, and all the matrices in a vector take the same
//! steps. The matrix is first scaled so that its largest entry is near one. One that is not finite has a status of one.

use weir_dialects::Element;

use super::householder::{form_q, qr};
use super::{Entries, Matrix, dot, scale_of};
use crate::input::formula::Real;

/// The sweeps beyond one for each column.
const EXTRA_SWEEPS: usize = 3;

/// The rotation that diagonalizes `[[first, off], [off, second]]`, by the smaller of its two angles.
struct Rotation<'f, 'e> {
    tangent: Real<'f, 'e>,
    cosine: Real<'f, 'e>,
    sine: Real<'f, 'e>,
}

impl<'f, 'e> Rotation<'f, 'e> {
    fn new(first: Real<'f, 'e>, second: Real<'f, 'e>, off: Real<'f, 'e>) -> Self {
        let epsilon = if off.element() == Element::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let gap = (second - first) * 0.5;
        // A block far below the rest of the matrix has values of its own, so all that follows is relative to the block.
        let unit = 1.0 / scale_of(&[gap, off]);
        let (gap, scaled) = (gap * unit, off * unit);
        let tangent = scaled / (gap + (gap * gap + scaled * scaled).sqrt().copysign(gap));
        // An entry far below any rounding is left, or it would shrink on into the slow denormals.
        let smaller = first.abs().unless(second.abs().lt(first.abs()), second.abs());
        let tangent = off.abs().gt(smaller * (epsilon * epsilon)).select(tangent, off.constant(0.0));
        let cosine = 1.0 / (1.0 + tangent * tangent).sqrt();
        Rotation { tangent, cosine, sine: tangent * cosine }
    }

    fn turn_columns(&self, matrix: &mut Matrix<'f, 'e>, p: usize, q: usize) {
        for row in 0..matrix.rows {
            let (x, y) = (matrix[(row, p)], matrix[(row, q)]);
            matrix[(row, p)] = self.cosine * x - self.sine * y;
            matrix[(row, q)] = self.sine * x + self.cosine * y;
        }
    }
}

/// `a` after all sweeps, and the product of their rotations. `rotate` turns one pair of columns.
fn sweep<'f, 'e>(
    a: &Matrix<'f, 'e>,
    rotate: impl Fn(&mut Matrix<'f, 'e>, usize, usize) -> Rotation<'f, 'e>,
) -> [Matrix<'f, 'e>; 2] {
    let size = a.columns;
    let both = |entries: Vec<Real<'f, 'e>>| {
        let (own, turned) = entries.split_at(a.entries.len());
        [Matrix { entries: own.into(), ..*a }, Matrix { rows: size, columns: size, entries: turned.into() }]
    };
    let start = [&a.entries[..], &a.identity(size, size).entries].concat();
    both(Real::repeat(size + EXTRA_SWEEPS, &start, |entries| {
        let [mut a, mut turned] = both(entries);
        for (p, q) in (0..size).flat_map(|p| (p + 1..size).map(move |q| (p, q))) {
            rotate(&mut a, p, q).turn_columns(&mut turned, p, q);
        }
        [a.entries, turned.entries].concat()
    }))
}

/// The scaled matrix, what it must be multiplied by again, and the status.
fn normalized<'f, 'e>(a: &Matrix<'f, 'e>) -> (Matrix<'f, 'e>, Real<'f, 'e>, Real<'f, 'e>) {
    let scale = scale_of(&a.entries);
    let are_finite = a.entries.iter().map(|entry| entry.abs().lt(f64::INFINITY)).reduce(|all, next| all & next);
    let status = scale.int32(1).unless(are_finite.expect("an entry"), 0u64);
    (Matrix::new(a.rows, a.columns, |row, column| a[(row, column)] * (1.0 / scale)), scale, status)
}

/// Sorts the one row of `keys`, and moves the columns of the `others` along.
fn sort_columns<'f, 'e>(keys: &mut Matrix<'f, 'e>, is_rising: bool, mut others: [&mut Matrix<'f, 'e>; 2]) {
    for at in (1..keys.columns).rev().flat_map(|end| 0..end) {
        let (first, second) = (keys[(0, at)], keys[(0, at + 1)]);
        let is_misplaced = if is_rising { first.gt(second) } else { first.lt(second) };
        keys.swap_columns_if(is_misplaced, at, at + 1);
        others.iter_mut().for_each(|other| other.swap_columns_if(is_misplaced, at, at + 1));
    }
}

/// The vectors, the values in rising order, and the status.
pub(super) fn symmetric<'f, 'e>(a: Matrix<'f, 'e>) -> Entries<'f, 'e> {
    let (a, scale, status) = normalized(&a);
    let [mut a, mut vectors] = sweep(&a, |a, p, q| {
        let (first, second, off) = (a[(p, p)], a[(q, q)], a[(p, q)]);
        let rotation = Rotation::new(first, second, off);
        rotation.turn_columns(a, p, q);
        a[(p, p)] = first - rotation.tangent * off;
        a[(q, q)] = second + rotation.tangent * off;
        (a[(p, q)], a[(q, p)]) = (a.constant(0.0), a.constant(0.0));
        // The rows turn as the columns have.
        (0..a.rows).for_each(|other| (a[(p, other)], a[(q, other)]) = (a[(other, p)], a[(other, q)]));
        rotation
    });
    let mut values = Matrix::new(1, a.rows, |_, at| a[(at, at)] * scale);
    sort_columns(&mut values, true, [&mut vectors, &mut a]);
    vec![vectors.entries, values.entries, vec![status]]
}

/// The matrix, the values in falling order, so many columns of U and rows of V', and the status.
///
/// Rotations from the right make the columns of a tall matrix orthogonal. Their lengths are then the values, and their
/// directions are U. That comes from QR factors, so that it is orthogonal even where a column is zero.
pub(super) fn singular<'f, 'e>(given: Matrix<'f, 'e>, left_columns: usize, right_rows: usize) -> Entries<'f, 'e> {
    let is_wide = given.rows < given.columns;
    let (a, scale, status) = normalized(&given.clone().transposed_if(is_wide));
    let overlap = |a: &Matrix<'f, 'e>, p, q| dot((0..a.rows).map(|row| (a[(row, p)], a[(row, q)])));
    // The products of two short columns would underflow.
    let scaled_pair = |a: &Matrix<'f, 'e>, pair: [usize; 2]| {
        normalized(&Matrix::new(a.rows, 2, |row, column| a[(row, pair[column])])).0
    };
    let [mut a, mut right] = sweep(&a, |a, p, q| {
        let pair = scaled_pair(a, [p, q]);
        let rotation = Rotation::new(overlap(&pair, 0, 0), overlap(&pair, 1, 1), overlap(&pair, 0, 1));
        rotation.turn_columns(a, p, q);
        rotation
    });
    // The longest column goes first, so that rounding in a short one turns no other.
    sort_columns(&mut Matrix::new(1, a.columns, |_, at| overlap(&a, at, at)), false, [&mut a, &mut right]);
    let [entries, taus] = qr(a.clone()).try_into().unwrap_or_else(|_| unreachable!("QR has two results"));
    let factors = Matrix { entries, ..a };
    let mut left = form_q(&factors, &taus, if is_wide { right_rows } else { left_columns });
    for (row, at) in (0..left.rows).flat_map(|row| (0..a.columns).map(move |at| (row, at))) {
        left[(row, at)] = left[(row, at)].unless(factors[(at, at)].lt(0.0), -left[(row, at)]);
    }
    let mut values = Matrix::new(1, a.columns, |_, at| factors[(at, at)].abs() * scale);
    sort_columns(&mut values, false, [&mut left, &mut right]);
    let (u, v) = if is_wide { (right, left) } else { (left, right) };
    vec![given.entries, values.entries, u.entries, v.transposed().entries, vec![status]]
}
