// A dense layer, then each row over its sum: one contraction with its epilogue, and one kernel of rows.
func.func @main(%x: tensor<5x16xf32>, %weights: tensor<16x24xf32>, %bias: tensor<24xf32>) -> tensor<5x24xf32> {
  %product = stablehlo.dot_general %x, %weights, contracting_dims = [1] x [0]
      : (tensor<5x16xf32>, tensor<16x24xf32>) -> tensor<5x24xf32>
  %biases = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<24xf32>) -> tensor<5x24xf32>
  %layer = stablehlo.add %product, %biases : tensor<5x24xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%layer init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<5x24xf32>, tensor<f32>) -> tensor<5xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<5xf32>) -> tensor<5x24xf32>
  %shares = stablehlo.divide %layer, %sums : tensor<5x24xf32>
  return %shares : tensor<5x24xf32>
}
