func.func @constants_meet_and_wrap(%x: i8) -> (i8, i8) {
  %hundred = arith.constant 100 : i8
  %a = arith.addi %hundred, %x : i8
  %b = arith.addi %a, %hundred : i8
  %c = arith.subi %x, %b : i8
  return %b, %c : i8, i8
}

func.func @ranges(%x: i8, %y: i32) -> (i1, i32, i32) {
  %limit = arith.constant 256 : i32
  %eight = arith.constant 8 : i32
  %wide = arith.extui %x : i8 to i32
  %fits = arith.cmpi slt, %wide, %limit : i32
  %same = arith.remui %wide, %limit : i32
  %eighth = arith.divsi %wide, %eight : i32
  return %fits, %same, %eighth : i1, i32, i32
}

func.func @either_order_is_shared(%x: i32, %y: i32) -> (i32, i32) {
  %a = arith.muli %x, %y : i32
  %b = arith.muli %y, %x : i32
  %none = arith.xori %a, %b : i32
  %less = arith.cmpi sgt, %y, %x : i32
  %least = arith.select %less, %x, %y : i32
  return %none, %least : i32, i32
}

func.func @lanes(%x: f32, %v: vector<4xf32>) -> (f32, f32, i32) {
  %with = vector.insert %x, %v[1] : f32 into vector<4xf32>
  %back = vector.extract %with[1] : f32 from vector<4xf32>
  %other = vector.extract %with[2] : f32 from vector<4xf32>
  %numbers = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  %squares = arith.muli %numbers, %numbers : vector<4xi32>
  %sum = vector.reduction <add>, %squares : vector<4xi32> into i32
  return %back, %other, %sum : f32, f32, i32
}
