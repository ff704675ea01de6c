//! The expressions that x86-64 has one instruction for. The manual's list and a test of each row come from this table.
//!
//! A pattern is `(op operands...)`, with ops of `arith` and `math` by their short names, comparisons by their
//! predicates, and `even` and `odd` for the shuffles that pick those lanes. `a` and `b` are the instruction's operands.
//! An extension may be to any wider integer, and operands that commute may come in either order.

use std::sync::LazyLock;

use weir_dialects::{Attr, Element, IntPredicate, Key, Keyword, Op, OpKind, Value};

use super::Legalizer;
use super::term::{Term, shaped};

/// One operation, at each width that has an instruction for it.
pub struct Intrinsic {
    pub name: &'static str,
    /// For operands of 8, 16, 32 and 64 bits. AVX2 lacks a vector instruction for 64.
    pub instructions: [&'static str; 4],
    pub patterns: &'static [&'static str],
}

macro_rules! intrinsics {
    ($($name:literal $instructions:tt $($pattern:literal)|+;)*) => {
        &[$(Intrinsic { name: $name, instructions: $instructions, patterns: &[$($pattern),+] }),*]
    };
}

pub static INTRINSICS: &[Intrinsic] = intrinsics! {
    "Saturating sum" ["vpaddsb", "vpaddsw", "", ""]
        "(trunci (minsi (maxsi (addi (extsi a) (extsi b)) smin) smax))"
        | "(trunci (maxsi (minsi (addi (extsi a) (extsi b)) smax) smin))";
    "Saturating difference" ["vpsubsb", "vpsubsw", "", ""]
        "(trunci (minsi (maxsi (subi (extsi a) (extsi b)) smin) smax))"
        | "(trunci (maxsi (minsi (subi (extsi a) (extsi b)) smax) smin))";
    "Unsigned saturating sum" ["vpaddusb", "vpaddusw", "", ""]
        "(trunci (minui (addi (extui a) (extui b)) umax))"
        | "(trunci (minsi (addi (extui a) (extui b)) umax))"
        | "(select (ult (addi a b) a) umax (addi a b))";
    "Unsigned saturating difference" ["vpsubusb", "vpsubusw", "", ""]
        "(trunci (maxsi (subi (extui a) (extui b)) 0))" | "(subi (maxui a b) b)" | "(subi a (minui a b))"
        | "(select (ult a b) 0 (subi a b))";
    "Average, rounded up" ["vpavgb", "vpavgw", "", ""]
        "(trunci (shrui (addi (addi (extui a) (extui b)) 1) 1))"
        | "(trunci (shrui (addi (addi (extui a) 1) (extui b)) 1))"
        | "(trunci (shrsi (addi (addi (extui a) (extui b)) 1) 1))";
    "Minimum" ["vpminsb", "vpminsw", "vpminsd", "vpminsq"] "(minsi a b)" | "(select (slt a b) a b)";
    "Maximum" ["vpmaxsb", "vpmaxsw", "vpmaxsd", "vpmaxsq"] "(maxsi a b)" | "(select (slt a b) b a)";
    "Unsigned minimum" ["vpminub", "vpminuw", "vpminud", "vpminuq"] "(minui a b)" | "(select (ult a b) a b)";
    "Unsigned maximum" ["vpmaxub", "vpmaxuw", "vpmaxud", "vpmaxuq"] "(maxui a b)" | "(select (ult a b) b a)";
    "Absolute value" ["vpabsb", "vpabsw", "vpabsd", "vpabsq"]
        "(absi a)" | "(select (slt a 0) (subi 0 a) a)" | "(maxsi a (subi 0 a))";
    "High multiply" ["", "vpmulhw", "", ""]
        "(mulsi_extended a b)" | "(trunci (shrsi (muli (extsi a) (extsi b)) 16))"
        | "(trunci (shrui (muli (extsi a) (extsi b)) 16))";
    "Unsigned high multiply" ["", "vpmulhuw", "", ""]
        "(mului_extended a b)" | "(trunci (shrui (muli (extui a) (extui b)) 16))";
    "Rounded fixed-point multiply" ["", "vpmulhrsw", "", ""]
        "(trunci (shrsi (addi (muli (extsi a) (extsi b)) 16384) 15))";
    "Pairwise multiply-add, to 32 bits" ["", "vpmaddwd", "", ""]
        "(addi (even (muli (extsi a) (extsi b))) (odd (muli (extsi a) (extsi b))))"
        | "(addi (muli (extsi (even a)) (extsi (even b))) (muli (extsi (odd a)) (extsi (odd b))))";
    "Population count of a scalar" ["", "", "popcnt", "popcnt"] "(ctpop a)";
    "Mask to bits; `kmovq` with AVX-512" ["vpmovmskb", "", "vmovmskps", "vmovmskpd"] "(bitcast (slt a b))";
};

