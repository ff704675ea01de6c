//! The cost of an edit follows its size, and its outcome is that of a cold build.

use weir::{Banks, Compiler, CpuLevel, Options, Step};

use super::PROGRAM;

fn options() -> Options {
    Options { cpu: vec![CpuLevel::X86_64V3], ..Options::default() }
}

/// The steps that run again after a change, with kernels counted and not named.
fn work_after(change: impl FnOnce(&mut Compiler)) -> String {
    let mut compiler = Compiler::new("program.mlir", PROGRAM, &options());
    compiler.compile().unwrap();
    change(&mut compiler);
    compiler.compile().unwrap();
    let step =
        |(step, name): &(Step, _)| if *step == Step::Kernel { "Kernel".into() } else { format!("{step:?}:{name}") };
    compiler.work().iter().map(step).collect::<Vec<_>>().join(" ")
}

fn work_after_edit(old: &str, new: &str) -> String {
    work_after(|compiler| compiler.set_text(PROGRAM.replacen(old, new, 1)))
}

#[test]
fn an_edit_reaches_only_its_function_and_those_that_inlined_it() {
    assert_eq!(work_after_edit("constant 2", "constant 3"), "Parse:kept Verify:kept Flow:kept Host:kept");
    assert_eq!(work_after_edit("constant 7", "constant 8"), "Parse:small Verify:small Flow:scalar Host:scalar");
}

#[test]
fn comments_blank_lines_new_names_and_moves_rerun_no_pass() {
    assert_eq!(work_after_edit("// Größe", "\n\n// Size"), "");
    assert_eq!(work_after_edit("  %six", "\n  // Half a dozen.\n  %six"), "Parse:kept");
    assert_eq!(work_after(|compiler| compiler.set_text(PROGRAM.replace("%six", "%half"))), "Parse:kept");
    let (first, last) = PROGRAM.split_at(PROGRAM.find("func.func @layers").unwrap());
    assert_eq!(work_after(|compiler| compiler.set_text(format!("{last}{}", first.split_once('\n').unwrap().1))), "");
}

#[test]
fn the_other_kernels_of_a_function_are_reused() {
    assert_eq!(
        work_after_edit("stablehlo.negate", "stablehlo.floor"),
        "Parse:layers Verify:layers Flow:layers Host:layers Kernel"
    );
}

#[test]
fn a_flag_reruns_only_what_it_affects() {
    let with = |options: Options| work_after(|compiler| compiler.set_options(&options));
    assert_eq!(with(options()), "");
    assert_eq!(with(Options { register_banks: Banks::Append, ..options() }), "Host:kept Host:layers Host:scalar");
    assert_eq!(with(Options { cpu: vec![CpuLevel::X86_64V4], ..options() }), "Kernel Kernel");
}

#[test]
fn an_edit_cancels_the_work_on_a_snapshot() {
    let mut compiler = Compiler::new("program.mlir", PROGRAM, &options());
    let snapshot = compiler.snapshot();
    let worker = std::thread::spawn(move || snapshot.run(|compiler| while compiler.compile().is_ok() {}));
    compiler.set_text(PROGRAM.replace("constant 2", "constant 3"));
    assert_eq!(worker.join().unwrap(), None);
    compiler.compile().unwrap();
}

fn random_edit(text: &str, rng: &mut fastrand::Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let [at, other] = [(); 2].map(|()| rng.usize(..lines.len()));
    match rng.u8(..10) {
        0 => drop(lines.remove(at)),
        1 => lines.swap(at, other),
        2 => lines.insert(at, ["", "// é", "}", "func.func @extra() { return }", "#map = 1"][rng.usize(..5)].into()),
        3 => lines[at] = lines[at].chars().take(rng.usize(..40)).collect(),
        4 => lines.rotate_left(text.lines().position(|line| line == "}").map_or(0, |end| end + 1)),
        _ => {
            let changes = [
                ("constant ", "constant 1"),
                ("addi", "xori"),
                ("abs", "ceil"),
                ("negate", "abs"),
                (" attributes {no_inline}", ""),
                ("private ", ""),
                ("i32", "i64"),
                ("@small", "@kept"),
            ];
            let (old, new) = changes[rng.usize(..changes.len())];
            return text.replacen(old, new, [1, usize::MAX][rng.usize(..2)]);
        }
    }
    lines.join("\n")
}

/// `EDITS=1000` makes a longer run.
#[test]
fn after_any_edit_the_module_or_the_messages_are_those_of_a_cold_build() {
    let original = PROGRAM.replace("64x64", "4x4");
    let mut compiler = Compiler::new("program.mlir", &*original, &options());
    let (mut rng, mut last_good, mut built) = (fastrand::Rng::with_seed(5), original.clone(), 0);
    let edits = std::env::var("EDITS").map_or(150, |count| count.parse().unwrap());
    for round in 0..edits {
        let base = [&*last_good, &last_good, compiler.text()][rng.usize(..3)];
        let text = random_edit(if round % 30 == 0 { &original } else { base }, &mut rng);
        compiler.set_text(&*text);
        let outcome = compiler.compile();
        assert!(outcome == Compiler::new("program.mlir", &*text, &options()).compile(), "after edit {round}:\n{text}");
        if outcome.is_ok() {
            (last_good, built) = (text, built + 1);
        }
    }
    assert!(built > edits / 5 && built < edits, "{built} of {edits} edits were valid");
}
