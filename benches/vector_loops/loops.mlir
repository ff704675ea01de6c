// Four loops over 4,096 words, which fit the first-level cache. `loops.rs` has each in Rust's intrinsics.

// Words from 0 to 63 that look random.
func.func private @words(%seed: i32) -> memref<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 4096 : index
  %factor = arith.constant 1664525 : i32
  %c26 = arith.constant 26 : i32
  %words = memref.alloc(%count) : memref<?xi32>
  scf.for %i = %c0 to %count step %c1 iter_args(%state = %seed) -> i32 {
    %next = arith.muli %state, %factor : i32
    %word = arith.shrui %next, %c26 : i32
    memref.store %word, %words[%i] : memref<?xi32>
    scf.yield %next : i32
  }
  return %words : memref<?xi32>
}

func.func private @dot_once(%a: memref<?xf32>, %b: memref<?xf32>) -> f32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %zeros = arith.constant dense<0.0> : vector<32xf32>
  %count = memref.dim %a, %c0 : memref<?xf32>
  %sums = scf.for %i = %c0 to %count step %c32 iter_args(%sum = %zeros) -> vector<32xf32> {
    %x = vector.load %a[%i] : memref<?xf32>, vector<32xf32>
    %y = vector.load %b[%i] : memref<?xf32>, vector<32xf32>
    %next = vector.fma %x, %y, %sum : vector<32xf32>
    scf.yield %next : vector<32xf32>
  }
  %total = vector.reduction <add>, %sums fastmath<reassoc> : vector<32xf32> into f32
  return %total : f32
}

// The first place of `%byte`, or else the length.
func.func private @search_once(%bytes: memref<?xi8>, %byte: i8) -> index attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %count = memref.dim %bytes, %c0 : memref<?xi8>
  %wanted = vector.broadcast %byte : i8 to vector<128xi8>
  cf.br ^block(%c0 : index)
^block(%i: index):
  %x = vector.load %bytes[%i] : memref<?xi8>, vector<128xi8>
  %equal = arith.cmpi eq, %x, %wanted : vector<128xi8>
  %found = vector.reduction <or>, %equal : vector<128xi1> into i1
  cf.cond_br %found, ^single(%i : index), ^onward
^onward:
  %next = arith.addi %i, %c128 : index
  %more = arith.cmpi ult, %next, %count : index
  cf.cond_br %more, ^block(%next : index), ^done(%count : index)
^single(%j: index):
  %y = memref.load %bytes[%j] : memref<?xi8>
  %is_it = arith.cmpi eq, %y, %byte : i8
  %after = arith.addi %j, %c1 : index
  cf.cond_br %is_it, ^done(%j : index), ^single(%after : index)
^done(%place: index):
  return %place : index
}

// Running sums, in place. Returns the last.
func.func private @prefix_once(%words: memref<?xi32>) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %zeros = arith.constant dense<0> : vector<8xi32>
  %count = memref.dim %words, %c0 : memref<?xi32>
  %total = scf.for %i = %c0 to %count step %c8 iter_args(%carry = %zeros) -> vector<8xi32> {
    %x = vector.load %words[%i] : memref<?xi32>, vector<8xi32>
    %one = vector.shuffle %x, %zeros [8, 0, 1, 2, 8, 4, 5, 6] : vector<8xi32>, vector<8xi32>
    %pairs = arith.addi %x, %one : vector<8xi32>
    %two = vector.shuffle %pairs, %zeros [8, 8, 0, 1, 8, 8, 4, 5] : vector<8xi32>, vector<8xi32>
    %halves = arith.addi %pairs, %two : vector<8xi32>
    %four = vector.shuffle %halves, %zeros [8, 8, 8, 8, 3, 3, 3, 3] : vector<8xi32>, vector<8xi32>
    %own = arith.addi %halves, %four : vector<8xi32>
    %sums = arith.addi %own, %carry : vector<8xi32>
    vector.store %sums, %words[%i] : memref<?xi32>, vector<8xi32>
    %last = vector.shuffle %own, %own [7, 7, 7, 7, 7, 7, 7, 7] : vector<8xi32>, vector<8xi32>
    %next = arith.addi %carry, %last : vector<8xi32>
    scf.yield %next : vector<8xi32>
  }
  %result = vector.extract %total[0] : i32 from vector<8xi32>
  return %result : i32
}

