//! What goes into and out of the kernel of a group, and which of its results are made in place.

use rustc_hash::FxHashMap;
use weir_dialects::{Function, Op, OpKind, Type, Value};

use super::groups::{Group, MOST_LOCAL_ELEMENTS};
use crate::analysis::flows::is_control;
use crate::analysis::stage::{extents, static_size, updated_tensors};
use crate::analysis::storage::{Delivery, Storage, unshaped};

/// A kernel copies a tensor of up to this many elements sooner than the host can hand over its memory.
const MOST_COPIED_ELEMENTS: i64 = 256;
/// The elements that a kernel copies in the time of one dispatch.
const ELEMENTS_PER_DISPATCH: i64 = 1024;

/// All are values of the host function.
pub(super) struct Interface {
    /// The scalar constants, which are copied into the kernel.
    pub constants: Vec<Value>,
    /// The tensors that an update changes, if it is a kernel by itself. Each is an argument of its own, even if it is an
    /// input too or is listed twice. The host copies one that anything else still needs.
    pub targets: Vec<Value>,
    pub inputs: Vec<Value>,
    /// A scalar among these leaves the kernel as a tensor of rank 0.
    pub outputs: Vec<Value>,
    /// For each output, the position among the targets and inputs of the one in whose memory it is made, or -1.
    pub tied: Vec<i64>,
}

/// Whether a value of this type is a tensor that is worth changing in place.
pub(super) fn is_large(ty: Type) -> bool {
    ty.is_tensor() && ty.count().is_none_or(|count| count > MOST_COPIED_ELEMENTS)
}

/// Whether a result of `op` may have the memory of a tensor that comes before it.
pub(super) fn passes_memory_on(op: &Op) -> bool {
    is_control(op.kind) || matches!(op.kind, OpKind::Update | OpKind::Reshape)
}

impl Interface {
    /// `use_counts` are those of the whole function.
    pub fn of(function: &Function, group: &Group, use_counts: &[u32]) -> Interface {
        let targets = if group.is_small() { &[] } else { updated_tensors(group.ops[0]) };
        let mut uses_inside = FxHashMap::<Value, u32>::default();
        let mut captured = Vec::new();
        for value in group.ops.iter().flat_map(|op| function.captures(op)).skip(targets.len()) {
            let uses = uses_inside.entry(value).or_default();
            *uses += 1;
            if *uses == 1 && !group.defines(value) {
                captured.push(value);
            }
        }
        let is_private = |value: Value| use_counts[value.index()] == uses_inside.get(&value).copied().unwrap_or(0);
        let outputs = outputs(function, group, is_private);
        let (constants, inputs) = captured.into_iter().partition(|&value| function.constant_bits(value).is_some());
        let tied =
            (0..outputs.len()).map(|position| if position < targets.len() { position as i64 } else { -1 }).collect();
        let mut interface = Interface { constants, targets: targets.into(), inputs, outputs, tied };
        if group.is_small() && group.ops.iter().any(|op| passes_memory_on(op)) {
            interface.tie_large_tensors(function, group);
        }
        interface
    }

    fn storage(&self, function: &Function, group: &Group, writable: &[Value]) -> Storage {
        let delivery = |(&tensor, &tie): (&Value, &i64)| {
            let tied_to = usize::try_from(tie).ok().map(|position| self.inputs[position]);
            function.ty(tensor).is_tensor().then_some(Delivery { tensor, tied_to })
        };
        let deliveries: Vec<_> = self.outputs.iter().zip(&self.tied).filter_map(delivery).collect();
        Storage::new(function, &group.ops, writable, &deliveries)
    }

    /// Ties each output to the large input in whose memory it would end up, if the kernel could write them all.
    fn tie_large_tensors(&mut self, function: &Function, group: &Group) {
        let large: Vec<_> = self.inputs.iter().copied().filter(|&input| is_large(function.ty(input))).collect();
        // The host would copy a tensor that the kernel also gets in another shape.
        let is_passed_once = |&&input: &&Value| {
            large.iter().filter(|&&other| unshaped(function, other) == unshaped(function, input)).count() == 1
        };
        let writable: Vec<_> = large.iter().filter(is_passed_once).copied().collect();
        if writable.is_empty() {
            return;
        }
        let storage = self.storage(function, group, &writable);
        for (position, &output) in self.outputs.iter().enumerate() {
            let becomes_output = |&input: &Value| {
                writable.contains(&input)
                    && function.ty(input) == function.ty(output)
                    && storage.slot_of(input) == storage.slot_of(output)
            };
            let tie = self.inputs.iter().position(becomes_output).map(|tie| tie as i64);
            self.tied[position] = tie.filter(|tie| !self.tied.contains(tie)).unwrap_or(-1);
        }
    }

    /// Whether the copies that a kernel of `stages` small stages needs take less time than dispatching those would.
    pub fn copies_little(&self, function: &Function, group: &Group, stages: usize) -> bool {
        let writable: Vec<_> =
            self.tied.iter().filter(|&&tie| tie >= 0).map(|&tie| self.inputs[tie as usize]).collect();
        let copied = self.storage(function, group, &writable).copied_elements();
        copied.is_some_and(|elements| {
            elements <= ELEMENTS_PER_DISPATCH * (stages as i64 - 1).max(0) + MOST_COPIED_ELEMENTS
        })
    }
}

/// The results that need a buffer. The kernel keeps to itself those that only it reads, as far as they fit.
fn outputs(function: &Function, group: &Group, is_private: impl Fn(Value) -> bool) -> Vec<Value> {
    let mut outputs = Vec::new();
    let mut room = MOST_LOCAL_ELEMENTS;
    for op in &group.ops {
        let row = (op.kind == OpKind::Map).then(|| static_size(function, &extents(op)[group.shared_axes..])).flatten();
        for result in op.results.iter() {
            let stays_inside = match row {
                _ if !is_private(result) => false,
                Some(elements) if elements as f64 <= room => {
                    room -= elements as f64;
                    true
                }
                // The last value in a large tensor's memory is an output, so that this memory can be tied to it.
                _ => {
                    let is_passed_on = |op: &&Op| passes_memory_on(op) && op.operands.contains(&result);
                    group.is_small() && (!is_large(function.ty(result)) || group.ops.iter().any(is_passed_on))
                }
            };
            outputs.extend((!stays_inside).then_some(result));
        }
    }
    if group.ops[0].kind == OpKind::Sort {
        // Merging needs a second copy of each tensor.
        outputs.extend_from_within(..);
    }
    outputs
}
