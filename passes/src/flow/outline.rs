//! Moves each [group](super::groups) of stages into a [kernel](super::kernel), and leaves a dispatch in its place.
//!
//! ```text
//! %y = flow.map(%n) { exp(%x[i]) }       =>       %y = flow.dispatch(%parts, %x, %n, %n) {kernel = @map_5f0c...}
//! ```
//!
//! A group stays open while the ops that follow have nothing to do with it. Its dispatch goes before the first op that
//! has.

use weir_dialects::views::SortOp;
use weir_dialects::{Attr, Function, Key, Mapping, Op, OpKind, Rewrite, Signature, Type, Value, Values, rewriter};

use super::groups::{Group, WORK_PER_PART};
use super::interface::{Interface, is_large, passes_memory_on};
use super::kernel::{build_kernel, crossing_type};
use super::small::small_stages;
use crate::Items;
use crate::analysis::stage::{block_dims, extents, is_stage};
use crate::emit::Emit;

/// The work of sorting, for each element of a row of about a thousand.
const SORT_WORK: f64 = 1000.0;

struct Outline<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    /// Lent to each kernel in turn, so that a kernel costs no more time than its own size.
    kernel_mapping: Option<Mapping<'a>>,
    use_counts: Vec<u32>,
    open: Option<Group<'a>>,
    groups_stages: bool,
    add_kernel: &'a mut dyn FnMut(Function) -> weir_dialects::Symbol,
}

rewriter!(Outline: Emit);

/// The function with dispatches, whose kernels go to `items`. `None` if it has no tensor work.
pub fn outline(function: &Function, groups_stages: bool, items: &mut Items) -> Option<Function> {
    super::has_stages(function).then(|| {
        let outline = Outline {
            out: Emit::new(function.header()),
            mapping: Mapping::new(function),
            kernel_mapping: Some(Mapping::new(function)),
            use_counts: function.use_counts(),
            open: None,
            groups_stages,
            add_kernel: &mut |kernel| items.add_kernel(kernel),
        };
        outline.rewrite_function()
    })
}

impl<'a> Rewrite<'a> for Outline<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        let source = self.source();
        let reads_group = self.open.as_ref().is_some_and(|group| op.uses().any(|value| group.defines(value)));
        if !reads_group && !op.kind.is_terminator() && op.regions.is_empty() {
            return self.copy(op);
        }
        let may_move = self.groups_stages && !op.kind.is_terminator();
        let stages = may_move.then(|| small_stages(source, op)).flatten();
        if may_move && self.join_open_group(op, stages) {
            return;
        }
        self.close_group();
        let mut group = Group::small();
        if stages.is_some_and(|stages| stages > 0 && self.add_small(&mut group, op, stages)) {
            self.open = Some(group);
        } else if is_stage(op) {
            self.open = Some(Group::of(source, op));
        } else {
            self.copy(op);
        }
    }
}

impl<'a> Outline<'a> {
    /// Whether `op` has joined the open group. `stages` counts those in it, if it is small work.
    fn join_open_group(&mut self, op: &'a Op, stages: Option<usize>) -> bool {
        let Some(mut group) = self.open.take() else { return false };
        let has_joined = match stages {
            Some(stages) if group.is_small() => self.add_small(&mut group, op, stages),
            _ => group.add_rows(self.source(), op),
        };
        self.open = Some(group);
        has_joined
    }

    fn add_small(&self, group: &mut Group<'a>, op: &'a Op, stages: usize) -> bool {
        let source = self.source();
        // The host knows the ranges of the sizes that it computes itself, and which of them are equal.
        if stages == 0 && op.results.iter().any(|result| source.ty(result) == Type::INDEX) {
            return false;
        }
        group.add_small(source, op, stages, |group, stages| {
            let touches_large_tensor = || {
                let mut found = false;
                source.walk_op(op, &mut |op| {
                    found |= op.uses().chain(op.results.iter()).any(|value| is_large(source.ty(value)));
                });
                found
            };
            let may_copy_much = group.ops.iter().any(|op| passes_memory_on(op)) && touches_large_tensor();
            !may_copy_much || Interface::of(source, group, &self.use_counts).copies_little(source, group, stages)
        })
    }

