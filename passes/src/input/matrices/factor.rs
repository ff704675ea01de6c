//! Cholesky and LU factors, and triangular systems.

use super::{Entries, Matrix};
use crate::input::formula::Real;

/// LAPACK's `info`: one more than the first position at which `failures` holds, or zero.
fn first_failure<'f, 'e>(failures: &[Real<'f, 'e>]) -> Real<'f, 'e> {
    let numbered = failures.iter().enumerate().rev();
    numbered.fold(failures[0].int32(0), |info, (at, &fails)| info.unless(fails, at as u64 + 1))
}

/// The factor, and the order of the first leading minor that is not positive definite. Then the factor is all NaN.
pub(super) fn cholesky<'f, 'e>(a: Matrix<'f, 'e>, is_lower: bool) -> Entries<'f, 'e> {
    let mut a = a.mirrored(is_lower);
    let size = a.rows;
    let mut failures = Vec::new();
    for at in 0..size {
        failures.push(!a[(at, at)].gt(0.0));
        a[(at, at)] = a[(at, at)].sqrt();
        let reciprocal = 1.0 / a[(at, at)];
        for row in at + 1..size {
            a[(row, at)] = a[(row, at)] * reciprocal;
            for column in at + 1..=row {
                a[(row, column)] = a[(row, column)] - a[(row, at)] * a[(column, at)];
            }
        }
    }
    let info = first_failure(&failures);
    let entry = |row, column| if column <= row { a[(row, column)] } else { a.constant(0.0) };
    let factor = Matrix::new(size, size, |row, column| entry(row, column).unless(info.ne(0u64), f64::NAN));
    vec![factor.transposed_if(!is_lower).entries, vec![info]]
}

/// The factors, the pivots, and the first column that has none. Such a column stays as it is.
pub(super) fn lu<'f, 'e>(a: Matrix<'f, 'e>) -> Entries<'f, 'e> {
    // Rows are swapped, and those are the columns of the transpose.
    let mut rows = a.transposed();
    let (mut pivots, mut failures) = (Vec::new(), Vec::new());
    for at in 0..a.rows.min(a.columns) {
        // As in LAPACK, the first of the largest wins, and rows count from one.
        let mut largest = rows[(at, at)].abs();
        let mut pivot = largest.int32(at as u64 + 1);
        for row in at + 1..a.rows {
            let is_larger = rows[(at, row)].abs().gt(largest);
            largest = largest.unless(is_larger, rows[(at, row)].abs());
            pivot = pivot.unless(is_larger, row as u64 + 1);
        }
        (at + 1..a.rows).for_each(|row| rows.swap_columns_if(pivot.eq(row as u64 + 1), at, row));
        let is_singular = rows[(at, at)].eq(0.0);
        let divisor = rows[(at, at)].unless(is_singular, 1.0);
        for row in at + 1..a.rows {
            rows[(at, row)] = rows[(at, row)] / divisor;
            for column in at + 1..a.columns {
                rows[(column, row)] = rows[(column, row)] - rows[(at, row)] * rows[(column, at)];
            }
        }
        pivots.push(pivot);
        failures.push(is_singular);
    }
    vec![rows.transposed().entries, pivots, vec![first_failure(&failures)]]
}

/// The solution of `a x = b`, where one triangle of `a` is read, with or without its diagonal.
pub(super) fn substitute<'f, 'e>(
    a: &Matrix<'f, 'e>,
    mut b: Vec<Real<'f, 'e>>,
    is_lower: bool,
    is_unit: bool,
) -> Vec<Real<'f, 'e>> {
    let order: Vec<usize> = if is_lower { (0..a.rows).collect() } else { (0..a.rows).rev().collect() };
    for (step, &at) in order.iter().enumerate() {
        if !is_unit {
            b[at] = b[at] / a[(at, at)];
        }
        order[step + 1..].iter().for_each(|&row| b[row] = b[row] - a[(row, at)] * b[at]);
    }
    b
}
