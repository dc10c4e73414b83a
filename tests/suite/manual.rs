//! The examples in the built-ins, the standard library and the documentation all work.

use std::path::Path;

use crate::support::*;
use crate::workshop::Workshop;

#[test]
fn every_example_in_the_reference_runs() {
    let shop = Workshop::new();
    let frames = sound("noise(100 ms) |> at(30 deg) |> render");
    ["voice.wav", "dummy_head.wav", "my_sounds/a.wav", "my_rooms/a.wav", "data/esc50/a.wav"]
        .iter()
        .for_each(|name| shop.write_stereo(name, 44_100, &frames));
    shop.write("my_rooms/index.csv", "file,azimuth_deg,distance_m\na.wav,30,2\n")
        .write("my_ears/first.sofa", include_bytes!("../../stdlib/data/ears/stand_in_listen_1002.sofa"))
        .write("people.csv", "gap_ms,heard_deg\n1,40\n5,35\n");
    let mut script = String::from("use std.listeners\nuse std.classical\nuse std.published\n");
    let examples =
        locx::manual::entries().iter().filter_map(|entry| Some((&entry.name, entry.example.as_ref()?)));
    for (index, (name, example)) in examples.enumerate() {
        assert!(example.contains(name), "{name}");
        let setup = "vary gap in [1, 5] ms\nrepeat 2\nplay click() |> at(45 deg) |> delay(gap)";
        script += &match example.split(' ').next() {
            Some("vary" | "adapt") => format!("experiment e{index} {{\n{}\n}}\n", example),
            Some("ask") => format!("experiment e{index} {{\n{setup}\n{}\n}}\n", example),
            Some("table" | "plot") => {
                format!("experiment e{index} {{\n{setup}\nask heard = azimuth()\n{}\n}}\n", example)
            }
            _ => format!("let v{index} = {}\n", example),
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

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/docs/{name}.md", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_reference_is_up_to_date() {
    let page = page("reference");
    assert!(page.trim_end() == locx::manual::reference(), "run `locx doc > docs/reference.md`");
}

/// A block of `loc` is saved under the last name that a line before it gives. Each command is run.
#[test]
fn the_tutorial_works_when_it_is_followed() {
    let (shop, page) = (Workshop::new(), page("tutorial"));
    let (parts, mut commands): (Vec<_>, _) = (page.split("```").collect(), 0);
    for [prose, block] in parts.as_chunks().0 {
        match block.split_once('\n').unwrap() {
            ("loc", script) => {
                _ = shop.write(prose.rsplit('`').find(|word| word.ends_with(".loc")).unwrap(), script)
            }
            ("sh", lines) => {
                for words in lines.lines().map(|line| shlex::split(line).unwrap()) {
                    shop.locx(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).exits(0);
                    commands += 1;
                }
            }
            _ => {}
        }
    }
    assert!(commands >= 8);
}
