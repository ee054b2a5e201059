//! How the stand-in behaves, and what it notes about the programs that it serves.

use std::fmt::Display;
use std::time::Duration;

use crate::card::DriverCard;

/// The machine that a program finds.
#[derive(Clone, Debug)]
pub struct StandInDriver {
    /// The GPUs. Without any, the driver is not loaded.
    pub cards: Vec<DriverCard>,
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
    /// Whether to keep [`DriverLog::structures`].
    pub is_logged: bool,
}

impl StandInDriver {
    /// Describes a machine with these GPUs and today's driver.
    pub fn new(cards: impl IntoIterator<Item = DriverCard>) -> Self {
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

/// What the stand-in saw.
#[derive(Clone, Debug, Default)]
pub struct DriverLog {
    /// Each request that was refused, and each fault of a queue, with its reason.
    pub complaints: Vec<String>,
    /// The requests, and what the packet processor read, in order.
    pub structures: Vec<LoggedStructure>,
    /// The kernels that ran.
    pub dispatches: u64,
    /// The waits in which a thread slept.
    pub sleeps: u64,
    /// The buffers that were allocated and never freed.
    pub live_buffers: u64,
    /// The events that were created and never destroyed.
    pub live_events: u64,
    /// The most buffers that were allocated at one time.
    pub peak_buffers: u64,
}

impl DriverLog {
    pub(crate) fn complain(&mut self, complaint: impl Display) {
        self.complaints.push(complaint.to_string());
    }
}

/// A request, a packet, or a structure in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedStructure {
    /// The name of the request or the structure.
    pub name: &'static str,
    /// Each field's name and value. An address is given as the flags of the buffer that it lies in.
    pub fields: Vec<(&'static str, String)>,
}

impl LoggedStructure {
    /// Returns a field's value.
    pub fn field(&self, name: &str) -> Option<&str> {
        let found = self.fields.iter().find(|field| field.0 == name);
        found.map(|field| field.1.as_str())
    }
}
