//! A module's state on one thread, and calls into it.

use crate::arguments::{Arguments, DefaultArgument};
use crate::call::{Call, CallBuffers, within_result};
use crate::device::Queue;
use crate::error::bail;
use crate::imports::ImportState;
use crate::interpreter::{Environment, Host, Interpreter};
use crate::memory::{Allocator, Object, Ref};
use crate::meter::Meter;
use crate::output::Outputs;
use crate::profile::{KernelTime, Profiler};
use crate::{CallOptions, Canceller, Device, Imports, IntoArgument, Module, Output, Parameters, Result, Tracer, Value};
use std::any::Any;
use std::num::NonZeroUsize;
use std::sync::Arc;
use weir_format::{Global, Linkage};

/// The limits and the surroundings of a context.
#[derive(Clone)]
pub struct Options {
    /// The threads and the pool of memory that the context shares with others. The default is [`Device::shared`].
    pub device: Device,
    /// The most threads that run one of its kernels, the caller's included. The default is [`Device::threads`], and the
    /// device starts more workers for a context that asks for more.
    pub threads: Option<NonZeroUsize>,
    /// The fuel for all calls together. Each call of a function and each branch taken burns one unit, and the loops of
    /// kernels burn it too. What a call burns does not depend on `threads`.
    pub fuel: Option<u64>,
    /// The most bytes of buffers and lists at one time, results that the caller still holds included.
    /// The default is the machine's memory, or the limit of the process's control group if that is less.
    pub max_memory: Option<u64>,
    /// The most calls in progress at one time.
    pub max_depth: u32,
    /// The most bytes in their frames.
    pub max_stack: u32,
    /// The functions that the module declares.
    pub imports: Imports,
    /// The weights that the module's globals name, and the defaults of its functions' arguments.
    pub parameters: Parameters,
    /// Receives a line for each instruction before it runs.
    pub trace: Option<Tracer>,
    /// Whether to time the work of calls, for [`Context::take_profile`].
    pub profile: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            device: Device::shared(),
            threads: None,
            fuel: None,
            max_memory: None,
            max_depth: 1 << 20,
            max_stack: 1 << 27,
            imports: Imports::default(),
            parameters: Parameters::default(),
            trace: None,
            profile: false,
        }
    }
}

/// One instance of a module: its globals, its limits and the state of its imports. It stays usable after any error.
pub struct Context {
    module: Module,
    interpreter: Interpreter,
    environment: Arc<Environment>,
    parameters: Parameters,
    memos: Memos,
    spare_arguments: Arguments<'static>,
    buffers: CallBuffers,
}

/// What earlier calls of a function have found out.
#[derive(Default)]
struct Memo {
    defaults: Option<Vec<DefaultArgument>>,
    /// The results, in the order in which the function last allocated them.
    result_order: Vec<usize>,
}

/// The memo of each function that has needed one, in the order of their indices.
#[derive(Default)]
struct Memos(Vec<(usize, Memo)>);

impl Memos {
    fn of(&mut self, function: usize) -> &mut Memo {
        let position = self.0.binary_search_by_key(&function, |entry| entry.0).unwrap_or_else(|position| {
            self.0.insert(position, (function, Memo::default()));
            position
        });
        &mut self.0[position].1
    }
}

impl Context {
    /// An instance with the default options.
    pub fn new(module: &Module) -> Result<Context> {
        Context::with_options(module, Options::default())
    }

    /// Resolves the imports, makes the globals and runs the module's initializers.
    pub fn with_options(module: &Module, options: Options) -> Result<Context> {
        Context::instantiate(module, options, ImportState::default())
    }

    /// As [`Context::with_options`], with a value that the imports from [`Imports::define_with_state`] may change.
    pub fn with_state(module: &Module, options: Options, state: impl Any + Send) -> Result<Context> {
        Context::instantiate(module, options, ImportState::new(state))
    }

    fn instantiate(module: &Module, options: Options, import_state: ImportState) -> Result<Context> {
        let image = &module.contents().image;
        let allocator = Allocator::new(&options.device.pool, options.max_memory, module.0.is_sandboxed);
        let mut imports = vec![None; module.0.imports.last().map_or(0, |last| last.function + 1)];
        for declaration in &module.0.imports {
            imports[declaration.function] =
                Some(options.imports.resolve(declaration, &import_state, &options.parameters)?);
        }
        let host = Host {
            imports,
            import_state,
            globals: image
                .globals
                .iter()
                .map(|global| first_value(module, &allocator, global))
                .collect::<Result<_>>()?,
            profiler: options.profile.then(Profiler::new),
            queue: Some(Queue::new(options.device, options.threads)),
            ..Host::default()
        };
        let environment = Arc::new(Environment {
            module: module.0.translated.clone(),
            allocator,
            meter: Arc::new(Meter::new(options.fuel)),
            trace: options.trace,
        });
        let mut context = Context {
            module: module.clone(),
            interpreter: Interpreter::new(&environment, options.max_depth, options.max_stack, host)?,
            environment,
            parameters: options.parameters,
            memos: Memos::default(),
            spare_arguments: Arguments::default(),
            buffers: CallBuffers::default(),
        };
        for (index, function) in image.functions.iter().enumerate() {
            if function.linkage == Linkage::Initializer {
                context.begin(index, &CallOptions::default()).returning(&mut Vec::new())?;
            }
        }
        Ok(context)
    }

