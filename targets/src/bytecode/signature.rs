//! A function's source type as the metadata by which the runtime checks and marshals calls.

use weir_dialects::{Element, Type};
use weir_format::{Shape, Signature, ValueType};

pub(super) fn signature(source: &weir_dialects::Signature) -> Signature {
    let side = |types: &[Type]| types.iter().copied().map(value_type).collect();
    Signature { parameters: side(&source.inputs), results: side(&source.outputs) }
}

fn value_type(ty: Type) -> ValueType {
    let dims = ty.dims().iter().map(|&dim| u64::try_from(dim).ok()).collect();
    match ty {
        Type::Scalar(element) => ValueType::scalar(element),
        Type::Vector(element, lanes) => ValueType { shape: Shape::Vector, element, dims: vec![Some(lanes.into())] },
        Type::Tensor(element, _) => ValueType { shape: Shape::Tensor, element, dims },
        Type::MemRef(element, _) => ValueType { shape: Shape::MemRef, element, dims },
        Type::Buffer => ValueType { shape: Shape::MemRef, element: Element::I8, dims: vec![None] },
        Type::List(_) | Type::Tuple(_) | Type::Token | Type::Spirv(_) => {
            ValueType { shape: Shape::Opaque, element: Element::I8, dims }
        }
    }
}
