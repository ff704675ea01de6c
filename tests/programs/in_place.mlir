// Each round overwrites one element and then reads another of the old tensor, which must not force a copy.
func.func @main() -> tensor<2xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %mark = stablehlo.constant dense<-1> : tensor<1xi32>
  %start = stablehlo.iota dim = 0 : tensor<1000000xi32>
  %end:2 = stablehlo.while(%i = %zero, %x = %start) : tensor<i32>, tensor<1000000xi32>
  cond {
    %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %marked = stablehlo.dynamic_update_slice %x, %mark, %i
        : (tensor<1000000xi32>, tensor<1xi32>, tensor<i32>) -> tensor<1000000xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %old = stablehlo.dynamic_slice %x, %i, sizes = [1] : (tensor<1000000xi32>, tensor<i32>) -> tensor<1xi32>
    %moved = stablehlo.dynamic_update_slice %marked, %old, %next
        : (tensor<1000000xi32>, tensor<1xi32>, tensor<i32>) -> tensor<1000000xi32>
    stablehlo.return %next, %moved : tensor<i32>, tensor<1000000xi32>
  }
  %middle = stablehlo.slice %end#1 [2:4] : (tensor<1000000xi32>) -> tensor<2xi32>
  return %middle : tensor<2xi32>
}
