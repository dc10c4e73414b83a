//! A laboratory's own ears, sounds and lists.

use locx::signal::measure::Measurement;

use crate::support::*;
use crate::workshop::{Finished, Workshop, fixture};

/// The ITD in microseconds and the ILD of what `locx render my_ears.loc` writes.
fn cues(ears: &str, azimuth: i32) -> Result<[f64; 2], Finished> {
    let shop = Workshop::new();
    let rendered = shop.locx(&[
        "render",
        "my_ears.loc",
        "--set",
        &format!("ears={ears}"),
        "--set",
        &format!("azimuth={azimuth} deg"),
        "--json",
    ]);
    if rendered.code != 0 {
        return Err(rendered);
    }
    let (frames, band) = (shop.audio(rendered.json()[0]["wav"].as_str().unwrap()).frames, (200.0, 6000.0));
    Ok([
        1e6 * Measurement::Itd { band, reach: 1e-3 }.of(&frames).unwrap(),
        Measurement::Ild { band }.of(&frames).unwrap(),
    ])
}

#[test]
fn one_head_sounds_the_same_from_any_writer() {
    let side = 60f64.to_radians().sin();
    for form in
        ["plain", "96k", "cartesian", "delays", "two_distances", "room_turning_head", "room_loudspeakers"]
    {
        let [itd, ild] = cues(&fixture(&format!("sofa/{form}.sofa")), 60)
            .unwrap_or_else(|own| panic!("{form}: {}", own.err));
        assert!(
            (itd - 600.0 * side).abs() < 3.0 && (ild - 10.0 * side).abs() < 0.1,
            "{form}: {itd} us, {ild} dB"
        );
    }
    cues(&fixture("sofa/plain.sofa"), 150).unwrap_err().refused("was not measured near azimuth 150");
    cues(&fixture("pytorch/model.pt"), 60).unwrap_err().refused("not a SOFA file");
    let in_room = format!(
        "use std.rooms\nlet x = click() |> at(0 deg) |> render(office, sofa({:?}))",
        fixture("sofa/room_loudspeakers.sofa")
    );
    assert!(try_study(&in_room, |_| Ok(())).unwrap_err().contains("a room of its own"));
}

#[test]
fn mirrored_ears_are_refused_until_they_are_flipped() {
    let published =
        shared("data/cipic/full/subject_003_mirrored.sofa").map(|file| file.display().to_string());
    for file in ["sofa/mirrored.sofa", "sofa/mirrored_delays.sofa"].map(fixture).into_iter().chain(published)
    {
        cues(&file, 60).unwrap_err().refused("mirrored: true");
        assert!(
            cues(&format!("sofa({file:?}, mirrored: true)"), 60).is_ok_and(|[itd, _]| itd > 400.0),
            "{file}"
        );
    }
    cues(&format!("sofa({:?}, mirrored: true)", fixture("sofa/plain.sofa")), 60)
        .unwrap_err()
        .refused("leave out `mirrored`");
}

/// Each file holds 0.5 s of 1 kHz, at 6 dB more on the right.
#[test]
fn audio_as_people_save_it_is_one_sound_and_a_cut_file_is_named() {
    let (shop, mut files) = (Workshop::new(), 0);
    for file in std::fs::read_dir(fixture("audio")).unwrap().map(|entry| entry.unwrap().path()) {
        let (bytes, name) =
            (std::fs::read(&file).unwrap(), file.file_name().unwrap().to_string_lossy().to_uppercase());
        let (whole, cut) = (shop.path(&format!("prise é {name}")), shop.path(&format!("cut {name}")));
        std::fs::write(&whole, &bytes).unwrap();
        assert_near(&format!("recording({whole:?}) |> measure_ild(900 Hz .. 1100 Hz)"), 6.0, 0.1);
        assert_near(&format!("duration(sound({whole:?}))"), 0.5, 0.002);
        // A stream does not say how long it is, so a shorter one is still whole.
        if !name.contains("STREAMED") {
            std::fs::write(&cut, &bytes[..bytes.len() * 2 / 3]).unwrap();
            assert!(
                try_study(&format!("let x = sound({cut:?})"), |_| Ok(()))
                    .is_err_and(|message| message.contains(&name)),
                "{name}"
            );
        }
        files += 1;
    }
    assert!(files >= 12);
}

