//! `bench matmul`: measures the host's time for a repeated call of the typed API, from making the
//! views to handing the packed arguments to the device.

use std::time::Instant;

use anyhow::Result;
use tensile_build::Builder;
use tensile_rt::DataType::{F16, F32};
use tensile_rt::{Activation, Device, ElementTypes, Error, Handle, Library, f16};
use tensile_tests::allocations;

const ROUNDS: u32 = 2000;
/// Calls that are timed together. A run this short is seldom interrupted, even on a busy machine.
const RUN: u32 = 64;

pub fn run() -> Result<()> {
    let out = tempfile::tempdir()?;
    let mut builder = Builder::new();
    builder.only_types(ElementTypes::new(F16, F16, F32));
    builder
        .target("gfx1100")
        .out_dir(&out)
        .try_compile("bench")?;
    let library = Library::open(out.path().join("bench.tensile"))?;
    let device = Device::open("sim:gfx1100")?;
    // The simulator gets each launch, and runs nothing.
    (device.simulator()).inspect(|x| x.intercept(|_, _, _| Ok(Default::default())));
    let stream = device.stream()?;
    let gpu = Handle::new(&library, &stream)?;
    let zeros = |shape: &[usize]| stream.zeros::<f16>(shape);

    println!(
        "f16 on gfx1100, without the driver's time. The best of {ROUNDS} runs of {RUN} calls."
    );
    let (x, weights, bias) = (zeros(&[512, 1024])?, zeros(&[2048, 1024])?, zeros(&[2048])?);
    let (mut y, mut gated) = (zeros(&[512, 2048])?, zeros(&[512, 1024])?);
    measure("a plain product", || {
        gpu.matmul(&x, weights.t(), &mut y).run()
    })?;
    measure("a gate and a bias", || {
        let product = gpu.matmul(&x, weights.t(), &mut gated);
        product.bias(&bias).gated(Activation::Silu).run()
    })?;
    let (long, mut small) = (zeros(&[8, 1 << 16])?, zeros(&[8, 8])?);
    measure("split-K, in two launches", || {
        gpu.matmul(&long, long.t(), &mut small).run()
    })?;
    let (q, k) = (zeros(&[2, 128, 4, 3, 64])?, zeros(&[2, 128, 4, 1, 64])?);
    let mut scores = zeros(&[2, 4, 3, 128, 128])?;
    measure("attention's scores", || {
        let (q, k) = (
            q.view().permute([0, 2, 3, 1, 4])?,
            k.view().permute([0, 2, 3, 4, 1])?,
        );
        gpu.matmul(q, k, &mut scores).alpha(0.125).run()
    })
}

fn measure(name: &str, mut call: impl FnMut() -> Result<(), Error>) -> Result<()> {
    call()?;
    let (before, mut best) = (allocations::count(), f64::INFINITY);
    for _ in 0..ROUNDS {
        let start = Instant::now();
        (0..RUN).try_for_each(|_| call())?;
        best = best.min(start.elapsed().as_secs_f64() * 1e6 / f64::from(RUN));
    }
    let allocations = allocations::count() - before;
    println!("{name:26} {best:.2} µs, {allocations} allocations");
    Ok(())
}
