//! Every pass, in order. This is the only place that knows it.

use std::sync::Arc;

use weir_dialects::{Element, Function, FunctionKind, Key, OpKind, Result, Symbol};
use weir_passes::legalize::{flatten, legalize, legalize_structured, refuse_tensors_in_modes};
use weir_passes::schedule::{block_sums, carry_stores, schedule};
use weir_passes::{custom, flow, fold, gpu, hal, inline, input, native, vm};

use super::Level::{self, Flow, Hal, Input, Native, Shader, Vm};
use super::evaluate::evaluate;
use super::{Context, Pass};
use crate::Device;
use crate::database::{custom_op, header, item_named};
use Run::{Edit, Rebuild};
use Subject::*;

#[derive(Clone, Copy)]
pub(super) enum Run {
    /// Builds a new function, or gives `None` if it has nothing to change.
    Rebuild(fn(&Function, &mut Context) -> Result<Option<Function>>),
    /// Changes the function in place, which saves a copy where nothing else holds it.
    Edit(fn(Function, &mut Context) -> Result<Function>),
    Custom(fn(&Function) -> Result<Option<Function>>),
}

/// The items that a pass runs on.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Any,
    /// Host code, globals and shaders.
    NonKernels,
    /// The same, unless it is `-O0`.
    OptimizedNonKernels,
    /// Host code whose tensor work is not yet in kernels.
    TensorCode,
    Kernels,
    /// What has yet to become bytecode.
    BoundForVm,
    /// What becomes machine code.
    NativeCode,
    NativeKernels,
    NativeHostCode,
    /// The kernels that run on a GPU.
    GpuKernels,
    /// The functions that their launches have become.
    Launches,
}

impl Subject {
    pub(super) fn includes(self, function: &Function, context: &Context) -> bool {
        let is_kernel = function.kind.is_kernel();
        let is_on_gpu = function.attrs.flag(Key::Vulkan);
        match self {
            Any => true,
            NonKernels => !is_kernel,
            OptimizedNonKernels => !is_kernel && context.optimizes(),
            TensorCode => flow::has_stages(function),
            Kernels => is_kernel,
            // A global is only bytes, whatever the target.
            BoundForVm if function.kind.is_global() => false,
            BoundForVm => {
                let is_lowered = matches!(function.kind, FunctionKind::VmFunc | FunctionKind::VmKernel);
                !is_lowered && !(is_kernel && (context.kernel_cpu.is_some() || is_on_gpu))
            }
            NativeCode => NativeKernels.includes(function, context) || NativeHostCode.includes(function, context),
            NativeKernels => function.kind == FunctionKind::HalKernel && !is_on_gpu && context.kernel_cpu.is_some(),
            NativeHostCode => !is_kernel && context.host_cpu.is_some() && is_compilable(function),
            GpuKernels => function.kind == FunctionKind::HalKernel && is_on_gpu && !gpu::is_launch(function),
            Launches => gpu::is_launch(function),
        }
    }

    /// That of a user's pass beside one with this subject.
    pub(super) fn for_neighbour(self, level: Level) -> Subject {
        match level {
            Input | Flow => NonKernels,
            Hal => Any,
            Vm | Native | Shader => self,
        }
    }
}

fn is_compilable(function: &Function) -> bool {
    !function.is_declaration() && !function.kind.is_shader() && !function.attrs.flag(Key::Interpreted)
}

/// Whether a host function of the HAL level has a body that can become machine code, and does not ask to be interpreted.
pub(crate) fn becomes_machine_code(function: &Function) -> bool {
    matches!(function.kind, FunctionKind::Func | FunctionKind::Initializer)
        && is_compilable(function)
        && !function.any_op(function.body, &|op| matches!(op.kind, OpKind::Vm(_)))
}

macro_rules! passes {
    ($($level:ident $name:literal for $subject:ident: $summary:literal => $run:expr;)*) => {
        &[$(Pass { name: $name, level: $level, summary: $summary, subject: $subject, run: $run }),*]
    };
}

