/// Keeps freed buffers for reuse, where the system's allocator would return them and fault them in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    locx::cli::main()
}
