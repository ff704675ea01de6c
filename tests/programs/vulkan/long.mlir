// A loop of 100,000 steps over a tensor that one kernel keeps.
// inputs: 3xi32
func.func @main(%x: tensor<3xi32>) -> tensor<3xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %end = stablehlo.constant dense<100000> : tensor<i32>
  %factor = stablehlo.constant dense<1664525> : tensor<3xi32>
  %last:2 = stablehlo.while(%at = %zero, %state = %x) : tensor<i32>, tensor<3xi32>
  cond {
    %more = stablehlo.compare LT, %at, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %scaled = stablehlo.multiply %state, %factor : tensor<3xi32>
    %changed = stablehlo.add %scaled, %x : tensor<3xi32>
    %next = stablehlo.add %at, %one : tensor<i32>
    stablehlo.return %next, %changed : tensor<i32>, tensor<3xi32>
  }
  return %last#1 : tensor<3xi32>
}

// -----

// A reduction whose order is fixed, and one whose order is free.
// inputs: 2x100000xi32
func.func @main(%a: tensor<2x100000xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %fixed_start = stablehlo.constant dense<1> : tensor<i32>
  %fixed = stablehlo.reduce(%a init: %fixed_start) applies stablehlo.subtract across dimensions = [1] : (tensor<2x100000xi32>, tensor<i32>) -> tensor<2xi32>
  %free_start = stablehlo.constant dense<1> : tensor<i32>
  %free = stablehlo.reduce(%a init: %free_start) applies stablehlo.add across dimensions = [1] : (tensor<2x100000xi32>, tensor<i32>) -> tensor<2xi32>
  return %fixed, %free : tensor<2xi32>, tensor<2xi32>
}

// -----

// Long columns.
// inputs: 70000x64xf32
func.func @main(%a: tensor<70000x64xf32>) -> tensor<64xf32> {
  %sum_start = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%a init: %sum_start) applies stablehlo.add across dimensions = [0] : (tensor<70000x64xf32>, tensor<f32>) -> tensor<64xf32>
  return %sum : tensor<64xf32>
}

// -----

// A long product.
// inputs: 8x70000xf32 70000x8xf32
func.func @main(%a: tensor<8x70000xf32>, %b: tensor<70000x8xf32>) -> tensor<8x8xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<8x70000xf32>, tensor<70000x8xf32>) -> tensor<8x8xf32>
  return %c : tensor<8x8xf32>
}

// -----

// A running sum.
// inputs: 100000xi32
func.func @main(%x: tensor<100000xi32>) -> tensor<100000xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %sums = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) {window_dimensions = array<i64: 100000>, padding = dense<[[99999, 0]]> : tensor<1x2xi64>} : (tensor<100000xi32>, tensor<i32>) -> tensor<100000xi32>
  return %sums : tensor<100000xi32>
}

// -----

// A long scatter.
// inputs: 9x1xi32 100000x1xui32 100000x1xi32
func.func @main(%table: tensor<9x1xi32>, %keys: tensor<100000x1xui32>, %rows: tensor<100000x1xi32>) -> tensor<9x1xi32> {
  %count = stablehlo.constant dense<10> : tensor<100000x1xui32>
  %at = stablehlo.remainder %keys, %count : tensor<100000x1xui32>
  %new = "stablehlo.scatter"(%table, %at, %rows) ({
  ^bb0(%old: tensor<i32>, %term: tensor<i32>):
    %next = stablehlo.subtract %term, %old : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<9x1xi32>, tensor<100000x1xui32>, tensor<100000x1xi32>) -> tensor<9x1xi32>
  return %new : tensor<9x1xi32>
}

// -----

// A long sort.
// inputs: 100000xf32 100000xi32
func.func @main(%keys: tensor<100000xf32>, %values: tensor<100000xi32>) -> (tensor<100000xf32>, tensor<100000xi32>) {
  %sorted:2 = "stablehlo.sort"(%keys, %values) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<100000xf32>, tensor<100000xi32>) -> (tensor<100000xf32>, tensor<100000xi32>)
  return %sorted#0, %sorted#1 : tensor<100000xf32>, tensor<100000xi32>
}

// -----

// Loops that are too long only together.
// inputs: 8010x64xi32
func.func @main(%a: tensor<8010x64xi32>) -> tensor<64xi32> {
  %rows0 = stablehlo.slice %a [0:8000, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum0_start = stablehlo.constant dense<0> : tensor<i32>
  %sum0 = stablehlo.reduce(%rows0 init: %sum0_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %rows1 = stablehlo.slice %a [1:8001, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum1_start = stablehlo.constant dense<0> : tensor<i32>
  %sum1 = stablehlo.reduce(%rows1 init: %sum1_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %all1 = stablehlo.xor %sum0, %sum1 : tensor<64xi32>
  %rows2 = stablehlo.slice %a [2:8002, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum2_start = stablehlo.constant dense<0> : tensor<i32>
  %sum2 = stablehlo.reduce(%rows2 init: %sum2_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %all2 = stablehlo.xor %all1, %sum2 : tensor<64xi32>
  %rows3 = stablehlo.slice %a [3:8003, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum3_start = stablehlo.constant dense<0> : tensor<i32>
  %sum3 = stablehlo.reduce(%rows3 init: %sum3_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %all3 = stablehlo.xor %all2, %sum3 : tensor<64xi32>
  %rows4 = stablehlo.slice %a [4:8004, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum4_start = stablehlo.constant dense<0> : tensor<i32>
  %sum4 = stablehlo.reduce(%rows4 init: %sum4_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %all4 = stablehlo.xor %all3, %sum4 : tensor<64xi32>
  %rows5 = stablehlo.slice %a [5:8005, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum5_start = stablehlo.constant dense<0> : tensor<i32>
  %sum5 = stablehlo.reduce(%rows5 init: %sum5_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %all5 = stablehlo.xor %all4, %sum5 : tensor<64xi32>
  %rows6 = stablehlo.slice %a [6:8006, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum6_start = stablehlo.constant dense<0> : tensor<i32>
  %sum6 = stablehlo.reduce(%rows6 init: %sum6_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %all6 = stablehlo.xor %all5, %sum6 : tensor<64xi32>
  %rows7 = stablehlo.slice %a [7:8007, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum7_start = stablehlo.constant dense<0> : tensor<i32>
  %sum7 = stablehlo.reduce(%rows7 init: %sum7_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %all7 = stablehlo.xor %all6, %sum7 : tensor<64xi32>
  %rows8 = stablehlo.slice %a [8:8008, 0:64] : (tensor<8010x64xi32>) -> tensor<8000x64xi32>
  %sum8_start = stablehlo.constant dense<0> : tensor<i32>
  %sum8 = stablehlo.reduce(%rows8 init: %sum8_start) applies stablehlo.add across dimensions = [0] : (tensor<8000x64xi32>, tensor<i32>) -> tensor<64xi32>
  %all8 = stablehlo.xor %all7, %sum8 : tensor<64xi32>
  return %all8 : tensor<64xi32>
}
