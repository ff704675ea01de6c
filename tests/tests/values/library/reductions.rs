//! The Hessenberg, tridiagonal and Schur forms.

use super::factors::with_unread_parts;
use super::*;

/// `matrix` with zeros wherever an entry is more than so many places below the diagonal.
fn band(matrix: &Matrix, below: usize) -> Matrix {
    matrix.map(|row, column, entry| if row > column + below { Complex::ZERO } else { entry })
}

/// The product of the reflectors that are stored below the first subdiagonal of `factors`.
fn product_of_reflectors(factors: &Matrix, taus: &[Complex]) -> Matrix {
    let mut q = Matrix::identity(factors.rows);
    for (at, &tau) in taus.iter().enumerate() {
        let entry = |row: usize, _| if row > at + 1 { factors[(row, at)] } else { f64::from(row == at + 1).into() };
        let vector = Matrix::new(factors.rows, 1, entry);
        q = &q - &(&(&q * &vector) * &vector.adjoint().map(|_, _, entry| entry * tau));
    }
    q
}

#[track_caller]
fn assert_similar(case: &Case, a: &Matrix, q: &Matrix, form: &Matrix) {
    case.assert_orthonormal("Q* Q", q);
    case.assert_small("A Q", &(&(a * q) - &(q * &form.scaled(-case.exponent))), a.norm());
}

#[test]
fn hessenberg_forms_are_similar() {
    for element in TYPES {
        let mut gehrd = Routine::new("gehrd", element, "T2 -> T2 T1 I0", "");
        for case in cases(element, &SQUARES[..5]) {
            let [factors, taus, info] = gehrd.call(&[&case.matrix.scaled(case.exponent)]);
            assert_eq!((status(&info), taus.rows), (0, factors.rows - 1), "{}", case.name);
            assert_similar(&case, &case.matrix, &product_of_reflectors(&factors, &taus.entries), &band(&factors, 1));
        }
    }
}

#[test]
fn tridiagonal_forms_are_similar() {
    for (element, is_lower) in TYPES.into_iter().flat_map(|element| [(element, true), (element, false)]) {
        let name = if element.is_complex() { "hetrd" } else { "sytrd" };
        let uplo = letter("uplo", b"UL"[usize::from(is_lower)]);
        let mut sytrd = Routine::new(name, element, "T2 -> T2 R1 R1 T1 I0", &uplo);
        for case in cases(element, &SQUARES[..5]) {
            let a = case.matrix.map(|row, column, entry| entry + case.matrix[(column, row)].conj());
            let results: [_; 5] = sytrd.call(&[&with_unread_parts(&a.scaled(case.exponent), is_lower)]);
            // The form of an upper triangle is that of a lower one, with all indices reversed.
            let reversed =
                |matrix: &Matrix| Matrix { entries: matrix.entries.iter().rev().copied().collect(), ..*matrix };
            let as_lower = |matrix: &Matrix| if is_lower { matrix.clone() } else { reversed(matrix) };
            let [factors, diagonal, beside, taus, info] = results.each_ref().map(as_lower);
            assert_eq!(status(&info), 0, "{}", case.name);
            let form = a.map(|row, column, _| match row.abs_diff(column) {
                0 => diagonal.entries[row],
                1 => beside.entries[row.min(column)],
                _ => Complex::ZERO,
            });
            assert_similar(&case, &as_lower(&a), &product_of_reflectors(&factors, &taus.entries), &form);
        }
    }
}

#[test]
fn schur_forms_are_similar_and_show_their_eigenvalues() {
    for element in TYPES {
        let signature = if element.is_complex() { "T2 -> T2 T2 T1 I0 I0" } else { "T2 -> T2 T2 T1 T1 I0 I0" };
        let mut gees =
            Routine::new("gees", element, signature, &[letter("mode", b'V'), letter("sort", b'N')].join(", "));
        let cycle = Matrix::new(6, 6, |row, column| f64::from(row == (column + 1) % 6));
        let cycle = Case { name: format!("a cycle of {element}"), element, matrix: cycle, exponent: 0 };
        for case in cases(element, &SQUARES[..5]).into_iter().chain([cycle]) {
            let results = gees.call_batch(&[&[&case.matrix.scaled(case.exponent)]]).unwrap().remove(0);
            let (form, size) = (&results[0], case.matrix.rows);
            assert_eq!(status(&results[results.len() - 1]), 0, "{}", case.name);
            assert_eq!(*form, band(form, usize::from(!element.is_complex())), "{}", case.name);
            assert_similar(&case, &case.matrix, &results[1], form);
            assert!((0..size).all(|at| results[2].entries[at] == form[(at, at)]), "{}", case.name);
            // A block of two rows has an even diagonal, and a pair of complex eigenvalues.
            for at in (1..size).filter(|&at| form[(at, at - 1)] != Complex::ZERO) {
                let [above, below] = [form[(at - 1, at)].re, form[(at, at - 1)].re];
                assert!(form[(at - 1, at - 1)] == form[(at, at)] && (above < 0.0) != (below < 0.0), "{}", case.name);
                assert!(results[3].entries[at - 1] == -results[3].entries[at], "{}", case.name);
            }
        }
    }
}
