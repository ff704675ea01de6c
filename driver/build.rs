//! Makes the `weir` command start faster on Linux. It is linked at a fixed address, since relocating its tables would
//! take a fifth of a small compilation, and with its own unwinder, which is one library fewer to load.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
    }
}
