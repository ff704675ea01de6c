//! The verifier. The interpreter relies on all that is checked here, and checks the rest as it runs.

use crate::error::bail;
use crate::{Element, Extensions, Result};
use weir_format::{
    Attribute, Body, Class, Function, Image, Instruction, Kernel, Linkage, Opcode, Operand, Piece, Register, Variant,
};

/// The most slots, and the most references, in one frame.
const MAX_SLOTS: u32 = 1 << 22;
/// The most registers among a function's parameters, or its results.
const MAX_PIECES: usize = 1 << 16;

/// Checks everything but the bodies of the functions.
pub(crate) fn verify_declarations(image: &Image) -> Result<()> {
    for function in &image.functions {
        verify_prototype(image, function).map_err(|error| error.within(format!("@{}", function.name)))?;
    }
    for kernel in &image.kernels {
        verify_kernel(image, kernel).map_err(|error| error.within(format!("kernel @{}", kernel.name)))?;
    }
    for global in &image.globals {
        let size = |constant: u32| image.constants.get(constant as usize).map(|bytes| bytes.len() as u64);
        if global.initial.is_some_and(|constant| size(constant).is_none() || size(constant) != global.bytes) {
            bail!(InvalidModule, "global @{} starts as a constant that is missing or has another size", global.name);
        }
    }
    Ok(())
}

fn verify_prototype(image: &Image, function: &Function) -> Result<()> {
    if function.parameters.len().max(function.results.len()) > MAX_PIECES {
        bail!(InvalidModule, "more than {MAX_PIECES} parameters or results");
    }
    for &Piece { class, lane, lanes } in function.parameters.iter().chain(&function.results) {
        if lanes == 0 || lane.bits() > 64 || lane.bits() * u32::from(lanes) > class.bytes() * 8 {
            bail!(InvalidModule, "{lanes} lanes of {lane} do not fit a register of {}", class.name());
        }
        verify_extensions(image, class.extension().into_iter().collect())?;
    }
    if function.linkage == Linkage::Initializer && !function.parameters.is_empty() {
        bail!(InvalidModule, "an initializer has parameters");
    }
    let Some(body) = &function.body else { return Ok(()) };
    if body.slots.max(body.references) > MAX_SLOTS {
        bail!(InvalidModule, "the frame has more than {MAX_SLOTS} slots");
    }
    verify_classes("parameters", body.parameters.iter().map(|register| register.class), &function.parameters)?;
    body.parameters.iter().try_for_each(|&register| verify_register(body, register))
}

fn verify_kernel(image: &Image, kernel: &Kernel) -> Result<()> {
    for variant in &kernel.variants {
        let Variant::Bytecode(index) = *variant else { continue };
        let function = image.functions.get(index as usize);
        let Some(function) = function.filter(|it| it.linkage == Linkage::Kernel && it.body.is_some()) else {
            bail!(InvalidModule, "function {index} is not a kernel's bytecode");
        };
        let mut classes = function.parameters.iter().map(|piece| piece.class);
        let scalars = [Element::Index; 2].iter().chain(&kernel.scalars);
        let matches = takes_scalars(scalars, &mut classes) && classes.len() == kernel.bindings as usize;
        if !matches || classes.any(|class| class != Class::Ref) || !function.results.is_empty() {
            bail!(InvalidModule, "its bytecode has another signature");
        }
    }
    Ok(())
}

/// Whether a 64-bit scalar crosses as two halves when the first register for it has this class.
pub(crate) fn is_split(scalar: Element, class: Class) -> bool {
    scalar.bits() > 32 && class == Class::I32
}

fn takes_scalars<'a>(
    scalars: impl IntoIterator<Item = &'a Element>,
    classes: &mut impl Iterator<Item = Class>,
) -> bool {
    scalars.into_iter().all(|&scalar| match classes.next() {
        Some(class) if is_split(scalar, class) => classes.next() == Some(Class::I32),
        class => class.is_some_and(Class::is_scalar),
    })
}

