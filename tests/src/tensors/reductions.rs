//! Reductions, windows, running sums, searches and sorts.

use std::rc::Rc;

use super::array::{Array, count, others, pick, with};
use super::elementwise::Binary;
use super::generator::{Generator, Place, Shape, Var, list, regions_text};
use super::kind::{Kind, Number};

/// A sum of more terms than this is carried in f32 if its elements are smaller.
const SHORT_SUM: usize = 32;

impl Generator {
    pub fn reduction(&mut self, x: &Var) -> Var {
        let rank = x.dims.len();
        let some = self.rng.usize(rank.min(1)..=rank);
        let axes = if self.one_in(3) { (rank - some..rank).collect() } else { self.axes(rank, some) };
        let reduced = self.reduce(x, &axes);
        if self.depth == 1 && self.one_in(3) {
            self.observed.push(reduced.clone());
        }
        if self.one_in(3) {
            return reduced;
        }
        // As in a softmax, the result meets its operand again.
        let reduced = self.convert(&reduced, x.kind);
        let spread = self.broadcast(&reduced, &x.dims, &others(rank, &axes));
        self.any_binary(x, &spread)
    }

    /// The text of a region that applies `binary` to two numbers. They may take a detour through tensors of their own.
    pub fn combiner(&mut self, binary: Binary, kind: Kind) -> String {
        let scalar = Shape::new(kind, &[], 0);
        // Only a plain sum of small floats is known to be carried in f32.
        let takes_detour = !kind.is_small_float() && self.one_in(4);
        let block = self.within(Place::Element, 1, |this| {
            this.block(&[scalar.clone(), scalar], |this, args| {
                let other = if takes_detour { this.same_by_another_route(&args[1]) } else { args[1].clone() };
                vec![this.binary(binary, &args[0], &other)]
            })
        });
        regions_text(&[&block])
    }

    /// An op that combines so many elements of `x` in any order with one result, `x` within what keeps that exact,
    /// the op's identity, and the bound of the result.
    fn combination(&mut self, x: &Var, terms: usize) -> (Binary, Var, Var, i64) {
        let kind = x.kind;
        let room = if terms > SHORT_SUM { kind.limit() } else { kind.exact_limit() };
        let most = room / terms.max(1) as i64;
        let (least, greatest) = kind.range();
        let (binary, identity) = match self.rng.u8(..6) {
            _ if kind.is_complex() => (Binary::Add, 0),
            0 if !kind.is_inexact() => (Binary::Xor, 0),
            1 if !kind.is_inexact() => (Binary::Multiply, 1),
            2 => (Binary::Minimum, greatest),
            3.. if most > 0 => (Binary::Add, 0),
            _ => (Binary::Maximum, least),
        };
        let x = if binary == Binary::Add { self.bounded(x, most) } else { x.clone() };
        let initial = self.splat(kind, &[], identity as i64);
        let bound = if binary == Binary::Add { x.bound.saturating_mul(terms as i64) } else { initial.bound };
        (binary, x, initial, bound)
    }

    pub fn reduce(&mut self, x: &Var, axes: &[usize]) -> Var {
        let (kind, axes) = (x.kind, axes.to_vec());
        let (binary, x, initial, bound) = self.combination(x, count(&pick(&x.dims, &axes)));
        let kept = others(x.dims.len(), &axes);
        let rest = format!("{} {{{}}}", self.combiner(binary, kind), list("dimensions", &axes));
        let shape = self.result_shape(&[&x], kind, &pick(&x.dims, &kept), bound);
        self.whole_op("reduce", &[&x, &initial], &rest, shape, move |arrays| {
            let (array, terms) = (&arrays[0], arrays[0].offsets(&axes));
            let row = |start: usize| terms.iter().map(move |offset| array.values[start + offset]);
            let values = array.offsets(&kept).into_iter().map(|start| combine(binary, &arrays[1], row(start)));
            Array { kind, dims: pick(&array.dims, &kept), values: values.collect() }
        })
    }

    pub fn along_axis(&mut self, x: &Var) -> Option<Var> {
        let axis = self.rng.choice((0..x.dims.len()).filter(|&axis| x.dims[axis] > 0).collect::<Vec<_>>())?;
        match self.rng.u8(..5) {
            0 => Some(self.running(x, axis)),
            1 => Some(self.windows(x, axis)),
            _ if x.kind.is_complex() => None,
            2 => Some(self.sort(x, axis)),
            3 => self.top_k(x),
            _ => (!x.is_dynamic()).then(|| self.argmax(x, axis)),
        }
    }

