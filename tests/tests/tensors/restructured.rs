//! Loops, searches and long reductions take another form on the way to a kernel, and keep their answers.

use weir::pipeline::Level;
use weir::{Device, Options};
use weir_runtime::{ErrorKind, Value};

use crate::{context, text_at};

const LOOPS: &str = include_str!("../../programs/loops.mlir");

fn tensor<T: weir_runtime::Primitive>(shape: &[usize], elements: &[T]) -> Value<'static> {
    Value::from_vec(shape, elements.to_vec()).unwrap()
}

fn settings() -> [Options; 2] {
    [Options::default(), Options { device: Device::Vm, ..Options::default() }]
}

#[test]
fn a_loop_over_tiny_tensors_is_one_kernel_or_on_a_gpu_a_scan() {
    let on_gpu = Options { device: Device::Vulkan, ..Options::default() };
    assert!(text_at(Level::Flow, LOOPS, &on_gpu).contains("flow.scan"));
    let mix = [3, -1, 4, 1, -5, 9, 2, 6, -5];
    for options in settings() {
        assert!(text_at(Level::Flow, LOOPS, &options).contains("@loop_"));
        let mut context = context(LOOPS, &options, 2);
        for rounds in [0, 1, 127, 128, 129, 256, 450] {
            let (mut state, mut log) = ([1i32, 2, 3], vec![-1; 1200]);
            let results = context.call("main", [tensor(&[3], &state), rounds.into(), tensor(&[3, 3], &mix)]).unwrap();
            for count in 0..rounds {
                let sum = state.into_iter().fold(count, i32::wrapping_add);
                let dot =
                    |row: usize| (0..3).map(|at| state[at].wrapping_mul(mix[3 * row + at])).fold(0, i32::wrapping_add);
                state = [0, 1, 2].map(dot);
                state[count as usize & 1] = sum;
                log[3 * count.min(399) as usize..][..3].copy_from_slice(&state);
            }
            assert!(results == [tensor(&[3], &state), rounds.into(), tensor(&[400, 3], &log)], "{rounds} rounds");
        }
    }
}

#[test]
fn such_a_loop_still_burns_fuel() {
    let mut context = context(&LOOPS.replace("compare LT", "compare GE"), &Options::default(), 1);
    context.set_fuel(Some(1000));
    let error = context.call("main", [tensor(&[3], &[0; 3]), i32::MIN.into(), tensor(&[3, 3], &[0; 9])]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfFuel);
}

#[test]
fn a_loop_of_floats_needs_none_on_the_host() {
    let core =
        Options { vm_extensions: weir::Extensions::NONE, cpu: vec![weir::CpuLevel::X86_64V3], ..Options::default() };
    let bytes = crate::compile(include_str!("../../../examples/orbit.mlir"), &core);
    assert_eq!(weir_format::Image::read(&bytes).unwrap().extensions, weir::Extensions::NONE);
}

#[test]
fn a_few_rounds_become_one_kernel() {
    let text = "func.func @main(%x: tensor<100xi32>) -> tensor<100xi32> {
      %c1 = stablehlo.constant dense<1> : tensor<i32>
      %c4 = stablehlo.constant dense<4> : tensor<i32>
      %last:2 = stablehlo.while(%i = %c1, %y = %x) : tensor<i32>, tensor<100xi32> cond {
        %goes_on = stablehlo.compare LT, %i, %c4 : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %goes_on : tensor<i1>
      } do {
        %j = stablehlo.add %i, %c1 : tensor<i32>
        %factor = stablehlo.broadcast_in_dim %j, dims = [] : (tensor<i32>) -> tensor<100xi32>
        %z = stablehlo.multiply %y, %factor : tensor<100xi32>
        stablehlo.return %j, %z : tensor<i32>, tensor<100xi32>
      }
      return %last#1 : tensor<100xi32>
    }";
    assert!(!text_at(Level::Flow, text, &Options::default()).contains("scf.while"));
    let results = context(text, &Options::default(), 1).call("main", [tensor(&[100], &[5; 100])]).unwrap();
    assert_eq!(results, [tensor(&[100], &[5 * 2 * 3 * 4; 100])]);
}

