//! Turns small local memory into values, where it never escapes and is accessed only at constant places.
//!
//! Each place is carried through all the control flow that may write it. The rounds that follow drop what is idle.

use rustc_hash::FxHashMap;
use weir_dialects::{BlockId, Function, Op, OpKind, Result, Rewrite, Rewriter, Successor, Type, Value, Values};

use super::alias::{Base, Place};
use crate::fold::flows::is_control;

/// Bounds the work, which is the places times the ops and blocks that carry them.
const MOST_SLOTS: usize = 64;

/// Some elements of an allocation that are always accessed together.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    memref: Value,
    offset: i64,
    ty: Type,
}

impl Slot {
    fn of(function: &Function, op: &Op) -> Option<Slot> {
        let place = Place::of(function, op)?;
        let Base::MemRef(memref) = place.base else { return None };
        Some(Slot { memref, offset: place.constant_offset(function)?, ty: place.ty })
    }

    fn is_apart_from(self, other: Slot) -> bool {
        self.offset + i64::from(self.ty.lanes()) <= other.offset
            || other.offset + i64::from(other.ty.lanes()) <= self.offset
    }
}

/// The places of the allocations that can go.
fn slots(function: &Function) -> Vec<Slot> {
    let (mut candidates, mut order) = (FxHashMap::<Value, Vec<Slot>>::default(), Vec::new());
    let mut refused = vec![false; function.value_count()];
    function.walk(function.body, &mut |op| {
        if matches!(op.kind, OpKind::Alloc | OpKind::Alloca | OpKind::SpirvVariable) && op.operands.is_empty() {
            order.push(op.result());
        } else if let Some(slot) = Slot::of(function, op) {
            let known = candidates.entry(slot.memref).or_default();
            if !known.contains(&slot) {
                refused[slot.memref.index()] |=
                    known.len() == MOST_SLOTS || !known.iter().all(|other| other.is_apart_from(slot));
                known.extend((known.len() < MOST_SLOTS).then_some(slot));
            }
        } else if op.kind != OpKind::Dealloc {
            op.uses().for_each(|value| refused[value.index()] = true);
        }
    });
    // Only `scf` ops know how to carry values through their regions.
    function.walk(function.body, &mut |op| {
        for &region in op.regions.iter().filter(|_| !is_control(op.kind)) {
            function.walk(region, &mut |inner| inner.uses().for_each(|value| refused[value.index()] = true));
        }
    });
    let mut slots = Vec::new();
    for own in order.iter().filter(|memref| !refused[memref.index()]).filter_map(|memref| candidates.get(memref)) {
        slots.extend(own.iter().filter(|_| slots.len() + own.len() <= MOST_SLOTS).collect::<Vec<_>>());
    }
    slots
}

/// `None` if there is no such memory.
pub fn promote(function: &Function) -> Option<Function> {
    let slots = Some(slots(function)).filter(|slots| !slots.is_empty())?;
    let mut rewriter = Rewriter::new(function);
    let zero = |slot: &Slot| match slot.ty {
        Type::Spirv(_) => rewriter.out.typed(OpKind::SpirvUndefined, &[], slot.ty),
        _ => rewriter.out.constant(slot.ty, 0),
    };
    let zeros: Vec<Value> = slots.iter().map(zero).collect();
    let mut promoter =
        Promoter { rewriter, slots, current: zeros.clone(), zeros, blocks: vec![None; function.block_count()] };
    promoter.body().ok().map(|()| promoter.rewriter.finish())
}

struct Promoter<'a> {
    rewriter: Rewriter<'a>,
    slots: Vec<Slot>,
    zeros: Vec<Value>,
    /// What each slot holds at this place.
    current: Vec<Value>,
    blocks: Vec<Option<BlockId>>,
}

impl<'a> Promoter<'a> {
    fn slot(&self, op: &Op) -> Option<usize> {
        let wanted = Slot::of(self.rewriter.source, op)?;
        self.slots.iter().position(|&slot| slot == wanted)
    }

    fn slots_of(&self, memref: Value) -> Vec<usize> {
        (0..self.slots.len()).filter(|&slot| self.slots[slot].memref == memref).collect()
    }

    /// `values`, and then what the `carried` slots hold.
    fn with_slots(&self, values: &[Value], carried: &[usize]) -> Values {
        self.rewriter.get_all(values).into_iter().chain(carried.iter().map(|&slot| self.current[slot])).collect()
    }

