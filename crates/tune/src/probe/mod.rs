//! The kernels that `tensile check-card` runs: a few for each instruction, type and kind of launch.

mod comparison;
mod gate;
mod hip;
mod rocblas;
mod speeds;

use std::fs;

use anyhow::{Context, Result, bail};
use tensile_build::{Backend, Builder, ErrorKind};
use tensile_rt::{Device, ElementTypes, Library, Solution, Target};
use tensile_verify::{TestPlan, Verdict, Verifier};

use hip::HostMemory;
pub use speeds::{ProductTimes, TimedProduct};

/// One kernel to build and check.
pub struct Probe {
    /// Its name in the report.
    pub name: &'static str,
    /// The YAML keys of its problem type.
    problem: &'static str,
    unit: MathUnit,
    /// Further YAML keys of its solution.
    solution: &'static str,
    trial: ProbeTrial,
}

/// What a probe tries, after its kernel has passed the test plan's cases.
#[derive(Clone, Copy)]
enum ProbeTrial {
    Nothing,
    /// Nothing either, but the kernel is built for the card's generic target.
    GenericCode,
    /// A product of the default kernels, in place of a kernel of its own.
    Gate,
    Repeats,
    LongSum,
    InHostMemory(HostMemory),
}

/// How a probe ended, if it did not fail.
pub enum ProbeOutcome {
    /// It passed, with these details.
    Passed(String),
    /// It does not apply, for this reason.
    Skipped(&'static str),
}

#[derive(Clone, Copy)]
enum MathUnit {
    Vector,
    /// The vector ALU, in a decoding kernel.
    Decoding,
    /// The MFMA or WMMA shapes to try. The first that the card supports is used.
    Matrix(&'static [&'static str]),
}

const SINGLE: &str = "DataType: s, TransposeA: false, TransposeB: true";
const HALF: &str = "DataType: h, ComputeDataType: s, HighPrecisionAccumulate: true, \
                    TransposeA: true, TransposeB: false";
const HALF_TO_SINGLE: &str =
    "DataType: h, DestDataType: s, ComputeDataType: s, HighPrecisionAccumulate: true";
const BF16_TO_SINGLE: &str =
    "DataType: b, DestDataType: s, ComputeDataType: s, HighPrecisionAccumulate: true";
const F8_TO_SINGLE: &str = "DataType: f8, DestDataType: s, ComputeDataType: s, UseScaleAB: Scalar";
const WEIGHTS: &str =
    "DataType: h, ComputeDataType: s, TransposeA: true, TransposeB: false, WeightFormat: q4_k";
const SPARSE: &str =
    "DataType: h, ComputeDataType: s, TransposeA: true, TransposeB: false, Sparse: 1";
const AMAX: &str = "DataType: s, OutputAmaxD: true";
const FORWARD: &str = "DataType: s, UseBias: 3, BiasDataTypeList: [s, h, b], ActivationType: all, \
    UseScaleAB: Vector, UseScaleCD: true, UseScaleAlphaVec: 3, UseE: true, OutputAmaxD: true";

