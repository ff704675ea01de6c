//! Choosing each kernel's variant for this processor, and mapping the machine code.

use crate::error::bail;
use crate::{CpuLevel, Error, ErrorKind, Result};
use memmap2::{Mmap, MmapMut};
use weir_format::{ALIGNMENT, Kernel, NativeCode, Variant};

/// Takes the arguments, the part, the count of parts and the scratch memory.
#[cfg(target_arch = "x86_64")]
pub(crate) type NativeEntry = unsafe extern "sysv64" fn(*const u64, u64, u64, *mut u8);
#[cfg(not(target_arch = "x86_64"))]
pub(crate) type NativeEntry = unsafe extern "C" fn(*const u64, u64, u64, *mut u8);

/// The form of a kernel that runs here.
#[derive(Clone, Copy)]
pub(crate) enum Executable {
    Native(NativeEntry),
    /// The index of a function.
    Bytecode(usize),
}

pub(crate) struct Kernels {
    pub executables: Vec<Executable>,
    /// The most scratch memory that a part of any kernel needs.
    pub scratch_bytes: usize,
    _pages: Option<Mmap>,
}

fn native<'a>(variant: &'a Variant) -> Option<&'a NativeCode<'a>> {
    match variant {
        Variant::Native(code) => Some(code),
        Variant::Bytecode(_) => None,
    }
}

/// The machine code of the highest level that the processor has, else the bytecode.
fn best_variant<'a>(kernel: &'a Kernel, processor: Option<CpuLevel>) -> Result<&'a Variant<'a>> {
    let level = |variant: &&Variant| native(variant).map(|code| code.level);
    let Some(best) = kernel.variants.iter().filter(|variant| level(variant) <= processor).max_by_key(level) else {
        let needed = kernel.variants.iter().filter_map(|variant| level(&variant)).min();
        let needed = needed.map_or("a device", CpuLevel::name);
        let way_out = processor.map_or("--device=vm".into(), |level| format!("--cpu={level}"));
        bail!(
            Unsupported,
            "kernel @{} needs {needed}, which this processor lacks: compile with {way_out}",
            kernel.name
        );
    };
    Ok(best)
}

impl Kernels {
    /// # Safety
    /// The machine code must be trusted.
    pub unsafe fn load(kernels: &[Kernel]) -> Result<Kernels> {
        let processor = CpuLevel::native();
        let variants = kernels.iter().map(|kernel| best_variant(kernel, processor)).collect::<Result<Vec<_>>>()?;
        let codes: Vec<_> = variants.iter().filter_map(|variant| native(variant)).collect();
        let refusal = |error| Error::new(ErrorKind::Unsupported, format!("cannot map the machine code: {error}"));
        let pages = (!codes.is_empty()).then(|| map(&codes)).transpose().map_err(refusal)?;

        let mut next = pages.as_ref().map_or(std::ptr::null(), |pages| pages.as_ptr());
        let executable = |variant: &Variant| match variant {
            Variant::Bytecode(function) => Executable::Bytecode(*function as usize),
            Variant::Native(code) => {
                // SAFETY: `map` placed trusted code with this signature here, and the pages live as long as `Kernels`.
                let entry = unsafe { std::mem::transmute::<*const u8, NativeEntry>(next) };
                next = next.wrapping_add(padded_size(code));
                Executable::Native(entry)
            }
        };
        let executables = variants.into_iter().map(executable).collect();
        let scratch_bytes = codes.iter().map(|code| code.scratch_bytes as usize).max().unwrap_or(0);
        Ok(Kernels { executables, scratch_bytes, _pages: pages })
    }
}

fn padded_size(code: &NativeCode) -> usize {
    code.code.len().max(1).next_multiple_of(ALIGNMENT)
}

/// Lays the code end to end in pages that are first writable, then executable, and never both.
fn map(codes: &[&NativeCode]) -> std::io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(codes.iter().map(|code| padded_size(code)).sum())?;
    let mut offset = 0;
    for code in codes {
        pages[offset..][..code.code.len()].copy_from_slice(&code.code);
        offset += padded_size(code);
    }
    pages.make_exec()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(levels: &[CpuLevel]) -> Kernel<'static> {
        let variant = |&level| Variant::Native(NativeCode { level, scratch_bytes: 0, spills: 0, code: <_>::default() });
        Kernel {
            name: "k".into(),
            location: None,
            scalars: vec![],
            bindings: 0,
            variants: levels.iter().map(variant).collect(),
        }
    }

    #[test]
    fn picks_the_highest_level_that_the_processor_has() {
        let both = kernel(&CpuLevel::ALL);
        for level in CpuLevel::ALL {
            assert_eq!(native(best_variant(&both, Some(level)).unwrap()).unwrap().level, level);
        }
    }

    #[test]
    fn names_the_level_that_the_processor_lacks() {
        let error = best_variant(&kernel(&[CpuLevel::X86_64V4]), Some(CpuLevel::X86_64V3)).unwrap_err();
        assert!(error.message().contains("needs x86-64-v4") && error.message().contains("--cpu=x86-64-v3"));
    }
}
