func.func @cholesky_and_its_solve() {
  %a = stablehlo.constant dense<[[4.0, 2.0], [2.0, 10.0]]> : tensor<2x2xf32>
  %root = stablehlo.cholesky %a, lower = true : tensor<2x2xf32>
  check.expect_eq_const %root, dense<[[2.0, 0.0], [1.0, 3.0]]> : tensor<2x2xf32>
  %b = stablehlo.constant dense<[[4.0, 8.0]]> : tensor<1x2xf32>
  %x = "stablehlo.triangular_solve"(%root, %b) {
    left_side = false, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>
  } : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  check.expect_almost_eq_const %x, dense<[[2.0, 2.0]]> : tensor<1x2xf32>
  return
}

func.func @a_singular_matrix_has_finite_lu_factors() {
  %a = stablehlo.constant dense<[[0.0, 1.0], [0.0, 2.0]]> : tensor<2x2xf64>
  %lu:3 = stablehlo.custom_call @lapack_dgetrf_ffi(%a)
    : (tensor<2x2xf64>) -> (tensor<2x2xf64>, tensor<2xi32>, tensor<i32>)
  check.expect_eq %lu#0, %a : tensor<2x2xf64>
  check.expect_eq_const %lu#1, dense<[1, 2]> : tensor<2xi32>
  check.expect_eq_const %lu#2, dense<1> : tensor<i32>
  return
}

func.func @a_real_transform_and_back() {
  %x = stablehlo.constant dense<[1.0, 2.0, 0.0, -1.0]> : tensor<4xf32>
  %spectrum = stablehlo.fft %x, type = RFFT, length = [4] : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
  check.expect_almost_eq_const %spectrum, dense<[(2.0, 0.0), (1.0, -3.0), (0.0, 0.0)]> : tensor<3xcomplex<f32>>
  %back = stablehlo.fft %spectrum, type = IRFFT, length = [4] : (tensor<3xcomplex<f32>>) -> tensor<4xf32>
  check.expect_almost_eq %back, %x : tensor<4xf32>
  return
}

// The known answer for a zero key and counter.
func.func @philox_of_zeros() {
  %state = stablehlo.constant dense<0> : tensor<3xui64>
  %next, %bits = stablehlo.rng_bit_generator %state, algorithm = PHILOX
    : (tensor<3xui64>) -> (tensor<3xui64>, tensor<4xui32>)
  check.expect_eq_const %bits, dense<[0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]> : tensor<4xui32>
  check.expect_eq_const %next, dense<[0, 1, 0]> : tensor<3xui64>
  return
}

func.func @a_transform_of_dynamic_length() {
  %static = util.unfoldable_constant dense<[1.0, 2.0, 0.0, -1.0]> : tensor<4xf64>
  %cast = tensor.cast %static : tensor<4xf64> to tensor<?xf64>
  %x = util.optimization_barrier %cast : tensor<?xf64>
  %half = stablehlo.fft %x, type = RFFT, length = [4] : (tensor<?xf64>) -> tensor<?xcomplex<f64>>
  %back = stablehlo.fft %half, type = IRFFT, length = [4] : (tensor<?xcomplex<f64>>) -> tensor<?xf64>
  check.expect_eq %back, %x : tensor<?xf64>
  %z = stablehlo.convert %x : (tensor<?xf64>) -> tensor<?xcomplex<f64>>
  %whole = stablehlo.fft %z, type = FFT, length = [4] : (tensor<?xcomplex<f64>>) -> tensor<4xcomplex<f64>>
  check.expect_eq_const %whole, dense<[(2.0, 0.0), (1.0, -3.0), (0.0, 0.0), (1.0, 3.0)]> : tensor<4xcomplex<f64>>
  return
}

func.func private @threefry_of_any_shape(%shape: tensor<2xi32>) -> (tensor<2xui64>, tensor<?x?xui32>) {
  %key = stablehlo.constant dense<[5, 7]> : tensor<2xui64>
  %hidden = util.optimization_barrier %shape : tensor<2xi32>
  %r:2 = stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator(%key, %hidden)
    {rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>}
    : (tensor<2xui64>, tensor<2xi32>) -> (tensor<2xui64>, tensor<?x?xui32>)
  return %r#0, %r#1 : tensor<2xui64>, tensor<?x?xui32>
}

