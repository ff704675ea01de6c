//! The `spirv.module` of a launch: its variables and their types, each declared when it is first needed.

use rustc_hash::FxHashSet;
use weir_dialects::spirv::{self, Code, Decoration, Opcode, StorageClass, Word};
use weir_dialects::{Attr, Builder, Element, Function, FunctionKind, Key, Op, OpKind, Symbol, Type, Value};

const ENTRY: &str = "main";

/// A kernel's integers are all unsigned.
pub(super) fn unsigned(ty: Type) -> Type {
    let is_unsigned_twin = |twin: &&Element| twin.is_unsigned() && Some(twin.signless()) == ty.try_element();
    Element::ALL.iter().find(is_unsigned_twin).map_or(ty, |&twin| ty.with_element(twin))
}

/// The elements of the values that a shader computes with.
pub fn elements(function: &Function) -> impl Iterator<Item = Element> {
    let types = (0..function.value_count()).map(|value| function.ty(Value::from_index(value)));
    let used: FxHashSet<_> = types.filter_map(Type::try_element).collect();
    Element::ALL.iter().copied().filter(move |element| used.contains(element))
}

pub(super) fn decoration(name: &str, values: &[Word]) -> Decoration {
    (Opcode::Decorate, [&[Word::named(&format!("Decoration.{name}"))], values].concat())
}

fn on_member((_, words): Decoration) -> Decoration {
    (Opcode::MemberDecorate, [vec![Word::Literal(0)], words].concat())
}

pub(super) struct Interface {
    out: Builder,
    declared: FxHashSet<Symbol>,
    variables: Vec<Word>,
    capabilities: Vec<&'static str>,
}

impl Interface {
    pub fn new() -> Interface {
        let mut header = Function::new("shader".into(), FunctionKind::ShaderModule, Default::default());
        header.attrs.set(Key::Version, Attr::Ints([1, 5].into()));
        let out = Builder::new(header);
        Interface { out, declared: FxHashSet::default(), variables: Vec::new(), capabilities: vec!["Shader"] }
    }

    pub fn require(&mut self, capability: &'static str) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    fn state(&mut self, opcode: Opcode, layout: &[Word]) {
        self.out.push(Code::Core(opcode).wrap(&[], layout), &[]);
    }

    fn declare(&mut self, name: &str, op: Op, decorations: &[Decoration]) -> Symbol {
        let name = Symbol::from(name.replace(['<', '>', '@', '!', ' '], ""));
        if self.declared.insert(name.clone()) {
            let op = op.with(Key::Name, Attr::Symbol(name.clone()));
            self.out.push(op.with(Key::Decorations, spirv::decorations_attr(decorations)), &[]);
        }
        name
    }

    /// An array of any length if `length` is `None`. Only memory that the host lays out has a `stride`.
    pub fn array(&mut self, member: Type, length: Option<u32>, stride: Option<u32>) -> Type {
        let name = format!("array.{member}.{length:?}.{stride:?}");
        let member = Word::Type(unsigned(member));
        let op = match length.map(|length| self.out.constant(Type::I32, length.into())) {
            Some(length) => Code::Core(Opcode::TypeArray).wrap(&[length], &[member, Word::Operand]),
            None => Code::Core(Opcode::TypeRuntimeArray).wrap(&[], &[member]),
        };
        let stride = stride.map(|stride| decoration("ArrayStride", &[Word::Literal(stride)]));
        Type::named(self.declare(&name, op, stride.as_slice()))
    }

    /// The structure around an array in a buffer. `qualifier` is a decoration of the array.
    pub fn block(&mut self, member: Type, length: Option<u32>, qualifier: Option<&str>) -> Type {
        let array = self.array(member, length, Some(member.lanes() * member.element().bytes() as u32));
        let mut decorations = vec![decoration("Block", &[]), on_member(decoration("Offset", &[Word::Literal(0)]))];
        decorations.extend(qualifier.map(|qualifier| on_member(decoration(qualifier, &[]))));
        let op = Code::Core(Opcode::TypeStruct).wrap(&[], &[Word::Type(array)]);
        Type::named(self.declare(&format!("block.{array}.{qualifier:?}"), op, &decorations))
    }

    /// The result of an extended multiplication.
    pub fn pair(&mut self) -> Type {
        let member = Word::Type(unsigned(Type::I32));
        Type::named(self.declare("pair", Code::Core(Opcode::TypeStruct).wrap(&[], &[member.clone(), member]), &[]))
    }

    /// The op that gives a pointer to the variable, and the type of that.
    pub fn variable(&mut self, name: &str, class: StorageClass, ty: Type, decorations: &[Decoration]) -> (Op, Type) {
        let pointer = Type::pointer(class, unsigned(ty));
        let count = self.declared.len();
        let op = Code::Core(Opcode::Variable).wrap(&[], &[Word::named(&format!("StorageClass.{class:?}"))]);
        let name = self.declare(name, op.with(Key::ResultType, Attr::Type(pointer.into())), decorations);
        self.variables.extend((self.declared.len() > count).then(|| Word::Symbol(name.clone())));
        (Op::new(OpKind::SpirvReference, &[]).with(Key::Name, Attr::Symbol(name)), pointer)
    }

    pub fn finish(mut self, main: &Function, lanes: u32, by_address: bool) -> Function {
        let entry = Word::Symbol(main.name.clone());
        self.out.name = format!("{}.module", main.name).into();
        let addressing = if by_address { "AddressingModel.PhysicalStorageBuffer64" } else { "AddressingModel.Logical" };
        self.state(Opcode::MemoryModel, &[Word::named(addressing), Word::named("MemoryModel.GLSL450")]);
        let head = [Word::named("ExecutionModel.GLCompute"), entry.clone(), Word::Text(ENTRY.into())];
        self.state(Opcode::EntryPoint, &[&head, &self.variables[..]].concat());
        let size = [entry.clone(), Word::named("ExecutionMode.LocalSize")];
        self.state(Opcode::ExecutionMode, &[&size[..], &[lanes, 1, 1].map(Word::Literal)].concat());
        self.capabilities.extend(by_address.then_some("PhysicalStorageBufferAddresses"));
        for element in elements(main) {
            self.capabilities.extend(match element {
                Element::I8 => Some("Int8"),
                Element::I16 => Some("Int16"),
                Element::I64 => Some("Int64"),
                Element::F16 => Some("Float16"),
                Element::F64 => Some("Float64"),
                _ => None,
            });
            // The runtime takes out those that its device does not offer.
            for mode in ["SignedZeroInfNanPreserve", "DenormPreserve", "RoundingModeRTE"]
                .into_iter()
                .filter(|_| element.is_float())
            {
                self.require(mode);
                let mode = Word::named(&format!("ExecutionMode.{mode}"));
                self.state(Opcode::ExecutionMode, &[entry.clone(), mode, Word::Literal(element.bits())]);
            }
        }
        for capability in std::mem::take(&mut self.capabilities) {
            self.state(Opcode::Capability, &[Word::named(&format!("Capability.{capability}"))]);
        }
        self.out.effect(OpKind::Return, &[]);
        self.out.function
    }
}
