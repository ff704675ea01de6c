//! A program as MLIR text.

use std::fmt::{Display, Formatter, Result};

use super::{COLUMNS, Kind, Op, Program, ROWS, Region, Statement, Type, Var};

impl Display for Kind {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Kind::Int(bits) => write!(f, "i{bits}"),
            Kind::Float(bits) => write!(f, "f{bits}"),
            Kind::Index => f.write_str("index"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match *self {
            Type::Scalar(kind) => kind.fmt(f),
            Type::Vector(kind, lanes) => write!(f, "vector<{lanes}x{kind}>"),
            Type::Memory { kind, has_rows, is_dynamic } => {
                let dim = |size: u64| if is_dynamic { "?x".into() } else { format!("{size}x") };
                write!(f, "memref<{}{}{kind}>", if has_rows { dim(ROWS) } else { String::new() }, dim(COLUMNS))
            }
        }
    }
}

fn commas(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn names(vars: &[Var]) -> String {
    commas(vars.iter().map(|var| format!("%v{var}")))
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "memref.global \"private\" @state : memref<{COLUMNS}xi32> = dense<0>")?;
        for (index, function) in self.functions.iter().enumerate() {
            let name = if index + 1 == self.functions.len() { "@main".into() } else { format!("private @f{index}") };
            write!(
                f,
                "\nfunc.func {name}({}) -> ({}) ",
                self.declared(&function.arguments),
                self.types_of(&function.yields)
            )?;
            writeln!(f, "{}", self.region(function, "return", ""))?;
        }
        Ok(())
    }
}

impl Program {
    fn types_of(&self, vars: &[Var]) -> String {
        commas(vars.iter().map(|&var| self.types[var].to_string()))
    }

    fn declared(&self, vars: &[Var]) -> String {
        commas(vars.iter().map(|&var| format!("%v{var}: {}", self.types[var])))
    }

    fn passed(&self, vars: &[Var]) -> String {
        if vars.is_empty() { String::new() } else { format!("{} : {}", names(vars), self.types_of(vars)) }
    }

    fn body(&self, region: &Region) -> String {
        let statements = region.body.iter().map(|statement| self.statement(statement));
        statements.map(|text| format!("  {}\n", text.replace('\n', "\n  "))).collect()
    }

    fn region(&self, region: &Region, terminator: &str, label: &str) -> String {
        format!("{{\n{label}{}  {terminator} {}\n}}", self.body(region), self.passed(&region.yields))
    }

    fn statement(&self, statement: &Statement) -> String {
        let Statement { op, operands, results, regions } = statement;
        let (yielding, outputs) =
            (|index: usize| self.region(&regions[index], "scf.yield", ""), self.types_of(results));
        let bound =
            |names: &[Var], to: &[Var]| commas(names.iter().zip(to).map(|(name, to)| format!("%v{name} = %v{to}")));
        let text = match op {
            Op::Maze(successors) => return self.maze(statement, successors),
            Op::Call(callee) => {
                format!("func.call @f{callee}({}) : ({}) -> ({outputs})", names(operands), self.types_of(operands))
            }
            Op::If => format!("scf.if %v{} -> ({outputs}) {} else {}", operands[0], yielding(0), yielding(1)),
            Op::Switch(cases) => {
                let cases: String =
                    (1..).zip(cases).map(|(index, case)| format!("\ncase {case} {}", yielding(index))).collect();
                format!("scf.index_switch %v{} -> {outputs}{cases}\ndefault {}", operands[0], yielding(0))
            }
            Op::For => {
                let (counter, [start, end, step]) = (regions[0].arguments[0], [0, 1, 2].map(|bound| operands[bound]));
                let (carried, ty) = (bound(&regions[0].arguments[1..], &operands[3..]), self.types[counter]);
                let ty = if ty.kind() == Kind::Index { String::new() } else { format!(": {ty} ") };
                format!(
                    "scf.for %v{counter} = %v{start} to %v{end} step %v{step} iter_args({carried}) -> ({outputs}) {ty}{}",
                    yielding(0)
                )
            }
            Op::While => {
                let (before, carried) = (&regions[0], bound(&regions[0].arguments, operands));
                let decision = format!("  scf.condition(%v{}) {}", before.yields[0], self.passed(&before.yields[1..]));
                let after = self.region(
                    &regions[1],
                    "scf.yield",
                    &format!("^bb0({}):\n", self.declared(&regions[1].arguments)),
                );
                format!(
                    "scf.while ({carried}) : ({outputs}) -> ({outputs}) {{\n{}{decision}\n}} do {after}",
                    self.body(before)
                )
            }
            Op::Load | Op::Store => self.access(statement),
            _ => self.simple(statement, &outputs),
        };
        if results.is_empty() { text } else { format!("{} = {text}", names(results)) }
    }

