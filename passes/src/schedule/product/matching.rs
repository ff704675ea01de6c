//! Finds the product in a nest, and names its axes and operands.

use weir_dialects::views::{ContractOp, LoopOp, ReduceOp, SumOp, WriteOp};
use weir_dialects::{Element, Op, OpKind, Rewrite, Type, Value};

use super::Product;
use super::sizes::{Problem, Sizes};
use crate::schedule::Schedule;
use crate::schedule::strides::{Axis, Strides, typical_count, useful_lanes};
use crate::schedule::transpose::loads_run_along;

/// What a dynamic count of K blocks is taken to be. Any small count above one will do: it only estimates the size of B.
const TYPICAL_K_BLOCKS: i64 = 3;
/// Far above any threshold, and far below an overflow when it is multiplied by a size.
const MOST_TERMS: i64 = 1 << 40;
/// A matrix of fewer bytes is near the first-level cache, where the order of its reads matters little.
const FEWEST_STREAMED_BYTES: i64 = 64 << 10;
/// What N is worth if the results are not contiguous along it, so that the epilogue must scatter.
const SCATTERED_MERIT: f64 = 0.6;
/// The fewest terms of a product that takes as long as scattering its results.
const FEWEST_SCATTERED_TERMS: i64 = 16;
/// With fewer lanes at work, the map schedule does as well.
const FEWEST_USEFUL_LANES: f64 = 2.0;

impl<'a> Schedule<'a> {
    pub(super) fn match_product(&self, nest: &'a Op, strides: &Strides, axes: &[Axis]) -> Option<Product<'a>> {
        let source = self.source();
        let (total, contract) = self.only_contraction(nest).filter(|_| strides.can_vectorize)?;
        let element = source.ty(contract.result()).element();
        let lanes = self.processor.vector_bytes / element.bytes() as u32;
        let factors = source.yielded(ContractOp::new(contract).factors());
        // Whether, of the two factors, only the one on this side depends on an axis.
        let only = |side: usize, axis: &Axis| {
            strides.stride(factors[side], axis) != 0 && strides.stride(factors[1 - side], axis) == 0
        };

        let n_position = self.best_n(nest, strides, axes, lanes, |axis| only(0, axis) || only(1, axis))?;
        let mut others = axes.to_vec();
        let n = others.remove(n_position);
        let b_side = usize::from(only(1, &n));
        let (m, batch): (Vec<_>, Vec<_>) = others.into_iter().partition(|axis| only(1 - b_side, axis));
        let k_strides = Strides::new(source, contract);
        let k = k_strides.axes();
        let has_k_blocks = total.kind == OpKind::Reduce;
        let k_blocks = if has_k_blocks { Strides::new(source, total).axes() } else { Vec::new() };
        // The most terms in a K block. With one, this is only a multiplication, which the schedule of maps does.
        let kc = Some(self.most_terms(&k)).filter(|&terms| terms > 1)?;

        // A map can store whole vectors, and with few terms that outweighs all that register tiles would save.
        let is_stored_along = |axis: &Axis| self.is_stored_along(nest, strides, axis);
        let fills_vectors = |axis: &Axis| is_stored_along(axis) && axis.typical_size() >= lanes.into();
        if kc < FEWEST_SCATTERED_TERMS && !is_stored_along(&n) && axes.iter().any(fills_vectors) {
            return None;
        }

        let block_counts = k_blocks.iter().map(|axis| axis.size.unwrap_or(TYPICAL_K_BLOCKS));
        let terms = block_counts.fold(kc, i64::saturating_mul).min(MOST_TERMS);
        let b_bytes = n.typical_size().saturating_mul(terms * element.bytes() as i64);
        let streams = m.is_empty();
        if streams {
            let map_would_run_along_n =
                || self.best_axis(nest, strides, axes, lanes).is_some_and(|it| it.0 == n_position);
            (b_bytes >= FEWEST_STREAMED_BYTES && k.len() == 1 && map_would_run_along_n()).then_some(())?;
        }

        let problem = Problem {
            m: typical_count(&m),
            n: n.typical_size(),
            kc,
            has_k_blocks,
            element_bytes: element.bytes() as i64,
            rows_are_evenly_spaced: matches!(&m[..], [axis] if axis.size.is_some()),
        };
        let [b, a] = [b_side, 1 - b_side].map(|side| self.expression(&[nest, total, contract], factors[side]));
        let innermost_k = k.last()?;
        let k_fills_vector = innermost_k.typical_size() >= lanes.into();
        let b_runs_along_n = loads_run_along(b.ops.iter().copied(), strides, &n);
        let b_runs_along_k = k_fills_vector && loads_run_along(b.ops.iter().copied(), &k_strides, innermost_k);
        let multiplies_as_floats = self.processor.is_native && !streams && self.is_exact_in_f32(factors, element, kc);
        let computes = |op: &&Op| op.kind != OpKind::Load && source.ty(op.result()) != Type::INDEX;
        Some(Product {
            nest,
            contract,
            total,
            element,
            working: if multiplies_as_floats { Element::F32 } else { element },
            lanes,
            sizes: Sizes::new(self.processor, problem),
            b_is_transposed: b_runs_along_k && !b_runs_along_n,
            prefetches_b: b_runs_along_n && self.processor.is_native && b_bytes >= self.processor.l2_bytes.into(),
            packs_a: multiplies_as_floats || k_fills_vector && a.ops.iter().any(computes),
            batch,
            m,
            n,
            k_blocks,
            k,
            a,
            b,
        })
    }

    /// The op that gives the whole sum and the contraction of one K block, if the nest has just one such sum, and each
    /// block of it is one chain of additions.
    fn only_contraction(&self, nest: &Op) -> Option<(&'a Op, &'a Op)> {
        let source = self.source();
        let contraction_of = |total: &'a Op| match total.kind {
            OpKind::Contract => Some((total, total)),
            OpKind::Reduce => {
                let block = self.block_sum(total).filter(|block| block.kind == OpKind::Contract)?;
                (source.constant_bits(ReduceOp::new(total).initial()[0]) == Some(0)).then_some((total, block))
            }
            _ => None,
        };
        let mut contractions = source.region_ops(LoopOp::new(nest).body()).filter_map(contraction_of);
        let (total, contract) = contractions.next()?;
        // A sum that `order-sums` has dealt into several partial sums must keep that order, which these schedules cannot.
        let is_chain = SumOp::new(contract).lanes().is_none_or(|lanes| lanes <= 1);
        (is_chain && contractions.next().is_none()).then_some((total, contract))
    }

