//! Events: points in a stream, for which the host and other streams can wait.

use std::time::Duration;

use super::backend::RawEvent;
use crate::error::require;
use crate::{Device, Error, Stream};

/// The end of the work that a stream had when [`Stream::record`] was called.
#[derive(Debug)]
pub struct Event {
    device: Device,
    raw: RawEvent,
}

impl Stream {
    /// Returns an event that the device reaches once the stream's work so far has finished.
    pub fn record(&self) -> Result<Event, Error> {
        self.record_in(Event::new(self.device())?)
    }

    /// Makes the stream's later work wait for an event of another stream. The host does not wait.
    pub fn wait(&self, event: &Event) -> Result<(), Error> {
        event.check_device(self.device())?;
        // SAFETY: the stream and the event are alive, and are the device's.
        unsafe { event.device.backend().wait_for(self.raw, event.raw) }
    }

    /// Measures with the device's clock how long the launches of `work` take on this stream, and
    /// waits for them. It fails on the simulator, which has no clock.
    pub fn time(&self, mut work: impl FnMut() -> Result<(), Error>) -> Result<Duration, Error> {
        let (stop, start) = (Event::new(self.device())?, self.record()?);
        work()?;
        self.record_in(stop)?.since(&start)
    }

    fn record_in(&self, event: Event) -> Result<Event, Error> {
        // SAFETY: as for `wait`.
        unsafe { event.device.backend().record(self.raw, event.raw) }.map(|()| event)
    }
}

impl Event {
    fn new(device: &Device) -> Result<Self, Error> {
        Ok(Event {
            device: device.clone(),
            raw: device.backend().create_event()?,
        })
    }

    /// Waits until the device has reached the event.
    pub fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: the event is alive, and is the device's.
        unsafe { self.device.backend().synchronize_event(self.raw) }
    }

    /// Whether the device has reached the event. It does not wait.
    pub fn is_reached(&self) -> Result<bool, Error> {
        // SAFETY: as for `synchronize`.
        unsafe { self.device.backend().is_reached(self.raw) }
    }

    /// Waits for both events, and returns the device's time from `start` to this one, or zero if
    /// this one came first. It fails on the simulator, which has no clock.
    pub fn since(&self, start: &Event) -> Result<Duration, Error> {
        start.check_device(&self.device)?;
        self.synchronize()?;
        start.synchronize()?;
        // SAFETY: both events are alive, and are the device's.
        unsafe { self.device.backend().elapsed(start.raw, self.raw) }
    }

    fn check_device(&self, device: &Device) -> Result<(), Error> {
        let own = &self.device;
        require!(
            WrongDevice,
            own == device,
            "the event is on another device, {own}"
        );
        Ok(())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it came from `create_event`. The runtimes keep an event that work still waits for.
        unsafe { self.device.backend().destroy_event(self.raw) }
    }
}
