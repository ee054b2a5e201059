//! Lists the processors whose logic another may borrow.

use tensile_core::{Family, Processor};

/// Returns the processors whose logic suits this one, the most similar first.
pub(super) fn donors_for(processor: Processor) -> &'static [Processor] {
    use Processor::*;
    match (processor.family(), processor) {
        (Family::Gcn3, _) => &[Gfx803],
        (Family::Cdna1 | Family::Cdna2 | Family::Cuda, _) => &[],
        (Family::Gcn5, _) => &[Gfx900, Gfx906],
        (Family::Cdna3 | Family::Cdna4, _) => &[Gfx942, Gfx941, Gfx940],
        (Family::Rdna1, _) => &[Gfx1010, Gfx1012, Gfx1011, Gfx1030],
        (Family::Rdna2, _) => &[Gfx1030, Gfx1031, Gfx1032],
        // A processor prefers donors with a register file of the same size.
        (Family::Rdna3, Gfx1100 | Gfx1101) => &[Gfx1100, Gfx1101, Gfx1151, Gfx1102, Gfx1150],
        (Family::Rdna3, Gfx1150 | Gfx1151 | Gfx1152 | Gfx1153 | Gfx1154) => {
            &[Gfx1150, Gfx1151, Gfx1102, Gfx1101, Gfx1100]
        }
        (Family::Rdna3, _) => &[Gfx1102, Gfx1150, Gfx1101, Gfx1151, Gfx1100],
        (Family::Rdna4, _) => &[Gfx1201, Gfx1200, Gfx1100, Gfx1101],
    }
}
