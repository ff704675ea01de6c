//! Kernels that may stop early: at a fault that the sanitizer finds, for want of fuel, or when they are cancelled.

use super::{Device, NativeEntry};
use crate::interpreter::{Environment, fault, frames};
use crate::{Error, ErrorKind, Result};
use weir_format::{Site, SiteKind, report};

impl Device {
    /// As [`Device::run_native`], for a kernel that has sites. If several parts stop, the error is that of the first.
    ///
    /// # Safety
    /// As for [`Device::run_native`].
    pub unsafe fn run_watched(
        &mut self,
        environment: &Environment,
        (kernel, entry): (usize, NativeEntry),
        arguments: &[u64],
        grains: u64,
    ) -> Result<()> {
        let (contents, meter) = (&environment.module.0.contents, &environment.meter);
        let parts = self.prepare(grains, contents.kernels.scratch_bytes)?;
        let fuel = meter.fuel().unwrap_or(u64::MAX).min(i64::MAX as u64);
        let word = |device: &Device, part: usize, offset: i32| {
            device.scratch[part].start().wrapping_add(report::BYTES).wrapping_offset(offset as isize).cast::<u64>()
        };
        for part in 0..parts {
            for (offset, value) in [(report::SITE, 0), (report::FUEL, fuel), (report::CANCELLED, meter.flag_address())]
            {
                // SAFETY: the report is the start of the part's block, which no thread is using.
                unsafe { word(self, part, offset).write(value) };
            }
        }
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.run_native(entry, arguments, grains, contents.kernels.scratch_bytes) }?;
        // SAFETY: as for the writes; all parts have ended.
        let read = |part, offset| unsafe { word(self, part, offset).read() };
        let burnt = meter.burn((0..parts).map(|part| fuel.wrapping_sub(read(part, report::FUEL))).sum());
        let Some(part) = (0..parts).find(|&part| read(part, report::SITE) != 0) else { return burnt };

        let sites: &[Site] = &contents.kernels.sites[kernel];
        let (site, image) = (&sites[read(part, report::SITE) as usize - 1], &contents.image);
        let error = match site.kind {
            SiteKind::LoopFuel => meter.check_cancelled().and(burnt).err(),
            // SAFETY: these are the words of that site.
            _ => Some(unsafe { fault(image, site, [0, 8, 16].map(|at| read(part, report::WORDS + at))) }),
        };
        let error = error.unwrap_or_else(|| Error::new(ErrorKind::Cancelled, "the call was cancelled"));
        Err(error.called_from(frames(image, &image.kernels[kernel].name, site.location, 1)))
    }
}
