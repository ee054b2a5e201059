//! Runs AMD GPU machine code on the CPU and checks it.
//!
//! ```no_run
//! use tensile_sim::{Device, Launch, Options};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let device = Device::new("gfx90a".parse()?, 104);
//! let kernel = device.load(&std::fs::read("fill.hsaco")?)?.kernel("fill")?;
//! let out = device.memory().allocate(1024)?;
//! let arguments = out.to_le_bytes();
//! device.launch(&kernel, &Launch::new([256, 1, 1], [64, 1, 1], &arguments), &Options::default())?;
//! let mut bytes = [0; 1024];
//! device.memory().read(out, &mut bytes)?;
//! # Ok(())
//! # }
//! ```
//!
//! Anything that can go wrong on hardware, even rarely, ends the launch with a [`Fault`]. [`Checks`]
//! lists the optional checks.
//!
//! [`Device::time`] models how long a launch would take, without running it.

mod alu;
mod decode;
mod device;
mod fault;
mod hazards;
mod isa;
mod launch;
mod loader;
mod memory;
mod run;
mod timing;

pub use device::Device;
pub use fault::{Fault, FaultKind};
pub use launch::{Checks, Launch, Options, Stats};
pub use loader::{ArgumentMetadata, Instruction, LoadError, LoadedKernel, Module};
pub use memory::{Memory, MemoryError, SharedBytes};
pub use timing::{
    Bottleneck, CardModel, Limit, MainLoop, Occupancy, Profile, ResourceUsage, Stall, Timing, Unit,
};