/// A pattern, parsed.
#[derive(Debug)]
pub enum Pattern {
    /// `a` or `b`.
    Operand(usize),
    /// A number, or `smin`, `smax` or `umax` of the operands' type.
    Constant(&'static str),
    /// The last result of an op.
    Op(OpKind, Vec<Pattern>),
    Compare(IntPredicate, Vec<Pattern>),
    /// Every other lane, from this one on.
    Alternate(i64, Box<Pattern>),
}

impl Pattern {
    pub fn parse(text: &'static str) -> Pattern {
        let words = text.split_inclusive(['(', ')', ' ']).flat_map(|word| {
            let (name, mark) = word.split_at(word.trim_end_matches(['(', ')', ' ']).len());
            [name, mark.trim()]
        });
        Pattern::read(&mut words.filter(|word| !word.is_empty())).expect("a pattern")
    }

    /// `None` at the end of a list.
    fn read(words: &mut dyn Iterator<Item = &'static str>) -> Option<Pattern> {
        let name = match words.next()? {
            ")" => return None,
            "(" => words.next()?,
            name @ ("a" | "b") => return Some(Pattern::Operand(usize::from(name == "b"))),
            constant => return Some(Pattern::Constant(constant)),
        };
        let mut operands: Vec<_> = std::iter::from_fn(|| Pattern::read(words)).collect();
        Some(match IntPredicate::SET.names.iter().position(|&predicate| predicate == name) {
            Some(predicate) => Pattern::Compare(IntPredicate::ALL[predicate], operands),
            None if name == "even" || name == "odd" => {
                Pattern::Alternate((name == "odd").into(), operands.pop()?.into())
            }
            None => {
                let mut kinds = ["vector", "arith", "math"].iter().map(|dialect| format!("{dialect}.{name}"));
                Pattern::Op(kinds.find_map(|name| OpKind::from_name(&name))?, operands)
            }
        })
    }

    /// The value of a constant, where the operands are `element`s.
    pub fn value_of(name: &str, element: Element) -> i64 {
        let most = (u64::MAX >> (64 - element.bits())) as i64;
        match name {
            "smin" => !(most >> 1),
            "smax" => most >> 1,
            "umax" => most,
            number => number.parse().expect("a number"),
        }
    }
}

/// Each pattern that the ordinary selection of its ops would miss, with its root.
static PATTERNS: LazyLock<Vec<(OpKind, Pattern, &Intrinsic)>> = LazyLock::new(|| {
    let parsed = INTRINSICS.iter().flat_map(|row| row.patterns.iter().map(move |text| (Pattern::parse(text), row)));
    let rooted = parsed.filter_map(|(pattern, row)| {
        let Pattern::Op(kind, operands) = &pattern else { return None };
        let is_nested = operands.iter().any(|operand| !matches!(operand, Pattern::Operand(_)));
        let is_wanted = is_nested || matches!(kind, OpKind::MulSIExtended | OpKind::MulUIExtended);
        is_wanted.then_some((*kind, pattern, row))
    });
    rooted.collect()
});

type Bound = [Option<Value>; 2];

impl<'e> Legalizer<'e> {
    /// The last result of `op` by one instruction, if it is the root of a pattern.
    pub(super) fn intrinsic(&self, op: &Op) -> Option<Term<'e>> {
        let (support, result) = (&self.emitter.support, op.results.iter().last()?);
        let ty = self.source.ty(result);
        let is_integers = ty.is_vector() && ty.element().is_integer() && ty.element().bits() >= 8;
        if !support.is_x86()
            || !is_integers
            || ty.lanes() < 2
            || !ty.lanes().is_power_of_two()
            || self.working_type(result) != ty
        {
            return None;
        }
        PATTERNS.iter().filter(|entry| entry.0 == op.kind).find_map(|(_, pattern, row)| {
            let bound = self.bind(pattern, result, ty.element(), [None; 2]).pop()?;
            let operands: Vec<Term> = bound.iter().flatten().map(|&value| self.get(value)).collect();
            let (bits, lanes) = (operands[0].element().bits(), operands[0].lanes());
            let instruction = row.instructions[bits.ilog2().checked_sub(3)? as usize];
            let fills_result =
                bits * lanes == ty.element().bits() * ty.lanes() && operands.iter().all(|it| it.ty == operands[0].ty);
            let exists = !instruction.is_empty() && (bits < 64 || support.has_avx512());
            (exists && fills_result).then(|| self.emitter.instruction(instruction, &operands, ty.element()))
        })
    }

