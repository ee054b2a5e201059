//! Whose logic a processor may borrow.

use tensile_core::{Family, Processor};

/// The processors whose logic suits this one, the nearest first. It need not be among them.
pub(super) fn relatives(processor: Processor) -> &'static [Processor] {
    use Processor::*;
    match (processor.family(), processor) {
        (Family::Gcn3 | Family::Cdna1 | Family::Cdna2 | Family::Cuda, _) => &[],
        (Family::Gcn5, _) => &[Gfx906, Gfx900],
        (Family::Cdna3 | Family::Cdna4, _) => &[Gfx942, Gfx941, Gfx940],
        (Family::Rdna1, _) => &[Gfx1010, Gfx1012, Gfx1011, Gfx1030],
        (Family::Rdna2, _) => &[Gfx1030, Gfx1031, Gfx1032],
        // Those with the larger register file, and those with the smaller, prefer each other.
        (Family::Rdna3, Gfx1100 | Gfx1101) => &[Gfx1100, Gfx1101, Gfx1151, Gfx1102, Gfx1150],
        (Family::Rdna3, Gfx1150 | Gfx1151 | Gfx1152) => {
            &[Gfx1150, Gfx1151, Gfx1102, Gfx1101, Gfx1100]
        }
        (Family::Rdna3, _) => &[Gfx1102, Gfx1150, Gfx1101, Gfx1151, Gfx1100],
        (Family::Rdna4, _) => &[Gfx1201, Gfx1200, Gfx1100, Gfx1101],
    }
}
