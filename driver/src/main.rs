//! The `weir` command.

mod cli;

#[global_allocator]
static HEAP: weir_runtime::system::BriefHeap = weir_runtime::system::BriefHeap;

fn main() -> std::process::ExitCode {
    cli::main()
}
