//! Decides which dispatches run on the GPU.
//!
//! A dispatch that the GPU cannot do stays on the CPU, as does a call to a library. Light work between such ops follows
//! them where that saves transfers.
//!
//! The choice is a minimum cut. The graph has a node for each device, dispatch and tensor, and each edge has the cost of
//! putting its ends on different sides: a transfer between a dispatch and its tensor, or the time that a dispatch loses
//! away from the GPU. The cheapest cut between the two devices is then the cheapest placement.

use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, Walker};
use rustc_hash::{FxHashMap, FxHashSet};
use weir_dialects::views::{CalleeOp, DispatchOp, ReshapeOp, TiedOp};
use weir_dialects::{
    Attr, Definition, Diagnostic, Element, Function, Key, Loc, Op, OpKind, RegionId, Result, Type, Value,
};
use weir_format::Access;

use crate::Items;
use crate::analysis::flows;
use crate::target::Support;

/// Costs are in bytes moved. A transfer stalls both devices for as long as this many take.
const LATENCY: u64 = 1 << 18;
/// What one part of a dispatch loses by running on the CPU.
const PART_COST: u64 = 1 << 14;
/// What a dynamic count of parts, and a dynamic tensor, count as.
const TYPICAL_PARTS: i64 = 16;
const TYPICAL_ELEMENTS: i64 = 1 << 18;
/// Bounds that keep every other cost below [`PRODUCT_COST`].
const MOST_PARTS: i64 = 1 << 24;
const MOST_BYTES: i64 = 1 << 36;
/// A product is what the GPU is for, so no transfer outweighs it.
const PRODUCT_COST: u64 = 1 << 40;
/// Of an edge that must not be cut.
const INSEPARABLE: u64 = 1 << 50;
/// Every device can bind a buffer of this size.
const LARGEST_BINDING: i64 = 1 << 27;

/// How the name of a kernel on the GPU ends.
const ON_GPU: &str = "_gpu";

/// The devices that a module may use.
#[derive(Clone, Copy)]
pub struct Devices {
    pub gpu: Support,
    pub has_cpu: bool,
}

/// An op in `regions` that has a type which the GPU lacks. Arithmetic is preferred, since it says most to the user.
pub(super) fn first_unsupported_op<'a>(function: &'a Function, regions: &[RegionId], gpu: &Support) -> Option<&'a Op> {
    let is_lacking = |value| gpu.working_type(function.ty(value)) == Type::F64 && !gpu.has_float(Element::F64);
    let mut found = Vec::new();
    for &region in regions {
        function.walk(region, &mut |op| found.extend(op.uses().chain(op.results.iter()).any(is_lacking).then_some(op)));
    }
    found.into_iter().min_by_key(|op| !op.kind.is_elementwise())
}

/// Why an op must run on the CPU.
struct Obstacle {
    loc: Loc,
    cause: String,
    /// What the user can do besides adding the CPU.
    other_ways_out: &'static str,
}

fn obstacle(function: &Function, op: &Op, items: &Items, gpu: &Support) -> Option<Obstacle> {
    match op.kind {
        OpKind::FlowDispatch => {
            let dispatch = DispatchOp::new(op);
            let kernel = items.get(dispatch.kernel())?;
            let unsupported = first_unsupported_op(kernel, &[kernel.body], gpu)?;
            Some(Obstacle {
                loc: dispatch.origins().get(unsupported.loc.0 as usize).map_or(op.loc, |&origin| Loc(origin as u32)),
                cause: format!("`{}` needs f64, which the Vulkan device lacks", unsupported.kind.name()),
                other_ways_out: ", add f64 to --vulkan-features, or compute in f32 with --demote=f64",
            })
        }
        OpKind::Call if op.operands.iter().any(|&operand| function.ty(operand).is_tensor()) => {
            let routine = CalleeOp::new(op).callee().strip_prefix("weir.")?;
            let cause = format!("this op calls the library routine `{routine}`, which runs on the CPU");
            Some(Obstacle { loc: op.loc, cause, other_ways_out: "" })
        }
        _ => None,
    }
}

/// Gives each dispatch that runs on the GPU a kernel for it, and says of each other how it uses its tensors. A kernel
/// that is not among `items` came with the program, and stays where it is.
pub fn place_dispatches(function: &Function, items: &mut Items, devices: Devices) -> Result<Function> {
    let mut ops = Vec::new();
    function.walk(function.body, &mut |op| ops.push((op, obstacle(function, op, items, &devices.gpu))));
    let on_cpu = match ops.iter().find_map(|(_, obstacle)| obstacle.as_ref()) {
        None => FxHashSet::default(),
        Some(_) if devices.has_cpu => Network::new(function, items, &ops).cpu_side(),
        Some(Obstacle { loc, cause, other_ways_out }) => {
            return Err(Diagnostic::new(*loc, format!("{cause}: compile with --device=cpu,vulkan{other_ways_out}")));
        }
    };
    let mut placed = function.clone();
    for (op, _) in ops.into_iter().filter(|(op, _)| op.kind == OpKind::FlowDispatch) {
        let name = DispatchOp::new(op).kernel();
        let Definition::Result(id) = function.definition(op.result()) else { unreachable!("the result of an op") };
        match items.get(name) {
            _ if name.ends_with(ON_GPU) => {}
            Some(kernel) if !on_cpu.contains(&op.result()) => {
                let kernel = for_gpu(kernel);
                placed[id].attrs.set(Key::Kernel, Attr::Symbol(kernel.name.clone()));
                items.add(kernel);
            }
            _ => placed[id].attrs.set(Key::Accesses, accesses(function, op)),
        }
    }
    Ok(placed)
}

