//! SPIR-V and the Vulkan device. These need a device (lavapipe will do), the validation layers, `spirv-val`,
//! `spirv-opt`, `spirv-dis`, `glslangValidator` and `cc`, so they run only with `--ignored`.

mod faults;
mod folding;
mod kernels;
mod placement;
mod random;
mod shaders;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A folder to run commands in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Folder {
        std::fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// The words of `line`. Whatever uses Vulkan does so under the validation layers.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let program = words.next().unwrap();
        let mut command = Command::new(if program == "weir" { env!("CARGO_BIN_EXE_weir") } else { program });
        command.current_dir(self.0.path()).args(words).env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        command.env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
        command
    }

    /// What a command prints. It must succeed, and the layers must stay silent.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let (status, text) = outcome(&mut self.command(line));
        assert!(status == 0 && !text.contains("Validation"), "{line}\n{text}");
        text
    }

    /// The message of a command that must fail as a fault of its input does.
    #[track_caller]
    fn refusal(&self, line: &str) -> String {
        let (status, text) = outcome(&mut self.command(line));
        assert!(status == 1 && !text.contains("Validation"), "{line} ended with {status}\n{text}");
        text
    }

    /// The outcome of a command whose loader is `loader.c`.
    fn behind_stand_in(&self, line: &str, fault: &str) -> (i32, String) {
        let real = format!("-DREAL_LOADER=\"{}\"", self.run("cc -print-file-name=libvulkan.so.1").trim());
        self.write("loader.c", include_str!("loader.c"));
        self.run(&format!("cc -shared -fPIC -Wall -Wextra -Werror {real} loader.c -o libvulkan.so.1"));
        outcome(self.command(line).env("LD_LIBRARY_PATH", self.0.path()).env("WEIR_TEST_FAULT", fault))
    }

    /// Checks each `.spv` in the folder `name`, and counts them.
    fn validate_all(&self, name: &str) -> usize {
        let files = std::fs::read_dir(self.0.path().join(name)).unwrap().map(|entry| entry.unwrap().path());
        let shaders = files.filter(|path| path.extension().is_some_and(|extension| extension == "spv"));
        shaders.map(|path| self.run(&format!("spirv-val --target-env vulkan1.2 {}", path.display()))).count()
    }
}

/// The status, and all that was printed.
fn outcome(command: &mut Command) -> (i32, String) {
    let Output { status, stdout, stderr } = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    (status.code().unwrap_or(-1), String::from_utf8_lossy(&[stdout, stderr].concat()).into())
}

#[test]
#[ignore = "needs Vulkan"]
fn the_layers_are_there_and_the_device_is_listed() {
    let (_, text) = outcome(Folder::new().command("weir devices").env("VK_LOADER_DEBUG", "layer"));
    assert!(text.contains("Insert instance layer \"VK_LAYER_KHRONOS_validation\""), "{text}");
    assert!(text.contains("--vulkan-features=") && text.contains("inexact: "), "{text}");
}
