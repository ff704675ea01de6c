//! The `weir` command.

mod cli;

// The C library's allocator grows a thread's heap a page at a time, which is a third of a small compilation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
