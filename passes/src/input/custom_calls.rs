//! Custom calls. Those that Weir knows are lowered here or go to its library, and any other becomes an import.

use std::sync::Arc;

use weir_dialects::views::HloCustomCallOp;
use weir_dialects::{
    Attr, Attrs, Direction, Element, Function, Key, Op, OpKind, Rewrite, Signature, Type, Types, Values,
};

use super::imports::{FAILED_SHAPE_ASSERTION, import};
use super::library::lapack_routine;
use super::movement::Padding;
use super::settings::Settings;
use super::sparse::is_sparse_product;
use super::windows::Windows;
use super::{Combiner, Lower};
use crate::emit::Control;

/// These only say where a tensor lives.
const PLACEMENTS: [&str; 6] = [
    "Sharding",
    "SPMDFullToShardShape",
    "SPMDShardToFullShape",
    "annotate_device_placement",
    "LayoutConstraint",
    "xla.sdy.FuncResultSharding",
];

/// A custom call, with what its lowering has yet to take of its attributes.
struct CustomCall<'a> {
    op: &'a Op,
    target: &'a str,
    inputs: Types,
    outputs: Types,
    settings: Settings,
}

impl CustomCall<'_> {
    fn require(&self, fits: bool) -> Result<(), String> {
        if fits { Ok(()) } else { Err(self.misfit()) }
    }

    fn misfit(&self) -> String {
        format!("these are not the operands and results of `{}`", self.target)
    }

    fn has_only_tensors(&self) -> bool {
        self.inputs.iter().chain(&self.outputs).all(|ty| ty.is_tensor())
    }

    /// Whether the operand at `position` is a tensor of integers with these dimensions.
    fn is_integers(&self, position: usize, dims: &[i64]) -> bool {
        self.inputs
            .get(position)
            .is_some_and(|ty| ty.is_tensor() && ty.element().is_integer() && ty.dims()[..] == *dims)
    }
}

impl<'a> Lower<'a> {
    pub(super) fn custom_call(&mut self, op: &'a Op) -> Result<Values, String> {
        let source = self.source();
        let target = &**op.attrs.symbol(Key::CallTarget);
        let inputs = source.types(op.operands.iter().copied());
        let outputs = source.types(op.results.iter());
        let mut call = CustomCall { op, target, inputs, outputs, settings: Settings::of(op)? };
        let results = match target {
            // Whatever their attributes say is about devices and memory.
            _ if PLACEMENTS.contains(&target) => {
                return call.require(call.inputs == call.outputs).map(|()| self.get_all(&op.operands));
            }
            _ if target.starts_with("check.") => self.check_call(op, target),
            "shape_assertion" => self.shape_assertion(&mut call),
            "mhlo.topk" | "stablehlo.dynamic_top_k" => self.top_k_call(&mut call),
            "ApproxTopK" | "stablehlo.dynamic_approx_top_k" => self.approximate_top_k(&mut call),
            "stablehlo.dynamic_rng_bit_generator" => self.dynamic_random_bits(&mut call),
            "stablehlo.dynamic_reduce_window" => self.dynamic_reduce_window(&mut call),
            "cpu_csr_sparse_dense_ffi" => self.sparse_product_call(&mut call),
            _ if let Some(routine) = lapack_routine(target) => self.lapack_call(op, routine, &mut call.settings),
            _ => return self.embedder_call(op, target, call.settings),
        }?;
        call.settings.finish(target).map(|()| results)
    }

    fn sparse_product_call(&mut self, call: &mut CustomCall) -> Result<Values, String> {
        call.require(call.has_only_tensors() && is_sparse_product(&call.inputs, &call.outputs))?;
        Ok(self.sparse_product(call.op))
    }

