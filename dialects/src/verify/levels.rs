//! The ops of Flow and HAL.

use smallvec::SmallVec;

use super::{Check, Verdict, ensure};
use crate::views::{ScanOp, SortOp, UpdateOp};
use crate::{DYNAMIC, FunctionKind, Key, OpKind, Shape, Type, Value};

const YIELD: OpKind = OpKind::FlowYield;

fn indices(count: usize) -> SmallVec<[Type; 8]> {
    SmallVec::from_elem(Type::INDEX, count)
}

impl Check<'_> {
    pub(super) fn level(&self) -> Verdict {
        let (ins, outs, operands) = (self.ins, self.outs, &self.op.operands[..]);
        // Where an op takes a start value or a tensor for each result, the other operands are extents.
        let extents = ins.len().saturating_sub(outs.len());
        for key in [Key::Lanes, Key::Block].into_iter().filter(|_| self.op.kind != OpKind::Launch) {
            let count = self.op.attrs.int_or(key, 1);
            let is_fit = (1..=crate::limits::LANES).contains(&count) && count.count_ones() == 1;
            ensure!(is_fit, "`{}` must be a power of two, up to {}", key.name(), crate::limits::LANES);
        }
        match self.op.kind {
            OpKind::Map => self.region_yields(0, ins, YIELD, &self.tensors(operands)?),
            OpKind::MapBlocks => self.region_yields(0, ins, YIELD, &self.blocks(operands)?),
            OpKind::Reshape => {
                self.tensors(&operands[1..])?;
                let (from, to) = (ins[0], outs[0]);
                let bytes = |ty: Type| ty.count().map(|count| count * ty.element().bytes() as i64);
                ensure!(bytes(from).zip(bytes(to)).is_none_or(|(a, b)| a == b), "{from} and {to} differ in size");
                Ok(())
            }
            OpKind::Reduce | OpKind::Scan => {
                let is_scan = self.op.kind == OpKind::Scan;
                let scalars = if is_scan { self.tensors(&operands[..extents])? } else { outs.into() };
                ensure!(!outs.is_empty() && scalars.iter().all(|ty| ty.is_scalar()), "it must combine scalars");
                ensure!(
                    !is_scan || (0..extents as i64).contains(&ScanOp::new(self.op).axis()),
                    "there is no such dimension"
                );
                self.expect_types("its operands are", ins, &[&indices(extents)[..], &scalars].concat())?;
                self.region_yields(0, &ins[..extents], YIELD, &scalars)?;
                self.region_yields(1, &scalars.repeat(2), YIELD, &scalars)
            }
            OpKind::Contract => {
                ensure!(matches!(outs, [Type::Scalar(_)]), "its result must be one scalar");
                self.expect_types("its operands are", ins, &indices(ins.len()))?;
                self.region_yields(0, ins, YIELD, &[outs[0]; 2])
            }
            OpKind::Update => {
                let scalars = self.like_shaped_tensors()?;
                self.expect_types("its operands are", ins, &[outs, &indices(extents)].concat())?;
                ensure!((0..=extents as i64).contains(&UpdateOp::new(self.op).serial()), "`serial` counts extents");
                let is_parallel = self.function.kind.is_kernel() && !self.function.attrs.flag(Key::Serial);
                ensure!(
                    !is_parallel || self.works_in_place(),
                    "on several threads it works in place, so it alone may use its tensors, and its results are `tied` to them"
                );
                let yields = [&[Type::I1], &indices(outs[0].rank())[..], &scalars].concat();
                self.region_yields(0, &indices(extents), YIELD, &yields)?;
                self.region_yields(1, &scalars.repeat(2), YIELD, &scalars)
            }
            OpKind::Sort => {
                let scalars = self.like_shaped_tensors()?;
                self.expect_types("its operands are", ins, outs)?;
                ensure!(
                    (0..outs[0].rank() as i64).contains(&SortOp::new(self.op).axis()),
                    "there is no such dimension"
                );
                self.region_yields(0, &scalars.repeat(2), YIELD, &[Type::I1])
            }
            OpKind::Parallel => {
                self.expect_types("its operands and results are", &[ins, outs].concat(), &indices(ins.len()))?;
                self.region_yields(0, ins, YIELD, &[])
            }
            OpKind::FlowDispatch => self.flow_dispatch(),
            OpKind::HalDispatch => self.hal_dispatch(),
            OpKind::HalConstant => {
                ensure!(self.op.attrs.dense(Key::Value).is_some(), "its value must be a tensor");
                Ok(())
            }
            _ => self.gpu(),
        }
    }

    /// Whether the update is the only use of each tensor that it changes, and the kernel's results are tied to those.
    fn works_in_place(&self) -> bool {
        let kernel = self.function;
        let (targets, mut uses) = (&self.op.operands[..self.outs.len()], 0);
        kernel.walk(kernel.body, &mut |op| uses += op.uses().filter(|it| targets.contains(it)).count());
        uses == targets.len() && kernel.attrs.ints(Key::Tied).iter().copied().eq(0..targets.len() as i64)
    }

    /// Checks that each result is a tensor of a static block and then `extents`, and returns the scalars of the blocks.
    fn blocks(&self, extents: &[Value]) -> Verdict<Vec<Type>> {
        ensure!(!self.outs.is_empty(), "it needs a result");
        let mut scalars = Vec::new();
        for &ty in self.outs {
            let dims = ty.dims();
            let (block, batch) = dims.split_at(dims.len().saturating_sub(extents.len()));
            let count = Shape::new(block).count().filter(|&count| count <= crate::limits::LANES);
            let is_real = ty.is_tensor() && !ty.element().is_complex();
            ensure!(is_real && count.is_some() && self.are_dims(batch, extents), "its extents do not give {ty}");
            scalars.extend(std::iter::repeat_n(Type::Scalar(ty.element()), count.unwrap_or(0) as usize));
        }
        Ok(scalars)
    }

    fn are_dims(&self, dims: &[i64], extents: &[Value]) -> bool {
        let fits = |(&dim, &extent): (&i64, &Value)| {
            self.function.ty(extent) == Type::INDEX
                && (dim == DYNAMIC || self.function.constant_int(extent) == Some(dim))
        };
        dims.len() == extents.len() && dims.iter().zip(extents).all(fits)
    }

    /// Checks that the results are tensors of one shape, and returns their scalars.
    fn like_shaped_tensors(&self) -> Verdict<SmallVec<[Type; 4]>> {
        let fits = |ty: &Type| ty.is_tensor() && ty.dims() == self.outs[0].dims() && !ty.element().is_complex();
        ensure!(!self.outs.is_empty() && self.outs.iter().all(fits), "its results must be real tensors of one shape");
        Ok(self.outs.iter().map(|ty| ty.element().into()).collect())
    }

    /// As [`Check::like_shaped_tensors`], where the shape is that of `extents`.
    fn tensors(&self, extents: &[Value]) -> Verdict<SmallVec<[Type; 4]>> {
        let scalars = self.like_shaped_tensors()?;
        ensure!(self.are_dims(&self.outs[0].dims(), extents), "its extents do not give {}", self.outs[0]);
        Ok(scalars)
    }

    fn kernel(&self, kinds: &[FunctionKind]) -> Verdict<std::sync::Arc<crate::Function>> {
        let kernel = self.symbol(Key::Kernel)?;
        ensure!(kinds.contains(&kernel.kind), "@{} is no `{}`", kernel.name, kinds[0].name());
        Ok(kernel)
    }

    fn flow_dispatch(&self) -> Verdict {
        let kernel = self.kernel(&[FunctionKind::FlowKernel, FunctionKind::HalKernel])?;
        // Between two passes, kernels have been scheduled and their hosts still have tensors.
        if kernel.kind == FunctionKind::HalKernel {
            return Ok(());
        }
        let (inputs, outputs) = (&kernel.signature.inputs, &kernel.signature.outputs);
        let dynamic = outputs.iter().flat_map(|ty| ty.dynamic_dims()).count();
        self.expect_types("its operands are", self.ins, &[&indices(1)[..], inputs, &indices(dynamic)].concat())?;
        self.expect_types("its results are", self.outs, outputs)?;
        let tied = self.op.attrs.ints(Key::Tied);
        let fits = |(&tie, ty): (&i64, &Type)| ty.is_tensor() && (tie == -1 || inputs.get(tie as usize) == Some(ty));
        ensure!(tied.len() == outputs.len() && tied.iter().zip(outputs).all(fits), "`tied` does not fit its results");
        let own = kernel.attrs.ints(Key::Tied);
        ensure!(own == tied || own.is_empty() && tied.iter().all(|&tie| tie == -1), "its kernel has another `tied`");
        Ok(())
    }

    fn hal_dispatch(&self) -> Verdict {
        let kernel = self.kernel(&[FunctionKind::HalKernel])?;
        let mut wanted = vec![Type::INDEX];
        for &ty in kernel.signature.inputs.iter().skip(2) {
            if ty.is_memref() { wanted.extend([Type::Buffer, Type::INDEX, Type::INDEX]) } else { wanted.push(ty) }
        }
        // The legalizer changes the scalars of a kernel and of its dispatch, each for its own target.
        let buffers = |types: &[Type]| types.iter().filter(|&&ty| ty == Type::Buffer).count();
        let legalized = [self.function, &*kernel].iter().any(|function| function.attrs.get(Key::Abi).is_some());
        ensure!(self.outs.is_empty(), "it has no results");
        if legalized && buffers(self.ins) == buffers(&wanted) {
            Ok(())
        } else {
            self.expect_types("its operands are", self.ins, &wanted)
        }
    }
}
