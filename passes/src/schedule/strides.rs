//! How each value of a nest depends on its counters, and what follows from that: which loops are one, and what
//! it costs to run vectors along each.
//!
//! The *stride* of a value along a counter is how much it grows when that counter grows by one. For `100 * i + j` the
//! strides are 100 and 1. They pass through additions, and multiplications by constants. Any other op makes them
//! irregular.
//!
//! Two neighbouring loops are one *axis* if, wherever an affine index is used, the outer stride is the inner stride times
//! the inner extent. Then `(i, j)` and `(0, 100 * i + j)` give the same positions, so the inner counter can run through both
//! loops while the outer one stays zero.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use weir_dialects::views::{BinaryOp, ForOp, LoopOp, ReadOp, WriteOp};
use weir_dialects::{Function, Op, OpKind, RegionId, Type, Value};

use super::records::is_field;
use crate::analysis::cost::op_cost;
use crate::analysis::stage::{TYPICAL_EXTENT, extents, is_reduction};

/// The stride of a value that depends on a counter, but not in proportion.
pub(super) const IRREGULAR: i64 = i64::MIN;
/// Narrower elements are mostly computed in this many bytes.
pub(super) const NARROW_BYTES: u32 = 4;
/// Of one lane of a gather and of a scatter, where a plain access costs 1.
const GATHER_COST: f64 = 1.5;
const SCATTER_COST: f64 = 3.0;
/// Far above any threshold, and far below an overflow.
const MOST_INDICES: i64 = 1 << 48;

/// A stride for each counter of the nest.
type PerCounter = SmallVec<[i64; 8]>;

/// One or more neighbouring loops, run as one.
#[derive(Clone)]
pub(super) struct Axis {
    /// That of the innermost loop. The others stay zero.
    pub counter: Value,
    /// The position of `counter` among those of the nest.
    pub position: usize,
    /// The extents of the loops, as values of the source.
    pub factors: SmallVec<[Value; 2]>,
    /// Their product, if it is static.
    pub size: Option<i64>,
}

impl Axis {
    pub fn typical_size(&self) -> i64 {
        self.size.unwrap_or(TYPICAL_EXTENT)
    }
}

pub(super) struct Strides<'a> {
    function: &'a Function,
    op: &'a Op,
    counters: &'a [Value],
    /// For the values that depend on some counter.
    strides: FxHashMap<Value, PerCounter>,
    /// Those of each affine value where something other than affine arithmetic uses it, such as a load.
    uses: Vec<PerCounter>,
    /// The widest data that varies, in bytes.
    pub widest: u32,
    /// The cost of the ops that vary, on data of up to [`NARROW_BYTES`] and on wider data.
    pub narrow_cost: f64,
    pub wide_cost: f64,
    /// False if it holds another nest, or a loop that may not take the same steps in every lane.
    pub can_vectorize: bool,
}

/// The step of an `scf.for` over `index`, if that is a positive constant.
pub(super) fn constant_step(function: &Function, op: &Op) -> Option<i64> {
    let counted = ForOp::new(op);
    let is_plain = function.ty(counted.step()) == Type::INDEX && !counted.is_unsigned();
    function.constant_int(counted.step()).filter(|&step| step > 0 && is_plain)
}

impl<'a> Strides<'a> {
    /// Of a `hal.parallel` or a reduction.
    pub fn new(function: &'a Function, op: &'a Op) -> Self {
        let counters = function.region_args(LoopOp::new(op).body());
        let unit_strides = |own: usize| (0..counters.len()).map(|other| (other == own).into()).collect();
        let mut this = Strides {
            function,
            op,
            counters,
            strides: counters
                .iter()
                .enumerate()
                .map(|(position, &counter)| (counter, unit_strides(position)))
                .collect(),
            uses: Vec::new(),
            widest: 1,
            narrow_cost: 0.0,
            wide_cost: 0.0,
            can_vectorize: true,
        };
        op.regions.iter().for_each(|&region| drop(this.visit_region(region)));
        this
    }

    pub fn stride(&self, value: Value, axis: &Axis) -> i64 {
        self.strides.get(&value).map_or(0, |strides| strides[axis.position])
    }

    /// Returns an irregular stride for each counter that anything in the region depends on.
    fn visit_region(&mut self, region: RegionId) -> PerCounter {
        let mut depended_on = PerCounter::from_elem(0, self.counters.len());
        for op in self.function.region_ops(region) {
            let mut own = self.strides_from_operands(op);
            self.note_uses(op, &own);
            self.can_vectorize &= self.runs_alike_in_all_lanes(op);
            for &nested in &op.regions {
                make_irregular(&mut own, &self.visit_region(nested));
            }
            make_irregular(&mut depended_on, &own);
            if own.iter().any(|&stride| stride != 0) {
                self.note_width(op);
                self.strides.extend(op.results.iter().map(|result| (result, own.clone())));
            }
        }
        depended_on
    }

    fn strides_from_operands(&self, op: &Op) -> PerCounter {
        let scale = match op.kind {
            OpKind::AddI | OpKind::MulI if self.function.ty(op.result()) != Type::INDEX => None,
            OpKind::AddI => Some(1),
            // The builder puts a constant factor second.
            OpKind::MulI => self.function.constant_int(BinaryOp::new(op).rhs()),
            _ => None,
        };
        let mut sums = PerCounter::from_elem(0, self.counters.len());
        for strides in op.operands.iter().filter_map(|operand| self.strides.get(operand)) {
            for (sum, &stride) in sums.iter_mut().zip(strides).filter(|(_, stride)| **stride != 0) {
                let scale = scale.filter(|_| *sum != IRREGULAR && stride != IRREGULAR);
                *sum = scale.and_then(|scale| sum.checked_add(stride.checked_mul(scale)?)).unwrap_or(IRREGULAR);
            }
        }
        sums
    }

