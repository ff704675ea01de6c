//! QR factors as LAPACK stores them: Q is a product of reflectors `I - tau v v*`, each `v` a one and then the column
//! below the diagonal. faer's own reflectors have another form, and JAX reads these.
//!
//! The reflectors of a *panel* of columns are applied together, as `I - V T V*` with a small triangular `T`. That makes
//! matrix products of the work, which threads share by strips of columns (Schreiber and Van Loan).

use faer::linalg::matmul::{matmul, matmul_with_conj};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, ColMut, ColRef, Conj, Mat, MatMut, MatRef, Par};

use crate::scale::{Scale, over};
use crate::threads::{column_strips, for_each};
use crate::{Failure, MISFIT, Number, Numbers, Results, Threads, is, mirrored, square};

const PANEL: usize = 32;
/// The columns that one task takes.
const STRIP: usize = 64;
/// Fewer columns do not repay making `T`.
const FEWEST_BLOCKED_COLUMNS: usize = 8;
/// For so few rows, plain loops end before a matrix product has been set up.
const MOST_PLAIN_ROWS: usize = 40;

/// `left* right`
fn adjoint_times<T: Number>(left: MatRef<T>, right: MatRef<T>) -> Mat<T> {
    let mut product = Mat::zeros(left.ncols(), right.ncols());
    matmul_with_conj(
        product.as_mut(),
        Accum::Replace,
        left.transpose(),
        Conj::Yes,
        right,
        Conj::No,
        T::one(),
        Par::Seq,
    );
    product
}

/// Applies the reflector that is stored in `column` to `target`, from the left.
fn reflect<T: Number>(column: ColRef<T>, tau: T, mut target: MatMut<T>) {
    if tau.is_zero() {
        return;
    }
    if column.nrows() <= MOST_PLAIN_ROWS
        && let Some(column) = column.try_as_col_major()
        && let Some(target) = target.rb_mut().try_as_col_major_mut()
    {
        let below = &column.as_slice()[1..];
        target.col_iter_mut().for_each(|other| reflect_column(below, tau, other.as_slice_mut()));
        return;
    }
    let vector = Mat::from_fn(column.nrows(), 1, |row, _| if row == 0 { T::one() } else { column[row] });
    let projection = adjoint_times(vector.as_ref(), target.rb());
    matmul(target, Accum::Add, vector.as_ref(), projection.as_ref(), -tau, Par::Seq);
}

/// As [`reflect`], for one column. `below` is the reflector's vector after its leading one.
fn reflect_column<T: Number>(below: &[T], tau: T, target: &mut [T]) {
    let (head, rest) = target.split_first_mut().expect("a row for each entry of the reflector");
    let weight = tau * below.iter().zip(&*rest).fold(*head, |sum, (&v, &entry)| sum + v.conjugated() * entry);
    *head -= weight;
    below.iter().zip(rest).for_each(|(&v, entry)| *entry -= weight * v);
}

/// Applies the product of the reflectors of `panel`, or its adjoint, to `target`, from the left.
fn reflect_all<T: Number>(
    panel: MatRef<T>,
    taus: &[T],
    is_adjoint: bool,
    mut target: MatMut<T>,
    threads: &mut dyn Threads,
) {
    let count = taus.len();
    if target.ncols() < FEWEST_BLOCKED_COLUMNS || target.nrows() <= MOST_PLAIN_ROWS / 2 {
        for at in (0..count).map(|step| if is_adjoint { step } else { count - 1 - step }) {
            let tau = if is_adjoint { taus[at].conjugated() } else { taus[at] };
            reflect(panel.get(at.., at), tau, target.rb_mut().get_mut(at.., ..));
        }
        return;
    }
    let mut vectors = panel.to_owned();
    for at in 0..count {
        vectors.get_mut(..at, at).fill(T::zero());
        vectors[(at, at)] = T::one();
    }
    let overlaps = adjoint_times(vectors.as_ref(), vectors.as_ref());
    let mut triangle = Mat::<T>::zeros(count, count);
    for (column, &tau) in taus.iter().enumerate() {
        for row in 0..column {
            let sum = (row..column).fold(T::zero(), |sum, at| sum + triangle[(row, at)] * overlaps[(at, column)]);
            triangle[(row, column)] = -tau * sum;
        }
        triangle[(column, column)] = tau;
    }
    let triangle = if is_adjoint { triangle } else { triangle.adjoint().to_owned() };
    for_each(threads, column_strips(target, STRIP), |strip| {
        let projection = adjoint_times(vectors.as_ref(), strip.rb());
        let weights = adjoint_times(triangle.as_ref(), projection.as_ref());
        matmul(strip, Accum::Add, vectors.as_ref(), weights.as_ref(), -T::one(), Par::Seq);
    });
}