    /// The position of the `candidate` axis that keeps the most lanes at work, if that is enough.
    fn best_n(
        &self,
        nest: &Op,
        strides: &Strides,
        axes: &[Axis],
        lanes: u32,
        candidate: impl Fn(&Axis) -> bool,
    ) -> Option<usize> {
        let merit = |axis: &Axis| {
            useful_lanes(axis, lanes) * if self.is_stored_along(nest, strides, axis) { 1.0 } else { SCATTERED_MERIT }
        };
        let merits =
            axes.iter().enumerate().filter(|(_, axis)| candidate(axis)).map(|(position, axis)| (position, merit(axis)));
        let (best, merit) = merits.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (merit >= FEWEST_USEFUL_LANES.min(f64::from(lanes) / 2.0)).then_some(best)
    }

    fn is_stored_along(&self, nest: &Op, strides: &Strides, axis: &Axis) -> bool {
        let mut stores = self.source().region_ops(LoopOp::new(nest).body()).filter(|op| op.kind == OpKind::Store);
        stores.any(|store| strides.stride(WriteOp::new(store).indices()[0], axis) == 1)
    }

    /// Whether these are integers so small that any sum of `terms` products is a whole number that an f32 holds.
    fn is_exact_in_f32(&self, factors: &[Value], element: Element, terms: i64) -> bool {
        let magnitude = |factor: &Value| {
            let range = self.ranges[factor.index()];
            i128::from(range.low).abs().max(range.high.into())
        };
        element == Element::I32
            && factors.iter().map(magnitude).product::<i128>() * i128::from(terms) <= 1 << f32::MANTISSA_DIGITS
    }
}
