//! Digests the numeric sources, so that a cache never outlives the code that filled it.

use walkdir::WalkDir;

const NUMERIC: [&str; 9] = [
    "src/acoustics",
    "src/compute",
    "src/ear",
    "src/exec",
    "src/key.rs",
    "src/listener",
    "src/plan",
    "src/signal",
    "src/texture",
];

/// Folders that `include_dir!` embeds; cargo cannot see that by itself.
const EMBEDDED: [&str; 3] = ["stdlib", "experiments", "examples"];

fn main() -> std::io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    for root in NUMERIC {
        for entry in WalkDir::new(root).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(&std::fs::read(entry.path())?);
            }
        }
    }
    println!("cargo::rustc-env=LOCX_NUMERIC_SOURCES={}", &hasher.finalize().to_hex()[..16]);
    for path in NUMERIC.iter().chain(&EMBEDDED) {
        println!("cargo::rerun-if-changed={path}");
    }
    Ok(())
}