    /// Each choice of operands with which `value` has the form of `pattern`.
    fn bind(&self, pattern: &Pattern, value: Value, element: Element, mut bound: Bound) -> Vec<Bound> {
        use {IntPredicate::*, OpKind::*};
        let all = |patterns: &[Pattern], values: &[Value]| {
            patterns.iter().zip(values).fold(vec![bound], |choices, (pattern, &value)| {
                choices.into_iter().flat_map(|bound| self.bind(pattern, value, element, bound)).collect()
            })
        };
        let swapped = |patterns: &[Pattern], op: &Op| all(patterns, &[op.operands[1], op.operands[0]]);
        match (pattern, self.source.producer(value).filter(|op| op.results.iter().last() == Some(value))) {
            (&Pattern::Operand(position), _) if bound[position].is_none_or(|known| known == value) => {
                bound[position] = Some(value);
                vec![bound]
            }
            (Pattern::Constant(name), _) => {
                let term = self.get(value);
                let is_equal = term.uniform() == Some(term.element().truncate(Pattern::value_of(name, element) as u64));
                is_equal.then_some(bound).into_iter().collect()
            }
            (Pattern::Op(kind, patterns), Some(op)) if op.kind == *kind => match kind {
                AddI | MulI | MinSI | MinUI | MaxSI | MaxUI => {
                    [all(patterns, &op.operands), swapped(patterns, op)].concat()
                }
                _ => all(patterns, &op.operands),
            },
            (Pattern::Compare(wanted, patterns), Some(op)) if op.kind == CmpI => {
                match (op.attrs.keyword(Key::Predicate), wanted) {
                    (Slt, Slt) | (Ult, Ult) => all(patterns, &op.operands),
                    (Sgt, Slt) | (Ugt, Ult) => swapped(patterns, op),
                    _ => Vec::new(),
                }
            }
            (Pattern::Alternate(first, pattern), Some(op))
                if op.kind == Shuffle
                    && op
                        .attrs
                        .ints(Key::Mask)
                        .iter()
                        .copied()
                        .eq((*first..self.source.ty(op.operands[0]).lanes().into()).step_by(2)) =>
            {
                self.bind(pattern, op.operands[0], element, bound)
            }
            _ => Vec::new(),
        }
    }
}

impl super::Emitter {
    /// An x86-64 instruction on each register of `operands`. The result has as many bits, in lanes of `element`.
    pub fn instruction<'e>(&'e self, name: &str, operands: &[Term<'e>], element: Element) -> Term<'e> {
        let ratio = element.bits() / operands[0].element().bits();
        self.join(shaped(element, operands[0].lanes() / ratio), self.support.lanes(element), |start, lanes| {
            let mut op = Op::new(OpKind::Instruction, &[]).with(Key::Name, Attr::Text(name.into()));
            op.operands.extend(operands.iter().map(|operand| operand.slice(start * ratio, lanes * ratio).value()));
            self.emit(op, shaped(element, lanes))
        })
    }
}
