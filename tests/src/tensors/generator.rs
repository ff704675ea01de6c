//! Seeded random StableHLO programs, with their results. Every value is a small whole number, so every element type
//! and every order of summation gives the same answer.

use std::fmt::Write;

use fastrand::Rng;

use super::oracle::{Tensor, for_each_index, others, pick, with};

/// Sizes around the widths of vectors and tiles.
const SIZES: [usize; 16] = [1, 1, 2, 3, 3, 4, 5, 7, 8, 12, 16, 17, 33, 64, 70, 130];
const MOST_ELEMENTS: usize = 60_000;
const MOST_PRODUCTS: usize = 1_500_000;
/// Results are brought back within this, so that no sum of products is inexact in f32.
const LARGEST: i64 = 20;

type Binary = fn(i64, i64) -> i64;

#[derive(Clone)]
struct Named {
    name: String,
    ty: String,
    value: Tensor,
}

pub struct Program {
    pub text: String,
    pub element: &'static str,
    pub inputs: Vec<Tensor>,
    pub results: Vec<Tensor>,
}

struct Generator {
    rng: Rng,
    element: &'static str,
    /// Whether every dimension is written as `?`.
    dynamic: bool,
    body: String,
    inputs: Vec<Named>,
    made: Vec<Named>,
    names: usize,
}

pub fn program(seed: u64, dynamic: bool) -> Program {
    let mut rng = Rng::with_seed(seed);
    let element = ["f32", "f32", "f64", "i32", "i64"][rng.usize(..5)];
    let mut generator =
        Generator { rng, element, dynamic, body: String::new(), inputs: Vec::new(), made: Vec::new(), names: 0 };
    let dims = generator.shape(1, MOST_ELEMENTS);
    let mut current = generator.input(&dims);
    for _ in 0..generator.rng.usize(2..9) {
        let next = generator.step(&current).unwrap_or(current);
        current = generator.bounded(next);
        generator.made.push(current.clone());
    }
    let Generator { body, inputs, made, mut rng, .. } = generator;
    let results: Vec<_> = made.iter().filter(|_| rng.usize(..6) == 0).chain([&current]).collect();
    let list = |values: &[&Named], show: fn(&Named) -> String| {
        values.iter().map(|value| show(value)).collect::<Vec<_>>().join(", ")
    };
    let args = list(&inputs.iter().collect::<Vec<_>>(), |value| format!("{}: {}", value.name, value.ty));
    let (names, types) = (list(&results, |value| value.name.clone()), list(&results, |value| value.ty.clone()));
    let text = format!("func.func @main({args}) -> ({types}) {{\n{body}  return {names} : {types}\n}}\n");
    Program {
        text,
        element,
        results: results.iter().map(|result| result.value.clone()).collect(),
        inputs: inputs.into_iter().map(|input| input.value).collect(),
    }
}

impl Generator {
    fn size(&mut self, most: usize) -> usize {
        let size = if self.dynamic && self.rng.usize(..25) == 0 { 0 } else { SIZES[self.rng.usize(..SIZES.len())] };
        if self.rng.usize(..12) == 0 { size * 37 } else { size }.min(most.max(1))
    }

    fn shape(&mut self, least_rank: usize, mut most: usize) -> Vec<usize> {
        let mut dims: Vec<_> = (0..self.rng.usize(least_rank..4))
            .map(|_| {
                let size = self.size(most);
                most /= size.max(1);
                size
            })
            .collect();
        self.rng.shuffle(&mut dims);
        dims
    }

    fn axes(&mut self, rank: usize, count: usize) -> Vec<usize> {
        let mut axes: Vec<_> = (0..rank).collect();
        self.rng.shuffle(&mut axes);
        axes[..count].into()
    }

    fn named(&mut self, value: Tensor, element: &str) -> Named {
        self.names += 1;
        let dims: String =
            value.dims.iter().map(|dim| if self.dynamic { "?x".into() } else { format!("{dim}x") }).collect();
        Named { name: format!("%v{}", self.names), ty: format!("tensor<{dims}{element}>"), value }
    }

