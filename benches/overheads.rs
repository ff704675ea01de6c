//! The cost of a call and of a load through the library, and whether memory grows with either.
//!
//! `overheads ADD.wvm LARGE.wvm`, where the first is compiled from `add.mlir`.

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use weir_runtime::{Context, Module, Value};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn resident_kilobytes() -> Outcome<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no resident size")?;
    Ok(line.trim().trim_end_matches(" kB").parse()?)
}

/// Runs `work` `count` times in a hundred batches, and reports the median batch.
fn measure<T>(name: &str, count: u32, mut work: impl FnMut() -> weir_runtime::Result<T>) -> Outcome {
    let mut batch = || -> Outcome<Duration> {
        let start = Instant::now();
        (0..count / 100).try_for_each(|_| work().map(|made| drop(black_box(made))))?;
        Ok(start.elapsed() / (count / 100))
    };
    batch()?;
    let before = resident_kilobytes()?;
    let mut times = (0..100).map(|_| batch()).collect::<Outcome<Vec<_>>>()?;
    times.sort_unstable();
    println!(
        "{name}: {:.2?}; resident {before} kB before {count} of them, {} kB after",
        times[50],
        resident_kilobytes()?
    );
    Ok(())
}

#[allow(unsafe_code)]
fn main() -> Outcome {
    let files = env::args().skip(1).map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let [add, large] = &files[..] else { return Err("usage: overheads ADD.wvm LARGE.wvm".into()) };
    // SAFETY: whoever runs this program compiled the modules.
    let load = |bytes| unsafe { Module::load_trusted(bytes) };
    let (mut context, mut sums) = (Context::new(&load(add)?)?, [0f32; 4]);
    let x = Value::from_slice(&[4], &[1f32, 2.0, 3.0, 4.0])?;
    measure("call", 1_000_000, || context.call("main", [&x, &x]))?;
    measure("call_into", 1_000_000, || context.call_into("main", [&x, &x], &mut [(&mut sums).into()]))?;
    measure("load and drop", 10_000, || load(large))?;
    measure("load, context and drop", 10_000, || Context::new(&load(large)?))
}