    /// Notes the operands whose regular strides end at `op`, whose own are `own`.
    fn note_uses(&mut self, op: &Op, own: &PerCounter) {
        let ends_here = |(&before, &after): (&i64, &i64)| after == IRREGULAR && before != 0 && before != IRREGULAR;
        let operands = op.operands.iter().filter_map(|operand| self.strides.get(operand));
        self.uses.extend(operands.filter(|strides| strides.iter().zip(own).any(ends_here)).cloned());
    }

    fn runs_alike_in_all_lanes(&self, op: &Op) -> bool {
        let are_uniform = |bounds: &[Value]| !bounds.iter().any(|bound| self.strides.contains_key(bound));
        match op.kind {
            OpKind::Parallel | OpKind::While => false,
            OpKind::For => {
                let counted = ForOp::new(op);
                constant_step(self.function, op).is_some() && are_uniform(&[counted.lower(), counted.upper()])
            }
            _ => !is_reduction(op) || are_uniform(extents(op)),
        }
    }

    fn note_width(&mut self, op: &Op) {
        let types = op.results.iter().chain(op.uses()).map(|value| self.function.ty(value));
        let data = types.filter(|&ty| ty.is_scalar() && ty != Type::INDEX);
        if let Some(bytes) = data.map(|ty| ty.element().bytes() as u32).max() {
            self.widest = self.widest.max(bytes);
            *(if bytes > NARROW_BYTES { &mut self.wide_cost } else { &mut self.narrow_cost }) += op_cost(op.kind);
        }
    }

    /// The axes, outermost first. A loop of one iteration is in none.
    pub fn axes(&self) -> Vec<Axis> {
        let mut axes: Vec<Axis> = Vec::new();
        for (position, (&counter, &extent)) in self.counters.iter().zip(extents(self.op)).enumerate() {
            let mut axis =
                Axis { counter, position, factors: smallvec![extent], size: self.function.constant_int(extent) };
            if axis.size == Some(1) {
                continue;
            }
            if let Some(outer) = axes.pop_if(|outer| self.are_one_loop(outer, &axis)) {
                axis.size = axis.size.zip(outer.size).map(|(inner, outer)| inner.saturating_mul(outer));
                axis.factors.extend(outer.factors);
            }
            axes.push(axis);
        }
        axes
    }

    fn are_one_loop(&self, outer: &Axis, inner: &Axis) -> bool {
        self.uses.iter().all(|strides| match (strides[outer.position], strides[inner.position]) {
            // An irregular value comes from some other use, which decides.
            (0, 0) | (IRREGULAR, IRREGULAR) => true,
            (outer_stride, inner_stride) => {
                inner.size.and_then(|size| size.checked_mul(inner_stride)) == Some(outer_stride)
            }
        })
    }

    /// The cost of one run of `region`, with so many lanes along an axis, or else on scalars. A reduction in it costs what
    /// `reduction` says.
    pub fn cost(&self, region: RegionId, along: Option<(&Axis, u32)>, reduction: &impl Fn(&Op) -> f64) -> f64 {
        let stride = |value: Value| along.map_or(0, |(axis, _)| self.stride(value, axis));
        let lanes = along.map_or(1.0, |(_, lanes)| f64::from(lanes));
        let access =
            |position: Value, lane_cost: f64| if let 0 | 1 = stride(position) { 1.0 } else { lanes * lane_cost };
        let cost = |op: &Op| match op.kind {
            OpKind::Load => match (self.function.ty(op.result()).element(), ReadOp::new(op).indices()[0]) {
                // A load and a shuffle for each field.
                (element, position) if is_field(element, stride(position)) => 2.0 * stride(position) as f64,
                (_, position) => access(position, GATHER_COST),
            },
            OpKind::Store => access(WriteOp::new(op).indices()[0], SCATTER_COST),
            OpKind::Reduce | OpKind::Contract => reduction(op),
            // These become addressing modes, or leave the loop.
            OpKind::AddI | OpKind::MulI if self.function.ty(op.result()) == Type::INDEX => 0.0,
            // No processor divides vectors of integers.
            OpKind::DivUI | OpKind::RemUI | OpKind::DivSI | OpKind::RemSI if stride(op.result()) != 0 => {
                lanes * op_cost(op.kind)
            }
            kind => op_cost(kind) + op.regions.iter().map(|&nested| self.cost(nested, along, reduction)).sum::<f64>(),
        };
        self.function.region_ops(region).map(cost).sum()
    }
}

/// Makes `strides` irregular along each counter on which `cause` depends.
fn make_irregular(strides: &mut PerCounter, cause: &PerCounter) {
    strides.iter_mut().zip(cause).filter(|(_, cause)| **cause != 0).for_each(|(stride, _)| *stride = IRREGULAR);
}

/// How many of `lanes` do useful work, on average, along `axis`.
pub(super) fn useful_lanes(axis: &Axis, lanes: u32) -> f64 {
    let size = axis.typical_size().max(1);
    size as f64 / (size as u64).div_ceil(lanes.into()) as f64
}

/// The number of indices of `axes`, with each dynamic one taken as typical.
pub(super) fn typical_count(axes: &[Axis]) -> i64 {
    axes.iter().map(Axis::typical_size).fold(1, i64::saturating_mul).min(MOST_INDICES)
}
