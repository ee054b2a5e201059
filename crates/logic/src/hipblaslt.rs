//! Gives logic hipBLASLt's ABI, so that a build writes a library for its host code.

use tensile_core::hipblaslt::{LtLaunch, names};
use tensile_core::index::{IndexNode, Predicate};
use tensile_core::{Abi, Accumulation, ActivationKind, Operand, ProblemType, WorkDistribution};

use crate::error::Result;
use crate::{Logic, LogicSolution, PerfMetric, solution_error};

/// The least k for each split, as in AMD's logic.
const LEAST_K: u64 = 32;

impl Logic {
    /// Returns the same logic for hipBLASLt. A solution that it cannot launch becomes an error.
    #[must_use]
    pub fn for_hipblaslt(mut self) -> Self {
        adapt(&mut self.problem);
        self.variant.abi = Abi::Hipblaslt;
        let has_trees =
            (self.selection.iter()).any(|x| matches!(x.library, IndexNode::DecisionTree(_)));
        let lack = match self.hardware {
            None => Some("fallback logic"),
            _ if self.variant.metric == PerfMetric::Grid => Some("experimental grids"),
            _ if self.variant.metric == PerfMetric::DecisionTree => Some("decision trees"),
            Some(_) => has_trees.then_some("decision trees"),
        };
        for (position, entry) in self.solutions.iter_mut().enumerate() {
            let Ok(solution) = entry else { continue };
            solution.give_hipblaslt_abi();
            if let Some(lack) = lack.or(LtLaunch::check(&solution.kernel.problem).err()) {
                let cause =
                    format!("hipBLASLt has no {lack}; `tensile build` builds it for tensile-rt");
                *entry = Result::Err(solution_error(&self.path, solution.line, position, cause));
            }
        }
        self
    }
}

/// Keeps the features that hipBLASLt's calls can combine. They may always leave the activation out.
fn adapt(problem: &mut ProblemType) {
    // No call can ask for it, and the host passes no seed.
    problem.stochastic_rounding = false;
    let epilogue = &mut problem.epilogue;
    if matches!(epilogue.bias_gradient, Some(Operand::A | Operand::B)) {
        (epilogue.activations, epilogue.auxiliary, epilogue.gradient) = (Vec::new(), None, false);
    }
    if epilogue.activations.len() > 1 {
        (epilogue.activations).retain(|&kind| names::has_activation(kind));
    }
    if !epilogue.has_activation(ActivationKind::None) {
        epilogue.activations.insert(0, ActivationKind::None);
    }
}

impl LogicSolution {
    /// Makes it the solution that hipBLASLt launches.
    pub fn give_hipblaslt_abi(&mut self) {
        let (kernel, mapping) = (&mut self.kernel, &mut self.record.size_mapping);
        adapt(&mut kernel.problem);
        let can_split = LtLaunch::can_split(&kernel.problem);
        if !can_split {
            (
                mapping.global_split_u,
                mapping.stream_k,
                mapping.automatic_splits,
            ) = (1, 0, false);
        }
        // Each launch gives the splits and the band's width, so that such solutions share a kernel.
        kernel.abi = Abi::Hipblaslt;
        kernel.work_group_mapping = if kernel.work_group_mapping < 0 { -1 } else { 1 };
        kernel.distribution = match (can_split, mapping.stream_k) {
            (false, _) => WorkDistribution::DataParallel,
            (true, 0) => WorkDistribution::SplitK,
            (true, _) => WorkDistribution::StreamK,
        };
        let splits = mapping.global_split_u;
        let partial_sums = kernel.problem.accumulator().bytes(splits);
        mapping.native_abi = false;
        mapping.hipblaslt = Some(LtLaunch::of(kernel));
        mapping.global_accumulation = Accumulation::MultipleBuffer;
        mapping.workspace_size_per_elem_c = if splits > 1 { partial_sums } else { 0 };
        // The host has 8 bits for the stagger, and knows only the two-tile forms of Stream-K by our arguments.
        mapping.stagger_u = mapping.stagger_u.min(128);
        mapping.stream_k = 3 * mapping.stream_k.min(1);

        let mut terms = Vec::from_iter(self.record.problem_predicate.terms().into_iter().cloned());
        let mut least_k = LEAST_K * u64::from(splits);
        terms.retain_mut(|term| {
            match term {
                Predicate::Epilogue { value } => **value = kernel.problem.epilogue.clone(),
                Predicate::StochasticRounding { value } => *value = false,
                Predicate::GlobalSplitUCheckMinK { value } => least_k = *value,
                _ => {}
            }
            !matches!(term, Predicate::GlobalSplitUCheckMinK { .. })
        });
        terms.extend((splits > 1).then_some(Predicate::GlobalSplitUCheckMinK { value: least_k }));
        self.record.problem_predicate = Predicate::all(terms);
        self.record.problem_type = (&kernel.problem).into();
    }
}
