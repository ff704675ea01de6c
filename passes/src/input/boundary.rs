//! How source types cross between functions, and constants.

use std::sync::Arc;

use smallvec::smallvec;
use weir_dialects::views::HloGetTupleElementOp;
use weir_dialects::{
    Attr, Attrs, Builder, DYNAMIC, Dense, Element, Function, FunctionKind, IntPredicate, Key, Op, OpKind, Rewrite,
    Signature, Type, Types, Value, Values,
};

use weir_format::{Names, ValueName};

use super::Lower;
use super::imports::import;

/// The members of a tuple, in depth; nothing for a token.
pub(super) fn leaves(ty: Type) -> Types {
    match ty {
        Type::Tuple(members) => members.iter().flat_map(|&member| leaves(member)).collect(),
        Type::Token => Types::new(),
        _ => smallvec![ty],
    }
}

/// The types of the values that stand for one of `ty` within a function.
pub(super) fn part_types(ty: Type) -> Types {
    match ty {
        Type::Tensor(element, _) => {
            Types::from_elem(ty.with_element(element.part().signless()), 1 + usize::from(element.is_complex()))
        }
        Type::Tuple(_) | Type::Token => leaves(ty).into_iter().flat_map(part_types).collect(),
        _ => smallvec![ty],
    }
}

/// A type in a signature. A complex tensor keeps its layout in memory, as a last dimension of two parts.
pub(super) fn abi_type(leaf: Type) -> Type {
    match leaf {
        Type::Tensor(element, shape) if element.is_complex() => {
            Type::tensor(element.part(), &[&shape.dims()[..], &[2]].concat())
        }
        Type::Tensor(element, _) => leaf.with_element(element.signless()),
        _ => leaf,
    }
}

pub(super) fn header(function: &Function) -> Function {
    let convert = |signature: &Signature, each: fn(Type) -> Type| {
        let side = |types: &[Type]| types.iter().flat_map(|&ty| leaves(ty)).map(each).collect();
        Signature { inputs: side(&signature.inputs), outputs: side(&signature.outputs) }
    };
    let mut header = function.header();
    header.signature = convert(&function.signature, |leaf| leaf);
    header.set_signature(convert(&function.signature, abi_type));
    let is_flat = function.attrs.get(Key::Abi).is_some() || *header.abi() == function.signature;
    if !is_flat && let Ok(Names { parameters, results }) = function.names() {
        let side = |names: Vec<ValueName>, types: &[Type]| names.into_iter().zip(types).flat_map(leaf_names).collect();
        let Signature { inputs, outputs } = &function.signature;
        header.set_names(&Names { parameters: side(parameters, inputs), results: side(results, outputs) });
    }
    header
}

/// A name for each of the [`leaves`] of a value. The members of a tuple `t` are `t[0]`, `t[1]` and so on.
fn leaf_names((value, &ty): (ValueName, &Type)) -> Vec<ValueName> {
    match ty {
        Type::Tuple(members) => {
            let member_name = |(position, member): (usize, &Type)| ValueName {
                name: value.name.as_ref().map(|name| format!("{name}[{position}]")),
                dims: vec![None; member.dims().len()],
            };
            members.iter().enumerate().map(member_name).zip(members.iter()).flat_map(leaf_names).collect()
        }
        Type::Token => Vec::new(),
        _ => vec![value],
    }
}

/// The header of an item without a body. If it is a global that names a parameter, also an import that gives the
/// parameter, and an initializer that stores it.
pub(super) fn with_parameter(source: &Function, mut header: Function) -> (Function, Vec<Function>) {
    let Some(name) = source.attrs.text(Key::Parameter) else { return (header, Vec::new()) };
    header.attrs.remove(Key::Parameter);
    let import = import(&format!("weir.parameter.{name}"), source.signature.clone(), Attrs::new());
    let mut out = Builder::new(Function::new(
        format!("initializer of {}", source.name).into(),
        FunctionKind::Initializer,
        Signature::default(),
    ));
    let value = out.value(
        Op::new(OpKind::Call, &[]).with(Key::Callee, Attr::Symbol(import.name.clone())),
        header.signature.outputs[0],
    );
    out.push(Op::new(OpKind::GlobalStore, &[value]).with(Key::Global, Attr::Symbol(source.name.clone())), &[]);
    out.effect(OpKind::Return, &[]);
    (header, vec![import, out.function])
}

