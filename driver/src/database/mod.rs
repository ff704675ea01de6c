//! The salsa database: a query for each step of each function and each kernel.
//!
//! No query but `layout` and `parsed` holds a position, so an edit that only moves text reruns no pass.

mod items;
mod stages;

use std::sync::Arc;

use crate::{Banks, CpuLevel, Demote, Device, Extensions};
pub(crate) use items::*;
pub(crate) use stages::*;

pub(crate) use salsa::Database as Db;

#[salsa::db]
#[derive(Clone, Default)]
pub(crate) struct Database {
    storage: salsa::Storage<Self>,
}

#[salsa::db]
impl salsa::Database for Database {}

/// A file and its options, each an input of its own.
#[salsa::input]
pub(crate) struct Source {
    #[returns(ref)]
    pub text: Arc<String>,
    #[returns(copy)]
    pub device: Device,
    #[returns(ref)]
    pub cpu: Vec<CpuLevel>,
    #[returns(copy)]
    pub vm_extensions: Extensions,
    #[returns(copy)]
    pub register_banks: Banks,
    #[returns(copy)]
    pub demote: Demote,
    #[returns(copy)]
    pub optimize: bool,
    #[returns(copy)]
    pub opaque_constants: bool,
    #[returns(copy)]
    pub fast_math: bool,
}

impl Source {
    /// What each kernel is compiled to: machine code for a level, or else bytecode. The best is last.
    pub(crate) fn kernel_targets(self, db: &dyn Db) -> Vec<Option<CpuLevel>> {
        let wanted =
            CpuLevel::ALL.into_iter().filter(|level| self.device(db) == Device::Cpu && self.cpu(db).contains(level));
        let levels: Vec<_> = wanted.map(Some).collect();
        if levels.is_empty() { vec![None] } else { levels }
    }
}