    fn window_attributes(&mut self, x: &Var, axis: usize, [size, stride, low, high]: [usize; 4]) -> String {
        let (rank, ones) = (x.dims.len(), vec![1; x.dims.len()]);
        format!(
            "{{{}, {}, padding = dense<{:?}> : tensor<{rank}x2xi64>}}",
            list("window_dimensions", &with(&ones, axis, size)),
            list("window_strides", &with(&ones, axis, stride)),
            with(&vec![[0, 0]; rank], axis, [low, high]),
        )
    }

    fn windows(&mut self, x: &Var, axis: usize) -> Var {
        let (size, stride) = (self.pick(&[2, 3, 5, 40]), self.rng.usize(1..4));
        let low = self.rng.usize(..size);
        let (binary, x, initial, bound) = self.combination(x, size);
        let (length, region) = (x.dims[axis], self.combiner(binary, x.kind));
        let rest = format!("{region} {}", self.window_attributes(&x, axis, [size, stride, low, size - 1 - low]));
        let shape = self.result_shape(&[&x], x.kind, &with(&x.dims, axis, length.div_ceil(stride)), bound);
        self.op("reduce_window", &[&x, &initial], &rest, shape, move |arrays, at| {
            let places = (0..size).filter_map(|offset| (at[axis] * stride + offset).checked_sub(low));
            combine(
                binary,
                &arrays[1],
                places.filter(|&from| from < length).map(|from| arrays[0].at_with(at, axis, from)),
            )
        })
    }

    /// A cumulative sum or one of its kin, as JAX writes them.
    fn running(&mut self, x: &Var, axis: usize) -> Var {
        let (length, is_reverse) = (x.dims[axis], self.one_in(3));
        // A window of a fixed size is a running sum only along a static dimension.
        let x = self.cast(x, &with(&x.hidden, axis, false));
        let (binary, x, initial, bound) = self.combination(&x, length);
        let x = self.cast(&x, &with(&x.hidden, axis, false));
        let [low, high] = if is_reverse { [0, length - 1] } else { [length - 1, 0] };
        let region = self.combiner(binary, x.kind);
        let rest = format!("{region} {}", self.window_attributes(&x, axis, [length, 1, low, high]));
        let shape = self.result_shape(&[&x], x.kind, &x.dims, bound);
        self.whole_op("reduce_window", &[&x, &initial], &rest, shape, move |arrays| {
            change_rows(&arrays[0], axis, |row| {
                let mut so_far = arrays[1].values[0];
                for step in 0..length {
                    let at = if is_reverse { length - 1 - step } else { step };
                    so_far = step_of(binary, arrays[0].kind, so_far, row[at]);
                    row[at] = arrays[0].kind.fit(so_far);
                }
            })
        })
    }

    fn sort(&mut self, x: &Var, axis: usize) -> Var {
        let (kind, scalar) = (x.kind, Shape::new(x.kind, &[], 0));
        let (direction, first) = (self.pick(&["LT", "GT"]), self.rng.usize(..2));
        let is_rising = (direction == "LT") == (first == 0);
        let precedes = self.block(&[scalar.clone(), scalar], |this, args| {
            vec![this.compare(direction, &args[first], &args[1 - first])]
        });
        let rest = format!("{} {{dimension = {axis} : i64, is_stable = true}}", regions_text(&[&precedes]));
        self.whole_op("sort", &[x], &rest, x.shape.clone(), move |arrays| {
            let compare = |&a: &Number, &b: &Number| if is_rising { kind.compare(a, b) } else { kind.compare(b, a) };
            change_rows(&arrays[0], axis, |row| row.sort_by(compare))
        })
    }

    /// The greatest elements of each row, or their places.
    fn top_k(&mut self, x: &Var) -> Option<Var> {
        let (kind, axis) = (x.kind, x.dims.len() - 1);
        let length = Some(x.dims[axis]).filter(|&length| length > 0 && kind != Kind::Bool)?;
        let k = self.pick(&[1, 3, 33, 300]).min(self.rng.usize(1..=length));
        let dims = with(&x.dims, axis, k);
        let hidden = with(&x.hidden, axis, false);
        let shapes = [(kind, x.bound), (Kind::I32, 0)].map(|(kind, bound)| Shape {
            kind,
            dims: dims.clone(),
            hidden: hidden.clone(),
            bound,
        });
        let results = self.statement("chlo.top_k", &[x], &format!("{{k = {k} : i64}}"), &shapes, move |_, arrays| {
            let best = |row: &[Number]| {
                let mut ranked: Vec<_> = row.iter().copied().zip((0..).map(|place: i64| Number::from(place))).collect();
                ranked.sort_by(|a, b| kind.compare(b.0, a.0));
                ranked.into_iter().take(k)
            };
            let (values, places): (Vec<_>, Vec<_>) = arrays[0].values.chunks(length).flat_map(best).unzip();
            let result = |kind, values| Rc::new(Array { kind, dims: dims.clone(), values });
            Ok(vec![result(kind, values), result(Kind::I32, places)])
        });
        // The oracle has one zero, where floats have two that are not equal here.
        Some(if kind.is_inexact() { results[0].clone() } else { self.pick(&results) })
    }

