//! The events on which a program sleeps, as `kfd_events.c` has them.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tensile_sim::SharedBytes;

use crate::layout::{Structure, number};
use crate::process::{DriverProcess, lock, read_u64};
use crate::refusal::{Result, demand, invalid};

const SIGNAL: u64 = 0;
pub(crate) const HARDWARE_EXCEPTION: u64 = 3;
pub(crate) const MEMORY_FAULT: u64 = 8;

/// The slots of the event page. Other kinds of events have higher IDs.
const SIGNAL_LIMIT: u64 = 4096;
const FIRST_OTHER_ID: u64 = 1 << 30;

/// The size of `kfd_event_data`, and the offset of its ID.
const ENTRY_BYTES: usize = 48;
const ENTRY_ID: usize = 40;

struct DriverEvent {
    kind: u64,
    resets: bool,
    is_set: bool,
    /// Starts at 1, and rises whenever the event is set.
    age: u64,
    sleepers: u32,
    /// What a waiter is told about an exception.
    data: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct EventTable {
    events: BTreeMap<u64, DriverEvent>,
    /// The event page's handle and bytes.
    page: Option<(u64, Arc<dyn SharedBytes>)>,
    wake: Arc<Condvar>,
}

impl EventTable {
    pub fn page_handle(&self) -> Option<u64> {
        self.page.as_ref().map(|page| page.0)
    }

    pub fn destroy(&mut self, id: u64) -> Result {
        demand!(
            self.events.remove(&id).is_some(),
            EINVAL,
            "there is no event {id}"
        );
        self.wake.notify_all();
        Ok(())
    }

    pub fn set_signal(&mut self, id: u64) -> Result {
        let event = self.events.get_mut(&id).filter(|x| x.kind == SIGNAL);
        event
            .ok_or_else(|| invalid(format!("there is no signal event {id}")))?
            .set();
        self.wake.notify_all();
        Ok(())
    }

    /// Handles a GPU's interrupt, which counts only if the event's slot was written first.
    pub fn interrupt(&mut self, id: u64) -> Result {
        let page = self.page.as_ref().filter(|_| id < SIGNAL_LIMIT);
        let page = page.filter(|page| read_u64(&*page.1, 8 * id) != u64::MAX);
        let (_, page) =
            page.ok_or_else(|| invalid(format!("the mailbox is not event {id}'s slot")))?;
        page.write(8 * id, &[0xff; 8]);
        // A runtime may destroy an event as soon as it sees the signal's value.
        let _ = self.set_signal(id);
        Ok(())
    }

