//! Results in the caller's memory, donated arguments and `ndarray`.

use ndarray::{Array2, arr2, s};
use weir::{Device, Options};
use weir_runtime::{Context, ErrorKind, Module, Output, Value};

use crate::{compile, context};

/// Its results are made in the opposite order to that in which they are returned.
const PAIR: &str = "func.func @main(%x: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) {
  %squares = stablehlo.multiply %x, %x : tensor<?xi32>
  %turned = stablehlo.reverse %squares, dims = [0] : tensor<?xi32>
  return %turned, %squares, %x : tensor<?xi32>, tensor<?xi32>, tensor<?xi32>
}";

const DOUBLE: &str = "func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = stablehlo.add %x, %x : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}";

fn portable(text: &str) -> Module {
    Module::load(&compile(text, &Options { device: Device::Vm, ..Options::default() })).unwrap()
}

#[test]
fn each_result_reaches_its_own_output_at_every_call() {
    for mut context in [context(PAIR, &Options::default(), 2), Context::new(&portable(PAIR)).unwrap()] {
        for x in [[1, 2, 3], [4, 5, 6], [7, 8, -9]] {
            let [mut turned, mut squares, mut same] = [[-1; 3]; 3];
            let mut outputs = [&mut turned, &mut squares, &mut same].map(Output::from);
            context.call_into("main", [Value::from_slice(&[3], &x).unwrap()], &mut outputs).unwrap();
            assert_eq!([turned, squares, same], [[x[2], x[1], x[0]].map(|x| x * x), x.map(|x| x * x), x]);
        }
    }
}

#[test]
fn a_result_in_the_callers_memory_takes_none_of_the_contexts() {
    let limits = weir_runtime::Options { max_memory: Some(1000), ..Default::default() };
    let mut context = Context::with_options(&portable(DOUBLE), limits).unwrap();
    let (x, mut y) = (Array2::from_elem((30, 40), 1.5f32), Array2::<f32>::zeros((30, 40)));
    context.call_into("main", [x.view()], &mut [y.view_mut().try_into().unwrap()]).unwrap();
    assert!(y.iter().all(|&element| element == 3.0));
    assert!(context.call("main", [x.view()]).unwrap_err().message().contains("out of memory"));
}

#[test]
fn an_output_that_does_not_fit_is_named() {
    let (mut context, x) = (context(DOUBLE, &Options::default(), 1), arr2(&[[1f32, 2.0]]));
    let mut refusal = |outputs: &mut [Output]| context.call_into("main", [x.view()], outputs).unwrap_err().to_string();
    assert_eq!(
        refusal(&mut [(&mut [0f32; 3]).into()]),
        "result 0 of @main: it is 1x2xf32, but its output holds 3 of f32"
    );
    assert_eq!(
        refusal(&mut [(&mut [0i32; 2]).into()]),
        "result 0 of @main: it is 1x2xf32, but its output holds 2 of i32"
    );
    assert!(refusal(&mut []).ends_with("needs an output for each result, but was given 0"));
    assert!(Output::try_from(Array2::<f32>::zeros((2, 2)).view_mut().reversed_axes()).is_err());
}

#[test]
fn a_global_keeps_nothing_of_an_output() {
    let text = "util.global private mutable @kept = dense<0> : tensor<2xi32>
      func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
        %old = util.global.load @kept : tensor<2xi32>
        %new = stablehlo.add %old, %x : tensor<2xi32>
        util.global.store %new, @kept : tensor<2xi32>
        return %new : tensor<2xi32>
      }";
    let mut context = context(text, &Options::default(), 1);
    for round in 1..4 {
        let mut total = vec![99; 2];
        context.call_into("main", [Value::from_slice(&[2], &[1, 10]).unwrap()], &mut [(&mut total).into()]).unwrap();
        assert_eq!(total, [round, 10 * round]);
        total.fill(-1);
    }
}

