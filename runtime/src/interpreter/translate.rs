//! The walk from verified instructions to cells.

use super::dispatch::{Cell, DISTANCE, Exit, Flow, State, Step, handler};
use super::program::{Code, Layout, Routine, Site};
use super::{Frame, Machine, calls, extensions, launch, memory, objects};
use crate::error::bail;
use crate::module::Contents;
use crate::{Result, verify};
use weir_format::{Attribute, Body, Class, Instruction, Opcode, Operand, Predicate, Register, Types};

/// The longest loop header that is repeated at the end of the loop, to save the jump back.
const MAX_REPEATED: usize = 8;

/// Where a cell branches to.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Instruction(u32),
    Function(usize),
}

/// The operands of a cell.
#[derive(Clone, Copy, Default)]
pub(super) struct Fields {
    pub offsets: [u32; 4],
    pub immediate: u64,
}

pub(super) struct Translator<'a> {
    pub contents: &'a Contents,
    pub layouts: &'a [Layout],
    /// The function at hand.
    pub function: usize,
    /// The register of which each accumulator holds a copy.
    pub accumulators: [Option<Register>; 3],
    site: Option<Site>,
    traced: bool,
    code: Code,
    /// Cells whose targets are not placed yet.
    branches: Vec<(usize, u32)>,
    calls: Vec<(usize, usize)>,
}

impl<'a> Translator<'a> {
    pub fn new(contents: &'a Contents, layouts: &'a [Layout], traced: bool) -> Self {
        let (code, branches, calls) = Default::default();
        Translator {
            contents,
            layouts,
            function: 0,
            accumulators: [None; 3],
            site: None,
            traced,
            code,
            branches,
            calls,
        }
    }

    pub fn translate(mut self) -> Result<Code> {
        let image = &self.contents.image;
        let mut starts = Vec::new();
        for (index, function) in image.functions.iter().enumerate() {
            (self.function, self.site, self.accumulators) = (index, None, [None; 3]);
            self.code.entrances.push(self.code.cells.len() as u32);
            calls::entrance(&mut self);
            starts.push(self.code.cells.len());
            self.site = Some(Site { function: index as u32, instruction: 0 });
            match &function.body {
                Some(body) => {
                    let verified = verify::verify_body(image, function, body);
                    self.body(body, &verified.map_err(|error| error.within(format_args!("@{}", function.name)))?);
                }
                None => calls::import(&mut self),
            }
            if size_of_val(&self.code.cells[..]) > i32::MAX as usize {
                bail!(Unsupported, "the module has too many instructions");
            }
        }
        for (cell, function) in std::mem::take(&mut self.calls) {
            self.patch(cell, starts[function]);
        }
        Ok(self.code)
    }

    fn body(&mut self, body: &Body, instructions: &[Instruction]) {
        let mut is_target = vec![false; instructions.len()];
        for (index, instruction) in instructions.iter().enumerate() {
            if let Some(target) = instruction.attribute(Attribute::Target) {
                is_target[target as usize] = true;
            }
            if let Some(test) = self.loop_test(instructions, index) {
                is_target[test + 1] = true;
            }
        }
        self.accumulators = [None; 3];
        calls::first_scalar(&body.parameters).into_iter().for_each(|parameter| self.accumulate(parameter));
        let mut starts = Vec::with_capacity(instructions.len());
        for (index, instruction) in instructions.iter().enumerate() {
            if is_target[index] {
                self.accumulators = [None; 3];
            }
            starts.push(self.code.cells.len());
            match self.loop_test(instructions, index) {
                Some(test) => self.repeat_header(body, instructions, index, test),
                None => self.instruction(body, index, instruction),
            }
        }
        for (cell, target) in std::mem::take(&mut self.branches) {
            self.patch(cell, starts[target as usize]);
        }
    }

    /// If instruction `index` jumps back to a few scalar operations and a branch, the index of that branch.
    fn loop_test(&self, instructions: &[Instruction], index: usize) -> Option<usize> {
        let jump = Some(&instructions[index]).filter(|it| it.opcode == Opcode::Jump && !self.traced)?;
        let start = jump.attributes[0] as usize;
        let is_plain = |it: &Instruction| it.opcode.row().types != Types::Core && it.ty.class.is_scalar();
        let mut header = instructions.get(start..index)?.iter().take(MAX_REPEATED).take_while(|it| is_plain(it));
        Some(start + header.position(|instruction| instruction.opcode == Opcode::Branch)?)
    }

    fn repeat_header(&mut self, body: &Body, instructions: &[Instruction], jump: usize, test: usize) {
        let start = instructions[jump].attributes[0] as usize;
        (start..test).for_each(|index| self.instruction(body, index, &instructions[index]));
        let mut branch = instructions[test].clone();
        let exit = std::mem::replace(&mut branch.attributes[1], test as u32 + 1);
        branch.attributes[0] = Predicate(branch.attributes[0] as u8).negated(branch.ty).0.into();
        self.instruction(body, test, &branch);
        if exit as usize != jump + 1 {
            self.branch::<Jump>(Fields::default(), Target::Instruction(exit));
        }
    }

