//! The names of values, their scopes, and uses that come before their definitions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Failed, NameSource, Parse, Parser};
use crate::{BlockId, OpId, Type, Value, ValueRange};

/// A use of a value, as written.
#[derive(Clone)]
pub(super) struct Operand<'a> {
    pub name: &'a str,
    /// What follows `#`.
    pub number: usize,
    pub span: Range<usize>,
    /// The type that the text gives it, if any.
    pub ty: Option<Type>,
}

#[derive(Clone, Copy)]
pub(super) enum Binding {
    /// Values with consecutive ids.
    Values(Value, usize),
    /// The op that defines it has an error, so an op that uses it is dropped without another.
    Broken,
}

/// A block, its first mention, and whether it has been defined.
type Label = (BlockId, Range<usize>, bool);

#[derive(Default)]
pub(super) struct Names<'a> {
    bindings: FxHashMap<&'a str, Binding>,
    /// In order of definition, to unbind them when their region ends.
    pub in_scope: Vec<&'a str>,
    /// Uses of names that are not defined yet, each with the stand-in that its op holds.
    early_uses: FxHashMap<&'a str, Vec<(Operand<'a>, Value)>>,
    replacements: FxHashMap<Value, Value>,
    stand_ins: Option<BlockId>,
    /// For each open region.
    pub labels: Vec<FxHashMap<&'a str, Label>>,
    /// Branches in the generic form, whose operands still hold their successors' arguments.
    pub generic_branches: Vec<OpId>,
    /// Where the op that is being read begins.
    pub op_start: usize,
    /// Every definition so far, if a tool has asked for them, and the places of those that are in scope.
    pub recorded: Option<(Vec<NameSource>, Vec<usize>)>,
}

impl<'a> Parser<'a> {
    pub(super) fn operand(&mut self) -> Parse<Operand<'a>> {
        let start = self.here();
        let name = self.sigil_name(b'%', "a value such as `%x`")?;
        let mut number = 0;
        if self.text[self.at..].starts_with('#') {
            self.at += 1;
            number = self.integer()? as usize;
        }
        Ok(Operand { name, number, span: start..self.at, ty: None })
    }

    fn select(&mut self, operand: &Operand, binding: Binding) -> Parse<Value> {
        let Binding::Values(first, count) = binding else { return Err(Failed) };
        let (span, name) = (operand.span.clone(), operand.name);
        if operand.number >= count {
            return self.error(span, format!("`{name}` names {count} values; there is no #{}", operand.number));
        }
        let value = Value::from_index(first.index() + operand.number);
        match (operand.ty, self.out.ty(value)) {
            (Some(written), actual) if written != actual => {
                self.error(span, format!("type mismatch: `{name}` is {actual}, but is used as {written}"))
            }
            _ => Ok(value),
        }
    }

    pub(super) fn resolve(&mut self, operand: &Operand<'a>) -> Parse<Value> {
        if let Some(&binding) = self.names.bindings.get(operand.name) {
            return self.select(operand, binding);
        }
        let block = *self.names.stand_ins.get_or_insert_with(|| {
            let detached = self.out.add_region();
            self.out.add_block(detached, &[])
        });
        let stand_in = self.out.add_argument(block, operand.ty.unwrap_or(Type::INDEX));
        self.names.early_uses.entry(operand.name).or_default().push((operand.clone(), stand_in));
        Ok(stand_in)
    }

    pub(super) fn define(&mut self, name: &Operand<'a>, binding: Binding) {
        if self.names.bindings.insert(name.name, binding).is_some() {
            let _: Parse = self.error(name.span.clone(), format!("`{}` is defined twice", name.name));
            self.names.bindings.insert(name.name, Binding::Broken);
            return;
        }
        self.names.in_scope.push(name.name);
        if let Some((all, open)) = &mut self.names.recorded {
            let values = if let Binding::Values(first, count) = binding {
                ValueRange::new(first.index(), count)
            } else {
                ValueRange::default()
            };
            open.push(all.len());
            all.push(NameSource {
                span: name.span.start..name.span.start + name.name.len(),
                visible: self.at..self.text.len(),
                values,
            });
        }
        if self.names.early_uses.is_empty() {
            return;
        }
        for (operand, stand_in) in self.names.early_uses.remove(name.name).unwrap_or_default() {
            if let Ok(value) = self.select(&operand, binding) {
                self.names.replacements.insert(stand_in, value);
            }
        }
    }

    /// Unbinds the names defined since `in_scope` had this length.
    pub(super) fn close_scope(&mut self, length: usize) {
        if let Some((all, open)) = &mut self.names.recorded {
            open.drain(length..).for_each(|position| all[position].visible.end = self.at);
        }
        for name in self.names.in_scope.drain(length..) {
            self.names.bindings.remove(name);
        }
    }

    /// Puts each value in the place of its stand-ins, and drops the ops whose operands were never defined.
    pub(super) fn finish_names(&mut self) {
        for (operand, _) in std::mem::take(&mut self.names.early_uses).into_values().flatten() {
            let _: Parse = self.error(operand.span, format!("`{}` is not defined here", operand.name));
        }
        let Some(stand_ins) = self.names.stand_ins else { return };
        for block in (0..self.out.block_count()).map(BlockId::from_index) {
            let mut ops = std::mem::take(&mut self.out[block].ops);
            ops.retain(|&id| {
                let op = &mut self.out[id];
                for value in op.operands.iter_mut().chain(op.successors.iter_mut().flat_map(|edge| &mut edge.args)) {
                    *value = self.names.replacements.get(value).copied().unwrap_or(*value);
                }
                self.out[id].uses().all(|value| self.out.definition(value) != crate::Definition::Argument(stand_ins))
            });
            self.out[block].ops = ops;
        }
    }
}
