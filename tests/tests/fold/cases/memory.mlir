func.func private @unknown(memref<4xi32>)

func.func private @forwarding(%m: memref<4xi32>, %x: i32, %p: i1, %n: index) -> (i32, i32, i32) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  memref.store %zero, %m[%c0] : memref<4xi32>
  memref.store %x, %m[%c0] : memref<4xi32>
  %first = memref.load %m[%c2] : memref<4xi32>
  scf.for %i = %c0 to %n step %c1 {
    scf.if %p {
      memref.store %first, %m[%c1] : memref<4xi32>
    }
  }
  %stored = memref.load %m[%c0] : memref<4xi32>
  %again = memref.load %m[%c2] : memref<4xi32>
  func.call @unknown(%m) : (memref<4xi32>) -> ()
  %after_call = memref.load %m[%c0] : memref<4xi32>
  return %stored, %again, %after_call : i32, i32, i32
}

func.func private @may_alias(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %y: i32) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  memref.store %x, %a[%c0] : memref<4xi32>
  memref.store %y, %b[%c0] : memref<4xi32>
  %either = memref.load %a[%c0] : memref<4xi32>
  return %either : i32
}

func.func @caller(%x: i32, %p: i1, %n: index) -> i32 {
  %m = memref.alloc() : memref<4xi32>
  %three:3 = func.call @forwarding(%m, %x, %p, %n) : (memref<4xi32>, i32, i1, index) -> (i32, i32, i32)
  %one = func.call @may_alias(%m, %m, %x, %three#2) : (memref<4xi32>, memref<4xi32>, i32, i32) -> i32
  return %one : i32
}

func.func @promoted(%n: index, %limit: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = memref.alloca() : memref<index>
  %never_read = memref.alloc() : memref<8xindex>
  scf.for %i = %c0 to %n step %c1 {
    %small = arith.cmpi ult, %i, %limit : index
    scf.if %small {
      %old = memref.load %sum[] : memref<index>
      %new = arith.addi %old, %i : index
      memref.store %new, %sum[] : memref<index>
    }
    %bit = arith.andi %i, %c1 : index
    memref.store %i, %never_read[%bit] : memref<8xindex>
  }
  %total = memref.load %sum[] : memref<index>
  return %total : index
}