fn search(length: usize, direction: &str, start: &str) -> String {
    format!(
        "func.func @main(%x: tensor<{length}xf32>) -> tensor<i32> {{
          %places = stablehlo.iota dim = 0 : tensor<{length}xi32>
          %start = stablehlo.constant dense<{start}> : tensor<f32>
          %zero = stablehlo.constant dense<0> : tensor<i32>
          %best:2 = stablehlo.reduce(%x init: %start), (%places init: %zero) across dimensions = [0]
            : (tensor<{length}xf32>, tensor<{length}xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
          reducer(%a: tensor<f32>, %b: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {{
            %beyond = stablehlo.compare {direction}, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
            %nan = stablehlo.compare NE, %a, %a : (tensor<f32>, tensor<f32>) -> tensor<i1>
            %wins = stablehlo.or %beyond, %nan : tensor<i1>
            %equal = stablehlo.compare EQ, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
            %earlier = stablehlo.compare LT, %i, %j : (tensor<i32>, tensor<i32>) -> tensor<i1>
            %ties = stablehlo.and %equal, %earlier : tensor<i1>
            %keeps = stablehlo.or %wins, %ties : tensor<i1>
            %value = stablehlo.select %wins, %a, %b : tensor<i1>, tensor<f32>
            %place = stablehlo.select %keeps, %i, %j : tensor<i1>, tensor<i32>
            stablehlo.return %value, %place : tensor<f32>, tensor<i32>
          }}
          return %best#1 : tensor<i32>
        }}"
    )
}

#[test]
fn a_search_finds_the_first_extreme_and_a_nan_before_any() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (length, (direction, start, sign)) in [5, 37, 70_001]
        .into_iter()
        .flat_map(|length| [(length, ("GT", "0xFF800000", 1.0)), (length, ("LT", "0x7F800000", -1.0))])
    {
        let mut context = context(&search(length, direction, start), &Options::default(), 2);
        for rare in [[0.0, -0.0], [f32::NAN, f32::INFINITY], [f32::NEG_INFINITY; 2], [-7.0, 2.0]].repeat(4) {
            let mut numbers = vec![f32::NEG_INFINITY; length];
            (0..4).for_each(|turn| numbers[rng.usize(..length)] = rare[turn % 2]);
            let most = numbers.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            let wanted = numbers.iter().position(|x| x.is_nan()).or(numbers.iter().position(|&x| x == most)).unwrap();
            numbers.iter_mut().for_each(|number| *number *= sign);
            assert_eq!(
                context.call("main", [tensor(&[length], &numbers)]).unwrap()[0].item::<i32>().unwrap(),
                wanted as i32
            );
        }
    }
}

#[test]
fn a_long_reduction_counts_each_term_and_its_start_once() {
    let text = "func.func @main(%x: tensor<10007x9xi64>, %y: tensor<90063xi64>) -> (tensor<9xi64>, tensor<i64>) {
      %start = stablehlo.constant dense<1000> : tensor<i64>
      %sums = stablehlo.reduce(%x init: %start) applies stablehlo.add across dimensions = [0] : (tensor<10007x9xi64>, tensor<i64>) -> tensor<9xi64>
      %dot = stablehlo.dot_general %y, %y, contracting_dims = [0] x [0] : (tensor<90063xi64>, tensor<90063xi64>) -> tensor<i64>
      return %sums, %dot : tensor<9xi64>, tensor<i64>
    }";
    let numbers: Vec<i64> = (0..90_063).map(|at| at * at % 1013).collect();
    let sums: Vec<i64> = (0..9).map(|column| 1000 + numbers[column..].iter().step_by(9).sum::<i64>()).collect();
    let wanted = [tensor(&[9], &sums), numbers.iter().map(|x| x * x).sum::<i64>().into()];
    for (options, threads) in settings().into_iter().zip([3, 2]) {
        let arguments = [tensor(&[10_007, 9], &numbers), tensor(&[90_063], &numbers)];
        assert_eq!(context(text, &options, threads).call("main", arguments).unwrap(), wanted);
    }
}

