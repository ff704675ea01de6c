//! Matrix products and convolutions.

use smallvec::smallvec;
use weir_dialects::{Element, IntPredicate, Key, Op, OpKind, Value, Values};

use super::Lower;
use super::movement::Padding;
use super::shapes::{other_axes, pick, place};
use crate::emit::{Border, Control};

/// The axes of both operands of a product that go together.
pub(super) struct Dot {
    pub batching: [Vec<i64>; 2],
    pub contracting: [Vec<i64>; 2],
}

impl Dot {
    pub fn of(op: &Op) -> Dot {
        let pair = |keys: [Key; 2]| keys.map(|key| op.attrs.ints(key).into());
        Dot {
            batching: pair([Key::LhsBatching, Key::RhsBatching]),
            contracting: pair([Key::LhsContracting, Key::RhsContracting]),
        }
    }
}

impl Lower<'_> {
    /// The sum over `extents` of the products of the operands of `op`, each read at the index that `indices` gives.
    fn sum_of_products(
        &mut self,
        op: &Op,
        planes: [&[Value]; 2],
        extents: &[Value],
        mut indices: impl FnMut(&mut Self, &[Value]) -> [Values; 2],
    ) -> Values {
        let (result, from) = (self.element(op.result()), [0, 1].map(|side| self.element(op.operands[side])));
        let is_wider = |side: &Element| side.is_float() && result.is_float() && side.bits() > result.bits().max(32);
        let widened = if self.sums_wider(result, extents) || result.is_float() && result.bits() < from[0].bits() {
            Element::F32
        } else {
            result
        };
        let element = from.into_iter().find(is_wider).unwrap_or(widened);
        let mut factors = |this: &mut Self, index: &[Value]| {
            let at = indices(this, index);
            [0, 1].map(|side| {
                let number = this.read_all(planes[side], &at[side]);
                this.convert(&number, from[side], element)
            })
        };
        let sum = if element.is_complex() {
            // Each part is a real sum of twice as many products.
            let doubled = [extents, &[self.index(2)]].concat();
            let part = |part: usize| {
                self.contract(&doubled, |this, index| {
                    let (&half, index) = index.split_last().expect("the added extent");
                    let ([a, b], zero) = (factors(this, index), this.index(0));
                    let is_first = this.cmpi(IntPredicate::Eq, half, zero);
                    let second = if part == 0 { this.op(OpKind::NegF, &[b[1]]) } else { b[0] };
                    smallvec![this.select(is_first, a[0], a[1]), this.select(is_first, b[part], second)]
                })
            };
            (0..2).map(part).collect()
        } else if element == Element::I1 || element.is_float() && element.bits() < 32 {
            let zeros = [self.constant(element.into(), 0)];
            let product = |this: &mut Self, index: &[Value]| {
                let [a, b] = factors(this, index);
                this.arithmetic(OpKind::HloMultiply, element, &a, &b)
            };
            self.reduce(extents, &zeros, product, |this, a, b| this.arithmetic(OpKind::HloAdd, element, a, b))
        } else {
            smallvec![
                self.contract(extents, |this, index| factors(this, index).iter().map(|factor| factor[0]).collect())
            ]
        };
        self.convert(&sum, element, result)
    }

    fn contract(&mut self, extents: &[Value], factors: impl FnOnce(&mut Self, &[Value]) -> Values) -> Value {
        let (region, types) = self.over(extents, Border::Guard, factors);
        self.push(Op::new(OpKind::Contract, extents).with_regions(&[region]), &types[..1])[0]
    }

    pub(super) fn dot(&mut self, op: &Op) -> Values {
        let ([(lhs, dims), (rhs, _)], mut dot) = ([0, 1].map(|side| self.operand(op, side)), Dot::of(op));
        if op.kind == OpKind::HloDot {
            dot.contracting = [vec![dims.len() as i64 - 1], vec![0]];
        }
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
        self.map(&dims, |this, index| {
            let (batch, own) = index.split_at(batch.len());
            let own = [&own[..free[0].len()], &own[free[0].len()..]];
            this.sum_of_products(op, [lhs, rhs], &summed, |_, inner| {
                [0, 1]
                    .map(|side| place(&[(batching[side], batch), (&free[side], own[side]), (contracting[side], inner)]))
            })
        })
    }

    pub(super) fn convolution(&mut self, op: &Op) -> Values {
        let [(input, input_dims), (kernel, kernel_dims)] = [0, 1].map(|side| self.operand(op, side));
        // For each tensor, the axes with letters and then the spatial ones.
        let [input_axes, kernel_axes, output_axes] = [
            [Key::InputBatch, Key::InputFeature, Key::InputSpatial],
            [Key::KernelOutput, Key::KernelInput, Key::KernelSpatial],
            [Key::OutputBatch, Key::OutputFeature, Key::OutputSpatial],
        ]
        .map(|keys| [&[op.attrs.int(keys[0]), op.attrs.int(keys[1])], op.attrs.ints(keys[2])].concat());
        let (sizes, filter) = (pick(&input_dims, &input_axes), pick(&kernel_dims, &kernel_axes));
        let [feature_groups, batch_groups] = [Key::FeatureGroups, Key::BatchGroups].map(|key| op.attrs.int_or(key, 1));
        let (batch, group_size) =
            (self.div_by(sizes[0], batch_groups), self.div_by(filter[0], feature_groups * batch_groups));
        for (whole, part, groups) in [
            (sizes[0], batch, batch_groups),
            (sizes[1], filter[1], feature_groups),
            (filter[0], group_size, feature_groups * batch_groups),
        ] {
            let joined = self.affine(part, groups, 0);
            self.same_dim(whole, joined);
        }
        let mut windows = self.windows(op, filter[2..].into(), [Key::LhsDilation, Key::RhsDilation]);
        let counts = self.window_counts(&mut windows, &sizes[2..]);
        let mut padding = vec![Padding { low: self.index(0), high: self.index(0), step: self.index(1) }; sizes.len()];
        input_axes[2..].iter().zip(&windows.padding).for_each(|(&axis, &along)| padding[axis as usize] = along);
        let part = self.ty(input[0]).element();
        let padded =
            self.padded(&input, &padding, |this| Values::from_elem(this.constant(part.into(), 0), input.len()));
        // Summing in the input's own order keeps its reads contiguous.
        let mut order: Vec<i64> = (1..sizes.len() as i64).collect();
        order.sort_by_key(|&at| input_axes[at as usize]);
        let dims = place(&[(&output_axes, &[&[batch, filter[0]], &counts[..]].concat())]);
        self.map(&dims, |this, index| {
            let output = pick(index, &output_axes);
            let group_size = this.at_least(group_size, 1);
            let group =
                if feature_groups * batch_groups == 1 { this.index(0) } else { this.div(output[1], group_size) };
            this.sum_of_products(op, [&padded, &kernel], &pick(&filter, &order), |this, inner| {
                let mut tap = place(&[(&[0], &[output[1]]), (&order, inner)]);
                let mut source: Values = smallvec![output[0], tap[1]];
                let (grouped, stride) = if batch_groups > 1 { (0, batch) } else { (1, filter[1]) };
                source[grouped] = this.strided(group, stride, source[grouped]);
                source.extend(this.in_window(&windows, &output[2..], &tap[2..]));
                for (axis, _) in (2..).zip(op.attrs.ints(Key::WindowReversal)).filter(|(_, reversed)| **reversed != 0) {
                    tap[axis] = this.mirrored(tap[axis], filter[axis]);
                }
                [place(&[(&input_axes, &source)]), place(&[(&kernel_axes, &tap)])]
            })
        })
    }
}
