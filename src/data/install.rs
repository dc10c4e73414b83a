//! Installs a data set: it appears in the data folder whole and checked, or not at all.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::DataSet;
use super::fetch::fetch;
use super::unpack::Unpacker;
use crate::acoustics::Ears;
use crate::digest::Digest;
use crate::error::{Error, Result, ensure};
use crate::exec::Progress;
use crate::files::{self, files_in, write_atomically};
use crate::signal::corpus::{AUDIO_EXTENSIONS, INDEX, data_folder};

pub struct Installed {
    pub folder: PathBuf,
    pub files: usize,
    /// What was wrong with each file that was left out.
    pub damaged: Vec<String>,
}

pub fn install(
    set: &DataSet,
    from: Option<&str>,
    skip_damaged: bool,
    progress: Progress,
) -> Result<Installed> {
    let (source, folder) = (from.unwrap_or(set.address), data_folder().join(set.name));
    ensure!(
        !folder.exists(),
        "{} is installed already, in {}",
        set.name,
        folder.display(),
        hint = "to install it again, remove that folder"
    );
    let work = data_folder().join(format!(".{}-{:.8}", set.name, Digest::of(&source).to_string()));
    let (staged, extensions) =
        (work.join("files"), if set.index.is_some() { &AUDIO_EXTENSIONS[..] } else { &["sofa"] });
    let is_address = source.starts_with("http://") || source.starts_with("https://");
    ensure!(is_address || Path::new(source).exists(), "there is no file or folder {source}");
    // Downloads are kept from an earlier try. Unpacking is quick, and its source may have been mended.
    let _ = std::fs::remove_dir_all(&staged);
    std::fs::create_dir_all(&staged).map_err(Error::at("write", &staged))?;
    let unpacker = Unpacker { into: &staged, extensions, progress };
    if is_address {
        for address in set.addresses(source) {
            let name = address
                .split(['?', '#'])
                .next()
                .and_then(|path| path.rsplit('/').next())
                .filter(|name| files::has_extension(name.as_ref(), extensions));
            let download = work.join(name.unwrap_or("archive"));
            progress.say(format!("downloading {address}"));
            fetch(&address, &download, progress)?;
            unpacker.unpack(&download).map_err(|error| {
                error.hint(format!("if the download is damaged, remove {}", work.display()))
            })?;
        }
    } else {
        unpacker.unpack(Path::new(source))?;
    }

    let found = files_in(WalkDir::new(&staged), extensions).map_err(Error::at("read", &staged))?;
    ensure!(
        !found.is_empty(),
        "{source} holds no {} files",
        if set.index.is_some() { "audio" } else { "SOFA" }
    );
    let bar = progress.bar("checking", found.len());
    let rows: Vec<_> = found.par_iter().map(|file| row(set, &staged, file)).inspect(|_| bar.inc(1)).collect();
    let damaged: Vec<_> = rows.iter().filter_map(|row| row.as_ref().err().map(Error::to_string)).collect();
    ensure!(
        damaged.is_empty() || (skip_damaged && damaged.len() < found.len()),
        "{} of the {} files cannot be used:\n{}",
        damaged.len(),
        found.len(),
        damaged[..damaged.len().min(20)].join("\n"),
        hint = "mend them, or leave them out with `--skip-damaged`"
    );
    for (file, _) in found.iter().zip(&rows).filter(|own| own.1.is_err()) {
        std::fs::remove_file(file).map_err(Error::at("remove", file))?;
    }
    if let Some(index) = &set.index {
        write_atomically(&staged.join(INDEX), |file| {
            let mut writer = csv::Writer::from_writer(file);
            writer.write_record(["file"].iter().chain(index.columns))?;
            rows.iter().flatten().try_for_each(|row| writer.write_record(row))?;
            writer.flush()
        })?;
    }
    std::fs::rename(&staged, &folder).map_err(Error::at("write", &folder))?;
    let _ = std::fs::remove_dir_all(work);
    Ok(Installed { folder, files: found.len() - damaged.len(), damaged })
}

/// A file's row of the index, once it has been read through.
fn row(set: &DataSet, folder: &Path, file: &Path) -> Result<Vec<String>> {
    let (name, bytes) = (file.strip_prefix(folder).unwrap_or(file), files::read(file)?);
    let entries = match &set.index {
        // A mirrored file is kept as it is, and refused when a script reads it without saying so.
        None => Ears::from_sofa("", &bytes, false)
            .or_else(|error| Ears::from_sofa("", &bytes, true).or(Err(error)))
            .map(|_| Vec::new()),
        Some(index) => crate::signal::file::decode(bytes).and_then(|_| {
            (index.row)(name)
                .ok_or_else(|| Error::new(format!("it is not named as the clips of {} are", set.name)))
        }),
    };
    let entries = entries.map_err(|error| error.within(name.display()))?;
    Ok([name.to_string_lossy().replace('\\', "/")].into_iter().chain(entries).collect())
}
