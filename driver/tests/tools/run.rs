//! `weir run`, `bench`, `check` and `dump`.

use serde_json::Value;

use super::{PROGRAM, folder, outcome, weir};

const SCALAR: [&str; 3] = ["run", "program.mlir", "--function=scalar"];
const LAYERS: [&str; 4] = ["run", "program.mlir", "--function=layers", "--input=64x64xf32=0.5"];

#[test]
fn a_trap_shows_the_lines_of_inlined_calls_too() {
    let (status, _, message) = outcome(weir(folder(PROGRAM).path(), &SCALAR).arg("--input=0"));
    let expected = "error: integer division by zero
  at program.mlir:4:8 in @small
      %y = arith.divsi %seven, %x : i32
  at program.mlir:17:8 in @scalar
      %a = func.call @small(%x) : (i32) -> i32\n";
    assert_eq!((status, &*message), (1, expected));
}

#[test]
fn a_fault_also_names_the_line_of_the_exported_program() {
    let text = PROGRAM.replace("%seven, %x : i32", "%seven, %x : i32 loc(#at)") + "#at = loc(\"model.py\":12:4)";
    let trap = outcome(weir(folder(&text).path(), &SCALAR).arg("--input=0")).2;
    assert!(trap.contains("at program.mlir:4:8 in @small") && trap.contains("at model.py:12:4 in @small"), "{trap}");
    let refusal = outcome(&mut weir(folder(&text.replace("divsi", "divf")).path(), &SCALAR)).2;
    assert!(refusal.contains("program.mlir:4:8") && refusal.contains("(from model.py:12:4)"), "{refusal}");
}

#[test]
fn each_fault_has_its_status_and_its_cause() {
    let folder = folder(PROGRAM);
    let cases: [(&[&str], i32, &str); 8] = [
        (&[], 1, "expected 1 values, but got 0"),
        (&["--input=2.5"], 1, "`2.5` is not a value of i32"),
        (&["--input=2xi32=1"], 1, "expected i32, but got 2xi32"),
        (&["--input=@absent.npy"], 1, "cannot read absent.npy"),
        (&["--input=1", "--expected_output=18"], 1, "result[0] differs: it is 19, expected 18"),
        (&["--input=1", "--fuel=1"], 1, "out of fuel"),
        (&["--input=1", "--runtime-extensions=i65"], 2, "unknown extension `i65`"),
        (&["--input=1", "--sandbox", "--cpu=x86-64-v3"], 1, "machine code"),
    ];
    for (flags, status, cause) in cases {
        let found = outcome(weir(folder.path(), &SCALAR).args(flags));
        assert!(found.0 == status && found.2.contains(cause), "{flags:?}: {found:?}");
    }
}

#[test]
fn results_go_to_files_that_inputs_and_expectations_read() {
    let folder = folder(PROGRAM);
    for (output, expected) in
        [("--output=@y.npy", "@y.npy"), ("--output=@y.bin", "64x64xf32=@y.bin"), ("--output=-", "-512")]
    {
        assert_eq!(outcome(weir(folder.path(), &LAYERS).arg(output)).0, 0);
        assert_eq!(outcome(weir(folder.path(), &LAYERS).arg(format!("--expected-output={expected}"))).0, 0);
    }
    let mut archive = zip::ZipWriter::new(std::fs::File::create(folder.path().join("y.npz")).unwrap());
    archive.start_file("arr_0.npy", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::copy(&mut std::fs::File::open(folder.path().join("y.npy")).unwrap(), &mut archive).unwrap();
    archive.finish().unwrap();
    let (_, printed, _) = outcome(weir(folder.path(), &LAYERS[..3]).arg("--input=@y.npz"));
    assert!(printed.starts_with("result[0]: 64x64xf32=[549755800000 549755800000 "), "{printed:.80}");
}

#[test]
fn a_profile_has_a_row_and_an_event_for_each_dispatch() {
    let folder = folder(PROGRAM);
    let (_, _, table) = outcome(weir(folder.path(), &LAYERS).arg("--profile=trace.json"));
    let trace: Value = serde_json::from_slice(&std::fs::read(folder.path().join("trace.json")).unwrap()).unwrap();
    let events = &trace["traceEvents"].as_array().unwrap()[1..];
    assert!(events.len() >= 2 && events.len() == table.lines().count() - 3, "{table}");
    assert!(table.ends_with(&format!("calls: 1; dispatches: {}\n", events.len())), "{table}");
    assert!(
        events.iter().all(|event| table.contains(event["args"]["source"].as_str().unwrap()))
            && table.contains("stablehlo.")
    );
}

#[test]
fn a_profile_has_the_library_and_the_host_code_too() {
    let folder = folder(
        "func.func @main(%a: tensor<40x40xf32>) -> tensor<40x40xf32> {
           %l = stablehlo.cholesky %a, lower = true : tensor<40x40xf32>
           return %l : tensor<40x40xf32>
         }",
    );
    let (_, _, table) = outcome(&mut weir(folder.path(), &["run", "program.mlir", "--input=40x40xf32=1", "--profile"]));
    let row = |name: &str| table.lines().find(|row| row.contains(name)).unwrap_or_else(|| panic!("{table}"));
    assert!(row("import weir.potrf").contains("program.mlir:2:"), "{table}");
    assert!(row("host code of @main").contains("program.mlir:"), "{table}");
    let shares = table.lines().filter_map(|row| row.split_once('%')?.0.trim().parse::<f64>().ok());
    assert!((shares.sum::<f64>() - 100.0).abs() < 0.2, "{table}");
}

#[test]
fn bench_and_dump_print_json() {
    let folder = folder(PROGRAM);
    let json =
        |arguments: &[&str]| serde_json::from_str::<Value>(&outcome(&mut weir(folder.path(), arguments)).1).unwrap();
    let figures = json(&["bench", "program.mlir", "--function=scalar", "--input=1", "--seconds=0", "--json"]);
    assert!(figures["calls"] == 3 && figures["median_ns"].is_u64());
    outcome(&mut weir(folder.path(), &["compile", "program.mlir", "--device=vm", "--vm-extensions=f32,v128"]));
    let module = json(&["dump", "program.wvm", "--json"]);
    assert_eq!(module["extensions"], serde_json::json!(["f32", "v128"]));
    assert!(
        module["functions"][0]["name"] == "kept"
            && module["functions"][0]["frame_bytes"] == 4
            && module["kernels"][0]["device"] == "vm"
    );
}

#[test]
fn check_counts_each_test_alone() {
    let test = |name: &str, body: &str| {
        format!("func.func @{name}() {{\n  %x = arith.constant 1 : i32\n  {body}\n  return\n}}\n")
    };
    let tests = [
        ("good", "check.expect_true(%x) : i32"),
        ("wrong", "check.expect_false(%x) : i32"),
        ("ill_typed", "%y = arith.addf %x, %x : i32"),
    ];
    let text =
        tests.map(|(name, body)| test(name, body)).concat() + "// -----\n" + &test("unreadable", "%y = nonsense");
    let (status, report, _) = outcome(&mut weir(folder(&text).path(), &["check", "."]));
    assert_eq!((status, report.lines().last()), (1, Some("1 passed, 3 failed")));
    assert_eq!(report.lines().filter(|line| line.starts_with("FAIL ./program.mlir")).count(), 3);
    assert!(report.contains("program.mlir:8:3") && report.contains("program.mlir:19:8"), "{report}");
    assert_eq!(outcome(&mut weir(folder(PROGRAM).path(), &["check", "."])).0, 1);
}
