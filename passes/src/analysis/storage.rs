//! Gives each tensor of a kernel a *slot* of memory, and says where a tensor must be copied.
//!
//! Tensors are values, but an update should change its target in place, and a loop should keep its state in one place.
//! So an op that *consumes* a tensor takes over its slot, if that is the tensor's last use and the kernel may write the
//! slot. Otherwise it works on a copy. Updates consume their targets, and loops their initial values:
//!
//! ```text
//! %a = flow.map { 0 }                         slot 0
//! %r = scf.while (%t = %a) {                  slot 0, since nothing else needs %a
//!   %u = flow.update(%t)                      slot 0
//!   %v = flow.map { u[i] + u[i + 1] }         slot 1
//!   scf.yield %v                              copies slot 1 to slot 0
//! }
//! ```
//!
//! A branch keeps each result in the slot from which its first arm yields it, and the other arms copy theirs there unless
//! they have it there already. That slot holds nothing else by then: it is new, or its tensor is dead after the branch.
//!
//! A backward walk finds the last uses. A forward walk then gives out the slots, and notes how long each is needed, so
//! that those which are never needed together can share memory.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use weir_dialects::views::{ReshapeOp, WhileOp};
use weir_dialects::{Element, Function, Op, OpKind, RegionId, Type, Value};

use super::flows::{entry_targets, is_control, passed_on, steering_operands};
use super::stage::updated_tensors;

/// A position in [`Storage::slots`].
pub(crate) type SlotId = usize;

type Slots = SmallVec<[Option<SlotId>; 8]>;

/// Tells ops apart. Those of a kernel and those of a host function have no common numbering.
type OpAddress = *const Op;

pub(crate) struct Slot {
    /// That of some tensor in it, and a dynamic one if there is any.
    pub ty: Type,
    /// The tensor from outside that it starts with, if any.
    pub argument: Option<Value>,
    /// The first and the last step at which it holds something that is needed.
    first: usize,
    last: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub from: SlotId,
    pub to: SlotId,
}

/// A tensor that the ops give to the outside, and the argument in whose memory it must end up, if any.
#[derive(Clone, Copy)]
pub(crate) struct Delivery {
    pub tensor: Value,
    pub tied_to: Option<Value>,
}

#[derive(Default)]
pub(crate) struct Storage {
    /// In the order in which they are first needed.
    pub slots: Vec<Slot>,
    /// Where each delivery ends up. Unless it is tied, that slot has no argument and holds no other delivery.
    pub delivered: Vec<SlotId>,
    /// The copies that follow the last op.
    pub final_moves: Vec<Move>,
    slot_of: FxHashMap<Value, SlotId>,
    moves: FxHashMap<OpAddress, Vec<Move>>,
}

impl Storage {
    /// For `ops`, which run in turn. Of the tensors from outside, they may overwrite those that are `writable`.
    pub fn new(function: &Function, ops: &[&Op], writable: &[Value], deliveries: &[Delivery]) -> Storage {
        let mut planner = Planner {
            function,
            storage: Storage::default(),
            writable: writable.iter().map(|&tensor| unshaped(function, tensor)).collect(),
            last_uses: FxHashSet::default(),
            step: 0,
            pending: Vec::new(),
        };
        let mut live = deliveries.iter().map(|delivery| unshaped(function, delivery.tensor)).collect();
        ops.iter().rev().for_each(|op| planner.find_last_uses(op, &mut live));
        ops.iter().for_each(|op| planner.assign(op));
        planner.deliver(deliveries);
        planner.storage
    }

    /// That of a tensor which the ops make or use.
    pub fn slot_of(&self, tensor: Value) -> Option<SlotId> {
        self.slot_of.get(&tensor).copied()
    }

    /// The copies that must run just before `op`, in order.
    pub fn moves_before(&self, op: &Op) -> &[Move] {
        self.moves.get(&std::ptr::from_ref(op)).map_or(&[], Vec::as_slice)
    }

    /// The elements of all the copies, each counted once. `None` if one has a dynamic size.
    pub fn copied_elements(&self) -> Option<i64> {
        self.moves.values().flatten().chain(&self.final_moves).map(|copy| self.slots[copy.from].ty.count()).sum()
    }

    /// Whether the kernel keeps `slot` to itself.
    pub fn is_scratch(&self, slot: SlotId) -> bool {
        self.slots[slot].argument.is_none() && !self.delivered.contains(&slot)
    }

