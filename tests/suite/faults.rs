//! Kills, full disks, damage and company: none of them changes a number.

use std::process::Stdio;
use std::time::Instant;

use locx::key::Key;
use rand::RngExt;

use crate::training::{SCRIPT, weights};
use crate::workshop::{Workshop, finish};

const KILLS: usize = 50;

const RUN: [&str; 5] = ["run", "e.loc", "--train", "--out", "out"];

/// It trains two members, and its answers show every digit of their maps.
fn workshop() -> Workshop {
    let (shop, listener) = (Workshop::new(), SCRIPT.split("experiment").next().unwrap());
    let experiment = "experiment e {\nvary listener in [small]\nrepeat 400\n\
        play noise(20 ms) |> at(30 deg)\nask p = strength(at: 60 deg)\ntable t = mean(p)\n}";
    shop.write("e.loc", format!("{listener}{experiment}"));
    shop
}

fn result(shop: &Workshop) -> (String, Vec<Vec<u8>>) {
    (shop.read("out/trials.csv"), weights(shop))
}

fn expected() -> (String, Vec<Vec<u8>>) {
    let shop = workshop();
    shop.locx(&RUN).exits(0);
    result(&shop)
}

/// Half of the kills fall in the training, and half in the run that follows it.
#[test]
fn a_training_or_a_run_that_is_killed_resumes_to_the_same_result() {
    let (whole, train) = (workshop(), &["train", "e.loc"][..]);
    let lengths = [train, &RUN].map(|command| {
        let started = Instant::now();
        whole.locx(command).exits(0);
        started.elapsed()
    });
    let (mut generator, mut kills) = (Key::new(0).generator(), [0; 2]);
    while kills.iter().sum::<usize>() < KILLS {
        let shop = workshop();
        for ((command, length), kills) in [train, &RUN].into_iter().zip(lengths).zip(&mut kills) {
            for _ in 0..5.min(KILLS / 2 - *kills) {
                let mut process =
                    shop.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
                std::thread::sleep(length.mul_f64(generator.random()));
                process.kill().unwrap();
                *kills += usize::from(!process.wait().unwrap().success());
            }
            shop.locx(command).exits(0);
        }
        assert!(result(&shop) == result(&whole));
    }
}

#[test]
fn two_runs_share_one_cache() {
    let (shop, expected) = (workshop(), expected());
    std::thread::scope(|scope| {
        scope.spawn(|| shop.locx(&RUN).exits(0));
        finish(
            shop.command(&["run", "e.loc", "--train", "--out", "other"])
                .env("LOCX_CACHE_MB", "0.002")
                .env("RAYON_NUM_THREADS", "3"),
        )
        .exits(0);
    });
    assert!(result(&shop) == expected && shop.read("other/trials.csv") == expected.0);
}

/// A limit on the size of files makes writes fail part of the way through, as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_and_leaves_nothing_wrong() {
    let (shop, expected) = (workshop(), expected());
    let full = |blocks: usize| shop.limited(&format!("trap '' XFSZ; ulimit -f {blocks}"), &RUN);
    [0, 1, 16].into_iter().for_each(|blocks| full(blocks).refused("cannot write"));
    shop.locx(&["train", "e.loc"]).exits(0);
    [0, 1, 16].into_iter().for_each(|blocks| full(blocks).refused("cannot write"));
    shop.locx(&RUN).exits(0);
    full(1).refused("cannot write");
    assert!(result(&shop) == expected, "the earlier results are whole");
}

/// The file cut short, with one bit changed, or with a digit changed, at seeded places.
fn damaged(bytes: &[u8], count: usize) -> Vec<Vec<u8>> {
    let mut generator = Key::new(1).generator();
    let digits: Vec<_> = (0..bytes.len()).filter(|&place| bytes[place].is_ascii_digit()).chain([0]).collect();
    let damage = |kind: usize| {
        let (mut bytes, place) = (bytes.to_vec(), generator.random_range(0..bytes.len()));
        match kind % 3 {
            0 => bytes.truncate(place),
            1 => bytes[place] ^= 1 << (place % 8),
            _ => bytes[digits[place % digits.len().min(400)]] ^= 1,
        }
        bytes
    };
    (0..count).map(damage).collect()
}

