//! Handles a batch of several dimensions, by moving the pointers to A, B, C and D.
//!
//! Afterwards the tile's entry lies at its number times the first dimension's stride, as in a batch
//! of one dimension, so the rest of the kernel knows of no others.

use tensile_core::Operand;
use tensile_core::arguments::Argument;

use crate::emit::KernelBuilder;
use crate::gemm::Context;
use crate::gemm::tile::Tile;
use crate::isa::Op;

pub fn carry(b: &mut KernelBuilder, context: &Context, tile: &Tile) {
    let arguments = &context.arguments;
    let Some(levels_left) = arguments.find(Argument::BatchLevels) else {
        return;
    };
    let magic = arguments.offset(Argument::LevelMagic(0));
    let level_bytes = arguments.offset(Argument::LevelMagic(1)) - magic;
    b.unless(Op::SCmpEq, (levels_left, 0), |b| {
        let level = b.scalar(2);
        b.copy(level, b.entry.arguments);
        let top = b.here();
        let (reciprocal, steps) = (b.load_scalars(2, level, magic), b.scalar(1));
        b.scalar_high_product(steps, tile.batch.into(), reciprocal.word(0).into());
        b.set(steps, Op::SAdd, (steps, tile.batch));
        b.set(steps, Op::SShiftRight, (steps, reciprocal.word(1)));
        for operand in Operand::ALL {
            let carry =
                b.load_scalars(2, level, arguments.offset(Argument::LevelCarry(0, operand)));
            let pointer = arguments.get(Argument::Pointer(operand));
            b.advance_pointer(pointer, pointer, steps.into(), carry.word(0).into(), 1);
            let high = b.make(Op::SMul, (steps, carry.word(1)));
            b.set(pointer.word(1), Op::SAdd, (pointer.word(1), high));
        }
        b.set(level.word(0), Op::SAdd, (level.word(0), level_bytes));
        b.set(level.word(1), Op::SAddCarry, (level.word(1), 0));
        b.set(levels_left, Op::SSub, (levels_left, 1));
        b.branch_if(Op::SCmpNe, (levels_left, 0), top);
    });
}
