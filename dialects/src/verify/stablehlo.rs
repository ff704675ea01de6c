//! The constraints of StableHLO's specification: elementwise ops, movement and control flow.

use super::{Check, Verdict, compatible_dims, ensure};
use crate::views::{
    HloAxisOp, HloCompareOp, HloFftOp, HloGetTupleElementOp, HloReducePrecisionOp, HloRngBitGeneratorOp, HloTopKOp,
};
use crate::{Accuracy, CompareType, DYNAMIC, Element, FftType, Key, OpKind, RngAlgorithm, Type};

pub(super) use crate::Dims;

const RETURN: OpKind = OpKind::HloReturn;

pub(super) fn scalar_tensor(element: Element) -> Type {
    Type::tensor(element, &[])
}

/// `compute` of a dimension, unless it is dynamic.
pub(super) fn if_static(dim: i64, compute: impl FnOnce(i128) -> i128) -> i64 {
    if dim == DYNAMIC { DYNAMIC } else { compute(dim.into()).clamp(-1, i64::MAX.into()) as i64 }
}

/// Checks that `axes` are distinct dimensions of a tensor of this rank.
pub(super) fn distinct(what: &str, axes: &[i64], rank: usize) -> Verdict {
    let fits = |(at, axis): (usize, &i64)| (0..rank as i64).contains(axis) && !axes[..at].contains(axis);
    ensure!(axes.iter().enumerate().all(fits), "{what} {axes:?} must be distinct dimensions below {rank}");
    Ok(())
}

pub(super) fn pick(dims: &[i64], axes: &[i64]) -> Dims {
    axes.iter().map(|&axis| dims[axis as usize]).collect()
}

pub(super) fn omit(dims: &[i64], axes: &[i64]) -> Dims {
    (0..).zip(dims).filter(|(axis, _)| !axes.contains(axis)).map(|(_, &dim)| dim).collect()
}

/// The one shape that all of `shapes` may have at run time, static wherever any of them is.
pub(super) fn common_shape(what: &str, shapes: impl IntoIterator<Item = Dims>) -> Verdict<Dims> {
    let mut shapes = shapes.into_iter();
    let mut common = shapes.next().unwrap_or_default();
    for dims in shapes {
        ensure!(compatible_dims(&common, &dims), "type mismatch: {what} must have one shape");
        common.iter_mut().zip(dims).filter(|(known, _)| **known == DYNAMIC).for_each(|(known, dim)| *known = dim);
    }
    Ok(common)
}

pub(super) fn shapes(types: &[Type]) -> impl Iterator<Item = Dims> {
    types.iter().map(|ty| ty.dims())
}

