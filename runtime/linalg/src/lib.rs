//! Factorisations and Fourier transforms that Weir modules import.
//!
//! Each routine has the operands and results of the LAPACK routine that JAX calls by that name, for a batch of
//! row-major matrices. It computes in the precision of the operands. [`Fourier`] has the transforms.

mod array;
mod balance;
mod eigen;
mod factor;
mod fourier;
mod householder;
mod number;
mod scale;
mod schur;
mod spectral;
mod threads;

use faer::{Mat, MatRef, c32, c64};
use weir_format::Element;

use array::RowMajor;
pub use array::{Array, Numbers, Parts};
pub use fourier::{Fourier, Transform};
use number::{Double, Number};
pub use threads::Threads;
use threads::{OneThread, for_each};

/// Why a routine cannot run.
pub type Failure = &'static str;

type Results = Result<Vec<Numbers>, Failure>;

/// Takes the operands of one member of the batch, of which a vector is a column, and the options.
type Routine<T> = fn(&[MatRef<T>], &[i32], &mut dyn Threads) -> Results;

/// A routine, the rank of each operand within the batch, and the values that each option after those may have.
type Entry<T> = (&'static str, Routine<T>, &'static [usize], &'static [&'static [u8]]);

const FLAG: &[u8] = &[0, 1];

/// The members of a batch that one task takes have about this many elements in their first operands.
const ELEMENTS_PER_TASK: usize = 1 << 12;
/// With fewer members than this, threads gain more within each, if it is larger than a task.
const FEWEST_SHARED_MEMBERS: usize = 8;

fn entries<T: Number>() -> [Entry<T>; 15] {
    [
        ("potrf", factor::cholesky, &[2], &[b"LU"]),
        ("getrf", factor::lu, &[2], &[]),
        ("trsm", factor::solve_triangular, &[2, 2], &[b"LR", b"LU", b"NTC", b"NU"]),
        ("gtsv", factor::solve_tridiagonal, &[1, 1, 1, 2], &[]),
        ("geqrf", householder::qr, &[2], &[]),
        ("geqp3", householder::pivoted_qr, &[2, 1], &[]),
        ("orgqr", householder::form_q, &[2, 1], &[]),
        ("ormqr", householder::multiply_by_q, &[2, 1, 2], &[FLAG, FLAG]),
        ("gehrd", householder::hessenberg_form, &[2], &[]),
        ("sytrd", householder::tridiagonal_form, &[2], &[b"LU"]),
        ("syevd", spectral::self_adjoint, &[2], &[b"LU"]),
        ("gesdd", spectral::singular, &[2], &[b"ASN"]),
        ("gees", schur::schur, &[2], &[]),
        ("geev", eigen::general, &[2], &[b"VN"]),
        // As modules of format version 1 call it.
        ("geev", eigen::general, &[2], &[]),
    ]
}

/// The names that [`call`] knows.
pub fn names() -> impl Iterator<Item = &'static str> {
    entries::<f64>().into_iter().map(|entry| entry.0)
}

/// Whether [`call`] knows `name`.
pub fn defines(name: &str) -> bool {
    names().any(|known| known == name)
}

/// Bounds on what [`call`] or a transform takes: bytes of memory, and arithmetic operations.
pub fn cost(name: &str, operands: &[Array], options: &[i32]) -> (f64, f64) {
    /// Of each element, as a complex number in double precision.
    const COPIES: f64 = 6.0;
    let is_full = name == "gesdd" && options.first().is_some_and(|&option| is(option, b'A'));
    let of = |operand: &Array| {
        // An empty batch still runs once.
        let mut dims = operand.shape.iter().rev().map(|&dim| dim.max(1) as f64);
        let (elements, [columns, rows]) = (dims.clone().product::<f64>(), [(); 2].map(|()| dims.next().unwrap_or(1.0)));
        match name {
            "fft" => (3.0 * operand.bytes.len() as f64, elements * elements.log2()),
            _ if is_full => {
                let squares = elements / (rows * columns) * (rows * rows + columns * columns);
                (COPIES * 16.0 * squares, squares * rows.min(columns))
            }
            _ => (COPIES * 16.0 * elements, elements * rows.min(columns)),
        }
    };
    operands.iter().map(of).fold((0.0, 0.0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1))
}

