//! Decides whether the interpreter's handlers may call each other. That is sound only where the optimiser turns
//! each such call into a jump; elsewhere a loop calls them one at a time.

fn main() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let optimised = matches!(&*variable("OPT_LEVEL"), "2" | "3");
    let checked = std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let overridden = ["opt-level", "instrument", "sanitize", "profile-generate"].iter().any(|it| flags.contains(it));
    let architecture = matches!(&*variable("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64");
    let passes_in_registers = architecture && variable("CARGO_CFG_TARGET_FAMILY") == "unix";

    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(tail_calls)");
    if optimised && !checked && !overridden && passes_in_registers {
        println!("cargo::rustc-cfg=tail_calls");
    }
}