#[test]
fn top_k_is_the_start_of_a_stable_sort() {
    let mut rng = fastrand::Rng::with_seed(4);
    for k in [1, 7, 128, 129, 300] {
        let text = format!(
            "func.func @main(%x: tensor<2x300xi32>) -> tensor<2x{k}xi32> {{
              %values, %at = chlo.top_k(%x, k = {k}) : tensor<2x300xi32> -> (tensor<2x{k}xi32>, tensor<2x{k}xi32>)
              return %at : tensor<2x{k}xi32>
            }}"
        );
        let numbers: Vec<i32> = (0..300).map(|_| rng.i32(-20..20)).chain((0..300).map(|at| at / 2)).collect();
        let ranked = |row: &[i32]| {
            let mut places: Vec<i32> = (0..300).collect();
            places.sort_by_key(|&at| -row[at as usize]);
            places[..k].to_vec()
        };
        let results = context(&text, &Options::default(), 2).call("main", [tensor(&[2, 300], &numbers)]).unwrap();
        assert_eq!(results[0].as_slice::<i32>().unwrap(), numbers.chunks(300).flat_map(ranked).collect::<Vec<_>>());
    }
}

#[test]
fn equal_ops_are_lowered_once_but_for_their_signs_and_scopes() {
    let text = "
    func.func @main(%x: tensor<2xi32>, %y: tensor<2xi32>, %c: tensor<i1>) -> (tensor<2xi32>, tensor<2xui32>, tensor<2xi32>) {
      %a = stablehlo.maximum %x, %y : tensor<2xi32>
      %b = stablehlo.maximum %x, %y : tensor<2xi32>
      %sum = stablehlo.add %a, %b : tensor<2xi32>
      %p = stablehlo.bitcast_convert %x : (tensor<2xi32>) -> tensor<2xui32>
      %q = stablehlo.bitcast_convert %y : (tensor<2xi32>) -> tensor<2xui32>
      %unsigned = stablehlo.maximum %p, %q : tensor<2xui32>
      %chosen = \"stablehlo.if\"(%c) ({
        %product = stablehlo.multiply %x, %y : tensor<2xi32>
        stablehlo.return %product : tensor<2xi32>
      }, {
        %product = stablehlo.multiply %x, %y : tensor<2xi32>
        %negated = stablehlo.negate %product : tensor<2xi32>
        stablehlo.return %negated : tensor<2xi32>
      }) : (tensor<i1>) -> tensor<2xi32>
      return %sum, %unsigned, %chosen : tensor<2xi32>, tensor<2xui32>, tensor<2xi32>
    }";
    let plain = Options { optimize: false, ..Options::default() };
    let flow = text_at(Level::Flow, text, &Options::default());
    assert_eq!(flow.matches("arith.maxsi").count(), 1, "{flow}");
    let arguments = [tensor(&[2], &[-1, 5]), tensor(&[2], &[3, 2]), false.into()];
    let results = context(text, &plain, 1).call("main", arguments).unwrap();
    assert_eq!(results[0].as_slice::<i32>().unwrap(), [6, 10]);
    assert_eq!(results[1].as_slice::<u32>().unwrap(), [u32::MAX, 5]);
    assert_eq!(results[2].as_slice::<i32>().unwrap(), [3, -10]);
}

#[test]
fn threads_share_one_long_sort_and_keep_it_stable() {
    const LENGTH: usize = 50_001;
    let mut rng = fastrand::Rng::with_seed(5);
    let spreads: [fn(i64) -> i64; 4] = [|x| x, |x| x % 3, |_| 0, |x| if x < 0 { i64::MIN } else { i64::MAX }];
    for (size, direction) in [("50001", "LT"), ("?", "GT")] {
        let text = format!(
            "func.func @main(%keys: tensor<{size}xi64>, %places: tensor<{size}xi32>) -> tensor<{size}xi32> {{
               %sorted:2 = \"stablehlo.sort\"(%keys, %places) ({{
               ^bb0(%a: tensor<i64>, %b: tensor<i64>, %c: tensor<i32>, %d: tensor<i32>):
                 %precedes = stablehlo.compare {direction}, %a, %b : (tensor<i64>, tensor<i64>) -> tensor<i1>
                 stablehlo.return %precedes : tensor<i1>
               }}) : (tensor<{size}xi64>, tensor<{size}xi32>) -> (tensor<{size}xi64>, tensor<{size}xi32>)
               return %sorted#1 : tensor<{size}xi32>
             }}"
        );
        for (spread, threads) in spreads.into_iter().flat_map(|spread| [(spread, 1), (spread, 5)]) {
            let keys: Vec<i64> = (0..LENGTH).map(|_| spread(rng.i64(..))).collect();
            let mut places: Vec<i32> = (0..LENGTH as i32).collect();
            let arguments = [tensor(&[LENGTH], &keys), tensor(&[LENGTH], &places)];
            let options = Options { check_races: threads > 1, ..Options::default() };
            let results = context(&text, &options, threads).call("main", arguments).unwrap();
            places.sort_by_key(|&at| if direction == "LT" { keys[at as usize] } else { !keys[at as usize] });
            assert!(results[0].as_slice::<i32>().unwrap() == places, "{size}, {threads} threads");
        }
    }
}

