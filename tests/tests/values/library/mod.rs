//! The library's routines, as compiled programs call them. Each is held to the identity that defines it, in every type,
//! across shapes, ranks and scales.

mod factors;
mod fourier;
mod generated;
mod matrix;
mod reductions;
mod spectra;

use std::collections::HashMap;

use fastrand::Rng;
use weir::Options;
use weir_format::Element::{self, C64, C128, F32, F64, I32};
use weir_runtime::{Context, Value};

use matrix::{Complex, Matrix, stock};

const TYPES: [Element; 4] = [F32, F64, C64, C128];

/// The roundings, for each row and column, that a residual may come to. LAPACK's own tests allow 20 to 50.
const ROUNDINGS: f64 = 20.0;

fn epsilon(element: Element) -> f64 {
    if element.part() == F32 { f32::EPSILON.into() } else { f64::EPSILON }
}

fn value(element: Element, shape: &[usize], entries: &[Complex]) -> Value<'static> {
    let parts =
        entries.iter().flat_map(|entry| [entry.re, entry.im].into_iter().take(1 + usize::from(element.is_complex())));
    let bits = |part: f64| element.part().float_format().map_or(part as i32 as u64, |format| format.encode(part));
    let bytes: Vec<_> =
        parts.flat_map(|part| bits(part).to_le_bytes().into_iter().take(element.part().bytes())).collect();
    Value::from_bytes(element, shape, &bytes).unwrap().into_owned().unwrap()
}

fn entries(value: &Value) -> Vec<Complex> {
    let part = value.element().part();
    let number = |bytes: &[u8]| {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        part.float_format().map_or(f64::from(bits as i32), |format| format.decode(bits))
    };
    let entry = |bytes: &[u8]| Complex::new(number(&bytes[..part.bytes()]), number(&bytes[part.bytes()..]));
    value.as_bytes().chunks(value.element().bytes()).map(entry).collect()
}

/// Writes a program for the types of its operands and of its results.
type Writer = dyn Fn(&[String], &[String]) -> String;

/// A custom call on a batch of any shape. A vector stands as a column, and a status as a matrix of one entry.
struct Routine {
    text: Box<Writer>,
    /// With every dimension dynamic, so that it calls the library.
    context: Context,
    /// By the types of their operands, the programs whose matrices have static sizes.
    generated: HashMap<Vec<String>, Context>,
    operands: Vec<(Element, usize)>,
}

fn program(call: &str, inputs: &[String], outputs: &[String]) -> String {
    let list = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
    let arguments = list(&mut inputs.iter().enumerate().map(|(at, ty)| format!("%a{at}: {ty}")));
    let passed = list(&mut (0..inputs.len()).map(|at| format!("%a{at}")));
    let returned = list(&mut (0..outputs.len()).map(|at| format!("%r#{at}")));
    let (count, inputs, outputs) = (outputs.len(), inputs.join(", "), outputs.join(", "));
    format!(
        "func.func @main({arguments}) -> ({outputs}) {{
           %r:{count} = stablehlo.custom_call {} : ({inputs}) -> ({outputs})
           return {returned} : {outputs}
         }}",
        call.replace("OPERANDS", &passed)
    )
}

impl Routine {
    /// `signature` has a word for each operand, `->`, and one for each result: a letter and a rank. `T` is `element`,
    /// `R` and `C` are its real and complex kin, and `I` is `i32`.
    fn new(name: &str, element: Element, signature: &str, configuration: &str) -> Routine {
        let complex = if element.part() == F32 { C64 } else { C128 };
        let parse = |word: &str| {
            let kin = ["T", "R", "C", "I"].iter().position(|letter| word.starts_with(letter)).unwrap();
            ([element, element.part(), complex, I32][kin], word[1..].parse().unwrap())
        };
        let (operands, results) = signature.split_once(" -> ").unwrap();
        let [operands, results] = [operands, results].map(|words| words.split(' ').map(parse).collect::<Vec<_>>());
        let ty = |&(element, rank): &(Element, usize)| format!("tensor<{}{element}>", "?x".repeat(rank + 1));
        let [inputs, outputs] = [&operands, &results].map(|types| types.iter().map(ty).collect::<Vec<_>>());
        let letter = ["s", "d", "c", "z"][TYPES.iter().position(|&it| it == element).unwrap()];
        let call = format!("@lapack_{letter}{name}_ffi(OPERANDS) {{mhlo.backend_config = {{{configuration}}}}}");
        let text = Box::new(move |inputs: &[String], outputs: &[String]| program(&call, inputs, outputs));
        let context = crate::context(&text(&inputs, &outputs), &Options::default());
        Routine { text, context, generated: HashMap::new(), operands }
    }

    /// Takes, for each member of a batch, its operands, and gives its results.
    fn call_batch(&mut self, members: &[&[&Matrix]]) -> weir_runtime::Result<Vec<Vec<Matrix>>> {
        let operand = |(at, &(element, rank)): (usize, &(Element, usize))| {
            let all: Vec<_> = members.iter().flat_map(|member| member[at].entries.iter().copied()).collect();
            value(element, &[members.len(), members[0][at].rows, members[0][at].columns][..=rank], &all)
        };
        let operands: Vec<_> = self.operands.iter().enumerate().map(operand).collect();
        let mut results = self.context.call("main", &operands)?;
        if generated::is_under_test() {
            results = self.call_generated(&operands, &results)?;
        }
        let result_of = |member: usize, result: &Value| {
            let [rows, columns] = [1, 2].map(|axis| result.shape().get(axis).copied().unwrap_or(1));
            Matrix { rows, columns, entries: entries(result)[member * rows * columns..][..rows * columns].into() }
        };
        Ok((0..members.len()).map(|member| results.iter().map(|result| result_of(member, result)).collect()).collect())
    }

