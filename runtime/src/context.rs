//! A module's state on one thread, and calls into it.

#![allow(unsafe_code)]

use crate::device::Device;
use crate::error::bail;
use crate::interpreter::{Environment, Host, Machine};
use crate::marshal::Registers;
use crate::memory::{Object, Pool, Ref, physical_memory};
use crate::meter::Meter;
use crate::profile::{KernelTime, Profiler};
use crate::{Canceller, ErrorKind, Imports, Module, Result, Value};
use smallvec::SmallVec;
use std::num::NonZeroUsize;
use std::sync::Arc;
use weir_format::{Function, Global, Linkage};

/// Receives the lines of a trace, perhaps from several threads.
pub type Tracer = Arc<dyn Fn(&str) + Send + Sync>;

/// The limits and the surroundings of a context.
#[derive(Clone)]
pub struct Options {
    /// How many threads run a kernel, the caller's included. The default is the cores available.
    pub threads: Option<NonZeroUsize>,
    /// The fuel for all calls together. Each call of a function and each branch taken burns one unit.
    pub fuel: Option<u64>,
    /// The most bytes of buffers and lists at one time, results that the caller still holds included.
    /// The default is the machine's memory.
    pub max_memory: Option<u64>,
    /// The most calls in progress at one time.
    pub max_depth: u32,
    /// The most bytes in their frames.
    pub max_stack: u32,
    /// The functions that the module declares.
    pub imports: Imports,
    /// Receives a line for each instruction before it runs.
    pub trace: Option<Tracer>,
    /// Whether to time each kernel, for [`Context::take_profile`].
    pub profile: bool,
}

impl Default for Options {
    fn default() -> Options {
        let (max_depth, max_stack) = (1 << 20, 1 << 27);
        Options {
            threads: None,
            fuel: None,
            max_memory: None,
            max_depth,
            max_stack,
            imports: <_>::default(),
            trace: None,
            profile: false,
        }
    }
}

/// One instance of a module: its globals, memory, limits and worker threads. It stays usable after any error.
pub struct Context {
    machine: Machine,
    environment: Arc<Environment>,
}

impl Context {
    /// An instance with the default options.
    pub fn new(module: &Module) -> Result<Context> {
        Context::with_options(module, Options::default())
    }

    /// Resolves the imports, makes the globals and runs the module's initializers.
    pub fn with_options(module: &Module, options: Options) -> Result<Context> {
        let image = &module.0.contents.image;
        let pool = Pool::new(options.max_memory.or_else(physical_memory).unwrap_or(u64::MAX));
        let import = |function: &Function| {
            function.body.is_none().then(|| options.imports.resolve(&function.name, &function.signature)).transpose()
        };
        let host = Host {
            imports: image.functions.iter().map(import).collect::<Result<_>>()?,
            globals: image.globals.iter().map(|global| first_value(module, &pool, global)).collect::<Result<_>>()?,
            profiler: options.profile.then(Profiler::new),
            device: Device::new(options.threads),
        };
        let meter = Arc::new(Meter::new(options.fuel));
        let environment = Arc::new(Environment { module: module.clone(), pool, meter, trace: options.trace });
        let machine = Machine::new(&environment, options.max_depth, options.max_stack, host)?;
        let mut context = Context { machine, environment };
        for (index, function) in image.functions.iter().enumerate() {
            if function.linkage == Linkage::Initializer {
                context.invoke(index, SmallVec::new())?;
            }
        }
        Ok(context)
    }