fn for_gpu(kernel: &Function) -> Function {
    let mut placed = kernel.clone();
    placed.name = format!("{}{ON_GPU}", kernel.name).into();
    placed.attrs.set(Key::Vulkan, Attr::Int(1));
    let mut types = kernel.signature.inputs.iter().chain(&kernel.signature.outputs);
    if types.any(|&ty| ty.is_tensor() && bytes(ty) > LARGEST_BINDING) {
        placed.attrs.set(Key::ByAddress, Attr::Int(1));
    }
    placed
}

fn bytes(tensor: Type) -> i64 {
    tensor.count().unwrap_or(TYPICAL_ELEMENTS) * tensor.element().bytes() as i64
}

/// For each binding: the tensors among the arguments, then the results that are not tied to one.
fn accesses(function: &Function, dispatch: &Op) -> Attr {
    let tied = TiedOp::new(dispatch).tied();
    let tensors = (0..).zip(DispatchOp::new(dispatch).arguments()).filter(|(_, arg)| function.ty(**arg).is_tensor());
    let arguments = tensors.map(|(position, _)| if tied.contains(&position) { Access::Update } else { Access::Read });
    let fresh = tied.iter().filter(|&&tie| tie < 0).map(|_| Access::Overwrite);
    Attr::Ints(arguments.chain(fresh).map(|access| access as i64).collect())
}

/// The graph that is cut. The node of a dispatch holds its first result.
struct Network<'a> {
    function: &'a Function,
    graph: DiGraph<Option<Value>, u64>,
    cpu: NodeIndex,
    gpu: NodeIndex,
    tensors: FxHashMap<Value, NodeIndex>,
}

impl<'a> Network<'a> {
    fn new(function: &'a Function, items: &Items, ops: &[(&Op, Option<Obstacle>)]) -> Network<'a> {
        let mut graph = DiGraph::new();
        let [cpu, gpu] = [(); 2].map(|()| graph.add_node(None));
        let mut network = Network { function, graph, cpu, gpu, tensors: FxHashMap::default() };
        for (op, obstacle) in ops {
            // A tensor that a loop carries, or that is only reshaped, is the same buffer.
            flows::for_each(function, op, |from, to| network.tie(from, to));
            if let Some(reshape) = ReshapeOp::of(op) {
                network.tie(reshape.tensor(), op.result());
            }
            let dispatch = (op.kind == OpKind::FlowDispatch).then(|| DispatchOp::new(op));
            match (obstacle, dispatch) {
                (Some(_), _) => {
                    let node = network.add_op(op);
                    network.graph.add_edge(cpu, node, INSEPARABLE);
                }
                (None, Some(dispatch)) => {
                    let node = network.add_op(op);
                    network.graph.add_edge(node, gpu, loss_on_cpu(function, dispatch, items));
                }
                (None, None) => {}
            }
        }
        network
    }

    fn tensor(&mut self, tensor: Value) -> NodeIndex {
        *self.tensors.entry(tensor).or_insert_with(|| self.graph.add_node(None))
    }

    fn connect(&mut self, a: NodeIndex, b: NodeIndex, cost: u64) {
        self.graph.extend_with_edges([(a, b, cost), (b, a, cost)]);
    }

    fn tie(&mut self, a: Value, b: Value) {
        if self.function.ty(a).is_tensor() {
            let [a, b] = [a, b].map(|tensor| self.tensor(tensor));
            self.connect(a, b, INSEPARABLE);
        }
    }

    /// Adds a node for `op`, joined to those of its tensors.
    fn add_op(&mut self, op: &Op) -> NodeIndex {
        let function = self.function;
        let node = self.graph.add_node((op.kind == OpKind::FlowDispatch).then(|| op.result()));
        // Arguments and constants reach either device once, and stay there.
        let stays = |value| {
            function.region_args(function.body).contains(&value)
                || function.defined_by(value, OpKind::Constant).is_some()
        };
        for value in op.uses().chain(op.results.iter()).filter(|&value| function.ty(value).is_tensor() && !stays(value))
        {
            let tensor = self.tensor(value);
            self.connect(node, tensor, LATENCY + bytes(function.ty(value)).min(MOST_BYTES) as u64);
        }
        node
    }

    /// The first result of each dispatch that is better on the CPU. After a maximum flow from the CPU to the GPU, those
    /// are the ones that the CPU still reaches by edges with room left.
    fn cpu_side(&self) -> FxHashSet<Value> {
        let (_, flows) = dinics(&self.graph, self.cpu, self.gpu);
        let mut residual = self.graph.map(|_, &result| result, |edge, &capacity| capacity - flows[edge.index()]);
        let backwards =
            self.graph.edge_references().map(|edge| (edge.target(), edge.source(), flows[edge.id().index()]));
        residual.extend_with_edges(backwards);
        let open = EdgeFiltered::from_fn(&residual, |edge| *edge.weight() > 0);
        Dfs::new(&open, self.cpu).iter(&open).filter_map(|node| self.graph[node]).collect()
    }
}

fn loss_on_cpu(function: &Function, dispatch: DispatchOp, items: &Items) -> u64 {
    let kernel = items.get(dispatch.kernel());
    if kernel.is_some_and(|kernel| kernel.any_op(kernel.body, &|op| op.kind == OpKind::Contract)) {
        return PRODUCT_COST;
    }
    function.constant_int(dispatch.parts()).unwrap_or(TYPICAL_PARTS).clamp(1, MOST_PARTS) as u64 * PART_COST
}
