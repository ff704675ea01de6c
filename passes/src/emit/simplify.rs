//! What an op comes to before it is built. Only constants, integers and shapes are touched; the rest is the folder's business.

use smallvec::SmallVec;
use weir_dialects::views::{CmpIOp, DimOp, ReadOp, ReshapeOp, SelectOp, SortOp, UnaryOp, UpdateOp};
use weir_dialects::{Attr, DYNAMIC, Element, FloatControls, IntPredicate, Key, Op, OpKind, Type, Value};

use super::Emit;
use crate::analysis::range::Range;
use crate::analysis::stage::{block_dims, extents};
use crate::analysis::{float, integer};

impl Emit {
    pub(super) fn simplify(&mut self, op: &Op, ty: Type) -> Option<Value> {
        let operands = &op.operands[..];
        match op.kind {
            OpKind::TensorDim => {
                return self.dim(DimOp::new(op).source(), self.constant_int(DimOp::new(op).axis())? as usize);
            }
            OpKind::TensorExtract => return self.constant_element(ReadOp::new(op).source(), ReadOp::new(op).indices()),
            OpKind::Broadcast => {
                return self.constant_bits(UnaryOp::new(op).operand()).map(|bits| self.constant(ty, bits));
            }
            OpKind::Select => return self.decided(SelectOp::new(op)),
            _ if !op.kind.is_elementwise() || ty.is_tensor() => return None,
            _ if let Some(constant) = self.float_constant(op, ty) => return Some(constant),
            _ if !ty.element().is_integer() => return None,
            _ => {}
        }
        let constants: Option<SmallVec<[u64; 3]>> = operands.iter().map(|&value| self.constant_bits(value)).collect();
        if let Some(constants) = constants {
            let bits = integer::evaluate(op, self.ty(operands[0]).element(), ty.element(), &constants)?;
            return Some(self.constant(ty, bits));
        }
        match *operands {
            [value] => self.round_trip(op.kind, value, ty),
            [a, b] => self.binary(op, a, b, ty),
            _ => None,
        }
    }

    fn float_constant(&mut self, op: &Op, ty: Type) -> Option<Value> {
        (self.evaluates_floats && ty.is_scalar()).then_some(())?;
        let constants: SmallVec<[u64; 3]> =
            op.operands.iter().map(|&it| self.constant_bits(it)).collect::<Option<_>>()?;
        let (from, to) = (self.ty(op.operands[0]).element(), ty.element());
        let mut floats = [from, to].into_iter().filter(|element| element.is_float()).peekable();
        (floats.peek().is_some() && floats.all(|element| element.bits() >= 32)).then_some(())?;
        let bits = float::evaluate(op, from, to, &constants, FloatControls::default())?;
        Some(self.constant(ty, to.truncate(bits)))
    }

    fn decided(&self, select: SelectOp) -> Option<Value> {
        if select.if_true() == select.if_false() {
            return Some(select.if_true());
        }
        self.constant_bits(select.condition()).map(|bits| if bits == 1 { select.if_true() } else { select.if_false() })
    }

    fn round_trip(&self, kind: OpKind, value: Value, ty: Type) -> Option<Value> {
        let keeps_sign = |kind| matches!(kind, OpKind::IndexCast | OpKind::ExtSI | OpKind::TruncI);
        let first = self.producer(value).filter(|first| keeps_sign(first.kind) && keeps_sign(kind))?;
        let original = UnaryOp::new(first).operand();
        (self.ty(original) == ty && self.range(original).fits(self.ty(value))).then_some(original)
    }

    fn binary(&mut self, op: &Op, a: Value, b: Value, ty: Type) -> Option<Value> {
        let is_index = ty == Type::INDEX;
        Some(match op.kind {
            OpKind::AddI if is_index => self.add(a, b),
            OpKind::SubI if is_index => self.sub(a, b),
            OpKind::MulI if is_index => self.mul(a, b),
            OpKind::DivUI | OpKind::RemUI if is_index && self.range(a).low >= 0 => {
                let (quotient, remainder) = self.div_rem(a, self.constant_int(b).filter(|&divisor| divisor > 0)?);
                if op.kind == OpKind::DivUI { quotient } else { remainder }
            }
            OpKind::MinSI | OpKind::MaxSI => {
                let difference = self.difference(a, b);
                let a_is_less = difference.high <= 0;
                (a_is_less || difference.low >= 0).then_some(if a_is_less == (op.kind == OpKind::MinSI) {
                    a
                } else {
                    b
                })?
            }
            OpKind::AndI | OpKind::OrI => {
                let (constant, other) =
                    self.constant_int(a).map(|a| (a, b)).or(self.constant_int(b).map(|b| (b, a)))?;
                let identity = if op.kind == OpKind::AndI { -1 } else { 0 };
                if constant == identity { other } else { (constant == !identity).then(|| self.int(ty, constant))? }
            }
            OpKind::CmpI => {
                let holds = self.compare(CmpIOp::new(op).predicate(), a, b)?;
                self.constant(ty, holds.into())
            }
            _ => return None,
        })
    }

    /// Compares the difference with zero, since that has a tighter range where `a` and `b` share terms.
    fn compare(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let signed = predicate.signed();
        if signed != predicate && (self.range(a).low < 0 || self.range(b).low < 0) {
            return None;
        }
        let zero = Range::exactly(0);
        Range::compare(signed, Element::I64, if a == b { zero } else { self.difference(a, b) }, zero)
    }

    fn dim(&mut self, mut tensor: Value, axis: usize) -> Option<Value> {
        let dim = *self.ty(tensor).dims().get(axis)?;
        if dim != DYNAMIC {
            return Some(self.index(dim));
        }
        let asked = tensor;
        while let Some(op) = self.producer(tensor) {
            match op.kind {
                OpKind::Map | OpKind::MapBlocks | OpKind::Scan => {
                    return Some(extents(op)[axis - block_dims(self, op, tensor).len()]);
                }
                OpKind::Reshape => return Some(ReshapeOp::new(op).extents()[axis]),
                OpKind::FlowDispatch => {
                    let dynamic =
                        op.results.iter().flat_map(|result| self.ty(result).dynamic_dims().map(move |at| (result, at)));
                    return Some(
                        op.operands[op.operands.len() - dynamic.skip_while(|&dim| dim != (tensor, axis)).count()],
                    );
                }
                OpKind::Update => tensor = UpdateOp::new(op).targets()[0],
                OpKind::Sort => tensor = SortOp::new(op).tensors()[0],
                _ => break,
            }
        }
        let axis = self.index(axis as i64);
        (tensor != asked).then(|| self.op(OpKind::TensorDim, &[tensor, axis]))
    }

    fn constant_element(&mut self, tensor: Value, index: &[Value]) -> Option<Value> {
        let ty = self.ty(tensor);
        // No such read ever runs.
        if ty.dims().contains(&0) {
            return Some(self.constant(ty.element().into(), 0));
        }
        let Attr::Dense(dense) =
            self.producer(tensor).filter(|op| op.kind == OpKind::Constant)?.attrs.get(Key::Value)?
        else {
            return None;
        };
        let mut position = 0;
        for (&at, dim) in index.iter().zip(ty.dims()).filter(|_| !dense.is_splat()) {
            position = position * dim + self.constant_int(at).filter(|at| (0..dim).contains(at))?;
        }
        let bits = dense.bits(position as usize);
        Some(self.constant(ty.element().into(), bits))
    }
}
