//! Generates a random instance of an operation, for each instruction format.

use tensile_codegen::capabilities::{Encoding, MatrixUnit};
use tensile_codegen::isa::{
    Inst, Label, MatrixInput, NarrowFloat, Op, OpFormat, Reg, RegFile, SourceOperand,
};

use super::Sampler;

impl Sampler {
    pub(super) fn instruction(&mut self, op: Op) -> Inst {
        let words = width(op);
        match op.format() {
            OpFormat::Label => Inst::new(op, None, &[Label(0).into()]),
            _ if matches!(op, Op::SignalBarrier | Op::AwaitBarrier) => {
                Inst::new(op, None, &[u32::MAX.into()])
            }
            OpFormat::Sop1
                if words == 1 && self.target.encoding >= Encoding::Gfx12 && self.rng.bool() =>
            {
                let trap = Reg::new(RegFile::Scalar, Reg::TRAP + self.rng.u32(..16), 1);
                Inst::new(op, Some(self.scalar(1)), &[trap.into()])
            }
            OpFormat::Sop1 => Inst::new(op, Some(self.scalar(words)), &[self.scalar_source(words)]),
            OpFormat::Sop2 | OpFormat::Sopc => {
                let dst = (op.format() == OpFormat::Sop2).then(|| self.scalar(words));
                let second = if op == Op::SShiftLeft64 { 1 } else { words };
                Inst::new(
                    op,
                    dst,
                    &[self.scalar(words).into(), self.scalar_source(second)],
                )
            }
            OpFormat::Sopk | OpFormat::Sopp => Inst::new(op, None, &[self.control_source(op)]),
            OpFormat::Smem => {
                let dst = self.register(RegFile::Scalar, words);
                let mut inst =
                    Inst::new(op, Some(dst), &[self.register(RegFile::Scalar, 2).into()]);
                inst.modifiers.offset = 4 * self.rng.u16(..1024);
                inst
            }
            OpFormat::Vop1 | OpFormat::Vop2 | OpFormat::Vopc => self.short_or_long(op),
            OpFormat::Vop3 | OpFormat::Vop3Carry => self.long(op),
            OpFormat::Vop3p => self.packed(op),
            OpFormat::Vopd => self.dual(op),
            OpFormat::Matrix => self.matrix(op),
            OpFormat::Ds | OpFormat::Global => self.access(op),
        }
    }

    fn short_or_long(&mut self, op: Op) -> Inst {
        if matches!(op, Op::F8PairToF32 | Op::Bf8PairToF32) {
            let mut inst = Inst::new(op, Some(self.vector(2)), &[self.vector(1).into()]);
            let (modifiers, half) = (&mut inst.modifiers, self.rng.u8(..2));
            match self.target.encoding {
                Encoding::Gfx9 => modifiers.source_byte = Some(2 * half),
                _ => (modifiers.long, modifiers.low_from_high) = (true, half),
            }
            return inst;
        }
        if op == Op::ReadFirstLane {
            return Inst::new(
                op,
                Some(self.register(RegFile::Scalar, 1)),
                &[self.vector(1).into()],
            );
        }
        // On gfx11, the short form of these can address only half of the registers.
        let halves = matches!(op, Op::F16ToF32 | Op::F32ToF16);
        let only_short = matches!(op, Op::ShortDotF16 | Op::ShortDotI8);
        let long =
            self.rng.bool() && !only_short || halves && self.target.encoding >= Encoding::Gfx11;
        let dst = if op.format() == OpFormat::Vopc {
            self.lane_mask(long)
        } else {
            self.vector(1)
        };
        let sources = match op.format() {
            _ if op == Op::Select => vec![
                self.small_constant(),
                self.vector(1).into(),
                self.lane_mask(long).into(),
            ],
            _ if matches!(op, Op::F16ToF32 | Op::F8ToF32 | Op::Bf8ToF32) => {
                vec![self.vector(1).into()]
            }
            _ if only_short => vec![self.vector(1).into(), self.vector(1).into()],
            OpFormat::Vop1 => self.sources(&[1], !long),
            _ => self.sources(&[width(op); 2], !long),
        };
        let mut inst = Inst::new(op, Some(dst), &sources);
        inst.modifiers.long = long;
        if matches!(op, Op::F8ToF32 | Op::Bf8ToF32) && self.target.encoding == Encoding::Gfx9 {
            (inst.modifiers.long, inst.modifiers.source_byte) = (false, Some(self.rng.u8(..4)));
        }
        inst
    }