/// Finds the reflector whose adjoint takes `column` to a real multiple of the first unit vector. Leaves that multiple
/// and then the reflector in the column, and returns `tau`.
pub(crate) fn make_reflector<T: Number>(mut column: ColMut<T>) -> T {
    if column[0].complex().im == 0.0 && column.rb().get(1..).iter().all(|entry| entry.is_zero()) {
        return T::zero();
    }
    // What is left of a matrix of low rank shrinks from column to column, until it is denormal.
    let undo = Scale::normalize(column.rb_mut().as_mat_mut());
    let head = column[0];
    let beta = T::of(-T::widened(column.norm_l2()).copysign(head.complex().re));
    let divided = over(head - beta);
    faer::zip!(column.rb_mut()).for_each(|faer::unzip!(entry)| *entry = divided(*entry));
    column[0] = undo.of(beta);
    (beta - head) / beta
}

/// Makes `a` similar to a matrix that is zero below its first subdiagonal. Leaves the reflectors in place of those zeros,
/// and returns their `tau`.
fn reduce_to_hessenberg<T: Number>(a: &mut Mat<T>) -> Vec<T> {
    let size = a.nrows();
    let reduce_column = |at: usize| {
        let tau = make_reflector(a.get_mut(at.., at - 1));
        let column = a.get(at.., at - 1).to_owned();
        reflect(column.as_ref(), tau.conjugated(), a.get_mut(at.., at..));
        // A product from the right is the transpose of one from the left.
        reflect(column.conjugate().to_owned().as_ref(), tau, a.get_mut(.., at..).transpose_mut());
        tau
    };
    (1..size).map(reduce_column).collect()
}

/// `H` and `Q` such that `a = Q H Q*`, where `H` is zero below its first subdiagonal.
pub(crate) fn hessenberg<T: Number>(mut a: Mat<T>) -> (Mat<T>, Mat<T>) {
    let mut q = Mat::identity(a.nrows(), a.nrows());
    for (at, tau) in reduce_to_hessenberg(&mut a).into_iter().enumerate().rev() {
        reflect(a.get(at + 1.., at), tau, q.get_mut(at + 1.., at + 1..));
        a.get_mut(at + 2.., at).fill(T::zero());
    }
    (a, q)
}

/// Results: the Hessenberg form with the reflectors below it, their `tau`, and a status.
pub(crate) fn hessenberg_form<T: Number>(operands: &[MatRef<T>], _: &[i32], _: &mut dyn Threads) -> Results {
    square(operands[0])?;
    let mut a = operands[0].to_owned();
    let taus = reduce_to_hessenberg(&mut a);
    Ok(vec![Numbers::matrix(&a), Numbers::vector(taus), Numbers::status(0)])
}

/// Option: `L` or `U`, the triangle of a self-adjoint matrix that is read. Results: the matrix with the tridiagonal form
/// and the reflectors in that triangle, the diagonal, the entries beside it, each `tau`, and a status.
pub(crate) fn tridiagonal_form<T: Number>(operands: &[MatRef<T>], options: &[i32], _: &mut dyn Threads) -> Results {
    let (size, is_lower) = (square(operands[0])?, is(options[0], b'L'));
    // LAPACK reduces an upper triangle from its last column. With rows and columns reversed, that is a lower one.
    let mut result = operands[0].to_owned();
    let mut given = if is_lower { result.as_mut() } else { result.as_mut().reverse_rows_and_cols_mut() };
    let mut a = mirrored(given.to_owned(), true);
    let taus = reduce_to_hessenberg(&mut a);
    let diagonal: Vec<T> = (0..size).map(|at| T::of(a[(at, at)].complex().re)).collect();
    let beside: Vec<T> = (1..size).map(|at| a[(at, at - 1)]).collect();
    given.copy_from_strict_triangular_lower(&a);
    diagonal.iter().enumerate().for_each(|(at, &entry)| given[(at, at)] = entry);
    let in_order = |mut entries: Vec<T>| {
        if !is_lower {
            entries.reverse();
        }
        Numbers::vector(entries)
    };
    Ok(vec![Numbers::matrix(&result), in_order(diagonal), in_order(beside), in_order(taus), Numbers::status(0)])
}

