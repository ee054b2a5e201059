//! The speeds that AMD measured: each row of its logic's tables, with the winner's kernel in Debian's library.

mod debian;
mod table;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use tensile_rt::{Hardware, Library, Operand, Problem, Processor, Solution};

use super::files;
use debian::Debian;
use table::Table;

/// The folders of `asm_full`, by lineage. A later folder copies from an earlier, never the reverse.
const LINEAGES: [&[(&str, Processor)]; 2] = [
    &[
        ("vega10", Processor::Gfx900),
        ("vega20", Processor::Gfx906),
        ("arcturus", Processor::Gfx908),
        ("aldebaran", Processor::Gfx90a),
        ("aldebaran_104cu", Processor::Gfx90a),
    ],
    &[
        ("navi21", Processor::Gfx1030),
        ("navi31", Processor::Gfx1100),
    ],
];

/// A size, the solution that won at it, and its recorded speed.
#[derive(Clone, Debug)]
pub struct Win {
    /// The logic file.
    pub logic: Arc<Path>,
    /// The solution's position in it.
    pub position: usize,
    /// The same solution in Debian's library.
    pub solution: Solution,
    /// The card that the file is for.
    pub hardware: Hardware,
    /// m, n, the batch count and k; then perhaps the leading dimensions of D, C, A and B.
    pub sizes: Vec<u64>,
    /// In GFLOP/s, or as a percentage of peak.
    pub speed: f64,
    /// Whether the speed is a measurement of this table's own: neither zero nor a copy.
    pub own: bool,
}

impl Win {
    /// The problem that was measured. Tables record no scalars: this takes the first of beta = 0,
    /// beta = 1, and beta = 1 in place that the solution allows. There is none if it allows none.
    pub fn problem(&self) -> Option<Problem> {
        let mut problem = Problem::new(self.solution.problem_type(), self.sizes.get(..4)?).ok()?;
        if let [m, n, _, k, d, c, a, b] = self.sizes[..] {
            let transposed = self.solution.problem_type().as_gemm()?.transposed;
            let columns = [
                if transposed[0] { m } else { k },
                if transposed[1] { k } else { n },
                n,
                n,
            ];
            let leading = [a, b, c, d];
            for ((operand, leading), columns) in Operand::ALL.into_iter().zip(leading).zip(columns)
            {
                problem = problem
                    .strides(operand, &[1, leading, leading * columns])
                    .ok()?;
            }
        }
        let problem = problem.atomics(true).workspace_limit(u64::MAX);
        let variants = [problem, problem.beta(1), problem.beta(1).in_place(true)];
        variants
            .into_iter()
            .find(|problem| self.solution.plan(&self.hardware, problem).is_ok())
    }
}

/// The rows of a processor's default tables under `root`, file by file and solution by solution.
///
/// The files for arrays of pointers are left out: they are copies, often of tables since replaced.
pub fn wins(root: &Path, debian: &Library, processor: Processor) -> Result<Vec<Win>> {
    let has = |lineage: &&[(&str, Processor)]| lineage.iter().any(|card| card.1 == processor);
    let lineage = LINEAGES.into_iter().find(has);
    let lineage = lineage.with_context(|| format!("the logic has no speeds for {processor}"))?;
    let solutions = Debian::new(debian, processor.into())?;
    let (mut seen, mut wins) = (HashSet::new(), Vec::new());
    for &(folder, card) in lineage.iter().filter(|card| root.join(card.0).is_dir()) {
        if card != processor && !wins.is_empty() {
            break;
        }
        let read = |path: PathBuf| {
            let is_wanted = card == processor && !is_for_pointers(&path);
            Table::read(path, is_wanted)
        };
        let tables = originals_first(&root.join(folder))?
            .into_par_iter()
            .map(read);
        for mut table in tables.collect::<Result<Vec<_>>>()? {
            table.mark_copies(&mut seen);
            wins.extend(table.wins(&solutions));
        }
    }
    Ok(wins)
}

/// Tables for pointer arrays and for the alternative f16 repeat those for strided batches.
fn originals_first(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files::yaml(folder)?;
    files.retain(|path| !path.iter().any(|part| part == "experimental"));
    files.sort_by_key(|path| (is_for_pointers(path), path.iter().count()));
    Ok(files)
}

fn is_for_pointers(path: &Path) -> bool {
    path.to_string_lossy().ends_with("_GB.yaml")
}
