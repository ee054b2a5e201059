//! A view without its Rust type, so that the code behind the typed calls exists only once.

use super::ViewLayout;
use crate::device::StreamMemory;
use crate::error::require;
use crate::{DataType, Device, Error, Stream};

/// Elements that all lie in live memory of a device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawView<'a> {
    pub device: &'a Device,
    /// `None` if the memory is borrowed from other code.
    pub owner: Option<&'a StreamMemory>,
    /// The address from which the layout counts.
    pub base: u64,
    pub element: DataType,
    pub layout: ViewLayout,
}

/// The first element of a view, and whose memory it lies in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ViewStart<'a> {
    device: &'a Device,
    owner: Option<&'a StreamMemory>,
    address: u64,
}

impl<'a> RawView<'a> {
    #[inline]
    pub fn start(&self) -> ViewStart<'a> {
        ViewStart {
            device: self.device,
            owner: self.owner,
            address: self.base + self.layout.offset as u64 * u64::from(self.element.size()),
        }
    }
}

impl ViewStart<'_> {
    /// Returns the address for work on `stream`. `name` names the view in an error.
    #[inline]
    pub fn address_on(&self, stream: &Stream, name: &str) -> Result<u64, Error> {
        let device = self.device;
        require!(
            WrongDevice,
            device == stream.device(),
            "{name} is on another device than the stream, {device}"
        );
        self.owner.map_or(Ok(()), |owner| owner.note_use(stream))?;
        Ok(self.address)
    }
}
