//! `weir compile` and `weir opt` as a user meets them: files, messages and exit statuses.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const DOUBLE: &str = "func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = stablehlo.add %x, %x : tensor<3xf32>
  return %y : tensor<3xf32>
}";

fn weir(folder: &Path, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_weir")).current_dir(folder).args(args).output().unwrap()
}

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("double.mlir"), DOUBLE).unwrap();
    folder
}

fn assert_fails(output: Output, status: i32, words: &[&str]) {
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(status) && words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn compiles_beside_the_source_and_runs() {
    let folder = folder();
    assert!(weir(folder.path(), &["compile", "double.mlir"]).status.success());
    assert_eq!(
        weir(folder.path(), &["run", "double.wvm", "--input=3xf32=1 2 3.5"]).stdout,
        b"result[0]: 3xf32=2 4 7\n"
    );
}

#[test]
fn a_failed_compile_keeps_the_old_output() {
    let folder = folder();
    fs::write(folder.path().join("bad.mlir"), DOUBLE.replace("add", "plus")).unwrap();
    fs::write(folder.path().join("out.wvm"), "old").unwrap();
    assert_fails(
        weir(folder.path(), &["compile", "bad.mlir", "-o", "out.wvm"]),
        1,
        &["bad.mlir:2:8", "unknown op", "%y = stablehlo.plus"],
    );
    assert_eq!(fs::read(folder.path().join("out.wvm")).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn faults_of_files_and_flags_are_named() {
    let folder = folder();
    fs::write(folder.path().join("binary.mlir"), b"ML\xEFR\x01").unwrap();
    fs::write(folder.path().join("empty.mlir"), "").unwrap();
    assert_fails(weir(folder.path(), &["compile", "empty.mlir"]), 1, &["empty.mlir:1:1", "no functions"]);
    assert_fails(weir(folder.path(), &["compile", "absent.mlir"]), 1, &["absent.mlir", "No such file"]);
    assert_fails(weir(folder.path(), &["compile", "binary.mlir"]), 1, &["binary.mlir", "MLIR bytecode"]);
    assert_fails(weir(folder.path(), &["compile", "double.mlir", "-o", "absent/out.wvm"]), 1, &["absent/out.wvm"]);
    assert_fails(weir(folder.path(), &["compile", "double.mlir", "-o", "./double.mlir"]), 1, &["replace its source"]);
    assert_fails(weir(folder.path(), &["opt", "double.mlir", "--passes=melt"]), 2, &["melt", "fuse"]);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_a_link_is_followed() {
    use std::os::unix::fs::{FileTypeExt, symlink};
    let folder = folder();
    let (pipe, link) = (folder.path().join("pipe"), folder.path().join("link.wvm"));
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    symlink("real.wvm", &link).unwrap();
    let piped = std::thread::scope(|scope| {
        let reader = scope.spawn(|| fs::read(&pipe).unwrap());
        assert!(
            ["pipe", "link.wvm"]
                .iter()
                .all(|output| weir(folder.path(), &["compile", "double.mlir", "-o", output]).status.success())
        );
        reader.join().unwrap()
    });
    assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo() && link.is_symlink());
    assert_eq!(piped, fs::read(folder.path().join("real.wvm")).unwrap());
}

#[test]
fn every_dump_parses_back() {
    let folder = folder();
    let flags = ["--mlir-print-ir-after-all", "--mlir-print-ir-tree-dir=dumps", "--verify-each"];
    assert!(weir(folder.path(), &[&["compile", "double.mlir"], &flags[..]].concat()).status.success());
    let dumps: Vec<_> = fs::read_dir(folder.path().join("dumps")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(dumps.len(), weir::pipeline::PASSES.len());
    assert!(dumps.iter().all(|dump| weir(folder.path(), &["opt", dump.to_str().unwrap()]).status.success()));
}

#[test]
fn a_function_may_end_as_a_stablehlo_region_does() {
    let compile = |end: &str| {
        let text = format!("func.func @f(%x: tensor<i1>) -> tensor<i1> {{\n  {end} %x : tensor<i1>\n}}");
        weir::Compiler::new("f.mlir", text, &weir::Options::default()).compile().unwrap()
    };
    assert_eq!(compile("stablehlo.return"), compile("func.return"));
}
