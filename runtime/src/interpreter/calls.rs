//! Calls and returns.
//!
//! A callee's frame starts where its caller's ends, and the caller moves the arguments straight into it. The first
//! argument and the first result, if they are scalars, travel with the call and the return, and arrive in an
//! accumulator too. Other results wait in the callee's frame.

use super::Registers;
use super::dispatch::{Exit, Flow, State, Step};
use super::frame::offset;
use super::memory::reference;
use super::operands::{Scalar, Source, with_source};
use super::translate::{Fields, Target, Translator};
use super::{Frame, Interpreter};
use crate::error::bail;
use crate::imports::{Caller, Import};
use crate::profile::{Entry, Work};
use crate::system::DefaultFloatMode;
use crate::{Result, Value};
use smallvec::SmallVec;
use std::marker::PhantomData;
use std::time::Instant;
use weir_format::{Class, Instruction, Operand, Register};

/// The field of a calling cell that holds the size of the caller's frame. Its immediate is the parameter's offset.
const FRAME_BYTES: usize = 2;

/// Evaluates `$body` with `$ty` as the type of a scalar class.
macro_rules! with_scalar {
    ($class:expr, $ty:ident => $body:expr) => {
        with_scalar!($class, $ty => $body; I64 i64, F32 f32, F64 f64)
    };
    ($class:expr, $ty:ident => $body:expr; $($variant:ident $rust:ty),*) => {
        match $class {
            $(Class::$variant => {
                type $ty = $rust;
                $body
            })*
            _ => {
                type $ty = i32;
                $body
            }
        }
    };
}

pub(super) fn first_scalar(registers: &[Register]) -> Option<Register> {
    registers.first().copied().filter(|register| register.class.is_scalar())
}

/// The cells through which `Interpreter::run` calls the function at hand, from a frame of no size.
pub(super) fn entrance(translator: &mut Translator) {
    let layout = translator.layout();
    let argument = first_scalar(&layout.parameters).map(Operand::Register);
    enter(translator, translator.function, 0, argument, first_scalar(&layout.results));
    translator.push::<Leave>(Fields::default());
}

fn enter(
    translator: &mut Translator,
    callee: usize,
    frame_bytes: u32,
    argument: Option<Operand>,
    result: Option<Register>,
) {
    let passed = argument.map(|argument| {
        let argument = translator.in_register(argument, 0);
        (translator.fields(None, [argument]), argument.class())
    });
    let mut fields = passed.map_or(Fields::default(), |((fields, _), _)| fields);
    fields.offsets[0] = result.map_or(0, offset);
    fields.offsets[FRAME_BYTES] = frame_bytes;
    fields.immediate = first_scalar(&translator.layouts[callee].parameters).map_or(0, offset).into();
    translator.link_next(Target::Function(callee));
    match passed {
        Some(((_, [mode]), class)) => {
            with_scalar!(class, T => with_source!(mode, A in Accumulator => translator.push::<Call<One<T, A>>>(fields)));
        }
        None => translator.push::<Call<Nothing>>(fields),
    }
    translator.accumulators.clear();
    result.into_iter().for_each(|result| translator.accumulators.push(result));
}

pub(super) fn call(translator: &mut Translator, instruction: &Instruction, index: usize) {
    let (caller, callee) = (translator.layout(), &translator.layouts[index]);
    let beyond = |register: Register| Register { slot: register.slot + caller.frame_bytes / 4, ..register };
    let (count, arguments) = (caller.references, &instruction.operands);

    let carried = first_scalar(&callee.parameters).map(|_| arguments[0]);
    let mut moves = Vec::new();
    for (&parameter, &argument) in callee.parameters.iter().zip(arguments).skip(carried.iter().len()) {
        match parameter.class {
            Class::Ref => moves.push((reference(argument), parameter.slot)),
            _ => translator.copy(beyond(parameter), argument),
        }
    }
    if count > 0 {
        translator.routine(move |_, interpreter| {
            let base = interpreter.base;
            interpreter.push_references(count)?;
            for &(from, to) in &moves {
                *interpreter.reference_mut(to) = interpreter.references[base + from as usize].take();
            }
            Ok(())
        });
    }
    let returned = first_scalar(&instruction.results);
    enter(translator, index, caller.frame_bytes, carried, returned);

    let mut moves = Vec::new();
    for (&from, &result) in callee.results.iter().zip(&instruction.results).skip(returned.iter().len()) {
        match result.class {
            Class::Ref => moves.push((count + from.slot, result.slot)),
            _ => translator.copy(result, Operand::Register(beyond(from))),
        }
    }
    if count > 0 {
        translator.routine(move |_, interpreter| {
            interpreter.base -= count as usize;
            move_references(interpreter, &moves);
            Ok(())
        });
    }
}

