//! The shaders in `tests/shaders` go through import, `fold` and export.

use weir_format::{Formula, Image, Term, Variant};

use crate::{Folder, repository};

/// Builds each as `NAME.spv`, and returns the names.
fn build(folder: &Folder) -> Vec<String> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(repository("tests/shaders")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        // Every other one is SPIR-V 1.0, whose buffers and selects differ.
        let is_recent = name.len() % 2 == 0 || name == "wide.comp";
        let version = if is_recent { "vulkan1.2" } else { "vulkan1.0" };
        folder.run(&format!("glslangValidator -V --target-env {version} {} -o {name}.spv", path.display()));
        names.push(name);
    }
    names.sort();
    assert!(names.len() >= 20);
    names
}

/// Writes the files that [`result_of`] needs.
pub fn prepare_to_run(folder: &Folder) {
    let mut random = fastrand::Rng::with_seed(8);
    folder.write("words.bin", std::iter::repeat_with(|| random.u8(..)).take(1024).collect::<Vec<_>>());
    let negate = "func.func @main(%x: tensor<256xi32>) -> tensor<256xi32> {
        %y = stablehlo.negate %x : tensor<256xi32>
        return %y : tensor<256xi32>
    }";
    folder.write("negate.mlir", negate).run("weir compile negate.mlir --device=vulkan");
}

/// What a compute shader makes of 256 words. It takes the place of a kernel that has the same two bindings.
pub fn result_of(folder: &Folder, shader: &str) -> Vec<u8> {
    let module = folder.read("negate.wvm");
    let mut image = Image::read(&module).unwrap();
    let Variant::Spirv(code) = &mut image.kernels[0].variants[0] else { panic!("no shader") };
    code.launches[0].words = folder.read(shader).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    code.launches[0].groups = Formula(vec![Term::Constant(4)]);
    folder
        .write("shader.wvm", image.to_bytes())
        .run("weir run shader.wvm --input=256xi32=@words.bin --output=@result.npy");
    folder.read("result.npy")
}

#[test]
#[ignore = "needs Vulkan"]
fn folded_shaders_are_valid_small_and_give_the_same_buffers() {
    let folder = Folder::new();
    prepare_to_run(&folder);
    let (mut ours, mut theirs, mut results) = (0, 0, std::collections::HashSet::new());
    for name in build(&folder) {
        folder.run(&format!("weir opt {name}.spv --emit=spirv -o plain.spv"));
        folder.run(&format!("weir opt {name}.spv --passes=fold --verify-each --emit=spirv -o folded.spv"));
        folder.run(&format!("spirv-opt -O {name}.spv -o theirs.spv"));
        for made in ["plain.spv", "folded.spv"] {
            let (status, text) =
                crate::outcome(&mut folder.command(&format!("spirv-val --target-env vulkan1.2 {made}")));
            assert_eq!(status, 0, "{made} of {name}: {text}");
        }
        let sizes =
            [format!("{name}.spv"), "folded.spv".into(), "theirs.spv".into()].map(|file| folder.read(&file).len());
        println!("{name}: {} bytes, {} after fold, {} after spirv-opt", sizes[0], sizes[1], sizes[2]);
        (ours, theirs) = (ours + sizes[1], theirs + sizes[2]);
        if name.ends_with(".comp") {
            let before = result_of(&folder, &format!("{name}.spv"));
            assert!(before == result_of(&folder, "plain.spv"), "{name} changes on its way through");
            assert!(before == result_of(&folder, "folded.spv"), "folding changes {name}");
            assert!(results.insert(before), "{name} gives what another does");
        }
    }
    println!("in all: {ours} bytes after fold, {theirs} after spirv-opt");
    assert!(ours * 10 <= theirs * 11);
}

#[test]
#[ignore = "needs glslang"]
fn the_text_of_a_shader_parses_back() {
    let folder = Folder::new();
    for name in build(&folder) {
        let text = folder.run(&format!("weir opt {name}.spv --passes=fold"));
        assert_eq!(folder.write("text.mlir", &text).run("weir opt text.mlir"), text, "{name}");
        folder.run("weir opt text.mlir --mlir-print-op-generic -o generic.mlir");
        folder.run("weir opt generic.mlir --emit=spirv -o again.spv");
        folder.run("spirv-val --target-env vulkan1.2 again.spv");
        assert!(folder.refusal("weir compile text.mlir").contains("a shader can be folded and exported"));
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_cut_or_altered_shader_is_an_error_with_its_word() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(88));
    let rounds = std::env::var("WEIR_ALTERATIONS").map_or(60, |rounds| rounds.parse().unwrap());
    let fold = weir::pipeline::Pass::named("fold").unwrap();
    for name in build(&folder) {
        let whole = folder.read(&format!("{name}.spv"));
        for length in (0..whole.len()).step_by(whole.len() / 23) {
            assert!(weir::import_spirv(&whole[..length]).unwrap_err().word <= length / 4, "{name} cut at {length}");
        }
        for round in 0..rounds {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..3) {
                let [to, from] = [(); 2].map(|()| 4 * random.usize(5..whole.len() / 4));
                match random.u8(..4) {
                    0 => bytes[to + random.usize(..4)] ^= 1 << random.u8(..8),
                    1 => bytes[to] = bytes[to].wrapping_add(random.u8(..5)).wrapping_sub(2),
                    2 => bytes[to] = random.u8(..),
                    _ => bytes.copy_within(from..from + 4, to),
                }
            }
            // What is accepted parses, and folds without a fault of the compiler's own.
            let Ok(text) = weir::import_spirv(&bytes) else { continue };
            let compiler = weir::Compiler::new("altered.spv", text, &weir::Options::default());
            let ir = compiler.input().unwrap_or_else(|error| panic!("{name}, round {round}: {error}"));
            let folded = compiler.run_pass(fold, &ir).unwrap_or_else(|error| panic!("{name}, round {round}: {error}"));
            assert!(compiler.export_spirv(&folded).err().is_none_or(|error| error.reproducer.is_none()));
        }
    }
    let whole = folder.read("collatz.comp.spv");
    let message = folder.write("cut.spv", &whole[..48]).refusal("weir opt cut.spv");
    assert!(message.contains("cut.spv: word 7: an instruction of 6 words, where 5 are left"), "{message}");
}
