//! Random functions under the checker, and the promises about frames, moves and spills.

use fastrand::Rng;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use weir_regalloc::Constraint::*;
use weir_regalloc::*;

const REFERENCE: ClassId = 4;

fn vm_file(bank: Bank) -> RegisterFile {
    let slots = [1, 2, 4, 16].map(|width| Class::slots(0, width));
    RegisterFile { banks: vec![bank, Bank::Alias], classes: [&slots[..], &[Class::references(1)]].concat() }
}

/// Classes 0 to 2 are registers; the last two of them are views of one bank.
fn machine_file(registers: u8) -> RegisterFile {
    let finite = [Class::registers(0, 3), Class::registers(1, 4), Class::registers(1, 5)];
    let classes = [finite, [1, 2, 4].map(|width| Class::slots(2, width))].concat();
    RegisterFile { banks: vec![Bank::Finite(registers), Bank::Finite(registers), Bank::Alias], classes }
}

/// Any control flow, with irreducible loops and blocks that come before their dominators.
fn random_function(rng: &mut Rng, classes: ClassId, is_finite: bool) -> Function {
    let count = rng.u32(1..9);
    let successors: Vec<Vec<u32>> = (0..count)
        .map(|block| {
            let next = (block + 1 < count && rng.u8(..8) > 0).then_some(block + 1);
            let others = if count > 1 { rng.usize(..3).saturating_sub(rng.usize(..2)) } else { 0 };
            next.into_iter().chain((0..others).map(|_| rng.u32(1..count))).collect()
        })
        .collect();
    let mut graph = DiGraph::<(), ()>::new();
    (0..count).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(successors.iter().zip(0..).flat_map(|(to, from)| to.iter().map(move |&to| (from, to))));
    let dominators = simple_fast(&graph, NodeIndex::new(0));

    let mut function = Function::default();
    let constants: Vec<_> = (0..classes).filter(|_| is_finite).map(|class| function.constant(class)).collect();
    let mut fresh = |rng: &mut Rng, most| (0..rng.usize(..most)).map(|_| function.value(rng.u8(..classes))).collect();
    let mut params: Vec<Vec<Value>> = (0..count).map(|_| fresh(rng, 7)).collect();
    let results: Vec<Vec<Vec<Value>>> =
        (0..count).map(|_| (0..rng.usize(..12)).map(|_| fresh(rng, 3)).collect()).collect();
    params[0].extend((0..classes).map(|class| function.value(class)));

    for block in 0..count as usize {
        let above: Vec<usize> = match dominators.strict_dominators(NodeIndex::new(block)) {
            Some(above) => above.map(NodeIndex::index).collect(),
            None => vec![0],
        };
        let defined = above.iter().flat_map(|&above| params[above].iter().chain(results[above].iter().flatten()));
        let mut visible: Vec<Value> = defined.chain(&constants).chain(&params[block]).copied().collect();
        function.block(params[block].iter().copied());
        for results in &results[block] {
            let uses: Vec<Value> = (0..rng.usize(..4)).map(|_| visible[rng.usize(..visible.len())]).collect();
            random_inst(rng, &mut function, &uses, results, is_finite);
            visible.extend(results);
        }
        for &target in &successors[block] {
            let mut pick = |param: &Value| {
                let fitting = visible.iter().filter(|&&value| function.class(value) == function.class(*param));
                *rng.choice(fitting.collect::<Vec<_>>()).unwrap()
            };
            let args: Vec<Value> = params[target as usize].iter().map(&mut pick).collect();
            function.edge(Block(target), args);
        }
    }
    function
}

fn random_inst(rng: &mut Rng, function: &mut Function, uses: &[Value], results: &[Value], is_finite: bool) {
    let is_call = is_finite && rng.u8(..6) == 0;
    let mut operands = Vec::new();
    for (&value, unit) in uses.iter().zip(0..) {
        let constraint = if is_call { UseFixed(unit) } else { [Use, Use, UseAnywhere][rng.usize(..3)] };
        operands.push(Operand { value, constraint });
    }
    for (&value, unit) in results.iter().zip(1..) {
        let constraint = if is_call { DefFixed(unit) } else { [Def, DefEarly, DefReusing][rng.usize(..3)] };
        operands.push(Operand { value, constraint });
    }
    if let (Some(&source), Some(&result)) = (uses.first(), results.first())
        && is_finite
        && !is_call
        && function.class(source) == function.class(result)
    {
        operands[0].constraint = UseTied;
        operands[uses.len()].constraint = DefTied;
    }
    function.inst(operands);
    if is_call {
        function.clobber(rng.u8(..2), rng.u64(..32));
    }
}

