//! Captures a mixture of experts in a CUDA graph, and replays it with other routings.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use tensile_rt::WeightFormat::Q8_0;
use tensile_rt::weights::quantise;
use tensile_rt::{Device, Handle, Library, f16};

type Pointer = *mut c_void;
/// `CU_STREAM_CAPTURE_MODE_GLOBAL`, in which any allocation or wait ends the capture.
const STRICT: c_int = 0;
/// The experts, the outputs and the inputs.
const SHAPE: [usize; 3] = [4, 40, 64];

pub fn check(library: &Library, device: &Device, tokens: usize) -> Result<()> {
    let ([experts, outputs, inputs], stream) = (SHAPE, device.stream()?);
    let gpu = Handle::new(library, &stream)?;
    // Each output of an expert is its number, from 1 on.
    let weight = |at: usize| (at / (outputs * inputs) + 1) as f32 / inputs as f32;
    let weights = Vec::from_iter((0..experts * outputs * inputs).map(weight));
    let weights = stream.upload_weights(Q8_0, &quantise(Q8_0, &weights, inputs)?, SHAPE)?;
    let x = stream.upload(&vec![f16::ONE; tokens * inputs], [tokens, inputs])?;
    let mut ends = stream.zeros::<i32>([experts])?;
    let mut y = stream.zeros::<f32>([tokens, outputs])?;
    gpu.experts(&x, &weights, &ends, &mut y).run()?;

    let (raw, mut graph, mut instance) = (stream.as_raw(), null_mut(), null_mut());
    // SAFETY: this is CUDA's driver, whose functions have these types, and the stream is alive.
    let launch = unsafe {
        let driver = libloading::Library::new("libcuda.so.1")?;
        let begin: extern "C" fn(Pointer, c_int) -> c_int =
            *driver.get(b"cuStreamBeginCapture_v2")?;
        let end: extern "C" fn(Pointer, &mut Pointer) -> c_int =
            *driver.get(b"cuStreamEndCapture")?;
        let instantiate: extern "C" fn(&mut Pointer, Pointer, u64) -> c_int =
            *driver.get(b"cuGraphInstantiateWithFlags")?;
        let context_of: extern "C" fn(Pointer, &mut Pointer) -> c_int =
            *driver.get(b"cuStreamGetCtx")?;
        let enter: extern "C" fn(Pointer) -> c_int = *driver.get(b"cuCtxSetCurrent")?;
        let mut context = null_mut();
        ensure!(
            context_of(raw, &mut context) == 0 && enter(context) == 0,
            "the stream has no context"
        );
        ensure!(begin(raw, STRICT) == 0, "no capture begins");
        let result = gpu.experts(&x, &weights, &ends, &mut y).run();
        ensure!(end(raw, &mut graph) == 0, "the call broke the capture");
        result?;
        ensure!(
            instantiate(&mut instance, graph, 0) == 0,
            "the graph is invalid"
        );
        // The device keeps the driver loaded.
        *driver.get::<extern "C" fn(Pointer, Pointer) -> c_int>(b"cuGraphLaunch")?
    };
    let all = tokens as i32;
    for routing in [[0, 1, 1, all], [all; 4], [all / 3, all / 2, all - 1, all]] {
        stream.write(&routing, &mut ends)?;
        ensure!(launch(instance, raw) == 0, "the graph does not launch");
        for (token, row) in (0..).zip(y.to_vec()?.chunks(outputs)) {
            let expected = routing.partition_point(|&end| end <= token) as f32 + 1.0;
            ensure!(
                row.iter().all(|found| (found - expected).abs() < 0.01),
                "with the ends {routing:?}, token {token} has {row:?}"
            );
        }
    }
    Ok(())
}
