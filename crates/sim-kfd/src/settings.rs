//! The machine that the stand-in plays, and the failures that it can stage.

use std::time::Duration;

use tensile_core::Processor;

/// The machine that a program finds.
#[derive(Clone, Debug)]
pub struct StandInDriver {
    /// The GPUs. Without any, the driver is not loaded.
    pub cards: Vec<Processor>,
    /// The minor version of the driver's interface. From 18 on, queues get the checks of Linux 7.2,
    /// and below that those of Linux 6.12.
    pub minor_version: u32,
    /// The device files that the program may not open, by the start of their path.
    pub forbidden: Option<&'static str>,
    /// The bytes of memory on each GPU.
    pub memory_bytes: u64,
    /// What happens in place of each kernel whose code lies in a GPU's memory.
    pub failure: Option<KernelFailure>,
    /// How long the packet processor rests when it finds new work, so that the host runs ahead.
    pub lag: Duration,
    /// Whether a runtime's own kernels, which lie in the host's memory, may have hazards.
    pub allows_own_hazards: bool,
    /// Whether to keep [`DriverLog::structures`](crate::DriverLog::structures).
    pub is_logged: bool,
}

impl StandInDriver {
    /// Describes a machine with these GPUs and today's driver.
    pub fn new(cards: impl IntoIterator<Item = Processor>) -> Self {
        StandInDriver {
            cards: Vec::from_iter(cards),
            minor_version: 23,
            forbidden: None,
            memory_bytes: 16 << 30,
            failure: None,
            lag: Duration::ZERO,
            allows_own_hazards: false,
            is_logged: false,
        }
    }

    pub(crate) fn is_old(&self) -> bool {
        self.minor_version < 18
    }
}

/// A way in which a kernel fails on a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelFailure {
    /// It starts only after this long.
    Stall(Duration),
    /// It faults, and the queue goes on.
    SurvivedFault,
    /// It hangs, and the driver resets the GPU.
    Reset,
    /// The packet processor refuses its packet.
    Refusal,
}