    /// The first place of the greatest element along `axis`, as JAX writes it, or that element.
    fn argmax(&mut self, x: &Var, axis: usize) -> Var {
        let (kind, kept) = (x.kind, others(x.dims.len(), &[axis]));
        let dimension = format!("{{iota_dimension = {axis} : i64}}");
        let places =
            self.op("iota", &[], &dimension, Shape::new(Kind::I32, &x.dims, 0), move |_, at| (at[axis] as i64).into());
        let (least, first) = (self.splat(kind, &[], kind.range().0 as i64), self.splat(Kind::I32, &[], 0));
        let pair = [Shape::new(kind, &[], 0), Shape::new(Kind::I32, &[], 0)];
        // No element is a NaN, so a combiner that does not test for one means the same.
        let minds_nans = x.dims.len() % 2 == 1;
        let better = self.block(&[pair.clone(), pair].concat(), |this, args| {
            let [a, i, b, j] = args else { unreachable!("two pairs") };
            let [greater, is_nan, equal, earlier] =
                [("GT", a, b), ("NE", a, a), ("EQ", a, b), ("LT", i, j)].map(|(test, a, b)| this.compare(test, a, b));
            let or = |this: &mut Self, a: &Var, b: &Var| this.op("or", &[a, b], "", a.shape.clone(), |_, _| 0.into());
            let wins = or(this, &greater, if minds_nans { &is_nan } else { &greater });
            let ties = this.binary(Binary::And, &equal, &earlier);
            let keeps = or(this, &wins, &ties);
            vec![this.select(&wins, a, b), this.select(&keeps, i, j)]
        });
        let rest = format!("{} {{{}}}", regions_text(&[&better]), list("dimensions", &[axis]));
        let dims = pick(&x.dims, &kept);
        let shapes = [Shape::new(kind, &dims, x.bound), Shape::new(Kind::I32, &dims, 0)];
        let results =
            self.statement("stablehlo.reduce", &[x, &places, &least, &first], &rest, &shapes, move |_, arrays| {
                let (array, row) = (&arrays[0], arrays[0].offsets(&[axis]));
                let best = |start: usize| {
                    let candidates = (0..row.len())
                        .rev()
                        .map(|place| (array.values[start + row[place]], Number::from(place as i64)));
                    candidates.max_by(|a, b| kind.compare(a.0, b.0)).expect("a row that is not empty")
                };
                let (values, places): (Vec<Number>, Vec<Number>) = array.offsets(&kept).into_iter().map(best).unzip();
                let result = |kind, values| Rc::new(Array { kind, dims: dims.clone(), values });
                Ok(vec![result(kind, values), result(Kind::I32, places)])
            });
        self.pick(&results)
    }
}

/// One step of a reduction. A float sum is rounded only at its end.
fn step_of(binary: Binary, kind: Kind, so_far: Number, term: Number) -> Number {
    let exact = binary.apply(kind, so_far, term);
    if kind.is_inexact() { exact } else { kind.fit(exact) }
}

fn combine(binary: Binary, initial: &Array, terms: impl Iterator<Item = Number>) -> Number {
    initial.kind.fit(terms.fold(initial.values[0], |so_far, term| step_of(binary, initial.kind, so_far, term)))
}

/// `array` after `change` has worked on each of its rows along `axis`.
fn change_rows(array: &Array, axis: usize, change: impl Fn(&mut [Number])) -> Array {
    let (mut changed, offsets) = (array.clone(), array.offsets(&[axis]));
    for start in array.offsets(&others(array.dims.len(), &[axis])) {
        let mut row: Vec<Number> = offsets.iter().map(|offset| array.values[start + offset]).collect();
        change(&mut row);
        offsets.iter().zip(row).for_each(|(offset, value)| changed.values[start + offset] = value);
    }
    changed
}
