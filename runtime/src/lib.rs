//! Loads, verifies and runs Weir modules.
//!
//! A [`Module`] is immutable and shared between threads. Each thread calls it through a [`Context`] of its own,
//! which holds the globals, the memory and the limits. Arguments and results are [`Value`]s.
//!
//! ```no_run
//! use weir_runtime::{Context, Module, Value};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let module = Module::load(&std::fs::read("softmax.wvm")?)?;
//! let mut context = Context::new(&module)?;
//! let logits = [0.5f32, 1.0, 2.0, 4.0];
//! let results = context.call("main", [Value::from_slice(&[2, 2], &logits)?])?;
//! println!("{:?}", results[0].as_slice::<f32>()?);
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

#[cfg(target_endian = "big")]
compile_error!("modules hold little-endian data, and the runtime reads it in place");

mod context;
mod device;
mod error;
mod imports;
mod interpreter;
#[cfg(feature = "linalg")]
mod library;
mod marshal;
mod memory;
mod meter;
mod module;
#[cfg(feature = "safetensors")]
mod parameters;
mod profile;
mod value;
mod verify;

pub use context::{Context, Options, Tracer};
pub use error::{Error, ErrorKind, Place, Result, StackFrame};
pub use imports::Imports;
pub use interpreter::built_extensions;
pub use memory::{MappedText, Mapping};
pub use meter::Canceller;
pub use module::{Loader, Module};
pub use profile::KernelTime;
pub use value::{Primitive, Value};
pub use weir_format::{CpuLevel, Element, Extension, Extensions, Shape, Signature, ValueType};
