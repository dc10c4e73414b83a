//! The data sets that locx knows, and what their files' names say.

use std::path::Path;

use crate::error::{Error, Result};

/// ESC-50's classes (Piczak 2015), in order of their numbers.
const ESC_CLASSES: &str = "dog rooster pig cow frog cat hen insects sheep crow rain sea_waves crackling_fire \
    crickets chirping_birds water_drops wind pouring_water toilet_flush thunderstorm crying_baby sneezing \
    clapping breathing coughing footsteps laughing brushing_teeth snoring drinking_sipping door_wood_knock \
    mouse_click keyboard_typing door_wood_creaks can_opening washing_machine vacuum_cleaner clock_alarm \
    clock_tick glass_breaking helicopter chainsaw siren car_horn engine train church_bells airplane \
    fireworks hand_saw";

/// Those of them that are steady enough to be backgrounds.
const ESC_TEXTURES: &str = "airplane crackling_fire crickets engine helicopter insects rain sea_waves train \
    vacuum_cleaner washing_machine wind";

const CIPIC_SUBJECTS: &str = "003 008 009 010 011 012 015 017 018 019 020 021 027 028 033 040 044 048 050 \
    051 058 059 060 061 065 119 124 126 127 131 133 134 135 137 147 148 152 153 154 155 156 158 162 163 \
    165";

pub struct DataSet {
    pub name: &'static str,
    pub about: &'static str,
    /// An archive or, for ears, a folder of files.
    pub address: &'static str,
    /// `None` for ears.
    pub(super) index: Option<Index>,
}

pub(super) struct Index {
    /// After `file`.
    pub columns: &'static [&'static str],
    /// A clip's entries, unless it is not named as this set's clips are.
    pub row: fn(&Path) -> Option<Vec<String>>,
}

pub const CATALOGUE: [DataSet; 4] = [
    DataSet {
        name: "esc50",
        about: "2,000 everyday sounds in 50 classes (Piczak 2015); CC BY-NC 3.0",
        address: "https://github.com/karolpiczak/ESC-50/archive/master.zip",
        index: Some(Index { columns: &["category", "texture", "fold", "recording"], row: esc50 }),
    },
    DataSet {
        name: "gise51",
        about: "16,357 isolated sound events in 51 classes (Yadav & Foster 2021); CC BY 4.0",
        address: "https://zenodo.org/records/4593514/files/isolated_events.tar.gz",
        index: Some(Index { columns: &["category", "split", "recording"], row: gise51 }),
    },
    DataSet {
        name: "nsynth",
        about: "NSynth's 12,678 validation notes, of 53 instruments (Engel et al. 2017); CC BY 4.0",
        address: "https://storage.googleapis.com/magentadata/datasets/nsynth/nsynth-valid.jsonwav.tar.gz",
        index: Some(Index { columns: &["category", "family", "pitch", "velocity"], row: nsynth }),
    },
    DataSet {
        name: "cipic",
        about: "the ears of 45 subjects (Algazi et al. 2001); free with the University of California's \
            notice",
        address: "https://sofacoustics.org/data/database/cipic/",
        index: None,
    },
];

impl DataSet {
    /// Letter case and hyphens do not count.
    pub fn named(name: &str) -> Result<&'static Self> {
        let plain = name.to_lowercase().replace(['-', '_', ' '], "");
        CATALOGUE.iter().find(|set| set.name == plain).ok_or_else(|| {
            let known = CATALOGUE.map(|set| set.name).join(", ");
            Error::new(format!("locx knows no data set called `{name}`"))
                .hint(format!("it knows {known}; a script reads any other with `folder` or `sofa_folder`"))
        })
    }

    /// The built-in that reads it.
    pub fn reader(&self) -> &'static str {
        if self.index.is_some() { "folder" } else { "sofa_folder" }
    }

    /// What to download from an address.
    pub(super) fn addresses(&self, address: &str) -> Vec<String> {
        if self.index.is_some() || !address.ends_with('/') {
            return vec![address.into()];
        }
        CIPIC_SUBJECTS.split(' ').map(|subject| format!("{address}subject_{subject}.sofa")).collect()
    }
}

/// Such as `1-100032-A-0`: the fold, the recording, the take and the class.
fn esc50(file: &Path) -> Option<Vec<String>> {
    let [fold, recording, _, class] = file.file_stem()?.to_str()?.split('-').collect::<Vec<_>>()[..] else {
        return None;
    };
    let category = ESC_CLASSES.split(' ').nth(class.parse().ok()?)?;
    let texture = if ESC_TEXTURES.split(' ').any(|own| own == category) { "1" } else { "0" };
    Some([category, texture, fold, recording].map(String::from).into())
}

/// Each class has a folder, within those of the splits.
fn gise51(file: &Path) -> Option<Vec<String>> {
    let split = ["train", "val", "eval"].into_iter().find(|split| file.iter().any(|part| part == *split));
    let recording = file.file_stem()?.to_str()?.split('_').next()?;
    Some([file.parent()?.file_name()?.to_str()?, split.unwrap_or(""), recording].map(String::from).into())
}

/// Such as `bass_acoustic_000-024-025`: the instrument, the MIDI note and the velocity.
fn nsynth(file: &Path) -> Option<Vec<String>> {
    let [instrument, pitch, velocity] = file.file_stem()?.to_str()?.split('-').collect::<Vec<_>>()[..] else {
        return None;
    };
    let number = |digits: &str| digits.parse::<u8>().ok().map(|number| number.to_string());
    Some(vec![
        instrument.into(),
        instrument.rsplitn(3, '_').nth(2)?.into(),
        number(pitch)?,
        number(velocity)?,
    ])
}
