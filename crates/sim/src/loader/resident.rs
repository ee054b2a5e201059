//! Reads a kernel that a runtime has put into device memory, where no symbol or metadata describes it.

use std::sync::Arc;

use tensile_core::Target;

use super::descriptor::Descriptor;
use super::elf::{Elf, Segment};
use super::{ArgumentMetadata, Image, KernelMetadata, LoadError, LoadedKernel, corrupt};
use crate::Memory;
use crate::decode::decode;
use crate::isa::{Control, Isa, OpKind};

/// How far from its entry a kernel's code may reach.
const MAX_CODE_BYTES: u64 = 1 << 20;

impl LoadedKernel {
    pub(crate) fn resident(
        target: Target,
        memory: &Memory,
        address: u64,
        argument_bytes: u32,
    ) -> Result<Self, LoadError> {
        if target.processor.is_cuda() {
            return Err(LoadError::Unsupported(format!("code for {target}")));
        }
        let (isa, mut descriptor) = (Isa::new(target), Descriptor([0; 64]));
        memory.read(address, &mut descriptor.0).map_err(corrupt)?;
        let entry = address.wrapping_add_signed(descriptor.entry_offset());
        let is_aligned = address.is_multiple_of(64) && entry.is_multiple_of(256);
        let code = memory.allocation(entry).filter(|_| is_aligned);
        let code = code.ok_or_else(|| corrupt("its descriptor points to no aligned code"))?;
        let mut bytes = vec![0; (code.end - entry).min(MAX_CODE_BYTES) as usize];
        memory.read(entry, &mut bytes).map_err(corrupt)?;
        bytes.truncate(code_length(isa, descriptor, &bytes));
        let segment = Segment {
            address: entry,
            file: 0..bytes.len(),
            executable: true,
        };
        let image = Image {
            isa,
            bytes,
            elf: Elf {
                segments: vec![segment],
                ..Elf::default()
            },
            entries: vec![entry],
            base: 0,
            memory: memory.clone(),
        };
        let metadata = KernelMetadata {
            name: format!("at {address:#x}"),
            symbol: String::new(),
            // Its generator is unknown, so it gets the hazard rules of the kernels that AMD ships.
            language: Some(String::new()),
            spills: None,
            arguments: vec![ArgumentMetadata {
                offset: 0,
                size: argument_bytes,
                kind: "by_value".into(),
            }],
            argument_bytes,
            // The packet alone says how much LDS a work-group gets.
            lds_bytes: 0,
            largest_block: 1024,
        };
        Ok(Self::new(Arc::new(image), metadata, descriptor, entry))
    }
}

/// Returns the bytes up to the first instruction that no wave can run or branch past.
fn code_length(isa: Isa, descriptor: Descriptor, bytes: &[u8]) -> usize {
    let (mut at, mut furthest) = (0, 0);
    while at < bytes.len() {
        let inst = decode(isa, descriptor.budget(isa), &bytes[at..], at as u64);
        at += usize::from(inst.size);
        match inst.op {
            OpKind::Control(Control::Branch { target, .. }) if (target.address as i64) > 0 => {
                furthest = furthest.max(target.address as usize);
            }
            OpKind::Control(Control::Jump { to: Some(_), .. }) => break,
            _ => {}
        }
        if matches!(inst.name, "s_endpgm" | "s_branch") && at > furthest {
            return at;
        }
    }
    bytes.len()
}
