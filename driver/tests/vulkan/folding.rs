//! What `fold` does to a shader, and what it must leave alone.

use crate::Folder;

/// The disassembly of a compute shader after `fold`. `modes` are float controls for `f32`.
fn folded(declarations: &str, body: &str, modes: &[&str]) -> String {
    let folder = Folder::new();
    let source = format!(
        "#version 450
         layout(binding = 0) buffer Data {{ float x; float y; int n; }} data;
         {declarations}
         void main() {{ {body} }}"
    );
    folder.write("in.comp", source).run("glslangValidator -V --target-env vulkan1.2 in.comp -o in.spv");
    let lines = |line: fn(&&str) -> String| modes.iter().map(line).collect::<String>();
    let text = folder.run("spirv-dis in.spv");
    let text = text.replacen("OpCapability", &(lines(|mode| format!("OpCapability {mode}\n")) + "OpCapability"), 1);
    let text = text.replacen(
        "OpExecutionMode",
        &(lines(|mode| format!("OpExecutionMode %main {mode} 32\n")) + "OpExecutionMode"),
        1,
    );
    folder.write("in.spvasm", text).run("spirv-as --target-env vulkan1.2 in.spvasm -o in.spv");
    folder.run("weir opt in.spv --passes=fold --emit=spirv -o out.spv");
    folder.run("spirv-val --target-env vulkan1.2 out.spv");
    folder.run("spirv-dis out.spv")
}

#[test]
#[ignore = "needs glslang"]
fn floats_fold_only_where_the_controls_decide() {
    let sum = |a: &str, b: &str, modes: &[&str]| folded("", &format!("float a = {a}; data.x = a + {b};"), modes);
    assert!(sum("1.0", "2.0", &[]).contains("OpConstant %float 3"));
    assert!(sum("1.0", "1e-7", &[]).contains("OpFAdd"));
    assert!(sum("1.0", "1e-7", &["RoundingModeRTE"]).contains("OpConstant %float 1.00000012"));
    assert!(sum("1.0", "1e-7", &["RoundingModeRTZ"]).contains("OpConstant %float 1\n"));
    assert!(sum("1e-40", "1e-40", &["RoundingModeRTE"]).contains("OpFAdd"));
    assert!(!sum("1e-40", "1e-40", &["DenormPreserve"]).contains("OpFAdd"));
    assert!(sum("1e-40", "1e-40", &["DenormFlushToZero"]).contains("OpConstant %float 0\n"));
    assert!(sum("3e38", "3e38", &["RoundingModeRTE"]).contains("OpFAdd"));
    assert!(sum("3e38", "3e38", &["RoundingModeRTE", "SignedZeroInfNanPreserve"]).contains("0x1p+128"));
}

#[test]
#[ignore = "needs glslang"]
fn a_precise_sum_is_not_contracted() {
    let ieee = ["RoundingModeRTE", "DenormPreserve", "SignedZeroInfNanPreserve"];
    let precise = folded("", "precise float r = data.x * data.y + 1.0; data.x = r;", &ieee);
    assert_eq!((precise.matches("NoContraction").count(), precise.contains("Fma")), (2, false));
    assert!(!folded("", "data.x = data.x * data.y + 1.0;", &ieee).contains("NoContraction"));
}

#[test]
#[ignore = "needs glslang"]
fn stores_reach_loads_unless_something_may_come_between() {
    let loads = |declarations: &str, body: &str| folded(declarations, body, &[]).matches("OpLoad").count();
    assert_eq!(loads("", "data.n = 3; data.x = 1.0; data.y = float(data.n);"), 0);
    assert_eq!(loads("shared int s;", "s = 3; data.n = s;"), 0);
    assert_eq!(loads("shared int s;", "s = 3; barrier(); data.n = s;"), 1);
    assert_eq!(loads("shared int s;", "s = 3; atomicAdd(s, 1); data.n = s;"), 1);
    // Two bindings may be one buffer.
    assert_eq!(loads("layout(binding = 1) buffer B { int n; } b;", "data.n = 3; b.n = 4; data.x = float(data.n);"), 1);
    assert_eq!(loads("layout(binding = 1) uniform U { int n; } u;", "data.n = u.n; data.x = float(u.n);"), 1);
    for qualifier in ["volatile", "coherent"] {
        let buffer = format!("layout(binding = 1) {qualifier} buffer V {{ int n; }} v;");
        let text = folded(&buffer, "v.n = 1; v.n = 2; data.n = v.n - v.n;", &[]);
        assert_eq!((text.matches("OpLoad").count(), text.matches("OpStore").count()), (2, 3));
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_specialization_constant_stays_open() {
    let text = folded("layout(constant_id = 4) const int N = 0;", "int n = N; if (n != 0) data.n = 1;", &[]);
    assert!(text.contains("SpecId 4") && text.contains("OpBranchConditional"), "{text}");
    assert!(!folded("", "int n = 0; if (n != 0) data.n = 1;", &[]).contains("OpBranch"));
}

#[test]
fn the_verifier_refuses_a_wrapped_instruction_that_has_an_op() {
    let message = |ty: &str, opcode: &str| {
        let text = format!(
            "spirv.func @f(%a: {ty}) -> {ty} {{
               %b = spirv.op(%a, %a) {{opcode = \"{opcode}\"}} -> {ty}
               return %b : {ty}
             }}"
        );
        weir::Compiler::new("shader.mlir", text, &weir::Options::default()).input().err().map(|error| error.to_string())
    };
    assert!(message("i32", "IAdd").unwrap().contains("write it as `arith.addi`"));
    assert!(message("vector<3xf32>", "GL.Pow").unwrap().contains("write it as `math.powf`"));
    assert!(message("i32", "Frobnicate").unwrap().contains("names no instruction"));
    assert_eq!(message("i32", "SMod"), None);
}
