//! The container in which a library is embedded in a program.
//!
//! It holds the files of a library folder, under their names. Each file is one or more pieces, each
//! one zstd frame, so that a program decompresses only what it uses. Several pieces of one name
//! are whole code objects that hold different kernels. Compression is left to the caller, so that
//! neither the build nor the runtime carries the other's half of zstd.
//!
//! `docs/internals/formats.md` gives the layout.

use serde::{Deserialize, Serialize};

use crate::message::{LFS_POINTER, is_lfs_pointer};

/// The extension of a container's file. `include_library!("x")` reads `$OUT_DIR/x.tensile`.
pub const EXTENSION: &str = "tensile";

/// The version that this crate writes and reads.
pub const VERSION: u32 = 3;

const MAGIC: [u8; 8] = *b"\x89Tensile";

#[derive(Debug, Serialize, Deserialize)]
struct DirectoryEntry {
    name: String,
    offset: u64,
    packed_len: u64,
    unpacked_len: u64,
    checksum: u64,
    /// The sorted hashes of its kernels' names.
    kernels: Vec<u64>,
}

/// Assembles a container. The same calls give the same bytes.
#[derive(Debug, Default)]
pub struct Writer {
    entries: Vec<DirectoryEntry>,
    data: Vec<u8>,
}

impl Writer {
    /// Adds a piece of the file `name`: one zstd frame that unpacks to `unpacked_len` bytes.
    ///
    /// `kernels` are the symbols in it. It may be empty if the file has this one piece.
    pub fn add<'k>(
        &mut self,
        name: &str,
        packed: &[u8],
        unpacked_len: usize,
        kernels: impl IntoIterator<Item = &'k str>,
    ) {
        let mut kernels: Vec<_> = kernels.into_iter().map(|k| hash(k.as_bytes())).collect();
        kernels.sort_unstable();
        self.entries.push(DirectoryEntry {
            name: name.to_owned(),
            offset: self.data.len() as u64,
            packed_len: packed.len() as u64,
            unpacked_len: unpacked_len as u64,
            checksum: hash(packed),
            kernels,
        });
        self.data.extend_from_slice(packed);
    }

    /// The container's bytes.
    pub fn finish(self) -> Vec<u8> {
        let directory = rmp_serde::to_vec(&self.entries).expect("entries are strings and numbers");
        [
            &MAGIC[..],
            &VERSION.to_le_bytes(),
            &(directory.len() as u64).to_le_bytes(),
            &hash(&directory).to_le_bytes(),
            &directory,
            &self.data,
        ]
        .concat()
    }
}

/// Finds pieces in the bytes of a container.
#[derive(Debug)]
pub struct Reader<Bytes> {
    bytes: Bytes,
    data_start: usize,
    checksum: u64,
    entries: Vec<DirectoryEntry>,
}

/// A piece that is still compressed.
#[derive(Clone, Copy, Debug)]
pub struct PackedPiece<'a> {
    /// One zstd frame.
    pub packed: &'a [u8],
    /// The length that it should unpack to.
    pub unpacked_len: u64,
}

/// Why bytes are not a container.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ContainerError {
    /// The magic number is wrong.
    #[error("it is not a Tensile container")]
    NotAContainer,
    /// Git LFS has not fetched the file.
    #[error("{}", LFS_POINTER)]
    LfsPointer,
    /// The container has another version.
    #[error(
        "the container has version {0}, but this runtime reads version {VERSION}; \
         use tensile-build and tensile-rt of the same release"
    )]
    Version(u32),
    /// The container is truncated or corrupt.
    #[error("the container is truncated or damaged")]
    Damaged,
}