fn move_references(interpreter: &mut Interpreter, moves: &[(u32, u32)]) {
    for &(from, to) in moves {
        *interpreter.reference_mut(to) = interpreter.reference_mut(from).take();
    }
}

pub(super) fn ret(translator: &mut Translator, values: &[Operand]) {
    let results = &translator.layout().results;
    let carried = first_scalar(results).map(|_| values[0]);
    let mut moves = Vec::new();
    for (&result, &value) in results.iter().zip(values).skip(carried.iter().len()) {
        match result.class {
            Class::Ref => moves.push((reference(value), result.slot)),
            _ => translator.copy(result, value),
        }
    }
    let declared = translator.layout().references as usize - moves.len();
    if declared > 0 {
        translator.routine(move |_, interpreter| {
            move_references(interpreter, &moves);
            interpreter.references[interpreter.base..][..declared].fill(None);
            Ok(())
        });
    }
    leave(translator, carried);
}

fn leave(translator: &mut Translator, result: Option<Operand>) {
    let Some(result) = result else { return translator.push::<Return<Nothing>>(Fields::default()) };
    let (fields, [mode]) = translator.fields(None, [result]);
    with_scalar!(result.class(), T => with_source!(mode, A in Accumulator | Immediate =>
        translator.push::<Return<One<T, A>>>(fields)));
}

/// The body of an import: it hands its parameters to the embedder's function.
pub(super) fn import(translator: &mut Translator) {
    let index = translator.function;
    translator.routine(move |frame, interpreter| {
        let start = interpreter.host.profiler.is_some().then(Instant::now);
        call_import(frame, interpreter, index)?;
        start.map_or(Ok(()), |start| record_import(interpreter, index, start))
    });
    leave(translator, first_scalar(&translator.layout().results).map(Operand::Register));
}

/// The body of a function that is machine code. The outer loop runs it, since that has the fuel at hand.
pub(super) fn native(translator: &mut Translator) {
    translator.site = None;
    translator.push::<Native>(Fields { immediate: translator.function as u64, ..Fields::default() });
    translator.accumulators.clear();
    leave(translator, first_scalar(&translator.layout().results).map(Operand::Register));
}

/// Tells the profiler of a call that has just ended. Only bytecode leaves the place of a call on the stack.
fn record_import(interpreter: &mut Interpreter, index: usize, start: Instant) -> Result<()> {
    let Interpreter { environment, stack, host, native, .. } = interpreter;
    let program = environment.program()?;
    let call = stack.callers(0).last().filter(|_| native.is_none());
    let place = call.and_then(|&cell| program.place_of(cell, environment.image())).unwrap_or((index, None));
    host.profiler.iter_mut().for_each(|profiler| profiler.record(Entry { place, work: Work::Import, index }, start));
    Ok(())
}

