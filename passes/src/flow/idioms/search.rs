//! `argmax` and `argmin`.
//!
//! A front end writes them as one reduction of pairs of a value and its position, which must run in order. Here that
//! becomes two reductions that may run in any order, and so on vectors:
//!
//! ```text
//! %extreme  = reduce(k) { x[k] } by max
//! %position = reduce(k) { x[k] == extreme || isnan(x[k]) ? k : none } by min
//! ```
//!
//! The combiner is recognised by its meaning. It takes the pair so far, `(a, i)`, and the next, `(b, j)`. If it only
//! compares them and chooses among them, then its results depend on nothing but a few [`Case`]s: how `a` compares with
//! `b`, and whether `i < j` or `i == j`, for positions never fall. An analysis of the e-graph gives each term its table of
//! outcomes in all cases, and merges the terms with equal tables. The combiner is a search if its results are then in the
//! classes of a search's.
//!
//! Front ends differ on NaNs. The two reductions take the first NaN for the extreme, as NumPy and JAX do. A combiner that
//! is a search only among numbers gets them too, and runs as it was written on each row whose extreme is a NaN.

use std::cmp::Ordering;

use egg::{Analysis, DidMerge, EGraph, Id};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use weir_dialects::views::ReduceOp;
use weir_dialects::{
    Element, FloatPredicate, Function, IntPredicate, Mapping, Op, OpKind, Rewrite, Value, Values, rewriter,
};

use super::expressions::{Expressions, Head, Scope, Term};
use crate::analysis::reduction::identity;
use crate::emit::{Control, Emit};
use crate::flow::Plans;
use crate::flow::reducing_map::ReducingMap;

/// A shorter axis gains nothing from vectors.
const SHORTEST_AXIS: i64 = 16;

/// Which of several equal values a search gives. That shows in the sign of a zero.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    /// Whichever the op for the extreme gives.
    Extreme,
    First,
    Last,
}

#[derive(Clone, Copy)]
struct Search<'a> {
    whole: ReducingMap<'a>,
    /// The op that gives the extreme of two values.
    extreme: OpKind,
    kept: Kept,
    /// Whether the combiner, like the two reductions, takes the first NaN for the extreme.
    takes_first_nan: bool,
    /// Which result of the reduction is the value. The other is the position.
    value: usize,
}

struct Searches<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    plans: Plans<Search<'a>>,
}

rewriter!(Searches: Emit);

/// `None` if `function` has no search.
pub fn separate_searches(function: &Function) -> Option<Function> {
    let plans = Plans::find(function, plan)?;
    Some(Searches { out: Emit::like(function), mapping: Mapping::new(function), plans }.rewrite_function())
}

fn plan<'a>(function: &'a Function, op: &'a Op) -> Option<Search<'a>> {
    let whole = ReducingMap::of(function, op).filter(|it| it.reduction.kind == OpKind::Reduce)?;
    let reduce = ReduceOp::new(whole.reduction);
    let (&[extent], 2) = (reduce.extents(), reduce.results.len()) else { return None };
    if function.constant_int(extent).is_some_and(|length| !(SHORTEST_AXIS..=i32::MAX.into()).contains(&length)) {
        return None;
    }
    let value = (0..2).find(|&value| counts_positions(function, reduce, 1 - value))?;
    let extremes: &[OpKind] = match function.ty(reduce.results.get(value)).element().is_float() {
        true => &[OpKind::MaximumF, OpKind::MinimumF],
        false => &[OpKind::MaxSI, OpKind::MinSI, OpKind::MaxUI, OpKind::MinUI],
    };
    let search = |extreme, takes_first_nan| {
        let kept = kept(function, reduce, value, extreme, takes_first_nan)?;
        Some(Search { whole, extreme, kept, takes_first_nan, value })
    };
    extremes.iter().find_map(|&extreme| search(extreme, true).or_else(|| search(extreme, false)))
}

/// Whether the terms of this result are the reduction's counter, and it starts from a position that is no later.
fn counts_positions(function: &Function, reduce: ReduceOp, result: usize) -> bool {
    let is_wide =
        matches!(function.ty(reduce.results.get(result)).element(), Element::I32 | Element::I64 | Element::Index);
    let starts_early = function.constant_int(reduce.initial()[result]).is_some_and(|start| start <= 0);
    if !is_wide || !starts_early {
        return false;
    }
    let mut expressions = Expressions { graph: EGraph::<Term, ()>::default(), function, sees_through: &|_| true };
    let counter = expressions.leaf(function.region_args(reduce.terms())[0]);
    let position = expressions.term(function.yielded(reduce.terms())[result], &mut Scope::default());
    let cast = |kind| expressions.graph.lookup(Term::new(Head::Op(kind), &[counter]));
    [Some(counter), cast(OpKind::IndexCast), cast(OpKind::IndexCastUI)].contains(&Some(position))
}

