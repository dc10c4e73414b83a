//! The page on which a person sits an experiment.

use serde_json::json;

use super::exhibit::LOUDEST;
use super::{Folder, base64};
use crate::digest::Digest;
use crate::error::{Result, ensure};
use crate::exec::{Renderer, try_map};
use crate::key::Key;
use crate::people::{COLUMNS, FORMAT};
use crate::plan::{Signal, Step, Stimulus};
use crate::signal::synth::Noise;
use crate::signal::{energy, file, samples};
use crate::study::Booklet;

/// Seconds of sound that fit in the page itself, and that may lie in files beside it: about 30 MB and 2 GB.
const EMBEDDED: f64 = 120.0;
const MOST_SECONDS: f64 = 8000.0;

/// Loudness is judged over stretches of this many seconds.
const STRETCH: f64 = 0.1;

pub const INDEX: &str = "index.html";

pub struct Page {
    title: String,
    booklet: Booklet,
    /// The booklet's, then a burst of noise for the left ear and one for the right.
    sounds: Vec<Stimulus>,
    /// The one by which the volume is set.
    loudest: usize,
    /// All sounds share it.
    gain: f32,
    renderer: Renderer,
}

impl Page {
    pub fn new(title: &str, mut booklet: Booklet) -> Result<Self> {
        let (mut sounds, renderer) = (std::mem::take(&mut booklet.sounds), Renderer::default());
        let seconds: f64 = sounds.iter().map(Stimulus::seconds).sum();
        ensure!(
            seconds <= MOST_SECONDS,
            "the page would hold {seconds:.0} s of sound, and the limit is {MOST_SECONDS} s",
            hint = "lower `--trials`, or draw the sounds of a staircase `per repeat`"
        );
        let levels = try_map(&sounds, |stimulus| {
            let (audio, stretch) =
                (renderer.audio(&stimulus.signal, stimulus.sounding())?, samples(STRETCH) as usize);
            Result::Ok((
                audio.peak(),
                (audio.frames.chunks(stretch).map(energy).fold(0.0, f64::max) / stretch as f64).sqrt(),
            ))
        })?;
        let peak = levels.iter().map(|level| level.0).fold(0.0, f32::max);
        ensure!(peak > 0.0, "every stimulus is silent");
        let loudest = (0..levels.len()).max_by(|&a, &b| levels[a].1.total_cmp(&levels[b].1)).unwrap_or(0);
        // No louder than the loudest trial, and with its peaks below that one's.
        let pressure = levels[loudest].1.min(f64::from(peak) / 6.0);
        let noise = Noise {
            length: samples(0.4) as usize,
            band: (200.0, 6000.0),
            slope: -3.0,
            pressure,
            key: Key::new(0),
        };
        let burst =
            Signal::new(Step::Ramp { input: Signal::new(Step::Noise(noise))?, rise: 0.02, fall: 0.02 })?;
        for ears in [[1.0, 0.0], [0.0, 1.0]] {
            sounds.push(Stimulus::new(Signal::new(Step::Gain(burst.clone(), ears))?)?);
        }
        Ok(Self { title: title.into(), booklet, sounds, loudest, gain: LOUDEST / peak, renderer })
    }

    /// Where the page looks for a sound that it does not hold.
    pub fn sound_file(index: usize) -> String {
        format!("sounds/{index}.js")
    }

    /// A sound as a script, since a page that is opened as a file may load those and nothing else.
    pub fn sound(&self, index: usize) -> Result<Option<String>> {
        let Some(stimulus) = self.sounds.get(index) else { return Ok(None) };
        let audio = self.renderer.audio(&stimulus.signal, stimulus.sounding())?;
        Ok(Some(format!("locxSounds[{index}] = \"{}\";\n", base64(file::playable(&audio, self.gain)))))
    }

    /// If it `is_served`, the page sends its responses back as they come.
    pub fn html(&self, is_served: bool, sounds: &[String]) -> String {
        let digests: Vec<_> = self.sounds.iter().map(|stimulus| stimulus.signal.digest()).collect();
        let sitting = json!({
            "id": Digest::of(&(&self.booklet, digests)),
            "title": self.title,
            "booklet": self.booklet,
            "loudest": self.loudest,
            "ears": [self.sounds.len() - 2, self.sounds.len() - 1],
            "columns": COLUMNS,
            "format": FORMAT,
            "isServed": is_served,
        });
        let context = json!({
            "title": self.title,
            // No text inside can then close the element that holds it.
            "sitting": sitting.to_string().replace('<', "\\u003c"),
            "sounds": sounds,
            "style": include_str!("../../web/sit.css"),
            "code": [
                include_str!("../../web/player.js"),
                include_str!("../../web/answers.js"),
                include_str!("../../web/course.js"),
                include_str!("../../web/sit.js"),
            ],
        });
        super::fill(include_str!("../../web/sit.html"), context)
    }

    /// Writes it as a static page, and returns the files' names.
    pub fn write(&self, out: &std::path::Path) -> Result<Vec<String>> {
        let is_whole = self.sounds.iter().map(Stimulus::seconds).sum::<f64>() <= EMBEDDED;
        let apart = (0..self.sounds.len()).filter(|_| !is_whole).map(Self::sound_file);
        let files: Vec<_> = [INDEX.into()].into_iter().chain(apart).collect();
        let folder = Folder::claim(out, &files)?;
        let embedded = try_map(0..self.sounds.len(), |index| match self.sound(index)? {
            Some(sound) if !is_whole => folder.write(&Self::sound_file(index), sound).map(|()| None),
            sound => Ok(sound),
        })?;
        folder.write(INDEX, self.html(false, &embedded.into_iter().flatten().collect::<Vec<_>>()))?;
        Ok(files)
    }
}
