//! `locx data add`: from folders, archives and a server on loopback.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::workshop::{Workshop, finish, fixture};

const CLIPS: [&str; 3] = [
    "ESC-50-master/audio/1-100032-A-0.wav",
    "ESC-50-master/audio/1-17367-A-10.wav",
    "ESC-50-master/audio/5-9032-B-49.wav",
];
const INDEX: &str = "file,category,texture,fold,recording
ESC-50-master/audio/1-100032-A-0.wav,dog,0,1,100032
ESC-50-master/audio/1-17367-A-10.wav,rain,1,1,17367
ESC-50-master/audio/5-9032-B-49.wav,hand_saw,0,5,9032
";

fn clip() -> Vec<u8> {
    std::fs::read(fixture("audio/16-bit.wav")).unwrap()
}

fn zip(names: &[&str]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in names {
        archive
            .start_file(
                *name,
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )
            .unwrap();
        archive.write_all(&clip()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tar_gz(names: &[&str]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    for name in names {
        let mut header = tar::Header::new_gnu();
        header.set_size(clip().len() as u64);
        archive.append_data(&mut header, name, &clip()[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// Serves one file at every path, and sends at most so many bytes on each connection in turn. It tells where
/// each began.
fn server(file: Vec<u8>, allowances: Vec<usize>, has_ranges: bool) -> (String, Receiver<usize>) {
    let (listener, (tell, starts)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (allowance, stream) in allowances.into_iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            let lines: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let start = lines.iter().find_map(|line| {
                line.to_lowercase().strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok()
            });
            let (start, length): (usize, _) = (start.filter(|_| has_ranges).unwrap_or(0), file.len());
            let status = if start > 0 {
                format!("206 Partial\r\nContent-Range: bytes {start}-{}/{length}", length - 1)
            } else {
                "200 OK".into()
            };
            tell.send(start).unwrap();
            write!(
                stream,
                "HTTP/1.1 {status}\r\nETag: \"1\"\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                length - start
            )
            .unwrap();
            stream.write_all(&file[start..length.min(start + allowance)]).unwrap();
        }
    });
    (address, starts)
}

fn download(shop: &Workshop, name: &str, address: &str) -> crate::workshop::Finished {
    finish(shop.command(&["data", "add", name, "--from", address]).env("NO_PROXY", "127.0.0.1"))
}

#[test]
fn a_folder_and_an_archive_install_alike_and_a_script_reads_them() {
    for source in ["folder", "a.zip", "a.tar.gz"] {
        let shop = Workshop::new();
        CLIPS.iter().for_each(|name| _ = shop.write(&format!("folder/{name}"), clip()));
        let names = [&CLIPS[..], &["README.md", "__MACOSX/._1-1-A-1.wav"]].concat();
        shop.write("a.zip", zip(&names)).write("a.tar.gz", tar_gz(&names));
        shop.write(
            "e.loc",
            "use std.worlds\nexperiment e { table n = count(clips(textures(folder(data(\"esc50\"))))) }",
        );
        shop.locx(&["run", "e.loc"]).refused("locx data add esc50");
        shop.locx(&["data", "add", "ESC-50", "--from", source]).exits(0);
        assert_eq!(
            (shop.read("data/esc50/index.csv"), shop.files("data").len()),
            (INDEX.into(), 1),
            "{source}"
        );
        assert_eq!(shop.locx(&["run", "e.loc", "--json"]).exits(0).json()["tables"][0]["rows"][0]["n"], 1);
        shop.locx(&["data", "add", "esc50", "--from", source]).refused("installed already");
    }
}

#[test]
fn each_set_is_indexed_by_its_own_names() {
    let shop = Workshop::new();
    shop.write("g.tgz", tar_gz(&["isolated_events/train/Bark/123_0.wav"]))
        .write("n.tgz", tar_gz(&["nsynth-valid/audio/synth_lead_synthetic_000-060-025.wav"]));
    shop.locx(&["data", "add", "gise51", "--from", "g.tgz"]).exits(0);
    shop.locx(&["data", "add", "nsynth", "--from", "n.tgz"]).exits(0);
    assert!(shop.read("data/gise51/index.csv").ends_with(".wav,Bark,train,123\n"));
    assert!(shop.read("data/nsynth/index.csv").ends_with(".wav,synth_lead_synthetic_000,synth_lead,60,25\n"));

    let (address, _starts) =
        server(std::fs::read(fixture("sofa/plain.sofa")).unwrap(), vec![1 << 20; 45], true);
    assert!(download(&shop, "cipic", &address).exits(0).out.contains("45 files"));
}

#[test]
fn a_damaged_source_installs_nothing() {
    let shop = Workshop::new();
    let whole = tar_gz(&CLIPS);
    shop.write("cut.tar.gz", &whole[..whole.len() - 20]).write("out.zip", zip(&["../../1-1-A-1.wav"]));
    shop.write("folder/1-1-A-1.wav", clip()).write("folder/1-2-A-1.wav", &clip()[..900]);
    for (source, words) in [
        ("cut.tar.gz", "could not be unpacked"),
        ("out.zip", "outside its folder"),
        ("folder", "1-2-A-1.wav: the file is damaged"),
    ] {
        shop.locx(&["data", "add", "esc50", "--from", source]).refused(words);
        assert!(!shop.path("data/esc50").exists());
    }
    assert!(
        shop.locx(&["data", "add", "esc50", "--from", "folder", "--skip-damaged"])
            .exits(0)
            .out
            .contains("Left out 1-2-A-1.wav")
    );
    assert_eq!(shop.files("data/esc50").len(), 2);
}

#[test]
fn a_download_resumes_within_a_command_and_across_two() {
    let shop = Workshop::new();
    let (address, starts) = server(zip(&CLIPS), vec![1000, 2000, 0, 0, 0, 1 << 20], true);
    download(&shop, "esc50", &address).refused("carries on from here");
    download(&shop, "esc50", &address).exits(0);
    assert_eq!(starts.iter().collect::<Vec<_>>(), [0, 1000, 3000, 3000, 3000, 3000]);
    assert_eq!(shop.read("data/esc50/index.csv"), INDEX);

    let (shop, (address, _starts)) = (Workshop::new(), server(zip(&CLIPS), vec![1000, 1 << 20], false));
    download(&shop, "esc50", &address).exits(0);
    assert_eq!(shop.read("data/esc50/index.csv"), INDEX);
}
