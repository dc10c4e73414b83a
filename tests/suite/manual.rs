//! The examples in the built-ins, the standard library and the documentation all work.

use std::path::Path;

use crate::support::*;
use crate::workshop::Workshop;

#[test]
fn every_built_in_example_runs() {
    let shop = Workshop::new();
    let frames = sound("noise(100 ms) |> at(30 deg) |> render");
    ["voice.wav", "dummy_head.wav", "my_sounds/a.wav", "my_rooms/a.wav"]
        .iter()
        .for_each(|name| shop.write_stereo(name, 44_100, &frames));
    shop.write("my_rooms/index.csv", "file,azimuth_deg,distance_m\na.wav,30,2\n")
        .write("my_ears/first.sofa", include_bytes!("../../stdlib/data/ears/stand_in_listen_1002.sofa"))
        .write("people.csv", "gap_ms,heard_deg\n1,40\n5,35\n");
    let mut script = String::from("use std.listeners\n");
    for (index, builtin) in locx::builtins::all().enumerate() {
        assert!(builtin.example.contains(builtin.name), "{}", builtin.name);
        let setup = "vary gap in [1, 5] ms\nrepeat 2\nplay click() |> at(45 deg) |> delay(gap)";
        script += &match builtin.example.split(' ').next() {
            Some("vary" | "adapt") => format!("experiment e{index} {{\n{}\n}}\n", builtin.example),
            Some("ask") => format!("experiment e{index} {{\n{setup}\n{}\n}}\n", builtin.example),
            Some("table" | "plot") => {
                format!("experiment e{index} {{\n{setup}\nask heard = azimuth()\n{}\n}}\n", builtin.example)
            }
            _ => format!("let v{index} = {}\n", builtin.example),
        };
    }
    shop.write("all.loc", script).locx(&["run", "all.loc"]).exits(0);
}

#[test]
fn the_standard_library_passes_the_checker_as_a_script_would() {
    for file in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("stdlib"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
    {
        study(&std::fs::read_to_string(file).unwrap(), |_| Ok(()));
    }
}

#[test]
fn every_script_in_the_documentation_passes_the_checker() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let mut scripts = 0;
    for page in pages.chain([root.join("README.md")]) {
        for block in std::fs::read_to_string(page).unwrap().split("```loc\n").skip(1) {
            study(block.split("```").next().unwrap(), |_| Ok(()));
            scripts += 1;
        }
    }
    assert!(scripts >= 5);
    assert!(
        include_str!("../../README.md").contains(include_str!("../../experiments/precedence.loc")),
        "the README shows another script"
    );
}
