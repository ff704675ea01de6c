//! StableHLO, `tensor` and `check` ops to Flow's primitives.
//!
//! Flow has only signless, real tensors: a complex tensor becomes two, a tuple its members, and a token nothing.
//! Every access that this pass builds is in bounds, by construction or by an assertion on the host.

mod accuracy;
mod assertions;
mod boundary;
mod checks;
mod collectives;
mod complex;
mod control;
mod convolution;
mod custom_calls;
mod division;
mod elementwise;
mod encodings;
mod exported_names;
mod formula;
mod imports;
mod indexing;
mod library;
mod matrices;
mod movement;
mod normalization;
mod products;
mod ragged;
mod random;
mod reductions;
mod regions;
mod repeats;
mod scalar;
mod settings;
mod shapes;
mod sorts;
mod sparse;
mod special;
mod tensor_ops;
mod windows;

use rustc_hash::FxHashMap;
use weir_dialects::views::{ForOp, HloRngBitGeneratorOp, MapOp, SelectOp};
use weir_dialects::{
    Diagnostic, Element, FloatControls, Function, Mapping, Op, OpClass, OpKind, RegionId, Result, Rewrite, Type, Types,
    Value, Values, rewriter,
};

use crate::analysis::stage::is_stage;
use crate::emit::{Control, Emit};
use crate::inline::Callees;
pub use exported_names::name_exported;
pub use imports::undefined_custom_calls;

struct Lower<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    /// How many of Flow's regions are open. Inside one, a tensor of rank 0 is a scalar.
    nesting: usize,
    /// Whether the op at hand is arithmetic on shapes or counters, which the host does itself.
    on_host: bool,
    /// The scalars of the small tensors whose elements are known one by one.
    elements: FxHashMap<Value, Values>,
    /// For the two planes of a complex tensor, the tensor of pairs that they were split from.
    pairs: FxHashMap<[Value; 2], Value>,
    /// With `--opaque-constants`, the constant behind each barrier. Shapes may still be read from it.
    hidden: Option<FxHashMap<Value, Value>>,
    repeats: repeats::Repeats<'a>,
    callees: Callees<'a>,
    /// The functions that custom calls have declared.
    imports: Vec<Function>,
    error: Option<Diagnostic>,
}

rewriter!(Lower: Emit);

/// Code of the source that combines scalars: a region, which may be the body of another function.
#[derive(Clone, Copy)]
struct Combiner<'c> {
    function: &'c Function,
    region: RegionId,
}

fn is_check(kind: OpKind) -> bool {
    kind.class() == OpClass::Check
}

/// Whether `function` has ops or types that Flow lacks.
pub fn needs_lowering(function: &Function, opaque_constants: bool) -> bool {
    let is_source_type = |ty: &Type| matches!(ty, Type::Tensor(..) | Type::Tuple(_) | Type::Token);
    let mut found = function.signature.inputs.iter().chain(&function.signature.outputs).any(is_source_type);
    let mut is_flow = false;
    function.walk(function.body, &mut |op| {
        is_flow |= is_stage(op) || matches!(op.kind, OpKind::FlowDispatch | OpKind::Reshape);
        found |= op.kind.is_stablehlo()
            || is_check(op.kind)
            || matches!(op.kind, OpKind::UnfoldableConstant | OpKind::Custom);
        found |= op.results.iter().any(|value| function.ty(value).is_tensor())
            || opaque_constants && op.kind == OpKind::Constant;
    });
    found && !is_flow
}

/// The function, and those that it now imports. `None` if it has nothing to lower.
/// `opaque_constants` hides every constant that is not a shape. `demotes` says that some type will be narrowed later.
pub fn to_flow(
    function: &Function,
    callees: Callees,
    opaque_constants: bool,
    demotes: bool,
) -> Result<Option<(Function, Vec<Function>)>> {
    if function.kind.is_kernel() || !needs_lowering(function, opaque_constants) {
        return Ok(None);
    }
    let header = boundary::header(function);
    if function.is_declaration() {
        return Ok(Some(boundary::with_parameter(function, header)));
    }
    let mut lower = Lower {
        hidden: opaque_constants.then(FxHashMap::default),
        ..Lower::new(function, Emit::new(header.with_room(4 * function.op_count())), callees)
    };
    // Libraries compute much from constants, and each op that ends here costs no later pass anything.
    lower.evaluates_floats = !demotes && !opaque_constants && FloatControls::of(function) == FloatControls::default();
    let args = lower.args();
    lower.receive_from_abi(function.entry(function.body).args.iter().copied(), &args);
    lower.rewrite_body();
    if let Some(error) = lower.error {
        return Err(error);
    }
    Ok(Some((assertions::assert_on_host(lower.out.finish())?, lower.imports)))
}

