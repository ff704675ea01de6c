//! Eigenvalues and singular values.

use super::factors::with_unread_parts;
use super::*;

fn is_sorted_by(values: &Matrix, is_in_order: fn(f64, f64) -> bool) -> bool {
    values.entries.windows(2).all(|pair| is_in_order(pair[0].re, pair[1].re))
}

#[test]
pub fn self_adjoint_matrices_are_diagonalized() {
    for (element, is_lower) in TYPES.into_iter().flat_map(|element| [(element, true), (element, false)]) {
        let options = [letter("mode", b'V'), letter("uplo", b"UL"[usize::from(is_lower)])].join(", ");
        let name = if element.is_complex() { "heevd" } else { "syevd" };
        let mut syevd = Routine::new(name, element, "T2 -> T2 R1 I0", &options);
        for case in cases(element, &SQUARES[..if is_lower { 6 } else { 5 }]) {
            let a = case.matrix.map(|row, column, entry| entry + case.matrix[(column, row)].conj());
            let [vectors, values, info] = syevd.call(&[&with_unread_parts(&a.scaled(case.exponent), is_lower)]);
            assert!(status(&info) == 0 && is_sorted_by(&values, |a, b| a <= b), "{}", case.name);
            let values = values.scaled(-case.exponent);
            let stretched = vectors.map(|_, column, entry| entry * values.entries[column]);
            case.assert_small("A V", &(&(&a * &vectors) - &stretched), a.norm());
            case.assert_orthonormal("V* V", &vectors);
        }
    }
}

#[test]
pub fn singular_factors_multiply_back() {
    for element in TYPES {
        let routine = |name, mode| Routine::new(name, element, "T2 -> T2 R1 T2 T2 I0", &letter("mode", mode));
        let (mut thin, mut full, mut bare) = (routine("gesdd", b'S'), routine("gesvd", b'A'), routine("gesdd", b'N'));
        for case in cases(element, &RECTANGLES) {
            let (a, size) = (&case.matrix, case.matrix.rows.min(case.matrix.columns));
            let [_, bare_values, _, _, info] = bare.call(&[&a.scaled(case.exponent)]);
            assert_eq!(status(&info), 0, "{}", case.name);
            let routines = [(&mut thin, (size, size)), (&mut full, (a.rows, a.columns))];
            for (routine, counts) in routines.into_iter().take(if size > 64 { 1 } else { 2 }) {
                let [_, values, u, v_adjoint, info] = routine.call(&[&a.scaled(case.exponent)]);
                assert_eq!((status(&info), (u.columns, v_adjoint.rows)), (0, counts), "{}", case.name);
                assert!(is_sorted_by(&values, |a, b| a >= b && b >= 0.0), "{}", case.name);
                case.assert_small("the values alone", &(&values - &bare_values).scaled(-case.exponent), a.norm());
                let values = values.scaled(-case.exponent);
                let stretched = u.corner(a.rows, size).map(|_, column, entry| entry * values.entries[column]);
                case.assert_small("U S V*", &(&(&stretched * &v_adjoint.corner(size, a.columns)) - a), a.norm());
                case.assert_orthonormal("U* U", &u);
                case.assert_orthonormal("V* V", &v_adjoint.adjoint());
            }
        }
    }
}

struct Eigen {
    values: Vec<Complex>,
    left: Matrix,
    right: Matrix,
    status: usize,
}

fn geev(element: Element, left: u8) -> impl FnMut(&Matrix) -> Eigen {
    let signature = if element.is_complex() { "T2 -> T1 C2 C2 I0" } else { "T2 -> T1 T1 C2 C2 I0" };
    let options = [letter("compute_left", left), letter("compute_right", b'V')].join(", ");
    let mut routine = Routine::new("geev", element, signature, &options);
    move |a| {
        let results = routine.call_batch(&[&[a]]).unwrap().remove(0);
        let (parts, [left, right, info]) = results.split_last_chunk().unwrap();
        let value = |at: usize| parts[0].entries[at] + parts.get(1).map_or(0.0, |it| it.entries[at].re) * Complex::I;
        Eigen {
            values: (0..a.rows).map(value).collect(),
            left: left.clone(),
            right: right.clone(),
            status: status(info),
        }
    }
}