    fn long(&mut self, op: Op) -> Inst {
        use Op::*;
        let name = op.name(Encoding::Gfx11);
        let three = [
            "mad", "fma", "bf", "perm", "med3", "add3", "lshl_add", "lshl_or", "and_or",
        ];
        let count = 2 + usize::from(three.iter().any(|stem| name[2..].starts_with(stem)));
        let (words, sources) = match op {
            AddCarry => (
                1,
                vec![
                    self.small_constant(),
                    self.vector(1).into(),
                    self.lane_mask(false).into(),
                ],
            ),
            F8PairToF16 | Bf8PairToF16 | F8PairToBf16 | Bf8PairToBf16 => {
                (1, vec![self.vector(1).into(), self.scalar(1).into()])
            }
            TruncateToF16Pair => (1, self.sources(&[1, 1], false)),
            Mad64 => (2, self.sources(&[1, 1, 2], false)),
            ShiftLeft64 => (2, self.sources(&[1, 2], false)),
            _ => (width(op), self.sources(&[width(op); 3][..count], false)),
        };
        let mut inst = Inst::new(op, Some(self.vector(words)), &sources);
        inst.modifiers.low_from_high = self.rng.u8(..)
            & match op {
                PackF8 | PackBf8 => 8,
                F8PairToF16 | Bf8PairToF16 | F8PairToBf16 | Bf8PairToBf16 => 1,
                _ => 0,
            };
        if matches!(op, FmaF32 | MedianF32 | AddF64 | MulF64 | FmaF64) {
            let registers =
                (0..count).map(|index| u8::from(sources[index].reg().is_some()) << index);
            inst.modifiers.negate = self.rng.u8(..) & registers.sum::<u8>();
        }
        inst
    }

    fn packed(&mut self, op: Op) -> Inst {
        let (vector, accumulator) = (self.vector(1), self.register(RegFile::Accumulation, 1));
        let mut inst = match op {
            Op::ReadAccumulator => Inst::new(op, Some(vector), &[accumulator.into()]),
            Op::WriteAccumulator if self.rng.bool() => {
                Inst::new(op, Some(accumulator), &[vector.into()])
            }
            Op::WriteAccumulator => Inst::new(op, Some(accumulator), &[self.small_constant()]),
            Op::PackedFmaF32 => Inst::new(
                op,
                Some(self.vector(2)),
                &[2; 3].map(|words| self.vector(words).into()),
            ),
            _ => Inst::new(
                op,
                Some(vector),
                &[1; 3].map(|words| self.vector(words).into()),
            ),
        };
        let modifiers = &mut inst.modifiers;
        if matches!(op, Op::PackedFmaF16 | Op::PackedFmaF32) {
            [
                modifiers.low_from_high,
                modifiers.high_from_low,
                modifiers.negate,
            ] = [8; 3].map(|end| self.rng.u8(..end));
        } else if op == Op::DotI8 && self.target.encoding >= Encoding::Gfx11 {
            modifiers.negate = self.rng.u8(..4);
        }
        inst
    }

    fn dual(&mut self, op: Op) -> Inst {
        let [sums, x, y] = [2; 3].map(|words| self.vector(words));
        let mut inst = Inst::new(op, Some(sums), &[x.into(), y.into(), sums.into()]);
        inst.modifiers.low_from_high = self.rng.u8(..2);
        inst
    }