#[test]
fn products_of_bytes_are_exact_at_their_extremes() {
    for (ty, extreme, square) in [("i8", 0x80, 128 * 128), ("ui8", 0xff, 255 * 255)] {
        let text = format!(
            "func.func @main(%x: tensor<7x3001x{ty}>, %w: tensor<3001x21x{ty}>) -> tensor<7x21xi32> {{
              %y = stablehlo.dot %x, %w : (tensor<7x3001x{ty}>, tensor<3001x21x{ty}>) -> tensor<7x21xi32>
              return %y : tensor<7x21xi32>
            }}"
        );
        let (mut x, mut w) = (vec![extreme; 7 * 3001], vec![extreme; 3001 * 21]);
        (0..7).for_each(|row| x[row * 3001 + 2000] = row as u8);
        (0..21).for_each(|column| w[2000 * 21 + column] = column as u8);
        let element = weir_runtime::Element::from_name(ty).unwrap();
        let arguments = [Value::from_bytes(element, &[7, 3001], &x), Value::from_bytes(element, &[3001, 21], &w)];
        let results = context(&text, &Options::default(), 2).call("main", arguments.map(Result::unwrap)).unwrap();
        let wanted: Vec<i32> = (0..7 * 21).map(|at| 3000 * square + at / 21 * (at % 21)).collect();
        assert_eq!(results[0].as_slice::<i32>().unwrap(), wanted);
    }
}

#[test]
fn the_inputs_of_a_recurrence_are_multiplied_ahead_of_it() {
    let text = "func.func @main(%steps: tensor<20x40xf32>, %weights: tensor<80x40xf32>) -> tensor<40xf32> {
      %c0 = stablehlo.constant dense<0> : tensor<i32>
      %c1 = stablehlo.constant dense<1> : tensor<i32>
      %c3 = stablehlo.constant dense<3> : tensor<i32>
      %c20 = stablehlo.constant dense<20> : tensor<i32>
      %blank = stablehlo.constant dense<0.0> : tensor<40xf32>
      %modulus = stablehlo.constant dense<11.0> : tensor<40xf32>
      %last:2 = stablehlo.while(%i = %c3, %state = %blank) : tensor<i32>, tensor<40xf32> cond {
        %goes_on = stablehlo.compare LT, %i, %c20 : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %goes_on : tensor<i1>
      } do {
        %back = stablehlo.subtract %c20, %i : tensor<i32>
        %row = stablehlo.dynamic_slice %steps, %back, %c0, sizes = [1, 40] : (tensor<20x40xf32>, tensor<i32>, tensor<i32>) -> tensor<1x40xf32>
        %step = stablehlo.reshape %row : (tensor<1x40xf32>) -> tensor<40xf32>
        %both = stablehlo.concatenate %state, %step, dim = 0 : (tensor<40xf32>, tensor<40xf32>) -> tensor<80xf32>
        %mixed = stablehlo.dot %both, %weights : (tensor<80xf32>, tensor<80x40xf32>) -> tensor<40xf32>
        %next = stablehlo.remainder %mixed, %modulus : tensor<40xf32>
        %j = stablehlo.add %i, %c1 : tensor<i32>
        stablehlo.return %j, %next : tensor<i32>, tensor<40xf32>
      }
      return %last#1 : tensor<40xf32>
    }";
    assert!(text_at(Level::Flow, text, &Options::default()).contains("tensor<17x40xf32>"));
    let mut rng = fastrand::Rng::with_seed(5);
    let [steps, weights] = [800, 3200].map(|count| (0..count).map(|_| f32::from(rng.u8(..9))).collect::<Vec<_>>());
    let wanted = (3..20).fold(vec![0.0; 40], |state, round| {
        let both = [&state[..], &steps[40 * (20 - round)..][..40]].concat();
        (0..40).map(|column| (0..80).map(|at| both[at] * weights[40 * at + column]).sum::<f32>() % 11.0).collect()
    });
    let results =
        context(text, &Options::default(), 2).call("main", [tensor(&[20, 40], &steps), tensor(&[80, 40], &weights)]);
    assert_eq!(results.unwrap()[0].as_slice::<f32>().unwrap(), wanted);
}