impl<'a> Rewrite<'a> for Lower<'a> {
    fn convert_type(&self, ty: Type) -> Types {
        boundary::part_types(ty)
            .into_iter()
            .map(|ty| if self.crosses_as_scalar(ty) { ty.element().into() } else { ty })
            .collect()
    }

    fn send(&mut self, old: Value) -> Values {
        let (parts, types) = (Values::from(self.parts(old)), boundary::part_types(self.source().ty(old)));
        let send = |(part, ty)| if self.crosses_as_scalar(ty) { self.read(part, &[]) } else { self.retype(part, ty) };
        parts.into_iter().zip(types).map(send).collect()
    }

    fn receive(&mut self, old: Value, parts: &[Value]) {
        let types = boundary::part_types(self.source().ty(old));
        let receive =
            |(&part, ty): (&Value, Type)| if self.crosses_as_scalar(ty) { self.tensor_of(&[part], &[]) } else { part };
        let parts: Values = parts.iter().zip(types).map(receive).collect();
        self.set_parts(old, &parts);
    }

    fn rewrite(&mut self, op: &'a Op) {
        self.lower_once(op, |this| this.lower_or_report(op));
    }
}

impl<'a> Lower<'a> {
    fn lower_or_report(&mut self, op: &'a Op) {
        let on_host = self.is_shape_arithmetic(op);
        let outer = std::mem::replace(&mut self.on_host, on_host);
        match self.lower(op) {
            Ok(Some(parts)) => self.set_results(op, &parts),
            Ok(None) => {}
            Err(message) => {
                self.error.get_or_insert(Diagnostic::new(op.loc, format!("`{}`: {message}", op.kind.name())));
                // Stand-ins let the rest of the function be built, to be thrown away.
                let types = self.convert_types(op.results.iter());
                let results = self.push(Op::new(OpKind::Barrier, &[]), &types);
                self.receive_all(op.results.iter(), &results);
            }
        }
        self.on_host = outer;
    }

    fn new(source: &'a Function, out: Emit, callees: Callees<'a>) -> Self {
        Lower {
            out,
            mapping: Mapping::new(source),
            nesting: 0,
            on_host: false,
            elements: FxHashMap::default(),
            pairs: FxHashMap::default(),
            hidden: None,
            repeats: FxHashMap::default(),
            callees,
            imports: Vec::new(),
            error: None,
        }
    }

    /// The parts of the results of `op`, unless it has set them itself.
    fn lower(&mut self, op: &'a Op) -> Result<Option<Values>, String> {
        use OpKind::*;
        let source = self.source();
        let gives_tensor = op.results.iter().next().is_some_and(|value| source.ty(value).is_tensor());
        if self.nesting > 0 {
            regions::check_in_region(source, op)?;
        }
        Ok(Some(match op.kind {
            HloConstant | Constant | UnfoldableConstant => self.constant_op(op),
            Call | HloComposite | Return | GlobalLoad | GlobalStore => {
                self.abi_op(op);
                return Ok(None);
            }
            HloWhile | HloIf | HloCase => return self.control_flow(op).map(|()| None),
            For if self.nesting > 0 => {
                self.nested_for(ForOp::new(op));
                return Ok(None);
            }
            HloCustomCall => self.custom_call(op)?,
            HloOptimizationBarrier => self.barrier(op),
            Barrier if self.nesting > 0 => self.barrier(op),
            HloTuple | HloAfterAll | HloSharding | HloPropagationBarrier => self.get_all(&op.operands),
            HloShardingGroup => Values::new(),
            HloAllReduce | HloReduceScatter | HloAllGather | HloAllToAll | HloCollectiveBroadcast => self.share(op),
            HloCollectivePermute => self.permute(op),
            HloPartitionId | HloReplicaId => self.process_number(),
            HloGetTupleElement => self.tuple_member(op),
            HloGetDimensionSize => self.dimension_size(op),
            HloMap => self.map_op(op),
            HloRaggedDot => self.ragged_dot(op),
            HloScan => self.scan_op(op),
            HloBatchNormInference | HloBatchNormTraining | HloBatchNormGrad => self.batch_norm(op),
            HloRng => self.random_numbers(op)?,
            HloConstantLike => self.constant_like(op),
            HloIota | HloDynamicIota => self.iota(op),
            HloBroadcastInDim | HloDynamicBroadcastInDim | HloBroadcast => self.broadcast(op),
            HloReshape | HloDynamicReshape => self.reshape(op),
            HloTranspose => self.transpose(op),
            HloReverse => self.reverse(op),
            HloSlice | HloRealDynamicSlice => self.slice(op),
            HloConcatenate => self.concatenate(op),
            HloPad | HloDynamicPad => self.pad(op),
            HloBitcastConvert => self.bitcast(op),
            HloDynamicSlice => self.dynamic_slice(op),
            HloDynamicUpdateSlice => self.dynamic_update_slice(op),
            HloGather | HloDynamicGather => self.gather(op),
            HloScatter => self.scatter(op),
            HloReduce => self.reduce_op(op),
            HloReduceWindow => self.reduce_window(op),
            HloSelectAndScatter => self.select_and_scatter(op),
            HloSort => self.sort(op),
            HloTopK => self.top_k(op),
            HloDot | HloDotGeneral => self.dot(op),
            HloConvolution | HloDynamicConv => self.convolution(op),
            HloFft | HloCholesky | HloTriangularSolve => self.library_op(op),
            HloRngBitGenerator => {
                let ty = source.ty(op.results.get(1));
                let dims = self.indices(&ty.dims());
                let generator = HloRngBitGeneratorOp::new(op);
                self.random_bits(self.get(generator.state()), generator.algorithm(), &dims, ty.element())?
            }
            TensorExtract | TensorInsert | TensorFromElements | TensorSplat | TensorEmpty | TensorDim | TensorCast => {
                self.tensor_op(op)?
            }
            kind if is_check(kind) => self.check_op(op),
            Select if source.ty(SelectOp::new(op).condition()).is_scalar() && gives_tensor => self.select_whole(op),
            kind if kind.is_stablehlo() || kind.is_lanewise() && gives_tensor => self.elementwise(op)?,
            _ if self.nesting > 0 && self.may_trap(op) => self.nested_division(op),
            _ => {
                self.copy(op);
                return Ok(None);
            }
        }))
    }

