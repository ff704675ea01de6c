//! Types, constants, and the ops of the `spirv.module`.

use rspirv::dr::{Instruction, Operand};
use weir_dialects::spirv::{self, Code, Opcode, SpirvType, Word, table};
use weir_dialects::{Attr, Diagnostic, Element, Function, Key, Op, OpKind, Result, Type};

use super::{Fallible, Id, Writer, declared_sign, ids};

fn literals(words: impl IntoIterator<Item = u32>) -> Vec<Operand> {
    words.into_iter().map(Operand::LiteralBit32).collect()
}

/// The words of a number. One narrower than a word is extended as its type says.
pub(super) fn number_words(element: Element, bits: u64) -> Vec<Operand> {
    let bits = if element.is_integer() && !element.is_unsigned() { element.sign_extend(bits) as u64 } else { bits };
    literals([bits as u32, (bits >> 32) as u32].into_iter().take(element.bits().div_ceil(32) as usize))
}

impl<'a> Writer<'a> {
    /// A type or a constant, which is declared once.
    pub(super) fn unique(&mut self, opcode: Opcode, ty: Option<Id>, operands: Vec<Operand>) -> Id {
        let word = |operand: &Operand| operand.id_ref_any().unwrap_or_else(|| operand.unwrap_literal_bit32());
        let key = (opcode, ty, operands.iter().map(word).collect());
        self.unique.get(&key).copied().unwrap_or_else(|| {
            let id = self.id();
            self.unique.insert(key, id);
            self.place(Instruction::new(opcode, ty, Some(id), operands));
            id
        })
    }

    pub(super) fn void(&mut self) -> Id {
        self.unique(Opcode::TypeVoid, None, Vec::new())
    }

    /// `ty` has its sign.
    pub(super) fn ty(&mut self, ty: Type) -> Fallible<Id> {
        if let Some(&id) = self.types.get(&ty) {
            return Ok(id);
        }
        let (opcode, operands) = match ty {
            Type::Scalar(element) if let Some(row) = table::SCALARS.iter().find(|row| row.0 == element) => {
                (row.1, literals(row.2.iter().copied()))
            }
            Type::Vector(element, lanes @ (2..=4 | 8 | 16)) => {
                (Opcode::TypeVector, vec![Operand::IdRef(self.ty(element.into())?), Operand::LiteralBit32(lanes)])
            }
            Type::Spirv(own) => match &*own {
                SpirvType::Named(name) => return self.named(name),
                SpirvType::Pointer(class, pointee) => (
                    Opcode::TypePointer,
                    vec![Operand::LiteralBit32(*class as u32), Operand::IdRef(self.ty(*pointee)?)],
                ),
            },
            _ => return Err(format!("SPIR-V has no type {}", ty.signless())),
        };
        let id = self.unique(opcode, None, operands);
        self.types.insert(ty, id);
        Ok(id)
    }

    /// A scalar or a vector.
    pub(super) fn constant(&mut self, ty: Type, lane: &dyn Fn(usize) -> u64) -> Fallible<Id> {
        let (opcode, operands) = match ty {
            Type::Vector(element, lanes) => {
                let lanes = (0..lanes as usize).map(|at| self.constant(element.into(), &|_| lane(at)));
                (Opcode::ConstantComposite, ids(lanes.collect::<Fallible<Vec<_>>>()?))
            }
            Type::I1 => (if lane(0) == 0 { Opcode::ConstantFalse } else { Opcode::ConstantTrue }, Vec::new()),
            Type::Scalar(element) => (Opcode::Constant, number_words(element, lane(0))),
            _ => return Err(format!("SPIR-V has no constant of type {ty}")),
        };
        let ty = self.ty(ty)?;
        Ok(self.unique(opcode, Some(ty), operands))
    }

