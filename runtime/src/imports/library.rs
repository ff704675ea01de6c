//! The imports named `weir.*`: factorisations and Fourier transforms, which the runtime supplies itself.

use std::sync::{Arc, Mutex};

use weir_linalg::{Array, Fourier, Numbers, Parts, Threads, Transform};

use super::{Caller, HostFunction};
use crate::device::Queue;
use crate::memory::{Allocator, Object, lock};
use crate::value::{Data, byte_size};
use crate::{Element, Error, ErrorKind, Result, Shape, Signature, Value, ValueType};

const OPERATIONS_PER_FUEL: f64 = 1024.0;

/// The routine's operands are its tensors, and its options its scalars. It pays in advance for its memory and its work.
pub(crate) fn routine(name: &str, signature: &Signature) -> Option<HostFunction> {
    let name = name.strip_prefix("weir.").filter(|&name| name == "fft" || weir_linalg::defines(name))?.to_owned();
    let tensors = signature.parameters.iter().take_while(|ty| ty.shape == Shape::Tensor).count();
    let types = signature.results.clone();
    let fourier = Mutex::new(Fourier::default());
    Some(Arc::new(move |Caller { allocator, meter, queue, .. }, arguments| {
        let operands: Vec<_> = arguments[..tensors]
            .iter()
            .map(|it| Array { element: it.element(), shape: it.shape(), bytes: it.as_bytes() })
            .collect();
        let options = arguments[tensors..].iter().map(Value::item).collect::<Result<Vec<i32>, _>>()?;
        let (bytes, operations) = weir_linalg::cost(&name, &operands, &options);
        // The program waits meanwhile, so it is enough that the memory is there now.
        allocator.charge(bytes as u64).map(|()| allocator.refund(bytes as u64))?;
        meter.pay((operations / OPERATIONS_PER_FUEL) as u64)?;
        let failure = |cause| Error::new(ErrorKind::Import, format!("the routine {name} cannot run: {cause}"));
        if let ("fft", [operand], [_]) = (&name[..], &operands[..], &types[..]) {
            let transform = Transform::new(operand, &options).map_err(failure)?;
            return Ok(vec![transformed(&transform, &mut lock(&fourier), allocator, queue)?]);
        }
        let results = weir_linalg::call(&name, &operands, &options, queue).map_err(failure)?;
        results.into_iter().zip(&types).map(|(result, ty)| value(result, ty)).collect()
    }))
}

/// A transform is so quick that faulting in fresh memory would double its time. So its memory comes from the pool.
fn transformed(
    transform: &Transform,
    fourier: &mut Fourier,
    allocator: &Arc<Allocator>,
    queue: &mut Queue,
) -> Result<Value<'static>> {
    let bytes = transform.result_bytes();
    let mut work = None;
    let result = Object::filled(allocator, bytes, |result| {
        work =
            Some(Object::filled(allocator, transform.work_bytes(), |work| fourier.run(transform, result, work, queue)));
    })?;
    work.transpose()?;
    Value::new(transform.element, &transform.shape, bytes, Data::Shared(result))
}

impl Threads for Queue {
    fn run(&mut self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        self.run_tasks(count, task);
    }
}

fn from_parts(element: Element, shape: &[usize], parts: Parts) -> Result<Value<'static>> {
    match parts {
        Parts::Single(parts) => Value::from_parts(element, shape, parts),
        Parts::Double(parts) => Value::from_parts(element, shape, parts),
        Parts::Integers(parts) => Value::from_parts(element, shape, parts),
    }
}

fn value(result: Numbers, ty: &ValueType) -> Result<Value<'static>> {
    if !result.is_blank() {
        return from_parts(ty.element, &result.shape.clone(), result.into_parts(ty.element));
    }
    let shape: Vec<_> =
        ty.dims.iter().zip(&result.shape).map(|(stated, &own)| stated.map_or(own, |dim| dim as usize)).collect();
    // Square factors are the most that a routine is declared to give.
    let most = result.shape.iter().fold(1usize, |product, &dim| product.saturating_mul(dim.max(1)));
    let bytes = byte_size(ty.element, &shape).filter(|&bytes| bytes / ty.element.bytes() / most <= most).unwrap_or(0);
    Value::from_bytes(ty.element, &shape, &vec![0; bytes])?.into_owned()
}
