//! All that comes before the functions.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode};
use weir_dialects::spirv::{Opcode, StorageClass, table};
use weir_dialects::{
    Attr, Attrs, Builder, Denormals, Function, FunctionKind, Key, Loc, OpKind, Rounding, SpecialValues, Symbol, Type,
    limits,
};

use super::read::Located;
use super::{Fallible, Global, Id, ImportError, Importer, constant};

/// Whether an instruction says something of its first operand.
fn is_annotation(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Name | MemberName | Decorate | MemberDecorate | DecorateString | MemberDecorateString)
}

impl<'a> Importer<'a> {
    /// A name for `id` that nothing else has: its own if it can, else that of its `kind`.
    fn symbol(&mut self, id: Id, kind: &str) -> Symbol {
        let given = self.annotations(Some(id)).find_map(|it| match (it.class.opcode, it.operands.get(1)) {
            (Opcode::Name, Some(Operand::LiteralString(name))) => Some(name),
            _ => None,
        });
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
        let given = given.map(|name| name.chars().take_while(is_plain).collect::<String>());
        let stem =
            given.filter(|name| name.starts_with(|c: char| !c.is_ascii_digit())).unwrap_or_else(|| kind.to_lowercase());
        let name = if self.symbols.contains(&*stem) { format!("{stem}.{}", self.symbols.len()) } else { stem };
        self.symbols.insert(name.as_str().into());
        name.into()
    }

    /// `end` is the length of the file.
    pub(super) fn declare(
        &mut self,
        declarations: &'a [Located],
        functions: &[&[Located]],
        end: usize,
    ) -> Result<Function, ImportError> {
        for annotation in declarations.iter().filter(|it| is_annotation(it.class.opcode)) {
            let target = annotation.id(0).map_err(|cause| annotation.fault(cause))?;
            self.annotations.entry(target).or_default().push(annotation);
        }
        self.symbols.insert("shader".into());
        for id in functions.iter().filter_map(|function| function[0].result_id) {
            let name = self.symbol(id, "function");
            self.globals.insert(id, Global::Named(name, None));
        }
        // Declarations may name later ones, so all get their meanings first.
        let mut wrapped = Vec::new();
        for instruction in declarations.iter().filter(|it| !is_annotation(it.class.opcode)) {
            wrapped.extend(
                self.define(instruction).map_err(|cause| instruction.fault(cause))?.map(|it| (instruction, it)),
            );
        }
        for needed in [Opcode::MemoryModel, Opcode::EntryPoint] {
            if !declarations.iter().any(|it| it.class.opcode == needed) {
                return Err(ImportError { word: end, message: format!("the module ends without an Op{needed:?}") });
            }
        }
        let mut out = Builder::new(Function::new("shader".into(), FunctionKind::ShaderModule, Default::default()));
        out.public = true;
        for (instruction, name) in wrapped {
            out.loc = Loc(instruction.word as u32);
            self.wrap(&mut out, instruction, name).map_err(|cause| instruction.fault(cause))?;
        }
        out.effect(OpKind::Return, &[]);
        Ok(out.function)
    }