    fn input_of(&mut self, dims: &[usize], range: std::ops::Range<i64>) -> Named {
        let value = Tensor::from_fn(dims, |_| self.rng.i64(range.clone()));
        let input = self.named(value, self.element);
        self.inputs.push(input.clone());
        input
    }

    fn input(&mut self, dims: &[usize]) -> Named {
        self.input_of(dims, -4..5)
    }

    /// An op in the generic form. `rest` holds its regions and attributes.
    fn typed(&mut self, name: &str, operands: &[&Named], rest: &str, value: Tensor, element: &str) -> Named {
        let result = self.named(value, element);
        let (names, types): (Vec<_>, Vec<_>) = operands.iter().map(|operand| (&*operand.name, &*operand.ty)).unzip();
        writeln!(
            self.body,
            "  {} = \"stablehlo.{name}\"({}) {rest} : ({}) -> {}",
            result.name,
            names.join(", "),
            types.join(", "),
            result.ty
        )
        .unwrap();
        result
    }

    fn op(&mut self, name: &str, operands: &[&Named], rest: &str, value: Tensor) -> Named {
        self.typed(name, operands, rest, value, self.element)
    }

    fn scalar(&mut self, value: i64) -> Named {
        self.op(
            "constant",
            &[],
            &format!("{{value = dense<{value}> : tensor<{}>}}", self.element),
            Tensor { dims: vec![], values: vec![value] },
        )
    }

    fn indices(&mut self, dims: &[usize], range: std::ops::Range<i64>) -> Named {
        let input = self.input_of(dims, range);
        self.typed("convert", &[&input], "", input.value.clone(), "i32")
    }

    fn bounded(&mut self, x: Named) -> Named {
        if x.value.values.iter().all(|value| value.abs() <= LARGEST) {
            return x;
        }
        let (low, high) = (self.scalar(-LARGEST), self.scalar(LARGEST));
        self.op(
            "clamp",
            &[&low, &x, &high],
            "",
            Tensor::from_fn(&x.value.dims, |at| x.value.at(at).clamp(-LARGEST, LARGEST)),
        )
    }

    fn combiner(&mut self) -> (String, Binary, i64) {
        let (name, combine, initial): (_, Binary, _) =
            if self.rng.bool() { ("add", |a, b| a + b, 0) } else { ("maximum", i64::max, -99) };
        let ty = format!("tensor<{}>", self.element);
        (
            format!("({{ ^bb0(%a: {ty}, %b: {ty}): %c = stablehlo.{name} %a, %b : {ty} stablehlo.return %c : {ty} }})"),
            combine,
            initial,
        )
    }

    fn binary(&mut self, a: &Named, b: &Named) -> Named {
        let ops: [(&str, Binary); 4] =
            [("add", |a, b| a + b), ("subtract", |a, b| a - b), ("multiply", |a, b| a * b), ("maximum", i64::max)];
        let (name, apply) = ops[self.rng.usize(..4)];
        self.op(name, &[a, b], "", Tensor::from_fn(&a.value.dims, |at| apply(a.value.at(at), b.value.at(at))))
    }

    fn broadcast(&mut self, x: &Named, dims: &[usize], axes: &[usize]) -> Named {
        self.op(
            "broadcast_in_dim",
            &[x],
            &format!("{{broadcast_dimensions = {axes:?}}}"),
            Tensor::from_fn(dims, |at| x.value.at(&pick(at, axes))),
        )
    }

    fn reduce(&mut self, x: &Named, axes: &[usize]) -> Named {
        let (region, combine, initial) = self.combiner();
        let start = self.scalar(initial);
        self.op(
            "reduce",
            &[x, &start],
            &format!("{region} {{dimensions = {axes:?}}}"),
            x.value.reduce(axes, initial, combine),
        )
    }

