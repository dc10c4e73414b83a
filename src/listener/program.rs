//! Another program as a listener, through its standard input and output. docs/your-models.md has the
//! protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::{Chart, Meaning, Model};
use crate::acoustics::Direction;
use crate::digest::Digest;
use crate::ear::{Cochlea, FEWEST_FIBRES, NERVE_RATE};
use crate::error::{Error, Result, ensure};
use crate::signal::{Audio, NYQUIST};

const PROTOCOL: u32 = 1;

/// The longest line that a program may write, in bytes.
const LONGEST_LINE: u64 = 64 << 20;

/// How long a program has to end by itself, once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Greeting {
    protocol: u32,
    name: String,
    /// Azimuth and elevation.
    directions: Vec<[f64; 2]>,
    map: Meaning,
    /// If it has one, it is sent cochleagrams in place of sounds.
    ear: Option<Cochlea>,
}

#[derive(Debug)]
struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

#[derive(Debug)]
pub struct Program {
    command: String,
    greeting: Greeting,
    process: Mutex<Process>,
}

impl Process {
    fn line<T: serde::de::DeserializeOwned>(&mut self, what: &str) -> Result<T> {
        let mut line = Vec::new();
        if !self
            .output
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
        {
            return Err(Error::new(format!("it ended ({}) before it gave its {what}", self.stop())));
        }
        serde_json::from_slice(&line).map_err(|cause| {
            Error::new(format!("`{:.60}` is not its {what}: {cause}", String::from_utf8_lossy(&line).trim()))
                .hint("each is one line of JSON, without NaN; anything else must go to standard error")
        })
    }

    /// Says how it ended.
    fn stop(&mut self) -> String {
        drop(self.child.stdin.take());
        let started = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && started.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill();
        self.child.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Greeting {
    fn admit(&self) -> Result<()> {
        ensure!(
            self.protocol == PROTOCOL,
            "it speaks protocol {}, and this locx speaks {PROTOCOL}",
            self.protocol
        );
        ensure!(
            (1..=64).contains(&self.name.len()) && !self.name.contains(char::is_control),
            "its `name` must have from 1 to 64 letters"
        );
        let is_sound = |[_, elevation]: &[f64; 2]| elevation.abs() <= 90.0;
        ensure!(
            (2..=20_000).contains(&self.directions.len()) && self.directions.iter().all(is_sound),
            "it needs 2 to 20000 `directions`, at elevations within 90 deg"
        );
        let is_possible = |ear: Cochlea| {
            (1..=128).contains(&ear.channels)
                && 10.0 <= ear.band.0
                && (ear.band.0 + 10.0..=NYQUIST).contains(&ear.band.1)
                && (10.0..=NERVE_RATE as f64 / 2.0).contains(&ear.phase_locking)
                && ear.roll_off.is_none_or(|stages| (1..=16).contains(&stages))
                && ear.fibres.is_none_or(|fibres| fibres >= FEWEST_FIBRES * ear.channels)
        };
        ensure!(self.ear.is_none_or(is_possible), "its `ear` is outside the limits of `cochlea`");
        Ok(())
    }
}

impl Program {
    /// The command is split into words as a shell would, but no shell runs it.
    pub fn start(command: &str) -> Result<Self> {
        let start = || {
            let words = shlex::split(command).filter(|words| !words.is_empty());
            let words = words.ok_or_else(|| Error::new("it is empty, or has an unclosed quote"))?;
            let child = Command::new(&words[0])
                .args(&words[1..])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn();
            let mut child = child.map_err(|cause| Error::new(format!("it could not be started: {cause}")))?;
            let mut process =
                Process { output: BufReader::new(child.stdout.take().expect("it is piped")), child };
            let greeting: Greeting = process.line("greeting")?;
            greeting.admit()?;
            Ok(Self { command: command.into(), greeting, process: process.into() })
        };
        start().map_err(|error: Error| error.within(format!("the program `{command}`")))
    }

    pub fn name(&self) -> &str {
        &self.greeting.name
    }

    /// A line that says what follows, then the numbers.
    fn request(&self, sounds: &[Audio]) -> Vec<u8> {
        let (mut numbers, mut header) = (Vec::<f32>::new(), json!(null));
        for audio in sounds {
            if let Some(ear) = self.greeting.ear {
                let nerve = ear.hear(audio).permuted_axes([2, 0, 1]);
                header =
                    json!({ "shape": [sounds.len(), 2, nerve.dim().1, nerve.dim().2], "rate": NERVE_RATE });
                numbers.extend(&nerve);
            } else {
                header = json!({ "shape": [sounds.len(), 2, audio.frames.len()], "rate": audio.rate });
                numbers.extend(
                    audio
                        .frames
                        .iter()
                        .map(|frame| frame.re)
                        .chain(audio.frames.iter().map(|frame| frame.im)),
                );
            }
        }
        format!("{header}\n")
            .into_bytes()
            .into_iter()
            .chain(numbers.into_iter().flat_map(f32::to_le_bytes))
            .collect()
    }

    fn exchange(&self, sounds: &[Audio]) -> Result<Vec<f32>> {
        let request = self.request(sounds);
        let mut process = self.process.lock().expect("nothing panics under this lock");
        // If it has ended, reading says how.
        let _ = process.child.stdin.as_mut().map(|input| input.write_all(&request));
        let mut maps: Vec<Vec<f32>> = process.line("maps")?;
        let wanted = self.greeting.directions.len();
        ensure!(
            maps.len() == sounds.len() && maps.iter().all(|map| map.len() == wanted),
            "it was sent {} sounds, and must give a list of {wanted} numbers for each",
            sounds.len()
        );
        for map in &mut maps {
            let least = map.iter().copied().fold(0.0, f32::min);
            ensure!(
                least == 0.0 || self.greeting.map == Meaning::Score,
                "its map holds {least}",
                hint = "for logits or other scores, greet with `\"map\": \"score\"`"
            );
            map.iter_mut().for_each(|value| *value -= least);
            ensure!(map.iter().all(|value| value.is_finite()), "its map holds a number that is too large");
        }
        Ok(maps.concat())
    }
}

impl Model for Program {
    fn chart(&self) -> Chart {
        let directions: Vec<_> =
            self.greeting.directions.iter().map(|own| Direction::new(own[0], own[1])).collect();
        Chart::new(&directions, self.greeting.map)
    }

    fn maps(&self, sounds: &[Audio]) -> Result<Vec<f32>> {
        self.exchange(sounds).map_err(|error| error.within(self.describe()))
    }

    fn digest(&self) -> Option<Digest> {
        None
    }

    fn describe(&self) -> String {
        format!("the program `{}`", self.command)
    }
}
