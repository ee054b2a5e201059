//! `conform quantised`: compares the unpacking of GGUF's formats with the `gguf` package, and that
//! of MXFP4 with `ml_dtypes`, on random blocks and on the extreme scales.
//!
//! The host's values must have the same bits. Each kernel multiplies the weights by the identity,
//! and must give the same numbers, which a tiled kernel first rounds to the activations' type.
//! On an NVIDIA GPU, it also replays experts from a graph.

mod graph;

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use tensile_build::Builder;
use tensile_rt::DataType::F32;
use tensile_rt::WeightFormat::{self, Mxfp4, Q4_0, Q4K, Q6K, Q8_0};
use tensile_rt::{Batching, Device, ElementTypes, Problem, Solution, Tensors, Transpose};
use tensile_verify::Number;

use crate::support::{CheckOptions, CheckTally, floats, library, tools};

/// Each format, with the bytes of a block at which its floats start.
const FORMATS: [(WeightFormat, &[usize]); 5] = [
    (Q8_0, &[0]),
    (Q4_0, &[0]),
    (Q4K, &[0, 2]),
    (Q6K, &[208]),
    (Mxfp4, &[0]),
];
/// Zero, the ends of the subnormal and the normal numbers, infinity and NaN.
const EXTREME_HALVES: [u16; 7] = [0, 1, 0x3ff, 0x400, 0x7bff, 0x7c00, 0x7e00];
/// The weights in a row.
const K: usize = 256;
const RANDOM_ROWS: usize = 128;

const UNPACK: &str = "
import sys, gguf, ml_dtypes, numpy
name, path = sys.argv[1:]
data = numpy.fromfile(path, 'uint8')
numpy.seterr(all='ignore')
kind = gguf.GGMLQuantizationType[name.upper()]
weights = gguf.quants.dequantize(data.reshape(-1, gguf.GGML_QUANT_SIZES[kind][1]), kind)
if name == 'mxfp4':
    # gguf has no NaN and no negative zero in this format, so it only confirms the layout.
    blocks, layout = data.reshape(-1, 17), weights
    codes = numpy.hstack([blocks[:, 1:] & 15, blocks[:, 1:] >> 4]).view(ml_dtypes.float4_e2m1fn)
    weights = codes.astype('float32') * blocks[:, :1].view(ml_dtypes.float8_e8m0fnu).astype('float32')
    assert ((weights == layout) | numpy.isnan(weights)).all()
weights.astype('float32').tofile(path)
";

#[derive(clap::Args)]
pub struct QuantisedArgs {
    /// `--sample` counts the kernels of each format on each device.
    #[command(flatten)]
    options: CheckOptions,
    /// Where the kernels run. The adder of gfx11's matrix unit is too inexact for this check.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "sim:gfx942,sim:gfx1030,sim:gfx1201"
    )]
    device: Vec<String>,
}

/// Rows of a format, and their weights according to Python.
struct UnpackedRows {
    format: WeightFormat,
    bytes: Vec<u8>,
    weights: Vec<f32>,
}

pub fn run(args: &QuantisedArgs) -> Result<CheckTally> {
    let (mut tally, mut rng) = (CheckTally::default(), args.options.rng());
    let all = FORMATS.map(|(format, floats)| UnpackedRows::draw(format, floats, &mut rng));
    let all = all.into_iter().collect::<Result<Vec<_>>>()?;
    for rows in &all {
        tally.record(format!("{} on the host", rows.format), rows.check_host());
    }
    for name in &args.device {
        let (device, scratch) = (Device::open(name)?, tempfile::tempdir()?);
        let (target, path) = (device.hardware().target, scratch.path().join("all.tensile"));
        let mut builder = Builder::new();
        builder
            .target(target.to_string())
            .only_batching(Batching::Strided);
        for rows in &all {
            let types = ElementTypes::quantised(rows.format).into_iter();
            (types.filter(|x| x.output == F32)).fold(&mut builder, Builder::only_types);
        }
        let library = library::container(&builder, &path)?;
        for tokens in [3, 500].into_iter().filter(|_| target.processor.is_cuda()) {
            let case = format!("experts with {tokens} tokens in a graph on {name}");
            tally.record(case, graph::check(&library, &device, tokens));
        }
        let solutions = library.solutions(target)?;
        for rows in &all {
            let mut own = solutions.clone();
            own.retain(|x| x.problem_type().types.a.weight_format() == Some(rows.format));
            ensure!(!own.is_empty(), "{name} has no kernels for {}", rows.format);
            for solution in args.options.draw(own) {
                let case = format!("{} on {name}", solution.name());
                tally.record(case, rows.check_kernel(&device, &solution));
            }
        }
    }
    Ok(tally)
}

