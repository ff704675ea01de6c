module @jit_orbit attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2xf64>, %arg1: tensor<2xf64>, %arg2: tensor<f64>) -> (tensor<2xf64> {jax.result_info = "result[0]"}, tensor<2xf64> {jax.result_info = "result[1]"}) {
    %cst = stablehlo.constant dense<1.000000e+05> : tensor<f64>
    %0 = stablehlo.divide %arg2, %cst : tensor<f64>
    %c = stablehlo.constant dense<0> : tensor<i64>
    %1:4 = stablehlo.while(%iterArg = %0, %iterArg_0 = %c, %iterArg_1 = %arg0, %iterArg_2 = %arg1) : tensor<f64>, tensor<i64>, tensor<2xf64>, tensor<2xf64>
    cond {
      %c_3 = stablehlo.constant dense<100000> : tensor<i64>
      %2 = stablehlo.compare LT, %iterArg_0, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %2 : tensor<i1>
    } do {
      %2:2 = func.call @closed_call(%iterArg, %iterArg_1, %iterArg_2) : (tensor<f64>, tensor<2xf64>, tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>)
      %c_3 = stablehlo.constant dense<1> : tensor<i64>
      %3 = stablehlo.add %iterArg_0, %c_3 : tensor<i64>
      stablehlo.return %iterArg, %3, %2#0, %2#1 : tensor<f64>, tensor<i64>, tensor<2xf64>, tensor<2xf64>
    }
    return %1#2, %1#3 : tensor<2xf64>, tensor<2xf64>
  }
  func.func private @closed_call(%arg0: tensor<f64>, %arg1: tensor<2xf64>, %arg2: tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f64>
    %0 = stablehlo.divide %arg0, %cst : tensor<f64>
    %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %2 = stablehlo.multiply %1, %arg2 : tensor<2xf64>
    %3 = stablehlo.add %arg1, %2 : tensor<2xf64>
    %cst_0 = stablehlo.constant dense<4.000000e+00> : tensor<f64>
    %4 = stablehlo.multiply %arg0, %cst_0 : tensor<f64>
    %cst_1 = stablehlo.constant dense<9.869604401089358> : tensor<f64>
    %5 = stablehlo.multiply %4, %cst_1 : tensor<f64>
    %6 = stablehlo.broadcast_in_dim %5, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %7 = stablehlo.multiply %6, %3 : tensor<2xf64>
    %8 = stablehlo.dot_general %3, %3, contracting_dims = [0] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2xf64>, tensor<2xf64>) -> tensor<f64>
    %9 = stablehlo.rsqrt %8 : tensor<f64>
    %10 = stablehlo.multiply %9, %9 : tensor<f64>
    %11 = stablehlo.multiply %10, %9 : tensor<f64>
    %12 = stablehlo.broadcast_in_dim %11, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %13 = stablehlo.multiply %7, %12 : tensor<2xf64>
    %14 = stablehlo.subtract %arg2, %13 : tensor<2xf64>
    %cst_2 = stablehlo.constant dense<2.000000e+00> : tensor<f64>
    %15 = stablehlo.divide %arg0, %cst_2 : tensor<f64>
    %16 = stablehlo.broadcast_in_dim %15, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %17 = stablehlo.multiply %16, %14 : tensor<2xf64>
    %18 = stablehlo.add %3, %17 : tensor<2xf64>
    return %18, %14 : tensor<2xf64>, tensor<2xf64>
  }
}
