//! Matrix products and convolutions.

use super::array::{Array, count, for_each_index, others, pick, room, with};
use super::elementwise::factor_bound;
use super::generator::{Generator, INPUT_BOUND, Shape, Var, list};
use super::kind::{Kind, Number};

/// The most multiplications in one product, for each element that a tensor of the program may have.
const WORK_PER_ELEMENT: usize = 12;
/// One more than a system that becomes generated code may have.
const MOST_UNKNOWNS: usize = 9;

impl Generator {
    /// The type of a product of `kind` with so many terms, the operands within what keeps it exact, and its bound.
    fn factors_of_sum(&mut self, operands: [&Var; 2], terms: usize) -> (Kind, [Var; 2], i64) {
        let from = operands[0].kind;
        let widens = factor_bound(from, terms) == 0 || self.one_in(3);
        let kind = match from {
            Kind::Signed(..32) if widens => Kind::I32,
            _ if from.is_small_float() && widens => Kind::F32,
            _ => from,
        };
        let [a, b] = operands.map(|operand| self.bounded(operand, factor_bound(kind, terms)));
        let parts = 1 + i64::from(kind.is_complex());
        let bound = if kind.is_inexact() { a.bound * b.bound * parts * terms as i64 } else { 0 };
        (kind, [a, b], bound)
    }

    pub fn product(&mut self, x: &Var) -> Var {
        let (rank, elements) = (x.dims.len(), room(&x.dims));
        let shared = self.rng.usize(rank.min(1)..=rank);
        let shared = self.axes(rank, shared);
        let batch = self.rng.usize(..shared.len().max(1));
        let [terms, together] = [&shared[batch..], &shared].map(|axes| room(&pick(&x.dims, axes)));
        let most = self.most_elements;
        let free = self.dims(0, (most * WORK_PER_ELEMENT.min(terms) / elements).min(2 * most / together));
        let unordered = [pick(&x.dims, &shared), free].concat();
        let order = self.axes(unordered.len(), unordered.len());
        let other = self.fresh(x.kind, &pick(&unordered, &order));
        let others_shared = (0..shared.len()).map(|at| order.iter().position(|&from| from == at).unwrap()).collect();
        let mut sides = [(x, shared), (&other, others_shared)];
        self.rng.shuffle(&mut sides);

        let (kind, [lhs, rhs], bound) = self.factors_of_sum([sides[0].0, sides[1].0], terms);
        let batching = [0, 1].map(|side| sides[side].1[..batch].to_vec());
        let contracting = [0, 1].map(|side| sides[side].1[batch..].to_vec());
        let free = [0, 1].map(|side| others(sides[side].0.dims.len(), &sides[side].1));
        let attributes = format!(
            "{{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = {:?}, rhs_batching_dimensions = {:?}, \
             lhs_contracting_dimensions = {:?}, rhs_contracting_dimensions = {:?}>}}",
            batching[0], batching[1], contracting[0], contracting[1]
        );
        let dims = [pick(&lhs.dims, &batching[0]), pick(&lhs.dims, &free[0]), pick(&rhs.dims, &free[1])].concat();
        let shape = self.result_shape(&[&lhs, &rhs], kind, &dims, bound);
        let product = self.whole_op("dot_general", &[&lhs, &rhs], &attributes, shape, move |arrays| {
            let [batches, rows, terms] =
                [&batching, &free, &contracting].map(|axes| [0, 1].map(|side| arrays[side].offsets(&axes[side])));
            let sum = |left: usize, right: usize| {
                let pairs = terms[0].iter().zip(&terms[1]);
                let products = pairs.map(|(a, b)| arrays[0].values[left + a] * arrays[1].values[right + b]);
                kind.fit(products.fold(Number::default(), |sum, product| sum + product))
            };
            let mut values = Vec::new();
            for (left, right) in batches[0].iter().zip(&batches[1]) {
                for row in &rows[0] {
                    values.extend(rows[1].iter().map(|column| sum(left + row, right + column)));
                }
            }
            Array { kind, dims: dims.clone(), values }
        });
        if self.depth == 1 && self.one_in(3) {
            self.observed.push(product.clone());
        }
        product
    }

