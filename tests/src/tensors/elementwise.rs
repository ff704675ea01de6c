//! Ops that work on each element alone.

use std::cmp::Ordering;
use std::rc::Rc;

use super::array::{Array, count};
use super::generator::{Generator, INPUT_BOUND, Place, Shape, Var};
use super::kind::{Kind, Number};
use super::oracle::DivisionByZero;

/// So large that adding any value of a program to it in f32 changes nothing.
const ABSORBING: i64 = 1 << 50;

/// An op of two operands, all of one type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Maximum,
    Minimum,
    And,
    Xor,
}

impl Binary {
    pub fn name(self) -> &'static str {
        match self {
            Binary::Add => "add",
            Binary::Subtract => "subtract",
            Binary::Multiply => "multiply",
            Binary::Maximum => "maximum",
            Binary::Minimum => "minimum",
            Binary::And => "and",
            Binary::Xor => "xor",
        }
    }

    pub fn all_for(kind: Kind) -> &'static [Binary] {
        use Binary::*;
        match kind {
            Kind::Bool => &[Add, Multiply, Maximum, And, Xor],
            Kind::Signed(_) | Kind::Unsigned(_) => &[Add, Subtract, Multiply, Maximum, Minimum, And, Xor],
            Kind::Float(_) => &[Add, Add, Subtract, Multiply, Maximum, Minimum],
            Kind::Complex(_) => &[Add, Subtract, Multiply],
        }
    }

    pub fn apply(self, kind: Kind, a: Number, b: Number) -> Number {
        match self {
            Binary::Add => a + b,
            Binary::Subtract => a + -b,
            Binary::Multiply => a * b,
            Binary::Maximum => std::cmp::max_by(a, b, |&a, &b| kind.compare(a, b)),
            Binary::Minimum => std::cmp::min_by(a, b, |&a, &b| kind.compare(a, b)),
            Binary::And => (a.real & b.real).into(),
            Binary::Xor => (a.real ^ b.real).into(),
        }
    }
}

/// The bound on each factor that keeps a sum of so many products within what `kind` may reach.
pub fn factor_bound(kind: Kind, terms: usize) -> i64 {
    let parts = 1 + i64::from(kind.is_complex());
    (kind.limit() / parts / terms.max(1) as i64).isqrt()
}

impl Generator {
    pub fn elementwise(&mut self, x: &Var) -> Var {
        let is_plain_integer = matches!(x.kind, Kind::Signed(8..));
        match self.rng.u8(..14) {
            0 | 1 => {
                let kind = self.kind();
                self.convert(x, kind)
            }
            2 | 3 => {
                let (condition, other) = (self.comparison(x), self.like(x));
                self.select(&condition, x, &other)
            }
            4 if x.kind != Kind::Bool => self.lanewise("negate", &[x], "", x.kind, x.bound, |it| -it[0]),
            5 if self.place == Place::Main && self.one_in(4) => self.collective(x),
            5 => self.barrier(x),
            6 if x.kind == Kind::F32 && self.place == Place::Main => self.absorbed(x),
            7 | 8 if is_plain_integer && self.place == Place::Main && self.depth == 1 => self.division(x),
            11 => self.with_mirror_image(x),
            9 | 10 => {
                let rank = x.dims.len();
                let kept = self.rng.usize(..=rank);
                let axes = self.axes(rank, kept);
                let row = self.fresh(x.kind, &super::array::pick(&x.dims, &axes));
                let spread = self.broadcast(&row, &x.dims, &axes);
                self.any_binary(&spread, x)
            }
            _ => {
                let other = self.like(x);
                self.any_binary(x, &other)
            }
        }
    }

    /// An op whose operands have the dimensions of the first one that has any.
    fn lanewise(
        &mut self,
        name: &str,
        operands: &[&Var],
        attributes: &str,
        kind: Kind,
        bound: i64,
        each: impl Fn(&[Number]) -> Number + 'static,
    ) -> Var {
        let dims = operands.iter().map(|operand| operand.dims.clone()).max_by_key(Vec::len).unwrap();
        let shape = self.result_shape(operands, kind, &dims, bound);
        self.whole_op(name, operands, attributes, shape, move |arrays| {
            let mut numbers = vec![Number::default(); arrays.len()];
            let element = |position: usize| {
                for (number, array) in numbers.iter_mut().zip(arrays) {
                    *number = array.values[position % array.values.len()];
                }
                kind.fit(each(&numbers))
            };
            Array { kind, dims: dims.clone(), values: (0..count(&dims)).map(element).collect() }
        })
    }