    /// Sets every event of a kind of exception.
    pub fn raise(&mut self, kind: u64, data: &[u32]) {
        for event in self.events.values_mut().filter(|x| x.kind == kind) {
            event.data = data.iter().flat_map(|word| word.to_le_bytes()).collect();
            event.set();
        }
        self.wake.notify_all();
    }
}

impl DriverEvent {
    fn set(&mut self) {
        self.is_set = !self.resets || self.sleepers == 0;
        self.age += 1;
    }
}

impl DriverProcess {
    pub fn create_event(&mut self, request: &mut Structure) -> Result {
        let (handle, kind) = (request.get("event_page_offset"), request.get("event_type"));
        if handle != 0 {
            demand!(
                self.events.page.is_none(),
                EINVAL,
                "the event page is already set"
            );
            let buffer = self.buffer(handle)?;
            let is_large = buffer.addresses.end - buffer.addresses.start >= 8 * SIGNAL_LIMIT;
            let page = buffer
                .host
                .clone()
                .filter(|_| is_large && buffer.flags & crate::memory::GTT != 0);
            let page = page.ok_or_else(|| invalid("the event page needs 32 KiB of GTT memory"))?;
            page.write(0, &[0xff; 8 * SIGNAL_LIMIT as usize]);
            self.events.page = Some((handle, page));
        }
        let table = &mut self.events;
        demand!(
            kind != SIGNAL || table.page.is_some(),
            EINVAL,
            "a discrete GPU needs an event page"
        );
        let mut ids = if kind == SIGNAL {
            1..SIGNAL_LIMIT
        } else {
            FIRST_OTHER_ID..1 << 31
        };
        let id = ids.find(|id| !table.events.contains_key(id)).unwrap_or(0);
        demand!(id != 0, ENOSPC, "the event page is full");
        let (resets, data) = (request.get("auto_reset") != 0, Vec::new());
        table.events.insert(
            id,
            DriverEvent {
                kind,
                resets,
                is_set: false,
                age: 1,
                sleepers: 0,
                data,
            },
        );
        lock(&self.log).live_events += 1;
        request.set("event_id", id);
        request.set("event_trigger_data", id);
        request.set("event_page_offset", u64::from(kind == SIGNAL) << 63);
        request.set("event_slot_index", if kind == SIGNAL { id } else { 0 });
        Ok(())
    }
}

/// Serves `WAIT_EVENTS`, and holds the lock only while it is awake.
pub(crate) fn wait(process: &Mutex<DriverProcess>, request: &mut Structure) -> Result {
    let (mut process, list) = (lock(process), request.get("events_ptr"));
    let mut entries = process.read_array(list, request.get("num_events"), ENTRY_BYTES as u64)?;
    // Each event's ID, and the age that it has unless it counts as set.
    let mut awaited = Vec::new();
    for entry in entries.chunks(ENTRY_BYTES) {
        let (id, known_age) = (number(&entry[ENTRY_ID..][..4]), number(&entry[..8]));
        let event = process.events.events.get_mut(&id);
        let event = event.ok_or_else(|| invalid(format!("there is no event {id}")))?;
        let has_aged = event.kind == SIGNAL && known_age != 0 && known_age != event.age;
        awaited.push((
            id,
            if event.is_set || has_aged {
                0
            } else {
                event.age
            },
        ));
        event.is_set &= !event.resets;
    }
    // A refused request leaves no sleepers, which would swallow the events' next signals.
    for (id, _) in &awaited {
        let event = process.events.events.entry(*id);
        event.and_modify(|event| event.sleepers += 1);
    }
    let deadline = Instant::now() + Duration::from_millis(request.get("timeout"));
    let needed = if request.get("wait_for_all") != 0 {
        awaited.len()
    } else {
        1
    };
    let is_set = |process: &DriverProcess, &(id, age): &(u64, u64)| {
        process.events.events.get(&id).is_none_or(|x| x.age != age)
    };
    let is_over =
        |process: &DriverProcess| awaited.iter().filter(|x| is_set(process, x)).count() >= needed;
    if !is_over(&process) && request.get("timeout") > 0 {
        lock(&process.log).sleeps += 1;
    }
    while !is_over(&process) && Instant::now() < deadline && process.is_alive() {
        let left = deadline.saturating_duration_since(Instant::now());
        let wake = process.events.wake.clone();
        let woken = wake.wait_timeout(process, left.min(Duration::from_millis(50)));
        process = woken.unwrap_or_else(PoisonError::into_inner).0;
    }
    let is_complete = is_over(&process);
    request.set("wait_result", u64::from(!is_complete));
    for (entry, (id, age)) in entries.chunks_mut(ENTRY_BYTES).zip(&awaited) {
        let Some(event) = process.events.events.get_mut(id) else {
            continue;
        };
        event.sleepers = event.sleepers.saturating_sub(1);
        match event.kind {
            _ if !is_complete || event.age == *age => {}
            SIGNAL if number(&entry[..8]) != 0 => {
                entry[..8].copy_from_slice(&event.age.to_le_bytes())
            }
            _ => entry[..event.data.len()].copy_from_slice(&event.data),
        }
    }
    if is_complete {
        process.program.put(list, &entries)?;
    }
    Ok(())
}
