//! Loops and branches.

use weir_dialects::views::{HloAxisOp, HloScanOp, IfOp, WhileOp};
use weir_dialects::{Attr, Element, Function, IntPredicate, Key, Op, OpKind, RegionId, Rewrite, Type, Value, Values};

use super::Lower;
use super::boundary::part_types;
use super::regions::ONLY_SCALARS;
use crate::analysis::loops::CountedLoop;
use crate::emit::{Control, Hoisting};

impl<'a> Lower<'a> {
    pub(super) fn control_flow(&mut self, op: &'a Op) -> Result<(), String> {
        let results = if op.kind == OpKind::HloWhile { return self.while_op(op) } else { self.branches(op) };
        if self.nesting > 0 && results.iter().any(|&result| self.ty(result).is_tensor()) {
            return Err(ONLY_SCALARS.into());
        }
        self.receive_all(op.results.iter(), &results);
        Ok(())
    }

    /// Hides the operands of `op` from later passes. Inside a stage, where no tensor has memory, it hides each element.
    pub(super) fn barrier(&mut self, op: &Op) -> Values {
        let hide = |this: &mut Self, values: &[Value]| {
            let types = this.types(values.iter().copied());
            this.push(Op::new(OpKind::Barrier, values), &types)
        };
        let parts = self.get_all(&op.operands);
        if self.nesting == 0 {
            return hide(self, &parts);
        }
        let hide_elements = |part: Value| {
            if !self.ty(part).is_tensor() {
                return hide(self, &[part])[0];
            }
            let dims = self.dims(part);
            self.map(&dims, |this, index| {
                let element = this.read(part, index);
                hide(this, &[element])
            })[0]
        };
        parts.into_iter().map(hide_elements).collect()
    }

    fn run_region(&mut self, region: RegionId, declared: &[Value]) -> Values {
        // What a region yields may be more or less static than the values that it stands for.
        let yielded = self.rewrite_inline(region);
        let parts: Vec<Values> = yielded.iter().map(|&value| self.planes(value)).collect();
        declared.iter().zip(&parts).for_each(|(&value, parts)| self.set_parts(value, parts));
        self.send_all(declared)
    }

    fn branches(&mut self, op: &'a Op) -> Values {
        let (selector, results) = (self.get(op.operands[0]), op.results.to_vec());
        let selector = self.read(selector, &[]);
        if op.kind == OpKind::HloIf {
            return self.branch(
                selector,
                |this| this.run_region(IfOp::new(op).then(), &results),
                |this| this.run_region(IfOp::new(op).otherwise().expect("a second arm"), &results),
            );
        }
        // A stage branches two ways only. So does `lax.cond`, whose selector is a widened boolean.
        if self.nesting > 0 || op.regions.len() == 2 {
            return self.case_chain(selector, &op.regions, 0, &results);
        }
        let cases: Vec<i64> = (0..op.regions.len() as i64 - 1).collect();
        let selector = self.resize(selector, Element::Index, true);
        let mut switch = Op::new(OpKind::IndexSwitch, &[selector]).with(Key::Cases, Attr::Ints(cases.into()));
        for &region in &op.regions {
            switch.regions.push(self.enter(&[], Hoisting::Constants).0);
            let values = self.run_region(region, &results);
            self.leave(OpKind::Yield, &values);
        }
        switch.regions.rotate_right(1);
        let types = self.convert_types(op.results.iter());
        self.push(switch, &types)
    }

    /// The arms from `case` on, as nested `scf.if`s.
    fn case_chain(&mut self, selector: Value, regions: &[RegionId], case: usize, results: &[Value]) -> Values {
        let number = self.int(Type::I32, case as i64);
        let is_this =
            if case + 1 == regions.len() { self.all(&[]) } else { self.cmpi(IntPredicate::Eq, selector, number) };
        self.branch(
            is_this,
            |this| this.run_region(regions[case], results),
            |this| this.case_chain(selector, regions, case + 1, results),
        )
    }

