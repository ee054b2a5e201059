//! What the driver knows about a GPU, and the sizes that it demands of a queue's buffers.

use tensile_core::{Family, Processor, Product};

pub(crate) const PAGE: u64 = 4096;
/// The rate of a GPU's clock counter.
pub(crate) const CLOCK_KILOHERTZ: u64 = 100_000;

/// A simulated GPU: the product that stands for its processor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DriverCard(pub Processor);

/// The sizes, for one XCD, of the area to which the hardware saves preempted waves.
pub(crate) struct SaveAreaSizes {
    pub control_stack: u64,
    /// The control stack and the waves' state.
    pub whole: u64,
    pub debugger: u64,
}

impl DriverCard {
    /// Returns `gfx_target_version`: gfx90a has 90010.
    pub(crate) fn version(self) -> u64 {
        let digits = &self.0.name()[3..];
        let (major, rest) = digits.split_at(digits.len() - 2);
        let rest = u64::from_str_radix(rest, 16).unwrap_or(0);
        major.parse().unwrap_or(0) * 10_000 + (rest >> 4) * 100 + (rest & 15)
    }

    pub(crate) fn is_rdna(self) -> bool {
        self.version() >= 100_000
    }

    /// Returns the compute units. The driver counts both of an RDNA pair.
    pub(crate) fn compute_units(self) -> u64 {
        u64::from(Product::of(self.0).compute_units) << u32::from(self.is_rdna())
    }

    pub(crate) fn xcds(self) -> u64 {
        Product::of(self.0).xcds.into()
    }

    /// Returns the shader engines of one XCD.
    pub(crate) fn engines(self) -> u64 {
        match self.0.family() {
            Family::Cdna1 | Family::Cdna2 => 8,
            _ if self.is_rdna() => self.compute_units().div_ceil(20),
            _ => 4,
        }
    }

    pub(crate) fn lds_kibibytes(self) -> u64 {
        if self.0 == Processor::Gfx950 { 160 } else { 64 }
    }

    /// Old drivers take gfx1151's registers to be fewer than they are.
    pub(crate) fn save_area(self, is_old: bool) -> SaveAreaSizes {
        let units = self.compute_units() / self.xcds();
        let (waves, stack_bytes) = match self.is_rdna() {
            true => (32 * units, 12),
            false => ((40 * units).min(512 * self.engines()), 8),
        };
        let vector_kibibytes = match self.version() {
            90008 | 90010 | 90402 | 90500 => 512,
            110501 if is_old => 256,
            110000 | 110001 | 110501 | 120000 | 120001 => 384,
            _ => 256,
        };
        let mut control_stack = (48 + waves * stack_bytes).next_multiple_of(PAGE);
        if self.version() / 10_000 == 10 {
            control_stack = control_stack.min(7 * PAGE);
        }
        let state = units * 1024 * (vector_kibibytes + self.lds_kibibytes() + 20);
        SaveAreaSizes {
            control_stack,
            whole: control_stack + state,
            debugger: (32 * waves).next_multiple_of(64),
        }
    }
}

/// Returns the number by which requests name the GPU at this position.
pub(crate) fn gpu_id(position: usize) -> u64 {
    0x4d00 + 0x111 * position as u64
}

pub(crate) fn render_minor(position: usize) -> u64 {
    128 + position as u64
}
