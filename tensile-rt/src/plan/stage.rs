//! The stages of a solution's launches, and the kernel that runs in each.

use tensile_core::{Accumulation, Helper};

use crate::solution::KernelRef;
use crate::{DataType, Operand, Solution};

/// The job of a launch. A problem's launches run in the order of these variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LaunchStage {
    /// Clears amax.
    ClearAmax,
    /// Initialises the memory that the main kernel accumulates into.
    Scale,
    Main,
    /// Runs the main kernel again, to add the partial sums of split tiles.
    Fixup,
    /// Adds the partial sums in the workspace, with the solution's helper at this position.
    Reduce(usize),
    /// Runs the solution's helper for hipBLASLt at this position.
    Hipblaslt(usize),
    /// Sums a tensor into a bias gradient of this type.
    Sum(Operand, DataType),
}

impl LaunchStage {
    /// Returns the stage's kernel. A solution that fits the problem always has it.
    #[inline]
    pub fn kernel(self, solution: &Solution) -> &KernelRef {
        let (kernels, problem) = (solution.kernels(), solution.problem_type());
        let total = |wanted| kernels.reductions.iter().find(|x| Some(x.0) == wanted);
        let kernel = match self {
            LaunchStage::Main | LaunchStage::Fixup => Some(&kernels.main),
            LaunchStage::Scale => kernels.before.as_ref(),
            LaunchStage::Reduce(which) => Some(&kernels.after[which].1),
            LaunchStage::Hipblaslt(which) => Some(&kernels.hipblaslt[which].1),
            LaunchStage::ClearAmax => total(Helper::clear_amax(problem)).map(|x| &x.1),
            LaunchStage::Sum(_, output) => {
                total(Helper::bias_gradient(problem, output)).map(|x| &x.1)
            }
        };
        kernel.expect("a stage is only planned for a solution that has it")
    }

    /// Whether the stage's C and D are the workspace.
    pub fn accumulates(self, solution: &Solution) -> bool {
        self == LaunchStage::Main && solution.accumulation() != Accumulation::Direct
    }

    /// Whether the stage only converts a workspace that already holds the result.
    pub fn converts(self, solution: &Solution) -> bool {
        matches!(self, LaunchStage::Reduce(_))
            && solution.accumulation() == Accumulation::SingleBuffer
    }
}
