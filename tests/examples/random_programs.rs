//! Writes seeded random programs to files: `random_programs FOLDER [COUNT [FIRST_SEED]]`.
//!
//! The first lines of each file are the flags with which `weir run` checks it against the oracle.

use weir_tests::random::{Floats, Lanes, Program, Type};

fn flags(name: &str, values: &[(Type, Lanes)]) -> String {
    let flag = |(ty, lanes): &(Type, Lanes)| {
        format!("// --{name}={}\n", lanes.iter().map(|&bits| ty.kind().text(bits)).collect::<Vec<_>>().join(","))
    };
    values.iter().map(flag).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or("usage: random_programs FOLDER [COUNT [FIRST_SEED]]")?;
    let count: usize = arguments.next().map_or(Ok(10), |count| count.parse())?;
    let first: u64 = arguments.next().map_or(Ok(0), |seed| seed.parse())?;
    std::fs::create_dir_all(&folder)?;
    for seed in (first..).take(count) {
        let program = Program::new(seed, Floats::of_seed(seed));
        let (inputs, outputs) = (flags("input", &program.inputs), flags("expected-output", &program.expected()));
        std::fs::write(format!("{folder}/{seed}.mlir"), format!("{inputs}{outputs}// --tolerance=0\n{program}"))?;
    }
    Ok(())
}
