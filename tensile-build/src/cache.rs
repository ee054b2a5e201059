//! A content-addressed cache in a folder that builds share. A key digests all inputs of its entry.
//!
//! An entry appears whole or not at all, and is checked when it is read, so no lock is needed. The
//! cache never fails a build: what cannot be read is made again, what cannot be written is not
//! kept.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use tensile_core::message::quote;

use crate::digest::Digest;
use crate::environment;
use crate::error::{Error, Result};
use crate::parallel;
use crate::report::BuildReporter;
use crate::sort;

/// The format of the entries, and the subfolder that holds them.
const VERSION: &str = "v1";
/// Each shard keeps to its share of the limit, so that a small build need not list the whole cache.
const SHARDS: u8 = 64;
const DEFAULT_LIMIT: u64 = 4 << 30;
const UNFINISHED: &str = "unfinished-";
/// The resolution of an entry's time of last use.
const HOUR: Duration = Duration::from_secs(3600);

pub(crate) struct BuildCache<'r> {
    folder: PathBuf,
    limit: u64,
    /// One bit for each shard that has grown.
    grown: AtomicU64,
    report: &'r BuildReporter<'r>,
}

impl<'r> BuildCache<'r> {
    /// `fallback` is used if the folder that was chosen, or else the user's, cannot be written.
    pub fn open(
        chosen: Option<&Path>,
        fallback: &Path,
        report: &'r BuildReporter<'r>,
    ) -> Result<Self> {
        let chosen = chosen
            .map(Path::to_owned)
            .or_else(|| environment::path("TENSILE_CACHE_DIR"));
        let mut folder = chosen
            .or_else(user_cache_folder)
            .unwrap_or_else(|| fallback.to_owned());
        let probe = |folder: &Path| {
            fs::create_dir_all(folder)?;
            tempfile::tempfile_in(folder)
        };
        if let Err(error) = probe(&folder.join(VERSION)) {
            report.notice(format!(
                "cannot write to the cache {}: {error}; using {} (TENSILE_CACHE_DIR moves it)",
                folder.display(),
                fallback.display()
            ));
            folder = fallback.to_owned();
        }
        let limit = environment::text("TENSILE_CACHE_SIZE");
        Ok(BuildCache {
            folder: folder.join(VERSION),
            limit: limit.as_deref().map_or(Ok(DEFAULT_LIMIT), parse_size)?,
            grown: AtomicU64::new(0),
            report,
        })
    }

