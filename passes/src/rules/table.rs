//! The rewrite rules. The folder applies them, and `fold/soundness.rs` tests each of them.
//!
//! A rule applies where the target finds its right side no dearer than what it replaces, and the cheapest wins; of
//! equals, the first. Ops on constants cost nothing, since they fold. No rule applies to an op that may trap.

use weir_dialects::Element;

use super::Variable::{self, *};
use super::division::Reciprocal;
use super::{Bound, Match, Pattern, Rule, rules};
use crate::analysis::range::Range;

impl Bound {
    fn width(self) -> u64 {
        self.ty.element().bits().into()
    }

    fn is_natural(self) -> bool {
        self.range.low >= 0
    }

    fn is_power_of_two(self) -> bool {
        self.bits.is_power_of_two()
    }

    fn signed(self) -> i64 {
        self.range.low
    }

    /// As a shift count, which wraps.
    fn count(self) -> u64 {
        self.bits % self.width()
    }

    /// Every bit that may be set.
    fn possible_bits(self) -> u64 {
        let highest = if self.is_natural() { self.range.high as u64 } else { self.ty.element().truncate(u64::MAX) };
        u64::MAX.checked_shr(highest.leading_zeros()).unwrap_or(0)
    }

    fn float(self) -> f64 {
        self.ty.element().float_format().map_or(f64::NAN, |format| format.decode(self.bits))
    }
}

impl Match {
    fn width(&self) -> u64 {
        self.ty.element().bits().into()
    }

    fn is_bool(&self) -> bool {
        self.ty.element() == Element::I1
    }

    fn has_type_of(&self, variable: Variable) -> bool {
        self[variable].ty == self.ty
    }

    fn is_at_most(&self, a: Variable, b: Variable) -> bool {
        self[a].range.high <= self[b].range.low
    }

    /// Of `c`, for any unsigned `x` in its range, if a multiplication is the way to divide by it.
    fn reciprocal(&self) -> Option<Reciprocal> {
        let bits = self.width() as u32 - u32::from(self[X].is_natural());
        (self[C].signed() > 2 && !self[C].is_power_of_two())
            .then(|| Reciprocal::new(self[C].bits, self.ty.element(), bits))
    }

    fn multiplier_bits(&self) -> Option<u64> {
        self.reciprocal().map(|reciprocal| u64::from(reciprocal.multiplier.ilog2()) + 1)
    }

    fn multiplier(&self) -> u64 {
        self.reciprocal().map_or(0, |reciprocal| reciprocal.multiplier as u64)
    }

    fn shift(&self) -> u64 {
        self.reciprocal().map_or(0, |reciprocal| reciprocal.shift)
    }

    /// The same match with `x` as a magnitude, for a signed division.
    fn magnitudes(&self) -> Match {
        let mut found = *self;
        found.variables[X as usize] = Some(Bound { range: Range::exactly(0), ..self[X] });
        found
    }

    /// Whether dividing by `c` is exactly multiplying by its reciprocal.
    fn has_exact_reciprocal(&self) -> bool {
        let format = self.ty.element().float_format();
        let reciprocal = 1.0 / self[C].float();
        let is_power_of_two =
            reciprocal.is_normal() && reciprocal.to_bits() << 12 == 0 && self[C].float().to_bits() << 12 == 0;
        is_power_of_two && format.is_some_and(|format| format.decode(format.encode(reciprocal)) == reciprocal)
    }
}

