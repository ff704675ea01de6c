//! The command among pipes, full disks, odd names and huge files.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use super::{PROGRAM, folder, outcome, weir};

#[test]
fn a_closed_pipe_ends_each_command_quietly() {
    let folder = folder(PROGRAM);
    assert_eq!(outcome(&mut weir(folder.path(), &["compile", "program.mlir"])).0, 0);
    let commands: [&[&str]; 7] = [
        &["opt", "program.mlir"],
        &["compile", "program.mlir", "-o", "-"],
        &["dump", "program.wvm"],
        &["run", "program.wvm", "--function=layers", "--input=1"],
        &["completions", "zsh"],
        &["devices"],
        &["--help"],
    ];
    for arguments in commands {
        let closed = std::io::pipe().unwrap().1;
        assert_eq!(
            outcome(weir(folder.path(), arguments).stdout(closed)),
            (0, String::new(), String::new()),
            "{arguments:?}"
        );
    }
    let mut command = weir(folder.path(), &["compile", "absent.mlir"]);
    assert_eq!(command.stderr(std::io::pipe().unwrap().1).status().unwrap().code(), Some(1));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_output_whole() {
    let folder = folder(PROGRAM);
    fs::write(folder.path().join("program.wvm"), "old").unwrap();
    // Past the limit a write fails as on a full disk if the signal is ignored, and otherwise kills the process.
    for (signal, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let script = format!("{signal} ulimit -c 0; ulimit -f 1; exec \"$0\" compile program.mlir");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_weir")]).current_dir(folder.path()).stderr(Stdio::null());
        assert_eq!(command.status().unwrap().code(), status);
        assert_eq!(fs::read(folder.path().join("program.wvm")).unwrap(), b"old");
    }
}

#[test]
fn names_and_paths_need_not_be_ascii() {
    let folder = folder("");
    fs::create_dir(folder.path().join("模型 é")).unwrap();
    fs::write(folder.path().join("模型 é/größe.mlir"), PROGRAM.replace("@scalar", "@\"größe\"")).unwrap();
    assert_eq!(outcome(&mut weir(folder.path(), &["compile", "模型 é/größe.mlir"])).0, 0);
    let run = |input| outcome(&mut weir(folder.path(), &["run", "模型 é/größe.wvm", "--function=größe", input]));
    assert_eq!(run("--input=2").1, "result[0]: i32=15\n");
    assert!(run("--input=0").2.contains("模型 é/größe.mlir:4:8"));
}

#[test]
fn text_past_the_limit_is_refused_unread() {
    let folder = folder("");
    File::create(folder.path().join("huge.mlir")).unwrap().set_len(4 << 30).unwrap();
    for command in ["compile", "run", "opt"] {
        let (status, _, message) = outcome(&mut weir(folder.path(), &[command, "huge.mlir"]));
        assert!(status == 1 && message.contains("huge.mlir: text must be under 4 GiB"), "{message}");
    }
}

#[test]
fn completions_know_each_command_and_its_flags() {
    let (_, script, _) = outcome(&mut weir(folder("").path(), &["completions", "bash"]));
    assert!(["watch", "--expected-output", "x86-64-v4"].iter().all(|word| script.contains(word)));
}

#[test]
fn a_message_that_goes_to_no_terminal_has_no_colour() {
    let (status, _, message) = outcome(&mut weir(folder("func.func @f(").path(), &["compile", "program.mlir"]));
    assert!(status == 1 && message.starts_with("error: program.mlir:1:") && !message.contains('\x1b'), "{message}");
}
