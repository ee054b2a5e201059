//! Lists the devices and their properties, and tracks each thread's current device.

use std::cell::Cell;
use std::ffi::c_int;

use crate::abi::{Attribute, Error, OutPtr, PROPERTIES, PROPERTIES_SIZE, Result};
use crate::config::{SETTINGS, SimulatedCard};
use crate::memory::CAPACITY;

/// The most work-groups along each dimension of a grid.
pub(crate) const MAX_GROUPS: [c_int; 3] = [c_int::MAX, 1 << 16, 1 << 16];
const MAX_THREADS: c_int = 1024;

thread_local! {
    static CURRENT: Cell<usize> = const { Cell::new(0) };
}

/// Returns the number of the calling thread's device.
pub(crate) fn current() -> Result<usize> {
    card(CURRENT.get() as c_int).map(|_| CURRENT.get())
}

pub(crate) fn card(ordinal: c_int) -> Result<&'static SimulatedCard> {
    if SETTINGS.cards.is_empty() {
        return Err(Error::NoDevice);
    }
    let index = usize::try_from(ordinal).ok();
    index
        .and_then(|index| SETTINGS.cards.get(index))
        .ok_or(Error::InvalidDevice)
}

pub(crate) fn select(ordinal: c_int) -> Result {
    card(ordinal).map(|_| CURRENT.set(ordinal as usize))
}

pub(crate) fn count(count: OutPtr<c_int>) -> Result {
    count.set(SETTINGS.cards.len() as c_int)?;
    current().map(drop)
}

pub(crate) fn runtime_version() -> c_int {
    SETTINGS.major_version * 10_000_000 + 4 * 100_000
}

/// Returns a made-up PCI address, if it fits in `room` bytes.
pub(crate) fn bus_id(ordinal: c_int, room: c_int) -> Result<[u8; 13]> {
    card(ordinal)?;
    let text = format!("0000:{:02x}:00.0\0", ordinal + 1).into_bytes();
    let bytes = text.try_into().ok().filter(|_| room >= 13);
    bytes.ok_or(Error::InvalidValue)
}

fn wave_size(card: &SimulatedCard) -> c_int {
    card.device.target().processor.native_wave_size() as c_int
}

pub(crate) fn attribute(attribute: c_int, ordinal: c_int) -> Result<c_int> {
    let card = card(ordinal)?;
    Ok(
        match Attribute::find(attribute).ok_or(Error::InvalidValue)?.0 {
            Attribute::DirectManagedMemAccessFromHost | Attribute::Integrated => card.is_apu.into(),
            Attribute::ManagedMemory | Attribute::MemoryPoolsSupported => 1,
            Attribute::CooperativeLaunch => 0,
            Attribute::MaxThreadsPerBlock => MAX_THREADS,
            Attribute::MaxSharedMemoryPerBlock => card.device.lds_bytes() as c_int,
            Attribute::WarpSize => wave_size(card),
            Attribute::MultiprocessorCount | Attribute::PhysicalMultiProcessorCount => {
                card.device.compute_units() as c_int
            }
        },
    )
}

/// Builds a `hipDeviceProp_t` of the version that has `SIZE` bytes.
pub(crate) fn properties<const SIZE: usize>(ordinal: c_int) -> Result<[u8; SIZE]> {
    let card = card(ordinal)?;
    let ints = |values: &[c_int]| values.iter().flat_map(|x| x.to_ne_bytes()).collect();
    let mut properties = [0; SIZE];
    for &(field, offsets) in PROPERTIES {
        let bytes: Vec<u8> = match field {
            "name" => format!("simulated {}", card.device.target().processor).into(),
            "gcnArchName" => card.device.target().to_string().into(),
            "totalGlobalMem" => CAPACITY.to_ne_bytes().into(),
            "warpSize" => ints(&[wave_size(card)]),
            "maxThreadsPerBlock" => ints(&[MAX_THREADS]),
            "maxThreadsDim" => ints(&[MAX_THREADS; 3]),
            "maxGridSize" => ints(&MAX_GROUPS),
            "multiProcessorCount" => ints(&[card.device.compute_units() as c_int]),
            "integrated" | "directManagedMemAccessFromHost" => ints(&[card.is_apu.into()]),
            "sharedMemPerBlock" | "maxSharedMemoryPerMultiProcessor" => {
                (card.device.lds_bytes() as usize).to_ne_bytes().into()
            }
            _ => continue,
        };
        let offset = offsets[usize::from(SIZE == PROPERTIES_SIZE[1])];
        properties[offset..][..bytes.len()].copy_from_slice(&bytes);
    }
    Ok(properties)
}
