//! `bench cuda`: compares a library's speed on `cuda:0` with cuBLAS and `torch.einsum`.

pub(super) mod cublas;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tensile_rt::{
    Buffer, DataType, Device, ElementTypes, Error, Library, Operand, Plan, Problem, Tensors,
    Transpose, View,
};

use super::timing::median_seconds;
use crate::support::statistics::geometric_mean;
use crate::support::tools;
use cublas::Cublas;

/// m, n and k.
const GEMM_SIZES: [[u64; 3]; 7] = [
    [512; 3],
    [1024; 3],
    [2048, 2048, 4096],
    [4096; 3],
    [8192; 3],
    [4096, 64, 4096],
    [128, 128, 65536],
];

/// Equations over dense, row-major tensors, and the sizes of A and B. Only the first folds into a GEMM,
/// and only for the default kernels.
const EINSUMS: [(&str, [&[u64]; 2]); 4] = [
    (
        "bhqk,bkhd->bqhd",
        [&[8, 16, 1024, 1024], &[8, 1024, 16, 64]],
    ),
    ("abcde,bdf->acef", [&[64, 16, 64, 16, 64], &[16, 16, 64]]),
    ("dca,cbd->ba", [&[256, 256, 384], &[256, 384, 256]]),
    ("aebf,cedf->abcd", [&[64; 4], &[64; 4]]),
];

const ROUNDS: usize = 7;
/// The approximate duration of a round, in seconds.
const ROUND: f64 = 0.02;

/// Prints the median seconds of one call, measured as [`median_seconds`] does.
const TORCH: &str = "
import sys, json, statistics, torch
torch.backends.cuda.matmul.allow_tf32 = False
equation, shapes, rounds, length = json.loads(sys.argv[1])
a, b = (torch.rand(shape, device='cuda') * 2 - 1 for shape in shapes)
def mean(calls):
    start, stop = torch.cuda.Event(True), torch.cuda.Event(True)
    start.record()
    for _ in range(calls): torch.einsum(equation, a, b)
    stop.record()
    stop.synchronize()
    return start.elapsed_time(stop) / 1e3 / calls
mean(1)
calls = int(length / mean(3)) + 1
print(statistics.median(mean(calls) for _ in range(rounds)))
";

#[derive(clap::Args)]
pub struct CudaBenchArgs {
    /// A library for the card, such as one built from `logic/`.
    library: PathBuf,
}

struct CudaBench {
    library: Library,
    device: Device,
}

impl CudaBenchArgs {
    pub fn run(self) -> Result<()> {
        let bench = CudaBench {
            library: Library::open(&self.library)?,
            device: Device::open("cuda:0")?,
        };
        let cublas = Cublas::open()?;
        println!("{:?}", bench.device);
        for data_type in [DataType::F32, DataType::C32, DataType::F64] {
            let ratios = GEMM_SIZES.map(|sizes| bench.gemm(&cublas, data_type, sizes));
            let ratios = ratios.into_iter().collect::<Result<Vec<_>>>()?;
            let mean = geometric_mean(ratios.into_iter());
            println!("{data_type}: geometric mean {:.0}% of cuBLAS", 100.0 * mean);
        }
        EINSUMS
            .into_iter()
            .try_for_each(|(equation, shapes)| bench.einsum(equation, shapes))
    }
}

impl CudaBench {
    /// Returns our speed on one GEMM as a fraction of cuBLAS's.
    fn gemm(&self, cublas: &Cublas, data_type: DataType, sizes: [u64; 3]) -> Result<f64> {
        let (types, [m, n, k]) = (ElementTypes::uniform(data_type), sizes);
        let problem = Problem::gemm(types, Transpose::No, Transpose::No, m, n, k);
        let (ours, plan, [a, b, d]) = self.time(&problem)?;
        let other = self.device.allocate(problem.bytes(Operand::D))?;
        let gemm = cublas.gemm(data_type, [false; 2], [m, n, 1, k].map(|x| x as u32))?;
        let matrices = [&a, &b, &other].map(Buffer::as_slice);
        let theirs = median_seconds(&self.device, ROUNDS, ROUND, || gemm.launch(matrices))?;
        ensure!(
            agree(data_type, &d.to_vec()?, &other.to_vec()?),
            "cuBLAS gives a different result for {problem}"
        );

        let operations = (if data_type.is_complex() { 8 } else { 2 } * m * n * k) as f64;
        let [our_rate, their_rate] = [ours, theirs].map(|time| operations / time / 1e12);
        println!(
            "{data_type} {m} x {n} x {k}: {our_rate:.1} TFLOP/s, cuBLAS {their_rate:.1}, {:.0}%  {}",
            100.0 * theirs / ours,
            plan.solution().map_or("", |solution| solution.name())
        );
        Ok(theirs / ours)
    }

