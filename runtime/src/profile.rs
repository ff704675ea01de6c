//! Where the time of calls goes.

use crate::StackFrame;
use crate::backtrace::frames;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use weir_format::Image;

/// Past this many, runs are only summed.
const MAX_SPANS: usize = 1 << 18;

/// The kinds of work that a profile tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    /// A dispatch of a kernel.
    Kernel,
    /// A call of an import, which may be a routine of the runtime's library.
    Import,
    /// All that is left of the calls of one function from outside.
    Host,
}

/// What one dispatch or one call of an import in the program has cost, or else the host code of a function.
#[derive(Clone, Debug)]
pub struct KernelTime {
    /// The name of the kernel, the import or the function.
    pub kernel: String,
    /// Which of those it is.
    pub work: Work,
    /// Where it is dispatched or called, as a backtrace within one function would say.
    pub frames: Vec<StackFrame>,
    /// How often it ran.
    pub runs: u64,
    /// The time of all its runs.
    pub total: Duration,
    /// When each of its early runs began, counted from the making of the context, and how long it took. Host code has
    /// none, since it runs between all the others.
    pub spans: Vec<(Duration, Duration)>,
}

/// Something that takes time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    /// The function that starts it, and the location there.
    pub place: (usize, Option<u32>),
    pub work: Work,
    /// Of the kernel, or of the function.
    pub index: usize,
}

#[derive(Default)]
struct Tally {
    runs: u64,
    total: Duration,
    spans: Vec<(Duration, Duration)>,
}

pub(crate) struct Profiler {
    epoch: Instant,
    runs: usize,
    /// What has been recorded of the call in progress.
    in_call: Duration,
    tallies: BTreeMap<Entry, Tally>,
}

impl Profiler {
    pub fn new() -> Profiler {
        Profiler { epoch: Instant::now(), runs: 0, in_call: Duration::ZERO, tallies: BTreeMap::new() }
    }

    /// Notes a run that has just ended. That of host code is a whole call, less all else that has been noted in it.
    pub fn record(&mut self, entry: Entry, start: Instant) {
        let time = start.elapsed();
        let tally = self.tallies.entry(entry).or_default();
        tally.runs += 1;
        if entry.work == Work::Host {
            tally.total += time.saturating_sub(std::mem::take(&mut self.in_call));
            return;
        }
        tally.total += time;
        self.in_call += time;
        self.runs = self.runs.saturating_add(1);
        tally.spans.extend((self.runs <= MAX_SPANS).then(|| (start - self.epoch, time)));
    }

    pub fn take(&mut self, image: &Image) -> Vec<KernelTime> {
        let time = |(Entry { place: (function, location), work, index }, Tally { runs, total, spans })| {
            let name = if work == Work::Kernel { &image.kernels[index].name } else { &image.functions[index].name };
            let frames = frames(image, &image.functions[function].name, location, 1);
            KernelTime { kernel: name.to_string(), work, frames, runs, total, spans }
        };
        self.runs = 0;
        std::mem::take(&mut self.tallies).into_iter().map(time).collect()
    }
}
