//! The devices that run kernels on this machine's cores: `cpu` runs machine code, and `vm` bytecode.
//! `vulkan` runs shaders on a GPU.

#![allow(unsafe_code)]

mod kernels;
mod report;
#[cfg(feature = "vulkan")]
pub(crate) mod vulkan;
mod workers;

pub(crate) use kernels::{Executable, Kernels, lacking_level, map_code};

use crate::Result;
use crate::interpreter::{Environment, Machine};
use crate::memory::{Block, Ref, lock};
use kernels::NativeEntry;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use weir_format::report::BYTES as REPORT_BYTES;
use workers::Workers;

/// More threads than this only slow each other down, and could exhaust the system's.
const MAX_THREADS: usize = 256;

/// The threads of one context, with the private state of each part of a dispatch. All is made at first use.
#[derive(Default)]
pub(crate) struct Device {
    threads: Option<NonZeroUsize>,
    workers: Workers,
    scratch: Vec<Block>,
    machines: Vec<Mutex<Machine>>,
    #[cfg(feature = "vulkan")]
    pub gpu: vulkan::Session,
}

impl Device {
    pub fn new(threads: Option<NonZeroUsize>) -> Device {
        Device { threads, ..Device::default() }
    }

    /// Waits for the kernels that have not ended yet. `kernels` are those of the module.
    #[cfg_attr(not(feature = "vulkan"), expect(unused_variables))]
    pub fn finish(&mut self, kernels: &[weir_format::Kernel]) -> Result<()> {
        #[cfg(feature = "vulkan")]
        self.gpu.finish(kernels)?;
        Ok(())
    }

    fn parts(&mut self, grains: u64) -> usize {
        if grains <= 1 {
            return 1;
        }
        let available = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        self.threads.get_or_insert_with(available).get().min(grains.min(MAX_THREADS as u64) as usize)
    }

    /// Gives each part its scratch memory, after room for a report. Returns the count of parts.
    fn prepare(&mut self, grains: u64, scratch_bytes: usize) -> Result<usize> {
        let parts = self.parts(grains);
        while self.scratch.len() < parts {
            self.scratch.push(Block::sparse(REPORT_BYTES + scratch_bytes)?);
        }
        Ok(parts)
    }

    /// Runs machine code. `arguments` has a word for each scalar, then an address and a length for each binding.
    ///
    /// # Safety
    /// The arguments must be those that the kernel declares, and `scratch_bytes` the same at every call and enough.
    pub unsafe fn run_native(
        &mut self,
        entry: NativeEntry,
        arguments: &[u64],
        grains: u64,
        scratch_bytes: usize,
    ) -> Result<()> {
        let parts = self.prepare(grains, scratch_bytes)?;
        let scratch = |part: usize| self.scratch[part].start().wrapping_add(REPORT_BYTES);
        // SAFETY: the code is trusted and suits this processor; each part has scratch memory of its own.
        let run = |part: usize| unsafe { entry(arguments.as_ptr(), part as u64, parts as u64, scratch(part)) };
        if parts == 1 {
            run(0)
        } else {
            self.workers.run(parts, &run)
        }
        Ok(())
    }

    /// Runs a kernel's bytecode. If several parts fail, the error is that of the first.
    pub fn run_bytecode(
        &mut self,
        environment: &Arc<Environment>,
        kernel: usize,
        function: usize,
        (scalars, bindings): (&[u64], &[Ref]),
        grains: u64,
    ) -> Result<()> {
        let parts = self.parts(grains);
        while self.machines.len() < parts {
            self.machines.push(Mutex::new(Machine::new(environment, 1, 0, <_>::default())?));
        }
        let (machines, failure) = (&self.machines, Mutex::new(None));
        self.workers.run(parts, &|part| {
            let position = [part as u64, parts as u64];
            if let Err(error) = lock(&machines[part]).run_kernel(kernel, function, position, scalars, bindings) {
                let mut failure = lock(&failure);
                if failure.as_ref().is_none_or(|&(first, _)| part < first) {
                    *failure = Some((part, error));
                }
            }
        });
        lock(&failure).take().map_or(Ok(()), |(_, error)| Err(error))
    }
}
