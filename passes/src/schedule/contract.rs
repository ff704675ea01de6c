//! The contract schedule.
//!
//! Where both operands are reused, one is packed into panels, a block at a time, and the other is broadcast against
//! them into a tile of registers. Where only a vector is reused, the matrix streams past once, in the order of its
//! memory. Either way the sums go to scratch memory, from which the rest of the nest, its epilogue, takes them.

use rustc_hash::FxHashSet;
use weir_dialects::{Element, IntPredicate, Op, OpKind, Type, Value, Values};

use super::Schedule;
use super::lanes::Lanes;
use super::nest::Stepping;
use super::strides::{Axis, Strides, useful_lanes};
use super::tiles::Tiles;
use crate::emit::{Control, Range, Translate};

/// A matrix of fewer bytes is likely in cache, where the order of its reads matters little.
const STREAMED_BYTES: i64 = 512 << 10;
const STREAMED_COLUMNS: i64 = 4096;
/// The rows of a streamed matrix that are read side by side.
const STREAMED_ROWS: i64 = 8;
const UNROLLED_TERMS: i64 = 4;

/// One operand: its value, and the ops of the nest that compute it.
struct Factor<'a> {
    value: Value,
    ops: Vec<&'a Op>,
}

struct Product<'a> {
    nest: &'a Op,
    element: Element,
    lanes: u32,
    /// Vectors run along `columns`, which only `packed` depends on. Only `broadcast` depends on `rows`.
    columns: Axis,
    rows: Vec<Axis>,
    outer: Vec<Axis>,
    reduced: Vec<Axis>,
    packed: Factor<'a>,
    broadcast: Factor<'a>,
    tiles: Tiles,
}

/// Scratch memory, and the part of the product that is being worked on.
#[derive(Clone, Copy)]
struct Block {
    panels: Value,
    sums: Value,
    first_column: Value,
    panel_count: Value,
}

impl<'a> Schedule<'a> {
    /// Schedules the nest and returns true, if it is a contraction that gains from this.
    pub(super) fn contraction(
        &mut self,
        nest: &'a Op,
        strides: &Strides,
        axes: &[Axis],
        share: Option<[Value; 2]>,
    ) -> bool {
        let source = self.source();
        let body = || source.ops(source[nest.regions[0]].blocks[0]);
        let mut contractions = body().filter(|op| op.kind == OpKind::Contract);
        let (Some(op), None, true) = (contractions.next(), contractions.next(), strides.can_vectorize) else {
            return false;
        };
        let (factors, reduced, element) =
            (source.yielded(op.regions[0]), Strides::new(source, op).axes(), source.ty(op.result()).element());
        let lanes = self.machine.vector_bytes / element.bytes() as u32;
        let only = |side: usize, axis: &Axis| {
            strides.stride(factors[side], axis) != 0 && strides.stride(factors[1 - side], axis) == 0
        };
        let is_stored_along =
            |axis: &Axis| body().any(|op| op.kind == OpKind::Store && strides.stride(op.operands[2], axis) == 1);
        let merit = |at: &usize| useful_lanes(&axes[*at], lanes) * if is_stored_along(&axes[*at]) { 1.0 } else { 0.6 };
        let best = (0..axes.len())
            .filter(|&at| only(0, &axes[at]) || only(1, &axes[at]))
            .max_by(|a, b| merit(a).total_cmp(&merit(b)));
        let terms: i64 = reduced.iter().map(Axis::typical_size).product();
        let Some(at) = best.filter(|at| merit(at) >= 2.0f64.min(f64::from(lanes) / 2.0) && terms > 1) else {
            return false;
        };

        let (mut others, side) = (axes.to_vec(), usize::from(only(1, &axes[at])));
        let columns = others.remove(at);
        let (rows, outer): (Vec<_>, Vec<_>) = others.into_iter().partition(|axis| only(1 - side, axis));
        let size = [rows.iter().map(Axis::typical_size).product(), columns.typical_size()];
        let streams = rows.is_empty();
        if streams {
            let is_large = size[1] * terms * element.bytes() as i64 >= STREAMED_BYTES && reduced.len() == 1;
            if !is_large || self.best_axis(nest, strides, axes, lanes).is_none_or(|best| best.0 != at) {
                return false;
            }
        }
        let rows_are_regular = matches!(&rows[..], [axis] if axis.size.is_some());
        let tiles = Tiles::new(self.machine, element.bytes() as i64, size, rows_are_regular, &reduced);
        let [packed, broadcast] = [side, 1 - side].map(|side| self.factor(nest, op, factors[side]));
        let product = Product { nest, element, lanes, columns, rows, outer, reduced, packed, broadcast, tiles };
        self.zero_counters(op);
        if streams {
            self.stream(&product, op, share)
        } else {
            self.multiply(&product, share)
        }
        true
    }

