//! Decodes a kernel's code, and resolves its branch targets.

use super::Image;
use super::descriptor::Descriptor;
use crate::FaultKind;
use crate::decode::{DeclaredRegisters, decode};
use crate::hazards::{HazardCache, HazardRules};
use crate::isa::register::Spans;
use crate::isa::{Control, DecodedInst, ExecUnit, Isa, OpKind};

pub(crate) struct DecodedProgram {
    pub isa: Isa,
    pub descriptor: Descriptor,
    pub budget: DeclaredRegisters,
    /// By address: the kernel, the tails of other kernels that it branches into, and the functions
    /// that it may call. Each of these ends in a sentinel of size 0 that faults.
    pub code: Vec<DecodedInst>,
    /// Where the code object is loaded: what `s_getpc_b64` adds to an instruction's address.
    pub base: u64,
    pub entry: u64,
    pub hazard_cache: HazardCache,
}

impl DecodedProgram {
    pub(super) fn new(
        image: &Image,
        descriptor: Descriptor,
        entry: u64,
        patches: &[(u64, u8)],
        rules: HazardRules,
    ) -> DecodedProgram {
        let (isa, budget) = (image.isa, descriptor.budget(image.isa));
        let function = |start| {
            let bytes = image.code(image.extent(start), patches);
            decode_all(isa, budget, &bytes, start)
        };
        let mut code = function(entry);
        while let Some(tail) = shared_tail(&code) {
            code.extend(function(tail));
        }
        if code.iter().any(|inst| inst.name == "s_swappc_b64") {
            let starts = image.elf.functions.iter().map(|function| function.start);
            let callees = starts.filter(|start| image.entries.binary_search(start).is_err());
            code.extend(callees.flat_map(function));
            code.sort_by_key(|inst| (inst.address, inst.size));
        }
        let addresses: Vec<_> = code.iter().map(|inst| inst.address).collect();
        for inst in &mut code {
            if let OpKind::Control(Control::Branch { target, .. }) = &mut inst.op {
                target.index = last_at(&addresses, |&address| address, target.address);
            }
        }
        DecodedProgram {
            isa,
            descriptor,
            budget,
            hazard_cache: HazardCache::new(isa, &code, rules),
            code,
            base: image.base,
            entry,
        }
    }

    /// Returns the instructions without the sentinels.
    pub fn instructions(&self) -> impl Iterator<Item = &DecodedInst> {
        self.code.iter().filter(|inst| inst.size > 0)
    }

    /// Returns the index of the instruction that starts at `address`.
    pub fn index_of(&self, address: u64) -> Option<u32> {
        last_at(&self.code, |inst| inst.address, address)
    }
}

/// Returns the target of the last instruction, if it branches into a later kernel.
fn shared_tail(code: &[DecodedInst]) -> Option<u64> {
    let [.., last, end] = code else { return None };
    match last.op {
        OpKind::Control(Control::Branch { target, .. }) if target.address >= end.address => {
            Some(target.address)
        }
        _ => None,
    }
}

/// Finds the last item at `address`. A sentinel shares its address with the next function's start.
fn last_at<T>(sorted: &[T], address_of: impl Fn(&T) -> u64, address: u64) -> Option<u32> {
    let index = sorted
        .partition_point(|item| address_of(item) <= address)
        .checked_sub(1)?;
    (address_of(&sorted[index]) == address).then_some(index as u32)
}

fn decode_all(isa: Isa, budget: DeclaredRegisters, bytes: &[u8], start: u64) -> Vec<DecodedInst> {
    let (mut code, mut at) = (Vec::with_capacity(bytes.len() / 5), 0);
    while at < bytes.len() {
        let inst = decode(isa, budget, &bytes[at..], start + at as u64);
        at += usize::from(inst.size);
        code.push(inst);
    }
    code.push(DecodedInst {
        op: OpKind::Invalid(
            FaultKind::IllegalInstruction.because("the wave ran past the end of the code"),
        ),
        unit: ExecUnit::Scalar,
        reads: Spans::default(),
        writes: Spans::default(),
        name: "(end)",
        second_name: None,
        address: start.saturating_add(bytes.len() as u64),
        size: 0,
    });
    code
}
