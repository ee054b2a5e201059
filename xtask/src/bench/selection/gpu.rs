//! Scores a library's choice in f32 on an NVIDIA GPU, against its other kernels and cuBLAS.
//!
//! All three are timed alike: by device events, over back-to-back calls, so the host's cost of a
//! launch counts. Each call gets the next matrices of a pool that is much larger than the cache.

use std::cell::Cell;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tensile_rt::{Buffer, DataType, Device, Library, Operand, Plan, Problem, Slice, Tensors};
use tensile_verify::gemm_option::GemmOption;

use super::sizes::DrawnGemm;
use super::{SelectionArgs, sizes};
use crate::bench::cuda::cublas::{Cublas, CublasGemm};
use crate::bench::cuda::{agree, random};
use crate::bench::timing::mean_seconds;
use crate::support::statistics::{geometric_mean, median};

/// The goal for both geometric means, and that for the worst size against cuBLAS.
const GOALS: [f64; 2] = [0.95, 0.5];
/// Calls go through at least this many bytes of each pool before they return to its start.
const ROTATED_BYTES: u64 = 256 << 20;
const WORKSPACE_BYTES: u64 = 128 << 20;
/// A round lasts about this many seconds, and has at most so many calls.
const ROUND: f64 = 4e-4;
const MAX_CALLS: u32 = 64;
const ROUNDS: usize = 5;
/// A kernel is timed in all rounds if its first time is within this factor of the fastest.
const CONTENDING: f64 = 1.3;
/// A kernel is not run if the model gives it more than a millisecond and four times the choice's time.
const HOPELESS: [f64; 2] = [1e-3, 4.0];
/// This many bytes at each end of D are compared with cuBLAS's.
const COMPARED_BYTES: u64 = 64 << 10;

pub fn run(options: &SelectionArgs, device: &str, library: &Path) -> Result<()> {
    let drawn = sizes::draw(&mut fastrand::Rng::with_seed(options.seed), options.sample);
    let problem = |gemm: &DrawnGemm| {
        let gemm: GemmOption = gemm
            .option("s")
            .parse()
            .map_err(|error| anyhow!("{error}"))?;
        Ok(Problem::new(
            &gemm.problem_type,
            &gemm.sizes.map(u64::from),
        )?)
    };
    let problems = drawn.iter().map(problem).collect::<Result<Vec<_>>>()?;
    let bench = GpuBench::new(Device::open(device)?, library, &problems, options.warm)?;
    println!(
        "Measured on {:?}: the choice's speed as a share of a rival's.",
        bench.device
    );

    let mut shares = Vec::new();
    for (gemm, problem) in drawn.iter().zip(&problems) {
        let name = gemm.option("s");
        let times = bench.score(gemm, problem).context(name.clone())?;
        if options.verbose {
            println!("{name}: {times}");
        }
        let rivals = [times.best_kernel.0, times.best_split.0, times.cublas];
        shares.push((
            name,
            times.cublas,
            rivals.map(|rival| rival / times.chosen.0),
        ));
    }
    let mut figures = Vec::new();
    for (rival, title) in ["the best kernel", "the best kernel and split", "cuBLAS"]
        .iter()
        .enumerate()
    {
        let mean = geometric_mean(shares.iter().map(|size| size.2[rival]));
        let worst = shares
            .iter()
            .min_by(|a, b| a.2[rival].total_cmp(&b.2[rival]));
        let (name, _, worst) = worst.context("no size was drawn")?;
        println!(
            "{title}: {:.1}%, at worst {:.0}% ({name})",
            100.0 * mean,
            100.0 * worst[rival]
        );
        figures.push([mean, worst[rival]]);
    }
    for (from, to) in [(0.0, 20.0), (20.0, 1000.0), (1000.0, f64::INFINITY)] {
        let within = shares
            .iter()
            .filter(|size| (from..to).contains(&(size.1 * 1e6)));
        let within = Vec::from_iter(within.map(|size| size.2[2]));
        let (count, mean) = (within.len(), 100.0 * geometric_mean(within.into_iter()));
        println!("cuBLAS, at the {count} sizes where it takes {from} to {to} us: {mean:.1}%");
    }
    ensure!(
        figures[0][0] >= GOALS[0] && figures[2][0] >= GOALS[0] && figures[2][1] >= GOALS[1],
        "short of the goals"
    );
    Ok(())
}

/// The seconds of one call at one size, and which launch took them.
struct SizeTimes {
    chosen: (f64, String),
    best_kernel: (f64, String),
    best_split: (f64, String),
    cublas: f64,
}

