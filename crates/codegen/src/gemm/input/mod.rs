//! Loads A and B into operand registers, through staging registers and LDS.
//!
//! Rows past an edge of the tile are loaded from the last valid row, or from the start of the next
//! column. They affect only results that are never stored.

mod addresses;
mod conversion;
mod copier;
mod fragments;
mod guarded;
mod lds_address;
mod lds_writer;
mod staging;

pub use addresses::Loader;
pub use conversion::Conversion;
pub use copier::LdsCopier;
pub use fragments::Fragments;
pub use guarded::Bounds;
pub use lds_address::LdsAddress;
pub use lds_writer::LdsWriter;
pub use staging::Staging;
