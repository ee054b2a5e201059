//! Loads and unpacks quantised weights, which are A.
//!
//! A tiled kernel unpacks them on their way into LDS, and rounds them to B's type. A decoding
//! kernel streams them through registers, and multiplies them in f32.

mod loader;
mod stream;
mod unpack;

pub use loader::{ChunkLoader, ChunkRegs};
pub use stream::stream;
pub use unpack::ChunkConversion;