impl UnpackedRows {
    /// Draws rows of random bytes, and rows in which every float is the same extreme one.
    fn draw(format: WeightFormat, floats: &[usize], rng: &mut Rng) -> Result<Self> {
        let halves = EXTREME_HALVES.into_iter().flat_map(|x| [x, x | 0x8000]);
        let extremes: Vec<Vec<u8>> = match format {
            Mxfp4 => (0..=u8::MAX).map(|x| vec![x]).collect(),
            _ => halves.map(|x| x.to_le_bytes().into()).collect(),
        };
        let length = format.row_bytes(K as u64).context("no whole blocks")? as usize;
        let mut bytes = vec![0; (extremes.len() + RANDOM_ROWS) * length];
        rng.fill(&mut bytes);
        for (row, float) in bytes.chunks_mut(length).zip(&extremes) {
            for block in row.chunks_mut(format.layout().bytes as usize) {
                (floats.iter()).for_each(|&at| block[at..][..float.len()].copy_from_slice(float));
            }
        }
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, &bytes)?;
        let mut python = Command::new("python3");
        tools::run(python.args(["-c", UNPACK, format.name()]).arg(file.path()))
            .context("this check needs Python 3 with `pip install gguf ml_dtypes`")?;
        Ok(UnpackedRows {
            format,
            bytes,
            weights: floats::from_bytes(&fs::read(&file)?),
        })
    }

    fn check_host(&self) -> Result<()> {
        let found = tensile_rt::weights::dequantise(self.format, &self.bytes, K)?;
        ensure!(
            found.len() == self.weights.len(),
            "there are {} weights",
            found.len()
        );
        for (at, (found, expected)) in found.iter().zip(&self.weights).enumerate() {
            ensure!(
                floats::is_same(*found, *expected),
                "weight {at} is {found:e}, and should be {expected:e}"
            );
        }
        Ok(())
    }

    fn check_kernel(&self, device: &Device, solution: &Solution) -> Result<()> {
        let (types, m) = (solution.problem_type().types, self.weights.len() / K);
        let activation = Number::require(types.b)?;
        let mut identity = vec![0; 2 * K * K];
        (0..K).for_each(|i| activation.write(1.0, &mut identity[2 * i * (K + 1)..]));
        let [rows, k] = [m, K].map(|size| size as u64);
        let problem = Problem::gemm(types, Transpose::Yes, Transpose::No, rows, k, k);
        let plan = solution.plan(device.hardware(), &problem.splits(1))?;
        let (a, b) = (device.upload(&self.bytes)?, device.upload(&identity)?);
        let d = device.allocate(4 * rows * k)?;
        plan.run(&device.default_stream(), &Tensors::new(&d).a(&a).b(&b))?;
        let found = floats::from_bytes(&d.to_vec()?);

        let rounding = if solution.size_mapping().streams {
            Number::F32
        } else {
            activation
        };
        for (row, weights) in self.weights.chunks(K).enumerate() {
            let expected = Vec::from_iter(weights.iter().map(|&x| rounding.round(x.into()) as f32));
            // A weight that is not finite spoils its row, since the identity has zeros.
            let is_finite = expected.iter().all(|x| x.is_finite());
            for (column, expected) in expected.into_iter().enumerate() {
                let found = found[column * m + row];
                ensure!(
                    if is_finite {
                        found == expected
                    } else {
                        !found.is_finite() || found == expected
                    },
                    "weight {column} of row {row} is {found:e}, and should be {expected:e}"
                );
            }
        }
        Ok(())
    }
}
