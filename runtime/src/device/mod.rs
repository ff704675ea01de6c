//! Where kernels run. A [`Device`] has the threads and the idle memory that contexts share, and each context reaches it
//! through a [`Queue`] of its own. Machine code and bytecode run on the threads, and shaders on the GPU.

#![allow(unsafe_code)]

mod division;
mod kernels;
mod queue;
mod races;
mod report;
mod scratch;
mod trial;
#[cfg(feature = "vulkan")]
pub(crate) mod vulkan;
mod workers;

pub(crate) use division::Part;
pub(crate) use kernels::{Executable, Kernels, lacking_level, map_code};
pub(crate) use queue::{Dispatch, Queue};
pub(crate) use races::{Extent, Shadow};

use crate::memory::Pool;
use crate::system::PerProcess;
use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use workers::Workers;

/// The worker threads and the pool of memory that contexts share. Clones are the same device.
///
/// Every context uses [`Device::shared`] unless its options name another. A device of their own keeps some contexts from
/// competing with others for workers, and its threads and memory end with it.
#[derive(Clone)]
pub struct Device {
    threads: Option<NonZeroUsize>,
    workers: Arc<PerProcess<Workers>>,
    pub(crate) pool: Arc<Pool>,
}

impl Device {
    /// The device of the whole process.
    pub fn shared() -> Device {
        static SHARED: LazyLock<Device> = LazyLock::new(|| Device::new(None));
        // Miri requires that every thread has ended when the program does.
        if cfg!(miri) { Device::new(None) } else { SHARED.clone() }
    }

    /// A new device, on which a kernel runs on `threads` threads, its caller's included. The default is the cores
    /// that are available to the first thread which needs the count. No worker starts until a kernel needs it.
    pub fn new(threads: Option<NonZeroUsize>) -> Device {
        Device { threads, workers: Arc::default(), pool: Arc::default() }
    }

    /// How many threads run a kernel, its caller's included, in a context whose options do not say.
    pub fn threads(&self) -> usize {
        self.threads.map_or_else(|| self.workers.get().cores(), usize::from)
    }

    /// The bytes that the pool keeps for later calls. What stays unused for a few seconds goes back to the system,
    /// but for a few megabytes.
    pub fn idle_memory(&self) -> u64 {
        self.pool.idle_bytes()
    }

    /// Gives the idle memory back to the system now.
    pub fn trim(&self) {
        self.pool.trim();
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Device").field("threads", &self.threads).finish_non_exhaustive()
    }
}
