//! Collections of recorded sounds. A corpus is known by its digest, and opened only when drawn from.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use include_dir::{Dir, include_dir};
use rand::RngExt;
use serde::Serialize;
use walkdir::WalkDir;

use super::recording::Recording;
use crate::digest::Digest;
use crate::error::{Error, Result, ensure};
use crate::files::files_in;
use crate::key::Key;
use crate::sheet::{Line, Sheet};

static BUILT_IN: [(&str, Dir); 3] = [
    ("starter", include_dir!("$CARGO_MANIFEST_DIR/stdlib/data/starter")),
    ("stand_in_speech", include_dir!("$CARGO_MANIFEST_DIR/stdlib/data/speech")),
    ("stand_in_notes", include_dir!("$CARGO_MANIFEST_DIR/stdlib/data/notes")),
];

const SELECTIONS_KEPT: usize = 64;
pub const INDEX: &str = "index.csv";

/// The first nine can be read. The rest are taken too, so that they are refused by name and not passed over.
pub const AUDIO_EXTENSIONS: [&str; 17] = [
    "wav", "wave", "flac", "ogg", "oga", "aif", "aiff", "aifc", "mp3", "m4a", "aac", "opus", "wma", "caf",
    "au", "w64", "rf64",
];

/// A folder with at most this many clips is read through when it is opened.
const MOST_TRIED: usize = 256;

/// Bytes of decoded clips that stay in memory. Later ones are decoded each time that they are drawn.
const KEPT_CLIPS: usize = 2 << 30;

/// Some or all of the clips in a folder.
#[derive(Debug, Serialize)]
pub struct Corpus {
    source: Arc<Source>,
    selections: Vec<Selection>,
    #[serde(skip)]
    chosen: OnceLock<Result<Vec<Arc<Clip>>>>,
    /// The place of each chosen clip, by its file.
    #[serde(skip)]
    places: OnceLock<HashMap<String, usize>>,
    /// The selections made from this one. A world makes the same ones for every example.
    #[serde(skip)]
    narrowed: Mutex<Vec<Arc<Corpus>>>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Selection {
    /// Clips whose entry in this column of the index is one of these.
    Having(String, Vec<String>),
    /// Clips whose recording hashes into this part of the range from 0 to 1.
    Part(f64, f64),
}

#[derive(Debug, Serialize)]
struct Source {
    #[serde(skip)]
    name: String,
    /// `None` for a corpus that is built in.
    #[serde(skip)]
    folder: Option<PathBuf>,
    digest: String,
    #[serde(skip)]
    clips: OnceLock<Result<Vec<Arc<Clip>>>>,
}

#[derive(Debug)]
struct Clip {
    /// The clip's row of the index, by lower-case column name.
    row: HashMap<String, String>,
    recording: OnceLock<Arc<Recording>>,
}

/// Where named corpora are installed: `LOCX_DATA`, or the user's data folder.
pub fn data_folder() -> PathBuf {
    std::env::var_os("LOCX_DATA")
        .map_or_else(|| dirs::data_dir().unwrap_or_default().join("locx"), PathBuf::from)
}

impl Corpus {
    /// One of the corpora that are built into locx.
    pub fn built_in(name: &str) -> Result<Arc<Self>> {
        static OPENED: [OnceLock<Result<Arc<Corpus>>>; 3] = [const { OnceLock::new() }; 3];
        let index = BUILT_IN.iter().position(|corpus| corpus.0 == name).expect("it is built in");
        OPENED[index].get_or_init(|| Self::open(name.into(), None).map(Arc::new)).clone()
    }

    /// A folder of clips. If its digest is given, nothing is read until a clip is drawn.
    pub fn folder(name: &str, folder: PathBuf, digest: Option<&str>) -> Result<Self> {
        match digest {
            Some(digest) => Ok(Self::whole(Source {
                name: name.into(),
                folder: Some(folder),
                digest: digest.into(),
                clips: OnceLock::new(),
            })),
            None => Self::open(name.into(), Some(folder)),
        }
    }

    fn open(name: String, folder: Option<PathBuf>) -> Result<Self> {
        let source = Source { name, folder, digest: String::new(), clips: OnceLock::new() };
        let (clips, digest) = source.survey()?;
        Ok(Self::whole(Source { digest, clips: Ok(clips).into(), ..source }))
    }