impl std::fmt::Display for SizeTimes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ours = [&self.chosen, &self.best_kernel, &self.best_split];
        for (title, (seconds, launch)) in ["chosen", "best kernel", "best split"].iter().zip(ours) {
            write!(f, "{title} {:.1} us ({launch}), ", seconds * 1e6)?;
        }
        write!(f, "cuBLAS {:.1} us", self.cublas * 1e6)
    }
}

/// One way to compute the product, and its times so far.
struct Contender {
    /// `None` is cuBLAS.
    plan: Option<Plan>,
    label: String,
    imposes_splits: bool,
    calls: u32,
    times: Vec<f64>,
}

impl Contender {
    fn seconds(&self) -> f64 {
        median(self.times.iter().copied())
    }
}

/// Device memory that hands out its parts in turn.
struct MatrixPool {
    buffer: Buffer,
    next: Cell<u64>,
    rotated_bytes: u64,
}

impl MatrixPool {
    fn new(
        device: &Device,
        problems: &[Problem],
        operand: Operand,
        rotated_bytes: u64,
    ) -> Result<Self> {
        let largest = problems.iter().map(|x| x.bytes(operand)).max().unwrap_or(0);
        let bytes = largest + rotated_bytes;
        let buffer = device.allocate(bytes)?;
        let numbers = random(DataType::F32, bytes.min(100_000_300), operand as u64);
        for offset in (0..bytes).step_by(numbers.len()) {
            buffer.write(
                offset,
                &numbers[..numbers.len().min((bytes - offset) as usize)],
            )?;
        }
        Ok(MatrixPool {
            buffer,
            next: Cell::new(0),
            rotated_bytes,
        })
    }

    fn take(&self, bytes: u64) -> Result<Slice<'_>, tensile_rt::Error> {
        let start = self.next.get();
        let next = start + bytes.next_multiple_of(256);
        self.next
            .set(if next > self.rotated_bytes { 0 } else { next });
        self.buffer.slice(start..start + bytes)
    }
}

struct GpuBench {
    device: Device,
    library: Library,
    cublas: Cublas,
    /// For A, B and D.
    pools: [MatrixPool; 3],
    workspace: Buffer,
}

/// One size, with cuBLAS's call for it.
struct SizeRun<'a> {
    bench: &'a GpuBench,
    bytes: [u64; 3],
    cublas: CublasGemm<'a>,
}

impl GpuBench {
    fn new(device: Device, library: &Path, problems: &[Problem], warm: bool) -> Result<Self> {
        let rotated_bytes = if warm { 0 } else { ROTATED_BYTES };
        let pool = |operand| MatrixPool::new(&device, problems, operand, rotated_bytes);
        Ok(GpuBench {
            library: Library::open(library)?,
            cublas: Cublas::open()?,
            pools: [pool(Operand::A)?, pool(Operand::B)?, pool(Operand::D)?],
            workspace: device.allocate(WORKSPACE_BYTES)?,
            device,
        })
    }

