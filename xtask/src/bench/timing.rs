//! Times back-to-back calls on a GPU's default stream, by the device's clock.

use tensile_rt::{Device, Error};

use crate::support::statistics::median;

/// Returns the mean seconds of a call.
pub fn mean_seconds(
    device: &Device,
    calls: u32,
    launch: impl Fn() -> Result<(), Error>,
) -> Result<f64, Error> {
    let stream = device.default_stream();
    let time = stream.time(|| (0..calls).try_for_each(|_| launch()))?;
    Ok(time.as_secs_f64() / f64::from(calls))
}

/// Returns the median of that mean over some rounds, each of which lasts about `round` seconds.
pub fn median_seconds(
    device: &Device,
    rounds: usize,
    round: f64,
    launch: impl Fn() -> Result<(), Error>,
) -> Result<f64, Error> {
    let mean = |calls| mean_seconds(device, calls, &launch);
    // The first call may load the kernel.
    mean(1)?;
    let calls = (round / mean(3)?) as u32 + 1;
    let means = (0..rounds).map(|_| mean(calls));
    Ok(median(means.collect::<Result<Vec<_>, _>>()?))
}
