//! Formulas on scalar floats, which build core ops.

use std::cell::RefCell;

use weir_dialects::{Element, FloatPredicate, IntPredicate, Op, OpKind, Type, Value, Values};

use crate::emit::{Emit, Hoisting};
use crate::formula::{Formula, Handle, Operand};

pub(super) struct Formulas<'e>(RefCell<&'e mut Emit>);

impl<'e> Formulas<'e> {
    pub fn new(emit: &'e mut Emit) -> Self {
        Formulas(RefCell::new(emit))
    }

    /// `value`, widened to `element`.
    pub fn real(&self, value: Value, element: Element) -> Real<'_, 'e> {
        Formula(Scalar { formulas: self, value: self.0.borrow_mut().cast(OpKind::ExtF, value, element) })
    }

    /// Each of `values`, as it is.
    pub fn all(&self, values: &[Value]) -> Vec<Real<'_, 'e>> {
        values.iter().map(|&value| Formula(Scalar { formulas: self, value })).collect()
    }
}

/// A float, the `i1` that a comparison gives, or an integer that counts.
pub(super) type Real<'f, 'e> = Formula<Scalar<'f, 'e>>;

#[derive(Clone, Copy)]
pub(super) struct Scalar<'f, 'e> {
    formulas: &'f Formulas<'e>,
    value: Value,
}

impl Scalar<'_, '_> {
    fn build(self, build: impl FnOnce(&mut Emit) -> Value) -> Self {
        Scalar { value: build(&mut self.formulas.0.borrow_mut()), ..self }
    }
}

impl Handle for Scalar<'_, '_> {
    fn element(self) -> Element {
        self.formulas.0.borrow().ty(self.value).element()
    }

    fn constant(self, bits: u64) -> Self {
        self.build(|emit| emit.constant(emit.ty(self.value), bits))
    }

    fn apply<const N: usize>(kind: OpKind, operands: [Self; N]) -> Self {
        operands[0].build(|emit| emit.op(kind, &operands.map(|operand| operand.value)))
    }

    fn compare_ints(self, predicate: IntPredicate, other: Self) -> Self {
        self.build(|emit| emit.cmpi(predicate, self.value, other.value))
    }

    fn compare_floats(self, predicate: FloatPredicate, other: Self) -> Self {
        self.build(|emit| emit.cmpf(predicate, self.value, other.value))
    }
}

macro_rules! functions {
    ($($unary:ident $unary_kind:ident)*; $($binary:ident $binary_kind:ident)*) => {
        $(pub fn $unary(self) -> Self {
            self.unary(OpKind::$unary_kind)
        })*

        $(pub fn $binary(self, other: impl Operand<Scalar<'f, 'e>>) -> Self {
            self.binary(OpKind::$binary_kind, other)
        })*
    };
}

impl<'f, 'e> Real<'f, 'e> {
    functions! {
        cbrt Cbrt floor Floor round RoundEven exp Exp expm1 ExpM1 log Log log1p Log1p
        sin Sin cos Cos tan Tan sinh Sinh cosh Cosh asinh Asinh erf Erf erfc Erfc;
        atan2 Atan2 pow PowF
    }

    /// As [`Formula::unless`], for a `special` that is costly and seldom needed. It is computed only if some lane needs it.
    pub fn unless_rarely(self, condition: Self, special: impl FnOnce() -> Self) -> Self {
        let emit = &self.0.formulas.0;
        let arm = |value: Box<dyn FnOnce() -> Self + '_>| {
            let region = emit.borrow_mut().enter(&[], Hoisting::Constants).0;
            let value = value().0.value;
            emit.borrow_mut().leave(OpKind::Yield, &[value]);
            region
        };
        let regions = [arm(Box::new(special)), arm(Box::new(|| self))];
        let choice = Op::new(OpKind::If, &[condition.0.value]).with_regions(&regions);
        let ty = self.element().into();
        Formula(self.0.build(|emit| emit.push(choice, &[ty])[0]))
    }

    /// What `body` makes of `state` when it has been applied so many times, in a loop.
    pub fn repeat(count: usize, state: &[Self], body: impl FnOnce(Vec<Self>) -> Vec<Self>) -> Vec<Self> {
        let formulas = state[0].0.formulas;
        let values = |numbers: &[Self]| -> Values { numbers.iter().map(|number| number.value()).collect() };
        let initial = values(state);
        let types = formulas.0.borrow().types(initial.iter().copied());
        let (region, args) = formulas.0.borrow_mut().enter(&[&[Type::INDEX], &types[..]].concat(), Hoisting::Pure);
        let next = values(&body(formulas.all(&args[1..])));
        let mut emit = formulas.0.borrow_mut();
        emit.leave(OpKind::Yield, &next);
        let operands = [emit.indices(&[0, count as i64, 1]), initial].concat();
        formulas.all(&emit.push(Op::new(OpKind::For, &operands).with_regions(&[region]), &types))
    }

    /// A constant `i32`, in the same builder.
    pub fn int32(self, number: u64) -> Self {
        Formula(self.0.build(|emit| emit.constant(Type::I32, number)))
    }

    /// The greatest power of two that is at most this positive, normal number.
    pub fn without_fraction(self) -> Self {
        let (element, exponent_bits) = (self.element(), self.format().encode(f64::INFINITY));
        Formula(self.0.build(|emit| {
            let bits = emit.cast(OpKind::Bitcast, self.value(), Element::integer(element.bits()).expect("a width"));
            let exponent = emit.with_constant(OpKind::AndI, bits, exponent_bits as i64);
            emit.cast(OpKind::Bitcast, exponent, element)
        }))
    }

    pub fn value(self) -> Value {
        self.0.value
    }

    /// The polynomial with these coefficients, the highest first.
    pub fn polynomial(self, terms: &[f64]) -> Self {
        terms[1..].iter().fold(self.constant(terms[0]), |sum, &term| sum.fma(self, term))
    }

    /// Rounded to `element`.
    pub fn finish(self, element: Element) -> Value {
        let Scalar { formulas, value } = self.0;
        if self.element() == Element::I1 { value } else { formulas.0.borrow_mut().cast(OpKind::TruncF, value, element) }
    }
}
