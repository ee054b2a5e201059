//! Holds one encoded kernel as plain bytes that can be cached.

use tensile_core::Target;

use super::{code, descriptor, metadata};
use crate::capabilities::Capabilities;
use crate::{Error, Kernel};

/// The layout is this magic number, the counts of code words and of branches, the descriptor, the
/// code, the word index of each branch, and the metadata.
const MAGIC: &[u8; 4] = b"TKB\x02";
const DESCRIPTOR: usize = 12;
const CODE: usize = DESCRIPTOR + descriptor::SIZE;

/// A kernel's machine code, descriptor and metadata. It has no name, and is the same for every
/// code object version.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binary {
    bytes: Vec<u8>,
    code_end: usize,
    branches_end: usize,
}

/// Encodes a kernel that was generated for `target`.
pub fn encode(kernel: &Kernel, target: Target) -> Result<Binary, Error> {
    let target = Capabilities::of(target.processor);
    let code::Encoded { words, branches } = code::encode(&kernel.code, &target)?;
    let metadata = metadata::nameless_entries(kernel, &target);
    let code_end = CODE + 4 * words.len();
    let branches_end = code_end + 4 * branches.len();

    let mut bytes = Vec::with_capacity(branches_end + metadata.len());
    bytes.extend_from_slice(MAGIC);
    let counts = [words.len() as u32, branches.len() as u32];
    let descriptor = descriptor::descriptor(kernel, &target);
    for word in [&counts[..], &descriptor, &words, &branches].concat() {
        bytes.extend_from_slice(&word.to_le_bytes());
    }
    bytes.extend_from_slice(&metadata);
    Ok(Binary {
        bytes,
        code_end,
        branches_end,
    })
}

impl Binary {
    /// Returns the bytes that [`Binary::from_bytes`] reads.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns `None` if the bytes are of another format or version. They hold no checksum.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Binary> {
        let count = |nth| words(bytes.strip_prefix(MAGIC)?).nth(nth);
        let (length, branches) = (count(0)?, count(1)?);
        let code_end = CODE.checked_add(length.checked_mul(4)?)?;
        let branches_end = code_end.checked_add(branches.checked_mul(4)?)?;
        let is_whole = branches_end < bytes.len()
            && words(&bytes[code_end..branches_end]).all(|word| word < length);
        is_whole.then_some(Binary {
            bytes,
            code_end,
            branches_end,
        })
    }

    /// The machine code.
    pub fn code(&self) -> &[u8] {
        &self.bytes[CODE..self.code_end]
    }

    /// Returns the byte offsets of each branch and of its target, in order.
    pub(super) fn branches(&self) -> impl Iterator<Item = (usize, usize)> {
        words(&self.bytes[self.code_end..self.branches_end]).map(|word| {
            let place = 4 * word;
            let offset = i16::from_le_bytes([self.code()[place], self.code()[place + 1]]);
            let target = (place + 4).saturating_add_signed(4 * isize::from(offset));
            (place, target)
        })
    }

    /// Returns the kernel descriptor, with 0 for the distance to the code.
    pub fn descriptor(&self) -> &[u8] {
        &self.bytes[DESCRIPTOR..CODE]
    }

    pub(super) fn metadata(&self) -> &[u8] {
        &self.bytes[self.branches_end..]
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let (words, _) = bytes.as_chunks();
    words.iter().map(|&word| u32::from_le_bytes(word) as usize)
}
