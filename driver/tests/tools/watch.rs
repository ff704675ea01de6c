//! `weir watch` through every way of saving.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::{PROGRAM, folder, outcome, weir};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn each_save_gives_one_line_and_a_failure_keeps_the_module() {
    let folder = folder(PROGRAM);
    let (source, draft) = (folder.path().join("program.mlir"), folder.path().join("draft"));
    let mut watch = weir(folder.path(), &["watch", "program.mlir", "-o", "out.wvm"]);
    let mut watch = Running(watch.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(watch.0.stdout.take().unwrap()).lines();
    let mut expect = |words: &str, result: i32| {
        let line = lines.next().unwrap().unwrap();
        assert!(line.contains(words), "{line}");
        let printed = outcome(&mut weir(folder.path(), &["run", "out.wvm", "--function=scalar", "--input=1"])).1;
        assert_eq!(printed, format!("result[0]: i32={result}\n"));
    };
    expect("parsed 4 items", 19);
    fs::write(&source, PROGRAM.replace("constant 2", "constant 3")).unwrap();
    expect("parsed 1 item, compiled 1 function (@kept) and 0 kernels", 25);
    fs::write(&draft, PROGRAM.replace("constant 2", "constant 4")).unwrap();
    fs::rename(&draft, &source).unwrap();
    expect("built out.wvm", 31);
    fs::write(&source, PROGRAM.replace("arith.muli", "arith.mu")).unwrap();
    expect("out.wvm is unchanged: program.mlir:11:13: unknown op", 31);
    fs::remove_file(&source).unwrap();
    expect("cannot read program.mlir", 31);
    fs::write(&source, PROGRAM).unwrap();
    expect("built out.wvm", 19);
}
