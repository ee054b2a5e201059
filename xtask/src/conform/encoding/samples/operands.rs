//! Draws random registers and constants that are valid for each kind of operand.

use tensile_codegen::capabilities::Encoding;
use tensile_codegen::isa::{Op, Reg, RegFile, SourceOperand, WaitCounts};

use super::Sampler;

impl Sampler {
    pub(super) fn register(&mut self, file: RegFile, words: u32) -> Reg {
        let (count, alignment) = match file {
            RegFile::Scalar => (self.target.scalar_registers, words.min(4)),
            _ if self.target.has_unified_registers() => (256, words.min(2)),
            _ => (256, 1),
        };
        Reg::new(
            file,
            self.rng.u32(..=count - words) / alignment * alignment,
            words,
        )
    }

    pub(super) fn vector(&mut self, words: u32) -> Reg {
        self.register(RegFile::Vector, words)
    }

    /// Draws VGPRs, or AGPRs where the target accepts either.
    pub(super) fn data(&mut self, words: u32) -> Reg {
        let accumulation = self.target.has_unified_registers() && self.rng.bool();
        self.register(
            if accumulation {
                RegFile::Accumulation
            } else {
                RegFile::Vector
            },
            words,
        )
    }

    pub(super) fn scalar(&mut self, words: u32) -> Reg {
        match self.rng.u32(..8) {
            0 => Reg::new(RegFile::Scalar, Reg::VCC, words),
            1 => Reg::new(RegFile::Scalar, Reg::EXEC, words),
            2 if words == 1 && self.target.encoding == Encoding::Gfx8 => {
                Reg::new(RegFile::Scalar, Reg::M0, 1)
            }
            _ => self.register(RegFile::Scalar, words),
        }
    }

    pub(super) fn small_constant(&mut self) -> SourceOperand {
        SourceOperand::Imm(self.rng.i32(-16..=64) as u32)
    }

    pub(super) fn scalar_source(&mut self, words: u32) -> SourceOperand {
        let floats = [
            0.5,
            -0.5,
            1.0,
            -1.0,
            2.0,
            -2.0,
            4.0,
            -4.0,
            0.159_154_94,
            3.0f32,
        ];
        match self.rng.u32(..4) {
            0 => self.small_constant(),
            1 if words == 1 => SourceOperand::Imm(self.rng.u32(..)),
            2 if words == 1 => SourceOperand::Imm(floats[self.rng.usize(..floats.len())].to_bits()),
            _ => self.scalar(words).into(),
        }
    }

    pub(super) fn control_source(&mut self, op: Op) -> SourceOperand {
        let mut count = |most: u8| self.rng.bool().then(|| self.rng.u8(..most));
        match op {
            Op::Wait => {
                let [memory, lds] = self.target.max_wait_counts().map(&mut count);
                SourceOperand::Counts(WaitCounts { memory, lds })
            }
            Op::WaitDependencies => {
                SourceOperand::Imm([0xffe3, 0xfffe, 0x0fff][self.rng.usize(..3)])
            }
            Op::End | Op::Barrier => SourceOperand::None,
            _ => SourceOperand::Imm(self.rng.u32(..8)),
        }
    }

    /// Draws VGPRs or constants. One source may be an SGPR, or a literal if the encoding allows.
    pub(super) fn sources(&mut self, widths: &[u32], short: bool) -> Vec<SourceOperand> {
        let free = if short {
            0
        } else {
            self.rng.usize(..widths.len())
        };
        let room = short || self.target.encoding >= Encoding::Gfx10;
        let mut source = |(index, &words): (usize, &u32)| match self.scalar_source(words) {
            scalar if index == free && self.rng.bool() && (room || !scalar.is_literal()) => scalar,
            _ if !short && self.rng.u32(..4) == 0 => self.small_constant(),
            _ => self.vector(words).into(),
        };
        widths.iter().enumerate().map(&mut source).collect()
    }

    pub(super) fn lane_mask(&mut self, long: bool) -> Reg {
        match self.wave_size / 32 {
            words if long => self.register(RegFile::Scalar, words),
            words => Reg::new(RegFile::Scalar, Reg::VCC, words),
        }
    }
}
