//! Random programs agree with the oracle under every setting that can express them: in the interpreter, and as machine
//! code for each level. A level that the processor lacks is only compiled.
//!
//! `SEEDS=1000..5000 cargo test --release -p weir-tests --test random` tries others, each under all 256 settings
//! if `EVERY_SETTING` is set.

use weir::{Banks, Compiler, CpuLevel, Host, Options};
use weir_runtime::{Context, Element, Extension, Extensions, Loader, Value};
use weir_tests::random::{Floats, Kind, Lanes, Program, Type};

fn value((ty, lanes): &(Type, Lanes)) -> Value<'static> {
    let element = Element::from_name(&ty.kind().to_string()).unwrap();
    let bytes: Vec<u8> = lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(element.bytes())).collect();
    let shape = if let Type::Vector(_, lanes) = *ty { vec![lanes] } else { vec![] };
    Value::from_bytes(element, &shape, &bytes).unwrap().into_owned().unwrap()
}

fn lanes(kind: Kind, value: &Value) -> Lanes {
    let lanes = value.as_bytes().chunks(kind.bits().div_ceil(8) as usize);
    lanes.map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))).collect()
}

/// The bits of `setting` choose the extensions, the banks and the optimization level.
fn options(setting: u8, floats: Floats) -> Options {
    let needed = |extension| extension == Extension::F32 && floats.f32 || extension == Extension::F64 && floats.f64;
    let chosen = Extension::ALL.into_iter().filter(|&it| setting >> it as u8 & 1 == 1 || needed(it));
    let register_banks = if setting & 64 == 0 { Banks::Append } else { Banks::Alias };
    Options {
        vm_extensions: chosen.collect::<Extensions>(),
        register_banks,
        optimize: setting >= 128,
        ..Options::default()
    }
}

fn check(program: &Program, text: &str, options: &Options) -> Result<(), Box<dyn std::error::Error>> {
    let bytes = Compiler::new("random.mlir", text, options).compile()?;
    if options.cpu.iter().any(|&level| Some(level) > CpuLevel::native()) {
        return Ok(());
    }
    let mut context = Context::new(&weir_tests::load(Loader { extensions: options.vm_extensions }, &bytes)?)?;
    let before = context.memory_in_use();
    let results = context.call("main", program.inputs.iter().map(value))?;
    for (position, ((ty, expected), result)) in program.expected().iter().zip(&results).enumerate() {
        let actual = lanes(ty.kind(), result);
        if actual.len() != expected.len() || !actual.iter().zip(expected).all(|(&a, &b)| ty.kind().agrees(a, b)) {
            return Err(format!("result {position} ({ty}) is {actual:x?}, expected {expected:x?}").into());
        }
    }
    if context.memory_in_use() == before { Ok(()) } else { Err("a buffer is still held".into()) }
}

#[test]
fn random_programs_agree_with_the_oracle() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..24".into());
    let (first, end) = seeds.split_once("..").expect("SEEDS is FIRST..END");
    let mut failures = Vec::new();
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let (floats, mut rng) = (Floats::of_seed(seed), fastrand::Rng::with_seed(seed));
        let program = Program::new(seed, floats);
        let text = program.to_string();
        let every = std::env::var_os("EVERY_SETTING").is_some();
        let settings = if every { (0..=255).collect() } else { vec![255, rng.u8(..4) << 6, rng.u8(..), rng.u8(..)] };
        let native = CpuLevel::ALL.into_iter().flat_map(|level| {
            [255, rng.u8(..128)].map(|setting| Options {
                host: Host::Native,
                cpu: vec![level],
                ..options(setting, floats)
            })
        });
        for options in settings.into_iter().map(|setting| options(setting, floats)).chain(native) {
            let outcome =
                std::panic::catch_unwind(|| check(&program, &text, &options).map_err(|error| error.to_string()));
            if let Err(error) = outcome.unwrap_or(Err("a panic".into())) {
                let flags = format!("--vm-extensions={} -O{}", options.vm_extensions, 2 * u8::from(options.optimize));
                failures.push(format!(
                    "seed {seed}, {flags}, {:?}: {error:.600}",
                    (options.register_banks, options.host, options.cpu)
                ));
                break;
            }
        }
    }
    assert!(failures.is_empty(), "{} programs fail:\n{}", failures.len(), failures.join("\n"));
}