    pub fn any_binary(&mut self, a: &Var, b: &Var) -> Var {
        let binary = self.pick(Binary::all_for(a.kind));
        self.binary(binary, a, b)
    }

    pub fn binary(&mut self, binary: Binary, a: &Var, b: &Var) -> Var {
        let kind = a.kind;
        let most = if binary == Binary::Multiply { factor_bound(kind, 1) } else { kind.limit() / 2 };
        let [a, b] = [a, b].map(|operand| self.bounded(operand, most));
        let bound = match binary {
            _ if !kind.is_inexact() => 0,
            Binary::Multiply => a.bound * b.bound * (1 + i64::from(kind.is_complex())),
            Binary::Add | Binary::Subtract => a.bound + b.bound,
            _ => a.bound.max(b.bound),
        };
        self.lanewise(binary.name(), &[&a, &b], "", kind, bound, move |it| binary.apply(kind, it[0], it[1]))
    }

    pub fn compare(&mut self, direction: &str, a: &Var, b: &Var) -> Var {
        let holds = match direction {
            "LT" => Ordering::is_lt,
            "GT" => Ordering::is_gt,
            "GE" => Ordering::is_ge,
            "EQ" => Ordering::is_eq,
            _ => Ordering::is_ne,
        };
        let kind = a.kind;
        let attributes = format!("{{comparison_direction = #stablehlo<comparison_direction {direction}>}}");
        self.lanewise("compare", &[a, b], &attributes, Kind::Bool, 1, move |it| {
            i64::from(holds(kind.compare(it[0], it[1]).then(it[0].imaginary.cmp(&it[1].imaginary)))).into()
        })
    }

    /// A comparison of `x` with another value.
    pub fn comparison(&mut self, x: &Var) -> Var {
        let other = self.like(x);
        let direction = self.pick(if x.kind.is_complex() { &["EQ", "NE"] } else { &["LT", "GE", "GT", "NE"] });
        self.compare(direction, x, &other)
    }

    pub fn select(&mut self, condition: &Var, a: &Var, b: &Var) -> Var {
        let choose = |it: &[Number]| if it[0].real != 0 { it[1] } else { it[2] };
        self.lanewise("select", &[condition, a, b], "", a.kind, a.bound.max(b.bound), choose)
    }

    fn clamp(&mut self, x: &Var, bound: i64) -> Var {
        let kind = x.kind;
        let (least, greatest) = kind.range();
        let [low, high] =
            [-bound, bound].map(|end| self.splat(kind, &[], i128::from(end).clamp(least, greatest) as i64));
        self.lanewise("clamp", &[&low, x, &high], "", kind, bound, move |it| {
            Binary::Minimum.apply(kind, Binary::Maximum.apply(kind, it[1], it[0]), it[2])
        })
    }

    /// `x`, with each float that may be past `bound` brought within it.
    pub fn bounded(&mut self, x: &Var, bound: i64) -> Var {
        if !x.kind.is_inexact() || x.bound <= bound {
            return x.clone();
        }
        let bound = bound.min(x.kind.exact_limit());
        if !x.kind.is_complex() {
            return self.clamp(x, bound);
        }
        let real = self.lanewise("real", &[x], "", x.kind.part(), x.bound, |it| it[0].real.into());
        let imaginary = self.lanewise("imag", &[x], "", x.kind.part(), x.bound, |it| it[0].imaginary.into());
        let [real, imaginary] = [real, imaginary].map(|part| self.clamp(&part, bound));
        let join = |it: &[Number]| Number { real: it[0].real, imaginary: it[1].real };
        self.lanewise("complex", &[&real, &imaginary], "", x.kind, bound, join)
    }

