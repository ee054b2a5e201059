//! Shows for each hardware bug that LLVM lists that a kernel avoids it.
//!
//! The processors that have a bug are those of LLVM's `AMDGPU.td`.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Result, ensure};
use tensile_codegen::capabilities::{Capabilities, Encoding};
use tensile_codegen::isa::{Inst, Op, OpFormat, Printer};
use tensile_codegen::{Kernel, object};
use tensile_core::Family;
use tensile_core::Processor::{self, *};

use crate::support::tools::{self, SID_LLVM};

/// A kernel as instructions, as text and as bytes.
struct EncodedKernel<'a> {
    processor: Processor,
    kernel: &'a Kernel,
    listing: String,
    binary: object::Binary,
}

enum Avoidance {
    /// The bug concerns instructions with this in their names, which the generator does not have.
    Unused(&'static str),
    /// Holds for a kernel that avoids the bug, or whose processor does not have it.
    Checked(fn(&EncodedKernel<'_>) -> bool),
}
use Avoidance::{Checked, Unused};

const BUGS: &[(&str, Avoidance)] = &[
    (
        "cvt-fp8-vop1-bug",
        Checked(|x| {
            let forms = ["f32_fp8_e", "f32_bf8_e"];
            x.processor.family() != Family::Cdna3
                || !forms.iter().any(|form| x.listing.contains(form))
        }),
    ),
    (
        "flat-segment-offset-bug",
        Checked(|x| !x.is_gfx101x() || !x.listing.contains("flat_")),
    ),
    ("image-gather4-d16-bug", Unused("image")),
    ("image-store-d16-bug", Unused("image")),
    ("inst-fwd-prefetch-bug", Unused("prefetch")),
    // The simulator checks the rest of each address, which is in a register.
    (
        "lds-misaligned-bug",
        Checked(|x| {
            !x.is_gfx101x()
                || x.all(
                    |inst| inst.op.format() == OpFormat::Ds,
                    |inst| {
                        let words = inst
                            .dst
                            .or(inst.src[1].reg())
                            .map_or(1, |data| data.words());
                        words == 1 || u32::from(inst.modifiers.offset).is_multiple_of(4 * words)
                    },
                )
        }),
    ),
    (
        "mad-intra-fwd-bug",
        Checked(|x| {
            x.all(
                |inst| inst.op == Op::Mad64,
                |inst| {
                    inst.dst
                        .is_some_and(|dst| !inst.sources().any(|source| source.overlaps(dst)))
                },
            )
        }),
    ),
    (
        "mfma-inline-literal-bug",
        Checked(|x| {
            x.processor != Gfx908
                || x.all(
                    |inst| inst.op.format() == OpFormat::Matrix,
                    |inst| inst.src[2].reg().is_some(),
                )
        }),
    ),
    ("msaa-load-dst-sel-bug", Unused("image")),
    ("negative-scratch-offset-bug", Unused("scratch")),
    ("negative-unaligned-scratch-offset-bug", Unused("scratch")),
    ("nsa-clause-bug", Unused("image")),
    ("nsa-to-vmem-bug", Unused("image")),
    (
        "offset-3f-bug",
        Checked(|x| {
            let mut words = x.binary.code().chunks(4);
            // These are `s_branch` and `s_cbranch_scc1`.
            !x.is_gfx101x() || !words.any(|word| matches!(word, [0x3f, 0, 0x82 | 0x85, 0xbf]))
        }),
    ),
    ("priv-enabled-trap2-nop-bug", Unused("s_trap")),
    (
        "sgpr-init-bug",
        Checked(|x| x.processor != Gfx805 || 8 * (x.descriptor_bits(12, 6, 4) + 1) == 96),
    ),
    (
        "user-sgpr-init16-bug",
        Checked(|x| {
            let applies = matches!(x.processor, Gfx1100 | Gfx1102 | Gfx11Generic);
            let initialised =
                x.descriptor_bits(13, 1, 5) + x.descriptor_bits(13, 7, 4).count_ones();
            !applies || x.kernel.resources.wave_size == 64 || initialised >= 16
        }),
    ),
];

impl EncodedKernel<'_> {
    fn is_gfx101x(&self) -> bool {
        self.processor.family() == Family::Rdna1
    }

    fn all(&self, concerns: fn(&Inst) -> bool, holds: fn(&Inst) -> bool) -> bool {
        self.kernel
            .code
            .iter()
            .all(|inst| !concerns(inst) || holds(inst))
    }

    fn descriptor_bits(&self, word: usize, first: u32, count: u32) -> u32 {
        let word = u32::from_le_bytes(self.binary.descriptor().as_chunks().0[word]);
        word >> first & ((1 << count) - 1)
    }
}

/// Checks that the table has exactly LLVM's bugs, and that the generator lacks what it calls unused.
pub fn check_list() -> Result<()> {
    let mut llc = Command::new(tools::llvm_version("llc", SID_LLVM)?);
    llc.args(["-mtriple=amdgcn-amd-amdhsa", "-mattr=help"]);
    let help = tools::transcript(llc)?;
    let names = help
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    let listed = BTreeSet::from_iter(names.filter(|name| name.ends_with("-bug")));
    let known = BTreeSet::from_iter(BUGS.iter().map(|bug| bug.0));
    let differing = Vec::from_iter(listed.symmetric_difference(&known));
    ensure!(
        differing.is_empty(),
        "only LLVM or only we list {differing:?}"
    );
    for (name, avoidance) in BUGS {
        let is_used = |part| {
            Op::ALL
                .iter()
                .any(|op| op.name(Encoding::Gfx11).contains(part))
        };
        ensure!(
            !matches!(avoidance, Unused(part) if is_used(part)),
            "{name} applies"
        );
    }
    Ok(())
}

/// Checks that a kernel avoids every bug.
pub fn check(processor: Processor, kernel: &Kernel) -> Result<()> {
    let printer = Printer {
        capabilities: &Capabilities::of(processor),
        wave_size: kernel.resources.wave_size,
        label_prefix: "",
    };
    let mut listing = String::new();
    kernel
        .code
        .iter()
        .try_for_each(|inst| printer.print(&mut listing, inst))?;
    let binary = object::encode(kernel, processor.into())?;
    let encoded = EncodedKernel {
        processor,
        kernel,
        listing,
        binary,
    };
    for (name, avoidance) in BUGS {
        let avoids = match avoidance {
            Unused(part) => !encoded.listing.contains(part),
            Checked(holds) => holds(&encoded),
        };
        ensure!(avoids, "it runs into LLVM's {name}");
    }
    Ok(())
}