/// Makes the first column of `a` a reflector, applies that to the others, and returns its `tau`.
fn eliminate_column<T: Number>(a: MatMut<T>) -> T {
    let (first, rest) = a.split_at_col_mut(1);
    let mut column = first.col_mut(0);
    let tau = make_reflector(column.rb_mut());
    reflect(column.rb(), tau.conjugated(), rest);
    tau
}

pub(crate) fn qr<T: Number>(operands: &[MatRef<T>], _: &[i32], threads: &mut dyn Threads) -> Results {
    let mut a = operands[0].to_owned();
    let size = a.nrows().min(a.ncols());
    let mut taus = Vec::with_capacity(size);
    for first in (0..size).step_by(PANEL) {
        let (mut panel, rest) = a.get_mut(first.., first..).split_at_col_mut(PANEL.min(size - first));
        taus.extend((0..panel.ncols()).map(|at| eliminate_column(panel.rb_mut().get_mut(at.., at..))));
        if rest.ncols() > 0 {
            reflect_all(panel.rb(), &taus[first..], true, rest, threads);
        }
    }
    Ok(vec![Numbers::matrix(&a), Numbers::vector(taus)])
}

/// As [`qr`], with the columns in order of size. Those that the second operand marks come first.
pub(crate) fn pivoted_qr<T: Number>(operands: &[MatRef<T>], _: &[i32], _: &mut dyn Threads) -> Results {
    let (mut a, marks) = (operands[0].to_owned(), operands[1]);
    if marks.nrows() != a.ncols() {
        return Err(MISFIT);
    }
    let (mut order, mut taus): (Vec<_>, _) = ((0..a.ncols()).collect(), Vec::new());
    for at in 0..a.nrows().min(a.ncols()) {
        let merit = |column: usize| match marks[(order[column], 0)].is_zero() {
            true => (column, T::widened(a.get(at.., column).norm_l2())),
            false => (column, f64::INFINITY),
        };
        let best = (at..a.ncols()).rev().map(merit).max_by(|x, y| x.1.total_cmp(&y.1)).map_or(at, |best| best.0);
        faer::perm::swap_cols_idx(a.as_mut(), at, best);
        order.swap(at, best);
        taus.push(eliminate_column(a.get_mut(at.., at..)));
    }
    Ok(vec![Numbers::matrix(&a), Numbers::positions(&order), Numbers::vector(taus)])
}

/// What the reflectors of some factors are applied to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Product {
    /// `Q target`
    Plain,
    /// `Q* target`
    Adjoint,
    /// `Q target`, where that is the identity. A reflector then changes no column before its own.
    OfIdentity,
}

fn apply<T: Number>(
    [factors, taus]: [MatRef<T>; 2],
    product: Product,
    target: &mut Mat<T>,
    threads: &mut dyn Threads,
) -> Result<(), Failure> {
    let taus: Vec<T> = taus.col(0).iter().copied().collect();
    if taus.len() > factors.nrows().min(factors.ncols()) || target.nrows() != factors.nrows() {
        return Err(MISFIT);
    }
    let mut panels: Vec<_> = taus.chunks(PANEL).zip((0..).step_by(PANEL)).collect();
    if product != Product::Adjoint {
        panels.reverse();
    }
    for (taus, first) in panels {
        let panel = factors.get(first.., first..first + taus.len());
        let first_column = if product == Product::OfIdentity { first } else { 0 };
        reflect_all(panel, taus, product == Product::Adjoint, target.get_mut(first.., first_column..), threads);
    }
    Ok(())
}

pub(crate) fn form_q<T: Number>(operands: &[MatRef<T>], _: &[i32], threads: &mut dyn Threads) -> Results {
    let mut q = Mat::identity(operands[0].nrows(), operands[0].ncols());
    apply([operands[0], operands[1]], Product::OfIdentity, &mut q, threads)?;
    Ok(vec![Numbers::matrix(&q)])
}

/// Options: whether Q is on the left, and whether it is its adjoint.
pub(crate) fn multiply_by_q<T: Number>(operands: &[MatRef<T>], options: &[i32], threads: &mut dyn Threads) -> Results {
    let is_left = options[0] != 0;
    let orient = |matrix: MatRef<T>| if is_left { matrix.to_owned() } else { matrix.adjoint().to_owned() };
    let mut target = orient(operands[2]);
    let product = if (options[1] != 0) == is_left { Product::Adjoint } else { Product::Plain };
    apply([operands[0], operands[1]], product, &mut target, threads)?;
    Ok(vec![Numbers::matrix(&orient(target.as_ref()))])
}
