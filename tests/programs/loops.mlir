// A recurrence on three numbers that stops on its data, and records each state in a row of a large tensor.
func.func @main(%start: tensor<3xi32>, %limit: tensor<i32>, %mix: tensor<3x3xi32>) -> (tensor<3xi32>, tensor<i32>, tensor<400x3xi32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %blank = stablehlo.constant dense<-1> : tensor<400x3xi32>
  %last:3 = stablehlo.while(%state = %start, %count = %zero, %log = %blank) : tensor<3xi32>, tensor<i32>, tensor<400x3xi32>
  cond {
    %goes_on = stablehlo.compare LT, %count, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %mixed = stablehlo.dot_general %mix, %state, contracting_dims = [1] x [0] : (tensor<3x3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %sum = stablehlo.reduce(%state init: %count) applies stablehlo.add across dimensions = [0] : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
    %patch = stablehlo.reshape %sum : (tensor<i32>) -> tensor<1xi32>
    %at = stablehlo.and %count, %one : tensor<i32>
    %next = stablehlo.dynamic_update_slice %mixed, %patch, %at : (tensor<3xi32>, tensor<1xi32>, tensor<i32>) -> tensor<3xi32>
    %row = stablehlo.reshape %next : (tensor<3xi32>) -> tensor<1x3xi32>
    %logged = stablehlo.dynamic_update_slice %log, %row, %count, %zero : (tensor<400x3xi32>, tensor<1x3xi32>, tensor<i32>, tensor<i32>) -> tensor<400x3xi32>
    %counted = stablehlo.add %count, %one : tensor<i32>
    stablehlo.return %next, %counted, %logged : tensor<3xi32>, tensor<i32>, tensor<400x3xi32>
  }
  return %last#0, %last#1, %last#2 : tensor<3xi32>, tensor<i32>, tensor<400x3xi32>
}