/// Every pass, in the order of a compilation.
pub static PASSES: &[Pass] = passes! {
    Flow "name-exported" for NonKernels:
        "Gives the `main` of a `jax.export` the names of its arguments and symbolic dimensions"
        => Rebuild(name_exported);
    Flow "inline" for Any:
        "Replaces calls to small functions and to tensor code with their bodies"
        => Rebuild(inline_calls);
    Flow "lower-custom-ops" for NonKernels:
        "Replaces the ops that other crates define with what they mean"
        => Rebuild(|function, context| custom::lower(function, &|name| custom_op(context.db, context.source, name)));
    Flow "lower-to-flow" for NonKernels:
        "States StableHLO, tensor and check ops as Flow's primitives"
        => Rebuild(lower_to_flow);
    // These five decide how sums round and which NaN a search gives, so they run at every `-O`.
    Flow "separate-searches" for NonKernels:
        "States argmax and argmin as two reductions that may run in any order"
        => Rebuild(|function, _| Ok(flow::separate_searches(function)));
    Flow "split-joined-products" for NonKernels:
        "Splits a product whose operand joins the input of a loop's iteration to its state"
        => Rebuild(|function, _| Ok(flow::split_joined_products(function)));
    Flow "hoist-products" for NonKernels:
        "Computes for all iterations at once the products that depend only on a loop's counter"
        => Rebuild(|function, _| Ok(flow::hoist_products(function)));
    Flow "split-reductions" for NonKernels:
        "Cuts long reductions with few results into pieces for threads"
        => Rebuild(|function, _| Ok(flow::split_reductions(function)));
    Flow "order-sums" for TensorCode:
        "Fixes the order in which each sum adds its terms"
        => Edit(|function, _| Ok(flow::order_sums(function)));
    Flow "guard-updates" for OptimizedNonKernels:
        "Moves a select between a tensor and an update of it into that update"
        => Rebuild(|function, _| Ok(flow::guard_updates(function)));
    Flow "fuse-loops" for OptimizedNonKernels:
        "For a GPU, runs loops over tiny tensors in batches of iterations"
        => Rebuild(fuse_loops);
    Flow "fuse" for NonKernels:
        "Substitutes maps into their readers"
        => Rebuild(|function, it| Ok(flow::fuse(function, it.optimizes(), it.uses_vulkan().then(|| it.gpu()))));
    Flow "transpose-records" for OptimizedNonKernels:
        "Copies a list of short records by fields, where a stage would gather them many times"
        => Rebuild(|function, _| Ok(flow::transpose_records(function)));
    Flow "outline" for NonKernels:
        "Moves tensor work, and the loops around small work, into kernels, and leaves dispatches"
        => Rebuild(outline);
    Flow "fold-dispatches" for OptimizedNonKernels:
        "Runs each dispatch of constants now, or only once"
        => Rebuild(fold_dispatches);
    Flow "place-dispatches" for NonKernels:
        "Gives each dispatch to the GPU or to the CPU"
        => Rebuild(place_dispatches);
    Flow "fold" for Any:
        "Folds constants, rewrites expressions, forwards stores, and drops what is dead"
        => Rebuild(inline_and_fold);

    Hal "unroll-stages" for Kernels:
        "Writes out the tiny stages of a serial kernel as scalars"
        => Rebuild(|kernel, context| Ok(context.optimizes().then(|| flow::unroll_stages(kernel)).flatten()));
    Hal "block-sums" for Kernels:
        "Cuts each long sum of a kernel into blocks"
        => Rebuild(|kernel, _| Ok(block_sums(kernel)));
    Hal "fold-kernels" for Kernels:
        "Folds each distinct kernel, and leaves its index arithmetic to the schedules"
        => Rebuild(|kernel, context| Ok(context.fold(kernel)));
    Hal "schedule" for Kernels:
        "Turns each kernel into loops over vectors"
        => Rebuild(|kernel, context| Ok(schedule(kernel, context.processor(kernel))));
    Hal "carry-stores" for Kernels:
        "Keeps in a register what one iteration of a loop stores and the next loads"
        => Rebuild(|kernel, context| Ok(context.optimizes().then(|| carry_stores(kernel)).flatten()));
    Hal "place-buffers" for Any:
        "Gives each tensor a buffer, or a place in the function's slab"
        => Rebuild(place_buffers);
    Hal "add-transfers" for NonKernels:
        "Says where the host needs bytes that a GPU may hold"
        => Rebuild(|function, context| Ok(context.uses_vulkan().then(|| hal::add_transfers(function)).flatten()));

    Vm "legalize" for BoundForVm:
        "Splits, emulates and expands what the VM lacks, and turns regions into blocks"
        => Rebuild(|function, context| legalize(function, &context.support(function)).map(Some));
    Vm "lower-to-vm" for BoundForVm:
        "Selects the VM's instructions"
        => Rebuild(|function, context| vm::lower(function, context.source.vm_extensions(context.db)).map(Some));
    Vm "allocate-registers" for Any:
        "Gives each value of the VM its slots in the frame"
        => Rebuild(|function, context| vm::allocate(function, context.source.register_banks(context.db)).map(Some));

    Native "legalize-native" for NativeCode:
        "Splits, emulates and expands what the processor lacks, and puts in the checks that machine code needs"
        => Rebuild(|function, context| legalize_structured(function, &context.native_support(function)).map(Some));
    Native "meter-loops" for NativeKernels:
        "Makes each long loop burn fuel"
        => Edit(|kernel, _| Ok(native::meter_loops(kernel)));
    Native "flatten" for NativeCode:
        "Turns regions into blocks"
        => Edit(|function, context| {
            let support = context.native_support(&function);
            flatten(function, &support)
        });
    Native "thread-fuel" for NativeKernels:
        "Carries the fuel that is left from block to block, in a register"
        => Edit(|kernel, _| Ok(native::thread_fuel(kernel)));
    Native "lower-objects" for NativeHostCode:
        "States the ops on buffers, lists and globals as accesses and calls of the runtime"
        => Rebuild(|function, _| vm::lower_for_machine(function).map(Some));
    Native "count-references" for NativeHostCode:
        "Releases each reference after its last use"
        => Edit(|function, _| vm::count_references(function));
    Native "lay-out-blocks" for NativeHostCode:
        "Keeps the blocks of each loop together"
        => Edit(|function, _| Ok(native::lay_out_blocks(function)));

    Shader "extract-launches" for GpuKernels:
        "Adds a function for each launch of a kernel"
        => Rebuild(|kernel, context| {
            gpu::extract_launches(kernel).into_iter().for_each(|launch| context.items.add(launch));
            Ok(None)
        });
    Shader "legalize-launches" for Launches:
        "Splits, emulates and expands what the GPU lacks"
        => Rebuild(|launch, context| legalize_structured(launch, &context.gpu()).map(Some));
    Shader "lower-to-spirv" for Launches:
        "Makes each launch a shader, with the declarations of its module"
        => Rebuild(|launch, context| {
            let [declarations, entry_point] = gpu::lower(launch, &context.gpu());
            context.items.add(declarations);
            Ok(Some(entry_point))
        });
};