/// `None` unless the combiner seeks the first `extreme` value. `with_nans`, a NaN must also go before any number.
fn kept(function: &Function, reduce: ReduceOp, value: usize, extreme: OpKind, with_nans: bool) -> Option<Kept> {
    let arguments = function.region_args(reduce.combiner());
    let arguments = [value, 2 + value, 1 - value, 3 - value].map(|at| arguments[at]);
    let outcomes = Outcomes::new(extreme, arguments, with_nans);
    let mut expressions = Expressions { graph: EGraph::new(outcomes), function, sees_through: &|_| false };
    let mut scope = Scope::default();
    let [value, position] =
        [value, 1 - value].map(|at| expressions.term(function.yielded(reduce.combiner())[at], &mut scope));
    expressions.rebuild();
    let graph = &expressions.graph;
    let is = |class: Id, outcome: &dyn Fn(Case) -> Outcome| {
        let known =
            graph.analysis.classes.get(&graph.analysis.table(|_, case| Some(outcome(case))).unwrap_or_default());
        known.is_some_and(|&known| graph.find(known) == graph.find(class))
    };
    let first_position = |case: Case| if case.winner(extreme) == Some(Outcome::B) { Outcome::J } else { Outcome::I };
    let ties = [(Kept::Extreme, Outcome::ExtremeOfEquals), (Kept::First, Outcome::A), (Kept::Last, Outcome::B)];
    let (kept, _) = ties.into_iter().find(|&(_, tie)| is(value, &|case| case.winner(extreme).unwrap_or(tie)))?;
    is(position, &first_position).then_some(kept)
}

/// One way in which the arguments of the combiner can be related.
#[derive(Clone, Copy)]
struct Case {
    /// Of `a` and `b`. `None` if either is a NaN.
    order: Option<Ordering>,
    a_is_nan: bool,
    b_is_nan: bool,
    /// Of `i` and `j`.
    position_order: Ordering,
}

/// What a term is in one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Outcome {
    Truth(bool),
    A,
    B,
    /// The maximum or the minimum of equal floats, which may be zeros of either sign.
    ExtremeOfEquals,
    I,
    J,
}

/// An outcome for each case.
type Table = SmallVec<[Outcome; 12]>;

impl Case {
    /// The value that is further towards the `extreme`. `None` if they are equal.
    fn winner(self, extreme: OpKind) -> Option<Outcome> {
        let seeks_greatest = matches!(extreme, OpKind::MaximumF | OpKind::MaxSI | OpKind::MaxUI);
        let a_wins = match self.order {
            Some(Ordering::Equal) => return None,
            Some(order) => order.is_gt() == seeks_greatest,
            None => self.a_is_nan,
        };
        Some(if a_wins { Outcome::A } else { Outcome::B })
    }

    /// How two outcomes compare, where the inner `None` means unordered. The outer one means unknown.
    fn compare(self, lhs: Outcome, rhs: Outcome) -> Option<Option<Ordering>> {
        use Outcome::{A, B, ExtremeOfEquals, I, J};
        Some(match (lhs, rhs) {
            (ExtremeOfEquals, A | B | ExtremeOfEquals) | (A | B, ExtremeOfEquals) => Some(Ordering::Equal),
            (A, A) => (!self.a_is_nan).then_some(Ordering::Equal),
            (B, B) => (!self.b_is_nan).then_some(Ordering::Equal),
            (A, B) => self.order,
            (B, A) => self.order.map(Ordering::reverse),
            (I, I) | (J, J) => Some(Ordering::Equal),
            (I, J) => Some(self.position_order),
            (J, I) => Some(self.position_order.reverse()),
            _ => return None,
        })
    }
}

/// The analysis that tabulates terms, and merges those with equal tables.
struct Outcomes {
    extreme: OpKind,
    /// `a`, `b`, `i` and `j`.
    arguments: [Value; 4],
    cases: Vec<Case>,
    classes: FxHashMap<Table, Id>,
}

impl Outcomes {
    fn new(extreme: OpKind, arguments: [Value; 4], with_nans: bool) -> Outcomes {
        let ordered = [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|order| (Some(order), false, false));
        let unordered = [(None, true, false), (None, false, true), (None, true, true)];
        let has_nans = with_nans && matches!(extreme, OpKind::MaximumF | OpKind::MinimumF);
        let values = ordered.into_iter().chain(unordered.into_iter().filter(|_| has_nans));
        let cases = values.flat_map(|(order, a_is_nan, b_is_nan)| {
            [Ordering::Less, Ordering::Equal].map(|position_order| Case { order, a_is_nan, b_is_nan, position_order })
        });
        Outcomes { extreme, arguments, cases: cases.collect(), classes: FxHashMap::default() }
    }

