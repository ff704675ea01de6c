//! Cholesky, LU and QR factors, and triangular and tridiagonal systems.

use super::*;

#[test]
pub fn cholesky_factors_multiply_back() {
    for (element, is_lower) in TYPES.into_iter().flat_map(|element| [(element, true), (element, false)]) {
        let mut potrf = Routine::new("potrf", element, "T2 -> T2 I0", &letter("uplo", b"UL"[usize::from(is_lower)]));
        for case in cases(element, &SQUARES[..if is_lower { 6 } else { 5 }]) {
            let gram = &case.matrix * &case.matrix.adjoint();
            let a = gram.map(|row, column, entry| entry / gram.rows as f64 + 0.01 * f64::from(row == column));
            let exponent = case.exponent / 2;
            let [factor, info] = potrf.call(&[&with_unread_parts(&a.scaled(2 * exponent), is_lower)]);
            assert_eq!((status(&info), &factor), (0, &factor.triangle(is_lower, 0.0)), "{}", case.name);
            let lower = if is_lower { factor } else { factor.adjoint() }.scaled(-exponent);
            case.assert_small("L L*", &(&(&lower * &lower.adjoint()) - &a), a.norm());
        }
    }
}

/// A self-adjoint matrix with NaN wherever LAPACK does not look.
pub fn with_unread_parts(a: &Matrix, is_lower: bool) -> Matrix {
    let unread = |row, column, entry: Complex| if row == column { Complex::new(entry.re, f64::NAN) } else { entry };
    a.triangle(is_lower, f64::NAN).map(unread)
}

#[test]
pub fn cholesky_names_the_first_minor_that_is_not_definite() {
    let mut potrf = Routine::new("potrf", F64, "T2 -> T2 I0", &letter("uplo", b'L'));
    for (size, at) in [(1, 0), (3, 2), (70, 0), (70, 66), (200, 150)] {
        for wrong in [0.0, -1.0, f64::NAN] {
            let a = Matrix::identity(size)
                .map(|row, column, entry| if (row, column) == (at, at) { wrong } else { entry.re });
            assert_eq!(status(&potrf.call::<2>(&[&a])[1]), at + 1, "{wrong} at {at} of {size}");
        }
    }
}

#[test]
pub fn lu_factors_multiply_back() {
    for element in TYPES {
        let mut getrf = Routine::new("getrf", element, "T2 -> T2 I1 I0", "");
        for case in cases(element, &RECTANGLES) {
            let (mut a, size) = (case.matrix.clone(), case.matrix.rows.min(case.matrix.columns));
            let [factors, pivots, info] = getrf.call(&[&a.scaled(case.exponent)]);
            for (row, pivot) in pivots.entries.iter().enumerate() {
                let other = pivot.re as usize - 1;
                (0..a.columns).for_each(|column| a.entries.swap(row * a.columns + column, other * a.columns + column));
            }
            let lower = factors.corner(a.rows, size).triangle(true, 0.0);
            let lower = lower.map(|row, column, entry| if row == column { Complex::ONE } else { entry });
            let upper = factors.corner(size, a.columns).triangle(false, 0.0).scaled(-case.exponent);
            case.assert_small("L U", &(&(&lower * &upper) - &a), a.norm());
            assert!(lower.entries.iter().all(|entry| entry.norm() < 1.5), "{}: a pivot is not the largest", case.name);
            // A pivot may be too small for the type of the result alone.
            let first_zero = (0..size).position(|at| factors[(at, at)] == Complex::ZERO).map_or(0, |at| at + 1);
            assert!(status(&info) == first_zero || element.part() == F32, "{}", case.name);
        }
    }
}

#[test]
pub fn triangular_systems_are_solved_from_each_side() {
    let mut rng = Rng::with_seed(2);
    for element in TYPES {
        for choice in 0..24 {
            let [is_left, is_lower, is_unit] = [1, 2, 4].map(|bit| choice & bit != 0);
            let transposition = b"NTC"[choice / 8];
            let options = [
                letter("side", b"RL"[usize::from(is_left)]),
                letter("uplo", b"UL"[usize::from(is_lower)]),
                letter("trans_x", transposition),
                letter("diag", b"NU"[usize::from(is_unit)]),
            ];
            let mut trsm = Routine::new("trsm", element, "T2 T2 -> T2", &options.join(", "));
            let is_full = |case: &Case| case.name.starts_with("full");
            for case in cases(element, &[(1, 1), (3, 3), (37, 37)]).into_iter().filter(is_full) {
                let with_diagonal = |diagonal: &dyn Fn(Complex) -> Complex| {
                    case.matrix.map(|row, column, entry| if row == column { diagonal(entry) } else { entry })
                };
                let a =
                    with_diagonal(&|entry| if is_unit { Complex::ONE } else { entry + 2.0 }).triangle(is_lower, 0.0);
                let given = if is_unit { with_diagonal(&|_| f64::NAN.into()) } else { a.scaled(case.exponent) };
                let b = Matrix::random(&mut rng, a.rows, 2);
                let b = if element.is_complex() { b } else { b.real() };
                let b = if is_left { b } else { b.transpose() };
                let exponent = if is_unit { 0 } else { case.exponent };
                let [x] = trsm.call(&[&given.triangle(is_lower, f64::NAN), &b.scaled(exponent)]);
                let a = [a.clone(), a.transpose(), a.adjoint()][choice / 8].clone();
                let product = if is_left { &a * &x } else { &x * &a };
                case.assert_small(&options.join(", "), &(&product - &b), a.norm() * x.norm());
            }
        }
    }
}

