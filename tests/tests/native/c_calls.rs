//! Calls to a library that gcc builds, from the interpreter and from machine code.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use weir::Options;
use weir_runtime::{Context, ErrorKind, Imports, Result, Value};

use crate::{hosts, list, module};

/// `WEIR_C_LIBRARY` names one that is built already, for a system without a compiler.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    std::env::var_os("WEIR_C_LIBRARY").map(PathBuf::from).unwrap_or_else(|| {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/native/library.c");
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libweir_test.so");
        assert!(
            Command::new("gcc").args(["-O2", "-shared", "-fPIC", source, "-o"]).arg(&path).status().unwrap().success()
        );
        path
    })
});

#[allow(unsafe_code)]
fn linked(text: &str, options: &Options, library: &Path) -> Result<Context> {
    let (module, mut imports) = (module(text, options), Imports::default());
    // SAFETY: each function that a test calls is declared as `library.c` defines it.
    unsafe { imports.link(&module, library) }?;
    Context::with_options(&module, weir_runtime::Options { imports, ..<_>::default() })
}

/// Loads 40 vectors, passes twelve of them to C, and only then adds them all to what it returned.
fn twelve_vectors_with_forty_live(lanes: usize) -> Result<()> {
    let (ty, name) = (format!("vector<{lanes}xf32>"), format!("mix{}", 32 * lanes));
    let arguments =
        "%a, %v0, %v1, %b, %v2, %v3, %c, %v4, %x, %v5, %d, %v6, %v7, %p, %v8, %y, %e, %v9, %f, %v10, %g, %v11";
    let types = "i8, V, V, i16, V, V, i32, V, f64, V, i64, V, V, memref<?xf32>, V, f32, index, V, i32, V, i8, V"
        .replace('V', &ty);
    let loads = list(40, "\n", |at| {
        format!("%i{at} = arith.constant {} : index\n%v{at} = vector.load %p[%i{at}] : memref<?xf32>, {ty}", lanes * at)
    });
    let sums = list(40, "\n", |at| format!("%s{} = arith.addf %s{at}, %v{at} : {ty}", at + 1));
    let text = format!(
        "func.func private @{name}({types}) -> {ty}
         func.func @main(%p: memref<?xf32>, %a: i8, %b: i16, %c: i32, %d: i64, %e: index, %f: i32, %g: i8, %x: f64, %y: f32)
             -> ({ty}, f32) {{
           {loads}
           %s0 = func.call @{name}({arguments}) : ({types}) -> {ty}
           {sums}
           %scalars = memref.load %p[%i0] : memref<?xf32>
           return %s40, %scalars : {ty}, f32
         }}"
    );
    let data: Vec<f32> = (0..40 * lanes).map(|at| (at * 7 % 23) as f32).collect();
    let weight = |vector: usize| if vector < 12 { vector as f32 + 2.0 } else { 1.0 };
    let expected: Vec<f32> =
        (0..lanes).map(|lane| (0..40).map(|at| weight(at) * data[at * lanes + lane]).sum()).collect();
    for options in hosts() {
        let integers =
            [(-1i8).into(), (-20i16).into(), 300.into(), (-4000i64).into(), 5i64.into(), (-60).into(), (-7i8).into()];
        let arguments =
            [Value::from_slice(&[data.len()], &data)?].into_iter().chain(integers).chain([0.5f64.into(), 2f32.into()]);
        let results = linked(&text, &options, &LIBRARY)?.call("main", arguments)?;
        assert_eq!(results[0].as_slice::<f32>()?, expected, "{options:?}");
        assert_eq!(results[1].item::<f32>()?, (-1 - 40 + 900 - 16000 + 25 - 360 - 49 + 4 + 18) as f32, "{options:?}");
    }
    Ok(())
}

#[test]
fn twelve_m256() {
    match twelve_vectors_with_forty_live(8) {
        Ok(()) => assert!(is_x86_feature_detected!("avx")),
        Err(error) => assert!(!is_x86_feature_detected!("avx") && error.message().contains("needs AVX"), "{error}"),
    }
}

#[test]
fn twelve_m512() {
    match twelve_vectors_with_forty_live(16) {
        Ok(()) => assert!(is_x86_feature_detected!("avx512f")),
        Err(error) => {
            assert!(!is_x86_feature_detected!("avx512f") && error.message().contains("needs AVX-512"), "{error}")
        }
    }
}

#[test]
fn results_of_each_class_come_back() {
    let text = "func.func private @twice(vector<4xi32>) -> vector<4xi32>
func.func private @low_byte(i64) -> i8
func.func private @halve(f64) -> f64
func.func @main(%v: vector<4xi32>, %n: i64, %x: f64) -> (vector<4xi32>, i64, f64) {
  %w = func.call @twice(%v) : (vector<4xi32>) -> vector<4xi32>
  %byte = func.call @low_byte(%n) : (i64) -> i8
  %m = arith.extui %byte : i8 to i64
  %y = func.call @halve(%x) : (f64) -> f64
  return %w, %m, %y : vector<4xi32>, i64, f64
}";
    let vector = |lanes: [i32; 4]| Value::from_vec(&[4], lanes.into()).unwrap();
    for options in hosts().chain([Options { vm_extensions: "f64".parse().unwrap(), ..Options::default() }]) {
        let results = linked(text, &options, &LIBRARY)
            .unwrap()
            .call("main", [vector([1, 2, 3, -4]), (-2i64).into(), 5f64.into()]);
        assert_eq!(results.unwrap(), [vector([2, 4, 6, -8]), 254i64.into(), 2.5f64.into()]);
    }
}

#[test]
fn a_missing_library_or_symbol_and_a_type_that_c_lacks_are_errors_at_load() {
    let calling = |name: &str, results: &str, bound: &str| {
        format!(
            "func.func private @{name}() -> ({results})\nfunc.func @main() {{\n{bound}func.call @{name}() : () -> ({results})\nreturn\n}}"
        )
    };
    for options in hosts() {
        for (text, library, cause) in [
            (calling("pair", "", ""), Path::new("/no/such/library.so"), "cannot load the library /no/such/library.so"),
            (calling("absent", "", ""), &LIBRARY, "nothing defines the import @absent"),
            (calling("pair", "i32, i32", "%r:2 = "), &LIBRARY, "returns one scalar or vector at most"),
            (calling("pair", "vector<3xf32>", "%r = "), &LIBRARY, "C has no type for vector<3xf32>"),
        ] {
            let error = linked(&text, &options, library).err().unwrap();
            assert!(error.kind() == ErrorKind::Import && error.message().contains(cause), "{error}");
        }
    }
}