    fn factor(&self, nest: &'a Op, contract: &'a Op, value: Value) -> Factor<'a> {
        let source = self.source();
        let [outer, inner] = [nest, contract].map(|op| source.ops(source[op.regions[0]].blocks[0]));
        let (mut needed, mut ops) = (FxHashSet::from_iter([value]), Vec::new());
        for op in outer.chain(inner).rev() {
            if op.results.iter().any(|result| needed.contains(&result)) {
                needed.extend(op.uses());
                op.regions.iter().for_each(|&region| source.walk(region, &mut |op| needed.extend(op.uses())));
                ops.push(op);
            }
        }
        ops.reverse();
        Factor { value, ops }
    }

    fn evaluate(&mut self, factor: &Factor<'a>) -> Value {
        self.translate_ops(factor.ops.iter().copied());
        self.vector(factor.value)
    }

    fn scratch(&mut self, element: Element, count: i64) -> Value {
        self.push(Op::new(OpKind::Alloca, &[]), &[Type::memref(element, &[count])])[0]
    }

    fn load_vector(&mut self, memory: Value, position: Value, lanes: u32) -> Value {
        let ty = Type::Vector(self.ty(memory).element(), lanes);
        self.push(Op::new(OpKind::VectorLoad, &[memory, position]), &[ty])[0]
    }

    fn add_into(&mut self, memory: Value, position: Value, sum: Value) {
        let ty = self.ty(sum);
        let old = self.load_vector(memory, position, ty.lanes());
        let total = self.op(if ty.element().is_float() { OpKind::AddF } else { OpKind::AddI }, &[old, sum]);
        self.effect(OpKind::VectorStore, &[total, memory, position]);
    }

    fn clear(&mut self, memory: Value, count: Value, lanes: u32) {
        let ty = Type::Vector(self.ty(memory).element(), lanes);
        let (start, zeros) = (self.index(0), self.constant(ty, 0));
        self.for_each([start, count], lanes.into(), |this, at| this.effect(OpKind::VectorStore, &[zeros, memory, at]));
    }

    /// Runs the nest over `bounds` of the columns, with the sums for the first of them at `start` in `sums`.
    fn epilogue(&mut self, product: &Product<'a>, bounds: [Value; 2], sums: Value, start: Value) {
        let stepping = Stepping { lanes: product.lanes, unroll: 1, may_overlap: false };
        let origin = self.sub(start, bounds[0]);
        self.lane_loop(&product.columns, bounds, stepping, |this, column| {
            this.sums = Some([sums, this.add(origin, column)]);
            this.translate_inline(product.nest.regions[0]);
            this.sums = None;
        });
    }

    /// `[first, min(first + length, end)]`
    fn span(&mut self, first: Value, length: i64, end: Value) -> [Value; 2] {
        let last = self.affine(first, 1, length);
        [first, self.min(last, end)]
    }

    fn stream(&mut self, product: &Product<'a>, op: &'a Op, share: Option<[Value; 2]>) {
        let stepping = Stepping { lanes: product.lanes, unroll: 4, may_overlap: false };
        let (sums, along) = (self.scratch(product.element, STREAMED_COLUMNS), &product.reduced[0]);
        let (zero, terms) = (self.index(0), self.extent(along));
        let prelude: Vec<_> = self
            .source()
            .ops(self.source()[product.nest.regions[0]].blocks[0])
            .take_while(|other| other.kind != OpKind::Contract)
            .collect();
        self.share_out(&product.outer, Some((&product.columns, stepping.width())), share, |this, [begin, end]| {
            this.for_each([begin, end], STREAMED_COLUMNS, |this, first| {
                let columns = this.span(first, STREAMED_COLUMNS, end);
                let count = this.sub(columns[1], first);
                this.clear(sums, count, product.lanes);
                this.for_each([zero, terms], STREAMED_ROWS, |this, term| {
                    let rows = this.span(term, STREAMED_ROWS, terms);
                    this.lane_loop(&product.columns, columns, stepping, |this, column| {
                        this.translate_ops(prelude.iter().copied());
                        let start = this.identities(op, true);
                        let sum = this.fold_loop(rows, 1, &start, |this, row, so_far| {
                            this.set(along.counter, &[row]);
                            this.add_term(op, so_far)
                        });
                        let position = this.sub(column, first);
                        this.add_into(sums, position, sum[0]);
                    });
                });
                this.epilogue(product, columns, sums, zero);
            });
        });
    }

    fn multiply(&mut self, product: &Product<'a>, share: Option<[Value; 2]>) {
        let tiles = &product.tiles;
        let block_width = tiles.panels_per_block * tiles.columns;
        let panels = self.scratch(product.element, block_width * tiles.depth);
        let sums = self.scratch(product.element, block_width * tiles.rows * tiles.kept_tiles.unwrap_or(1));
        let (outer, rows, width) =
            (self.extents(&product.outer), self.extents(&product.rows), self.extent(&product.columns));
        let (height, batches) = (self.product(&rows), self.product(&outer));
        let (row_tiles, panels_across) = (self.div_ceil_by(height, tiles.rows), self.div_ceil_by(width, tiles.columns));
        let all_panels = self.mul(batches, panels_across);
        let [panel_share, row_share] = self.grid(product, all_panels, share);
        let ([begin, end], own_tiles) = (self.items_of(all_panels, panel_share), self.items_of(row_tiles, row_share));

        let divisor = self.at_least(panels_across, 1);
        let (most_panels, most_batches) = (self.range(panels_across).high, self.range(batches).high);
        self.while_loop(
            &[begin],
            |this, at| this.cmpi(IntPredicate::Slt, at[0], end),
            |this, at| {
                let everything = Range { low: 0, high: most_panels.saturating_mul(most_batches) - 1 };
                this.assume(at[0], everything);
                let (batch, panel) = (this.div(at[0], divisor), this.rem(at[0], divisor));
                let index = this.unflatten(batch, &outer);
                this.set_counters(&product.outer, &index);
                let left = [this.sub(end, at[0]), this.sub(panels_across, panel)];
                let left = this.min(left[0], left[1]);
                let panel_count = this.at_most(left, tiles.panels_per_block);
                this.assume(panel_count, Range { low: 1, high: tiles.panels_per_block });
                let block = Block { panels, sums, first_column: this.affine(panel, tiles.columns, 0), panel_count };
                this.column_block(product, block, own_tiles);
                Values::from_elem(this.add(at[0], panel_count), 1)
            },
        );
    }

    /// Divides the parts between panels and rows. Each part that takes rows packs their panels for itself.
    fn grid(&mut self, product: &Product, all_panels: Value, share: Option<[Value; 2]>) -> [Option<[Value; 2]>; 2] {
        let Some([part, parts]) = share else { return [None; 2] };
        let [height, batches] =
            [&product.rows, &product.outer].map(|axes| axes.iter().map(Axis::typical_size).product::<i64>());
        if height >= 2 * batches * product.columns.typical_size() {
            return [None, share];
        }
        let across = self.at_least(all_panels, 1);
        let across = self.min(parts, across);
        // The parts of one column of the grid are `across` apart; the first columns may have one more.
        let (column, row) = (self.rem(part, across), self.div(part, across));
        let later = self.sub(parts, column);
        let later = self.affine(later, 1, -1);
        let down = self.div(later, across);
        [Some([column, across]), Some([row, self.affine(down, 1, 1)])]
    }

    fn column_block(&mut self, product: &Product<'a>, block: Block, own_tiles: [Value; 2]) {
        let tiles = &product.tiles;
        let (zero, reduced) = (self.index(0), self.extents(&product.reduced));
        let Some(kept) = tiles.kept_tiles else {
            self.pack(product, block, zero, &reduced);
            return self.for_each(own_tiles, 1, |this, tile| {
                this.tile_row(product, block, tile, zero, &reduced, zero);
                this.finish_tile(product, block, tile, zero);
            });
        };
        let tile_size = tiles.rows * tiles.panels_per_block * tiles.columns;
        self.for_each(own_tiles, kept, |this, first_tile| {
            let some_tiles = this.span(first_tile, kept, own_tiles[1]);
            let place = |this: &mut Self, tile: Value| {
                let slot = this.sub(tile, first_tile);
                this.affine(slot, tile_size, 0)
            };
            let count = place(this, some_tiles[1]);
            this.clear(block.sums, count, product.lanes);
            this.for_box(&reduced[..tiles.cut], &[], |this, index| {
                this.set_counters(&product.reduced, index);
                this.for_each([zero, reduced[tiles.cut]], tiles.cut_length, |this, first| {
                    let mut extents = Values::from(&reduced[tiles.cut..]);
                    let is_even = product.reduced[tiles.cut].size.is_some_and(|size| size % tiles.cut_length == 0);
                    let left = this.sub(extents[0], first);
                    extents[0] =
                        if is_even { this.index(tiles.cut_length) } else { this.at_most(left, tiles.cut_length) };
                    this.assume(extents[0], Range { low: 1, high: tiles.cut_length });
                    this.pack(product, block, first, &extents);
                    this.for_each(some_tiles, 1, |this, tile| {
                        let start = place(this, tile);
                        this.tile_row(product, block, tile, first, &extents, start);
                    });
                });
            });
            this.for_each(some_tiles, 1, |this, tile| {
                let start = place(this, tile);
                this.finish_tile(product, block, tile, start);
            });
        });
    }

    /// Sets the reduced counters to the term at `index` of a block that begins at `first`. Returns where that term is
    /// in the panel numbered `panel`.
    fn term(&mut self, product: &Product, first: Value, extents: &[Value], index: &[Value], panel: Value) -> Value {
        let (tiles, mut counters) = (&product.tiles, Values::from(index));
        counters[0] = self.add(first, index[0]);
        self.set_counters(&product.reduced[tiles.cut..], &counters);
        let within = self.flatten(index, extents);
        let term = self.add_scaled(within, panel, tiles.depth);
        self.affine(term, tiles.columns, 0)
    }

    fn pack(&mut self, product: &Product<'a>, block: Block, first: Value, extents: &[Value]) {
        let (tiles, zero, width) = (&product.tiles, self.index(0), self.extent(&product.columns));
        let is_exact = product.columns.size.is_some_and(|size| size % tiles.columns == 0);
        self.for_box(extents, &[], |this, index| {
            this.for_each([zero, block.panel_count], 1, |this, panel| {
                let (start, column) = (
                    this.term(product, first, extents, index, panel),
                    this.add_scaled(block.first_column, panel, tiles.columns),
                );
                for offset in (0..tiles.columns).step_by(product.lanes as usize) {
                    let (position, column) = (this.affine(start, 1, offset), this.affine(column, 1, offset));
                    let lanes = if is_exact {
                        Lanes::all(product.lanes)
                    } else {
                        this.lanes_until(product.lanes, column, width)
                    };
                    let values =
                        this.across(product.columns.counter, column, lanes, |this| this.evaluate(&product.packed));
                    this.effect(OpKind::VectorStore, &[values, block.panels, position]);
                }
            });
        });
    }

    /// The first row that a tile computes. A last tile that would overhang moves back if it can.
    fn first_row(&mut self, product: &Product, tile: Value) -> Value {
        let first = self.affine(tile, product.tiles.rows, 0);
        let height = product.rows.iter().map(|axis| axis.size).product::<Option<i64>>();
        height
            .filter(|height| height % product.tiles.rows != 0)
            .map_or(first, |height| self.at_most(first, height - product.tiles.rows))
    }

    /// Multiplies one tile of rows by each packed panel, and leaves the sums from `start` on.
    fn tile_row(
        &mut self,
        product: &Product<'a>,
        block: Block,
        tile: Value,
        first: Value,
        extents: &[Value],
        start: Value,
    ) {
        let (tiles, zero, ty) = (&product.tiles, self.index(0), Type::Vector(product.element, product.lanes));
        let (row_extents, first_row) = (self.extents(&product.rows), self.first_row(product, tile));
        let height = self.product(&row_extents);
        let (last_row, is_static) = (self.affine(height, 1, -1), self.constant_int(height).is_some());
        let row_index = |row: i64| {
            let row = self.affine(first_row, 1, row);
            let row = if is_static { row } else { self.min(row, last_row) };
            self.unflatten(row, &row_extents)
        };
        let rows: Vec<Values> = (0..tiles.rows).map(row_index).collect();
        let offsets = || (0..tiles.columns).step_by(product.lanes as usize);
        self.for_each([zero, block.panel_count], 1, |this, panel| {
            let add_term = |this: &mut Self, index: &[Value], sums: &[Value]| -> Values {
                let position = this.term(product, first, extents, index, panel);
                let positions: Values = offsets().map(|offset| this.affine(position, 1, offset)).collect();
                let packed: Values = positions
                    .into_iter()
                    .map(|position| this.load_vector(block.panels, position, product.lanes))
                    .collect();
                let mut next = Values::new();
                for (row, sums) in rows.iter().zip(sums.chunks(packed.len())) {
                    this.set_counters(&product.rows, row);
                    let scalar = this.evaluate(&product.broadcast);
                    let spread = this.typed(OpKind::Broadcast, &[scalar], ty);
                    next.extend(packed.iter().zip(sums).map(|(&packed, &sum)| this.multiply_add(spread, packed, sum)));
                }
                next
            };
            let zeros = Values::from_elem(this.constant(ty, 0), (tiles.rows * tiles.registers) as usize);
            let (&length, around) = extents.split_last().expect("a reduced axis");
            let sums = this.fold_box(around, &[], &zeros, &mut |this, index, sums| {
                this.unrolled(length, sums, |this, at, sums| add_term(this, &[index, &[at]].concat(), sums))
            });
            let corner = this.add_scaled(start, panel, tiles.columns);
            let places = (0..tiles.rows)
                .flat_map(|row| offsets().map(move |offset| row * tiles.panels_per_block * tiles.columns + offset));
            for (place, sum) in places.zip(sums) {
                let position = this.affine(corner, 1, place);
                if tiles.kept_tiles.is_some() {
                    this.add_into(block.sums, position, sum)
                } else {
                    this.effect(OpKind::VectorStore, &[sum, block.sums, position])
                }
            }
        });
    }

    /// A loop up to `length` that takes several terms a step.
    fn unrolled(
        &mut self,
        length: Value,
        initial: &[Value],
        mut body: impl FnMut(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let divisor =
            self.constant_int(length).and_then(|length| (2..=UNROLLED_TERMS).rev().find(|step| length % step == 0));
        let (step, zero) = (divisor.unwrap_or(UNROLLED_TERMS), self.index(0));
        let whole = self.div_by(length, step);
        let whole = self.affine(whole, step, 0);
        let sums = self.fold_loop([zero, whole], step, initial, |this, first, sums| {
            (0..step).fold(sums.into(), |sums, offset| {
                let at = this.affine(first, 1, offset);
                body(this, at, &sums)
            })
        });
        self.fold_loop([whole, length], 1, &sums, body)
    }

    fn finish_tile(&mut self, product: &Product<'a>, block: Block, tile: Value, start: Value) {
        let (tiles, row_extents, width) = (&product.tiles, self.extents(&product.rows), self.extent(&product.columns));
        let (height, first_row, own_row) =
            (self.product(&row_extents), self.first_row(product, tile), self.affine(tile, tiles.rows, 0));
        let end = self.add_scaled(block.first_column, block.panel_count, tiles.columns);
        let (columns, rows) = ([block.first_column, self.min(end, width)], self.span(own_row, tiles.rows, height));
        self.for_each(rows, 1, |this, row| {
            let (index, place) = (this.unflatten(row, &row_extents), this.sub(row, first_row));
            this.set_counters(&product.rows, &index);
            let start = this.add_scaled(start, place, tiles.panels_per_block * tiles.columns);
            this.epilogue(product, columns, block.sums, start);
        });
    }
}
