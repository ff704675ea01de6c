//! What register allocation makes of frames and moves.

use weir::{Banks, Compiler, Extensions, Options};
use weir_format::{Attribute, Image, Instruction, Opcode};
use weir_tests::random::{Floats, Program};

use super::{compile, context, number, portable};

fn frames(text: &str, register_banks: Banks) -> Vec<u64> {
    let bytes = compile(text, &Options { register_banks, ..portable() });
    Image::read(&bytes).unwrap().functions.iter().map(|it| it.body.as_ref().unwrap().frame_bytes()).collect()
}

/// The instructions from the target of the last jump back to that jump.
fn loop_body(text: &str) -> Vec<Instruction> {
    let bytes = compile(text, &portable());
    let code = weir_format::decode(&Image::read(&bytes).unwrap().functions[0].body.as_ref().unwrap().code).unwrap();
    let span = |(end, it): (usize, &Instruction)| Some(it.attribute(Attribute::Target)? as usize..=end);
    code[code.iter().enumerate().filter_map(span).rfind(|span| !span.is_empty()).unwrap()].to_vec()
}

#[test]
fn alias_is_smaller_where_widths_take_turns() {
    let text = "
        func.func @main(%a: i32, %b: i32, %c: i32, %d: i32) -> i64 {
          %ab = arith.muli %a, %b : i32
          %cd = arith.muli %c, %d : i32
          %x = arith.extsi %ab : i32 to i64
          %y = arith.extui %cd : i32 to i64
          %result = arith.muli %x, %y : i64
          return %result : i64
        }";
    assert!(frames(text, Banks::Alias) < frames(text, Banks::Append));
}

#[test]
fn alias_is_never_larger() {
    for seed in 0..8 {
        let text = Program::new(seed, Floats::of_seed(seed)).to_string();
        let [alias, append] = [Banks::Alias, Banks::Append].map(|banks| frames(&text, banks));
        assert!(alias.iter().zip(&append).all(|(alias, append)| alias <= append), "seed {seed}");
    }
}

fn counted_loop(yielded: &str) -> String {
    format!(
        "func.func @main(%n: i64, %x: i64, %y: i64) -> i64 {{
          %zero = arith.constant 0 : i64
          %one = arith.constant 1 : i64
          %end:2 = scf.for %i = %zero to %n step %one iter_args(%a = %x, %b = %y) -> (i64, i64) : i64 {{
            %sum = arith.addi %a, %b : i64
            %mixed = arith.xori %b, %i : i64
            scf.yield {yielded} : i64, i64
          }}
          %difference = arith.subi %end#0, %end#1 : i64
          return %difference : i64
        }}"
    )
}

#[test]
fn a_loop_whose_values_die_in_turn_has_no_move() {
    let opcodes: Vec<_> = loop_body(&counted_loop("%sum, %mixed")).iter().map(|it| it.opcode).collect();
    assert_eq!(opcodes, [Opcode::Add, Opcode::Xor, Opcode::Add, Opcode::Branch]);
}

#[test]
fn values_that_trade_places_move_through_a_spare_slot() {
    let text = counted_loop("%b, %a");
    assert_eq!(loop_body(&text).iter().filter(|it| it.opcode == Opcode::Move).count(), 3);
    assert_eq!([3, 4].map(|rounds| number(&mut context(&text), "main", &[rounds, 10, 1]).unwrap()), [-9, 9]);
}

#[test]
fn thousands_of_values_can_be_live_at_once() {
    let count = 3000;
    let defined = (1..=count).map(|i| format!("%v{i} = arith.addi %v{}, %v0 : i64\n", i - 1));
    let summed = (1..=count).map(|i| format!("%s{i} = arith.xori %s{}, %v{} : i64\n", i - 1, count + 1 - i));
    let body: String = defined.chain(summed).collect();
    let text = format!("func.func @main(%v0: i64, %s0: i64) -> i64 {{\n{body}return %s{count} : i64 }}");
    let expected = (2..=count + 1).fold(0, |sum, multiple| sum ^ (7 * multiple));
    assert_eq!(number(&mut context(&text), "main", &[7, 0]).unwrap(), expected);
    assert!(frames(&text, Banks::Alias)[0] <= 8 * (count as u64 + 2));
}

#[test]
fn a_module_lists_only_the_extensions_that_it_uses() {
    let listed = |vm_extensions| {
        Image::read(&compile(&counted_loop("%b, %sum"), &Options { vm_extensions, ..portable() })).unwrap().extensions
    };
    assert_eq!([Extensions::ALL, Extensions::NONE].map(|allowed| listed(allowed).to_string()), ["i64", "none"]);
}

#[test]
fn vm_text_compiles_to_the_same_code_before_and_after_allocation() {
    let code = |text: &str| -> Vec<Vec<u8>> {
        let bytes = compile(text, &portable());
        Image::read(&bytes).unwrap().functions.iter().map(|it| it.body.as_ref().unwrap().code.to_vec()).collect()
    };
    for seed in 0..4 {
        let source = Program::new(seed, Floats::of_seed(seed)).to_string();
        let compiler = Compiler::new("test.mlir", &*source, &portable());
        let (expected, mut ir) = (code(&source), compiler.input().unwrap());
        for pass in weir::pipeline::PASSES {
            ir = compiler.run_pass(pass, &ir).unwrap();
            let text = compiler.print(&ir, false, false);
            assert!(!text.contains("vm.func") || code(&text) == expected, "seed {seed}, after {}", pass.name);
        }
    }
}
