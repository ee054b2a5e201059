//! Shares a file of winners among processes. Whatever goes wrong with it later is only a miss.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tensile_core::winners::KeptWinner;

use crate::Error;
use crate::store::read_error;

/// No winner's line is nearly as long. Longer ones are read in pieces.
const MAX_LINE: u64 = 1 << 16;

pub(super) struct WinnerFile {
    path: PathBuf,
    /// The checksum of the library. The lines of other libraries are stale.
    library: u64,
    /// The bytes that have been read.
    offset: u64,
}

/// The file's lock. Other processes wait for it, and so neither repeat nor disturb a measurement.
pub(super) struct FileTurn(Option<File>);

/// A file that cannot be written still gives its winners.
fn open(path: &Path) -> std::io::Result<File> {
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path);
    file.or_else(|error| {
        File::open(path)
            .ok()
            .filter(|_| path.is_file())
            .ok_or(error)
    })
}

impl WinnerFile {
    /// Makes the file and its folder if they are missing.
    pub fn open(path: &Path, library: u64) -> Result<Self, Error> {
        let opened = std::path::absolute(path).and_then(|path| {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            open(&path).map(|_| path)
        });
        Ok(WinnerFile {
            path: opened.map_err(read_error(path))?,
            library,
            offset: 0,
        })
    }

    /// Waits for the lock, and returns it with the winners that were added since the last turn.
    pub fn turn(&mut self) -> (FileTurn, Vec<KeptWinner>) {
        let (file, mut news) = (open(&self.path).ok(), Vec::new());
        if let Some(file) = &file {
            // Some shared file systems have no locks. Two processes may then time the same call.
            _ = file.lock();
            _ = self.read(file, &mut news);
        }
        (FileTurn(file), news)
    }

    fn read(&mut self, mut file: &File, news: &mut Vec<KeptWinner>) -> std::io::Result<()> {
        let length = file.metadata()?.len();
        let start = if length < self.offset { 0 } else { self.offset };
        file.seek(SeekFrom::Start(start))?;
        let (mut reader, mut line) = (BufReader::new(file.take(length - start)), Vec::new());
        while reader
            .by_ref()
            .take(MAX_LINE)
            .read_until(b'\n', &mut line)?
            > 0
        {
            news.extend(KeptWinner::parse(&line).filter(|x| x.library == self.library));
            line.clear();
        }
        self.offset = length;
        Ok(())
    }
}

impl FileTurn {
    /// The line break comes first, so it also ends a line that a killed process left unfinished.
    pub fn append(self, winner: &KeptWinner) {
        if let Some(mut file) = self.0 {
            _ = file.write_all(format!("\n{winner}").as_bytes());
        }
    }
}
