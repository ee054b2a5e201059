//! All that is unsafe: the driver's requests, mapped memory, and the addresses that callers pass.

mod backend;
pub mod mapping;
pub mod request;
