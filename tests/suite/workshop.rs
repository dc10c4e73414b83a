//! An empty folder and cache in which to run the `locx` binary as a user does.

use std::path::PathBuf;
use std::process::Command;

use locx::signal::{Audio, Frame};

pub struct Workshop(tempfile::TempDir);

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.out, self.err);
        self
    }

    /// The command was refused, with a message that holds these words.
    #[track_caller]
    pub fn refused(self, words: &str) {
        assert!(
            self.code == 2 && self.err.contains(words),
            "exit {}, wanted `{words}`:\n{}",
            self.code,
            self.err
        );
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

impl Workshop {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// A float WAV file with these interleaved samples.
    pub fn write_samples(&self, name: &str, channels: u16, sample_rate: u32, samples: &[f32]) {
        let format = hound::WavSpec {
            channels,
            sample_rate,
            bits_per_sample: 32,
            sample_format: hound::SampleFormat::Float,
        };
        self.write(name, "");
        let mut writer = hound::WavWriter::create(self.path(name), format).unwrap();
        samples.iter().for_each(|&sample| writer.write_sample(sample).unwrap());
        writer.finalize().unwrap();
    }

    pub fn write_stereo(&self, name: &str, rate: u32, frames: &[Frame]) {
        self.write_samples(name, 2, rate, bytemuck::cast_slice(frames));
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn audio(&self, name: &str) -> Audio {
        crate::support::read_audio(&self.path(name))
    }

    /// The files in a folder, in order of name.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> = std::fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect();
        files.sort();
        files
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_locx"));
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env("LOCX_CACHE", self.path("cache"))
            .env("LOCX_DATA", self.path("data"))
            .env("NO_COLOR", "1");
        command
    }

    /// Runs locx after some lines of shell, such as `ulimit`.
    #[cfg(unix)]
    pub fn limited(&self, prelude: &str, arguments: &[&str]) -> Finished {
        let (locx, mut shell) = (self.command(arguments), Command::new("sh"));
        shell
            .args(["-c", &format!("{prelude}; exec \"$0\" \"$@\"")])
            .arg(locx.get_program())
            .args(locx.get_args());
        finish(
            shell
                .current_dir(self.0.path())
                .envs(locx.get_envs().filter_map(|(name, value)| Some((name, value?)))),
        )
    }

    pub fn locx(&self, arguments: &[&str]) -> Finished {
        finish(&mut self.command(arguments))
    }
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { code: output.status.code().unwrap_or(-1), out, err }
}

/// The path of a file in tests/fixtures.
pub fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}