    fn has_floats(&self) -> bool {
        matches!(self.extreme, OpKind::MaximumF | OpKind::MinimumF)
    }

    /// Tabulates `outcome`, which gets the number of each case too. Equal integers are one outcome.
    fn table(&self, outcome: impl Fn(usize, Case) -> Option<Outcome>) -> Option<Table> {
        let canonical = |case: Case, outcome| match outcome {
            Outcome::J if case.position_order.is_eq() => Outcome::I,
            Outcome::B | Outcome::ExtremeOfEquals if case.order == Some(Ordering::Equal) && !self.has_floats() => {
                Outcome::A
            }
            _ => outcome,
        };
        self.cases.iter().enumerate().map(|(number, &case)| Some(canonical(case, outcome(number, case)?))).collect()
    }

    fn evaluate(&self, head: Head, operands: &[Outcome], case: Case) -> Option<Outcome> {
        use Outcome::{A, B, I, J, Truth};
        Some(match (head, operands) {
            (Head::Leaf(value), _) => [A, B, I, J][self.arguments.iter().position(|&argument| argument == value)?],
            // Nothing but a truth can be used as one, so the type of the constant needs no check.
            (Head::Integer(bits @ (0 | -1)), _) => Truth(bits != 0),
            (Head::CmpF(predicate), &[lhs, rhs]) => Truth(predicate.holds(case.compare(lhs, rhs)?)),
            (Head::CmpI(predicate), &[lhs, rhs]) => {
                // Positions are signed, since the first may be negative.
                let is_unsigned = matches!(lhs, A | B) && matches!(self.extreme, OpKind::MaxUI | OpKind::MinUI);
                let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
                (is_equality || (predicate != predicate.signed()) == is_unsigned).then_some(())?;
                Truth(predicate.holds(case.compare(lhs, rhs)??))
            }
            (Head::Op(OpKind::AndI), &[Truth(lhs), Truth(rhs)]) => Truth(lhs && rhs),
            (Head::Op(OpKind::OrI), &[Truth(lhs), Truth(rhs)]) => Truth(lhs || rhs),
            (Head::Op(OpKind::XOrI), &[Truth(lhs), Truth(rhs)]) => Truth(lhs != rhs),
            (Head::Op(OpKind::Select), &[Truth(condition), if_true, if_false]) => {
                if condition {
                    if_true
                } else {
                    if_false
                }
            }
            (Head::Op(OpKind::MinSI), &[I | J, I | J]) => {
                if operands.contains(&I) {
                    I
                } else {
                    J
                }
            }
            (Head::Op(kind), [A, B] | [B, A]) if kind == self.extreme => {
                case.winner(kind).unwrap_or(Outcome::ExtremeOfEquals)
            }
            (Head::Op(kind), &[A, A]) if kind == self.extreme => A,
            _ => return None,
        })
    }
}

impl Analysis<Term> for Outcomes {
    /// `None` for a term that does more than compare and choose.
    type Data = Option<Table>;

    fn make(graph: &mut EGraph<Term, Outcomes>, term: &Term, _: Id) -> Option<Table> {
        let tables: Vec<&Table> =
            term.operands.iter().map(|&operand| graph[operand].data.as_ref()).collect::<Option<_>>()?;
        graph.analysis.table(|number, case| {
            let operands: SmallVec<[Outcome; 3]> = tables.iter().map(|table| table[number]).collect();
            graph.analysis.evaluate(term.head, &operands, case)
        })
    }

    /// Only terms with equal tables are ever merged.
    fn merge(&mut self, _: &mut Option<Table>, _: Option<Table>) -> DidMerge {
        DidMerge(false, false)
    }

    fn modify(graph: &mut EGraph<Term, Outcomes>, class: Id) {
        if let Some(table) = graph[class].data.clone() {
            let first = *graph.analysis.classes.entry(table).or_insert(class);
            graph.union(first, class);
        }
    }
}

impl<'a> Rewrite<'a> for Searches<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        match self.plans.take(op) {
            Some(search) => self.separate(search),
            None => self.copy(op),
        }
    }
}