    fn call<const N: usize>(&mut self, operands: &[&Matrix]) -> [Matrix; N] {
        self.call_batch(&[operands]).unwrap().remove(0).try_into().unwrap()
    }
}

/// An option that LAPACK spells as a letter.
fn letter(name: &str, letter: u8) -> String {
    format!("{name} = {letter} : ui8")
}

fn status(info: &Matrix) -> usize {
    info.entries[0].re as usize
}

/// A matrix of the stock, and the power of two that a routine is to get it times.
struct Case {
    name: String,
    element: Element,
    matrix: Matrix,
    exponent: i32,
}

impl Case {
    /// Asserts that `error` is what rounding leaves of numbers as large as `size`.
    #[track_caller]
    fn assert_small(&self, what: &str, error: &Matrix, size: f64) {
        let length = self.matrix.rows.max(self.matrix.columns) as f64;
        let roundings = error.norm() / (epsilon(self.element) * length * size);
        assert!(
            error.norm() == 0.0 || roundings <= ROUNDINGS,
            "{}: {what} is off by {roundings:e} roundings",
            self.name
        );
    }

    #[track_caller]
    fn assert_orthonormal(&self, what: &str, columns: &Matrix) {
        self.assert_small(what, &(&(&columns.adjoint() * columns) - &Matrix::identity(columns.columns)), 1.0);
    }
}

/// The stock in each of `shapes`. Small matrices are tried at each scale, and others at one each, in turn.
fn cases(element: Element, shapes: &[(usize, usize)]) -> Vec<Case> {
    let exponents = if element.part() == F32 { [-90, -30, 0, 30, 110] } else { [-900, -53, 0, 53, 1000] };
    let mut rng = Rng::with_seed(5);
    let mut cases = Vec::new();
    for (rows, columns) in generated::shapes_under_test(element, shapes) {
        for (kind, matrix) in stock(&mut rng, rows, columns, element.is_complex()) {
            // Of the largest shapes, which reach the blocked algorithms, single precision gets the plainest matrices.
            if rows.min(columns) > 64 && element.part() == F32 && !kind.starts_with("full") {
                continue;
            }
            let turn = cases.len() % exponents.len();
            for &exponent in if rows.max(columns) <= 8 { &exponents } else { &exponents[turn..=turn] } {
                let name = format!("{kind} {rows}x{columns}x{element} times 2^{exponent}");
                cases.push(Case { name, element, matrix: matrix.clone(), exponent });
            }
        }
    }
    cases
}

const SQUARES: [(usize, usize); 6] = [(1, 1), (2, 2), (3, 3), (8, 8), (37, 37), (131, 131)];
const RECTANGLES: [(usize, usize); 9] = [(1, 1), (2, 2), (1, 5), (5, 1), (7, 3), (3, 7), (40, 9), (37, 37), (150, 150)];

#[test]
fn every_routine_is_tested() {
    let tests = [include_str!("factors.rs"), include_str!("reductions.rs"), include_str!("spectra.rs")].concat();
    for name in weir_linalg::names() {
        assert!(tests.contains(&format!("\"{name}\"")), "no test calls `{name}`");
    }
}

#[test]
fn the_members_of_a_batch_are_apart() {
    let (mut rng, mut routine) =
        (Rng::with_seed(1), Routine::new("gesdd", C128, "T2 -> T2 R1 T2 T2 I0", &letter("mode", b'S')));
    let mut matrices = [(); 3].map(|()| Matrix::random(&mut rng, 4, 3));
    matrices[0] = matrices[0].scaled(-700);
    matrices[1].entries[5].im = f64::NAN;
    let together = routine.call_batch(&[&[&matrices[0]], &[&matrices[1]], &[&matrices[2]]]).unwrap();
    assert_eq!(together.iter().map(|results| status(&results[4])).collect::<Vec<_>>(), [0, 1, 0]);
    for at in [0, 2] {
        assert_eq!(together[at], routine.call::<5>(&[&matrices[at]]));
    }
}

#[test]
fn no_result_depends_on_the_count_of_threads() {
    let mut rng = Rng::with_seed(3);
    let (large, small) = (Matrix::random(&mut rng, 230, 230).real(), Matrix::random(&mut rng, 20, 20).real());
    for (name, signature) in [("getrf", "T2 -> T2 I1 I0"), ("geqrf", "T2 -> T2 T1")] {
        let results_on = |threads| {
            let mut routine = Routine::new(name, F32, signature, "");
            let options = weir_runtime::Options { threads: std::num::NonZero::new(threads), ..Default::default() };
            routine.context = Context::with_options(routine.context.module(), options).unwrap();
            [routine.call_batch(&[&[&large]]).unwrap(), routine.call_batch(&[&[&small][..]; 45]).unwrap()]
        };
        let alone = results_on(1);
        assert!(alone == results_on(5) && alone[1].iter().all(|member| *member == alone[1][0]), "{name}");
    }
}

/// The compiler refuses such a custom call, so this calls the library's import itself.
#[test]
fn an_option_that_is_not_supported_is_an_error() {
    let text = "func.func private @weir.potrf(tensor<1x1xf64>, i32) -> (tensor<1x1xf64>, tensor<i32>)
    func.func @main(%uplo: i32) {
      %a = stablehlo.constant dense<4.0> : tensor<1x1xf64>
      %r:2 = func.call @weir.potrf(%a, %uplo) : (tensor<1x1xf64>, i32) -> (tensor<1x1xf64>, tensor<i32>)
      return
    }";
    let mut context = crate::context(text, &Options::default());
    context.call("main", [i32::from(b'L')]).unwrap();
    let error = context.call("main", [i32::from(b'O')]).unwrap_err().to_string();
    assert!(error.contains("one of its options"), "{error}");
}
