//! The attributes that Weir reads and does not keep, each with the reason that it can change no answer.
//!
//! An attribute that an op neither declares nor has here is refused, unless it is an annotation.

use super::OpKind::{self, *};
use crate::Attr;

/// An attribute that promises, permits or advises something.
#[derive(Debug)]
pub struct Hint {
    pub names: &'static [&'static str],
    pub ops: &'static [OpKind],
    pub reason: &'static str,
    /// The values that the reason holds for, if not all.
    pub only: Option<Restriction>,
}

#[derive(Debug)]
pub struct Restriction {
    pub allows: fn(&Attr) -> bool,
    /// What follows "must be" in an error.
    pub wanted: &'static str,
}

const fn hint(names: &'static [&'static str], ops: &'static [OpKind], reason: &'static str) -> Hint {
    Hint { names, ops, reason, only: None }
}

impl Hint {
    const fn only(self, allows: fn(&Attr) -> bool, wanted: &'static str) -> Hint {
        Hint { only: Some(Restriction { allows, wanted }), ..self }
    }

    pub fn find(kind: OpKind, name: &str) -> Option<&'static Hint> {
        HINTS.iter().find(|hint| hint.ops.contains(&kind) && hint.names.contains(&name))
    }
}

const POISON: &str = "It makes more results poison, and Weir gives poison the plain result.";

const ACCESSES: &[OpKind] =
    &[Load, Store, VectorLoad, VectorStore, MaskedLoad, MaskedStore, Gather, Scatter, ExpandLoad, CompressStore];

const COLLECTIVES: &[OpKind] = &[HloAllReduce, HloReduceScatter, HloAllGather, HloAllToAll, HloCollectiveBroadcast];

pub static HINTS: &[Hint] = &[
    hint(&["overflowFlags"], &[AddI, SubI, MulI, ShLI, TruncI], POISON),
    hint(&["isExact"], &[DivSI, DivUI, ShRSI, ShRUI], POISON),
    hint(&["nonNeg"], &[ExtUI, UIToFP, IndexCastUI], POISON),
    hint(&["fastmath"], &[ExtF, TruncF], "It permits rewrites that Weir does not make."),
    hint(&["roundingmode"], &[TruncF, AddF, SubF, MulF, DivF, Fma], "It is how the op rounds anyway.")
        .only(|mode| *mode == Attr::Int(0), "`to_nearest_even`, the only rounding mode of a single op"),
    hint(&["no_inline", "tied_operands", "arg_attrs", "res_attrs"], &[Call], "It advises on how to make the call."),
    hint(&["branch_weights"], &[CondBr], "It says which way is likelier."),
    hint(
        &["operandSegmentSizes", "operand_segment_sizes", "case_operand_segments", "resultSegmentSizes"],
        &[CondBr, Switch, Alloc, Alloca, HloScan],
        "It follows from the types, which are checked.",
    ),
    hint(&["alignment"], &[Alloc, Alloca, BufferAlloc], "All memory whose address can be seen is aligned to 64 bytes.")
        .only(is_alignment_met, "at most 64"),
    hint(
        &["alignment", "nontemporal", "invariant"],
        ACCESSES,
        "It advises on speed; a plain access is right at any address.",
    ),
    hint(&["is_immutable"], &[GlobalLoad], "It promises what the global itself says."),
    hint(
        &["precision_config"],
        &[HloDot, HloDotGeneral, HloRaggedDot, HloConvolution, HloDynamicConv],
        "A product always has the full precision of its types.",
    )
    .only(is_precision_list, "one of `DEFAULT`, `HIGH` and `HIGHEST` for each operand"),
    hint(
        &["indices_are_sorted", "unique_indices"],
        &[HloGather, HloDynamicGather, HloScatter],
        "Indices may come in any order, and may repeat.",
    ),
    hint(&["is_associative"], &[HloScan], "A scan runs in order."),
    hint(&["composite_attributes", "version"], &[HloComposite], "The decomposition is the op's whole meaning."),
    hint(
        &["sharding", "group_id", "allowed_direction"],
        &[HloSharding, HloShardingGroup, HloPropagationBarrier],
        "It says where a tensor lives, and there is one device.",
    ),
    hint(&["replica_groups"], COLLECTIVES, "It says which processes take part.")
        .only(is_first_process, "`[[0]]`, since Weir runs one process"),
    hint(&["channel_handle", "use_global_device_ids"], COLLECTIVES, "It says how processes are numbered."),
    hint(&["channel_handle"], &[HloCollectivePermute], "It says how processes are numbered."),
    hint(
        &["all_gather_dim", "scatter_dimension", "split_dimension", "concat_dimension"],
        &[HloAllGather, HloReduceScatter, HloAllToAll],
        "The one process has the whole of any dimension.",
    ),
    hint(&["split_count"], &[HloAllToAll], "It counts the processes.")
        .only(|count| *count == Attr::Int(1), "1, since Weir runs one process"),
];

pub(crate) fn is_alignment_met(alignment: &Attr) -> bool {
    matches!(alignment, Attr::Int(bytes) if (0..=weir_format::ALIGNMENT as i64).contains(bytes))
}

fn is_first_process(groups: &Attr) -> bool {
    matches!(groups, Attr::Dense(groups) if groups.ty.count() == Some(1) && groups.iter().eq([0]))
}

fn is_precision_list(list: &Attr) -> bool {
    let is_precision = |member: &Attr| {
        let Attr::Text(text) = member else { return false };
        matches!(text.split_whitespace().last(), Some("DEFAULT" | "HIGH" | "HIGHEST"))
    };
    matches!(list, Attr::Array(members) if members.len() <= 2 && members.iter().all(is_precision))
}

/// What XLA leaves on any op when it turns its own HLO into MLIR.
const XLA_ANNOTATIONS: [&str; 3] = ["xla_shape", "result_layout", "source_layout"];

/// Whether an attribute belongs to some other tool. MLIR lets any pass drop one whose name has a dialect's prefix, and
/// TensorFlow starts those of its own with an underscore.
pub fn is_annotation(name: &str) -> bool {
    name.contains('.') || name.starts_with('_') || XLA_ANNOTATIONS.contains(&name)
}