    fn dot(&mut self, x: &Named) -> Named {
        let (dims, count) = (&x.value.dims, x.value.values.len().max(1));
        let shared = self.rng.usize(dims.len().min(1)..=dims.len());
        let shared = self.axes(dims.len(), shared);
        let batch = self.rng.usize(..shared.len().max(1));
        let [terms, together] =
            [&shared[batch..], &shared].map(|axes| pick(dims, axes).iter().product::<usize>().max(1));
        let free =
            self.shape(0, (MOST_PRODUCTS / count).min(MOST_ELEMENTS * terms / count).min(2 * MOST_ELEMENTS / together));
        let unordered = [pick(dims, &shared), free].concat();
        let order = self.axes(unordered.len(), unordered.len());
        let other = self.input(&pick(&unordered, &order));
        let mut sides = [
            (x, shared.clone()),
            (&other, (0..shared.len()).map(|at| order.iter().position(|&from| from == at).unwrap()).collect()),
        ];
        self.rng.shuffle(&mut sides);
        let [(lhs_batch, lhs_terms), (rhs_batch, rhs_terms)] = [0, 1].map(|side| sides[side].1.split_at(batch));
        let numbers = format!(
            "{{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = {lhs_batch:?}, rhs_batching_dimensions = {rhs_batch:?}, \
             lhs_contracting_dimensions = {lhs_terms:?}, rhs_contracting_dimensions = {rhs_terms:?}>}}"
        );
        self.op(
            "dot_general",
            &[sides[0].0, sides[1].0],
            &numbers,
            sides[0].0.value.dot(&sides[1].0.value, [lhs_batch, rhs_batch], [lhs_terms, rhs_terms]),
        )
    }

    fn step(&mut self, x: &Named) -> Option<Named> {
        let (value, dims, rank) = (&x.value, &x.value.dims[..], x.value.dims.len());
        let some = self.rng.usize(..=rank);
        let mut axes = self.axes(rank, some);
        Some(match self.rng.usize(..if self.dynamic { 6 } else { 22 }) {
            0 | 1 => {
                let earlier = self.made.iter().find(|earlier| earlier.value.dims == dims).cloned();
                let other = earlier.filter(|_| self.rng.bool()).unwrap_or_else(|| self.input(dims));
                self.binary(x, &other)
            }
            2 => self.reduce(x, &axes[..some.min(1 + rank / 2)]),
            3 | 4 => self.dot(x),
            5 => {
                let order = self.axes(rank, rank);
                let values = value.offsets(&order).into_iter().map(|at| value.values[at]).collect();
                self.op(
                    "transpose",
                    &[x],
                    &format!("{{permutation = {order:?}}}"),
                    Tensor { dims: pick(dims, &order), values },
                )
            }
            6 | 7 => {
                axes = if self.rng.bool() { (rank.saturating_sub(1)..rank).collect() } else { axes };
                let reduced = self.reduce(x, &axes);
                let reduced = self.bounded(reduced);
                let spread = self.broadcast(&reduced, dims, &others(rank, &axes));
                self.binary(x, &spread)
            }
            8 => {
                let row = self.input(&pick(dims, &axes));
                let spread = self.broadcast(&row, dims, &axes);
                self.binary(&spread, x)
            }
            9 | 10 => {
                let (mut rest, mut to) = (value.values.len(), Vec::new());
                for _ in 0..self.rng.usize(..4) {
                    to.push(self.rng.choice((1..=rest).filter(|size| rest % size == 0).collect::<Vec<_>>())?);
                    rest /= to[to.len() - 1];
                }
                self.op("reshape", &[x], "", Tensor { dims: [to, vec![rest]].concat(), values: value.values.clone() })
            }
            11 => {
                let flip = |at: &[usize]| {
                    axes.iter().fold(at.to_vec(), |at, &axis| with(&at, axis, dims[axis] - 1 - at[axis]))
                };
                self.op(
                    "reverse",
                    &[x],
                    &format!("{{dimensions = {axes:?}}}"),
                    Tensor::from_fn(dims, |at| value.at(&flip(at))),
                )
            }
            kind => {
                let axis = self.rng.choice(0..rank)?;
                self.along(x, axis, kind - 12)?
            }
        })
    }

