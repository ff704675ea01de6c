//! The code that stands in for a routine where its matrices are small. It must pass the same tests as the library.

use std::cell::Cell;

use super::*;

thread_local! {
    /// While it is set, a [`Routine`] states the sizes of its matrices, and [`cases`] has only those of up to this size.
    static LARGEST: Cell<Option<usize>> = const { Cell::new(None) };
}

pub fn is_under_test() -> bool {
    LARGEST.get().is_some()
}

/// The shapes to try in place of the library's.
pub fn shapes_under_test(element: Element, shapes: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let Some(largest) = LARGEST.get() else { return shapes.into() };
    let mut small = vec![(1, 1), (2, 2), (3, 3), (largest, largest)];
    if shapes.iter().any(|(rows, columns)| rows != columns) {
        small.extend([(1, 3), (3, 1), (largest, 2), (3, largest)]);
    }
    if element.is_complex() { Vec::new() } else { small }
}

impl Routine {
    /// Calls a program whose types have the sizes of `operands`, and of the `results` that the library has given.
    pub fn call_generated(
        &mut self,
        operands: &[Value],
        results: &[Value],
    ) -> weir_runtime::Result<Vec<Value<'static>>> {
        let types = |values: &[Value]| -> Vec<String> {
            let sizes = |value: &Value| value.shape()[1..].iter().map(|size| format!("{size}x")).collect::<String>();
            values.iter().map(|value| format!("tensor<?x{}{}>", sizes(value), value.element())).collect()
        };
        let compile = || crate::context(&(self.text)(&types(operands), &types(results)), &Options::default());
        self.generated.entry(types(operands)).or_insert_with(compile).call("main", operands)
    }
}

#[test]
fn factors_pass_the_tests_of_the_library() {
    LARGEST.set(Some(8));
    factors::cholesky_factors_multiply_back();
    factors::cholesky_names_the_first_minor_that_is_not_definite();
    factors::lu_factors_multiply_back();
    factors::triangular_systems_are_solved_from_each_side();
    factors::qr_factors_multiply_back();
}

#[test]
fn spectra_pass_the_tests_of_the_library() {
    LARGEST.set(Some(4));
    spectra::self_adjoint_matrices_are_diagonalized();
    spectra::singular_factors_multiply_back();
    spectra::a_matrix_that_is_not_finite_has_a_status();
    spectra::denormal_matrices_have_their_spectra();
}

#[test]
fn a_small_block_beside_a_large_entry_keeps_its_values() {
    LARGEST.set(Some(3));
    let options = [letter("mode", b'V'), letter("uplo", b'L')].join(", ");
    for (element, exponent) in [(F32, 30), (F32, 55), (F32, 90), (F64, 70), (F64, 600)] {
        let large = libm::scalbn(1.0, exponent);
        let a = Matrix::new(3, 3, |row, column| [[large, 0.0, 0.0], [0.0, 1.0, 2.0], [0.0, 2.0, 1.0]][row][column]);
        let [_, eigenvalues, _] = Routine::new("syevd", element, "T2 -> T2 R1 I0", &options).call(&[&a]);
        let mut gesdd = Routine::new("gesdd", element, "T2 -> T2 R1 T2 T2 I0", &letter("mode", b'S'));
        let [_, singular_values, ..] = gesdd.call::<5>(&[&a]);
        let found = eigenvalues.entries.iter().chain(&singular_values.entries);
        for (found, expected) in found.zip([-1.0, 3.0, large, large, 3.0, 1.0]) {
            assert!((found / expected - 1.0).norm() < 8.0 * epsilon(element), "{found} for {expected} beside {large}");
        }
    }
}

#[test]
fn a_triangle_with_an_infinity_is_its_own_factor() {
    let a = Matrix::new(2, 2, |row, column| [[1.0, f64::INFINITY], [0.0, 1.0]][row][column]);
    for largest in [None, Some(2)] {
        LARGEST.set(largest);
        let [factors, _] = Routine::new("geqrf", F32, "T2 -> T2 T1", "").call(&[&a]);
        assert_eq!(factors.entries, a.entries);
    }
}

#[test]
fn pivots_and_statuses_are_the_librarys() {
    // Whole numbers give ties, and columns without a pivot. With these few, no rounding decides between them.
    let mut rng = Rng::with_seed(4);
    let matrices: Vec<_> = (0..100).map(|_| Matrix::new(3, 3, |_, _| f64::from(rng.i32(-1..=1)))).collect();
    let operands: Vec<[&Matrix; 1]> = matrices.iter().map(|matrix| [matrix]).collect();
    let members: Vec<&[&Matrix]> = operands.iter().map(|operands| &operands[..]).collect();
    let mut getrf = Routine::new("getrf", F32, "T2 -> T2 I1 I0", "");
    let library = getrf.call_batch(&members).unwrap();
    LARGEST.set(Some(3));
    assert_eq!(getrf.call_batch(&members).unwrap(), library);
    assert!(library.iter().any(|results| status(&results[2]) > 0));
}

#[test]
fn only_larger_matrices_call_the_library() {
    for (size, calls) in [(8, false), (9, true)] {
        let ty = format!("tensor<5x{size}x{size}xf32>");
        let text = format!(
            "func.func @main(%a: {ty}) -> {ty} {{\n%l = stablehlo.cholesky %a, lower = true : {ty}\nreturn %l : {ty}\n}}"
        );
        let bytes = weir::Compiler::new("cholesky.mlir", text, &Options::default()).compile().unwrap();
        assert_eq!(bytes.windows(10).any(|name| name == b"weir.potrf"), calls);
    }
}
