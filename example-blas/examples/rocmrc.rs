//! Multiplies in memory and on a stream that belong to another crate, `rocmrc`. It needs HIP and a
//! GPU, or the stand-in for them.

use std::error::Error;

use example_blas::LIBRARY;
use rocmrc::{DevicePtr, DevicePtrMut, HipContext};
use tensile_rt::{Device, DeviceView, DeviceViewMut, Handle, Stream};

/// Prints the product of a matrix and its transpose.
pub fn main() -> Result<(), Box<dyn Error>> {
    let theirs = HipContext::new(0)?.new_stream()?;
    let a = theirs.clone_htod(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    let mut y = theirs.alloc_zeros::<f32>(4)?;

    let device = Device::open("hip:0")?;
    // SAFETY: it is a stream of the same GPU, and is dropped after ours.
    let stream = unsafe { Stream::from_raw(&device, theirs.hip_stream().cast()) };
    let gpu = Handle::new(&LIBRARY, &stream)?;
    {
        let lengths = [a.len(), y.len()];
        // When the guards are dropped, `rocmrc` records that the stream has used its memory.
        let (a, _reading) = a.device_ptr(&theirs);
        let (y, _writing) = y.device_ptr_mut(&theirs);
        // SAFETY: the guards borrow the slices, and those are freed only after the recorded work.
        let (a, y) = unsafe {
            (
                DeviceView::<f32>::from_raw(&device, a as u64, lengths[0])?,
                DeviceViewMut::from_raw(&device, y as u64, lengths[1])?,
            )
        };
        let a = a.reshape([2, 3])?;
        gpu.matmul(a, a.t(), y.reshape([2, 2])?).run()?;
    }
    let product = theirs.clone_dtoh(&y)?;
    theirs.synchronize()?;
    println!("{product:?}");
    Ok(())
}
