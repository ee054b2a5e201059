//! Plans the launches for an epilogue's reductions: one clears amax before the GEMM, and one sums
//! the bias gradient after it. Both cover the whole problem, however it is cut.

use tensile_core::Helper;
use tensile_core::arguments::Argument;

use super::call::PlannedCall;
use super::pack::PlannedPiece;
use super::stage::LaunchStage;
use crate::error::require;
use crate::problem::{Role, Shape};
use crate::{Error, Operand, Solution};

/// The input of the reduction kernel. Its dimensions are: kept, summed, and batch.
#[derive(Default)]
struct ReducedTensor {
    sizes: [u64; 3],
    strides: [u64; 3],
}

/// Returns the launch that clears amax, if it is needed.
pub(super) fn before(shape: &Shape, solution: &Solution) -> Option<PlannedPiece> {
    let nothing = ReducedTensor {
        sizes: [1, 0, 1],
        ..ReducedTensor::default()
    };
    (shape.epilogue.largest_magnitude).then(|| nothing.piece(LaunchStage::ClearAmax, solution))
}

/// Returns the launch that sums the bias gradient, if it is needed.
pub(super) fn after(shape: &Shape, solution: &Solution) -> Result<Option<PlannedPiece>, Error> {
    let Some((source, output)) = shape.epilogue.bias_gradient else {
        return Ok(None);
    };
    let roles = match source {
        Operand::A => [Role::FreeA, Role::Sum, Role::Batch],
        Operand::B => [Role::FreeB, Role::Sum, Role::Batch],
        Operand::C | Operand::D => [Role::FreeA, Role::FreeB, Role::Batch],
    };
    let sizes @ [kept, summed, _] = roles.map(|role| shape.volume(role));
    let stride = |role| {
        let mut dimensions = shape.dimensions(source);
        let along = dimensions.find(|x| shape.kind.operation.is(x.index, role));
        along.map_or(0, |dimension| dimension.stride)
    };
    let strides = match source {
        Operand::A | Operand::B => roles.map(stride),
        Operand::C | Operand::D => [1, kept, kept.saturating_mul(summed)],
    };
    let tensor = ReducedTensor { sizes, strides };
    require!(
        TooLarge,
        tensor.fits_32_bits(),
        "the sizes or strides of {source:?} are too large for its bias gradient; split the problem"
    );
    Ok((tensor.groups() > 0).then(|| tensor.piece(LaunchStage::Sum(source, output), solution)))
}

impl ReducedTensor {
    fn groups(&self) -> u64 {
        (self.sizes[0].div_ceil(Helper::SUMS.into())).saturating_mul(self.sizes[2])
    }

    fn fits_32_bits(&self) -> bool {
        let mut dimensions = self.sizes.into_iter().zip(self.strides);
        self.groups() <= u64::from(u32::MAX / Helper::THREADS)
            && dimensions.all(|(size, stride)| size < 1 << 31 && (size <= 1 || stride < 1 << 32))
    }

    fn piece(&self, stage: LaunchStage, solution: &Solution) -> PlannedPiece {
        let value = |argument| match argument {
            Argument::Size(dimension) => self.sizes[usize::from(dimension)],
            Argument::Stride(Operand::A, dimension) => self.strides[usize::from(dimension)],
            Argument::Stride(..) => self.sizes[0],
            _ => 0,
        };
        let call = PlannedCall::new(stage, solution, [self.groups() as u32, 1, 1], value);
        PlannedPiece::of_helper(solution.clone(), call)
    }
}