    fn einsum(&self, equation: &str, shapes: [&[u64]; 2]) -> Result<()> {
        let (inputs, output) = equation.split_once("->").context("no output")?;
        let (letters, sizes) = (inputs.replace(',', ""), shapes.concat());
        let output = Vec::from_iter(output.chars().filter_map(|x| Some(sizes[letters.find(x)?])));
        let views = [shapes[0], shapes[1], &output].map(View::row_major);
        let problem = Problem::einsum(equation, ElementTypes::uniform(DataType::F32), &views)?;
        if let Err(Error::NoSolution(_)) = self.library.plan(self.device.hardware(), &problem) {
            println!("{equation}: the library has no kernel for it");
            return Ok(());
        }
        let (ours, plan, _) = self.time(&problem)?;
        let solution = plan.solution().context("nothing ran")?;

        let task = serde_json::to_string(&(equation, shapes, ROUNDS, ROUND))?;
        let printed = tools::run(std::process::Command::new("python3").args(["-c", TORCH, &task]))?;
        let theirs: f64 = printed.trim().parse()?;
        println!(
            "{equation} {shapes:?}: {:.0} us, torch.einsum {:.0} us, {:.2} times as fast  {}",
            ours * 1e6,
            theirs * 1e6,
            theirs / ours,
            solution.name()
        );
        Ok(())
    }

    /// Returns the seconds that one call takes, its plan, and the buffers of A, B and D.
    fn time(&self, problem: &Problem) -> Result<(f64, Plan, [Buffer; 3])> {
        let (device, data_type) = (&self.device, problem.problem_type().types.a);
        let input =
            |operand| device.upload(&random(data_type, problem.bytes(operand), operand as u64));
        let (a, b) = (input(Operand::A)?, input(Operand::B)?);
        let d = device.allocate(problem.bytes(Operand::D))?;
        let plan = self.library.plan(device.hardware(), problem)?;
        let workspace = device.allocate(plan.workspace_size())?;
        let tensors = Tensors::new(&d).a(&a).b(&b).workspace(&workspace);
        let time = median_seconds(device, ROUNDS, ROUND, || {
            plan.run(&device.default_stream(), &tensors)
        })?;
        Ok((time, plan, [a, b, d]))
    }
}

/// Whether sampled elements of two results differ only by rounding. A missing term would show.
pub(super) fn agree(data_type: DataType, ours: &[u8], theirs: &[u8]) -> bool {
    let size = data_type.component().size() as usize;
    let number = |bytes: &[u8]| match bytes.try_into() {
        Ok(wide) => f64::from_le_bytes(wide),
        Err(_) => bytes
            .try_into()
            .map_or(f64::NAN, |x| f32::from_le_bytes(x).into()),
    };
    let mut sample = ours
        .chunks(size)
        .zip(theirs.chunks(size))
        .step_by(1 + 96 * usize::from(ours.len() > 1 << 20));
    sample.all(|(x, y)| (number(x) - number(y)).abs() < 0.02)
}

/// Returns random numbers from -1 to 1. For speed, they repeat with a large prime period.
pub(super) fn random(data_type: DataType, bytes: u64, seed: u64) -> Vec<u8> {
    const PERIOD: usize = 1_000_003;
    // The numbers of neighbouring seeds are correlated, which would make some sums huge.
    let seed = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (mut rng, mut period) = (fastrand::Rng::with_seed(seed), Vec::new());
    for _ in 0..PERIOD {
        let number = 2.0 * rng.f64() - 1.0;
        match data_type.component() {
            DataType::F64 => period.extend(number.to_le_bytes()),
            _ => period.extend((number as f32).to_le_bytes()),
        }
    }
    let mut all = period.repeat((bytes as usize).div_ceil(period.len()));
    all.truncate(bytes as usize);
    all
}
