//! Frames and encodings, for both levels whether or not this processor can run them.

use weir::CpuLevel::{self, X86_64V3, X86_64V4};

use crate::{list, listing};

#[test]
fn only_live_registers_are_saved_each_at_its_width() {
    let text = "func.func private @other()
func.func @main(%dead: vector<16xf32>, %wide: vector<16xf32>, %half: vector<8xf32>, %quarter: vector<4xf32>)
    -> (vector<16xf32>, vector<8xf32>, vector<4xf32>, vector<16xi1>) {
  %less = arith.cmpf olt, %dead, %wide : vector<16xf32>
  func.call @other() : () -> ()
  return %wide, %half, %quarter, %less : vector<16xf32>, vector<8xf32>, vector<4xf32>, vector<16xi1>
}";
    insta::assert_snapshot!("saves_v3", listing(text, X86_64V3));
    insta::assert_snapshot!("saves_v4", listing(text, X86_64V4));
}

#[test]
fn a_scalar_function_aligns_nothing_and_saves_nothing_wide() {
    let text = "func.func private @other(i64) -> i64
func.func @main(%n: i64, %x: f64) -> (i64, f64) {
  %m = func.call @other(%n) : (i64) -> i64
  %sum = arith.addi %m, %n : i64
  return %sum, %x : i64, f64
}";
    let assembly = listing(text, X86_64V4);
    assert!(["and rsp", "ymm", "zmm", "vzeroupper"].iter().all(|wide| !assembly.contains(wide)), "{assembly}");
    insta::assert_snapshot!("scalar", assembly);
}

#[test]
fn an_alloca_is_aligned_to_its_widest_access_and_a_large_frame_is_probed() {
    let text = "func.func @main(%x: vector<16xf32>, %at: index) -> f32 {
  %row = memref.alloca() : memref<1200xf32>
  vector.store %x, %row[%at] : memref<1200xf32>, vector<16xf32>
  %c20 = arith.constant 20 : index
  %y = memref.load %row[%c20] : memref<1200xf32>
  return %y : f32
}";
    insta::assert_snapshot!("alloca_v4", listing(text, X86_64V4));
}

/// Twelve masks are more than the mask registers, and forty vectors more than the vector registers.
#[test]
fn every_spill_slot_is_aligned_to_its_width() {
    let (ty, count) = ("vector<16xf32>", 40);
    let loads = list(count, "\n", |at| {
        format!("%i{at} = arith.constant {} : index\n%v{at} = vector.load %m[%i{at}] : memref<?xf32>, {ty}", 16 * at)
    });
    let masks = list(12, "\n", |at| format!("%k{at} = arith.cmpf olt, %v{at}, %v{} : {ty}", at + 1));
    let stores = list(count, "\n", |at| {
        format!("vector.maskedstore %n[%i{at}], %k{}, %v{at} : memref<?xf32>, vector<16xi1>, {ty}", at % 12)
    });
    let text =
        format!("func.func @main(%m: memref<?xf32>, %n: memref<?xf32>) {{\n{loads}\n{masks}\n{stores}\nreturn\n}}");
    for (level, register, width) in [(X86_64V3, "ymm", 32), (X86_64V4, "zmm", 64)] {
        let assembly = listing(&text, level);
        assert!(assembly.contains(&format!("and rsp, {:#x}", -width as i64)), "{assembly}");
        assert_eq!(assembly.contains("kmovq [rsp"), level == X86_64V4, "{assembly}");
        let spills = assembly.lines().filter(|line| line.contains("vmovups [rsp+0x") && line.contains(register));
        let offset = |line: &str| i32::from_str_radix(line.split(['x', ']']).nth(1).unwrap(), 16).unwrap();
        let offsets: Vec<i32> = spills.map(offset).collect();
        assert!(offsets.len() >= 7 && offsets.iter().all(|offset| offset % width == 0), "{assembly}");
    }
}

#[test]
fn zeros_and_ones_are_made_in_a_register_and_other_constants_are_pooled() {
    for level in CpuLevel::ALL {
        for ty in ["vector<4xi32>", "vector<8xi32>", "vector<16xi32>"] {
            let assembly = |value: i32| {
                let body = format!("%c = arith.constant dense<{value}> : {ty}\n%r = arith.maxsi %x, %c : {ty}");
                listing(&format!("func.func @main(%x: {ty}) -> {ty} {{\n{body}\nreturn %r : {ty}\n}}"), level)
            };
            assert_eq!([0, -1, 7].map(|value| assembly(value).contains(" dd ")), [false, false, true], "{level} {ty}");
        }
    }
}
