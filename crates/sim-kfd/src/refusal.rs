//! How the driver refuses a request.

use std::io;

/// The error number of a refused request, and the reason.
pub(crate) struct RefusedRequest(pub i32, pub String);

pub(crate) type Result<T = ()> = std::result::Result<T, RefusedRequest>;

/// Refuses the request with this error number and reason, unless the condition holds.
macro_rules! demand {
    ($condition:expr, $number:ident, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::refusal::RefusedRequest(libc::$number, format!($($reason)+)));
        }
    };
}
pub(crate) use demand;

impl From<io::Error> for RefusedRequest {
    fn from(error: io::Error) -> Self {
        RefusedRequest(libc::EFAULT, format!("memory cannot be reached: {error}"))
    }
}

pub(crate) fn invalid(reason: impl Into<String>) -> RefusedRequest {
    RefusedRequest(libc::EINVAL, reason.into())
}
