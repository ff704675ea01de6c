//! The `fold` pass: what it makes of each file in `cases`, what it must leave, and how it scales.

use std::fmt::Write;

use weir::pipeline::{Level, PASSES, Pass};
use weir::{Compiler, CpuLevel, Options};
use weir_runtime::{Context, Module, Value};

fn options() -> Options {
    Options { cpu: vec![CpuLevel::X86_64V3], ..Options::default() }
}

/// The text after `passes`, each of whose results is verified.
fn after(passes: &[&str], source: &str, options: &Options) -> String {
    let compiler = Compiler::new("test.mlir", source, options);
    let mut ir = compiler.input().unwrap_or_else(|error| panic!("{error}"));
    for name in passes {
        ir = compiler.run_pass(Pass::named(name).unwrap(), &ir).unwrap();
        compiler.verify(&ir).unwrap_or_else(|error| panic!("{error}"));
    }
    compiler.print(&ir, false, false)
}

fn folded(source: &str) -> String {
    after(&["fold"], source, &options())
}

fn context(source: &str) -> Context {
    let bytes = Compiler::new("test.mlir", source, &Options { cpu: Vec::new(), ..options() }).compile().unwrap();
    Context::new(&Module::load(&bytes).unwrap()).unwrap()
}

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let text = folded(include_str!(concat!("cases/", stringify!($name), ".mlir")));
            insta::assert_snapshot!(text);
            assert_eq!(folded(&text).lines().count(), text.lines().count(), "a second run finds more");
        }
    )*};
}

cases!(expressions floats control memory traps);

#[test]
fn memory_state_is_printed() {
    insta::assert_snapshot!(after(&["print-memory-state"], include_str!("cases/memory.mlir"), &options()));
}

#[test]
fn only_fast_math_changes_a_float_result() {
    let source = "func.func @f(%x: f32, %y: f32) -> f32 {
        %zero = arith.constant 0.0 : f32
        %product = arith.mulf %x, %y : f32
        %same = arith.addf %y, %zero : f32
        %sum = arith.addf %product, %same : f32
        return %sum : f32
    }";
    assert_eq!(folded(source).matches("arith.addf").count(), 2);
    let fast = after(&["fold"], source, &Options { fast_math: true, ..options() });
    assert!(fast.contains("math.fma %0, %1, %1") && !fast.contains("arith."), "{fast}");
}

#[test]
fn the_target_decides_how_to_divide() {
    let source = "hal.kernel @k(%part: index, %parts: index, %x: i32, %out: memref<?xi32>) {
        %ten = arith.constant 10 : i32
        %tenth = arith.divui %x, %ten : i32
        memref.store %tenth, %out[%part] : memref<?xi32>
        return
    }";
    assert!(after(&["fold-kernels"], source, &options()).contains("arith.mului_extended"));
    assert!(after(&["fold-kernels"], source, &Options { cpu: Vec::new(), ..options() }).contains("arith.divui"));
}

#[test]
fn what_traps_still_traps() {
    let mut context = context(include_str!("cases/traps.mlir"));
    for name in ["unused_quotient", "zero_over_anything", "constant_overflow", "unused_load", "store_out_of_bounds"] {
        assert!(context.call(name, [Value::from(0i32)]).is_err(), "{name}");
    }
    assert!(context.call("division_in_a_loop_that_never_runs", [Value::from(0i32)]).is_ok());
}

/// `count` additions and multiplications, each of the one before or in a wide tree.
fn expression(count: usize, is_chain: bool, start: &str) -> String {
    let mut text =
        format!("func.func @f(%a: i32) -> i32 {{\n%k = arith.constant 3 : i32\n%v0 = arith.addi {start}, %k : i32\n");
    for at in 1..count {
        _ = match (is_chain, at.checked_sub(count / 2)) {
            (true, _) => {
                writeln!(text, "%v{at} = arith.{} %v{}, %k : i32", ["addi", "addi", "muli", "xori"][at % 4], at - 1)
            }
            (false, None) => {
                writeln!(text, "%c{at} = arith.constant {at} : i32\n%v{at} = arith.xori {start}, %c{at} : i32")
            }
            (false, Some(pair)) => {
                writeln!(text, "%v{at} = arith.addi %v{}, %v{} : i32", 2 * pair, (2 * pair + 1).min(at - 1))
            }
        };
    }
    text + &format!("return %v{} : i32\n}}", count - 1)
}

#[test]
fn long_and_wide_expressions_fold_without_recursion_to_the_same_text() {
    for is_chain in [true, false] {
        assert!(folded(&expression(6000, is_chain, "%k")).lines().count() < 6);
        let source = expression(6000, is_chain, "%a");
        assert_eq!(folded(&source), folded(&source));
    }
}

#[test]
fn the_egraph_is_drawn_with_both_forms() {
    let source = "func.func @f(%x: i32) -> i32 {
        %eight = arith.constant 8 : i32
        %y = arith.muli %x, %eight : i32
        return %y : i32
    }";
    let compiler = Compiler::new("test.mlir", source, &options());
    let dot = compiler.egraphs(&compiler.input().unwrap());
    let is_shared = dot.split("subgraph").any(|class| class.contains("arith.muli") && class.contains("arith.shli"));
    assert!(dot.starts_with("digraph") && is_shared, "{dot}");
}

#[test]
fn constant_tensors_are_evaluated_or_computed_once() {
    let source = include_str!("cases/tensors.mlir");
    let flow: Vec<_> = PASSES.iter().filter(|pass| pass.level <= Level::Flow).map(|pass| pass.name).collect();
    let text = after(&flow, source, &options());
    let body = |name: &str| text.split("func.func ").find(|function| function.starts_with(name)).unwrap();
    assert!(body("@small").contains("dense<[17, 39]>") && !body("@small").contains("dispatch"), "{text}");
    assert!(body("@float_sum").contains("util.global.store"), "{text}");
    assert!(!body("@splat").contains("util.global") && text.len() < 10_000, "{text}");

    for source in [source, &text] {
        let mut context = context(source);
        for _ in 0..2 {
            let results = context.call("float_sum", [Value::from_slice(&[1], &[1f32]).unwrap()]).unwrap();
            assert_eq!(results[0].as_slice::<f32>().unwrap(), [1.0, 2000.0 * 1999.0 / 2.0]);
        }
    }
}