#[test]
fn damaged_maps_are_computed_again_and_damaged_weights_never_answer_wrongly() {
    let shop = workshop();
    shop.locx(&RUN).exits(0);
    let (trials, maps) = (shop.read("out/trials.csv"), shop.files("cache/maps"));
    for round in 0..4 {
        let mut entries: Vec<_> = maps.iter().map(|file| std::fs::read(file).unwrap()).collect();
        entries.rotate_left(usize::from(round == 3));
        for (file, bytes) in maps.iter().zip(entries) {
            std::fs::write(file, if round < 3 { damaged(&bytes, 3).remove(round) } else { bytes }).unwrap();
        }
        shop.locx(&RUN).exits(0);
        assert_eq!(shop.read("out/trials.csv"), trials);
    }
    let (file, members) = (shop.files("cache/listeners").remove(0), weights(&shop));
    for bytes in damaged(&members[0], 30).into_iter().chain([members[1].clone()]) {
        std::fs::write(&file, bytes).unwrap();
        let finished = shop.locx(&RUN);
        assert!(
            finished.code == 2 && finished.err.contains(".safetensors")
                || (finished.code == 0 && shop.read("out/trials.csv") == trials),
            "{}",
            finished.err
        );
    }
}

#[test]
fn a_damaged_checkpoint_is_started_again() {
    let checkpoint = std::fs::read(crate::formats::stored("checkpoint.safetensors")).unwrap();
    let mut altered = checkpoint.clone();
    altered[checkpoint.windows(8).position(|own| own == b"steps\\\":").unwrap() + 8] ^= 2;
    let whole = crate::formats::resumed(b"").1;
    for bytes in [altered, checkpoint[..checkpoint.len() / 2].to_vec()] {
        let (said, weights) = crate::formats::resumed(&bytes);
        assert!(said.contains("starting again") && weights == whole, "{said}");
    }
}

#[test]
fn the_cache_keeps_within_its_limit_and_never_drops_weights() {
    let shop = workshop();
    let sizes = || {
        ["maps", "weights"]
            .map(|shelf| shop.locx(&["cache", "--json"]).exits(0).json()[shelf]["bytes"].as_u64().unwrap())
    };
    shop.write("cache/maps/mine.txt", "").locx(&RUN).exits(0);
    let [maps, weights] = sizes();
    finish(shop.command(&[&RUN[..], &["--seed", "1"]].concat()).env("LOCX_CACHE_MB", "0.005")).exits(0);
    assert!(maps > 9000 && (1..=5000).contains(&sizes()[0]) && sizes()[1] == weights);
    shop.locx(&["cache", "clear"]).exits(0);
    assert!(sizes() == [0, weights] && shop.path("cache/maps/mine.txt").exists());
}

/// A second of processor time, and not of the clock, so that a busy machine cannot fail it.
#[cfg(unix)]
#[test]
fn what_is_past_a_limit_is_refused_within_a_second_and_2_gb() {
    let shop = Workshop::new();
    let huge = "natural with { network: [conv([1, 1], 16000), unroll(10 s), dense(16000)] }";
    for (script, words) in [
        (format!("let x = {}", "[(".repeat(400_000)), "nested more than"),
        ("# ".repeat(600_000), "limit of 1 MB"),
        ("use std.rooms\nlet x = reverberant([5, 4, 3] m, 300 s)".into(), "tail must last"),
        ("use std.rooms\nlet x = reverberant([5, 4, 3] m, 9 s)".into(), "image sources"),
        ("experiment e {\nrepeat 1_000_000_000\nplay click() |> at(0 deg)\n}".into(), "the limit is"),
        (
            "experiment e {\nvary a in 1 .. 1000\nvary b in 1 .. 1000\nvary c in 1 .. 1000\n}".into(),
            "the limit is",
        ),
        ("let x = noise(1e6 s)".into(), "must be from"),
        (format!("use std.listeners\nlet x = {huge}"), "the limit is"),
    ] {
        shop.write("e.loc", script)
            .limited("ulimit -v 2000000; ulimit -t 1; export RAYON_NUM_THREADS=2", &["run", "e.loc"])
            .refused(words);
    }
}

#[test]
fn a_mistake_in_a_very_long_line_is_placed_and_not_quoted() {
    let shop = Workshop::new();
    let script = format!("let a = 1\nlet x = [{}nothing]", "1, ".repeat(50_000));
    let finished = shop.write("e.loc", script).locx(&["check", "e.loc"]);
    assert!(finished.err.len() < 500, "{} bytes", finished.err.len());
    finished.refused("e.loc:2:150010: ");
}
