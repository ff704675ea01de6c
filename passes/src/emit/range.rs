//! The values that an integer may have.

use weir_dialects::{Attr, Key, Op, OpKind, Type, Value, limits};

use super::Emit;

/// Inclusive bounds on an integer read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const ANY: Range = Range { low: i64::MIN, high: i64::MAX };
    pub const DIMENSION: Range = Range { low: 0, high: limits::ELEMENTS };

    pub fn of_type(ty: Type) -> Range {
        match ty.try_element() {
            Some(element) if element.is_integer() => {
                Range { low: i64::MIN >> (64 - element.bits()), high: i64::MAX >> (64 - element.bits()) }
            }
            _ => Range::ANY,
        }
    }

    /// Any value if the bounds overflow.
    pub fn wide(low: i128, high: i128) -> Range {
        low.try_into().and_then(|low| Ok(Range { low, high: high.try_into()? })).unwrap_or(Range::ANY)
    }

    pub fn fits(self, ty: Type) -> bool {
        let limit = Range::of_type(ty);
        limit.low <= self.low && self.high <= limit.high
    }
}

impl Emit {
    pub fn range(&self, value: Value) -> Range {
        self.facts[value.index()].range
    }

    /// Records a fact that holds wherever `value` is visible.
    pub fn assume(&mut self, value: Value, range: Range) {
        let known = &mut self.facts[value.index()].range;
        *known = Range { low: known.low.max(range.low), high: known.high.min(range.high) };
    }

    /// Records that `index` counts up to `extent`.
    pub fn assume_below(&mut self, index: Value, extent: Value) {
        self.assume(index, Range { low: 0, high: (self.range(extent).high.max(1) - 1).min(limits::ELEMENTS) });
    }

    pub(super) fn range_of(&self, op: &Op, ty: Type) -> Range {
        let whole = Range::of_type(ty);
        if !ty.is_scalar() || !ty.element().is_integer() {
            return whole;
        }
        let [a, b, c] = [0, 1, 2].map(|at| op.operands.get(at).map_or(Range::ANY, |&operand| self.range(operand)));
        let wide = |range: Range| (i128::from(range.low), i128::from(range.high));
        let ((a0, a1), (b0, b1)) = (wide(a), wide(b));
        let range = match (op.kind, op.attrs.get(Key::Value)) {
            (OpKind::Constant, Some(&Attr::Bits(bits))) => {
                Range { low: ty.element().sign_extend(bits), high: ty.element().sign_extend(bits) }
            }
            (OpKind::TensorDim, _) => Range::DIMENSION,
            (OpKind::AddI, _) => Range::wide(a0 + b0, a1 + b1),
            (OpKind::SubI, _) => Range::wide(a0 - b1, a1 - b0),
            (OpKind::MulI, _) => {
                let corners = [a0 * b0, a0 * b1, a1 * b0, a1 * b1];
                Range::wide(
                    corners.into_iter().fold(i128::MAX, i128::min),
                    corners.into_iter().fold(i128::MIN, i128::max),
                )
            }
            (OpKind::DivUI, _) if a.low >= 0 && b.low >= 0 => {
                Range { low: a.low / b.high.max(1), high: a.high / b.low.max(1) }
            }
            (OpKind::RemUI, _) if b.low >= 0 => Range { low: 0, high: b.high.max(1) - 1 },
            (OpKind::MinSI, _) => Range { low: a.low.min(b.low), high: a.high.min(b.high) },
            (OpKind::MaxSI, _) => Range { low: a.low.max(b.low), high: a.high.max(b.high) },
            (OpKind::MinUI, _) if b.low >= 0 => Range { low: 0, high: b.high },
            (OpKind::Select, _) => Range { low: b.low.min(c.low), high: b.high.max(c.high) },
            (OpKind::ExtSI | OpKind::IndexCast | OpKind::TruncI, _) => a,
            (OpKind::ExtUI | OpKind::IndexCastUI, _) if a.low >= 0 => a,
            (OpKind::ExtUI | OpKind::IndexCastUI, _) => {
                Range::wide(0, (1 << self.ty(op.operands[0]).element().bits()) - 1)
            }
            _ => whole,
        };
        if range.fits(ty) { range } else { whole }
    }
}
