//! Reads and writes at indices that are data: dynamic slices, gather and scatter.

use weir_dialects::views::{HloDynamicSliceOp, HloDynamicUpdateSliceOp, HloGatherOp, HloScatterOp, HloSliceSizesOp};
use weir_dialects::{Attr, Element, IntPredicate, Key, Op, OpKind, Rewrite, Value, Values};

use super::Lower;
use super::shapes::{other_axes, pick, place};
use crate::emit::{Control, Hoisting};

/// The dimension numbers that gather and scatter share.
struct Layout<'o> {
    /// The axes of the slices that run within a window, and those of the operand that they stand for.
    window: &'o [i64],
    operand_window: Vec<i64>,
    /// The axes of the slices that pick an index, and those of the indices that they stand for.
    batch: Vec<i64>,
    index_batch: Vec<i64>,
    /// The axes of the operand and of the indices that go together.
    batching: [&'o [i64]; 2],
    index_map: &'o [i64],
    vector_axis: i64,
}

impl<'o> Layout<'o> {
    fn new(op: &'o Op, keys: [Key; 5], operand_rank: usize, index_rank: usize) -> Self {
        let [window, dropped, operand_batching, index_batching, index_map] = keys.map(|key| op.attrs.ints(key));
        let vector_axis = HloGatherOp::of(op)
            .map_or_else(|| HloScatterOp::new(op).index_vector_axis(), HloGatherOp::index_vector_axis);
        let index_batch = other_axes(index_rank, &[&[vector_axis]]);
        Layout {
            window,
            operand_window: other_axes(operand_rank, &[dropped, operand_batching]),
            batch: other_axes(window.len() + index_batch.len(), &[window]),
            index_batch,
            batching: [operand_batching, index_batching],
            index_map,
            vector_axis,
        }
    }
}

