//! Puts code objects into the GPU's memory, and launches their kernels.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;
use std::sync::Arc;

use object::elf::PT_LOAD;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{
    LittleEndian as Le, Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget,
};
use serde::Deserialize;
use tensile_core::code_object::{CompressedBundle, ElfHeader, ImageFormat, choose_from_bundle};

use super::gpu::KfdGpu;
use super::memory::GpuBuffer;
use super::packet::AqlPacket;
use super::queue::KfdQueue;
use super::ring::MAX_ARGUMENT_BYTES;
use crate::device::backend::KernelLaunch;
use crate::{Error, Target};

/// The most that a code object may take, unpacked or loaded.
const MAX_BYTES: u64 = 2 << 30;
/// The GPU fetches instructions beyond the last one.
const PADDING: usize = 1024;
const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Deserialize)]
struct MetadataNote {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<KernelEntry>,
}

#[derive(Clone, Deserialize)]
struct KernelEntry {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    symbol: String,
    #[serde(rename = ".kernarg_segment_size")]
    argument_bytes: usize,
    #[serde(rename = ".args", default)]
    arguments: Vec<ArgumentEntry>,
    /// The offset and the words of its descriptor.
    #[serde(skip)]
    descriptor: (u64, [u32; 16]),
}

#[derive(Clone, Deserialize)]
struct ArgumentEntry {
    #[serde(rename = ".offset")]
    offset: usize,
    #[serde(rename = ".size")]
    size: usize,
    #[serde(rename = ".value_kind")]
    kind: String,
}

fn unloadable(reason: impl ToString) -> Error {
    let (call, status, message) = ("loading", None, reason.to_string());
    Error::Device {
        call,
        status,
        message,
    }
}

pub struct KfdModule {
    queue: Arc<KfdQueue>,
    base: u64,
    /// Only `drop` takes it.
    code: Option<GpuBuffer>,
    /// By name, each with only its hidden arguments.
    kernels: HashMap<String, KernelEntry>,
}

impl KfdModule {
    pub fn load(gpu: &KfdGpu, image: &[u8]) -> Result<Self, Error> {
        let file = code_object(image, gpu.hardware.target)?;
        let elf = ElfFile64::parse(&*file).map_err(unloadable)?;
        let (mut bytes, kernels) = lay_out(&elf)?;
        let code = gpu.queue.allocate(bytes.len() as u64)?;
        let module = KfdModule {
            queue: gpu.queue.clone(),
            base: code.address(),
            code: Some(code),
            kernels,
        };
        relocate(&elf, &mut bytes, module.base)?;
        gpu.copier.upload(module.base, &bytes)?;
        gpu.queue.invalidate_code_caches().map(|()| module)
    }
}

impl Drop for KfdModule {
    fn drop(&mut self) {
        self.code
            .take()
            .into_iter()
            .for_each(|code| self.queue.retire(code));
    }
}

/// Returns the ELF file for a device.
fn code_object(image: &[u8], device: Target) -> Result<Cow<'_, [u8]>, Error> {
    let elf = match ImageFormat::of(image) {
        Some(ImageFormat::Compressed) => {
            let bundle =
                CompressedBundle::parse(image).filter(|x| x.is_zstd && x.size <= MAX_BYTES);
            let bundle = bundle.ok_or_else(|| {
                unloadable("a compressed bundle must use zstd, and hold at most 2 GiB")
            })?;
            let decoder =
                ruzstd::decoding::StreamingDecoder::new(bundle.data).map_err(unloadable)?;
            let mut unpacked = Vec::new();
            (decoder.take(bundle.size).read_to_end(&mut unpacked)).map_err(unloadable)?;
            Cow::from(choose(&unpacked, device)?.to_vec())
        }
        Some(ImageFormat::Bundle) => choose(image, device)?.into(),
        _ => image.into(),
    };
    let header = ElfHeader::parse(&elf).filter(|x| x.is_amd_hsa && x.is_linked && x.version >= 4);
    match header.and_then(|header| header.target) {
        Some(target) if target.runs_on(device) => Ok(elf),
        _ => Err(unloadable(format_args!(
            "it is no linked code object of version 4 or later for {device}"
        ))),
    }
}

fn choose(bundle: &[u8], device: Target) -> Result<&[u8], Error> {
    let chosen =
        choose_from_bundle(bundle, device).ok_or_else(|| unloadable("the bundle is truncated"))?;
    chosen.map_err(|built| unloadable(format_args!("it is for {built}")))
}

