//! The state of the generator, and the steps that every kind of op shares.

use std::fmt::{self, Display, Formatter, Write};
use std::rc::Rc;

use fastrand::Rng;

use super::array::{Array, count, room};
use super::kind::{Kind, Number};
use super::oracle::{Arrays, Block, Oracle, Outcome, Statement};
use super::{Input, Program};

/// Sizes around the widths of vectors and tiles.
const SIZES: [usize; 16] = [1, 1, 2, 3, 3, 4, 5, 7, 8, 12, 16, 17, 33, 64, 70, 130];
/// The most elements in a tensor of a tiny program, of an ordinary one, and of one whose kernels run on threads.
const SCALES: [usize; 3] = [30, 4_000, 160_000];
/// The largest magnitude of an input.
pub const INPUT_BOUND: i64 = 3;
/// The most elements that a constant spells out.
const LONGEST_CONSTANT: usize = 300;

/// The type of a value, and what the generator knows of it.
#[derive(Clone, Debug)]
pub struct Shape {
    pub kind: Kind,
    pub dims: Vec<usize>,
    /// Whether each dimension is written as `?`.
    pub hidden: Vec<bool>,
    /// No element, or part of one, has a larger magnitude. Integers wrap, so theirs means nothing.
    pub bound: i64,
}

impl Shape {
    pub fn new(kind: Kind, dims: &[usize], bound: i64) -> Shape {
        Shape { kind, dims: dims.into(), hidden: vec![false; dims.len()], bound }
    }

    pub fn is_dynamic(&self) -> bool {
        self.hidden.contains(&true)
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let dim = |(dim, &hidden): (&usize, &bool)| if hidden { "?x".into() } else { format!("{dim}x") };
        write!(f, "tensor<{}{}>", self.dims.iter().zip(&self.hidden).map(dim).collect::<String>(), self.kind)
    }
}

#[derive(Clone, Debug)]
pub struct Var {
    pub number: usize,
    pub shape: Shape,
}

impl std::ops::Deref for Var {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        &self.shape
    }
}

pub fn commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn names<'v>(vars: impl IntoIterator<Item = &'v Var>) -> String {
    commas(vars.into_iter().map(|var| format!("%v{}", var.number)))
}

pub fn types<'v>(vars: impl IntoIterator<Item = &'v Var>) -> String {
    commas(vars.into_iter().map(|var| &var.shape))
}

pub fn declarations(vars: &[Var]) -> String {
    commas(vars.iter().map(|var| format!("%v{}: {}", var.number, var.shape)))
}

/// An attribute that lists integers.
pub fn list<T: Display>(name: &str, values: &[T]) -> String {
    format!("{name} = array<i64{}{}>", if values.is_empty() { "" } else { ": " }, commas(values))
}

/// Where the ops that are being made will run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Main,
    /// In a function that cannot see the inputs.
    Function,
    /// In a region that is applied to each element, which may hold only light ops on static shapes.
    Element,
}

pub struct Generator {
    pub rng: Rng,
    /// The few types of this program, so that its values meet.
    pub kinds: Vec<Kind>,
    pub is_dynamic: bool,
    pub most_elements: usize,
    pub place: Place,
    /// How many regions are open.
    pub depth: usize,
    pub visible: Vec<Var>,
    /// What `@main` returns besides its last value.
    pub observed: Vec<Var>,
    /// The text of the functions that `@main` calls.
    pub functions: String,
    has_small_floats: bool,
    block: Block,
    inputs: Vec<(Var, Input)>,
    variables: usize,
}

impl Program {
    /// The same seed gives the same program.
    pub fn new(seed: u64) -> Program {
        let mut generator = Generator::new(seed);
        let mut main = generator.block(&[], |this, _| this.main());
        let (arguments, inputs): (Vec<Var>, Vec<Input>) = generator.inputs.into_iter().unzip();
        main.arguments = arguments;
        let text = format!(
            "util.global private mutable @seen = dense<0> : tensor<i32>\n{}\nfunc.func @main{}",
            generator.functions,
            function_text(&main)
        );
        let arrays = inputs.iter().map(|input| Rc::new(input.array.clone())).collect();
        let results = Oracle::default().run(&main, arrays);
        let expected = results.map(|arrays| arrays.into_iter().map(Rc::unwrap_or_clone).collect());
        Program { text, inputs, expected, allows_fast_math: !generator.has_small_floats }
    }
}

