//! Splits a product whose operand joins the input of a loop's iteration to its state, as a recurrent cell's does.
//!
//! ```text
//! concat(xs[t], h) @ w       =>       xs[t] @ w[:n] + h @ w[n:]
//! ```
//!
//! The first product does not need the state, so `hoist-products` can then compute it for all iterations at once.
//!
//! A join is any factor that chooses between two values by comparing the reduction's counter with a constant. Cutting a
//! sum in two is right wherever the cut is, so the match only decides whether it pays. It does change how the sum rounds,
//! and so it is made at every `-O`.

use std::sync::LazyLock;

use egg::{EGraph, Id, Pattern, Searcher, rewrite};
use rustc_hash::FxHashSet;
use weir_dialects::views::{ContractOp, MapOp, ReadOp, WhileOp};
use weir_dialects::{Function, Mapping, Op, OpKind, Rewrite, Value, Values, rewriter};

use super::expressions::{Expressions, Head, Scope, Term};
use crate::analysis::stage::static_size;
use crate::emit::{Control, Emit};
use crate::flow::Plans;
use crate::flow::invariance::{Invariance, Variation};
use crate::flow::reducing_map::ReducingMap;

static JOIN: LazyLock<Pattern<Term>> =
    LazyLock::new(|| "(select (slt ?counter ?cut) ?first ?second)".parse().expect("a pattern"));

/// The other ways to write [`JOIN`], each in terms of a later one. A counter is never negative, and a cut that is matters
/// to nobody, so the sign of a comparison makes no difference here.
static SPELLINGS: LazyLock<Vec<egg::Rewrite<Term, ()>>> = LazyLock::new(|| {
    vec![
        rewrite!("uge"; "(uge ?a ?b)" => "(sge ?a ?b)"),
        rewrite!("ule"; "(ule ?a ?b)" => "(sge ?b ?a)"),
        rewrite!("sle"; "(sle ?a ?b)" => "(sge ?b ?a)"),
        rewrite!("ugt"; "(ugt ?a ?b)" => "(slt ?b ?a)"),
        rewrite!("sgt"; "(sgt ?a ?b)" => "(slt ?b ?a)"),
        rewrite!("ult"; "(ult ?a ?b)" => "(slt ?a ?b)"),
        rewrite!("negated"; "(select (sge ?a ?b) ?x ?y)" => "(select (slt ?a ?b) ?y ?x)"),
    ]
});

struct Join<'a> {
    product: ReducingMap<'a>,
    /// The number of terms before the cut, and after it.
    lengths: [i64; 2],
}

/// The joins in the body of one loop.
struct Plan<'a> {
    joins: Vec<Join<'a>>,
    /// The tensors of the body that only move data.
    views: FxHashSet<Value>,
}

struct Splitter<'a> {
    out: Emit,
    mapping: Mapping<'a>,
    plans: Plans<Plan<'a>>,
    /// Those of the loops that have been reached.
    joins: Vec<Join<'a>>,
    views: FxHashSet<Value>,
    /// Whether the factors of a piece are being built.
    substitutes_views: bool,
}

rewriter!(Splitter: Emit);

/// `None` if `function` has no such product.
pub fn split_joined_products(function: &Function) -> Option<Function> {
    let splitter = Splitter {
        plans: Plans::find(function, plan)?,
        out: Emit::like(function),
        mapping: Mapping::new(function),
        joins: Vec::new(),
        views: FxHashSet::default(),
        substitutes_views: false,
    };
    Some(splitter.rewrite_function())
}

fn plan<'a>(function: &'a Function, op: &'a Op) -> Option<Plan<'a>> {
    let body = || function.region_ops(WhileOp::new(op).after());
    let products =
        || body().filter_map(|op| ReducingMap::of(function, op)).filter(|it| it.reduction.kind == OpKind::Contract);
    (op.kind == OpKind::While).then(|| products().next())??;
    let invariance = Invariance::of(function, op)?;
    let views: FxHashSet<Value> = body().filter(|op| only_moves_data(function, op)).map(Op::result).collect();
    let joins: Vec<_> = products().filter_map(|product| join(function, product, &invariance, &views)).collect();
    (!joins.is_empty()).then_some(Plan { joins, views })
}

