//! A loaded kernel and its instruction listing.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::descriptor::Descriptor;
use super::metadata::KernelMetadata;
use super::{ArgumentMetadata, DecodedProgram, Image};
use crate::hazards::HazardRules;
use crate::isa::{Control, DecodedInst, OpKind, listing};

/// A kernel of a [`Module`](super::Module), which it keeps alive. Clones share the decoded code.
#[derive(Clone)]
pub struct LoadedKernel(Arc<KernelData>);

struct KernelData {
    image: Arc<Image>,
    metadata: KernelMetadata,
    descriptor: Descriptor,
    entry: u64,
    /// Replacement code bytes, each with its address.
    patches: Vec<(u64, u8)>,
    program: OnceLock<DecodedProgram>,
}

/// One line of a kernel's listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// The address, as `llvm-objdump` shows it.
    pub address: u64,
    /// The encoded bytes.
    pub bytes: Vec<u8>,
    /// LLVM's mnemonic, without suffixes such as `_e32`. For dual issue, the first half's.
    pub mnemonic: &'static str,
    /// The target address, for a direct branch.
    pub branch_target: Option<u64>,
    /// The registers read. `s0` is 0, `v0` is 256 and `a0` is 512; special registers lie between.
    pub reads: Vec<Range<u16>>,
    /// The registers written.
    pub writes: Vec<Range<u16>>,
    /// The multiply-adds done, over all lanes of a wave.
    pub multiply_adds: u32,
}

impl LoadedKernel {
    pub(super) fn new(
        image: Arc<Image>,
        metadata: KernelMetadata,
        descriptor: Descriptor,
        entry: u64,
    ) -> Self {
        LoadedKernel(Arc::new(KernelData {
            image,
            metadata,
            descriptor,
            entry,
            patches: Vec::new(),
            program: OnceLock::new(),
        }))
    }

    /// Returns a copy with `bytes` at `address`, to test whether a check detects the change.
    pub fn patched(&self, address: u64, bytes: &[u8]) -> LoadedKernel {
        let added = (address..=u64::MAX).zip(bytes.iter().copied());
        LoadedKernel(Arc::new(KernelData {
            image: self.0.image.clone(),
            metadata: self.0.metadata.clone(),
            patches: self.0.patches.iter().copied().chain(added).collect(),
            program: OnceLock::new(),
            ..*self.0
        }))
    }

    /// Returns the kernel's name.
    pub fn name(&self) -> &str {
        &self.0.metadata.name
    }

    /// Returns the kernel's arguments, including the hidden ones.
    pub fn arguments(&self) -> &[ArgumentMetadata] {
        &self.0.metadata.arguments
    }

    /// Returns the bytes of LDS that the kernel declares.
    pub(crate) fn lds_bytes(&self) -> u32 {
        self.0.metadata.lds_bytes.min(self.0.descriptor.lds_bytes())
    }

    /// Returns the instructions of the kernel and of the functions that it may call, by address.
    pub fn instructions(&self) -> Vec<Instruction> {
        let program = self.program();
        let line = |inst: &DecodedInst| Instruction {
            address: inst.address,
            bytes: self.0.image.code(
                inst.address..inst.address + u64::from(inst.size),
                &self.0.patches,
            ),
            reads: inst.reads.iter().map(|span| span.registers()).collect(),
            writes: inst.writes.iter().map(|span| span.registers()).collect(),
            multiply_adds: crate::timing::multiply_adds(inst, program.budget.lanes),
            mnemonic: inst.name,
            branch_target: match inst.op {
                OpKind::Control(Control::Branch { target, .. }) => Some(target.address),
                _ => None,
            },
        };
        program.instructions().map(line).collect()
    }

    /// Disassembles [`LoadedKernel::instructions`], without cache bits and sub-word operand selects.
    pub fn assembly(&self) -> Vec<String> {
        let program = self.program();
        let line = |inst| listing::line(inst, program.isa, program.budget.lanes);
        program.instructions().map(line).collect()
    }

    pub(crate) fn metadata(&self) -> &KernelMetadata {
        &self.0.metadata
    }

    pub(crate) fn program(&self) -> &DecodedProgram {
        let data = &*self.0;
        let decode = || {
            let rules = HazardRules::of(&data.metadata);
            DecodedProgram::new(
                &data.image,
                data.descriptor,
                data.entry,
                &data.patches,
                rules,
            )
        };
        data.program.get_or_init(decode)
    }
}

impl fmt::Debug for LoadedKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