    fn whole(source: Source) -> Self {
        Self::new(source.into(), Vec::new())
    }

    fn new(source: Arc<Source>, selections: Vec<Selection>) -> Self {
        Self {
            source,
            selections,
            chosen: OnceLock::new(),
            places: OnceLock::new(),
            narrowed: Mutex::default(),
        }
    }

    pub fn select(&self, selection: Selection) -> Arc<Self> {
        let mut narrowed = self.narrowed.lock().expect("nothing panics under this lock");
        if let Some(known) = narrowed.iter().find(|known| known.selections.last() == Some(&selection)) {
            return known.clone();
        }
        let selections = [&self.selections[..], &[selection]].concat();
        narrowed.truncate(SELECTIONS_KEPT);
        narrowed.insert(0, Arc::new(Self::new(self.source.clone(), selections)));
        narrowed[0].clone()
    }

    fn clips(&self) -> Result<&[Arc<Clip>]> {
        let choose = || {
            let mut clips = self.source.clips()?.to_vec();
            for selection in &self.selections {
                if let Selection::Having(column, _) = selection
                    && !clips.iter().all(|clip| clip.row.contains_key(column))
                {
                    return Err(self.source.no_column(column));
                }
                clips.retain(|clip| selection.admits(clip));
            }
            ensure!(!clips.is_empty(), "there are no clips in {self}");
            Ok(clips)
        };
        self.chosen.get_or_init(choose).as_deref().map_err(Clone::clone)
    }

    pub fn size(&self) -> Result<usize> {
        Ok(self.clips()?.len())
    }

    /// The place of the clip that is in this file.
    pub fn find(&self, file: &str) -> Result<usize> {
        let clips = self.clips()?;
        let places =
            self.places.get_or_init(|| clips.iter().map(|clip| clip.row["file"].clone()).zip(0..).collect());
        places.get(file).copied().ok_or_else(|| Error::new(format!("there is no clip {file} in {self}")))
    }

    /// What the index says of a clip.
    pub fn entry(&self, index: usize, column: &str) -> Result<&str> {
        self.clips()?[index].row.get(column).map(String::as_str).ok_or_else(|| self.source.no_column(column))
    }

    /// One clip, as a mono recording.
    pub fn clip(&self, index: usize) -> Result<Arc<Recording>> {
        let clip = &self.clips()?[index];
        static KEPT: AtomicUsize = AtomicUsize::new(0);
        if let Some(known) = clip.recording.get() {
            return Ok(known.clone());
        }
        let (name, file) = (&self.source.name, &clip.row["file"]);
        let recording = Arc::new(
            Recording::decode(&format!("{name}/{file}"), self.source.read(file)?, true)?.of_corpus(name),
        );
        if KEPT.load(Ordering::Relaxed) < KEPT_CLIPS && clip.recording.set(recording.clone()).is_ok() {
            KEPT.fetch_add(size_of::<f32>() * recording.length(), Ordering::Relaxed);
        }
        Ok(recording)
    }

    /// Finds a damaged clip now, whether or not it would be drawn, unless there are too many to try.
    pub fn admit(&self) -> Result<()> {
        let size = self.size()?;
        (0..size).filter(|_| size <= MOST_TRIED).try_for_each(|index| self.clip(index).map(drop))
    }
}

impl fmt::Display for Corpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the corpus {}", self.source.name)?;
        self.selections.iter().try_for_each(|selection| match selection {
            Selection::Having(column, entries) => write!(f, ", {column} {}", entries.join(" or ")),
            Selection::Part(from, to) => write!(f, ", recordings {:.0}% to {:.0}%", 100.0 * from, 100.0 * to),
        })
    }
}

impl Selection {
    fn admits(&self, clip: &Clip) -> bool {
        match self {
            Self::Having(column, entries) => {
                entries.iter().any(|entry| entry.eq_ignore_ascii_case(&clip.row[column]))
            }
            Self::Part(from, to) => {
                let recording =
                    clip.row.get("recording").filter(|name| !name.is_empty()).unwrap_or(&clip.row["file"]);
                (*from..*to).contains(&Key::new(0).child(recording).generator().random::<f64>())
            }
        }
    }
}

