//! The value of any pure op on constants.
//!
//! The basic scalar ops are computed directly. Any other is legalized to those, as it would be for a target, and
//! the result is run. So a math function, a small float or a reduction folds to the very bits that a program computes.

use std::sync::Arc;

use smallvec::SmallVec;
use weir_dialects::views::{IfOp, WhileOp};
use weir_dialects::{
    Builder, Dense, Element, FloatControls, Function, FunctionKind, Key, Op, OpKind, RegionId, Signature, Type, Value,
};
use weir_format::{Extension, Extensions};

use crate::analysis::range::Range;
use crate::analysis::{float, integer};
use crate::legalize::legalize_structured;
use crate::target::Support;

/// The most lanes of a vector that is folded lane by lane.
const MOST_LANES: u32 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A scalar, or a vector with these bits in every lane.
    Uniform(u64),
    Lanes(Arc<Dense>),
}

impl Constant {
    fn from_lanes(ty: Type, lanes: &[u64]) -> Constant {
        match lanes.iter().all(|&lane| lane == lanes[0]) {
            true => Constant::Uniform(lanes[0]),
            false => Constant::Lanes(Dense::from_bits(ty, lanes.iter().copied()).into()),
        }
    }

    fn lane(&self, lane: u32) -> u64 {
        match self {
            Constant::Uniform(bits) => *bits,
            Constant::Lanes(dense) => dense.bits(lane as usize),
        }
    }

    pub fn range(&self, ty: Type) -> Range {
        let lane = |lane| Range::exactly(ty.element().sign_extend(self.lane(lane)));
        if let Constant::Uniform(_) = self { lane(0) } else { (1..ty.lanes()).map(lane).fold(lane(0), Range::hull) }
    }
}

/// Whether `kind` has two results, of which the second is what it is for.
pub fn is_extended(kind: OpKind) -> bool {
    matches!(kind, OpKind::AddUIExtended | OpKind::MulSIExtended | OpKind::MulUIExtended)
}

/// The last result of a basic op on scalars, the first of type `from`. `None` for any other op, or if it traps.
pub fn basic(op: &Op, from: Element, to: Element, operands: &[u64], controls: FloatControls) -> Option<u64> {
    let (a, b) = (*operands.first()?, *operands.last()?);
    Some(to.truncate(match op.kind {
        OpKind::Select => operands[2 - a as usize],
        OpKind::AddUIExtended => ((u128::from(a) + u128::from(b)) >> from.bits()) as u64,
        OpKind::MulUIExtended => ((u128::from(a) * u128::from(b)) >> from.bits()) as u64,
        OpKind::MulSIExtended => {
            ((i128::from(from.sign_extend(a)) * i128::from(from.sign_extend(b))) >> from.bits()) as u64
        }
        _ if from.is_integer() && to.is_integer() => integer::evaluate(op, from, to, operands)?,
        _ if [from, to].iter().any(|element| element.is_float() && element.bits() < 32) => return None,
        _ => float::evaluate(op, from, to, operands, controls)?,
    }))
}

