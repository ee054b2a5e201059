//! Lists the problems that a library was tuned for, which are the rows of its tables, and
//! benchmarks them.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tensile_core::index::{Index, IndexNode, Property};
use tensile_rt::{Library, ProblemType, Solution, Target};

use crate::{Case, Verifier, cost, epilogues, time_on_zeros};

/// The problem of one row.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct TunedProblem {
    /// The problem type of the row's solution.
    pub problem_type: ProblemType,
    /// m, n, the batch count and k.
    pub sizes: [u64; 4],
}

impl TunedProblem {
    /// Returns the number of multiplications.
    pub fn volume(&self) -> f64 {
        self.sizes.iter().map(|&size| size as f64).product()
    }

    /// Returns the speed of a run that took `time`.
    pub fn gflops(&self, time: Duration) -> f64 {
        cost::operations_per_step(&self.problem_type) * self.volume() / time.as_secs_f64() / 1e9
    }

    /// Verifies and times the solution that the library selects. Returns `None` if the problem is
    /// not a GEMM, or is empty.
    pub fn run(
        &self,
        library: &Library,
        verifier: &Verifier,
    ) -> Result<Option<(Solution, Duration)>> {
        let (problem_type, device) = (&self.problem_type, verifier.device());
        if problem_type.as_gemm().is_none() {
            return Ok(None);
        }
        let mut case = Case::of_gemm(problem_type, self.sizes.map(|size| size as usize));
        case.epilogue = epilogues::fullest(&problem_type.epilogue);
        let problem = case.selection_problem(problem_type)?.atomics(true);
        let plan = library.plan(device.hardware(), &problem)?;
        let Some(solution) = plan.solution() else {
            return Ok(None);
        };
        verifier.case(solution, &case)?;
        let time = time_on_zeros(device, &plan, problem_type, &case)?;
        Ok(Some((solution.clone(), time)))
    }
}

/// Returns the problems in a target's tables. `folder` holds the library's files.
pub fn tuned_problems(
    library: &Library,
    folder: &Path,
    target: Target,
) -> Result<BTreeSet<TunedProblem>> {
    let problem = |(solution, sizes): (Solution, _)| TunedProblem {
        problem_type: solution.problem_type().clone(),
        sizes,
    };
    Ok(tuned_rows(library, folder, target)?
        .into_iter()
        .map(problem)
        .collect())
}

/// Returns the solution of each row in a target's tables, with its m, n, batch count and k.
pub fn tuned_rows(
    library: &Library,
    folder: &Path,
    target: Target,
) -> Result<Vec<(Solution, [u64; 4])>> {
    let mut rows = Vec::new();
    for part in library.sub_libraries(target)? {
        let solutions = part.solutions()?.iter().map(|x| (x.index(), x)).collect();
        let path = folder.join(part.name());
        let index = read_index(&path).with_context(|| format!("cannot read {}", path.display()))?;
        add_tuned(&index.library, &solutions, &mut rows);
    }
    Ok(rows)
}

fn read_index(path: &Path) -> Result<Index> {
    let bytes = std::fs::read(path)?;
    Ok(match path.extension() == Some("yaml".as_ref()) {
        true => yaml_serde::from_slice(&bytes)?,
        false => Index::from_msgpack(&bytes)?,
    })
}

/// Adds the rows whose solution is among `solutions`. A size that a table has no column for is 1.
fn add_tuned(
    node: &IndexNode,
    solutions: &HashMap<u32, &Solution>,
    found: &mut Vec<(Solution, [u64; 4])>,
) {
    match node {
        IndexNode::Hardware { rows } | IndexNode::Problem { rows } => {
            rows.iter()
                .for_each(|row| add_tuned(&row.library, solutions, found));
        }
        IndexNode::ProblemMap { map, .. } => {
            map.values().for_each(|x| add_tuned(x, solutions, found))
        }
        IndexNode::Matching(table) => {
            use Property::*;
            let columns = [
                FreeSizeA { index: 0 },
                FreeSizeB { index: 0 },
                BatchSize { index: 0 },
                BoundSize { index: 0 },
            ]
            .map(|wanted| table.properties.iter().position(|&x| x == wanted));
            found.extend(table.table.iter().filter_map(|row| {
                let sizes =
                    columns.map(|column| column.and_then(|x| row.key.get(x).copied()).unwrap_or(1));
                Some(((*solutions.get(&row.index)?).clone(), sizes))
            }));
        }
        _ => {}
    }
}