    fn matrix(&mut self, op: Op) -> Inst {
        let (Op::Matrix(matrix), Some(unit)) = (op, self.target.matrix) else {
            return Inst::new(op, None, &[]);
        };
        let (input_bits, sum_words) = match matrix.input {
            MatrixInput::F64 => ([64; 2], 2),
            MatrixInput::F32 | MatrixInput::Xf32 => ([32; 2], 1),
            MatrixInput::F16 | MatrixInput::Bf16 => ([16; 2], 1),
            MatrixInput::I8 | MatrixInput::Float8(_) => ([8; 2], 1),
            MatrixInput::Narrow(formats) => (formats.map(NarrowFloat::bits), 1),
        };
        let sums =
            u32::from(matrix.size).pow(2) * u32::from(matrix.blocks) * sum_words / self.wave_size;
        let dst = if unit == MatrixUnit::Mfma1 {
            self.register(RegFile::Accumulation, sums)
        } else {
            self.data(sums)
        };
        let per_lane = matrix.k_per_lane(unit, self.wave_size);
        let words = |bits: u32| per_lane * bits / 32;
        let mut lane_words = input_bits.map(|bits| [words(bits.max(8)), words(bits)]);
        lane_words[0] = lane_words[0].map(|words| words >> u32::from(matrix.is_sparse));
        // LLVM decodes narrower floats as 8-bit ones first, so their registers must leave room for those.
        let [a, b] = lane_words.map(|[room, own]| self.data(room).slice(0, own));
        let zero = unit != MatrixUnit::Mfma1 && self.rng.bool();
        let addend = if zero {
            SourceOperand::Imm(0)
        } else {
            dst.into()
        };
        let mut inst = Inst::new(op, Some(dst), &[a.into(), b.into(), addend]);
        if matrix.is_sparse {
            inst.src[2] = self.vector(1).into();
            inst.modifiers.index_set = self.rng.u8(..(32 / per_lane) as u8);
        }
        if matches!(matrix.input, MatrixInput::Narrow(_)) && self.rng.bool() {
            [inst.src[3], inst.src[4]] = [1; 2].map(|words| self.vector(words).into());
            inst.modifiers.scale_bytes = [4; 2].map(|end| self.rng.u8(..end));
        }
        if unit.is_wmma() && matrix.input == MatrixInput::I8 {
            inst.modifiers.negate = self.rng.u8(..4);
        }
        inst
    }

    fn access(&mut self, op: Op) -> Inst {
        let (name, global) = (op.name(Encoding::Gfx11), op.format() == OpFormat::Global);
        let has_base = global && self.target.has_global_instructions() && self.rng.bool();
        let address = self.vector(if global && !has_base { 2 } else { 1 });
        let data = self.data(match op {
            Op::LdsReadTransposed8 | Op::LdsReadTransposed16 => 2,
            Op::LoadTransposed8 | Op::LoadTransposed16 => width(op) * 32 / self.wave_size,
            _ => width(op) * (1 + u32::from(name.contains("cmpswap"))),
        });
        let returns = name.contains("atomic") && self.rng.bool();

        let mut inst = Inst::new(op, None, &[address.into()]);
        if op == Op::ReadOtherLane {
            (inst.dst, inst.src[1]) = (Some(self.register(data.file, 1)), data.into());
        } else if name.contains("load") || name.contains("read") {
            inst.dst = (op != Op::LoadToLds).then_some(data);
        } else {
            inst.src[1] = data.into();
            inst.dst = returns.then(|| self.register(data.file, width(op)));
        }
        if has_base {
            inst.src[2] = self.register(RegFile::Scalar, 2).into();
        }
        inst.modifiers.offset = self.rng.u16(..);
        if global {
            inst.modifiers.offset &= self.target.max_global_offset() as u16;
            let cache = &mut inst.modifiers.cache;
            cache.coherent = returns || !name.contains("atomic") && self.rng.bool();
            cache.system = self.rng.bool();
            cache.streaming = self.target.has_scope_bits() && self.rng.bool();
        }
        inst
    }
}

/// Returns an operand's size in registers, from the suffix of the operation's gfx11 name.
fn width(op: Op) -> u32 {
    let name = op.name(Encoding::Gfx11);
    let widths = [("64", 2), ("96", 3), ("128", 4), ("256", 8)];
    widths
        .iter()
        .find(|(bits, _)| name.ends_with(bits))
        .map_or(1, |&(_, words)| words)
}
