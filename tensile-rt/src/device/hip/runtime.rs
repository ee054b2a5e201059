//! Finds and loads the HIP runtime, once per process. It is never closed, since it has threads.

use std::env;
use std::error::Error as _;
use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libloading::Library;

use super::ffi::{self, GetProperties, HipFunctions, HipProperties, hipError_t};
use super::search::InstallLayout;
use crate::Error;
use crate::device::backend::runtime_error;

/// The environment variable that names the library and disables the search.
const OVERRIDE: &str = "TENSILE_HIP_LIBRARY";

pub(super) struct HipRuntime {
    pub path: PathBuf,
    pub functions: HipFunctions,
    pub get_properties: GetProperties,
    pub properties: &'static HipProperties,
}

impl HipRuntime {
    pub fn get() -> Result<&'static HipRuntime, Error> {
        static RUNTIME: LazyLock<Result<HipRuntime, String>> = LazyLock::new(HipRuntime::find);
        RUNTIME.as_ref().map_err(|reason| {
            Error::NoRuntime(format!(
                "cannot open the HIP runtime: {reason}; install ROCm, set ROCM_PATH to it, \
                 or set {OVERRIDE} to its libamdhip64"
            ))
        })
    }

    fn find() -> Result<Self, String> {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        if let Some(path) = variable(OVERRIDE) {
            return Self::open(Path::new(&path));
        }
        // The caller's streams and pointers mean nothing to a second runtime.
        let layout = InstallLayout::HOST;
        if let Some(name) = layout.names().find(|name| is_loaded(name)) {
            return Self::open(Path::new(&name));
        }
        let mut broken = None;
        for path in layout.candidates(Path::new("/"), variable) {
            match Self::open(&path) {
                Ok(runtime) => return Ok(runtime),
                Err(reason) if path.exists() => broken = broken.or(Some(reason)),
                Err(_) => {}
            }
        }
        Err(broken.unwrap_or_else(|| "it is in none of the usual places".into()))
    }

    fn open(path: &Path) -> Result<Self, String> {
        let explain = |error: libloading::Error| match error.source() {
            Some(cause) => format!("{}: {cause}", path.display()),
            None => error.to_string(),
        };
        // SAFETY: the file has HIP's name or the user named it, and HIP may be loaded at any time.
        let library = unsafe { load(path) }.map_err(explain)?;
        // SAFETY: as above.
        let functions = unsafe { HipFunctions::find(&library) }.map_err(explain)?;
        // SAFETY: the function has this type in every version.
        let find = |layout: &HipProperties| unsafe { library.get(layout.function.as_bytes()) };
        // Whatever its version, a library that exports a function keeps that function's layout.
        let [old, new] = &ffi::PROPERTIES;
        let properties = if find(new).is_ok() { new } else { old };
        let get_properties = *find(properties).map_err(explain)?;
        // The library is about to run code, so it must never be unloaded.
        std::mem::forget(library);
        Ok(HipRuntime {
            path: path.to_owned(),
            functions,
            get_properties,
            properties,
        })
    }

    /// Turns a status into a result. It also clears HIP's thread-local last error, which the
    /// caller's code would otherwise mistake for its own.
    pub fn check(&self, call: &'static str, status: hipError_t) -> Result<(), Error> {
        if status == ffi::hipSuccess {
            return Ok(());
        }
        // SAFETY: neither has preconditions, and a name is null or a static C string.
        unsafe {
            (self.functions.hipGetLastError)();
            let name = (self.functions.hipGetErrorName)(status);
            Err(runtime_error(call, status, name))
        }
    }

    /// Runs `action` with this device current, and then restores the thread's previous device.
    pub fn on<T>(
        &self,
        device: c_int,
        action: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let select = |device| {
            // SAFETY: it has no preconditions.
            let status = unsafe { (self.functions.hipSetDevice)(device) };
            self.check("hipSetDevice", status)
        };
        let mut previous = 0;
        // SAFETY: it writes one int.
        self.check("hipGetDevice", unsafe {
            (self.functions.hipGetDevice)(&mut previous)
        })?;
        if previous == device {
            return action();
        }
        select(device)?;
        let result = action();
        select(previous).and(result)
    }
}

/// # Safety
///
/// As for [`Library::new`].
unsafe fn load(path: &Path) -> Result<Library, libloading::Error> {
    // Windows looks for a library's own imports beside it only with this flag.
    #[cfg(windows)]
    if path.is_absolute() {
        use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
        // SAFETY: the caller guarantees it.
        let library = unsafe { Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH) };
        return library.map(Into::into);
    }
    // SAFETY: the caller guarantees it.
    unsafe { Library::new(path) }
}

#[cfg(target_os = "linux")]
fn is_loaded(name: &str) -> bool {
    use libloading::os::unix::{Library, RTLD_LAZY};
    const RTLD_NOLOAD: c_int = 4;
    // SAFETY: with this flag nothing is loaded, so nothing runs.
    unsafe { Library::open(Some(name), RTLD_LAZY | RTLD_NOLOAD) }.is_ok()
}

#[cfg(windows)]
fn is_loaded(name: &str) -> bool {
    libloading::os::windows::Library::open_already_loaded(name).is_ok()
}

#[cfg(not(any(target_os = "linux", windows)))]
fn is_loaded(_: &str) -> bool {
    false
}
