//! The CSV files that the page saves: a row for each question that a person answered.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::digest::Digest;
use crate::error::{Error, Result, ensure};
use crate::files::files_in;
use crate::sheet::{Line, Sheet};

pub const FORMAT: u32 = 1;

pub const COLUMNS: [&str; 9] = [
    "participant",
    "experiment",
    "condition",
    "stimulus",
    "question",
    "response",
    "order",
    "seconds",
    "format",
];

#[derive(Debug, Clone)]
pub struct People {
    /// What they are called as a listener.
    pub name: String,
    /// In order of their codes.
    pub sitters: Vec<Sitter>,
    /// The file or folder that they were read from.
    pub path: PathBuf,
    /// Each file that was read, with its digest.
    pub files: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default)]
pub struct Sitter {
    pub code: String,
    /// By experiment, condition and the number of the question.
    pub responses: BTreeMap<(String, String, usize), Response>,
}

#[derive(Debug, Clone)]
pub struct Response {
    pub text: String,
    /// The fingerprint of what was played.
    pub stimulus: String,
    /// Its file and line.
    pub place: String,
}

impl People {
    /// One person who has not answered anything yet.
    pub fn expected(name: &str) -> Self {
        Self {
            name: name.into(),
            sitters: vec![Sitter::default()],
            path: PathBuf::new(),
            files: BTreeMap::new(),
        }
    }

    /// From a file, or all those in a folder. A file that was saved twice counts once.
    pub fn read(name: &str, path: &Path) -> Result<Self> {
        let files = if path.is_dir() {
            files_in(WalkDir::new(path).follow_links(true), &["csv", "tsv"])
                .map_err(Error::at("read", path))?
        } else {
            vec![PathBuf::from(path)]
        };
        let (mut sitters, mut digests) = (BTreeMap::new(), BTreeMap::new());
        for file in files.iter().map(|file| (file.display().to_string(), crate::files::read(file))) {
            let (file, bytes) = (file.0, file.1?);
            add(&bytes, &file, &mut sitters).map_err(|error| error.within(&file))?;
            digests.insert(file, Digest::of_bytes(&bytes).to_string());
        }
        ensure!(
            !sitters.is_empty(),
            "there are no responses in {}",
            path.display(),
            hint = "put the CSV files that the page saved there"
        );
        Ok(Self {
            name: name.into(),
            sitters: sitters.into_values().collect(),
            path: path.to_string_lossy().into_owned().into(),
            files: digests,
        })
    }

    /// Whose responses a file holds, if it is sound and they are one person's.
    pub fn author(bytes: &[u8]) -> Option<Sitter> {
        let mut sitters = BTreeMap::new();
        add(bytes, "", &mut sitters).ok().filter(|()| sitters.len() == 1)?;
        sitters.into_values().next()
    }
}

fn add(bytes: &[u8], file: &str, sitters: &mut BTreeMap<String, Sitter>) -> Result<()> {
    let sheet = Sheet::read(bytes, COLUMNS[0])?;
    let columns = COLUMNS.map(|name| sheet.needed(name));
    for Line { number, cells } in &sheet.rows {
        let cell = |column: usize| columns[column].clone().map(|column| cells[column.index].clone());
        // Files that were joined end to end repeat their header.
        if cell(0)?.trim_start_matches('\u{FEFF}').eq_ignore_ascii_case(COLUMNS[0]) {
            continue;
        }
        let count = |column: usize| {
            let (cell, name) = (cell(column)?, COLUMNS[column]);
            let whole = cell
                .replace(',', ".")
                .parse::<f64>()
                .ok()
                .filter(|count| count.fract() == 0.0 && *count >= 1.0);
            whole
                .map(|count| count as usize)
                .ok_or_else(|| Error::new(format!("line {number}: `{cell}` is not the number of a {name}")))
        };
        ensure!(
            count(8)? == FORMAT as usize,
            "line {number} is in format {}, and this locx reads format {FORMAT}",
            cell(8)?,
            hint = "update locx"
        );
        let code = cell(0)?.to_lowercase();
        ensure!(!code.is_empty(), "line {number} names no participant");
        let response = Response {
            text: cell(5)?,
            stimulus: cell(3)?.to_lowercase(),
            place: format!("{file}, line {number}"),
        };
        let sitter = sitters.entry(code.clone()).or_insert_with(|| Sitter { code, ..Sitter::default() });
        let known =
            sitter.responses.entry((cell(1)?, cell(2)?, count(4)?)).or_insert_with(|| response.clone());
        ensure!(
            known.text.eq_ignore_ascii_case(&response.text) && known.stimulus == response.stimulus,
            "line {number} answers the same question as {}, but differently",
            known.place,
            hint = "each participant needs a code of their own"
        );
    }
    Ok(())
}
