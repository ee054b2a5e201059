//! Loads a kernel's arguments into scalar registers.

use tensile_core::arguments::{Argument, Layout, Slot};
use tensile_core::hipblaslt::{LtArgumentPlace, user_argument_offset};

use super::{KernelBuilder, RegPlace};
use crate::isa::{Op, Reg, SourceOperand};

/// Arguments are loaded four words at a time, so that each four can be freed separately.
const CHUNK_WORDS: u32 = 4;

pub struct Kernargs {
    layout: Layout,
    /// The register of each word, or `None` if the word was not loaded.
    words: Vec<Option<Reg>>,
    /// The arguments that have registers of their own: the derived ones, and misaligned pairs.
    apart: Vec<(Argument, Reg)>,
}

/// Whether no generated kernel reads the argument. The host's magic numbers are inexact on the
/// largest grids.
fn is_unused(argument: Argument) -> bool {
    use Argument::*;
    matches!(
        argument,
        Span(_) | TilesMagic | TilesShift | FullBands | LastBand | LastBandMagic | Padding
    ) || matches!(
        argument,
        IterationsMagic | IterationsShift | TotalIterations | StreamKTiles | AmaxWorkspace
    )
}

#[rustfmt::skip]
fn is_of_epilogue(argument: Argument) -> bool {
    use Argument::*;
    matches!(
        argument,
        Bias | BiasType | BiasAxis | BiasStride | AlphaVector | AlphaAxis | Scale(_) | Auxiliary
            | AuxiliaryStride(_) | Amax | BiasGradientInput | Activation | ActivationParameter(_)
            | BiasTypeCode | ActivationCode | VectorAxis | BiasGradient | Synchronizer
    )
}

/// Whether an argument of 8 bytes is one number. Alpha and beta may be two, and are read by parts.
fn is_pair(slot: &Slot) -> bool {
    !matches!(slot.argument, Argument::Alpha | Argument::Beta)
}

fn is_of_level(argument: Argument) -> bool {
    use Argument::*;
    matches!(argument, LevelCarry(..) | LevelMagic(_) | LevelShift(_))
}

impl Kernargs {
    /// Loads all used arguments except those of the epilogue, of further batch dimensions and of
    /// hipBLASLt's header.
    pub fn load(b: &mut KernelBuilder, layout: Layout) -> Self {
        Self::load_some(b, layout, |it| {
            !is_unused(it) && !is_of_epilogue(it) && !is_of_level(it) && !it.is_of_header()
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
        let mut loads = Vec::new();
        while let at = words.len() as u32
            && at < end
        {
            let count = 1 << (end - at).min(CHUNK_WORDS).ilog2();
            let chunk = b.scalar(count);
            loads.push((chunk, 4 * at));
            words.extend(chunk.each().map(Some));
        }
        let mut apart = Vec::new();
        for slot in used().filter(|slot| slot.size == 8 && slot.offset % 8 == 4 && is_pair(slot)) {
            let pair = b.scalar(2);
            loads.push((pair, slot.offset));
            apart.push((slot.argument, pair));
        }
        let used = Vec::from_iter(used().map(|slot| slot.argument));
        let arguments = Kernargs {
            layout,
            words,
            apart,
        };
        let load = |b: &mut KernelBuilder, loads: &[(Reg, u32)]| {
            for &(registers, offset) in loads {
                b.load_scalars_into(registers, b.entry.arguments, offset);
            }
        };
        let Some(is_of_user) = b.entry.has_user_arguments else {
            load(b, &loads);
            return arguments;
        };
        let of_user = |argument| {
            let offset = LtArgumentPlace::HEADER_SIZE + user_argument_offset(argument)?;
            Some((arguments.get(argument), offset))
        };
        let of_user = Vec::from_iter(used.into_iter().filter_map(of_user));
        b.either(
            Op::SCmpEq,
            (is_of_user, 0),
            |b| load(b, &loads),
            |b| load(b, &of_user),
        );
        arguments
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Adds an argument that the ABI lacks, and that the kernel has computed.
    pub fn derive(&mut self, argument: Argument, value: Reg) {
        self.apart.push((argument, value));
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
        if let Some(&(_, value)) = self.apart.iter().find(|x| x.0 == argument) {
            return Some(value);
        }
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
