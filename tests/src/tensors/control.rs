//! Loops, branches, calls, and regions that are applied to each element.

use std::cell::OnceCell;
use std::rc::Rc;

use super::array::{Array, count};
use super::elementwise::Binary;
use super::generator::{Generator, INPUT_BOUND, Place, Shape, Var, function_text, list, regions_text};
use super::kind::Kind;
use super::oracle::{Arrays, Block, Oracle};

/// Of regions and functions together, `@main` included.
const DEEPEST: usize = 4;
/// The oracle runs a region once for each element, so a tensor that is mapped has no more than this.
const MOST_MAPPED: usize = 200;
/// Of the tensors that such a region builds for itself.
const MOST_IN_ELEMENT: usize = 6;

impl Generator {
    pub fn control(&mut self, x: &Var) -> Option<Var> {
        // A region that is applied to each element may carry only tensors of rank 0 through its control flow.
        let is_light = self.place == Place::Element;
        let x = &if is_light { self.resized(x, &[]) } else { x.clone() };
        (self.depth < DEEPEST).then_some(())?;
        Some(match self.rng.u8(..if is_light { 7 } else { 11 }) {
            0..3 => self.repeat(x),
            3 | 4 => self.choose(x),
            5 | 6 => self.map(x),
            7 => self.guarded_fault(x),
            8 => self.recursion(x),
            9 => self.call(x),
            _ => self.map(x),
        })
    }

    pub fn store_global(&mut self, value: &Var) {
        self.statement("util.global.store", &[value], "{global = @seen}", &[], |oracle, arrays| {
            oracle.global = arrays[0].values[0].real;
            Ok(Vec::new())
        });
    }

    pub fn load_global(&mut self) -> Var {
        let load = |oracle: &mut Oracle, _| Ok(vec![Rc::new(Array::scalar(Kind::I32, oracle.global.into()))]);
        self.statement("util.global.load", &[], "{global = @seen}", &[Shape::new(Kind::I32, &[], 0)], load).remove(0)
    }

    /// Leaves a trace in the global that this place has run, and how often.
    fn leave_trace(&mut self, counter: &Var) {
        if self.place != Place::Element && self.one_in(3) {
            let seen = self.load_global();
            let seen = self.binary(Binary::Add, &seen, &seen);
            let seen = self.binary(Binary::Add, &seen, counter);
            self.store_global(&seen);
        }
    }

    /// The shape of `x`, with room for new data.
    fn carried(x: &Var) -> Shape {
        Shape { bound: x.bound.max(INPUT_BOUND), ..x.shape.clone() }
    }

    /// The next state of a tensor of this shape. It is often an update, which may work in place.
    fn next_state(&mut self, x: &Var, shape: &Shape, counter: Option<&Var>) -> Var {
        if let (Some(counter), [(1..)]) = (counter, &x.dims[..])
            && self.rng.bool()
        {
            let next = self.recurrence(x, counter);
            return self.conform(&next, shape);
        }
        let updates = self.place != Place::Element && self.one_in(3);
        match updates.then(|| self.updated(x)).flatten() {
            Some(updated) => self.conform(&updated, shape),
            None => self.steps_to(x, shape),
        }
    }