    fn instruction(&mut self, body: &Body, index: usize, instruction: &Instruction) {
        self.site = Some(Site { function: self.function as u32, instruction: index as u32 });
        if self.traced {
            self.trace(body, index, instruction);
        }
        let link = instruction.described_attributes().find(|(attribute, _)| attribute.is_link());
        let item = link.map_or(0, |(_, link)| body.links[link as usize] as usize);
        match instruction.opcode {
            Opcode::Jump => self.branch::<Jump>(Fields::default(), Target::Instruction(instruction.attributes[0])),
            Opcode::Call => calls::call(self, instruction, item),
            Opcode::Return => calls::ret(self, &instruction.operands),
            Opcode::Dispatch => launch::dispatch(self, instruction, item),
            Opcode::CheckIndex => memory::check_index(self, instruction),
            Opcode::Load8 | Opcode::Store8 => memory::access::<i32, i8>(self, instruction),
            Opcode::Load16 | Opcode::Store16 => memory::access::<i32, i16>(self, instruction),
            opcode if opcode.row().types == Types::Core => objects::translate(self, instruction, item),
            _ => extensions::translate(self, instruction),
        }
    }

    /// Reports the instruction, with the scalar registers that it is about to read.
    fn trace(&mut self, body: &Body, index: usize, instruction: &Instruction) {
        let image = &self.contents.image;
        let place = format!("@{}:{index}", image.functions[self.function].name);
        let text = format!("{place:<16} {:<40}", image.instruction_text(body, instruction));
        let registers = instruction.operands.iter().filter_map(|operand| operand.register());
        let registers: Vec<_> = registers.filter(|register| register.class.is_scalar()).collect();
        self.routine(move |frame, machine| {
            let value = |&it: &Register| format!(" {it}={}", Operand::Immediate(it.class, frame.bits(it)));
            let line = text.clone() + &registers.iter().map(value).collect::<String>();
            machine.environment.trace.iter().for_each(|trace| trace(line.trim_end()));
            Ok(())
        });
    }

    fn patch(&mut self, cell: usize, target: usize) {
        self.code.cells[cell].fields[DISTANCE] = (target.wrapping_sub(cell).wrapping_mul(size_of::<Cell>())) as u32;
    }

    pub fn layout(&self) -> &'a Layout {
        &self.layouts[self.function]
    }

    pub fn push<S: Step>(&mut self, Fields { offsets, immediate }: Fields) {
        self.push_cell(Cell { handler: handler::<S>, fields: offsets, immediate });
    }

    #[inline(never)]
    fn push_cell(&mut self, cell: Cell) {
        self.code.cells.push(cell);
        self.code.sites.push(self.site);
    }

    pub fn branch<S: Step>(&mut self, fields: Fields, target: Target) {
        self.link_next(target);
        self.push::<S>(fields);
    }

    /// Makes the next cell branch to `target`.
    pub fn link_next(&mut self, target: Target) {
        match target {
            Target::Instruction(index) => self.branches.push((self.code.cells.len(), index)),
            Target::Function(index) => self.calls.push((self.code.cells.len(), index)),
        }
    }

    pub fn routine(&mut self, routine: impl Fn(Frame, &mut Machine) -> Result<()> + Send + Sync + 'static) {
        self.boxed_routine(Box::new(routine));
    }

    #[inline(never)]
    pub fn boxed_routine(&mut self, routine: Routine) {
        self.code.routines.push(Box::new(routine));
        let address = self.code.routines.last().map_or(0, |it| std::ptr::from_ref::<Routine>(it).expose_provenance());
        self.push::<RunRoutine>(Fields { immediate: address as u64, ..Fields::default() });
        self.accumulators = [None; 3];
    }

    /// Notes that a step has written `register` and left a copy in its accumulator.
    pub fn accumulate(&mut self, register: Register) {
        self.overwrite(register);
        let index = [Class::F32, Class::F64].iter().position(|&class| class == register.class);
        self.accumulators[index.unwrap_or(2)] = Some(register);
    }

    /// Notes that no accumulator holds the new contents of `register`.
    pub fn overwrite(&mut self, register: Register) {
        let end = |register: Register| register.slot + register.class.slots();
        for held in &mut self.accumulators {
            held.take_if(|held| held.slot < end(register) && register.slot < end(*held));
        }
    }
}

pub(super) struct Jump;

impl Step for Jump {
    #[inline(always)]
    fn run(state: &mut State, _: &mut Machine) -> Flow {
        state.jump()
    }
}

struct RunRoutine;

impl Step for RunRoutine {
    #[inline(always)]
    fn run(state: &mut State, machine: &mut Machine) -> Flow {
        #[cold]
        #[inline(never)]
        fn fail(machine: &mut Machine, error: crate::Error) {
            machine.error = Some(error);
        }
        // Cleared, the accumulators need no saving around the call.
        (state.integer, state.single, state.double) = (0, 0.0, 0.0);
        // SAFETY: the translator put the address of one of the program's routines here.
        let routine = unsafe { &*std::ptr::with_exposed_provenance::<Routine>(state.current().immediate as usize) };
        let Err(error) = routine(state.frame, machine) else { return Flow::Next };
        fail(machine, error);
        Flow::Exit(Exit::Failed)
    }
}
