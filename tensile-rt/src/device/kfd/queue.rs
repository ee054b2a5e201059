//! Submits packets from any thread, waits for them, and frees memory once no packet can use it.
//!
//! Packets run one after another, and only markers report their end. A marker that has been passed
//! thus vouches for every packet before it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::events::{ProcessEvents, SignalEvent, failed};
use super::memory::{AddressSpace, GpuBuffer, MemoryPlace};
use super::packet::{AqlPacket, invalidate_code_caches};
use super::ring::{PacketRing, SLOTS};
use crate::Error;

/// The GPU may write to a slot after its packet has ended, so half of the ring lies fallow.
const IN_FLIGHT: u64 = SLOTS / 2;
/// A reset takes the doorbell away, and takes longer than this. So long is a queue taken to be sound.
const TRUST: Duration = Duration::from_millis(1);
/// A wait polls for this long, which covers a short kernel, and then sleeps until an interrupt.
const SPIN: Duration = Duration::from_micros(50);
/// How often a sleeper looks for a hang.
const SLEEP_MILLISECONDS: u32 = 100;
const TIMEOUT_VARIABLE: &str = "TENSILE_KFD_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// A point in a queue. The default one is its start.
#[derive(Clone, Default)]
pub struct QueueMarker {
    /// The number of packets up to it.
    end: u64,
    /// The GPU's clock there.
    pub time: Arc<OnceLock<u64>>,
}

struct QueueState {
    // Declared first, so that the queue is destroyed before any memory is freed.
    ring: PacketRing,
    /// The number of packets that are known to have ended.
    ended: u64,
    /// The markers that have not been passed, and the newest of all.
    pending: VecDeque<QueueMarker>,
    newest: QueueMarker,
    /// Buffers to free, each once this many packets have ended.
    retired: VecDeque<(u64, GpuBuffer)>,
    /// How many packets the GPU had taken when it was last seen to move, and when that was.
    progress: (u64, Instant),
    /// When the driver was last asked for faults.
    asked: Option<Instant>,
}

pub struct KfdQueue {
    pub space: &'static AddressSpace,
    state: Mutex<QueueState>,
    timeout: Duration,
}

impl KfdQueue {
    pub fn new(
        space: &'static AddressSpace,
        events: &'static ProcessEvents,
    ) -> Result<Self, Error> {
        let timeout = match std::env::var(TIMEOUT_VARIABLE)
            .ok()
            .filter(|x| !x.is_empty())
        {
            None => DEFAULT_TIMEOUT,
            Some(text) => (text.trim().parse().ok().filter(|&seconds| seconds > 0.0))
                .map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
                .ok_or_else(|| {
                    Error::NoRuntime(format!(
                        "{TIMEOUT_VARIABLE} is `{text}`; use a number of seconds above 0"
                    ))
                })?,
        };
        let state = Mutex::new(QueueState {
            ring: PacketRing::new(space, events)?,
            ended: 0,
            pending: VecDeque::new(),
            newest: QueueMarker::default(),
            retired: VecDeque::new(),
            progress: (0, Instant::now()),
            asked: None,
        });
        Ok(KfdQueue {
            space,
            state,
            timeout,
        })
    }

