//! Lists the distinct kernels of a set of logic.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use tensile_build::Builder;
use tensile_codegen::capabilities::Capabilities;
use tensile_codegen::{Error, KernelSpec, generate};
use tensile_core::{Abi, KernelParameters, Processor};
use tensile_logic::Logic;

use super::{CheckOptions, data};

/// Returns rocBLAS's three sets of logic, or the folder given with `--data`.
pub fn folders(options: &CheckOptions) -> Result<Vec<PathBuf>> {
    match options.given_data()? {
        Some(folder) => Ok(vec![folder]),
        None => ["asm_full", "asm_lite", "hip_full"]
            .map(data::logic)
            .into_iter()
            .collect(),
    }
}

/// A distinct kernel, identified by the first solution and processor that generate its code.
pub struct CorpusKernel {
    pub file: Arc<Path>,
    pub position: usize,
    pub processor: Processor,
    pub line: usize,
    pub solution: KernelParameters,
}

impl fmt::Display for CorpusKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (processor, file) = (self.processor, self.file.display());
        write!(f, "{processor} {file}:{}", self.line)
    }
}

/// Returns the files that each of `processors` is built from: its own logic or that of a compatible
/// processor, and the fallback logic.
pub fn files_for(folder: &Path, processors: &[Processor]) -> Result<Vec<(PathBuf, Processor)>> {
    let for_target = |name| Builder::new().logic_dir(folder).target(name).logic_files();
    let mut files = for_target("all")?;
    // `all` omits generic targets. Naming one fails if the folder has no logic for it.
    for generic in processors.iter().filter(|processor| processor.is_generic()) {
        files.extend(for_target(generic.name()).unwrap_or_default());
    }
    files.retain(|(_, processor)| processors.contains(processor));
    Ok(files)
}

/// Returns every main kernel of a build for `processors`. Processors that get the same code and
/// execute it by the same rules count once.
pub fn kernels(folders: &[PathBuf], processors: &[Processor]) -> Result<Vec<CorpusKernel>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for folder in folders {
        for (file, processor) in files_for(folder, processors)? {
            by_file.entry(file).or_default().push(processor);
        }
    }
    let files: Vec<Vec<CorpusKernel>> = by_file
        .par_iter()
        .map(|(file, processors)| read(file, processors))
        .collect::<Result<_>>()?;
    let (mut kernels, mut seen) = (Vec::from_iter(files.into_iter().flatten()), HashSet::new());
    kernels.retain(|x| seen.insert((code_key(x.processor, &x.solution), x.solution.clone())));
    Ok(kernels)
}

fn read(file: &Path, processors: &[Processor]) -> Result<Vec<CorpusKernel>> {
    let logic = Logic::read(file)?;
    let file: Arc<Path> = file.into();
    let tuned_for = logic.hardware.map(|hardware| hardware.processor);
    let entries_of = |logic: Logic| logic.solutions.into_iter().collect::<Result<Vec<_>, _>>();
    let abi = logic.variant.abi;
    let mut entries = entries_of(logic)?;
    let mut processors = processors.to_vec();
    processors.sort_by_key(|&processor| Some(processor) != tuned_for);
    let (mut seen, mut kernels) = (HashSet::new(), Vec::new());
    let mut supported = BTreeMap::new();
    for processor in processors {
        if abi == Abi::Native && Some(processor) != tuned_for {
            entries = entries_of(Logic::read_for(&file, Some(processor))?)?;
        }
        for (position, entry) in entries.iter().enumerate() {
            let solution = &entry.kernel;
            // A build omits borrowed solutions that the processor does not support.
            let needs = (processor, solution.matrix.map(|matrix| matrix.shape));
            let probe = || {
                let generated = generate(&KernelSpec::Gemm(solution.clone()), processor.into());
                !matches!(generated, Err(Error::Unsupported { .. }))
            };
            let is_new = seen.insert((code_key(processor, solution), solution.clone()));
            let is_own = Some(processor) == tuned_for;
            if is_new && (is_own || *supported.entry(needs).or_insert_with(probe)) {
                kernels.push(CorpusKernel {
                    file: file.clone(),
                    position,
                    processor,
                    line: entry.line as usize,
                    solution: solution.clone(),
                });
            }
        }
    }
    Ok(kernels)
}

/// Returns every property of a processor that affects how this solution is generated or simulated.
fn code_key(
    processor: Processor,
    solution: &KernelParameters,
) -> impl Eq + std::hash::Hash + use<> {
    let caps = Capabilities::of(processor);
    let registers = [32, 64].map(|wave| caps.registers_per_wave(solution.threads().max(1), wave));
    let features = (caps.dot_products, caps.fmac, caps.packed_f32, caps.float8());
    let errata = (
        caps.write_through_stores,
        caps.declares_all_scalars,
        caps.pads_user_scalars,
    );
    (
        processor.family(),
        features,
        errata,
        processor.has_xnack(),
        registers,
    )
}
