//! Globals, buffers, lists and memrefs.

use weir_runtime::{Context, ErrorKind, Value};

use super::{context, contexts, number};

#[test]
fn globals_keep_state_for_each_context_and_initializers_run_first() {
    let text = r#"
        util.global private mutable @total = 4294967296 : i64
        util.global private @step : i64
        util.global private mutable @lanes = dense<[1, 2, 3]> : vector<3xi16>
        memref.global "private" constant @table : memref<2xi64> = dense<[10, 20]>
        util.initializer {
          %c1 = arith.constant 1 : index
          %table = memref.get_global @table : memref<2xi64>
          %step = memref.load %table[%c1] : memref<2xi64>
          util.global.store %step, @step : i64
          util.return
        }
        func.func @next() -> i64 {
          %total = util.global.load @total : i64
          %step = util.global.load @step : i64
          %next = arith.addi %total, %step : i64
          util.global.store %next, @total : i64
          return %next : i64
        }
        func.func @double() -> vector<3xi16> {
          %old = util.global.load @lanes : vector<3xi16>
          %new = arith.addi %old, %old : vector<3xi16>
          util.global.store %new, @lanes : vector<3xi16>
          return %new : vector<3xi16>
        }"#;
    for mut first in contexts(text) {
        let mut second = Context::new(first.module()).unwrap();
        let next = |context: &mut Context| number(context, "next", &[]).unwrap() - (1 << 32);
        assert_eq!([next(&mut first), next(&mut first), next(&mut second)], [20, 40, 20]);
        first.call("double", &[]).unwrap();
        assert_eq!(first.call("double", &[]).unwrap()[0].as_slice::<i16>().unwrap(), [4, 8, 12]);
    }
}

#[test]
fn lists_hold_scalars_and_buffers() {
    let text = "
        func.func @main(%count: index, %at: index) -> i64 {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c16 = arith.constant 16 : index
          %big = arith.constant 10000000000 : i64
          %numbers = util.list.create %count : !util.list<i64>
          util.list.resize %numbers, %count : !util.list<i64>
          %size = util.list.size %numbers : !util.list<i64>
          scf.for %i = %c1 to %size step %c1 {
            %wide = arith.index_cast %i : index to i64
            %item = arith.muli %wide, %big : i64
            util.list.set %numbers[%i], %item : !util.list<i64>
          }
          %item = util.list.get %numbers[%at] : !util.list<i64>
          %buffer = util.buffer.alloc uninitialized : !util.buffer{%c16}
          util.buffer.store %item, %buffer[%c1] : i64 -> !util.buffer
          %buffers = util.list.create : !util.list<!util.buffer>
          util.list.resize %buffers, %c1 : !util.list<!util.buffer>
          util.list.set %buffers[%c0], %buffer : !util.list<!util.buffer>
          %same = util.list.get %buffers[%c0] : !util.list<!util.buffer> -> !util.buffer
          %c8 = arith.constant 8 : index
          util.buffer.copy %same[%c1], %same[%c0], %c8 : !util.buffer -> !util.buffer
          %result = util.buffer.load %buffer[%c0] : !util.buffer -> i64
          return %result : i64
        }";
    for mut context in contexts(text) {
        assert_eq!(number(&mut context, "main", &[5, 3]).unwrap(), 30_000_000_000);
        assert_eq!(number(&mut context, "main", &[5, 0]).unwrap(), 0);
        assert_eq!(number(&mut context, "main", &[5, 5]).unwrap_err().kind(), ErrorKind::Access);
        assert_eq!(context.memory_in_use(), 0);
    }
}

#[test]
fn fresh_memory_reads_as_zero() {
    let mut context = context(
        "func.func @main(%at: index) -> i64 {
          %memory = memref.alloc() : memref<100xi64>
          %old = memref.load %memory[%at] : memref<100xi64>
          %dirt = arith.constant -1 : i64
          memref.store %dirt, %memory[%at] : memref<100xi64>
          return %old : i64
        }",
    );
    assert_eq!([0; 2].map(|_| number(&mut context, "main", &[99]).unwrap()), [0, 0]);
}

#[test]
fn a_reference_is_released_at_its_last_use() {
    let text = "
        func.func private @touch(%memory: memref<?xi8>, %at: index) -> i8 attributes {no_inline} {
          %byte = memref.load %memory[%at] : memref<?xi8>
          return %byte : i8
        }
        func.func @main(%bytes: index, %at: index) -> (i8, i8) {
          %first = memref.alloc(%bytes) : memref<?xi8>
          %a = func.call @touch(%first, %at) : (memref<?xi8>, index) -> i8
          %second = memref.alloc(%bytes) : memref<?xi8>
          %b = memref.load %second[%at] : memref<?xi8>
          %third = memref.alloc(%bytes) : memref<?xi8>
          memref.store %b, %third[%at] : memref<?xi8>
          return %a, %b : i8, i8
        }";
    let options = weir_runtime::Options { max_memory: Some(1500), ..<_>::default() };
    for module in super::modules(text) {
        let mut context = Context::with_options(&module, options.clone()).unwrap();
        context.call("main", [1000i64, 7]).unwrap();
    }
}

#[test]
fn memrefs_of_any_shape_cross_the_boundary() {
    let text = "
        func.func @main(%grid: memref<?x?xi64>, %row: memref<?xf32>) -> (memref<?x?xi64>, index) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %seven = arith.constant 7 : i64
          memref.store %seven, %grid[%c1, %c0] : memref<?x?xi64>
          %length = memref.dim %row, %c0 : memref<?xf32>
          return %grid, %length : memref<?x?xi64>, index
        }";
    for mut context in contexts(text) {
        let grid = [0i64; 6];
        let arguments = [Value::from_slice(&[2, 3], &grid), Value::from_slice(&[5], &[0f32; 5])];
        let results = context.call("main", arguments.map(Result::unwrap)).unwrap();
        assert_eq!(results, [Value::from_slice(&[2, 3], &[0i64, 0, 0, 7, 0, 0]).unwrap(), 5i64.into()]);
    }
}
