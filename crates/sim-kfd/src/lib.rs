//! A stand-in for Linux's amdgpu compute driver (KFD), whose GPUs are simulated.
//!
//! [`StandInDriver::run`] starts a program under a seccomp filter, and answers its system calls on
//! `/dev/kfd`, the render nodes and the driver's part of sysfs. The program is not changed, so it may
//! be fully static, or be AMD's own runtime. Requests get the checks that the kernel's source makes,
//! and a thread for each process plays the packet processor.
//!
//! It shares no table with `tensile-rt`. It has no SDMA queues, scratch memory, shared virtual memory,
//! traps or preemption, and the host cannot map its GPUs' memory, as with a small BAR.

#![cfg(target_os = "linux")]

mod backing;
mod card;
mod events;
mod intercept;
mod layout;
mod log;
mod memory;
mod packets;
mod process;
mod queues;
mod refusal;
mod render;
mod session;
mod settings;
#[cfg(test)]
mod tests;
mod topology;

pub use log::{DriverLog, LoggedStructure};
pub use session::DriverRun;
pub use settings::{KernelFailure, StandInDriver};