#[test]
fn a_folder_is_a_corpus_whose_damaged_files_are_named() {
    let shop = Workshop::new();
    ["sounds/birds/a.WAV", "sounds/birds/b.wav", "sounds/cars/é c.wav", "sounds/loose.wav"]
        .iter()
        .for_each(|file| shop.write_samples(file, 1, 8000, &[0.1; 800]));
    shop.write("sounds/notes.txt", "").write("sounds/.hidden.wav", "");
    shop.write(
        "e.loc",
        "experiment e { table n = count(clips(folder(\"sounds\") |> having(\"category\", [\"birds\"]))) }",
    );
    let count =
        || shop.locx(&["run", "e.loc", "--json"]).exits(0).json()["tables"][0]["rows"][0]["n"].clone();
    assert_eq!(count(), 2);
    shop.write("sounds/cars/voice memo.m4a", "not audio").locx(&["run", "e.loc"]).refused("voice memo.m4a");
    shop.write("sounds/Index.CSV", "File;Category\r\nloose.wav;Birds\r\ncars\\é c.wav;cars\r\n");
    assert_eq!(count(), 1);
}

#[test]
fn a_training_follows_the_contents_of_the_files_that_its_world_reads() {
    let shop = Workshop::new();
    shop.write(
        "e.loc",
        crate::training::SCRIPT
            .replace("choose(starter)", "sound(\"a.wav\")")
            .replace("examples = 320", "examples = 16"),
    );
    shop.write_samples("a.wav", 1, 8000, &[0.1; 800]);
    shop.locx(&["train", "e.loc"]).exits(0);
    shop.write_samples("a.wav", 1, 8000, &[0.1; 900]);
    shop.locx(&["run", "e.loc"]).refused("what `training.world.source` refers to");
}

#[test]
fn a_list_of_trials_is_read_as_a_spreadsheet_saved_it() {
    let shop = Workshop::new();
    let script = "experiment e {
      vary item in rows(\"list.csv\", like: { side: 0 deg, pitch: 1 Hz, word: \"\", catch: false })
      skip item.catch
      table sums = item.side / 1 deg + item.pitch / 1 Hz + (if item.word == \"a, b\" then 0.25 else 0)
    }";
    let run =
        |list: &[u8]| shop.write("e.loc", script).write("list.csv", list).locx(&["run", "e.loc", "--json"]);
    let unicode: Vec<u8> =
        "\u{FEFF}side\tpitch_hz\tword\tcatch\r\n-30.5\t500\ta, b\t0\r\n0\t1\tx\t1\r\n60\t1500\tc\t0"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
    for list in [
        "side,pitch_hz,word,catch\n-30.5,500,\"a, b\",false\n0,1,x,true\n60,1500,c,false\n".as_bytes(),
        "\u{FEFF}My trials;;\r\n\r\nWord;Side (°);Pitch (kHz);Catch\r\na, b;−30,5;0,5;No\r\nx;0;1;YES\r\n\
         ;;;\r\nc;60;1,5;FALSE\r\n"
            .as_bytes(),
        &unicode,
    ] {
        let rows = run(list).exits(0).json()["tables"][0]["rows"].clone();
        assert_eq!([&rows[0]["sums"], &rows[1]["sums"], &rows[1]["item"]], [469.75, 1560.0, 3.0]);
    }
    run(b"side;pitch_hz;word;catch\n1,5;1.500;a;no\n").refused("`1.500` is not a plain number");
    run(b"side,pitch,word,catch\n1,500,a,no\n").refused("must be a frequency, with its unit");
}
