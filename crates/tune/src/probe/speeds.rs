//! Times the default kernels on a card, beside both models and beside rocBLAS.
//!
//! Each product is bound by one of the models' constants, so that one report can calibrate a card.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tensile_core::Product;
use tensile_rt::{Device, Error, Problem};
use tensile_verify::gemm_option::GemmOption;
use tensile_verify::{Case, DataInit, ResidentProblem, TestPlan};

use super::rocblas::Rocblas;

/// A time is the best of this many means, each of this many calls.
const ROUNDS: u32 = 3;
const CALLS: u32 = 4;
/// The most copies of the operands that the calls take in turn. Only tiny ones stay in the cache then.
const MAX_COPIES: u64 = 4096;

/// A product that is timed.
pub struct TimedProduct {
    /// What bounds its speed.
    pub bound: &'static str,
    /// The product, as `--gemm` takes it.
    pub text: String,
}

/// The times of one product, in seconds.
pub struct ProductTimes {
    /// The kernel's macro tile, and the splits of the sum.
    pub launch: [u32; 3],
    /// The card's time. The simulator has none.
    pub measured: Option<f64>,
    /// The time by the simulator's detailed model.
    pub detailed: f64,
    /// The time by the runtime's closed form.
    pub closed_form: f64,
}

impl TimedProduct {
    /// Returns the products of the report. The large ones have `size` as their m, n and k.
    pub fn all(size: u32) -> Vec<Self> {
        let part = |divisor: u32| size.div_ceil(divisor);
        let mut products = Vec::new();
        let mut add = |bound, types: &str, transposes, [m, n, k]: [u32; 3]| {
            let text = format!("{types},{transposes},{m},{n},{k}");
            products.push(TimedProduct { bound, text });
        };
        for types in ["s", "hhs"] {
            add("launch", types, "NN", [16; 3]);
            add("arithmetic", types, "NT", [size; 3]);
            add("one round", types, "NN", [part(4); 3]);
            add("memory", types, "TN", [size * 7 / 2, 1, size]);
            add("L2 cache", types, "TN", [size, part(32), size]);
            add("stores", types, "NT", [size, size, 32]);
            add("split-K", types, "NT", [part(64), part(64), 16 * size]);
        }
        add("arithmetic", "bbs", "TN", [size; 3]);
        add("arithmetic", "i8", "TN", [size; 3]);
        add("arithmetic", "d", "NT", [part(2); 3]);
        products
    }

    fn gemm(&self) -> Result<GemmOption> {
        self.text.parse().map_err(|error| anyhow!("{error}"))
    }

    /// Verifies the default kernel that the runtime chooses, and then times it.
    pub fn time(&self, device: &Device, plan: TestPlan) -> Result<ProductTimes> {
        let (gemm, hardware) = (self.gemm()?, device.hardware());
        let shape = gemm.problem_type.as_gemm().context("it is no GEMM")?;
        let library = super::default_library(device, gemm.problem_type.types, shape.transposed)?;
        let problem = Problem::new(&gemm.problem_type, &gemm.sizes.map(u64::from))?;
        let estimates = library.explain(hardware, &problem)?.estimates;
        let (solution, estimate) = estimates.first().context("no default kernel fits")?;
        super::verify(device, plan, solution)?;
        let plan = library.plan(hardware, &problem)?;
        let measure = || {
            let operands = cold_operands(device, &gemm)?;
            operands.check(&plan)?;
            anyhow::Ok(operands.with_launcher(&plan, |launch| best_time(device, launch))?)
        };
        let [rows, columns, _] = solution.size_mapping().macro_tile;
        Ok(ProductTimes {
            launch: [rows, columns, estimate.splits],
            measured: device.simulator().is_none().then(measure).transpose()?,
            detailed: plan
                .model(&Device::open(&format!("sim:{hardware}"))?)?
                .seconds(),
            closed_form: estimate.seconds,
        })
    }

    /// Times the products with rocBLAS, and reports each time at once: on a card that it has no
    /// kernels for, rocBLAS aborts the process.
    pub fn time_rocblas(
        products: &[Self],
        device: &Device,
        file: Option<&Path>,
        mut report: impl FnMut(f64),
    ) -> Result<()> {
        let rocblas = Rocblas::open(file, device)?;
        for product in products {
            let gemm = product.gemm()?;
            let operands = cold_operands(device, &gemm)?;
            // SAFETY: the operands were made for this GEMM, and each timing waits for its calls.
            let launch = unsafe { rocblas.gemm(&gemm, || operands.next_addresses()) }?;
            report(best_time(device, &launch)?);
        }
        Ok(())
    }
}

/// Uploads random operands, in enough copies that a call finds none in the cache, as the models assume.
fn cold_operands(device: &Device, gemm: &GemmOption) -> Result<ResidentProblem> {
    let ([m, n, _, k], types) = (gemm.sizes.map(u64::from), gemm.problem_type.types);
    let footprint =
        (m + n) * k * u64::from(types.a.size()) + m * n * u64::from(types.output.size());
    let flushing = Product::of(device.hardware().target.processor).flushing_bytes();
    let init = DataInit::random(flushing.div_ceil(footprint).min(MAX_COPIES));
    let case = Case::new(&gemm.problem_type, gemm.sizes.map(|size| size as usize));
    Ok(ResidentProblem::new(
        device,
        &gemm.problem_type,
        &case,
        &init,
    )?)
}

fn best_time(device: &Device, launch: &dyn Fn() -> Result<(), Error>) -> Result<f64, Error> {
    let (stream, mut best) = (device.default_stream(), Duration::MAX);
    launch()?;
    for _ in 0..ROUNDS {
        best = best.min(stream.time(|| (0..CALLS).try_for_each(|_| launch()))?);
    }
    Ok((best / CALLS).as_secs_f64())
}