    /// An op that works along one axis.
    fn along(&mut self, x: &Named, axis: usize, kind: usize) -> Option<Named> {
        let (value, dims, rank) = (&x.value, &x.value.dims[..], x.value.dims.len());
        let (length, zeros, ones) = (dims[axis], vec![0; rank], vec![1; rank]);
        let (few, step, start) = (self.rng.usize(1..4), self.rng.usize(1..4), self.rng.usize(..length));
        let at = |index: &[usize], position: usize| value.at(&with(index, axis, position));
        let is_small = value.values.len() * 3 <= MOST_ELEMENTS;
        Some(match kind {
            0 => {
                let bounds = format!(
                    "{{start_indices = {:?}, limit_indices = {dims:?}, strides = {:?}}}",
                    with(&zeros, axis, start),
                    with(&ones, axis, step)
                );
                self.op(
                    "slice",
                    &[x],
                    &bounds,
                    Tensor::from_fn(&with(dims, axis, (length - start).div_ceil(step)), |index| {
                        at(index, start + step * index[axis])
                    }),
                )
            }
            1 if is_small => {
                let (fill, [low, high, gaps]) =
                    (self.scalar(7), [few, step, step - 1].map(|amount| with(&zeros, axis, amount)));
                let source =
                    |position: usize| position.checked_sub(few).filter(|from| from % step == 0 && from / step < length);
                let padded = Tensor::from_fn(&with(dims, axis, few + length * step + 1), |index| {
                    source(index[axis]).map_or(7, |from| at(index, from / step))
                });
                self.op(
                    "pad",
                    &[x, &fill],
                    &format!(
                        "{{edge_padding_low = {low:?}, edge_padding_high = {high:?}, interior_padding = {gaps:?}}}"
                    ),
                    padded,
                )
            }
            2 if is_small => {
                let head = self.input(&with(dims, axis, start + 1));
                let joined = Tensor::from_fn(&with(dims, axis, start + 1 + length), |index| {
                    index[axis].checked_sub(start + 1).map_or_else(|| head.value.at(index), |from| at(index, from))
                });
                self.op("concatenate", &[&head, x], &format!("{{dimension = {axis}}}"), joined)
            }
            3 if length <= 200 => {
                let (region, combine, initial) = self.combiner();
                let (size, stride, low) = if self.rng.bool() { (length, 1, length - 1) } else { (few + 1, step, few) };
                let window = |index: &[usize]| {
                    (0..size)
                        .filter_map(|offset| (index[axis] * stride + offset).checked_sub(low))
                        .fold(initial, |so_far, from| combine(so_far, at(index, from)))
                };
                let padding: Vec<_> = with(&zeros, axis, low).into_iter().map(|low| [low, 0]).collect();
                let rest = format!(
                    "{region} {{window_dimensions = {:?}, window_strides = {:?}, padding = {padding:?}}}",
                    with(&ones, axis, size),
                    with(&ones, axis, stride)
                );
                let initial = self.scalar(initial);
                self.op(
                    "reduce_window",
                    &[x, &initial],
                    &rest,
                    Tensor::from_fn(&with(dims, axis, length.div_ceil(stride)), window),
                )
            }
            4 => {
                let picks = self.indices(&[start + 1], -1..length as i64 + 1);
                let numbers = format!(
                    "offset_dims = {:?}, collapsed_slice_dims = [{axis}], start_index_map = [{axis}], index_vector_dim = 1",
                    others(rank, &[axis])
                );
                let gathered = Tensor::from_fn(&with(dims, axis, start + 1), |index| {
                    at(index, picks.value.values[index[axis]].clamp(0, length as i64 - 1) as usize)
                });
                self.op(
                    "gather",
                    &[x, &picks],
                    &format!(
                        "{{dimension_numbers = #stablehlo.gather<{numbers}>, slice_sizes = {:?}}}",
                        with(dims, axis, 1)
                    ),
                    gathered,
                )
            }
            5 => {
                let (places, updates) =
                    (self.indices(&[start + 1], -1..length as i64 + 1), self.input(&with(dims, axis, start + 1)));
                let ((region, combine, _), mut result) = (self.combiner(), value.clone());
                for_each_index(&updates.value.dims, |index| {
                    if let Some(place) =
                        usize::try_from(places.value.values[index[axis]]).ok().filter(|&place| place < length)
                    {
                        let position = value.position(&with(index, axis, place));
                        result.values[position] = combine(result.values[position], updates.value.at(index));
                    }
                });
                let numbers = format!(
                    "update_window_dims = {:?}, inserted_window_dims = [{axis}], scatter_dims_to_operand_dims = [{axis}], index_vector_dim = 1",
                    others(rank, &[axis])
                );
                self.op(
                    "scatter",
                    &[x, &places, &updates],
                    &format!("{region} {{scatter_dimension_numbers = #stablehlo.scatter<{numbers}>}}"),
                    result,
                )
            }
            6 => {
                let (update, corner) = (self.input(&with(dims, axis, start + 1)), self.indices(&[], -1..length as i64));
                let first = corner.value.values[0].clamp(0, (length - start - 1) as i64) as usize;
                let inside = |index: &[usize]| {
                    index[axis]
                        .checked_sub(first)
                        .filter(|&from| from <= start)
                        .map(|from| update.value.at(&with(index, axis, from)))
                };
                self.op(
                    "dynamic_update_slice",
                    &[vec![x, &update], vec![&corner; rank]].concat(),
                    "",
                    Tensor::from_fn(dims, |index| inside(index).unwrap_or(value.at(index))),
                )
            }
            7 => {
                let (mut sorted, row) = (value.clone(), value.offsets(&[axis]));
                for first in value.offsets(&others(rank, &[axis])) {
                    let mut values: Vec<_> = row.iter().map(|offset| value.values[first + offset]).collect();
                    values.sort_unstable();
                    row.iter().zip(values).for_each(|(offset, element)| sorted.values[first + offset] = element);
                }
                let ty = format!("tensor<{}>", self.element);
                let region = format!(
                    "({{ ^bb0(%a: {ty}, %b: {ty}): %c = stablehlo.compare LT, %a, %b : ({ty}, {ty}) -> tensor<i1> stablehlo.return %c : tensor<i1> }})"
                );
                self.op("sort", &[x], &format!("{region} {{dimension = {axis}}}"), sorted)
            }
            _ if rank == 3 => self.convolution(x, few, step),
            _ => return None,
        })
    }

