//! QR factors as LAPACK stores them: Q is a product of reflectors `I - tau v v*`, each `v` a one and then the column
//! below the diagonal. faer's own reflectors have another form, and JAX reads these.

use faer::linalg::matmul::matmul;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, Par};

use crate::{Failure, MISFIT, Number, Piece};

/// Applies a reflector to `target`, from the left.
fn reflect<T: Number>(vector: &Mat<T>, tau: T, mut target: MatMut<T>) {
    let mut projection = Mat::<T>::zeros(1, target.ncols());
    let adjoint = Mat::from_fn(1, vector.nrows(), |_, row| vector[(row, 0)].conjugated());
    matmul(projection.as_mut(), Accum::Replace, adjoint.as_ref(), target.rb(), T::one(), Par::Seq);
    matmul(target.rb_mut(), Accum::Add, vector.as_ref(), projection.as_ref(), -tau, Par::Seq);
}

fn reflector<T: Number>(factors: &Mat<T>, at: usize) -> Mat<T> {
    Mat::from_fn(factors.nrows() - at, 1, |row, _| if row == 0 { T::one() } else { factors[(at + row, at)] })
}

/// With a second operand it also orders the columns by size, those that the operand marks first.
pub(crate) fn qr<T: Number>(mut operands: Vec<Mat<T>>, _: &[i32]) -> Result<Vec<Piece>, Failure> {
    let marks = if operands.len() > 1 { operands.pop() } else { None };
    let a = &mut operands[0];
    if marks.as_ref().is_some_and(|marks| marks.nrows() != a.ncols()) {
        return Err(MISFIT);
    }
    let (mut order, mut taus): (Vec<_>, _) = ((0..a.ncols()).collect(), Vec::new());
    for at in 0..a.nrows().min(a.ncols()) {
        if let Some(marks) = &marks {
            let merit = |column: usize| {
                if marks[(order[column], 0)].is_zero() { a.get(at.., column).norm_l2() } else { f64::INFINITY }
            };
            let best = (at..a.ncols()).rev().max_by(|&x, &y| merit(x).total_cmp(&merit(y))).unwrap_or(at);
            faer::perm::swap_cols_idx(a.as_mut(), at, best);
            order.swap(at, best);
        }
        let (head, below) = (a[(at, at)], a.get(at + 1.., at).norm_l2());
        if below == 0.0 && head.complex().im == 0.0 {
            taus.push(T::zero());
            continue;
        }
        let beta = T::of(-head.complex().norm().hypot(below).copysign(head.complex().re));
        (at + 1..a.nrows()).for_each(|row| a[(row, at)] /= head - beta);
        a[(at, at)] = beta;
        taus.push((beta - head) / beta);
        reflect(&reflector(a, at), taus[at].conjugated(), a.get_mut(at.., at + 1..));
    }
    let order = marks.map(|_| Piece::vector(order.iter().map(|&column| column as f64 + 1.0)));
    Ok([Piece::matrix(a)].into_iter().chain(order).chain([Piece::vector(taus)]).collect())
}

/// `target` becomes `Q target`, or `Q* target`.
fn apply<T: Number>(factors: &Mat<T>, taus: &Mat<T>, is_adjoint: bool, target: &mut Mat<T>) -> Result<(), Failure> {
    let count = taus.nrows();
    if count > factors.nrows().min(factors.ncols()) || target.nrows() != factors.nrows() {
        return Err(MISFIT);
    }
    for at in (0..count).map(|step| if is_adjoint { step } else { count - 1 - step }) {
        let tau = if is_adjoint { taus[(at, 0)].conjugated() } else { taus[(at, 0)] };
        reflect(&reflector(factors, at), tau, target.get_mut(at.., ..));
    }
    Ok(())
}

pub(crate) fn form_q<T: Number>(operands: Vec<Mat<T>>, _: &[i32]) -> Result<Vec<Piece>, Failure> {
    let mut q = Mat::identity(operands[0].nrows(), operands[0].ncols());
    apply(&operands[0], &operands[1], false, &mut q).map(|()| vec![Piece::matrix(&q)])
}

/// Options: whether Q is on the left, and whether it is its adjoint.
pub(crate) fn multiply_by_q<T: Number>(operands: Vec<Mat<T>>, options: &[i32]) -> Result<Vec<Piece>, Failure> {
    let is_left = options[0] != 0;
    let orient = |matrix: &Mat<T>| if is_left { matrix.clone() } else { matrix.adjoint().to_owned() };
    let mut target = orient(&operands[2]);
    apply(&operands[0], &operands[1], (options[1] != 0) == is_left, &mut target)
        .map(|()| vec![Piece::matrix(&orient(&target))])
}
