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
