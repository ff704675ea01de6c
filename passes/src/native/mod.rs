//! Host functions for the x86-64 back end: the function itself, and the code at its borders with the runtime and C.

mod borders;
mod layout;

use weir_dialects::{Function, Result};

use crate::legalize::{Checks, Support, legalize};
use crate::vm;
pub use borders::{entry, exit, record};

/// A function of the HAL level in core ops that `support` has, with its checks and its counting of references.
pub fn lower(function: &Function, support: Support) -> Result<Function> {
    let legal = legalize(function, &support.with_checks(Checks { bounds: true, division: true, ..support.checks }))?;
    let mut lowered = vm::count_references(vm::lower_for_machine(&legal)?)?;
    layout::keep_loops_together(&mut lowered);
    Ok(lowered)
}
