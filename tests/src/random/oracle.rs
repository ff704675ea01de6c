//! Runs a program by walking its tree.

use super::arithmetic::{apply, cast, compare, real, signed, wrap};
use super::{COLUMNS, Kind, Lanes, Op, Program, ROWS, Region, Statement, Type, Var};

impl Program {
    /// What `@main` gives for `inputs`.
    pub fn expected(&self) -> Vec<(Type, Lanes)> {
        let mut oracle =
            Oracle { program: self, values: vec![Vec::new(); self.types.len()], heap: vec![vec![0; COLUMNS as usize]] };
        let main = &self.functions[self.functions.len() - 1];
        let results = oracle.region(main, self.inputs.iter().map(|input| input.1.clone()).collect());
        main.yields.iter().map(|&var| self.types[var]).zip(results).collect()
    }
}

impl Kind {
    /// Whether two lanes are the same answer. Every NaN is.
    pub fn agrees(self, a: u64, b: u64) -> bool {
        a == b || self.is_float() && real(self, a).is_nan() && real(self, b).is_nan()
    }

    /// A lane as text that `weir run` reads.
    pub fn text(self, bits: u64) -> String {
        match self {
            Kind::Float(32) => format!("{:e}", f32::from_bits(bits as u32)),
            Kind::Float(_) => format!("{:e}", f64::from_bits(bits)),
            Kind::Int(1) => (bits == 1).to_string(),
            _ => signed(self, bits).to_string(),
        }
    }
}

struct Oracle<'a> {
    program: &'a Program,
    /// No function calls itself, so each value has one place.
    values: Vec<Lanes>,
    heap: Vec<Lanes>,
}

impl Oracle<'_> {
    fn get(&self, vars: &[Var]) -> Vec<Lanes> {
        vars.iter().map(|&var| self.values[var].clone()).collect()
    }

    fn set(&mut self, vars: &[Var], values: Vec<Lanes>) {
        assert_eq!(vars.len(), values.len());
        vars.iter().zip(values).for_each(|(&var, value)| self.values[var] = value);
    }

    fn region(&mut self, region: &Region, arguments: Vec<Lanes>) -> Vec<Lanes> {
        self.set(&region.arguments, arguments);
        for statement in &region.body {
            let results = self.statement(statement, self.get(&statement.operands));
            self.set(&statement.results, results);
        }
        self.get(&region.yields)
    }

    fn statement(&mut self, statement: &Statement, mut values: Vec<Lanes>) -> Vec<Lanes> {
        let (regions, types) = (&statement.regions, &self.program.types);
        match &statement.op {
            Op::Call(function) => self.region(&self.program.functions[*function], values),
            Op::If => self.region(&regions[1 - values[0][0] as usize], vec![]),
            Op::Switch(cases) => {
                self.region(&regions[cases.iter().position(|&it| it == values[0][0]).map_or(0, |it| it + 1)], vec![])
            }
            Op::For => {
                let (kind, mut carried) = (types[statement.operands[0]].kind(), values.split_off(3));
                let [start, end, step] = [0, 1, 2].map(|bound| signed(kind, values[bound][0]));
                for counter in (start..end).step_by(step as usize) {
                    carried = self.region(&regions[0], [vec![vec![wrap(kind, counter)]], carried].concat());
                }
                carried
            }
            Op::While => loop {
                values = self.region(&regions[0], values);
                if values.remove(0) == [0] {
                    return values;
                }
                values = self.region(&regions[1], values);
            },
            Op::Maze(successors) => {
                let mut block = 1 - values.remove(0)[0] as usize;
                loop {
                    let mut decisions = self.region(&regions[block], values);
                    values = decisions.split_off(2);
                    if decisions[0] == [1] {
                        return values;
                    }
                    block = successors[block][1 - decisions[1][0] as usize];
                }
            }
            Op::Copy => {
                self.heap[values[1][0] as usize] = self.heap[values[0][0] as usize].clone();
                vec![]
            }
            Op::Store => {
                let (start, rest) = place(types[statement.operands[0]], &values);
                let (mask, stored) = rest.split_at(rest.len() - 1);
                for (lane, &bits) in
                    stored[0].iter().enumerate().filter(|(lane, _)| mask.iter().all(|mask| mask[*lane] == 1))
                {
                    self.heap[values[0][0] as usize][start + lane] = bits;
                }
                vec![]
            }
            _ => vec![self.value(statement, &values)],
        }
    }

    fn value(&mut self, statement: &Statement, values: &[Lanes]) -> Lanes {
        let ty = self.program.types[statement.results[0]];
        let from = statement.operands.first().map_or(ty, |&var| self.program.types[var]);
        let lanewise = |each: &dyn Fn(&[u64]) -> u64| {
            (0..ty.lanes())
                .map(|lane| each(&values.iter().map(|value| value[lane % value.len()]).collect::<Vec<_>>()))
                .collect()
        };
        match &statement.op {
            Op::Constant(lanes) => lanes.clone(),
            Op::Arithmetic(name) => lanewise(&|lanes| apply(name, ty.kind(), lanes)),
            Op::Compare(predicate) => lanewise(&|lanes| compare(predicate, from.kind(), lanes[0], lanes[1]).into()),
            Op::Cast(name) => lanewise(&|lanes| cast(name, from.kind(), ty.kind(), lanes[0])),
            Op::Select => lanewise(&|lanes| lanes[2 - lanes[0] as usize]),
            Op::Broadcast => lanewise(&|lanes| lanes[0]),
            Op::Extract => vec![values[0][values[1][0] as usize]],
            Op::Insert => (0..ty.lanes())
                .map(|lane| if lane as u64 == values[2][0] { values[0][0] } else { values[1][lane] })
                .collect(),
            Op::Shuffle(picks) => picks.iter().map(|&pick| values.concat()[pick]).collect(),
            Op::Reinterpret => {
                let bits: Vec<u64> =
                    values[0].iter().flat_map(|lane| (0..from.kind().bits()).map(move |bit| lane >> bit & 1)).collect();
                bits.chunks(ty.kind().bits() as usize)
                    .map(|lane| lane.iter().rev().fold(0, |all, bit| all << 1 | bit))
                    .collect()
            }
            Op::Reduce(name) => {
                values[0].iter().copied().reduce(|a, b| apply(name, ty.kind(), &[a, b])).into_iter().collect()
            }
            Op::Alloc => {
                self.heap.push(vec![0; (ROWS * COLUMNS) as usize]);
                vec![self.heap.len() as u64 - 1]
            }
            Op::Global => vec![0],
            Op::Dim => vec![if matches!(from, Type::Memory { has_rows: true, .. }) && values[1] == [0] {
                ROWS
            } else {
                COLUMNS
            }],
            Op::Load => {
                let (start, rest) = place(from, values);
                let read = |lane: usize| match rest {
                    [mask, others] if mask[lane] == 0 => others[lane],
                    _ => self.heap[values[0][0] as usize][start + lane],
                };
                (0..ty.lanes()).map(read).collect()
            }
            other => unreachable!("{other:?} is not one value"),
        }
    }
}

/// The element that a memref and its indices name, and the operands after them.
fn place(memory: Type, values: &[Lanes]) -> (usize, &[Lanes]) {
    match memory {
        Type::Memory { has_rows: true, .. } => ((values[1][0] * COLUMNS + values[2][0]) as usize, &values[3..]),
        _ => (values[1][0] as usize, &values[2..]),
    }
}
