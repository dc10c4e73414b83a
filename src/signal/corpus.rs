//! Collections of recorded sounds. A corpus is known by its digest, and opened only when drawn from.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use include_dir::{Dir, include_dir};
use rand::RngExt;
use serde::Serialize;
use walkdir::WalkDir;

use super::recording::Recording;
use crate::digest::Digest;
use crate::error::{Error, Result, ensure};
use crate::folders::files_in;
use crate::key::Key;

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/stdlib/data/starter");

const SELECTIONS_KEPT: usize = 64;
const INDEX: &str = "index.csv";
const AUDIO_EXTENSIONS: [&str; 6] = ["wav", "flac", "ogg", "aif", "aiff", "mp3"];

/// Some or all of the clips in a folder.
#[derive(Debug, Serialize)]
pub struct Corpus {
    source: Arc<Source>,
    selections: Vec<Selection>,
    #[serde(skip)]
    chosen: OnceLock<Result<Vec<Arc<Clip>>>>,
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
    /// `None` for the embedded corpus.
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
    recording: OnceLock<Result<Arc<Recording>>>,
}

/// Where named corpora are installed: `LOCX_DATA`, or the user's data folder.
pub fn data_folder() -> PathBuf {
    std::env::var_os("LOCX_DATA")
        .map_or_else(|| dirs::data_dir().unwrap_or_default().join("locx"), PathBuf::from)
}

impl Corpus {
    /// The corpus that is built into locx.
    pub fn starter() -> Result<Self> {
        Self::open("starter".into(), None)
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
        Self {
            source: source.into(),
            selections: Vec::new(),
            chosen: OnceLock::new(),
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
        narrowed.insert(
            0,
            Arc::new(Self {
                source: self.source.clone(),
                selections,
                chosen: OnceLock::new(),
                narrowed: Mutex::default(),
            }),
        );
        narrowed[0].clone()
    }

    fn clips(&self) -> Result<&[Arc<Clip>]> {
        let choose = || {
            let mut clips = self.source.clips()?.to_vec();
            for selection in &self.selections {
                if let Selection::Having(column, _) = selection {
                    ensure!(
                        clips.iter().all(|clip| clip.row.contains_key(column)),
                        "the corpus {} has no column `{column}`",
                        self.source.name,
                        hint =
                            format!("put an {INDEX} in its folder, with the columns `file` and `{column}`")
                    );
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

    /// One clip, as a mono recording.
    pub fn clip(&self, index: usize) -> Result<Arc<Recording>> {
        let clip = &self.clips()?[index];
        let decode = || {
            Recording::decode(
                &format!("{}/{}", self.source.name, clip.row["file"]),
                self.source.read(&clip.row["file"])?,
                true,
            )
        };
        clip.recording.get_or_init(|| decode().map(Arc::new)).clone()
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
    fn read(&self, file: &str) -> Result<Vec<u8>> {
        match &self.folder {
            Some(folder) => super::file::read(&folder.join(file)),
            None => STARTER
                .get_file(file)
                .map(|file| file.contents().to_vec())
                .ok_or_else(|| Error::new(format!("the starter corpus lacks {file}"))),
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
        let rows = match &self.folder {
            Some(folder) if !folder.join(INDEX).exists() => audio_files(folder)?,
            _ => index_rows(&self.read(INDEX)?)
                .map_err(|error| error.within(format!("{}/{INDEX}", self.name)))?,
        };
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
    Ok(files.iter().map(|file| HashMap::from([("file".into(), name(file))])).collect())
}

/// The header is the first row that has a `file` cell, with whichever separator makes it one.
fn index_rows(bytes: &[u8]) -> Result<Vec<HashMap<String, String>>> {
    for separator in *b",;\t" {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(bytes);
        let records: Vec<_> = reader
            .records()
            .collect::<Result<_, _>>()
            .map_err(|cause| Error::new(cause.to_string()).hint("save it as CSV in UTF-8"))?;
        let mut records = records.iter().filter(|record| record.iter().any(|cell| !cell.is_empty()));
        let Some(header) = records.find(|record| record.iter().any(|cell| cell.eq_ignore_ascii_case("file")))
        else {
            continue;
        };
        let row = |record: &csv::StringRecord| {
            let cells = header
                .iter()
                .zip(record.iter().chain(std::iter::repeat("")))
                .filter(|(column, _)| !column.is_empty());
            let row: HashMap<String, String> =
                cells.map(|(column, cell)| (column.to_lowercase(), cell.into())).collect();
            ensure!(
                !row["file"].is_empty(),
                "line {} names no file",
                record.position().map_or(0, csv::Position::line)
            );
            Ok(row)
        };
        return records.map(row).collect();
    }
    Err(Error::new("there is no column called `file`"))
}