/// What follows the name of a function.
pub fn function_text(body: &Block) -> String {
    let results = types(&body.yields);
    let (arguments, returned) = (declarations(&body.arguments), names(&body.yields));
    format!("({arguments}) -> ({results}) {{\n{}  return {returned} : {results}\n}}\n", body.text)
}

/// The regions of an op in the generic form.
pub fn regions_text(blocks: &[&Block]) -> String {
    let region = |block: &&Block| {
        let (arguments, yielded) = (declarations(&block.arguments), names(&block.yields));
        format!("{{\n^bb0({arguments}):\n{}  stablehlo.return {yielded} : {}\n}}", block.text, types(&block.yields))
    };
    format!("({})", commas(blocks.iter().map(region)))
}

impl Generator {
    fn new(seed: u64) -> Generator {
        let mut rng = Rng::with_seed(seed);
        let kind = |_| {
            let choices = if rng.u8(..3) == 0 { &Kind::RARE[..] } else { &Kind::COMMON };
            choices[rng.usize(..choices.len())]
        };
        let kinds = (0..2).map(kind).collect();
        Generator {
            kinds,
            is_dynamic: rng.u8(..3) == 0,
            most_elements: SCALES[rng.choice([0, 1, 1, 2]).unwrap()],
            rng,
            place: Place::Main,
            depth: 0,
            visible: Vec::new(),
            observed: Vec::new(),
            functions: String::new(),
            has_small_floats: false,
            block: Block::default(),
            inputs: Vec::new(),
            variables: 0,
        }
    }

    fn main(&mut self) -> Vec<Var> {
        let zero = self.splat(Kind::I32, &[], 0);
        self.store_global(&zero);
        let dims = self.dims(1, self.most_elements);
        let mut current = self.fresh(self.kinds[0], &dims);
        for _ in 0..self.rng.usize(2..9) {
            current = self.step(&current);
            if self.one_in(4) {
                self.observed.push(current.clone());
            }
        }
        let seen = self.load_global();
        [std::mem::take(&mut self.observed), vec![seen, current]].concat()
    }

    /// A few ops that use `x`, and their result.
    pub fn step(&mut self, x: &Var) -> Var {
        let x = &self.fit_in_scale(x);
        let choices = if self.place == Place::Element { 14 } else { 29 };
        let made = match self.rng.u8(..choices) {
            0..4 => Some(self.elementwise(x)),
            4..7 => self.movement(x),
            7 | 8 => Some(self.same_by_another_route(x)),
            9 | 10 => Some(self.reduction(x)),
            11 => Some(self.product(x)),
            12 | 13 => self.control(x),
            14..17 => self.indexing(x),
            17 | 18 => self.update_from_itself(x),
            19..21 => Some(self.product(x)),
            21 => self.convolution(x),
            22..25 => self.along_axis(x),
            25 => self.triangular_solve(x),
            _ => self.control(x),
        };
        made.unwrap_or_else(|| self.elementwise(x))
    }

    /// Cuts a value down if a step has made it larger than the program's scale.
    fn fit_in_scale(&mut self, x: &Var) -> Var {
        if room(&x.dims) <= self.most_elements {
            return x.clone();
        }
        let dims = self.dims(1, self.most_elements);
        self.resized(x, &dims)
    }

    pub fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub fn kind(&mut self) -> Kind {
        self.pick(&self.kinds.clone())
    }

    pub fn size(&mut self, most: usize) -> usize {
        let size = self.pick(&SIZES);
        let size = match self.rng.u8(..60) {
            0 => 0,
            1..8 => size * 37,
            8..12 => most,
            _ => size,
        };
        size.min(most.max(1))
    }

    /// Dimensions of at most `most` elements in all. At the largest scale they are seldom far fewer.
    pub fn dims(&mut self, least_rank: usize, most: usize) -> Vec<usize> {
        let mut dims = Vec::new();
        for _ in 0..self.rng.usize(least_rank..4) {
            dims.push(self.size(most / room(&dims)));
        }
        if most == SCALES[2] && !dims.is_empty() && self.rng.bool() {
            dims[0] = (self.rng.usize(most / 2..most) / room(&dims[1..])).max(1);
        }
        self.rng.shuffle(&mut dims);
        dims
    }