#[test]
fn arrays_of_any_layout_give_the_same_result_and_a_row_major_one_is_not_copied() {
    let (mut context, x) = (context(DOUBLE, &Options::default(), 1), arr2(&[[1f32, 2.0, 3.0], [4.0, 5.0, 6.0]]));
    assert_eq!(Value::from(x.view()).as_bytes().as_ptr(), x.as_ptr().cast());
    for view in [x.view(), x.t(), x.slice(s![..;-1, ..;2]), x.slice(s![1.., ..]), x.slice(s![..0, ..])] {
        assert_eq!(context.call("main", [view]).unwrap()[0].as_array::<f32>().unwrap(), (&view * 2.0).into_dyn());
    }
    let owned = [x.clone().slice_move(s![1.., ..]), x.clone().reversed_axes()];
    assert!(owned.iter().all(|array| Value::from(array.clone()) == Value::from(array.view())));
}

#[test]
fn a_donated_cache_is_never_copied() {
    let text = "func.func @main(%cache: tensor<64x8xf32> {tf.aliasing_output = 0 : i32}, %at: tensor<i32>)
        -> (tensor<64x8xf32>, tensor<8xf32>) {
      %first = stablehlo.constant dense<0> : tensor<i32>
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %row = stablehlo.constant dense<2.0> : tensor<1x8xf32>
      %new = stablehlo.dynamic_update_slice %cache, %row, %at, %first
        : (tensor<64x8xf32>, tensor<1x8xf32>, tensor<i32>, tensor<i32>) -> tensor<64x8xf32>
      %sums = stablehlo.reduce(%new init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<64x8xf32>, tensor<f32>) -> tensor<8xf32>
      return %new, %sums : tensor<64x8xf32>, tensor<8xf32>
    }";
    let (mut context, mut cache) = (context(text, &Options::default(), 2), Value::from(Array2::<f32>::zeros((64, 8))));
    let address = cache.as_bytes().as_ptr();
    for at in 0..64 {
        let mut results = context.call("main", [cache, at.into()]).unwrap();
        assert_eq!(results[1].as_slice::<f32>().unwrap(), [2.0 * (at + 1) as f32; 8]);
        cache = results.swap_remove(0);
        assert_eq!(cache.as_bytes().as_ptr(), address);
    }
}

#[test]
fn weights_that_change_in_place_between_calls_are_read_again() {
    let text = "func.func @main(%x: tensor<40x70xf32>, %w: tensor<70x90xf32>) -> tensor<40x90xf32> {
      %y = stablehlo.dot %x, %w : (tensor<40x70xf32>, tensor<70x90xf32>) -> tensor<40x90xf32>
      return %y : tensor<40x90xf32>
    }";
    let mut context = context(text, &Options::default(), 2);
    let (x, mut weights) = (Array2::<f32>::ones((40, 70)), Array2::<f32>::zeros((70, 90)));
    for weight in [1.0, 2.0, -3.0] {
        weights.fill(weight);
        assert_eq!(
            context.call("main", [x.view(), weights.view()]).unwrap()[0].as_slice::<f32>().unwrap(),
            [70.0 * weight; 3600]
        );
    }
}

#[test]
fn a_library_routine_keeps_to_the_limits_even_on_an_empty_batch() {
    let module = portable(
        "func.func @main(%x: tensor<0x3000x3000xf32>) -> tensor<0x3000x3000xf32> {
          %y = stablehlo.cholesky %x, lower = true : tensor<0x3000x3000xf32>
          return %y : tensor<0x3000x3000xf32>
        }",
    );
    for (max_memory, kind) in [(Some(1 << 20), ErrorKind::OutOfMemory), (Some(1 << 40), ErrorKind::OutOfFuel)] {
        let limits = weir_runtime::Options { max_memory, fuel: Some(10_000), ..Default::default() };
        let empty = Value::from_slice::<f32>(&[0, 3000, 3000], &[]).unwrap();
        assert_eq!(Context::with_options(&module, limits).unwrap().call("main", [empty]).unwrap_err().kind(), kind);
    }
}
