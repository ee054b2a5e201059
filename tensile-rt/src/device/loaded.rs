//! Loads code objects on a device when they are first needed, and caches their kernels.
//!
//! A kernel is looked up in the code object that the index names for it, never in one namespace,
//! so equal names in different files or libraries do not clash.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};

use tensile_core::code_object;

use super::backend::{CodeModule, DeviceBackend, DeviceKernel};
use crate::solution::KernelRef;
use crate::store::names::IndexLocation;
use crate::store::{CodeId, FileStore};
use crate::{Error, Target};

/// Code is unloaded when the device is dropped, or at the first copy of a `Buffer` after its library is.
#[derive(Default)]
pub(super) struct LoadedCode {
    /// The kernels by [`KernelRef::id`].
    kernels: RwLock<HashMap<u64, LibraryOwned<Arc<dyn DeviceKernel>>>>,
    modules: Mutex<HashMap<ModuleId, LibraryOwned<Box<dyn CodeModule>>>>,
}

/// The store's address, which the `Weak` keeps from being reused, and the code's ID in that store.
type ModuleId = (usize, CodeId);

struct LibraryOwned<T> {
    item: T,
    owner: Weak<FileStore>,
}

impl LoadedCode {
    pub fn kernel(
        &self,
        backend: &dyn DeviceBackend,
        device: Target,
        location: &IndexLocation,
        kernel: &KernelRef,
    ) -> Result<Arc<dyn DeviceKernel>, Error> {
        let kernels = &self.kernels;
        let known = kernels.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known.get(&kernel.id) {
            return Ok(found.item.clone());
        }
        drop(known);
        let item: Arc<dyn DeviceKernel> = self.load(backend, device, location, kernel)?.into();
        let mut known = kernels.write().unwrap_or_else(PoisonError::into_inner);
        let owner = Arc::downgrade(&location.store);
        let entry = known
            .entry(kernel.id)
            .or_insert(LibraryOwned { item, owner });
        Ok(entry.item.clone())
    }

    /// Unloads the code of dropped libraries. Unloading waits for the device, which would break a
    /// stream capture, so it is only done after calls that have just waited too.
    pub fn unload_orphans(&self) {
        let LoadedCode { kernels, modules } = self;
        let mut modules = modules.lock().unwrap_or_else(PoisonError::into_inner);
        let before = modules.len();
        modules.retain(|_, module| module.owner.strong_count() > 0);
        if modules.len() < before {
            let mut kernels = kernels.write().unwrap_or_else(PoisonError::into_inner);
            kernels.retain(|_, kernel| kernel.owner.strong_count() > 0);
        }
    }

    fn load(
        &self,
        backend: &dyn DeviceBackend,
        device: Target,
        location: &IndexLocation,
        kernel: &KernelRef,
    ) -> Result<Box<dyn DeviceKernel>, Error> {
        let store = &location.store;
        let files = location.code_files(&kernel.name, kernel.origin, device)?;
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        for file in &files {
            let code = store.find(file, Some(&kernel.name))?;
            let module = match modules.entry((Arc::as_ptr(store) as usize, code)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let image = store.read(file, code)?;
                    check_image(&image, device, store.describe(file))?;
                    let item = backend
                        .load(image)
                        .map_err(|x| with_file_name(store, file, x))?;
                    let owner = Arc::downgrade(store);
                    entry.insert(LibraryOwned { item, owner })
                }
            };
            let found = module.item.kernel(&kernel.name);
            if let Some(found) = found.map_err(|error| with_file_name(store, file, error))? {
                return Ok(found);
            }
        }
        let reason = format!("it has no kernel {}", kernel.name);
        Err(Error::bad_file(store.describe(files[0]), reason))
    }
}

fn check_image(image: &[u8], device: Target, file: String) -> Result<(), Error> {
    // HIP takes a pointer without a length, so it would read past the end of a truncated image.
    let built = code_object::targets(image);
    let built =
        built.ok_or_else(|| Error::bad_file(&file, "it is truncated, or is not a code object"))?;
    if !built.is_empty() && !built.iter().any(|code| code.runs_on(device)) {
        let processor = device.processor.into();
        return Err(match built.iter().any(|code| code.runs_on(processor)) {
            true => Error::UnsupportedTarget { device, built },
            false => Error::bad_file(file, format!("it is for {}", built[0])),
        });
    }
    Ok(())
}

/// Adds the file's name to a runtime's error about it.
fn with_file_name(store: &FileStore, file: &str, error: Error) -> Error {
    match error {
        Error::Device { .. } => Error::bad_file(store.describe(file), error),
        other => other,
    }
}
