// Arithmetic on i8.
// inputs: 301xi8 301xi8
func.func @main(%a: tensor<301xi8>, %b: tensor<301xi8>) -> (tensor<301xi8>, tensor<301xi8>, tensor<301xi8>, tensor<301xi8>, tensor<301xi8>, tensor<301xf32>, tensor<i8>) {
  %multiply = stablehlo.multiply %a, %b : tensor<301xi8>
  %divide = stablehlo.divide %a, %b : tensor<301xi8>
  %remainder = stablehlo.remainder %a, %b : tensor<301xi8>
  %minimum = stablehlo.minimum %a, %b : tensor<301xi8>
  %few = stablehlo.count_leading_zeros %b : tensor<301xi8>
  %shifted = stablehlo.shift_right_arithmetic %a, %few : tensor<301xi8>
  %float = stablehlo.convert %a : (tensor<301xi8>) -> tensor<301xf32>
  %sum_start = stablehlo.constant dense<0> : tensor<i8>
  %sum = stablehlo.reduce(%a init: %sum_start) applies stablehlo.add across dimensions = [0] : (tensor<301xi8>, tensor<i8>) -> tensor<i8>
  return %multiply, %divide, %remainder, %minimum, %shifted, %float, %sum : tensor<301xi8>, tensor<301xi8>, tensor<301xi8>, tensor<301xi8>, tensor<301xi8>, tensor<301xf32>, tensor<i8>
}

// -----

// Arithmetic on ui16.
// inputs: 301xui16 301xui16
func.func @main(%a: tensor<301xui16>, %b: tensor<301xui16>) -> (tensor<301xui16>, tensor<301xui16>, tensor<301xui16>, tensor<301xui16>, tensor<301xui16>, tensor<301xf32>, tensor<ui16>) {
  %multiply = stablehlo.multiply %a, %b : tensor<301xui16>
  %divide = stablehlo.divide %a, %b : tensor<301xui16>
  %remainder = stablehlo.remainder %a, %b : tensor<301xui16>
  %minimum = stablehlo.minimum %a, %b : tensor<301xui16>
  %few = stablehlo.count_leading_zeros %b : tensor<301xui16>
  %shifted = stablehlo.shift_right_arithmetic %a, %few : tensor<301xui16>
  %float = stablehlo.convert %a : (tensor<301xui16>) -> tensor<301xf32>
  %sum_start = stablehlo.constant dense<0> : tensor<ui16>
  %sum = stablehlo.reduce(%a init: %sum_start) applies stablehlo.add across dimensions = [0] : (tensor<301xui16>, tensor<ui16>) -> tensor<ui16>
  return %multiply, %divide, %remainder, %minimum, %shifted, %float, %sum : tensor<301xui16>, tensor<301xui16>, tensor<301xui16>, tensor<301xui16>, tensor<301xui16>, tensor<301xf32>, tensor<ui16>
}

// -----

// Arithmetic on i64.
// inputs: 301xi64 301xi64
func.func @main(%a: tensor<301xi64>, %b: tensor<301xi64>) -> (tensor<301xi64>, tensor<301xi64>, tensor<301xi64>, tensor<301xi64>, tensor<301xi64>, tensor<301xf32>, tensor<i64>) {
  %multiply = stablehlo.multiply %a, %b : tensor<301xi64>
  %divide = stablehlo.divide %a, %b : tensor<301xi64>
  %remainder = stablehlo.remainder %a, %b : tensor<301xi64>
  %minimum = stablehlo.minimum %a, %b : tensor<301xi64>
  %few = stablehlo.count_leading_zeros %b : tensor<301xi64>
  %shifted = stablehlo.shift_right_arithmetic %a, %few : tensor<301xi64>
  %float = stablehlo.convert %a : (tensor<301xi64>) -> tensor<301xf32>
  %sum_start = stablehlo.constant dense<0> : tensor<i64>
  %sum = stablehlo.reduce(%a init: %sum_start) applies stablehlo.add across dimensions = [0] : (tensor<301xi64>, tensor<i64>) -> tensor<i64>
  return %multiply, %divide, %remainder, %minimum, %shifted, %float, %sum : tensor<301xi64>, tensor<301xi64>, tensor<301xi64>, tensor<301xi64>, tensor<301xi64>, tensor<301xf32>, tensor<i64>
}

// -----

// Any bits as f16 and bf16, denormals included. A NaN may be any NaN.
// inputs: 4096xi16
func.func @main(%bits: tensor<4096xi16>) -> (tensor<4096xf16>, tensor<4096xi1>, tensor<4096xf32>) {
  %half = stablehlo.bitcast_convert %bits : (tensor<4096xi16>) -> tensor<4096xf16>
  %third = stablehlo.constant dense<0.333> : tensor<4096xf16>
  %product = stablehlo.multiply %half, %third : tensor<4096xf16>
  %is_number = stablehlo.compare EQ, %product, %product : (tensor<4096xf16>, tensor<4096xf16>) -> tensor<4096xi1>
  %number = stablehlo.select %is_number, %product, %third : tensor<4096xi1>, tensor<4096xf16>
  %brain = stablehlo.convert %number : (tensor<4096xf16>) -> tensor<4096xbf16>
  %single = stablehlo.convert %brain : (tensor<4096xbf16>) -> tensor<4096xf32>
  return %number, %is_number, %single : tensor<4096xf16>, tensor<4096xi1>, tensor<4096xf32>
}

// -----

// Bytes of one word, from several lanes.
// inputs: 4x7xi8 30x1xui32 30x7xi8
func.func @main(%table: tensor<4x7xi8>, %keys: tensor<30x1xui32>, %rows: tensor<30x7xi8>) -> tensor<4x7xi8> {
  %count = stablehlo.constant dense<5> : tensor<30x1xui32>
  %at = stablehlo.remainder %keys, %count : tensor<30x1xui32>
  %new = "stablehlo.scatter"(%table, %at, %rows) ({
  ^bb0(%old: tensor<i8>, %term: tensor<i8>):
    %next = stablehlo.subtract %term, %old : tensor<i8>
    stablehlo.return %next : tensor<i8>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<4x7xi8>, tensor<30x1xui32>, tensor<30x7xi8>) -> tensor<4x7xi8>
  return %new : tensor<4x7xi8>
}

// -----

// A fused multiply-add of any bits, but for those whose products underflow.
// inputs: 4096xi32 4096xi32 4096xi32
func.func @main(%x: tensor<4096xi32>, %y: tensor<4096xi32>, %z: tensor<4096xi32>) -> tensor<4096xf32> {
  %large = stablehlo.constant dense<0x38000000> : tensor<4096xi32>
  %finite = stablehlo.constant dense<0xFEFFFFFF> : tensor<4096xi32>
  %x1 = stablehlo.or %x, %large : tensor<4096xi32>
  %y1 = stablehlo.or %y, %large : tensor<4096xi32>
  %x2 = stablehlo.and %x1, %finite : tensor<4096xi32>
  %y2 = stablehlo.and %y1, %finite : tensor<4096xi32>
  %z2 = stablehlo.and %z, %finite : tensor<4096xi32>
  %a = stablehlo.bitcast_convert %x2 : (tensor<4096xi32>) -> tensor<4096xf32>
  %b = stablehlo.bitcast_convert %y2 : (tensor<4096xi32>) -> tensor<4096xf32>
  %c = stablehlo.bitcast_convert %z2 : (tensor<4096xi32>) -> tensor<4096xf32>
  %fused = math.fma %a, %b, %c : tensor<4096xf32>
  return %fused : tensor<4096xf32>
}