fn proven(function: &Function, file: &RegisterFile) -> Allocation {
    let allocation = allocate(function, file).unwrap();
    assert_eq!(check(function, file, &allocation), Ok(()));
    allocation
}

#[test]
fn random_frames_are_right_and_alias_is_never_larger() {
    for seed in 0..1500 {
        let function = random_function(&mut Rng::with_seed(seed), REFERENCE + 1, false);
        let [alias, append] = [Bank::Alias, Bank::Append].map(|bank| proven(&function, &vm_file(bank)).bank_size(0));
        assert!(alias <= append, "seed {seed}");
    }
}

#[test]
fn random_functions_fit_few_registers() {
    let mut spills = 0;
    for seed in 0..3000 {
        let function = random_function(&mut Rng::with_seed(seed), 3, true);
        spills += proven(&function, &machine_file(5 + seed as u8 % 4)).spills();
    }
    assert!(spills > 1000);
}

#[test]
fn widths_that_take_turns_share_slots() {
    let mut function = Function::default();
    function.block([]);
    for class in 0..4 {
        let value = function.value(class);
        function.inst([Operand::write(value)]);
        function.inst([Operand::read(value)]);
    }
    assert_eq!(proven(&function, &vm_file(Bank::Alias)).bank_size(0), 16);
    assert_eq!(proven(&function, &vm_file(Bank::Append)).bank_size(0), 23);
}

/// A loop that updates `carried` values, each with a temporary, while `idle` values wait for its end.
fn accumulating_loop(carried: usize, idle: usize) -> (Function, Edge) {
    let mut function = Function::default();
    let mut values = |count| (0..count).map(|_| function.value(1)).collect::<Vec<_>>();
    let [waiting, first, old, new, temporaries] = [idle, carried, carried, carried, carried].map(&mut values);
    function.block([]);
    waiting.iter().chain(&first).for_each(|&value| _ = function.inst([Operand::write(value)]));
    function.edge(Block(1), first);
    function.block(old.iter().copied());
    for index in 0..carried {
        function.inst([Operand::write(temporaries[index]), Operand::read(old[index])]);
        function.inst([Operand::write(new[index]), Operand::read(temporaries[index])]);
    }
    let back = function.edge(Block(1), new);
    function.edge(Block(2), []);
    function.block([]);
    waiting.iter().for_each(|&value| _ = function.inst([Operand::read(value)]));
    (function, back)
}

#[test]
fn a_loop_has_no_moves_and_spills_only_what_it_does_not_use() {
    let (function, back) = accumulating_loop(15, 20);
    for file in [vm_file(Bank::Alias), vm_file(Bank::Append), machine_file(16)] {
        let allocation = proven(&function, &file);
        assert_eq!(allocation.moves_on(back), []);
        for inst in function.insts(Block(1)) {
            assert_eq!([allocation.moves_before(inst), allocation.moves_after(inst)], [[], []]);
        }
    }
}

#[test]
fn ten_thousand_live_values_take_one_slot_each() {
    let mut function = Function::default();
    let values: Vec<_> = (0..10_000).map(|_| function.value(0)).collect();
    function.block([]);
    values.iter().for_each(|&value| _ = function.inst([Operand::write(value)]));
    values.iter().for_each(|&value| _ = function.inst([Operand::read(value)]));
    assert_eq!(proven(&function, &vm_file(Bank::Alias)).bank_size(0), 10_000);
    assert!(proven(&function, &machine_file(16)).spills() >= 10_000 - 16);
}

#[test]
fn crowds_of_values_that_take_turns_share_slots() {
    let mut function = Function::default();
    function.block([]);
    for class in [2, 2, 0, 1, 0] {
        let values: Vec<_> = (0..1000).map(|_| function.value(class)).collect();
        values.iter().for_each(|&value| _ = function.inst([Operand::write(value)]));
        values.iter().for_each(|&value| _ = function.inst([Operand::read(value)]));
    }
    assert_eq!(proven(&function, &vm_file(Bank::Append)).bank_size(0), 7000);
    assert!(proven(&function, &vm_file(Bank::Alias)).bank_size(0) <= 5000);
}

#[test]
fn reports_a_value_without_a_definition() {
    let mut function = Function::default();
    let value = function.value(0);
    function.block([]);
    function.inst([Operand::read(value)]);
    assert_eq!(allocate(&function, &vm_file(Bank::Alias)), Err(Error::Undefined(value)));
}
