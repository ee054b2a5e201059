//! Runs kernels through Linux's amdgpu compute driver (KFD), with no ROCm.
//!
//! A device is one hardware queue, which all of its streams share, so its work runs in the order of
//! the calls. Copies are kernels too. `conform rocr` compares what this module hands to the driver and
//! to the GPU with what AMD's own runtime does.

#![deny(unsafe_code)]

mod copy;
mod events;
mod gpu;
mod loader;
mod memory;
mod packet;
mod process;
mod queue;
#[allow(unsafe_code)]
mod raw;
mod ring;
mod topology;

pub(super) use gpu::open;
