//! The eigenvalues of self-adjoint matrices, and singular values.
//!
//! Each matrix is first scaled so that its largest entry is near one, since faer's tolerances assume that. A large one
//! is solved by divide and conquer, which in faer can lose accuracy among values that are nearly equal or nearly zero.
//! So its factors are tried on one vector, which costs little, and if they fail the slower QR iteration takes over. A
//! matrix that is not finite, or does not converge, has a status of one.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors, SelfAdjointEvdParams};
use faer::linalg::svd::{self, ComputeSvdVectors, SvdParams};
use faer::{Auto, Col, Mat, MatRef, Par};

use crate::scale::Scale;
use crate::{Number, Numbers, Results, Threads, is, mirrored, scattered, square};

/// How many roundings of a matrix's norm, for each of its rows or columns, its factors may be off by.
const MOST_ROUNDINGS: f64 = 8.0;

/// The sizes from which faer divides a matrix: its usual one, and one that none has.
const DIVIDED: usize = 128;
const UNDIVIDED: usize = usize::MAX;

pub(crate) fn is_workable<T: Number>(a: &Mat<T>) -> bool {
    a.nrows().min(a.ncols()) > 0 && a.is_all_finite()
}

pub(crate) fn status<T>(a: &Mat<T>, succeeded: bool) -> Numbers {
    Numbers::status((!succeeded && a.nrows().min(a.ncols()) > 0).into())
}

/// A matrix as `left * values * right*`. Columns of the factors beyond the values take no part in that.
struct Factors<T> {
    left: Mat<T>,
    values: Col<T>,
    right: Mat<T>,
}

impl<T: Number> Factors<T> {
    /// Whether they give `a` back, and have orthonormal columns, as far as one vector shows.
    fn are_sound(&self, a: &Mat<T>) -> bool {
        let bound = MOST_ROUNDINGS * T::EPSILON * a.nrows().max(a.ncols()) as f64;
        let probe = |length: usize| Col::from_fn(length, |at| T::of(scattered(0, at)));
        let is_orthonormal = |factor: &Mat<T>| {
            let x = probe(factor.ncols());
            T::widened((factor.adjoint() * (factor * &x) - &x).norm_l2()) <= bound
        };
        let (x, count) = (probe(a.ncols()), self.values.nrows());
        let stretched = self.values.as_diagonal() * (self.right.get(.., ..count).adjoint() * &x);
        let error = self.left.get(.., ..count) * stretched - a * &x;
        T::widened(error.norm_l2()) <= bound * T::widened(a.norm_l2())
            && is_orthonormal(&self.left)
            && is_orthonormal(&self.right)
    }

    /// Puts the values in the order of `key`, which divide and conquer does not always leave them in.
    fn sort(&mut self, key: fn(f64) -> f64) {
        for at in 0..self.values.nrows() {
            let key = |at: &usize| key(self.values[*at].complex().re);
            let least = (at..self.values.nrows()).min_by(|a, b| key(a).total_cmp(&key(b))).unwrap_or(at);
            faer::perm::swap_rows_idx(self.values.as_mat_mut(), at, least);
            for factor in [&mut self.left, &mut self.right].into_iter().filter(|factor| factor.ncols() > 0) {
                faer::perm::swap_cols_idx(factor.as_mut(), at, least);
            }
        }
    }
}

/// The factors of `a`, from a `solve` that takes the size from which it may divide.
fn checked<T: Number>(a: &Mat<T>, solve: impl Fn(&Mat<T>, usize) -> Option<Factors<T>>) -> Option<Factors<T>> {
    let is_large = a.nrows().min(a.ncols()) >= DIVIDED;
    let divided = is_large.then(|| solve(a, DIVIDED)).flatten().filter(|factors| factors.are_sound(a));
    // The iteration may stall on entries whose products underflow, and those are far below any rounding.
    let flushed = || a.map(|&entry| if entry.complex().l1_norm() < T::EPSILON.powi(2) { T::zero() } else { entry });
    divided.or_else(|| solve(a, UNDIVIDED)).or_else(|| solve(&flushed(), UNDIVIDED))
}

