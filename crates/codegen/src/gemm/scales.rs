//! Loads the scalar scales of A, B, C and D from device memory. A null pointer means 1.

use tensile_core::arguments::Argument;
use tensile_core::{Operand, ScaleShape};

use super::plan::KernelPlan;
use crate::emit::{Kernargs, KernelBuilder};
use crate::isa::{Op, Reg};

/// Loads the scale that applies to an input before it is narrowed, so that it then fits.
pub fn of_input(b: &mut KernelBuilder, plan: &KernelPlan, input: usize) -> Option<Reg> {
    comes_first(plan, input).then(|| {
        let layout = plan.solution.arguments();
        let scale = Argument::Scale(plan.inputs[input].operand);
        let pointer = Kernargs::load_some(b, layout, |it| it == scale).get(scale);
        load(b, plan, pointer)
    })
}

/// Loads the scales that the epilogue applies.
pub fn of_results(
    b: &mut KernelBuilder,
    plan: &KernelPlan,
    arguments: &Kernargs,
) -> [Option<Reg>; 4] {
    Operand::ALL.map(|tensor| {
        let index = tensor as usize;
        let is_late = index >= 2 || are_scalars(plan) && !comes_first(plan, index);
        let pointer = arguments
            .find(Argument::Scale(tensor))
            .filter(|_| is_late)?;
        Some(load(b, plan, pointer))
    })
}

fn are_scalars(plan: &KernelPlan) -> bool {
    plan.solution.problem.epilogue.input_scales == Some(ScaleShape::Scalar)
}

fn comes_first(plan: &KernelPlan, input: usize) -> bool {
    let input = &plan.inputs[input];
    are_scalars(plan) && input.data_type.size() < input.stored.size()
}

fn load(b: &mut KernelBuilder, plan: &KernelPlan, pointer: Reg) -> Reg {
    let scale = b.scalar(plan.result_math.words());
    plan.result_math.set_to_one(b, scale);
    let is_given = b.pointer_bits(pointer);
    b.unless(Op::SCmpEq, (is_given, 0), |b| {
        b.load_scalars_into(scale, pointer, 0)
    });
    scale
}
