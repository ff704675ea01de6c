// With an argument of 0, each of these but the last traps.
func.func @unused_quotient(%x: i32) {
  %quotient = arith.divui %x, %x : i32
  return
}

func.func @zero_over_anything(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %quotient = arith.divui %zero, %x : i32
  return %quotient : i32
}

func.func @constant_overflow(%x: i32) -> i32 {
  %least = arith.constant -2147483648 : i32
  %minus_one = arith.constant -1 : i32
  %quotient = arith.divsi %least, %minus_one : i32
  return %quotient : i32
}

func.func @unused_load(%x: i32) {
  %four = arith.constant 4 : index
  %memory = memref.alloc() : memref<4xi32>
  %past = memref.load %memory[%four] : memref<4xi32>
  return
}

func.func @store_out_of_bounds(%x: i32) {
  %four = arith.constant 4 : index
  %memory = memref.alloca() : memref<4xi32>
  memref.store %x, %memory[%four] : memref<4xi32>
  return
}

func.func @division_in_a_loop_that_never_runs(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %last = scf.for %i = %zero to %x step %one iter_args(%sum = %zero) -> i32 : i32 {
    %inverse = arith.divsi %one, %x : i32
    %more = arith.addi %sum, %inverse : i32
    scf.yield %more : i32
  }
  return %last : i32
}
