//! Loops and branches that carry values of each type, under enough pressure to spill.

use std::fmt::Write;

use fastrand::Rng;
use weir_dialects::Element::{self, *};

use crate::harness::{Array, Target, load, run, same, shaped, store};
use crate::reference;

/// A loop over `count` values that trades them about and changes some, differently on odd and even rounds.
fn check_loop(rng: &mut Rng, target: Target, element: Element, lanes: usize, count: usize) {
    let (ty, width, rounds) = (shaped(element, lanes), lanes.max(1), rng.usize(..5));
    let names = |prefix: &str| (0..count).map(|at| format!("%{prefix}{at}")).collect::<Vec<_>>().join(", ");
    let types = vec![ty.clone(); count].join(", ");
    let kinds =
        if element.is_float() { ["addf", "subf", "mulf", "maximumf"] } else { ["addi", "subi", "muli", "xori"] };
    let mut step = || {
        (0..count)
            .map(|_| (rng.bool().then(|| kinds[rng.usize(..4)]), rng.usize(..count), rng.usize(..count)))
            .collect()
    };
    let arms: [Vec<(Option<&str>, usize, usize)>; 2] = [step(), step()];

    let mut body = String::new();
    for at in 0..count {
        _ = write!(
            body,
            "%at{at} = arith.constant {} : index\n{}",
            at * width,
            load(&format!("%x{at}"), 0, &format!("%at{at}"), element, lanes)
        );
    }
    let carried: Vec<_> = (0..count).map(|at| format!("%v{at} = %x{at}")).collect();
    _ = writeln!(
        body,
        "{} = scf.for %i = %c0 to %n step %c1 iter_args({}) -> ({types}) {{",
        names("r"),
        carried.join(", ")
    );
    _ = writeln!(body, "%odd = arith.index_cast %i : index to i1\n{} = scf.if %odd -> ({types}) {{", names("next"));
    for (arm, end) in [(1, "} else {"), (0, "}")] {
        let mut yielded = Vec::new();
        for (at, &(kind, a, b)) in arms[arm].iter().enumerate() {
            kind.inspect(|kind| _ = writeln!(body, "%t{at} = arith.{kind} %v{a}, %x{b} : {ty}"));
            yielded.push(if kind.is_some() { format!("%t{at}") } else { format!("%v{a}") });
        }
        _ = writeln!(body, "scf.yield {} : {types}\n{end}", yielded.join(", "));
    }
    _ = writeln!(body, "scf.yield {} : {types}\n}}", names("next"));
    (0..count).for_each(|at| body += &store(&format!("%r{at}"), 0, &format!("%at{at}"), element, lanes));

    let mut arrays = [Array::random(rng, element, count * width), Array::zeros(I8, rounds)];
    let start = arrays[0].bits.clone();
    let apply = if element.is_float() { reference::float } else { reference::integer };
    let expected = (0..rounds).fold(start.clone(), |state, round| {
        let lane = |at: usize| {
            let (kind, a, b) = arms[round % 2][at / width];
            let (a, b) = (state[a * width + at % width], start[b * width + at % width]);
            kind.map_or(a, |kind| apply(kind, element, &[a, b]).unwrap())
        };
        (0..state.len()).map(lane).collect()
    });
    run(target, &body, &mut arrays);
    assert!(arrays[0].bits.iter().zip(expected).all(|(&got, wanted)| same(element, got, wanted)), "{target:?}\n{body}");
}

#[test]
fn loops_carry_more_values_than_there_are_registers() {
    for target in Target::all() {
        let mut rng = Rng::with_seed(5);
        for element in [I1, I8, I32, I64, F32, F64].into_iter().filter(|&element| target.holds(&[element])) {
            for (lanes, count) in [(0, 3), (0, 40), (2, 20), (4, 9), (8, 20), (16, 40), (21, 5)] {
                check_loop(&mut rng, target, element, lanes, count);
            }
        }
    }
}

#[test]
fn switches_while_loops_narrow_counters_and_scratch() {
    let body = "
        %table = memref.alloca() : memref<3xi64>
        %weights = memref.alloca() : memref<64xi64>
        %zero = arith.constant 0 : i64
        %one = arith.constant 1 : i64
        %from = arith.constant 100 : i8
        %to = arith.constant 127 : i8
        %by = arith.constant 20 : i8
        %sum = scf.for %k = %from to %to step %by iter_args(%so_far = %zero) -> (i64) : i8 {
          %wide = arith.extsi %k : i8 to i64
          %more = arith.addi %so_far, %wide : i64
          scf.yield %more : i64
        }
        memref.store %sum, %table[%c1] : memref<3xi64>
        scf.for %i = %c0 to %n step %c1 {
          %x = memref.load %m0[%i] : memref<?xi64>
          memref.store %x, %weights[%i] : memref<64xi64>
          %selector = arith.index_cast %x : i64 to index
          %y = scf.index_switch %selector -> i64
          case 2 {
            %stored = memref.load %table[%c1] : memref<3xi64>
            scf.yield %stored : i64
          }
          case 4294967298 {
            scf.yield %zero : i64
          }
          default {
            %start = memref.load %weights[%i] : memref<64xi64>
            %rest, %bits = scf.while (%left = %start, %count = %zero) : (i64, i64) -> (i64, i64) {
              %more = arith.cmpi ne, %left, %zero : i64
              scf.condition(%more) %left, %count : i64, i64
            } do {
            ^bb0(%left: i64, %count: i64):
              %half = arith.shrui %left, %one : i64
              %next = arith.addi %count, %one : i64
              scf.yield %half, %next : i64, i64
            }
            scf.yield %bits : i64
          }
          memref.store %y, %m0[%i] : memref<?xi64>
        }";
    for target in Target::all() {
        let mut arrays = [Array { element: I64, bits: vec![2, (1 << 32) + 2, 0, 5, u64::MAX] }];
        run(target, body, &mut arrays);
        assert_eq!(arrays[0].bits, [220, 0, 0, 3, 64], "{target:?}");
    }
}
