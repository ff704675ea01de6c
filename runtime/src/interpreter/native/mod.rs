//! Runs host functions that are machine code.
//!
//! The code has a stack of its own. It comes back here for fuel, for faults, to call a function that is not machine
//! code, and for *steps*: single bytecode instructions, such as an allocation or a dispatch, which run as they do in
//! the interpreter. It names an object by its address, and `held` counts its references so that a fault leaks none.

mod border;
mod load;
mod references;
mod serve;
mod switch;

use std::panic::resume_unwind;

pub(crate) use load::MachineCode;
pub(super) use serve::Step;
pub(crate) use serve::fault;

use super::Machine;
use crate::{Error, ErrorKind, Result};
use load::Addressed;
use memmap2::{MmapMut, MmapOptions};
use references::Held;
use smallvec::SmallVec;
use weir_format::{context, record_offsets};

/// The stack below the limit, for the runtime's own functions and for C.
const RESERVE_BYTES: usize = 8 << 20;
const GUARD_BYTES: usize = 64 << 10;

/// The stack pointer with which the latest entry leaves.
const EXIT: i32 = context::PRIVATE;
const FUEL: i32 = EXIT + 8;
const DEPTH: i32 = FUEL + 8;
/// The latest [`Activation`], or 0.
const ACTIVATION: i32 = DEPTH + 8;
/// What the module's `Global`, `Constant` and `Symbol` sites read.
const ADDRESSES: i32 = ACTIVATION + 8;

/// The words that machine code finds through `r15`.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Context(*mut usize);

impl Context {
    fn get(self, offset: i32) -> usize {
        // SAFETY: every offset in use is within the words of a `Native`, which outlives its runs.
        unsafe { self.0.byte_offset(offset as isize).read() }
    }

    /// Returns what was there.
    fn replace(self, offset: i32, word: usize) -> usize {
        // SAFETY: as for `get`.
        unsafe { self.0.byte_offset(offset as isize).replace(word) }
    }
}

/// What one machine needs to run machine code.
pub(super) struct Native {
    words: Vec<usize>,
    stack: MmapMut,
    held: Held,
    /// The objects whose addresses are in the context.
    _addressed: Vec<crate::memory::Ref>,
}

/// One entry into machine code.
struct Activation {
    machine: *mut Machine,
    /// An error, or a panic of an import on its way past the machine code.
    failure: Option<std::thread::Result<Error>>,
}

fn guarded_stack(bytes: usize) -> std::io::Result<MmapMut> {
    let mut stack = MmapOptions::new().len(bytes).stack().no_reserve_swap().map_anon()?;
    #[cfg(target_os = "linux")]
    // SAFETY: the range is the start of the mapping, to which nothing refers.
    if unsafe { libc::mprotect(stack.as_mut_ptr().cast(), GUARD_BYTES, libc::PROT_NONE) } != 0 {
        return Err(std::io::Error::last_os_error());
    }
    Ok(stack)
}

impl Native {
    fn new(machine: &Machine) -> Result<Native> {
        let (contents, below) = (&machine.environment.module.0.contents, GUARD_BYTES + RESERVE_BYTES);
        let stack = guarded_stack((below + machine.max_stack()).next_multiple_of(GUARD_BYTES))
            .map_err(|cause| Error::new(ErrorKind::OutOfMemory, format!("cannot map a stack: {cause}")))?;
        let (mut words, mut addressed) = (vec![0; ADDRESSES as usize / 8], Vec::new());
        for &wanted in &contents.machine_code.addressed {
            let object = match wanted {
                Addressed::Global(index) => machine.host.globals[index].clone(),
                Addressed::Constant(index) => Some(contents.constants[index].clone()),
                Addressed::Symbol(index) => {
                    words.push(machine.host.imports[index].as_ref().map_or(0, |import| import.c_address()));
                    continue;
                }
            };
            words.push(references::address(object.as_ref()));
            addressed.extend(object);
        }
        let context = Context(words.as_mut_ptr());
        context.replace(context::STACK_LIMIT, stack.as_ptr_range().end.addr() - machine.max_stack());
        context.replace(context::SERVE, switch::serve as *const () as usize);
        context.replace(context::PAUSE, switch::pause as *const () as usize);
        Ok(Native { words, stack, held: Held::default(), _addressed: addressed })
    }
}

impl Machine {
    fn held(&mut self) -> &mut Held {
        &mut self.native.as_mut().expect("machine code is running").held
    }

    /// Runs the machine code of `function`, whose arguments and results are in the current frame.
    pub(super) fn run_native(&mut self, function: usize) -> Result<()> {
        let native = match &mut self.native {
            Some(native) => native,
            None => self.native.insert(Native::new(self)?),
        };
        let (context, top) = (Context(native.words.as_mut_ptr()), native.stack.as_mut_ptr_range().end);
        let environment = self.environment.clone();
        let code = environment.module.0.contents.machine_code.function(function);
        let (layout, prototype) = (&environment.program()?.layouts[function], environment.function(function));

        let sides = [&code.record.parameters, &code.record.results];
        let bytes = sides.map(|fields| record_offsets(fields)[fields.len()]);
        let mut record = SmallVec::<[u64; 16]>::from_elem(0, bytes[0].max(bytes[1]) / 8);
        let lent = self.export(&layout.parameters, &prototype.parameters, sides[0], &mut record);

        // The interpreter has counted this call, and the code will count it again.
        let depth = (self.call_limit.addr() - self.calls.addr()) / size_of::<usize>();
        context.replace(DEPTH, depth + 1);
        context.replace(FUEL, (self.state.fuel + 1) as usize);
        let mut activation = Activation { machine: self, failure: None };
        let outer = context.replace(ACTIVATION, (&raw mut activation).expose_provenance());
        if lent.is_ok() {
            let stack = if outer == 0 { top } else { std::ptr::null_mut() };
            // SAFETY: the code is trusted and suits this processor, and the record has the fields that it takes.
            unsafe { switch::enter(context, code.entry, record.as_mut_ptr(), stack) };
            self.state.fuel = context.get(FUEL) as i64;
        }
        context.replace(ACTIVATION, outer);

        let outcome = match activation.failure {
            None => Ok(lent.and_then(|_lent| self.import(&layout.results, &prototype.results, sides[1], &record))),
            Some(failure) => failure.map(Err),
        };
        if outer == 0 {
            self.held().clear();
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
