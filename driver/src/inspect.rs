//! What tools ask of a compiler besides a module.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use weir_dialects::parse::Outline;
use weir_dialects::{Function, Op, Symbol};

use crate::assemble::check;
use crate::database::{Step, item_named, layout, verified};
use crate::places::{Places, origins};
use crate::{Compiler, Error, Ir};

/// A view of a compiler for another thread. An edit to the compiler cancels the work on it, and waits until it is dropped.
pub struct Snapshot(Compiler);

impl Snapshot {
    /// `None` if an edit came first.
    pub fn run<T>(&self, work: impl FnOnce(&Compiler) -> T) -> Option<T> {
        salsa::Cancelled::catch(AssertUnwindSafe(|| work(&self.0))).ok()
    }
}

impl Compiler {
    /// The name that messages give for the text.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The text as it is now.
    pub fn text(&self) -> &str {
        self.source.text(&self.db)
    }

    /// Where each item and each alias is in the text, whatever errors it has.
    pub fn outline(&self) -> &Outline {
        layout(&self.db, self.source)
    }

    /// Finds the faults of syntax and of types, without running any pass.
    pub fn check(&self) -> Result<(), Error> {
        self.run(|db, source| Some(check(db, source, |_| true)).filter(|found| !found.is_empty()).map_or(Ok(()), Err))
    }

    /// One item as the only root of a module, to run passes on; `None` if the text has no such item without faults.
    pub fn item(&self, name: &Symbol) -> Option<Ir> {
        let function = verified(&self.db, item_named(&self.db, self.source, name)?)?;
        let mut root = Function::clone(function);
        root.public = true;
        Some(vec![Arc::new(root)])
    }

    /// The line of the source that each of `ops` came from, or 0. `function` came from this compiler.
    pub fn lines_of(&self, function: &Function, ops: &[&Op]) -> Vec<u32> {
        let places = Places::new(&self.db, self.source);
        let span = |op: &&Op| places.span(&origins(function, op.loc)[0]);
        ops.iter().map(|op| span(op).map_or(0, |span| places.line_and_column(span.start).0)).collect()
    }

    /// Each step that has run since the text or the options last changed, with its item, in order of step and name.
    pub fn work(&self) -> Vec<(Step, Symbol)> {
        let mut work = self.db.work().clone();
        work.sort();
        work
    }

    /// A view that shares all that has been computed.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(Compiler { db: self.db.clone(), source: self.source, file: self.file.clone() })
    }
}