/// Whether `op` is a map whose one element is always that of some other tensor.
fn only_moves_data(function: &Function, op: &Op) -> bool {
    let computes = |op: &Op| {
        let gives_float = op.results.iter().any(|result| function.ty(result).element().is_float());
        gives_float && !matches!(op.kind, OpKind::TensorExtract | OpKind::If | OpKind::Select)
    };
    op.kind == OpKind::Map && op.results.len() == 1 && !function.any_op(MapOp::new(op).body(), &computes)
}

fn join<'a>(
    function: &'a Function,
    product: ReducingMap<'a>,
    invariance: &Invariance,
    views: &FxHashSet<Value>,
) -> Option<Join<'a>> {
    let contract = ContractOp::new(product.reduction);
    let &[counter] = function.region_args(contract.factors()) else { return None };
    let terms = static_size(function, contract.extents())?;
    function.ty(contract.result()).element().is_float().then_some(())?;

    let sees_through = &|tensor| views.contains(&tensor);
    let mut expressions = Expressions { graph: EGraph::default(), function, sees_through };
    let counter = expressions.leaf(counter);
    let factors =
        [0, 1].map(|side| expressions.term(function.yielded(contract.factors())[side], &mut Scope::default()));
    for spelling in SPELLINGS.iter() {
        expressions.rebuild();
        let matches = spelling.search(&expressions.graph);
        spelling.apply(&mut expressions.graph, &matches);
    }
    expressions.rebuild();

    let graph = &expressions.graph;
    let variation = |class: Id| invariance.joint_variation(expressions.leaves(class));
    [[0, 1], [1, 0]].into_iter().find_map(|[joined, other]| {
        let found = JOIN.search_eclass(graph, factors[joined])?;
        let [compared, cut, first, second] =
            ["?counter", "?cut", "?first", "?second"].map(|name| found.substs[0][name.parse().expect("a variable")]);
        let cut =
            graph[cut].iter().find_map(|term| if let Head::Integer(cut) = term.head { Some(cut) } else { None })?;
        let pieces = [first, second].map(|piece| variation(piece).max(variation(factors[other])));
        let pays = pieces.contains(&Variation::WithCounter) && pieces.contains(&Variation::Sequential);
        let is_inside = graph.find(compared) == graph.find(counter) && (1..terms).contains(&cut);
        (pays && is_inside).then_some(Join { product, lengths: [cut, terms - cut] })
    })
}

impl<'a> Rewrite<'a> for Splitter<'a> {
    fn rewrite(&mut self, op: &'a Op) {
        if let Some(plan) = self.plans.take(op) {
            self.joins.extend(plan.joins);
            self.views.extend(plan.views);
        }
        if let Some(position) = self.joins.iter().position(|join| std::ptr::eq(join.product.map.op(), op)) {
            let join = self.joins.swap_remove(position);
            self.split(&join);
        } else if let Some(read) =
            ReadOp::of(op).filter(|it| self.substitutes_views && self.views.contains(&it.source()))
        {
            let view = MapOp::new(self.source().producer(read.source()).expect("a map"));
            let element = self.apply(view.body(), &self.get_all(read.indices()))[0];
            self.set(op.result(), element);
        } else {
            self.copy(op);
        }
    }
}

impl<'a> Splitter<'a> {
    fn split(&mut self, &Join { product, lengths }: &Join<'a>) {
        let pieces = [self.piece(product, 0, lengths[0]), self.piece(product, lengths[0], lengths[1])];
        product.replace_reduction(self, |this, index| {
            let sums = pieces.map(|piece| this.extract(piece, index));
            Values::from_elem(this.op(OpKind::AddF, &sums), 1)
        });
    }

    /// The product of `length` terms from `first` on. The range of its counter decides the join, so it reads one side only.
    fn piece(&mut self, product: ReducingMap<'a>, first: i64, length: i64) -> Value {
        self.substitutes_views = true;
        let length = self.index(length);
        let piece = product.sibling(self, |this, _| {
            let sum = this.contract_of(&[length], |this, index| {
                let counter = this.affine(index[0], 1, first);
                this.apply(ContractOp::new(product.reduction).factors(), &[counter])
            });
            Values::from_elem(sum, 1)
        });
        self.substitutes_views = false;
        piece[0]
    }
}
