//! Finds a program's own kernels.
//!
//! At start-up, the compiler's code registers each offload bundle, and with each kernel's name the
//! address of a stub on the host. A launch names the stub. A bundle is loaded at its first launch.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::abi::{Dim3, Error, HipHandle, Result};
use crate::{devices, modules};

/// The wrapper that clang puts around a bundle.
#[repr(C)]
pub(crate) struct FatBinary {
    magic: u32,
    version: u32,
    pub bundle: *const u8,
}

/// The groups, the block, the dynamic LDS and the stream of `kernel<<<...>>>`.
pub(crate) type CallConfiguration = (Dim3, Dim3, usize, HipHandle);

#[derive(Default)]
struct RegisteredBundle {
    /// The address of each stub's kernel name.
    names: BTreeMap<HipHandle, usize>,
    /// The bundle's module on each device that has loaded it.
    modules: BTreeMap<usize, HipHandle>,
}

thread_local! {
    static CALLS: RefCell<Vec<CallConfiguration>> = const { RefCell::new(Vec::new()) };
}

/// Returns the registered bundles by their address.
fn bundles() -> MutexGuard<'static, BTreeMap<usize, RegisteredBundle>> {
    static BUNDLES: Mutex<BTreeMap<usize, RegisteredBundle>> = Mutex::new(BTreeMap::new());
    BUNDLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
///
/// `bundle` is as long as its headers say and `name` is a C string, until the bundle is unregistered.
pub(crate) unsafe fn register(bundle: *const u8, stub: HipHandle, name: *const c_char) {
    let mut bundles = bundles();
    let names = &mut bundles.entry(bundle as usize).or_default().names;
    names.insert(stub, name as usize);
}

pub(crate) fn unregister(bundle: *const u8) {
    let removed = bundles().remove(&(bundle as usize)).unwrap_or_default();
    for module in removed.modules.into_values() {
        // Only this module knows the handle, so it is valid.
        let _ = modules::unload(module);
    }
}

/// Returns a stub's kernel on the current device.
pub(crate) fn function(stub: HipHandle) -> Result<HipHandle> {
    let (device, mut bundles) = (devices::current()?, bundles());
    let found = bundles
        .iter_mut()
        .find(|(_, x)| x.names.contains_key(&stub));
    let (&address, bundle) = found.ok_or(Error::InvalidDeviceFunction)?;
    let module = match bundle.modules.get(&device) {
        Some(&module) => module,
        // SAFETY: the bundle is still registered.
        None => unsafe { modules::load(address as *const u8, |card| &card.for_program) }?,
    };
    bundle.modules.insert(device, module);
    // SAFETY: as above.
    unsafe { modules::function(module, bundle.names[&stub] as *const c_char) }
}

pub(crate) fn push_call(call: CallConfiguration) {
    CALLS.with_borrow_mut(|calls| calls.push(call));
}

pub(crate) fn pop_call() -> Result<CallConfiguration> {
    CALLS
        .with_borrow_mut(Vec::pop)
        .ok_or(Error::MissingConfiguration)
}
