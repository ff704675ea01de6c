//! Random tensor programs give the oracle's results, whatever they are compiled for.
//!
//! `WEIR_TENSOR_SEEDS=0..5000` runs other seeds than the quick few.

use weir::pipeline::Level;
use weir::{CpuLevel, Device, Options};
use weir_runtime::Value;

use crate::generator::{Program, program};
use crate::oracle::Tensor;
use crate::{context, text_at};

fn to_value(tensor: &Tensor, element: &str) -> Value<'static> {
    let (dims, values) = (&tensor.dims, tensor.values.iter().copied());
    match element {
        "f32" => Value::from_vec(dims, values.map(|value| value as f32).collect()),
        "f64" => Value::from_vec(dims, values.map(|value| value as f64).collect()),
        "i32" => Value::from_vec(dims, values.map(|value| value as i32).collect()),
        _ => Value::from_vec(dims, values.collect()),
    }
    .unwrap()
}

fn to_tensor(value: &Value, element: &str) -> Tensor {
    let whole = |value: f64| if value.fract() == 0.0 { value as i64 } else { i64::MIN };
    let values = match element {
        "f32" => value.as_slice::<f32>().unwrap().iter().map(|&value| whole(value.into())).collect(),
        "f64" => value.as_slice::<f64>().unwrap().iter().map(|&value| whole(value)).collect(),
        "i32" => value.as_slice::<i32>().unwrap().iter().map(|&value| value.into()).collect(),
        _ => value.as_slice::<i64>().unwrap().into(),
    };
    Tensor { dims: value.shape().into(), values }
}

fn agrees(program: &Program, text: &str, options: &Options, threads: usize) -> bool {
    let inputs: Vec<_> = program.inputs.iter().map(|input| to_value(input, program.element)).collect();
    let results = context(text, options, threads).call("main", inputs.iter().map(Value::view).collect::<Vec<_>>());
    let results: Vec<_> = results
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
        .iter()
        .map(|result| to_tensor(result, program.element))
        .collect();
    results == program.results
        && inputs.iter().zip(&program.inputs).all(|(now, before)| to_tensor(now, program.element) == *before)
}

fn run(dynamic: bool, quick: u64) {
    let seeds = std::env::var("WEIR_TENSOR_SEEDS").map_or(0..quick, |range| {
        let (first, end) = range.split_once("..").expect("a range such as 0..5000");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let fails = |&seed: &u64| {
        let (program, plain) = (program(seed, dynamic), Options::default());
        let (text, other) = match seed % 6 {
            0 => (program.text.clone(), Options { device: Device::Vm, ..plain.clone() }),
            1 => (program.text.clone(), Options { optimize: false, ..plain.clone() }),
            2 => (program.text.clone(), Options { cpu: CpuLevel::ALL.into(), ..plain.clone() }),
            level => (
                text_at([Level::Flow, Level::Hal, Level::Vm][level as usize - 3], &program.text, &plain),
                plain.clone(),
            ),
        };
        let other = if CpuLevel::native().is_some() { other } else { Options { cpu: Vec::new(), ..other } };
        let passes =
            agrees(&program, &program.text, &plain, 1 + seed as usize % 5) && agrees(&program, &text, &other, 2);
        if !passes {
            eprintln!("seed {seed}:\n{}", program.text);
        }
        !passes
    };
    assert_eq!(seeds.filter(fails).collect::<Vec<_>>(), [0u64; 0], "the seeds that fail");
}

#[test]
fn static_shapes_agree_with_the_oracle() {
    run(false, 150);
}

#[test]
fn dynamic_shapes_agree_with_the_oracle() {
    run(true, 60);
}

#[test]
fn rounding_does_not_depend_on_the_threads() {
    let text =
        include_str!("../../programs/layer.mlir").replace("5x", "301x").replace("16x", "200x").replace("24x", "1300x");
    let mut rng = fastrand::Rng::with_seed(0);
    let inputs = [&[301, 200][..], &[200, 1300], &[1300]]
        .map(|dims| Value::from_vec(dims, (0..dims.iter().product()).map(|_| rng.f32() - 0.5).collect()).unwrap());
    let bits =
        |threads| context(&text, &Options::default(), threads).call("main", &inputs).unwrap()[0].as_bytes().to_vec();
    let alone = bits(1);
    assert!([2, 3, 7].into_iter().all(|threads| bits(threads) == alone));
}
