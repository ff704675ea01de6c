//! Makes statements without regions, guarding each against what MLIR leaves open.

use super::generate::Generator;
use super::{BOOL, COLUMNS, I32, Kind, Op, ROWS, Type, Var};

const BITWISE: &[&str] = &["arith.andi", "arith.ori", "arith.xori"];
#[rustfmt::skip]
const INTEGER: &[&str] = &[
    "arith.addi", "arith.addi", "arith.subi", "arith.muli", "arith.muli", "arith.andi", "arith.ori", "arith.xori",
    "arith.shli", "arith.shrsi", "arith.shrui", "arith.minsi", "arith.maxsi", "arith.minui", "arith.maxui",
    "arith.divsi", "arith.divui", "arith.remsi", "arith.remui", "arith.floordivsi", "arith.ceildivsi", "arith.ceildivui",
    "math.absi", "math.ctlz", "math.cttz", "math.ctpop",
];
#[rustfmt::skip]
const FLOAT: &[&str] = &[
    "arith.addf", "arith.addf", "arith.addf", "arith.subf", "arith.subf", "arith.mulf", "arith.mulf", "arith.mulf",
    "arith.divf", "arith.remf", "arith.minimumf", "arith.maximumf", "arith.minnumf", "arith.maxnumf", "arith.negf",
    "math.copysign", "math.fma", "math.absf", "math.sqrt", "math.floor", "math.ceil", "math.trunc", "math.round",
    "math.roundeven",
];
const INTEGER_PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: &[&str] =
    &["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"];
const INDEX: Type = Type::Scalar(Kind::Index);

impl Generator {
    /// A value of type `ty`: most often a recent one, else one converted from another type, else a new one.
    pub fn value(&mut self, ty: Type) -> Var {
        let same: Vec<Var> = self.visible.iter().copied().filter(|&var| self.ty(var) == ty).collect();
        let is_number = |&var: &Var| !matches!(self.ty(var), Type::Memory { .. });
        let others: Vec<Var> =
            self.visible.iter().copied().filter(is_number).filter(|&var| self.ty(var) != ty).collect();
        match (ty, self.rng.u8(..10)) {
            (_, 0..4) if !same.is_empty() => self.pick(&same[same.len().saturating_sub(3)..]),
            (_, 0..7) if !same.is_empty() => self.pick(&same),
            (Type::Memory { .. }, _) if self.is_narrow && !same.is_empty() => self.pick(&same),
            (Type::Memory { .. }, _) => self.allocation(ty),
            (_, 0..8) if !others.is_empty() => {
                let source = self.pick(&others);
                let shaped = self.reshape(source, ty.with_kind(self.ty(source).kind()));
                self.convert(shaped, ty.kind())
            }
            _ => {
                let lanes = self.lanes(ty);
                self.emit(Op::Constant(lanes), &[], ty)
            }
        }
    }

    pub fn allocation(&mut self, ty: Type) -> Var {
        let Type::Memory { has_rows, is_dynamic, .. } = ty else { unreachable!("{ty:?} is no memref") };
        let dims = [(has_rows, ROWS), (true, COLUMNS)].into_iter().filter(|dim| dim.0 && is_dynamic);
        let dims: Vec<Var> = dims.map(|dim| self.constant(INDEX, dim.1.into())).collect();
        self.emit(Op::Alloc, &dims, ty)
    }

    fn with_constant(&mut self, name: &'static str, var: Var, constant: i128) -> Var {
        let constant = self.constant(self.ty(var), constant);
        self.emit(Op::Arithmetic(name), &[var, constant], self.ty(var))
    }

    /// An integer from 0 up to `bound`, known when compiling or not.
    pub fn below(&mut self, kind: Kind, bound: u64) -> Var {
        if self.rng.bool() {
            let known = self.rng.u64(..bound);
            return self.constant(Type::Scalar(kind), known.into());
        }
        let any = self.value(Type::Scalar(kind));
        self.with_constant("arith.remui", any, bound.into())
    }

    /// `var`, with a constant wherever it compares as `predicate` with `other`.
    fn except(&mut self, var: Var, predicate: &'static str, other: Var, instead: i128) -> Var {
        let (ty, instead) = (self.ty(var), self.constant(self.ty(var), instead));
        let is_unwanted = self.emit(Op::Compare(predicate), &[var, other], ty.with_kind(BOOL));
        self.emit(Op::Select, &[is_unwanted, instead, var], ty)
    }

    /// The sign and the payload of a NaN are unspecified.
    fn without_nan(&mut self, var: Var) -> Var {
        if self.ty(var).kind().is_float() { self.except(var, "uno", var, 0) } else { var }
    }