    fn score(&self, gemm: &DrawnGemm, problem: &Problem) -> Result<SizeTimes> {
        let hardware = self.device.hardware();
        let transposed = [0, 1].map(|input| gemm.transposes.as_bytes()[input] == b'T');
        let run = SizeRun {
            bench: self,
            bytes: [Operand::A, Operand::B, Operand::D].map(|operand| problem.bytes(operand)),
            cublas: self.cublas.gemm(DataType::F32, transposed, gemm.sizes)?,
        };
        let expected = run.result(None)?;
        let enter = |plan: Option<Plan>, splits: u32, imposes_splits| {
            let solution = plan.as_ref().and_then(Plan::solution);
            let [rows, columns, _] = solution.map_or([0; 3], |x| x.size_mapping().macro_tile);
            let label = format!("{rows} x {columns} / {splits}");
            let result = run.result(plan.as_ref())?;
            ensure!(
                agree(DataType::F32, &result, &expected),
                "{label} and cuBLAS give different results"
            );
            let mut contender = Contender {
                plan,
                label,
                imposes_splits,
                calls: 1,
                times: Vec::new(),
            };
            let rough = run.seconds(&contender)?;
            contender.calls = ((2.0 * ROUND / rough) as u32).clamp(1, MAX_CALLS);
            let first = if contender.calls > 1 {
                run.seconds(&contender)?
            } else {
                rough
            };
            contender.times.push(first);
            Ok(contender)
        };

        let chosen = self.library.plan(hardware, problem)?;
        let estimates = self.library.explain(hardware, problem)?.estimates;
        let estimate = |solution: &_| estimates.iter().find(|x| x.0 == *solution).map(|x| x.1);
        let splits = |solution: &_| estimate(solution).map_or(1, |x| x.splits);
        let choice = chosen.solution().context("nothing is launched")?.clone();
        let hopeless = estimate(&choice).map(|x| HOPELESS[0].max(HOPELESS[1] * x.seconds));
        let mut contenders = vec![
            enter(None, 1, false)?,
            enter(Some(chosen), splits(&choice), false)?,
        ];
        for solution in self.library.fitting(hardware, problem)? {
            let is_hopeless = estimate(&solution)
                .zip(hopeless)
                .is_some_and(|(x, most)| x.seconds > most);
            if solution != choice && !is_hopeless {
                contenders.push(enter(
                    Some(solution.plan(hardware, problem)?),
                    splits(&solution),
                    false,
                )?);
            }
        }
        let bound = |all: &[Contender]| CONTENDING * fastest(all[1..].iter()).0;
        let (most, mut others) = (bound(&contenders), Vec::new());
        let near = contenders.iter().filter(|x| x.seconds() <= most);
        for solution in near.filter_map(|x| x.plan.as_ref()?.solution()) {
            let own = splits(solution);
            let mut tried = if own == 1 {
                vec![2, 4, 16]
            } else {
                vec![1, own / 2, own * 2]
            };
            tried.dedup();
            for splits in tried {
                let plan = solution.plan(hardware, &problem.splits(splits))?;
                // A launch that is not split after all would only be timed twice.
                if splits == 1 || plan.workspace_size() > 0 {
                    others.push(enter(Some(plan), splits, true)?);
                }
            }
        }
        contenders.extend(others);

        // Fresh rounds in turn, so that neither a lucky first time nor a drifting clock favours one.
        let (most, mut position) = (bound(&contenders), 0..);
        contenders.retain(|x| position.next() < Some(2) || x.seconds() <= most);
        contenders.iter_mut().for_each(|x| x.times.clear());
        for _ in 0..ROUNDS {
            for contender in &mut contenders {
                contender.times.push(run.seconds(contender)?);
            }
        }
        let ours = || contenders[1..].iter();
        Ok(SizeTimes {
            chosen: fastest(ours().take(1)),
            best_kernel: fastest(ours().filter(|x| !x.imposes_splits)),
            best_split: fastest(ours()),
            cublas: contenders[0].seconds(),
        })
    }
}

fn fastest<'a>(contenders: impl Iterator<Item = &'a Contender>) -> (f64, String) {
    let best = contenders.min_by(|a, b| a.seconds().total_cmp(&b.seconds()));
    best.map_or((f64::NAN, String::new()), |x| {
        (x.seconds(), x.label.clone())
    })
}

impl SizeRun<'_> {
    /// Launches a plan, or else cuBLAS, on the next matrices.
    fn launch(
        &self,
        plan: Option<&Plan>,
        stream: &tensile_rt::Stream,
    ) -> Result<(), tensile_rt::Error> {
        let take = |x: usize| self.bench.pools[x].take(self.bytes[x]);
        let [a, b, d] = [take(0)?, take(1)?, take(2)?];
        match plan {
            Some(plan) => plan.run(
                stream,
                &Tensors::new(d).a(a).b(b).workspace(&self.bench.workspace),
            ),
            None => self.cublas.launch([a, b, d]),
        }
    }

    /// Returns the mean time of a call in one round.
    fn seconds(&self, contender: &Contender) -> Result<f64> {
        let (device, plan) = (&self.bench.device, contender.plan.as_ref());
        let stream = device.default_stream();
        let launch = || self.launch(plan, &stream);
        Ok(mean_seconds(device, contender.calls, launch)?)
    }

    /// Returns both ends of the product of the pools' first matrices.
    fn result(&self, plan: Option<&Plan>) -> Result<Vec<u8>> {
        let (pools, length) = (&self.bench.pools, self.bytes[2].min(COMPARED_BYTES));
        let (d, ends) = (&pools[2].buffer, [0, self.bytes[2] - length]);
        let mut result = vec![0xff; 2 * length as usize];
        for offset in ends {
            d.write(offset, &result[..length as usize])?;
        }
        // Later calls go on from where the pools were, so that they find nothing in the cache.
        let places = pools.each_ref().map(|pool| pool.next.replace(0));
        self.launch(plan, &self.bench.device.default_stream())?;
        pools
            .iter()
            .zip(places)
            .for_each(|(pool, place)| pool.next.set(place));
        for (offset, part) in ends.into_iter().zip(result.chunks_mut(length as usize)) {
            d.read(offset, part)?;
        }
        Ok(result)
    }
}
