// Collectives over a mesh of one device.

func.func @a_process_gets_its_own_operand() {
  %x = stablehlo.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %a = "stablehlo.all_gather"(%x) <{all_gather_dim = 0 : i64, replica_groups = dense<0> : tensor<1x1xi64>,
    channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}>
    : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %b = "stablehlo.all_to_all"(%a) <{split_dimension = 1 : i64, concat_dimension = 0 : i64, split_count = 1 : i64,
    replica_groups = dense<0> : tensor<1x1xi64>}> : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %c = "stablehlo.collective_broadcast"(%b) <{replica_groups = dense<0> : tensor<1x1xi64>}>
    : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %d = "stablehlo.collective_permute"(%c) <{source_target_pairs = dense<0> : tensor<1x2xi64>}>
    : (tensor<1x2xf32>) -> tensor<1x2xf32>
  check.expect_eq_const %d, dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  return
}

func.func @a_reduction_only_widens() {
  %x = stablehlo.constant dense<[-1, 2]> : tensor<2xi8>
  %y = stablehlo.constant dense<3> : tensor<i32>
  %a:2 = "stablehlo.all_reduce"(%x, %y) <{replica_groups = dense<0> : tensor<1x1xi64>}> ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %sum = stablehlo.add %p, %q : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) : (tensor<2xi8>, tensor<i32>) -> (tensor<2xi32>, tensor<i32>)
  %b = "stablehlo.reduce_scatter"(%a#0) <{scatter_dimension = 0 : i64, replica_groups = dense<0> : tensor<1x1xi64>}> ({
  ^bb0(%p: tensor<i32>, %q: tensor<i32>):
    %product = stablehlo.multiply %p, %q : tensor<i32>
    stablehlo.return %product : tensor<i32>
  }) : (tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %b, dense<[-1, 2]> : tensor<2xi32>
  check.expect_eq_const %a#1, dense<3> : tensor<i32>
  return
}

func.func @a_process_that_is_sent_nothing_gets_zeros() {
  %x = stablehlo.constant dense<[(1.0, 2.0)]> : tensor<1xcomplex<f32>>
  %a = "stablehlo.collective_permute"(%x) <{source_target_pairs = dense<> : tensor<0x2xi64>}>
    : (tensor<1xcomplex<f32>>) -> tensor<1xcomplex<f32>>
  check.expect_eq_const %a, dense<[(0.0, 0.0)]> : tensor<1xcomplex<f32>>
  return
}

func.func @the_process_is_the_first() {
  %partition = stablehlo.partition_id : tensor<ui32>
  %replica = stablehlo.replica_id : tensor<ui32>
  check.expect_eq_const %partition, dense<0> : tensor<ui32>
  check.expect_eq_const %replica, dense<0> : tensor<ui32>
  return
}