    fn reshape(&mut self, var: Var, ty: Type) -> Var {
        let from = self.ty(var);
        match (from, ty) {
            _ if from == ty => var,
            (Type::Scalar(_), _) => self.emit(Op::Broadcast, &[var], ty),
            (_, Type::Scalar(kind)) if self.rng.bool() => {
                let integer = ["addi", "muli", "andi", "ori", "xori", "minsi", "maxui"];
                let name =
                    self.pick(if kind.is_float() { &["addf", "mulf", "minimumf", "maximumf"] } else { &integer });
                self.emit(Op::Reduce(name), &[var], ty)
            }
            (_, Type::Scalar(_)) => {
                let lane = self.below(Kind::Index, from.lanes() as u64);
                self.emit(Op::Extract, &[var, lane], ty)
            }
            _ => self.shuffle(var, var, ty),
        }
    }

    fn shuffle(&mut self, a: Var, b: Var, ty: Type) -> Var {
        let lanes = self.ty(a).lanes() + self.ty(b).lanes();
        let picks = (0..ty.lanes()).map(|_| self.rng.usize(..lanes)).collect();
        self.emit(Op::Shuffle(picks), &[a, b], ty)
    }

    fn convert(&mut self, mut var: Var, to: Kind) -> Var {
        let (from, sign) = (self.ty(var).kind(), self.rng.usize(..2));
        let name = match (from, to) {
            _ if from == to => return var,
            (Kind::Index, Kind::Float(_)) | (Kind::Float(_), Kind::Index | BOOL) => {
                var = self.convert(var, I32);
                return self.convert(var, to);
            }
            (Kind::Index, _) | (_, Kind::Index) => ["index_cast", "index_castui"][sign],
            _ if from.bits() == to.bits() && self.rng.bool() => {
                var = if from.is_float() { self.without_nan(var) } else { self.with_bits_of_float(var, to) };
                "bitcast"
            }
            (Kind::Float(a), Kind::Float(b)) => ["extf", "truncf"][usize::from(a > b)],
            (Kind::Float(_), _) => ["fptosi", "fptoui"][sign],
            (_, Kind::Float(_)) => ["sitofp", "uitofp"][sign],
            _ if from.bits() > to.bits() => "trunci",
            _ => ["extsi", "extui"][sign],
        };
        self.emit(Op::Cast(name), &[var], self.ty(var).with_kind(to))
    }

    /// The integer `var`, combined with the bits of up to two floats of this kind, as a change of sign does it.
    fn with_bits_of_float(&mut self, mut var: Var, kind: Kind) -> Var {
        let ty = self.ty(var);
        for _ in 0..if kind.is_float() { self.rng.u8(..3) } else { 0 } {
            let float = self.value(ty.with_kind(kind));
            let float = self.without_nan(float);
            let bits = self.emit(Op::Cast("bitcast"), &[float], ty);
            let name = self.pick(BITWISE);
            var = self.emit(Op::Arithmetic(name), &[bits, var], ty);
        }
        var
    }

    /// Makes the hash in the global depend on every bit of `var`.
    pub fn mix(&mut self, var: Var) {
        let ty = self.ty(var);
        if matches!(ty, Type::Memory { .. }) {
            return;
        }
        let mut bits = self.without_nan(var);
        if ty.kind().is_float() {
            bits = self.emit(Op::Cast("bitcast"), &[bits], ty.with_kind(Kind::Int(ty.kind().bits())));
        }
        if ty.kind().bits() == 64 {
            let high = self.with_constant("arith.shrui", bits, 32);
            bits = self.emit(Op::Arithmetic("arith.addi"), &[bits, high], self.ty(bits));
        }
        bits = self.convert(bits, I32);
        if ty != Type::Scalar(ty.kind()) {
            let weights =
                self.emit(Op::Constant((0..ty.lanes() as u64).map(|lane| 2 * lane + 1).collect()), &[], self.ty(bits));
            bits = self.emit(Op::Arithmetic("arith.muli"), &[bits, weights], self.ty(bits));
            bits = self.emit(Op::Reduce("addi"), &[bits], Type::Scalar(I32));
        }
        let [global, index] = self.state();
        let hash = self.emit(Op::Load, &[global, index], Type::Scalar(I32));
        let hash = self.with_constant("arith.muli", hash, 16777619);
        let hash = self.emit(Op::Arithmetic("arith.xori"), &[hash, bits], Type::Scalar(I32));
        self.push(Op::Store, &[global, index, hash], &[], Vec::new());
    }

