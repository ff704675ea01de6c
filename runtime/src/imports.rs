//! The functions that a module declares and something else supplies.

use crate::error::bail;
use crate::memory::Pool;
use crate::meter::Meter;
use crate::{Context, Result, Signature, Value};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

/// A module imports each parameter as a function of this name and then its own.
pub(crate) const PARAMETER: &str = "weir.parameter.";

pub(crate) type HostFunction = Arc<dyn Fn(&[Value<'_>]) -> Result<Vec<Value<'static>>> + Send + Sync>;

/// What defines an import.
#[derive(Clone)]
pub(crate) enum Import {
    Closure(HostFunction),
    #[cfg(all(target_arch = "x86_64", unix))]
    C(Arc<crate::foreign::CFunction>),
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
#[derive(Clone, Default)]
pub struct Imports(BTreeMap<String, (Signature, Import)>);

impl Imports {
    /// Supplies `name` with a closure. An error from the closure stops the program.
    pub fn define(
        &mut self,
        name: &str,
        signature: Signature,
        function: impl Fn(&[Value<'_>]) -> Result<Vec<Value<'static>>> + Send + Sync + 'static,
    ) -> &mut Imports {
        self.insert(name, signature, Import::Closure(Arc::new(function)));
        self
    }

    pub(crate) fn insert(&mut self, name: &str, signature: Signature, import: Import) {
        self.0.insert(name.into(), (signature, import));
    }

    /// Whether something has been given for `name`.
    pub fn defines(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Supplies every public function of another module, each run in `context` under that context's limits.
    pub fn define_all(&mut self, context: Context) -> &mut Imports {
        let (module, context) = (context.module().clone(), Arc::new(Mutex::new(context)));
        for (name, signature) in module.functions() {
            let (context, callee) = (context.clone(), name.to_owned());
            let call = move |arguments: &[Value<'_>]| crate::memory::lock(&context).call(&callee, arguments);
            self.define(name, signature.clone(), call);
        }
        self
    }

    pub(crate) fn resolve(
        &self,
        name: &str,
        wanted: &Signature,
        _pool: &Arc<Pool>,
        _meter: &Arc<Meter>,
    ) -> Result<Import> {
        match self.0.get(name) {
            Some((signature, function)) if signature == wanted => Ok(function.clone()),
            Some((signature, _)) => bail!(Import, "the import @{name} is declared {wanted} but defined {signature}"),
            None if name == "weir.entropy" => Ok(Import::Closure(Arc::new(entropy))),
            None if let Some(parameter) = name.strip_prefix(PARAMETER) => bail!(
                Import,
                "nothing supplies the parameter {parameter:?}: give a safetensors file, as with --parameters"
            ),
            #[cfg(feature = "linalg")]
            None if let Some(routine) = crate::library::routine(name, wanted, _pool, _meter) => {
                Ok(Import::Closure(routine))
            }
            #[cfg(not(feature = "linalg"))]
            None if name.starts_with("weir.") => {
                bail!(Import, "the import @{name} needs the runtime's `linalg` feature")
            }
            None => bail!(Import, "nothing defines the import @{name}{wanted}"),
        }
    }
}

/// Two words that differ from call to call, for `stablehlo.rng`. They are no secret.
fn entropy(_: &[Value<'_>]) -> Result<Vec<Value<'static>>> {
    let words = [0, 1].map(|_| std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
    Ok(vec![Value::from_vec(&[2], words.to_vec())?])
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
    pub unsafe fn link(&mut self, _: &crate::Module, path: &std::path::Path) -> Result<&mut Imports> {
        bail!(Unsupported, "cannot link {}: C calls need x86-64 and the System V ABI", path.display())
    }
}