#[test]
fn a_concatenation_of_many_pieces_keeps_their_order() {
    let (names, types): (Vec<_>, Vec<_>) =
        (0..150).map(|at| [("%a", "tensor<2x1xi32>"), ("%b", "tensor<2x?xi32>")][at % 7 % 2]).unzip();
    let text = format!(
        "func.func @main(%a: tensor<2x1xi32>, %b: tensor<2x?xi32>) -> tensor<2x?xi32> {{
          %all = stablehlo.concatenate {}, dim = 1 : ({}) -> tensor<2x?xi32>
          return %all : tensor<2x?xi32>
        }}",
        names.join(", "),
        types.join(", ")
    );
    let arguments = [tensor(&[2, 1], &[1, 2]), tensor(&[2, 2], &[10, 11, 20, 21])];
    let row = |row: i32| {
        names.iter().flat_map(move |&name| if name == "%a" { vec![row] } else { vec![10 * row, 10 * row + 1] })
    };
    let results = context(&text, &Options::default(), 2).call("main", arguments).unwrap();
    assert_eq!(results[0].as_slice::<i32>().unwrap(), row(1).chain(row(2)).collect::<Vec<_>>());
}

#[test]
fn distances_between_points_read_them_by_coordinate() {
    let text = "func.func @main(%points: tensor<50x3xi32>) -> tensor<50x50xi32> {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %from = stablehlo.broadcast_in_dim %points, dims = [0, 2] : (tensor<50x3xi32>) -> tensor<50x50x3xi32>
      %to = stablehlo.broadcast_in_dim %points, dims = [1, 2] : (tensor<50x3xi32>) -> tensor<50x50x3xi32>
      %offsets = stablehlo.subtract %to, %from : tensor<50x50x3xi32>
      %weighted = stablehlo.multiply %offsets, %to : tensor<50x50x3xi32>
      %sums = stablehlo.reduce(%weighted init: %zero) applies stablehlo.add across dimensions = [2]
        : (tensor<50x50x3xi32>, tensor<i32>) -> tensor<50x50xi32>
      return %sums : tensor<50x50xi32>
    }";
    assert!(text_at(Level::Flow, text, &Options::default()).contains("tensor<3x50xi32>"));
    let points: Vec<i32> = (0..150).map(|at| at * at % 97).collect();
    let sum = |from: &[i32], to: &[i32]| (0..3).map(|axis| (to[axis] - from[axis]) * to[axis]).sum();
    let wanted: Vec<i32> = points.chunks(3).flat_map(|from| points.chunks(3).map(move |to| sum(from, to))).collect();
    let results = context(text, &Options::default(), 2).call("main", [tensor(&[50, 3], &points)]).unwrap();
    assert_eq!(results[0].as_slice::<i32>().unwrap(), wanted);
}

#[test]
fn a_product_that_asks_to_accumulate_in_f64_does() {
    let text = "func.func @main(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<f32> {
      %sum = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0],
        algorithm = <lhs_precision_type = f32, rhs_precision_type = f32, accumulation_type = f64>
        : (tensor<3xf32>, tensor<3xf32>) -> tensor<f32>
      return %sum : tensor<f32>
    }";
    for text in [text.into(), text_at(Level::Input, text, &Options::default())] {
        let arguments = [tensor(&[3], &[1e10f32, 1.0, -1e10]), tensor(&[3], &[1f32; 3])];
        assert_eq!(context(&text, &Options::default(), 1).call("main", arguments).unwrap(), [1f32.into()]);
    }
}