    fn set_results(&mut self, op: &Op, mut parts: &[Value]) {
        for result in op.results.iter() {
            let types = boundary::part_types(self.source().ty(result));
            let refined: Values = parts.iter().zip(&types).map(|(&part, &ty)| self.refine(part, ty)).collect();
            self.set_parts(result, &refined);
            parts = &parts[types.len()..];
        }
    }

    /// The source's element type of a value, with its sign.
    fn element(&self, old: Value) -> Element {
        self.source().ty(old).element()
    }

    /// The real tensors of an operand.
    fn planes(&self, old: Value) -> Values {
        self.parts(old).into()
    }

    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.nesting += 1;
        let built = build(self);
        self.nesting -= 1;
        built
    }

    /// Tensors of `extents` whose elements `body` gives.
    fn map(&mut self, extents: &[Value], mut body: impl FnMut(&mut Self, &[Value]) -> Values) -> Values {
        if self.nesting > 0 && extents.is_empty() {
            return body(self, &[]).into_iter().map(|scalar| self.tensor_of(&[scalar], &[])).collect();
        }
        if let Some(tensor) = self.map_on_host(extents, &mut body) {
            return Values::from_elem(tensor, 1);
        }
        self.nested(|this| this.map_of(extents, body))
    }

    fn read(&mut self, tensor: Value, index: &[Value]) -> Value {
        let step =
            |position: i64, (&at, &dim): (&Value, &i64)| position.checked_mul(dim)?.checked_add(self.constant_int(at)?);
        let position = || index.iter().zip(&self.ty(tensor).dims()).try_fold(0, step);
        let known = self.elements.get(&tensor).and_then(|elements| elements.get(position()? as usize));
        known.copied().or_else(|| self.filler(tensor)).unwrap_or_else(|| self.extract(tensor, index))
    }

    /// The constant that every element of `tensor` is, if a map does nothing but yield that.
    fn filler(&self, tensor: Value) -> Option<Value> {
        let map = MapOp::new(self.defined_by(tensor, OpKind::Map)?);
        let element = self.yielded(map.body())[map.results.position(tensor)?];
        (self.region_ops(map.body()).len() == 1 && self.constant_bits(element).is_some()).then_some(element)
    }

    fn read_all(&mut self, tensors: &[Value], index: &[Value]) -> Values {
        tensors.iter().map(|&tensor| self.read(tensor, index)).collect()
    }

    fn combiner(&self, op: &Op) -> Combiner<'a> {
        Combiner { function: self.source(), region: op.regions[0] }
    }

    fn combine(&mut self, combiner: Combiner, a: &[Value], b: &[Value]) -> Values {
        if std::ptr::eq(combiner.function, self.source()) {
            return self.apply_to_scalars(combiner.region, &[a, b].concat());
        }
        let emit = std::mem::replace(&mut self.out, Emit::new(combiner.function.header()));
        let mut callee = Lower { nesting: self.nesting, ..Lower::new(combiner.function, emit, self.callees) };
        let combined = callee.apply_to_scalars(combiner.region, &[a, b].concat());
        self.out = callee.out;
        self.error = self.error.take().or(callee.error.map(|error| Diagnostic { loc: self.loc, ..error }));
        combined
    }

    /// Applies a region of the source, whose arguments and results are tensors of rank 0, to scalars.
    fn apply_to_scalars(&mut self, region: RegionId, scalars: &[Value]) -> Values {
        self.nested(|this| {
            this.receive_all(this.source().entry(region).args.iter().copied(), scalars);
            let yielded = this.rewrite_inline(region);
            this.send_all(yielded)
        })
    }
}
