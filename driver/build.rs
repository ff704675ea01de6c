//! Links the `weir` command at a fixed address on Linux. Relocating its tables would take a fifth of a small
//! compilation. The heap, the stacks, the libraries and all generated code keep their random addresses.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
