//! Rounding toward zero and flushing at run time give what the folder's software arithmetic gives.

use std::fmt::Write;

use weir::{Compiler, Options};
use weir_runtime::{Context, Element, Value};

use crate::{hosts, list, module};

const SAMPLES: usize = 150;

/// Floats of like size, floats near both ends of the range, and integers of every length.
fn sample(rng: &mut fastrand::Rng, element: Element) -> u64 {
    let Some(format) = element.float_format() else {
        return element.truncate((rng.i64(..) >> rng.u32(..64)) as u64 | 1);
    };
    let magnitude = match rng.u8(..8) {
        0 => rng.u64(..4 << format.mantissa_bits),
        1 => format.largest() + 1 - rng.u64(..4 << format.mantissa_bits) * rng.u64(..2),
        2 => rng.u64(..format.largest()),
        3 => format.encode(rng.u8(..4).into()),
        _ => format.encode(rng.f64() * 3.0),
    };
    magnitude | (format.sign_bit() * rng.u64(..2))
}

#[test]
fn each_mode_agrees_with_the_folder() {
    use Element::*;
    let arithmetic = [F32, F64]
        .into_iter()
        .flat_map(|ty| ["addf", "subf", "mulf", "divf"].map(|op| (format!("arith.{op}"), 2, ty, ty)));
    let casts =
        [("truncf", F64, F32), ("sitofp", I64, F32), ("sitofp", I64, F64), ("uitofp", I32, F32), ("uitofp", I64, F64)];
    let casts = casts.map(|(op, from, to)| (format!("arith.{op}"), 1, from, to));
    let mut rng = fastrand::Rng::with_seed(3);
    for (op, arity, from, to) in arithmetic.chain(casts).chain([("math.fma".into(), 3, F32, F32)]) {
        for attributes in [r#"rounding = "toward_zero""#, r#"denormals = "flush""#] {
            let samples: Vec<Vec<u64>> =
                (0..SAMPLES).map(|_| (0..arity).map(|_| sample(&mut rng, from)).collect()).collect();
            let types = if arity == 1 { format!("{from} to {to}") } else { from.to_string() };
            let applied = |name: &str| format!("{op} {} : {types}", list(arity, ", ", |at| format!("%{name}_{at}")));
            let (results, mut body) = (list(SAMPLES, ", ", |_| to.to_string()), String::new());
            for (number, operands) in samples.iter().enumerate() {
                for (at, bits) in operands.iter().enumerate() {
                    _ = writeln!(body, "%x{number}_{at} = arith.constant {bits:#x} : {from}");
                }
                _ = writeln!(body, "%r{number} = {}", applied(&format!("x{number}")));
            }
            let names = list(SAMPLES, ", ", |number| format!("%r{number}"));
            let folded = format!(
                "func.func @main() -> ({results}) attributes {{{attributes}}} {{\n{body}return {names} : {results}\n}}"
            );
            let image = Compiler::new("folded.mlir", &*folded, &Options::default())
                .compile_with(None, |image| image.to_string());
            assert_eq!(image.unwrap().lines().filter(|line| line.contains(" = ")).count(), 0, "{op} is not folded");
            let expected = Context::new(&module(&folded, &Options::default())).unwrap().call("main", &[]).unwrap();

            let parameters = list(arity, ", ", |at| format!("%x_{at}: {from}"));
            let text = format!(
                "func.func @main({parameters}) -> {to} attributes {{{attributes}}} {{\n%r = {}\nreturn %r : {to}\n}}",
                applied("x")
            );
            let number = |value: &Value| {
                to.float_format()
                    .unwrap()
                    .decode(value.as_bytes().iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            };
            for options in hosts() {
                let mut context = Context::new(&module(&text, &options)).unwrap();
                for (operands, expected) in samples.iter().zip(&expected) {
                    let value = |bits: &u64| {
                        Value::from_bytes(from, &[], &bits.to_le_bytes()[..from.bytes()]).unwrap().into_owned().unwrap()
                    };
                    let actual = &context.call("main", operands.iter().map(value)).unwrap()[0];
                    assert!(
                        actual == expected || number(actual).is_nan() && number(expected).is_nan(),
                        "{op} {operands:x?}, {attributes}: {actual:?}, not {expected:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_root_and_a_narrow_sum_round_toward_zero() {
    let text = r#"func.func @main(%x: f32) -> (f32, f32) attributes {rounding = "toward_zero"} {
      %root = math.sqrt %x : f32
      %half = arith.truncf %x : f32 to f16
      %tiny = arith.constant -0.0001 : f16
      %sum = arith.addf %half, %tiny : f16
      %wide = arith.extf %sum : f16 to f32
      return %root, %wide : f32, f32
    }"#;
    // The nearest root of 5 is above the true one.
    let expected = [Value::from(5f32.sqrt().next_down()), Value::from(5.0 - 1f32 / 256.0)];
    for options in hosts() {
        assert_eq!(Context::new(&module(text, &options)).unwrap().call("main", [5f32]).unwrap(), expected);
    }
}

#[test]
fn tensors_cannot_be_given_a_mode() {
    for operand in ["stablehlo.constant dense<3.0> : tensor<4xf32>", "stablehlo.abs %x : tensor<4xf32>"] {
        let text = format!(
            r#"func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> attributes {{rounding = "toward_zero"}} {{
              %one = stablehlo.constant dense<1.0> : tensor<4xf32>
              %y = {operand}
              %third = stablehlo.divide %one, %y : tensor<4xf32>
              return %third : tensor<4xf32>
            }}"#
        );
        let error = Compiler::new("test.mlir", &*text, &Options::default()).compile().unwrap_err();
        assert!(error.to_string().contains("asks to round toward zero"), "{error}");
    }
}