fn call_import(frame: Frame, interpreter: &mut Interpreter, index: usize) -> Result<()> {
    let environment = interpreter.environment.clone();
    let (function, layout) = (&environment.image().functions[index], &environment.program()?.layouts[index]);
    let (name, signature) = (&function.name, &function.signature);

    let import = interpreter.host.imports[index].clone().expect("a context resolves every import");
    let mut registers = Registers::new(interpreter, frame, &layout.parameters, &function.parameters);
    let definition = match import {
        Import::Closure(definition) => definition,
        #[cfg(all(target_arch = "x86_64", unix))]
        Import::C(callee) => {
            let bytes = callee.call(signature, &mut |ty| registers.take_for_c(ty))?;
            DefaultFloatMode::reassert();
            interpreter.references[interpreter.base..][..layout.references as usize].fill(None);
            let mut registers = Registers::new(interpreter, frame, &layout.results, &function.results);
            let mut results = signature.results.iter();
            return results.try_for_each(|ty| registers.put_bytes(ty, &bytes[..ty.number_bytes().unwrap_or(0)]));
        }
    };
    let arguments =
        signature.parameters.iter().map(|ty| registers.take(ty)).collect::<Result<SmallVec<[Value; 4]>>>()?;
    let (state, queue) =
        (&mut interpreter.host.import_state, super::environment::queue_of(&mut interpreter.host.queue));
    let results = definition(Caller::new(state, &environment.allocator, &environment.meter, queue), &arguments)?;
    DefaultFloatMode::reassert();
    if results.len() != signature.results.len() {
        bail!(Import, "the import @{name}{signature} returned {} results", results.len());
    }
    drop(arguments);
    interpreter.references[interpreter.base..][..layout.references as usize].fill(None);
    let mut registers = Registers::new(interpreter, frame, &layout.results, &function.results);
    for (position, (value, ty)) in results.into_iter().zip(&signature.results).enumerate() {
        // SAFETY: what the value borrows lives for ever.
        let passed = unsafe { registers.put(value, ty, &mut Vec::new()) };
        passed.map_err(|error| error.within(format_args!("result {position} of the import @{name}")))?;
    }
    Ok(())
}

/// The scalar that travels with a call or a return, if there is one.
pub(super) trait Cargo: 'static {
    fn deliver(state: &mut State, frame: Frame, offset: u32);
}

pub(super) struct Nothing;
pub(super) struct One<T, A>(PhantomData<(T, A)>);

impl Cargo for Nothing {
    #[inline(always)]
    fn deliver(_: &mut State, _: Frame, _: u32) {}
}

impl<T: Scalar, A: Source> Cargo for One<T, A> {
    #[inline(always)]
    fn deliver(state: &mut State, frame: Frame, offset: u32) {
        let value: T = A::read(state, 1);
        frame.write(offset, value);
        value.accumulate(state);
    }
}

pub(super) struct Call<C>(PhantomData<C>);

impl<C: Cargo> Step for Call<C> {
    #[inline(always)]
    fn run(state: &mut State, interpreter: &mut Interpreter) -> Flow {
        let frame = Frame(state.frame.0.wrapping_add(state.field(FRAME_BYTES) as usize));
        let top = interpreter.stack.calls;
        if frame.0 > interpreter.stack.frame_limit || top == interpreter.stack.call_limit {
            return Flow::Exit(Exit::NeedsStack);
        }
        C::deliver(state, frame, state.current().immediate as u32);
        // SAFETY: the stack of calls is not full.
        unsafe { top.write(state.cell) };
        (interpreter.stack.calls, state.frame) = (top.wrapping_add(1), frame);
        state.jump()
    }
}

pub(super) struct Return<C>(PhantomData<C>);

impl<C: Cargo> Step for Return<C> {
    #[inline(always)]
    fn run(state: &mut State, interpreter: &mut Interpreter) -> Flow {
        interpreter.stack.calls = interpreter.stack.calls.wrapping_sub(1);
        // SAFETY: only a calling cell enters a function, and it leaves its own address here.
        let (caller, fields) = unsafe { (*interpreter.stack.calls, &(**interpreter.stack.calls).fields) };
        let frame = Frame(state.frame.0.wrapping_sub(fields[FRAME_BYTES] as usize));
        C::deliver(state, frame, fields[0]);
        (state.cell, state.frame) = (caller.wrapping_add(1), frame);
        Flow::Jumped
    }
}

struct Native;

impl Step for Native {
    #[inline(always)]
    fn run(_: &mut State, _: &mut Interpreter) -> Flow {
        Flow::Exit(Exit::Native)
    }
}

struct Leave;

impl Step for Leave {
    #[inline(always)]
    fn run(_: &mut State, _: &mut Interpreter) -> Flow {
        Flow::Exit(Exit::Returned)
    }
}
