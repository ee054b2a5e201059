//! Raises the register saving level until a plan fits registers and LDS, and keeps its occupancy.

use tensile_core::{KernelParameters, Target};

use super::plan::{KernelPlan, RegisterSavingLevel};
use crate::capabilities::Capabilities;
use crate::{Error, Kernel};

/// The best kernel so far.
struct BestKernel {
    kernel: Kernel,
    occupancy: u32,
    /// The register goal of the first plan that fitted.
    goal: u32,
    meets_goal: bool,
}

pub fn generate(solution: &KernelParameters, target: Target) -> Result<Kernel, Error> {
    let capabilities = Capabilities::of(target.processor);
    let (mut best, mut failure, mut tried) = (None::<BestKernel>, None, None::<KernelPlan>);
    for saving in RegisterSavingLevel::ALL {
        // The highest levels cost more time than their occupancy gains.
        let is_enough =
            |best: &BestKernel| best.meets_goal || saving > RegisterSavingLevel::SingleFragments;
        if best.as_ref().is_some_and(is_enough) {
            break;
        }
        let outcome = KernelPlan::new(solution, capabilities, saving).and_then(|plan| {
            if tried
                .as_ref()
                .is_some_and(|tried| tried.is_equivalent(&plan))
            {
                return Ok(None);
            }
            improve(best.as_ref(), tried.insert(plan), target)
        });
        match outcome {
            Ok(better) => best = better.or(best),
            Err(error @ Error::TooLarge { .. }) => failure = Some(error),
            Err(error) => return Err(error),
        }
    }
    best.map(|best| best.kernel)
        .ok_or_else(|| failure.unwrap_or_else(|| unreachable!("a plan was tried")))
}

/// Returns the kernel of `plan` if it is better than `best`.
fn improve(
    best: Option<&BestKernel>,
    plan: &KernelPlan,
    target: Target,
) -> Result<Option<BestKernel>, Error> {
    let allocated = super::emit(plan)?;
    let registers = allocated.vector_registers();
    let goal = best.map_or_else(|| plan.register_goal(), |best| best.goal);
    let (occupancy, meets_goal) = (plan.occupancy(registers), registers <= goal);
    if !meets_goal && best.is_some_and(|best| best.occupancy >= occupancy) {
        return Ok(None);
    }
    Ok(Some(BestKernel {
        kernel: allocated.finish(target)?,
        occupancy,
        goal,
        meets_goal,
    }))
}

#[cfg(test)]
mod tests {
    use tensile_core::{Abi, DataType, ElementTypes, MatrixTiling, ProblemType, Processor};

    use super::*;

    /// Returns the levels that `generate` skips, and checks that they would not change the kernel.
    fn skipped_levels(solution: &KernelParameters) -> Vec<RegisterSavingLevel> {
        let target = Target::from(Processor::Gfx90a);
        let capabilities = Capabilities::of(target.processor);
        let plan = |saving| KernelPlan::new(solution, capabilities, saving).unwrap();
        let kernel = |plan: &KernelPlan| crate::gemm::emit(plan).unwrap().finish(target).unwrap();
        let redundant = |pair: &[RegisterSavingLevel]| {
            let (before, after) = (plan(pair[0]), plan(pair[1]));
            before.is_equivalent(&after).then(|| {
                assert!(kernel(&before) == kernel(&after), "{pair:?}");
                pair[1]
            })
        };
        RegisterSavingLevel::ALL
            .windows(2)
            .filter_map(redundant)
            .collect()
    }

    #[test]
    fn only_levels_that_change_nothing_are_skipped() {
        use RegisterSavingLevel::*;
        let problem = ProblemType::gemm(ElementTypes::uniform(DataType::F32), true, false);
        let mut solution = KernelParameters::new(problem, [16, 16, 1], [32, 32], 8);
        let idle = [
            LateAddresses,
            SingleFragments,
            ShortRuns,
            NoPrefetch,
            NoDirectInputs,
        ];
        assert_eq!(skipped_levels(&solution), idle);

        let mut stepping = solution.clone();
        stepping.abi = Abi::Native;
        assert_eq!(skipped_levels(&stepping), [LateAddresses, NoDirectInputs]);

        solution.matrix = Some(MatrixTiling {
            shape: [16, 16, 4],
            blocks: [1, 1],
            waves: [2, 2],
            wave_tile: [1, 1],
            source_swap: false,
        });
        solution.depth_u = 32;
        (solution.global_prefetch, solution.local_prefetch) = (1, 1);
        solution.inputs[0].direct_to_registers = true;
        assert_eq!(skipped_levels(&solution), []);
    }
}