/// The last result, of type `ty`, of a pure op. `None` if it traps, or if `controls` leave it open.
pub fn evaluate(op: &Op, operands: &[(Type, Constant)], ty: Type, controls: FloatControls) -> Option<Constant> {
    if let (OpKind::Constant, Some(dense)) = (op.kind, op.attrs.dense(Key::Value)) {
        return Some(Constant::from_lanes(ty, &dense.iter().collect::<Vec<_>>()));
    }
    let is_lanewise = op.kind.is_lanewise();
    let is_uniform = operands.iter().all(|operand| matches!(operand.1, Constant::Uniform(_)));
    let lanes = if is_lanewise && is_uniform { 1 } else { ty.lanes() };
    if !is_lanewise && !op.kind.name().starts_with("vector.") || lanes > MOST_LANES {
        return None;
    } else if is_uniform && matches!(op.kind, OpKind::Broadcast | OpKind::Splat) {
        return Some(operands[0].1.clone());
    }
    let direct = (0..lanes).map(|lane| {
        let bits: SmallVec<[u64; 3]> = operands.iter().map(|operand| operand.1.lane(lane)).collect();
        basic(op, operands.first().filter(|_| is_lanewise)?.0.element(), ty.element(), &bits, controls)
    });
    let bits = match direct.collect::<Option<SmallVec<[u64; 4]>>>() {
        Some(bits) => bits,
        None if controls != FloatControls::default() && (is_lanewise || op.kind == OpKind::Reduction) => return None,
        None if op.kind.is_division() => return None,
        None => {
            let shaped = |ty: Type| if is_lanewise && is_uniform { ty.element().into() } else { ty };
            let operands: Vec<_> = operands.iter().map(|(ty, constant)| (shaped(*ty), constant)).collect();
            expanded(op, &operands, shaped(ty))?
        }
    };
    Some(Constant::from_lanes(ty, &bits))
}

fn expanded(op: &Op, operands: &[(Type, &Constant)], ty: Type) -> Option<SmallVec<[u64; 4]>> {
    operands.iter().all(|operand| operand.0.lanes() <= MOST_LANES).then_some(())?;
    let signature = Signature { inputs: operands.iter().map(|operand| operand.0).collect(), outputs: vec![ty] };
    let mut builder = Builder::new(Function::new("".into(), FunctionKind::Func, signature));
    let result = builder.value(Op { operands: builder.args(), ..op.clone() }, ty);
    builder.effect(OpKind::Return, &[result]);
    let scalars = [Extension::I64, Extension::F32, Extension::F64].into_iter().fold(Extensions::NONE, Extensions::with);
    let function = legalize_structured(&builder.function, &Support::vm(scalars)).ok()?;
    let lanes = operands.iter().flat_map(|(ty, constant)| (0..ty.lanes()).map(|lane| constant.lane(lane)));
    Run { function: &function, bits: vec![0; function.value_count()] }.region(function.body, lanes.collect())
}

/// Runs an expansion, whose loops all end.
struct Run<'a> {
    function: &'a Function,
    bits: Vec<u64>,
}

impl Run<'_> {
    fn set(&mut self, values: impl IntoIterator<Item = Value>, bits: &[u64]) {
        values.into_iter().zip(bits).for_each(|(value, &bits)| self.bits[value.index()] = bits);
    }

    /// What the region yields.
    fn region(&mut self, region: RegionId, args: SmallVec<[u64; 4]>) -> Option<SmallVec<[u64; 4]>> {
        let function = self.function;
        self.set(function.entry(region).args.iter().copied(), &args);
        for op in function.ops(function[region].blocks[0]) {
            let mut state: SmallVec<[u64; 4]> = op.operands.iter().map(|operand| self.bits[operand.index()]).collect();
            match op.kind {
                kind if kind.is_terminator() => return Some(state),
                OpKind::Constant => self.set(op.results.iter(), &[function.constant_bits(op.result())?]),
                OpKind::If => {
                    let branch = IfOp::new(op);
                    let arm = if state[0] == 0 { branch.otherwise()? } else { branch.then() };
                    let yielded = self.region(arm, SmallVec::new())?;
                    self.set(op.results.iter(), &yielded);
                }
                OpKind::While => loop {
                    state = self.region(WhileOp::new(op).before(), state)?;
                    if state.remove(0) == 0 {
                        break self.set(op.results.iter(), &state);
                    }
                    state = self.region(WhileOp::new(op).after(), state)?;
                },
                _ => {
                    let result = op.results.iter().next_back()?;
                    let [from, to] = [*op.operands.first()?, result].map(|value| function.ty(value).element());
                    self.bits[result.index()] = basic(op, from, to, &state, FloatControls::default())?;
                }
            }
        }
        None
    }
}
