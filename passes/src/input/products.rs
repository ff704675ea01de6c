//! Matrix products.

use smallvec::smallvec;
use weir_dialects::views::HloDotOp;
use weir_dialects::{Attr, Element, IntPredicate, Key, Op, OpKind, Value, Values};

use super::Lower;
use super::shapes::{other_axes, pick, place};
use crate::analysis::reduction::SHORT_SUM;
use crate::analysis::stage::static_size;
use crate::emit::Control;

/// The axes of both operands of a product that go together.
pub(super) struct Dot {
    pub batching: [Vec<i64>; 2],
    pub contracting: [Vec<i64>; 2],
}

impl Dot {
    pub fn of(op: &Op) -> Dot {
        let dot = HloDotOp::new(op);
        Dot {
            batching: [dot.lhs_batching().into(), dot.rhs_batching().into()],
            contracting: [dot.lhs_contracting().into(), dot.rhs_contracting().into()],
        }
    }
}

/// What a product multiplies and sums in. It holds each float operand exactly, and is never a float below f32.
/// Integers wrap alike at any width, so they take the result's type.
fn sum_element(op: &Op, operands: [Element; 2], result: Element) -> Element {
    let all = [operands[0], operands[1], result];
    // Of an algorithm, only this can ask for more precision than the types give.
    let wants_f64 = matches!(op.attrs.get(Key::Algorithm), Some(Attr::Text(fields))
        if fields.split_whitespace().collect::<String>().contains("accumulation_type=f64"));
    let is_double = wants_f64 || all.iter().any(|element| element.part() == Element::F64);
    match (all.iter().any(|element| element.is_complex()), is_double) {
        _ if all.iter().all(|element| element.is_integer()) => result,
        (false, false) => Element::F32,
        (false, true) => Element::F64,
        (true, false) => Element::C64,
        (true, true) => Element::C128,
    }
}

impl Lower<'_> {
    fn operand_elements(&self, op: &Op) -> [Element; 2] {
        [0, 1].map(|side| self.element(op.operands[side]))
    }

    /// The planes of the product `op`, of these dimensions. `sum` gives the [`Lower::sum_of_products`] for an index and a part.
    ///
    /// Each part of a complex product is a map of its own, so that each is one real product for the schedules.
    pub(super) fn map_of_products(
        &mut self,
        op: &Op,
        dims: &[Value],
        mut sum: impl FnMut(&mut Self, &[Value], usize) -> Value,
    ) -> Values {
        let result = self.element(op.result());
        let element = sum_element(op, self.operand_elements(op), result);
        if !element.is_complex() {
            return self.map(dims, |this, index| {
                let total = sum(this, index, 0);
                this.convert(&[total], element, result)
            });
        }
        let planes = [0, 1].map(|part| self.map(dims, |this, index| smallvec![sum(this, index, part)])[0]);
        self.convert_planes(&planes, element, result)
    }

    /// The sum over `extents` of the products of the operands of `op`, each read at the index that `indices` gives. If it
    /// is complex, this is its real or its imaginary `part`.
    pub(super) fn sum_of_products(
        &mut self,
        op: &Op,
        part: usize,
        planes: [&[Value]; 2],
        extents: &[Value],
        mut indices: impl FnMut(&mut Self, &[Value]) -> [Values; 2],
    ) -> Value {
        let from = self.operand_elements(op);
        let element = sum_element(op, from, self.element(op.result()));
        let mut factors = |this: &mut Self, index: &[Value]| {
            let at = indices(this, index);
            [0, 1].map(|side| {
                let number = this.read_all(planes[side], &at[side]);
                this.convert(&number, from[side], element)
            })
        };
        if element.is_complex() {
            // A part is a real sum of twice as many products. A short sum takes the two of each term together. A long one
            // takes first one of each, so that its innermost axis is long enough for vectors and register tiles.
            let is_short = static_size(self, extents).is_some_and(|terms| terms <= SHORT_SUM);
            let half_axis = if is_short { extents.len() } else { 0 };
            let mut doubled = Values::from(extents);
            doubled.insert(half_axis, self.index(2));
            self.contract_of(&doubled, |this, index| {
                let mut index = Values::from(index);
                let half = index.remove(half_axis);
                let ([a, b], zero) = (factors(this, &index), this.index(0));
                let is_first = this.cmpi(IntPredicate::Eq, half, zero);
                let second = if part == 0 { this.op(OpKind::NegF, &[b[1]]) } else { b[0] };
                smallvec![this.select(is_first, a[0], a[1]), this.select(is_first, b[part], second)]
            })
        } else if element == Element::I1 {
            let zeros = [self.constant(element.into(), 0)];
            let product = |this: &mut Self, index: &[Value]| {
                let [a, b] = factors(this, index);
                this.arithmetic(OpKind::HloMultiply, element, &a, &b)
            };
            self.reduce(extents, &zeros, product, |this, a, b| this.arithmetic(OpKind::HloAdd, element, a, b))[0]
        } else {
            self.contract_of(extents, |this, index| factors(this, index).iter().map(|factor| factor[0]).collect())
        }
    }

    pub(super) fn dot(&mut self, op: &Op) -> Values {
        let (lhs, dims) = self.operand(op.operands[0]);
        let rhs = self.planes(op.operands[1]);
        let dot = match op.kind {
            OpKind::HloDot => Dot { batching: Default::default(), contracting: [vec![dims.len() as i64 - 1], vec![0]] },
            _ => Dot::of(op),
        };
        self.product_of(op, [&lhs, &rhs], &dot)
    }

    /// `op` gives only the element types.
    pub(super) fn product_of(&mut self, op: &Op, [lhs, rhs]: [&[Value]; 2], dot: &Dot) -> Values {
        let [lhs_dims, rhs_dims] = [lhs, rhs].map(|planes| self.dims(planes[0]));
        let [batching, contracting] = [&dot.batching, &dot.contracting].map(|axes| [&axes[0][..], &axes[1]]);
        let free = [(0, &lhs_dims), (1, &rhs_dims)]
            .map(|(side, dims)| other_axes(dims.len(), &[batching[side], contracting[side]]));
        let [batch, summed] = [batching, contracting].map(|axes| -> Values {
            pick(&lhs_dims, axes[0])
                .into_iter()
                .zip(pick(&rhs_dims, axes[1]))
                .map(|(a, b)| self.same_dim(a, b))
                .collect()
        });
        let dims = [batch.clone(), pick(&lhs_dims, &free[0]), pick(&rhs_dims, &free[1])].concat();
        self.map_of_products(op, &dims, |this, index, part| {
            let (batch, own) = index.split_at(batch.len());
            let own = [&own[..free[0].len()], &own[free[0].len()..]];
            this.sum_of_products(op, part, [lhs, rhs], &summed, |_, inner| {
                [0, 1]
                    .map(|side| place(&[(batching[side], batch), (&free[side], own[side]), (contracting[side], inner)]))
            })
        })
    }
}
