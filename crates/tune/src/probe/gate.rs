//! Checks the gate and a batch of several dimensions, which only the default kernels have.

use anyhow::{Result, ensure};
use tensile_rt::{Activation, DataType, Device, ElementTypes, Handle, f16};

/// The sizes of the two batch axes, and the rows, columns and k of each product.
const BATCH: [usize; 2] = [2, 3];
const SIZES: [usize; 3] = [37, 76, 40];

/// Multiplies small integers, so that the result is exact, but for the error of gfx11's adder.
pub(super) fn check(device: &Device) -> Result<String> {
    let types = ElementTypes::new(DataType::F16, DataType::F32, DataType::F32);
    let library = super::default_library(device, types, [true, false])?;
    let stream = device.default_stream();
    let ([outer, inner], [m, n, k]) = (BATCH, SIZES);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw =
        |rows| Vec::from_iter((0..outer * inner * rows * k).map(|_| f16::from(rng.i8(-3..=3))));
    let (x, weights) = (draw(m), draw(n));

    // The weights have the batch axes in the other order, so that the two cannot be merged.
    let a = stream.upload(&x, [outer, inner, m, k])?;
    let b = stream.upload(&weights, [inner, outer, n, k])?;
    let mut y = stream.zeros::<f32>([outer, inner, m, n / 2])?;
    let gpu = Handle::new(&library, &stream)?;
    gpu.matmul(&a, b.view().permute([1, 0, 3, 2])?, &mut y)
        .gated(Activation::Relu)
        .run()?;

    for (at, found) in y.to_vec()?.into_iter().enumerate() {
        let (row, pair) = (at / (n / 2), at % (n / 2));
        let (i, j) = (row / m / inner, row / m % inner);
        let [gate, up] = [0, 1].map(|half| {
            let column = &weights[((j * outer + i) * n + 2 * pair + half) * k..][..k];
            let terms = x[row * k..][..k].iter().zip(column);
            terms
                .map(|(x, weight)| x.to_f32() * weight.to_f32())
                .sum::<f32>()
        });
        let expected = gate.max(0.0) * up;
        ensure!(
            (found - expected).abs() < 0.25,
            "element {at} is {found}, not {expected}"
        );
    }
    Ok("the result is the CPU's".into())
}
