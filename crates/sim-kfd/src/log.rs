//! What the stand-in notes about the programs that it serves.

use std::fmt::Display;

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
