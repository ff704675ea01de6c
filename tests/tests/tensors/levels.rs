//! What each level of the IR looks like, and that its text stands for the same program.

use weir::pipeline::Level;
use weir::{Compiler, CpuLevel, Device, Options};
use weir_runtime::Value;

use crate::{compile, context, text_at};

const DECAY: &str = include_str!("../../programs/decay.mlir");
const LAYER: &str = include_str!("../../programs/layer.mlir");
const LEVELS: [Level; 4] = [Level::Input, Level::Flow, Level::Hal, Level::Vm];

fn avx2() -> Options {
    Options { cpu: vec![CpuLevel::X86_64V3], ..Options::default() }
}

/// A kernel's name ends in a hash of its content, which says nothing to a reader.
fn without_hashes(text: &str) -> String {
    let hides = |word: &str| word.len() >= 16 && word.bytes().take(16).all(|byte| byte.is_ascii_hexdigit());
    text.split_inclusive('_')
        .map(|word| if hides(word) { format!("hash{}", &word[16..]) } else { word.into() })
        .collect()
}

#[test]
fn a_small_program_at_every_level() {
    for level in LEVELS {
        insta::assert_snapshot!(
            format!("decay_{level:?}").to_lowercase(),
            without_hashes(&text_at(level, DECAY, &avx2()))
        );
    }
}

#[test]
fn a_layer_fuses() {
    insta::assert_snapshot!(without_hashes(&text_at(Level::Flow, LAYER, &avx2())));
}

#[test]
fn text_at_each_level_prints_the_same_again_in_both_forms() {
    let vm = Options { device: Device::Vm, ..Options::default() };
    for (source, level, options) in
        [DECAY, LAYER].into_iter().flat_map(|source| LEVELS.map(|level| (source, level, &vm)))
    {
        let text = text_at(level, source, options);
        let compiler = Compiler::new("again.mlir", &text, options);
        let generic = compiler.print(&compiler.input().unwrap(), true, true);
        assert_eq!(text_at(Level::Input, &generic, options), text);
    }
}

#[test]
fn text_at_each_level_runs_at_every_size() {
    for (level, size) in LEVELS.into_iter().flat_map(|level| [0, 1, 9, 70_001].map(|size| (level, size))) {
        let mut context = context(&text_at(level, DECAY, &Options::default()), &Options::default(), 2);
        let start: Vec<_> = (0..size).map(|at| at as f32 * 8.0).collect();
        let args = [
            Value::from_slice(&[size], &start),
            Value::from_vec(&[size], vec![0.5f32; size]),
            Value::from_vec(&[], vec![3]),
        ];
        let results = context.call("main", args.map(Result::unwrap)).unwrap();
        assert!(results[0].as_slice::<f32>().unwrap().iter().copied().eq((0..size).map(|at| at as f32)));
    }
}

#[test]
fn dynamic_shapes_that_differ_stop_the_run_at_their_op() {
    let args =
        [Value::from_vec(&[3], vec![1f32; 3]), Value::from_vec(&[2], vec![1f32; 2]), Value::from_vec(&[], vec![1])];
    let error = context(DECAY, &Options::default(), 1).call("main", args.map(Result::unwrap)).unwrap_err().to_string();
    assert!(error.contains("shapes") && error.contains("test.mlir:10:13"), "{error}");
}

#[test]
fn a_rebuild_after_an_edit_equals_a_cold_build() {
    let mut compiler = Compiler::new("test.mlir", LAYER, &avx2());
    let before = compiler.compile().unwrap();
    let edited = LAYER.replace("stablehlo.divide", "stablehlo.multiply");
    compiler.set_text(&edited);
    let after = compiler.compile().unwrap();
    assert!(after != before && after == compile(&edited, &avx2()));
}

#[test]
fn files_as_people_save_them_give_the_same_ir() {
    let variants = [
        LAYER.replace('\n', "\r\n"),
        LAYER.replace('\n', "\r"),
        format!("\u{feff}{LAYER}"),
        LAYER.replace("  ", "\t"),
        LAYER.trim_end().into(),
    ];
    for variant in variants {
        assert_eq!(text_at(Level::Flow, &variant, &avx2()), text_at(Level::Flow, LAYER, &avx2()));
    }
}

#[test]
fn a_reduction_that_is_broadcast_along_a_dynamic_axis_runs_once() {
    let text = "func.func @main(%x: tensor<?x?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
        : (tensor<?x?xi32>, tensor<i32>) -> tensor<?xi32>
      %first = stablehlo.slice %sums [0:1] : (tensor<?xi32>) -> tensor<1xi32>
      %result = chlo.broadcast_add %y, %first : (tensor<?xi32>, tensor<1xi32>) -> tensor<?xi32>
      return %result : tensor<?xi32>
    }";
    let length = 20_000;
    let ones = |shape: &[usize]| Value::from_vec(shape, vec![1; length]).unwrap();
    let mut context = context(text, &Options::default(), 1);
    // A sum for each result would burn hundreds of times as much.
    context.set_fuel(Some(length as u64));
    let results = context.call("main", [ones(&[1, length]), ones(&[length])]).unwrap();
    assert_eq!(results[0].as_slice::<i32>().unwrap(), vec![length as i32 + 1; length]);
}
