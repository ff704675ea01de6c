//! The Schur form `a = Z T Z*`, by Francis's QR iteration on the Hessenberg form.
//!
//! A permutation first moves to the ends the eigenvalues that zeros lay bare, so those of a triangular matrix are exact.
//!
//! A step starts a *bulge* below the subdiagonal with a reflector that the shifts give, and further reflectors chase it
//! down and out of the matrix. The shifts come from the last two rows, so an entry of the subdiagonal there soon becomes
//! negligible, and what lies below it is done. A complex matrix takes one shift a step, and becomes triangular. A real one
//! takes two at once, which keeps it real. It is left with a block of two rows for each pair of complex eigenvalues.

use std::ops::Range;

use faer::{ColMut, Mat, MatMut, MatRef, c64};

use crate::balance::isolate;
use crate::householder::{hessenberg, make_reflector};
use crate::scale::Scale;
use crate::spectral::{is_workable, status};
use crate::{Number, Numbers, Results, Threads, square};

/// After each so many steps without an eigenvalue, one step takes other shifts, since the usual ones can cycle.
const STEPS_PER_EXCEPTION: usize = 10;
/// After so many, an entry need only be negligible beside the whole matrix, and not beside its neighbours.
const MOST_FINE_STEPS: usize = 30;
const MOST_STEPS: usize = 300;

struct Schur<T> {
    form: Mat<T>,
    vectors: Mat<T>,
}

/// Results: T; Z; the eigenvalues, which for a real matrix are their real and then their imaginary parts; the count of
/// those that were sorted to the front, which is zero; and a status.
pub(crate) fn schur<T: Number>(operands: &[MatRef<T>], _: &[i32], _: &mut dyn Threads) -> Results {
    let size = square(operands[0])?;
    let mut a = operands[0].to_owned();
    let is_finite = is_workable(&a);
    let undo = Scale::normalize(a.as_mut());
    let (order, _) = isolate(&a);
    let (form, permuted) = hessenberg(Mat::from_fn(size, size, |row, column| a[(order[row], order[column])]));
    let mut vectors = Mat::zeros(size, size);
    order.iter().zip(permuted.row_iter()).for_each(|(&place, row)| vectors.row_mut(place).copy_from(row));
    let mut schur = Schur { form, vectors };
    let has_converged = is_finite && schur.iterate();
    let values: Vec<c64> = (0..size).map(|at| undo.of(schur.eigenvalue(at))).collect();
    undo.apply_to(schur.form.as_mut());
    let mut results = vec![Numbers::matrix(&schur.form), Numbers::matrix(&schur.vectors)];
    let imaginary = T::IS_REAL.then(|| Numbers::vector(values.iter().map(|value| value.im)));
    results.extend([Numbers::vector(values)].into_iter().chain(imaginary));
    results.extend([Numbers::status(0), status(&schur.form, has_converged)]);
    Ok(results)
}

/// Multiplies `columns`, of which there is one for each entry of `vector`, by `I - tau v v*` from the right.
fn turn<T: Number>(mut columns: MatMut<T>, vector: &[T], tau: T) {
    for row in 0..columns.nrows() {
        let weight = tau * vector.iter().enumerate().fold(T::zero(), |sum, (at, &v)| sum + columns[(row, at)] * v);
        vector.iter().enumerate().for_each(|(at, v)| columns[(row, at)] -= weight * v.conjugated());
    }
}

impl<T: Number> Schur<T> {
    fn at(&self, row: usize, column: usize) -> c64 {
        self.form[(row, column)].complex()
    }