    /// For each slot, the first whose memory it can use. That is itself, unless it is scratch and one of its size is free.
    pub fn shared_memory(&self) -> Vec<SlotId> {
        // For each size, the slots that have memory, and the last step at which that is needed.
        let mut taken: FxHashMap<(Element, i64), Vec<(SlotId, usize)>> = FxHashMap::default();
        let owner = |(id, slot): (SlotId, &Slot)| {
            let Some(count) = slot.ty.count().filter(|_| self.is_scratch(id)) else { return id };
            let same_size = taken.entry((slot.ty.element(), count)).or_default();
            let Some((owner, last)) = same_size.iter_mut().find(|(_, last)| *last < slot.first) else {
                same_size.push((id, slot.last));
                return id;
            };
            *last = slot.last;
            *owner
        };
        self.slots.iter().enumerate().map(owner).collect()
    }
}

/// The tensor that `tensor` is a reshape of, or else itself.
pub(crate) fn unshaped(function: &Function, mut tensor: Value) -> Value {
    while let Some(reshape) = function.defined_by(tensor, OpKind::Reshape) {
        tensor = ReshapeOp::new(reshape).tensor();
    }
    tensor
}

struct Planner<'a> {
    function: &'a Function,
    storage: Storage,
    writable: Vec<Value>,
    /// Each op and position of an operand after which nothing needs that tensor, not even the op's own regions.
    last_uses: FxHashSet<(OpAddress, usize)>,
    /// Counts the ops that the forward walk has reached.
    step: usize,
    /// The copies that the op at hand needs.
    pending: Vec<Move>,
}