    /// The value of an `arith.constant`, as `ty`.
    pub(super) fn constant_of(&mut self, op: &Op, ty: Type) -> Fallible<Id> {
        match op.attrs.get(Key::Value).filter(|_| op.kind == OpKind::Constant) {
            Some(Attr::Bits(bits)) => self.constant(ty, &|_| *bits),
            Some(Attr::Dense(dense)) => self.constant(ty, &|lane| dense.bits(lane)),
            _ => Err("an operand of a declaration must be a constant".into()),
        }
    }

    pub(super) fn undefined(&mut self, ty: Type) -> Fallible<Id> {
        let ty = self.ty(ty)?;
        Ok(self.unique(Opcode::Undef, Some(ty), Vec::new()))
    }

    /// The type of a member of a composite; `None` if it has too few members. `index` is `None` if it is not known.
    pub(super) fn member(&self, ty: Type, index: Option<i64>) -> Fallible<Option<Type>> {
        let within = |count: Option<i64>| index.zip(count).is_none_or(|(index, count)| (0..count).contains(&index));
        let declaration = match ty {
            Type::Vector(element, lanes) => return Ok(within(Some(lanes.into())).then_some(element.into())),
            Type::Spirv(own) if let SpirvType::Named(name) = &*own => self.declarations.get(name),
            _ => None,
        };
        let refusal = || format!("{ty} has no such member");
        let &(module, op) = declaration.ok_or_else(refusal)?;
        let layout = spirv::layout(op).unwrap_or_default();
        let (member, count) = match (Code::of(op), layout.get(1)) {
            (Some(Code::Core(Opcode::TypeStruct)), _) => (index.and_then(|index| layout.get(index as usize)), None),
            (_, Some(Word::Literal(columns))) => (layout.first(), Some((*columns).into())),
            _ => (layout.first(), op.operands.first().and_then(|&length| module.constant_int(length))),
        };
        let Some(Word::Type(member)) = member else { return Err(refusal()) };
        Ok(within(count).then_some(*member))
    }

    pub(super) fn declare(&mut self, module: &'a Function) -> Result {
        let ops = || module.ops(module[module.body].blocks[0]);
        let ops = || ops().filter(|op| !matches!(op.kind, OpKind::Constant | OpKind::Return));
        for (op, name) in ops().filter_map(|op| Some((op, op.attrs.text(Key::Name)?))) {
            let id = if Code::of(op) == Some(Code::Core(Opcode::TypeVoid)) { self.void() } else { self.id() };
            if self.names.insert(name, id).is_some() {
                return Err(Diagnostic::new(op.loc, format!("@{name} is declared twice")));
            }
            self.declarations.insert(name, (module, op));
        }
        ops().try_for_each(|op| self.declaration(module, op).map_err(|cause| Diagnostic::new(op.loc, cause)))
    }

    fn declaration(&mut self, module: &Function, op: &Op) -> Fallible {
        let (Some(code), Some(layout), true) = (Code::of(op), spirv::layout(op), op.results.is_empty()) else {
            return Err("a `spirv.module` holds only constants, and `spirv.op`s without results".into());
        };
        if code == Code::Core(Opcode::TypeVoid) {
            return Ok(());
        }
        let mut values = Vec::new();
        for (position, &value) in op.operands.iter().enumerate() {
            let constant = module.producer(value).ok_or("a `spirv.module` takes no arguments")?;
            values.push(self.constant_of(constant, declared_sign(module.ty(value), &op.attrs, position))?);
        }
        let operands = self.operands(&layout, values.into_iter())?;
        let id = match op.attrs.text(Key::Name) {
            Some(name) => self.named(name)?,
            None => self.id(),
        };
        let instruction = self.instruction(code, result_type(op), id, operands)?;
        self.place(instruction);
        self.decorate(id, &op.attrs)
    }
}

/// Of a declaration.
pub(super) fn result_type(op: &Op) -> Option<Type> {
    if let Some(Attr::Type(ty)) = op.attrs.get(Key::ResultType) { Some(**ty) } else { None }
}
