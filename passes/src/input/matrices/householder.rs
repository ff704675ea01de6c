//! QR factors as LAPACK stores them: Q is a product of reflectors `I - tau v v'`, each `v` a one and then the column
//! below the diagonal.

use super::{Entries, Matrix, dot, scale_of};
use crate::input::formula::Real;

/// Applies reflector `at` of `factors` to the columns of `target` from `first_column` on.
fn reflect<'f, 'e>(
    factors: &Matrix<'f, 'e>,
    at: usize,
    tau: Real<'f, 'e>,
    target: &mut Matrix<'f, 'e>,
    first_column: usize,
) {
    let below = at + 1..factors.rows;
    for column in first_column..target.columns {
        let terms = below.clone().map(|row| factors[(row, at)] * target[(row, column)]);
        let weight = tau * terms.fold(target[(at, column)], |sum, term| sum + term);
        // As in LAPACK, the identity leaves an infinity as it is.
        let weight = weight.unless(tau.eq(0.0), 0.0);
        target[(at, column)] = target[(at, column)] - weight;
        below.clone().for_each(|row| target[(row, column)] = target[(row, column)] - weight * factors[(row, at)]);
    }
}

/// Makes column `at` of `a` a reflector below the diagonal, and on it the length that is left. Returns `tau`.
fn make_reflector<'f, 'e>(a: &mut Matrix<'f, 'e>, at: usize) -> Real<'f, 'e> {
    let column: Vec<_> = (at..a.rows).map(|row| a[(row, at)]).collect();
    let Some(is_done) = column[1..].iter().map(|entry| entry.eq(0.0)).reduce(|all, is_zero| all & is_zero) else {
        return a.constant(0.0);
    };
    // The squares of the entries themselves may be out of range.
    let scale = scale_of(&column);
    let scaled: Vec<_> = column.iter().map(|&entry| entry * (1.0 / scale)).collect();
    let length = -dot(scaled.iter().map(|&entry| (entry, entry))).sqrt().copysign(scaled[0]);
    let divisor = (scaled[0] - length).unless(is_done, 1.0);
    (at + 1..a.rows).zip(&scaled[1..]).for_each(|(row, &entry)| a[(row, at)] = entry / divisor);
    a[(at, at)] = (length * scale).unless(is_done, column[0]);
    ((length - scaled[0]) / length).unless(is_done, 0.0)
}

/// The factors, and the `tau` of each reflector.
pub(super) fn qr<'f, 'e>(mut a: Matrix<'f, 'e>) -> Entries<'f, 'e> {
    let mut taus = Vec::new();
    for at in 0..a.rows.min(a.columns) {
        taus.push(make_reflector(&mut a, at));
        if at + 1 < a.rows {
            reflect(&a.clone(), at, taus[at], &mut a, at + 1);
        }
    }
    vec![a.entries, taus]
}

/// The first `columns` of Q.
pub(super) fn form_q<'f, 'e>(factors: &Matrix<'f, 'e>, taus: &[Real<'f, 'e>], columns: usize) -> Matrix<'f, 'e> {
    let mut q = factors.identity(factors.rows, columns);
    // Taken from the last, a reflector changes no column before its own.
    taus.iter().enumerate().rev().for_each(|(at, &tau)| reflect(factors, at, tau, &mut q, at));
    q
}