    fn types(&self, values: impl IntoIterator<Item = Value>, carried: &[usize]) -> Vec<Type> {
        self.rewriter.source.types(values).into_iter().chain(carried.iter().map(|&slot| self.slots[slot].ty)).collect()
    }

    /// The inverse of [`Promoter::with_slots`].
    fn receive(&mut self, old: &[Value], carried: &[usize], new: &[Value]) {
        self.rewriter.set_all(old.iter().copied(), new.iter().copied());
        carried.iter().zip(&new[old.len()..]).for_each(|(&slot, &value)| self.current[slot] = value);
    }

    fn body(&mut self) -> Result {
        let (source, body) = (self.rewriter.source, self.rewriter.out.body);
        let (order, all) = (source.block_order(source.body), Vec::from_iter(0..self.slots.len()));
        self.blocks[order[0].index()] = Some(self.rewriter.out.block);
        for &block in &order[1..] {
            let types = self.types(source[block].args.iter().copied(), &all);
            self.blocks[block.index()] = Some(self.rewriter.out.add_block(body, &types));
        }
        for block in order {
            self.rewriter.out.block = self.blocks[block.index()].expect("a reachable block");
            self.receive(&source[block].args, &all, &self.rewriter.out.args());
            self.ops(&source[block].ops)?;
        }
        Ok(())
    }

    fn control(&mut self, op: &'a Op) -> Result {
        let (source, mut carried) = (self.rewriter.source, Vec::new());
        for &region in &op.regions {
            source.walk(region, &mut |inner| carried.extend(self.slot(inner).filter(|_| inner.results.is_empty())));
        }
        carried.sort_unstable();
        carried.dedup();
        let received = if matches!(op.kind, OpKind::For | OpKind::While) { &carried[..] } else { &[] };
        let mut copy = Op::new(op.kind, &self.with_slots(&op.operands, received)).with_attrs(op.attrs.clone());
        let before = self.current.clone();
        for arm in 0..if op.kind == OpKind::If { 2 } else { op.regions.len() } {
            let block =
                op.regions.get(arm).and_then(|&region| source[region].blocks.first()).map(|&block| &source[block]);
            let (args, ops) = block.map_or((&[][..], &[][..]), |block| (&block.args, &block.ops));
            let types = self.types(args.iter().copied(), received);
            let (region, outer) = self.rewriter.out.enter_region(&types);
            self.receive(args, received, &self.rewriter.out.args());
            self.ops(&ops[..ops.len().saturating_sub(1)])?;
            let (kind, yielded) =
                ops.last().map_or((OpKind::Yield, &[][..]), |&last| (source[last].kind, &source[last].operands));
            let yielded = self.with_slots(yielded, &carried);
            self.rewriter.out.effect(kind, &yielded);
            self.rewriter.out.block = outer;
            self.current.clone_from(&before);
            copy.regions.push(region);
        }
        self.rewriter.out.loc = op.loc;
        let types = self.types(op.results.iter(), &carried);
        let results = self.rewriter.out.push(copy, &types);
        self.receive(&op.results.to_vec(), &carried, &results.to_vec());
        Ok(())
    }
}

impl<'a> Rewrite<'a> for Promoter<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rewriter
    }

    fn op(&mut self, op: &'a Op) -> Result {
        match (op.kind, self.slot(op)) {
            (OpKind::Load | OpKind::VectorLoad | OpKind::SpirvLoad, Some(slot)) => {
                self.rewriter.set(op.result(), self.current[slot])
            }
            (_, Some(slot)) => self.current[slot] = self.rewriter.get(op.operands[0]),
            (OpKind::Alloc | OpKind::Alloca | OpKind::SpirvVariable, _) if !self.slots_of(op.result()).is_empty() => {
                self.slots_of(op.result()).into_iter().for_each(|slot| self.current[slot] = self.zeros[slot]);
            }
            (OpKind::Dealloc, _) if !self.slots_of(op.operands[0]).is_empty() => {}
            (kind, _) if is_control(kind) => self.control(op)?,
            _ if op.successors.is_empty() => self.copy(op)?,
            _ => {
                let all = Vec::from_iter(0..self.slots.len());
                let mut copy = Op::new(op.kind, &self.rewriter.get_all(&op.operands)).with_attrs(op.attrs.clone());
                copy.successors.extend(op.successors.iter().map(|edge| Successor {
                    block: self.blocks[edge.block.index()].expect("a reachable block"),
                    args: self.with_slots(&edge.args, &all),
                }));
                self.rewriter.out.push(copy, &[]);
            }
        }
        Ok(())
    }
}
