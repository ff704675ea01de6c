//! Each schedule gives the CPU's bytes. The inputs are small whole numbers, so the order of a sum does not matter.

use crate::{Folder, repository};

/// The bytes of a tensor such as `3x4xf32`.
fn random_tensor(ty: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let (dims, element) = ty.rsplit_once('x').unwrap_or(("1", ty));
    let element = weir_format::Element::from_name(element).unwrap();
    let count: usize = dims.split('x').map(|dim| dim.parse::<usize>().unwrap()).product();
    let mut one = || {
        let number = if element.is_float() { random.i64(-4..=4) } else { random.i64(..) };
        element.float_format().map_or(element.truncate(number as u64), |format| format.encode(number as f64))
    };
    (0..count).flat_map(|_| one().to_le_bytes().into_iter().take(element.bytes())).collect()
}

/// Runs each part of a file in `tests/programs/vulkan` on each of its lines `// inputs: TYPE...`.
fn agrees_with_the_cpu(file: &str, profiles: &[&str]) {
    let text = std::fs::read_to_string(repository("tests/programs/vulkan").join(file)).unwrap();
    let mut random = fastrand::Rng::with_seed(8);
    for part in text.split("// -----") {
        let folder = Folder::new();
        folder.write("part.mlir", part).run("weir compile part.mlir -o cpu.wvm");
        let results =
            folder.run("weir dump cpu.wvm").lines().find(|line| line.contains("function @main")).unwrap().to_owned();
        let outputs = 0..results.split_once("->").unwrap().1.matches("tensor").count();
        for profile in profiles {
            folder.run(&format!("weir compile part.mlir --device=vulkan --vulkan-features={profile} --dump-executables=shaders -o {profile}.wvm"));
            assert!(folder.validate_all("shaders") > 0);
        }
        let lines: Vec<_> = part.lines().filter_map(|line| line.strip_prefix("// inputs:")).collect();
        assert!(!lines.is_empty(), "{part}");
        for line in lines {
            let mut flags: String = outputs.clone().map(|at| format!(" --output=@out{at}.npy")).collect();
            for (at, ty) in line.split_whitespace().enumerate() {
                folder.write(&format!("in{at}.bin"), random_tensor(ty, &mut random));
                flags += &format!(" --input={ty}=@in{at}.bin");
            }
            let results_on = |device: &str| {
                folder.run(&format!("weir run {device}.wvm {flags}"));
                outputs.clone().map(|at| folder.read(&format!("out{at}.npy"))).collect::<Vec<_>>()
            };
            let expected = results_on("cpu");
            profiles.iter().for_each(|profile| assert!(results_on(profile) == expected, "{profile} on{line}:\n{part}"));
        }
    }
}

#[test]
#[ignore = "needs Vulkan"]
fn maps_reductions_and_products() {
    agrees_with_the_cpu("schedules.mlir", &["native"]);
}

#[test]
#[ignore = "needs Vulkan"]
fn long_loops_are_split() {
    agrees_with_the_cpu("long.mlir", &["native"]);
}

#[test]
#[ignore = "needs Vulkan"]
fn types_that_a_profile_lacks_are_exact() {
    agrees_with_the_cpu("types.mlir", &["native", "none"]);
}

#[test]
#[ignore = "needs Vulkan"]
fn a_kernel_may_have_more_buffers_and_scalars_than_a_device_has_room_for() {
    let (count, mut body) = (40, String::new());
    for at in 0..count {
        body += &format!("%t{at} = stablehlo.iota dim = 0 : tensor<{}xi32>\n", at + 2);
        body += &format!("%h{at} = stablehlo.optimization_barrier %t{at} : tensor<{}xi32>\n", at + 2);
    }
    let list = |item: fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
    let (values, types) = (list(|at| format!("%h{at}")), list(|at| format!("tensor<{}xi32>", at + 2)));
    let text = format!(
        "func.func @main() -> tensor<860xi32> {{
           {body}%all = stablehlo.concatenate {values}, dim = 0 : ({types}) -> tensor<860xi32>
           return %all : tensor<860xi32>
         }}"
    );
    let folder = Folder::new();
    let expected = folder.write("many.mlir", text).run("weir run many.mlir");
    assert_eq!(folder.run("weir run many.mlir --device=vulkan --dump-executables=shaders"), expected);
    folder.validate_all("shaders");
}

#[test]
#[ignore = "needs Vulkan"]
fn every_check_holds() {
    let checks = repository("tests/programs/checks");
    Folder::new()
        .run(&format!("weir check {} --opaque-constants --device=cpu,vulkan --vulkan-features=none", checks.display()));
}

#[test]
#[ignore = "needs Vulkan"]
fn the_text_of_each_level_runs() {
    let folder = Folder::new();
    let program = "func.func @main(%x: tensor<?xf32>) -> tensor<f32> {
        %zero = stablehlo.constant dense<0.0> : tensor<f32>
        %square = stablehlo.multiply %x, %x : tensor<?xf32>
        %sum = stablehlo.reduce(%square init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
        return %sum : tensor<f32>
    }";
    folder.write("input.mlir", program);
    for level in ["flow", "hal", "vm"] {
        folder.run(&format!("weir compile input.mlir --device=vulkan --compile-to={level} -o {level}.mlir"));
        assert_eq!(
            folder.run(&format!("weir run {level}.mlir --device=vulkan --input=9000xf32=2")),
            "result[0]: f32=36000\n"
        );
        assert!(folder.refusal(&format!("weir compile {level}.mlir")).contains("placed on another device"));
    }
    folder.run("weir compile input.mlir --device=vulkan --dump-executables=shaders --dump-html=page.html");
    let first = std::fs::read_dir(folder.0.path().join("shaders")).unwrap().map(|entry| entry.unwrap().path());
    let text: String = first.map(|path| folder.run(&format!("spirv-dis {}", path.display()))).collect();
    for wanted in
        ["NoContraction", "SignedZeroInfNanPreserve 32", "DenormPreserve 32", "OpGroupNonUniformFAdd", "PushConstant"]
    {
        assert!(text.contains(wanted), "{wanted}");
    }
}
