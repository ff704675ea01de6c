//! The `fold` pass: simplifies core code without changing an answer.
//!
//! A round is one forward walk (`folder`) that rebuilds the function through an e-graph (`graph`, `matcher`, `rewrite`),
//! and then drops what is dead (`cleanup`). The walk consults two analyses of its input: which values are constant along
//! every path that can run (`propagate`), and which stores may feed each load (`memory`). A function with control flow
//! or memory gets a few rounds, since each may open the way for the next.

mod blocks;
mod cleanup;
mod control;
mod evaluate;
mod folder;
mod graph;
mod lanes;
mod matcher;
mod memory;
mod propagate;
mod rewrite;
mod shader;
#[cfg(test)]
mod soundness;

use std::sync::Arc;

use weir_dialects::{Function, FunctionKind, Key, OpKind, Symbol, Type};

use crate::analysis::flows;
use crate::rules::RewriteRule;
use crate::target::Support;
use folder::Folder;
pub use memory::annotate_memory_state;

const MOST_ROUNDS: usize = 5;

/// The most ops in a function that a caller looks into, to find constant results.
const SMALL_CALLEE: usize = 256;

/// What folding depends on, besides the function.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The target, for its costs.
    pub support: Support,
    /// Every float op counts as having every `fastmath` flag.
    pub fast_math: bool,
    /// The user's rules. The first that matches applies, ahead of Weir's own and whatever it costs.
    pub rules: &'a [RewriteRule],
    /// Finds a function if [`is_transparent`] holds for it.
    pub callees: &'a dyn Fn(&Symbol) -> Option<Arc<Function>>,
}

/// Whether callers may look into `function`.
pub fn is_transparent(function: &Function) -> bool {
    // Lowering flattens tuples and drops tokens, after which a call's operands no longer match such a signature.
    let is_flattened = |ty: &Type| matches!(ty, Type::Tuple(_) | Type::Token);
    is_foldable(function)
        && !function.signature.inputs.iter().chain(&function.signature.outputs).any(is_flattened)
        && function.op_count() <= SMALL_CALLEE
        && !function.kind.is_shader()
        && !function.attrs.flag(Key::NoInline)
}

/// `None` if there is nothing to simplify.
pub fn fold(function: &Function, settings: &Settings) -> Option<Function> {
    let mut folded: Option<Function> = None;
    // In a shader, every value starts out in memory.
    let rounds = if function.kind.is_shader() { 2 * MOST_ROUNDS } else { MOST_ROUNDS };
    for _ in 0..if is_foldable(function) { rounds } else { 0 } {
        if function.kind.is_shader() {
            for step in [shader::private_to_local, shader::whole_accesses] {
                folded = step(folded.as_ref().unwrap_or(function)).or(folded);
            }
        }
        let source = folded.as_ref().unwrap_or(function);
        let shape = Shape::of(source);
        if shape.only_dispatches {
            break;
        }
        let promoted = shape.has_memory.then(|| memory::promote(source)).flatten();
        let mut folder = Folder::new(promoted.as_ref().unwrap_or(source), settings, shape);
        folder.walk();
        let has_changed = promoted.is_some() || folder.has_changed;
        // The passes that make kernels leave nothing dead in them.
        if !has_changed && function.kind.is_kernel() {
            break;
        }
        let (mut walked, harmless) = folder.finish();
        let has_cleaned = cleanup::clean_up(&mut walked, &harmless);
        if !has_changed && !has_cleaned {
            break;
        }
        folded = Some(walked);
        if !shape.has_memory && !shape.has_control {
            break;
        }
    }
    folded
}

/// The e-graph of the first round, for Graphviz.
pub fn egraph_dot(function: &Function, settings: &Settings) -> String {
    let mut folder = Folder::new(function, settings, Shape::of(function));
    if is_foldable(function) {
        folder.walk();
    }
    folder.graph.rebuild();
    folder.graph.dot().with_config_line(format!("label={:?}", function.name)).to_string()
}

fn is_foldable(function: &Function) -> bool {
    // The sizes of a grid must stay in the few ops that the runtime evaluates.
    let is_grid = function.kind == FunctionKind::HalKernel && function.attrs.flag(Key::Vulkan);
    !is_grid
        && !function.is_declaration()
        && !matches!(function.kind, FunctionKind::VmFunc | FunctionKind::VmKernel | FunctionKind::ShaderModule)
}

/// Which analyses a function needs. A kernel gets neither: its loops and memory are the schedules' own work.
#[derive(Clone, Copy, Default)]
struct Shape {
    has_control: bool,
    has_memory: bool,
    /// It is a straight run of dispatches, as outlining has left it.
    only_dispatches: bool,
}

impl Shape {
    fn of(function: &Function) -> Shape {
        let mut shape = Shape::default();
        if !function.kind.is_kernel() {
            let mut dispatches = false;
            let mut computes = false;
            function.walk(function.body, &mut |op| {
                shape.has_control |= flows::is_control(op.kind) || !op.successors.is_empty();
                shape.has_memory |= memory::is_access(op.kind);
                dispatches |= op.kind == OpKind::FlowDispatch;
                computes |=
                    !matches!(op.kind, OpKind::FlowDispatch | OpKind::Constant | OpKind::Reshape | OpKind::Return);
            });
            shape.only_dispatches = dispatches && !computes;
        }
        shape
    }
}