    pub fn computation(&mut self) {
        let ty = self.number_type();
        let kind = ty.kind();
        match (self.rng.u8(..20), ty) {
            (0..2, _) => {
                let predicate = self.pick(if kind.is_float() { FLOAT_PREDICATES } else { INTEGER_PREDICATES });
                let operands =
                    [self.value(ty), if self.rng.u8(..4) == 0 { self.constant(ty, 0) } else { self.value(ty) }];
                self.emit(Op::Compare(predicate), &operands, ty.with_kind(BOOL));
            }
            (2, _) => {
                let memory = self.memory_type(kind);
                let (condition, ty) =
                    self.pick(&[(ty.with_kind(BOOL), ty), (Type::Scalar(BOOL), ty), (Type::Scalar(BOOL), memory)]);
                let operands = [condition, ty, ty].map(|ty| self.value(ty));
                self.emit(Op::Select, &operands, ty);
            }
            (3..8, _) => self.access(ty),
            (8..17, _) if self.is_narrow => self.access(ty),
            (8, Type::Vector(_, lanes)) => {
                let operands = [self.value(Type::Scalar(kind)), self.value(ty), self.below(Kind::Index, lanes as u64)];
                self.emit(Op::Insert, &operands, ty);
            }
            (9, Type::Vector(..)) => {
                let [a, b] = [ty, Type::Vector(kind, self.widths[0])].map(|ty| self.value(ty));
                self.shuffle(a, b, ty);
            }
            (10, Type::Vector(Kind::Int(bits @ 8..), lanes)) => {
                let (var, to) = (self.value(ty), self.pick(&[8, 16, 32, 64]));
                if (bits as usize * lanes).is_multiple_of(to) && bits as usize * lanes / to <= 64 {
                    self.emit(Op::Reinterpret, &[var], Type::Vector(Kind::Int(to as u32), bits as usize * lanes / to));
                }
            }
            _ => (0..self.rng.u8(1..4)).for_each(|_| self.arithmetic(ty)),
        }
    }

    fn arithmetic(&mut self, ty: Type) {
        let name = self.pick(match ty.kind() {
            BOOL => BITWISE,
            Kind::Float(_) => FLOAT,
            _ => INTEGER,
        });
        let mut operands = vec![self.value(ty), self.value(ty)];
        match name {
            "math.fma" => operands.push(self.value(ty)),
            "math.copysign" => operands[1] = self.without_nan(operands[1]),
            _ if name.starts_with("math.") || name == "arith.negf" => operands.truncate(1),
            _ if name.starts_with("arith.sh") => {
                operands[1] = self.with_constant("arith.andi", operands[1], (ty.kind().bits() - 1).into())
            }
            // Which of two zeros is the lesser is unspecified.
            _ if name.ends_with("numf") => {
                let zero = self.constant(ty, 0);
                operands[1] = self.except(operands[1], "oeq", zero, 1);
            }
            _ if name.ends_with('i') && (name.contains("div") || name.contains("rem")) => {
                for unwanted in [0, -1] {
                    let unwanted = self.constant(ty, unwanted);
                    operands[1] = self.except(operands[1], "eq", unwanted, 3);
                }
            }
            _ => {}
        }
        self.emit(Op::Arithmetic(name), &operands, ty);
    }

    /// Where an access to `ty` starts. There are few such places, and indices are used again, so that loads meet stores.
    pub fn column(&mut self, ty: Type) -> Var {
        match self.rng.u8(..8) {
            0 if !self.is_narrow => self.constant(INDEX, (COLUMNS - ty.lanes() as u64).into()),
            0..3 if !self.columns.is_empty() => self.columns[self.columns.len() - 1],
            3 | 4 if !self.columns.is_empty() => self.pick(&self.columns.clone()),
            _ => {
                let column = self.below(Kind::Index, 3);
                self.columns.insert(0, column);
                column
            }
        }
    }

    /// What to store in a place, whose old contents may have been `loaded`.
    pub fn value_to_store(&mut self, ty: Type, loaded: Option<Var>) -> Var {
        match (loaded, self.rng.u8(..3)) {
            // Fresh memory holds zeros, so a zero may seem to change nothing.
            (_, 0) => self.constant(ty, 0),
            (Some(old), _) => {
                let name = if ty.kind().is_float() { "arith.addf" } else { "arith.xori" };
                let change = self.value(ty);
                self.emit(Op::Arithmetic(name), &[old, change], ty)
            }
            (None, _) => self.value(ty),
        }
    }

    fn access(&mut self, ty: Type) {
        let memory = self.memory_type(ty.kind());
        let has_rows = matches!(memory, Type::Memory { has_rows: true, .. });
        let mut operands = vec![self.value(memory)];
        match self.rng.u8(..16) {
            0 => {
                operands.push(self.below(Kind::Index, 1 + u64::from(has_rows)));
                self.emit(Op::Dim, &operands, INDEX);
                return;
            }
            1 => {
                operands.push(self.value(memory));
                self.push(Op::Copy, &operands, &[], Vec::new());
                return;
            }
            _ => {}
        }
        operands.extend(has_rows.then(|| self.below(Kind::Index, ROWS)));
        operands.push(self.column(ty));
        let masked = |this: &mut Generator| {
            (matches!(ty, Type::Vector(..)) && this.rng.bool()).then(|| this.value(ty.with_kind(BOOL)))
        };
        let loaded = (self.rng.u8(..3) == 0).then(|| self.emit(Op::Load, &operands, ty));
        if self.rng.u8(..3) > 0 {
            let stored = self.value_to_store(ty, loaded);
            let store = [operands.clone(), masked(self).into_iter().collect(), vec![stored]].concat();
            self.push(Op::Store, &store, &[], Vec::new());
        }
        if self.rng.bool() {
            if self.rng.bool() {
                operands[0] = self.value(memory);
            }
            if let Some(mask) = masked(self) {
                operands.extend([mask, self.value(ty)]);
            }
            self.emit(Op::Load, &operands, ty);
        }
    }
}