    fn convolution(&mut self, x: &Named, taps: usize, stride: usize) -> Named {
        let (order, count) = (self.axes(3, 3), x.value.values.len());
        let [batch, length, features] = [0, 1, 2].map(|at| x.value.dims[order[at]]);
        let groups = self
            .rng
            .choice([1, 1, 2, features].into_iter().filter(|groups| features % groups == 0).collect::<Vec<_>>())
            .unwrap();
        let (inputs, outputs) = (
            features / groups,
            self.size((MOST_PRODUCTS / taps / count).min(MOST_ELEMENTS * features / count / groups)),
        );
        // The input has holes between its elements, and padding on both sides.
        let (spread, low) = (self.rng.usize(1..4), self.rng.usize(..=taps));
        let (span, high) = ((length - 1) * spread + 1, taps - low);
        let kernel = self.input(&[taps, inputs, outputs * groups]);
        let strides = [0, 1, 2].map(|at| x.value.dims[order[at] + 1..].iter().product::<usize>());
        let sum = |index: &[usize]| {
            let terms = (0..taps)
                .filter_map(|tap| Some((tap, (index[1] * stride + tap).checked_sub(low)?)))
                .filter_map(|(tap, from)| (from < span && from % spread == 0).then_some((tap, from / spread)))
                .flat_map(|pair| (0..inputs).map(move |input| (pair, input)));
            let pixel = |from: usize, input: usize| {
                x.value.values
                    [index[0] * strides[0] + from * strides[1] + (index[2] / outputs * inputs + input) * strides[2]]
            };
            terms.map(|((tap, from), input)| pixel(from, input) * kernel.value.at(&[tap, input, index[2]])).sum()
        };
        let layout: Vec<_> =
            (0..3).map(|axis| ["b", "0", "f"][order.iter().position(|&at| at == axis).unwrap()]).collect();
        let rest = format!(
            "{{dimension_numbers = #stablehlo.conv<[{}]x[0, i, o]->[b, 0, f]>, window_strides = [{stride}], padding = [[{low}, {high}]], lhs_dilation = [{spread}], feature_group_count = {groups}}}",
            layout.join(", "),
        );
        self.op(
            "convolution",
            &[x, &kernel],
            &rest,
            Tensor::from_fn(&[batch, span / stride + 1, outputs * groups], sum),
        )
    }
}
