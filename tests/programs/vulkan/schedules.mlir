// Quads along the rows, and a transposed operand.
// inputs: 132x136xf32 136x132xf32
func.func @main(%a: tensor<132x136xf32>, %b: tensor<136x132xf32>) -> tensor<132x136xf32> {
  %t = stablehlo.transpose %b, dims = [1, 0] : (tensor<136x132xf32>) -> tensor<132x136xf32>
  %c = stablehlo.maximum %a, %t : tensor<132x136xf32>
  return %c : tensor<132x136xf32>
}

// -----

// Dynamic, empty, and of more workgroups than one dispatch may have.
// inputs: 3x5xi32
// inputs: 0x7xi32
// inputs: 2050x2050xi32
func.func @main(%a: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c = stablehlo.multiply %a, %a : tensor<?x?xi32>
  return %c : tensor<?x?xi32>
}

// -----

// Rows by teams, columns by lanes, and everything.
// inputs: 70x516xf32
func.func @main(%a: tensor<70x516xf32>) -> (tensor<70xf32>, tensor<70xf32>, tensor<516xf32>, tensor<f32>) {
  %rows_start = stablehlo.constant dense<0.0> : tensor<f32>
  %rows = stablehlo.reduce(%a init: %rows_start) applies stablehlo.add across dimensions = [1] : (tensor<70x516xf32>, tensor<f32>) -> tensor<70xf32>
  %least_start = stablehlo.constant dense<3.0> : tensor<f32>
  %least = stablehlo.reduce(%a init: %least_start) applies stablehlo.minimum across dimensions = [1] : (tensor<70x516xf32>, tensor<f32>) -> tensor<70xf32>
  %columns_start = stablehlo.constant dense<1.0> : tensor<f32>
  %columns = stablehlo.reduce(%a init: %columns_start) applies stablehlo.add across dimensions = [0] : (tensor<70x516xf32>, tensor<f32>) -> tensor<516xf32>
  %all_start = stablehlo.constant dense<-9.0> : tensor<f32>
  %all = stablehlo.reduce(%a init: %all_start) applies stablehlo.maximum across dimensions = [0, 1] : (tensor<70x516xf32>, tensor<f32>) -> tensor<f32>
  return %rows, %least, %columns, %all : tensor<70xf32>, tensor<70xf32>, tensor<516xf32>, tensor<f32>
}

// -----

// Dynamic reductions.
// inputs: 3x9001xi32
// inputs: 9001x3xi32
// inputs: 2x0xi32
func.func @main(%a: tensor<?x?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %rows_start = stablehlo.constant dense<5> : tensor<i32>
  %rows = stablehlo.reduce(%a init: %rows_start) applies stablehlo.add across dimensions = [1] : (tensor<?x?xi32>, tensor<i32>) -> tensor<?xi32>
  %columns_start = stablehlo.constant dense<0> : tensor<i32>
  %columns = stablehlo.reduce(%a init: %columns_start) applies stablehlo.xor across dimensions = [0] : (tensor<?x?xi32>, tensor<i32>) -> tensor<?xi32>
  return %rows, %columns : tensor<?xi32>, tensor<?xi32>
}

// -----

// Whole tiles.
// inputs: 128x64xf32 64x256xf32
func.func @main(%a: tensor<128x64xf32>, %b: tensor<64x256xf32>) -> tensor<128x256xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<128x64xf32>, tensor<64x256xf32>) -> tensor<128x256xf32>
  return %c : tensor<128x256xf32>
}

// -----

// Tiles that overhang.
// inputs: 67x33xf32 33x101xf32
func.func @main(%a: tensor<67x33xf32>, %b: tensor<33x101xf32>) -> tensor<67x101xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<67x33xf32>, tensor<33x101xf32>) -> tensor<67x101xf32>
  return %c : tensor<67x101xf32>
}

// -----

// Dynamic tiles.
// inputs: 5x4200xi32 4200x9xi32
// inputs: 1x0xi32 0x1xi32
func.func @main(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  return %c : tensor<?x?xi32>
}

// -----

// A matrix times a vector.
// inputs: 100x260xf32 260xf32
func.func @main(%a: tensor<100x260xf32>, %b: tensor<260xf32>) -> tensor<100xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<100x260xf32>, tensor<260xf32>) -> tensor<100xf32>
  return %c : tensor<100xf32>
}