    /// Calls a public function. The arguments must have the types and shapes of its signature.
    ///
    /// They come in order, as in `[x, y]`, or by name, as in `[("y", y), ("x", x)]`. Those for which
    /// [`Options::parameters`] has a default may be left out.
    pub fn call<'a>(
        &mut self,
        function: &str,
        arguments: impl IntoIterator<Item: IntoArgument<'a>>,
    ) -> Result<Vec<Value<'static>>> {
        self.call_with(function, arguments, &CallOptions::default())
    }

    /// As [`Context::call`], with a deadline or a token that stops this one call.
    pub fn call_with<'a>(
        &mut self,
        function: &str,
        arguments: impl IntoIterator<Item: IntoArgument<'a>>,
        options: &CallOptions,
    ) -> Result<Vec<Value<'static>>> {
        let index = self.module.0.export(function)?;
        let mut arguments = self.gather(index, arguments)?;
        let results = self.begin(index, options).returning(&mut arguments.values);
        self.spare_arguments = arguments.recycle();
        results
    }

    /// As [`Context::call`], with each result put in the caller's memory, which must have just its type and shape.
    /// Kernels write there directly where they can. After an error, the outputs hold unspecified numbers.
    pub fn call_into<'a>(
        &mut self,
        function: &str,
        arguments: impl IntoIterator<Item: IntoArgument<'a>>,
        outputs: &mut [Output],
    ) -> Result<()> {
        self.call_into_with(function, arguments, outputs, &CallOptions::default())
    }

    /// As [`Context::call_into`], with a deadline or a token that stops this one call.
    pub fn call_into_with<'a>(
        &mut self,
        function: &str,
        arguments: impl IntoIterator<Item: IntoArgument<'a>>,
        outputs: &mut [Output],
        options: &CallOptions,
    ) -> Result<()> {
        let index = self.module.0.export(function)?;
        let mut arguments = self.gather(index, arguments)?;
        let outcome = self.fill(index, &mut arguments.values, outputs, options);
        self.spare_arguments = arguments.recycle();
        outcome
    }

    /// Every argument of the function at `index`, in order.
    fn gather<'a>(&mut self, index: usize, given: impl IntoIterator<Item: IntoArgument<'a>>) -> Result<Arguments<'a>> {
        let mut arguments: Arguments<'a> = std::mem::take(&mut self.spare_arguments);
        let interface = self.module.interface(index);
        for argument in given {
            let (name, value) = argument.into_argument();
            let added = arguments.add(interface, name.as_ref().map(AsRef::as_ref), value);
            added.map_err(|error| error.within(format_args!("@{}", self.environment.function(index).name)))?;
        }
        self.complete(index, &mut arguments)?;
        Ok(arguments)
    }

    fn complete(&mut self, index: usize, arguments: &mut Arguments) -> Result<()> {
        let function = self.environment.function(index);
        let interface = self.module.interface(index);
        if !arguments.is_complete(function.signature.parameters.len()) {
            let defaults = &mut self.memos.of(index).defaults;
            let defaults = defaults.get_or_insert_with(|| DefaultArgument::all(function, interface, &self.parameters));
            arguments.complete(function, interface, defaults)?;
        }
        interface.check_named_dims(&arguments.values).map_err(|error| error.within(format_args!("@{}", function.name)))
    }

    fn begin(&mut self, index: usize, options: &CallOptions) -> Call<'_> {
        Call::new(&mut self.interpreter, &self.environment, &mut self.buffers, index, options)
    }

    fn fill(
        &mut self,
        index: usize,
        arguments: &mut Vec<Value>,
        outputs: &mut [Output],
        options: &CallOptions,
    ) -> Result<()> {
        let function = self.environment.function(index);
        let types = &function.signature.results;
        if outputs.len() != types.len() {
            let (name, signature) = (&function.name, &function.signature);
            bail!(Argument, "@{name}{signature} needs an output for each result, but was given {}", outputs.len());
        }
        for (position, (output, ty)) in outputs.iter().zip(types).enumerate() {
            output.check_type(ty).map_err(within_result(position, function))?;
        }
        if self.module.0.is_sandboxed {
            outputs.iter_mut().for_each(|output| output.bytes.fill(0));
        }
        let order = &mut self.memos.of(index).result_order;
        order.extend(order.len()..types.len());
        let call = Call::new(&mut self.interpreter, &self.environment, &mut self.buffers, index, options);
        call.filling(arguments, &mut Outputs(outputs), order)
    }

    /// The module that this is an instance of.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The value that [`Context::with_state`] was given, if it has type `T`.
    pub fn state<T: Any>(&self) -> Option<&T> {
        self.interpreter.host.import_state.value.downcast_ref()
    }

    /// As [`Context::state`], to change it between calls.
    pub fn state_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.interpreter.host.import_state.value.downcast_mut()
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
        self.environment.allocator.used_bytes()
    }

    /// The time of each dispatch, of each call of an import, and of the host code around them, since this was
    /// last called, if the options asked for it.
    pub fn take_profile(&mut self) -> Vec<KernelTime> {
        let image = self.environment.image();
        self.interpreter.host.profiler.as_mut().map_or_else(Vec::new, |profiler| profiler.take(image))
    }

    /// A handle by which another thread can stop whichever call this context is in, or else its next. To stop one
    /// particular call, give that a [`CancelToken`](crate::CancelToken).
    pub fn canceller(&self) -> Canceller {
        Canceller(self.environment.meter.clone())
    }
}

fn first_value(module: &Module, allocator: &Arc<Allocator>, global: &Global) -> Result<Option<Ref>> {
    let Some(bytes) = global.bytes else { return Ok(None) };
    let buffer = match global.initial.map(|constant| &module.contents().constants[constant as usize]) {
        Some(constant) if global.mutable => constant.duplicate(allocator),
        Some(constant) => Ok(constant.clone()),
        None => Object::allocate(allocator, bytes, true),
    };
    buffer.map(Some).map_err(|error| error.within(format_args!("global @{}", global.name)))
}
