//! Small work runs as one kernel with the loops and branches around it, and changes large tensors in place.

use weir::pipeline::Level;
use weir::{Device, Options};
use weir_runtime::{Context, Value, Work};

use crate::compile;

const LENGTH: usize = 100_000;

/// A loop over `%i` from 1 up to `%n`, whose `step` makes `%next` from the table `%t`.
fn table_loop(step: &str) -> String {
    let text = format!(
        "func.func @main(%table: TABLE, %n: I) -> TABLE {{
           %one = stablehlo.constant dense<1> : I
           %last:2 = stablehlo.while(%i = %one, %t = %table) : I, TABLE cond {{
             %goes_on = stablehlo.compare LT, %i, %n : (I, I) -> tensor<i1>
             stablehlo.return %goes_on : tensor<i1>
           }} do {{
             %before = stablehlo.subtract %i, %one : I
             %old = stablehlo.dynamic_slice %t, %before, sizes = [1] : (TABLE, I) -> tensor<1xi32>
             %counter = stablehlo.reshape %i : (I) -> tensor<1xi32>
             %new = stablehlo.add %old, %counter : tensor<1xi32>
             %is_early = stablehlo.compare LT, %i, %early : (I, I) -> tensor<i1>
             {step}
             %after = stablehlo.add %i, %one : I
             stablehlo.return %after, %next : I, TABLE
           }}
           return %last#1 : TABLE
         }}"
    );
    let update = "stablehlo.dynamic_update_slice %t, %new, %i : (TABLE, tensor<1xi32>, I) -> TABLE";
    let text =
        text.replace("%last:2 =", "%early = stablehlo.constant dense<700> : I\n%last:2 =").replace("UPDATE", update);
    text.replace("TABLE", &format!("tensor<{LENGTH}xi32>")).replace(" I", " tensor<i32>").replace("(I", "(tensor<i32>")
}

/// The table after 1,000 steps, the dispatches that those took, and the fuel that they burnt.
fn run(text: &str, device: Device) -> (Vec<i32>, u64, u64) {
    const FUEL: u64 = 1 << 40;
    let module =
        weir_tests::load(Default::default(), &compile(text, &Options { device, ..Options::default() })).unwrap();
    let options = weir_runtime::Options { profile: true, fuel: Some(FUEL), ..Default::default() };
    let mut context = Context::with_options(&module, options).unwrap();
    let table = Value::from_vec(&[LENGTH], vec![5; LENGTH]).unwrap();
    let results = context.call("main", [table.view(), 1000.into()]).unwrap();
    assert!(table.as_slice::<i32>().unwrap().iter().all(|&entry| entry == 5), "the argument has changed");
    let dispatches = context.take_profile().iter().filter(|time| time.work == Work::Kernel).map(|time| time.runs).sum();
    (results[0].as_slice().unwrap().into(), dispatches, FUEL - context.fuel().unwrap())
}

/// The table whose entries below `end` are each the one before, plus their position.
fn filled_below(end: usize) -> Vec<i32> {
    (0..LENGTH).map(|at| if at < end { 5 + (at * (at + 1) / 2) as i32 } else { 5 }).collect()
}

#[test]
fn a_loop_that_changes_a_few_elements_is_one_dispatch_and_copies_nothing() {
    let steps = [
        ("%next = UPDATE", 1000),
        (
            "%u = UPDATE\n%v = stablehlo.dynamic_update_slice %t, %old, %before : (TABLE, tensor<1xi32>, I) -> TABLE
             %next = stablehlo.select %is_early, %u, %v : tensor<i1>, TABLE",
            700,
        ),
        ("%u = UPDATE\n%next = stablehlo.select %is_early, %u, %t : tensor<i1>, TABLE", 700),
        (
            "%next = \"stablehlo.if\"(%is_early) ({ %u = UPDATE\nstablehlo.return %u : TABLE },
               { stablehlo.return %t : TABLE }) : (tensor<i1>) -> TABLE",
            700,
        ),
    ];
    for ((step, end), device) in steps.into_iter().flat_map(|step| [(step, Device::Cpu), (step, Device::Vm)]) {
        let (table, dispatches, fuel) = run(&table_loop(step), device);
        assert!(table == filled_below(end), "{step}");
        assert_eq!(dispatches, 1, "{step}");
        // A pass over the table in each step would burn millions.
        assert!(fuel < 100_000, "{fuel} for {step}");
    }
}

#[test]
fn a_loop_carries_the_element_that_it_has_just_stored() {
    let text = crate::text_at(weir::pipeline::Level::Hal, &table_loop("%next = UPDATE"), &Options::default());
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    assert!(lines.windows(2).any(|pair| pair[0] == "} else {" && pair[1].contains("memref.load")), "{text}");
}