    /// The solution of a triangular system with ones on its diagonal, which is exact. `x` holds the right-hand sides.
    pub fn triangular_solve(&mut self, x: &Var) -> Option<Var> {
        let kind = Some(x.kind).filter(|kind| kind.is_inexact() && !kind.is_complex() && !kind.is_small_float())?;
        let batch_rank = x.dims.len().checked_sub(2).filter(|_| count(&x.dims) > 0)?;
        let (is_left, is_lower) = (self.rng.bool(), self.rng.bool());
        let axis = batch_rank + usize::from(!is_left);
        let size = self.rng.usize(1..=x.dims[axis].min(MOST_UNKNOWNS));
        let growth = (1 + INPUT_BOUND).pow(size as u32 - 1);
        let b = self.slice(x, axis, 0..size, 1);
        let b = self.bounded(&b, kind.exact_limit() / growth);
        let a = self.fresh(kind, &[&x.dims[..batch_rank], &[size, size]].concat());
        let a = self.bounded(&a, INPUT_BOUND);
        let attributes = format!(
            "{{left_side = {is_left}, lower = {is_lower}, unit_diagonal = true, \
             transpose_a = #stablehlo<transpose NO_TRANSPOSE>}}"
        );
        let shape = Shape { bound: b.bound * growth, ..b.shape.clone() };
        Some(self.whole_op("triangular_solve", &[&a, &b], &attributes, shape, move |arrays| {
            let mut solution = Array::clone(&arrays[1]);
            let order: Vec<usize> = if is_lower == is_left { (0..size).collect() } else { (0..size).rev().collect() };
            for_each_index(&with(&arrays[1].dims, axis, 1), |at| {
                for (step, &own) in order.iter().enumerate() {
                    let place = solution.position_with(at, axis, own);
                    for &known in &order[..step] {
                        let entry = if is_left { [own, known] } else { [known, own] };
                        let factor = arrays[0].at(at[..batch_rank].iter().copied().chain(entry));
                        let term = factor * solution.at_with(at, axis, known) * Number::from(-1);
                        solution.values[place] = solution.values[place] + term;
                    }
                }
            });
            solution
        }))
    }

    /// A convolution along one axis, with groups, strides, padding, and holes between the elements of its input.
    pub fn convolution(&mut self, x: &Var) -> Option<Var> {
        let x = &if x.dims.len() == 2 { self.reshape(x, &[x.dims[0], 1, x.dims[1]]) } else { x.clone() };
        let elements = Some(count(&x.dims)).filter(|&elements| elements > 0 && x.dims.len() == 3)?;
        let layout = self.axes(3, 3);
        let [batch, length, features] = [0, 1, 2].map(|at| x.dims[layout[at]]);
        let divisors: Vec<_> = [1, 1, 2, features].into_iter().filter(|groups| features % groups == 0).collect();
        let groups = self.pick(&divisors);
        let [taps, stride, spread] = [(); 3].map(|()| self.rng.usize(1..4));
        // A wider transposed convolution has runs of several phases.
        let [taps, stride, spread] =
            if self.one_in(3) { [self.rng.usize(1..10), 1, self.rng.usize(2..6)] } else { [taps, stride, spread] };
        let low = self.rng.usize(..=taps);
        let inputs = features / groups;
        let most = self.most_elements * WORK_PER_ELEMENT.min(inputs) / elements / spread;
        let outputs = self.size(most).max(1);
        let kernel = self.fresh(x.kind, &[taps, inputs, outputs * groups]);
        let (kind, [x, kernel], bound) = self.factors_of_sum([x, &kernel], taps * inputs);

        let span = (length - 1) * spread + 1;
        let letters: Vec<_> =
            (0..3).map(|axis| ["b", "0", "f"][layout.iter().position(|&at| at == axis).unwrap()]).collect();
        let attributes = format!(
            "{{dimension_numbers = #stablehlo.conv<[{}]x[0, i, o]->[b, 0, f]>, {}, {}, \
             padding = dense<[[{low}, {}]]> : tensor<1x2xi64>, feature_group_count = {groups} : i64, \
             batch_group_count = 1 : i64}}",
            letters.join(", "),
            list("window_strides", &[stride]),
            list("lhs_dilation", &[spread]),
            taps - low,
        );
        let strides = [0, 1, 2].map(|at| count(&x.dims[layout[at] + 1..]));
        let shape = self.result_shape(&[&x, &kernel], kind, &[batch, span / stride + 1, outputs * groups], bound);
        Some(self.op("convolution", &[&x, &kernel], &attributes, shape, move |arrays, at| {
            let mut sum = Number::default();
            for tap in 0..taps {
                let place = (at[1] * stride + tap).checked_sub(low).filter(|from| *from < span && from % spread == 0);
                let Some(place) = place else { continue };
                for input in 0..inputs {
                    let feature = at[2] / outputs * inputs + input;
                    let position = at[0] * strides[0] + place / spread * strides[1] + feature * strides[2];
                    sum = sum + arrays[0].values[position] * arrays[1].at([tap, input, at[2]]);
                }
            }
            sum
        }))
    }
}
