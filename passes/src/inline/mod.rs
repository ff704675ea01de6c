//! Replaces calls with their callees' bodies.

mod shader;

use std::sync::Arc;

use weir_dialects::{
    Builder, FloatControls, Function, FunctionKind, Inlined, Key, Loc, Op, OpKind, Result, Rewrite, Rewriter, Symbol,
    limits,
};

/// The most ops in a scalar function that is inlined. One that works on tensors is inlined at any size, so that it fuses.
const SMALL: usize = 16;
/// Inlining stops once the caller has this many ops, since nested calls can multiply without bound.
const LARGEST_CALLER: usize = 1 << 18;

/// Finds a function if [`is_inlinable`] holds for it.
pub type Callees<'a> = &'a dyn Fn(&Symbol) -> Option<Arc<Function>>;

pub fn is_inlinable(function: &Function) -> bool {
    if function.kind == FunctionKind::Shader {
        return shader::is_inlinable(function);
    }
    let (mut has_tensors, mut is_simple) = (false, function.op_count() <= SMALL);
    function.walk(function.body, &mut |op| {
        has_tensors |= op.kind.is_stablehlo() || op.results.iter().any(|value| function.ty(value).is_tensor());
        is_simple &= op.kind != OpKind::Call && op.kind != OpKind::Alloca;
    });
    let is_plain = function.kind == FunctionKind::Func && function[function.body].blocks.len() == 1;
    let has_usual_floats = FloatControls::of(function) == FloatControls::default();
    is_plain
        && has_usual_floats
        && !function.attrs.flag(Key::NoInline)
        && !function.attrs.flag(Key::Interpreted)
        && (has_tensors || is_simple)
}

fn callee(op: &Op) -> Option<&Symbol> {
    match op.kind {
        OpKind::Call => op.attrs.text(Key::Callee),
        OpKind::HloComposite => op.attrs.text(Key::Decomposition),
        _ => None,
    }
}

/// `None` if `function` has no call to inline.
pub fn inline(function: &Function, callees: Callees) -> Result<Option<Function>> {
    if function.kind.is_shader() {
        return Ok(shader::inline(function, callees));
    }
    let mut has_work = false;
    function.walk(function.body, &mut |op| has_work |= callee(op).is_some_and(|name| callees(name).is_some()));
    if !has_work || FloatControls::of(function) != FloatControls::default() {
        return Ok(None);
    }
    let mut context = Context { callees, stack: vec![function.name.clone()], next_loc: loc_count(function), depth: 0 };
    let mut inliner = Inliner { rewriter: Rewriter::new(function), context: &mut context, first_loc: 0 };
    inliner.run()?;
    Ok(Some(inliner.rewriter.finish()))
}

fn loc_count(function: &Function) -> u32 {
    let mut last = function.inlined.last().map_or(Loc(0), |inlined| inlined.first);
    function.walk(function.body, &mut |op| last = last.max(op.loc));
    last.0 + 1
}

struct Context<'c> {
    callees: Callees<'c>,
    /// The functions that are being inlined into one another.
    stack: Vec<Symbol>,
    next_loc: u32,
    /// Of calls and regions together.
    depth: usize,
}

struct Inliner<'a, 'b, 'c> {
    rewriter: Rewriter<'a>,
    context: &'b mut Context<'c>,
    /// What is added to the locations of the source.
    first_loc: u32,
}

impl<'a> Rewrite<'a> for Inliner<'a, '_, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rewriter
    }

    fn op(&mut self, op: &'a Op) -> Result {
        let loc = Loc(op.loc.0 + self.first_loc);
        let has_room = self.rewriter.out.op_count() < LARGEST_CALLER && self.context.depth < limits::NESTING;
        let body =
            callee(op).filter(|name| has_room && !self.context.stack.contains(name)).and_then(self.context.callees);
        self.context.depth += 1;
        if let Some(body) = body {
            self.call(op, loc, &body)?;
        } else {
            self.copy(op)?;
            let out = &mut self.rewriter.out;
            let copy = *out[out.block].ops.last().expect("the copy");
            out[copy].loc = loc;
        }
        self.context.depth -= 1;
        Ok(())
    }
}

impl Inliner<'_, '_, '_> {
    fn call(&mut self, op: &Op, call: Loc, body: &Function) -> Result {
        let first_loc = self.context.next_loc;
        self.context.next_loc += loc_count(body);
        self.context.stack.push(body.name.clone());
        self.rewriter.out.inlined.push(Inlined { first: Loc(first_loc), callee: body.name.clone(), call });
        let args = self.rewriter.get_all(&op.operands);
        let spare = Builder::new(Function::new(body.name.clone(), body.kind, Default::default()));
        let out = std::mem::replace(&mut self.rewriter.out, spare);
        let mut nested = Inliner { rewriter: Rewriter::with_builder(body, out), context: self.context, first_loc };
        let results = nested.inline(body.body, &args)?;
        self.rewriter.out = nested.rewriter.out;
        self.rewriter.set_all(op.results.iter(), results);
        self.context.stack.pop();
        Ok(())
    }
}