    pub fn convert(&mut self, x: &Var, to: Kind) -> Var {
        let from = x.kind;
        if from == to {
            return x.clone();
        }
        if from.is_complex() && !to.is_complex() {
            let real = self.lanewise("real", &[x], "", from.part(), x.bound, |it| it[0].real.into());
            return self.convert(&real, to);
        }
        let x = match (from.is_inexact(), to.is_inexact()) {
            (false, true) => self.clamp(x, to.limit().min(5000)),
            _ => self.bounded(x, to.limit()),
        };
        // A float saturates on its way to an integer, where another integer wraps.
        let saturates = from.is_inexact() && !to.is_inexact() && to != Kind::Bool;
        let (least, greatest) = to.range();
        self.lanewise("convert", &[&x], "", to, x.bound, move |it| {
            if saturates { (i128::from(it[0].real).clamp(least, greatest) as i64).into() } else { it[0] }
        })
    }

    pub fn barrier(&mut self, x: &Var) -> Var {
        self.whole_op("optimization_barrier", &[x], "", x.shape.clone(), |arrays| Array::clone(&arrays[0]))
    }

    fn collective(&mut self, x: &Var) -> Var {
        let (name, attributes) = match self.rng.bool() {
            true => ("collective_broadcast", "{replica_groups = dense<0> : tensor<1x1xi64>}"),
            false => ("collective_permute", "{source_target_pairs = dense<0> : tensor<1x2xi64>}"),
        };
        self.whole_op(name, &[x], attributes, x.shape.clone(), |arrays| Array::clone(&arrays[0]))
    }

    /// `(x + huge) - huge + x`, which is `x` only if nothing reassociates across the barrier after the first sum.
    fn absorbed(&mut self, x: &Var) -> Var {
        let huge = self.opaque(Array::from_fn(x.kind, &x.dims, |_| ABSORBING.into()), false);
        let sum = self.lanewise("add", &[x, &huge], "", x.kind, ABSORBING, |it| it[0] + it[1]);
        let sum = self.barrier(&sum);
        let zeros = self.lanewise("subtract", &[&sum, &huge], "", x.kind, 0, |it| it[0] + -it[1]);
        // Under `--fast-math`, neither may the difference be reassociated with what follows it.
        let zeros = self.barrier(&zeros);
        self.binary(Binary::Add, &zeros, x)
    }

    /// `arith.divsi` or `arith.remsi`, which stop the run if a divisor is zero. Some programs have one.
    fn division(&mut self, x: &Var) -> Var {
        let mut divisors = Array::from_fn(x.kind, &x.dims, |_| self.rng.i64(1..=INPUT_BOUND).into());
        if !divisors.values.is_empty() && self.one_in(3) {
            let position = self.rng.usize(..divisors.values.len());
            divisors.values[position] = Number::default();
        }
        let divisors = self.opaque(divisors, false);
        let divisors = self.cast(&divisors, &x.hidden);
        let (name, apply): (_, fn(i64, i64) -> Option<i64>) =
            if self.rng.bool() { ("arith.divsi", i64::checked_div) } else { ("arith.remsi", i64::checked_rem) };
        let results = self.statement(name, &[x, &divisors], "", std::slice::from_ref(&x.shape), move |_, arrays| {
            let pairs = arrays[0].values.iter().zip(&arrays[1].values);
            let values = pairs.map(|(a, b)| apply(a.real, b.real).map(Number::from)).collect::<Option<_>>();
            Ok(vec![Rc::new(Array { values: values.ok_or(DivisionByZero)?, ..Array::clone(&arrays[0]) })])
        });
        // An unused division need not stop the run.
        self.observed.extend(results.clone());
        results[0].clone()
    }

    /// Data of any size that is computed from constants alone.
    pub fn pattern(&mut self, kind: Kind, dims: &[usize]) -> Var {
        let shape = Shape::new(Kind::I32, &[count(dims)], 0);
        let positions = self.op("iota", &[], "{iota_dimension = 0 : i64}", shape, |_, at| (at[0] as i64).into());
        let period = self.splat(Kind::I32, &[count(dims)], INPUT_BOUND);
        let repeating =
            self.lanewise("remainder", &[&positions, &period], "", Kind::I32, 0, |it| (it[0].real % it[1].real).into());
        let shaped = self.reshape(&repeating, dims);
        let converted = self.convert(&shaped, kind);
        Var { shape: Shape { bound: INPUT_BOUND, ..converted.shape }, ..converted }
    }
}
