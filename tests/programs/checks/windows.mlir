func.func @a_pool_gives_its_gradient_to_the_first_maximum() {
  %x = stablehlo.constant dense<[1.0, 5.0, 5.0, 2.0, 0.0]> : tensor<5xf32>
  %g = stablehlo.constant dense<[1.0, 10.0, 100.0]> : tensor<3xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %r = "stablehlo.select_and_scatter"(%x, %g, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 2>, padding = dense<1> : tensor<1x2xi64>}
    : (tensor<5xf32>, tensor<3xf32>, tensor<f32>) -> tensor<5xf32>
  check.expect_eq_const %r, dense<[0.0, 11.0, 0.0, 100.0, 0.0]> : tensor<5xf32>
  return
}

func.func @a_transposed_convolution_with_a_reversed_kernel() {
  %x = stablehlo.constant dense<[[[1.0], [2.0], [3.0]]]> : tensor<1x3x1xf32>
  %k = stablehlo.constant dense<[[[1.0]], [[10.0]]]> : tensor<2x1x1xf32>
  %r = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
    window = {pad = [[1, 1]], lhs_dilate = [2], reverse = [true]}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<1x3x1xf32>, tensor<2x1x1xf32>) -> tensor<1x6x1xf32>
  check.expect_eq_const %r, dense<[[[1.0], [10.0], [2.0], [20.0], [3.0], [30.0]]]> : tensor<1x6x1xf32>
  return
}

// In bf16 alone the sum would stop growing at 256.
func.func @a_long_sum_of_small_floats_is_carried_wider() {
  %x = stablehlo.constant dense<1.0> : tensor<4096xbf16>
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %r = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<4096xbf16>, tensor<bf16>) -> tensor<bf16>
  check.expect_eq_const %r, dense<4096.0> : tensor<bf16>
  return
}

// One running total in f32 would be off by about 1.
func.func @a_long_column_sum_is_summed_in_blocks() {
  %x = stablehlo.constant dense<0.1> : tensor<100000x8xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<100000x8xf32>, tensor<f32>) -> tensor<8xf32>
  check.expect_almost_eq_const %r, dense<10000.0> : tensor<8xf32>, tolerance = 0.2
  return
}

func.func @a_combiner_that_keeps_the_last_runs_in_order() {
  %x = stablehlo.iota dim = 0 : tensor<100xi32>
  %start = stablehlo.constant dense<-1> : tensor<i32>
  %r = stablehlo.reduce(%x init: %start) across dimensions = [0] : (tensor<100xi32>, tensor<i32>) -> tensor<i32>
  reducer(%a: tensor<i32>, %b: tensor<i32>) {
    stablehlo.return %b : tensor<i32>
  }
  check.expect_eq_const %r, dense<99> : tensor<i32>
  return
}
