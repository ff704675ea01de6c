//! The eigenvalues and eigenvectors of a matrix that need not be self-adjoint.
//!
//! faer finds them for the balanced matrix, in the precision of the operand. The steps around that cost little, and are in
//! double precision. faer does not say when its iteration has failed, and its vectors overflow
//! where eigenvalues repeat. So each pair is checked by its residual, and a vector that fails is found again by inverse
//! iteration. If that fails too the value is no eigenvalue, and the status is one.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::traits::RealField;
use faer::{Col, ColMut, Mat, MatRef, Par, c64};
use num_complex::Complex;

use crate::balance::Balance;
use crate::householder::hessenberg;
use crate::scale::{Scale, over};
use crate::spectral::{is_workable, status};
use crate::{Double, Number, Numbers, Results, Threads, is, scattered, square};

/// A residual is good up to this many roundings of the matrix's norm, times the square root of its count of rows.
const GOOD_RESIDUAL: f64 = 8.0;
/// A vector that has been found again still does within this many for each row, but never past that share of the norm.
const WORST_RESIDUAL: f64 = 1000.0;
const WORST_SHARE_OF_NORM: f64 = 1e-3;

/// How many starts inverse iteration may try. The first nearly always does.
const STARTS: usize = 3;

/// Where back substitution scales its vector down, well before a step could overflow.
const HUGE: f64 = 1e100;

/// A vector is a column, and the left ones may have no columns.
pub(crate) struct Eigen {
    values: Vec<c64>,
    left: Mat<c64>,
    right: Mat<c64>,
}

/// Option, if there is one: `N` to leave out the left vectors. Results: the values, which for a real matrix are their
/// real and then their imaginary parts; the left vectors; the right ones, which the check needs anyway.
pub(crate) fn general<T: Number>(operands: &[MatRef<T>], options: &[i32], _: &mut dyn Threads) -> Results {
    let (size, wants_left) = (square(operands[0])?, options.first().is_none_or(|&option| is(option, b'V')));
    let a = &mut operands[0].map(|entry| T::Wide::from_complex(entry.complex()));
    let found = is_workable(a).then(|| solve::<T>(a, wants_left)).flatten();
    let status = status(a, found.is_some());
    let blank = || Mat::zeros(size, size);
    let Eigen { values, left, right } =
        found.unwrap_or_else(|| Eigen { values: vec![c64::ZERO; size], left: blank(), right: blank() });
    let left = if wants_left { Numbers::matrix(&left) } else { Numbers::blank([size, size]) };
    let imaginary = T::IS_REAL.then(|| Numbers::vector(values.iter().map(|value| value.im)));
    Ok([Numbers::vector(values)].into_iter().chain(imaginary).chain([left, Numbers::matrix(&right), status]).collect())
}

fn solve<T: Number>(a: &mut Mat<T::Wide>, wants_left: bool) -> Option<Eigen> {
    let mut balanced = a.clone();
    let balance = Balance::new(&mut balanced);
    // Where the matrix is nearly a multiple of the identity, faer's shifts round to its diagonal and its iteration stalls.
    let mean = (0..a.nrows()).map(|at| balanced[(at, at)].complex()).sum::<c64>() / a.nrows() as f64;
    let mut found = [c64::ZERO, mean].into_iter().find_map(|shift| shifted_eigen::<T>(&balanced, shift, wants_left))?;
    found.left = balance.vectors(&found.left, true);
    found.right = balance.vectors(&found.right, false);
    let values = found.values.iter().map(|&value| balance.undo.of(value)).collect();
    if balance.is_uneven() {
        // Undoing the scales may magnify the error of a vector until it is none of the matrix as given.
        let scale = Scale(balance.undo.0 - Scale::normalize(a.as_mut()).0);
        found.values.iter_mut().for_each(|value| *value = scale.of(*value));
        found.mend(a, T::EPSILON);
    }
    found.left.col_iter_mut().chain(found.right.col_iter_mut()).for_each(standardize);
    Some(Eigen { values, ..found })
}

