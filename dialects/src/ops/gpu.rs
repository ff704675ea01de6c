//! Kernels on a grid of workgroups, and the parts of a shader that core has no ops for.

macro_rules! gpu_ops {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Launch "gpu.launch": Special, Pure, PLAIN, [need(Key::Lanes, AttrKind::Int), flag(Key::Guarded)],
            "Runs its region at each round, workgroup and lane. Operands: the counts of rounds, which run in order, \
             and of workgroups. One that is `guarded` checks that the device has not cut its loops short.";
        GpuSize "gpu.size": Letters("x->"), Traps, PLAIN, [], "Refuses to run the kernel unless this fits in 31 bits.";
        GpuShared "gpu.shared": Letters("->m"), Allocates, PLAIN, [], "Memory that the lanes of a workgroup share.";
        GpuBarrier "gpu.barrier": Letters("->"), Unknown, PLAIN, [flag(Key::Buffers)],
            "Waits for the workgroup, whose writes to shared memory, or to `buffers`, are then visible.";
        SubgroupId "gpu.subgroup_id": Letters("->n"), Unknown, PLAIN, [], "Which subgroup of its workgroup this is.";
        SubgroupCount "gpu.num_subgroups": Letters("->n"), Unknown, PLAIN, [], "How many subgroups the workgroup has.";
        SubgroupElect "gpu.subgroup_elect": Letters("->b"), Unknown, PLAIN, [], "True in one lane of each subgroup.";
        SubgroupReduce "gpu.subgroup_reduce": Letters("e->e"), Unknown, PLAIN, [keyword::<CombiningKind>(Key::Kind)],
            "Combines a value over the lanes of a subgroup.";

        SpirvOp "spirv.op": Special, Unknown, PLAIN,
            [OPCODE, LAYOUT, ints(Key::Signed), flag(Key::Volatile), may(Key::Name, AttrKind::Symbol),
             may(Key::ResultType, AttrKind::Any)],
            "A SPIR-V instruction that has no op of its own. In a `spirv.module` it may declare a `name`.";
        SpirvPure "spirv.pure": Special, Pure, PLAIN, [OPCODE, LAYOUT, ints(Key::Signed)],
            "As `spirv.op`, for an instruction whose result depends only on its operands.";
        SpirvExit "spirv.exit": Special, Terminates, PLAIN, [OPCODE, LAYOUT, ints(Key::Signed)],
            "As `spirv.op`, for an instruction that ends a block and goes to no other, such as `Kill`.";
        SpirvReference "spirv.reference": Letters("->_"), Pure, PLAIN,
            [need(Key::Name, AttrKind::Symbol), flag(Key::ReadOnly), flag(Key::Uninitialized)],
            "A variable, specialization constant or aggregate that the `spirv.module` declares.";
        SpirvUndefined "spirv.undefined": Letters("->_"), Pure, PLAIN, [], "Any value of its type.";
        SpirvVariable "spirv.variable": Special, Allocates, PLAIN, [], "Memory of the function's own.";
        SpirvAccessChain "spirv.access_chain": Special, Pure, PLAIN, [], "A pointer to a member, given an index a level.";
        SpirvLoad "spirv.load": Special, Reads, PLAIN, [], "Reads through a pointer.";
        SpirvStore "spirv.store": Special, Writes, PLAIN, [], "Writes its first operand through a pointer.";
        SpirvConstruct "spirv.construct": Special, Pure, PLAIN, [],
            "A structure, array or matrix of the given members, or a vector of shorter ones.";
        SpirvExtract "spirv.extract": Special, Pure, PLAIN, [need(Key::Position, AttrKind::Ints)],
            "A member of a structure, array or matrix.";
        SpirvInsert "spirv.insert": Special, Pure, PLAIN, [need(Key::Position, AttrKind::Ints)],
            "The second operand with one member replaced by the first.";

        SpirvLoop "spirv.loop": Letters("->"), Traps, PLAIN,
            [need(Key::Merge, AttrKind::Int), need(Key::Continue, AttrKind::Int), ints(Key::Control)],
            "Starts the header of a loop, and gives the labels of its merge block and its continue target.";
        SpirvLabel "spirv.label": Letters("->"), Traps, PLAIN, [need(Key::Index, AttrKind::Int)],
            "The place that a `merge` or a `continue` of this number means, or the start of a case.";
    } };
}