/// Every probe, in the order of the report.
#[rustfmt::skip]
pub const PROBES: &[Probe] = {
    use MathUnit::{Decoding, Matrix, Vector};
    use ProbeTrial::{Gate, GenericCode, InHostMemory, LongSum, Repeats};
    const fn probe(name: &'static str, problem: &'static str, unit: MathUnit, solution: &'static str) -> Probe {
        Probe { name, problem, unit, solution, trial: ProbeTrial::Nothing }
    }
    const fn trial(name: &'static str, problem: &'static str, unit: MathUnit, trial: ProbeTrial) -> Probe {
        Probe { trial, ..probe(name, problem, unit, "") }
    }
    const K4: MathUnit = Matrix(&["16, 16, 4"]);
    const K16: MathUnit = Matrix(&["16, 16, 16", "16, 16, 8"]);
    const K32: MathUnit = Matrix(&["16, 16, 32", "16, 16, 16"]);
    &[
        trial("f32", SINGLE, Vector, Repeats),
        probe("f64", "DataType: d, TransposeA: true, TransposeB: true", Vector, "WorkGroupMapping: 4"),
        probe("c32", "DataType: c, TransposeA: false, TransposeB: false", Vector, "StaggerU: 8"),
        probe("f16", HALF, Vector, ""),
        probe("i8", "DataType: i8, DestDataType: i, ComputeDataType: i, HighPrecisionAccumulate: true", Vector, ""),
        trial("f8 conversions", F8_TO_SINGLE, Vector, Repeats),
        trial("sums of f16", HALF_TO_SINGLE, Vector, LongSum),
        probe("pointer arrays", "DataType: s, StridedBatched: false", Vector, ""),
        probe("persistent", SINGLE, Vector, "PersistentKernel: 1"),
        probe("split-K by atomics", SINGLE, Vector, "GlobalSplitU: 4, GlobalSplitUAlgorithm: SingleBuffer, MinKForGSU: 16"),
        probe("split-K by helpers", SINGLE, Vector, "GlobalSplitU: 4, GlobalSplitUAlgorithm: MultipleBuffer, MinKForGSU: 16"),
        trial("matrix f16", HALF, K16, Repeats),
        probe("matrix bf16", "DataType: b, ComputeDataType: s, HighPrecisionAccumulate: true", K16, ""),
        probe("matrix i8", "DataType: i8, DestDataType: i, ComputeDataType: i, HighPrecisionAccumulate: true", K32, ""),
        probe("matrix f32", SINGLE, K4, ""),
        probe("matrix f64", "DataType: d", K4, ""),
        probe("matrix f8", "DataType: f8, DestDataType: f8, ComputeDataType: s, UseScaleAB: Scalar, UseScaleCD: true", K32, ""),
        probe("matrix bf8 by f8", "DataType: b8f8, DestDataType: b8, ComputeDataType: s, UseScaleCD: true", K32, ""),
        trial("matrix sums of f16", HALF_TO_SINGLE, K16, LongSum),
        trial("matrix sums of bf16", BF16_TO_SINGLE, K16, LongSum),
        trial("matrix sums of f8", F8_TO_SINGLE, K32, LongSum),
        probe("epilogue", FORWARD, Vector, ""),
        probe("epilogue with split-K", FORWARD, Vector, "GlobalSplitU: 4"),
        probe("gradient", "DataType: s, Gradient: true, UseE: true, ActivationType: all, UseBias: 1", Vector, ""),
        probe("Stream-K", "DataType: s, UseBias: 1", Vector, "StreamK: 3"),
        probe("groups", "DataType: s, UseBias: 1, GroupedGemm: true", Vector, ""),
        probe("weights and experts, decoding", WEIGHTS, Decoding, "DirectToVgprA: true, GlobalReadVectorWidthA: 16, GlobalReadVectorWidthB: 8"),
        probe("weights and experts, tiled", WEIGHTS, K16, ""),
        probe("sparse f16", SPARSE, Matrix(&["16, 16, 32"]), ""),
        trial("gate and batch axes", "", Vector, Gate),
        trial("generic code", SINGLE, Vector, GenericCode),
        trial("amax in pinned memory", AMAX, Vector, InHostMemory(HostMemory::Pinned)),
        trial("amax in managed memory", AMAX, Vector, InHostMemory(HostMemory::Managed)),
    ]
};

/// Whether a device was opened through HIP.
pub fn is_hip(device: &Device) -> bool {
    device.to_string().starts_with("hip:")
}

/// Builds one solution with the builtin backend, from the YAML keys of its problem type and its own.
pub fn build_solution(target: Target, problem: &str, solution: &str) -> Result<Solution> {
    let logic = format!(
        "- {{}}\n- probe\n- {}\n- []\n- {{Batched: true, {problem}}}\n- [{{{solution}}}]\n\
         - [2, 3, 0, 1]\n- [[[1, 1, 1, 1], [0, 1]]]\n",
        target.processor
    );
    let mut solutions = build_library(&logic, target)?.solutions(target)?;
    solutions.pop().context("the library has no solution")
}

/// Builds the text of one logic file with the builtin backend.
pub fn build_library(logic: &str, target: Target) -> Result<Library> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let file = folder.path().join("probe.yaml");
    fs::write(&file, logic)?;
    build(
        Builder::new().default_kernels(false).logic_dir(file),
        target,
    )
}