/// Decodes and checks a function's body.
pub(crate) fn verify_body(image: &Image, function: &Function, body: &Body) -> Result<Vec<Instruction>> {
    let instructions = weir_format::decode(&body.code)?;
    if !instructions.last().is_some_and(|last| last.opcode.ends_block()) {
        bail!(InvalidModule, "the code runs past its end");
    }
    for (index, instruction) in instructions.iter().enumerate() {
        let checked = verify_instruction(image, function, body, instruction);
        checked.map_err(|error| error.within(format!("instruction {index}")))?;
    }
    Ok(instructions)
}

fn verify_instruction(image: &Image, function: &Function, body: &Body, instruction: &Instruction) -> Result<()> {
    instruction.registers().try_for_each(|register| verify_register(body, register))?;
    // A step is one of the core's instructions, to which machine code hands numbers of any width.
    if function.linkage != Linkage::Steps {
        verify_extensions(image, instruction.extensions())?;
    }
    if function.linkage == Linkage::Kernel && !instruction.opcode.allowed_in_kernels() {
        bail!(InvalidModule, "a kernel cannot use `{}`", instruction.opcode.row().name);
    }
    let mut item = 0;
    for (attribute, link) in instruction.described_attributes().filter(|(attribute, _)| attribute.is_link()) {
        let count = match attribute {
            Attribute::Function => image.functions.len(),
            Attribute::Kernel => image.kernels.len(),
            Attribute::Global => image.globals.len(),
            Attribute::Constant => image.constants.len(),
            _ => image.strings.len(),
        };
        item = body.links.get(link as usize).map_or(usize::MAX, |&item| item as usize);
        if item >= count {
            bail!(InvalidModule, "link {link} names no {attribute:?} of the module");
        }
    }
    let operands = instruction.operands.iter().copied().map(Operand::class);
    match instruction.opcode {
        Opcode::Return => verify_classes("results", operands, &function.results),
        Opcode::Call if image.functions[item].linkage == Linkage::Kernel => bail!(InvalidModule, "a call to a kernel"),
        Opcode::Call => {
            let callee = &image.functions[item];
            verify_classes("arguments", operands, &callee.parameters)?;
            verify_classes("results", instruction.results.iter().map(|result| result.class), &callee.results)
        }
        Opcode::Dispatch => verify_dispatch(&image.kernels[item], operands.skip(1)),
        Opcode::GlobalSet if !image.globals[item].mutable => bail!(InvalidModule, "the global is not mutable"),
        _ => Ok(()),
    }
}

fn verify_dispatch(kernel: &Kernel, mut classes: impl ExactSizeIterator<Item = Class>) -> Result<()> {
    let binds =
        |(index, class)| if index % 3 == 0 { class == Class::Ref } else { matches!(class, Class::I32 | Class::I64) };
    let counts_match =
        takes_scalars(&kernel.scalars, &mut classes) && classes.len() as u64 == 3 * u64::from(kernel.bindings);
    if !counts_match || !classes.enumerate().all(binds) {
        bail!(InvalidModule, "the operands are not the scalars and bindings of @{}", kernel.name);
    }
    Ok(())
}

fn verify_register(body: &Body, register: Register) -> Result<()> {
    let bank = if register.class == Class::Ref { body.references } else { body.slots };
    if register.slot.saturating_add(register.class.slots()) > bank {
        bail!(InvalidModule, "register {register} is outside the frame");
    }
    if !register.slot.is_multiple_of(register.class.slots()) {
        bail!(InvalidModule, "register {register} is misaligned");
    }
    Ok(())
}

fn verify_classes(what: &str, classes: impl Iterator<Item = Class>, pieces: &[Piece]) -> Result<()> {
    if !classes.eq(pieces.iter().map(|piece| piece.class)) {
        bail!(InvalidModule, "the {what} do not match the signature");
    }
    Ok(())
}

fn verify_extensions(image: &Image, used: Extensions) -> Result<()> {
    let unlisted = used.without(image.extensions);
    if unlisted != Extensions::NONE {
        bail!(InvalidModule, "uses {unlisted}, which the module does not list");
    }
    Ok(())
}