    fn shape_assertion(&mut self, call: &mut CustomCall) -> Result<Values, String> {
        let has_sizes = (1..call.inputs.len()).all(|position| call.is_integers(position, &[]));
        call.require(
            call.inputs.first() == Some(&Type::tensor(Element::I1, &[])) && has_sizes && call.outputs.is_empty(),
        )?;
        let (holds, sizes) = (self.read(self.get(call.op.operands[0]), &[]), &call.op.operands[1..]);
        let mut message = "a shape assertion failed".into();
        match call.settings.take(Key::ErrorMessage.name()) {
            // The message has a numbered gap for each size, which only the runtime can fill.
            Some(with_gaps) if !sizes.is_empty() => {
                let attributes = Attr::Dict([("message".into(), with_gaps)].into());
                let signature = Signature { inputs: vec![Type::I64; sizes.len()], outputs: Vec::new() };
                let failure = import(FAILED_SHAPE_ASSERTION, signature, Attrs::one(Key::BackendConfig, attributes));
                let truth = self.all(&[]);
                let fails = self.op(OpKind::XOrI, &[holds, truth]);
                self.when(fails, |this| {
                    let wide = |&size| {
                        let scalar = this.read(this.get(size), &[]);
                        let is_signed = !this.element(size).is_unsigned();
                        this.resize(scalar, Element::I64, is_signed)
                    };
                    let sizes: Values = sizes.iter().map(wide).collect();
                    this.call_declared(failure, &sizes);
                });
            }
            Some(Attr::Text(text)) => message = text,
            _ => {}
        }
        self.assert(holds, &message);
        Ok(Values::new())
    }

    fn top_k_call(&mut self, call: &mut CustomCall) -> Result<Values, String> {
        let (&[input, ..], &[values, positions]) = (&call.inputs[..], &call.outputs[..]) else {
            return Err(call.misfit());
        };
        call.require(
            call.has_only_tensors()
                && input.rank() > 0
                && [values, positions].iter().all(|ty| ty.rank() == input.rank())
                && values.element() == input.element()
                && !input.element().is_complex()
                && positions.element() == Element::I32,
        )?;
        // Where a result's type has another size than this, the two are asserted to be equal.
        let k = match call.settings.take_integer("k")? {
            None if call.is_integers(1, &[]) => self.index_list(call.op.operands[1])[0],
            Some(_) if call.is_integers(1, &[]) => return Err("`k` is both an attribute and an operand".into()),
            Some(k) => self.index(k),
            None => self.index(values.dims()[input.rank() - 1]),
        };
        // Of equal elements the first always comes first.
        call.settings.take("is_stable");
        let is_largest = call.settings.take_integer("largest")? != Some(0);
        Ok(self.extremes(call.op.operands[0], k, if is_largest { Direction::Gt } else { Direction::Lt }))
    }

    /// Its operands are the tensors, a starting value for each, and perhaps `k`. The answer is exact.
    fn approximate_top_k(&mut self, call: &mut CustomCall) -> Result<Values, String> {
        let axis = call.settings.take_integer("reduction_dim")?.unwrap_or(-1) as usize;
        let CustomCall { op, inputs, outputs, .. } = &*call;
        let (op, count) = (*op, outputs.len());
        let is_operand = |(input, output): (&Type, &Type)| {
            input.element() == output.element() && [input.rank(), output.rank()] == [inputs[0].rank(); 2]
        };
        call.require(
            call.has_only_tensors()
                && count > 0
                && inputs.len() >= 2 * count
                && axis < inputs[0].rank()
                && inputs.iter().zip(outputs).all(is_operand),
        )?;
        let pairs = outputs.iter().flat_map(|ty| [Type::tensor(ty.element(), &[]); 2]).collect();
        let comparator =
            self.called(call, Signature { inputs: pairs, outputs: vec![Type::tensor(Element::I1, &[])] })?;

        // These only say how inexact the answer may be.
        for name in ["recall_target", "reduction_input_size_override", "is_fallback"] {
            call.settings.take(name);
        }
        // Without aggregation a result has more than the best `top_k`, as many as its type says.
        let size = call.outputs[0].dim(axis);
        let aggregates = call.settings.take_integer("aggregate_to_topk")? != Some(0);
        let k = match call.settings.take_integer("top_k")? {
            _ if call.is_integers(2 * count, &[]) => self.index_list(op.operands[2 * count])[0],
            Some(k) if aggregates || k > size => self.index(k),
            _ => self.index(size),
        };
        let sorted =
            self.sorted_by(&op.operands[..count], axis, Combiner { function: &comparator, region: comparator.body });
        Ok(self.first(&sorted, axis, k))
    }