/// The checked eigenvalues and vectors of `a`, from those of `a - shift`.
fn shifted_eigen<T: Number>(a: &Mat<T::Wide>, shift: c64, wants_left: bool) -> Option<Eigen> {
    let entry = |row, column| a[(row, column)].complex() - if row == column { shift } else { c64::ZERO };
    let shifted = Mat::from_fn(a.nrows(), a.ncols(), |row, column| T::from_complex(entry(row, column)));
    let mut found = T::eigen(shifted.as_ref(), wants_left)?;
    found.values.iter_mut().for_each(|value| *value += shift);
    found.mend(a, T::EPSILON).then_some(found)
}

impl Eigen {
    /// Makes the vectors as near to eigenvectors of `a` as it can, and says whether they are, in the precision `epsilon`.
    fn mend<T: Double>(&mut self, a: &Mat<T>, epsilon: f64) -> bool {
        let conjugates: Vec<_> = self.values.iter().map(c64::conj).collect();
        let has_left = self.left.ncols() == 0 || mend(&a.adjoint().to_owned(), &conjugates, &mut self.left, epsilon);
        mend(a, &self.values, &mut self.right, epsilon) && has_left
    }
}

fn scratch<T: Number>(size: usize) -> MemBuffer {
    let wanted = ComputeEigenvectors::Yes;
    MemBuffer::new(evd::evd_scratch::<T>(size, wanted, wanted, Par::Seq, Default::default()))
}

pub(crate) fn of_real<T: Number + RealField>(a: MatRef<T>, wants_left: bool) -> Option<Eigen> {
    let size = a.nrows();
    let [mut real, mut imaginary] = [(); 2].map(|()| Col::zeros(size));
    let [mut left, mut right] = [wants_left, true].map(|is_wanted| Mat::zeros(size, if is_wanted { size } else { 0 }));
    evd::evd_real(
        a,
        real.as_diagonal_mut(),
        imaginary.as_diagonal_mut(),
        wants_left.then_some(left.as_mut()),
        Some(right.as_mut()),
        Par::Seq,
        MemStack::new(&mut scratch::<T>(size)),
        Default::default(),
    )
    .ok()?;
    let values: Vec<_> = real.iter().zip(imaginary.iter()).map(|(re, im)| from_parts(*re, *im)).collect();
    // Two columns hold the parts of the first vector of a conjugate pair, whose value has the positive imaginary part.
    let unpack = |packed: &Mat<T>| {
        Mat::from_fn(size, packed.ncols(), |row, column| {
            let im = values[column].im;
            let first = if im < 0.0 { column.saturating_sub(1) } else { column };
            match im == 0.0 || first + 1 == size {
                true => packed[(row, column)].complex(),
                false => from_parts(packed[(row, first)], packed[(row, first + 1)].times(im.signum())),
            }
        })
    };
    let (left, right) = (unpack(&left), unpack(&right));
    Some(Eigen { values, left, right })
}

fn from_parts<T: Number>(re: T, im: T) -> c64 {
    c64::new(re.complex().re, im.complex().re)
}

pub(crate) fn of_complex<T: RealField>(a: MatRef<Complex<T>>, wants_left: bool) -> Option<Eigen>
where
    Complex<T>: Number,
{
    let size = a.nrows();
    let mut values = Col::zeros(size);
    let [mut left, mut right] = [wants_left, true].map(|is_wanted| Mat::zeros(size, if is_wanted { size } else { 0 }));
    evd::evd_cplx(
        a,
        values.as_diagonal_mut(),
        wants_left.then_some(left.as_mut()),
        Some(right.as_mut()),
        Par::Seq,
        MemStack::new(&mut scratch::<Complex<T>>(size)),
        Default::default(),
    )
    .ok()?;
    let [left, right] = [left, right].map(|vectors| vectors.map(|entry| entry.complex()));
    Some(Eigen { values: values.iter().map(|value| value.complex()).collect(), left, right })
}

fn to_unit_length(mut vector: ColMut<c64>) {
    Scale::normalize(vector.as_mut().as_mat_mut());
    let length = vector.norm_l2();
    vector.iter_mut().for_each(|entry| *entry /= length);
}

/// As LAPACK gives a vector: of length one, with its largest entry real.
fn standardize(mut vector: ColMut<c64>) {
    to_unit_length(vector.as_mut());
    let size = |at: &usize| vector[*at].norm_sqr();
    let Some(largest) = (0..vector.nrows()).rev().max_by(|a, b| size(a).total_cmp(&size(b))) else { return };
    let turn = vector[largest].conj() / vector[largest].norm();
    vector.as_mut().iter_mut().for_each(|entry| *entry *= turn);
    vector[largest].im = 0.0;
}

