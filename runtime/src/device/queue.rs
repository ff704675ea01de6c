//! One context's way to its device: it divides each dispatch into parts, and runs those on the device's threads.

use super::division::{Division, MAX_THREADS, Part, divide};
use super::kernels::{Kernels, NativeEntry};
use super::scratch::with_scratch;
use super::trial::{SHORT_WORK, Trials};
use super::workers::{Demand, Job, Share};
use super::{Device, Extent, Shadow, races, report};
use crate::Result;
use crate::memory::{Allocator, lock};
use crate::meter::Meter;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use weir_format::Image;
use weir_format::report::BYTES as REPORT_BYTES;

/// A unit of work is 65,536 operations on elements, and a unit of fuel pays for 1,024 of those, as in the library.
const FUEL_PER_UNIT_OF_WORK: u64 = 64;

/// One run of a kernel, apart from its arguments.
pub(crate) struct Dispatch<'a> {
    pub image: &'a Image<'a>,
    pub kernels: &'a Kernels,
    pub allocator: &'a Arc<Allocator>,
    pub meter: &'a Meter,
    pub kernel: usize,
    /// The compiler's estimate of the work, in units that are each just worth a part of their own.
    pub work: u64,
    /// The memory of each binding, if the module checks for races.
    pub checked: Option<&'a [Extent]>,
}

/// Runs one part on the thread of the given number. It records its accesses if there is a shadow.
type PartRunner<'a> = &'a (dyn Fn(usize, Part, &mut Option<Shadow>) -> Result<()> + Sync);

pub(crate) struct Queue {
    device: Device,
    /// The count of threads, if the context or its device was given one.
    chosen_threads: Option<NonZeroUsize>,
    /// Kept from job to job, so that none allocates.
    shares: Vec<Share>,
    /// Keeps workers awake from the call's first job to its end.
    demand: Option<Demand>,
    trials: Trials,
    #[cfg(feature = "vulkan")]
    pub gpu: super::vulkan::Session,
}

impl Queue {
    pub fn new(device: Device, threads: Option<NonZeroUsize>) -> Queue {
        Queue {
            chosen_threads: threads.or(device.threads),
            device,
            shares: Vec::new(),
            demand: None,
            trials: Trials::default(),
            #[cfg(feature = "vulkan")]
            gpu: <_>::default(),
        }
    }

    /// Lets the workers sleep, and waits for the shaders that have not ended yet. `kernels` are those of the module.
    #[cfg_attr(not(feature = "vulkan"), expect(unused_variables))]
    pub fn end_call(&mut self, kernels: &[weir_format::Kernel]) -> Result<()> {
        self.demand = None;
        self.trials.end_call();
        #[cfg(feature = "vulkan")]
        self.gpu.finish(kernels)?;
        Ok(())
    }

    /// `burns_fuel` tells whether the parts of the dispatch do so as they run.
    #[inline]
    pub fn divide(&self, dispatch: &Dispatch, burns_fuel: bool) -> Division {
        if dispatch.work <= 1 {
            return Division { parts: 1, threads: 1 };
        }
        divide(dispatch, self.threads(), self.chosen_threads.is_some(), burns_fuel)
    }

    fn threads(&self) -> usize {
        self.chosen_threads.map_or_else(|| self.device.threads(), usize::from).min(MAX_THREADS)
    }

    /// Calls `task` on each number below `count`, for work that is no kernel.
    #[cfg(feature = "linalg")]
    pub fn run_tasks(&mut self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let threads = if count > 1 { self.threads().min(count) } else { 1 };
        if threads == 1 {
            return (0..count).for_each(task);
        }
        self.run_job(threads, count, &|_, number| task(number));
    }

    fn run_job(&mut self, threads: usize, parts: usize, task: &(dyn Fn(usize, usize) + Sync)) {
        self.shares.resize_with(threads, Share::default);
        self.device.workers.get().run(Job::new(&mut self.shares, parts, task), &mut self.demand);
    }

    /// Runs machine code. `arguments` has a word for each scalar, then an address and a length for each binding.
    ///
    /// # Safety
    /// `entry` must be the code of the dispatch's kernel, and the arguments those that it declares.
    pub unsafe fn run_native(&mut self, dispatch: &Dispatch, entry: NativeEntry, arguments: &[u64]) -> Result<()> {
        let kernels = dispatch.kernels;
        let has_sites = !kernels.sites[dispatch.kernel].is_empty();
        let is_prepaid = dispatch.work > 1 && kernels.prepaid[dispatch.kernel];
        if is_prepaid {
            dispatch.meter.pay(dispatch.work.saturating_mul(FUEL_PER_UNIT_OF_WORK))?;
        }
        let run = |_, part: Part, shadow: &mut Option<Shadow>| {
            with_scratch(REPORT_BYTES + kernels.scratch_bytes, |block| {
                let scratch = block.wrapping_add(REPORT_BYTES);
                // SAFETY: the code is trusted and suits this processor, and the scratch memory is this thread's own.
                let enter = || unsafe { entry(arguments.as_ptr(), part.index as u64, part.count as u64, scratch) };
                if has_sites {
                    // SAFETY: the report is the start of the block, and `enter` runs the kernel on that block.
                    return unsafe { report::run_reporting(dispatch, is_prepaid, scratch, shadow.as_mut(), enter) };
                }
                enter();
                Ok(())
            })
        };
        let burns_fuel = has_sites && !is_prepaid;
        let mut division = self.divide(dispatch, burns_fuel);
        let is_optional = division.threads > 1 && dispatch.work < SHORT_WORK && self.chosen_threads.is_none();
        if is_optional && self.trials.is_alone((dispatch.kernel, dispatch.work), Instant::now) {
            division = divide(dispatch, 1, false, burns_fuel);
        }
        if division.parts == 1 && dispatch.checked.is_none() {
            return run(0, Part::ONLY, &mut None);
        }
        self.run_dispatch(dispatch, division, &run)
    }

    /// Runs every part of a dispatch, under the race checker if the module asks for that.
    pub fn run_dispatch(&mut self, dispatch: &Dispatch, division: Division, run: PartRunner) -> Result<()> {
        match dispatch.checked.filter(|_| cfg!(feature = "race-checker")) {
            Some(bindings) => races::check(dispatch, bindings, division.parts, |part, shadow| run(0, part, shadow)),
            None => self.run_parts(division, &|thread, part| run(thread, part, &mut None)),
        }
    }

    /// Calls `run` on each part and the number of the thread that has claimed it. If several parts fail, the error is
    /// that of the first, whatever the timing.
    fn run_parts(&mut self, division: Division, run: &(dyn Fn(usize, Part) -> Result<()> + Sync)) -> Result<()> {
        let count = division.parts;
        if division.threads == 1 {
            return (0..count).try_for_each(|index| run(0, Part { index, count }));
        }
        let first_failed = AtomicUsize::new(usize::MAX);
        let outcome = Mutex::new(Ok(()));
        let task = |thread, index| {
            if index < first_failed.load(Relaxed)
                && let Err(error) = run(thread, Part { index, count })
            {
                let mut outcome = lock(&outcome);
                if index < first_failed.fetch_min(index, Relaxed) {
                    *outcome = Err(error);
                }
            }
        };
        self.run_job(division.threads, count, &task);
        outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
