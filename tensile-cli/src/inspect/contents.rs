//! Prints what a library holds: for each processor, its solutions by problem type.

use std::fmt;

use serde::Serialize;
use tensile_rt::tools::survey::Inventory;
use tensile_rt::{ProblemType, Target};
use tensile_verify::epilogue_option;
use tensile_verify::gemm_option::type_name;

use super::solution::SolutionReport;

#[derive(Serialize)]
pub(super) struct ContentsReport {
    processors: Vec<ProcessorReport>,
}

#[derive(Serialize)]
struct ProcessorReport {
    name: &'static str,
    /// The targets with their features.
    targets: Vec<String>,
    files: usize,
    solutions: usize,
    kernels: usize,
    problem_types: Vec<ProblemTypeReport>,
}

#[derive(Serialize)]
struct ProblemTypeReport {
    #[serde(flatten)]
    name: ProblemTypeName,
    assembly: usize,
    source: usize,
    /// How many of the solutions take arrays of pointers.
    pointer_batches: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    solutions: Vec<SolutionReport>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct ProblemTypeName {
    r#type: String,
    /// The transposes of a batched GEMM, or else the operation's name.
    operation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sparse: Option<tensile_rt::Operand>,
    /// The supported epilogue, as `--epilogue` names its features.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    epilogue: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    grouped: bool,
}

impl ContentsReport {
    /// With `list`, the report names every solution.
    pub fn new(inventories: &[Inventory], list: bool) -> Self {
        let processor = |inventory: &Inventory| {
            let classes = inventory.classes(ProblemTypeName::of).into_iter();
            let problem_types = classes.map(|(name, class)| ProblemTypeReport {
                name,
                assembly: class.solutions.len() - class.source,
                source: class.source,
                pointer_batches: class.pointer_batches,
                solutions: Vec::from_iter(
                    class.solutions.iter().filter(|_| list).map(|&x| x.into()),
                ),
            });
            ProcessorReport {
                name: inventory.target.processor.name(),
                targets: inventory.built_for.iter().map(Target::to_string).collect(),
                files: inventory.files,
                solutions: inventory.solutions.len(),
                kernels: inventory.kernels,
                problem_types: problem_types.collect(),
            }
        };
        let processors = inventories.iter().map(processor).collect();
        ContentsReport { processors }
    }
}

impl ProblemTypeName {
    fn of(problem: &ProblemType) -> Self {
        let letter = |transposed_and_conjugate| match transposed_and_conjugate {
            (false, false) => Some('N'),
            (true, false) => Some('T'),
            (true, true) => Some('C'),
            (false, true) => None,
        };
        let gemm = problem.as_gemm().filter(|gemm| gemm.batched);
        let operands = gemm.map(|gemm| gemm.transposed.into_iter().zip(problem.conjugate));
        let letters = operands.and_then(|operands| operands.map(letter).collect());
        ProblemTypeName {
            r#type: type_name(problem),
            operation: letters.unwrap_or_else(|| problem.operation()),
            weights: problem.types.a.weight_format().map(|format| format.name()),
            sparse: problem.sparse_input(),
            epilogue: epilogue_option::describe(&problem.epilogue),
            grouped: problem.grouped,
        }
    }
}

impl fmt::Display for ContentsReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = Vec::from_iter(self.processors.iter().map(ToString::to_string));
        f.write_str(&sections.join("\n"))
    }
}

impl fmt::Display for ProcessorReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: solutions {}",
            self.targets.join(", "),
            self.solutions
        )?;
        writeln!(f, ", kernels {}, index files {}", self.kernels, self.files)?;
        f.write_str("  type         trans  assembly  source  of these, by pointers\n")?;
        for row in &self.problem_types {
            let (name, pointers) = (&row.name, row.pointer_batches);
            let grouped = if name.grouped { "  in groups" } else { "" };
            write!(f, "  {:12} {:5} ", name.r#type, name.operation)?;
            writeln!(
                f,
                "{:9} {:7} {pointers:9}{grouped}",
                row.assembly, row.source
            )?;
            if let Some(format) = name.weights {
                writeln!(f, "    weights: {format}")?;
            }
            if let Some(input) = name.sparse {
                writeln!(f, "    sparse: {input:?}")?;
            }
            if !name.epilogue.is_empty() {
                writeln!(f, "    epilogue: {}", name.epilogue.join(","))?;
            }
            for solution in &row.solutions {
                writeln!(f, "    {solution}")?;
                writeln!(f, "      {} in {}", solution.kernel, solution.file)?;
            }
        }
        Ok(())
    }
}