pub static RULES: &[Rule] = rules! { m:
    // Identities.
    (addi x 0) => x;
    (subi x 0) => x;
    (subi x x) => 0;
    (muli x 1) => x;
    (muli x ones) => (subi 0 x);
    (andi x x) => x;
    (andi x c) => x if m[X].possible_bits() & !m[C].bits == 0;
    (andi x c) => 0 if m[X].possible_bits() & m[C].bits == 0;
    (ori x 0) => x;
    (ori x x) => x;
    (ori x c) => c if m[X].possible_bits() & !m[C].bits == 0;
    (xori x 0) => x;
    (xori x x) => 0;
    (shli x c) => x if m[C].count() == 0;
    (shrui x c) => x if m[C].count() == 0;
    (shrsi x c) => x if m[C].count() == 0;
    (minsi x x) => x;
    (maxsi x x) => x;
    (minui x x) => x;
    (maxui x x) => x;
    (minui x ones) => x;
    (maxui x 0) => x;
    (divui x 1) => x;
    (divsi x 1) => x;
    (ceildivui x 1) => x;
    (ceildivsi x 1) => x;
    (floordivsi x 1) => x;
    (divui x x) => 1;
    (remui x x) => 0;
    (mului_extended x 1) => 0;
    (mulsi_extended x 0) => 0;
    (addui_extended x 0) => 0;

    // Cancellation and absorption.
    (subi (addi x y) y) => x;
    (addi (subi x y) y) => x;
    (subi x (subi x y)) => y;
    (subi x (addi x y)) => (subi 0 y);
    (subi (subi x y) x) => (subi 0 y);
    (subi (addi x y) (addi x z)) => (subi y z);
    (addi x (subi 0 y)) => (subi x y);
    (subi x (subi 0 y)) => (addi x y);
    (subi 0 (subi x y)) => (subi y x);
    (xori (xori x y) y) => x;
    (xori (xori x y) (xori x z)) => (xori y z);
    (andi (andi x y) y) => (andi x y);
    (ori (ori x y) y) => (ori x y);
    (andi (ori x y) y) => y;
    (ori (andi x y) y) => y;
    (andi (xori x ones) x) => 0;
    (ori (xori x ones) x) => ones;
    (andi (xori x ones) (xori y ones)) => (xori (ori x y) ones);
    (ori (xori x ones) (xori y ones)) => (xori (andi x y) ones);
    (minsi (minsi x y) y) => (minsi x y);
    (maxsi (maxsi x y) y) => (maxsi x y);
    (minui (minui x y) y) => (minui x y);
    (maxui (maxui x y) y) => (maxui x y);
    (minsi (maxsi x y) y) => y;
    (maxsi (minsi x y) y) => y;
    (minui (maxui x y) y) => y;
    (maxui (minui x y) y) => y;
    (absi (absi x)) => (absi x);
    (absi (subi 0 x)) => (absi x);

    // Constants come together.
    (addi (addi x c) d) => (addi x (addi c d));
    (addi (subi x c) d) => (addi x (subi d c));
    (addi (subi c x) d) => (subi (addi c d) x);
    (subi (addi x c) d) => (addi x (subi c d));
    (subi (subi x c) d) => (subi x (addi c d));
    (subi (subi c x) d) => (subi (subi c d) x);
    (subi d (addi x c)) => (subi (subi d c) x);
    (subi d (subi x c)) => (subi (addi d c) x);
    (subi d (subi c x)) => (addi x (subi d c));
    (muli (muli x c) d) => (muli x (muli c d));
    (muli (shli x c) d) => (muli x (shli d c));
    (addi (muli x c) (muli x d)) => (muli x (addi c d));
    (andi (andi x c) d) => (andi x (andi c d));
    (ori (ori x c) d) => (ori x (ori c d));
    (xori (xori x c) d) => (xori x (xori c d));
    (andi (ori x c) d) => (andi x d) if m[C].bits & m[D].bits == 0;
    (andi (shli x c) d) => 0 if m[D].bits >> m[C].count() == 0;
    (minsi (minsi x c) d) => (minsi x (minsi c d));
    (maxsi (maxsi x c) d) => (maxsi x (maxsi c d));
    (minui (minui x c) d) => (minui x (minui c d));
    (maxui (maxui x c) d) => (maxui x (maxui c d));
    (shli (shli x c) d) => (shli x [m[C].count() + m[D].count()]) if m[C].count() + m[D].count() < m.width();
    (shli (shli x c) d) => 0 if m[C].count() + m[D].count() >= m.width();
    (shrui (shrui x c) d) => (shrui x [m[C].count() + m[D].count()]) if m[C].count() + m[D].count() < m.width();
    (shrsi (shrsi x c) d) => (shrsi x [(m[C].count() + m[D].count()).min(m.width() - 1)]);
    (shrui (shli x c) c) => (andi x (shrui ones c));
    (shli (shrui x c) c) => (andi x (shli ones c));

    // Ranges.
    (minsi x y) => x if m.is_at_most(X, Y);
    (maxsi x y) => y if m.is_at_most(X, Y);
    (minui x y) => x if m.is_at_most(X, Y) && m[X].is_natural();
    (maxui x y) => y if m.is_at_most(X, Y) && m[X].is_natural();
    (absi x) => x if m[X].is_natural();
    (remui x y) => x if m[X].is_natural() && m[X].range.high < m[Y].range.low;
    (divsi x y) => (divui x y) if m[X].is_natural() && m[Y].range.low > 0;
    (remsi x y) => (remui x y) if m[X].is_natural() && m[Y].range.low > 0;
    (floordivsi x y) => (divui x y) if m[X].is_natural() && m[Y].range.low > 0;
    (shrsi x y) => (shrui x y) if m[X].is_natural();

    // Strength, and division by constants.
    (muli x c) => (shli x (cttz c)) if m[C].is_power_of_two();
    (divui x c) => (shrui x (cttz c)) if m[C].is_power_of_two();
    (remui x c) => (andi x (subi c 1)) if m[C].is_power_of_two();
    (floordivsi x c) => (shrsi x (cttz c)) if m[C].is_power_of_two() && m[C].signed() > 0;
    (divui x c) => (extui (uge x c)) if m[C].signed() < 0;
    (divui x c) => (shrui (mului_extended x [m.multiplier()]) [m.shift()]) if m.multiplier_bits().is_some_and(|bits| bits <= m.width());
    (divui x c) => (shrui (addi (shrui (subi x (mului_extended x [m.multiplier()])) 1) (mului_extended x [m.multiplier()])) [m.shift() - 1])
        if m.multiplier_bits().is_some_and(|bits| bits > m.width());
    (divsi x c) => (shrsi (addi x (andi (shrsi x [m.width() - 1]) (subi c 1))) (cttz c)) if m[C].is_power_of_two() && m[C].signed() > 1;
    (divsi x c) => (subi (shrsi (mulsi_extended x [m.magnitudes().multiplier()]) [m.magnitudes().shift()]) (shrsi x [m.width() - 1]))
        if m.magnitudes().multiplier_bits().is_some_and(|bits| bits < m.width());
    (divsi x c) => (subi (shrsi (addi (mulsi_extended x [m.magnitudes().multiplier()]) x) [m.magnitudes().shift()]) (shrsi x [m.width() - 1]))
        if m.magnitudes().multiplier_bits().is_some_and(|bits| bits == m.width());
    (remui x c) => (subi x (muli (divui x c) c)) if m[C].bits > 1;
    (remsi x c) => (subi x (muli (divsi x c) c)) if m[C].signed() > 1;

    // Casts. One between integers goes to whatever width its place needs.
    (trunci (trunci x)) => (trunci x);
    (trunci (extsi x)) => (extsi x);
    (trunci (extui x)) => (extui x);
    (extsi (extsi x)) => (extsi x);
    (extui (extui x)) => (extui x);
    (extsi (extui x)) => (extui x);
    (andi (extui x) (extui y)) => (extui (andi x y)) if m[X].ty == m[Y].ty;
    (ori (extui x) (extui y)) => (extui (ori x y)) if m[X].ty == m[Y].ty;
    (xori (extui x) (extui y)) => (extui (xori x y)) if m[X].ty == m[Y].ty;
    (andi (extsi x) (extsi y)) => (extsi (andi x y)) if m[X].ty == m[Y].ty;
    (ori (extsi x) (extsi y)) => (extsi (ori x y)) if m[X].ty == m[Y].ty;
    (xori (extsi x) (extsi y)) => (extsi (xori x y)) if m[X].ty == m[Y].ty;
    (bitcast (bitcast x)) => x if m.has_type_of(X);
    (sitofp (extsi x)) => (sitofp x) if m[X].ty.element() != Element::Index;
    (sitofp (extui x)) => (uitofp x);
    (uitofp (extui x)) => (uitofp x);
    (uitofp x) => (sitofp x) if m[X].is_natural();
    (truncf (extf x)) => x if m.has_type_of(X) && matches!(m.ty.element(), Element::F32 | Element::F16 | Element::BF16);

    // Comparisons.
    (eq x x) => 1;
    (ne x x) => 0;
    (slt x x) => 0;
    (sle x x) => 1;
    (ult x x) => 0;
    (ule x x) => 1;
    (ne x 0) => x if m.has_type_of(X);
    (eq x 1) => x if m.has_type_of(X);
    (eq x 0) => (xori x 1) if m.has_type_of(X);
    (eq (addi x c) d) => (eq x (subi d c));
    (ne (addi x c) d) => (ne x (subi d c));
    (eq (xori x c) d) => (eq x (xori d c));
    (ne (xori x c) d) => (ne x (xori d c));
    (eq (subi x y) 0) => (eq x y);
    (ne (subi x y) 0) => (ne x y);
    (eq (xori x y) 0) => (eq x y);
    (ne (xori x y) 0) => (ne x y);
    (eq (extui x) 0) => (eq x 0);
    (ne (extui x) 0) => (ne x 0);
    (eq (extsi x) 0) => (eq x 0);
    (ne (extsi x) 0) => (ne x 0);
    (eq (extui x) (extui y)) => (eq x y) if m[X].ty == m[Y].ty;
    (ne (extui x) (extui y)) => (ne x y) if m[X].ty == m[Y].ty;
    (eq (extsi x) (extsi y)) => (eq x y) if m[X].ty == m[Y].ty;
    (ne (extsi x) (extsi y)) => (ne x y) if m[X].ty == m[Y].ty;
    (xori (eq x y) 1) => (ne x y);
    (xori (ne x y) 1) => (eq x y);
    (xori (slt x y) 1) => (sge x y);
    (xori (sle x y) 1) => (sgt x y);
    (xori (ult x y) 1) => (uge x y);
    (xori (ule x y) 1) => (ugt x y);
    (xori (oeq x y) 1) => (une x y);
    (xori (une x y) 1) => (oeq x y);
    (xori (one x y) 1) => (ueq x y);
    (xori (ueq x y) 1) => (one x y);
    (xori (olt x y) 1) => (fule y x);
    (xori (ole x y) 1) => (fult y x);
    (xori (fult x y) 1) => (ole y x);
    (xori (fule x y) 1) => (olt y x);
    (xori (ord x y) 1) => (uno x y);
    (xori (uno x y) 1) => (ord x y);
    (never x y) => 0;
    (always x y) => 1;
    (olt x x) => 0;
    (one x x) => 0;
    (ueq x x) => 1;
    (fule x x) => 1;

    // Selects.
    (select x 1 0) => (extui x) if m.ty.element().is_integer();
    (select x ones 0) => (extsi x) if m.ty.element().is_integer();
    (select x 0 1) => (xori x 1) if m.is_bool();
    (select x y 0) => (andi x y) if m.is_bool();
    (select x 1 y) => (ori x y) if m.is_bool();
    (select (xori x 1) y z) => (select x z y);
    (select x (select x y z) z) => (select x y z);
    (select x y (select x y z)) => (select x y z);
    (select (eq x y) x y) => y;
    (select (ne x y) x y) => x;
    (select (slt x y) x y) => (minsi x y);
    (select (sle x y) x y) => (minsi x y);
    (select (sgt x y) x y) => (maxsi x y);
    (select (sge x y) x y) => (maxsi x y);
    (select (ult x y) x y) => (minui x y);
    (select (ule x y) x y) => (minui x y);
    (select (ugt x y) x y) => (maxui x y);
    (select (uge x y) x y) => (maxui x y);
    (select (slt x 0) (subi 0 x) x) => (absi x);

    // Floats, exactly.
    (addf x {-0.0}) => x;
    (subf x 0.0) => x;
    (mulf x 1.0) => x;
    (divf x 1.0) => x;
    (divf x c) => (mulf x (divf 1.0 c)) if m.has_exact_reciprocal();
    (negf (negf x)) => x;
    (addf x (negf y)) => (subf x y);
    (subf x (negf y)) => (addf x y);
    (mulf (negf x) (negf y)) => (mulf x y);
    (divf (negf x) (negf y)) => (divf x y);
    (mulf (negf x) c) => (mulf x (negf c));
    (mulf (absf x) (absf x)) => (mulf x x);
    (fma x 1.0 y) => (addf x y);
    (absf (absf x)) => (absf x);
    (absf (negf x)) => (absf x);
    (absf (copysign x y)) => (absf x);
    (copysign x x) => x;
    (copysign (absf x) y) => (copysign x y);
    (copysign (negf x) y) => (copysign x y);
    (copysign x c) => (absf x) if m[C].float() > 0.0;
    (minimumf x x) => x;
    (maximumf x x) => x;
    (minnumf x x) => x;
    (maxnumf x x) => x;
    (minimumf x c) => x if m[C].float() == f64::INFINITY;
    (maximumf x c) => x if m[C].float() == f64::NEG_INFINITY;
    (minnumf x c) => x if m[C].float().is_nan();
    (maxnumf x c) => x if m[C].float().is_nan();
    (floor (floor x)) => (floor x);
    (ceil (ceil x)) => (ceil x);
    (trunc (trunc x)) => (trunc x);
    (round (round x)) => (round x);
    (roundeven (roundeven x)) => (roundeven x);
    (powf x 0.0) => 1.0;

    // Floats, where the program allows another result.
    (addf x 0.0) => x with [NoSignedZeros];
    (subf 0.0 x) => (negf x) with [NoSignedZeros];
    (subf x x) => 0.0 with [NoNans];
    (mulf x 0.0) => 0.0 with [NoNans NoInfinities NoSignedZeros];
    (divf x c) => (mulf x (divf 1.0 c)) with [Reciprocal];
    (addf (addf x c) d) => (addf x (addf c d)) with [Reassociate];
    (mulf (mulf x c) d) => (mulf x (mulf c d)) with [Reassociate];
    (subf (addf x y) y) => x with [Reassociate NoNans NoInfinities NoSignedZeros];
    (addf (mulf x y) z) => (fma x y z) with [Contract];
    (subf (mulf x y) c) => (fma x y (negf c)) with [Contract];
    (uno x y) => 0 with [NoNans];
    (ord x y) => 1 with [NoNans];
    (powf x 1.0) => x with [Approximate];
    (powf x 2.0) => (mulf x x) with [Approximate];
    (powf x 0.5) => (sqrt x) with [Approximate NoInfinities NoSignedZeros];
};
