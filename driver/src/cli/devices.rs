//! `weir devices`: where kernels can run on this machine.

use std::io::Write;

use weir_runtime::{CpuLevel, built_extensions};

use super::Outcome;

pub fn execute(out: &mut impl Write) -> Outcome {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let types = "  native types: i1 i8 i16 i32 i64 f32 f64\n  emulated exactly: i2 i4 f16 bf16, the f8 kinds, complex";
    match CpuLevel::native() {
        Some(best) => {
            let levels: Vec<_> = CpuLevel::ALL.into_iter().filter(|&level| level <= best).map(CpuLevel::name).collect();
            writeln!(out, "cpu: machine code for {}; {threads} threads\n{types}", levels.join(", "))?;
        }
        None => writeln!(out, "cpu: no native back end for this processor; --device=cpu compiles for vm")?,
    }
    Ok(writeln!(out, "vm: portable bytecode with the extensions {}; {threads} threads\n{types}", built_extensions())?)
}
