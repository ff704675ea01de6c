//! The frame of a pass that builds with an [`Emit`], and may turn one value into several.

use std::ops::DerefMut;

use smallvec::SmallVec;
use weir_dialects::{BlockId, Effect, Function, Op, OpKind, RegionId, Successor, Type, Value, Values};

use super::{Border, Control, Emit};

pub(crate) type Types = SmallVec<[Type; 4]>;

/// What stands for each value and block of `source`.
#[derive(Clone)]
pub(crate) struct Translator<'a> {
    pub source: &'a Function,
    values: Vec<Values>,
    blocks: Vec<Option<BlockId>>,
}

impl<'a> Translator<'a> {
    pub fn new(source: &'a Function) -> Self {
        Translator {
            source,
            values: vec![Values::new(); source.value_count()],
            blocks: vec![None; source.block_count()],
        }
    }
}

/// How [`Translate`] reaches the state of a pass.
pub(crate) trait HasTranslator<'a> {
    fn translator(&self) -> &Translator<'a>;

    fn translator_mut(&mut self) -> &mut Translator<'a>;
}

/// For a pass with the fields `emit` and `from`: it derefs to the first, and translates by the second,
/// unless it says where else its translator is.
macro_rules! translates {
    ($pass:ident) => {
        translates!($pass, pass => pass.from);
    };
    ($pass:ident, $this:ident => $from:expr) => {
        impl<'a> $crate::emit::HasTranslator<'a> for $pass<'a> {
            fn translator(&self) -> &$crate::emit::Translator<'a> {
                let $this = self;
                &$from
            }

            fn translator_mut(&mut self) -> &mut $crate::emit::Translator<'a> {
                let $this = self;
                &mut $from
            }
        }

        impl std::ops::Deref for $pass<'_> {
            type Target = $crate::emit::Emit;

            fn deref(&self) -> &Self::Target {
                &self.emit
            }
        }

        impl std::ops::DerefMut for $pass<'_> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.emit
            }
        }
    };
}
pub(crate) use translates;

pub(crate) trait Translate<'a>: DerefMut<Target = Emit> + HasTranslator<'a> + Sized {
    /// Builds what stands for `op`, and sets its results.
    fn translate(&mut self, op: &'a Op);

    /// The types of the values that stand for one of type `ty` where it crosses between blocks or functions.
    fn convert_type(&self, ty: Type) -> Types {
        Types::from_elem(ty, 1)
    }

    /// The values that `old` crosses as.
    fn send(&mut self, old: Value) -> Values {
        self.parts(old).into()
    }

    /// Sets `old` from the values that it crossed as.
    fn receive(&mut self, old: Value, parts: &[Value]) {
        self.set(old, parts);
    }

    fn source(&self) -> &'a Function {
        self.translator().source
    }