    /// The block of two rows and columns from `first` on.
    fn block(&self, first: usize) -> [c64; 4] {
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(row, column)| self.at(first + row, first + column))
    }

    fn eigenvalue(&self, at: usize) -> c64 {
        let imaginary = |first: usize| {
            let [_, b, c, _] = self.block(first);
            b.norm().sqrt() * c.norm().sqrt()
        };
        let with_next = if at + 1 < self.form.nrows() { imaginary(at) } else { 0.0 };
        let with_previous = if at > 0 { imaginary(at - 1) } else { 0.0 };
        self.at(at, at) + c64::new(0.0, with_next - with_previous)
    }

    /// Whether all eigenvalues have been found.
    fn iterate(&mut self) -> bool {
        let (mut end, mut steps) = (self.form.nrows(), 0);
        while end > 0 && steps < MOST_STEPS {
            let first = self.split_before(end, steps);
            match end - first {
                1 => {}
                2 if T::IS_REAL => self.standardize(first),
                _ => {
                    steps += 1;
                    self.step(first..end, steps % STEPS_PER_EXCEPTION == 0);
                    continue;
                }
            }
            (end, steps) = (first, 0);
        }
        end == 0
    }

    /// The last row before `end` whose entry on the subdiagonal is negligible, or else the first. That entry becomes zero.
    fn split_before(&mut self, end: usize, steps: usize) -> usize {
        // The shifts are found in double precision, from products of four entries that must not underflow.
        let finest = T::LEAST.max(f64::MIN_POSITIVE.sqrt().sqrt()) / T::EPSILON;
        let least = if steps < MOST_FINE_STEPS { finest / T::EPSILON } else { 1.0 };
        let is_negligible = |&row: &usize| {
            let [a, _, c, d] = self.block(row - 1).map(|entry| entry.l1_norm());
            c <= T::EPSILON * (a + d).max(least)
        };
        let Some(row) = (1..end).rfind(is_negligible) else { return 0 };
        self.form[(row, row - 1)] = T::zero();
        row
    }

    /// The first column of the product of `H - shift` for each shift, where `H` is the form's block of these rows.
    fn bulge(&self, rows: &Range<usize>, is_exception: bool) -> Vec<T> {
        let [mut a, mut b, mut c, mut d] = self.block(rows.end - 2);
        if is_exception {
            // These are the shifts that LAPACK's `lahqr` falls back on.
            c = c.l1_norm().into();
            d += 0.75 * c;
            (a, b) = (d, -0.4375 * c);
        }
        let [p, q, r, s] = self.block(rows.start);
        let column = if T::IS_REAL {
            vec![(p - a) * (p - d) - b * c + q * r, r * (p - a + s - d), r * self.at(rows.start + 2, rows.start + 1)]
        } else {
            // The eigenvalue of the last block that is nearer to its last entry.
            let gap = (a - d) / 2.0;
            let root = (gap * gap + b * c).sqrt();
            let divisor = if (gap.conj() * root).re < 0.0 { gap - root } else { gap + root };
            let offset = if divisor.norm_sqr() > 0.0 { b * c / divisor } else { c64::ZERO };
            vec![p - d + offset, r]
        };
        // Only its direction matters, and as it stands it could underflow in single precision.
        let scale = Scale::to_unit(column.iter().map(|entry| entry.l1_norm()).fold(0.0, f64::max));
        column.into_iter().map(|entry| T::from_complex(scale.of(entry))).collect()
    }

    /// Changes the basis by the reflector that takes `vector`, which is on the rows from `first` on, to the first of them.
    /// Returns its length there. No row from `end` on has an entry in those columns.
    fn reflect(&mut self, first: usize, vector: &mut [T], end: usize) -> T {
        let tau = make_reflector(ColMut::from_slice_mut(vector));
        let length = std::mem::replace(&mut vector[0], T::one());
        let own = first..first + vector.len();
        let conjugate: Vec<T> = vector.iter().map(|entry| entry.conjugated()).collect();
        turn(self.form.get_mut(own.clone(), first..).transpose_mut(), &conjugate, tau.conjugated());
        turn(self.form.get_mut(..end.min(own.end + 1), own.clone()), vector, tau);
        turn(self.vectors.get_mut(.., own), vector, tau);
        length
    }

    fn step(&mut self, rows: Range<usize>, is_exception: bool) {
        let mut bulge = self.bulge(&rows, is_exception);
        self.reflect(rows.start, &mut bulge, rows.end);
        for first in rows.start + 1..rows.end - 1 {
            bulge.truncate(rows.end - first);
            for (row, entry) in (first..).zip(&mut bulge) {
                *entry = std::mem::replace(&mut self.form[(row, first - 1)], T::zero());
            }
            self.form[(first, first - 1)] = self.reflect(first, &mut bulge, rows.end);
        }
    }

    /// Makes a real block of two rows triangular, or if its eigenvalues are complex, gives it an even diagonal.
    fn standardize(&mut self, first: usize) {
        let real_block = |this: &Self| this.block(first).map(|entry| entry.re);
        let discriminant = |[a, b, c, d]: [f64; 4]| (a - d) * (a - d) / 4.0 + b * c;
        let block @ [a, b, c, d] = real_block(self);
        if discriminant(block) < 0.0 && a != d {
            let (sine, cosine) = ((d - a).atan2(b + c) / 2.0).sin_cos();
            self.reflect(first, &mut [cosine, sine].map(T::of), first + 2);
            let mean = T::of((a + d) / 2.0);
            (self.form[(first, first)], self.form[(first + 1, first + 1)]) = (mean, mean);
        }
        let block @ [a, _, c, d] = real_block(self);
        if discriminant(block) >= 0.0 {
            // An eigenvector, by the root that does not cancel.
            let gap = (a - d) / 2.0;
            self.reflect(first, &mut [gap + discriminant(block).sqrt().copysign(gap), c].map(T::of), first + 2);
            self.form[(first + 1, first)] = T::zero();
        }
    }
}
