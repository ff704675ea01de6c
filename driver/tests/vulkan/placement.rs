//! Which device each dispatch runs on, and what moves between them.

use crate::Folder;

/// Two products around some work in `f64`.
const MIXED: &str = "
func.func @main(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %a = stablehlo.dot %x, %x : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  %wide = stablehlo.convert %a : (tensor<64x64xf32>) -> tensor<64x64xf64>
  %root = stablehlo.sqrt %wide : tensor<64x64xf64>
  %narrow = stablehlo.convert %root : (tensor<64x64xf64>) -> tensor<64x64xf32>
  %b = stablehlo.dot %narrow, %x : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  return %b : tensor<64x64xf32>
}";

/// A product and a light step, each between two calls to a library.
const BETWEEN: &str = "
func.func @main(%x: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %a = stablehlo.cholesky %x, lower = true : tensor<512x512xf32>
  %heavy = stablehlo.dot %a, %x : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
  %b = stablehlo.cholesky %heavy, lower = true : tensor<512x512xf32>
  %light = stablehlo.add %b, %x : tensor<512x512xf32>
  %c = stablehlo.cholesky %light, lower = true : tensor<512x512xf32>
  return %c : tensor<512x512xf32>
}";

/// The matrix is too large for generated code. It is `x` followed by a diagonal of ones.
const FACTORISATION: &str = "
func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %i = stablehlo.iota dim = 0 : tensor<16x16xi32>
  %j = stablehlo.iota dim = 1 : tensor<16x16xi32>
  %diagonal = stablehlo.compare EQ, %i, %j : (tensor<16x16xi32>, tensor<16x16xi32>) -> tensor<16x16xi1>
  %identity = stablehlo.convert %diagonal : (tensor<16x16xi1>) -> tensor<16x16xf32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %matrix = stablehlo.dynamic_update_slice %identity, %x, %zero, %zero
    : (tensor<16x16xf32>, tensor<2x2xf32>, tensor<i32>, tensor<i32>) -> tensor<16x16xf32>
  %a = stablehlo.cholesky %matrix, lower = true : tensor<16x16xf32>
  %corner = stablehlo.slice %a [0:2, 0:2] : (tensor<16x16xf32>) -> tensor<2x2xf32>
  return %corner : tensor<2x2xf32>
}";

const MIX: &str = "--device=cpu,vulkan --vulkan-features=none";

#[test]
fn products_run_on_the_gpu_and_light_work_follows_its_neighbours() {
    let on_gpu = |text: &str| {
        let flow = Folder::new().write("in.mlir", text).run(&format!("weir compile in.mlir {MIX} --compile-to=flow"));
        flow.lines().filter(|line| line.contains("flow.dispatch")).map(|line| line.contains("_gpu")).collect::<Vec<_>>()
    };
    assert_eq!(on_gpu(MIXED), [true, false, true]);
    assert_eq!(on_gpu(BETWEEN), [true, false]);
}

#[test]
#[ignore = "needs Vulkan"]
fn mixed_devices_give_the_result_of_one() {
    let folder = Folder::new();
    let run = |flags: &str| {
        folder.write("mixed.mlir", MIXED).run(&format!("weir run mixed.mlir --input=64x64xf32=3 {flags}"))
    };
    for flags in [MIX, &format!("{MIX} --host=native"), "--device=vm,vulkan --vulkan-features=none -O0"] {
        assert_eq!(run(flags), run(""), "{flags}");
    }
}

#[test]
fn on_vulkan_alone_the_op_and_the_way_out_are_named() {
    let (folder, flags) = (Folder::new(), "--device=vulkan --vulkan-features=i64");
    let message = folder.write("mixed.mlir", MIXED).refusal(&format!("weir compile mixed.mlir {flags}"));
    for wanted in ["mixed.mlir:4:", "stablehlo.convert", "needs f64", "--device=cpu,vulkan", "--demote=f64"] {
        assert!(message.contains(wanted), "{message}");
    }
    folder.run(&format!("weir compile mixed.mlir {flags} --demote=f64"));
    let message = folder.write("call.mlir", FACTORISATION).refusal(&format!("weir compile call.mlir {flags}"));
    assert!(message.contains("stablehlo.cholesky") && message.contains("--device=cpu,vulkan"), "{message}");
}

#[test]
#[ignore = "needs Vulkan"]
fn a_warm_call_is_one_submission_that_uploads_nothing() {
    let text = "
    func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %w = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
      %a = stablehlo.dot %x, %w : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
      %b = stablehlo.dot %w, %x : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
      %c = stablehlo.dot %a, %b : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
      return %c : tensor<2x2xf32>
    }";
    let line = "weir bench in.mlir --device=vulkan --input=2x2xf32=1 --seconds=0";
    let (_, printed) = Folder::new().write("in.mlir", text).behind_stand_in(line, "trace");
    let calls: Vec<_> =
        printed.lines().last().unwrap().split_inclusive('S').map(|call| call.trim_start_matches('B')).collect();
    // The first two products need no barrier between them. The last copy brings the result.
    assert_eq!(calls, ["CCBDDBDBCBS", "DDBDBCBS", "DDBDBCBS", "DDBDBCBS"]);
}

#[test]
#[ignore = "needs Vulkan"]
fn a_library_call_runs_on_the_cpu() {
    let folder = Folder::new();
    let printed =
        folder.write("call.mlir", FACTORISATION).run("weir run call.mlir --device=cpu,vulkan --input=2x2xf32=4,2,2,10");
    assert_eq!(printed, "result[0]: 2x2xf32=[2 0][1 3]\n");
}

#[test]
#[ignore = "needs Vulkan"]
#[allow(unsafe_code)]
fn values_and_globals_keep_their_meaning_from_call_to_call_on_many_threads() {
    use weir_runtime::{Context, Module, Value};
    let text = "
    util.global private mutable @total = dense<0> : tensor<4xi32>
    func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
      %weights = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
      %old = util.global.load @total : tensor<4xi32>
      %term = stablehlo.multiply %x, %weights : tensor<4xi32>
      %new = stablehlo.add %old, %term : tensor<4xi32>
      util.global.store %new, @total : tensor<4xi32>
      return %new : tensor<4xi32>
    }";
    let options = weir::Options { device: weir::Device::Vulkan, ..weir::Options::default() };
    let bytes = weir::Compiler::new("total.mlir", text, &options).compile().unwrap();
    // SAFETY: the compiler under test has just made these bytes.
    let module = unsafe { Module::load_trusted(&bytes) }.unwrap();
    let calls = || {
        let (mut context, mut borrowed) = (Context::new(&module).unwrap(), [1; 4]);
        let first = context.call("main", [Value::from_slice(&[4], &borrowed).unwrap()]).unwrap();
        borrowed[0] = 10;
        context.call("main", [Value::from_slice(&[4], &borrowed).unwrap()]).unwrap();
        let third = context.call("main", &first).unwrap();
        assert_eq!(first[0].as_slice::<i32>().unwrap(), [1, 2, 3, 4]);
        assert_eq!(context.call("main", third).unwrap()[0].as_slice::<i32>().unwrap(), [24, 24, 60, 120]);
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(calls)));
}