    /// A counted loop that carries two tensors, which may change, trade places or pass through.
    fn repeat(&mut self, x: &Var) -> Var {
        let most_trips = if count(&x.dims) <= 32 && self.depth == 1 { 140 } else { 3 };
        let trips = self.pick(&[0, 1, 1, 2, 3, 9, 140]).min(most_trips);
        let end = if self.rng.bool() { self.splat(Kind::I32, &[], trips) } else { self.integers(&[], trips, trips) };
        let (start, shape) = (self.splat(Kind::I32, &[], 0), Self::carried(x));
        let other = self.like(x);
        let other = self.conform(&other, &shape);
        // As in JAX's `fori_loop`, a second counter gives the index. It may start outside the tensor.
        let first_index = self.rng.i8(-2..3);
        let first_index = self.splat(Kind::I32, &[], first_index.into());
        let state = [start.shape.clone(), shape.clone(), shape.clone(), start.shape.clone()];
        let condition = self.block(&state, |this, args| {
            if this.place != Place::Element && this.one_in(4) {
                this.store_global(&args[0]);
            }
            vec![this.compare("LT", &args[0], &end)]
        });
        let body = self.block(&state, |this, args| {
            this.leave_trace(&args[0]);
            let index = if this.rng.bool() { &args[0] } else { &args[3] };
            let changed = this.next_state(&args[1], &shape, Some(index));
            let one = this.splat(Kind::I32, &[], 1);
            let [next, next_index] = [&args[0], &args[3]].map(|counter| this.binary(Binary::Add, counter, &one));
            match this.rng.u8(..4) {
                0 => vec![next, args[2].clone(), changed, next_index],
                1 => vec![next, changed, args[1].clone(), next_index],
                _ => vec![next, changed, args[2].clone(), next_index],
            }
        });
        let regions = regions_text(&[&condition, &body]);
        let initial = [&start, x, &other, &first_index];
        let results = self.statement("stablehlo.while", &initial, &regions, &state, move |oracle, mut state| {
            while oracle.run(&condition, state.clone())?[0].values[0].real != 0 {
                state = oracle.run(&body, state)?;
            }
            Ok(state)
        });
        if self.rng.bool() { results[1].clone() } else { self.any_binary(&results[1], &results[2]) }
    }

    /// `stablehlo.if` for a boolean selector, and otherwise `stablehlo.case`.
    fn branches(&mut self, selector: &Var, arms: Vec<Block>) -> Var {
        let is_if = selector.kind == Kind::Bool;
        let regions = regions_text(&arms.iter().collect::<Vec<_>>());
        let bound = arms.iter().map(|arm| arm.yields[0].bound).max().expect("an arm");
        let shape = Shape { bound, ..arms[0].yields[0].shape.clone() };
        let name = if is_if { "stablehlo.if" } else { "stablehlo.case" };
        let results = self.statement(name, &[selector], &regions, &[shape], move |oracle, arrays| {
            let number = arrays[0].values[0].real;
            let taken = if is_if { 1 - number as usize } else { (number as usize).min(arms.len() - 1) };
            oracle.run(&arms[taken], Vec::new())
        });
        results[0].clone()
    }

    fn choose(&mut self, x: &Var) -> Var {
        let (shape, number) = (Self::carried(x), self.integers(&[], -1, 3));
        let (selector, arms) = match self.rng.u8(..3) {
            0 => (number.clone(), self.rng.usize(1..4)),
            1 => (self.comparison(&number), 2),
            _ => {
                let first = self.resized(x, &[]);
                (self.comparison(&first), 2)
            }
        };
        let arm = |_| {
            self.block(&[], |this, _| {
                this.leave_trace(&number);
                vec![this.next_state(x, &shape, None)]
            })
        };
        let arms = (0..arms).map(arm).collect();
        self.branches(&selector, arms)
    }

    /// A branch that is never taken, whose slice of a constant lies far outside it.
    fn guarded_fault(&mut self, x: &Var) -> Var {
        const FAR: i64 = 1 << 40;
        const LENGTH: usize = 5000;
        let never = self.opaque(Array::scalar(Kind::Bool, 0.into()), false);
        let shape = Self::carried(x);
        let faulty = self.block(&[], |this, _| {
            let table = this.constant(Array::from_fn(Kind::I32, &[20], |at| (at[0] as i64).into()));
            let [start, limit, stride] = [FAR, FAR + LENGTH as i64, 1].map(|it| this.splat(Kind::Signed(64), &[1], it));
            let operands = [&table, &start, &limit, &stride];
            let outside =
                this.whole_op("real_dynamic_slice", &operands, "", Shape::new(Kind::I32, &[LENGTH], 0), |_| {
                    unreachable!("this branch is not taken")
                });
            let doubled = this.binary(Binary::Add, &outside, &outside);
            let kept = this.barrier(&doubled);
            vec![this.conform(&kept, &shape)]
        });
        let taken = self.block(&[], |_, _| vec![x.clone()]);
        self.branches(&never, vec![faulty, taken])
    }