impl Source {
    fn no_column(&self, column: &str) -> Error {
        Error::new(format!("the corpus {} has no column `{column}`", self.name))
            .hint(format!("put an {INDEX} in its folder, with the columns `file` and `{column}`"))
    }

    fn read(&self, file: &str) -> Result<Vec<u8>> {
        match &self.folder {
            Some(folder) => crate::files::read(&folder.join(file.replace('\\', "/"))),
            None => BUILT_IN
                .iter()
                .find_map(|(name, files)| files.get_file(file).filter(|_| *name == self.name))
                .map(|file| file.contents().to_vec())
                .ok_or_else(|| Error::new(format!("the corpus {} lacks {file}", self.name))),
        }
    }

    fn clips(&self) -> Result<&[Arc<Clip>]> {
        let open = || {
            let (name, folder) = (&self.name, self.folder.as_deref().unwrap_or(Path::new("")));
            ensure!(
                folder.is_dir(),
                "the corpus {name} is not installed: there is no folder {}",
                folder.display(),
                hint = "to use the built-in sounds instead, set `recordings: starter` in the world, \
                    as in `natural with { training.world.recordings: starter }`"
            );
            let (clips, digest) = self.survey()?;
            ensure!(
                digest == self.digest,
                "the files in {} have the digest {digest}, but the script \
                 gives {} for the corpus {name}",
                folder.display(),
                self.digest,
                hint = "restore the files, or use `folder(...)` to take them as they are"
            );
            Ok(clips)
        };
        self.clips.get_or_init(open).as_deref().map_err(Clone::clone)
    }

    /// Lists the clips, and digests their contents with what the index says of them.
    fn survey(&self) -> Result<(Vec<Arc<Clip>>, String)> {
        let listed = |index: &str| {
            index_rows(&self.read(index)?).map_err(|error| error.within(format!("{}/{index}", self.name)))
        };
        let rows = match &self.folder {
            None => listed(INDEX)?,
            Some(folder) => {
                let sheets = files_in(WalkDir::new(folder).max_depth(1), &["csv"])
                    .map_err(Error::at("read", folder))?;
                let mut names = sheets.iter().filter_map(|sheet| sheet.file_name()?.to_str());
                names
                    .find(|name| name.eq_ignore_ascii_case(INDEX))
                    .map_or_else(|| audio_files(folder), listed)?
            }
        };
        ensure!(!rows.is_empty(), "there are no audio files in {}", self.name);
        let mut digests = Vec::new();
        for row in &rows {
            digests.push(Digest::of(&(
                row.iter().collect::<std::collections::BTreeMap<_, _>>(),
                Digest::of_bytes(&self.read(&row["file"])?),
            )));
        }
        let clips = rows.into_iter().map(|row| Arc::new(Clip { row, recording: OnceLock::new() }));
        Ok((clips.collect(), Digest::of(&digests).to_string()))
    }
}

fn audio_files(folder: &Path) -> Result<Vec<HashMap<String, String>>> {
    let files = files_in(WalkDir::new(folder).follow_links(true), &AUDIO_EXTENSIONS)
        .map_err(Error::at("read", folder))?;
    let name =
        |file: &PathBuf| file.strip_prefix(folder).unwrap_or(file).to_string_lossy().replace('\\', "/");
    // A clip's category is the subfolder that it lies in, if any.
    let row = |file: String| {
        let category = file.split_once('/').map_or("", |(folder, _)| folder).into();
        HashMap::from([("category".into(), category), ("file".into(), file)])
    };
    Ok(files.iter().map(name).map(row).collect())
}

fn index_rows(bytes: &[u8]) -> Result<Vec<HashMap<String, String>>> {
    let sheet = Sheet::read(bytes, "file")?;
    let row = |line: &Line| {
        let cells = sheet.header.iter().cloned().zip(line.cells.iter().cloned());
        let row: HashMap<_, _> = cells.filter(|(column, _)| !column.is_empty()).collect();
        ensure!(row.get("file").is_some_and(|file| !file.is_empty()), "line {} names no file", line.number);
        Ok(row)
    };
    sheet.rows.iter().map(row).collect()
}