#[test]
fn a_select_updates_a_table_of_any_size_in_place() {
    let step = "%u = UPDATE\n%next = stablehlo.select %is_early, %u, %t : tensor<i1>, TABLE";
    let (table, _, fuel) = run(&table_loop(step).replace(&format!("{LENGTH}xi32"), "?xi32"), Device::Vm);
    assert!(table == filled_below(700));
    assert!(fuel < 200_000, "{fuel}");
}

#[test]
fn a_loop_with_large_work_stays_on_the_host_where_threads_share_that() {
    let step = "%u = UPDATE
        %real = stablehlo.convert %u : (TABLE) -> tensor<100000xf64>
        %square = stablehlo.multiply %real, %real : tensor<100000xf64>
        %root = stablehlo.sqrt %square : tensor<100000xf64>
        %next = stablehlo.convert %root : (tensor<100000xf64>) -> TABLE";
    let (table, dispatches, _) = run(&table_loop(step), Device::Cpu);
    assert!(table == filled_below(1000));
    assert!(dispatches >= 999);
}

#[test]
fn an_update_copies_a_tensor_whose_size_only_the_host_knows() {
    let text = "
    func.func @main(%x: tensor<74x?xi32>, %y: tensor<?x1xi32>, %new: tensor<47x1xi32>, %at: tensor<i32>) -> tensor<74x?xi32> {
      %t = stablehlo.multiply %x, %y : (tensor<74x?xi32>, tensor<?x1xi32>) -> tensor<74x?xi32>
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %last:2 = stablehlo.while(%i = %zero, %old = %t) : tensor<i32>, tensor<74x?xi32> cond {
        %goes_on = stablehlo.compare LT, %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %goes_on : tensor<i1>
      } do {
        %u = stablehlo.dynamic_update_slice %old, %new, %at, %i
          : (tensor<74x?xi32>, tensor<47x1xi32>, tensor<i32>, tensor<i32>) -> tensor<74x?xi32>
        %sum = stablehlo.add %old, %u : tensor<74x?xi32>
        %next = stablehlo.add %i, %one : tensor<i32>
        stablehlo.return %next, %sum : tensor<i32>, tensor<74x?xi32>
      }
      return %last#1 : tensor<74x?xi32>
    }";
    let column = |length: usize, entry: i32| Value::from_vec(&[length, 1], vec![entry; length]).unwrap();
    let arguments = [column(74, 3), column(74, 3), column(47, 7), 1.into()];
    let results = crate::context(text, &Options::default(), 1).call("main", arguments).unwrap();
    let expected: Vec<_> = (0..74).map(|row| if (1..48).contains(&row) { 16 } else { 18 }).collect();
    assert_eq!(results[0].as_slice::<i32>().unwrap(), expected);
}

#[test]
fn an_index_that_counts_is_tested_for_its_sign_only_if_it_may_be_negative() {
    // The sum of 20 elements from `first` on, of 0 to 29. A negative index counts from the end, as in JAX.
    for (first, expected, is_tested) in [(0, 190, false), (11, 409, false), (-1, 200, true), (i32::MAX, 29, true)] {
        let text = format!(
            "func.func @main(%x: tensor<30xi32>) -> INT {{
               %zero = stablehlo.constant dense<0> : INT
               %one = stablehlo.constant dense<1> : INT
               %first = stablehlo.constant dense<{first}> : INT
               %end = stablehlo.constant dense<20> : INT
               %length = stablehlo.constant dense<30> : INT
               %last:3 = stablehlo.while(%i = %zero, %at = %first, %sum = %zero) : INT, INT, INT cond {{
                 %goes_on = stablehlo.compare LT, %i, %end : (INT, INT) -> tensor<i1>
                 stablehlo.return %goes_on : tensor<i1>
               }} do {{
                 %is_negative = stablehlo.compare LT, %at, %zero : (INT, INT) -> tensor<i1>
                 %from_end = stablehlo.add %at, %length : INT
                 %index = stablehlo.select %is_negative, %from_end, %at : tensor<i1>, INT
                 %slice = stablehlo.dynamic_slice %x, %index, sizes = [1] : (tensor<30xi32>, INT) -> tensor<1xi32>
                 %term = stablehlo.reshape %slice : (tensor<1xi32>) -> INT
                 %next_i = stablehlo.add %i, %one : INT
                 %next_at = stablehlo.add %at, %one : INT
                 %next_sum = stablehlo.add %sum, %term : INT
                 stablehlo.return %next_i, %next_at, %next_sum : INT, INT, INT
               }}
               return %last#2 : INT
             }}"
        )
        .replace("INT", "tensor<i32>");
        let x = Value::from_vec(&[30], (0..30).collect::<Vec<i32>>()).unwrap();
        let results = crate::context(&text, &Options::default(), 1).call("main", [x]).unwrap();
        assert_eq!(results[0].as_slice::<i32>().unwrap(), [expected]);
        let hal = crate::text_at(Level::Hal, &text, &Options::default());
        assert_eq!(hal.contains("arith.select"), is_tested, "{hal}");
    }
}
