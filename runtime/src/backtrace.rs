//! From places in a module to frames of its source.

use crate::{Error, Place, StackFrame};
use weir_format::Image;

/// The most distinct frames in a backtrace.
const MAX_BACKTRACE: usize = 64;

/// An instruction of the module.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub function: u32,
    pub instruction: u32,
}

/// Adds calls, each a function and a location in it, from the innermost on.
pub(crate) fn with_backtrace(error: Error, image: &Image, calls: impl Iterator<Item = (usize, Option<u32>)>) -> Error {
    let mut runs: Vec<(_, usize)> = Vec::new();
    for call in calls {
        let full = error.backtrace().len() + runs.len() >= MAX_BACKTRACE;
        match runs.last_mut() {
            Some((last, count)) if *last == call => *count += 1,
            _ if full => break,
            _ => runs.push((call, 1)),
        }
    }
    let run = |((function, location), count): ((usize, _), _)| {
        frames(image, &image.functions[function].name, location, count)
    };
    error.called_from(runs.into_iter().flat_map(run))
}

/// One frame for each function that was inlined at `location`, the innermost first, then one for `function`.
pub(crate) fn frames(image: &Image, function: &str, mut location: Option<u32>, count: usize) -> Vec<StackFrame> {
    let mut frames = Vec::new();
    loop {
        let place = location.and_then(|location| image.place(location));
        let place = place.map(|(file, line, column)| Place { file: file.into(), line, column });
        let inlined = location.and_then(|own| image.locations.get(own as usize)?.inlined.filter(|it| it.1 < own));
        let callee = inlined.and_then(|(name, _)| image.strings.get(name as usize));
        frames.push(StackFrame { function: callee.map_or(function, String::as_str).into(), place, count });
        match inlined {
            Some((_, call)) if frames.len() < MAX_BACKTRACE => location = Some(call),
            _ => return frames,
        }
    }
}

impl Site {
    pub fn location(self, image: &Image) -> Option<u32> {
        image.functions[self.function as usize].body.as_ref()?.location(self.instruction)
    }
}
