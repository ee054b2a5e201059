//! Turns errors and panics into a status code and a thread-local message.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tensile_rt::Error;

/// `tensile_status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub(crate) enum CStatus {
    Ok,
    InvalidCall,
    BadLibrary,
    UnsupportedTarget,
    NoSolution,
    WorkspaceTooSmall,
    NoDevice,
    DeviceError,
    InternalError,
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

pub(crate) fn invalid(cause: impl Display) -> Error {
    Error::InvalidCall(cause.to_string().into())
}

/// Runs the body of a C function, and catches any panic.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Error>) -> CStatus {
    let attempt = || body().map_err(|error| (status(&error), error.to_string()));
    let (status, message) = match catch_unwind(AssertUnwindSafe(attempt)) {
        Ok(Ok(())) => return CStatus::Ok,
        Ok(Err(failure)) => failure,
        Err(_) => {
            let message = "a bug in tensile, which it has described on stderr; please report it";
            (CStatus::InternalError, message.into())
        }
    };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // An exiting thread may already have destroyed its thread-locals.
    let _ = MESSAGE.try_with(|last| last.replace(message));
    status
}

fn status(error: &Error) -> CStatus {
    match error {
        Error::Read { .. } | Error::BadLibrary(_) => CStatus::BadLibrary,
        Error::UnsupportedTarget { .. } => CStatus::UnsupportedTarget,
        Error::NoSolution(_) => CStatus::NoSolution,
        Error::WorkspaceTooSmall { .. } => CStatus::WorkspaceTooSmall,
        Error::UnknownDevice(_) | Error::NoRuntime(_) | Error::NoDevice(_) => CStatus::NoDevice,
        Error::Device { .. } | Error::OutOfMemory { .. } | Error::Fault(_) => CStatus::DeviceError,
        _ => CStatus::InvalidCall,
    }
}

#[unsafe(no_mangle)]
extern "C" fn tensile_last_error() -> *const c_char {
    let message = MESSAGE.try_with(|last| last.borrow().as_ptr());
    message.unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("on purpose")), CStatus::InternalError);
        assert!(MESSAGE.with_borrow(|last| last.to_bytes().starts_with(b"a bug")));
    }
}
