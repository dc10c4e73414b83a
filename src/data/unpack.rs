//! Copies the wanted files of a folder or an archive into another folder.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Component, Path};

use walkdir::WalkDir;

use crate::error::{Error, Result, ensure};
use crate::exec::Progress;
use crate::files::{files_in, has_extension, write_atomically};

/// The largest file that is taken, in bytes.
const LARGEST: u64 = 1 << 30;

pub(super) struct Unpacker<'a> {
    pub into: &'a Path,
    pub extensions: &'a [&'a str],
    pub progress: Progress,
}

impl Unpacker<'_> {
    pub fn unpack(&self, source: &Path) -> Result<()> {
        if source.is_dir() {
            let files = files_in(WalkDir::new(source).follow_links(true), self.extensions)
                .map_err(Error::at("read", source))?;
            let bar = self.progress.bar("copying", files.len());
            return bar
                .wrap_iter(files.iter())
                .try_for_each(|file| self.copy(file, file.strip_prefix(source).unwrap_or(file)));
        } else if has_extension(source, self.extensions) {
            return self.copy(source, source.file_name().unwrap_or_default().as_ref());
        }
        let (mut file, mut magic) = (File::open(source).map_err(Error::at("read", source))?, [0; 2]);
        let length = file
            .read_exact(&mut magic)
            .and_then(|()| file.metadata())
            .map_err(Error::at("read", source))?
            .len();
        let bar = self.progress.bytes("unpacking", 0, Some(length));
        let reader = BufReader::new(bar.wrap_read(File::open(source).map_err(Error::at("read", source))?));
        let unpacked = match &magic {
            b"PK" => self.zip(reader),
            b"\x1f\x8b" => self.tar(flate2::read::MultiGzDecoder::new(reader)),
            _ => self.tar(reader),
        };
        unpacked.map_err(|cause| {
            Error::new(format!(
                "{} could not be unpacked as a .zip, .tar or .tar.gz: {cause}",
                source.display()
            ))
        })
    }

    fn zip(&self, reader: impl Read + std::io::Seek) -> Result<(), Box<dyn std::error::Error>> {
        let mut archive = zip::ZipArchive::new(reader)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index)?;
            if entry.is_file() {
                let name = entry.enclosed_name().ok_or("one of its files would lie outside its folder")?;
                self.keep(&name, entry.size(), &mut entry)?;
            }
        }
        Ok(())
    }

    fn tar(&self, reader: impl Read) -> Result<(), Box<dyn std::error::Error>> {
        let mut archive = tar::Archive::new(reader);
        for entry in archive.entries()? {
            let mut entry = entry?;
            if entry.header().entry_type().is_file() {
                let name = entry.path()?.into_owned();
                self.keep(&name, entry.size(), &mut entry)?;
            }
        }
        // gzip's checksum comes last.
        std::io::copy(&mut archive.into_inner(), &mut std::io::sink())?;
        Ok(())
    }

    fn copy(&self, file: &Path, name: &Path) -> Result<()> {
        let mut contents = File::open(file).map_err(Error::at("read", file))?;
        self.keep(name, contents.metadata().map_err(Error::at("read", file))?.len(), &mut contents)
    }

    fn keep(&self, name: &Path, size: u64, contents: &mut dyn Read) -> Result<()> {
        let is_inside =
            name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(is_inside, "{} would lie outside its folder", name.display());
        let is_hidden = name
            .components()
            .any(|part| matches!(part, Component::Normal(own) if own.as_encoded_bytes().starts_with(b".")));
        if is_hidden || !has_extension(name, self.extensions) {
            return Ok(());
        }
        ensure!(size <= LARGEST, "{} is larger than the limit of 1 GB", name.display());
        write_atomically(&self.into.join(name), |file| {
            let copied = std::io::copy(&mut contents.take(size + 1), file)?;
            if copied == size { Ok(()) } else { Err(std::io::Error::other("its source is cut short")) }
        })
    }
}
