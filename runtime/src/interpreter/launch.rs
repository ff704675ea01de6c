//! From a `dispatch` instruction to a kernel's arguments.

use super::environment::queue_of;
use super::memory::reference;
use super::translate::Translator;
use super::{Frame, Host, Interpreter};
use crate::device::{Executable, Extent, Part, Shadow};
use crate::fault::null_reference;
use crate::memory::{Ref, lock};
use crate::profile::{Entry, Work};
use crate::verify::is_split;
use crate::{Element, Result};
use std::sync::Mutex;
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
    let (work, mut operands) = (instruction.operands[0], &instruction.operands[1..]);
    let mut scalars = Vec::new();
    for &element in &translator.contents.image.kernels[kernel].scalars {
        let high = is_split(element, operands[0].class()).then(|| operands[1]);
        scalars.push(Argument(operands[0], high));
        operands = &operands[1 + high.iter().len()..];
    }
    let binding = |triple: &[Operand]| Binding { slot: reference(triple[0]), offset: triple[1], length: triple[2] };
    let bindings: Vec<_> = operands.chunks(3).map(binding).collect();

    match translator.contents.kernels.executables[kernel].clone() {
        #[cfg(feature = "vulkan")]
        Executable::Vulkan(shaders) => timed(translator, kernel, move |frame, interpreter| {
            let bind = |binding: &Binding| {
                let buffer = interpreter.reference_mut(binding.slot).clone().ok_or_else(null_reference)?;
                Ok(crate::device::vulkan::Binding {
                    buffer,
                    offset: frame.scalar(binding.offset),
                    bytes: frame.scalar(binding.length),
                })
            };
            let bindings = bindings.iter().map(bind).collect::<Result<smallvec::SmallVec<[_; 8]>>>()?;
            let Interpreter { host, environment, .. } = interpreter;
            pass_scalars(&scalars, frame, host);
            let gpu = &mut queue_of(&mut host.queue).gpu;
            gpu.dispatch(&shaders, kernel, &host.kernel_words, &bindings)?;
            if host.profiler.is_some() {
                gpu.finish(&environment.image().kernels)?;
            }
            environment.meter.check_cancelled()
        }),
        Executable::Native(entry) => timed(translator, kernel, move |frame, interpreter| {
            pass_scalars(&scalars, frame, &mut interpreter.host);
            for binding in &bindings {
                let length = frame.scalar(binding.length);
                let start = interpreter.object(binding.slot)?.range(frame.scalar(binding.offset), length, false)?;
                interpreter.host.kernel_words.push(start.expose_provenance() as u64);
                interpreter.host.kernel_words.push(length);
            }
            let extents = checked_extents(&bindings, frame, interpreter)?;
            let Interpreter { host, environment, .. } = interpreter;
            let dispatch = environment.dispatch(kernel, frame.scalar(work), extents.as_deref());
            // SAFETY: the verifier matched the operands to the kernel, and the frame keeps the buffers alive.
            unsafe { queue_of(&mut host.queue).run_native(&dispatch, entry, &host.kernel_words) }?;
            environment.meter.check_cancelled()
        }),
        Executable::Bytecode(function) => timed(translator, kernel, move |frame, interpreter| {
            pass_scalars(&scalars, frame, &mut interpreter.host);
            for binding in &bindings {
                let buffer = interpreter.reference_mut(binding.slot).as_ref().ok_or_else(null_reference)?;
                let view =
                    buffer.view(frame.scalar(binding.offset), frame.scalar(binding.length), buffer.is_writable())?;
                interpreter.host.kernel_bindings.push(view);
            }
            let extents = checked_extents(&bindings, frame, interpreter)?;
            interpreter.dispatch_bytecode(kernel, function, frame.scalar(work), extents.as_deref())
        }),
    }
}

/// Starts the words of a dispatch with its scalars.
#[inline(always)]
fn pass_scalars(scalars: &[Argument], frame: Frame, host: &mut Host) {
    host.kernel_words.clear();
    for scalar in scalars {
        host.kernel_words.push(scalar.bits(frame));
    }
}

/// The memory of each binding, if the module checks for races.
#[inline(always)]
fn checked_extents(bindings: &[Binding], frame: Frame, interpreter: &Interpreter) -> Result<Option<Vec<Extent>>> {
    let extent = |binding: &Binding| {
        let buffer = interpreter.object(binding.slot)?;
        let bytes = frame.scalar(binding.length);
        let start = buffer.range(frame.scalar(binding.offset), bytes, false)?;
        Ok(Extent { start, bytes: bytes as usize, is_writable: buffer.is_writable() })
    };
    let checks_races = interpreter.environment.contents().checks_races();
    checks_races.then(|| bindings.iter().map(extent).collect()).transpose()
}

/// Adds the routine that runs a kernel, under the profiler's clock if the context has one.
fn timed(
    translator: &mut Translator,
    kernel: usize,
    run: impl Fn(Frame, &mut Interpreter) -> Result<()> + Send + Sync + 'static,
) {
    let place = translator.site.map(|site| (site.function as usize, site.location(&translator.contents.image)));
    translator.routine(move |frame, interpreter| {
        let start = interpreter.host.profiler.is_some().then(Instant::now);
        run(frame, interpreter)?;
        if let (Some(profiler), Some(place), Some(start)) = (&mut interpreter.host.profiler, place, start) {
            profiler.record(Entry { place, work: Work::Kernel, index: kernel }, start);
        }
        Ok(())
    });
}

impl Interpreter {
    /// Runs a kernel whose bytecode is `function`, on the arguments that the host holds for it.
    fn dispatch_bytecode(
        &mut self,
        kernel: usize,
        function: usize,
        work: u64,
        checked: Option<&[Extent]>,
    ) -> Result<()> {
        let Host { queue, kernel_interpreters, kernel_words, kernel_bindings, .. } = &mut self.host;
        let queue = queue_of(queue);
        let dispatch = self.environment.dispatch(kernel, work, checked);
        let division = queue.divide(&dispatch, true);
        while kernel_interpreters.len() < division.threads {
            // A kernel calls nothing, so it needs one frame.
            kernel_interpreters.push(Mutex::new(Interpreter::new(&self.environment, 1, 0, Host::default())?));
        }
        // Leasing every stack here makes what a call takes from the pool the same, whichever workers come.
        for interpreter in &kernel_interpreters[..division.threads] {
            lock(interpreter).first_frame()?;
        }
        let outcome = queue.run_dispatch(&dispatch, division, &|thread, part, shadow| {
            lock(&kernel_interpreters[thread]).run_kernel(kernel, function, part, kernel_words, kernel_bindings, shadow)
        });
        kernel_bindings.clear();
        outcome
    }

    /// Runs one part of a kernel whose bytecode is `function`. Its accesses go into `shadow`, if there is one.
    fn run_kernel(
        &mut self,
        kernel: usize,
        function: usize,
        part: Part,
        scalars: &[u64],
        bindings: &[Ref],
        shadow: &mut Option<Shadow>,
    ) -> Result<()> {
        let frame = self.first_frame()?;
        let position = [part.index as u64, part.count as u64];
        let mut parameters = self.environment.program()?.layouts[function].parameters.iter().copied();
        let elements = [Element::Index; 2].iter().chain(&self.environment.image().kernels[kernel].scalars);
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
        self.shadow = shadow.take();
        let outcome = self.run(function);
        *shadow = self.shadow.take();
        self.release_references();
        outcome
    }
}
