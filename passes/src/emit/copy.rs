//! [`Emit`] as the builder of a pass. What the pass copies is shared, simplified and hoisted like anything else.

use weir_dialects::views::IfOp;
use weir_dialects::{BlockId, Build, Effect, Function, Loc, Op, OpKind, RegionId, Rewrite, Type, Values};

use super::{Control, Emit, Hoisting};
use crate::analysis::stage::{extents, is_reduction, is_stage, updated_tensors};

impl Build for Emit {
    fn start(header: Function) -> Emit {
        Emit::new(header)
    }

    fn into_function(self) -> Function {
        self.finish()
    }

    fn loc_mut(&mut self) -> &mut Loc {
        &mut self.loc
    }

    fn current_block(&self) -> BlockId {
        self.scopes[self.depth()].block
    }

    fn new_region(&mut self) -> RegionId {
        self.function.add_region()
    }

    fn new_block(&mut self, region: RegionId, args: &[Type]) -> BlockId {
        self.add_block(region, args)
    }

    fn open_block(&mut self, block: BlockId) {
        self.enter_block(block, Hoisting::Constants);
    }

    fn close_block(&mut self, _: BlockId) {
        self.leave_block();
    }

    fn append(&mut self, op: Op, results: &[Type]) -> Values {
        self.push(op, results)
    }

    fn copy<'a>(pass: &mut impl Rewrite<'a, Target = Emit>, op: &'a Op) {
        let operands = pass.send_all(&op.operands);
        let types = pass.convert_types(op.results.iter());
        if is_expression(op) && types.len() == 1 {
            let value = pass.pure(Op::new(op.kind, &operands).with_attrs(op.attrs.clone()), types[0]);
            return pass.receive(op.result(), &[value]);
        }
        if let Some(choice) = IfOp::of(op)
            && let Some(bits) = pass.constant_bits(operands[0])
        {
            let taken = if bits == 1 { Some(choice.then()) } else { choice.otherwise() };
            let taken = taken.filter(|&region| !pass.source()[region].blocks.is_empty());
            let yielded = taken.map_or(&[][..], |region| pass.rewrite_inline(region));
            let values = pass.send_all(yielded);
            return pass.receive_all(op.results.iter(), &values);
        }
        // The region that runs over a box learns the ranges of its indices from the extents.
        let has_box = is_stage(op) && op.kind != OpKind::Sort || is_reduction(op);
        let first_extent = if updated_tensors(op).is_empty() { 0 } else { types.len() };
        let sizes = has_box.then(|| Values::from_slice(&operands[first_extent..][..extents(op).len()]));
        let hoisting = if is_stage(op) { Hoisting::Constants } else { Hoisting::Pure };
        pass.rebuild(op, operands, |pass, region| match &sizes {
            Some(sizes) if region == op.regions[0] => pass.over(sizes, hoisting, |it, index| it.apply(region, index)).0,
            _ => pass.rewrite_region(region),
        });
    }
}

/// Whether the result of `op` depends only on its operands.
fn is_expression(op: &Op) -> bool {
    let reads_tensor = matches!(op.kind, OpKind::TensorExtract | OpKind::TensorDim);
    op.regions.is_empty() && (op.kind.effect() == Effect::Pure || op.kind.is_elementwise() || reads_tensor)
}
