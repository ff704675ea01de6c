//! The functions that a module declares and something else supplies.

mod builtin;
mod declaration;
#[cfg(all(target_arch = "x86_64", unix))]
mod foreign;
#[cfg(feature = "linalg")]
mod library;
mod state;

pub(crate) use declaration::Declaration;
pub use declaration::ImportCall;
pub(crate) use state::ImportState;

use crate::device::Queue;
use crate::error::bail;
use crate::memory::Allocator;
use crate::meter::Meter;
use crate::parameters::Parameters;
use crate::{BoxError, Error, Result, Signature, Value, ValueType};
use state::StateType;
use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// A module imports each parameter as a function of this name and then its own.
pub(crate) const PARAMETER: &str = "weir.parameter.";

/// What an import may use of the context that calls it.
#[cfg_attr(not(feature = "linalg"), expect(dead_code))]
pub(crate) struct Caller<'a> {
    state: &'a mut ImportState,
    allocator: &'a Arc<Allocator>,
    meter: &'a Meter,
    queue: &'a mut Queue,
}

impl<'a> Caller<'a> {
    pub fn new(
        state: &'a mut ImportState,
        allocator: &'a Arc<Allocator>,
        meter: &'a Meter,
        queue: &'a mut Queue,
    ) -> Caller<'a> {
        Caller { state, allocator, meter, queue }
    }
}

type Results = Vec<Value<'static>>;

pub(crate) type HostFunction = Arc<dyn Fn(Caller<'_>, &[Value<'_>]) -> Result<Results> + Send + Sync>;

type GenericFunction = Arc<dyn Fn(Caller<'_>, &ImportCall<'_>) -> Result<Results> + Send + Sync>;

/// What an embedder gives for a name.
#[derive(Clone)]
struct Definition {
    function: DefinedFunction,
    /// The type that the context's state must have, if the function uses that.
    state: Option<StateType>,
}

#[derive(Clone)]
enum DefinedFunction {
    Typed(Signature, Import),
    Generic(GenericFunction),
}

/// What defines one import of a context.
#[derive(Clone)]
pub(crate) enum Import {
    Closure(HostFunction),
    #[cfg(all(target_arch = "x86_64", unix))]
    C(Arc<foreign::CFunction>),
}

impl Import {
    /// Where machine code may call it directly, or 0.
    pub fn c_address(&self) -> usize {
        match self {
            Import::Closure(_) => 0,
            #[cfg(all(target_arch = "x86_64", unix))]
            Import::C(function) => function.address,
        }
    }
}

/// Definitions for a module's imports. A context checks each one's signature when it is made.
///
/// A function that the program declares must be defined. A custom call need not be: it fails if it is reached.
#[derive(Clone, Default)]
pub struct Imports(BTreeMap<String, Definition>);

