//! Random tensor programs give the oracle's results, whatever they are compiled for.
//!
//! `WEIR_TENSOR_SEEDS=0..5000` runs other seeds than the quick few.

use weir::pipeline::Level;
use weir::{CpuLevel, Device, Options};
use weir_runtime::Value;
use weir_tests::tensors::{Program, program};

use crate::{context, text_at};

fn agrees(program: &Program, text: &str, options: &Options, threads: usize) -> bool {
    program.agrees(&mut context(text, options, threads))
}

fn seeds(quick: u64) -> std::ops::Range<u64> {
    std::env::var("WEIR_TENSOR_SEEDS").map_or(0..quick, |range| {
        let (first, end) = range.split_once("..").expect("a range such as 0..5000");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

fn run(dynamic: bool, quick: u64) {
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
    assert_eq!(seeds(quick).filter(fails).collect::<Vec<_>>(), [0u64; 0], "the seeds that fail");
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
#[ignore = "needs Vulkan"]
fn vulkan_agrees_with_the_oracle() {
    let fails = |&seed: &u64| {
        // Without f64 a program of those runs on the CPU, but for what it does in other types.
        let vulkan_features = ["i64,f64", "f64", "none"][seed as usize % 3].parse().unwrap();
        let options =
            Options { device: Device::CpuAndVulkan, vulkan_features, optimize: seed % 5 != 0, ..Options::default() };
        let program = program(seed, seed % 2 == 1);
        !agrees(&program, &program.text, &options, 2)
    };
    assert_eq!(seeds(24).filter(fails).collect::<Vec<_>>(), [0u64; 0], "the seeds that fail");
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
