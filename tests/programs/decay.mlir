// A loop on the host around one kernel, over a dynamic dimension.
func.func @main(%start: tensor<?xf32>, %rate: tensor<?xf32>, %steps: tensor<i32>) -> tensor<?xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %end:2 = stablehlo.while(%step = %zero, %x = %start) : tensor<i32>, tensor<?xf32>
  cond {
    %more = stablehlo.compare LT, %step, %steps : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %loss = stablehlo.multiply %x, %rate : tensor<?xf32>
    %rest = stablehlo.subtract %x, %loss : tensor<?xf32>
    %next = stablehlo.add %step, %one : tensor<i32>
    stablehlo.return %next, %rest : tensor<i32>, tensor<?xf32>
  }
  return %end#1 : tensor<?xf32>
}