    pub fn get_or<E>(
        &self,
        key: Digest,
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        if let Some(found) = self.get(key) {
            return Ok(found);
        }
        let made = make()?;
        self.put(key, &made);
        Ok(made)
    }

    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        let mut entry = Vec::new();
        file.read_to_end(&mut entry).ok()?;
        let frame = entry
            .strip_prefix(&key.0)
            .filter(|frame| !frame.is_empty())?;
        let bytes = zstd::decode_all(frame).ok()?;
        if file.metadata().is_ok_and(|metadata| is_stale(&metadata)) {
            // Windows sets the time only of a file that is open for writing.
            let writable = File::options().write(true).open(self.path(key));
            let _ = writable.unwrap_or(file).set_modified(SystemTime::now());
        }
        Some(bytes)
    }

    pub fn put(&self, key: Digest, bytes: &[u8]) {
        self.grown.fetch_or(1 << shard(key), Relaxed);
        if let Err(error) = self.write(key, bytes) {
            self.report.notice(format!(
                "cannot add to the cache {}: {}; free some space, or set TENSILE_CACHE_DIR",
                self.folder.display(),
                error.kind()
            ));
        }
    }

    /// An entry is its key, then one zstd frame with a checksum.
    fn write(&self, key: Digest, bytes: &[u8]) -> io::Result<()> {
        let mut packer = zstd::bulk::Compressor::new(1)?;
        packer.include_checksum(true)?;
        let entry = [&key.0[..], &packer.compress(bytes)?].concat();
        let folder = self.shard_folder(shard(key));
        let create = || {
            let open = |path: &Path| File::create_new(path);
            tempfile::Builder::new()
                .prefix(UNFINISHED)
                .make_in(&folder, open)
        };
        let mut file = create().or_else(|_| fs::create_dir_all(&folder).and_then(|()| create()))?;
        file.write_all(&entry)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn shard_folder(&self, shard: u8) -> PathBuf {
        self.folder.join(format!("{shard:02x}"))
    }

    fn path(&self, key: Digest) -> PathBuf {
        self.shard_folder(shard(key)).join(key.to_string())
    }

    /// Removes the entries least recently used, and what killed builds left.
    fn trim(&self, shard: u8) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(self.shard_folder(shard))?.flatten() {
            let (name, Ok(metadata)) = (entry.file_name(), entry.metadata()) else {
                continue;
            };
            let name = name.as_encoded_bytes();
            if name.len() == 64 && name.iter().all(u8::is_ascii_hexdigit) {
                entries.push((metadata.modified()?, metadata.len(), entry.path()));
            } else if name.starts_with(UNFINISHED.as_bytes()) && is_stale(&metadata) {
                let _ = fs::remove_file(entry.path());
            }
        }
        sort::by_key(&mut entries, |(used, ..)| std::cmp::Reverse(*used));
        let mut bytes = 0;
        for (_, length, path) in entries {
            bytes += length;
            if bytes > self.limit / u64::from(SHARDS) {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

impl Drop for BuildCache<'_> {
    fn drop(&mut self) {
        let grown = self.grown.load(Relaxed);
        let shards = Vec::from_iter((0..SHARDS).filter(|shard| grown >> shard & 1 == 1));
        parallel::map(&shards, |&shard| drop(self.trim(shard)));
    }
}

fn shard(key: Digest) -> u8 {
    key.0[0] % SHARDS
}

fn is_stale(metadata: &fs::Metadata) -> bool {
    let age = metadata
        .modified()
        .ok()
        .and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > HOUR)
}

fn user_cache_folder() -> Option<PathBuf> {
    let in_home = || Some(environment::path("HOME")?.join(".cache"));
    let xdg = environment::path("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    let caches = xdg.or_else(|| environment::path("LOCALAPPDATA"));
    Some(caches.or_else(in_home)?.join("tensile"))
}

fn parse_size(text: &str) -> Result<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = match text[digits.len()..].to_ascii_uppercase().as_str() {
        "" => Some(1),
        "K" => Some(1 << 10),
        "M" => Some(1 << 20),
        "G" => Some(1 << 30),
        _ => None,
    };
    let size = unit.and_then(|unit| digits.parse::<u64>().ok()?.checked_mul(unit));
    size.ok_or_else(|| {
        Error::settings(format!(
            "TENSILE_CACHE_SIZE is {}; give a size such as 500M or 4G",
            quote(text)
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_never_served() {
        let (folder, report) = (tempfile::tempdir().unwrap(), BuildReporter::new(&|_| {}));
        let cache = BuildCache::open(Some(folder.path()), folder.path(), &report).unwrap();
        let (key, bytes) = (Digest::of(1), b"the bytes of a kernel".to_vec());
        cache.put(key, &bytes);
        assert_eq!(cache.get(key), Some(bytes.clone()));
        let whole = fs::read(cache.path(key)).unwrap();
        for at in 0..whole.len() {
            fs::write(cache.path(key), &whole[..at]).unwrap();
            assert_eq!(cache.get(key), None);
            for bit in 0..8 {
                let mut changed = whole.clone();
                changed[at] ^= 1 << bit;
                fs::write(cache.path(key), changed).unwrap();
                assert!(cache.get(key).is_none_or(|found| found == bytes));
            }
        }
    }

    #[test]
    fn the_limit_evicts_the_least_recently_used_entries_and_nothing_else() {
        let (folder, report) = (tempfile::tempdir().unwrap(), BuildReporter::new(&|_| {}));
        let mut cache = BuildCache::open(Some(folder.path()), folder.path(), &report).unwrap();
        let keys = [1, 2, 3].map(|number| Digest(std::array::from_fn(|at| (at * number) as u8)));
        for (key, hours) in keys.into_iter().zip([4, 3, 2]) {
            cache.put(key, b"bytes");
            let file = File::options().write(true).open(cache.path(key)).unwrap();
            file.set_modified(SystemTime::now() - HOUR * hours).unwrap();
        }
        let paths = keys.map(|key| cache.path(key));
        let foreign = paths[0].with_file_name("notes.txt");
        fs::write(&foreign, [0; 1000]).unwrap();
        cache.limit = 2 * paths[0].metadata().unwrap().len() * u64::from(SHARDS);
        assert!(cache.get(keys[0]).is_some());
        drop(cache);
        assert_eq!(paths.map(|path| path.exists()), [true, false, true]);
        assert!(foreign.exists());
    }

    #[test]
    fn sizes_have_units() {
        assert_eq!(parse_size("500m"), Ok(500 << 20));
        assert!(
            ["", "G", "1.5G", "4X", "99999999999G"]
                .iter()
                .all(|x| parse_size(x).is_err())
        );
    }
}