impl Lower<'_> {
    /// An index from data. One too large for `index` is as good as any that is out of bounds.
    pub(super) fn start_index(&mut self, old: Value, index: &[Value]) -> Value {
        let (element, scalar) = (self.element(old), self.read(self.get(old), index));
        let start = self.resize(scalar, Element::Index, !element.is_unsigned());
        let far = self.index(1 << 62);
        if element == Element::U64 { self.op(OpKind::MinUI, &[start, far]) } else { start }
    }

    /// Moves `start` so that `size` elements from it fit in `dim`.
    fn clamp_start(&mut self, start: Value, size: Value, dim: Value) -> Value {
        let room = self.sub(dim, size);
        let start = self.min(start, room);
        self.at_least(start, 0)
    }

    fn require_box(&mut self, sizes: &[Value], dims: &[Value]) {
        for (&size, &dim) in sizes.iter().zip(dims) {
            self.require_ordered(&[size, dim], "the slice is larger than the operand");
        }
    }

    fn in_box(&mut self, starts: &[Value], sizes: &[Value], dims: &[Value], index: &[Value]) -> Values {
        let along = |axis: usize| {
            let start = self.start_index(starts[axis], &[]);
            let start = self.clamp_start(start, sizes[axis], dims[axis]);
            self.add(start, index[axis])
        };
        (0..dims.len()).map(along).collect()
    }

    pub(super) fn dynamic_slice(&mut self, op: &Op) -> Values {
        let slice = HloDynamicSliceOp::new(op);
        let (planes, dims) = self.operand(slice.operand());
        let sizes = self.indices(HloSliceSizesOp::new(op).sizes());
        self.require_box(&sizes, &dims);
        self.view(&planes, &sizes, |this, index| this.in_box(slice.starts(), &sizes, &dims, index))
    }

    /// Whether `tensor` is an argument of a public function that its caller does not donate.
    fn is_borrowed(&self, tensor: Value) -> bool {
        let position = self.entry(self.body).args.iter().position(|&arg| arg == tensor);
        self.public && position.is_some_and(|at| !self.attrs.ints(Key::Donated).contains(&(at as i64)))
    }

    pub(super) fn dynamic_update_slice(&mut self, op: &Op) -> Values {
        let slice = HloDynamicUpdateSliceOp::new(op);
        let (planes, dims) = self.operand(slice.operand());
        let (update, sizes) = self.operand(slice.update());
        self.require_box(&sizes, &dims);
        if self.is_borrowed(planes[0]) {
            // It must be copied anyway, and a map does that on all threads and in one pass with its readers.
            return self.map(&dims, |this, index| {
                let zeros = Values::from_elem(this.index(0), dims.len());
                let corner = this.in_box(slice.starts(), &sizes, &dims, &zeros);
                let offset: Values = index.iter().zip(corner).map(|(&at, start)| this.sub(at, start)).collect();
                let inside: Values = offset.iter().zip(&sizes).map(|(&at, &size)| this.within(at, size)).collect();
                let inside = this.all(&inside);
                this.branch(inside, |this| this.read_all(&update, &offset), |this| this.read_all(&planes, index))
            });
        }
        self.overwrite(&planes, &sizes, |this, index| {
            (this.in_box(slice.starts(), &sizes, &dims, index), this.read_all(&update, index))
        })
    }

    /// `tensors` with the elements that `body` places, all at different indices.
    pub(super) fn overwrite(
        &mut self,
        tensors: &[Value],
        extents: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> (Values, Values),
    ) -> Values {
        let body = |this: &mut Self, index: &[Value]| {
            let (target, values) = body(this, index);
            (this.all(&[]), target, values)
        };
        self.update(tensors, extents, 0, body, |_, _, new| new.into())
    }

    /// A `flow.update`. `body` gives whether to write, where, and what.
    pub(super) fn update(
        &mut self,
        tensors: &[Value],
        extents: &[Value],
        serial: usize,
        body: impl FnOnce(&mut Self, &[Value]) -> (Value, Values, Values),
        combine: impl FnOnce(&mut Self, &[Value], &[Value]) -> Values,
    ) -> Values {
        let types = self.types(tensors.iter().copied());
        let scalars: Vec<_> = types.iter().map(|ty| ty.element().into()).collect();
        let regions = self.nested(|this| {
            let placed = this.over(extents, Hoisting::Constants, |this, index| {
                let (writes, target, values) = body(this, index);
                [writes].into_iter().chain(target).chain(values).collect()
            });
            [placed.0, this.pairwise(&scalars, combine)]
        });
        let update = Op::new(OpKind::Update, &[tensors, extents].concat()).with_regions(&regions);
        self.push(update.with(Key::Serial, Attr::Int(serial as i64)), &types)
    }

    /// Where a window starts along each axis of the operand, for the index vector at `batch`.
    fn window_start(
        &mut self,
        layout: &Layout,
        indices: Value,
        batch: &[Value],
        rank: usize,
        mut adjust: impl FnMut(&mut Self, usize, Value) -> Value,
    ) -> Values {
        let mut start = Values::from_elem(self.index(0), rank);
        let has_vector = self.source().ty(indices).rank() > batch.len();
        for (part, &axis) in (0..).zip(layout.index_map) {
            let part = [self.index(part)];
            let index =
                place(&[(&layout.index_batch, batch), (&[layout.vector_axis], &part[..usize::from(has_vector)])]);
            let found = self.start_index(indices, &index);
            start[axis as usize] = adjust(self, axis as usize, found);
        }
        for (&axis, paired) in layout.batching[0].iter().zip(layout.batching[1]) {
            start[axis as usize] = batch[layout.index_batch.partition_point(|other| other < paired)];
        }
        start
    }

    fn offset(&mut self, layout: &Layout, mut start: Values, window: &[Value]) -> Values {
        for (&axis, &at) in layout.operand_window.iter().zip(window) {
            start[axis as usize] = self.add(start[axis as usize], at);
        }
        start
    }

    /// Asserts what the verifier cannot where the dimensions of the operand or of the indices are dynamic.
    fn require_layout(&mut self, layout: &Layout, dims: &[Value], index_dims: &[Value]) {
        for (a, b) in pick(dims, layout.batching[0]).into_iter().zip(pick(index_dims, layout.batching[1])) {
            self.same_dim(a, b);
        }
        if let Some(&vector) = index_dims.get(layout.vector_axis as usize) {
            let parts = self.index(layout.index_map.len() as i64);
            self.same_dim(vector, parts);
        }
    }

    pub(super) fn gather(&mut self, op: &Op) -> Values {
        let gather = HloGatherOp::new(op);
        let (planes, dims) = self.operand(gather.operand());
        let (_, index_dims) = self.operand(gather.indices());
        let keys = [Key::OffsetDims, Key::CollapsedDims, Key::OperandBatching, Key::StartBatching, Key::StartIndexMap];
        let layout = Layout::new(op, keys, dims.len(), index_dims.len());
        let mut sizes = if op.kind == OpKind::HloGather {
            self.indices(HloSliceSizesOp::new(op).sizes())
        } else {
            self.stated_dims(op, gather.slice_sizes())
        };
        self.require_box(&sizes, &dims);
        self.require_layout(&layout, &dims, &index_dims);
        let (collapsed, one) = (gather.collapsed_axes(), self.index(1));
        for size in pick(&sizes, &[collapsed, layout.batching[0]].concat()) {
            self.require_ordered(&[size, one], "a collapsed or batching dimension needs a slice size of at most 1");
        }
        collapsed.iter().for_each(|&axis| sizes[axis as usize] = one);
        let extents = place(&[
            (layout.window, &pick(&sizes, &layout.operand_window)),
            (&layout.batch, &pick(&index_dims, &layout.index_batch)),
        ]);
        self.map(&extents, |this, index| {
            let clamp = |this: &mut Self, axis: usize, start| this.clamp_start(start, sizes[axis], dims[axis]);
            let start = this.window_start(&layout, gather.indices(), &pick(index, &layout.batch), dims.len(), clamp);
            let source = this.offset(&layout, start, &pick(index, layout.window));
            // A collapsed dimension may be empty, with a slice size of 0; then there is no element to read.
            let zero = this.index(0);
            let filled: Values = pick(&dims, collapsed).into_iter().map(|dim| this.within(zero, dim)).collect();
            let filled = this.all(&filled);
            let zeros = |this: &mut Self| {
                planes
                    .iter()
                    .map(|&plane| this.ty(plane).element())
                    .collect::<Vec<_>>()
                    .into_iter()
                    .map(|element| this.constant(element.into(), 0))
                    .collect()
            };
            this.branch(filled, |this| this.read_all(&planes, &source), zeros)
        })
    }

    pub(super) fn scatter(&mut self, op: &Op) -> Values {
        let scatter = HloScatterOp::new(op);
        let (old_inputs, indices, old_updates) = (scatter.inputs(), scatter.indices(), scatter.updates());
        let [inputs, updates] = [old_inputs, old_updates].map(|old| self.promoted(old, op));
        let (dims, update_dims, index_dims) =
            (self.common_dims(&inputs), self.common_dims(&updates), self.operand(indices).1);
        let keys =
            [Key::UpdateWindowDims, Key::InsertedDims, Key::InputBatching, Key::ScatterBatching, Key::ScatterDimMap];
        let layout = Layout::new(op, keys, dims.len(), index_dims.len());
        self.require_layout(&layout, &dims, &index_dims);
        let batches = pick(&update_dims, &layout.batch).into_iter().zip(pick(&index_dims, &layout.index_batch));
        let extents: Values =
            batches.map(|(a, b)| self.same_dim(a, b)).chain(pick(&update_dims, layout.window)).collect();
        let sizes = pick(&update_dims, layout.window);
        self.require_box(&sizes, &pick(&dims, &layout.operand_window));
        // How many starts along each axis leave room for a whole window. As in XLA, any other drops all of it.
        let mut starts = dims.clone();
        for (&axis, size) in layout.operand_window.iter().zip(sizes) {
            let room = self.sub(dims[axis as usize], size);
            starts[axis as usize] = self.affine(room, 1, 1);
        }
        let body = |this: &mut Self, index: &[Value]| {
            let (batch, window) = index.split_at(layout.batch.len());
            let start = this.window_start(&layout, indices, batch, dims.len(), |_, _, start| start);
            // Without its sign, a negative start is past every count.
            let is_inside = |(&at, &count): (&Value, &Value)| this.cmpi(IntPredicate::Ult, at, count);
            let inside: Values = start.iter().zip(&starts).map(is_inside).collect();
            let target = this.offset(&layout, start, window);
            (
                this.all(&inside),
                target,
                this.read_all(&updates, &place(&[(&layout.batch, batch), (layout.window, window)])),
            )
        };
        self.update(&inputs, &extents, layout.batch.len(), body, |this, old, new| {
            this.apply_to_scalars(HloScatterOp::new(op).combiner(), &[old, new].concat())
        })
    }

    /// The planes of `old`, each converted to the elements of the result of `op` at its position.
    pub(super) fn promoted(&mut self, old: &[Value], op: &Op) -> Values {
        let promote = |(&old, result): (&Value, Value)| self.converted(old, self.element(result));
        old.iter().zip(op.results.iter()).flat_map(promote).collect()
    }
}
