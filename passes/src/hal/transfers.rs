//! Says where the host needs bytes that a GPU may hold. The other way needs no op: a dispatch brings what it reads.

use weir_dialects::{Function, Key, Op, OpKind, Result, Rewrite, Rewriter, Type, Value};
use weir_format::Access;

struct Transfers<'a>(Rewriter<'a>);

/// `None` if the host touches no tensor, or has been told already.
pub fn add_transfers(function: &Function) -> Result<Option<Function>> {
    let (mut touches, mut is_done) = (false, false);
    function.walk(function.body, &mut |op| {
        touches |= matches!(op.kind, OpKind::HalLoad | OpKind::HalStore | OpKind::HalCopy);
        touches |= op.kind == OpKind::HalDispatch && !op.attrs.ints(Key::Accesses).is_empty();
        is_done |= op.kind == OpKind::HalToHost;
    });
    if !touches || is_done {
        return Ok(None);
    }
    let mut transfers = Transfers(Rewriter::new(function));
    transfers.run().map(|()| Some(transfers.0.finish()))
}

impl Transfers<'_> {
    fn bring(&mut self, range: [Value; 3], access: i64) {
        let access = self.0.out.int(Type::I32, access);
        self.0.out.effect(OpKind::HalToHost, &[range[0], range[1], range[2], access]);
    }
}

impl<'a> Rewrite<'a> for Transfers<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.0
    }

    fn op(&mut self, op: &'a Op) -> Result {
        let (source, operands) = (self.0.source, self.0.get_all(&op.operands));
        let mut size_of = |value: Value| self.0.out.int(Type::INDEX, source.ty(value).element().bytes() as i64);
        let ranges = match (op.kind, &operands[..]) {
            (OpKind::HalLoad, &[buffer, offset]) => vec![([buffer, offset, size_of(op.result())], Access::Read as i64)],
            (OpKind::HalStore, &[_, buffer, offset]) => {
                vec![([buffer, offset, size_of(op.operands[0])], Access::Overwrite as i64)]
            }
            (OpKind::HalCopy, &[from, start, to, offset, length]) => {
                vec![([to, offset, length], Access::Overwrite as i64), ([from, start, length], Access::Read as i64)]
            }
            (OpKind::HalDispatch, _) => {
                let accesses = op.attrs.ints(Key::Accesses).iter().copied();
                operands.as_rchunks().1.iter().copied().rev().zip(accesses.rev()).collect()
            }
            _ => Vec::new(),
        };
        ranges.into_iter().rev().for_each(|(range, access)| self.bring(range, access));
        self.copy(op)
    }
}