// Packs the words above `%bound` into `%kept`. Returns their count.
func.func private @filter_once(%words: memref<?xi32>, %kept: memref<?xi32>, %bound: i32) -> index attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %bounds = vector.broadcast %bound : i32 to vector<8xi32>
  %count = memref.dim %words, %c0 : memref<?xi32>
  %total = scf.for %i = %c0 to %count step %c8 iter_args(%end = %c0) -> index {
    %x = vector.load %words[%i] : memref<?xi32>, vector<8xi32>
    %above = arith.cmpi sgt, %x, %bounds : vector<8xi32>
    vector.compressstore %kept[%end], %above, %x : memref<?xi32>, vector<8xi1>, vector<8xi32>
    %packed = vector.bitcast %above : vector<8xi1> to vector<1xi8>
    %bits = vector.extract %packed[0] : i8 from vector<1xi8>
    %wide = arith.index_castui %bits : i8 to index
    %added = math.ctpop %wide : index
    %next = arith.addi %end, %added : index
    scf.yield %next : index
  }
  return %total : index
}

func.func @dot(%rounds: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 2048 : index
  %seed = arith.constant 1 : i32
  %zero = arith.constant 0 : i64
  %words = func.call @words(%seed) : (i32) -> memref<?xi32>
  %a = memref.alloc(%count) : memref<?xf32>
  %b = memref.alloc(%count) : memref<?xf32>
  scf.for %i = %c0 to %count step %c1 {
    %j = arith.addi %i, %count : index
    %first = memref.load %words[%i] : memref<?xi32>
    %second = memref.load %words[%j] : memref<?xi32>
    %x = arith.sitofp %first : i32 to f32
    %y = arith.sitofp %second : i32 to f32
    memref.store %x, %a[%i] : memref<?xf32>
    memref.store %y, %b[%i] : memref<?xf32>
  }
  %total = scf.for %round = %c0 to %rounds step %c1 iter_args(%sum = %zero) -> i64 {
    %product = func.call @dot_once(%a, %b) : (memref<?xf32>, memref<?xf32>) -> f32
    %whole = arith.fptosi %product : f32 to i64
    %next = arith.addi %sum, %whole : i64
    scf.yield %next : i64
  }
  return %total : i64
}

func.func @search(%rounds: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 16384 : index
  %place = arith.constant 16260 : index
  %byte = arith.constant 7 : i8
  %bytes = memref.alloc(%count) : memref<?xi8>
  memref.store %byte, %bytes[%place] : memref<?xi8>
  %total = scf.for %round = %c0 to %rounds step %c1 iter_args(%sum = %c0) -> index {
    %found = func.call @search_once(%bytes, %byte) : (memref<?xi8>, i8) -> index
    %next = arith.addi %sum, %found : index
    scf.yield %next : index
  }
  return %total : index
}

func.func @prefix(%rounds: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seed = arith.constant 1 : i32
  %words = func.call @words(%seed) : (i32) -> memref<?xi32>
  %total = scf.for %round = %c0 to %rounds step %c1 iter_args(%sum = %seed) -> i32 {
    %last = func.call @prefix_once(%words) : (memref<?xi32>) -> i32
    %next = arith.addi %sum, %last : i32
    scf.yield %next : i32
  }
  return %total : i32
}

func.func @filter(%rounds: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seed = arith.constant 1 : i32
  %bound = arith.constant 40 : i32
  %words = func.call @words(%seed) : (i32) -> memref<?xi32>
  %kept = func.call @words(%seed) : (i32) -> memref<?xi32>
  %total = scf.for %round = %c0 to %rounds step %c1 iter_args(%sum = %c0) -> index {
    %count = func.call @filter_once(%words, %kept, %bound) : (memref<?xi32>, memref<?xi32>, i32) -> index
    %last = arith.subi %count, %c1 : index
    %word = memref.load %kept[%last] : memref<?xi32>
    %wide = arith.index_cast %word : i32 to index
    %both = arith.addi %count, %wide : index
    %next = arith.addi %sum, %both : index
    scf.yield %next : index
  }
  return %total : index
}