// A pair of words lies along the first even dimension, or else the first of the largest.
func.func @threefry_gives_a_shape_the_same_bits_however_it_is_given() {
  %key = stablehlo.constant dense<[5, 7]> : tensor<2xui64>

  %static0:2 = stablehlo.rng_bit_generator %key, algorithm = THREE_FRY
    : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2x4xui32>)
  check.expect_eq_const %static0#1, dense<[[4000641395, 10964293, 3804237681, 3127050898],
    [1063621336, 2057536082, 1604586794, 557083298]]> : tensor<2x4xui32>
  %shape0 = stablehlo.constant dense<[2, 4]> : tensor<2xi32>
  %dynamic0:2 = call @threefry_of_any_shape(%shape0) : (tensor<2xi32>) -> (tensor<2xui64>, tensor<?x?xui32>)
  check.expect_eq_const %dynamic0#0, dense<[5, 11]> : tensor<2xui64>
  check.expect_eq %dynamic0#1, %static0#1 : tensor<?x?xui32>, tensor<2x4xui32>

  %static1:2 = stablehlo.rng_bit_generator %key, algorithm = THREE_FRY
    : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x2xui32>)
  check.expect_eq_const %static1#1, dense<[[4000641395, 1063621336],
    [10964293, 2057536082],
    [3804237681, 1604586794]]> : tensor<3x2xui32>
  %shape1 = stablehlo.constant dense<[3, 2]> : tensor<2xi32>
  %dynamic1:2 = call @threefry_of_any_shape(%shape1) : (tensor<2xi32>) -> (tensor<2xui64>, tensor<?x?xui32>)
  check.expect_eq_const %dynamic1#0, dense<[5, 10]> : tensor<2xui64>
  check.expect_eq %dynamic1#1, %static1#1 : tensor<?x?xui32>, tensor<3x2xui32>

  %static2:2 = stablehlo.rng_bit_generator %key, algorithm = THREE_FRY
    : (tensor<2xui64>) -> (tensor<2xui64>, tensor<1x3xui32>)
  check.expect_eq_const %static2#1, dense<[[4000641395, 1063621336, 10964293]]> : tensor<1x3xui32>
  %shape2 = stablehlo.constant dense<[1, 3]> : tensor<2xi32>
  %dynamic2:2 = call @threefry_of_any_shape(%shape2) : (tensor<2xi32>) -> (tensor<2xui64>, tensor<?x?xui32>)
  check.expect_eq_const %dynamic2#0, dense<[5, 9]> : tensor<2xui64>
  check.expect_eq %dynamic2#1, %static2#1 : tensor<?x?xui32>, tensor<1x3xui32>

  %static3:2 = stablehlo.rng_bit_generator %key, algorithm = THREE_FRY
    : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x3xui32>)
  check.expect_eq_const %static3#1, dense<[[4000641395, 10964293, 3804237681],
    [1063621336, 2057536082, 1604586794],
    [3127050898, 25868247, 1140191436]]> : tensor<3x3xui32>
  %shape3 = stablehlo.constant dense<[3, 3]> : tensor<2xi32>
  %dynamic3:2 = call @threefry_of_any_shape(%shape3) : (tensor<2xi32>) -> (tensor<2xui64>, tensor<?x?xui32>)
  check.expect_eq_const %dynamic3#0, dense<[5, 13]> : tensor<2xui64>
  check.expect_eq %dynamic3#1, %static3#1 : tensor<?x?xui32>, tensor<3x3xui32>
  return
}

// -----

// As JAX writes `svdvals` for a symbolic number of rows: it states a square U, which the mode leaves out.
func.func @singular_values_alone_of_a_dynamic_matrix() {
  %known = util.unfoldable_constant dense<[[3.0, 0.0], [0.0, 4.0], [0.0, 0.0]]> : tensor<3x2xf32>
  %cast = tensor.cast %known : tensor<3x2xf32> to tensor<?x2xf32>
  %a = util.optimization_barrier %cast : tensor<?x2xf32>
  %of_a = stablehlo.constant dense<[3, 2]> : tensor<2xi32>
  %of_values = stablehlo.constant dense<2> : tensor<1xi32>
  %of_u = stablehlo.constant dense<3> : tensor<2xi32>
  %of_v = stablehlo.constant dense<2> : tensor<2xi32>
  %of_status = stablehlo.constant dense<> : tensor<0xi32>
  %r:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%a, %of_a, %of_values, %of_u, %of_v, %of_status)
    {indices_of_shape_operands = dense<[1, 2, 3, 4, 5]> : tensor<5xi64>, mhlo.backend_config = {mode = 78 : ui8}}
    : (tensor<?x2xf32>, tensor<2xi32>, tensor<1xi32>, tensor<2xi32>, tensor<2xi32>, tensor<0xi32>)
    -> (tensor<?x2xf32>, tensor<2xf32>, tensor<?x?xf32>, tensor<2x2xf32>, tensor<i32>)
  check.expect_almost_eq_const %r#1, dense<[4.0, 3.0]> : tensor<2xf32>
  return
}

// -----

// The matrix is [[1, 0, 2], [0, 0, 0], [0, 3, 0]]. The last entry is in no row, as JAX pads them.
func.func @a_sparse_matrix_times_a_dense_one() {
  %values = util.unfoldable_constant dense<[1.0, 2.0, 3.0, 9.0]> : tensor<4xf32>
  %starts = util.unfoldable_constant dense<[0, 2, 2, 3]> : tensor<4xi32>
  %columns = util.unfoldable_constant dense<[0, 2, 1, 3]> : tensor<4xi32>
  %matrix = util.unfoldable_constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %product = stablehlo.custom_call @cpu_csr_sparse_dense_ffi(%values, %starts, %columns, %matrix)
    : (tensor<4xf32>, tensor<4xi32>, tensor<4xi32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  check.expect_eq_const %product, dense<[[11.0, 14.0], [0.0, 0.0], [9.0, 12.0]]> : tensor<3x2xf32>
  // Starts and columns that are out of bounds are clamped.
  %wild = util.unfoldable_constant dense<[-5, 1, 0, 1000]> : tensor<4xi32>
  %vector = util.unfoldable_constant dense<[1.0, 10.0, 100.0]> : tensor<3xf32>
  %clamped = stablehlo.custom_call @cpu_csr_sparse_dense_ffi(%values, %wild, %columns, %vector)
    : (tensor<4xf32>, tensor<4xi32>, tensor<4xi32>, tensor<3xf32>) -> tensor<3xf32>
  check.expect_eq_const %clamped, dense<[1.0, 0.0, 1131.0]> : tensor<3xf32>
  return
}