    fn dynamic_random_bits(&mut self, call: &mut CustomCall) -> Result<Values, String> {
        let &[state, bits] = &call.outputs[..] else { return Err(call.misfit()) };
        call.require(
            call.has_only_tensors()
                && call.inputs.len() == 2
                && call.inputs[0] == state
                && call.is_integers(1, &[bits.rank() as i64])
                && !bits.element().is_complex(),
        )?;
        call.settings.take(Key::RngAlgorithm.name());
        let dims = self.stated_dims(call.op, call.op.operands.get(1).copied());
        self.random_bits(
            self.get(call.op.operands[0]),
            HloCustomCallOp::new(call.op).rng_algorithm().unwrap_or(weir_dialects::RngAlgorithm::Default),
            &dims,
            bits.element(),
        )
    }

    /// Its operands are the tensors, a starting value for each, and five lists that describe the windows.
    fn dynamic_reduce_window(&mut self, call: &mut CustomCall<'a>) -> Result<Values, String> {
        let CustomCall { op, inputs, outputs, .. } = &*call;
        let (op, count) = (*op, outputs.len());
        let rank = outputs.first().map_or(0, |ty| ty.rank() as i64);
        let is_operand = |at: usize| {
            inputs[at].element() == outputs[at % count].element()
                && inputs[at].rank() as i64 == if at < count { rank } else { 0 }
        };
        call.require(
            call.has_only_tensors()
                && count > 0
                && inputs.len() == 2 * count + 5
                && (0..2 * count).all(is_operand)
                && outputs.iter().all(|ty| ty.rank() as i64 == rank)
                && (0..4).all(|at| call.is_integers(2 * count + at, &[rank]))
                && call.is_integers(2 * count + 4, &[rank, 2]),
        )?;
        let scalars = inputs[count..2 * count].to_vec();
        let combiner = self.called(call, Signature { inputs: scalars.repeat(2), outputs: scalars })?;
        self.dynamic_pool(op, &combiner)
    }

    /// The one function in `called_computations`, which must have this signature.
    fn called(&self, call: &mut CustomCall, signature: Signature) -> Result<Arc<Function>, String> {
        let callee = match &call.settings.take(Key::CalledComputations.name()) {
            Some(Attr::Array(names)) if let [Attr::Symbol(name)] = &names[..] => (self.callees)(name),
            _ => None,
        };
        callee.filter(|callee| callee.signature == signature).ok_or_else(|| call.misfit())
    }

    fn dynamic_pool(&mut self, op: &'a Op, combiner: &Function) -> Result<Values, String> {
        let (operands, lists) = op.operands.split_at(2 * op.results.len());
        let [sizes, strides, steps, dilations, edges] = [0, 1, 2, 3, 4].map(|at| self.index_list(lists[at]));
        for &positive in [&sizes, &strides, &steps, &dilations].into_iter().flatten() {
            self.require_range(positive, 1, "a window's sizes, strides and dilations must be positive");
        }
        let padding =
            edges.chunks(2).zip(steps).map(|(edges, step)| Padding { low: edges[0], high: edges[1], step }).collect();
        let windows = Windows { sizes, strides, dilations, padding };
        Ok(self.pool(op, operands, Combiner { function: combiner, region: combiner.body }, windows))
    }
}
