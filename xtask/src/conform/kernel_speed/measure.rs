//! Builds our kernels for the sampled solutions, and measures each against AMD's.

use anyhow::{Context, Result};
use tensile_build::Backend;
use tensile_rt::{Device, Problem, Solution};
use tensile_sim::LoadedKernel;

use crate::support::speeds::Winner;
use crate::support::{library, waits};

/// The metrics of a solution. Only the time is modelled; the rest is read from its main kernel.
pub struct KernelMetrics {
    /// The time of the whole call, helper kernels included.
    pub seconds: f64,
    /// Main loop instructions per multiply-add.
    pub instructions: f64,
    /// Vector and accumulation registers.
    pub registers: u32,
    pub lds_bytes: u32,
    /// Waves on a SIMD.
    pub occupancy: f32,
    /// The model's breakdown of each launch's time.
    breakdown: String,
}

pub struct KernelPair {
    pub case: String,
    pub ours: KernelMetrics,
    pub theirs: KernelMetrics,
}

impl KernelPair {
    pub fn ratio(&self, metric: impl Fn(&KernelMetrics) -> f64) -> f64 {
        metric(&self.ours) / metric(&self.theirs)
    }

    pub fn time_ratio(&self) -> f64 {
        self.ratio(|it| it.seconds)
    }
}

impl std::fmt::Display for KernelPair {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.3} {}", self.time_ratio(), self.case)?;
        for (author, it) in [("ours", &self.ours), ("AMD's", &self.theirs)] {
            write!(
                f,
                "\n  {author}: {} registers, {} bytes of LDS, {} waves; {}",
                it.registers,
                it.lds_bytes,
                it.occupancy,
                it.breakdown.trim_end().replace('\n', "; ")
            )?;
        }
        Ok(())
    }
}

/// Measures winners that are distinct solutions of one file, sorted by position.
pub fn pairs(wins: &[(Winner, Problem)]) -> Result<Vec<KernelPair>> {
    let (logic, hardware) = (&wins[0].0.logic, &wins[0].0.hardware);
    let (processor, out) = (hardware.target.processor, tempfile::tempdir()?);
    let positions = wins.iter().map(|(win, _)| win.position);
    let ours = library::build_solutions(logic, positions, processor, Backend::Builtin, out.path())
        .with_context(|| logic.display().to_string())?;

    let device = Device::open(&format!("sim:{processor},cus={}", hardware.compute_units))?;
    let pair = |((win, problem), ours): (&(Winner, Problem), &Solution)| {
        let file = logic.file_name().unwrap_or_default().to_string_lossy();
        let index = win.solution.logic_index().unwrap_or(-1);
        let case = format!("{file} solution {index} at {:?}", win.sizes);
        Ok(KernelPair {
            ours: metrics(&device, ours, problem, LoadedKernel::clone)
                .with_context(|| format!("ours for {case}"))?,
            theirs: metrics(&device, &win.solution, problem, waits::restore)
                .with_context(|| format!("AMD's for {case}"))?,
            case,
        })
    };
    wins.iter().zip(&ours).map(pair).collect()
}

pub fn metrics(
    device: &Device,
    solution: &Solution,
    problem: &Problem,
    change: fn(&LoadedKernel) -> LoadedKernel,
) -> Result<KernelMetrics> {
    let plan = solution.plan(device.hardware(), problem)?;
    let modelled = plan.model_with(device, change)?;
    let main = modelled.main().context("it launches nothing")?;
    let resources = main.kernel.resources();
    let main_loop = main.kernel.main_loop().context("it has no main loop")?;
    Ok(KernelMetrics {
        seconds: modelled.seconds(),
        instructions: f64::from(main_loop.instructions) / main_loop.multiply_adds as f64,
        registers: resources.vector_registers + resources.accumulation_registers,
        lds_bytes: resources.lds_bytes,
        occupancy: main.kernel.occupancy(main.threads).waves_per_simd,
        breakdown: Vec::from_iter(modelled.launches.iter().map(|x| x.timing.to_string()))
            .join("  then "),
    })
}
