//! Describes a GPU as far as solution selection needs it.

use std::fmt;
use std::str::FromStr;

use tensile_core::Product;

use crate::{Error, Target};

/// Far more than any card has.
const MAX_COMPUTE_UNITS: u32 = 1 << 16;

/// A model of GPU. Plans are made for a `Hardware`, so planning needs no device.
///
/// It parses from `gfx90a`, `gfx90a:xnack-,cus=104` or `gfx942,cus=228,apu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Hardware {
    /// The processor and its features.
    pub target: Target,
    /// The number of compute units as HIP counts them. On RDNA, HIP counts pairs (WGPs).
    pub compute_units: u32,
    /// Whether the GPU shares the host's memory.
    pub apu: bool,
}

impl Hardware {
    /// Describes a discrete card with this many compute units.
    pub fn new(target: Target, compute_units: u32) -> Self {
        Hardware {
            target,
            compute_units,
            apu: false,
        }
    }

    /// Returns the number of compute units, clamped so that grid arithmetic cannot overflow.
    pub(crate) fn units(&self) -> u64 {
        self.compute_units.clamp(1, MAX_COMPUTE_UNITS).into()
    }
}

impl From<Target> for Hardware {
    /// Describes the product that stands for the target.
    fn from(target: Target) -> Self {
        Hardware::new(target, Product::of(target.processor).compute_units)
    }
}

impl FromStr for Hardware {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unknown = |reason: String| Error::unknown_device(text, reason);
        let mut parts = text.split(',');
        let target = Target::of_device(parts.next().unwrap_or_default());
        let mut hardware = Hardware::from(target.map_err(|error| unknown(error.to_string()))?);
        for option in parts {
            match option.strip_prefix("cus=").map(str::parse) {
                Some(Ok(count @ 1..)) => hardware.compute_units = count,
                None if option == "apu" => hardware.apu = true,
                _ => {
                    return Err(unknown(format!(
                        "`{option}` is neither `apu` nor `cus=N` with N above 0"
                    )));
                }
            }
        }
        Ok(hardware)
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let apu = if self.apu { ",apu" } else { "" };
        write!(f, "{},cus={}{apu}", self.target, self.compute_units)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_follow_the_target() {
        let print = |text: &str| text.parse::<Hardware>().unwrap().to_string();
        assert_eq!(print("gfx90a"), "gfx90a,cus=110");
        assert_eq!(print("gfx1151"), "gfx1151,cus=20");
        assert_eq!(
            print("gfx942:xnack-,apu,cus=228"),
            "gfx942:xnack-,cus=228,apu"
        );
        for text in ["", "gfx90a,cus=0", "gfx90a,cus=x", "gfx90a,", "gfx90a,cu=4"] {
            assert!(text.parse::<Hardware>().is_err(), "{text}");
        }
    }
}