impl Imports {
    /// Supplies `name` with a closure. An error from the closure stops the program, and [`Error::custom`] makes one of
    /// any other type.
    ///
    /// A dynamic dimension in `signature` serves any size. The closure sees no attributes, so a module whose custom
    /// calls of this name differ in those needs [`Imports::define_generic`].
    pub fn define(
        &mut self,
        name: &str,
        signature: Signature,
        function: impl Fn(&[Value<'_>]) -> Result<Vec<Value<'static>>> + Send + Sync + 'static,
    ) -> &mut Imports {
        let import = Import::Closure(Arc::new(move |_, arguments| function(arguments)));
        self.insert(name, DefinedFunction::Typed(signature, import), None)
    }

    /// As [`Imports::define`], with a closure that may change the state of the context that calls it. That is the value
    /// which [`Context::with_state`](crate::Context::with_state) was given, and it must have type `T`.
    ///
    /// The closure may fail with an error of any type, which [`Error::downcast_ref`] gives back to the caller.
    pub fn define_with_state<T: Any>(
        &mut self,
        name: &str,
        signature: Signature,
        function: impl Fn(&mut T, &[Value<'_>]) -> Result<Vec<Value<'static>>, BoxError> + Send + Sync + 'static,
    ) -> &mut Imports {
        let import = Import::Closure(Arc::new(move |caller, arguments| {
            function(caller.state.checked(), arguments).map_err(Error::custom)
        }));
        self.insert(name, DefinedFunction::Typed(signature, import), Some(StateType::of::<T>()))
    }

    /// Supplies every import of `name`, whatever its types and attributes, with a closure that is told of those.
    /// Its results are checked against the types of the call. An error from the closure stops the program.
    pub fn define_generic(
        &mut self,
        name: &str,
        function: impl Fn(&ImportCall<'_>) -> Result<Vec<Value<'static>>> + Send + Sync + 'static,
    ) -> &mut Imports {
        self.insert(name, DefinedFunction::Generic(Arc::new(move |_, call| function(call))), None)
    }

    /// As [`Imports::define_generic`], with the state and the errors of [`Imports::define_with_state`].
    pub fn define_generic_with_state<T: Any>(
        &mut self,
        name: &str,
        function: impl Fn(&mut T, &ImportCall<'_>) -> Result<Vec<Value<'static>>, BoxError> + Send + Sync + 'static,
    ) -> &mut Imports {
        let generic = DefinedFunction::Generic(Arc::new(move |caller, call| {
            function(caller.state.checked(), call).map_err(Error::custom)
        }));
        self.insert(name, generic, Some(StateType::of::<T>()))
    }

    fn insert(&mut self, name: &str, function: DefinedFunction, state: Option<StateType>) -> &mut Imports {
        self.0.insert(name.into(), Definition { function, state });
        self
    }

    /// Whether something has been given for `name`.
    pub fn defines(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// What serves `declaration` in a context with this state and these parameters.
    pub(crate) fn resolve(
        &self,
        declaration: &Arc<Declaration>,
        state: &ImportState,
        parameters: &Parameters,
    ) -> Result<Import> {
        let Declaration { name, signature: wanted, .. } = &**declaration;
        let definition = self.0.get(name);
        if let Some(wanted_state) = definition.and_then(|definition| definition.state) {
            state.check(name, wanted_state)?;
        }
        let function: HostFunction = match definition.map(|definition| &definition.function) {
            Some(DefinedFunction::Typed(signature, import)) => return typed(declaration, signature, import),
            Some(DefinedFunction::Generic(function)) => {
                let (function, declaration) = (function.clone(), declaration.clone());
                Arc::new(move |caller, passed| function(caller, &ImportCall::new(&declaration, passed)))
            }
            None if let Some(function) = builtin::find(declaration) => function,
            None if let Some((parameter, ty)) = parameter_of(name, wanted) => {
                let value = parameters.require(parameter, ty)?.clone();
                Arc::new(move |_, _| Ok(vec![value.clone()]))
            }
            None if declaration.custom_call.is_some() => builtin::undefined(name),
            #[cfg(feature = "linalg")]
            None if let Some(routine) = library::routine(name, wanted) => routine,
            #[cfg(not(feature = "linalg"))]
            None if name.starts_with("weir.") => {
                bail!(Import, "the import @{name} needs the runtime's `linalg` feature")
            }
            None => bail!(Import, "nothing defines the import @{name}{wanted}"),
        };
        Ok(Import::Closure(function))
    }
}

/// The name and the type of the parameter that an import stands for, if it stands for one.
pub(crate) fn parameter_of<'a>(import: &'a str, signature: &'a Signature) -> Option<(&'a str, &'a ValueType)> {
    let [ty] = &signature.results[..] else { return None };
    Some((import.strip_prefix(PARAMETER)?, ty))
}

/// A definition that has one signature and sees no attributes, if it can serve `declaration`.
fn typed(declaration: &Declaration, signature: &Signature, import: &Import) -> Result<Import> {
    let Declaration { name, signature: wanted, .. } = declaration;
    if !serves(&signature.parameters, &wanted.parameters) || !serves(&signature.results, &wanted.results) {
        bail!(Import, "the import @{name} is declared {wanted} but defined {signature}");
    }
    if declaration.has_other_attributes {
        let way_out = "supply it with `Imports::define_generic`";
        bail!(Import, "the calls of @{name} differ in attributes that its definition cannot see: {way_out}");
    }
    match import {
        Import::Closure(function) if declaration.custom_call.as_ref().is_some_and(|call| call.passes_result_dims) => {
            let (function, count) = (function.clone(), wanted.parameters.len());
            Ok(Import::Closure(Arc::new(move |caller, passed| function(caller, &passed[..count]))))
        }
        #[cfg(all(target_arch = "x86_64", unix))]
        Import::C(_) if declaration.attribute("operand_layouts").is_some() => {
            bail!(Import, "the call of @{name} asks for a layout that is not row-major, which C cannot be given")
        }
        _ => Ok(import.clone()),
    }
}

/// Whether the `declared` types are the `defined` ones, with sizes in place of some dynamic dimensions.
fn serves(defined: &[ValueType], declared: &[ValueType]) -> bool {
    let serves_one = |(defined, declared): (&ValueType, &ValueType)| {
        (defined.shape, defined.element, defined.dims.len()) == (declared.shape, declared.element, declared.dims.len())
            && defined.dims.iter().zip(&declared.dims).all(|(own, size)| own.is_none() || own == size)
    };
    defined.len() == declared.len() && defined.iter().zip(declared).all(serves_one)
}

impl fmt::Debug for Imports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

#[cfg(not(all(target_arch = "x86_64", unix)))]
impl Imports {
    /// Refuses: C calls follow the System V ABI for x86-64, which this system does not.
    ///
    /// # Safety
    /// It does nothing here.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn link_library(&mut self, _: impl Iterator, path: &std::path::Path) -> Result<()> {
        bail!(Unsupported, "cannot link {}: C calls need x86-64 and the System V ABI", path.display())
    }
}