impl Check<'_> {
    pub(super) fn ints(&self, key: Key) -> &[i64] {
        self.op.attrs.ints(key)
    }

    /// A list with an entry for each of `rank` dimensions; all `default` if it is absent and may be.
    pub(super) fn per_dimension(&self, key: Key, rank: usize, default: Option<i64>) -> Verdict<Dims> {
        let values = self.ints(key);
        if let Some(default) = default.filter(|_| values.is_empty()) {
            return Ok(Dims::from_elem(default, rank));
        }
        ensure!(values.len() == rank, "`{}` has {} entries, expected {rank}", key.name(), values.len());
        ensure!(
            values.iter().all(|value| value.unsigned_abs() <= crate::limits::ELEMENTS as u64),
            "`{}` is too large",
            key.name()
        );
        Ok(values.into())
    }

    pub(super) fn result_is(&self, position: usize, element: Element, dims: &[i64]) -> Verdict {
        ensure!(dims.iter().all(|&dim| dim >= 0 || dim == DYNAMIC), "a dimension of its result would be negative");
        let found = self.outs[position];
        if found.element() != element || !compatible_dims(&found.dims(), dims) {
            return Err(format!("type mismatch: its result is {found}, expected {}", Type::tensor(element, dims)));
        }
        Ok(())
    }

    /// Checks that `ty` lists `length` integers.
    pub(super) fn index_list(&self, ty: Type, length: usize) -> Verdict {
        ensure!(
            ty.element().is_integer() && ty.dims()[..] == [length as i64],
            "expected a list of {length} integers, found {ty}"
        );
        Ok(())
    }

    pub(super) fn axis(&self, key: Key, rank: usize) -> Verdict<usize> {
        let axis = self.op.attrs.integer(key).ok_or_else(|| format!("the attribute `{}` is missing", key.name()))?;
        distinct(key.name(), &[axis], rank).map(|()| axis as usize)
    }

    /// Checks the attributes of an elementwise op whose operands hold `element`.
    pub(super) fn elementwise_attributes(&self, element: Element) -> Verdict {
        let attrs = &self.op.attrs;
        match self.op.kind {
            OpKind::HloReducePrecision => {
                let fits = HloReducePrecisionOp::new(self.op).exponent_bits() >= 1
                    && HloReducePrecisionOp::new(self.op).mantissa_bits() >= 0;
                ensure!(fits, "it needs 1 <= exponent_bits and 0 <= mantissa_bits");
            }
            OpKind::HloCompare => {
                let is_unsigned = element.is_unsigned() || element == Element::I1;
                let (fits, property) = match HloCompareOp::new(self.op).compare_type() {
                    CompareType::NoType => (true, ""),
                    CompareType::Float => (!element.is_integer(), "kind"),
                    CompareType::TotalOrder => (element.is_float(), "kind"),
                    CompareType::Signed => (element.is_integer() && !is_unsigned, "sign"),
                    CompareType::Unsigned => (is_unsigned, "sign"),
                };
                ensure!(fits, "its compare_type contradicts the {property} of {element}");
            }
            _ if attrs.is_empty() => {}
            _ => {
                let [atol, rtol] =
                    [Key::AbsoluteTolerance, Key::RelativeTolerance].map(|key| attrs.float(key).unwrap_or_default());
                let bounds = [atol, rtol, attrs.int_or(Key::Ulps, 0) as f64];
                ensure!(bounds.iter().all(|&bound| bound >= 0.0), "a tolerance cannot be negative");
                let is_tolerance = attrs.keyword_or(Key::Accuracy, Accuracy::Default) == Accuracy::Tolerance;
                ensure!(
                    is_tolerance == (bounds != [0.0; 3]),
                    "it needs a tolerance if, and only if, its mode is TOLERANCE"
                );
            }
        }
        Ok(())
    }

    pub(super) fn stablehlo(&self) -> Verdict {
        use OpKind::*;
        let (ins, outs) = (self.ins, self.outs);
        match self.op.kind {
            HloReturn | HloCustomCall => Ok(()),
            HloComposite => {
                let name = self.op.attrs.symbol(Key::Name);
                ensure!(name.contains('.'), "its name needs a namespace, as in `my.op`");
                self.call(Key::Decomposition)
            }
            HloOptimizationBarrier => self.expect_types("its results are", outs, ins),
            HloTuple => self.expect_types("its result is", outs, &[Type::tuple(ins)]),
            HloAfterAll => {
                self.expect_types("it takes and gives", &[ins, outs].concat(), &vec![Type::Token; ins.len() + 1])
            }
            HloGetTupleElement => {
                let members = if let [Type::Tuple(members)] = ins { &members[..] } else { &[] };
                let member = members
                    .get(HloGetTupleElementOp::new(self.op).position() as usize)
                    .ok_or("its operand has no such member")?;
                self.expect_types("its result is", outs, &[*member])
            }
            HloWhile => {
                self.expect_types("its results are", outs, ins)?;
                self.region_yields(0, ins, RETURN, &[scalar_tensor(Element::I1)])?;
                self.region_yields(1, ins, RETURN, ins)
            }
            HloIf | HloCase => {
                let selector = if self.op.kind == HloIf { Element::I1 } else { Element::I32 };
                self.expect_types("it takes", ins, &[scalar_tensor(selector)])?;
                (0..self.op.regions.len()).try_for_each(|region| self.region_yields(region, &[], RETURN, outs))
            }
            _ => {
                ensure!(
                    !outs.is_empty() && ins.iter().chain(outs).all(|ty| ty.is_tensor()),
                    "it takes and gives tensors"
                );
                self.tensor_op()
            }
        }
    }

    /// Among one process, each result has the shape of its operand.
    fn collective(&self) -> Verdict {
        ensure!(self.ins.len() == self.outs.len(), "it needs a result for each operand");
        let pairs = self.ints(Key::SourceTargetPairs);
        ensure!(matches!(pairs, [] | [0, 0]), "its pairs need several processes; Weir runs one");
        self.ins.iter().enumerate().try_for_each(|(position, &input)| {
            let element = if self.op.regions.is_empty() { input.element() } else { self.combiner(0, &[input])?[0] };
            self.result_is(position, element, &input.dims())
        })
    }

    fn tensor_op(&self) -> Verdict {
        use OpKind::*;
        let (ins, outs) = (self.ins, self.outs);
        let whole_or_each = |ty: Type, of: Type| ty.rank() == 0 || compatible_dims(&ty.dims(), &of.dims());
        match self.op.kind {
            HloConstant => self.constant(self.exactly::<0, 1>()?.1[0]),
            HloPartitionId | HloReplicaId => {
                self.exactly::<0, 1>()?;
                self.result_is(0, Element::U32, &[])
            }
            HloAllReduce
            | HloReduceScatter
            | HloAllGather
            | HloAllToAll
            | HloCollectiveBroadcast
            | HloCollectivePermute => self.collective(),
            HloComplex => {
                let ([real, imaginary], [result]) = self.exactly()?;
                ensure!(result.element().is_complex(), "its result must be complex");
                self.expect_types(
                    "its operands are",
                    &[real, imaginary],
                    &[result.with_element(result.element().part()); 2],
                )
            }
            HloSelect => {
                let ([condition, a, b], [result]) = self.exactly()?;
                ensure!(
                    condition.element() == Element::I1 && whole_or_each(condition, a),
                    "its condition cannot be {condition}"
                );
                self.expect_types("its choices are", &[a, b, a], &[result, result, b])
            }
            HloClamp => {
                let ([low, operand, high], _) = self.exactly::<3, 1>()?;
                let fits = |bound: Type| bound.element() == operand.element() && whole_or_each(bound, operand);
                ensure!(fits(low) && fits(high), "type mismatch: {low} and {high} cannot bound {operand}");
                self.result_is(0, operand.element(), &operand.dims())
            }
            HloBitcastConvert => {
                let ([from], [to]) = self.exactly()?;
                let (narrow, wide) = if from.element().bits() < to.element().bits() { (from, to) } else { (to, from) };
                let ratio = i64::from(wide.element().bits() / narrow.element().bits());
                let dims: Dims = wide.dims().iter().copied().chain((ratio > 1).then_some(ratio)).collect();
                let fits =
                    from.element().is_complex() == to.element().is_complex() && compatible_dims(&narrow.dims(), &dims);
                ensure!(
                    fits && (ratio == 1 || narrow.dims().last() == Some(&ratio)),
                    "type mismatch: {from} does not have the bits of {to}"
                );
                Ok(())
            }
            HloMap => {
                ensure!(outs.len() == 1 && !ins.is_empty(), "expected operands and one result");
                let dims = common_shape("its operands", shapes(ins))?;
                self.result_is(0, outs[0].element(), &dims)?;
                let every_axis = 0..dims.len() as i64;
                ensure!(
                    self.ints(Key::Dimensions).iter().copied().eq(every_axis),
                    "`dimensions` must list every dimension, in order"
                );
                let args: Vec<_> = ins.iter().map(|ty| scalar_tensor(ty.element())).collect();
                self.region_yields(0, &args, RETURN, &[scalar_tensor(outs[0].element())])
            }
            HloIota | HloDynamicIota => {
                self.shape_operand(0, HloDynamicIota)?;
                self.axis(Key::IotaDimension, outs[0].rank()).map(drop)
            }
            HloGetDimensionSize => {
                self.axis(Key::Dimension, self.exactly::<1, 1>()?.0[0].rank())?;
                self.result_is(0, Element::I32, &[])
            }
            HloSort => {
                self.expect_types("its results are", outs, ins)?;
                common_shape("its operands and results", shapes(ins).chain(shapes(outs)))?;
                let (rank, dimension) = (ins[0].rank() as i64, self.op.attrs.int_or(Key::Dimension, -1));
                ensure!((-rank..rank).contains(&dimension), "it needs -rank <= dimension < rank");
                let args: Vec<_> = ins.iter().flat_map(|ty| [scalar_tensor(ty.element()); 2]).collect();
                self.region_yields(0, &args, RETURN, &[scalar_tensor(Element::I1)])
            }
            HloTopK => {
                let ([operand], _) = self.exactly::<1, 2>()?;
                let (k, dims) = (HloTopKOp::new(self.op).k(), operand.dims());
                let (&last, rows) = dims.split_last().ok_or("its operand needs a dimension")?;
                ensure!(
                    k >= 0 && (last == DYNAMIC || k <= last) && !operand.element().is_complex(),
                    "it cannot take {k} of {operand}"
                );
                let dims = [rows, &[k]].concat();
                self.result_is(0, operand.element(), &dims).and_then(|()| self.result_is(1, Element::I32, &dims))
            }
            HloRngBitGenerator => {
                let ([state], [next, bits]) = self.exactly()?;
                let fits = state.element().is_integer()
                    && state.rank() == 1
                    && state.count().is_some()
                    && bits.count().is_some();
                ensure!(
                    fits && state == next && !bits.element().is_complex(),
                    "it cannot turn {state} into {next} and {bits}"
                );
                let is_threefry = HloRngBitGeneratorOp::new(self.op).algorithm() == RngAlgorithm::ThreeFry;
                ensure!(!is_threefry || state.dims()[..] == [2], "the state of THREE_FRY is two words");
                Ok(())
            }
            HloBatchNormInference | HloBatchNormTraining | HloBatchNormGrad => self.batch_norm(),
            HloConstantLike => {
                let ([operand], [result]) = self.exactly()?;
                self.constant(result.element().into()).and(self.result_is(0, result.element(), &operand.dims()))
            }
            HloRng => {
                let ([a, b, shape], [result]) = self.exactly()?;
                let (element, is_normal) = (result.element(), self.op.attrs.flag(Key::Distribution));
                ensure!(
                    element.is_float() || element.is_integer() && !is_normal,
                    "it cannot draw {element} from this distribution"
                );
                self.expect_types("its bounds are", &[a, b], &[scalar_tensor(element); 2])
                    .and(self.index_list(shape, result.rank()))
            }
            HloFft => self.fft(),
            HloCholesky | HloTriangularSolve => self.triangular(),
            HloGather | HloDynamicGather => self.gather(),
            HloScatter => self.scatter(),
            HloDot | HloDotGeneral | HloRaggedDot => self.dot(),
            HloScan => self.scan(),
            HloConvolution | HloDynamicConv => self.convolution(),
            HloReduce | HloReduceWindow => self.reduce(),
            HloSelectAndScatter => self.select_and_scatter(),
            _ => {
                ensure!(!ins.is_empty() && outs.len() == 1, "expected operands and one result");
                self.result_is(0, ins[0].element(), &self.moved_dims()?)
            }
        }
    }

    /// Checks that `leading` operands come before the result's shape, which is an operand of `dynamic` alone.
    pub(super) fn shape_operand(&self, leading: usize, dynamic: OpKind) -> Verdict {
        let count = leading + usize::from(self.op.kind == dynamic);
        ensure!(self.ins.len() == count && self.outs.len() == 1, "expected {count} operands and one result");
        if self.op.kind == dynamic {
            return self.index_list(self.ins[leading], self.outs[0].rank());
        }
        ensure!(self.outs[0].count().is_some(), "its result must have a static shape; `{}` takes any", dynamic.name());
        Ok(())
    }

    /// The operands and results that are scanned come first, and have one more dimension than in the region.
    fn scan(&self) -> Verdict {
        let (args, axis) = (self.region_args(0)?, HloAxisOp::new(self.op).axis());
        let inputs = self.ins.iter().zip(&args).take_while(|(whole, slice)| whole.rank() > slice.rank()).count();
        let carried = &self.ins[inputs..];
        ensure!(
            inputs > 0 && self.outs.len() >= carried.len(),
            "it needs an input, and a result for each initial value"
        );
        let (outputs, last) = self.outs.split_at(self.outs.len() - carried.len());
        let slices = |wholes: &[Type]| {
            let slice = |ty: &Type| {
                distinct("dimension", &[axis], ty.rank())?;
                ensure!(
                    compatible_dims(&pick(&ty.dims(), &[axis]), &pick(&self.ins[0].dims(), &[axis])),
                    "its tensors differ in length"
                );
                Ok(Type::tensor(ty.element(), &omit(&ty.dims(), &[axis])))
            };
            wholes.iter().map(slice).chain(carried.iter().copied().map(Ok)).collect::<Verdict<Vec<_>>>()
        };
        let first_length = self.ins[0].dims().get(axis as usize).copied().unwrap_or(DYNAMIC);
        let stated_length = self.op.attrs.int_or(Key::ScanLength, DYNAMIC);
        ensure!(compatible_dims(&[stated_length], &[first_length]), "`scan_dim_size` is not the length of its inputs");
        let (taken, yielded) = (slices(&self.ins[..inputs])?, slices(outputs)?);
        ensure!(
            yielded[..outputs.len()].iter().all(|ty| ty.count().is_some()),
            "the slices of its outputs need static shapes"
        );
        self.expect_types("its last results are", last, carried).and(self.region_yields(0, &taken, RETURN, &yielded))
    }

    fn batch_norm(&self) -> Verdict {
        let (operand, kind) = (*self.ins.first().ok_or("it needs an operand")?, self.op.kind);
        ensure!(operand.element().is_float(), "it takes floats");
        let features =
            Type::tensor(operand.element(), &[operand.dims()[self.axis(Key::FeatureIndex, operand.rank())?]]);
        let ins =
            [operand, features, features, features, if kind == OpKind::HloBatchNormGrad { operand } else { features }];
        self.expect_types(
            "its operands are",
            self.ins,
            &ins[..if kind == OpKind::HloBatchNormTraining { 3 } else { 5 }],
        )?;
        self.expect_types(
            "its results are",
            self.outs,
            &ins[..if kind == OpKind::HloBatchNormInference { 1 } else { 3 }],
        )
    }

    fn fft(&self) -> Verdict {
        let ([operand], [result]) = self.exactly()?;
        let (lengths, kind) = (self.ints(Key::FftLength), HloFftOp::new(self.op).transform());
        ensure!((1..=operand.rank().min(3)).contains(&lengths.len()), "it needs 1 <= size(fft_length) <= min(3, rank)");
        let (full, complex) = if kind == FftType::Irfft { (result, operand) } else { (operand, result) };
        let is_real = matches!(kind, FftType::Rfft | FftType::Irfft);
        let element = if is_real { complex.element().part() } else { complex.element() };
        let mut dims = Dims::from(full.dims());
        let transformed = dims.len().checked_sub(lengths.len()).ok_or("its operand and result must have one rank")?;
        let is_length = |length: &i64| (0..=i32::MAX.into()).contains(length);
        ensure!(
            lengths.iter().all(is_length) && compatible_dims(&dims[transformed..], lengths),
            "the last dimensions of {full} must be {lengths:?}"
        );
        dims[transformed..].copy_from_slice(lengths);
        if let Some(last) = dims.last_mut().filter(|last| is_real && **last != 0) {
            *last = *last / 2 + 1;
        }
        let fits =
            complex.element().is_complex() && full.element() == element && compatible_dims(&complex.dims(), &dims);
        ensure!(fits, "type mismatch: this transform cannot turn {operand} into {result}");
        Ok(())
    }

    fn triangular(&self) -> Verdict {
        let solves = self.op.kind == OpKind::HloTriangularSolve;
        ensure!(
            self.ins.len() == 1 + usize::from(solves) && self.outs.len() == 1,
            "the number of its operands is wrong"
        );
        let (a, b) = (self.ins[0], self.ins[self.ins.len() - 1]);
        ensure!(
            a.rank() >= 2 && a.rank() == b.rank() && !a.element().is_integer(),
            "it takes matrices of floats or complex numbers"
        );
        let side = b.dims()[b.rank() - if self.op.attrs.flag(Key::LeftSide) { 2 } else { 1 }];
        let sides = [side, a.dims()[a.rank() - 2], a.dims()[a.rank() - 1]];
        let side = sides.into_iter().find(|&side| side != DYNAMIC).unwrap_or(DYNAMIC);
        let square = [&b.dims()[..b.rank() - 2], &[side, side]].concat();
        ensure!(a.element() == b.element() && compatible_dims(&a.dims(), &square), "{a} must be square, and fit {b}");
        self.result_is(0, b.element(), &b.dims())
    }
}
