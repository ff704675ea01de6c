//! Eigenvalues and singular values. A matrix that is not finite, or does not converge, has a status of one.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side, c64};

use crate::{Failure, Number, Piece, is, square};

fn is_workable<T: Number>(a: &Mat<T>) -> bool {
    a.nrows().min(a.ncols()) > 0 && a.is_all_finite()
}

fn status<T>(a: &Mat<T>, succeeded: bool) -> Piece {
    Piece::status((!succeeded && a.nrows().min(a.ncols()) > 0).into())
}

/// Option: `L` or `U`, the triangle that is read. Results: the vectors, and the values in rising order.
pub(crate) fn self_adjoint<T: Number>(operands: Vec<Mat<T>>, options: &[i32]) -> Result<Vec<Piece>, Failure> {
    let (size, is_lower) = (square(&operands[0])?, is(options[0], b'L'));
    let a = Mat::from_fn(size, size, |row, column| match (row >= column, is_lower) {
        (true, true) => operands[0][(row, column)],
        (true, false) => operands[0][(column, row)].conjugated(),
        (false, _) => T::zero(),
    });
    let found = is_workable(&a).then(|| a.self_adjoint_eigen(Side::Lower).ok()).flatten();
    let vectors = found.as_ref().map_or_else(|| Mat::zeros(size, size), |found| found.U().to_owned());
    let values = (0..size).map(|at| found.as_ref().map_or(T::zero(), |found| found.S()[at]));
    Ok(vec![Piece::matrix(&vectors), Piece::vector(values), status(&a, found.is_some())])
}

/// Option: `A` for square factors, `N` for none. Results: the matrix, the values in falling order, U, and the adjoint of V.
pub(crate) fn singular<T: Number>(operands: Vec<Mat<T>>, options: &[i32]) -> Result<Vec<Piece>, Failure> {
    let (a, is_full) = (&operands[0], is(options[0], b'A'));
    let (rows, columns, size) = (a.nrows(), a.ncols(), a.nrows().min(a.ncols()));
    if is(options[0], b'N') {
        let values = is_workable(a).then(|| a.singular_values().ok()).flatten();
        let (status, values) = (status(a, values.is_some()), Piece::vector(values.unwrap_or_else(|| vec![0.0; size])));
        let [u, v] = [[rows, size], [size, columns]].map(|shape| Piece { shape: shape.into(), values: Vec::new() });
        return Ok(vec![Piece::matrix(a), values, u, v, status]);
    }
    let found = is_workable(a).then(|| if is_full { a.svd() } else { a.thin_svd() }.ok()).flatten();
    let values = (0..size).map(|at| found.as_ref().map_or(T::zero(), |found| found.S()[at]));
    let (u, v) = match &found {
        Some(found) => (found.U().to_owned(), found.V().adjoint().to_owned()),
        None if is_full => (Mat::identity(rows, rows), Mat::identity(columns, columns)),
        None => (Mat::identity(rows, size), Mat::identity(size, columns)),
    };
    Ok(vec![Piece::matrix(a), Piece::vector(values), Piece::matrix(&u), Piece::matrix(&v), status(a, found.is_some())])
}

/// As LAPACK gives them: of length one, with the largest entry real.
fn normalized(mut vectors: Mat<c64>) -> Piece {
    for mut column in vectors.col_iter_mut() {
        let largest = column.as_ref().iter().copied().max_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or_default();
        let scale = largest.conj() / (largest.norm() * column.norm_l2());
        column.as_mut().iter_mut().for_each(|entry| *entry *= scale);
    }
    Piece::matrix(&vectors)
}

/// Results: the values, which for a real matrix are their real and then their imaginary parts; the left vectors; the
/// right vectors.
pub(crate) fn general<T: Number>(operands: Vec<Mat<T>>, _: &[i32]) -> Result<Vec<Piece>, Failure> {
    let (a, size) = (&operands[0], square(&operands[0])?);
    let found = is_workable(a).then(|| a.eigen().ok()).flatten();
    let values = || (0..size).map(|at| found.as_ref().map_or(c64::default(), |found| found.S()[at]));
    let right = found.as_ref().map_or_else(|| Mat::identity(size, size), |found| found.U().to_owned());
    let left = if size == 0 { right.clone() } else { right.partial_piv_lu().inverse().adjoint().to_owned() };
    let imaginary = T::IS_REAL.then(|| Piece::vector(values().map(|value| value.im)));
    Ok([Piece::vector(values())]
        .into_iter()
        .chain(imaginary)
        .chain([normalized(left), normalized(right), status(a, found.is_some())])
        .collect())
}
