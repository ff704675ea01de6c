//! Loads, verifies and runs Weir modules.
//!
//! A [`Module`] is immutable and shared between threads. Each thread calls it through a [`Context`] of its own,
//! which holds the globals and the limits. Contexts share the threads and the memory of a [`Device`]. Arguments and
//! results are [`Value`]s.
//!
//! ```
//! use weir_runtime::{Context, Module, Value};
//!
//! # let text = "func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
//! #   %y = stablehlo.multiply %x, %x : tensor<2x2xf32>
//! #   return %y : tensor<2x2xf32>
//! # }";
//! # let options = weir::Options { device: weir::Device::Vm, ..Default::default() };
//! # let bytes = weir::Compiler::new("square.mlir", text, &options).compile()?;
//! let module = Module::load(&bytes)?;
//! let mut context = Context::new(&module)?;
//! let results = context.call("main", [Value::from_slice(&[2, 2], &[0.5f32, 1.0, 2.0, 4.0])?])?;
//! assert_eq!(results[0].as_slice::<f32>()?, [0.25, 1.0, 4.0, 16.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

#[cfg(target_endian = "big")]
compile_error!("modules hold little-endian data, and the runtime reads it in place");

mod arguments;
#[cfg(feature = "ndarray")]
mod arrays;
mod backtrace;
mod call;
mod context;
mod device;
mod error;
mod fault;
mod imports;
mod interface;
mod interpreter;
mod linking;
mod memory;
mod meter;
mod module;
mod output;
mod parameters;
mod profile;
pub mod system;
mod value;
mod verify;

pub use arguments::IntoArgument;
pub use context::{Context, Options};
pub use device::Device;
#[cfg(feature = "vulkan")]
pub use device::vulkan::{VulkanDevice, vulkan_devices};
pub use error::{BoxError, Error, ErrorKind, Place, Result, StackFrame};
pub use imports::{ImportCall, Imports};
pub use interpreter::{Tracer, built_extensions};
pub use memory::Mapping;
pub use meter::{CallOptions, CancelToken, Canceller};
pub use module::{Loader, Module};
pub use output::Output;
pub use parameters::Parameters;
pub use profile::{KernelTime, Work};
pub use value::{Primitive, Value};
pub use weir_format::{AttributeValue as Attribute, Names, ValueName};
pub use weir_format::{CpuLevel, Element, Extension, Extensions, Shape, Signature, ValueType, VulkanFeatures};
