//! Reads and writes at indices that are data.

use super::array::{Array, for_each_index, others, with};
use super::elementwise::Binary;
use super::generator::{Generator, Place, Var, list};
use super::kind::Kind;

/// The most indices of a gather or a scatter that are spelled as a constant.
const MOST_CONSTANT_INDICES: usize = 40;

impl Generator {
    pub fn indexing(&mut self, x: &Var) -> Option<Var> {
        let axis = self.rng.choice((0..x.dims.len()).filter(|&axis| x.dims[axis] > 0).collect::<Vec<_>>())?;
        let most = if self.place == Place::Main { x.dims[axis] } else { x.dims[axis].min(MOST_CONSTANT_INDICES) };
        let some = self.rng.usize(1..=most);
        match self.rng.u8(..4) {
            0 => Some(self.gather(x, axis, some)),
            1 => Some(self.dynamic_slice(x, axis, some, None)),
            _ => self.updated(x),
        }
    }

    /// `x` with new data in some slices. The changes may follow one another, and a select may take them back.
    pub fn updated(&mut self, x: &Var) -> Option<Var> {
        let axis = self.rng.choice((0..x.dims.len()).filter(|&axis| x.dims[axis] > 0).collect::<Vec<_>>())?;
        let most = if self.place == Place::Main { x.dims[axis] } else { x.dims[axis].min(MOST_CONSTANT_INDICES) };
        let some = if self.rng.bool() { 1 } else { self.rng.usize(1..=most) };
        let slices = self.fresh(x.kind, &with(&x.dims, axis, some));
        let mut changed =
            if self.rng.bool() { self.scatter(x, &slices, axis) } else { self.update_slice(x, &slices, axis, None) };
        if self.one_in(4) {
            changed = self.updated(&changed)?;
        }
        if self.rng.bool() {
            return Some(changed);
        }
        let tested = match self.rng.u8(..3) {
            0 => self.integers(&[], -1, 1),
            1 => x.clone(),
            _ => changed.clone(),
        };
        let condition = self.comparison(&tested);
        let other = &if self.one_in(4) { self.updated(x)? } else { x.clone() };
        Some(if self.rng.bool() {
            self.select(&condition, &changed, other)
        } else {
            self.select(&condition, other, &changed)
        })
    }

    /// An update whose new values come from its own target, which it may reach by another route.
    pub fn update_from_itself(&mut self, x: &Var) -> Option<Var> {
        let axis = self.rng.choice((0..x.dims.len()).filter(|&axis| x.dims[axis] > 1).collect::<Vec<_>>())?;
        // An input or a fused map would be read in place of the target.
        let x = &if self.rng.bool() { self.barrier(x) } else { x.clone() };
        let target = if self.one_in(4) { x.clone() } else { self.same_by_another_route(x) };
        let most = if self.place == Place::Main { x.dims[axis] } else { x.dims[axis].min(MOST_CONSTANT_INDICES) };
        let length = self.rng.usize(most / 2..=most).max(1);
        let mut update = self.slice(x, axis, 0..length, 1);
        if self.one_in(3) {
            update = self.elementwise(&update);
            update = self.convert(&update, x.kind);
        }
        Some(if self.one_in(4) {
            self.scatter(&target, &update, axis)
        } else {
            self.update_slice(&target, &update, axis, None)
        })
    }

    /// The vector `x`, with an element near `counter` computed from the one at `counter`.
    pub fn recurrence(&mut self, x: &Var, counter: &Var) -> Var {
        let old = self.dynamic_slice(x, 0, 1, Some(counter));
        let other = self.like(&old);
        let new = self.any_binary(&old, &other);
        let new = self.convert(&new, x.kind);
        let distance = self.pick(&[1, 1, 1, 2, -1]);
        let distance = self.splat(Kind::I32, &[], distance);
        let place = self.binary(Binary::Add, counter, &distance);
        self.update_slice(x, &new, 0, Some(&place))
    }

    /// The start of a box along each axis of `x`: `start` or any number for `axis`, and zeros for the others.
    fn corner(&mut self, x: &Var, axis: usize, start: Option<&Var>) -> Vec<Var> {
        let counters: Vec<Var> =
            self.visible.iter().filter(|var| var.kind == Kind::I32 && var.dims.is_empty()).cloned().collect();
        let start = match start {
            Some(start) => start.clone(),
            None if self.one_in(3) && !counters.is_empty() => self.pick(&counters),
            None => self.integers(&[], -1, x.dims[axis] as i64),
        };
        let zero = self.splat(Kind::I32, &[], 0);
        (0..x.dims.len()).map(|other| if other == axis { start.clone() } else { zero.clone() }).collect()
    }