/// Runs the routine `name`. The caller rounds each result to the type that it wants.
pub fn call(name: &str, operands: &[Array], options: &[i32], threads: &mut dyn Threads) -> Results {
    match operands.first().map(|operand| operand.element) {
        Some(Element::F32) => batched::<f32>(name, operands, options, threads),
        Some(Element::C64) => batched::<c32>(name, operands, options, threads),
        Some(Element::C128) => batched::<c64>(name, operands, options, threads),
        _ => batched::<f64>(name, operands, options, threads),
    }
}

const MISFIT: Failure = "the shapes of its operands do not fit";

fn batched<T: Number>(name: &str, operands: &[Array], options: &[i32], threads: &mut dyn Threads) -> Results {
    let fits = |entry: &Entry<T>| entry.0 == name && (entry.2.len(), entry.3.len()) == (operands.len(), options.len());
    let (_, routine, ranks, choices) = entries().into_iter().find(fits).ok_or("the number of its operands is wrong")?;
    if !options.iter().zip(choices).all(|(&option, letters)| letters.iter().any(|&letter| is(option, letter))) {
        return Err("one of its options has a value that is not supported");
    }
    let batch = &operands[0].shape[..operands[0].shape.len().checked_sub(ranks[0]).ok_or(MISFIT)?];
    if operands
        .iter()
        .zip(ranks)
        .any(|(operand, rank)| operand.shape.len() != batch.len() + rank || !operand.shape.starts_with(batch))
    {
        return Err(MISFIT);
    }
    let count: usize = batch.iter().product();
    let shape =
        |operand: &Array| (operand.shape[batch.len()], operand.shape.get(batch.len() + 1).copied().unwrap_or(1));
    // An empty batch runs once, on zeros, to learn the shapes of its results.
    let zeros = |operand: &Array| vec![T::zero(); shape(operand).0 * shape(operand).1].into();
    let numbers: Vec<_> = operands.iter().map(|it| if count == 0 { zeros(it) } else { it.numbers::<T>() }).collect();
    let run_member = |member: usize, threads: &mut dyn Threads| {
        let matrices = operands.iter().map(shape).zip(&numbers).map(|((rows, columns), numbers)| {
            MatRef::from_row_major_slice(&numbers[member * rows * columns..][..rows * columns], rows, columns)
        });
        routine(&matrices.collect::<Vec<_>>(), options, threads)
    };
    let (rows, columns) = shape(&operands[0]);
    let per_task = (ELEMENTS_PER_TASK / (rows * columns).max(1)).max(1);
    let mut results = if count <= per_task.max(FEWEST_SHARED_MEMBERS - 1) {
        concatenated((0..count.max(1)).map(|member| run_member(member, threads)))
    } else {
        let mut outcomes: Vec<Results> = (0..count.div_ceil(per_task)).map(|_| Err(MISFIT)).collect();
        for_each(threads, outcomes.iter_mut().zip((0..count).step_by(per_task)), |(outcome, first)| {
            let members = first..count.min(first + per_task);
            *outcome = concatenated(members.map(|member| run_member(member, &mut OneThread)));
        });
        concatenated(outcomes.into_iter())
    }?;
    results.iter_mut().for_each(|result| _ = result.shape.splice(..0, batch.iter().copied()));
    Ok(results)
}

/// The results of one or more members, end to end. They have the shapes of the first.
fn concatenated(mut members: impl Iterator<Item = Results>) -> Results {
    let mut results = members.next().expect("a member")?;
    for later in members {
        results.iter_mut().zip(later?).for_each(|(result, later)| result.append(later));
    }
    Ok(results)
}

fn square<T>(matrix: MatRef<T>) -> Result<usize, Failure> {
    if matrix.nrows() == matrix.ncols() { Ok(matrix.nrows()) } else { Err("its matrix is not square") }
}

/// The whole of a self-adjoint matrix, of which only one triangle is given. As in LAPACK, the imaginary parts of the
/// diagonal are not read.
fn mirrored<T: Number>(mut matrix: Mat<T>, is_lower: bool) -> Mat<T> {
    let mut given = if is_lower { matrix.as_mut() } else { matrix.as_mut().transpose_mut() };
    for column in 0..given.ncols() {
        given[(column, column)] = T::of(given[(column, column)].complex().re);
        (0..column).for_each(|row| given[(row, column)] = given[(column, row)].conjugated());
    }
    matrix
}

/// A number between -1 and 1 that looks random.
fn scattered(seed: u64, position: usize) -> f64 {
    let mixed = (seed << 32 | position as u64).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ mixed >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) as i64 as f64 / i64::MAX as f64
}

/// LAPACK spells an option as a letter.
fn is(option: i32, letter: u8) -> bool {
    option == i32::from(letter)
}