    /// Calls a public function. The arguments must have the types and shapes of its signature.
    pub fn call<'a>(
        &mut self,
        function: &str,
        arguments: impl IntoIterator<Item: Into<Value<'a>>>,
    ) -> Result<Vec<Value<'static>>> {
        self.invoke(self.environment.module.0.export(function)?, arguments.into_iter().map(Into::into).collect())
    }

    fn invoke(&mut self, index: usize, arguments: SmallVec<[Value; 4]>) -> Result<Vec<Value<'static>>> {
        let environment = &*self.environment;
        let function = &environment.module.0.contents.image.functions[index];
        let (name, signature) = (&function.name, &function.signature);
        if arguments.len() != signature.parameters.len() {
            let (wanted, given) = (signature.parameters.len(), arguments.len());
            let plural = if wanted == 1 { "" } else { "s" };
            bail!(Argument, "@{name}{signature} takes {wanted} argument{plural}, but was given {given}");
        }
        let layout = &environment.program()?.layouts[index];
        let mut call = Call { machine: &mut self.machine, pool: &environment.pool, borrowed: SmallVec::new() };
        let frame = call.machine.first_frame();

        let mut registers = Registers::new(call.machine, frame, &layout.parameters, &function.parameters);
        for (position, (value, ty)) in arguments.into_iter().zip(&signature.parameters).enumerate() {
            // SAFETY: `call` ends each borrow when it is dropped, on every path out of this function.
            let passed = unsafe { registers.put(value, ty, &mut call.borrowed) };
            passed.map_err(|error| error.within(format_args!("argument {position} of @{name}")))?;
        }
        let outcome = environment.meter.check_cancelled().and_then(|()| call.machine.run(index));
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
            environment.meter.clear_cancellation();
        }
        outcome?;
        let mut registers = Registers::new(call.machine, frame, &layout.results, &function.results);
        let results = signature.results.iter().map(|ty| registers.take(ty)).collect::<Result<_>>()?;
        call.finish().map(|()| results)
    }

    /// The module that this is an instance of.
    pub fn module(&self) -> &Module {
        &self.environment.module
    }

    /// The fuel that is left, if it is limited.
    pub fn fuel(&self) -> Option<u64> {
        self.environment.meter.fuel()
    }

    /// Replaces the fuel that is left.
    pub fn set_fuel(&mut self, fuel: Option<u64>) {
        self.environment.meter.set_fuel(fuel);
    }

    /// The bytes that count against the memory limit now.
    pub fn memory_in_use(&self) -> u64 {
        self.environment.pool.used_bytes()
    }

    /// The time of each dispatch since this was last called, if the options asked for it.
    pub fn take_profile(&mut self) -> Vec<KernelTime> {
        let image = &self.environment.module.0.contents.image;
        self.machine.host.profiler.as_mut().map_or_else(Vec::new, |profiler| profiler.take(image))
    }

    /// A handle by which another thread can stop this context's call.
    pub fn canceller(&self) -> Canceller {
        Canceller(self.environment.meter.clone())
    }
}

fn first_value(module: &Module, pool: &Arc<Pool>, global: &Global) -> Result<Option<Ref>> {
    let Some(bytes) = global.bytes else { return Ok(None) };
    let buffer = match global.initial.map(|constant| &module.0.contents.constants[constant as usize]) {
        Some(constant) if global.mutable => constant.duplicate(pool),
        Some(constant) => Ok(constant.clone()),
        None => Object::allocate(pool, bytes, true),
    };
    buffer.map(Some).map_err(|error| error.within(format_args!("global @{}", global.name)))
}

/// A call in progress. However it ends, its references are released and nothing points into the caller's memory.
struct Call<'a> {
    machine: &'a mut Machine,
    pool: &'a Arc<Pool>,
    borrowed: SmallVec<[Ref; 8]>,
}

impl Call<'_> {
    fn finish(&mut self) -> Result<()> {
        self.machine.release_all();
        let kept = self.borrowed.drain(..).filter(|buffer| Arc::strong_count(buffer) > 1);
        kept.map(|buffer| buffer.end_borrow(self.pool)).reduce(Result::and).unwrap_or(Ok(()))
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        // Work is left only if the call has already failed, so a second error adds nothing.
        let _ = self.finish();
    }
}
