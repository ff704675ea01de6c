//! Random tensor programs, and an oracle that knows their results.

mod generator;
mod oracle;

use weir_runtime::{Context, Value};

pub use generator::{Program, program};
use oracle::Tensor;

fn to_value(tensor: &Tensor, element: &str) -> Value<'static> {
    let (dims, values) = (&tensor.dims, tensor.values.iter().copied());
    match element {
        "f32" => Value::from_vec(dims, values.map(|value| value as f32).collect()),
        "f64" => Value::from_vec(dims, values.map(|value| value as f64).collect()),
        "i32" => Value::from_vec(dims, values.map(|value| value as i32).collect()),
        _ => Value::from_vec(dims, values.collect()),
    }
    .unwrap()
}

fn to_tensor(value: &Value, element: &str) -> Tensor {
    let whole = |value: f64| if value.fract() == 0.0 { value as i64 } else { i64::MIN };
    let values = match element {
        "f32" => value.as_slice::<f32>().unwrap().iter().map(|&value| whole(value.into())).collect(),
        "f64" => value.as_slice::<f64>().unwrap().iter().map(|&value| whole(value)).collect(),
        "i32" => value.as_slice::<i32>().unwrap().iter().map(|&value| value.into()).collect(),
        _ => value.as_slice::<i64>().unwrap().into(),
    };
    Tensor { dims: value.shape().into(), values }
}

impl Program {
    /// Whether `main` of `context` gives the oracle's results, and leaves its arguments as they were.
    pub fn agrees(&self, context: &mut Context) -> bool {
        let inputs: Vec<_> = self.inputs.iter().map(|input| to_value(input, self.element)).collect();
        let results = context.call("main", &inputs).unwrap_or_else(|error| panic!("{error}\n{}", self.text));
        let tensors = |values: &[Value]| values.iter().map(|value| to_tensor(value, self.element)).collect::<Vec<_>>();
        tensors(&results) == self.results && tensors(&inputs) == self.inputs
    }
}
