//! Typed arrays on a device, views of them, and copies in a stream's order.

mod element;
#[cfg(feature = "ndarray")]
mod host_arrays;
mod layout;
mod owned;
mod raw_view;
mod sparse;
mod transfer;
mod view;
mod weights;

pub use element::{
    BiasFor, Element, F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, HalfFloat, MultipliesTo,
    SparseElement,
};
pub(crate) use layout::{MAX_AXES, ViewLayout};
pub use owned::DeviceArray;
pub(crate) use raw_view::{RawView, ViewStart};
pub use sparse::SparseArray;
pub use view::{DeviceView, DeviceViewMut};
pub use weights::{QuantisedArray, WeightsView};
