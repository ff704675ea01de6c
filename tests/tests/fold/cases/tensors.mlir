func.func @small() -> tensor<2xi32> {
  %a = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = stablehlo.constant dense<[5, 6]> : tensor<2xi32>
  %product = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %product : tensor<2xi32>
}

// The caller's value is written into what is computed once, which must stay as it was.
func.func @float_sum(%first: tensor<1xf32>) -> tensor<2xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %start = stablehlo.constant dense<0> : tensor<i32>
  %counting = stablehlo.iota dim = 1 : tensor<2x2000xf32>
  %sums = stablehlo.reduce(%counting init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x2000xf32>, tensor<f32>) -> tensor<2xf32>
  %hidden = stablehlo.optimization_barrier %sums : tensor<2xf32>
  %changed = stablehlo.dynamic_update_slice %hidden, %first, %start : (tensor<2xf32>, tensor<1xf32>, tensor<i32>) -> tensor<2xf32>
  return %changed : tensor<2xf32>
}

func.func @splat() -> tensor<1000x1000xf32> {
  %one = stablehlo.constant dense<1.0> : tensor<1000x1000xf32>
  %two = stablehlo.add %one, %one : tensor<1000x1000xf32>
  %turned = stablehlo.transpose %two, dims = [1, 0] : (tensor<1000x1000xf32>) -> tensor<1000x1000xf32>
  return %turned : tensor<1000x1000xf32>
}
