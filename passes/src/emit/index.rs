//! Index arithmetic in a normal form: a sum of multiples of opaque values, outermost first, and a constant last.

use smallvec::SmallVec;
use weir_dialects::views::BinaryOp;
use weir_dialects::{IntPredicate, Op, OpKind, Type, Value, Values};

use super::Emit;
use crate::analysis::range::Range;

/// Longer sums stay as they are, which bounds the cost of each step.
const MOST_TERMS: usize = 12;

type Terms = SmallVec<[(Value, i64); 3]>;

#[derive(Clone, Default)]
pub(super) struct Linear {
    terms: Terms,
    constant: i64,
}

impl Linear {
    /// Adds `factor` times `other`, wrapping as `index` does.
    fn plus(mut self, other: &Linear, factor: i64) -> Linear {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for &(value, coefficient) in &other.terms {
            match self.terms.iter_mut().find(|term| term.0 == value) {
                Some(term) => term.1 = term.1.wrapping_add(coefficient.wrapping_mul(factor)),
                None => self.terms.push((value, coefficient.wrapping_mul(factor))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    /// `(q, r)` such that this is `q * divisor + r`.
    fn split(&self, divisor: i64) -> (Linear, Linear) {
        let (whole, rest): (Terms, Terms) = self.terms.iter().copied().partition(|term| term.1 % divisor == 0);
        let terms = whole.into_iter().map(|(value, coefficient)| (value, coefficient / divisor)).collect();
        let quotient = Linear { terms, constant: self.constant.div_euclid(divisor) };
        (quotient, Linear { terms: rest, constant: self.constant.rem_euclid(divisor) })
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Emit {
    fn linear(&self, value: Value) -> Linear {
        let facts = &self.facts[value.index()];
        match facts.sum.map(|sum| &self.sums[sum as usize]) {
            _ if facts.range.low == facts.range.high => Linear { constant: facts.range.low, ..Linear::default() },
            Some(linear) if linear.terms.len() <= MOST_TERMS => linear.clone(),
            _ => Linear { terms: smallvec::smallvec![(value, 1)], constant: 0 },
        }
    }

    fn linear_range(&self, linear: &Linear) -> Range {
        let (mut low, mut high) = (i128::from(linear.constant), i128::from(linear.constant));
        for &(value, coefficient) in &linear.terms {
            let range = self.range(value);
            let [a, b] = [range.low, range.high].map(|bound| i128::from(bound) * i128::from(coefficient));
            (low, high) = (low.saturating_add(a.min(b)), high.saturating_add(a.max(b)));
        }
        Range::wide(low, high)
    }

    /// `(x, c)` if `value` is `kind` of an `x` that is not negative and a positive constant `c`.
    fn by_constant(&self, value: Value, kind: OpKind) -> Option<(Value, i64)> {
        let op = self.defined_by(value, kind).map(BinaryOp::new).filter(|op| self.range(op.lhs()).low >= 0)?;
        Some((op.lhs(), self.constant_int(op.rhs()).filter(|&divisor| divisor > 0)?))
    }

    /// Turns `(x / c) * c + x % c` back into `x`, so that a reshape of contiguous memory costs nothing.
    fn recombine(&mut self, linear: Linear) -> Linear {
        for &(value, coefficient) in &linear.terms {
            let Some((x, divisor)) = self.by_constant(value, OpKind::RemUI).filter(|_| linear.terms.len() > 1) else {
                continue;
            };
            let quotient = self.div_rem(x, divisor).0;
            let quotient = self.linear(quotient);
            let mut joined = linear.clone().plus(&quotient, coefficient.wrapping_mul(-divisor));
            if !quotient.terms.is_empty() && joined.terms.len() + quotient.terms.len() == linear.terms.len() {
                joined.terms.retain(|term| term.0 != value);
                return self.recombine(joined.plus(&self.linear(x), coefficient));
            }
        }
        linear
    }

    fn materialize(&mut self, linear: Linear) -> Value {
        let mut linear = self.recombine(linear);
        linear.terms.sort_by_key(|&(value, _)| (self.level(value), value));
        let (mut sum, mut so_far) = (None, Linear::default());
        for &(value, coefficient) in &linear.terms {
            let alone = Linear { terms: smallvec::smallvec![(value, coefficient)], constant: 0 };
            let term = if coefficient == 1 { value } else { self.step(OpKind::MulI, value, coefficient, alone) };
            so_far.terms.push((value, coefficient));
            sum = Some(sum.map_or(term, |sum| self.with_linear(Op::new(OpKind::AddI, &[sum, term]), so_far.clone())));
        }
        match sum {
            None => self.index(linear.constant),
            Some(sum) if linear.constant == 0 => sum,
            Some(sum) => self.step(OpKind::AddI, sum, linear.constant, linear),
        }
    }

    fn step(&mut self, kind: OpKind, value: Value, constant: i64, linear: Linear) -> Value {
        let constant = self.index(constant);
        self.with_linear(Op::new(kind, &[value, constant]), linear)
    }

    fn with_linear(&mut self, op: Op, linear: Linear) -> Value {
        let value = self.shared(op, Type::INDEX);
        match &mut self.facts[value.index()].sum {
            Some(known) => self.sums[*known as usize] = linear,
            unknown => {
                *unknown = Some(self.sums.len() as u32);
                self.sums.push(linear);
            }
        }
        value
    }

    /// `a + factor * b`
    pub fn add_scaled(&mut self, a: Value, b: Value, factor: i64) -> Value {
        self.materialize(self.linear(a).plus(&self.linear(b), factor))
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.add_scaled(a, b, 1)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.add_scaled(a, b, -1)
    }

    /// `a * factor + constant`
    pub fn affine(&mut self, a: Value, factor: i64, constant: i64) -> Value {
        self.materialize(Linear { constant, ..Linear::default() }.plus(&self.linear(a), factor))
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        let (x, y) = (self.linear(a), self.linear(b));
        match (x.terms.is_empty(), y.terms.is_empty()) {
            (true, _) => self.affine(b, x.constant, 0),
            (_, true) => self.affine(a, y.constant, 0),
            // Multiplying term by term lets the parts that a loop does not change move out of it.
            _ if x.terms.len() * y.terms.len() <= 4 => {
                let mut product =
                    Linear::default().plus(&x, y.constant).plus(&Linear { constant: 0, ..y.clone() }, x.constant);
                for (&(p, m), &(q, n)) in x.terms.iter().flat_map(|p| y.terms.iter().map(move |q| (p, q))) {
                    let term = self.shared(Op::new(OpKind::MulI, &[p.min(q), p.max(q)]), Type::INDEX);
                    product = product.plus(&self.linear(term), m.wrapping_mul(n));
                }
                self.materialize(product)
            }
            _ => self.shared(Op::new(OpKind::MulI, &[a.min(b), a.max(b)]), Type::INDEX),
        }
    }

    pub fn product(&mut self, factors: &[Value]) -> Value {
        let one = self.index(1);
        factors.iter().fold(one, |product, &factor| self.mul(product, factor))
    }

    /// The product of sizes, after an assertion that it is within the limit on elements.
    pub fn checked_product(&mut self, sizes: &[Value]) -> Value {
        let (mut product, limit) = (self.index(1), self.index(Range::DIMENSION.high));
        for &size in sizes {
            if i128::from(self.range(product).high) * i128::from(self.range(size).high) > Range::DIMENSION.high.into() {
                let divisor = self.at_least(size, 1);
                let most = self.div(limit, divisor);
                let fits = self.cmpi(IntPredicate::Sle, product, most);
                self.assert(fits, "this tensor has too many elements");
            }
            product = self.mul(product, size);
        }
        product
    }

    /// The quotient and remainder of `value`, which is not negative, by a positive constant.
    pub(super) fn div_rem(&mut self, value: Value, divisor: i64) -> (Value, Value) {
        let linear = self.linear(value);
        let (mut whole, mut rest) = linear.split(divisor);
        let mut range = self.linear_range(&rest);
        if range.low.div_euclid(divisor) == range.high.div_euclid(divisor) {
            let carry = range.low.div_euclid(divisor);
            (whole.constant, rest.constant) = (whole.constant + carry, rest.constant - carry * divisor);
            return (self.materialize(whole), self.materialize(rest));
        }
        if range.low < 0 {
            (whole, rest) = (Linear::default(), linear);
            range = self.range(value);
        }
        let (quotient, remainder) = self.div_rem_of_rest(rest, range, divisor);
        (self.materialize(whole.plus(&self.linear(quotient), 1)), remainder)
    }

    fn div_rem_of_rest(&mut self, rest: Linear, range: Range, divisor: i64) -> (Value, Value) {
        for factor in rest
            .terms
            .iter()
            .map(|term| gcd(divisor, term.1 % divisor))
            .filter(|&factor| 1 < factor && factor < divisor)
        {
            let (high, low) = rest.split(factor);
            let low_range = self.linear_range(&low);
            if low_range.low >= 0 && low_range.high < factor && self.linear_range(&high).low >= 0 {
                let high = self.materialize(high);
                let (quotient, remainder) = self.div_rem(high, divisor / factor);
                return (quotient, self.materialize(low.plus(&self.linear(remainder), factor)));
            }
        }
        let value = self.materialize(rest);
        self.assume(value, range);
        if let Some((x, modulus)) = self.by_constant(value, OpKind::RemUI).filter(|found| found.1 % divisor == 0) {
            let (quotient, remainder) = self.div_rem(x, divisor);
            return (self.div_rem(quotient, modulus / divisor).1, remainder);
        }
        let nested =
            self.by_constant(value, OpKind::DivUI).and_then(|(x, first)| Some((x, first.checked_mul(divisor)?)));
        let [quotient, remainder] =
            [(OpKind::DivUI, nested.unwrap_or((value, divisor))), (OpKind::RemUI, (value, divisor))].map(
                |(kind, (x, by))| {
                    let by = self.index(by);
                    self.shared(Op::new(kind, &[x, by]), Type::INDEX)
                },
            );
        (quotient, remainder)
    }

    /// The range of `a - b`, which is tighter than their own ranges give where they share terms.
    pub(super) fn difference(&self, a: Value, b: Value) -> Range {
        let (x, y) = (self.range(a), self.range(b));
        let apart = Range::wide(i128::from(x.low) - i128::from(y.high), i128::from(x.high) - i128::from(y.low));
        if self.ty(a) != Type::INDEX || apart == Range::ANY {
            return apart;
        }
        let joint = self.linear_range(&self.linear(a).plus(&self.linear(b), -1));
        Range { low: apart.low.max(joint.low), high: apart.high.min(joint.high) }
    }

    pub fn div(&mut self, a: Value, b: Value) -> Value {
        self.op(OpKind::DivUI, &[a, b])
    }

    pub fn rem(&mut self, a: Value, b: Value) -> Value {
        self.op(OpKind::RemUI, &[a, b])
    }

    pub fn div_by(&mut self, a: Value, divisor: i64) -> Value {
        let divisor = self.index(divisor);
        self.div(a, divisor)
    }

    pub fn div_ceil_by(&mut self, a: Value, divisor: i64) -> Value {
        let raised = self.affine(a, 1, divisor - 1);
        self.div_by(raised, divisor)
    }

    /// The greatest multiple of `step` that is at most `a`.
    pub fn round_down(&mut self, a: Value, step: i64) -> Value {
        let steps = self.div_by(a, step);
        self.affine(steps, step, 0)
    }

    /// The bounds from `first` up to `first + length`, or up to `end` if that comes sooner.
    pub fn span(&mut self, first: Value, length: i64, end: Value) -> [Value; 2] {
        let last = self.affine(first, 1, length);
        [first, self.min(last, end)]
    }

    pub fn min(&mut self, a: Value, b: Value) -> Value {
        self.op(OpKind::MinSI, &[a, b])
    }

    pub fn max(&mut self, a: Value, b: Value) -> Value {
        self.op(OpKind::MaxSI, &[a, b])
    }

    pub fn at_least(&mut self, a: Value, bound: i64) -> Value {
        let bound = self.index(bound);
        self.max(a, bound)
    }

    pub fn at_most(&mut self, a: Value, bound: i64) -> Value {
        let bound = self.index(bound);
        self.min(a, bound)
    }

    /// Whether `0 <= index < extent`.
    pub fn within(&mut self, index: Value, extent: Value) -> Value {
        let zero = self.index(0);
        let conditions = [self.cmpi(IntPredicate::Sge, index, zero), self.cmpi(IntPredicate::Slt, index, extent)];
        self.all(&conditions)
    }

    /// The row-major position of `index` in a box of `extents`.
    pub fn flatten(&mut self, index: &[Value], extents: &[Value]) -> Value {
        let (mut sum, mut stride) = (Linear::default(), self.index(1));
        for (axis, &at) in index.iter().enumerate().rev() {
            sum = match self.constant_int(stride) {
                Some(stride) => sum.plus(&self.linear(at), stride),
                None => {
                    let term = self.mul(at, stride);
                    sum.plus(&self.linear(term), 1)
                }
            };
            if axis > 0 {
                stride = self.mul(stride, extents[axis]);
            }
        }
        self.materialize(sum)
    }

    /// Each index of a box of these sizes, in row-major order.
    pub fn every_index(&mut self, sizes: &[i64]) -> Vec<Values> {
        let extents = self.indices(sizes);
        let index = |position| {
            let position = self.index(position);
            self.unflatten(position, &extents)
        };
        (0..sizes.iter().product()).map(index).collect()
    }

    /// The index at a row-major position in a box of `extents`.
    pub fn unflatten(&mut self, mut position: Value, extents: &[Value]) -> Values {
        let mut index = Values::from_elem(position, extents.len());
        for (axis, &extent) in extents.iter().enumerate().skip(1).rev() {
            let extent = self.at_least(extent, 1);
            index[axis] = self.rem(position, extent);
            position = self.div(position, extent);
            index[0] = position;
        }
        if extents.first().is_some_and(|&extent| self.constant_int(extent) == Some(1)) {
            index[0] = self.index(0);
        }
        index
    }
}
