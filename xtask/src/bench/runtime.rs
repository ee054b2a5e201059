//! `bench runtime`: measures the host's time to select a solution and pack its launches.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use tensile_rt::DataType::{F16, F32};
use tensile_rt::{ElementTypes, Hardware, Library, Pointers, Problem, Transpose};

use crate::support::data;
use tensile_tests::allocations;

/// More sizes than the selection cache holds, so that each misses it again in the next round.
const NEW_SIZES: usize = 4096;
const REPEATED_SIZES: usize = 16;
const ROUNDS: usize = 25;
/// Calls that are timed together. A run this short is seldom interrupted, even on a busy machine.
const RUN: usize = 64;

#[derive(clap::Args)]
pub struct RuntimeBenchArgs {
    /// A library with gfx90a's HHS tables, instead of Debian's.
    #[arg(long, value_name = "DIR")]
    library: Option<PathBuf>,
}

impl RuntimeBenchArgs {
    pub fn run(self) -> Result<()> {
        use Transpose::{No, Yes};
        let library = Library::open(self.library.map_or_else(data::debian_library, Ok)?)?;
        println!("Making the problem, planning it and packing its launches, for HHS on gfx90a.");
        println!(
            "m, n and k are log-uniform from 1 to 16384. Means of the best of {ROUNDS} rounds."
        );
        println!("CUs  trans  repeated size       new size");
        for cus in [110, 104] {
            let hardware = Hardware::new("gfx90a:xnack-".parse()?, cus);
            for (name, a, b) in [
                ("NN", No, No),
                ("NT", No, Yes),
                ("TN", Yes, No),
                ("TT", Yes, Yes),
            ] {
                let call = |&[m, n, k]: &[u64; 3]| {
                    let problem = Problem::gemm(ElementTypes::new(F16, F16, F32), a, b, m, n, k);
                    let plan = library.plan(&hardware, &problem.beta(1.5).atomics(true))?;
                    plan.for_each_launch(&Pointers::new(8, 16, 24, 32), |launch| {
                        black_box(launch);
                    });
                    Ok(())
                };
                let sizes = sizes();
                let repeated = measure(&sizes[..REPEATED_SIZES].repeat(RUN), call)?;
                let new = measure(&sizes, call)?;
                println!("{cus}  {name}     {repeated}  {new}");
            }
        }
        Ok(())
    }
}

fn sizes() -> Vec<[u64; 3]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut sizes = std::collections::BTreeSet::new();
    while sizes.len() < NEW_SIZES {
        sizes.insert([(); 3].map(|()| (14.0 * rng.f64()).exp2() as u64));
    }
    let mut sizes = Vec::from_iter(sizes);
    rng.shuffle(&mut sizes);
    sizes
}

fn measure(sizes: &[[u64; 3]], call: impl Fn(&[u64; 3]) -> Result<()>) -> Result<String> {
    // The first round reads the files.
    sizes.iter().try_for_each(&call)?;
    let mut best = vec![Duration::MAX; sizes.len().div_ceil(RUN)];
    let before = allocations::count();
    for _ in 0..ROUNDS {
        for (run, best) in sizes.chunks(RUN).zip(&mut best) {
            let start = Instant::now();
            run.iter().try_for_each(&call)?;
            *best = start.elapsed().min(*best);
        }
    }
    let allocations = (allocations::count() - before) as f64 / (ROUNDS * sizes.len()) as f64;
    let micros = best.iter().sum::<Duration>().as_secs_f64() * 1e6 / sizes.len() as f64;
    Ok(format!("{micros:.2} µs, {allocations:.1} allocations"))
}
