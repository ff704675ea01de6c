//! The Flow and HAL dialects.

macro_rules! level_ops {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Map "flow.map": Flow, [LoopOp, MapOp], Special, Pure, PLAIN,
            "Tensors of the given extents. The region yields their elements at an index.";
        MapBlocks "flow.map_blocks": Flow, [LoopOp, MapOp], Special, Pure, PLAIN,
            "Tensors whose last dimensions are the given extents. At each index of those, the region yields the block \
             of each result along its other dimensions, in row-major order.";
        Reduce "flow.reduce": Flow, [LoopOp, ReduceOp, SumOp], Special, Pure, PLAIN,
            "Combines scalars over extents. Operands: extents, then start values. Regions: the terms, then the combiner. \
             With `lanes`, term p goes to partial result p % lanes, and a long sum is cut into blocks.";
        Contract "flow.contract": Flow, [LoopOp, ContractOp, SumOp], Special, Pure, PLAIN,
            "Sums, over the given extents, the product of the two scalars that the region yields. `lanes` is as for \
             `flow.reduce`, and 1 if it is absent.";
        Update "flow.update": Flow, [LoopOp, UpdateOp], Special, Pure, PLAIN,
            "Tensors with some elements changed. Operands: the tensors, then extents. The first region yields a condition, \
             an index and a value for each tensor; the second combines old values with those. The first `serial` \
             extents run in order; elsewhere no two indices are equal.";
        Sort "flow.sort": Flow, [LoopOp, SortOp], Special, Pure, PLAIN,
            "Sorts tensors together along a dimension, stably. The region says whether one element precedes another. \
             If `k` is positive, only the first `k` elements of each row are defined.";
        Scan "flow.scan": Flow, [LoopOp, ReduceOp, ScanOp], Special, Pure, PLAIN,
            "Running reductions along a dimension. Operands and regions are those of `flow.reduce`. With `block`, they \
             start afresh after so many terms.";
        Reshape "flow.reshape": Flow, [ReshapeOp], Letters("Hx*->H"), Pure, PLAIN,
            "The same bytes as a tensor of the given extents.";
        FlowDispatch "flow.dispatch": Flow, [DispatchOp, TiedOp], Special, Pure, PLAIN,
            "Runs a kernel. Operands: the most parts worth making, its arguments, then the results' dynamic dimensions. \
             A result is made in the storage of the argument that `tied` gives, unless that is -1.";
        FlowYield "flow.yield": Flow, [], Special, Terminates, RETURN, "Ends a region with its values.";

        Parallel "hal.parallel": Hal, [LoopOp, MapOp], Special, Pure, PLAIN,
            "Runs its region at each index of the given extents, in any order. Schedules turn it into loops.";
        Prefetch "hal.prefetch": Hal, [ReadOp], Letters("m.->"), Unknown, PLAIN,
            "Says that an element, which need not exist, will soon be read.";
        HalAlloc "hal.alloc": Hal, [UnaryOp], Letters("x->B"), Allocates, PLAIN,
            "A buffer of this many bytes, to be overwritten.";
        HalConstant "hal.constant": Hal, [ConstantOp], Letters("->B"), Pure, PLAIN, "A read-only buffer in the module.";
        HalOwn "hal.own": Hal, [UnaryOp], Letters("B->B"), Unknown, PLAIN,
            "The buffer itself if it is writable and this was its last reference, else a copy.";
        HalCopy "hal.copy": Hal, [BytesCopyOp], Letters("BxBxx->"), Writes, PLAIN,
            "Copies bytes. Operands: source, its offset, target, its offset, length.";
        HalLoad "hal.load": Hal, [ItemReadOp], Letters("Bx->s"), Reads, PLAIN, "Reads a scalar at a byte offset.";
        HalStore "hal.store": Hal, [BytesWriteOp], Letters("sBx->"), Writes, PLAIN, "Writes a scalar at a byte offset.";
        HalToHost "hal.to_host": Hal, [ToHostOp], Letters("Bxxn->"), Unknown, PLAIN,
            "Makes bytes that a GPU may hold ready for the host. Operands: buffer, offset, length, and 0 to read them, \
             1 to update them or 2 to overwrite them.";
        HalDispatch "hal.dispatch": Hal, [DispatchOp], Special, Unknown, PLAIN,
            "Runs a kernel. Operands: the most parts worth making, scalars, then a buffer, offset and length a binding.";
    } };
}