    fn lock(&self) -> MutexGuard<'_, QueueState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the queue once it has room for a packet and a marker.
    fn with_room(&self) -> Result<MutexGuard<'_, QueueState>, Error> {
        loop {
            let mut state = self.lock();
            state.check(TRUST)?;
            match state.pending.front().cloned() {
                Some(oldest) if state.ring.written + 2 > state.ended + IN_FLIGHT => {
                    drop(state);
                    self.wait(&oldest)?;
                }
                _ => return Ok(state),
            }
        }
    }

    /// Enqueues a packet. It waits only if the ring is full.
    pub fn submit(&self, packet: &AqlPacket, arguments: &[u8]) -> Result<(), Error> {
        let mut state = self.with_room()?;
        state.ring.push(packet, arguments);
        // A full ring must hold markers, by which its slots come free.
        if state.ring.written - state.newest.end >= IN_FLIGHT / 4 {
            state.mark();
        }
        Ok(())
    }

    /// Enqueues a marker.
    pub fn mark(&self) -> Result<QueueMarker, Error> {
        Ok(self.with_room()?.mark())
    }

    /// Returns a marker after all packets so far, which may be an earlier one. It never waits.
    pub fn end(&self) -> QueueMarker {
        self.lock().end()
    }

    /// Makes the kernels after this point see the code that was copied before it.
    pub fn invalidate_code_caches(&self) -> Result<(), Error> {
        let words = invalidate_code_caches(self.space.node.generation());
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        self.submit(&AqlPacket::Commands(words.len() as u32), &bytes)
    }

    pub fn synchronize(&self) -> Result<(), Error> {
        self.wait(&self.end())
    }

    pub fn wait(&self, marker: &QueueMarker) -> Result<(), Error> {
        // Every event has had the age 1, so no interrupt since then is missed.
        let (start, mut age) = (Instant::now(), 1);
        while self.free_unused().ended < marker.end && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        while !self.is_reached(marker)? {
            let SignalEvent(events, id) = self.lock().ring.event;
            age = events.sleep(id, age, SLEEP_MILLISECONDS)?;
        }
        Ok(())
    }

    pub fn is_reached(&self, marker: &QueueMarker) -> Result<bool, Error> {
        let mut state = self.free_unused();
        // A kernel may go on after a fault, so a marker alone does not vouch for it.
        state.check(Duration::ZERO)?;
        let is_reached = marker.end <= state.ended;
        // The driver puts no limit on a kernel's time, so only we can notice one that never ends.
        match is_reached || state.progress.1.elapsed() < self.timeout {
            true => Ok(is_reached),
            false => Err(failed(format_args!(
                "it has not ended in {} s, and seems to hang; if it needs longer, set \
                 {TIMEOUT_VARIABLE} to more seconds",
                self.timeout.as_secs_f64()
            ))),
        }
    }

    /// Takes note of the markers that the GPU has passed, and frees the buffers before them.
    fn free_unused(&self) -> MutexGuard<'_, QueueState> {
        let mut state = self.lock();
        state.advance();
        let count = state
            .retired
            .partition_point(|&(end, _)| end <= state.ended);
        state.retired.drain(..count);
        state
    }

    /// Allocates the GPU's memory. If that is full, it waits for the buffers that are to be freed.
    pub fn allocate(&self, bytes: u64) -> Result<GpuBuffer, Error> {
        drop(self.free_unused());
        match self.space.allocate(bytes, MemoryPlace::Gpu) {
            Err(Error::OutOfMemory { .. }) => {
                self.synchronize()?;
                self.space.allocate(bytes, MemoryPlace::Gpu)
            }
            other => other,
        }
    }

    /// Frees a buffer once the packets so far have ended, or else when the queue is destroyed.
    pub fn retire(&self, buffer: GpuBuffer) {
        let mut state = self.lock();
        let end = state.end().end;
        state.retired.push_back((end, buffer));
        drop(state);
        drop(self.free_unused());
    }
}

impl Drop for KfdQueue {
    fn drop(&mut self) {
        // After a failure, destroying the queue ends what still runs.
        let _ = self.synchronize();
    }
}

impl QueueState {
    /// Any packet but a marker leaves a slot free for this one. A failed queue never reaches its end.
    fn end(&mut self) -> QueueMarker {
        match self.newest.end == self.ring.written {
            true => self.newest.clone(),
            false if self.check(TRUST).is_ok() => self.mark(),
            false => QueueMarker {
                end: u64::MAX,
                time: Arc::default(),
            },
        }
    }

    fn mark(&mut self) -> QueueMarker {
        if self.pending.is_empty() {
            self.progress.1 = Instant::now();
        }
        self.ring.push(&AqlPacket::Marker, &[]);
        self.newest = QueueMarker {
            end: self.ring.written,
            time: Arc::default(),
        };
        self.pending.push_back(self.newest.clone());
        self.newest.clone()
    }

    /// Takes note of the markers that the GPU has passed.
    fn advance(&mut self) {
        let (ended, taken) = (self.ended, self.ring.taken());
        while let Some(marker) = self.pending.front()
            && let Some(time) = self.ring.time_of(marker.end - 1)
        {
            let _ = marker.time.set(time);
            self.ended = marker.end;
            self.pending.pop_front();
        }
        if (ended, taken) != (self.ended, self.progress.0) {
            self.progress = (taken, Instant::now());
        }
    }

    /// Fails if the queue will never move again. It asks the driver, unless it did so within `trust`.
    fn check(&mut self, trust: Duration) -> Result<(), Error> {
        let SignalEvent(events, id) = self.ring.event;
        if self.asked.is_none_or(|time| time.elapsed() >= trust) {
            self.asked = Some(Instant::now());
            events.sleep(id, 1, 0)?;
        }
        events.check()?;
        match self.ring.error_code() {
            0 => Ok(()),
            code => Err(failed(format_args!(
                "the GPU stopped its queue with the code {code:#x}"
            ))),
        }
    }
}