#[test]
fn eigenvectors_are_stretched_by_their_values() {
    for element in TYPES {
        let mut geev = geev(element, b'V');
        for case in cases(element, &[(1, 1), (2, 2), (3, 3), (8, 8), (37, 37), (80, 80)]) {
            let (a, found) = (&case.matrix, geev(&case.matrix.scaled(case.exponent)));
            assert_eq!(found.status, 0, "{}", case.name);
            let values = Matrix::diagonal(&found.values).scaled(-case.exponent);
            let trace = |matrix: &Matrix| (0..a.rows).map(|at| matrix[(at, at)]).sum::<Complex>();
            case.assert_small("the trace", &Matrix::new(1, 1, |_, _| trace(&values) - trace(a)), a.norm());
            for (a, vectors, values) in [(a, &found.right, &values), (&a.adjoint(), &found.left, &values.adjoint())] {
                let stretched = vectors.map(|_, column, entry| entry * values[(column, column)]);
                case.assert_small("A V", &(&(a * vectors) - &stretched), a.norm());
                let lengths = Matrix::new(1, a.rows, |_, column| vectors.column(column).norm() - 1.0);
                case.assert_small("the lengths", &lengths, 1.0);
            }
            // The values of a real matrix come in pairs, the one above the axis first.
            let above = (0..a.rows).filter(|&at| !element.is_complex() && found.values[at].im > 0.0);
            for at in above {
                assert_eq!(found.values[at + 1], found.values[at].conj(), "{}", case.name);
                assert_eq!(found.right.column(at + 1).transpose(), found.right.column(at).adjoint(), "{}", case.name);
            }
        }
    }
}

#[test]
fn balancing_does_not_spoil_the_vectors_of_a_nearly_triangular_matrix() {
    let (mut rng, mut geev) = (Rng::with_seed(6), geev(F64, b'N'));
    for size in (2..8).cycle().take(60) {
        let matrix =
            Matrix::new(size, size, |row, column| if row < column { 1.0 } else { 0.1f64.powi(rng.i32(0..150)) });
        let Eigen { values, right, .. } = geev(&matrix);
        let residual = &(&matrix * &right) - &(&right * &Matrix::diagonal(&values));
        assert!(residual.norm() < 1e-13, "{matrix:?}");
    }
}

#[test]
fn a_matrix_near_a_multiple_of_the_identity_has_its_eigenvalues() {
    let (mut rng, centre) = (Rng::with_seed(7), Complex::new(1.0, 1.0));
    for element in [C64, C128] {
        let mut geev = geev(element, b'N');
        for _ in 0..300 {
            let noise = Matrix::random(&mut rng, 3, 3).map(|_, _, entry| entry * epsilon(element) / 10.0);
            let found = geev(&noise.map(|row, column, entry| if row == column { centre + entry } else { entry }));
            assert_eq!(found.status, 0);
            assert!(found.values.iter().all(|value| (value - centre).norm() <= ROUNDINGS * epsilon(element)));
        }
    }
}

#[test]
fn a_schur_form_keeps_exact_and_tiny_eigenvalues() {
    let mut rng = Rng::with_seed(8);
    for element in TYPES {
        let signature = if element.is_complex() { "T2 -> T2 T2 T1 I0 I0" } else { "T2 -> T2 T2 T1 T1 I0 I0" };
        let mut gees =
            Routine::new("gees", element, signature, &[letter("mode", b'V'), letter("sort", b'N')].join(", "));
        let mut values = |a: &Matrix| gees.call_batch(&[&[a]]).unwrap().remove(0).remove(2).entries;
        let diagonal: Vec<f64> = (1..=30).map(|at| f64::from(at) / 32.0).collect();
        let lower = Matrix::random(&mut rng, 30, 30).real().triangle(true, 0.0);
        assert_near(
            values(&lower.map(|row, column, entry| if row == column { diagonal[row].into() } else { entry })),
            &diagonal,
            0.0,
        );
        let graded = [[1.0, 0.0, 0.0], [0.0, 0.0, 1e-15], [0.0, 1e-15, 0.0]];
        let found = values(&Matrix::new(3, 3, |row, column| graded[row][column]));
        assert_near(found, &[-1e-15, 1e-15, 1.0], ROUNDINGS * epsilon(element));
    }
}