#[test]
fn tridiagonal_systems_are_solved_or_found_singular() {
    for element in TYPES {
        let mut gtsv = Routine::new("gtsv", element, "T1 T1 T1 T2 -> T1 T1 T1 T2 I0", "");
        for case in cases(element, &SQUARES[..5]) {
            let a = case.matrix.map(|row, column, entry| entry * f64::from(row.abs_diff(column) <= 1));
            let band = |offset: isize| {
                let column = |row: usize| row.checked_add_signed(offset).filter(|&column| column < a.rows);
                Matrix::new(a.rows, 1, |row, _| column(row).map_or(f64::NAN.into(), |column| a[(row, column)]))
            };
            let b = &a * &Matrix::new(a.rows, 2, |row, column| ((row + column) % 3) as f64 - 0.75);
            let operands = [band(-1), band(0), band(1), b.clone()].map(|matrix| matrix.scaled(case.exponent));
            let [_, diagonal, _, x, info] = gtsv.call(&operands.each_ref());
            match status(&info) {
                0 => case.assert_small("A x", &(&(&a * &x) - &b), a.norm() * x.norm()),
                at => assert!(
                    diagonal.entries[at - 1] == Complex::ZERO && !case.name.starts_with("full"),
                    "{}",
                    case.name
                ),
            }
        }
    }
}

/// Of the routines that LAPACK names by `or` for real types and by `un` for complex ones.
fn reflector_routine(element: Element, [real, complex]: [&str; 2], signature: &str, configuration: &str) -> Routine {
    Routine::new(if element.is_complex() { complex } else { real }, element, signature, configuration)
}

/// Checks that `factors` and `taus` stand for a QR factorisation of `a`, and returns R.
fn assert_qr(orgqr: &mut Routine, case: &Case, a: &Matrix, factors: &Matrix, taus: &Matrix) -> Matrix {
    let [q] = orgqr.call(&[&factors.corner(a.rows, taus.rows), taus]);
    let r = factors.corner(taus.rows, a.columns).triangle(false, 0.0).scaled(-case.exponent);
    case.assert_orthonormal("Q* Q", &q);
    case.assert_small("Q R", &(&(&q * &r) - a), a.norm());
    assert!((0..taus.rows).all(|at| r[(at, at)].im == 0.0), "{}: the diagonal of R is not real", case.name);
    r
}

#[test]
pub fn qr_factors_multiply_back() {
    for element in TYPES {
        let mut geqrf = Routine::new("geqrf", element, "T2 -> T2 T1", "");
        let mut orgqr = reflector_routine(element, ["orgqr", "ungqr"], "T2 T1 -> T2", "");
        for case in cases(element, &RECTANGLES[..8]) {
            let [factors, taus] = geqrf.call(&[&case.matrix.scaled(case.exponent)]);
            assert_qr(&mut orgqr, &case, &case.matrix, &factors, &taus);
        }
    }
}

#[test]
fn pivoted_qr_takes_the_marked_columns_and_then_the_largest() {
    for element in TYPES {
        let mut geqp3 = Routine::new("geqp3", element, "T2 I1 -> T2 I1 T1", "");
        let mut orgqr = reflector_routine(element, ["orgqr", "ungqr"], "T2 T1 -> T2", "");
        for (number, case) in cases(element, &RECTANGLES[..8]).into_iter().enumerate() {
            let (a, marked) = (&case.matrix, number % 2);
            let marks = Matrix::new(a.columns, 1, |column, _| f64::from(marked == 1 && column + 1 == a.columns));
            let [factors, order, taus] = geqp3.call(&[&a.scaled(case.exponent), &marks]);
            let order: Vec<_> = order.entries.iter().map(|column| column.re as usize - 1).collect();
            assert!((0..a.columns).all(|column| order.contains(&column)) && (marked == 0 || order[0] + 1 == a.columns));
            let r = assert_qr(&mut orgqr, &case, &a.map(|row, column, _| a[(row, order[column])]), &factors, &taus);
            let falls =
                |at: usize| r[(at, at)].norm() <= r[(at - 1, at - 1)].norm() + 4.0 * epsilon(element) * a.norm();
            assert!((marked + 1..r.rows).all(falls), "{}: the diagonal of R rises", case.name);
        }
    }
}

#[test]
fn reflectors_multiply_as_their_matrix_does() {
    let mut rng = Rng::with_seed(3);
    for element in TYPES {
        let mut geqrf = Routine::new("geqrf", element, "T2 -> T2 T1", "");
        let mut orgqr = reflector_routine(element, ["orgqr", "ungqr"], "T2 T1 -> T2", "");
        for (is_left, is_adjoint) in [(true, true), (true, false), (false, true), (false, false)] {
            let options = format!("left = {is_left}, transpose = {is_adjoint}");
            let mut ormqr = reflector_routine(element, ["ormqr", "unmqr"], "T2 T1 T2 -> T2", &options);
            for case in cases(element, &[(1, 1), (9, 4), (9, 9)]) {
                let [factors, taus] = geqrf.call(&[&case.matrix.scaled(case.exponent)]);
                let size = factors.rows;
                let padded = Matrix::new(size, size, |row, column| factors[(row, column.min(factors.columns - 1))]);
                let [q] = orgqr.call(&[&padded, &taus]);
                let (q, c) = (if is_adjoint { q.adjoint() } else { q }, Matrix::random(&mut rng, size, 3));
                let c = if element.is_complex() { c } else { c.real() };
                let (c, expected) = if is_left { (c.clone(), &q * &c) } else { (c.transpose(), &c.transpose() * &q) };
                let [product] = ormqr.call(&[&factors, &taus, &c]);
                case.assert_small(&options, &(&product - &expected), c.norm());
            }
        }
    }
}
