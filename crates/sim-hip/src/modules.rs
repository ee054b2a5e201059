//! Loads code objects. A module belongs to the device that was current when it was loaded.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::{CStr, c_char};

use tensile_sim::{Device, LoadError, LoadedKernel, Module};

use crate::abi::{Error, HipHandle, Result};
use crate::config::{SETTINGS, SimulatedCard, report};
use crate::devices;
use crate::registry::Registry;

struct DeviceModule {
    device: usize,
    simulator: &'static Device,
    module: Module,
    functions: HashMap<String, HipHandle>,
}

static MODULES: Registry<DeviceModule> = Registry::new();
static FUNCTIONS: Registry<(usize, &Device, LoadedKernel)> = Registry::new();

/// Loads a code object on one of the current card's simulators. HIP gets no length, so the headers
/// give it.
///
/// # Safety
///
/// `image` is null, or as long as its own headers say.
pub(crate) unsafe fn load(
    image: *const u8,
    simulator: fn(&SimulatedCard) -> &Device,
) -> Result<HipHandle> {
    if image.is_null() {
        return Err(Error::InvalidValue);
    }
    // SAFETY: `length` reads only the magic number and what the headers then promise.
    let byte = |at| Some(unsafe { image.add(at as usize).read() });
    let length = tensile_core::code_object::length(byte).ok_or(Error::InvalidImage)?;
    // SAFETY: this is the length that the headers give.
    let bytes = unsafe { std::slice::from_raw_parts(image, length as usize) };
    load_bytes(bytes, simulator)
}

/// # Safety
///
/// `path` is null or a C string.
pub(crate) unsafe fn load_file(path: *const c_char) -> Result<HipHandle> {
    // SAFETY: the caller guarantees that the pointer is valid.
    let path = unsafe { text(path) }?;
    let bytes = std::fs::read(&*path).map_err(|_| Error::FileNotFound)?;
    load_bytes(&bytes, |card| &card.device)
}

/// # Safety
///
/// `pointer` is null, or a C string that is unchanged for `'a`.
unsafe fn text<'a>(pointer: *const c_char) -> Result<Cow<'a, str>> {
    if pointer.is_null() {
        return Err(Error::InvalidValue);
    }
    // SAFETY: the caller guarantees that the pointer is valid.
    Ok(unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

fn load_bytes(bytes: &[u8], simulator: fn(&SimulatedCard) -> &Device) -> Result<HipHandle> {
    let device = devices::current()?;
    let simulator = simulator(&SETTINGS.cards[device]);
    let module = simulator.load(bytes).map_err(|error| {
        report(&error);
        match error {
            LoadError::WrongTarget { .. } => Error::NoBinaryForGpu,
            _ => Error::InvalidImage,
        }
    })?;
    Ok(MODULES.add(DeviceModule {
        device,
        simulator,
        module,
        functions: HashMap::new(),
    }))
}

pub(crate) fn unload(module: HipHandle) -> Result {
    let functions = MODULES.remove(module)?.functions;
    functions
        .into_values()
        .try_for_each(|function| FUNCTIONS.remove(function).map(drop))
}

/// # Safety
///
/// `name` is null or a C string.
pub(crate) unsafe fn function(module: HipHandle, name: *const c_char) -> Result<HipHandle> {
    // SAFETY: the caller guarantees that the pointer is valid.
    let name = unsafe { text(name) }?;
    MODULES.with(module, |loaded| {
        let kernel = loaded.module.kernel(&name).map_err(|_| Error::NotFound)?;
        let known = loaded.functions.entry(name.into_owned());
        Ok(*known.or_insert_with(|| FUNCTIONS.add((loaded.device, loaded.simulator, kernel))))
    })?
}

/// Returns a function's device by its number, the simulator that loaded it, and its kernel.
pub(crate) fn kernel(function: HipHandle) -> Result<(usize, &'static Device, LoadedKernel)> {
    FUNCTIONS.with(function, |found| found.clone())
}