/// Builds a device's default kernels for these types and transposes.
fn default_library(device: &Device, types: ElementTypes, [a, b]: [bool; 2]) -> Result<Library> {
    let target = device.hardware().target;
    build(
        Builder::new().only_types(types).only_transposes(a, b),
        target,
    )
}

/// Builds with the builtin backend and an empty cache, and leaves no file behind.
fn build(builder: &mut Builder, target: Target) -> Result<Library> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let file = folder.path().join("probe.tensile");
    builder
        .target(target.to_string())
        .backend(Backend::Builtin)
        .cache_dir(folder.path().join("cache"))
        .create_container(&file, &|_| {})?;
    Ok(Library::open(file)?)
}

impl Probe {
    /// Builds and verifies the kernel, and makes its trial. `size` is that of the largest timed product.
    pub fn check(&self, device: &Device, plan: TestPlan, size: u64) -> Result<ProbeOutcome> {
        let own = device.hardware().target;
        let target = match (self.trial, own.processor.generic()) {
            (ProbeTrial::Gate, _) => return gate::check(device).map(ProbeOutcome::Passed),
            (ProbeTrial::GenericCode, Some(generic)) => generic.into(),
            (ProbeTrial::GenericCode, None) => {
                return Ok(ProbeOutcome::Skipped("the card has no generic target"));
            }
            (ProbeTrial::InHostMemory(_), _) if !is_hip(device) => {
                return Ok(ProbeOutcome::Skipped("only HIP lends the host's memory"));
            }
            _ => own,
        };
        let Some(solution) = &self.build(target)? else {
            return Ok(ProbeOutcome::Skipped(
                "the card has no such matrix instruction",
            ));
        };
        let verdict = verify(device, plan, solution)?;
        let trial = match self.trial {
            ProbeTrial::Nothing | ProbeTrial::GenericCode | ProbeTrial::Gate => {
                return Ok(ProbeOutcome::Passed(verdict));
            }
            ProbeTrial::Repeats => comparison::repeat(device, solution, size.div_ceil(4).max(16)),
            ProbeTrial::LongSum => comparison::sum_as_simulated(device, solution),
            ProbeTrial::InHostMemory(memory) => {
                comparison::in_host_memory(device, solution, memory, size.div_ceil(8).max(16))
            }
        };
        Ok(ProbeOutcome::Passed(format!("{verdict}; {}", trial?)))
    }

    fn build(&self, target: Target) -> Result<Option<Solution>> {
        let lanes = target.processor.native_wave_size();
        let whole = |tiling: &str| self.build_with(target, tiling).map(Some);
        let shapes = match self.unit {
            MathUnit::Matrix(shapes) => shapes,
            MathUnit::Vector => {
                return whole("WorkGroup: [16, 8, 1], ThreadTile: [4, 4], DepthU: 8");
            }
            MathUnit::Decoding => {
                let depth = 16 * lanes;
                return whole(&format!(
                    "WorkGroup: [4, 1, {lanes}], ThreadTile: [4, 2], DepthU: {depth}"
                ));
            }
        };
        for shape in shapes {
            let tiling = format!("MatrixInstruction: [{shape}, 1, 1, 2, 2, 2, 2], DepthU: 32");
            match self.build_with(target, &tiling) {
                Err(error) if is_refusal(&error) => {}
                built => return built.map(Some),
            }
        }
        Ok(None)
    }

    fn build_with(&self, target: Target, tiling: &str) -> Result<Solution> {
        let lanes = target.processor.native_wave_size();
        let solution = format!(
            "KernelLanguage: Assembly, WavefrontSize: {lanes}, {tiling}, {}",
            self.solution
        );
        build_solution(target, self.problem, &solution)
    }
}

/// Verifies a solution, and returns its verdict as text if it passed.
fn verify(device: &Device, plan: TestPlan, solution: &Solution) -> Result<String> {
    match Verifier::new(device, plan, 1).solution(solution) {
        verdict @ Verdict::Passed { .. } => Ok(verdict.to_string()),
        verdict => bail!("{}: {verdict}", solution.name()),
    }
}

fn is_refusal(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<tensile_build::Error>();
    error.is_some_and(|error| error.kind() == ErrorKind::Solution)
}
