//! Reads the ops of the `vector` dialect, and accesses to memory, as ops on terms.

use weir_dialects::{CombiningKind, Element, FastMath, Key, Op, OpKind, Type, Value};

use super::Legalizer;
use super::memory::{Access, Place};
use super::term::{Term, shaped};

fn combiner(kind: CombiningKind, is_float: bool) -> OpKind {
    use CombiningKind::*;
    match kind {
        Add if is_float => OpKind::AddF,
        Mul if is_float => OpKind::MulF,
        Add => OpKind::AddI,
        Mul => OpKind::MulI,
        MinUI => OpKind::MinUI,
        MinSI => OpKind::MinSI,
        MaxUI => OpKind::MaxUI,
        MaxSI => OpKind::MaxSI,
        MinNumF => OpKind::MinNumF,
        MaxNumF => OpKind::MaxNumF,
        MinimumF => OpKind::MinimumF,
        MaximumF => OpKind::MaximumF,
        And => OpKind::AndI,
        Or => OpKind::OrI,
        Xor => OpKind::XOrI,
    }
}

impl<'e> Legalizer<'e> {
    /// `None` if it is some other op.
    pub(super) fn vector_op(&self, op: &Op) -> Option<Term<'e>> {
        use OpKind::*;
        let (emitter, ty) = (self.emitter, self.working_type(op.results.iter().next()?));
        let operand = |position: usize| self.get(op.operands[position]);
        let offset = || op.attrs.ints(Key::Offsets).first().copied().unwrap_or(0);
        let leading =
            |count: i64| emitter.constant_lanes(Element::I1, ty.lanes(), |lane| (i64::from(lane) < count).into());
        Some(match op.kind {
            Broadcast | Splat => operand(0).splat(ty.lanes()),
            Extract | ExtractElement => match self.position(op, 1, operand(0).lanes()) {
                Ok(lane) => operand(0).lane(lane),
                Err(lane) => operand(0).lane_at(lane),
            },
            Insert | InsertElement => match self.position(op, 2, ty.lanes()) {
                Ok(lane) => operand(1).with_lane(lane, operand(0)),
                Err(lane) => operand(1).with_lane_at(lane, operand(0)),
            },
            Shuffle => emitter.shuffle(&[operand(0), operand(1)], op.attrs.ints(Key::Mask)),
            ExtractSlice => emitter.shuffle(&[operand(0)], &(offset()..).take(ty.lanes() as usize).collect::<Vec<_>>()),
            InsertSlice => {
                let (length, total) = (i64::from(operand(0).lanes()), i64::from(ty.lanes()));
                let pick =
                    |lane: i64| if (0..length).contains(&(lane - offset())) { total + lane - offset() } else { lane };
                emitter.shuffle(&[operand(1), operand(0)], &(0..total).map(pick).collect::<Vec<_>>())
            }
            FromElements => {
                let lanes = emitter.join(ty, 1, |lane, _| operand(lane as usize));
                emitter.assemble([ty], emitter.registers(&[lanes]))[0]
            }
            VectorBitcast => self.get_exact(op.operands[0]).reinterpret(self.source.ty(op.result())),
            Step => emitter.step(ty.element(), ty.lanes()),
            ConstantMask => leading(op.attrs.ints(Key::MaskDimSizes)[0]),
            CreateMask => match operand(0).uniform() {
                Some(count) => leading(count as i64),
                None => {
                    let count = operand(0).at_least(0).at_most(u64::from(ty.lanes())).resize(Element::I32);
                    count.splat(ty.lanes()).gt(emitter.step(Element::I32, ty.lanes()))
                }
            },
            Reduction => {
                let (vector, start) = (operand(0), op.operands.get(1).map(|&start| self.get(start)));
                let kind = combiner(op.attrs.keyword(Key::Kind), ty.element().is_float());
                let may_reorder = op.attrs.int(Key::FastMath) >> FastMath::Reassociate as u32 & 1 != 0;
                let combine = |a: Term<'e>, b: Term<'e>| self.controlled(kind.into(), &[a, b], ty.element());
                match (matches!(kind, AddF | MulF) && !may_reorder)
                    || (ty.element().is_float() && !self.controls.allow_ieee())
                {
                    true => {
                        start.into_iter().chain((0..vector.lanes()).map(|lane| vector.lane(lane))).reduce(combine)?
                    }
                    false => start.into_iter().chain([vector.reduce(kind)]).reduce(combine)?,
                }
            }
            _ => return None,
        })
    }

    /// The lane that an extract or an insert names if that is known, or else the term that holds it.
    fn position(&self, op: &Op, operand: usize, lanes: u32) -> Result<u32, Term<'e>> {
        let known = match op.operands.get(operand).map(|&lane| self.get(lane)) {
            Some(lane) => lane.uniform().ok_or(lane)?,
            None => op.attrs.ints(Key::Position).first().map_or(0, |&lane| lane as u64),
        };
        // A position out of range is poison, so any lane will do.
        Ok((known % u64::from(lanes)) as u32)
    }

    /// The access that `op` makes to values of type `ty`, given the operands that follow its indices.
    fn access(&self, op: &Op, ty: Type, rest: &[Value]) -> Access<'e> {
        let widened =
            |offsets: Term<'e>| if offsets.width() < 32 { offsets.resize_signed(Element::I32) } else { offsets };
        let (offsets, mask) = match *rest {
            [offsets, mask, _] => (Some(widened(self.get(offsets))), self.get(mask)),
            [mask, _] => (None, self.get(mask)),
            _ => (None, self.emitter.uniform(shaped(Element::I1, ty.lanes()), 1)),
        };
        Access { kind: op.kind, mask, offsets }
    }

    pub(super) fn load(&self, op: &Op) -> Term<'e> {
        let (memref, ty) = (self.get(op.operands[0]), self.source.ty(op.result()));
        let (indices, rest) = op.operands[1..].split_at(memref.ty.rank());
        let otherwise = rest.last().map_or(self.emitter.uniform(ty, 0), |&otherwise| self.get_exact(otherwise));
        let (place, access) = (Place { memref, indices: &self.get_all(indices) }, self.access(op, ty, rest));
        self.check_access(op.operands[0], place, access, false);
        place.load(access, otherwise)
    }

    pub(super) fn store(&self, op: &Op) {
        let (value, operands) = match op.kind {
            OpKind::Store | OpKind::VectorStore => (op.operands[0], &op.operands[1..]),
            _ => (op.operands[op.operands.len() - 1], &op.operands[..]),
        };
        let (memref, term) = (self.get(operands[0]), self.get_exact(value));
        let (indices, rest) = operands[1..].split_at(memref.ty.rank());
        let (place, access) = (Place { memref, indices: &self.get_all(indices) }, self.access(op, term.ty, rest));
        self.check_access(operands[0], place, access, true);
        place.store(access, term);
    }
}
