//! One op: its results, then its generic form or the pieces of its custom form.

use std::ops::Range;

use bumpalo::collections::Vec as Scratch;

use super::names::{Binding, Operand};
use super::types::Types;
use super::{OpSource, Parse, Parser};
use crate::syntax::{Custom, Infer, Piece, pieces};
use crate::{Attr, AttrKind, Element, Key, Loc, Op, OpId, OpKind, Type, limits};

/// An op whose operands are still names.
pub(super) struct Draft<'a> {
    pub op: Op,
    pub operands: Scratch<'a, Operand<'a>>,
    pub results: Types,
    /// The type that the text gives a scalar or vector `value`, whose bits do not say it.
    pub value_type: Option<Type>,
    /// The attributes of a custom call that its row does not declare.
    pub undeclared: Vec<(crate::Symbol, crate::Attr)>,
}

/// Ops of StableHLO that need more than one process, or the world outside it.
const DISTRIBUTED: [&str; 9] = [
    "async_start",
    "async_done",
    "collective_reduce",
    "cross-replica-sum",
    "infeed",
    "outfeed",
    "recv",
    "send",
    "ragged_all_to_all",
];

fn unknown_op(name: &str) -> String {
    let dialect = name.split_once('.').map_or("", |(dialect, _)| dialect);
    match name.strip_prefix("stablehlo.") {
        Some(op) if DISTRIBUTED.contains(&op) => format!("`{name}` needs several processes or a feed; Weir runs one"),
        Some("einsum" | "unary_einsum" | "torch_index_select" | "set_dimension_size") => {
            format!(
                "`{name}` is outside StableHLO's specification; `stablehlo-opt --stablehlo-legalize-deprecated-ops` rewrites most such ops"
            )
        }
        Some(op) if op.starts_with("uniform_") => format!("`{name}` needs quantized types, which are not supported"),
        _ if dialect.is_empty() || OpKind::all().any(|kind| kind.name().split('.').next() == Some(dialect)) => {
            format!("unknown op `{name}`")
        }
        _ => format!(
            "unknown op `{name}`: Weir does not read the `{dialect}` dialect; lower it to StableHLO, or to `arith` and `scf`"
        ),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn op(&mut self) -> Parse {
        self.names.op_start = self.here();
        let mut names = Scratch::new_in(self.scratch);
        let parsed = self.result_names(&mut names).and_then(|()| self.named_op(&names));
        let mut next = 0;
        for (name, count) in &names {
            let values = |results: &crate::ValueRange| Binding::Values(results.get(next), *count);
            self.define(name, parsed.as_ref().map_or(Binding::Broken, values));
            next += count;
        }
        parsed.map(drop)
    }

    fn result_names(&mut self, names: &mut Scratch<(Operand<'a>, usize)>) -> Parse {
        if self.peek() != b'%' {
            return Ok(());
        }
        self.list("=", |parser| {
            let name = parser.operand()?;
            let count = if parser.eat(":") { parser.integer()? as usize } else { 1 };
            if !(1..=limits::RESULTS).contains(&count) {
                return parser
                    .error_since(name.span.start, format!("a name stands for 1 to {} results", limits::RESULTS));
            }
            names.push((name, count));
            Ok(())
        })
    }

    pub(super) fn op_kind(&mut self) -> Parse<OpKind> {
        let start = self.here();
        let name = if self.peek() == b'"' { self.raw_string()? } else { self.word("an op")? };
        let custom = || self.definitions.has_custom_op(name).then_some(OpKind::Custom);
        OpKind::from_name(name).or_else(custom).map_or_else(|| self.error_since(start, unknown_op(name)), Ok)
    }

    fn named_op(&mut self, names: &[(Operand<'a>, usize)]) -> Parse<crate::ValueRange> {
        let (start, is_quoted) = (self.here(), self.peek() == b'"');
        let kind = self.op_kind()?;
        // StableHLO takes a constant's generic form without the quotes too.
        let generic = is_quoted || kind == OpKind::HloConstant && self.sees("(");
        let (loc, span) = (Loc(self.sources.len() as u32), start..self.at);
        self.sources.push(OpSource { span: span.clone(), location: 0..0 });
        self.out.loc = loc;
        let operands = Scratch::new_in(self.scratch);
        let mut draft =
            Draft { op: Op::new(kind, &[]), operands, results: Types::new(), value_type: None, undeclared: Vec::new() };
        let name = self.text[span.clone()].trim_matches('"');
        if kind == OpKind::Custom && name != kind.name() {
            draft.op.attrs.set(Key::OpName, crate::Attr::Text(name.into()));
        }
        match pieces(kind) {
            _ if generic => self.generic_form(&mut draft)?,
            [] => return self.error(span, format!("`{name}` has only the generic form, with its name in quotes")),
            pieces => self.pieces(pieces, &mut draft)?,
        }
        if !draft.undeclared.is_empty() {
            draft.op.attrs.set(Key::Undeclared, crate::Attr::Dict(std::mem::take(&mut draft.undeclared).into()));
        }
        self.complete_if(&draft);
        if kind == OpKind::HloComposite {
            draft.op.regions.clear();
        }
        // JAX ends the comparator functions of `approx_max_k` as if they were regions.
        if kind == OpKind::HloReturn && self.depth == 1 {
            draft.op.kind = OpKind::Return;
        }
        self.sources[loc.0 as usize].location = self.location()?;
        let named: usize = names.iter().map(|name| name.1).sum();
        if named != draft.results.len() && named != 0 {
            return self.error(span, format!("this op has {} results, but {named} are named", draft.results.len()));
        }
        // Each operand is resolved, so that each error is reported.
        draft.op.operands = draft.operands.iter().filter_map(|name| self.resolve(name).ok()).collect();
        if draft.op.operands.len() != draft.operands.len() {
            return Err(super::Failed);
        }
        self.check_value_type(&draft, span.clone())?;
        self.normalize_cases(&mut draft.op, span)?;
        if generic && draft.op.successors.iter().all(|edge| edge.args.is_empty()) && !draft.op.successors.is_empty() {
            self.names.generic_branches.push(OpId::from_index(self.out.op_count()));
        }
        Ok(self.out.push(draft.op, &draft.results))
    }

    /// The verifier sees only the bits of a scalar, so it cannot tell that they were written for another type.
    fn check_value_type(&mut self, draft: &Draft<'a>, span: Range<usize>) -> Parse {
        let Some(written) = draft.value_type else { return Ok(()) };
        let own = draft.results.first().copied().or(draft.op.operands.first().map(|&operand| self.out.ty(operand)));
        let wanted = match own {
            Some(Type::Tensor(element, _)) if draft.op.kind == OpKind::HloConstantLike => element.into(),
            _ => own.unwrap_or(written),
        };
        if written != wanted {
            return self.error(span, format!("type mismatch: its value has the type {written}, expected {wanted}"));
        }
        Ok(())
    }

    fn generic_form(&mut self, draft: &mut Draft<'a>) -> Parse {
        self.expect("(")?;
        self.operands(&mut draft.operands)?;
        self.expect(")")?;
        self.piece(&Piece::Successors, draft)?;
        if self.eat("<") {
            self.piece(&Piece::Dict, draft)?;
            self.expect(">")?;
        }
        self.pieces(&[Piece::Regions, Piece::Dict, Piece::Literal(":"), Piece::FunctionType], draft)
    }

    /// Values between commas. A comma that no value follows is left unread.
    pub(super) fn operands(&mut self, operands: &mut Scratch<Operand<'a>>) -> Parse {
        while self.peek() == b'%' {
            operands.push(self.operand()?);
            let end = self.at;
            if !(self.eat(",") && self.peek() == b'%') {
                self.at = end;
                break;
            }
        }
        Ok(())
    }

    pub(super) fn give_types(&mut self, operands: &mut [Operand], types: &[Type], start: usize) -> Parse {
        if operands.len() != types.len() {
            return self.error_since(start, format!("there are {} operands but {} types", operands.len(), types.len()));
        }
        operands.iter_mut().zip(types).for_each(|(operand, &ty)| operand.ty = Some(ty));
        Ok(())
    }

    pub(super) fn operand_types(&mut self, operands: &mut [Operand]) -> Parse {
        let start = self.here();
        let types = self.types()?;
        self.give_types(operands, &types, start)
    }

    pub(super) fn pieces(&mut self, pieces: &[Piece], draft: &mut Draft<'a>) -> Parse {
        pieces.iter().try_for_each(|piece| self.piece(piece, draft))
    }

    pub(super) fn piece(&mut self, piece: &Piece, draft: &mut Draft<'a>) -> Parse {
        let start = self.here();
        match piece {
            Piece::Literal(token) => self.expect(token)?,
            Piece::Operand => draft.operands.push(self.operand()?),
            Piece::Operands => self.operands(&mut draft.operands)?,
            Piece::Attribute(spec) => {
                let attr = self.bare(spec)?;
                self.set_once(&mut draft.op.attrs, spec.key, attr, start)?;
            }
            Piece::Dict if self.eat("{") => self.op_attributes(draft)?,
            Piece::Flags => self.flags(draft)?,
            Piece::ResultType => draft.results.push(self.ty()?),
            Piece::ResultTypes if self.sees("(") => draft.results = self.result_types()?,
            Piece::ResultTypes => draft.results = self.types()?,
            Piece::OperandType(position) => {
                let ty = self.ty()?;
                let count = draft.operands.len() as isize;
                draft.operands[position.rem_euclid(count) as usize].ty = Some(ty);
            }
            Piece::OperandTypes(first) => self.operand_types(&mut draft.operands[*first..])?,
            Piece::SameType if self.peek() != b'(' => {
                let ty = self.ty()?;
                draft.operands.iter_mut().for_each(|operand| operand.ty = Some(ty));
                draft.results.push(ty);
            }
            Piece::ResultOrFunctionType if self.peek() != b'(' => draft.results.push(self.ty()?),
            Piece::SelectType if self.peek() != b'(' => {
                let first = self.ty()?;
                let (condition, ty) = if self.eat(",") { (first, self.ty()?) } else { (Type::I1, first) };
                self.give_types(&mut draft.operands, &[condition, ty, ty], start)?;
                draft.results.push(ty);
            }
            Piece::FunctionType | Piece::SameType | Piece::ResultOrFunctionType | Piece::SelectType => {
                let (inputs, outputs) = self.function_type()?;
                self.give_types(&mut draft.operands, &inputs, start)?;
                draft.results = outputs;
            }
            Piece::Arrow if self.eat("->") => draft.results = self.result_types()?,
            Piece::Successor => draft.op.successors.push(self.successor()?),
            Piece::Successors if self.eat("[") => self.list("]", |parser| parser.piece(&Piece::Successor, draft))?,
            Piece::Regions if self.eat("(") => {
                self.list(")", |parser| parser.region(&[], None).map(|region| draft.op.regions.push(region)))?;
            }
            Piece::Dict | Piece::Arrow | Piece::Successors | Piece::Regions => {}
            Piece::Infer(infer) => infer_results(*infer, draft),
            Piece::Optional(group) => {
                if if let Piece::Literal(token) = group[0] { self.sees(token) } else { self.peek() == b'%' } {
                    self.pieces(group, draft)?;
                }
            }
            Piece::Custom(form) => self.custom(*form, draft)?,
        }
        Ok(())
    }

    fn flags(&mut self, draft: &mut Draft<'a>) -> Parse {
        // `overflow` and `exact` make more results poison, and Weir gives poison the plain result.
        if self.eat("overflow") {
            self.skip_brackets()?;
        }
        let _ = self.eat("exact") || self.eat("nneg") || self.eat("to_nearest_even");
        let start = self.here();
        if ["downward", "upward", "toward_zero", "to_nearest_away"].into_iter().any(|mode| self.eat(mode)) {
            return self.error_since(start, "the only rounding mode of a single op is `to_nearest_even`");
        }
        if self.eat("fastmath") {
            let inside = self.skip_brackets()?;
            if let Some(spec) = draft.op.kind.info().attrs().find(|spec| matches!(spec.kind, AttrKind::Keywords(_))) {
                let flags = self.coerce(spec, Attr::Text(self.text[inside.clone()].into()), inside.start)?;
                draft.op.attrs.set(Key::FastMath, flags);
            }
        }
        Ok(())
    }

    fn custom(&mut self, form: Custom, draft: &mut Draft<'a>) -> Parse {
        match form {
            Custom::Constant => self.value_attribute(draft).map(|ty| draft.results.push(ty)),
            Custom::Cases => self.cases(draft),
            Custom::ForLoop => self.for_loop(draft),
            Custom::WhileLoop => self.while_loop(draft),
            Custom::IfRegions => self.if_regions(draft),
            Custom::CaseRegions => self.case_regions(draft),
            Custom::Position => self.position(draft),
            Custom::Extracted => {
                let first = self.ty()?;
                let source = if self.eat("from") { self.ty()? } else { first };
                draft.operands[0].ty = Some(source);
                draft.results.push(if source == first {
                    first.try_element().map_or(first, Type::Scalar)
                } else {
                    first
                });
                Ok(())
            }
            Custom::Check => self.check(draft),
            Custom::Precision => self.precision(draft),
            Custom::Ranges => self.ranges(draft),
            Custom::Sharding => self.skip_brackets().map(drop),
            Custom::Hint if self.peek().is_ascii_digit() => self.integer().map(drop),
            Custom::Hint => self.word("a word or a number").map(drop),
            Custom::HloReduce => self.hlo_reduce(draft),
            Custom::ScanBody => {
                if self.eat("attributes") {
                    self.piece(&Piece::Dict, draft)?;
                }
                self.region(&[], None).map(|body| draft.op.regions.push(body))
            }
            Custom::HloWhile => self.hlo_while(draft),
            Custom::DotDimensions => self.dot_dimensions(draft),
            Custom::Convolution => self.convolution(draft),
        }
    }

    /// `[3]` or `[%i]`
    fn position(&mut self, draft: &mut Draft<'a>) -> Parse {
        self.expect("[")?;
        let position = if self.peek() == b'%' {
            draft.operands.push(self.operand()?);
            crate::DYNAMIC
        } else {
            self.integer()?
        };
        draft.op.attrs.set(Key::Position, Attr::Ints([position].into()));
        self.expect("]")
    }
}

/// Each syntax gives the types that its inference reads.
fn infer_results(infer: Infer, draft: &mut Draft) {
    let operand =
        |position: usize| draft.operands[position].ty.or(draft.results.first().copied()).unwrap_or(Type::INDEX);
    let ty = match infer {
        Infer::LikeFirst => operand(0),
        Infer::BoolLikeFirst => operand(0).with_element(Element::I1),
        Infer::ElementOfFirst => operand(0).try_element().map_or(operand(0), Type::Scalar),
        Infer::Member if !draft.results.is_empty() => return,
        Infer::Member => match operand(0) {
            Type::List(member) => *member,
            other => other,
        },
        Infer::Index => Type::INDEX,
        Infer::LikeEach => return draft.results = (0..draft.operands.len()).map(operand).collect(),
        Infer::Shuffled => {
            let lanes = draft.op.attrs.ints(Key::Mask).len() as u32;
            operand(0).try_element().map_or(operand(0), |element| Type::Vector(element, lanes))
        }
    };
    draft.results.push(ty);
}
