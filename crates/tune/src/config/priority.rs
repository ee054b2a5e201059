//! Orders calls by the time that a program spends in them.

use std::collections::{BTreeMap, HashMap};

use tensile_core::{Abi, ProblemType};
use tensile_logic::LogicSolution;
use tensile_model::{CardCosts, Workload, default_kernels, estimate, profile};
use tensile_rt::Hardware;

use crate::calls::GemmRequest;

/// Returns the calls, the most time-consuming first. A row of logic does not tell layouts or scalars
/// apart, so of the calls of one type and size, the most frequent stands for all.
pub(super) fn ranked(requests: &[GemmRequest], hardware: Hardware) -> Vec<GemmRequest> {
    let mut by_size = BTreeMap::<_, (&GemmRequest, u64)>::new();
    for request in requests {
        let (usual, total) = by_size
            .entry((&request.problem, request.sizes))
            .or_insert((request, 0));
        *total = total.saturating_add(request.count);
        if request.count > usual.count {
            *usual = request;
        }
    }
    let processor = hardware.target.processor;
    let card = CardCosts::of(processor).with_units(hardware.compute_units);
    let kernels_of = |problem: &ProblemType| {
        let kernels = default_kernels(problem, processor, Abi::Native).into_iter();
        Vec::from_iter(kernels.map(|kernel| {
            let solution = LogicSolution::of_default(&kernel, problem.batching);
            (solution.record.size_mapping, profile(&kernel, processor))
        }))
    };
    let (mut kernels, mut ranked) = (HashMap::new(), Vec::new());
    for ((problem, sizes), (request, count)) in by_size {
        let work = Workload::new(problem.types, sizes.map(|x| x.max(1).into()), u64::MAX);
        let kernels = kernels
            .entry(problem)
            .or_insert_with(|| kernels_of(problem));
        let times = kernels
            .iter()
            .map(|x| estimate(&card, &x.0, &x.1, &work).seconds);
        ranked.push((
            times.fold(f64::MAX, f64::min) * count as f64,
            request.clone(),
        ));
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|x| x.1).collect()
}
