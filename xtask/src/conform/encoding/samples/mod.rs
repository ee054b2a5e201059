//! Generates kernels that compute nothing, but hold every operation with random operands.

mod instructions;
mod operands;

use fastrand::Rng;
use tensile_codegen::capabilities::{Capabilities, Encoding};
use tensile_codegen::isa::{Inst, Label, MatrixInput, MatrixOp, NarrowFloat, Op, OpFormat};
use tensile_codegen::{Kernel, Resources};
use tensile_core::arguments::{Layout, Signature};
use tensile_core::{DataType, ElementTypes, ProblemType};

const INSTANCES: usize = 24;

/// Returns every operation that the generator has, with this target's matrix operations. Wave64 has
/// no dual issue.
pub fn operations(target: &Capabilities, wave_size: u32) -> Vec<Op> {
    use MatrixInput::*;
    let float8 = [[false, false], [false, true], [true, false], [true, true]].map(Float8);
    // On gfx12 the first is obsolete, and only some LLVM releases accept the second.
    let is_excluded =
        |op| matches!(op, Op::Wait | Op::DualDotF16) && target.encoding == Encoding::Gfx12;
    let mut all: Vec<_> = Op::ALL
        .iter()
        .copied()
        .filter(|&op| !is_excluded(op))
        .filter(|&op| op != Op::Label && (op.format() != OpFormat::Vopd || wave_size == 32))
        .collect();
    let narrow = NarrowFloat::ALL.map(|a| NarrowFloat::ALL.map(|b| Narrow([a, b])));
    let small = float8.into_iter().chain(narrow.into_iter().flatten());
    for input in [F32, Xf32, F64, F16, Bf16, I8].into_iter().chain(small) {
        for (size, blocks) in [(32, 1), (32, 2), (16, 1), (16, 4), (4, 4), (4, 16)] {
            let ops = [1, 2, 4, 8, 16, 32, 64, 128].into_iter().flat_map(|k| {
                [false, true].map(|is_sparse| MatrixOp {
                    input,
                    size,
                    k,
                    blocks,
                    is_sparse,
                })
            });
            let exists = |op: &MatrixOp| target.matrix.is_some_and(|unit| op.exists_on(unit));
            all.extend(ops.filter(exists).map(Op::Matrix));
        }
    }
    all
}

pub struct Sampler {
    pub target: Capabilities,
    pub wave_size: u32,
    pub rng: Rng,
}

impl Sampler {
    /// Returns a kernel of random instances of one operation, with a random descriptor.
    pub fn kernel(&mut self, op: Op) -> Kernel {
        let mut code = Vec::new();
        if matches!(op, Op::Branch | Op::BranchIf) {
            code = branches(op);
        } else {
            code.resize_with(INSTANCES, || self.instruction(op));
        }
        code.push(Inst::new(Op::End, None, &[]));

        let has_accumulators = self.target.matrix.is_some_and(|unit| !unit.is_wmma());
        let resources = Resources {
            threads: 64 << self.rng.u32(..5),
            wave_size: self.wave_size,
            scalar_registers: self.rng.u32(8..=self.target.scalar_registers),
            vector_registers: self.rng.u32(1..=256),
            accumulation_registers: self.rng.u32(..=256) * u32::from(has_accumulators),
            lds_bytes: self.rng.u32(..=self.target.lds_bytes),
            dispatch_packet: self.rng.bool(),
        };
        let problem = ProblemType::gemm(ElementTypes::uniform(DataType::C64), false, false);
        let signature = Signature {
            source: self.rng.bool(),
            ..Signature::default()
        };
        Kernel {
            code,
            resources,
            arguments: Layout::main(&problem, signature),
        }
    }
}

/// Returns forward and backward branches over each distance near the one that RDNA1 must avoid.
fn branches(op: Op) -> Vec<Inst> {
    let to = |op, label| Inst::new(op, None, &[Label(label).into()]);
    let mut code = Vec::new();
    for (distance, label) in (0..4).chain(58..68).zip((0..).step_by(2)) {
        code.extend([to(Op::Label, label), to(op, label + 1), to(op, label + 1)]);
        code.extend(vec![Inst::new(Op::Nop, None, &[1.into()]); distance]);
        code.extend([to(op, label), to(Op::Label, label + 1)]);
    }
    code
}
