//! Loads a kernel's arguments into scalar registers.

use tensile_core::arguments::{Argument, Layout};

use super::{KernelBuilder, RegPlace};
use crate::isa::{Reg, SourceOperand};

/// Arguments are loaded four words at a time, so that each four can be freed separately.
const CHUNK_WORDS: u32 = 4;

pub struct Kernargs {
    layout: Layout,
    /// The register of each word, or `None` if the word was not loaded.
    words: Vec<Option<Reg>>,
}

/// Whether no generated kernel reads the argument. The host's magic numbers are inexact on the
/// largest grids.
fn is_unused(argument: Argument) -> bool {
    use Argument::*;
    matches!(
        argument,
        Span(_) | TilesMagic | TilesShift | FullBands | LastBand | LastBandMagic | Padding
    )
}

#[rustfmt::skip]
fn is_of_epilogue(argument: Argument) -> bool {
    use Argument::*;
    matches!(
        argument,
        Bias | BiasType | BiasAxis | BiasStride | AlphaVector | AlphaAxis | Scale(_) | Auxiliary
            | AuxiliaryStride(_) | Amax | BiasGradientInput | Activation | ActivationParameter(_)
    )
}

fn is_of_level(argument: Argument) -> bool {
    use Argument::*;
    matches!(argument, LevelCarry(..) | LevelMagic(_) | LevelShift(_))
}

impl Kernargs {
    /// Loads all used arguments except those of the epilogue and of further batch dimensions.
    pub fn load(b: &mut KernelBuilder, layout: Layout) -> Self {
        Self::load_some(b, layout, |it| {
            !is_unused(it) && !is_of_epilogue(it) && !is_of_level(it)
        })
    }

    pub fn load_epilogue(b: &mut KernelBuilder, layout: Layout) -> Self {
        Self::load_some(b, layout, is_of_epilogue)
    }

    /// Loads the `wanted` arguments, and all that lie between them.
    pub fn load_some(
        b: &mut KernelBuilder,
        layout: Layout,
        wanted: impl Fn(Argument) -> bool,
    ) -> Self {
        let used = || layout.slots().iter().filter(|slot| wanted(slot.argument));
        // Starting at an even word keeps register pairs aligned.
        let start = used().next().map_or(0, |slot| slot.offset / 8 * 2);
        let end = used()
            .next_back()
            .map_or(0, |slot| (slot.offset + slot.size).div_ceil(4));
        let mut words = vec![None; start as usize];
        while let at = words.len() as u32
            && at < end
        {
            let count = 1 << (end - at).min(CHUNK_WORDS).ilog2();
            let loaded = b.load_scalars(count, b.entry.arguments, 4 * at);
            words.extend(loaded.each().map(Some));
        }
        Kernargs { layout, words }
    }

    /// Returns `size` bytes (at most 8) at `offset` within an argument, if the kernel has it.
    pub fn part(&self, argument: Argument, offset: u32, size: u32) -> Option<RegPlace> {
        let position = self.layout.find(argument)?.offset + offset;
        let first = (*self.words.get(position as usize / 4)?)?;
        Some(RegPlace {
            reg: Reg::new(first.file, first.index, size.div_ceil(4)),
            byte: position % 4,
        })
    }

    /// Returns an argument of 4 or 8 bytes, if the kernel has it.
    pub fn find(&self, argument: Argument) -> Option<Reg> {
        let size = self.layout.find(argument)?.size;
        Some(self.part(argument, 0, size)?.reg)
    }

    /// Returns an argument of 4 or 8 bytes that the kernel must have.
    pub fn get(&self, argument: Argument) -> Reg {
        self.find(argument)
            .unwrap_or_else(|| unreachable!("the layout has no {argument:?}"))
    }

    /// Returns the byte offset of an argument that the kernel must have, loaded or not.
    pub fn offset(&self, argument: Argument) -> u32 {
        let slot = self.layout.find(argument);
        slot.map_or_else(
            || unreachable!("the layout has no {argument:?}"),
            |it| it.offset,
        )
    }

    /// Returns a stride argument, or 1 if the kernel does not have it.
    pub fn stride(&self, stride: Argument) -> SourceOperand {
        self.find(stride)
            .map_or(SourceOperand::Imm(1), SourceOperand::Reg)
    }
}