/// The length of `a v - value v` for each column `v` of `vectors`.
fn residuals<T: Double>(a: &Mat<T>, values: &[c64], vectors: &Mat<c64>) -> Vec<f64> {
    let images = T::times_complex(a.as_ref(), vectors.as_ref());
    let residual = |(at, &value): (usize, &c64)| (images.col(at) - vectors.col(at) * faer::Scale(value)).norm_l2();
    values.iter().enumerate().map(residual).collect()
}

/// Makes each column of `vectors` a right eigenvector of `a` of length one. False if some value has none.
fn mend<T: Double>(a: &Mat<T>, values: &[c64], vectors: &mut Mat<c64>, epsilon: f64) -> bool {
    vectors.col_iter_mut().for_each(to_unit_length);
    let rounding = epsilon * a.norm_l2();
    let good = GOOD_RESIDUAL * (a.nrows() as f64).sqrt() * rounding;
    let worst = (WORST_RESIDUAL * a.nrows() as f64 * rounding).min(WORST_SHARE_OF_NORM * a.norm_l2());
    let (mut reduced, mut are_all_found, mut completes_pair) = (None, true, false);
    for (at, mut residual) in residuals(a, values, vectors).into_iter().enumerate() {
        if std::mem::take(&mut completes_pair) {
            let conjugate = vectors.col(at - 1).conjugate().to_owned();
            vectors.col_mut(at).copy_from(conjugate);
            continue;
        }
        completes_pair = T::IS_REAL && values[at].im != 0.0;
        for attempt in 0..STARTS {
            if residual <= good {
                break;
            }
            let (h, q) = reduced.get_or_insert_with(|| hessenberg(a.clone()));
            let solution = inverse_iteration(h, values[at], rounding, (at * STARTS + attempt) as u64);
            let mut vector = T::times_complex(q.as_ref(), solution.as_mat());
            to_unit_length(vector.col_mut(0));
            let own = residuals(a, &values[at..=at], &vector)[0];
            if own < residual || residual.is_nan() {
                vectors.col_mut(at).copy_from(vector.col(0));
                residual = own;
            }
        }
        are_all_found &= residual <= worst;
    }
    are_all_found
}

/// A multiple of the solution of `(h - value) x = b`, for a Hessenberg `h`. The system is singular but for rounding, so
/// nearly any `b` gives an eigenvector, and another `seed` gives an independent one if the value has any.
fn inverse_iteration<T: Double>(h: &Mat<T>, value: c64, least_pivot: f64, seed: u64) -> Col<c64> {
    let size = h.nrows();
    // Each row has its entry of `b` at its end.
    let row = |row: usize| {
        let shifted = |column: usize| h[(row, column)].complex() - if row == column { value } else { c64::ZERO };
        (0..size).map(shifted).chain([scattered(seed, row).into()]).collect()
    };
    let mut rows: Vec<Vec<c64>> = (0..size).map(row).collect();
    for at in 0..size {
        if at + 1 < size && rows[at + 1][at].l1_norm() > rows[at][at].l1_norm() {
            rows.swap(at, at + 1);
        }
        if rows[at][at].l1_norm() < least_pivot {
            rows[at][at] = least_pivot.into();
        }
        if let [pivot_row, next, ..] = &mut rows[at..] {
            let factor = over(pivot_row[at])(next[at]);
            next[at..].iter_mut().zip(&pivot_row[at..]).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    let (mut solution, mut weight) = (vec![c64::ZERO; size], 1.0);
    for (at, row) in rows.iter().enumerate().rev() {
        let known: c64 = row[at + 1..size].iter().zip(&solution[at + 1..]).map(|(entry, x)| entry * x).sum();
        solution[at] = over(row[at])(row[size] * weight - known);
        if solution[at].l1_norm() > HUGE {
            weight /= HUGE;
            solution[at..].iter_mut().for_each(|x| *x /= HUGE);
        }
    }
    Col::from_fn(size, |at| solution[at])
}
