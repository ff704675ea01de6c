//! Regions, blocks, and recovery after an error.

use super::cursor::{line_end, string_end};
use super::names::{Binding, Operand};
use super::{Parse, Parser};
use crate::{BlockId, OpKind, RegionId, Successor, Values};

impl<'a> Parser<'a> {
    /// `%name: type`, with the annotations that may follow.
    pub(super) fn argument(&mut self) -> Parse<Operand<'a>> {
        let name = self.operand()?;
        self.expect(":")?;
        let ty = Some(self.ty()?);
        self.location()?;
        Ok(Operand { ty, ..name })
    }

    /// What a trailing `loc(...)` holds.
    pub(super) fn location(&mut self) -> Parse<std::ops::Range<usize>> {
        if self.eat("loc") { self.skip_brackets() } else { Ok(0..0) }
    }

    /// A region whose entry block has `args`, which all have types, or else lists its own.
    /// If the text leaves out its last op, that is an `implicit` one.
    pub(super) fn region(&mut self, args: &[Operand<'a>], implicit: Option<OpKind>) -> Parse<RegionId> {
        let region = self.out.add_region();
        self.fill_region(region, args, implicit).map(|()| region)
    }

    pub(super) fn fill_region(&mut self, region: RegionId, args: &[Operand<'a>], implicit: Option<OpKind>) -> Parse {
        self.expect("{")?;
        if args.is_empty() && implicit.is_none() && self.eat("}") {
            return Ok(());
        }
        let (outer, loc, scope) = (self.out.block, self.out.loc, self.names.in_scope.len());
        self.names.labels.push(Default::default());
        let result = self.nested(|parser| parser.blocks(region, args));
        if let Some(kind) = implicit.filter(|_| result.is_ok())
            && !self.out.ops(self.out.block).next_back().is_some_and(|op| op.kind.is_terminator())
        {
            self.out.loc = loc;
            self.out.effect(kind, &[]);
        }
        for (label, (_, span, defined)) in self.names.labels.pop().unwrap_or_default() {
            if !defined {
                let _: Parse = self.error(span, format!("`{label}` is not a block of this region"));
            }
        }
        self.close_scope(scope);
        (self.out.block, self.out.loc) = (outer, loc);
        result
    }

    fn blocks(&mut self, region: RegionId, args: &[Operand<'a>]) -> Parse {
        if self.peek() != b'^' || !args.is_empty() {
            self.out.block = self.out.add_block(region, &[]);
            args.iter().for_each(|arg| self.add_argument(arg));
        }
        loop {
            let start = self.here();
            let result = match self.peek() {
                b'}' => return self.expect("}"),
                0 => return self.expected("`}`"),
                b'^' => self.label(region),
                _ => self.op(),
            };
            if result.is_err() {
                self.skip_statement(start);
            }
        }
    }

    fn add_argument(&mut self, arg: &Operand<'a>) {
        let value = self.out.function.add_argument(self.out.block, arg.ty.expect("an argument has a type"));
        self.define(arg, Binding::Values(value, 1));
    }

    /// The block with the label here. Until it is defined it belongs to no region that an op holds.
    fn labelled_block(&mut self, defines: bool) -> Parse<BlockId> {
        let start = self.here();
        let label = self.sigil_name(b'^', "a label such as `^bb1`")?;
        let labels = self.names.labels.last_mut().expect("an op is in a region");
        let entry = labels.entry(label).or_insert_with(|| {
            let detached = self.out.add_region();
            (self.out.add_block(detached, &[]), start..self.at, false)
        });
        if defines && std::mem::replace(&mut entry.2, true) {
            return self.error_since(start, format!("`{label}` is defined twice"));
        }
        Ok(entry.0)
    }

    fn label(&mut self, region: RegionId) -> Parse {
        let block = self.labelled_block(true).inspect_err(|_| self.out.block = self.out.add_block(region, &[]))?;
        self.out[region].blocks.push(block);
        self.out.block = block;
        if self.eat("(") {
            self.list(")", |parser| parser.argument().map(|arg| parser.add_argument(&arg)))?;
        }
        self.expect(":")
    }

    /// `^label(%a, %b : i32, i32)`
    pub(super) fn successor(&mut self) -> Parse<Successor> {
        let block = self.labelled_block(false)?;
        let mut args = Values::new();
        if self.eat("(") && !self.eat(")") {
            let mut operands = bumpalo::collections::Vec::new_in(self.scratch);
            self.operands(&mut operands)?;
            self.expect(":")?;
            self.operand_types(&mut operands)?;
            self.expect(")")?;
            args = operands.iter().map(|operand| self.resolve(operand)).collect::<Parse<_>>()?;
        }
        Ok(Successor { block, args })
    }

    /// Moves each generic branch's trailing operands to its successors, whose arguments are all known by now.
    pub(super) fn finish_branches(&mut self) {
        for id in std::mem::take(&mut self.names.generic_branches) {
            for position in (0..self.out[id].successors.len()).rev() {
                let count = self.out[self.out[id].successors[position].block].args.len();
                let op = &mut self.out[id];
                op.successors[position].args = op.operands.drain(op.operands.len().saturating_sub(count)..).collect();
            }
        }
    }

    /// Moves from the op or label at `start` to the next line of the same region that begins another.
    fn skip_statement(&mut self, start: usize) {
        let bytes = self.text.as_bytes();
        let (mut at, mut braces, mut parentheses) = (start, 0, 0);
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'"' => at = string_end(bytes, at).unwrap_or_else(|end| end) - 1,
                b'/' if bytes.get(at + 1) == Some(&b'/') => at = line_end(bytes, at) - 1,
                b'{' => braces += 1,
                b'}' if braces == 0 => break,
                b'}' => braces -= 1,
                b'(' | b'[' => parentheses += 1,
                b')' | b']' => parentheses -= 1,
                b'\n' if braces == 0 && self.begins_statement(at, parentheses > 0) => break,
                _ => {}
            }
            at += 1;
        }
        self.at = at;
    }

    fn begins_statement(&mut self, at: usize, in_parentheses: bool) -> bool {
        self.at = at;
        let start = self.here();
        let line = &self.text[start..line_end(self.text.as_bytes(), start)];
        match self.peek() {
            b'%' => line.bytes().find(|byte| b"=)]".contains(byte)) == Some(b'='),
            b'^' => true,
            _ => {
                self.eat("\"");
                let word = self.take_while(super::cursor::is_word_byte);
                OpKind::from_name(word).is_some() || word.contains('.') && !in_parentheses
            }
        }
    }
}
