//! Reads the files of a library from a folder or from a container.

pub mod names;

use std::borrow::Cow;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use tensile_core::container::Reader;

use crate::{Error, Processor};

/// Identifies a unit that is read on its own: a file of a folder, or a chunk of a container.
pub(crate) type CodeId = usize;

pub(crate) struct FileStore {
    source: StoreSource,
    /// The sorted file names. A file in a processor's subfolder is named `gfx90a/file`.
    names: Vec<String>,
}

enum StoreSource {
    Folder(PathBuf),
    Container {
        label: String,
        reader: Reader<Cow<'static, [u8]>>,
    },
}

pub fn read_error(path: &Path) -> impl Fn(std::io::Error) -> Error {
    |source| Error::Read {
        path: path.to_owned(),
        source,
    }
}

fn list(folder: &Path) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(read_error(folder))? {
        names.extend(entry.map_err(read_error(folder))?.file_name().into_string());
    }
    Ok(names)
}

impl FileStore {
    pub fn folder(folder: &Path) -> Result<Self, Error> {
        let mut names = Vec::new();
        for name in list(folder)? {
            if name.parse::<Processor>().is_ok() && folder.join(&name).is_dir() {
                let inner = list(&folder.join(&name))?;
                names.extend(inner.iter().map(|file| format!("{name}/{file}")));
            } else {
                names.push(name);
            }
        }
        // Files are read lazily, and the working directory may change before then.
        let folder = std::path::absolute(folder).map_err(read_error(folder))?;
        Ok(Self::new(StoreSource::Folder(folder), names))
    }

    pub fn container(label: String, bytes: Cow<'static, [u8]>) -> Result<Self, Error> {
        let reader = Reader::new(bytes).map_err(|error| Error::bad_file(&label, error))?;
        let names = reader.names().map(str::to_owned).collect();
        Ok(Self::new(StoreSource::Container { label, reader }, names))
    }

    fn new(source: StoreSource, mut names: Vec<String>) -> Self {
        names.sort_unstable();
        names.dedup();
        FileStore { source, names }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Returns a number that changes with any file of a container. A folder has none.
    pub fn checksum(&self) -> Option<u64> {
        match &self.source {
            StoreSource::Folder(_) => None,
            StoreSource::Container { reader, .. } => Some(reader.checksum()),
        }
    }

    /// Returns the library's name for use in messages.
    pub fn label(&self) -> String {
        match &self.source {
            StoreSource::Folder(folder) => folder.display().to_string(),
            StoreSource::Container { label, .. } => label.clone(),
        }
    }

    /// Returns a file's name for use in messages.
    pub fn describe(&self, name: &str) -> String {
        match &self.source {
            StoreSource::Folder(folder) => folder.join(name).display().to_string(),
            StoreSource::Container { label, .. } => format!("{name} in {label}"),
        }
    }

    pub fn missing(&self, name: &str) -> Error {
        Error::missing_file(self.describe(name))
    }

    /// Finds a file or, in a container, the file's chunk that holds `kernel`.
    pub fn find(&self, name: &str, kernel: Option<&str>) -> Result<CodeId, Error> {
        match &self.source {
            StoreSource::Folder(_) => self.names.binary_search_by(|x| x.as_str().cmp(name)).ok(),
            StoreSource::Container { reader, .. } => reader.find(name, kernel),
        }
        .ok_or_else(|| self.missing(name))
    }

    /// Reads the unit that `find` returned.
    pub fn read(&self, name: &str, id: CodeId) -> Result<Vec<u8>, Error> {
        match &self.source {
            StoreSource::Folder(folder) => {
                let path = folder.join(name);
                fs::read(&path).map_err(read_error(&path))
            }
            StoreSource::Container { reader, .. } => {
                unpack(reader, id).map_err(|error| Error::bad_file(self.describe(name), error))
            }
        }
    }
}

fn unpack(
    reader: &Reader<impl AsRef<[u8]>>,
    id: CodeId,
) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    /// The most bytes to reserve before decompression confirms the stated length.
    const TRUSTED_LEN: u64 = 16 << 20;
    let part = reader.piece(id)?;
    let mut bytes = Vec::with_capacity(part.unpacked_len.min(TRUSTED_LEN) as usize + 1);
    let frame = ruzstd::decoding::StreamingDecoder::new(part.packed)?;
    let limit = part.unpacked_len.saturating_add(1);
    frame.take(limit).read_to_end(&mut bytes)?;
    if bytes.len() as u64 != part.unpacked_len {
        return Err(format!("it does not unpack to {} bytes", part.unpacked_len).into());
    }
    Ok(bytes)
}
