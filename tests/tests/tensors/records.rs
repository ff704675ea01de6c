//! One field of a list of short records is read by whole vectors, also where the last vector is not full.

use weir::pipeline::Level;
use weir::{CpuLevel, Options};
use weir_runtime::{Primitive, Value};

use crate::{context, text_at};

const ROWS: usize = 6;
const TERMS: usize = 50;

/// Multiplies `a` by the last field of `b`, so that a load of one element too many would be outside `b`.
fn product(element: &str, columns: usize, fields: usize) -> String {
    let ty =
        |dims: &[usize]| format!("tensor<{}{element}>", dims.iter().map(|dim| format!("{dim}x")).collect::<String>());
    let (a, b, result) = (ty(&[ROWS, TERMS]), ty(&[TERMS, columns, fields]), ty(&[ROWS, columns]));
    let (field, matrix) = (ty(&[TERMS, columns, 1]), ty(&[TERMS, columns]));
    format!(
        "func.func @main(%a: {a}, %b: {b}) -> {result} {{
          %field = stablehlo.slice %b [0:{TERMS}, 0:{columns}, {}:{fields}] : ({b}) -> {field}
          %matrix = stablehlo.reshape %field : ({field}) -> {matrix}
          %result = stablehlo.dot_general %a, %matrix, contracting_dims = [1] x [0] : ({a}, {matrix}) -> {result}
          return %result : {result}
        }}",
        fields - 1
    )
}

fn check_products<T: Primitive + From<i16>>(element: &str) {
    let tensor =
        |shape: &[usize], numbers: &[i16]| Value::from_vec(shape, numbers.iter().map(|&n| T::from(n)).collect());
    let numbers = |count: usize| (0..count).map(|at| (at * at % 11) as i16 - 5).collect::<Vec<_>>();
    for level in CpuLevel::ALL.into_iter().filter(|level| level.is_available()) {
        for (fields, columns) in (2..=4).flat_map(|fields| [33, 47, 70].map(|columns| (fields, columns))) {
            let options = Options { cpu: vec![level], sanitize: true, ..Options::default() };
            let text = product(element, columns, fields);
            assert!(!text_at(Level::Hal, &text, &options).contains("vector.gather"), "{text}");

            let (a, b) = (numbers(ROWS * TERMS), numbers(TERMS * columns * fields));
            let term =
                |at: usize, k: usize| a[at / columns * TERMS + k] * b[(k * columns + at % columns + 1) * fields - 1];
            let sums: Vec<i16> = (0..ROWS * columns).map(|at| (0..TERMS).map(|k| term(at, k)).sum()).collect();
            let arguments = [tensor(&[ROWS, TERMS], &a), tensor(&[TERMS, columns, fields], &b)];
            let results = context(&text, &options, 1).call("main", arguments.map(Result::unwrap)).unwrap();
            assert_eq!(results, [tensor(&[ROWS, columns], &sums).unwrap()], "{text}");
        }
    }
}

#[test]
fn a_product_packs_a_field_into_partial_panels_without_gathers() {
    check_products::<f32>("f32");
    check_products::<f64>("f64");
}