    /// `count` different axes, in any order.
    pub fn axes(&mut self, rank: usize, count: usize) -> Vec<usize> {
        let mut axes: Vec<_> = (0..rank).collect();
        self.rng.shuffle(&mut axes);
        axes[..count].into()
    }

    fn declare(&mut self, shape: Shape) -> Var {
        self.has_small_floats |= shape.kind.is_small_float();
        self.variables += 1;
        Var { number: self.variables, shape }
    }

    /// Builds the body of a function or a region. `body` gets its arguments, and gives what it yields.
    pub fn block(&mut self, arguments: &[Shape], body: impl FnOnce(&mut Self, &[Var]) -> Vec<Var>) -> Block {
        let outer = std::mem::take(&mut self.block);
        let scope = self.visible.len();
        let arguments: Vec<Var> = arguments.iter().map(|shape| self.declare(shape.clone())).collect();
        self.visible.extend(arguments.clone());
        self.depth += 1;
        let yields = body(self, &arguments);
        self.depth -= 1;
        self.visible.truncate(scope);
        Block { arguments, yields, ..std::mem::replace(&mut self.block, outer) }
    }

    /// Builds in another place, with tensors of at most so many elements.
    pub fn within<T>(&mut self, place: Place, most_elements: usize, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.place, self.most_elements, self.is_dynamic, std::mem::take(&mut self.visible));
        (self.place, self.most_elements) = (place, most_elements.min(self.most_elements));
        self.is_dynamic &= place != Place::Element;
        let built = build(self);
        (self.place, self.most_elements, self.is_dynamic, self.visible) = outer;
        built
    }

    /// Adds an op in the generic form. `rest` holds its regions and attributes.
    pub fn statement(
        &mut self,
        name: &str,
        operands: &[&Var],
        rest: &str,
        results: &[Shape],
        meaning: impl Fn(&mut Oracle, Arrays) -> Outcome + 'static,
    ) -> Vec<Var> {
        let results: Vec<Var> = results.iter().map(|shape| self.declare(shape.clone())).collect();
        let defined = if results.is_empty() { String::new() } else { names(&results) + " = " };
        let (used, inputs) = (names(operands.iter().copied()), types(operands.iter().copied()));
        let text = format!("{defined}\"{name}\"({used}) {rest} : ({inputs}) -> ({})", types(&results));
        writeln!(self.block.text, "  {}", text.replace('\n', "\n  ")).unwrap();
        self.block.statements.push(Statement {
            operands: operands.iter().map(|var| var.number).collect(),
            results: results.iter().map(|var| var.number).collect(),
            meaning: Box::new(meaning),
        });
        self.visible.extend(results.clone());
        results
    }

    /// The shape of a result, whose dimensions are mostly hidden if any of an operand's is.
    pub fn result_shape(&mut self, operands: &[&Var], kind: Kind, dims: &[usize], bound: i64) -> Shape {
        let is_dynamic = operands.iter().any(|operand| operand.is_dynamic());
        // Rounding may raise a value to the next power of two.
        let rounds = bound > kind.exact_limit();
        let bound = if rounds { (bound as u64).next_power_of_two() as i64 } else { bound };
        let hidden = dims.iter().map(|_| is_dynamic && !self.one_in(6)).collect();
        Shape { kind, dims: dims.into(), hidden, bound }
    }

    /// Adds a StableHLO op with one result, whose element at each index `element` gives from the operands.
    pub fn op(
        &mut self,
        name: &str,
        operands: &[&Var],
        rest: &str,
        result: Shape,
        element: impl Fn(&Arrays, &[usize]) -> Number + 'static,
    ) -> Var {
        let (kind, dims) = (result.kind, result.dims.clone());
        self.whole_op(name, operands, rest, result, move |arrays| Array::from_fn(kind, &dims, |at| element(arrays, at)))
    }

    /// Adds a StableHLO op with one result, which `compute` gives from the operands.
    pub fn whole_op(
        &mut self,
        name: &str,
        operands: &[&Var],
        rest: &str,
        result: Shape,
        compute: impl Fn(&Arrays) -> Array + 'static,
    ) -> Var {
        let meaning = move |_: &mut Oracle, arrays: Arrays| Ok(vec![Rc::new(compute(&arrays))]);
        self.statement(&format!("stablehlo.{name}"), operands, rest, &[result], meaning).remove(0)
    }

    pub fn constant(&mut self, array: Array) -> Var {
        let bound = array.values.iter().map(|it| it.real.saturating_abs().max(it.imaginary.abs())).max().unwrap_or(0);
        let shape = Shape::new(array.kind, &array.dims, bound);
        let mut literals: Vec<String> = array.values.iter().map(|&value| array.kind.literal(value)).collect();
        if array.values.iter().all(|value| *value == array.values[0]) {
            literals.truncate(1);
        } else {
            for &dim in array.dims.iter().rev() {
                literals = literals.chunks(dim).map(|row| format!("[{}]", commas(row))).collect();
            }
        }
        let value = format!("{{value = dense<{}> : {shape}}}", literals.concat());
        self.whole_op("constant", &[], &value, shape, move |_| array.clone())
    }

    pub fn splat(&mut self, kind: Kind, dims: &[usize], value: i64) -> Var {
        self.constant(Array::from_fn(kind, dims, |_| value.into()))
    }

    /// A value that the compiler cannot know, wherever the inputs can be seen. Elsewhere it is a constant.
    pub fn opaque(&mut self, array: Array, is_free: bool) -> Var {
        if self.place != Place::Main {
            return self.constant(array);
        }
        let largest = array.values.iter().map(|value| value.real.abs()).max().unwrap_or(0);
        let mut shape = Shape::new(array.kind, &array.dims, largest.max(INPUT_BOUND));
        shape.hidden.iter_mut().for_each(|hidden| *hidden = self.is_dynamic && self.rng.u8(..3) > 0);
        let var = self.declare(shape);
        self.inputs.push((var.clone(), Input { array, is_free }));
        var
    }

    /// New data: most often an input.
    pub fn fresh(&mut self, kind: Kind, dims: &[usize]) -> Var {
        let is_constant = self.place != Place::Main || self.one_in(8);
        if is_constant && count(dims) > LONGEST_CONSTANT {
            return self.pattern(kind, dims);
        }
        let mut part = || self.rng.i64(-INPUT_BOUND..=INPUT_BOUND);
        let array =
            Array::from_fn(kind, dims, |_| Number { real: part(), imaginary: part() * i64::from(kind.is_complex()) });
        if is_constant { self.constant(array) } else { self.opaque(array, true) }
    }

    /// Integers from `low` up to and including `high`.
    pub fn integers(&mut self, dims: &[usize], low: i64, high: i64) -> Var {
        let array = Array::from_fn(Kind::I32, dims, |_| self.rng.i64(low..=high).into());
        if count(dims) <= LONGEST_CONSTANT && self.one_in(4) { self.constant(array) } else { self.opaque(array, false) }
    }

    /// A value with the elements and dimensions of `x`: an earlier one if there is any, or else new data.
    pub fn like(&mut self, x: &Shape) -> Var {
        let earlier: Vec<Var> =
            self.visible.iter().filter(|var| var.kind == x.kind && var.dims == x.dims).cloned().collect();
        if earlier.is_empty() || self.one_in(3) { self.fresh(x.kind, &x.dims) } else { self.pick(&earlier) }
    }

    /// A few steps from `x`, and then whatever makes their result fit `target`.
    pub fn steps_to(&mut self, x: &Var, target: &Shape) -> Var {
        let last = (0..self.rng.usize(..3)).fold(x.clone(), |current, _| self.step(&current));
        self.conform(&last, target)
    }

    /// A value made from `x` that has exactly the type of `target`, and is within its bound.
    pub fn conform(&mut self, x: &Var, target: &Shape) -> Var {
        let resized = self.resized(x, &target.dims);
        let converted = self.convert(&resized, target.kind);
        let bounded = self.bounded(&converted, target.bound);
        self.cast(&bounded, &target.hidden)
    }

    pub fn cast(&mut self, x: &Var, hidden: &[bool]) -> Var {
        if x.hidden == hidden {
            return x.clone();
        }
        let shape = Shape { hidden: hidden.into(), ..x.shape.clone() };
        self.statement("tensor.cast", &[x], "", &[shape], |_, arrays| Ok(arrays)).remove(0)
    }
}