    fn parts<'s>(&'s self, old: Value) -> &'s [Value]
    where
        'a: 's,
    {
        &self.translator().values[old.index()]
    }

    /// The first value that stands for `old`.
    fn get(&self, old: Value) -> Value {
        self.parts(old)[0]
    }

    fn get_all(&self, old: &[Value]) -> Values {
        old.iter().flat_map(|&value| self.parts(value)).copied().collect()
    }

    fn set(&mut self, old: Value, parts: &[Value]) {
        self.translator_mut().values[old.index()] = parts.into();
    }

    /// Sets each of `old` to one value.
    fn set_each(&mut self, old: impl IntoIterator<Item = Value>, new: &[Value]) {
        old.into_iter().zip(new).for_each(|(old, &new)| self.set(old, &[new]));
    }

    fn convert_types(&self, old: impl IntoIterator<Item = Value>) -> Types {
        old.into_iter().flat_map(|value| self.convert_type(self.source().ty(value))).collect()
    }

    fn send_all(&mut self, old: &[Value]) -> Values {
        old.iter().flat_map(|&value| self.send(value)).collect()
    }

    fn receive_all(&mut self, old: impl IntoIterator<Item = Value>, mut new: &[Value]) {
        for value in old {
            let (parts, rest) = new.split_at(self.convert_type(self.source().ty(value)).len());
            self.receive(value, parts);
            new = rest;
        }
    }

    /// The new function, where each argument stands for itself.
    fn translate_function(mut self) -> Function {
        let (source, args) = (self.source(), self.args());
        self.set_each(source.entry(source.body).args.iter().copied(), &args);
        self.translate_body();
        std::mem::replace(&mut *self, Emit::new(source.header())).finish()
    }

    /// Translates the body, once the arguments of its entry block are set.
    fn translate_body(&mut self) {
        let (source, body) = (self.source(), self.body);
        let order = source.block_order(source.body);
        for &block in &order[1..] {
            let types = self.convert_types(source[block].args.iter().copied());
            self.translator_mut().blocks[block.index()] = Some(self.add_block(body, &types));
        }
        self.translate_ops(source.ops(order[0]));
        for &block in &order[1..] {
            let new = self.translator().blocks[block.index()].expect("a reachable block");
            self.enter_block(new, Border::Closed);
            let args = self.args();
            self.receive_all(source[block].args.iter().copied(), &args);
            self.translate_ops(source.ops(block));
            self.leave_block();
        }
    }

    fn translate_ops(&mut self, ops: impl Iterator<Item = &'a Op>) {
        let outer = self.loc;
        for op in ops {
            self.loc = op.loc;
            self.translate(op);
        }
        self.loc = outer;
    }

    /// Translates the ops of `region` but its last, here. Returns that op's operands, which are values of the source.
    fn translate_inline(&mut self, region: RegionId) -> &'a [Value] {
        let source = self.source();
        let ops = source.ops(source[region].blocks[0]);
        let count = ops.len() - 1;
        self.translate_ops(ops.take(count));
        source.yielded(region)
    }

    /// What `region` yields for `args`, computed here.
    fn apply(&mut self, region: RegionId, args: &[Value]) -> Values {
        self.set_each(self.source().entry(region).args.iter().copied(), args);
        let yielded = self.translate_inline(region);
        self.get_all(yielded)
    }

    /// Builds the same op, and translates its regions.
    fn copy(&mut self, op: &'a Op) {
        let source = self.source();
        let (operands, types) = (self.send_all(&op.operands), self.convert_types(op.results.iter()));
        let mut copy = Op::new(op.kind, &operands).with_attrs(op.attrs.clone());
        let is_pure = op.kind.effect() == Effect::Pure || matches!(op.kind, OpKind::TensorExtract | OpKind::TensorDim);
        if (is_pure || op.kind.is_elementwise()) && op.regions.is_empty() && types.len() == 1 {
            let value = self.pure(copy, types[0]);
            return self.receive(op.result(), &[value]);
        }
        if op.kind == OpKind::If
            && let Some(bits) = self.constant_bits(operands[0])
        {
            let yielded = self.translate_inline(op.regions[1 - bits as usize]);
            let values = self.send_all(yielded);
            return self.receive_all(op.results.iter(), &values);
        }
        for (position, &region) in op.regions.iter().enumerate() {
            let args = &source.entry(region).args;
            copy.regions.push(match op.kind {
                OpKind::Map | OpKind::Scan | OpKind::Update | OpKind::Reduce | OpKind::Contract if position == 0 => {
                    let extents = &operands[if op.kind == OpKind::Update { types.len() } else { 0 }..][..args.len()];
                    let border = if crate::prune::is_stage(op) { Border::Closed } else { Border::Guard };
                    self.over(extents, border, |this, index| this.apply(region, index)).0
                }
                _ => {
                    let types = self.convert_types(args.iter().copied());
                    let (new, parts) = self.enter(&types, Border::Closed);
                    self.receive_all(args.iter().copied(), &parts);
                    self.translate_ops(source.ops(source[region].blocks[0]));
                    self.leave_block();
                    new
                }
            });
        }
        for successor in &op.successors {
            let block = self.translator().blocks[successor.block.index()].expect("a reachable block");
            copy.successors.push(Successor { block, args: self.send_all(&successor.args) });
        }
        let results = self.push(copy, &types);
        self.receive_all(op.results.iter(), &results);
    }
}