    /// A region that is applied to each element of `x` and of another tensor, and builds small tensors of its own.
    fn map(&mut self, x: &Var) -> Var {
        let mut x = x.clone();
        if count(&x.dims) > MOST_MAPPED.min(self.most_elements) {
            let dims = self.dims(1, MOST_MAPPED.min(self.most_elements));
            x = self.resized(&x, &dims);
        }
        let other = self.like(&x);
        let scalars = [&x, &other].map(|operand| Shape::new(x.kind, &[], operand.bound));
        let body = self.within(Place::Element, MOST_IN_ELEMENT, |this| {
            this.block(&scalars, |this, args| {
                if this.one_in(3) {
                    // So little work is worth repeating for each reader.
                    let same = this.same_by_another_route(&args[0]);
                    return vec![this.any_binary(&same, &args[1])];
                }
                let dims = this.dims(0, MOST_IN_ELEMENT);
                let (spread, data) = (this.broadcast(&args[0], &dims, &[]), this.fresh(x.kind, &dims));
                let mixed = this.any_binary(&spread, &data);
                let scalar = this.steps_to(&mixed, &Shape::new(x.kind, &[], x.kind.limit()));
                vec![this.any_binary(&scalar, &args[1])]
            })
        });
        let rest = format!("{} {{{}}}", regions_text(&[&body]), list("dimensions", &Vec::from_iter(0..x.dims.len())));
        let shape = self.result_shape(&[&x], x.kind, &x.dims, body.yields[0].bound);
        let results = self.statement("stablehlo.map", &[&x, &other], &rest, &[shape], move |oracle, arrays| {
            let mut result = Array::clone(&arrays[0]);
            for (position, value) in result.values.iter_mut().enumerate() {
                let scalars = arrays.iter().map(|array| Rc::new(Array::scalar(array.kind, array.values[position])));
                *value = oracle.run(&body, scalars.collect())?[0].values[0];
            }
            Ok(vec![Rc::new(result)])
        });
        if self.rng.bool() { self.with_mirror_image(&results[0]) } else { results[0].clone() }
    }

    /// Defines a function of a tensor and a counter that gives such a tensor, and calls it. `body` gets its name, and
    /// the cell that will hold it.
    fn call_new_function(
        &mut self,
        operands: [&Var; 2],
        body: impl FnOnce(&mut Self, &[Var], &str, &Rc<OnceCell<Block>>) -> Var,
    ) -> Var {
        let (shape, cell) = (Self::carried(operands[0]), Rc::new(OnceCell::new()));
        let name = format!("@f{}", operands[1].number);
        let block = self.within(Place::Function, usize::MAX, |this| {
            this.block(&[shape.clone(), operands[1].shape.clone()], |this, args| vec![body(this, args, &name, &cell)])
        });
        self.functions += &format!("\nfunc.func private {name}{}", function_text(&block));
        cell.get_or_init(|| block);
        self.call_of(&name, cell, operands, shape)
    }

    fn call_of(&mut self, name: &str, cell: Rc<OnceCell<Block>>, operands: [&Var; 2], shape: Shape) -> Var {
        let meaning = move |oracle: &mut Oracle, arrays: Arrays| oracle.run(cell.get().unwrap(), arrays);
        self.statement("func.call", &operands, &format!("{{callee = {name}}}"), &[shape], meaning).remove(0)
    }

    fn call(&mut self, x: &Var) -> Var {
        let (number, shape) = (self.integers(&[], 0, 3), Self::carried(x));
        self.call_new_function([x, &number], |this, args, _, _| {
            this.leave_trace(&args[1]);
            this.steps_to(&args[0], &shape)
        })
    }

    /// `f(x, n) = if n > 0 { f(change(x), n - 1) } else { x }`
    fn recursion(&mut self, x: &Var) -> Var {
        let (depth, shape) = (self.integers(&[], 0, 2), Self::carried(x));
        self.call_new_function([x, &depth], |this, args, name, cell| {
            let zero = this.splat(Kind::I32, &[], 0);
            let goes_deeper = this.compare("GT", &args[1], &zero);
            let deeper = this.block(&[], |this, _| {
                let (changed, one) = (this.steps_to(&args[0], &shape), this.splat(Kind::I32, &[], 1));
                let rest = this.binary(Binary::Subtract, &args[1], &one);
                vec![this.call_of(name, cell.clone(), [&changed, &rest], shape.clone())]
            });
            let done = this.block(&[], |_, _| vec![args[0].clone()]);
            this.branches(&goes_deeper, vec![deeper, done])
        })
    }
}
