//! Bad text gets every error, each with its cause and place.

use weir::{Compiler, Options};

fn errors(text: &str) -> String {
    Compiler::new("bad.mlir", text, &Options::default()).compile().expect_err(text).to_string()
}

#[test]
fn the_parser_recovers_and_reports_each_fault() {
    insta::assert_snapshot!(errors(include_str!("../../programs/faults.txt")));
}

#[test]
fn each_limit_is_a_refusal() {
    let function = |ty: String| format!("func.func private @f({ty})");
    let cases = [
        (function(format!("{}i32{}", "tuple<".repeat(100_000), ">".repeat(100_000))), "nests deeper"),
        (format!("func.func @f(%c: i1) {{ {}", "scf.if %c {".repeat(100_000)), "nests deeper"),
        (function(format!("tensor<{}f32>", "1x".repeat(33))), "more dimensions"),
        (function("tensor<99999999999x99999999999xf32>".into()), "more elements"),
    ];
    for (text, cause) in cases {
        assert!(errors(&text).contains(cause), "{cause}");
    }
}

#[test]
fn altered_text_compiles_or_is_refused() {
    let sources = [
        include_str!("../../programs/layer.mlir"),
        include_str!("../../programs/decay.mlir"),
        include_str!("../../programs/checks/indexing.mlir"),
        include_str!("../../programs/checks/windows.mlir"),
    ];
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(0), 0);
    let rounds = std::env::var("WEIR_ALTERED_TEXTS").map_or(400, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let text = sources[rng.usize(..sources.len())];
        let mut words: Vec<_> = text.split_inclusive(|c: char| !c.is_alphabetic()).collect();
        let (at, from) = (rng.usize(..words.len()), rng.usize(..words.len()));
        words[at] = [words[from], "", "0", "-1", "9", "?", "é"][rng.usize(..7)];
        let altered = words.concat();
        let compile =
            || Compiler::new("bad.mlir", &altered, &Options::default()).compile().map_err(|error| error.to_string());
        if let Err(message) = std::panic::catch_unwind(compile).unwrap_or_else(|_| panic!("{altered}")) {
            assert!(message.starts_with("error: bad.mlir:"), "{message}");
            refused += 1;
        }
    }
    assert!(refused > rounds / 2);
}

#[test]
fn a_rounding_mode_is_never_dropped() {
    for op in ["arith.truncf %x upward : f32 to f16", "\"arith.truncf\"(%x) <{roundingmode = 3 : i32}> : (f32) -> f16"]
    {
        assert!(
            errors(&format!("func.func @f(%x: f32) {{ %y = {op} \n return }}")).contains("only rounding mode"),
            "{op}"
        );
    }
}

#[test]
fn a_comparison_takes_its_sign_from_its_operands() {
    let text = "func.func @f(%x: tensor<i32>) {
      %y = stablehlo.compare LT, %x, %x, UNSIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      return
    }";
    assert!(errors(text).contains("contradicts the sign of i32"));
}

#[test]
fn an_op_without_its_region_is_an_error_beside_other_faults() {
    for rest in ["", "%z = stablehlo.unknown"] {
        let text = format!(
            "func.func @f(%x: tensor<2xi32>) {{
              %y = \"stablehlo.sort\"(%x) {{dimension = 0}} : (tensor<2xi32>) -> tensor<2xi32>
              {rest}
              return
            }}"
        );
        assert!(errors(&text).contains("region"), "{rest}");
    }
}
