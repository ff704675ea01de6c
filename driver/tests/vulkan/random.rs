//! Random GLSL, mostly control flow, stays valid through `fold` and gives the same buffer.
//!
//! `WEIR_SHADER_SEEDS=0..500` runs other seeds than the quick few.

use crate::Folder;
use crate::shaders::{prepare_to_run, result_of};

const HEAD: &str = "#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 1) readonly buffer Input { uint data[]; } src;
layout(std430, binding = 2) buffer Output { uint data[]; } dst;
struct S { int n; ivec2 w; };
int g = 1;
";

/// `k` is a constant that only folding finds.
const LOCALS: &str = "int k = 2; ivec3 v = ivec3(a, 1, 2); S s = S(b, ivec2(3)); int t[4] = int[](1, 2, a, 4);
uint u = 7u; uint id = gl_GlobalInvocationID.x;
";

const PLACES: [&str; 10] = ["a", "b", "c", "v.x", "v.z", "s.n", "s.w.y", "t[1]", "t[b & 3]", "g"];

struct Generator {
    random: fastrand::Rng,
    functions: usize,
    counters: usize,
}

impl Generator {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.random.usize(..choices.len())].into()
    }

    fn expression(&mut self, depth: u32) -> String {
        let mut inner = || if depth == 0 { "a".into() } else { self.expression(depth - 1) };
        let (x, y) = (inner(), inner());
        match self.random.u32(..if depth == 0 { 5 } else { 13 }) {
            0..3 => self.pick(&PLACES),
            3 => format!("({})", self.random.i32(-3..9)),
            4 => self.pick(&["k", "int(u)", "v[b & 1]", "int(dst.data[id])"]),
            5..9 => format!("({x} {} {y})", self.pick(&["+", "-", "*", "^", "&", "|"])),
            9 => format!("({} ? {x} : {y})", self.condition(depth - 1)),
            10 => format!("int({})", self.condition(depth - 1)),
            11 if self.functions > 0 => format!("f{}({x}, c)", self.random.usize(..self.functions)),
            _ => {
                self.pick(&["min(#, b)", "(# >> 2)", "int(uint(#) / 3u)", "int(float(# & 255) * 0.5)"]).replace('#', &x)
            }
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        match self.random.u32(..6) {
            0 => self.pick(&["(k == 2)", "(k > 5)"]),
            1 if depth > 0 => format!("({} {} {})", self.condition(0), self.pick(&["&&", "||"]), self.condition(0)),
            2 => format!("(({} & 1) == 0)", self.expression(depth)),
            _ => format!("({} {} {})", self.expression(depth), self.pick(&["<", ">", "!="]), self.expression(depth)),
        }
    }

    /// `jumps` are the statements that may leave it.
    fn block(&mut self, depth: u32, jumps: &[&str]) -> String {
        let statements: String = (0..self.random.u32(..3)).map(|_| self.statement(depth, jumps)).collect();
        format!("{{ {statements} {} }}\n", if self.random.u32(..3) == 0 { self.pick(jumps) } else { String::new() })
    }

    fn statement(&mut self, depth: u32, jumps: &[&str]) -> String {
        self.counters += 1;
        let (i, inner) = (format!("i{}", self.counters), depth.saturating_sub(1));
        let in_loop = [jumps[0], "break;", "continue;"];
        match self.random.u32(..if depth == 0 { 4 } else { 12 }) {
            0..3 => format!("{} {} {};\n", self.pick(&PLACES), self.pick(&["=", "+="]), self.expression(2)),
            3 => self.pick(&[
                "u = uint(b) * 3u;",
                "v = v.zxy;",
                "s.w = v.xy;",
                "v.xy = s.w + a;",
                "dst.data[id] += uint(c);",
            ]),
            4..6 => format!("if {} {}", self.condition(1), self.block(inner, jumps)),
            6..8 => format!("if {} {} else {}", self.condition(1), self.block(inner, jumps), self.block(inner, jumps)),
            8 => {
                let end = self.pick(&["3", "k", "k - 2", "(a & 3)", "3 && b > 2"]);
                format!("for (int {i} = 0; {i} < {end}; {i}++) {}", self.block(inner, &in_loop))
            }
            9 => {
                let goes_on = self.pick(&["false", "k != 2", "++# < 3", "++# < 3 && a > c"]).replace('#', &i);
                format!("int {i} = 0; do {} while ({goes_on});\n", self.block(inner, &in_loop))
            }
            10 => {
                let rounds = self.pick(&["0", "3"]);
                format!(
                    "int {i} = 0; while (true) {{ if (++{i} > {rounds}) break; {} }}\n",
                    self.block(inner, &in_loop)
                )
            }
            _ => {
                let (mut labels, jumps) = (["case 0", "case 1", "case 2", "default"], [jumps, &["break;"]].concat());
                self.random.shuffle(&mut labels);
                let (count, selector) = (self.random.usize(1..=4), self.pick(&["k", "a & 3"]));
                let case = |label| format!("{label}: {} {}", self.block(inner, &jumps), self.pick(&["", "break;"]));
                format!("switch ({selector}) {{ {} }}\n", labels[..count].iter().map(case).collect::<String>())
            }
        }
    }

    fn shader(&mut self) -> String {
        let mut text = HEAD.to_owned();
        for number in 0..self.random.usize(..3) {
            let body: String = (0..2).map(|_| self.statement(2, &["return a + b + v.x;"])).collect();
            text +=
                &format!("int f{number}(int a, inout int c) {{ int b = a + 1; {LOCALS}{body} return a ^ b ^ s.n; }}\n");
            self.functions += 1;
        }
        let end =
            "{ dst.data[id] += uint(a + 3 * b + 5 * c + v.x + v.y + s.n + s.w.y + t[1] + t[2] + g) + u; return; }";
        let body: String = (0..4).map(|_| self.statement(3, &[end])).collect();
        let start =
            "uint word = src.data[gl_GlobalInvocationID.x]; int a = int(word & 15u), b = int(word >> 28), c = 1;";
        text + &format!("void main() {{ {start} {LOCALS} dst.data[id] = 0u; {body} {end} }}\n")
    }
}

#[test]
#[ignore = "needs Vulkan"]
fn folding_keeps_the_structure_and_the_result() {
    let range = std::env::var("WEIR_SHADER_SEEDS").unwrap_or("0..12".into());
    let (first, end) = range.split_once("..").expect("a range such as 0..500");
    let folder = Folder::new();
    prepare_to_run(&folder);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let text = Generator { random: fastrand::Rng::with_seed(seed), functions: 0, counters: 0 }.shader();
        // Another optimizer leaves phis, and other shapes of control flow than glslang's.
        folder
            .write("in.comp", &text)
            .run(&format!("glslangValidator -V --target-env vulkan1.{} in.comp -o {seed}.spv", seed % 3));
        folder.run(&format!("spirv-opt -O {seed}.spv -o {seed}.opt.spv"));
        let input = format!("{seed}{}.spv", if seed % 4 == 3 { ".opt" } else { "" });
        folder.run(&format!("weir opt {input} --passes=fold --verify-each --emit=spirv -o {seed}.folded.spv"));
        folder.run(&format!("spirv-val --target-env vulkan1.2 {seed}.folded.spv"));
        assert!(
            result_of(&folder, &input) == result_of(&folder, &format!("{seed}.folded.spv")),
            "seed {seed}:\n{text}"
        );
    }
}