#[test]
fn a_repeated_eigenvalue_has_independent_vectors_if_it_can() {
    // Two quarter turns, coupled to each other in a way that leaves the matrix diagonalizable.
    let entries = [[0.0, -1.0, 1.0, 0.0], [1.0, 0.0, 0.0, -1.0], [0.0, 0.0, 0.0, -1.0], [0.0, 0.0, 1.0, 0.0]];
    let Eigen { values, right, .. } = geev(F64, b'N')(&Matrix::new(4, 4, |row, column| entries[row][column]));
    assert!(values.iter().all(|value| (value * value + 1.0).norm() < 1e-14), "{values:?}");
    let overlaps = &right.adjoint() * &right;
    assert!((0..4).all(|row| (0..row).all(|column| overlaps[(row, column)].norm() < 0.999)), "{overlaps:?}");
}

fn assert_near(mut found: Vec<Complex>, expected: &[f64], tolerance: f64) {
    found.sort_by(|a, b| a.re.total_cmp(&b.re));
    let is_near =
        found.iter().zip(expected).all(|(found, expected)| (found - expected).norm() <= tolerance * expected.abs());
    assert!(is_near, "{found:?} is not {expected:?}");
}

#[test]
fn balancing_keeps_eigenvalues_accurate() {
    for element in [F64, C128] {
        let mut geev = geev(element, b'N');
        // The companion matrix of the roots 1 to 5, times `size`.
        for size in [1e-60, 1e-4, 1e4, 1e60f64] {
            let coefficient = |at: usize| [15.0, -85.0, 225.0, -274.0, 120.0][at] * size.powi(at as i32 + 1);
            let a = Matrix::new(
                5,
                5,
                |row, column| if row == 0 { coefficient(column) } else { f64::from(row == column + 1) },
            );
            assert_near(geev(&a).values, &[1.0, 2.0, 3.0, 4.0, 5.0].map(|root| root * size), 1e-11);
        }
        let lopsided = [[2.0, 1e280], [1e-280, 2.0]];
        assert_near(geev(&Matrix::new(2, 2, |row, column| lopsided[row][column])).values, &[1.0, 3.0], 1e-15);
        // A triangular matrix in any order has its diagonal for eigenvalues, exactly.
        let (diagonal, order) = ([1e-30, 1e-10, 0.1, 1.0, 1e20], [3, 0, 4, 2, 1]);
        let triangular =
            Matrix::new(5, 5, |row, column| if row == column { diagonal[row] } else { f64::from(row > column) });
        assert_near(
            geev(&triangular.map(|row, column, _| triangular[(order[row], order[column])])).values,
            &diagonal,
            0.0,
        );
    }
}

#[test]
pub fn a_matrix_that_is_not_finite_has_a_status() {
    let options = [letter("mode", b'V'), letter("uplo", b'L')].join(", ");
    let mut syevd = Routine::new("syevd", F64, "T2 -> T2 R1 I0", &options);
    let mut gesdd = Routine::new("gesdd", F64, "T2 -> T2 R1 T2 T2 I0", &letter("mode", b'N'));
    for wrong in [f64::NAN, f64::INFINITY] {
        let a = Matrix::new(3, 3, |row, column| if (row, column) == (2, 1) { wrong } else { 1.0 });
        let statuses =
            [status(&syevd.call::<3>(&[&a])[2]), status(&gesdd.call::<5>(&[&a])[4]), geev(F64, b'V')(&a).status];
        assert_eq!(statuses, [1; 3], "{wrong}");
    }
}

#[test]
pub fn denormal_matrices_have_their_spectra() {
    let a = Matrix::new(2, 2, |row, column| [[5.0, 3.0], [3.0, 5.0]][row][column]).scaled(-1070);
    let expected = [2.0, 8.0].map(|value| libm::scalbn(value, -1070));
    let options = [letter("mode", b'V'), letter("uplo", b'L')].join(", ");
    let [_, values, _] = Routine::new("syevd", F64, "T2 -> T2 R1 I0", &options).call(&[&a]);
    assert_near(values.entries, &expected, 0.0);
    let [_, values, _, _, _] = Routine::new("gesdd", F64, "T2 -> T2 R1 T2 T2 I0", &letter("mode", b'S')).call(&[&a]);
    assert_near(values.entries, &expected, 0.0);
    assert_near(geev(F64, b'N')(&a).values, &expected, 0.0);
}
