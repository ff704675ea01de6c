//! Builds the kernel for a group of stages.
//!
//! A kernel holds nothing of where it came from, and is named by its content. So equal layers share one, and an edit
//! elsewhere leaves it as it was. Its locations are positions in a list of origins, which each dispatch carries.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use weir_dialects::{
    Attr, Function, FunctionKind, Key, Loc, Mapping, Op, OpKind, Rewrite, Signature, Type, Value, Values, rewriter,
};

use super::groups::Group;
use super::interface::Interface;
use super::summary::Weight;
use crate::emit::Emit;

/// Room for the ops that shape the arguments of a kernel, and return its results.
const BOUNDARY_OPS: usize = 16;

/// The type in which a value leaves a kernel, which gives only tensors.
pub(super) fn crossing_type(ty: Type) -> Type {
    if ty.is_tensor() { ty } else { Type::tensor(ty.element(), &[]) }
}

pub(super) struct BuiltKernel<'a> {
    pub kernel: Function,
    /// What each location of the kernel stands for in the host function.
    pub origins: Vec<Loc>,
    /// The one that it was lent.
    pub mapping: Mapping<'a>,
}

/// `dim_arguments` gives, for each target and input, the arguments that are its dynamic dimensions. `loc` is the
/// location of the dispatch.
pub(super) fn build_kernel<'a>(
    group: &Group<'a>,
    interface: &Interface,
    signature: Signature,
    dim_arguments: &[Vec<usize>],
    loc: Loc,
    mapping: Mapping<'a>,
) -> BuiltKernel<'a> {
    let source = mapping.source;
    let mut header = Function::new("".into(), FunctionKind::FlowKernel, signature);
    if group.shared_axes > 0 {
        header.attrs.set(Key::Shared, Attr::Int(group.shared_axes as i64));
    }
    if group.is_serial(source) {
        header.attrs.set(Key::Serial, Attr::Int(1));
    }
    if interface.tied.iter().any(|&tie| tie >= 0) {
        header.attrs.set(Key::Tied, Attr::Ints(interface.tied[..].into()));
    }
    let mut ops = interface.constants.len() + BOUNDARY_OPS;
    group.ops.iter().for_each(|op| source.walk_op(op, &mut |_| ops += 1));
    let out = Emit::new(header.with_room(ops));
    let mut body = Body { out, mapping, origins: vec![loc], ordinals: FxHashMap::default(), targets: Values::new() };
    for &constant in &interface.constants {
        let copy = body.constant(source.ty(constant), source.constant_bits(constant).expect("a constant"));
        body.set(constant, copy);
    }
    for (position, &old) in interface.targets.iter().chain(&interface.inputs).enumerate() {
        let argument = body.shaped_argument(position, &dim_arguments[position]);
        if position < interface.targets.len() { body.targets.push(argument) } else { body.set(old, argument) }
    }
    body.rewrite_ops(group.ops.iter().copied());
    let mut results = body.get_all(&interface.outputs);
    for result in &mut results {
        let ty = body.ty(*result);
        if !ty.is_tensor() {
            *result = body.typed(OpKind::TensorFromElements, &[*result], crossing_type(ty));
        }
    }
    body.effect(OpKind::Return, &results);
    let mut kernel = body.out.finish();
    kernel.name = format!("{}_{:016x}", kind_name(group), content_hash(&kernel)).into();
    BuiltKernel { kernel, origins: body.origins, mapping: body.mapping }
}

/// The start of a kernel's name, which tells the reader of a profile what it does.
fn kind_name(group: &Group) -> &'static str {
    let has_loop = group.ops.iter().any(|op| matches!(op.kind, OpKind::While | OpKind::For));
    let [only] = &group.members[..] else {
        return if has_loop {
            "loop"
        } else if group.shared_axes > 0 {
            "rows"
        } else {
            "small"
        };
    };
    match (only.op.kind, only.summary.weight) {
        _ if has_loop => "loop",
        (OpKind::Map, Weight::Contracts) => "contract",
        (OpKind::Map, Weight::Reduces) => "reduce",
        (kind, _) => kind.name().trim_start_matches("flow."),
    }
}

fn content_hash(kernel: &Function) -> u64 {
    let mut hasher = DefaultHasher::new();
    (kernel, &kernel.attrs).hash(&mut hasher);
    for ty in (0..kernel.value_count()).map(|value| kernel.ty(Value::from_index(value))) {
        match ty {
            Type::Scalar(element) => element.hash(&mut hasher),
            _ => (ty.try_element(), ty.lanes(), ty.shape()).hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// Copies stages into a kernel.
struct Body<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    origins: Vec<Loc>,
    /// The position of each location in `origins`.
    ordinals: FxHashMap<Loc, u32>,
    /// What stands for the targets of the kernel's update, until that is built.
    targets: Values,
}

rewriter!(Body: Emit);

impl<'a> Rewrite<'a> for Body<'a> {
    fn send_all(&mut self, old: &[Value]) -> Values {
        // An update that has targets is alone in its kernel, so its operands are the first to be sent.
        let mut sent = std::mem::take(&mut self.targets);
        sent.extend(self.get_all(&old[sent.len()..]));
        sent
    }

    fn rewrite(&mut self, op: &'a Op) {
        let ordinal = self.ordinals.entry(op.loc).or_insert_with(|| {
            self.origins.push(op.loc);
            self.origins.len() as u32 - 1
        });
        self.out.loc = Loc(*ordinal);
        self.copy(op);
    }
}

impl Body<'_> {
    /// The argument at `position`. If it has dynamic dimensions, a reshape says which other arguments those are.
    fn shaped_argument(&mut self, position: usize, dim_arguments: &[usize]) -> Value {
        let arguments = self.args();
        let ty = self.ty(arguments[position]);
        let mut dims = self.indices(&ty.dims());
        ty.dynamic_dims().zip(dim_arguments).for_each(|(axis, &argument)| dims[axis] = arguments[argument]);
        if dim_arguments.is_empty() {
            return arguments[position];
        }
        self.typed(OpKind::Reshape, &[&[arguments[position]], &dims[..]].concat(), ty)
    }
}