    fn dynamic_slice(&mut self, x: &Var, axis: usize, length: usize, start: Option<&Var>) -> Var {
        let (corner, dims) = (self.corner(x, axis, start), with(&x.dims, axis, length));
        let room = (x.dims[axis] - length) as i64;
        let operands: Vec<&Var> = [x].into_iter().chain(&corner).collect();
        let shape = self.result_shape(&[], x.kind, &dims, x.bound);
        self.op("dynamic_slice", &operands, &format!("{{{}}}", list("slice_sizes", &dims)), shape, move |arrays, at| {
            arrays[0].at_with(at, axis, at[axis] + arrays[1 + axis].values[0].real.clamp(0, room) as usize)
        })
    }

    fn update_slice(&mut self, x: &Var, update: &Var, axis: usize, start: Option<&Var>) -> Var {
        let (corner, length) = (self.corner(x, axis, start), update.dims[axis]);
        let room = (x.dims[axis] - length) as i64;
        let operands: Vec<&Var> = [x, update].into_iter().chain(&corner).collect();
        let shape = self.result_shape(&[x], x.kind, &x.dims, x.bound.max(update.bound));
        self.op("dynamic_update_slice", &operands, "", shape, move |arrays, at| {
            let start = arrays[2 + axis].values[0].real.clamp(0, room) as usize;
            match at[axis].checked_sub(start).filter(|&from| from < length) {
                Some(from) => arrays[1].at_with(at, axis, from),
                None => arrays[0].at(at.iter().copied()),
            }
        })
    }

    fn gather(&mut self, x: &Var, axis: usize, picks: usize) -> Var {
        let last = x.dims[axis] as i64 - 1;
        let indices = self.integers(&[picks], -1, last + 1);
        let attributes = format!(
            "{{dimension_numbers = #stablehlo.gather<offset_dims = {:?}, collapsed_slice_dims = [{axis}], \
             start_index_map = [{axis}], index_vector_dim = 1>, {}}}",
            others(x.dims.len(), &[axis]),
            list("slice_sizes", &with(&x.dims, axis, 1))
        );
        let shape = self.result_shape(&[x, &indices], x.kind, &with(&x.dims, axis, picks), x.bound);
        self.op("gather", &[x, &indices], &attributes, shape, move |arrays, at| {
            arrays[0].at_with(at, axis, arrays[1].values[at[axis]].real.clamp(0, last) as usize)
        })
    }

    /// Combines each slice of `updates` along `axis` into a place that may repeat, or lie outside.
    fn scatter(&mut self, x: &Var, updates: &Var, axis: usize) -> Var {
        let (kind, slices) = (x.kind, updates.dims[axis]);
        let indices = self.integers(&[slices], -1, x.dims[axis] as i64);
        let sum_bound = kind.exact_limit() / (1 + slices as i64);
        let adds = kind.is_complex() || sum_bound > 0 && self.rng.bool();
        let (binary, most) = if adds { (Binary::Add, sum_bound) } else { (Binary::Maximum, i64::MAX) };
        let [x, updates] = [x, updates].map(|operand| self.bounded(operand, most));
        let bound = x.bound.max(updates.bound).saturating_mul(if adds { 1 + slices as i64 } else { 1 });
        let rest = format!(
            "{} {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = {:?}, \
             inserted_window_dims = [{axis}], scatter_dims_to_operand_dims = [{axis}], index_vector_dim = 1>}}",
            self.combiner(binary, kind),
            others(x.dims.len(), &[axis])
        );
        let shape = self.result_shape(&[&x], kind, &x.dims, bound);
        self.whole_op("scatter", &[&x, &indices, &updates], &rest, shape, move |arrays| {
            let mut result = Array::clone(&arrays[0]);
            for_each_index(&arrays[2].dims, |at| {
                let place = usize::try_from(arrays[1].values[at[axis]].real);
                if let Some(place) = place.ok().filter(|&place| place < result.dims[axis]) {
                    let position = result.position_with(at, axis, place);
                    let update = arrays[2].at(at.iter().copied());
                    result.values[position] = kind.fit(binary.apply(kind, result.values[position], update));
                }
            });
            result
        })
    }
}
