//! Reads the kernels for quantised weights. `WeightFormat` is our own key.

use tensile_core::{
    Abi, ElementTypes, KernelParameters, Product, WeightFormat, WorkDistribution, XcdMapping,
};

use super::LogicSolution;
use super::fields::MapValues;
use super::keys::{ProblemKey, SolutionKey};
use crate::yaml::{Node, Result};

/// Gives A the format that the problem type names, if it names one.
pub(super) fn types(fields: &MapValues<ProblemKey>, plain: ElementTypes) -> Result<ElementTypes> {
    let key = ProblemKey::WeightFormat;
    let Some(name) = fields.read(key, |node| Ok(node.scalar().unwrap_or_default()))? else {
        return Ok(plain);
    };
    let format: WeightFormat = name.parse().map_err(|why| fields.error(key, why))?;
    let mut candidates = ElementTypes::quantised(format).into_iter();
    let types = candidates.find(|x| ElementTypes::new(x.b, x.output, x.compute) == plain);
    let need = "needs a `DataType` of f16 or bf16, computed in f32, with that or an f32 output";
    types.ok_or_else(|| fields.error(key, need))
}

/// Completes a solution. It is launched as a default kernel is, so its keys for split-K, stagger and
/// the order of tiles are not read.
pub(super) fn solution(
    fields: &MapValues<SolutionKey>,
    mut kernel: KernelParameters,
) -> Result<LogicSolution> {
    (kernel.abi, kernel.distribution) = (Abi::Native, WorkDistribution::SplitK);
    (kernel.adaptive, kernel.routes) = (true, true);
    kernel.narrow_offsets = !fields.context.processor.is_some_and(|x| x.is_cuda());
    if let Some(processor) = fields.context.processor.filter(|_| !kernel.streams()) {
        let xcds = Product::of(processor).xcds;
        kernel.xcd_mapping = XcdMapping { xcds, chunk: None };
    }
    let mut solution = LogicSolution::of_default(&kernel, kernel.problem.batching);
    solution.line = fields.map.line();
    let index = fields.read(SolutionKey::SolutionIndex, Node::integer)?;
    solution.record.library_logic_index = Some(index.unwrap_or(-1));
    Ok(solution)
}