impl<Bytes: AsRef<[u8]>> Reader<Bytes> {
    /// Reads the directory.
    pub fn new(bytes: Bytes) -> Result<Self, ContainerError> {
        let mut rest = bytes.as_ref();
        if is_lfs_pointer(rest) {
            return Err(ContainerError::LfsPointer);
        } else if take(&mut rest) != Ok(MAGIC) {
            return Err(ContainerError::NotAContainer);
        }
        match u32::from_le_bytes(take(&mut rest)?) {
            VERSION => {}
            other => return Err(ContainerError::Version(other)),
        }
        let length = u64::from_le_bytes(take(&mut rest)?);
        let checksum = u64::from_le_bytes(take(&mut rest)?);
        let directory = checked(rest, 0, length, checksum)?;
        let entries = rmp_serde::from_slice(directory).map_err(|_| ContainerError::Damaged)?;
        let data_start = bytes.as_ref().len() - rest.len() + directory.len();
        Ok(Reader {
            bytes,
            data_start,
            checksum,
            entries,
        })
    }

    /// The checksum of the directory, which holds that of every piece.
    pub fn checksum(&self) -> u64 {
        self.checksum
    }

    /// The name of each piece, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// The number of the piece of the file `name` that holds `kernel`, or else of its first piece.
    pub fn find(&self, name: &str, kernel: Option<&str>) -> Option<usize> {
        let kernel = kernel.map(|kernel| hash(kernel.as_bytes()));
        let holds = |entry: &DirectoryEntry| {
            kernel.is_some_and(|k| entry.kernels.binary_search(&k).is_ok())
        };
        let parts = self.entries.iter().enumerate();
        let parts = parts.filter(|(_, entry)| entry.name == name);
        let best = parts.min_by_key(|(_, entry)| !holds(entry));
        best.map(|(number, _)| number)
    }

    /// Returns the piece of this number, if its checksum matches.
    pub fn piece(&self, number: usize) -> Result<PackedPiece<'_>, ContainerError> {
        let entry = self.entries.get(number).ok_or(ContainerError::Damaged)?;
        let data = &self.bytes.as_ref()[self.data_start..];
        Ok(PackedPiece {
            packed: checked(data, entry.offset, entry.packed_len, entry.checksum)?,
            unpacked_len: entry.unpacked_len,
        })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], ContainerError> {
    let (first, rest) = bytes.split_first_chunk().ok_or(ContainerError::Damaged)?;
    *bytes = rest;
    Ok(*first)
}

fn checked(bytes: &[u8], offset: u64, length: u64, checksum: u64) -> Result<&[u8], ContainerError> {
    let range = usize::try_from(offset).ok().zip(length.try_into().ok());
    range
        .and_then(|(offset, length): (usize, usize)| bytes.get(offset..)?.get(..length))
        // A fuzzer cannot fix checksums, and would never get past them.
        .filter(|found| hash(found) == checksum || cfg!(fuzzing))
        .ok_or(ContainerError::Damaged)
}

/// FNV-1a of 64 bits.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn container() -> Vec<u8> {
        let mut writer = Writer::default();
        writer.add("a.dat", b"index", 50, []);
        writer.add("a.co", b"first", 51, ["k0", "k1"]);
        writer.add("a.co", b"second", 52, ["k2"]);
        writer.finish()
    }

    fn read_all(bytes: &[u8]) -> Result<(), ContainerError> {
        let reader = Reader::new(bytes)?;
        (0..3).try_for_each(|number| reader.piece(number).map(drop))
    }

    #[test]
    fn a_kernel_leads_to_its_piece() {
        let reader = Reader::new(container()).unwrap();
        let packed = |name, kernel| Some(reader.piece(reader.find(name, kernel)?).unwrap().packed);
        assert_eq!(packed("a.dat", None), Some(&b"index"[..]));
        assert_eq!(packed("a.co", Some("k1")), Some(&b"first"[..]));
        assert_eq!(packed("a.co", Some("k2")), Some(&b"second"[..]));
        assert_eq!(packed("b.co", Some("k2")), None);
    }

    #[test]
    fn every_truncation_and_every_changed_byte_is_noticed() {
        let whole = container();
        assert_eq!(read_all(&whole), Ok(()));
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 0x80;
            assert!(read_all(&changed).is_err() && read_all(&whole[..at]).is_err());
        }
    }

    #[test]
    fn another_version_is_named() {
        let mut bytes = container();
        bytes[MAGIC.len()] = 9;
        assert_eq!(read_all(&bytes), Err(ContainerError::Version(9)));
    }
}
