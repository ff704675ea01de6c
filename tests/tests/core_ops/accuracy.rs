//! The math functions: near an independent reference, and the same bits on every target.
//!
//! The reference is the `libm` crate in `f64`. That is exact enough for `f32`; for `f64` its own error, of one ULP
//! or a little more, counts against Weir. `WEIR_SAMPLES` sets how many arguments are tried.

use fastrand::Rng;
use weir_dialects::Element::{self, F32, F64};

use crate::folder::folded;
use crate::harness::{Array, Target, interesting, map, same, shaped};

const LANES: usize = 19;

type Reference = fn(f64, f64) -> f64;

macro_rules! unary {
    ($($name:ident)*) => { [$((stringify!($name), (|x, _| libm::$name(x)) as Reference)),*] };
}

fn functions() -> Vec<(&'static str, Reference)> {
    let unary =
        unary!(exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh cbrt erf erfc);
    let others: [(_, Reference); 4] = [
        ("acosh", |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
        ("rsqrt", |x, _| 1.0 / x.sqrt()),
        ("atan2", libm::atan2),
        ("powf", f64::powf),
    ];
    [&unary[..], &others].concat()
}

fn argument(rng: &mut Rng, element: Element) -> u64 {
    let (format, signed) = (element.float_format().unwrap(), 2.0 * rng.f64() - 1.0);
    match rng.u8(..8) {
        0 => interesting(rng, element),
        1 => element.truncate(rng.u64(..)),
        2 => format.encode(1.0 + signed * 0.5f64.powi(rng.i32(..).rem_euclid(format.mantissa_bits as i32))),
        3 => format.encode(f64::from(rng.u32(..) >> rng.u32(..32)) * std::f64::consts::FRAC_PI_2),
        4 => format.encode(signed * 1.1 * f64::from(format.bias)),
        _ => format.encode(signed * 2f64.powi(rng.i32(-2..6))),
    }
}

/// How far `got` is from `exact`, in units of the last place.
fn error(element: Element, got: u64, exact: f64) -> f64 {
    let format = element.float_format().unwrap();
    let (value, nearest) = (format.decode(got), format.encode(exact));
    let magnitude = nearest & !format.sign_bit();
    if exact.is_nan() || exact == 0.0 || exact.is_infinite() || value.is_nan() {
        // A result that underflows in the reference may round to the least denormal instead.
        let is_right = same(element, got, nearest) || (exact == 0.0 && element == F64 && got == nearest + 1);
        return if is_right { 0.0 } else { f64::INFINITY };
    } else if value.is_infinite() || magnitude > format.largest() {
        return got.abs_diff(nearest) as f64;
    }
    let below = magnitude.min(format.largest() - 1) - u64::from(format.decode(magnitude) > exact.abs());
    (value - exact).abs() / (format.decode(below + 1) - format.decode(below))
}

fn check(element: Element) {
    let count =
        std::env::var("WEIR_SAMPLES").map_or(2000, |count| count.parse::<usize>().unwrap()).next_multiple_of(LANES);
    let format = element.float_format().unwrap();
    let mut failures = Vec::new();
    for (name, reference) in functions() {
        let mut rng = Rng::with_seed(3);
        let mut inputs =
            [0; 2].map(|_| Array { element, bits: (0..count).map(|_| argument(&mut rng, element)).collect() });
        // Every pair of special values; then, for powers, exponents that take each base across the whole range.
        let specials = [0.0, 0.5, 1.0, 2.0, 3.0, f64::INFINITY, f64::NAN].into_iter().flat_map(|value| [value, -value]);
        for (at, (x, y)) in specials.clone().flat_map(|x| specials.clone().map(move |y| (x, y))).enumerate() {
            [inputs[0].bits[at], inputs[1].bits[at]] = [x, y].map(|value| format.encode(value));
        }
        for at in count / 2..count {
            let span = (2.2 * rng.f64() - 1.1) * f64::from(format.bias);
            inputs[1].bits[at] = format.encode(span / format.decode(inputs[0].bits[at]).abs().log2());
        }
        let operands = if matches!(name, "atan2" | "powf") { "%x0, %x1" } else { "%x0" };
        let ops = format!("%r = math.{name} {operands} : {}", shaped(element, LANES));
        let targets = Target::all().into_iter().filter(|target| target.holds(&[element]));
        let results: Vec<_> = targets.map(|target| (target, map(target, LANES, &inputs, &ops, element))).collect();
        let arguments = |at: usize| [0, 1].map(|input| format.decode(inputs[input].bits[at]));
        for (target, bits) in &results[1..] {
            let differing = (0..count).find(|&at| !same(element, bits[at], results[0].1[at]));
            assert_eq!(differing.map(arguments), None, "{name} on {target:?}");
        }
        let sample =
            inputs.clone().map(|input| Array { element, bits: input.bits.into_iter().step_by(count / 40).collect() });
        let constants =
            folded(&sample, 40, &ops.replace(&shaped(element, LANES), &shaped(element, 40)), &shaped(element, 40));
        let is_same = constants.iter().zip(results[0].1.iter().step_by(count / 40)).all(|(&a, &b)| same(element, a, b));
        assert!(is_same, "{name} folds to other bits");
        let errors =
            (0..count).map(|at| (error(element, results[0].1[at], reference(arguments(at)[0], arguments(at)[1])), at));
        let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let line = format!(
            "{name} {element}: {worst:.2} ULP at {:?}, which gives {:?}",
            arguments(at),
            format.decode(results[0].1[at])
        );
        println!("{line}");
        failures.extend((worst > 3.0).then_some(line));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn single_precision() {
    check(F32);
}

#[test]
fn double_precision() {
    check(F64);
}
