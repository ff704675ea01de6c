// The factor is 1 in every round, the count is never read, and the square is the same throughout.
func.func @loop(%n: i32, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end:3 = scf.for %i = %zero to %n step %one iter_args(%sum = %zero, %factor = %one, %count = %zero) -> (i32, i32, i32) : i32 {
    %square = arith.muli %x, %x : i32
    %term = arith.muli %square, %factor : i32
    %negative = arith.cmpi slt, %i, %zero : i32
    %next = scf.if %negative -> i32 {
      scf.yield %zero : i32
    } else {
      %more = arith.xori %sum, %term : i32
      scf.yield %more : i32
    }
    %same = arith.muli %factor, %factor : i32
    %counted = arith.addi %count, %one : i32
    scf.yield %next, %same, %counted : i32, i32, i32
  }
  return %end#0 : i32
}

func.func @blocks(%x: i32, %p: i1) -> i32 {
  %two = arith.constant 2 : i32
  %seven = arith.constant 7 : i32
  cf.cond_br %p, ^left, ^join(%two : i32)
^left:
  cf.cond_br %p, ^join(%two : i32), ^join(%x : i32)
^join(%k: i32):
  cf.switch %k : i32, [default: ^other, 2: ^done(%seven : i32)]
^other:
  cf.br ^done(%x : i32)
^done(%result: i32):
  return %result : i32
}

func.func @never_ends() -> i32 {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %seven = arith.constant 7 : i32
  %last = scf.while (%i = %zero) : (i32) -> i32 {
    %more = arith.cmpi ne, %i, %seven : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %two : i32
    scf.yield %next : i32
  }
  return %zero : i32
}

func.func private @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %small = arith.cmpi sle, %n, %one : i32
  cf.cond_br %small, ^base, ^step
^base:
  return %one : i32
^step:
  %less = arith.subi %n, %one : i32
  %rest = func.call @factorial(%less) : (i32) -> i32
  %product = arith.muli %n, %rest : i32
  return %product : i32
}

func.func @through_calls() -> i32 {
  %five = arith.constant 5 : i32
  %result = func.call @factorial(%five) : (i32) -> i32
  return %result : i32
}