    fn close_group(&mut self) {
        let Some(group) = self.open.take() else { return };
        let source = self.source();
        let interface = Interface::of(source, &group, &self.use_counts);
        if interface.outputs.is_empty() {
            return;
        }
        let is_loop = |op: &&&Op| matches!(op.kind, OpKind::While | OpKind::For);
        let heaviest = group.members.iter().max_by_key(|member| member.summary.weight).map(|member| &member.op);
        let main_op = group.ops.iter().find(is_loop).or(heaviest).unwrap_or(&group.ops[0]);
        let outer_loc = std::mem::replace(&mut self.loc, main_op.loc);

        let (arguments, dim_arguments) = self.arguments(&interface);
        let outputs: Vec<_> = interface.outputs.iter().map(|&output| crossing_type(source.ty(output))).collect();
        let signature = Signature { inputs: self.types(arguments.iter().copied()).to_vec(), outputs: outputs.clone() };
        let mapping = self.kernel_mapping.take().expect("lent to one kernel at a time");
        let built = build_kernel(&group, &interface, signature, &dim_arguments, self.loc, mapping);
        self.kernel_mapping = Some(built.mapping);

        let mut operands = Values::from_elem(self.most_parts(&group), 1);
        operands.extend_from_slice(&arguments);
        for (&output, &tie) in interface.outputs.iter().zip(&interface.tied) {
            operands.extend(self.dynamic_dims(output, usize::try_from(tie).ok().map(|tie| arguments[tie])));
        }
        let dispatch = Op::new(OpKind::FlowDispatch, &operands)
            .with(Key::Kernel, Attr::Symbol((self.add_kernel)(built.kernel)))
            .with(Key::Tied, Attr::Ints(interface.tied.into()))
            .with(Key::Origins, Attr::Ints(built.origins.iter().map(|loc| loc.0.into()).collect()));
        let results = self.push(dispatch, &outputs);
        // A sort lists each result twice, and the first is the sorted one.
        for (&old, &new) in interface.outputs.iter().zip(&results).rev() {
            let new = if source.ty(old).is_tensor() { new } else { self.extract(new, &[]) };
            self.set(old, new);
        }
        self.loc = outer_loc;
    }

    /// The arguments of the kernel, and for each target and input those that are its dynamic dimensions. A dimension is
    /// passed once however many tensors have it, so the kernel knows which are equal.
    fn arguments(&mut self, interface: &Interface) -> (Values, Vec<Vec<usize>>) {
        let passed = [&interface.targets[..], &interface.inputs].concat();
        let mut arguments = self.get_all(&passed);
        let mut dim_arguments = Vec::new();
        for (position, &old) in passed.iter().enumerate() {
            let dims = self.dims(arguments[position]);
            let argument_for = |axis: usize| {
                arguments.iter().position(|&argument| argument == dims[axis]).unwrap_or_else(|| {
                    arguments.push(dims[axis]);
                    arguments.len() - 1
                })
            };
            dim_arguments.push(self.source().ty(old).dynamic_dims().map(argument_for).collect());
        }
        (arguments, dim_arguments)
    }

    /// Those of an output, which is the result of a stage unless it is `tied_to` an argument.
    fn dynamic_dims(&mut self, result: Value, tied_to: Option<Value>) -> Values {
        let source = self.source();
        let stage = source.producer(result).expect("an op of the group");
        let dims = match tied_to {
            _ if source.ty(result).count().is_some() => Values::new(),
            Some(argument) => self.dims(argument),
            None if let Some(sort) = SortOp::of(stage) => {
                let sorted = self.get(sort.tensors()[0]);
                self.dims(sorted)
            }
            None => self
                .indices(&block_dims(source, stage, result))
                .into_iter()
                .chain(self.get_all(extents(stage)))
                .collect(),
        };
        source.ty(result).dynamic_dims().map(|axis| dims[axis]).collect()
    }

    /// The most parts that the work is worth dividing into.
    fn most_parts(&mut self, group: &Group) -> Value {
        if group.is_serial(self.source()) {
            return self.index(1);
        }
        let mut parts = self.index(0);
        for member in &group.members {
            let (sizes, work) = if member.op.kind == OpKind::Sort {
                let sorted = self.get(SortOp::new(member.op).tensors()[0]);
                (self.dims(sorted), SORT_WORK)
            } else {
                (self.get_all(&[member.extents, member.summary.reduced].concat()), member.work_per_term(self.source()))
            };
            let count = self.product(&sizes);
            let own_parts = self.div_by(count, (WORK_PER_PART / work).max(1.0) as i64);
            parts = self.add(parts, own_parts);
        }
        parts
    }
}
