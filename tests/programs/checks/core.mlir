memref.global "private" constant @primes : memref<4xi32> = dense<[2, 3, 5, 7]>
util.global private mutable @calls = 0 : i64

func.func private @factorial(%n: i64) -> i64 {
  %one = arith.constant 1 : i64
  %calls = util.global.load @calls : i64
  %counted = arith.addi %calls, %one : i64
  util.global.store %counted, @calls : i64
  %is_last = arith.cmpi sle, %n, %one : i64
  %product = scf.if %is_last -> i64 {
    scf.yield %one : i64
  } else {
    %less = arith.subi %n, %one : i64
    %rest = func.call @factorial(%less) : (i64) -> i64
    %all = arith.muli %n, %rest : i64
    scf.yield %all : i64
  }
  return %product : i64
}

func.func @recursion_keeps_a_global() {
  %n = util.unfoldable_constant 20 : i64
  %product = func.call @factorial(%n) : (i64) -> i64
  %calls = util.global.load @calls : i64
  check.expect_eq_const %product, 2432902008176640000 : i64
  check.expect_eq_const %calls, 20 : i64
  return
}

func.func @a_loop_sums_vectors_of_floats() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %rounds = util.unfoldable_constant 3 : index
  %primes = memref.get_global @primes : memref<4xi32>
  %integers = vector.load %primes[%zero] : memref<4xi32>, vector<4xi32>
  %floats = arith.sitofp %integers : vector<4xi32> to vector<4xf64>
  %powers = scf.for %round = %zero to %rounds step %one iter_args(%power = %floats) -> vector<4xf64> {
    %next = arith.mulf %power, %floats : vector<4xf64>
    scf.yield %next : vector<4xf64>
  }
  %sum = vector.reduction <add>, %powers : vector<4xf64> into f64
  %narrow = arith.truncf %sum : f64 to f32
  check.expect_eq_const %narrow, 3123.0 : f32
  return
}
