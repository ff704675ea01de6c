//! A module's functions, translated, with the way back from a cell to the source.

use super::dispatch::Cell;
use super::native::Step;
use super::translate::Translator;
use super::{Contents, Frame, Interpreter};
use crate::backtrace::{Site, with_backtrace};
use crate::{Error, Result};
use weir_format::{Class, Function, Image, Piece, Register};

/// Slots in each frame for the immediates that do not fit their cell.
pub(super) const SCRATCH_SLOTS: u32 = 4;

pub(super) type Routine = Box<dyn Fn(Frame, &mut Interpreter) -> Result<()> + Send + Sync>;

/// A function's frame as the interpreter lays it out: the declared registers, the results, then the scratch slots.
pub(crate) struct Layout {
    pub parameters: Vec<Register>,
    pub results: Vec<Register>,
    pub(super) scratch: u32,
    pub(super) frame_bytes: u32,
    pub(super) references: u32,
}

impl Layout {
    fn new(function: &Function) -> Layout {
        let (mut slots, mut references) = function.body.as_ref().map_or((0, 0), |body| (body.slots, body.references));
        let mut place = |&Piece { class, .. }: &Piece| {
            let end = if class == Class::Ref { &mut references } else { &mut slots };
            let slot = end.next_multiple_of(class.slots());
            *end = slot + class.slots();
            Register { class, slot }
        };
        let parameters = match &function.body {
            Some(body) => body.parameters.clone(),
            None => function.parameters.iter().map(&mut place).collect(),
        };
        let results = function.results.iter().map(place).collect();
        let scratch = slots.next_multiple_of(2);
        // Frames start on cache lines, so that no vector straddles two.
        Layout {
            parameters,
            results,
            scratch,
            frame_bytes: ((scratch + SCRATCH_SLOTS) * 4).next_multiple_of(64),
            references,
        }
    }
}

#[derive(Default)]
pub(super) struct Code {
    pub cells: Vec<Cell>,
    /// For each cell; none for the cells through which the embedder calls.
    pub sites: Vec<Option<Site>>,
    /// For each function, the cell at which `Interpreter::run` enters it.
    pub entrances: Vec<u32>,
    /// Boxed twice, so that a cell can hold a thin pointer that never moves.
    #[allow(clippy::vec_box)]
    pub routines: Vec<Box<Routine>>,
    /// For each function, its instructions if machine code runs them one at a time.
    pub steps: Vec<Vec<Step>>,
}

pub(crate) struct Program {
    pub layouts: Vec<Layout>,
    pub(super) largest_frame: u32,
    pub(super) most_references: u32,
    code: Code,
}

impl Program {
    /// Verifies and translates every function. The declarations must have been verified.
    pub fn translate(contents: &Contents, traced: bool) -> Result<Program> {
        let layouts: Vec<_> = contents.image.functions.iter().map(Layout::new).collect();
        Ok(Program {
            code: Translator::new(contents, &layouts, traced).translate()?,
            largest_frame: layouts.iter().map(|layout| layout.frame_bytes).max().unwrap_or(0),
            most_references: layouts.iter().map(|layout| layout.references).max().unwrap_or(0),
            layouts,
        })
    }

    pub(super) fn entrance(&self, function: usize) -> *const Cell {
        self.code.cells.as_ptr().wrapping_add(self.code.entrances[function] as usize)
    }

    pub(super) fn step(&self, function: usize, instruction: usize) -> (&Step, &[Box<Routine>]) {
        let step = &self.code.steps[function][instruction];
        (step, &self.code.routines[step.routines.clone()])
    }

    pub(super) fn with_backtrace(
        &self,
        error: Error,
        image: &Image,
        cells: impl Iterator<Item = *const Cell>,
    ) -> Error {
        with_backtrace(error, image, cells.filter_map(|cell| self.place_of(cell, image)))
    }

    /// The function and the location that `cell` was translated from.
    pub(super) fn place_of(&self, cell: *const Cell, image: &Image) -> Option<(usize, Option<u32>)> {
        let site = self.code.sites[(cell.addr() - self.code.cells.as_ptr().addr()) / size_of::<Cell>()]?;
        Some((site.function as usize, site.location(image)))
    }
}