impl Planner<'_> {
    /// The tensors from outside that the regions of `op` use.
    fn captured_tensors(&self, op: &Op) -> Vec<Value> {
        if op.regions.is_empty() {
            return Vec::new();
        }
        let captured = self.function.captures(op).into_iter().skip(op.operands.len());
        captured.filter(|&value| self.function.ty(value).is_tensor()).collect()
    }

    /// `live` has the tensors that are needed after `op`, and gets those that are needed before it.
    fn find_last_uses(&mut self, op: &Op, live: &mut FxHashSet<Value>) {
        let function = self.function;
        // What a loop uses from outside is needed again in its next iteration. Only one arm of a branch runs.
        if !matches!(op.kind, OpKind::If | OpKind::IndexSwitch) {
            live.extend(self.captured_tensors(op).into_iter().map(|tensor| unshaped(function, tensor)));
        }
        if is_control(op.kind) {
            let after = live.clone();
            for &region in &op.regions {
                let mut inside = after.clone();
                function.region_ops(region).rev().for_each(|op| self.find_last_uses(op, &mut inside));
                live.extend(inside);
            }
        }
        for (position, &operand) in op.operands.iter().enumerate() {
            if function.ty(operand).is_tensor() && live.insert(unshaped(function, operand)) {
                self.last_uses.insert((op, position));
            }
        }
    }

    fn new_slot(&mut self, ty: Type, argument: Option<Value>) -> SlotId {
        self.storage.slots.push(Slot { ty, argument, first: self.step, last: self.step });
        self.storage.slots.len() - 1
    }

    /// The slot of `tensor`, which is needed at this step.
    fn visit(&mut self, tensor: Value) -> SlotId {
        let whole = unshaped(self.function, tensor);
        let slot = self.storage.slot_of(whole).unwrap_or_else(|| self.new_slot(self.function.ty(whole), Some(whole)));
        self.storage.slot_of.extend([(whole, slot), (tensor, slot)]);
        self.storage.slots[slot].last = self.step;
        // A kernel that is given only this shape of the tensor does not know its size, even if the host does.
        if self.function.ty(tensor).count().is_none() {
            self.storage.slots[slot].ty = self.function.ty(tensor);
        }
        slot
    }

    fn copy_of(&mut self, from: SlotId) -> SlotId {
        let to = self.new_slot(self.storage.slots[from].ty, None);
        self.pending.push(Move { from, to });
        to
    }

    /// For each operand of `op` at `positions` that is a tensor, a slot that holds it and that `op` may overwrite.
    fn consume(&mut self, op: &Op, positions: std::ops::Range<usize>) -> Slots {
        let consume_one = |position: usize| {
            let operand = op.operands[position];
            let slot = self.function.ty(operand).is_tensor().then(|| self.visit(operand))?;
            let is_writable = self.storage.slots[slot].argument.is_none_or(|it| self.writable.contains(&it));
            let is_free = is_writable && self.last_uses.contains(&(std::ptr::from_ref(op), position));
            Some(if is_free { slot } else { self.copy_of(slot) })
        };
        positions.map(consume_one).collect()
    }

    /// As [`Planner::consume`], for all that a loop or a terminator passes on.
    fn consume_passed(&mut self, op: &Op) -> Slots {
        let slots = self.consume(op, steering_operands(op.kind)..op.operands.len());
        self.put_moves_before(op);
        slots
    }

    fn put_moves_before(&mut self, op: &Op) {
        if !self.pending.is_empty() {
            self.storage.moves.insert(op, std::mem::take(&mut self.pending));
        }
    }

    fn place(&mut self, values: impl IntoIterator<Item = Value>, slots: &Slots) {
        self.storage.slot_of.extend(values.into_iter().zip(slots).filter_map(|(value, slot)| Some((value, (*slot)?))));
    }

    /// Copies each of `values` to the slot beside it, as if all at once.
    fn move_all(&mut self, values: &[Value], slots: &Slots) {
        let pairs = values.iter().zip(slots).filter_map(|(&value, &slot)| Some((value, slot?)));
        let mut moves: Vec<_> = pairs.map(|(value, to)| Move { from: self.visit(value), to }).collect();
        moves.retain(|copy| copy.from != copy.to);
        for position in 0..moves.len() {
            let Move { from, to } = moves[position];
            self.storage.slots[to].last = self.step;
            if moves[..position].iter().any(|earlier| earlier.to == from) {
                moves[position].from = self.copy_of(from);
            }
        }
        self.pending.extend(moves);
    }

    /// Walks `region` up to its terminator, and returns that.
    fn enter<'f>(&mut self, function: &'f Function, region: RegionId) -> &'f Op {
        let mut ops = function.region_ops(region);
        let terminator = ops.next_back().expect("a terminator");
        ops.for_each(|op| self.assign(op));
        self.step += 1;
        terminator
    }

    /// Walks a region that must leave what it yields in `slots`.
    fn yield_into(&mut self, region: RegionId, slots: &Slots) {
        let terminator = self.enter(self.function, region);
        self.move_all(passed_on(self.function, region), slots);
        self.put_moves_before(terminator);
    }

    fn assign(&mut self, op: &Op) {
        self.step += 1;
        let results = match op.kind {
            OpKind::For | OpKind::While => self.assign_loop(op),
            OpKind::If | OpKind::IndexSwitch => {
                let terminator = self.enter(self.function, op.regions[0]);
                let slots = self.consume_passed(terminator);
                op.regions[1..].iter().for_each(|&arm| self.yield_into(arm, &slots));
                slots
            }
            OpKind::Reshape => Slots::from_elem(Some(self.visit(op.result())), 1),
            _ => self.assign_plain(op),
        };
        self.place(op.results.iter(), &results);
    }

    fn assign_plain(&mut self, op: &Op) -> Slots {
        let function = self.function;
        let operands = op.operands.iter().copied().filter(|&operand| function.ty(operand).is_tensor());
        operands.chain(self.captured_tensors(op)).for_each(|tensor| _ = self.visit(tensor));
        if op.kind != OpKind::Update {
            let types = op.results.iter().map(|result| function.ty(result));
            return types.map(|ty| ty.is_tensor().then(|| self.new_slot(ty, None))).collect();
        }
        let slots = self.consume(op, 0..updated_tensors(op).len());
        self.put_moves_before(op);
        slots
    }

    fn assign_loop(&mut self, op: &Op) -> Slots {
        let function = self.function;
        let start = self.step;
        let carried = self.consume_passed(op);
        self.place(entry_targets(function, op).iter().copied(), &carried);
        let mut results = carried.clone();
        if let Some(op) = WhileOp::of(op) {
            let condition = self.enter(function, op.before());
            results = self.consume_passed(condition);
            self.place(function.region_args(op.after()).iter().copied(), &results);
        }
        self.yield_into(*op.regions.last().expect("a body"), &carried);
        // What comes into the loop is needed again in its next iteration.
        carried.iter().flatten().for_each(|&slot| self.storage.slots[slot].last = self.step);
        for slot in self.storage.slots.iter_mut().filter(|slot| slot.first <= start && slot.last >= start) {
            slot.last = self.step;
        }
        results
    }

    fn deliver(&mut self, deliveries: &[Delivery]) {
        self.step += 1;
        for &Delivery { tensor, tied_to } in deliveries {
            let own = self.visit(tensor);
            let slot = match tied_to {
                Some(argument) => self.visit(argument),
                None if self.storage.is_scratch(own) => own,
                None => self.new_slot(self.function.ty(tensor), None),
            };
            self.storage.delivered.push(slot);
        }
        let tensors: Vec<_> = deliveries.iter().map(|delivery| delivery.tensor).collect();
        self.move_all(&tensors, &self.storage.delivered.iter().copied().map(Some).collect());
        self.storage.final_moves = std::mem::take(&mut self.pending);
    }
}