impl<'a> Lower<'a> {
    /// Counters and conditions cross between blocks as scalars, and so never travel to a device and back.
    pub(super) fn crosses_as_scalar(&self, ty: Type) -> bool {
        ty.is_tensor() && ty.rank() == 0 && (self.nesting > 0 || super::shapes::is_host_integer(ty.element()))
    }

    pub(super) fn split_complex(&mut self, pairs: Value) -> Values {
        let dims = self.dims(pairs);
        let plane = |part| {
            let part = self.index(part);
            self.map(&dims[..dims.len() - 1], |this, index| smallvec![this.read(pairs, &[index, &[part]].concat())])[0]
        };
        let planes = [0, 1].map(plane);
        self.pairs.insert(planes, pairs);
        planes[..].into()
    }

    pub(super) fn join_complex(&mut self, planes: &[Value]) -> Value {
        if let Some(&pairs) = self.pairs.get(planes) {
            return pairs;
        }
        let mut dims = self.dims(planes[0]);
        dims.push(self.index(2));
        self.map(&dims, |this, index| {
            let (&part, index) = index.split_last().expect("the added dimension");
            let (number, zero) = (this.read_all(planes, index), this.index(0));
            let is_real = this.cmpi(IntPredicate::Eq, part, zero);
            smallvec![this.select(is_real, number[0], number[1])]
        })[0]
    }

    pub(super) fn receive_from_abi(&mut self, old: impl IntoIterator<Item = Value>, new: &[Value]) {
        let mut new = new.iter().copied();
        for value in old {
            let mut parts = Values::new();
            for (leaf, passed) in leaves(self.source().ty(value)).into_iter().zip(&mut new) {
                if leaf.is_tensor() && leaf.element().is_complex() {
                    parts.extend(self.split_complex(passed));
                    continue;
                }
                if self.crosses_as_scalar(self.ty(passed)) {
                    let scalar = self.extract(passed, &[]);
                    self.elements.insert(passed, smallvec![scalar]);
                }
                parts.push(passed);
            }
            self.set_parts(value, &parts);
        }
    }

    pub(super) fn send_to_abi(&mut self, old: &[Value]) -> Values {
        let mut passed = Values::new();
        for &value in old {
            let mut parts = self.planes(value).into_iter();
            for leaf in leaves(self.source().ty(value)) {
                let own: Values = parts.by_ref().take(part_types(leaf).len()).collect();
                passed.push(self.abi_value(&own, leaf));
            }
        }
        passed
    }

    pub(super) fn abi_value(&mut self, parts: &[Value], leaf: Type) -> Value {
        let whole = if parts.len() == 2 { self.join_complex(parts) } else { parts[0] };
        self.retype(whole, abi_type(leaf))
    }

    /// A call, a return, or an access to a global.
    pub(super) fn abi_op(&mut self, op: &Op) {
        let operands = self.send_to_abi(&op.operands);
        let lowered = match op.attrs.get(Key::Decomposition) {
            Some(callee) => Op::new(OpKind::Call, &operands).with(Key::Callee, callee.clone()),
            None => Op::new(op.kind, &operands).with_attrs(op.attrs.clone()),
        };
        let source = self.source();
        let types: Types = op.results.iter().flat_map(|value| leaves(source.ty(value))).map(abi_type).collect();
        let results = self.push(lowered, &types);
        self.receive_from_abi(op.results.iter(), &results);
    }

    pub(super) fn tuple_member(&mut self, op: &Op) -> Values {
        let Type::Tuple(members) = self.source().ty(HloGetTupleElementOp::new(op).tuple()) else {
            unreachable!("a verified tuple")
        };
        let position = HloGetTupleElementOp::new(op).position() as usize;
        let before: usize = members[..position].iter().map(|&member| part_types(member).len()).sum();
        self.parts(HloGetTupleElementOp::new(op).tuple())[before..][..part_types(members[position]).len()].into()
    }