/// Returns a code object's bytes as they lie in memory, and its kernels.
fn lay_out(elf: &ElfFile64<'_, Le>) -> Result<(Vec<u8>, HashMap<String, KernelEntry>), Error> {
    let file = elf.data();
    let (mut bytes, mut entries) = (Vec::new(), Vec::new());
    for segment in elf.elf_program_headers() {
        if segment.p_type(Le) == PT_LOAD {
            let data = segment
                .data(Le, file)
                .map_err(|()| unloadable("it is truncated"))?;
            let start = segment.p_vaddr(Le);
            let end = start.saturating_add(segment.p_memsz(Le).max(data.len() as u64));
            if end > MAX_BYTES {
                return Err(unloadable("a segment lies beyond 2 GiB"));
            }
            bytes.resize(bytes.len().max(end as usize + PADDING), 0);
            bytes[start as usize..][..data.len()].copy_from_slice(data);
        }
        for note in segment
            .notes(Le, file)
            .map_err(unloadable)?
            .into_iter()
            .flatten()
        {
            let note = note.map_err(unloadable)?;
            if note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA {
                entries.extend(
                    rmp_serde::from_slice::<MetadataNote>(note.desc())
                        .map_err(unloadable)?
                        .kernels,
                );
            }
        }
    }
    let symbols = elf
        .dynamic_symbols()
        .filter_map(|x| Some((x.name().ok()?, x.address())));
    let symbols = HashMap::<_, _>::from_iter(symbols);
    let complete = |mut entry: KernelEntry| {
        let missing = || unloadable(format_args!("the descriptor {} is missing", entry.symbol));
        let offset = *symbols.get(&*entry.symbol).ok_or_else(missing)?;
        let words = bytes
            .get(offset as usize..)
            .and_then(|rest| rest.as_chunks().0.first_chunk());
        entry.descriptor = (offset, words.ok_or_else(missing)?.map(u32::from_le_bytes));
        entry.arguments.retain(|x| x.kind.starts_with("hidden_"));
        Ok((entry.name.clone(), entry))
    };
    let kernels = entries
        .into_iter()
        .map(complete)
        .collect::<Result<_, Error>>()?;
    match bytes.is_empty() {
        true => Err(unloadable("it has no segment to load")),
        false => Ok((bytes, kernels)),
    }
}

/// Writes the addresses that code has of its own data.
fn relocate(elf: &ElfFile64<'_, Le>, bytes: &mut [u8], base: u64) -> Result<(), Error> {
    const ABS64: RelocationFlags = RelocationFlags::Elf { r_type: 3 };
    const RELATIVE64: RelocationFlags = RelocationFlags::Elf { r_type: 13 };
    for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let symbol = |index| elf.dynamic_symbol_table()?.symbol_by_index(index).ok();
        let target = match (relocation.flags(), relocation.target()) {
            (ABS64, RelocationTarget::Symbol(index)) => symbol(index)
                .filter(|x| !x.is_undefined())
                .map(|x| x.address()),
            (flags, _) => (flags == RELATIVE64).then_some(0),
        };
        let place = bytes
            .get_mut(offset as usize..)
            .and_then(|x| x.first_chunk_mut());
        let (target, place) = target
            .zip(place)
            .ok_or_else(|| unloadable("it needs an address that is not its own"))?;
        *place = base
            .wrapping_add(target)
            .wrapping_add_signed(relocation.addend())
            .to_le_bytes();
    }
    Ok(())
}

pub struct KfdKernel {
    module: Arc<KfdModule>,
    entry: KernelEntry,
}

impl KfdKernel {
    pub fn find(module: &Arc<KfdModule>, name: &str) -> Result<Option<Self>, Error> {
        let Some(entry) = module.kernels.get(name).cloned() else {
            return Ok(None);
        };
        const DYNAMIC_STACK: u32 = 1 << 11;
        let words = entry.descriptor.1;
        if words[1] != 0 || words[14] & DYNAMIC_STACK != 0 {
            return Err(unloadable(format_args!(
                "{name} needs scratch memory, which `kfd:` does not provide; use `hip:`, or the builtin backend"
            )));
        }
        let fits = |x: &ArgumentEntry| x.offset.saturating_add(x.size) <= entry.argument_bytes;
        if entry.argument_bytes > MAX_ARGUMENT_BYTES || !entry.arguments.iter().all(fits) {
            return Err(unloadable(format_args!(
                "the arguments of {name} overrun their segment, or 4 KiB"
            )));
        }
        let module = module.clone();
        Ok(Some(KfdKernel { module, entry }))
    }

    pub fn submit(&self, launch: &KernelLaunch<'_>) -> Result<(), Error> {
        let (groups, block) = (launch.groups(), launch.block);
        let arguments = &mut [0; MAX_ARGUMENT_BYTES][..self.entry.argument_bytes];
        let given = launch.arguments.len().min(arguments.len());
        arguments[..given].copy_from_slice(&launch.arguments[..given]);
        for hidden in &self.entry.arguments {
            let value = match hidden.kind.as_bytes()["hidden_".len()..].split_last() {
                Some((axis @ b'x'..=b'z', b"block_count_")) => groups[usize::from(axis - b'x')],
                Some((axis @ b'x'..=b'z', b"group_size_")) => block[usize::from(axis - b'x')],
                _ if hidden.kind == "hidden_grid_dims" => 3,
                _ => 0,
            };
            let bytes = value.to_le_bytes().into_iter().chain(std::iter::repeat(0));
            (arguments[hidden.offset..][..hidden.size]
                .iter_mut()
                .zip(bytes))
            .for_each(|(to, x)| *to = x);
        }
        let (offset, words) = self.entry.descriptor;
        let packet = AqlPacket::Dispatch {
            kernel: self.module.base + offset,
            grid: [0, 1, 2].map(|axis| groups[axis].saturating_mul(block[axis])),
            block,
            lds_bytes: words[0],
        };
        self.module.queue.submit(&packet, arguments)
    }
}