// -----

// A batch.
// inputs: 3x20x36xf32 3x24x36xf32
func.func @main(%a: tensor<3x20x36xf32>, %b: tensor<3x24x36xf32>) -> tensor<3x20x24xf32> {
  %c = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (tensor<3x20x36xf32>, tensor<3x24x36xf32>) -> tensor<3x20x24xf32>
  return %c : tensor<3x20x24xf32>
}

// -----

// A convolution, and a pool over its padded result.
// inputs: 1x14x14x8xf32 3x3x8x32xf32
func.func @main(%x: tensor<1x14x14x8xf32>, %w: tensor<3x3x8x32xf32>) -> tensor<1x14x14x32xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x14x14x8xf32>, tensor<3x3x8x32xf32>) -> tensor<1x14x14x32xf32>
  %start = stablehlo.constant dense<-20.0> : tensor<f32>
  %z = "stablehlo.reduce_window"(%y, %start) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 1, 3, 3, 1>, padding = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi64>} : (tensor<1x14x14x32xf32>, tensor<f32>) -> tensor<1x14x14x32xf32>
  return %z : tensor<1x14x14x32xf32>
}

// -----

// A sort in one workgroup.
// inputs: 37x5xf32 37x5xi32
func.func @main(%keys: tensor<37x5xf32>, %values: tensor<37x5xi32>) -> (tensor<37x5xf32>, tensor<37x5xi32>) {
  %sorted:2 = "stablehlo.sort"(%keys, %values) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64, is_stable = true} : (tensor<37x5xf32>, tensor<37x5xi32>) -> (tensor<37x5xf32>, tensor<37x5xi32>)
  return %sorted#0, %sorted#1 : tensor<37x5xf32>, tensor<37x5xi32>
}

// -----

// A dynamic sort.
// inputs: 3x70xf32 3x70xi32
// inputs: 2x1xf32 2x1xi32
// inputs: 2x0xf32 2x0xi32
func.func @main(%keys: tensor<?x?xf32>, %values: tensor<?x?xi32>) -> (tensor<?x?xf32>, tensor<?x?xi32>) {
  %sorted:2 = "stablehlo.sort"(%keys, %values) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 1 : i64, is_stable = true} : (tensor<?x?xf32>, tensor<?x?xi32>) -> (tensor<?x?xf32>, tensor<?x?xi32>)
  return %sorted#0, %sorted#1 : tensor<?x?xf32>, tensor<?x?xi32>
}

// -----

// Rows that meet, in one workgroup.
// inputs: 5x200xf32 50x1xui32 50x200xf32
func.func @main(%table: tensor<5x200xf32>, %keys: tensor<50x1xui32>, %rows: tensor<50x200xf32>) -> tensor<5x200xf32> {
  %count = stablehlo.constant dense<6> : tensor<50x1xui32>
  %at = stablehlo.remainder %keys, %count : tensor<50x1xui32>
  %new = "stablehlo.scatter"(%table, %at, %rows) ({
  ^bb0(%old: tensor<f32>, %term: tensor<f32>):
    %next = stablehlo.subtract %term, %old : tensor<f32>
    stablehlo.return %next : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<5x200xf32>, tensor<50x1xui32>, tensor<50x200xf32>) -> tensor<5x200xf32>
  return %new : tensor<5x200xf32>
}

// -----

// Rows that meet, a dispatch each.
// inputs: 3x1100xf32 6x1xui32 6x1100xf32
func.func @main(%table: tensor<3x1100xf32>, %keys: tensor<6x1xui32>, %rows: tensor<6x1100xf32>) -> tensor<3x1100xf32> {
  %count = stablehlo.constant dense<4> : tensor<6x1xui32>
  %at = stablehlo.remainder %keys, %count : tensor<6x1xui32>
  %new = "stablehlo.scatter"(%table, %at, %rows) ({
  ^bb0(%old: tensor<f32>, %term: tensor<f32>):
    %next = stablehlo.subtract %term, %old : tensor<f32>
    stablehlo.return %next : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<3x1100xf32>, tensor<6x1xui32>, tensor<6x1100xf32>) -> tensor<3x1100xf32>
  return %new : tensor<3x1100xf32>
}