    /// The type or the constant that an instruction declares, if the IR has one of its own for it.
    fn native(&self, instruction: &Located) -> Fallible<Option<Global>> {
        let opcode = instruction.class.opcode;
        let operands = &instruction.operands[..];
        let is_spelled = |words: &[u32]| operands.iter().cloned().eq(words.iter().copied().map(Operand::LiteralBit32));
        if let Some(row) = table::SCALARS.iter().find(|row| row.1 == opcode && is_spelled(row.2)) {
            return Ok(Some(Global::Type(row.0.into())));
        }
        Ok(Some(match (opcode, operands) {
            (Opcode::ExtInstImport, [Operand::LiteralString(name)]) if name == super::super::GLSL => Global::Glsl,
            (Opcode::TypeVector, &[Operand::IdRef(element), Operand::LiteralBit32(lanes)]) => {
                match (self.ty(element)?, lanes) {
                    (Type::Scalar(element), 2..=4 | 8 | 16) => Global::Type(Type::Vector(element, lanes)),
                    (Type::Spirv(_), _) => return Ok(None),
                    _ => return Err("a vector has 2, 3, 4, 8 or 16 scalars".into()),
                }
            }
            (Opcode::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(pointee)])
                if class != StorageClass::PhysicalStorageBuffer
                    && self.annotations(instruction.result_id).next().is_none() =>
            {
                let pointee = self.ty(pointee)?;
                let depth = std::iter::successors(Some(pointee), |ty| Some(ty.pointee()?.1)).count();
                (depth < limits::NESTING / 2).then_some(()).ok_or("pointers are nested too deeply")?;
                Global::Type(Type::pointer(class, pointee))
            }
            (Opcode::TypeFunction, _) => {
                let parameters = (1..operands.len()).map(|at| self.ty(instruction.id(at)?));
                Global::Signature(parameters.collect::<Fallible<_>>()?, self.result_type(instruction.id(0)?)?)
            }
            _ if table::CONSTANTS.contains(&opcode) => return self.native_constant(instruction),
            _ => return Ok(None),
        }))
    }

    fn native_constant(&self, instruction: &Located) -> Fallible<Option<Global>> {
        let ty = self.ty(instruction.result_type.unwrap_or(0))?;
        let lanes = match (instruction.class.opcode, ty, &instruction.operands[..]) {
            (_, Type::Spirv(_), _) => return Ok(None),
            (Opcode::ConstantNull, ..) => vec![0; ty.lanes() as usize],
            (Opcode::ConstantFalse, Type::I1, _) => vec![0],
            (Opcode::ConstantTrue, Type::I1, _) => vec![1],
            (Opcode::Constant, Type::Scalar(element), &[Operand::LiteralBit32(bits)]) => {
                vec![element.truncate(bits.into())]
            }
            (Opcode::Constant, Type::Scalar(_), &[Operand::LiteralBit64(bits)]) => vec![bits],
            (Opcode::ConstantComposite, Type::Vector(element, lanes), members) if members.len() == lanes as usize => {
                let mut lanes = Vec::new();
                for at in 0..members.len() {
                    match self.global(instruction.id(at)?)? {
                        Global::Constant(own, bits) if *own == element.into() => lanes.push(bits[0]),
                        Global::Named(_, Some(own)) if *own == element.into() => return Ok(None),
                        _ => return Err("a lane is no constant of the vector's elements".into()),
                    }
                }
                lanes
            }
            _ => return Err(format!("it cannot have the type {ty}")),
        };
        Ok(Some(Global::Constant(ty, lanes)))
    }

    /// Gives the instruction's id its meaning. `Some` if it needs an op, with the name that the op declares.
    fn define(&mut self, instruction: &Located) -> Fallible<Option<Option<Symbol>>> {
        let opcode = instruction.class.opcode;
        let id = if opcode == Opcode::TypeForwardPointer { instruction.id(0).ok() } else { instruction.result_id };
        let Some(id) = id else { return Ok(Some(None)) };
        self.note_memory(id, instruction);
        let kind = instruction.class.opname.trim_start_matches("Type");
        if let Some(native) = self.native(instruction)?.filter(|_| !self.globals.contains_key(&id)) {
            // Such as the one that is the size of a workgroup.
            let is_declared = matches!(native, Global::Constant(..))
                && self.annotations(Some(id)).any(|it| it.class.opcode == Opcode::Decorate);
            self.globals.insert(id, native);
            return Ok(is_declared.then(|| Some(self.symbol(id, kind))));
        }
        let name = match self.globals.get(&id) {
            Some(Global::Type(Type::Spirv(forward)))
                if let weir_dialects::spirv::SpirvType::Named(name) = &**forward =>
            {
                name.clone()
            }
            _ => self.symbol(id, kind),
        };
        let global = match instruction.result_type {
            _ if opcode == Opcode::TypeVoid => Global::Void(name.clone()),
            _ if opcode.is_type() => Global::Type(Type::named(name.clone())),
            Some(ty) => Global::Named(name.clone(), self.result_type(ty)?),
            None => Global::Named(name.clone(), None),
        };
        self.globals.insert(id, global);
        Ok(Some(instruction.result_id.map(|_| name)))
    }

    /// Carries what is known of memory from members to the types that hold them, and on to variables.
    fn note_memory(&mut self, id: Id, instruction: &Located) {
        let parts = || instruction.operands.iter().filter_map(Operand::id_ref_any).chain(instruction.result_type);
        let changes = Operand::BuiltIn(BuiltIn::HelperInvocation);
        if [Decoration::Volatile, Decoration::Coherent, Decoration::Aliased]
            .iter()
            .any(|&it| self.is_decorated(Some(id), it))
            || self.annotations(Some(id)).any(|it| it.operands.contains(&changes))
            || parts().any(|part| self.volatile.contains(&part))
        {
            self.volatile.insert(id);
        }
        let is_read_only = match instruction.operands.first() {
            Some(Operand::StorageClass(
                StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant,
            )) => true,
            Some(Operand::StorageClass(class)) if *class != StorageClass::Uniform => false,
            _ if instruction.class.opcode == Opcode::TypeStruct => self.is_decorated(Some(id), Decoration::Block),
            _ => parts().any(|part| self.read_only.contains(&part)),
        };
        if is_read_only {
            self.read_only.insert(id);
        }
        if instruction.operands == [Operand::StorageClass(StorageClass::Private)] {
            self.uninitialized.insert(id);
        }
    }

    fn wrap(&self, out: &mut Builder, instruction: &Located, name: Option<Symbol>) -> Fallible {
        let (code, operands) = self.code(instruction)?;
        let operands = self.operands(operands, |id| match self.globals.get(&id)? {
            Global::Constant(ty, lanes) => Some((constant(out, *ty, lanes), *ty)),
            _ => None,
        })?;
        let mut op = operands.wrap(code, None);
        op.kind = OpKind::SpirvOp;
        name.into_iter().for_each(|name| op.attrs.set(Key::Name, Attr::Symbol(name)));
        if let Some(ty) = instruction.result_type.map(|ty| self.result_type(ty)).transpose()?.flatten() {
            op.attrs.set(Key::ResultType, Attr::Type(ty.into()));
        }
        self.decorate(&mut op.attrs, instruction.result_id, |_| true)?;
        out.push(op, &[]);
        Ok(())
    }

    /// A function has one set of controls, so a mode counts only if each entry point has it for each float.
    pub(super) fn float_controls(&self, declarations: &[Located]) -> Attrs {
        let with = |opcode| declarations.iter().filter(move |it| it.class.opcode == opcode);
        let holds = |mode| {
            with(Opcode::EntryPoint).all(|entry| {
                with(Opcode::TypeFloat).all(|float| {
                    let wanted = [entry.operands[1].clone(), Operand::ExecutionMode(mode), float.operands[0].clone()];
                    with(Opcode::ExecutionMode).any(|it| it.operands == wanted)
                })
            })
        };
        let first = |modes: &[(ExecutionMode, Attr)], open: Attr| {
            modes.iter().find(|(mode, _)| holds(*mode)).map_or(open, |(_, attr)| attr.clone())
        };
        let rounding = [
            (ExecutionMode::RoundingModeRTE, Rounding::NearestEven.into()),
            (ExecutionMode::RoundingModeRTZ, Rounding::TowardZero.into()),
        ];
        let denormals = [
            (ExecutionMode::DenormPreserve, Denormals::Preserve.into()),
            (ExecutionMode::DenormFlushToZero, Denormals::Flush.into()),
        ];
        let specials = [(ExecutionMode::SignedZeroInfNanPreserve, SpecialValues::Preserve.into())];
        Attrs::one(Key::Rounding, first(&rounding, Rounding::Any.into()))
            .with(Key::Denormals, first(&denormals, Denormals::Any.into()))
            .with(Key::SpecialValues, first(&specials, SpecialValues::Any.into()))
    }
}
