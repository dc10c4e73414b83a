//! What each folder of the source must never know, as docs/architecture.md lists it.

use walkdir::WalkDir;

fn users_of(words: &str) -> Vec<String> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");
    let files = locx::files::files_in(WalkDir::new(root), &["rs"]).unwrap().into_iter();
    let files = files.filter(|file| std::fs::read_to_string(file).unwrap().contains(words));
    files.map(|file| file.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/")).collect()
}

#[test]
fn knowledge_flows_one_way() {
    let language = [
        "api",
        "builtins",
        "cli",
        "editor",
        "lang",
        "manual",
        "report/manifest",
        "report/methods",
        "study",
        "syntax",
    ];
    let rules: [(&str, &[&str]); 10] = [
        ("crate::syntax", &language),
        ("crate::lang", &language),
        ("burn::", &["listener"]),
        (
            "Frame",
            &["acoustics", "api", "ear", "exec", "listener", "plan/cost", "report", "signal", "texture"],
        ),
        ("unsafe {", &["compute"]),
        // So a script can neither start a program nor reach the network.
        ("Command::new", &["exec/slurm", "listener/program"]),
        ("Program::start", &["cli/script"]),
        ("ureq::", &["data/fetch"]),
        ("crate::data::", &["cli/stores"]),
        ("tiny_http", &["cli/serve"]),
    ];
    for (words, allowed) in rules {
        let users = users_of(words);
        let strays: Vec<_> =
            users.iter().filter(|file| !allowed.iter().any(|place| file.starts_with(place))).collect();
        assert!(!users.is_empty() && strays.is_empty(), "`{words}` is in {strays:?}");
    }
}
