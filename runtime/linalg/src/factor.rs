//! Cholesky and LU factors, and the systems that they leave to solve.
//!
//! Both factorisations are right-looking. One thread factors a *panel* of a few columns. Then all threads subtract its
//! part from strips of the rest of the matrix, which is a matrix product and nearly all the work.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::matmul::{matmul, matmul_with_conj};
use faer::linalg::triangular_solve as solve;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Conj, MatMut, MatRef, Par};

use crate::scale::over;
use crate::threads::{column_strips, for_each};
use crate::{MISFIT, Number, Numbers, Results, RowMajor, Threads, is, square};

/// The columns of a panel. A wider one makes the products faster, and leaves more to one thread.
const CHOLESKY_PANEL: usize = 96;
const LU_PANEL: usize = 64;
/// The rows or columns that one task updates or solves for.
const STRIP: usize = 96;

/// Option: `L` or `U`, the triangle that is read and given. The status is the order of the first leading minor that is
/// not positive definite, and then the factor is all NaN.
pub(crate) fn cholesky<T: Number>(operands: &[MatRef<T>], options: &[i32], threads: &mut dyn Threads) -> Results {
    let (size, is_lower) = (square(operands[0])?, is(options[0], b'L'));
    let mut factor = RowMajor::copy_of(operands[0]);
    // The transpose of the upper triangle is the lower one of the conjugate, and the same holds for their factors.
    let lower = if is_lower { factor.as_mut() } else { factor.as_mut().transpose_mut() };
    let failed_at = factor_lower(lower, threads).err();
    for (at, row) in factor.rows_mut().enumerate() {
        match failed_at {
            Some(_) => row.fill(T::of(f64::NAN)),
            None => row[if is_lower { at + 1..size } else { 0..at }].fill(T::zero()),
        }
    }
    Ok(vec![factor.into(), Numbers::status(failed_at.map_or(0, |at| at + 1))])
}

