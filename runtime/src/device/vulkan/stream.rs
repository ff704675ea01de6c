//! The command buffer that gathers dispatches and copies until the host needs a result.

use super::failure;
use super::memory::{Allocation, Heap, Span};
use super::open::Gpu;
use crate::{Error, ErrorKind, Result};
use ash::vk;
use std::sync::MutexGuard;

/// The bytes that travel between host and device in one submission.
const STAGING_BYTES: u64 = 32 << 20;
/// The dispatches in one submission, which bounds how long a cancellation waits.
const MOST_DISPATCHES: u32 = 1024;
const MOST_DESCRIPTORS: u32 = 8 * MOST_DISPATCHES;
/// After this many accesses comes a barrier in any case, which keeps the search for conflicts short.
const MOST_ACCESSES: usize = 256;

pub(super) struct Recorder {
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    descriptors: vk::DescriptorPool,
    staging: Span,
    /// Where the staging buffer is mapped.
    mapped: *mut u8,
    /// What the open command buffer has used; `None` if none is open.
    used: Option<Used>,
    /// Since the last barrier, each with whether it writes.
    accesses: Vec<(Span, bool)>,
    /// Once work has been lost, no mirror can be trusted again.
    failure: Option<Error>,
}

#[derive(Clone, Copy, Default)]
struct Used {
    staging: u64,
    dispatches: u32,
    descriptors: u32,
}

// SAFETY: the mapping belongs to the recorder, and lasts as long as the process.
unsafe impl Send for Recorder {}

impl Recorder {
    pub fn new(device: &ash::Device, family: u32, heap: &Heap) -> Result<Recorder> {
        use vk::MemoryPropertyFlags as Flags;
        let visible = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let (staging, memory) = heap.buffer(device, STAGING_BYTES, &[visible | Flags::HOST_CACHED, visible], false)?;
        let sizes =
            [vk::DescriptorPoolSize { ty: vk::DescriptorType::STORAGE_BUFFER, descriptor_count: MOST_DESCRIPTORS }];
        let sets = vk::DescriptorPoolCreateInfo::default().max_sets(MOST_DISPATCHES).pool_sizes(&sizes);
        // SAFETY: the descriptions are valid, the device has a queue of this family, and the memory is visible.
        let create = || unsafe {
            let pool =
                device.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)?;
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            Ok(Recorder {
                queue: device.get_device_queue(family, 0),
                pool,
                commands: device.allocate_command_buffers(&one)?[0],
                fence: device.create_fence(&vk::FenceCreateInfo::default(), None)?,
                descriptors: device.create_descriptor_pool(&sets, None)?,
                staging,
                mapped: device.map_memory(memory, 0, STAGING_BYTES, vk::MemoryMapFlags::empty())?.cast(),
                used: None,
                accesses: Vec::new(),
                failure: None,
            })
        };
        create().map_err(failure("set up a queue"))
    }
}

/// One dispatch of a pipeline.
pub(super) struct Dispatch<'a> {
    pub pipeline: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
    /// How many descriptors a set has, and what is in the bindings that are used.
    pub set_size: u32,
    pub bindings: &'a [(u32, Span)],
    pub constants: &'a [u32],
    pub groups: u32,
}

/// The right to record.
pub(super) struct Stream {
    pub gpu: &'static Gpu,
    pub state: MutexGuard<'static, Recorder>,
}