fn diagonalize<T: Number>(a: &Mat<T>, recursion_threshold: usize) -> Option<Factors<T>> {
    let (mut vectors, mut values) = (Mat::zeros(a.nrows(), a.nrows()), Col::zeros(a.nrows()));
    let params = SelfAdjointEvdParams { recursion_threshold, ..Auto::<T>::auto() }.into();
    let scratch = evd::self_adjoint_evd_scratch::<T>(a.nrows(), ComputeEigenvectors::Yes, Par::Seq, params);
    let mut scratch = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut scratch);
    evd::self_adjoint_evd(a.as_ref(), values.as_diagonal_mut(), Some(vectors.as_mut()), Par::Seq, stack, params)
        .ok()?;
    Some(Factors { left: vectors.clone(), values, right: vectors })
}

/// Option: `L` or `U`, the triangle that is read. Results: the vectors, and the values in rising order.
pub(crate) fn self_adjoint<T: Number>(operands: &[MatRef<T>], options: &[i32], _: &mut dyn Threads) -> Results {
    let size = square(operands[0])?;
    let mut a = mirrored(operands[0].to_owned(), is(options[0], b'L'));
    let undo = Scale::normalize(a.as_mut());
    let found = is_workable(&a).then(|| checked(&a, diagonalize)).flatten();
    let status = status(&a, found.is_some());
    let blank = || Factors { left: Mat::zeros(size, size), values: Col::zeros(size), right: Mat::new() };
    let mut factors = found.unwrap_or_else(blank);
    factors.sort(|value| value);
    Ok(vec![
        Numbers::matrix(&factors.left),
        Numbers::vector(factors.values.iter().map(|&value| undo.of(value))),
        status,
    ])
}

/// Factors of the shapes that `wanted` asks for, which would do for a matrix of zeros.
fn trivial_factors<T: Number>(a: &Mat<T>, wanted: ComputeSvdVectors) -> Factors<T> {
    let size = a.nrows().min(a.ncols());
    let [left, right] = [a.nrows(), a.ncols()].map(|length| match wanted {
        ComputeSvdVectors::No => Mat::new(),
        ComputeSvdVectors::Thin => Mat::identity(length, size),
        ComputeSvdVectors::Full => Mat::identity(length, length),
    });
    Factors { left, values: Col::zeros(size), right }
}

fn decompose<T: Number>(a: &Mat<T>, wanted: ComputeSvdVectors, recursion_threshold: usize) -> Option<Factors<T>> {
    let mut factors = trivial_factors(a, wanted);
    let params = SvdParams { recursion_threshold, ..Auto::<T>::auto() }.into();
    let mut scratch = MemBuffer::new(svd::svd_scratch::<T>(a.nrows(), a.ncols(), wanted, wanted, Par::Seq, params));
    let [left, right] = [&mut factors.left, &mut factors.right]
        .map(|factor| (wanted != ComputeSvdVectors::No).then(|| factor.as_mut()));
    let values = factors.values.as_diagonal_mut();
    svd::svd(a.as_ref(), values, left, right, Par::Seq, MemStack::new(&mut scratch), params).ok()?;
    Some(factors)
}

/// Option: `A` for square factors, `S` for thin ones, `N` for none. Results: the matrix, the values in falling order,
/// U, and the adjoint of V.
pub(crate) fn singular<T: Number>(operands: &[MatRef<T>], options: &[i32], _: &mut dyn Threads) -> Results {
    let a = &mut operands[0].to_owned();
    let original = Numbers::matrix(a);
    let undo = Scale::normalize(a.as_mut());
    let wanted = match options[0] as u8 {
        b'A' => ComputeSvdVectors::Full,
        b'S' => ComputeSvdVectors::Thin,
        _ => ComputeSvdVectors::No,
    };
    let found = match wanted {
        _ if !is_workable(a) => None,
        // Without vectors there is nothing to check, and little to gain by dividing.
        ComputeSvdVectors::No => decompose(a, wanted, UNDIVIDED),
        _ => checked(a, |a, threshold| decompose(a, wanted, threshold)),
    };
    let status = status(a, found.is_some());
    let mut factors = found.unwrap_or_else(|| trivial_factors(a, wanted));
    factors.sort(|value| -value);
    let size = factors.values.nrows();
    let [u, v_adjoint] = match wanted {
        ComputeSvdVectors::No => [[a.nrows(), size], [size, a.ncols()]].map(Numbers::blank),
        _ => [Numbers::matrix(&factors.left), Numbers::matrix(&factors.right.adjoint().to_owned())],
    };
    Ok(vec![original, Numbers::vector(factors.values.iter().map(|&value| undo.of(value))), u, v_adjoint, status])
}
