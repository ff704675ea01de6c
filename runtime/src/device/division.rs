//! How many parts a dispatch has, and how many threads run them.
//!
//! A kernel's results do not depend on the count of its parts, but its work does: each part has a prologue, and may
//! pack the same operand as another. So wherever that work can be observed, as fuel or by the race checker, the count
//! depends on the size of the dispatch alone. Products lose most by such a fine division, so in machine code they are
//! prepaid: their fuel follows from their size.
//!
//! Otherwise the count is chosen for speed. A kernel whose parts repeat work has one for each thread. Any other has a
//! few for each if it is large, so that a thread that is late or slow leaves some of its parts to the others.

use super::Dispatch;

/// More threads than this only slow each other down, and could exhaust the system's. WebAssembly can start none.
pub(super) const MAX_THREADS: usize = if cfg!(target_family = "wasm") { 1 } else { MAX_PARTS as usize };
const MAX_PARTS: u64 = 256;
/// The most parts of a dispatch whose fuel is limited, and so the most threads that it can use.
const MAX_METERED_PARTS: u64 = 64;
/// With this many, a thread at half speed holds the others up for a fraction of its share.
const MAX_PARTS_PER_THREAD: usize = 4;
/// The least work for which a thread gets a further part. Claiming and entering it then costs under a hundredth.
const MIN_WORK_OF_EXTRA_PART: u64 = 16;

/// One piece of a kernel's work.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub index: usize,
    pub count: usize,
}

impl Part {
    pub const ONLY: Part = Part { index: 0, count: 1 };
}

#[derive(Clone, Copy)]
pub(crate) struct Division {
    pub parts: usize,
    /// No more than the parts.
    pub threads: usize,
}

/// The most parts that any machine makes of a dispatch.
pub(super) fn most_parts(work: u64) -> usize {
    work.clamp(1, MAX_PARTS) as usize
}

/// As the work grows, both the count of parts and the size of each do, so what each part repeats matters ever less.
fn metered_parts(work: u64) -> usize {
    work.isqrt().next_power_of_two().clamp(2, MAX_METERED_PARTS) as usize
}

/// A multiple of `threads` if there is the work, so that their shares are even.
fn fastest_parts(dispatch: &Dispatch, threads: usize) -> usize {
    let most = most_parts(dispatch.work);
    if threads == 1 || threads >= most || dispatch.kernels.repeats_work[dispatch.kernel] {
        return threads.min(most);
    }
    threads * (most_parts(dispatch.work / MIN_WORK_OF_EXTRA_PART) / threads).clamp(1, MAX_PARTS_PER_THREAD)
}

/// Divides a dispatch for up to `threads`. That count `is_chosen` if it does not just follow from this machine's cores.
pub(super) fn divide(dispatch: &Dispatch, threads: usize, is_chosen: bool, burns_fuel: bool) -> Division {
    let is_checked = dispatch.checked.is_some();
    let parts = if burns_fuel && dispatch.meter.fuel().is_some() {
        metered_parts(dispatch.work)
    } else if is_checked && !is_chosen {
        most_parts(dispatch.work)
    } else {
        fastest_parts(dispatch, threads)
    };
    Division { parts, threads: if is_checked { 1 } else { parts.min(threads) } }
}
