//! From a `dispatch` instruction to a kernel's arguments.

use super::memory::reference;
use super::translate::Translator;
use super::{Frame, Machine};
use crate::device::Executable;
use crate::memory::Ref;
use crate::verify::is_split;
use crate::{Element, Result};
use smallvec::SmallVec;
use std::time::Instant;
use weir_format::{Instruction, Operand};

/// A scalar argument, and its high half if it comes as two.
struct Argument(Operand, Option<Operand>);

impl Argument {
    fn bits(&self, frame: Frame) -> u64 {
        frame.scalar(self.0) | self.1.map_or(0, |high| frame.scalar(high) << 32)
    }
}

struct Binding {
    slot: u32,
    offset: Operand,
    length: Operand,
}

pub(super) fn dispatch(translator: &mut Translator, instruction: &Instruction, kernel: usize) {
    let (grains, mut operands) = (instruction.operands[0], &instruction.operands[1..]);
    let mut scalars = Vec::new();
    for &element in &translator.contents.image.kernels[kernel].scalars {
        let high = is_split(element, operands[0].class()).then(|| operands[1]);
        scalars.push(Argument(operands[0], high));
        operands = &operands[1 + high.iter().len()..];
    }
    let binding = |triple: &[Operand]| Binding { slot: reference(triple[0]), offset: triple[1], length: triple[2] };
    let bindings: Vec<_> = operands.chunks(3).map(binding).collect();

    let scratch_bytes = translator.contents.kernels.scratch_bytes;
    let has_sites = !translator.contents.kernels.sites[kernel].is_empty();

    match translator.contents.kernels.executables[kernel].clone() {
        #[cfg(feature = "vulkan")]
        Executable::Vulkan(shaders) => timed(translator, kernel, move |frame, machine| {
            let scalars: SmallVec<[u64; 8]> = scalars.iter().map(|scalar| scalar.bits(frame)).collect();
            let bind = |binding: &Binding| {
                let buffer = machine.reference_mut(binding.slot).clone().ok_or_else(Machine::null_reference)?;
                Ok(crate::device::vulkan::Binding {
                    buffer,
                    offset: frame.scalar(binding.offset),
                    bytes: frame.scalar(binding.length),
                })
            };
            let bindings = bindings.iter().map(bind).collect::<Result<SmallVec<[_; 8]>>>()?;
            let Machine { host, environment, .. } = machine;
            host.device.gpu.dispatch(&shaders, kernel, &scalars, &bindings)?;
            if host.profiler.is_some() {
                host.device.finish(&environment.module.0.contents.image.kernels)?;
            }
            environment.meter.check_cancelled()
        }),
        Executable::Native(entry) => timed(translator, kernel, move |frame, machine| {
            let mut arguments = SmallVec::<[u64; 32]>::new();
            arguments.extend(scalars.iter().map(|scalar| scalar.bits(frame)));
            for binding in &bindings {
                let length = frame.scalar(binding.length);
                let start = machine.object(binding.slot)?.range(frame.scalar(binding.offset), length, false)?;
                arguments.push(start.expose_provenance() as u64);
                arguments.push(length);
            }
            let (device, grains) = (&mut machine.host.device, frame.scalar(grains));
            // SAFETY: the verifier matched the operands to the kernel, and the frame keeps the buffers alive.
            unsafe {
                match has_sites {
                    true => device.run_watched(&machine.environment, (kernel, entry), &arguments, grains),
                    false => device.run_native(entry, &arguments, grains, scratch_bytes),
                }
            }?;
            machine.environment.meter.check_cancelled()
        }),
        Executable::Bytecode(function) => timed(translator, kernel, move |frame, machine| {
            let scalars: SmallVec<[u64; 8]> = scalars.iter().map(|scalar| scalar.bits(frame)).collect();
            let view = |binding: &Binding| {
                let buffer = machine.reference_mut(binding.slot).as_ref().ok_or_else(Machine::null_reference)?;
                buffer.view(frame.scalar(binding.offset), frame.scalar(binding.length), buffer.is_writable())
            };
            let views = bindings.iter().map(view).collect::<Result<SmallVec<[Ref; 8]>>>()?;
            let Machine { host, environment, .. } = machine;
            host.device.run_bytecode(environment, kernel, function, (&scalars, &views), frame.scalar(grains))
        }),
    }
}

/// Adds the routine that runs a kernel, under the profiler's clock if the context has one.
fn timed(
    translator: &mut Translator,
    kernel: usize,
    run: impl Fn(Frame, &mut Machine) -> Result<()> + Send + Sync + 'static,
) {
    let site = translator.site;
    translator.routine(move |frame, machine| {
        let start = machine.host.profiler.is_some().then(Instant::now);
        run(frame, machine)?;
        if let (Some(profiler), Some(site), Some(start)) = (&mut machine.host.profiler, site, start) {
            profiler.record(site, kernel, start);
        }
        Ok(())
    });
}

impl Machine {
    /// Runs one part of a kernel whose bytecode is `function`. `position` is the part and the count of parts.
    pub fn run_kernel(
        &mut self,
        kernel: usize,
        function: usize,
        position: [u64; 2],
        scalars: &[u64],
        bindings: &[Ref],
    ) -> Result<()> {
        let frame = self.first_frame();
        let mut parameters = self.environment.program()?.layouts[function].parameters.iter().copied();
        let elements =
            [Element::Index; 2].iter().chain(&self.environment.module.0.contents.image.kernels[kernel].scalars);
        for (&element, &bits) in elements.zip(position.iter().chain(scalars)) {
            let Some(low) = parameters.next() else { break };
            frame.set_bits(low, bits);
            if is_split(element, low.class) {
                parameters.next().into_iter().for_each(|high| frame.set_bits(high, bits >> 32));
            }
        }
        for (parameter, binding) in parameters.zip(bindings) {
            self.references[parameter.slot as usize] = Some(binding.clone());
        }
        let outcome = self.run(function);
        self.release_all();
        outcome
    }
}