impl<'a> Searches<'a> {
    fn separate(&mut self, search: Search<'a>) {
        let whole = search.whole;
        let extremes = whole.sibling(self, |this, _| {
            let start = whole.start_values(this)[search.value];
            this.reduce_terms(search, search.extreme, start, |_, [value, _]| value)
        })[0];
        let firsts = self.positions_of(search, extremes, OpKind::MinSI);
        let lasts = (search.kept == Kept::Last).then(|| self.positions_of(search, extremes, OpKind::MaxSI));
        let values = whole.sibling(self, |this, row| {
            let extreme = this.extract(extremes, row);
            let first = this.extract(firsts, row);
            let last = lasts.map(|lasts| this.extract(lasts, row));
            smallvec![this.kept_value(search, extreme, first, last)]
        })[0];
        let tensors = if search.value == 0 { [values, firsts] } else { [firsts, values] };
        let found = |this: &mut Self, row: &[Value]| tensors.iter().map(|&tensor| this.extract(tensor, row)).collect();
        if !search.takes_first_nan {
            whole.replace_reduction(self, |this, row| {
                let extreme = this.extract(extremes, row);
                let has_nan = this.is_nan(extreme);
                let as_written = |this: &mut Self| {
                    this.copy(whole.reduction);
                    this.get_all(&whole.reduction.results.to_vec())
                };
                this.branch(has_nan, as_written, |this| found(this, row))
            });
        } else if self.source().yielded(whole.map.body()) == &whole.reduction.results.to_vec()[..] {
            // As results of separate maps, the values are computed only if something reads them.
            self.set_each(whole.map.results.iter(), &tensors);
        } else {
            whole.replace_reduction(self, found);
        }
    }

    /// The value and the position of the term at `counter`.
    fn pair_at(&mut self, search: Search<'a>, counter: Value) -> [Value; 2] {
        let pair = self.apply(ReduceOp::new(search.whole.reduction).terms(), &[counter]);
        [pair[search.value], pair[1 - search.value]]
    }

    /// Combines `start`, by `kind`, with what `term` makes of each value and its position.
    fn reduce_terms(
        &mut self,
        search: Search<'a>,
        kind: OpKind,
        start: Value,
        term: impl FnOnce(&mut Self, [Value; 2]) -> Value,
    ) -> Values {
        let extents = self.get_all(ReduceOp::new(search.whole.reduction).extents());
        self.reduce_by(&[kind], &extents, &[start], |this, index| {
            let pair = this.pair_at(search, index[0]);
            smallvec![term(this, pair)]
        })
    }

    /// For each row, the first or the last position that holds its extreme, as `order` is a minimum or a maximum.
    fn positions_of(&mut self, search: Search<'a>, extremes: Value, order: OpKind) -> Value {
        search.whole.sibling(self, |this, row| {
            let extreme = this.extract(extremes, row);
            let start = search.whole.start_values(this);
            let start = [start[search.value], start[1 - search.value]];
            let ty = this.ty(start[1]);
            let nowhere = this.constant(ty, identity(order, ty.element()));
            let candidate = |this: &mut Self, [value, position]: [Value; 2]| {
                let holds_it = this.is_extreme(value, extreme);
                this.select(holds_it, position, nowhere)
            };
            // The last position is only wanted to read its term, and the start is none.
            let first = if order == OpKind::MinSI { candidate(this, start) } else { nowhere };
            this.reduce_terms(search, order, first, candidate)
        })[0]
    }

    /// If any value is a NaN, the extreme is one too, and equals nothing.
    fn is_extreme(&mut self, value: Value, extreme: Value) -> Value {
        if !self.ty(value).element().is_float() {
            return self.cmpi(IntPredicate::Eq, value, extreme);
        }
        let tests = [self.cmpf(FloatPredicate::Oeq, value, extreme), self.is_nan(value)];
        self.op(OpKind::OrI, &tests)
    }

    fn is_nan(&mut self, value: Value) -> Value {
        self.cmpf(FloatPredicate::Une, value, value)
    }

    /// The value that the search gives, to the bit: that of the start or of a term. `first` and `last` are the positions
    /// of the extreme, and there is a `last` only for [`Kept::Last`].
    fn kept_value(&mut self, search: Search<'a>, extreme: Value, first: Value, last: Option<Value>) -> Value {
        if search.kept == Kept::Extreme {
            return extreme;
        }
        let start = search.whole.start_values(self)[search.value];
        let (position, start_is_kept) = match last {
            None => (first, self.is_extreme(start, extreme)),
            Some(last) => {
                // Of several NaNs, even this search keeps the first. `last` is negative if no term is the extreme.
                let has_nan = self.is_nan(extreme);
                let ty = self.ty(last);
                let zero = self.constant(ty, 0);
                let reasons = [self.is_nan(start), self.cmpi(IntPredicate::Slt, last, zero)];
                (self.select(has_nan, first, last), self.op(OpKind::OrI, &reasons))
            }
        };
        let counter = self.resize(position, Element::Index, true);
        self.branch(start_is_kept, |_| smallvec![start], |this| smallvec![this.pair_at(search, counter)[0]])[0]
    }
}
