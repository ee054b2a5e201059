//! Loads code objects. Loading reads only the tables; a kernel's code is decoded once, on first use.

mod bundle;
mod descriptor;
mod elf;
mod kernel;
mod metadata;
mod program;
mod resident;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use tensile_core::Target;

use crate::Memory;
use crate::isa::Isa;
use descriptor::Descriptor;
pub(crate) use descriptor::UserValue;
use elf::Elf;
pub use kernel::{Instruction, LoadedKernel};
pub use metadata::ArgumentMetadata;
pub(crate) use metadata::KernelMetadata;
pub(crate) use program::DecodedProgram;

/// The most zeros that a data section gets, so that a damaged size cannot fill the host's memory.
/// The rest of the section stays uninitialised.
const MAX_ZEROED_BYTES: u64 = 16 << 20;

/// Why a code object or a kernel cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The bytes are damaged, or no code object at all.
    #[error("not a valid code object: {0}")]
    Corrupt(String),
    /// A valid form that the simulator does not read.
    #[error("the simulator does not load {0}")]
    Unsupported(String),
    /// The code is for another GPU.
    #[error("the code is built for {code}, which does not run on {device}")]
    WrongTarget {
        /// The targets that the image holds code for.
        code: String,
        /// The device's target.
        device: Target,
    },
    /// No kernel has this name.
    #[error("the code object has no kernel `{0}`")]
    NoSuchKernel(String),
}

fn corrupt(cause: impl fmt::Display) -> LoadError {
    LoadError::Corrupt(cause.to_string())
}

/// A loaded code object. Clones share it.
#[derive(Clone, Debug)]
pub struct Module {
    kernels: Arc<BTreeMap<String, LoadedKernel>>,
}

impl Module {
    pub(crate) fn load(image: &[u8], device: Target, memory: &Memory) -> Result<Module, LoadError> {
        let bytes = bundle::code_object(image, device)?.into_owned();
        let elf = Elf::parse(&bytes, device)?;
        let metadata = metadata::parse(&elf.metadata)?;
        let mut image = Image {
            isa: Isa::new(device),
            bytes,
            elf,
            entries: Vec::new(),
            base: 0,
            memory: memory.clone(),
        };
        let found = metadata
            .iter()
            .map(|kernel| image.descriptor(&kernel.symbol));
        let descriptors = found.collect::<Result<Vec<_>, _>>()?;
        image.entries = descriptors.iter().map(|&(_, entry)| entry).collect();
        image.entries.sort_unstable();
        image.map_data()?;
        let image = Arc::new(image);
        let kernels =
            metadata
                .into_iter()
                .zip(descriptors)
                .map(|(metadata, (descriptor, entry))| {
                    (
                        metadata.name.clone(),
                        LoadedKernel::new(image.clone(), metadata, descriptor, entry),
                    )
                });
        Ok(Module {
            kernels: Arc::new(kernels.collect()),
        })
    }

    /// Returns the kernel with this name.
    pub fn kernel(&self, name: &str) -> Result<LoadedKernel, LoadError> {
        let kernel = self.kernels.get(name).cloned();
        kernel.ok_or_else(|| LoadError::NoSuchKernel(name.to_owned()))
    }

    /// Returns the kernel names, in alphabetical order.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.keys().map(String::as_str)
    }
}

/// The loaded file, which the kernels of a code object share.
struct Image {
    isa: Isa,
    bytes: Vec<u8>,
    elf: Elf,
    /// The kernels' entry addresses, in ascending order.
    entries: Vec<u64>,
    /// The device address of the loaded file; 0 until it is mapped.
    base: u64,
    memory: Memory,
}

impl Image {
    /// Returns the descriptor that a symbol names, and its kernel's address.
    fn descriptor(&self, symbol: &str) -> Result<(Descriptor, u64), LoadError> {
        let bad = |what: &str| corrupt(format_args!("the kernel descriptor `{symbol}` {what}"));
        let address = *self
            .elf
            .descriptors
            .get(symbol)
            .ok_or_else(|| bad("is missing"))?;
        let bytes = self
            .elf
            .file_range(address, false)
            .and_then(|range| self.bytes[range].first_chunk());
        let descriptor = Descriptor(*bytes.ok_or_else(|| bad("lies outside the file"))?);
        let entry = address.wrapping_add_signed(descriptor.entry_offset());
        if !address.is_multiple_of(64) || !entry.is_multiple_of(256) {
            return Err(bad("or its code is not aligned"));
        }
        self.elf
            .file_range(entry, true)
            .ok_or_else(|| bad("points outside the code"))?;
        Ok((descriptor, entry))
    }

    /// Puts the data sections into device memory, where code finds them relative to itself. What the
    /// file does not hold of them, such as `.bss`, is zero.
    fn map_data(&mut self) -> Result<(), LoadError> {
        let end = self
            .elf
            .data
            .iter()
            .map(|section| section.end)
            .max()
            .unwrap_or(0);
        if end > 1 << 32 {
            return Err(corrupt("a data section lies beyond 4 GiB"));
        }
        self.base = self.memory.allocate(end).map_err(corrupt)?;
        for section in &self.elf.data {
            let file = self
                .elf
                .file_range(section.start, false)
                .unwrap_or_default();
            let (start, size) = (self.base + section.start, section.end - section.start);
            let len = size.min(file.len() as u64);
            let bytes = &self.bytes[file][..len as usize];
            self.memory.write(start, bytes).map_err(corrupt)?;
            let zeros = (size - len).min(MAX_ZEROED_BYTES);
            self.memory.fill(start + len, zeros, 0).map_err(corrupt)?;
        }
        Ok(())
    }

    /// Returns the code at `addresses`, cut off at the end of the file, with `patches` applied.
    fn code(&self, addresses: Range<u64>, patches: &[(u64, u8)]) -> Vec<u8> {
        let file = self
            .elf
            .file_range(addresses.start, true)
            .unwrap_or_default();
        let len = (addresses.end - addresses.start).min(file.len() as u64);
        let mut code = self.bytes[file][..len as usize].to_vec();
        for &(address, byte) in patches {
            let offset = address.wrapping_sub(addresses.start);
            if offset < len {
                code[offset as usize] = byte;
            }
        }
        code
    }

    /// Returns the addresses from `start` to its function's end or, if that has no size, to the next
    /// kernel.
    fn extent(&self, start: u64) -> Range<u64> {
        let sized = self
            .elf
            .functions
            .iter()
            .rfind(|function| function.contains(&start));
        let next = self.entries.iter().copied().find(|&entry| entry > start);
        start
            ..sized
                .map(|function| function.end)
                .or(next)
                .unwrap_or(u64::MAX)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // This fails only if no data was mapped, and then there is nothing to free.
        let _ = self.memory.free(self.base);
    }
}