impl Stream {
    pub fn allocate(&mut self, bytes: u64) -> Result<Allocation> {
        match self.gpu.allocate(bytes) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => self.flush()?,
            allocation => return allocation,
        }
        // SAFETY: the stream has just been flushed, and nobody else can record.
        unsafe { self.gpu.heap.release() };
        self.gpu.allocate(bytes)
    }

    /// Makes sure that a command buffer is open, and has room for what is `needed`. Returns what was used before.
    fn reserve(&mut self, needed: Used) -> Result<Used> {
        let add = |used: Used| Used {
            staging: used.staging + needed.staging,
            dispatches: used.dispatches + needed.dispatches,
            descriptors: used.descriptors + needed.descriptors,
        };
        let fits = |all: Used| {
            all.staging <= STAGING_BYTES && all.dispatches <= MOST_DISPATCHES && all.descriptors <= MOST_DESCRIPTORS
        };
        if !self.state.used.map(add).is_some_and(fits) {
            self.flush()?;
            let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            // SAFETY: flushing has reset the command buffer.
            unsafe { self.gpu.device.begin_command_buffer(self.state.commands, &once) }
                .map_err(failure("record commands"))?;
        }
        let before = self.state.used.unwrap_or_default();
        self.state.used = Some(add(before));
        Ok(before)
    }

    /// A command buffer must be open.
    fn barrier(&mut self, next_stages: vk::PipelineStageFlags, next_accesses: vk::AccessFlags) {
        let writes = vk::AccessFlags::SHADER_WRITE | vk::AccessFlags::TRANSFER_WRITE;
        let barrier = [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(next_accesses)];
        let (device, flags) = (&self.gpu.device, vk::DependencyFlags::empty());
        // SAFETY: the command buffer is recording.
        unsafe { device.cmd_pipeline_barrier(self.state.commands, stages(), next_stages, flags, &barrier, &[], &[]) };
    }

    /// Orders the next command after those that it conflicts with. Each access says whether it writes.
    pub fn order(&mut self, accesses: &[(Span, bool)]) -> Result<()> {
        use vk::AccessFlags as Flags;
        self.reserve(Used::default())?;
        let conflicts = |&(span, writes): &(Span, bool)| {
            self.state.accesses.iter().any(|&(earlier, wrote)| (writes || wrote) && span.overlaps(earlier))
        };
        if self.state.accesses.len() > MOST_ACCESSES || accesses.iter().any(conflicts) {
            self.barrier(
                stages(),
                Flags::SHADER_READ | Flags::SHADER_WRITE | Flags::TRANSFER_READ | Flags::TRANSFER_WRITE,
            );
            self.state.accesses.clear();
        }
        self.state.accesses.extend_from_slice(accesses);
        Ok(())
    }

    /// The spans have one size, and do not overlap.
    pub fn copy(&mut self, from: Span, to: Span) -> Result<()> {
        self.order(&[(from, false), (to, true)])?;
        let region = [vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: from.bytes }];
        // SAFETY: the command buffer is recording, and spans lie within their buffers.
        unsafe { self.gpu.device.cmd_copy_buffer(self.state.commands, from.buffer, to.buffer, &region) };
        Ok(())
    }

    /// Calls `transfer` with each piece of `span`, its offset in `span`, and a piece of the staging buffer for it.
    fn staged(&mut self, span: Span, transfer: impl Fn(&mut Stream, Span, usize, Span) -> Result<()>) -> Result<()> {
        for offset in (0..span.bytes).step_by(STAGING_BYTES as usize) {
            let bytes = (span.bytes - offset).min(STAGING_BYTES);
            let before = self.reserve(Used { staging: bytes.next_multiple_of(64), ..Used::default() })?;
            let staging = self.state.staging.part(before.staging, bytes);
            transfer(self, span.part(offset, bytes), offset as usize, staging)?;
        }
        Ok(())
    }

    /// # Safety
    /// `from` must be readable for as many bytes as `to` has.
    pub unsafe fn upload(&mut self, from: *const u8, to: Span) -> Result<()> {
        self.staged(to, |stream, to, offset, staging| {
            // SAFETY: no pending command uses this piece of the mapping, and the caller vouches for the source.
            unsafe { stream.state.mapped.add(staging.offset as usize).copy_from(from.add(offset), to.bytes as usize) };
            stream.copy(staging, to)
        })
    }

    /// Waits for the bytes.
    ///
    /// # Safety
    /// `to` must be writable for as many bytes as `from` has.
    pub unsafe fn download(&mut self, from: Span, to: *mut u8) -> Result<()> {
        self.staged(from, |stream, from, offset, staging| {
            stream.copy(from, staging)?;
            stream.barrier(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
            stream.flush()?;
            // SAFETY: the copy has ended, and the caller vouches for the target.
            unsafe { to.add(offset).copy_from(stream.state.mapped.add(staging.offset as usize), from.bytes as usize) };
            Ok(())
        })
    }

    /// # Safety
    /// The pipeline must be trusted, must have these layouts, and must outlive the next flush.
    pub unsafe fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        self.reserve(Used { staging: 0, dispatches: 1, descriptors: dispatch.set_size })?;
        let (device, commands, layouts) = (&self.gpu.device, self.state.commands, [dispatch.set_layout]);
        let one =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.state.descriptors).set_layouts(&layouts);
        // SAFETY: the pool has room.
        let sets = unsafe { device.allocate_descriptor_sets(&one) }.map_err(failure("bind buffers"))?;
        let buffer = |(_, span): &(u32, Span)| {
            [vk::DescriptorBufferInfo { buffer: span.buffer, offset: span.offset, range: span.bytes }]
        };
        let buffers: Vec<_> = dispatch.bindings.iter().map(buffer).collect();
        let write =
            vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
        let writes: Vec<_> = dispatch
            .bindings
            .iter()
            .zip(&buffers)
            .map(|(&(at, _), it)| write.dst_binding(at).buffer_info(it))
            .collect();
        let (point, constants) = (vk::PipelineBindPoint::COMPUTE, bytemuck::cast_slice(dispatch.constants));
        // SAFETY: the command buffer is recording, and the caller vouches for the pipeline.
        unsafe {
            device.update_descriptor_sets(&writes, &[]);
            device.cmd_bind_pipeline(commands, point, dispatch.pipeline);
            device.cmd_bind_descriptor_sets(commands, point, dispatch.layout, 0, &sets, &[]);
            device.cmd_push_constants(commands, dispatch.layout, vk::ShaderStageFlags::COMPUTE, 0, constants);
            device.cmd_dispatch(commands, dispatch.groups, 1, 1);
        }
        Ok(())
    }

    /// Submits what has been recorded, and waits for it.
    pub fn flush(&mut self) -> Result<()> {
        let (device, state) = (&self.gpu.device, &mut *self.state);
        if state.used.take().is_some() {
            let (commands, fences) = ([state.commands], [state.fence]);
            // SAFETY: the command buffer is recording, and is reset only once the fence says that it has run.
            let run = || unsafe {
                device.end_command_buffer(state.commands)?;
                device.queue_submit(
                    state.queue,
                    &[vk::SubmitInfo::default().command_buffers(&commands)],
                    state.fence,
                )?;
                device.wait_for_fences(&fences, true, u64::MAX)?;
                device.reset_fences(&fences)?;
                device.reset_command_pool(state.pool, vk::CommandPoolResetFlags::empty())?;
                device.reset_descriptor_pool(state.descriptors, vk::DescriptorPoolResetFlags::empty())
            };
            state.failure = run().map_err(failure("run its commands")).err();
        }
        state.failure.clone().map_or(Ok(()), Err)
    }
}

fn stages() -> vk::PipelineStageFlags {
    vk::PipelineStageFlags::COMPUTE_SHADER | vk::PipelineStageFlags::TRANSFER
}
