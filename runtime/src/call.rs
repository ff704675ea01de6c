//! A call in progress. However it ends, its references are released and nothing points into the caller's memory.

#![allow(unsafe_code)]

use crate::interpreter::{Environment, Interpreter, Registers};
use crate::memory::{Object, Ref};
use crate::output::Outputs;
use crate::profile::{Entry, Work};
use crate::system::DefaultFloatMode;
use crate::{CallOptions, Error, ErrorKind, Result, Value};
use std::time::Instant;
use weir_format::Function;

/// What a call keeps on the heap. A context holds these between calls, emptied, so that a warm call allocates nothing.
#[derive(Default)]
pub(crate) struct CallBuffers {
    /// The buffers that point into the caller's arguments.
    borrowed: Vec<Ref>,
    /// For each output that the program was offered, the result that it is for.
    offered: Vec<usize>,
    /// The results that the program did not make in their outputs, with their positions.
    misplaced: Vec<(usize, Value<'static>)>,
}

pub(crate) struct Call<'a> {
    interpreter: &'a mut Interpreter,
    environment: &'a Environment,
    buffers: &'a mut CallBuffers,
    index: usize,
    is_finished: bool,
    _float_mode: DefaultFloatMode,
}

impl<'a> Call<'a> {
    /// A call of the function at `index`.
    pub fn new(
        interpreter: &'a mut Interpreter,
        environment: &'a Environment,
        buffers: &'a mut CallBuffers,
        index: usize,
        options: &CallOptions,
    ) -> Call<'a> {
        environment.meter.begin_call(options);
        Call { interpreter, environment, buffers, index, is_finished: false, _float_mode: DefaultFloatMode::enter() }
    }

    fn function(&self) -> &'a Function<'static> {
        self.environment.function(self.index)
    }

    /// Runs the function on `arguments`, which it takes out, and returns its results.
    pub fn returning(mut self, arguments: &mut Vec<Value<'_>>) -> Result<Vec<Value<'static>>> {
        // SAFETY: this call is dropped before the function returns.
        unsafe { self.run(arguments) }?;
        let types = &self.function().signature.results;
        let mut registers = results(self.interpreter, self.environment, self.index)?;
        let results = types.iter().map(|ty| registers.take(ty)).collect::<Result<_>>()?;
        self.finish().map(|()| results)
    }

    /// Runs the function on `arguments`, which it takes out, and puts its results in `outputs`.
    ///
    /// The program is offered the outputs as its first buffers of their sizes. `order` has the results in the order in
    /// which it allocated them last time, and is brought up to date, so that from the second call on each result is
    /// mostly made in its own output. Any other is copied there.
    pub fn filling(mut self, arguments: &mut Vec<Value<'_>>, outputs: &mut Outputs, order: &mut [usize]) -> Result<()> {
        self.buffers.offered.clear();
        self.buffers.offered.extend_from_slice(order);
        for &position in &*order {
            // SAFETY: dropping this call ends the borrow, and the bytes are not touched before that.
            self.interpreter.host.outputs.push(unsafe { Object::borrow_mut(outputs.0[position].bytes) });
        }
        // SAFETY: this call is dropped before the function returns.
        unsafe { self.run(arguments) }?;

        let function = self.function();
        let mut registers = results(self.interpreter, self.environment, self.index)?;
        for (position, ty) in function.signature.results.iter().enumerate() {
            let place = registers.output_of_next();
            let is_in_place = place.is_some_and(|place| self.buffers.offered[place] == position);
            // SAFETY: a result that is in place is dropped at the end of this iteration.
            let result = unsafe { registers.take_or_leave(ty, is_in_place) }?;
            outputs.0[position].check(&result).map_err(within_result(position, function))?;
            if !is_in_place {
                self.buffers.misplaced.push((position, result));
            }
            if let Some(place) = place.filter(|&place| order[place] != position)
                && let Some(now) = order.iter().position(|&other| other == position)
            {
                order.swap(place, now);
            }
        }
        self.finish()?;
        for (position, result) in &self.buffers.misplaced {
            outputs.0[*position].bytes.copy_from_slice(result.as_bytes());
        }
        Ok(())
    }

    /// Leaves the results in the first frame. There must be an argument for each parameter.
    ///
    /// # Safety
    /// This call must be dropped while what the arguments borrow is alive.
    unsafe fn run(&mut self, arguments: &mut Vec<Value<'_>>) -> Result<()> {
        let function = self.function();
        let meter = &self.environment.meter;
        let layout = &self.environment.program()?.layouts[self.index];
        let frame = self.interpreter.first_frame()?;
        let mut registers = Registers::new(self.interpreter, frame, &layout.parameters, &function.parameters);
        for (position, (value, ty)) in arguments.drain(..).zip(&function.signature.parameters).enumerate() {
            // SAFETY: dropping the call ends each borrow.
            let passed = unsafe { registers.put(value, ty, &mut self.buffers.borrowed) };
            passed.map_err(|error| error.within(format_args!("argument {position} of @{}", function.name)))?;
        }
        let start = self.interpreter.host.profiler.is_some().then(Instant::now);
        let outcome = meter.check_cancelled().and_then(|()| self.interpreter.run(self.index));
        if let (Some(profiler), Some(start)) = (&mut self.interpreter.host.profiler, start) {
            let place = (self.index, function.body.as_ref().and_then(|body| body.location(0)));
            profiler.record(Entry { place, work: Work::Host, index: self.index }, start);
        }
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
            meter.clear_cancellation();
        }
        outcome
    }

    fn finish(&mut self) -> Result<()> {
        self.is_finished = true;
        self.environment.meter.end_call();
        let waited = self.interpreter.end_call();
        let borrowed = self.buffers.borrowed.drain(..).chain(self.interpreter.host.outputs.drain(..));
        let kept = borrowed.filter(Ref::is_shared);
        kept.map(|buffer| buffer.end_borrow(&self.environment.allocator)).fold(waited, Result::and)
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        if !self.is_finished {
            // The call has already failed, so a second error adds nothing.
            let _ = self.finish();
        }
        self.buffers.misplaced.clear();
    }
}

/// The registers that hold the results of the function at `index`, after it has run.
fn results<'a>(interpreter: &'a mut Interpreter, environment: &'a Environment, index: usize) -> Result<Registers<'a>> {
    let frame = interpreter.first_frame()?;
    let layout = &environment.program()?.layouts[index];
    Ok(Registers::new(interpreter, frame, &layout.results, &environment.function(index).results))
}

/// Adds to an error the result that it is about.
pub(crate) fn within_result(position: usize, function: &Function) -> impl Fn(Error) -> Error {
    move |error| error.within(format_args!("result {position} of @{}", function.name))
}