/// Factors the lower triangle of `a`, and leaves anything in the upper one. Fails with a pivot that is not positive.
fn factor_lower<T: Number>(mut a: MatMut<T>, threads: &mut dyn Threads) -> Result<(), usize> {
    let size = a.nrows();
    for first in (0..size).step_by(CHOLESKY_PANEL) {
        let width = CHOLESKY_PANEL.min(size - first);
        let (mut corner, _, mut below, rest) = a.rb_mut().get_mut(first.., first..).split_at_mut(width, width);
        // faer's vectors run down the columns.
        let mut factor = crate::mirrored(corner.to_owned(), true);
        let mut scratch = MemBuffer::new(llt::cholesky_in_place_scratch::<T>(width, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        llt::cholesky_in_place(factor.as_mut(), Default::default(), Par::Seq, stack, Default::default())
            .map_err(|llt::LltError::NonPositivePivot { index }| first + index)?;
        corner.copy_from(&factor);
        for_each(threads, column_strips(below.rb_mut().transpose_mut(), STRIP), |strip| {
            solve::solve_lower_triangular_in_place_with_conj(factor.as_ref(), Conj::Yes, strip, Par::Seq);
        });
        let below = below.rb();
        for_each(threads, column_strips(rest.transpose_mut(), STRIP).enumerate(), |(number, strip)| {
            let rows = number * STRIP..number * STRIP + strip.ncols();
            let target = strip.transpose_mut().get_mut(.., ..rows.end);
            let (own, earlier) = (below.get(rows.clone(), ..), below.get(..rows.end, ..).transpose());
            matmul_with_conj(target, Accum::Add, own, Conj::No, earlier, Conj::Yes, -T::one(), Par::Seq);
        });
    }
    Ok(())
}

/// The size by which LAPACK picks a pivot.
fn magnitude<T: Number>(number: T) -> f64 {
    if T::IS_REAL { number.complex().re.abs() } else { number.complex().l1_norm() }
}

/// Factors the columns of a column-major `a` from `first` up to `end`, swapping whole rows. Unlike faer's own, it leaves
/// a column without a pivot as it is, so that a singular matrix has a determinant of zero.
fn eliminate<T: Number>(mut a: MatMut<T>, first: usize, end: usize, pivots: &mut Vec<usize>) {
    if end - first == 1 {
        let column = a.rb().get(first.., first).try_as_col_major().expect("a column-major panel").as_slice();
        let larger = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
        let pivot =
            first + column.iter().map(|&entry| magnitude(entry)).enumerate().reduce(larger).map_or(0, |it| it.0);
        pivots.push(pivot);
        faer::perm::swap_rows_idx(a.rb_mut(), first, pivot);
        if !a[(first, first)].is_zero() {
            let divided = over(a[(first, first)]);
            faer::zip!(a.get_mut(first + 1.., first)).for_each(|faer::unzip!(entry)| *entry = divided(*entry));
        }
        return;
    }
    let middle = first + (end - first) / 2;
    eliminate(a.rb_mut(), first, middle, pivots);
    let (done, rest) = a.rb_mut().get_mut(first.., first..end).split_at_col_mut(middle - first);
    update(done.rb(), rest);
    eliminate(a, middle, end, pivots);
}

/// Applies the columns of `panel`, which are factored, to the later columns `rest`.
fn update<T: Number>(panel: MatRef<T>, rest: MatMut<T>) {
    let (corner, below) = panel.split_at_row(panel.ncols());
    let (mut beside, rest) = rest.split_at_row_mut(panel.ncols());
    solve::solve_unit_lower_triangular_in_place(corner, beside.rb_mut(), Par::Seq);
    matmul(rest, Accum::Add, below, beside.rb(), -T::one(), Par::Seq);
}

pub(crate) fn lu<T: Number>(operands: &[MatRef<T>], _: &[i32], threads: &mut dyn Threads) -> Results {
    let mut factors = RowMajor::copy_of(operands[0]);
    let mut a = factors.as_mut();
    let size = a.nrows().min(a.ncols());
    let mut pivots = Vec::with_capacity(size);
    for first in (0..size).step_by(LU_PANEL) {
        let end = size.min(first + LU_PANEL);
        let mut panel = a.rb().get(first.., first..end).to_owned();
        eliminate(panel.as_mut(), 0, end - first, &mut pivots);
        for (row, pivot) in pivots.iter_mut().enumerate().skip(first) {
            *pivot += first;
            faer::perm::swap_rows_idx(a.rb_mut(), row, *pivot);
        }
        let (mut own, rest) = a.rb_mut().get_mut(first.., first..).split_at_col_mut(end - first);
        own.copy_from(&panel);
        for_each(threads, column_strips(rest, STRIP), |strip| update(own.rb(), strip));
    }
    let singular = (0..size).position(|at| a[(at, at)].is_zero()).map_or(0, |at| at + 1);
    Ok(vec![factors.into(), Numbers::positions(&pivots), Numbers::status(singular)])
}

/// Options: the side, `L` or `R`; the triangle, `L` or `U`; `N`, `T` or `C` to transpose; `U` for a unit diagonal.
pub(crate) fn solve_triangular<T: Number>(
    operands: &[MatRef<T>],
    options: &[i32],
    threads: &mut dyn Threads,
) -> Results {
    let &[a, b] = operands else { return Err(MISFIT) };
    let is_left = is(options[0], b'L');
    let mut solution = RowMajor::copy_of(b);
    // From the right, x a = b is the transpose of a system from the left.
    let transposes = is(options[2], b'N') != is_left;
    let x = if is_left { solution.as_mut() } else { solution.as_mut().transpose_mut() };
    if square(a)? != x.nrows() {
        return Err(MISFIT);
    }
    let a = if transposes { a.transpose() } else { a };
    let conj = if is(options[2], b'C') { Conj::Yes } else { Conj::No };
    // A small system takes more columns at once, so that a task is still worth its cost.
    let width = STRIP * (STRIP / a.nrows().max(1)).max(1).pow(2);
    for_each(threads, column_strips(x, width), |x| match (is(options[1], b'L') != transposes, is(options[3], b'U')) {
        (true, true) => solve::solve_unit_lower_triangular_in_place_with_conj(a, conj, x, Par::Seq),
        (true, false) => solve::solve_lower_triangular_in_place_with_conj(a, conj, x, Par::Seq),
        (false, true) => solve::solve_unit_upper_triangular_in_place_with_conj(a, conj, x, Par::Seq),
        (false, false) => solve::solve_upper_triangular_in_place_with_conj(a, conj, x, Par::Seq),
    });
    Ok(vec![solution.into()])
}

/// Operands: the three diagonals, each as long as the system, and the right-hand sides. Rows are swapped as in LU.
pub(crate) fn solve_tridiagonal<T: Number>(operands: &[MatRef<T>], _: &[i32], _: &mut dyn Threads) -> Results {
    let &[lower, diagonal, upper, b] = operands else { return Err(MISFIT) };
    let mut solution = RowMajor::copy_of(b);
    let mut b = solution.as_mut();
    let size = b.nrows();
    if [lower, diagonal, upper].iter().any(|band| band.nrows() != size) {
        return Err(MISFIT);
    }
    // Each row's three entries, from the first that is not yet eliminated.
    let band =
        |row: usize| [lower[(row, 0)], diagonal[(row, 0)], if row + 1 < size { upper[(row, 0)] } else { T::zero() }];
    let mut rows: Vec<_> = (0..size).map(band).collect();
    rows.iter_mut().take(1).for_each(|row| *row = [row[1], row[2], T::zero()]);
    for row in 1..size {
        if magnitude(rows[row][0]) > magnitude(rows[row - 1][0]) {
            rows.swap(row - 1, row);
            faer::perm::swap_rows_idx(b.rb_mut(), row - 1, row);
        }
        let (above, factor) = (rows[row - 1], over(rows[row - 1][0])(rows[row][0]));
        rows[row] = [rows[row][1] - factor * above[1], rows[row][2] - factor * above[2], T::zero()];
        (0..b.ncols()).for_each(|column| b[(row, column)] = b[(row, column)] - factor * b[(row - 1, column)]);
    }
    let columns = b.ncols();
    for (row, column) in (0..size).rev().flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let known = (1..3)
            .filter(|step| row + step < size)
            .fold(T::zero(), |sum, step| sum + rows[row][step] * b[(row + step, column)]);
        b[(row, column)] = over(rows[row][0])(b[(row, column)] - known);
    }
    let singular = rows.iter().position(|row| row[0].is_zero()).map_or(0, |at| at + 1);
    let bands = [2, 0, 1].map(|entry| Numbers::vector(rows.iter().map(|row| row[entry])));
    Ok(bands.into_iter().chain([solution.into(), Numbers::status(singular)]).collect())
}