    /// A loop that slices its inputs, and updates its outputs in place.
    pub(super) fn scan_op(&mut self, op: &'a Op) -> Values {
        let source = self.source();
        let body = HloScanOp::new(op).body();
        let axis = HloAxisOp::new(op).axis() as usize;
        let args = &source.entry(body).args;
        let count = op
            .operands
            .iter()
            .zip(args)
            .take_while(|(whole, slice)| source.ty(**whole).rank() > source.ty(**slice).rank())
            .count();
        let (results, mut length) = (op.results.to_vec(), self.operand(op.operands[0]).1[axis]);
        let (outputs, carried) = results.split_at(results.len() + count - args.len());
        for dims in (1..count).map(|position| self.operand(op.operands[position]).1).collect::<Vec<_>>() {
            length = self.same_dim(length, dims[axis]);
        }
        for &output in outputs {
            let (ty, mut dims) = (source.ty(output), self.indices(&source.ty(output).dims()));
            dims[axis] = length;
            let planes: Values = part_types(ty).into_iter().map(|part| self.zeros(&dims, part.element())).collect();
            self.set_parts(output, &planes);
        }
        carried
            .iter()
            .zip(&op.operands[count..])
            .for_each(|(&result, &initial)| self.set_parts(result, &self.planes(initial)));
        let (initial, bounds) = (self.send_all(&results), [self.index(0), length]);
        let last = self.fold_loop(bounds, 1, &initial, |this, step, values| {
            this.receive_all(results.iter().copied(), values);
            let at = if HloScanOp::new(op).is_reverse() { this.mirrored(step, length) } else { step };
            let whole = |index: &[Value]| Values::from([&index[..axis], &[at], &index[axis..]].concat());
            for (position, &arg) in args[..count].iter().enumerate() {
                let (planes, mut dims) = this.operand(op.operands[position]);
                dims.remove(axis);
                let slice = this.view(&planes, &dims, |_, index| whole(index));
                this.set_parts(arg, &slice);
            }
            args[count..].iter().zip(carried).for_each(|(&arg, &result)| this.set_parts(arg, &this.planes(result)));
            for (&result, &next) in results.iter().zip(this.rewrite_inline(body)) {
                let mut planes = this.planes(next);
                if outputs.contains(&result) {
                    let mut dims = this.indices(&source.ty(result).dims());
                    dims.remove(axis);
                    let slice: Values =
                        planes.iter().map(|&plane| this.refine(plane, this.tensor_type(Element::I1, &dims))).collect();
                    planes = this.overwrite(&this.planes(result), &dims, |this, index| {
                        (whole(index), this.read_all(&slice, index))
                    });
                }
                this.set_parts(result, &planes);
            }
            this.send_all(&results)
        });
        self.receive_all(results.iter().copied(), &last);
        self.get_all(&results)
    }

    fn while_op(&mut self, op: &'a Op) -> Result<(), String> {
        let source = self.source();
        let (condition, body) = (WhileOp::new(op).before(), WhileOp::new(op).after());
        let args = [&source.entry(condition).args, &source.entry(body).args];
        // JAX passes weights round its loops unchanged; those are used from outside instead.
        let (carried, unchanged): (Vec<_>, Vec<_>) =
            (0..op.operands.len()).partition(|&at| source.yielded(body)[at] != args[1][at]);
        for at in unchanged {
            let parts = self.planes(WhileOp::new(op).initial()[at]);
            [args[0][at], args[1][at], op.results.get(at)].into_iter().for_each(|value| self.set_parts(value, &parts));
        }
        let of = |values: &[Value]| -> Values { carried.iter().map(|&at| values[at]).collect() };
        let results = of(&op.results.to_vec());
        for (&result, initial) in results.iter().zip(of(&op.operands)) {
            self.set_parts(result, &self.planes(initial));
        }
        let initial = self.send_all(&results);
        if self.nesting > 0 && initial.iter().any(|&value| self.ty(value).is_tensor()) {
            return Err(ONLY_SCALARS.into());
        }
        let iteration = |this: &mut Self, values: &[Value]| {
            this.receive_all(of(args[1]), values);
            for (&result, next) in results.iter().zip(of(this.rewrite_inline(body))) {
                this.set_parts(result, &this.planes(next));
            }
            this.send_all(&results)
        };
        let goes_on = |this: &mut Self, values: &[Value]| {
            this.receive_all(of(args[0]), values);
            let goes_on = this.rewrite_inline(condition)[0];
            this.read(this.get(goes_on), &[])
        };
        let last = match unrolled_trip_count(source, op).filter(|_| self.hidden.is_none()) {
            Some(trip_count) => {
                // The outcome of each test is known, but the condition may have effects.
                goes_on(self, &initial);
                (0..trip_count).fold(initial, |values, _| {
                    let next = iteration(self, &values);
                    goes_on(self, &next);
                    next
                })
            }
            None => self.while_loop(&initial, goes_on, iteration),
        };
        self.receive_all(results, &last);
        Ok(())
    }
}

/// A loop within both bounds is unrolled, so that its iterations fuse: those of a random generator become one pass.
const MOST_UNROLLED_ITERATIONS: i64 = 8;
const MOST_UNROLLED_OPS: i64 = 512;
/// A condition of more ops than a constant, a comparison and a terminator does work of its own.
const PLAIN_CONDITION_OPS: usize = 3;

/// The trip count of a loop that is short enough to unroll.
fn unrolled_trip_count(function: &Function, op: &Op) -> Option<i64> {
    let CountedLoop { trip_count, .. } = CountedLoop::of(function, op)?;
    let (condition, body) = (WhileOp::new(op).before(), WhileOp::new(op).after());
    let mut ops = 0;
    function.walk(body, &mut |_| ops += 1);
    let is_short = (0..=MOST_UNROLLED_ITERATIONS).contains(&trip_count) && trip_count * ops <= MOST_UNROLLED_OPS;
    let is_innermost = !function.any_op(body, &|op| op.kind == OpKind::HloWhile);
    (is_short && is_innermost && function.region_ops(condition).len() <= PLAIN_CONDITION_OPS).then_some(trip_count)
}
