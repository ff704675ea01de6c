//! Folds the `scf` ops.

use weir_dialects::views::{ForOp, WhileOp};
use weir_dialects::{Op, OpKind, RegionId, Rewrite, Value, Values};

use super::blocks::taken_successor;
use super::folder::Folder;
use super::graph::{Node, is_number};
use crate::analysis::loops::CountedLoop;
use crate::analysis::range::Range;
use crate::rules::Head;

impl<'a> Folder<'a> {
    /// Rebuilds a region in a scope of its own. `prepare` may state facts about its arguments first.
    pub(super) fn nested(
        &mut self,
        old: RegionId,
        outside_loop: Option<usize>,
        prepare: impl FnOnce(&mut Self, &[Value]),
    ) -> RegionId {
        let source = self.mapping.source;
        let region = self.out.add_region();
        if !source[old].blocks.is_empty() {
            let block = self.out.add_block(region, &source.types(source.entry(old).args.iter().copied()));
            self.enter(block, outside_loop);
            let args = self.out.args();
            prepare(self, &args);
            self.bind(source.entry(old).args.iter().copied(), args);
            self.rewrite_ops(source.region_ops(old));
            self.leave();
        }
        region
    }

    /// Puts the ops of a region in the place of its op, and returns what it yields.
    fn splice(&mut self, region: Option<&RegionId>, args: &[Value]) -> Values {
        self.has_changed = true;
        match region.filter(|&&region| !self.mapping.source[region].blocks.is_empty()) {
            Some(&region) => self.apply(region, args),
            None => Values::new(),
        }
    }

    pub(super) fn control(&mut self, op: &'a Op, operands: Values) {
        let known = operands.first().and_then(|&first| self.out.constant_bits(first));
        let results = match (op.kind, known) {
            (OpKind::For, _) => return self.counted_loop(op, operands),
            (OpKind::While, _) => return self.while_loop(op, operands),
            (_, None) => return self.choice(op, operands[0]),
            (_, Some(bits)) => self.splice(op.regions.get(taken_successor(op, self.mapping.source, bits)), &[]),
        };
        self.mapping.set_all(op.results.iter(), results);
    }

    /// Where the invariants of a loop that starts here go. A kernel's are placed by its schedule.
    fn outside_new_loop(&self) -> Option<usize> {
        (!self.mapping.source.kind.is_kernel()).then(|| self.scopes.len() - 1)
    }

    fn choice(&mut self, op: &'a Op, selector: Value) {
        let is_if = op.kind == OpKind::If;
        let outside_loop = self.scope().outside_loop;
        let mut regions = Vec::new();
        for (arm, &region) in op.regions.iter().enumerate() {
            regions.push(self.nested(region, outside_loop, |this, _| {
                if is_if {
                    this.assume(selector, arm == 0);
                }
            }));
        }
        self.keep(op, Values::from_slice(&[selector]), &regions, true);
        for (position, result) in op.results.iter().enumerate() {
            let yielded: Values = regions.iter().map(|&region| self.out.yielded(region)[position]).collect();
            let ty = self.mapping.source.ty(result);
            if !yielded.iter().all(|&value| self.dominates(value)) {
                self.bound_by(result, &yielded);
            } else if yielded.iter().all(|&value| value == yielded[0]) {
                self.replace(result, yielded[0]);
            } else if is_if && is_number(ty) && self.settings.support.working_type(ty) == ty {
                let children = [selector, yielded[0], yielded[1]].iter().map(|&value| self.class(value)).collect();
                let class = self.intern(Node { head: Head::plain(OpKind::Select), ty, flags: 0, children }, 0);
                let chosen = self.extract(class).expect("what was just built");
                self.replace(result, chosen);
            }
        }
    }

    /// Records that a result of the source is always one of `values`.
    fn bound_by(&mut self, result: Value, values: &[Value]) {
        let ty = self.mapping.source.ty(result);
        if is_number(ty) && ty.element().is_integer() {
            let range = values.iter().map(|&value| self.range(value)).reduce(Range::hull);
            self.narrow(self.mapping.get(result), range.unwrap_or(Range::ANY));
        }
    }

    fn narrow(&mut self, value: Value, range: Range) {
        let class = self.class(value);
        let known = &mut self.graph[class].data.range;
        *known = known.intersection(range);
    }

    fn counted_loop(&mut self, op: &'a Op, operands: Values) {
        let [start, end, step] = [0, 1, 2].map(|bound| self.range(operands[bound]));
        // Any other loop may trap on its step, or has bounds that these ranges do not order.
        let is_regular = step.low > 0 && (!ForOp::new(op).is_unsigned() || (start.low >= 0 && end.low >= 0));
        let runs = is_regular && start.high < end.low;
        let results = if is_regular && (start.low >= end.high || operands[0] == operands[1]) {
            self.has_changed = true;
            operands[3..].into()
        } else if runs && i128::from(start.low) + i128::from(step.low) >= end.high.into() {
            self.splice(op.regions.first(), &[&operands[..1], &operands[3..]].concat())
        } else {
            let counter = Range::of_type(self.out.ty(operands[0]));
            let never_wraps = is_regular && i128::from(end.high) - 1 + i128::from(step.high) <= counter.high.into();
            let body = self.nested(ForOp::new(op).body(), self.outside_new_loop(), |this, args| {
                if never_wraps {
                    this.narrow(args[0], Range { low: start.low, high: end.high - 1 });
                }
            });
            self.keep(op, operands, &[body], never_wraps || (is_regular && step.high == 1));
            for (position, result) in op.results.iter().enumerate().filter(|_| runs) {
                let yielded = self.out.yielded(body)[position];
                if self.dominates(yielded) {
                    self.replace(result, yielded);
                }
            }
            return;
        };
        self.mapping.set_all(op.results.iter(), results);
    }

    fn while_loop(&mut self, op: &'a Op, operands: Values) {
        let source = self.mapping.source;
        let (before, after) = (WhileOp::new(op).before(), WhileOp::new(op).after());
        if source.constant_bits(source.yielded(before)[0]) == Some(0) {
            let decided = self.splice(op.regions.first(), &operands);
            self.mapping.set_all(op.results.iter(), decided[1..].iter().copied());
            return;
        }
        // The ranges of counters decide tests of their sign and bounds. Outside a kernel those stay, since they cost
        // nothing beside a dispatch, and later passes may move an access that is in bounds for any index.
        let counted = CountedLoop::of(source, op).filter(|_| source.kind.is_kernel());
        let condition = self.nested(before, self.outside_new_loop(), |_, _| {});
        let body = self.nested(after, self.outside_new_loop(), |this, args| {
            for (position, &argument) in args.iter().enumerate() {
                if let Some(range) = counted.as_ref().and_then(|counted| counted.range_of(source, op, position)) {
                    this.narrow(argument, range);
                }
            }
        });
        self.keep(op, operands, &[condition, body], false);
    }
}
