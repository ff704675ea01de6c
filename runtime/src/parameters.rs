//! Weights that a module names, from a safetensors file.

use safetensors::{Dtype, SafeTensors};

use crate::error::bail;
use crate::imports::PARAMETER;
use crate::{Element, Imports, Module, Result, Value};

/// The element type of a file's tensor. One that Weir lacks has none.
fn element(dtype: Dtype) -> Option<Element> {
    Some(match dtype {
        Dtype::BOOL => Element::I1,
        Dtype::U8 => Element::U8,
        Dtype::I8 => Element::I8,
        Dtype::U16 => Element::U16,
        Dtype::I16 => Element::I16,
        Dtype::U32 => Element::U32,
        Dtype::I32 => Element::I32,
        Dtype::U64 => Element::U64,
        Dtype::I64 => Element::I64,
        Dtype::F8_E5M2 => Element::F8E5M2,
        Dtype::F8_E4M3 => Element::F8E4M3FN,
        Dtype::F8_E8M0 => Element::F8E8M0FNU,
        Dtype::F16 => Element::F16,
        Dtype::BF16 => Element::BF16,
        Dtype::F32 => Element::F32,
        Dtype::F64 => Element::F64,
        Dtype::C64 => Element::C64,
        _ => return None,
    })
}

impl Imports {
    /// Supplies each parameter that `module` names with a copy of that tensor of a safetensors file. Every context
    /// that is made with these imports shares the copy.
    pub fn define_parameters(&mut self, module: &Module, file: &[u8]) -> Result<&mut Imports> {
        let tensors = match SafeTensors::deserialize(file) {
            Ok(tensors) => tensors,
            Err(cause) => bail!(Import, "this is not a safetensors file: {cause}"),
        };
        for (import, signature) in module.imports() {
            let (Some(name), [wanted]) = (import.strip_prefix(PARAMETER), &signature.results[..]) else { continue };
            let Ok(tensor) = tensors.tensor(name) else { bail!(Import, "there is no tensor named {name:?}") };
            let Some(element) = element(tensor.dtype()) else {
                bail!(Import, "{name:?} has the unsupported type {}", tensor.dtype())
            };
            let value = Value::from_bytes(element, tensor.shape(), tensor.data())?.into_owned()?;
            if value.check(wanted).is_err() {
                bail!(Import, "{name:?} is {}, and the program wants {wanted}", value.type_name());
            }
            self.define(import, signature.clone(), move |_| Ok(vec![value.clone()]));
        }
        Ok(self)
    }
}