/// The passes that only show something, and that no compilation runs.
pub static ANALYSES: &[Pass] = passes! {
    Input "print-memory-state" for Any:
        "Notes on each access the state of memory that it sees, and the writes that may feed it"
        => Rebuild(|function, _| Ok(fold::annotate_memory_state(function)));
};

type Changed = Result<Option<Function>>;

fn name_exported(function: &Function, &mut Context { db, source, .. }: &mut Context) -> Changed {
    Ok(input::name_exported(function, &|name| header(db, item_named(db, source, name)?)))
}

fn inline_calls(function: &Function, context: &mut Context) -> Changed {
    // A kernel cannot call, so tensor code is inlined at every `-O`.
    let is_wanted =
        |callee: &Arc<Function>| context.optimizes() || callee.signature.outputs.iter().any(|ty| ty.is_tensor());
    Ok(inline::inline(function, &|name| context.inlinable(name).filter(is_wanted)))
}

fn lower_to_flow(function: &Function, context: &mut Context) -> Changed {
    refuse_tensors_in_modes(function)?;
    let hides_constants = context.source.opaque_constants(context.db);
    let demotes = context.source.demote(context.db) != Default::default();
    let Some((lowered, companions)) =
        input::to_flow(function, &|name| context.inlinable(name), hides_constants, demotes)?
    else {
        return Ok(None);
    };
    companions.into_iter().for_each(|companion| context.items.add(companion));
    Ok(Some(lowered))
}

fn fuse_loops(function: &Function, context: &mut Context) -> Changed {
    // Between batches of iterations the host holds the loop's numbers.
    let has_floats = [Element::F32, Element::F64].into_iter().all(|float| context.support(function).has_float(float));
    Ok((has_floats && context.uses_vulkan()).then(|| flow::fuse_loops(function)).flatten())
}

fn outline(function: &Function, context: &mut Context) -> Changed {
    // A GPU gains nothing from running one stage after another in each thread.
    let groups_stages = context.optimizes() && !context.uses_vulkan();
    Ok(flow::outline(function, groups_stages, &mut context.items))
}

fn fold_dispatches(function: &Function, &mut Context { db, source, ref mut items, .. }: &mut Context) -> Changed {
    Ok(flow::fold_dispatches(function, items, &|alone, kernel| evaluate(db, source, alone, kernel)))
}

fn place_dispatches(function: &Function, context: &mut Context) -> Changed {
    if !context.uses_vulkan() {
        return Ok(None);
    }
    let devices = flow::Devices { gpu: context.gpu(), has_cpu: context.source.device(context.db) != Device::Vulkan };
    flow::place_dispatches(function, &mut context.items, devices).map(Some)
}

/// Inlining here serves `weir opt --passes=fold`, which has no other pass to do it.
fn inline_and_fold(function: &Function, context: &mut Context) -> Changed {
    // A body that has yet to be lowered cannot join one that has been.
    let is_core = |callee: &Arc<Function>| !input::needs_lowering(callee, context.source.opaque_constants(context.db));
    let callees = |name: &Symbol| context.inlinable(name).filter(is_core).filter(|_| context.optimizes());
    let inlined = inline::inline(function, &callees);
    Ok(context.fold(inlined.as_ref().unwrap_or(function)).or(inlined))
}

fn place_buffers(function: &Function, context: &mut Context) -> Changed {
    let alignment =
        if context.uses_vulkan() { weir_format::SpirvCode::ALIGNMENT } else { weir_format::ALIGNMENT as u64 };
    hal::place_buffers(function, alignment)
}