    /// The same tensor under exactly the type `ty`, which differs from its own only in what is static.
    pub(super) fn retype(&mut self, tensor: Value, ty: Type) -> Value {
        if self.ty(tensor) == ty {
            return tensor;
        }
        let tensor = self.refine(tensor, ty);
        let operands = [&[tensor], &self.dims(tensor)[..]].concat();
        if self.ty(tensor) == ty { tensor } else { self.typed(OpKind::Reshape, &operands, ty) }
    }

    /// The same tensor, static wherever `ty` is.
    pub(super) fn refine(&mut self, tensor: Value, ty: Type) -> Value {
        let (own, stated) = (self.ty(tensor).shape(), ty.shape());
        if own == stated || own.iter().zip(stated.iter()).all(|(own, stated)| own == stated || stated == DYNAMIC) {
            return tensor;
        }
        let mut dims = self.dims(tensor);
        for (dim, stated) in dims.iter_mut().zip(ty.dims()).filter(|(_, stated)| *stated != DYNAMIC) {
            let stated = self.index(stated);
            *dim = self.same_dim(*dim, stated);
        }
        self.map(&dims, |this, index| smallvec![this.read(tensor, index)])[0]
    }

    pub(super) fn constant_op(&mut self, op: &Op) -> Values {
        let value = op.attrs.get(Key::Value).expect("a constant has a value");
        let ty = self.source().ty(op.result());
        let mut parts = match value {
            Attr::Dense(dense) if ty.is_tensor() => self.constant_tensor(dense),
            _ => smallvec![self.pure(Op::new(OpKind::Constant, &[]).with(Key::Value, value.clone()), ty)],
        };
        let is_shape = ty == Type::INDEX;
        if self.nesting == 0 && (op.kind == OpKind::UnfoldableConstant || self.hidden.is_some() && !is_shape) {
            let types = self.types(parts.iter().copied());
            let plain = std::mem::take(&mut parts);
            parts = self.push(Op::new(OpKind::Barrier, &plain), &types);
            self.hidden.iter_mut().for_each(|hidden| hidden.extend(parts.iter().copied().zip(plain.iter().copied())));
        }
        parts
    }

    pub(super) fn constant_tensor(&mut self, dense: &Arc<Dense>) -> Values {
        let (ty, element) = (abi_type(dense.ty), dense.ty.element());
        let scalar = Type::Scalar(ty.element());
        if super::shapes::is_shape_like(ty) {
            let scalars: Values = dense.iter().map(|bits| self.constant(scalar, bits)).collect();
            if dense.is_splat() || scalars.is_empty() {
                let dims = self.indices(&ty.dims());
                return smallvec![self.tensor_of_type(&scalars, &dims, scalar.element())];
            }
            let tensor = self.dense(dense, ty);
            self.elements.insert(tensor, scalars);
            return smallvec![tensor];
        }
        if dense.is_splat() {
            let dims = self.indices(&dense.ty.dims());
            let scalars: Values =
                (0..part_types(dense.ty).len()).map(|part| self.constant(scalar, dense.bits(part))).collect();
            return scalars.into_iter().map(|scalar| self.fill(&dims, scalar)).collect();
        }
        let tensor = self.dense(dense, ty);
        if element.is_complex() { self.split_complex(tensor) } else { smallvec![tensor] }
    }

    fn dense(&mut self, dense: &Arc<Dense>, ty: Type) -> Value {
        let dense = if dense.ty == ty { dense.clone() } else { Arc::new(Dense { ty, bytes: dense.bytes.clone() }) };
        self.pure(Op::new(OpKind::Constant, &[]).with(Key::Value, Attr::Dense(dense)), ty)
    }

    pub(super) fn fill(&mut self, dims: &[Value], scalar: Value) -> Value {
        if dims.is_empty() { self.tensor_of(&[scalar], &[]) } else { self.map(dims, |_, _| smallvec![scalar])[0] }
    }

    pub(super) fn zeros(&mut self, dims: &[Value], element: Element) -> Value {
        let zero = self.constant(element.into(), 0);
        self.fill(dims, zero)
    }
}
