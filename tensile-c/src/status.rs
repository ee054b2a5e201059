//! Errors and panics, as a number and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tensile_rt::Error;

/// `tensile_status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub(crate) enum Status {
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
    Error::InvalidCall(cause.to_string())
}

/// Runs the body of a function, and lets no panic out of it.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Error>) -> Status {
    let attempt = || body().map_err(|error| (status(&error), error.to_string()));
    let (status, message) = match catch_unwind(AssertUnwindSafe(attempt)) {
        Ok(Ok(())) => return Status::Ok,
        Ok(Err(failure)) => failure,
        Err(_) => {
            let message = "a bug in tensile, which it has described on stderr; please report it";
            (Status::InternalError, message.into())
        }
    };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // A thread that is ending has no place for it any more.
    let _ = MESSAGE.try_with(|last| last.replace(message));
    status
}

fn status(error: &Error) -> Status {
    match error {
        Error::Read { .. } | Error::BadLibrary(_) => Status::BadLibrary,
        Error::UnsupportedTarget { .. } => Status::UnsupportedTarget,
        Error::NoSolution(_) => Status::NoSolution,
        Error::WorkspaceTooSmall { .. } => Status::WorkspaceTooSmall,
        Error::UnknownDevice(_) | Error::NoRuntime(_) | Error::NoDevice(_) => Status::NoDevice,
        Error::Device { .. } | Error::OutOfMemory { .. } | Error::Fault(_) => Status::DeviceError,
        _ => Status::InvalidCall,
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
        assert_eq!(guard(|| panic!("on purpose")), Status::InternalError);
        assert!(MESSAGE.with_borrow(|last| last.to_bytes().starts_with(b"a bug")));
    }
}