    fn simple(&self, Statement { op, operands, results, .. }: &Statement, result: &str) -> String {
        let (all, inputs) = (names(operands), self.types_of(operands));
        let first = self.types[*operands.iter().chain(results).next().expect("an operand or a result")];
        match op {
            Op::Constant(lanes) => {
                let digits = first.kind().bits() as usize / 4;
                let lane = |&bits: &u64| {
                    if first.kind().is_float() { format!("0x{bits:0digits$X}") } else { first.kind().text(bits) }
                };
                match first {
                    Type::Scalar(Kind::Int(1)) => format!("arith.constant {}", lane(&lanes[0])),
                    Type::Scalar(_) => format!("arith.constant {} : {result}", lane(&lanes[0])),
                    _ => format!("arith.constant dense<[{}]> : {result}", commas(lanes.iter().map(lane))),
                }
            }
            Op::Arithmetic(name) => format!("{name} {all} : {result}"),
            Op::Compare(predicate) => {
                format!("arith.cmp{} {predicate}, {all} : {first}", if first.kind().is_float() { 'f' } else { 'i' })
            }
            Op::Cast(name) => format!("arith.{name} {all} : {first} to {result}"),
            Op::Select if first == Type::Scalar(Kind::Int(1)) => format!("arith.select {all} : {result}"),
            Op::Select => format!("arith.select {all} : {first}, {result}"),
            Op::Broadcast => format!("vector.broadcast {all} : {first} to {result}"),
            Op::Reinterpret => format!("vector.bitcast {all} : {first} to {result}"),
            Op::Extract => format!("vector.extract %v{}[%v{}] : {result} from {first}", operands[0], operands[1]),
            Op::Insert => format!("vector.insert {}[%v{}] : {first} into {result}", names(&operands[..2]), operands[2]),
            Op::Shuffle(picks) => format!("vector.shuffle {all} {picks:?} : {inputs}"),
            Op::Reduce(name) => {
                let kind = if name.len() <= 4 { &name[..name.len() - 1] } else { name };
                format!("vector.reduction <{kind}>, {all} : {first} into {result}")
            }
            Op::Alloc => format!("memref.alloc({all}) : {result}"),
            Op::Dim => format!("memref.dim {all} : {first}"),
            Op::Copy => format!("memref.copy {all} : {first} to {first}"),
            Op::Global => format!("memref.get_global @state : {result}"),
            other => unreachable!("{other:?} has a form of its own"),
        }
    }

    fn access(&self, Statement { operands, results, .. }: &Statement) -> String {
        let memory = self.types[operands[0]];
        let (indices, rest) =
            operands[1..].split_at(1 + usize::from(matches!(memory, Type::Memory { has_rows: true, .. })));
        let (place, others) = (format!("%v{}[{}]", operands[0], names(indices)), self.types_of(rest));
        match (results.first().map(|&var| self.types[var]), rest) {
            (Some(Type::Scalar(_)), _) => format!("memref.load {place} : {memory}"),
            (Some(ty), []) => format!("vector.load {place} : {memory}, {ty}"),
            (Some(ty), _) => format!("vector.maskedload {place}, {} : {memory}, {others} into {ty}", names(rest)),
            (None, &[value]) if matches!(self.types[value], Type::Scalar(_)) => {
                format!("memref.store %v{value}, {place} : {memory}")
            }
            (None, &[value]) => format!("vector.store %v{value}, {place} : {memory}, {others}"),
            (None, _) => format!("vector.maskedstore {place}, {} : {memory}, {others}", names(rest)),
        }
    }

    fn maze(&self, Statement { operands, results, regions, .. }: &Statement, successors: &[[usize; 2]]) -> String {
        let label = format!("^maze{}", results[0]);
        let branch = |choice: Var, [yes, no]: [usize; 2], arguments: &[Var]| {
            format!("cf.cond_br %v{choice}, {label}_{yes}({0}), {label}_{no}({0})\n", self.passed(arguments))
        };
        let mut text = branch(operands[0], [0, 1], &operands[1..]);
        for (index, (block, &successors)) in regions.iter().zip(successors).enumerate() {
            let (leaves, arguments) = (block.yields[0], &block.yields[2..]);
            text += &format!("{label}_{index}({}):\n{}", self.declared(&block.arguments), self.body(block));
            text += &format!("  cf.cond_br %v{leaves}, {label}({}), {label}_on{index}\n", self.passed(arguments));
            text += &format!("{label}_on{index}:\n  {}", branch(block.yields[1], successors, arguments));
        }
        text + &format!("{label}({}):", self.declared(results))
    }
}
